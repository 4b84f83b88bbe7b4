/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HR_USER_WQE_H
#define HR_USER_WQE_H

#include <linux/types.h>

struct hr_qp;

/* Traces the last WQEs of a user's queue pair that has failed. May sleep. */
void hr_trace_user_wqes(struct hr_qp *qp, u32 sq_head, u32 rq_head);

#endif /* HR_USER_WQE_H */
