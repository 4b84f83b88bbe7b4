/* SPDX-License-Identifier: GPL-2.0 */
/* What the verbs of one device share. */
#ifndef HR_VERBS_H
#define HR_VERBS_H

#include <linux/if_ether.h>
#include <linux/notifier.h>

#include "dev.h"
#include "ids.h"

/* The device has one port, and one P_Key. */
#define HR_PORT 1
#define HR_PKEY 0xffff

#define HR_QP_BANKS 8
#define HR_CQ_BANKS 4

struct hr_port {
	struct hr_dev *hdev;
	struct notifier_block notifier;
	spinlock_t lock; /* guards @up, and orders the events that report it */
	bool up;
	u8 mac[ETH_ALEN] __aligned(2); /* as HIP08 has it; under the RTNL */
};

/* The congestion contexts that queue pairs with one destination share. */
struct hr_dips {
	struct mutex lock; /* guards @list and its entries' counts */
	struct list_head list;
};

struct hr_verbs {
	struct hr_ids pds, xrcds, mrs, cqs, srqs, qps, uars;
	atomic_t contexts_in_bank[HR_CQ_BANKS];
	struct hr_port port;
	struct hr_dips dips;
	struct hr_hip08 *hip08; /* NULL on later devices */
};

#endif
