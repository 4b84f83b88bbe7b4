// SPDX-License-Identifier: GPL-2.0
/*
 * Polling and arming a CQ.
 *
 * An entry is believed only if it names a queue attached to this CQ, and a
 * request outstanding there; any other is traced and dropped. Once the device
 * has stopped, and its last entry has been taken, software flushes whatever is
 * still outstanding. Both move the same tail, so a request completes once.
 */
#include "cq.h"
#include "flush.h"
#include "poll.h"
#include "post.h"
#include "qp.h"

static __always_inline bool hr_wq_is_recv(const struct hr_wq *wq)
{
	return wq->id.type != HR_TRACE_SQ;
}

static unsigned long hr_wq_key(const struct hr_wq *wq)
{
	return hr_cq_key(wq->id.qpn, hr_wq_is_recv(wq));
}

/* The entry at @counter, or NULL if the device has not written it yet. */
static __always_inline struct hr_cqe *hr_cq_peek(const struct hr_ring *ring,
						 u32 counter)
{
	struct hr_cqe *cqe = hr_ring_at(ring, counter & ring->mask);

	if (hr_get_once(cqe, HR_CQE_OWNER) != hr_ring_owner(ring, counter))
		return NULL;

	hr_entry_acquire();
	return cqe;
}

static __always_inline enum hr_trace_doorbell
hr_cq_doorbell(struct hr_cq_ring *cq, enum hr_db_cmd cmd, u32 sn,
	       bool solicited)
{
	struct hr_doorbell db = {};

	hr_put(&db, HR_DB_QUEUE, cq->cqn);
	hr_put(&db, HR_DB_CMD, cmd);
	hr_put(&db, HR_DB_CQ_TAIL, cq->tail);
	hr_put(&db, HR_DB_CQ_ARM_SN, sn);
	hr_put(&db, HR_DB_CQ_SOLICITED, solicited);
	return hr_ring_doorbell(cq->hdev, cq->hdev->regs + HR_REG_DOORBELL,
				&db);
}

/* Gives the entries before @tail back to the device. */
static __always_inline void hr_cq_advance(struct hr_cq_ring *cq, u32 tail)
{
	enum hr_trace_doorbell how = HR_TRACE_DB_RECORD;

	cq->tail = tail;
	hr_cqes_release();
	if (likely(cq->record))
		WRITE_ONCE(*cq->record,
			   cpu_to_le32(tail & HR_FIELD_MAX(HR_DB_CQ_TAIL)));
	else
		how = hr_cq_doorbell(cq, HR_DB_CQ, 1, false);

	trace_hns_doorbell(&cq->hdev->trace, HR_TRACE_CQ, cq->cqn, tail, how);
}

/* @cqe is NULL if software made the completion. */
static noinline void hr_trace_wc(const struct hr_cq_ring *cq,
				 const struct hr_wq *wq,
				 const struct hr_cqe *cqe,
				 const struct ib_wc *wc, u32 seq)
{
	struct hr_trace_cqe c = {
		.words = cqe ? cqe->w : NULL,
		.id = wc->wr_id,
		.cqn = cq->cqn,
		.qpn = wq->id.qpn,
		.srqn = HR_TRACE_NO_QUEUE,
		.seq = seq,
		.idx = seq & wq->ring.mask,
		.qp_type = wq->id.qp_type,
		.type = wq->id.type,
		.status = wc->status,
	};

	if (cqe && wq->srq) {
		c.type = HR_TRACE_SRQ;
		c.srqn = wq->srq->id.qpn;
		c.idx = hr_get(cqe, HR_CQE_WQE_INDEX);
	}

	if (wc->status == IB_WC_SUCCESS)
		trace_hns_cqe(&cq->hdev->trace, &c);
	else
		trace_hns_cqe_err(&cq->hdev->trace, &c);
}

