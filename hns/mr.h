/* SPDX-License-Identifier: GPL-2.0 */
/* Memory regions. */
#ifndef HR_MR_H
#define HR_MR_H

#include "dev.h"
#include "hw/ctx.h"
#include "mtr.h"

#define HR_FAST_MR_MAX_PAGES 512

enum hr_mr_kind {
	HR_MR_KIND_USER,
	HR_MR_KIND_FAST,
	HR_MR_KIND_DMA,
};

/* What a key gives access to. Re-registration replaces it as a whole. */
struct hr_grant {
	u64 iova;
	u64 length;
	u32 pdn;
	int access;
	struct hr_mtr mtr;
};

struct hr_mr {
	struct ib_mr ibmr;

	/* Fast registration: the pages of the next REG_MR. */
	dma_addr_t pbl_ba;
	u32 npages;
	u8 page_shift;

	u32 index;
	enum hr_mr_kind kind;
	bool live; /* the device has its context */
	struct hr_grant grant;
};

static inline struct hr_mr *to_hr_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct hr_mr, ibmr);
}

struct ib_mr *hr_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *hr_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
			     int access,
			     HR_REG_MR_TAIL(struct ib_udata *udata));
struct ib_mr *hr_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start,
			       u64 length, u64 iova, int access,
			       struct ib_pd *pd, struct ib_udata *udata);
struct ib_mr *hr_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
			  u32 max_pages);
int hr_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		 unsigned int *offset);
int hr_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

#endif
