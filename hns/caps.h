/* SPDX-License-Identifier: GPL-2.0 */
/* What the function can do, as its firmware reports it. */
#ifndef HR_CAPS_H
#define HR_CAPS_H

#include <linux/bits.h>
#include <linux/types.h>

struct hr_dev;

/* The device's smallest page. Contexts hold page shifts less this one. */
#define HR_PAGE_SHIFT 12
#define HR_PAGE_SIZE BIT(HR_PAGE_SHIFT)

enum hr_cap_flag {
	HR_CAP_REREG_MR = BIT(0),
	HR_CAP_ROCE_V2 = BIT(1),
	HR_CAP_RQ_INLINE = BIT(2),
	HR_CAP_CQ_RECORD_DB = BIT(3),
	HR_CAP_QP_RECORD_DB = BIT(4),
	HR_CAP_SRQ = BIT(5),
	HR_CAP_XRC = BIT(6),
	HR_CAP_FAST_REG = BIT(8),
	HR_CAP_FLOW_CTRL = BIT(9),
	HR_CAP_ATOMIC = BIT(10),
	HR_CAP_DIRECT_WQE = BIT(12),
	HR_CAP_SDI_MODE = BIT(14),
	HR_CAP_STASH = BIT(17),
	HR_CAP_CQE_INLINE = BIT(19),
	HR_CAP_SRQ_RECORD_DB = BIT(22),
	HR_CAP_LIMIT_BANK = BIT(23),
};

/* Numbers run from @reserved to @count - 1. */
struct hr_range {
	u32 reserved;
	u32 count;
};

/* How the device finds one kind of memory. */
struct hr_paging {
	u8 hops; /* levels of address tables, 0 if contiguous */
	u8 page_shift; /* of the memory itself */
	u8 table_shift; /* of each address table */
};

/* The tables that are indexed by an object's number. */
enum hr_hem_type {
	HR_HEM_QPC,
	HR_HEM_SRQC,
	HR_HEM_CQC,
	HR_HEM_MPT,
	HR_HEM_SCCC, /* congestion state, by queue pair */
	HR_HEM_IRRL, /* reads and atomics that a queue pair has sent */
	HR_HEM_TRRL, /* reads and atomics that it is answering */
	HR_HEM_TYPES
};

struct hr_hem_caps {
	u32 entry_size; /* 0 if the function has no such table */
	u32 entries;
	u32 roots; /* base address registers that this function owns */
	struct hr_paging paging;
};

struct hr_caps {
	u32 flags; /* enum hr_cap_flag */
	u32 fw_version;
	u16 hw_version;
	u32 functions; /* this one and its virtual functions */

	struct hr_range qps, cqs, srqs, mrs, pds, xrcds, uars;
	u32 reserved_lkey;
	u32 page_sizes; /* a bit for each size that an MR may use */

	u32 min_wqes, max_wqes;
	u32 max_send_sge, max_recv_sge;
	u32 max_inline;
	u32 max_rd_atomic;
	u32 max_ack_req_len; /* 0 on HIP08 */
	u32 min_cqes, max_cqes;
	u32 cqe_size;
	u32 max_srq_wqes, max_srq_sge;

	u32 gids;
	u32 sls;
	u8 max_mtu; /* enum ib_mtu */
	u8 ack_delay;
	u8 cong_types; /* a bit for each algorithm */
	u8 cong_default;
	u32 cong_template;

	u32 comp_vectors, async_vectors, misc_vectors;
	u32 ceq_depth, aeq_depth;
	u32 ceqe_size, aeqe_size;

	struct hr_paging sq_paging, sge_paging, rq_paging;
	struct hr_paging cq_paging, srq_paging, srq_index_paging, eq_paging;

	struct hr_hem_caps hem[HR_HEM_TYPES];
	u32 eq_roots, smac_entries, sgid_entries;
	u32 gmv_pages; /* of the HIP09 table of GIDs, MACs and VLANs */
	u32 qp_timer_pages, cq_timer_pages;
};

int hr_caps_query_identity(struct hr_dev *hdev);
int hr_caps_query(struct hr_dev *hdev);

#endif
