/* SPDX-License-Identifier: GPL-2.0 */
/* Queue pairs. */
#ifndef HR_QP_H
#define HR_QP_H

#include <linux/if_ether.h>

#include "db.h"
#include "dev.h"
#include "mtr.h"
#include "ref.h"
#include "wq.h"

struct hr_dip;
struct hr_qpc;

/* The algorithms of congestion control, as firmware and libhns number them. */
enum hr_cong {
	HR_CONG_DCQCN,
	HR_CONG_LDCP,
	HR_CONG_HC3,
	HR_CONG_DIP, /* DCQCN, with one state for each destination */
	HR_CONG_TYPES
};

/* The regions of hr_qp.mtr */
enum {
	HR_QP_SQ,
	HR_QP_SGE,
	HR_QP_RQ
};

/* What the consumer has set since the queue pair was last in RESET. */
struct hr_qp_settings {
	union ib_gid dgid, sgid;
	u32 dqpn;
	u32 qkey;
	int access;
	u8 dmac[ETH_ALEN];
	u8 mtu; /* enum ib_mtu */
	u8 sl;
	bool sl_by_dscp;
	u8 traffic_class;
	u8 max_dest_rd_atomic;
	u8 timeout, retry_cnt, rnr_retry;
};

struct hr_qp {
	struct ib_qp ibqp;
	struct hr_sq sq;
	struct hr_rq rq;
	struct hr_flush flush;

	/* Fixed at creation. */
	u32 qpn;
	u32 xrcdn;
	enum hr_cong cong;
	bool user; /* never an XRC target: the core creates those as its own */
	bool signal_all;
	bool loopback; /* one of HIP08's own, which has no address */
	struct hr_mtr mtr;
	struct hr_db sq_db, rq_db;
	struct rdma_user_mmap_entry *dwqe; /* if set, it owns @qpn */
	struct hr_ref ref;

	struct mutex mutex; /* guards the rest, and the device's context */
	enum ib_qp_state state;
	struct hr_qp_settings set;
	struct hr_dip *dip;
};

static inline struct hr_qp *to_hr_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct hr_qp, ibqp);
}

static inline bool hr_qp_is_ud(const struct hr_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_UD || qp->ibqp.qp_type == IB_QPT_GSI;
}

static inline bool hr_qp_is_xrc(const struct hr_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_XRC_INI ||
	       qp->ibqp.qp_type == IB_QPT_XRC_TGT;
}

/* qp.c */
int hr_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		 struct ib_udata *udata);
int hr_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

/* qp_modify.c */
int hr_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_udata *udata);
/* Under qp->mutex. Neither fails: at worst, the device is reset. */
void hr_qp_to_error(struct hr_qp *qp);
void hr_qp_retire(struct hr_qp *qp);
void hr_qp_trace(const struct hr_qp *qp, enum ib_qp_state old_state,
		 enum ib_qp_state new_state, enum hr_trace_cause cause,
		 int err);

/* qp_query.c */
int hr_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		struct ib_qp_init_attr *init);
int hr_qp_read_context(const struct hr_qp *qp, struct hr_qpc *qpc);

#endif
