/* SPDX-License-Identifier: GPL-2.0 */
/* Congestion state that all DIP queue pairs with one destination share. */
#ifndef HR_DIP_H
#define HR_DIP_H

#include "dev.h"

struct hr_dip {
	struct list_head node;
	union ib_gid dgid;
	u32 index; /* in the table of congestion contexts */
	unsigned int users;
};

struct hr_dip *hr_dip_get(struct hr_dev *hdev, const union ib_gid *dgid);
/* @dip may be NULL. */
void hr_dip_put(struct hr_dev *hdev, struct hr_dip *dip);

#endif
