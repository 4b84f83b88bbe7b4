#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: guest.sh verbs|probe FAULT...
# Fail the Nth occasion, for each N. FAULT is cmd-fail, mbox-fail or, on the debug kernel, alloc.
# shellcheck disable=SC2317

# shellcheck source=tests/lib/survive/survive.sh
. /src/tests/lib/survive/survive.sh

DEBUG=/sys/kernel/debug

# inject FILE VALUE
inject() {
	echo "$2" | tee $DEBUG/{failslab,fail_page_alloc}/"$1" >/dev/null
}

prepare_allocations() {
	inject ignore-gfp-wait N
	inject verbose 0
	echo 0 >$DEBUG/fail_usercopy/verbose
	echo 0 >$DEBUG/fail_page_alloc/min-order
	echo N >$DEBUG/fail_page_alloc/ignore-gfp-highmem
}

# DMA debugging switches itself off if it cannot note a mapping.
spare_the_checker() {
	local start end

	read -r start end <<<"$(grep -A1 ' add_dma_entry$' /proc/kallsyms | cut -d' ' -f1 | xargs)"
	inject reject-start "0x$start"
	inject reject-end "0x$end"
	inject stacktrace-depth 16
}

# require_driver_in_stack [BYTES]: from the driver's start. The default is its size.
require_driver_in_stack() {
	local start size

	read -r _ size _ _ _ start _ <<<"$(grep '^hns_roce_hw_v2 ' /proc/modules)"
	inject require-start "$start"
	inject require-end "$(printf %#x $((start + ${1:-$size})))"
}

# Leave out the thousands that the module loader and the RDMA core make, mostly for sysfs.
# The driver is the last module, and the depths reach it from xa_insert() and dma_alloc_coherent().
only_the_drivers_allocations() {
	require_driver_in_stack $((256 << 20))
	echo 6 >$DEBUG/failslab/stacktrace-depth
	echo 9 >$DEBUG/fail_page_alloc/stacktrace-depth
}

# kmemleak does not see these.
dma_buffers() {
	[ "$VM_KERNEL" != debug ] || grep -c coherent $DEBUG/dma-api/dump
}

# These verbs give the device nothing.
NO_COMMANDS='open_device|alloc_pd|create_ah|open_xrcd|create_.*_qp'

# If one of its own allocations for this queue pair fails, the RDMA core leaks the XRC domain.
# See create_xrc_qp_user() in Linux 7.3. So only the driver's allocations are made to fail.
xrc_recv_qp() {
	[ "$1" != alloc ] || require_driver_in_stack
	./sweep "$1" xrc-recv-qp
}

verbs() {
	./sweep "$1" verbs >"verbs-$1.log"
	[ "$VM_HW" = hip08 ] || xrc_recv_qp "$1" >>"verbs-$1.log"
	if [ "$1" = alloc ]; then
		lacks failed=0 grep -E ' (open|alloc|create|reg|rereg|kernel)_.* failed=' "verbs-$1.log"
	else
		lacks failed=0 grep -vE "$NO_COMMANDS" "verbs-$1.log"
	fi
}

probe() {
	local struck failed

	./sweep "$1" probe /tmp/driver.ko >"probe-$1.log"
	IFS=' =' read -r _ _ _ struck _ failed <"probe-$1.log"
	((failed))
	[ "$1" != alloc ] || ((struck > loaded - unloaded))
}

no_dma_buffer_is_left() {
	echo "$loaded with the driver, and $unloaded without"
	((loaded > unloaded))
	same "$(dma_buffers)" "$unloaded"
}

work=$1
shift
if [ "$VM_KERNEL" = debug ]; then
	prepare_allocations
	if [ "$work" = probe ]; then only_the_drivers_allocations; else spare_the_checker; fi
fi
cp "$(modinfo -n hns_roce)" /tmp/driver.ko
loaded=$(dma_buffers)
rmmod hns_roce_hw_v2
unloaded=$(dma_buffers)

load() {
	modprobe hns_roce && vm-wait >/dev/null && insmod survive.ko || exit
}

[ "$work" != verbs ] || load
for fault; do
	check "$work survives $fault" "$work" "$fault"
	sed 's/^/# /' "$work-$fault.log"
done
[ "$work" = verbs ] || load

check "the device still works" device_works
check "the driver unloads" rmmod survive hns_roce_hw_v2
[ "$VM_KERNEL" = debug ] || no_count="only the debug kernel counts them"
check_unless "$no_count" "no DMA buffer is left" no_dma_buffer_is_left
modprobe hns_roce && vm-wait >/dev/null || exit
finish
