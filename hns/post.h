/* SPDX-License-Identifier: GPL-2.0 */
/* What sending, receiving and polling share. */
#ifndef HR_POST_H
#define HR_POST_H

#include "../trace/hns.h"
#include "barrier.h"
#include "dev.h"
#include "wq.h"

/* In the kernel's page of BAR 2. */
#define HR_REG_DOORBELL 0x230

static __always_inline bool hr_wq_full(struct hr_wq *wq, u32 head)
{
	if (likely(head != wq->limit))
		return false;

	wq->limit = hr_tail_acquire(&wq->tail) + wq->ring.depth;
	return head == wq->limit;
}

static __always_inline void hr_sge_store(struct hr_sge *dst, u64 addr, u32 len,
					 u32 lkey)
{
	struct hr_sge sge = {};

	hr_put(&sge, HR_SGE_LEN, len);
	hr_put(&sge, HR_SGE_LKEY, lkey);
	hr_put(&sge, HR_SGE_ADDR, addr);
	*dst = sge;
}

static __always_inline void *hr_ext_at(const struct hr_sq *sq, u32 counter)
{
	return hr_ring_at(&sq->ext, counter & sq->ext.mask);
}

/* The bytes that can be reached through hr_ext_at(sq, counter). */
static inline size_t hr_ext_room(const struct hr_sq *sq, u32 counter)
{
	u32 slot = counter & sq->ext.mask;

	return min_t(size_t, (sq->ext.depth - slot) * sizeof(struct hr_sge),
		     PAGE_SIZE - offset_in_page(hr_ext_at(sq, counter)));
}

/* Under a spinlock or RCU, as hr_doorbell_allowed() asks. Says what it did. */
static __always_inline enum hr_trace_doorbell
hr_ring_doorbell(const struct hr_dev *hdev, void __iomem *reg,
		 const struct hr_doorbell *db)
{
	if (unlikely(!hr_doorbell_allowed(hdev)))
		return HR_TRACE_DB_SKIPPED;

	hr_mmio_doorbell(reg, db);
	return HR_TRACE_DB_MMIO;
}

/* Out of line, like all that is rare, so that it takes no poster's registers. */
void hr_trace_doorbell(const struct hr_trace_queue *q, u32 head,
		       enum hr_trace_doorbell how);

/* Traces why the request @id was refused, and returns the verb's error. */
int __cold hr_refuse(const struct hr_trace_queue *q, u32 seq, u64 id,
		     u32 wr_opcode, enum hr_trace_refusal reason, u64 value,
		     u32 limit);
int __cold hr_refuse_closed(const struct hr_wq *wq, u64 id, u32 wr_opcode);
int __cold hr_refuse_send(const struct hr_sq *sq, const struct ib_send_wr *wr,
			  enum hr_trace_refusal reason, u64 value, u32 limit);

#endif /* HR_POST_H */
