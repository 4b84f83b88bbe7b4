/* SPDX-License-Identifier: GPL-2.0 */
/* Address handles. The device has none: each UD send carries its address. */
#ifndef HR_AH_H
#define HR_AH_H

#include "wq.h"

struct hr_ah {
	struct ib_ah ibah;
	struct hr_ud_av av;
	struct rdma_ah_attr attr; /* for queries */
};

static inline struct hr_ah *to_hr_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct hr_ah, ibah);
}

int hr_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		 struct ib_udata *udata);
int hr_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int hr_destroy_ah(struct ib_ah *ibah, u32 flags);

#endif
