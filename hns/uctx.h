/* SPDX-License-Identifier: GPL-2.0 */
/* User contexts, and the doorbell pages that they map. */
#ifndef HR_UCTX_H
#define HR_UCTX_H

#include <rdma/uverbs_ioctl.h>

#include "db.h"
#include "dev.h"

struct hr_uctx {
	struct ib_ucontext ibuctx;
	u32 features; /* HR_ABI_CTX_* */
	u32 uar;
	u8 cq_bank;
	struct hr_db_pages records;
	struct rdma_user_mmap_entry *doorbells;

	/* For hr_uctx_revoke() */
	struct list_head node;
	struct xarray mappers; /* each mm_struct that has called mmap() */
	struct address_space *mapping; /* NULL until one has */
};

/* NULL for a call from the kernel. */
static inline struct hr_uctx *hr_udata_uctx(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct hr_uctx, ibuctx);
}

/*
 * May a user have a record doorbell that the device reads? libhns stores them
 * in host order; without one, it rings the doorbell register instead.
 */
static inline bool hr_user_records(const struct hr_dev *hdev,
				   enum hr_cap_flag cap)
{
	return !IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) && hr_has_cap(hdev, cap);
}

int hr_alloc_ucontext(struct ib_ucontext *ibuctx, struct ib_udata *udata);
void hr_dealloc_ucontext(struct ib_ucontext *ibuctx);
void hr_disassociate_ucontext(struct ib_ucontext *ibuctx);
int hr_mmap(struct ib_ucontext *ibuctx, struct vm_area_struct *vma);
void hr_mmap_free(struct rdma_user_mmap_entry *entry);

struct rdma_user_mmap_entry *hr_uctx_offer_dwqe(struct hr_uctx *uctx, u32 qpn);
void hr_uctx_revoke(struct hr_dev *hdev);

#endif
