/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Event queues and interrupts. Events go up through struct hr_upcalls.
 * Completion vector N is event queue N.
 */
#ifndef HR_EQ_H
#define HR_EQ_H

struct hr_dev;

int hr_eq_init(struct hr_dev *hdev);
void hr_eq_cleanup(struct hr_dev *hdev);

#endif
