# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Checks for shell suites, on the host and in guests. End a suite with finish.

tap_failed=0

# check WHAT COMMAND...: passes if COMMAND does, and shows its output if not.
# COMMAND runs in a subshell under set -e, so a function stops at its first
# failure. The shell ignores set -e left of && and ||, after ! and inside an
# if's condition: do not call check there, and use refute instead of !.
check() {
	tap_what=$1
	shift
	tap_log=$(mktemp)
	set +e
	(
		set -e
		"$@"
	) >"$tap_log" 2>&1
	tap_status=$?
	if [ "$tap_status" = 0 ]; then
		echo "ok - $tap_what"
	else
		tail -n 30 "$tap_log" | sed 's/^/# /'
		echo "not ok - $tap_what"
		tap_failed=1
	fi
	rm -f "$tap_log"
}

# refute COMMAND...: passes if COMMAND fails.
refute() {
	if "$@"; then
		echo "should have failed: $*"
		return 1
	fi
}

# same GOT WANTED
same() {
	[ "$1" = "$2" ] && return
	echo "got '$1', wanted '$2'"
	return 1
}

finish() {
	exit "$tap_failed"
}
