// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>
#include <linux/slab.h>

#include "cq_ring.h"
#include "flush.h"
#include "pd.h"
#include "post.h"
#include "qp.h"
#include "qp_rings.h"
#include "srq.h"
#include "user_wqe.h"

/* The most that a WQE can count in extended entries, as a power of two. */
#define HR_MAX_INLINE_BYTES SZ_2K

/* Returns the counter of the next request. */
static u32 hr_wq_stop(struct hr_wq *wq)
{
	unsigned long flags;
	u32 head;

	spin_lock_irqsave(&wq->lock, flags);
	if (wq->state != HR_WQ_ABSENT)
		wq->state = HR_WQ_FLUSHING;
	head = wq->head;
	spin_unlock_irqrestore(&wq->lock, flags);
	return head;
}

void hr_qp_rings_stop(struct hr_qp *qp, u32 *sq_head, u32 *rq_head)
{
	struct hr_wq *sq = &qp->sq.wq, *rq = &qp->rq.wq;
	u32 sq_seq = hr_wq_stop(sq), rq_seq = hr_wq_stop(rq);
	bool user = qp->mtr.umem;
	bool sq_known = sq->ring.depth && (!user || qp->sq_db.record);
	bool rq_known = rq->ring.depth && (!user || qp->rq_db.record);

	lockdep_assert_held(&qp->mutex);

	if (user && sq_known)
		sq_seq = hr_get_host_order(qp->sq_db.record);
	if (user && rq_known)
		rq_seq = le32_to_cpu(READ_ONCE(*qp->rq_db.record));

	*sq_head = sq_known ? sq_seq & U16_MAX : HR_HEAD_UNKNOWN;
	*rq_head = rq_known ? rq_seq & U16_MAX : HR_HEAD_UNKNOWN;

	if (user && sq->qp_state != IB_QPS_ERR && trace_hns_user_wqe_enabled())
		hr_trace_user_wqes(qp, *sq_head, *rq_head);
	if (sq_known)
		trace_hns_sq_flush_cqe(&sq->id, sq_seq);
	if (rq_known)
		trace_hns_rq_flush_cqe(&rq->id, rq_seq);
}

static void hr_wq_enter(struct hr_wq *wq, enum ib_qp_state state,
			enum ib_qp_state first_open)
{
	lockdep_assert_held(&wq->lock);

	wq->qp_state = state;
	if (wq->state == HR_WQ_ABSENT)
		return;

	if (state == IB_QPS_ERR)
		wq->state = HR_WQ_FLUSHING;
	else
		wq->state = state >= first_open ? HR_WQ_OPEN : HR_WQ_CLOSED;
}

static void hr_qp_rings_empty(struct hr_qp *qp)
{
	struct hr_sq *sq = &qp->sq;
	struct hr_rq *rq = &qp->rq;

	if (hr_wq_attached(&sq->wq)) {
		u32 slot;

		/* Back on the first lap, old WQEs would look like new ones. */
		for (slot = 0; slot < sq->wq.ring.depth; slot++) {
			struct hr_wqe *wqe = hr_ring_at(&sq->wq.ring, slot);

			wqe->w[0] = 0;
		}
		hr_cq_restart(hr_wq_cq(&sq->wq), &sq->wq);
		sq->ext_head = 0;
		sq->sl_fixed = false;
	}

	if (hr_wq_attached(&rq->wq))
		hr_cq_restart(hr_wq_cq(&rq->wq), &rq->wq);
	if (rq->record)
		hr_record_head(rq->record, 0);

	/* An error of its last life must not end the next. */
	hr_flush_forget(qp);
}

void hr_qp_rings_modified(struct hr_qp *qp, enum ib_qp_state state, u8 sl,
			  u32 mtu, u32 qkey)
{
	struct hr_sq *sq = &qp->sq;
	unsigned long flags;

	lockdep_assert_held(&qp->mutex);

	spin_lock_irqsave(&sq->wq.lock, flags);
	hr_wq_enter(&sq->wq, state, IB_QPS_RTS);
	sq->qkey = qkey;
	sq->inline_limit = min_t(u32, sq->max_inline, HR_MAX_INLINE_BYTES);
	if (!sq->ud) {
		sq->sl = sl;
		sq->inline_limit = min(sq->inline_limit, mtu);
	}
	spin_unlock_irqrestore(&sq->wq.lock, flags);

	spin_lock_irqsave(&qp->rq.wq.lock, flags);
	hr_wq_enter(&qp->rq.wq, state, IB_QPS_INIT);
	spin_unlock_irqrestore(&qp->rq.wq.lock, flags);

	if (state == IB_QPS_RESET)
		hr_qp_rings_empty(qp);
}

