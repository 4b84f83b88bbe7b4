// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD in the s390x guest. QEMU on a little-endian host reverses each
 * eight bytes of a PCI block store, which is how libhns's direct WQE travels
 * there. Single stores arrive intact, so this cuts the block into those.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STORE 8

long syscall(long number, ...)
{
	long (*real)(long number, ...) = dlsym(RTLD_NEXT, "syscall");
	long arg[6], err = 0;
	va_list args;

	va_start(args, number);
	for (int i = 0; i < 6; i++)
		arg[i] = va_arg(args, long);
	va_end(args);

	if (number == SYS_s390_pci_mmio_write && arg[2] > STORE) {
		for (long done = 0; !err && done < arg[2]; done += STORE)
			err = real(number, arg[0] + done, arg[1] + done,
				   (long)STORE);
		return err;
	}
	return real(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}
