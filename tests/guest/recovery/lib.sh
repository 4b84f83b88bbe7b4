# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # client_is sets the sides
# The consumers, with this guest as their client. Each has NAME_up, NAME_works and NAME_down.

# shellcheck source=tests/guest/consumers/lib.sh
. /src/tests/guest/consumers/lib.sh
# shellcheck source=tests/lib/bond.sh
. /src/tests/lib/bond.sh

client_is here
PATIENCE=300
[ "$VM_KERNEL" != debug ] || PATIENCE=900

# on_peer COMMAND...
on_peer() {
	vm-peer ". /src/tests/guest/recovery/lib.sh; set -e; $(printf '%q ' "$@")"
}

# --- Resets of the port in $1

reset_global() {
	vm-model fault reset
}

reset_firmware() {
	vm-model fault reset,type=imp
}

reset_flr() {
	echo 1 >"/sys/class/net/eth$1/device/reset"
}

reset_error() {
	vm-model -d "$1" fault reset,type=function
}

reset_ethtool_port() {
	eventually ethtool --reset "eth$1" dedicated
}

reset_ethtool_chip() {
	eventually ethtool --reset "eth$1" all
}

# reset SIDE KIND: of the port that has the RDMA device.
reset() {
	if [ "$1" = here ]; then
		through_reset "reset_$2" 0
	else
		on_peer through_reset "reset_$2" 0
	fi
}

# --- Storage. $1 is a consumer's name, and /mnt/$1 its file system.

# round_trip SCRATCH-FILE FILE: writes new data, and reads it back past the cache.
round_trip() {
	head -c 128K /dev/urandom >"$1" &&
		dd if="$1" of="$2" bs=128k conv=fsync,notrunc status=none &&
		dd if="$2" bs=128k count=1 iflag=direct status=none | cmp - "$1"
}

write_and_verify() {
	local pass=0 file

	until [ -e /tmp/stop ]; do
		file=$2$((pass % 4))
		round_trip "/tmp/$1.data" "$file" || { : >"/tmp/$1.failed" && return 1; }
		echo $((++pass)) >"/tmp/$1.next"
		mv "/tmp/$1.next" "/tmp/$1.passes"
		sleep 0.5
	done
}

# start_writing NAME PREFIX: the files are PREFIX0 to PREFIX3.
start_writing() {
	echo 0 >"/tmp/$1.passes"
	{ write_and_verify "$@" >"/tmp/$1.log" 2>&1; : >"/tmp/$1.ended"; } &
}

# mount_disk NAME DEVICE
mount_disk() {
	mkfs.ext4 -q -E nodiscard "$2" 16M
	mkdir -p "/mnt/$1"
	mount "$2" "/mnt/$1"
	start_writing "$1" "/mnt/$1/file"
}

has_passed() {
	[ -e "/tmp/$1.failed" ] || (($(<"/tmp/$1.passes") > $2))
}

# A pass that began after now has ended. Data that was only in the cache is whole too.
storage_works() {
	eventually has_passed "$1" $(($(<"/tmp/$1.passes") + 1))
	[ ! -e "/tmp/$1.failed" ] || { cat "/tmp/$1.log" && return 1; }
	[ -d "/mnt/$1" ] || return 0

	if [ -e "/tmp/$1.unsynced" ]; then
		sync "/mnt/$1/unsynced"
		dd if="/mnt/$1/unsynced" bs=64k iflag=direct status=none | cmp - "/tmp/$1.unsynced"
	fi
	head -c 64K /dev/urandom >"/tmp/$1.unsynced"
	cp "/tmp/$1.unsynced" "/mnt/$1/unsynced"
}

# storage_down NAME: the file system must be as clean as if nothing had happened.
storage_down() {
	local device

	: >/tmp/stop
	eventually test -e "/tmp/$1.ended"
	[ ! -e "/tmp/$1.failed" ]
	[ -d "/mnt/$1" ] || return 0

	device=$(awk -v path="/mnt/$1" '$2 == path { print $1 }' /proc/mounts)
	umount "/mnt/$1"
	[ "$1" = nfs ] || e2fsck -fn "$device"
}

has_namespace() {
	head -c1 /dev/nvme0n1 >/dev/null 2>&1
}

# The debug and real-time kernels have no file system for a disk.
nvme_up() {
	on_peer nvme_target_up
	modprobe nvme-rdma
	nvme connect --transport rdma --traddr "$address" --trsvcid 4420 --nqn "$NVME_NQN" \
		--hostnqn "$NVME_NQN-host" --hostid 00000000-0000-4000-8000-000000000001
	eventually has_namespace
	if grep -qw ext4 /proc/filesystems || modprobe -q ext4; then
		mount_disk nvme /dev/nvme0n1
	else
		for number in 0 1 2 3; do
			ln -s /dev/nvme0n1 "/tmp/disk$number"
		done
		start_writing nvme /tmp/disk
	fi
}

nvme_works() {
	storage_works nvme
}

nvme_down() {
	storage_down nvme
	nvme disconnect --nqn "$NVME_NQN"
}

