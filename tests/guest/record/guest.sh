#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: guest.sh STEP...
# Makes recordings for record.test. Each NAME leaves NAME.dat, .out, .err and .status in the
# shared folder, and the model's counters in NAME.before and NAME.after.
# shellcheck disable=SC2317 # the steps are called by name
# shellcheck disable=SC2016 # the commands' own shells expand these
# shellcheck source=tests/lib/guest.sh
. /src/tests/lib/guest.sh

mkdir -p /tmp/work /dev/shm
cp /share/programs/* /tmp/work
chmod 777 /tmp/work
cd /tmp/work || exit

# record NAME [OPTION]... [-- COMMAND...]
record() {
	vm-model stats >"$1.before"
	hns-trace record -o "$1.dat" "${@:2}" >"$1.out" 2>"$1.err"
	echo $? >"$1.status"
	vm-model stats >"$1.after"
}

# start NAME ...: the same in the background, in a process group whose number is $front.
start() {
	set -m
	hns-trace record -o "$1.dat" "${@:2}" >"$1.out" 2>"$1.err" &
	front=$!
	set +m
}

reap() {
	wait "$front"
	echo $? >"$1.status"
} 2>/dev/null

# await COMMAND...: ends the guest, and so fails the suite, if it never passes.
await() {
	eventually quietly "$@" || { echo "gave up waiting for: $*" && exit 1; }
}

journaled() {
	vm-model journal on >/dev/null
	vm-model mark "$1" >/dev/null
	record "$@"
	vm-model mark end >/dev/null
	vm-model journal off >/dev/null
}

step_words() {
	journaled opcodes -- ./traffic opcodes
	record refuse -- ./traffic refuse
	record clean -- ./traffic clean
	record bind -- ./traffic bind
	record stale_key -- ./traffic stale-key
}

is_stopped() {
	[[ $(<"/proc/$program/stat") == *') T '* ]]
}

# hold COMMAND...: starts a traffic program, and waits until it has opened the device.
hold() {
	SAMPLED=1 "$@" &
	program=$!
	await is_stopped
}

# Lets it do its work. It stops again before it exits.
let_run() {
	kill -CONT "$program"
	await is_stopped
}

let_exit() {
	kill -CONT "$program"
	wait "$program"
}

# sampled NAME COMMAND...
sampled() {
	hold "${@:2}"
	vm-model journal on >/dev/null
	vm-model mark "$1" >/dev/null
	start "$1" --pid "$program"
	await grep Ctrl-C "$1.err"
	let_run
	kill -INT "$front"
	reap "$1"
	vm-model mark end >/dev/null
	vm-model journal off >/dev/null
	let_exit
}

step_sampled() {
	local both

	sampled deep ./deep opcodes
	sampled shallow ./traffic opcodes

	hold ./traffic stuck
	start both --pid "$program" --pid $$
	both=$front
	await grep Ctrl-C both.err
	kill -CONT "$program"
	await rm /tmp/stuck
	hns-trace inspect -o stuck.snap -i 0.2 >/dev/null
	chmod a+r stuck.snap
	start attached --pid "$program"
	await grep Ctrl-C attached.err
	kill "$program"
	reap attached
	front=$both
	kill -INT "$front"
	reap both

	record no_process --pid 4194305
	setpriv --reuid nobody --regid nogroup --clear-groups \
		hns-trace record -o no_right.dat --pid $$ 2>no_right.err
	echo $? >no_right.status
} 2>/dev/null

# Two CPUs let the program and the device write while the sampler copies.
step_races() {
	sampled races ./traffic burst 5000
	sampled cleaned ./traffic clean
}

step_formats() {
	record formats -- true
}

step_causes() {
	record causes -- ./causes no_atomics no_reads psn version vlan
	ip link delete v7
}

step_wrap() {
	journaled wrap -- ./traffic stream 65600
}

step_threads() {
	record threads -- ./traffic threads 400
}

step_programs() {
	ln -s traffic relative
	record family -- ./traffic family
	record by_name -- ./by-name
	record strict -- ./traffic strict 20
}

# both_ends 'SERVER' PORT 'CLIENT': prints a script that runs a server and its client.
both_ends() {
	echo ". /src/tests/lib/guest.sh; $1 & eventually tcp_listens $2 || exit"
	echo "$3 && wait \$!"
}

step_perftest() {
	local options="-x $GID_INDEX -F -n 300 -s 256"

	[ "$VM_KERNEL" = 6.1 ] || options+=" --no_ddp"
	record perftest -- bash -c "$(both_ends "ib_send_bw $options" 18515 "ib_send_bw $options 192.0.2.1")"
}

step_endings() {
	record exit -- sh -c 'echo out; exit 42'
	record killed -- ./traffic stuck 9
	echo old >missing.dat
	record missing -- ./missing

	start hung -- ./traffic stuck
	await rm /tmp/stuck
	kill -TERM "$front"
	reap hung

	start all_killed -- ./traffic stuck
	await rm /tmp/stuck
	kill -KILL -- "-$front"
	reap all_killed
	await grep wrote all_killed.err

	start handled -- sh -c 'trap "exit 7" USR1; : >/tmp/ready; while :; do sleep 0.1; done'
	await rm /tmp/ready
	kill -USR1 "$front"
	reap handled

	(
		trap '' HUP
		sh -c 'grep "^Sig[BI]" /proc/self/status; ls /proc/self/fd' >plain.out
		record inherited -- sh -c 'grep "^Sig[BI]" /proc/self/status; ls /proc/self/fd'
	)
} 2>/dev/null

# typed NAME 'STEP...' [-- COMMAND...]: records on a terminal; terminal.c has the steps.
typed() {
	# shellcheck disable=SC2086 # several steps
	./terminal $2 -- hns-trace record -o "$1.dat" "${@:3}" >"$1.err"
	echo $? >"$1.status"
}

# Signals from 34 up are queued, so that one too many would show. 64 ends ./listen.
step_terminal() {
	local signals='listening 39 got -40 got 40 got ^C got -41 got 2 got 64'

	typed signals "$signals" -- ./listen
	typed signals_apart "$signals" -- ./listen apart
	typed typed_job 'stuck ^C' -- ./traffic stuck
	rm /tmp/stuck
	typed typed_alone 'Ctrl-C ^C'
}

step_reset() {
	start reset --stop-on-error
	await grep Ctrl-C reset.err
	ethtool --reset "$NETDEV" dedicated >/dev/null
	eventually grep -q wrote reset.err || kill -KILL "$front"
	reap reset
}

step_behind() {
	local collector

	mkfifo go
	exec 3<>go
	start behind -- sh -c 'exec ./traffic flood 250000 <go 3>&-' 3>&-
	await rm /tmp/ready
	collector=$(pgrep -P "$front" -x hns-trace)
	kill -STOP "$collector"
	exec 3>&-
	await rm /tmp/flooded
	kill -CONT "$collector"
	reap behind
}

step_flight() {
	record latest --keep 1 -- ./traffic stream 4000
	record first_error --keep 1 --stop-on-error -- sh -c './traffic stale-key 3000 &&
		timeout 120 sh -c "until [ -e first_error.dat ]; do sleep 0.1; done"'
}

step_rights() {
	chmod 666 /dev/infiniband/uverbs*
	record nobody --user nobody -- sh -c 'grep "^[UG]id\|^Cap[PE]" /proc/self/status
		ls "/tmp/${HNS_TRACE_SOCKET%/*}" 2>&1; grep -c "${HNS_TRACE_SOCKET##*/}" /proc/net/unix
		./traffic one 55'
	stat -c '%U %a' nobody.dat >nobody.owner
	record scribble --user nobody -- sh -c './scribble 1 && ./scribble 2 && ./traffic one 56'
	setpriv --reuid nobody --regid nogroup --clear-groups \
		hns-trace record -o no_root.dat -- ./traffic one 57 2>no_root.err
	echo $? >no_root.status
}