static void hr_log_cqe(const struct hr_cq_ring *cq, const struct hr_cqe *cqe,
		       const char *what)
{
	hr_err(cq->hdev,
	       "CQ %#x, QP %#llx: %s: CQE %08x %08x %08x %08x %08x %08x %08x %08x\n",
	       cq->cqn, hr_get(cqe, HR_CQE_QPN), what, le32_to_cpu(cqe->w[0]),
	       le32_to_cpu(cqe->w[1]), le32_to_cpu(cqe->w[2]),
	       le32_to_cpu(cqe->w[3]), le32_to_cpu(cqe->w[4]),
	       le32_to_cpu(cqe->w[5]), le32_to_cpu(cqe->w[6]),
	       le32_to_cpu(cqe->w[7]));
}

static noinline void __cold hr_drop(const struct hr_cq_ring *cq,
				    const struct hr_cqe *cqe,
				    enum hr_trace_dropped why)
{
	struct hr_trace_cqe c = {
		.words = cqe->w,
		.cqn = cq->cqn,
		.qpn = hr_get(cqe, HR_CQE_QPN),
		.srqn = HR_TRACE_NO_QUEUE,
		.idx = hr_get(cqe, HR_CQE_WQE_INDEX),
		.type = hr_get(cqe, HR_CQE_RECV) ? HR_TRACE_RQ : HR_TRACE_SQ,
		.status = hr_cqe_status(cqe),
		.dropped = why,
	};

	trace_hns_cqe_err(&cq->hdev->trace, &c);
	hr_log_cqe(cq, cqe,
		   why == HR_TRACE_BAD_QPN ? "dropped, no such queue" :
					     "dropped, no such request");
}

enum ib_wc_status hr_cqe_status(const struct hr_cqe *cqe)
{
	switch (hr_get(cqe, HR_CQE_STATUS)) {
	case HR_WC_SUCCESS:
		return IB_WC_SUCCESS;
	case HR_WC_LOC_LEN_ERR:
		return IB_WC_LOC_LEN_ERR;
	case HR_WC_LOC_QP_OP_ERR:
		return IB_WC_LOC_QP_OP_ERR;
	case HR_WC_LOC_PROT_ERR:
		return IB_WC_LOC_PROT_ERR;
	case HR_WC_WR_FLUSH_ERR:
		return IB_WC_WR_FLUSH_ERR;
	case HR_WC_MW_BIND_ERR:
		return IB_WC_MW_BIND_ERR;
	case HR_WC_BAD_RESP_ERR:
		return IB_WC_BAD_RESP_ERR;
	case HR_WC_LOC_ACCESS_ERR:
		return IB_WC_LOC_ACCESS_ERR;
	case HR_WC_REM_INV_REQ_ERR:
		return IB_WC_REM_INV_REQ_ERR;
	case HR_WC_REM_ACCESS_ERR:
		return IB_WC_REM_ACCESS_ERR;
	case HR_WC_REM_OP_ERR:
		return IB_WC_REM_OP_ERR;
	case HR_WC_RETRY_EXC_ERR:
		return IB_WC_RETRY_EXC_ERR;
	case HR_WC_RNR_RETRY_EXC_ERR:
		return IB_WC_RNR_RETRY_EXC_ERR;
	case HR_WC_REM_ABORT_ERR:
		return IB_WC_REM_ABORT_ERR;
	default:
		return IB_WC_GENERAL_ERR;
	}
}

/* @cqe has a bad status, or else an opcode that does not exist. */
static noinline void hr_complete_error(const struct hr_cq_ring *cq,
				       struct hr_wq *wq,
				       const struct hr_cqe *cqe,
				       struct ib_wc *wc, u32 seq)
{
	u32 status = hr_get(cqe, HR_CQE_STATUS);

	wc->status = status ? hr_cqe_status(cqe) : IB_WC_GENERAL_ERR;
	hr_trace_wc(cq, wq, cqe, wc, seq);
	if (status == HR_WC_WR_FLUSH_ERR)
		return;

