/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocators of object numbers.
 *
 * The device keeps queue pair and CQ contexts in banks that work in parallel,
 * chosen by a number's low bits. Other objects have a single bank.
 */
#ifndef HR_IDS_H
#define HR_IDS_H

#include <linux/idr.h>
#include <linux/mutex.h>

#include "caps.h"

#define HR_IDS_MAX_BANKS 8
#define HR_IDS_ANY_BANK GENMASK(HR_IDS_MAX_BANKS - 1, 0)

struct hr_id_bank {
	struct ida ida; /* of the bits above the bank's */
	u32 first;
	u32 next;
	u32 used; /* the reserved ones included */
};

struct hr_ids {
	struct mutex lock; /* guards the banks */
	u32 banks;
	u32 per_bank;
	bool cyclic; /* put off reusing a number for as long as possible */
	struct hr_id_bank bank[HR_IDS_MAX_BANKS];
};

void hr_ids_init(struct hr_ids *ids, const struct hr_range *range, u32 banks,
		 bool cyclic);
void hr_ids_destroy(struct hr_ids *ids);
int hr_ids_get(struct hr_ids *ids, unsigned long banks, u32 *id);
void hr_ids_put(struct hr_ids *ids, u32 id);

#endif
