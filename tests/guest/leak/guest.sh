#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A program ends, and the RDMA core leaks its queue pairs, CQs and PD.
# shellcheck disable=SC2317

# shellcheck source=tests/lib/survive/survive.sh
. /src/tests/lib/survive/survive.sh

program_leaks() {
	local before

	before=$(model live_qps)
	insmod leak.ko
	start_user
	kill -KILL "$user"
	wait "$user" || same $? 137
	rmmod leak
	above "$before" model live_qps
}

driver_unloads() {
	rmmod hns_roce_hw_v2 &
	eventually refute test -d /sys/module/hns_roce_hw_v2
	wait $!
}

driver_works_again() {
	modprobe hns_roce
	device_works
}

insmod survive.ko || exit
check "the RDMA core leaks a program's objects" program_leaks
check "the driver still unloads" driver_unloads
check "and it works when it is loaded again" driver_works_again
finish
