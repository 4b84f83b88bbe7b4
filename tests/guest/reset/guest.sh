#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: guest.sh all|quick|fast
# Resets, unloading and PCI removal, with kernel and user-space consumers busy.
# shellcheck disable=SC2317

# shellcheck source=tests/lib/survive/survive.sh
. /src/tests/lib/survive/survive.sh

# Every request completes once, the process is told, and its doorbells go nowhere.
removed_while_busy() {
	local doorbells failed

	failed=$(total failed)
	start_load
	start_user
	replacing_device "$@"

	completed_exactly_once
	above "$failed" total failed
	eventually grep -q gone /tmp/user.log
	same "$(model doorbells_in_reset)" 0

	doorbells=$(model doorbells)
	sleep 0.5
	kill -0 "$user"
	same "$(model doorbells)" "$doorbells"
	kill "$user"
	device_works
}

# Every request completes once, and the process goes on with new queues in its old context.
reset_while_busy() {
	local failed

	failed=$(total failed)
	start_load
	start_user
	through_reset "$@"

	above "$failed" total failed
	run drain
	completed_exactly_once
	eventually_while "$user" grep -q again /tmp/user.log || { cat /tmp/user.log && return 1; }
	same "$(model doorbells_in_reset)" 0
	kill "$user"
	device_works
}

remove_and_rescan() {
	echo 1 >"/sys/bus/pci/devices/$PCI/remove"
	echo 1 >/sys/bus/pci/rescan
	bring_port_up
}

unbind_and_bind() {
	echo "$PCI" >/sys/bus/pci/drivers/hns3/unbind
	echo "$PCI" >/sys/bus/pci/drivers/hns3/bind
	bring_port_up
}

# hclge puts a request off within 10 s of the last reset.
ethtool_reset() {
	local resets

	resets=$(model resets)
	eventually ethtool --reset "$NETDEV" dedicated
	eventually above "$resets" model resets
}

stages_are_traced() {
	trace_only hns_reset
	through_reset vm-model fault reset
	same "$(grep -o 'stage=[A-Z]*' "$TRACING/trace" | xargs)" \
		"stage=DOWN stage=STOPPED stage=READY"
	: >"$TRACING/set_event"
}

# hclge announces no reset to a client that it is removing.
reset_during_unload() {
	local resets

	resets=$(model resets)
	vm-model fault cmd-reset,nth="$1"
	rmmod hns_roce_hw_v2
	above "$resets" model resets
	eventually load_gives_device
}

load_gives_device() {
	modprobe hns_roce
	[ "$(device_index)" != -1 ] || { rmmod hns_roce_hw_v2; return 1; }
}

reset_during_probe() {
	local resets lines

	resets=$(model resets)
	rmmod hns_roce_hw_v2
	vm-model fault cmd-reset,nth="$1"
	lines=$(log_lines)
	refute load_gives_device
	dmesg | tail -n +$((lines + 1)) | grep 'RoCE: the NIC is resetting; load the driver again'
	eventually load_gives_device
	above "$resets" model resets
	device_works
}

second_reset_during_recovery() {
	local resets

	resets=$(model resets)
	vm-model fault cmd-reset,opcode=0x8403
	vm-model fault reset
	eventually above $((resets + 1)) model resets
}

# The driver has the function reset, and the verb then goes on.
stalled() {
	vm-model fault "$1"
	run objects
}

# The buffers of its receives are about to be freed, and are not the driver's to keep.
kernel_qp_will_not_stop() {
	reload
	vm-wait
	start_load
	vm-model fault mbox-fail,opcode=0x41,count=3
	through_reset run destroy
	dmesg | grep "RoCE: a consumer's memory cannot be taken back; asking for a reset"
}

killed_process_leaves_nothing() {
	local before

	before=$(vm-model stats | grep ^live_; rdma resource | grep .)
	for _ in 1 2 3; do
		start_user
		kill -KILL "$user"
		wait "$user" || same $? 137
	done
	same "$(vm-model stats | grep ^live_; rdma resource)" "$before"
	device_works
}

