# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the installation tests share.
# shellcheck source=tests/lib/tap.sh
. tests/lib/tap.sh

TOP=$PWD
# shellcheck disable=SC2034
RECORDING=$TOP/tests/data/opcodes.dat

# Makes a kernel of the rig look installed under $SCRATCH/root-KERNEL, and
# sets sysroot, release and kdir.
pretend_installed() {
	kdir=$("$TOP/tools/vm/path" "$1" headers)
	release=$("$TOP/tools/vm/path" "$1" release)
	sysroot=$SCRATCH/root-$1
	mkdir -p "$sysroot/usr/src"
	ln -s "${kdir%/usr/src/*}"/{boot,lib} "$sysroot/"
	export release
}

# Passes if its input has a decoded send.
is_decoded() {
	grep -E 'hns_sq_wqe: .*qpn=0x.* op=[A-Z_]+ .*sge0=0x' >/dev/null
}
