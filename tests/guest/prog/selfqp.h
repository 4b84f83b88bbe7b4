/* SPDX-License-Identifier: GPL-2.0 */
/* The guest's device, and RC queue pairs that are connected to themselves. */
#ifndef SELFQP_H
#define SELFQP_H

#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

#define must(cond)                                              \
	do {                                                    \
		if (!(cond))                                    \
			err(1, "line %d: %s", __LINE__, #cond); \
	} while (0)

static inline struct ibv_context *open_device(void)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *ctx;

	must(list && list[0]);
	ctx = ibv_open_device(list[0]);
	must(ctx);
	ibv_free_device_list(list);
	return ctx;
}

static inline struct ibv_ah_attr own_address(struct ibv_context *ctx)
{
	struct ibv_ah_attr ah = { .is_global = 1, .port_num = 1 };

	must(getenv("GID_INDEX"));
	ah.grh.sgid_index = atoi(getenv("GID_INDEX"));
	ah.grh.hop_limit = 64;
	must(!ibv_query_gid(ctx, 1, ah.grh.sgid_index, &ah.grh.dgid));
	return ah;
}

static inline struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_cq *cq,
				       struct ibv_srq *srq,
				       enum ibv_qp_type type)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = type,
		.send_cq = cq,
		.recv_cq = cq,
		.srq = srq,
		.sq_sig_all = 1,
		.cap = { .max_send_wr = 64,
			 .max_recv_wr = srq ? 0 : 64,
			 .max_send_sge = 4,
			 .max_recv_sge = srq ? 0 : 1 },
	};

	return ibv_create_qp(pd, &attr);
}

/* One step of an RC queue pair's life. */
static inline int move_qp(struct ibv_qp *qp, enum ibv_qp_state state,
			  const struct ibv_ah_attr *ah)
{
	static const int masks[IBV_QPS_ERR + 1] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				 IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
				IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr attr = {
		.qp_state = state,
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = *ah,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.min_rnr_timer = 12,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	return ibv_modify_qp(qp, &attr, IBV_QP_STATE | masks[state]);
}

static inline struct ibv_qp *connected_qp(struct ibv_pd *pd, struct ibv_cq *cq,
					  struct ibv_srq *srq,
					  const struct ibv_ah_attr *ah)
{
	struct ibv_qp *qp = create_qp(pd, cq, srq, IBV_QPT_RC);
	enum ibv_qp_state state;

	must(qp);
	for (state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		must(!move_qp(qp, state, ah));
	return qp;
}

#endif
