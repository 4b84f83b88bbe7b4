/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Delivers the device's events to the objects that they name. The numbers are
 * not trusted. Nothing here sleeps or allocates.
 */
#ifndef HR_EVENT_H
#define HR_EVENT_H

#include <linux/types.h>

struct hr_dev;

void hr_event_completion(struct hr_dev *hdev, u32 cqn);
void hr_event_async(struct hr_dev *hdev, u8 type, u8 subtype, u32 queue);

#endif