step_untraced() {
	start static -- sh -c './traffic bind && ./static stuck; :'
	await rm /tmp/stuck
	await grep untraced static.err
	kill "$(pgrep -x static)"
	reap static
	record half_static -- ./half-static one 61
	record stranger -- sh -c 'LD_PRELOAD=$LD_PRELOAD:./stranger ./traffic one 58'
	record limited -- sh -c 'ulimit -f 100; ./traffic one 59'
	record small -- sh -c 'ulimit -v "$(($(./traffic size) + 8192))"; ./traffic one 62'
	modprobe rdma_rxe
	rdma link add rxe0 type rxe netdev "$NETDEV"
	record vendor -- bash -c "$(both_ends "ibv_rc_pingpong -d rxe0 -g 1 -n 5" 18515 \
		"ibv_rc_pingpong -d rxe0 -g 1 -n 5 192.0.2.1")"
	rdma link del rxe0
}

step_harmless() {
	chmod 666 /dev/infiniband/uverbs*
	record own_malloc -- ./own-malloc one 70
	./traffic locked 1 && ./traffic locked 2
	echo $? >locked_alone.status
	record locked -- sh -c './traffic locked 1 && ./traffic locked 2'
	record crowd -- ./traffic crowd 600
	record throng -- ./traffic crowd 2100
	hns-trace record -o closed.dat -- \
		sh -c '[ ! -e /proc/$$/fd/0 ] && [ ! -e /proc/$$/fd/1 ] && ./traffic one 71' <&- >&- 2>&-
	echo $? >closed.status
}

