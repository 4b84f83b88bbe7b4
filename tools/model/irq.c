// SPDX-License-Identifier: GPL-2.0
#include <sys/eventfd.h>
#include <unistd.h>

#include "irq.h"
#include "report.h"

static struct {
	bool connected;
	int fd;
} vectors[MSIX_VECTORS];

COUNTER(interrupts);

void irq_raise(unsigned int vector)
{
	if (vector >= MSIX_VECTORS) {
		complain("interrupt on vector %u, of %d", vector, MSIX_VECTORS);
		return;
	}
	if (vectors[vector].connected && !eventfd_write(vectors[vector].fd, 1))
		count(interrupts, 1);
}

void irq_connect(unsigned int vector, int fd)
{
	if (vectors[vector].connected)
		close(vectors[vector].fd);
	vectors[vector].connected = fd >= 0;
	vectors[vector].fd = fd;
}