	wc->vendor_err = hr_get(cqe, HR_CQE_SUB_STATUS);
	hr_log_cqe(cq, cqe, ib_wc_status_msg(wc->status));

	/* The device's own general error leaves the queue pair working. */
	if (status && status != HR_WC_GENERAL_ERR)
		hr_qp_flush(to_hr_qp(wq->ibqp));
}

struct hr_wc_kind {
	u8 opcode; /* enum ib_wc_opcode */
	u8 flags; /* enum ib_wc_flags */
	u8 bytes; /* if the CQE does not count them */
	bool known;
};

#define HR_WC_KIND(op, wc_flags, len) { IB_WC_##op, wc_flags, len, true }

/* By the CQE's direction and opcode. */
static const struct hr_wc_kind hr_wc_kinds[2][HR_FIELD_MAX(HR_CQE_OPCODE) + 1] = {
	{
		[HR_OP_SEND] = HR_WC_KIND(SEND, 0, 0),
		[HR_OP_SEND_WITH_INV] = HR_WC_KIND(SEND, 0, 0),
		[HR_OP_SEND_WITH_IMM] = HR_WC_KIND(SEND, IB_WC_WITH_IMM, 0),
		[HR_OP_RDMA_WRITE] = HR_WC_KIND(RDMA_WRITE, 0, 0),
		[HR_OP_RDMA_WRITE_WITH_IMM] =
			HR_WC_KIND(RDMA_WRITE, IB_WC_WITH_IMM, 0),
		[HR_OP_RDMA_READ] = HR_WC_KIND(RDMA_READ, 0, 0),
		[HR_OP_ATOMIC_CMP_AND_SWP] =
			HR_WC_KIND(COMP_SWAP, 0, HR_ATOMIC_BYTES),
		[HR_OP_ATOMIC_FETCH_AND_ADD] =
			HR_WC_KIND(FETCH_ADD, 0, HR_ATOMIC_BYTES),
		[HR_OP_REG_MR] = HR_WC_KIND(REG_MR, 0, 0),
	},
	{
		[HR_RECV_SEND] = HR_WC_KIND(RECV, 0, 0),
		[HR_RECV_SEND_WITH_IMM] = HR_WC_KIND(RECV, IB_WC_WITH_IMM, 0),
		[HR_RECV_SEND_WITH_INV] =
			HR_WC_KIND(RECV, IB_WC_WITH_INVALIDATE, 0),
		[HR_RECV_RDMA_WRITE_WITH_IMM] =
			HR_WC_KIND(RECV_RDMA_WITH_IMM, IB_WC_WITH_IMM, 0),
	},
};

static __always_inline void hr_fill_recv(const struct hr_cqe *cqe,
					 struct ib_wc *wc)
{
	if (wc->wc_flags & IB_WC_WITH_IMM)
		wc->ex.imm_data = cpu_to_be32(hr_get(cqe, HR_CQE_IMM));
	else
		wc->ex.invalidate_rkey = hr_get(cqe, HR_CQE_INV_KEY);

	wc->src_qp = hr_get(cqe, HR_CQE_SRC_QPN);
	wc->slid = 0;
	wc->pkey_index = 0;
	wc->sl = hr_get(cqe, HR_CQE_SL);
	wc->dlid_path_bits = 0;
	wc->port_num = 1;
	wc->network_hdr_type = hr_get(cqe, HR_CQE_NETWORK);
	wc->vlan_id = U16_MAX;

	if (hr_get(cqe, HR_CQE_GRH))
		wc->wc_flags |= IB_WC_GRH;
	if (hr_get(cqe, HR_CQE_VLAN_VALID)) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = hr_get(cqe, HR_CQE_VLAN);
	}
}

