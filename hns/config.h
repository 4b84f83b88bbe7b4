/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HR_CONFIG_H
#define HR_CONFIG_H

struct hr_dev;

/* Fills in the capabilities on the way. There is nothing to undo. */
int hr_configure(struct hr_dev *hdev);

#endif
