// SPDX-License-Identifier: GPL-2.0
/* Refused work requests. A consumer can repeat one at will, so none is logged. */
#include "post.h"

int hr_refuse(const struct hr_trace_queue *q, u32 seq, u64 id, u32 wr_opcode,
	      enum hr_trace_refusal reason, u64 value, u32 limit)
{
	int err = -EINVAL;

	if (reason == HR_REFUSE_QUEUE_FULL)
		err = -ENOMEM;
	else if (reason == HR_REFUSE_OPCODE && wr_opcode == IB_WR_REG_MR &&
		 q->qp_type == IB_QPT_RC)
		err = -EOPNOTSUPP;

	trace_hns_post_err(q, seq, id, wr_opcode, err, reason, value, limit);
	return err;
}

int hr_refuse_closed(const struct hr_wq *wq, u64 id, u32 wr_opcode)
{
	if (wq->state == HR_WQ_ABSENT)
		return hr_refuse(&wq->id, 0, id, wr_opcode, HR_REFUSE_NO_QUEUE,
				 0, 0);

	return hr_refuse(&wq->id, READ_ONCE(wq->head), id, wr_opcode,
			 HR_REFUSE_QP_STATE, wq->qp_state, 0);
}