/* Retires the request that is @skip after the oldest, and those before it. */
static __always_inline bool hr_wq_retire(struct hr_wq *wq, u32 skip, u64 *id,
					 u32 *seq)
{
	u32 tail = wq->tail;

	if (unlikely(skip >= wq->known_head - tail)) {
		wq->known_head = READ_ONCE(wq->head);
		if (skip >= wq->known_head - tail)
			return false;
	}

	*seq = tail + skip;
	*id = wq->ids[*seq & wq->ring.mask];
	hr_tail_release(&wq->tail, *seq + 1);
	return true;
}

/* With interrupts off. */
static __always_inline bool hr_srq_retire(struct hr_srq_ring *srq, u32 idx,
					  u64 *id, u32 *seq)
{
	struct hr_srq_slot *slot;
	bool posted;

	if (unlikely(idx >= srq->ring.depth))
		return false;

	slot = &srq->slots[idx];
	spin_lock(&srq->lock);
	posted = slot->next == HR_SRQ_POSTED;
	if (likely(posted)) {
		*id = slot->id;
		*seq = slot->seq;
		slot->next = srq->free;
		srq->free = idx;
	}
	spin_unlock(&srq->lock);
	return posted;
}

/* Turns @cqe into @wc, unless it has to be dropped. */
static __always_inline bool hr_complete(struct hr_cq_ring *cq,
					const struct hr_cqe *cqe,
					struct ib_wc *wc, bool recv)
{
	const struct hr_wc_kind *kind =
		&hr_wc_kinds[recv][hr_get(cqe, HR_CQE_OPCODE)];
	u32 idx = hr_get_once(cqe, HR_CQE_WQE_INDEX);
	u32 qpn = hr_get(cqe, HR_CQE_QPN);
	struct hr_wq *wq = cq->recent[recv];
	bool outstanding;
	u32 seq = 0;

	if (unlikely(!wq || wq->id.qpn != qpn)) {
		wq = xa_load(&cq->queues, hr_cq_key(qpn, recv));
		if (unlikely(!wq)) {
			hr_drop(cq, cqe, HR_TRACE_BAD_QPN);
			return false;
		}
		cq->recent[recv] = wq;
	}

	/* A send's completion also ends the unsignalled ones before it. */
	if (!recv)
		outstanding = hr_wq_retire(wq, (idx - wq->tail) & wq->ring.mask,
					   &wc->wr_id, &seq);
	else if (!wq->srq)
		outstanding = hr_wq_retire(wq, 0, &wc->wr_id, &seq);
	else
		outstanding = hr_srq_retire(wq->srq, idx, &wc->wr_id, &seq);
	if (unlikely(!outstanding)) {
		hr_drop(cq, cqe, HR_TRACE_BAD_INDEX);
		return false;
	}

	wc->qp = wq->ibqp;
	wc->status = IB_WC_SUCCESS;
	wc->vendor_err = 0;
	wc->opcode = kind->opcode;
	wc->wc_flags = kind->flags;
	wc->byte_len = kind->bytes ?: hr_get(cqe, HR_CQE_LEN);
	if (recv)
		hr_fill_recv(cqe, wc);

	if (unlikely(hr_get(cqe, HR_CQE_STATUS) || !kind->known))
		hr_complete_error(cq, wq, cqe, wc, seq);
	else if (trace_hns_cqe_enabled())
		hr_trace_wc(cq, wq, cqe, wc, seq);
	return true;
}

/* Fills from @wc towards @end, and returns how far it came. */
static __always_inline struct ib_wc *
hr_poll_device(struct hr_cq_ring *cq, struct ib_wc *wc, struct ib_wc *end)
{
	const struct hr_cqe *cqe;
	u32 tail = cq->tail;

	/* A lap on, the owner bit is wrong: bad entries cannot keep us here. */
	while (wc < end && (cqe = hr_cq_peek(&cq->ring, tail))) {
		tail++;
		if (hr_get(cqe, HR_CQE_RECV) ? hr_complete(cq, cqe, wc, true) :
					       hr_complete(cq, cqe, wc, false))
			wc++;
	}

	if (tail != cq->tail)
		hr_cq_advance(cq, tail);
	return wc;
}