# Other limits make the driver replace the device. The new one does not wait for the consumer,
# and the old one is still there for it.
late_consumer() {
	local unloading

	insmod late.ko
	vm-model fault cmd-garble,opcode=0x8408,byte=2,value=8
	replacing_device vm-model fault reset
	device_works
	eventually logged "a consumer still holds objects of a removed device"
	echo >/sys/module/late/parameters/let_go
	device_works

	rmmod hns_roce_hw_v2 &
	unloading=$!
	eventually no_queue_pairs
	sleep 2
	kill -0 "$unloading"
	rmmod late
	wait "$unloading"
	lacks 'leaving the device' dmesg
	modprobe hns_roce
	device_works
}

no_queue_pairs() {
	same "$(model live_qps)" 0
}

doorbells_read_nothing() {
	local reads doorbells

	mkdir -p /etc/modprobe.d
	echo 'options hns_roce_hw_v2 fast_doorbell=1' >/etc/modprobe.d/hns_roce.conf
	reload
	vm-wait
	start_load
	reads=$(model reset_status_reads) doorbells=$(model doorbells)
	eventually above $((doorbells + 200)) model doorbells
	same "$(model reset_status_reads)" "$reads"
	echo drain >"$RUN"
}

# A process that is stopped, with its doorbell pages mapped, holds nothing up.
stopped_process() {
	start_user
	kill -STOP "$user"
	through_reset vm-model fault reset
	kill -CONT "$user"
	eventually_while "$user" grep -q again /tmp/user.log
}

# The reset meets the Nth command of a run of verbs, which create and destroy one of everything.
verbs_meet_a_reset() {
	local nth before

	before=$(vm-model stats | grep -E '^live_(qps|cqs|srqs|mrs)')
	for nth; do
		through_reset reset_at_command "$nth"
		run objects
		same "$(vm-model stats | grep -E '^live_(qps|cqs|srqs|mrs)')" "$before"
	done
}

# Only the connecting of a queue pair may fail.
reset_at_command() {
	vm-model fault cmd-reset,nth="$1"
	trace_only hns_verb_err
	run objects || grep 'verb=MODIFY_QP' "$TRACING/trace"
	: >"$TRACING/set_event"
}

function_level_reset() {
	echo 1 >"/sys/bus/pci/devices/$PCI/reset"
}

insmod survive.ko || exit
if [ "$1" = fast ]; then
	check "with fast_doorbell, a doorbell costs no read" doorbells_read_nothing
	check "a reset of the firmware, while busy" reset_while_busy vm-model fault reset,type=imp
	check "a hardware error, while busy" reset_while_busy vm-model fault reset,type=function
	check "a function level reset, while busy" reset_while_busy function_level_reset
fi
check "a killed process leaves nothing behind" killed_process_leaves_nothing
check "hns_reset traces the stages of a reset" stages_are_traced
check "a reset by the device, while busy" reset_while_busy vm-model fault reset
check "a stopped process does not delay a reset" stopped_process
check "a verb that meets a reset goes on after it" verbs_meet_a_reset 2 9 16 23 30
check "unloading, while busy" removed_while_busy reload
check "a reset while unloading, while busy" removed_while_busy reset_during_unload 2
check "nothing is freed under a consumer that is late" late_consumer
check "a reset while probing" reset_during_probe 30
check "a reset while recovering from one" reset_while_busy second_reset_during_recovery
check "unbinding hns3, while busy" removed_while_busy unbind_and_bind
check "PCI removal, while busy" removed_while_busy remove_and_rescan
if [ "$1" != quick ]; then
	# Each of these waits 10 s for hclge.
	check "ethtool --reset, while busy" reset_while_busy ethtool_reset
	check "a stalled command leads to a reset" reset_while_busy stalled cmd-stall
	check "a stalled mailbox leads to a reset" reset_while_busy stalled mbox-stall
	check "a busy kernel queue pair that will not stop leads to a reset" kernel_qp_will_not_stop
else
	leave_out "resets that the driver or ethtool asks for" "this is the quick form"
fi
finish
