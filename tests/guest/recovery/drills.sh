#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check calls the functions
# One bonded server, with a mounted NVMe disk, an idle NFS mount and a listening program, meets
# each kind of trouble once.

# shellcheck source=tests/guest/recovery/lib.sh
. /src/tests/guest/recovery/lib.sh

CONSUMERS=(nvme rping)
CM=/sys/kernel/config/rdma_cm
export NETDEV=bond0

ethernet_works() {
	ping -c1 -W1 "$address"
}

port_is() {
	grep "$1" /sys/class/infiniband/hns_bond_0/ports/1/state
}

has_struck() {
	vm-model faults | grep "^$1.* struck=[1-9]"
}

target_keeps_its_settings() {
	vm-peer "rdma dev set \$IBDEV name storage0 && mkdir $CM/storage0 &&
		echo 106 >$CM/storage0/ports/1/default_roce_tos"
	survives reset peer global
	same "$(on_peer cat "$CM/storage0/ports/1/default_roce_tos")" 106
}

# The firmware answers RoCE nothing until Ethernet is back.
ethernet_comes_first() {
	local before

	before=$(last_restore)
	vm-model fault cmd-stall,opcode=0x8000
	reset_flr 0
	eventually has_struck cmd-stall
	eventually ethernet_works
	port_is DOWN
	vm-model fault clear
	eventually restored_since "$before"
}

nfs_is_connecting() {
	rdma resource show cm_id | grep 'ROUTE_RESOLVED.*:20049'
}

# While NFS's reconnect waits for a reset to end, a failover deletes its source GID entry.
nfs_connects_across_failover() {
	local writer

	fail_over 1
	vm-model fault cmd-stall,opcode=0x8000
	reset_flr 0
	eventually has_struck cmd-stall
	nfs_round_trip 20000 777 direct &
	writer=$!
	eventually nfs_is_connecting
	eventually set_active 0
	sleep 1
	vm-model fault clear
	wait "$writer"
}

# The RTNL is free again while the command is still held.
failover_does_not_wait() {
	local resets

	fail_over 0
	resets=$(model resets)
	vm-model fault cmd-stall,opcode=0x8603
	eventually set_active 1
	eventually has_struck cmd-stall
	ip link set bond0 txqueuelen 999
	firmware_has "active-backup owner=0 members=0x3 active=0x1"
	vm-model fault clear
	eventually firmware_follows
	same "$(model resets)" "$resets"
}

# The reset takes eth1's link down, which makes the bond fail over.
bond_command_waits_for_sibling() {
	fail_over 1
	trace_only hns_bond
	echo 'p:hns_test/reset_ended hclge_reset_done' >>"$TRACING/kprobe_events"
	echo hns_test:reset_ended >>"$TRACING/set_event"
	reset_flr 1
	eventually firmware_follows
	same "$(active_port)" 0
	: >"$TRACING/set_event"
	same "$(grep -oE 'reset_ended|action=CHANGE' "$TRACING/trace" | xargs)" "reset_ended action=CHANGE"
}

peer_has_no_connection() {
	lacks 'type RC' on_peer rdma resource show qp
}

closes_after_failover() {
	fail_over $((1 - $(active_port)))
	each works
	each down
	umount "$MOUNT"
	eventually peer_has_no_connection
}

check "the bond forms" bond_up
check "NVMe-oF and rping start" all_up
check "NFS mounts" nfs_connect 4.2
check "so far, the bond raises no alarm" raises_no_alarm rping_call "$address"
check "they outlive a reset of the chip" survives reset here global
check "a target keeps its name, type of service and listeners" target_keeps_its_settings
check "Ethernet returns from a reset before RDMA does" survives ethernet_comes_first
check "NFS works after those resets" nfs_round_trip 300001 65536 direct
check "NFS loses no write to a failover during a reset" survives nfs_connects_across_failover
check "a failover does not wait for the firmware" survives failover_does_not_wait
check "connections that have outlived a failover close at both ends" closes_after_failover
check "no bond command is sent while the other port is in reset" bond_command_waits_for_sibling
check "no doorbell reaches a device in reset" no_doorbell_in_reset
finish