/* No doorbell orders a post before a completion by software; the lock does. */
static u32 hr_wq_outstanding(struct hr_wq *wq)
{
	spin_lock(&wq->lock);
	wq->known_head = wq->head;
	spin_unlock(&wq->lock);
	return wq->known_head - wq->tail;
}

static struct ib_wc *hr_poll_software(struct hr_cq_ring *cq, struct ib_wc *wc,
				      struct ib_wc *end)
{
	unsigned long key;
	struct hr_wq *wq;

	xa_for_each(&cq->queues, key, wq) {
		u32 left, seq;

		for (left = hr_wq_outstanding(wq); left; left--, wc++) {
			if (wc >= end)
				return wc;

			*wc = (struct ib_wc){
				.status = IB_WC_WR_FLUSH_ERR,
				.opcode = hr_wq_is_recv(wq) ? IB_WC_RECV :
							      IB_WC_SEND,
				.qp = wq->ibqp,
			};
			seq = wq->tail;
			wc->wr_id = wq->ids[seq & wq->ring.mask];
			hr_tail_release(&wq->tail, seq + 1);
			hr_trace_wc(cq, wq, NULL, wc, seq);
		}
	}
	return wc;
}

static noinline struct ib_wc *
hr_poll_stopped(struct hr_cq_ring *cq, struct ib_wc *wc, struct ib_wc *end)
{
	if (!cq->software) {
		/* The news that the device has stopped, then its last entries. */
		hr_entry_acquire();
		wc = hr_poll_device(cq, wc, end);
		if (wc >= end)
			return wc;
		cq->software = true;
	}
	return hr_poll_software(cq, wc, end);
}

int hr_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	struct hr_cq_ring *cq = &to_hr_cq(ibcq)->ring;
	unsigned long flags;
	struct ib_wc *next;

	if (unlikely(!cq->ring.pages))
		return -EINVAL;

	spin_lock_irqsave(&cq->lock, flags);
	if (likely(!hr_dev_stopped(cq->hdev)))
		next = hr_poll_device(cq, wc, wc + budget);
	else
		next = hr_poll_stopped(cq, wc, wc + budget);
	spin_unlock_irqrestore(&cq->lock, flags);

	return next - wc;
}

/* Would a poll find something? */
static bool hr_cq_pending(struct hr_cq_ring *cq)
{
	unsigned long key;
	struct hr_wq *wq;

	lockdep_assert_held(&cq->lock);

	if (!cq->software && hr_cq_peek(&cq->ring, cq->tail))
		return true;

	if (hr_dev_stopped(cq->hdev))
		xa_for_each(&cq->queues, key, wq)
			if (hr_wq_outstanding(wq))
				return true;
	return false;
}

int hr_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	bool solicited = (notify & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct hr_cq_ring *cq = &to_hr_cq(ibcq)->ring;
	enum hr_trace_doorbell how;
	unsigned long flags;
	bool missed;

	if (unlikely(!cq->ring.pages))
		return -EINVAL;

	spin_lock_irqsave(&cq->lock, flags);

	WRITE_ONCE(cq->armed, true);
	how = hr_cq_doorbell(cq, HR_DB_CQ_ARM, READ_ONCE(cq->arm_sn),
			     solicited);
	trace_hns_doorbell(&cq->hdev->trace,
			   solicited ? HR_TRACE_CQ_ARM_SOLICITED :
				       HR_TRACE_CQ_ARM,
			   cq->cqn, cq->tail, how);

	missed = notify & IB_CQ_REPORT_MISSED_EVENTS && hr_cq_pending(cq);
	if (unlikely(!missed && hr_dev_stopped(cq->hdev)))
		hr_cq_wake(cq);

	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}