# hide 'FOLDER...' 'OPTION...' BYTES: a command that has its own, empty FOLDERs, as under
# systemd's PrivateTmp=yes. Our folder is in /tmp, but stays the current one.
hide() {
	echo "unshare -m $2 sh -c 'for folder in $1; do mount -t tmpfs none \$folder; done
		exec ./traffic one $3'"
}

step_sandbox() {
	local bwrap='bwrap --dev-bind / / --tmpfs /tmp --bind /tmp/work /tmp/work'

	record sandbox -- sh -ec "$(hide '/tmp /var/tmp' '' 80)
		$(hide '/tmp /dev/shm' '' 81)
		$bwrap --unshare-all ./traffic one 82
		$bwrap --unshare-user --unshare-pid --proc /proc --dev /dev \
			--dev-bind /dev/infiniband /dev/infiniband ./traffic one 83
		$(hide '/tmp /dev/shm' -n 84)"
}

step_disk() {
	local percent

	mkdir small
	record whole -- ./traffic stream 3000
	for percent in 125 50; do
		mount -t tmpfs -o "size=$(($(stat -c %s whole.dat) * percent / 100))" small small
		hns-trace record -o small/trace.dat -- ./traffic stream 3000 2>"disk_$percent.err"
		echo $? >"disk_$percent.status"
		mv small/trace.dat "disk_$percent.dat"
		umount small
	done
	hns-trace record -o small/trace.dat -- sh -c 'rm -r small' 2>gone.err
	echo $? >gone.status
}

# Frames are numbered by their lines. seen PATTERN: has one since the last mark that text?
mark() { marked=$(wc -l <frames.json); }
seen() { tail -n "+$((marked + 1))" frames.json | grep "$1"; }

start_top() {
	hns-trace top --json --interval 0.3 --prometheus live.prom >frames.json 2>top.err &
	top=$!
	marked=0
	await seen time_ns
}

# keep_metrics NAME: once a whole interval has begun and ended.
keep_metrics() {
	for _ in 1 2; do
		mark
		await seen time_ns
	done
	cp live.prom "$1.prom"
}

