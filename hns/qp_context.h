/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a change to a queue pair into the bits that the device is given. */
#ifndef HR_QP_CONTEXT_H
#define HR_QP_CONTEXT_H

#include "port.h"
#include "qp.h"

/* A change that has been checked, and is known to be possible. */
struct hr_qp_change {
	enum ib_qp_state from, to;
	const struct ib_qp_attr *attr; /* NULL if @mask is 0 */
	int mask;
	u32 features; /* of the caller's context: HR_ABI_CTX_* */
	struct hr_qp_settings set; /* as they will be */

	/* With IB_QP_AV */
	struct hr_route route;
	struct hr_dip *dip;

	/* When moving to the error state: how far to flush. */
	u32 sq_head, rq_head;
};

static inline size_t hr_qpc_size(const struct hr_dev *hdev)
{
	return hdev->caps.hem[HR_HEM_QPC].entry_size;
}

int hr_qp_write_context(const struct hr_qp *qp,
			const struct hr_qp_change *change);

#endif
