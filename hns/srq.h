/* SPDX-License-Identifier: GPL-2.0 */
/* Shared receive queues, plain and XRC. */
#ifndef HR_SRQ_H
#define HR_SRQ_H

#include "db.h"
#include "mtr.h"
#include "ref.h"
#include "wq.h"

struct hr_srq {
	struct ib_srq ibsrq;
	struct hr_srq_ring ring;
	u32 srqn;
	u32 xrcdn;
	struct hr_mtr wqes, index;
	struct hr_db db;
	struct hr_ref ref;
};

static inline struct hr_srq *to_hr_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct hr_srq, ibsrq);
}

int hr_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		  struct ib_udata *udata);
int hr_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		  enum ib_srq_attr_mask mask, struct ib_udata *udata);
int hr_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int hr_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);

#endif