nfs_up() {
	nfs_connect 4.2
	start_writing nfs $MOUNT/file
}

nfs_works() {
	storage_works nfs
}

nfs_down() {
	storage_down nfs
}

# scsi_disk DRIVER: print the disk of that driver's host.
scsi_disk() {
	local disk host

	for disk in /sys/block/sd?; do
		host=$(readlink "$disk/device") || continue
		host=${host##*/}
		grep -qsx "$1" "/sys/class/scsi_host/host${host%%:*}/proc_name" || continue
		quietly head -c1 "/dev/${disk##*/}" && echo "/dev/${disk##*/}" && return
	done
	return 1
}

srp_up() {
	srp_login "$address" "$(on_peer with_ram_disk 1 srp_serve "$(default_gid)")"
	mount_disk srp "$(eventually scsi_disk ib_srp)"
}

# After SCSI error recovery has reconnected, ib_srp reconnects again when reconnect_delay has
# passed. Wait for that second reconnect, and check the disk again. A reset that interrupted
# it would fail the I/O, which is a known limit: see Documentation/servers.md.
srp_works() {
	storage_works srp
	sleep $(($(</sys/module/ib_srp/parameters/reconnect_delay) + 2))
	storage_works srp
}

srp_down() {
	storage_down srp
	echo 1 | tee /sys/class/srp_remote_ports/*/delete
	eventually refute scsi_disk ib_srp
}

iser_up() {
	on_peer with_ram_disk 2 iser_serve
	iser_login "$address"
	mount_disk iser "$(eventually scsi_disk iscsi_iser)"
}

iser_works() {
	storage_works iser
}

iser_down() {
	storage_down iser
	iscsiadm --mode node --logout
}

# --- Sockets and programs. Their servers start once, and stay.

hold_region() {
	KEEP_REGION=1 /share/rds 192.0.2.1 "$address" >/tmp/region.log 2>&1 &
	eventually grep -s ready /tmp/region.log
}

# A socket holds a memory region through each reset.
rds_up() {
	first_call rds rds_rdma
	hold_region
}

# RDS closes a connection that has failed, for any reason, only when its regions have been freed.
rds_works() {
	pkill -x rds
	rm /tmp/region.log
	call rds
	hold_region
}

rds_down() {
	pkill -x rds
}

smc_up() {
	first_call smc smc
}

smc_uses_rdma() {
	call smc && rdma resource show qp | grep 'state RT[RS] .*\[smc\]'
}

# A server that has not noticed its client's reset aborts one connection, or gives it to TCP.
# On a bond, SMC looks for an RDMA device only on the first member.
smc_works() {
	call smc >/tmp/smc.first 2>&1 || refute grep 'came back wrong' /tmp/smc.first
	call smc
	if [ ! -e /sys/class/net/bond0 ] || [ "$(active_port)" = 0 ]; then
		eventually smc_uses_rdma
	fi
}

smc_down() {
	:
}

rping_serve() {
	rping -s -P -a "192.0.2.$VM_NUMBER" -V >/tmp/rping.log 2>&1 &
	eventually cm_listens
}

rping_call() {
	same "$(timeout 120 rping -c -a "$1" -C 2 -V -v | grep -c '^ping data')" 2
}

rping_up() {
	rping_serve
	on_peer rping_serve
}

rping_works() {
	rping_call "$address"
	on_peer rping_call 192.0.2.1
}

rping_down() {
	pkill -x rping
	on_peer pkill -x rping
}

# --- All of $CONSUMERS

# each STAGE
each() {
	local name

	for name in "${CONSUMERS[@]}"; do
		echo "$name: $1"
		"${name}_$1"
	done
}

all_up() {
	on_peer modprobe brd rd_nr=3 rd_size=65536
	each up
	each works
}

# survives COMMAND...
survives() {
	"$@"
	each works
}

no_doorbell_in_reset() {
	local port

	for ((port = 0; port < VM_DEVICES; port++)); do
		same "$(port_counter "$port" doorbells_in_reset)" 0
	done
	same "$(on_peer model doorbells_in_reset)" 0
}

# --- An active-backup bond of eth0 and eth1

bond_up() {
	if [ "$VM_KERNEL" = debug ]; then
		rmmod hns_roce_hw_v2
		insmod one_card.ko
		insmod bonding.ko max_bonds=0
		modprobe hns_roce
	fi
	make_bond bond0 192.0.2.1 "mode active-backup" 0 1
	eventually devices_are b0 2
	fail_over 0
	vm-wait bond0
	on_peer ip neighbour flush all
}

set_active() {
	echo "eth$1" 2>/dev/null >/sys/class/net/bond0/bonding/active_slave
}

active_port() {
	local name

	name=$(</sys/class/net/bond0/bonding/active_slave)
	echo "${name#eth}"
}

firmware_follows() {
	firmware_has "active-backup owner=0 members=0x? active=0x$((1 << $(active_port)))"
}

fail_over() {
	eventually set_active "$1"
	eventually firmware_follows
}
