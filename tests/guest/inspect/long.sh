#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: long.sh mpi|idle_rank|many|race
# The guests of inspect's long suites.
# shellcheck source=tests/guest/inspect/lib.sh
. /src/tests/guest/inspect/lib.sh

FILES=/sys/kernel/debug/hns_roce

# With few receives and no flow control of UCX's own, an idle rank shows on the wire.
step_mpi() {
	export UCX_MODULES=ib UCX_RC_VERBS_FC_ENABLE=n UCX_RC_VERBS_RX_QUEUE_LEN=128
	vm-mpirun /share/idle-rank >mpirun.txt 2>&1 &
	eventually test -e idle
	eventually shows rank0 1 'The peer answers that' --comm idle-rank
	: >stuck
	eventually test -e enough
	wait $! || :
}

# In the peer.
step_idle_rank() {
	eventually test -e stuck
	eventually shows rank1 1 '"unpolled_receives": [1-9]' --comm idle-rank
	: >enough
}

step_many() {
	local count

	./plights bad_key >exited.txt
	sleep 61 &
	for count in 1000 4000; do
		hold "many$count.txt" "many_unpolled=$count"
		eventually shows "many$count" "$count" '"unpolled_sends"'
		vm-model fault mbox-fail,nth=100000000
		busybox time -o "cost$count.txt" -f 'wall=%e user=%U system=%S kib=%M' \
			hns-trace inspect -i 0 >"report$count.txt"
		vm-model faults >"mailbox$count.txt"
		vm-model fault clear
		release
	done
	wait
	snap later
	./plights many_failed=100 >flood.txt
	snap flooded
}

read_for_ever() {
	while :; do
		! cat "$FILES"/*/queues "$FILES"/*/failures >/dev/null 2>&1 || echo >>/tmp/reads
	done
}

# Each read is killed wherever it happens to be.
read_and_die() {
	while :; do
		timeout -s KILL 1 sh -c "while :; do cat $FILES/*/queues; done" >/dev/null 2>&1 || :
		sleep 1
	done
}

has_read() {
	(($(wc -l </tmp/reads) >= $1))
}

read_some_more() {
	eventually has_read $(($(wc -l </tmp/reads) + $1))
}

# The file is open, and partly read, while its device goes.
outlive_device() {
	local driver=/sys/bus/pci/drivers/hns3 address file

	address=$(ls "$FILES")
	exec {file}<"$(echo "$FILES"/*/queues)"
	read -r -n 10 -u "$file"
	echo "$address" >$driver/unbind
	if cat <&"$file" >/dev/null 2>stale.txt; then
		echo "the file of a device that is gone can still be read" >&2
		exit 1
	fi
	exec {file}<&-
	echo "$address" >$driver/bind
	bring_port_up
	vm-wait >/dev/null
}

step_race() {
	local readers=() round

	snap first
	: >/tmp/reads
	read_for_ever &
	readers+=($!)
	read_and_die &
	readers+=($!)

	./scribble >scribble.txt &
	held=$!
	eventually grep -sq ready scribble.txt
	read_some_more 30
	snap scribbled
	release

	for round in 1 2 3; do
		./plights srqhang sqfull bad_key short_srq reused many_flushed=4 >/dev/null
		/src/tests/kmod/verbs-test fault.bad_rkey fault.short_recv >/dev/null
		hold held.txt srqhang unpolled unseen_error many_unpolled=20
		read_some_more 2
		reset_device
		release
		snap "round$round"

		hold held.txt srqhang many_unpolled=20
		read_some_more 2
		outlive_device
		release

		hold held.txt srqhang many_unpolled=20
		read_some_more 2
		eventually quietly rmmod hns_roce_hw_v2
		modprobe hns_roce
		vm-wait >/dev/null
		release
	done
	kill "${readers[@]}"
	wait
	wc -l </tmp/reads >reads.txt
}

"step_$1"
