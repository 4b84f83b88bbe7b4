# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# User space's libraries and benchmarks. Their posts are not in the kernel's trace, so a span
# shows only that they made queue pairs of the right type ready. Each process also has a
# recording of its own, for errors to judge.

RECORDED=/src/tests/guest/consumers/recorded

RC="new_state=RTS.qp_type=RC.owner=USER"
UD="new_state=RTS.qp_type=UD.owner=USER"

# UCX connects RC queue pairs by way of UD, which HIP08 does not give to users.
[ "$VM_HW" != hip08 ] || export UCX_TLS=rc_verbs,tcp,self
# Only to save time: UCX's modules for GPUs take long to load under emulation.
export UCX_MODULES=ib,rdmacm

# both_ranks_verify LAUNCHER...
both_ranks_verify() {
	timeout 400 "$@" 2>&1 | tee /tmp/mpi.log
	same "$(grep verified /tmp/mpi.log | sort | xargs)" \
		"rank 0 on guest: verified rank 1 on peer: verified"
	refute grep ERROR /tmp/mpi.log
}

part_ucx() {
	client_is here
	span "Open MPI over UCX's rc_verbs" "$RC" "$RC" both_ranks_verify vm-mpirun $RECORDED ./openmpi
}

# Debian's ucx_perftest is an MPI program.
ucx_benchmarks() {
	local test

	for test in {tag_bw,ucp_put_bw,ucp_get,ucp_am_bw,stream_bw}:32768 {tag_lat,ucp_fadd}:8; do
		echo "${test%:*} -t ${test%:*} -s ${test#*:}"
	done >tests.txt
	timeout 400 vm-mpirun $RECORDED ucx_perftest -b tests.txt -w 5 -n 40 -v -f | tee /tmp/results
	same "$(grep -cE '^[a-z_]+, *40,' /tmp/results)" "$(wc -l <tests.txt)"
}

part_ucx_more() {
	client_is here
	if [ "$VM_HW" = hip08 ]; then
		leave_out "Open MPI over UCX's ud_verbs" "HIP08 has no UD for users"
	else
		span "Open MPI over UCX's ud_verbs" "$UD" "$UD" \
			both_ranks_verify env UCX_TLS=ud_verbs,self vm-mpirun $RECORDED ./openmpi
	fi
	span "ucx_perftest" "$RC" "$RC" ucx_benchmarks
}

# pingpong ENDPOINT-TYPE BYTES
pingpong() {
	local command="$RECORDED fi_pingpong -p verbs -e $1 -S $2 -I 20 -c"

	pair here "$command" "$command"
}

part_ofi() {
	client_is here
	span "Open MPI over libfabric" "$RC" "$RC" \
		both_ranks_verify vm-mpirun --over ofi $RECORDED ./openmpi no-windows
	leave_out "one-sided operations over libfabric" "Open MPI refuses ofi_rxm for them"
	span "fi_pingpong, connected" "$RC" "$RC" pingpong msg 65536
	if [ "$VM_HW" = hip08 ]; then
		leave_out "fi_pingpong, datagrams" "HIP08 has no UD for users"
	else
		span "fi_pingpong, datagrams" "$UD" "$UD" pingpong dgram 512
	fi
}

# The server of a one-way test asks for no send queue, which libhns refuses.
qperf_tests() {
	local tests=(rc_lat rc_bi_bw rc_rdma_write_lat rc_rdma_write_poll_lat)

	vm-peer "$RECORDED qperf >/tmp/qperf.log 2>&1 &"
	$RECORDED qperf --wait_server 60 --timeout 60 --use_cm 1 --time 1 peer "${tests[@]}" quit |
		tee /tmp/results
	same "$(grep -cE '(bw|latency) += +[0-9.]*[1-9]' /tmp/results)" ${#tests[@]}
}

# When a test's time is up, qperf closes its connection with sends in flight.
qperf_span() {
	span "qperf" "$RC" "$RC" qperf_tests
}

# fio_rdma VERB
fio_rdma() {
	local job="$RECORDED fio --name=$1 --ioengine=rdma --port=8998 --bs=16k --size=1M --iodepth=4"

	pair here "$job --rw=read" "$job --rw=write --verb=$1 --hostname" | tee /tmp/results
	grep 'io=1024KiB' /tmp/results
}

part_others() {
	client_is here
	span "MPICH" "$RC" "$RC" both_ranks_verify mpiexec.mpich -launcher rsh \
		-launcher-exec /usr/local/bin/vm-rsh -hosts guest,peer $RECORDED ./mpich
	span "fio's rdma engine" "$RC" "$RC" fio_rdma write
	afterwards qperf_span
}
