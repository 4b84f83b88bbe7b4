# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The library for scripts in a guest. Its helpers start few programs, since that is most
# of what an emulated guest spends its time on.

TRACING=/sys/kernel/tracing

# --- Waiting and comparing

[ -p /tmp/silence ] || mkfifo -m 666 /tmp/silence

# eventually COMMAND...: repeats it until it passes, and fails after $PATIENCE seconds.
eventually() {
	local end=$((SECONDS + ${PATIENCE:-120}))

	until "$@"; do
		((SECONDS < end)) || { echo "never true: $*" >&2 && return 1; }
		read -rt 0.2 <>/tmp/silence || :
	done
}

# eventually_while PID COMMAND...: the same, but fails as soon as that process has ended.
eventually_while() {
	eventually passes_or_ended "$@" && "${@:2}"
}

passes_or_ended() {
	"${@:2}" || ! kill -0 "$1" 2>/dev/null
}

# quietly COMMAND...
quietly() {
	"$@" >/dev/null 2>&1
}

# above FLOOR COMMAND...: does COMMAND print a greater number?
above() {
	(($("${@:2}") > $1))
}

# at_most LIMIT COMMAND...: does COMMAND print a number that is no greater?
at_most() {
	local number

	number=$("${@:2}") && [ "$number" -le "$1" ] && return
	echo "${*:2} gives '$number', and the limit is $1"
	return 1
}

# --- The device and the model

# value KEY: its value in the KEY=VALUE lines of the input.
value() {
	local key number found=

	while IFS='=' read -r key number && [[ $key != ok ]]; do
		[[ $key != "$1" ]] || found=$number
	done
	[[ $found ]] && echo "$found"
}

# model KEY: one of the model's counters.
model() {
	{ echo stats >&0; value "$1"; } <>/dev/vm/model0
}

# reload [PARAMETER=VALUE]...
# shellcheck disable=SC2120
reload() {
	rmmod hns_roce_hw_v2
	modprobe hns_roce "$@"
}

# After hns3 has been reloaded or rebound, the netdev is down and has no address.
bring_port_up() {
	ip address add 192.0.2.1/24 dev "$NETDEV"
	ip link set "$NETDEV" up
}

# The RDMA core's number for the device, which no later device has.
device_index() {
	local line

	line=$(rdma dev)
	line=${line%%:*}
	echo "${line:--1}"
}

# replacing_device COMMAND...: run it, and wait until a new device is up.
replacing_device() {
	local index

	index=$(device_index)
	"$@"
	eventually above "$index" device_index
	vm-wait
}

last_restore() {
	dmesg | awk '/RoCE: .* is back after a reset/ { line = $0 } END { print line }'
}

restored_since() {
	local line

	line=$(last_restore)
	[ "$line" ] && [ "$line" != "$1" ]
}

# through_reset COMMAND...: run it, and wait until the device is back from a reset. Ours must
# be the same device, while mainline's driver makes a new one.
through_reset() {
	local index before

	[ "$VM_DRIVER" = ours ] || { replacing_device "$@"; return; }
	index=$(device_index) before=$(last_restore)
	"$@"
	eventually restored_since "$before"
	vm-wait
	[ "$(device_index)" = "$index" ] || { echo "the device was replaced" >&2 && return 1; }
}

# trace_only EVENT...
trace_only() {
	: >"$TRACING/set_event"
	: >"$TRACING/trace"
	printf 'hns:%s\n' "$@" >"$TRACING/set_event"
}

logged() {
	dmesg | grep "RoCE: $1"
}

log_lines() {
	dmesg | wc -l
}

# --- The reports after a healthy run

# says_clear REPORT [ARG...]: if the verdict is another, prints the report.
says_clear() {
	[[ $(hns-trace "$@" --json) =~ \"verdict\":\ *\"CLEAR\" ]] && return
	hns-trace "$@" | sed -n 1,25p
	return 1
}

inspect_says_clear() {
	hns-trace inspect -o /tmp/healthy.snap >/dev/null && says_clear inspect /tmp/healthy.snap
}

# raises_no_alarm FUNCTION [ARG...]: runs it under the recorder, where it sees only exported
# variables. Both reports must then say CLEAR, so nothing may have failed since the driver was
# loaded. On mainline's driver, whose reports are never CLEAR, it only runs the function.
raises_no_alarm() {
	[ "$VM_DRIVER" = ours ] || { "$@"; return; }
	hns-trace record -o /tmp/healthy.dat -- \
		bash -e -o pipefail -O inherit_errexit -c "$(declare -f)"'; "$@"' bash "$@" &&
		says_clear errors /tmp/healthy.dat && inspect_says_clear
}

# --- Servers and clients on the two guests of a link. A side is "here" or "peer".

tcp_listens() {
	grep -q ":$(printf %04X "$1") [0:]* 0A" /proc/net/tcp*
}

cm_listens() {
	[[ $(rdma resource show cm_id) =~ LISTEN.*\ pid\  ]]
}

server_is_ready() {
	[[ -s /tmp/status || $(ss -Hltn) ]] || cm_listens
}

# on SIDE SHELL-COMMAND: the command can use this library.
on() {
	local command=". /src/tests/lib/guest.sh; $2"

	if [ "$1" = here ]; then
		bash -c "$command"
	else
		vm-peer "$command"
	fi
}

other() {
	if [ "$1" = here ]; then echo peer; else echo here; fi
}

address_of() {
	if [ "$1" = here ]; then echo 192.0.2.1; else echo 192.0.2.2; fi
}

# pair CLIENT-SIDE SERVER CLIENT: run both, and pass if both do. SERVER must listen on
# TCP or with rdma_cm. The server's address is appended to CLIENT.
pair() {
	local server status=0

	server=$(other "$1")
	on "$server" "rm -f /tmp/status
		(timeout 300 $2; echo \$? >/tmp/status) >/tmp/server 2>&1 &
		eventually server_is_ready" || return
	on "$1" "timeout 300 $3 $(address_of "$server")" || status=$?
	# shellcheck disable=SC2016
	on "$server" "[ $status = 0 ] || pkill -x ${2%% *}"'
		PATIENCE=310 eventually test -s /tmp/status
		cat /tmp/server >&2
		exit $(cat /tmp/status)' && return "$status"
}

# perftest CLIENT-SIDE PROGRAM [OPTION...]: its time-out, about a second, suits a busy host.
perftest() {
	local command="${*:2} -F --no_ddp -u 18 -d \$IBDEV -x \$GID_INDEX"

	pair "$1" "$command" "$command"
}
