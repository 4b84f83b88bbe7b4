#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# RoCE v2 with the peer, each side taking each role; then again on a bad link.

# shellcheck source=tests/lib/tap.sh
. /src/tests/lib/tap.sh
# shellcheck source=tests/lib/guest.sh
. /src/tests/lib/guest.sh

RPING='rping -V -C 20 -S 20000'

# The client exits as soon as it has sent its disconnect request, so that is never sent again.
# If it is lost, the server waits for ever. So on a bad link the test stops the server.
rping_on_bad_link() {
	local server status=0

	server=$(other "$1")
	on "$server" "$RPING -s >/tmp/server 2>&1 & eventually cm_listens"
	on "$1" "timeout 300 $RPING -c -v -a $(address_of "$server")" || status=$?
	on "$server" 'pkill -x rping; eventually eval "! pgrep -x rping"; cat /tmp/server' >&2
	return "$status"
}

# rping exits with 0 when the other side disconnects early.
rping_verified() {
	if [ "$bad_link" ]; then
		rping_on_bad_link "$1" >/tmp/pings
	else
		pair "$1" "$RPING -s" "$RPING -c -v -a" >/tmp/pings
	fi
	same "$(grep -c '^ping data: rdma-ping-' /tmp/pings)" 20
}

datagrams() {
	# shellcheck disable=SC2016
	local command='ibv_ud_pingpong -e -c -n 50 -s 1024 -d $IBDEV -g $GID_INDEX'

	pair "$1" "$command" "$command" 2>&1 | tee /tmp/ud
	same "$(grep -c '^50 iters in' /tmp/ud)" 2
	refute grep 'invalid data' /tmp/ud
}

# Most of a thousand must arrive, but not all; the receiver checks each byte.
lossy_datagrams() {
	local receiver qpn

	receiver=$(other "$1")
	qpn=$(on "$receiver" 'rm -f /tmp/ud*
		(timeout 300 /share/datagrams; touch /tmp/ud-done) >/tmp/ud 2>&1 &
		eventually test -s /tmp/ud && cat /tmp/ud')
	on "$1" "/share/datagrams $(address_of "$receiver") $qpn"
	on "$receiver" 'PATIENCE=310 eventually test -e /tmp/ud-done; cat /tmp/ud' >/tmp/arrivals
	cat /tmp/arrivals
	grep -qx '9[0-9][0-9] of 1000 arrived' /tmp/arrivals
}

nvme() {
	local target helpers='. /src/tests/lib/nvme.sh'
	local job='nvme_fio --size=3M'

	# When Soft-RoCE retransmits it runs a finished REG_MR again, and fails its own
	# queue pair. Requests of one page, if not merged, need no registration.
	if [ "$bad_link" ] && on "$1" "[ \$VM_DRIVER = rxe ]"; then
		on "$1" 'rmmod nvme_rdma && modprobe nvme_rdma register_always=N'
		job='echo 2 | tee /sys/block/nvme*/queue/nomerges &&
			nvme_fio --size=1M --bsrange=4k-4k'
	fi
	target=$(other "$1")
	on "$target" "$helpers; nvme_target_up"
	on "$1" "$helpers; nvme_connect $(address_of "$target") && $job &&
		nvme_disconnect"
	on "$target" "$helpers; nvme_target_down"
	# A reconnection would hide a transport that gave up.
	lacks 'nvme.*(error recovery|timeout|failed with status)' on "$1" dmesg
}

reliable_traffic() {
	local side=$1 what="client $1$bad_link" no_host=

	check "rping -V, $what" rping_verified "$side"
	check "sends, $what" perftest "$side" ib_send_bw -s 5000 -n 100
	check "writes, $what" perftest "$side" ib_write_bw -s 16384 -n 40
	check "reads, $what" perftest "$side" ib_read_bw -s 16384 -n 40
	check "fetch and add, $what" perftest "$side" ib_atomic_bw -n 200
	check "compare and swap, $what" perftest "$side" ib_atomic_bw -A CMP_AND_SWAP -n 200
	case $(on "$side" "echo \$VM_DRIVER \$VM_HW") in
	rxe*) ;;
	*hip08) no_host="HIP08 has no fast registration, which an NVMe host needs" ;;
	esac
	check_unless "$no_host" "NVMe-oF with fio --verify, $what" nvme "$side"
}

all_struck() {
	vm-model faults | tee /tmp/faults
	same "$(grep -cE 'struck=[1-9][0-9]+$' /tmp/faults)" $((2 + ${#delayed[@]}))
}

[ "$VM_HW" = hip09 ] || no_ud="HIP08 gives user space no UD queue pair"
bad_link=
for side in here peer; do
	reliable_traffic "$side"
	check_unless "$no_ud" "UD, client $side" datagrams "$side"
done

delayed=(tx rx)
if [ "$(vm-peer printenv VM_DRIVER)" = rxe ]; then
	delayed=(rx)
	leave_out "reordering on the way out" "a late ACK within a READ fails Soft-RoCE's queue pair"
fi
for path in tx rx; do
	vm-model fault "drop,rate=1%,path=$path,seed=$((++seed))"
	[[ ${delayed[*]} != *$path* ]] || vm-model fault "delay,rate=0.5%,ms=2,path=$path,seed=$seed"
done
bad_link=", with loss and reordering"
for side in here peer; do
	reliable_traffic "$side"
	check_unless "$no_ud" "UD, sender $side$bad_link" lossy_datagrams "$side"
done
check "frames were lost both ways, and reordered on ${delayed[*]}" all_struck
finish
