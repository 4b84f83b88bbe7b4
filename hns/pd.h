/* SPDX-License-Identifier: GPL-2.0 */
/* Protection and XRC domains. To the device, each is only a number. */
#ifndef HR_PD_H
#define HR_PD_H

#include <rdma/ib_verbs.h>

struct hr_pd {
	struct ib_pd ibpd;
	u32 pdn;
};

struct hr_xrcd {
	struct ib_xrcd ibxrcd;
	u32 xrcdn;
};

static inline struct hr_pd *to_hr_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct hr_pd, ibpd);
}

static inline struct hr_xrcd *to_hr_xrcd(struct ib_xrcd *ibxrcd)
{
	return container_of(ibxrcd, struct hr_xrcd, ibxrcd);
}

int hr_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int hr_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int hr_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int hr_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);

#endif
