#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The NIC's half of the model, as stock hns3 and hclge see it.

# shellcheck source=tests/lib/tap.sh
. /src/tests/lib/tap.sh
# shellcheck source=tests/lib/guest.sh
. /src/tests/lib/guest.sh

PEER=192.0.2.2

reaches() {
	ping -q -c 1 -i 0.2 -w 60 "$@"
}

log_is_clean() {
	dmesg | grep 'hclge driver initialization finished'
	lacks '^<[0-4]>.*(hns3|hclge)' busybox dmesg -r
}

# The peer checks our checksums, and echoes the data.
tcp_echo() {
	local address=$1 port=$((10000 + RANDOM % 20000))

	on peer "busybox nc -l -p $port -e cat >/dev/null 2>&1 &
		eventually tcp_listens $port"
	exec 3<>"/dev/tcp/$address/$port"
	cat /tmp/data >&3 &
	timeout 120 head -c "$(stat -c %s /tmp/data)" <&3 | cmp - /tmp/data
	wait $!
}

counter() {
	vm-model stats | sed -n "s/^$1=//p"
}

segmented_tcp() {
	tcp_echo "$1"
	(($(counter port_tx_frames) > $(counter nic_tx_packets)))
	same "$(vm-peer 'nstat -asz TcpInCsumErrors' | awk '/^Tcp/ { print $2 }')" 0
}

# both COMMAND: run it here and in the peer, with @ as the host's number.
both() {
	eval "${1//@/1}"
	vm-peer "set -e; ${1//@/2}"
}

ipv6() {
	both 'ip address add 2001:db8::@/64 dev eth0'
	tcp_echo 2001:db8::2
}

vlan() {
	both 'ip link add v7 link eth0 up type vlan id 7; ip address add 198.51.100.@/24 dev v7'
	tcp_echo 198.51.100.2
	ethtool -K "$NETDEV" rxvlan off txvlan off
	reaches 198.51.100.2
	ethtool -K "$NETDEV" rxvlan on txvlan on
}

jumbo() {
	both 'ip link set eth0 mtu 9000'
	vm-wait --link
	reaches -M 'do' -s 8972 "$PEER"
}

new_address() {
	ip link set "$NETDEV" address 02:00:00:00:00:77
	vm-peer 'ip neigh flush all'
	reaches "$PEER"
	vm-peer 'ip neigh show 192.0.2.1' | grep 02:00:00:00:00:77
}

priorities() {
	dcb ets set dev "$NETDEV" prio-tc all:0 3:1 tc-tsa all:strict 0:ets 1:ets \
		tc-bw all:0 0:50 1:50
	dcb pfc set dev "$NETDEV" prio-pfc 3:on
	if [ "$VM_HW" = hip09 ]; then
		dcb app add dev "$NETDEV" dscp-prio 26:3
	fi
	vm-wait --link
	reaches -Q $((26 << 2)) "$PEER"
}

queries() {
	ethtool "$NETDEV" | grep -E 'Speed: [12]00000Mb/s'
	ethtool -S "$NETDEV" | grep -E 'rxq0_pktnum_rcd: [1-9]'
}

has_no_carrier() {
	[ "$(<"/sys/class/net/$NETDEV/carrier")" = 0 ]
}

link_drop() {
	vm-model fault link-down
	eventually has_no_carrier
	vm-model fault link-up
	vm-wait --link
	reaches "$PEER"
}

restarts() {
	dmesg | grep -c 'Reset done, hclge driver initialization finished' || true
}

restarted() {
	(($(restarts) > $1))
}

survives() {
	local before resets

	before=$(restarts) resets=$(counter resets)
	"$@"
	eventually restarted "$before"
	vm-wait --link
	reaches -M 'do' -s 8972 "$PEER"
	same "$(counter resets)" $((resets + 1))
}

pci_reset() {
	echo 1 >"/sys/class/net/$NETDEV/device/reset"
}

reload_nic_drivers() {
	rmmod hns3 hclge
	modprobe -a hclge hns3
	bring_port_up
	vm-wait --link
	reaches "$PEER"
}

head -c 2M /dev/urandom >/tmp/data || exit
check "hns3 probes with no warning" log_is_clean
check "ping" reaches "$PEER"
check "TCP with segmentation and checksum offload" segmented_tcp "$PEER"
check "TCP over IPv6" ipv6
check "a VLAN, with and without offload" vlan
check "jumbo frames" jumbo
check "a new MAC address" new_address
check "traffic classes, PFC and DSCP" priorities
check "ethtool reports speed and packets" queries
check "the link drops and returns" link_drop
check "still no warning" log_is_clean
check "a function reset from ethtool" survives ethtool --reset "$NETDEV" dedicated
check "a global reset from the model" survives vm-model fault reset
check "a reset of the firmware" survives vm-model fault reset,type=imp
check "a PCIe function-level reset" survives pci_reset
check "a global reset from ethtool" survives ethtool --reset "$NETDEV" all
check "a function reset from the model" survives vm-model fault reset,type=function
check "the drivers unload and load again" reload_nic_drivers
finish
