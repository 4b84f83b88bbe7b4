#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs the steps that are named, and leaves their recordings for stock.test.
set -eu
# shellcheck source=tests/lib/nvme.sh
. /src/tests/lib/nvme.sh
# shellcheck source=tests/lib/guest.sh
. /src/tests/lib/guest.sh

exercise() {
	/src/tests/kmod/verbs-test "$@" >>cases.tap
}

# start NAME [PREFIX...]: record the kernel's side, as an operator would.
start() {
	name=$1
	"${@:2}" hns-trace record -o "$name.dat" 2>"$name.err" &
	recorder=$!
	eventually_while "$recorder" grep -q Ctrl-C "$name.err"
	vm-model mark "$name"
}

stop() {
	vm-model mark end
	kill -TERM "$recorder"
	wait "$recorder"
}

inspect() {
	hns-trace inspect --interval 0.5 -o "$1.snap" >/dev/null
}

step_words() {
	start words
	exercise script.opcodes
	stop
}

# Mainline's driver has no LOCAL_INV, and on HIP08 no REG_MR.
step_faults() {
	local lacking=(-x fault.local_inv -x fault.held_inv)

	[[ $VM_HW != hip08 ]] || lacking+=(-x fault.past_end -x fault.stale_key)
	start "faults-$driver"
	exercise "${lacking[@]}" 'fault.*'
	stop
	inspect "faults-$driver"
}

# The connection is older than the recording. HIP08 is only the target.
connect() {
	[[ ! ${NVME_DEV-} ]] || return 0
	nvme_target_up 192.0.2.1
	# A newer host with multipath refuses what Linux 5.10's target says of its namespaces.
	on "$host" 'modprobe nvme-core multipath=N'
	on "$host" '. /src/tests/lib/nvme.sh; nvme_connect 192.0.2.1'
	NVME_DEV=/dev/nvme0n1
}

work() {
	on "$host" ". /src/tests/lib/nvme.sh; NVME_DEV=$NVME_DEV; $1"
}

disconnect() {
	[[ ${NVME_DEV-} ]] || return 0
	work nvme_disconnect
	nvme_target_down
	NVME_DEV=
}

# 64 writes of 16 KiB, eight at a time, and as many reads
TRAFFIC='nvme_fio --size=1M --bsrange=16k-16k --output=/dev/null'

step_nvme() {
	connect
	start "nvme-$driver"
	work "$TRAFFIC"
	stop
}

SLOW_NAMESPACE=$NVME_SUBSYSTEM/namespaces/2

# The target gets a second disk, which takes 300 ms.
add_slow_disk() {
	connect
	modprobe null_blk irqmode=2 completion_nsec=300000000 gb=1
	mkdir "$SLOW_NAMESPACE"
	echo /dev/nullb0 >"$SLOW_NAMESPACE/device_path"
	echo 1 >"$SLOW_NAMESPACE/enable"
	work 'eventually quietly dd if=/dev/nvme0n2 of=/dev/null bs=4k count=1 iflag=direct'
}

# Each disk is read eight times.
step_slow() {
	add_slow_disk
	start slow
	# shellcheck disable=SC2016
	work 'for disk in /dev/nvme0n[12]; do
		dd if=$disk of=/dev/null bs=32k count=8 iflag=direct status=none
	done'
	stop
	rmdir "$SLOW_NAMESPACE"
}

# The link loses 5% of its frames while the host reads, one block at a time.
step_loss() {
	connect
	start loss
	vm-model fault drop,rate=5%
	work 'dd if=/dev/nvme0n1 of=/dev/null bs=4k count=400 iflag=direct status=none'
	vm-model fault clear
	stop
}

slow_disk_is_busy() {
	local reads

	read -r reads _ </sys/block/nullb0/inflight
	((reads))
}

# The host falls silent while the target has its reads to answer. Nothing is being recorded.
step_gone() {
	add_slow_disk
	work 'for _ in 1 2 3; do dd if=/dev/nvme0n2 of=/dev/null iflag=direct >/dev/null 2>&1 & done'
	eventually slow_disk_is_busy
	vm-model fault drop,count=all
	eventually grep -q 'errors_total.*nvmet_rdma.*RETRY_EXC_ERR' /tmp/hns.prom
	inspect gone
	vm-model fault clear
	work 'pkill -x dd || :'
	rmdir "$SLOW_NAMESPACE"
}

# watch NAME [PREFIX...]: top, around the same traffic.
watch() {
	local top

	"${@:2}" hns-trace top --json --interval 0.3 >"$1.json" 2>"$1.top" &
	top=$!
	eventually_while "$top" test -s "$1.json"
	vm-model mark "$1"
	work "$TRAFFIC"
	vm-model mark end
	kill "$top"
	wait "$top"
}

step_top() {
	connect
	watch top
}

step_denied() {
	local without_bpf=(setpriv --bounding-set '-bpf,-sys_admin,-perfmon')

	connect
	start denied "${without_bpf[@]}"
	watch denied_top "${without_bpf[@]}"
	"${without_bpf[@]}" hns-trace top --interval 0.1 --count 1 --dev ff:00.0 >denied_dev.txt 2>&1
	stop
}

# The recorder is stopped until the ring has overflowed.
step_overflow() {
	local collector

	connect
	start overflow
	collector=$(pgrep -P "$recorder")
	kill -STOP "$collector"
	work 'nvme_fio --size=64M --bsrange=12k-12k --loops=2 --output=/dev/null'
	kill -CONT "$collector"
	work "$TRAFFIC"
	stop
}

step_reset() {
	disconnect
	start reset
	replacing_device vm-model fault reset
	exercise fault.bad_rkey
	stop
}

use_driver() {
	disconnect
	rmmod hns_roce_hw_v2
	"${@:2}"
	vm-wait
	driver=$1
	hns-trace monitor --interval 5 --prometheus /tmp/hns.prom &
	eventually_while $! test -s /tmp/hns.prom
}

host=here
[[ $VM_HW != hip08 ]] || host=peer
driver=ours
for step; do
	SECONDS=0
	if [[ $step = mainline ]]; then
		use_driver mainline insmod \
			"/lib/modules/$(uname -r)"/kernel/drivers/infiniband/hw/hns/hns-roce-hw-v2.ko
	else
		"step_$step"
	fi
	echo "# $step: $SECONDS s"
done
disconnect
chmod a+r ./*.dat ./*.snap