/* As a work item, so that a consumer's handler never runs twice at once. */
static void hr_cq_wake_work(struct work_struct *work)
{
	struct hr_cq_ring *cq = container_of(work, struct hr_cq_ring, wake);
	struct ib_cq *ibcq = cq->ibcq;
	bool due;

	spin_lock_irq(&cq->lock);
	due = READ_ONCE(cq->armed) && hr_cq_pending(cq);
	if (due)
		WRITE_ONCE(cq->armed, false);
	spin_unlock_irq(&cq->lock);

	if (!due || !ibcq->comp_handler)
		return;

	/* Handlers expect atomic context, and may raise a softirq. */
	local_bh_disable();
	ibcq->comp_handler(ibcq, ibcq->cq_context);
	local_bh_enable();
}

void hr_cq_wake(struct hr_cq_ring *cq)
{
	queue_work(cq->hdev->wq, &cq->wake);
}

/* Takes the entries of @wq out, and moves older ones up to close the gaps. */
static void hr_cq_purge(struct hr_cq_ring *cq, struct hr_wq *wq)
{
	const struct hr_ring *ring = &cq->ring;
	u32 from = cq->tail, to;

	lockdep_assert_held(&cq->lock);

	while (from - cq->tail < ring->depth && hr_cq_peek(ring, from))
		from++;

	for (to = from; from != cq->tail;) {
		struct hr_cqe cqe, *dst;
		u32 seq;
		u64 id;

		cqe = *(struct hr_cqe *)hr_ring_at(ring, --from & ring->mask);
		if (hr_cq_key(hr_get(&cqe, HR_CQE_QPN),
			      hr_get(&cqe, HR_CQE_RECV)) == hr_wq_key(wq)) {
			if (wq->srq)
				hr_srq_retire(wq->srq,
					      hr_get(&cqe, HR_CQE_WQE_INDEX),
					      &id, &seq);
		} else if (--to != from) {
			dst = hr_ring_at(ring, to & ring->mask);
			hr_set(&cqe, HR_CQE_OWNER, hr_ring_owner(ring, to));
			*dst = cqe;
		}
	}

	if (to != cq->tail)
		hr_cq_advance(cq, to);
}

int hr_cq_attach(struct hr_cq_ring *cq, struct hr_wq *wq)
{
	return xa_insert(&cq->queues, hr_wq_key(wq), wq, GFP_KERNEL);
}

void hr_cq_detach(struct hr_cq_ring *cq, struct hr_wq *wq)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	hr_cq_purge(cq, wq);
	spin_unlock_irqrestore(&cq->lock, flags);

	xa_erase(&cq->queues, hr_wq_key(wq));

	/* Whoever found @wq before it was erased holds this lock. */
	spin_lock_irqsave(&cq->lock, flags);
	cq->recent[hr_wq_is_recv(wq)] = NULL;
	spin_unlock_irqrestore(&cq->lock, flags);

	/* With its last queue gone, a consumer may tear its handler down. */
	flush_work(&cq->wake);
}

void hr_cq_restart(struct hr_cq_ring *cq, struct hr_wq *wq)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	hr_cq_purge(cq, wq);

	spin_lock(&wq->lock);
	wq->head = 0;
	wq->limit = 0;
	wq->tail = 0;
	wq->known_head = 0;
	spin_unlock(&wq->lock);
	spin_unlock_irqrestore(&cq->lock, flags);
}

void hr_cq_ring_init(struct hr_cq_ring *cq, struct ib_cq *ibcq, u32 cqn,
		     const struct hr_buf *buf, __le32 *record)
{
	spin_lock_init(&cq->lock);
	xa_init(&cq->queues);
	INIT_WORK(&cq->wake, hr_cq_wake_work);
	cq->hdev = to_hr_dev(ibcq->device);
	cq->ibcq = ibcq;
	cq->cqn = cqn;
	cq->arm_sn = 1;

	if (buf) {
		hr_ring_place(&cq->ring, buf, 0);
		cq->record = record;
	}
}

void hr_cq_ring_cleanup(struct hr_cq_ring *cq)
{
	cancel_work_sync(&cq->wake);
	xa_destroy(&cq->queues);
}
