/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The driver's part of each verbs object. The verbs layer owns these structures.
 * The data path uses them only to find the ring that each one embeds.
 */
#ifndef HR_OBJECTS_H
#define HR_OBJECTS_H

#include <linux/completion.h>
#include <linux/if_ether.h>
#include <linux/refcount.h>

#include "queue/queue.h"

struct hr_checked_db;
struct hr_dip;

/* The part of a queue pair, CQ or SRQ that receives its async events. */
struct hr_ref {
	refcount_t count;
	struct completion idle;

	/* Async events are queued as bits, so they need no allocation. */
	struct work_struct work;
	unsigned long pending; /* a bit for each of the device's types */
	/*
	 * The events since a queue pair's last RESET, or since an SRQ was
	 * armed.
	 */
	unsigned long seen;
	u8 error, subtype; /* of the latest error; @error is 0 before any */
};

struct hr_pd {
	struct ib_pd ibpd;
	u32 pdn;
};

struct hr_xrcd {
	struct ib_xrcd ibxrcd;
	u32 xrcdn;
	bool user;
};

static inline struct hr_pd *to_hr_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct hr_pd, ibpd);
}

static inline struct hr_xrcd *to_hr_xrcd(struct ib_xrcd *ibxrcd)
{
	return container_of(ibxrcd, struct hr_xrcd, ibxrcd);
}

struct hr_ah {
	struct ib_ah ibah;
	struct hr_ud_av av;
	struct rdma_ah_attr attr; /* for queries */
};

static inline struct hr_ah *to_hr_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct hr_ah, ibah);
}

enum hr_mr_kind {
	HR_MR_KIND_USER,
	HR_MR_KIND_FAST,
	HR_MR_KIND_DMA,
};

/*
 * The memory and rights of a key. Re-registration replaces all of it at once.
 */
struct hr_mr_attrs {
	u64 iova;
	u64 length;
	u32 pdn;
	int access;
	pid_t pid; /* of the process whose memory it is */
	struct hr_mtr mtr;
};

struct hr_mr {
	struct ib_mr ibmr;
	struct hr_page_list pages;

	u32 index;
	enum hr_mr_kind kind;
	bool live; /* the device has its context, or a restore will create it */
	struct hr_context context;
	struct hr_mr_attrs attrs;
};

static inline struct hr_mr *to_hr_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct hr_mr, ibmr);
}

struct hr_cq {
	struct ib_cq ibcq;
	struct hr_cq_ring ring;
	u32 cqn;
	u32 vector;
	struct hr_context context;
	u16 moderation_count, moderation_period; /* under the mailbox lock */
	struct hr_mtr mtr;
	struct hr_db db;
	struct hr_checked_db *checked_db;
	struct hr_ref ref;
};

static inline struct hr_cq *to_hr_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct hr_cq, ibcq);
}

struct hr_srq {
	struct ib_srq ibsrq;
	struct hr_srq_ring ring;
	u32 srqn;
	u32 xrcdn;
	struct hr_context context;
	u32 limit; /* under the mailbox lock */
	bool armed; /* it has been given a limit */
	struct hr_mtr wqes, index;
	struct hr_db db;
	struct hr_checked_db *checked_db;
	struct hr_ref ref;
};

static inline struct hr_srq *to_hr_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct hr_srq, ibsrq);
}

/* The regions of hr_qp.mtr */
enum {
	HR_QP_SQ,
	HR_QP_SGE,
	HR_QP_RQ
};

/*
 * The attributes that the consumer has set since the queue pair was in RESET.
 */
struct hr_qp_settings {
	union ib_gid dgid, sgid;
	u32 dqpn;
	u32 qkey;
	u32 sq_psn, rq_psn; /* the first */
	int access;
	u16 vlan;
	bool udp;
	u8 dmac[ETH_ALEN];
	u8 mtu; /* enum ib_mtu */
	u8 sl;
	bool sl_by_dscp;
	u8 traffic_class;
	u8 max_rd_atomic, max_dest_rd_atomic;
	u8 timeout, retry_cnt, rnr_retry;
};

static inline u32 hr_mtu_bytes(const struct hr_qp_settings *set)
{
	return set->mtu ? ib_mtu_enum_to_int(set->mtu) : 0;
}

/* What the error log knows of a queue pair since it was last in RESET. */
struct hr_errlog_state {
	u64 created_ns; /* in nanoseconds */
	enum hr_error_level
		logged_level; /* of the worst CQE that has been logged */
	bool logged_event;
	bool ended;
	/* for each queue, the CQ slot of its last logged error, plus one */
	u32 logged_slot[2];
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
	/* false for an XRC target, which the RDMA core creates itself */
	bool user;
	bool signal_all;
	bool loopback; /* one of the driver's own on HIP08; see hip08.c */
	pid_t pid; /* 0 for the kernel */
	char comm[TASK_COMM_LEN];
	struct hr_mtr mtr;
	struct hr_db sq_db, rq_db;
	struct rdma_user_mmap_entry *dwqe; /* if set, it owns @qpn */
	struct hr_checked_db *checked_db;
	struct hr_ref ref;

	struct mutex mutex; /* guards the rest, and the device's context */
	/* A change of these three needs the mailbox lock too, for a restore's sake. */
	struct hr_context context; /* listed unless the state is RESET */
	enum ib_qp_state state;
	struct hr_qp_settings set;
	struct hr_errlog_state errlog;
	struct hr_dip *dip; /* of its destination */
	/* the entry whose index is this queue pair's number */
	struct hr_dip *own_dip;
	struct ib_mr *placeholder; /* NULL unless it can post a LOCAL_INV */
	bool placeholder_ready; /* the device has its context, newly created */
	bool has_invalidated;
};

static inline struct hr_qp *to_hr_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct hr_qp, ibqp);
}

static inline bool hr_qp_is_ud(const struct hr_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_UD || qp->ibqp.qp_type == IB_QPT_GSI;
}

/* An RC queue pair of a kernel consumer, and not one of the driver's own. */
static inline bool hr_qp_is_kernel_rc(const struct hr_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_RC && !qp->user && !qp->loopback;
}

static inline bool hr_qp_is_xrc(const struct hr_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_XRC_INI ||
	       qp->ibqp.qp_type == IB_QPT_XRC_TGT;
}

#endif
