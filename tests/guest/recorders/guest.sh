#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Records the same NVMe commands with each line of ./cases: a name, and a recorder's
# command that writes $out while $work runs.
# shellcheck disable=SC2119
set -eu
# shellcheck source=tests/lib/nvme.sh
. /src/tests/lib/nvme.sh

nvme_target_up
nvme_connect 192.0.2.1 --nr-io-queues 2 --keep-alive-tmo 86400

# It renames itself to a line's end and the start of an event.
cat >/tmp/work <<-END
	#!/bin/sh -e
	printf '\\n9.9:hns:hns_mr' >/proc/\$\$/comm
	taskset 1 dd if=$NVME_DEV of=/dev/null bs=16k count=12 iflag=direct status=none
	taskset 2 dd if=/dev/zero of=$NVME_DEV bs=16k seek=64 count=12 oflag=direct status=none
	# With an argument, also use the admin queue from both CPUs. No I/O queue need span both.
	for cpus in \${1:+1 2 1}; do taskset \$cpus nvme id-ctrl $NVME_DEV >/dev/null; done
	: >/tmp/worked
END
chmod +x /tmp/work

# Both recorders would spend seconds on 11 MB of symbols; perf needs the first few.
grep -w -m2 '_s\?text' /proc/kallsyms >/tmp/symbols
mount --bind /tmp/symbols /proc/kallsyms

while read -r name command; do
	rm -f /tmp/worked
	mkdir /tmp/case
	if ! (cd /tmp/case && out=$name work=/tmp/work sh -ec "$command") </dev/null >/tmp/log 2>&1 ||
		[ ! -e /tmp/worked ]; then
		echo "$name: $command" | cat - /tmp/log >&2
		exit 1
	fi
	cp -r /tmp/case/. .
	rm -r /tmp/case
done <cases
