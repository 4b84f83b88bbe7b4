/* SPDX-License-Identifier: GPL-2.0 */
/* Completion queues. */
#ifndef HR_CQ_H
#define HR_CQ_H

#include "db.h"
#include "dev.h"
#include "mtr.h"
#include "ref.h"
#include "wq.h"

struct hr_cq {
	struct ib_cq ibcq;
	struct hr_cq_ring ring;
	u32 cqn;
	struct hr_mtr mtr;
	struct hr_db db;
	struct hr_ref ref;
};

static inline struct hr_cq *to_hr_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct hr_cq, ibcq);
}

int hr_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		 struct HR_CQ_CALLER *caller);
int hr_modify_cq(struct ib_cq *ibcq, u16 count, u16 period);
int hr_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);

#endif