# unsampled COMMAND...: runs it between two of top's samples.
unsampled() {
	kill -STOP "$top"
	program=$top await is_stopped
	"$@"
	kill -CONT "$top"
}

end_top() {
	kill "$top"
	wait "$top"
	mv frames.json "$1.json"
	mv live.prom "$1.prom"
}

# The model's counters cannot tell one program from another, so each posts a known amount.
step_top() {
	local stuck

	start_top
	ln -s traffic brief
	hold ./brief brief 200
	let_run
	await seen '"comm":"brief".*"sends":1,'
	unsampled let_run
	keep_metrics destroyed
	let_exit

	mark
	OMPI_COMM_WORLD_RANK=3 hold ./traffic burst 66000
	await seen '"sampled_processes":1'
	let_run
	keep_metrics busy
	unsampled let_exit
	keep_metrics exited
	unsampled ./brief one 1
	keep_metrics unseen

	ln -s traffic 'odd"na\me'
	'./odd"na\me' stuck >/dev/null &
	stuck=$!
	await rm /tmp/stuck
	await seen '"outstanding":3,"oldest_age_ns":[0-9]\{10\}'
	cp live.prom stuck.prom
	hns-trace top --count 2 --interval 0.1 --pid "$stuck" >top_pid.out
	hns-trace top --count 1 --interval 0.1 --comm nobody >top_comm.out
	record late -- true
	kill "$stuck"
	end_top top

	./traffic trickle &
	front=$!
	await pgrep -x traffic
	start_top
	await seen '"traced":true.*"p50_ns"'
	end_top top_late
	kill "$front"
	wait
} 2>/dev/null

# Some of the queue pairs are created while top is reading the list of them.
step_connecting() {
	start_top
	hold ./traffic grow 100
	await seen '"sampled_processes":1'
	let_run
	keep_metrics connecting
	end_top top_connecting
	let_exit
} 2>/dev/null

step_exporter() {
	mkdir metrics
	cp /share/stuck.prom metrics
	prometheus-node-exporter --web.listen-address 127.0.0.1:9100 --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory metrics 2>exporter.err &
	await eval 'exec 3<>/dev/tcp/127.0.0.1/9100'
	printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
	cat <&3 >exporter.out
	exec 3<&-
	kill $!
}

# A failed connection makes the connection manager send on queue pair 1.
step_reload() {
	start_top
	start reloaded
	await grep Ctrl-C reloaded.err
	await rmmod hns_roce_hw_v2
	await seen '"driver":"ABSENT"'
	hns-trace top --count 1 2>top_absent.err
	mark
	modprobe "$([ "$VM_DRIVER" = ours ] && echo hns_roce || echo hns-roce-hw-v2)"
	vm-wait >/dev/null
	await seen '"driver":"RELOADED"'
	kill -INT "$front"
	reap reloaded
	mark
	await eval 'rping -c -a 192.0.2.1 -C 1; seen "\"qpn\":1,.*\"sends\":[1-9]"'
	end_top top_reload
}

step_kernel() {
	# shellcheck source=tests/lib/nvme.sh
	. /src/tests/lib/nvme.sh
	nvme_target_up 192.0.2.1
	nvme_connect 192.0.2.1
	start kernel
	await grep Ctrl-C kernel.err
	vm-model stats >kernel.before
	nvme_verify 1
	vm-model stats >kernel.after
	kill -INT "$front"
	reap kernel
	nvme_disconnect
}

# A collector whose parent was killed tidies up in its own time.
is_tidy() {
	find /sys/kernel/tracing/instances /tmp /dev/shm -maxdepth 1 -name 'hns-trace*' \
		>/share/litter.out
	find /share -name '*.dat.*' >>/share/litter.out
	[ ! -s /share/litter.out ]
}

vm-model journal off >/dev/null
for step; do
	SECONDS=0
	"step_$step"
	chmod a+r ./*.dat
	mv ./*.* /share
	echo "# $step: $SECONDS s"
done
eventually is_tidy || :
