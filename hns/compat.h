/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference among the supported kernels. The rest of the driver is
 * written for the newest.
 */
#ifndef HR_COMPAT_H
#define HR_COMPAT_H

#include <linux/version.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

/* The block iterator has moved, in stable kernels too: Kbuild looks for it. */
#ifdef HR_HAVE_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(7, 2, 0)
#define ib_umem_get_va ib_umem_get
#endif

/* The structure that tells create_cq who calls it. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
#define HR_CQ_CALLER uverbs_attr_bundle
#define hr_cq_udata(caller) ((caller) ? &(caller)->driver_udata : NULL)
#else
#define HR_CQ_CALLER ib_udata
#define hr_cq_udata(caller) (caller)
#endif

/* The end of reg_user_mr's parameters. Without alloc_dmah, no handle comes. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 17, 0)
#define HR_REG_MR_TAIL(udata) struct ib_dmah *dmah, udata
#else
#define HR_REG_MR_TAIL(udata) udata
#endif

/* Members of struct ib_device_ops that old kernels lack. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
#define HR_SRQ_RESTRACK_OPS(entry, raw) \
	.fill_res_srq_entry = entry, .fill_res_srq_entry_raw = raw,
#else
#define HR_SRQ_RESTRACK_OPS(entry, raw)
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 14, 0)
#define HR_PORT_EVENT_OP(report) .report_port_event = report,
#else
#define HR_PORT_EVENT_OP(report)
#endif

#endif
