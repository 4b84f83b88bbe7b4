// SPDX-License-Identifier: GPL-2.0
/*
 * bad-key DEVICE GID_INDEX: an ordinary libibverbs program with a bug. It
 * writes to itself, and one write among many has the wrong remote key. It
 * prints that request, and succeeds if the request failed as it should.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/verbs.h>

#define DEPTH 64
#define SGES 3
#define GOOD 70 /* more than a lap of the ring */
#define BEHIND 2

static char memory[8192];
static struct ibv_mr *mr;
static struct ibv_cq *cq;

static void *need(void *object, const char *what)
{
	if (!object)
		err(1, "%s", what);
	return object;
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **device = need(ibv_get_device_list(NULL), "devices");

	while (*device && strcmp(ibv_get_device_name(*device), name))
		device++;
	return need(ibv_open_device(need(*device, name)), name);
}

static void move(struct ibv_qp *qp, struct ibv_qp_attr *attr,
		 enum ibv_qp_state state, int mask)
{
	attr->qp_state = state;
	if (ibv_modify_qp(qp, attr, IBV_QP_STATE | mask))
		errx(1, "cannot move to state %d", state);
}

static void connect_to(struct ibv_qp *qp, struct ibv_qp *peer, int gid_index)
{
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.ah_attr = { .is_global = 1,
			     .port_num = 1,
			     .grh = { .sgid_index = gid_index,
				      .hop_limit = 64 } },
		.timeout = 18,
		.retry_cnt = 7,
	};

	if (ibv_query_gid(qp->context, 1, gid_index, &attr.ah_attr.grh.dgid))
		errx(1, "no GID %d", gid_index);
	move(qp, &attr, IBV_QPS_INIT,
	     IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	move(qp, &attr, IBV_QPS_RTR,
	     IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	move(qp, &attr, IBV_QPS_RTS,
	     IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		     IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

static void post_write(struct ibv_qp *qp, uint32_t rkey)
{
	struct ibv_sge sges[SGES];
	struct ibv_send_wr *bad, wr = {
		.sg_list = sges,
		.num_sge = SGES,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)memory + 4096, rkey },
	};

	for (int i = 0; i < SGES; i++)
		sges[i] = (struct ibv_sge){ (uintptr_t)memory + 256 * i,
					    100 + i, mr->lkey };
	if (ibv_post_send(qp, &wr, &bad))
		errx(1, "cannot post");
	if (rkey == mr->rkey)
		return;
	printf("# culprit sq qpn=%#x idx=%d op=RDMA_WRITE rkey=%#x va=%#" PRIx64,
	       qp->qp_num, GOOD % DEPTH, rkey, wr.wr.rdma.remote_addr);
	for (int i = 0; i < SGES; i++)
		printf(" sge%d=%#" PRIx64 ":%u:%#x", i, sges[i].addr,
		       sges[i].length, sges[i].lkey);
	puts(" status=REM_ACCESS_ERR");
}

static void expect(enum ibv_wc_status status)
{
	struct ibv_wc wc;
	int found;

	do
		found = ibv_poll_cq(cq, 1, &wc);
	while (!found);
	if (found < 0 || wc.status != status)
		errx(1, "expected '%s'", ibv_wc_status_str(status));
}

int main(int argc, char **argv)
{
	struct ibv_qp_init_attr attr = { .cap = { DEPTH, 1, SGES, 1 },
					 .qp_type = IBV_QPT_RC };
	struct ibv_context *context;
	struct ibv_qp *a, *b;
	struct ibv_pd *pd;

	if (argc != 3)
		errx(2, "usage: bad-key DEVICE GID_INDEX");
	context = open_device(argv[1]);
	pd = need(ibv_alloc_pd(context), "PD");
	mr = need(ibv_reg_mr(pd, memory, sizeof(memory),
			     IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE),
		  "MR");
	cq = need(ibv_create_cq(context, DEPTH, NULL, NULL, 0), "CQ");
	attr.send_cq = cq;
	attr.recv_cq = cq;
	a = need(ibv_create_qp(pd, &attr), "queue pair");
	b = need(ibv_create_qp(pd, &attr), "queue pair");
	connect_to(a, b, atoi(argv[2]));
	connect_to(b, a, atoi(argv[2]));

	for (int i = 0; i < GOOD; i++) {
		post_write(a, mr->rkey);
		expect(IBV_WC_SUCCESS);
	}
	post_write(a, mr->rkey + 1);
	for (int i = 0; i < BEHIND; i++)
		post_write(a, mr->rkey);
	expect(IBV_WC_REM_ACCESS_ERR);
	for (int i = 0; i < BEHIND; i++)
		expect(IBV_WC_WR_FLUSH_ERR);
	return 0;
}
