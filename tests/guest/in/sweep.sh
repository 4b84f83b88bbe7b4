#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: sweep.sh verbs FAULT...
#        sweep.sh probe FAULT[/STEP]...
# Fail the Nth occasion, for each N or each STEPth. FAULT is cmd-fail, mbox-fail, alloc, or
# kmalloc: the driver's own calls to the slab allocator, without its hundreds of DMA pages.
# shellcheck disable=SC2317

# shellcheck source=tests/guest/in/survive.sh
. /src/tests/guest/in/survive.sh

# inject FILE VALUE
inject() {
	echo "$2" | tee /sys/kernel/debug/{failslab,fail_page_alloc}/"$1" >/dev/null
}

# Prints where a module starts and ends.
text_of() {
	local start size

	start=$(cat "/sys/module/$1/sections/.text")
	size=$(cat "/sys/module/$1/coresize")
	printf '%#x %#x' "$start" $((start + size))
}

prepare_allocations() {
	inject ignore-gfp-wait N
	inject verbose 0
	echo 0 >/sys/kernel/debug/fail_usercopy/verbose
	inject stacktrace-depth 32
	echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
	echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem
}

# Leave out the module loader's allocations, and the RDMA core's for sysfs.
only_the_drivers_allocations() {
	local start end

	read -r start end <<<"$(text_of ib_core)"
	inject reject-start "$start"
	inject reject-end "$end"
	inject require-start "$(printf %#x $((start - (256 << 20))))"
	inject require-end "$(printf %#x $((end + (256 << 20))))"
}

only_direct_slab_calls() {
	echo 6 >/sys/kernel/debug/failslab/stacktrace-depth
	echo 0 >/sys/kernel/debug/fail_page_alloc/stacktrace-depth
}

# These verbs give the device nothing.
NO_COMMANDS='open_device|alloc_pd|create_ah'

verbs() {
	./sweep "$1" verbs >"verbs-$1.log"
	if [ "$1" = alloc ]; then
		refute grep -E 'create_.* failed=0|reg_mr.* failed=0' "verbs-$1.log"
	else
		grep -vE "$NO_COMMANDS|create_.._qp" "verbs-$1.log" >/tmp/asked
		refute grep failed=0 /tmp/asked
	fi
}

probe() {
	./sweep "${1/kmalloc/alloc}" probe /tmp/driver.ko "$2" >"probe-$1.log"
}

work=$1
shift
if [ "$work" = probe ]; then
	cp "$(modinfo -n hns_roce)" /tmp/driver.ko
	rmmod hns_roce_hw_v2
else
	insmod survive.ko
fi

for fault; do
	step=1
	[[ $fault != */* ]] || step=${fault#*/} fault=${fault%/*}
	if [[ $fault == *alloc ]]; then
		prepare_allocations
		[ "$work" != probe ] || only_the_drivers_allocations
		[ "$fault" != kmalloc ] || only_direct_slab_calls
	fi
	check "$work survives $fault, in steps of $step" "$work" "$fault" "$step"
	sed 's/^/# /' "$work-$fault.log"
done

[ "$work" = verbs ] || { modprobe hns_roce; insmod survive.ko; }
check "the device still works" device_works
check "the driver unloads" rmmod survive hns_roce_hw_v2
modprobe hns_roce && vm-wait >/dev/null || exit
finish
