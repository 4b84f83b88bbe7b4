/* SPDX-License-Identifier: GPL-2.0 */
/* Inside a kernel CQ, and what it does for the queues that complete on it. */
#ifndef HR_CQ_RING_H
#define HR_CQ_RING_H

#include "post.h"

static __always_inline bool hr_wq_is_recv(const struct hr_wq *wq)
{
	return wq->id.type != HR_TRACE_SQ;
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

	WRITE_ONCE(cq->tail, tail);
	hr_cqes_release();
	if (likely(cq->record))
		WRITE_ONCE(*cq->record,
			   cpu_to_le32(tail & HR_FIELD_MAX(HR_DB_CQ_TAIL)));
	else
		how = hr_cq_doorbell(cq, HR_DB_CQ, 1, false);

	trace_hns_doorbell(&cq->hdev->trace, HR_TRACE_CQ, cq->cqn, tail, how);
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

/* No doorbell orders a post before a completion by software; the lock does. */
static inline u32 hr_wq_outstanding(struct hr_wq *wq)
{
	spin_lock(&wq->lock);
	wq->known_head = wq->head;
	spin_unlock(&wq->lock);
	return wq->known_head - wq->tail;
}

/* From now on, completions that name @wq are believed. */
int hr_cq_attach(struct hr_cq_ring *cq, struct hr_wq *wq);
/* Afterwards the CQ holds no entry for @wq, and no pointer to it. May sleep. */
void hr_cq_detach(struct hr_cq_ring *cq, struct hr_wq *wq);
/* Forgets the requests and completions of @wq, which is closed to posts. */
void hr_cq_restart(struct hr_cq_ring *cq, struct hr_wq *wq);
/* The device has stopped: raise an event in its place, if one is due. */
void hr_cq_wake(struct hr_cq_ring *cq);

enum ib_wc_status hr_cqe_status(const struct hr_cqe *cqe);

#endif /* HR_CQ_RING_H */