static void hr_wq_name(struct hr_wq *wq, struct hr_qp *qp,
		       enum hr_trace_type type)
{
	wq->ibqp = &qp->ibqp;
	wq->hdev = to_hr_dev(qp->ibqp.device);
	wq->id = (struct hr_trace_queue){
		.dev = wq->hdev->trace,
		.qpn = qp->qpn,
		.qp_type = qp->ibqp.qp_type,
		.type = type,
	};
}

/* Makes @wq a kernel queue, with its ring in @region, or with its SRQ. */
static int hr_wq_open(struct hr_wq *wq, const struct hr_mtr *mtr,
		      unsigned int region)
{
	int err;

	if (wq->ring.depth) {
		wq->ids = kvmalloc_array(wq->ring.depth, sizeof(*wq->ids),
					 GFP_KERNEL);
		if (!wq->ids)
			return -ENOMEM;
		hr_ring_place(&wq->ring, &mtr->buf, mtr->region[region].offset);
		wq->state = HR_WQ_CLOSED;
	}
	if (!hr_wq_attached(wq))
		return 0;

	/* A kernel queue cannot complete on a user's CQ, or use a user's SRQ. */
	if (!hr_wq_cq(wq)->ring.pages || (wq->srq && !wq->srq->slots))
		err = -EINVAL;
	else
		err = hr_cq_attach(hr_wq_cq(wq), wq);
	if (err)
		kvfree(wq->ids);
	return err;
}

static void hr_wq_detach(struct hr_wq *wq)
{
	if (hr_wq_attached(wq))
		hr_cq_detach(hr_wq_cq(wq), wq);
}

static void hr_sq_configure(struct hr_qp *qp,
			    const struct ib_qp_init_attr *attr)
{
	struct hr_sq *sq = &qp->sq;
	struct hr_dev *hdev = sq->wq.hdev;

	if (sq->ext.depth)
		hr_ring_place(&sq->ext, &qp->mtr.buf,
			      qp->mtr.region[HR_QP_SGE].offset);
	hr_sq_encode_flags(sq, attr->sq_sig_type == IB_SIGNAL_ALL_WR);

	sq->pdn = to_hr_pd(qp->ibqp.pd)->pdn;
	sq->owner_mode = hr_has_cap(hdev, HR_CAP_SDI_MODE);
	sq->fast_reg = !hr_is_hip08(hdev);
	sq->direct = !hr_is_hip08(hdev) && hr_has_cap(hdev, HR_CAP_DIRECT_WQE);
	if (hr_is_hip08(hdev))
		sq->doorbell = hdev->regs + HR_REG_DOORBELL;
	else
		sq->doorbell = hdev->dwqe + (size_t)qp->qpn * HR_DWQE_STRIDE;
}

int hr_qp_rings_init(struct hr_qp *qp, struct ib_qp_init_attr *attr)
{
	struct hr_wq *sq = &qp->sq.wq, *rq = &qp->rq.wq;
	int err;

	hr_flush_init(qp);
	spin_lock_init(&sq->lock);
	spin_lock_init(&rq->lock);
	hr_wq_name(sq, qp, HR_TRACE_SQ);
	hr_wq_name(rq, qp, HR_TRACE_RQ);

	/* A kernel work request has no way to name an XRC SRQ. */
	if (!qp->mtr.buf.pages || (attr->qp_type != IB_QPT_RC && !qp->sq.ud))
		return 0;

	hr_sq_configure(qp, attr);
	qp->rq.record = qp->rq_db.record;
	if (attr->srq)
		rq->srq = &to_hr_srq(attr->srq)->ring;

	err = hr_wq_open(sq, &qp->mtr, HR_QP_SQ);
	if (err)
		return err;

	err = hr_wq_open(rq, &qp->mtr, HR_QP_RQ);
	if (err) {
		hr_wq_detach(sq);
		kvfree(sq->ids);
	}
	return err;
}

void hr_qp_rings_cleanup(struct hr_qp *qp)
{
	/* A poller may ask for a flush until its CQ has let go. */
	hr_wq_detach(&qp->sq.wq);
	hr_wq_detach(&qp->rq.wq);
	cancel_work_sync(&qp->flush.work);

	kvfree(qp->sq.wq.ids);
	kvfree(qp->rq.wq.ids);
}
