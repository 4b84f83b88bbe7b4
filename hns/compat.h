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

/* The block iterator has moved, in stable kernels too. */
#if __has_include(<rdma/iter.h>)
#include <rdma/iter.h>
#endif

#if __has_include(<linux/unaligned.h>)
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(7, 2, 0)
#define ib_umem_get_va ib_umem_get
#endif

#endif
