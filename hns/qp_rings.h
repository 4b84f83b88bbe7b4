/* SPDX-License-Identifier: GPL-2.0 */
/* The life of a queue pair's rings: set-up, and changes of state. */
#ifndef HR_QP_RINGS_H
#define HR_QP_RINGS_H

#include "cq.h"
#include "wq.h"

struct hr_qp;

/*
 * For every queue pair, a user's too, once it has a number, memory and record
 * doorbells, and before it is in hdev->qps.
 */
int hr_qp_rings_init(struct hr_qp *qp, struct ib_qp_init_attr *attr);
/* After it has left hdev->qps and the device. Not under qp->mutex. */
void hr_qp_rings_cleanup(struct hr_qp *qp);

/* A user's queue without a record doorbell: leave the device's index alone. */
#define HR_HEAD_UNKNOWN U32_MAX

/*
 * Under qp->mutex, before each command that moves @qp to the error state: ring
 * no more doorbells, and say how far the device has to flush.
 */
void hr_qp_rings_stop(struct hr_qp *qp, u32 *sq_head, u32 *rq_head);

/*
 * Under qp->mutex, after each successful modification. @mtu is in bytes. The
 * reset state empties the rings, and takes their entries out of the CQs.
 */
void hr_qp_rings_modified(struct hr_qp *qp, enum ib_qp_state state, u8 sl,
			  u32 mtu, u32 qkey);

static inline struct hr_cq_ring *hr_wq_cq(const struct hr_wq *wq)
{
	struct ib_qp *ibqp = wq->ibqp;

	return &to_hr_cq(wq->id.type == HR_TRACE_SQ ? ibqp->send_cq :
						      ibqp->recv_cq)
			->ring;
}

/* Does the kernel poll this queue's completions? */
static inline bool hr_wq_attached(const struct hr_wq *wq)
{
	return wq->ids || wq->srq;
}

#endif /* HR_QP_RINGS_H */
