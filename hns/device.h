/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs layer, as probe and removal see it. */
#ifndef HR_DEVICE_H
#define HR_DEVICE_H

struct hr_dev;

int hr_device_init(struct hr_dev *hdev);
void hr_device_cleanup(struct hr_dev *hdev);
int hr_device_register(struct hr_dev *hdev);
void hr_device_unregister(struct hr_dev *hdev);

/* These two sleep, and may come at any point in the life of @hdev. */
void hr_device_revoke(struct hr_dev *hdev);
void hr_device_stopped(struct hr_dev *hdev);

#endif
