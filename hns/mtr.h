/* SPDX-License-Identifier: GPL-2.0 */
/* Queues and MRs, with the address tables that lead the device to them. */
#ifndef HR_MTR_H
#define HR_MTR_H

#include "buf.h"
#include "caps.h"

struct ib_umem;

/* A queue pair has three under one root: sends, extended SGEs, receives. */
#define HR_MTR_REGIONS 3

struct hr_mtr_region {
	/* Set by the caller of hr_mtr_alloc() or hr_mtr_pin(). */
	size_t size; /* 0 if unused; rounded up to whole pages */
	const struct hr_paging *paging;

	/* For the context. All 0 in an unused region. */
	size_t offset; /* in the buffer */
	u32 npages;
	u8 hops;
	dma_addr_t page[2]; /* the first two; 0 for one that is not there */

	u32 first_slot; /* in the root table */
	u32 first_table;
};

struct hr_mtr {
	struct hr_mtr_region region[HR_MTR_REGIONS];
	dma_addr_t root; /* the top table, or the memory if there is none */
	u8 page_shift;
	u8 table_shift;

	struct hr_buf buf; /* a kernel queue */
	struct ib_umem *umem; /* a user's queue or MR */

	__le64 *root_table;
	u32 root_entries;
	struct hr_dma *tables; /* those below the root */
	u32 ntables;
};

/*
 * Each of these takes a zeroed @mtr, and leaves nothing to free if it fails.
 * They log nothing.
 */

/* A queue, whose regions' sizes and paging the caller has filled in. */
int hr_mtr_alloc(struct hr_dev *hdev, struct hr_mtr *mtr);
int hr_mtr_pin(struct hr_dev *hdev, struct hr_mtr *mtr, u64 user_addr,
	       int access);

/* A user's MR, as region 0, with the largest pages and the fewest hops. */
int hr_mtr_pin_mr(struct hr_dev *hdev, struct hr_mtr *mtr, u64 user_addr,
		  u64 length, u64 iova, int access);

/* For fast registration: one hop, and the caller fills in @root_table. */
int hr_mtr_alloc_table(struct hr_dev *hdev, struct hr_mtr *mtr, u32 npages);

/* Leaves @mtr zeroed, and does nothing to one that is. */
void hr_mtr_free(struct hr_dev *hdev, struct hr_mtr *mtr);

#endif
