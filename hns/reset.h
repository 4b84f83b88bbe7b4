/* SPDX-License-Identifier: GPL-2.0 */
/* The state machine behind resets, removal and flushing by software. */
#ifndef HR_RESET_H
#define HR_RESET_H

#include "dev.h"

int hr_reset_init(struct hr_dev *hdev);
void hr_reset_cleanup(struct hr_dev *hdev);

/* Move forward to @state, and wait for what entering it sets off. */
void hr_dev_enter(struct hr_dev *hdev, enum hr_dev_state state);

/* May a command be sent? Notices a reset that nobody has announced. */
bool hr_dev_in_service(struct hr_dev *hdev);

/* The device can no longer be trusted: have it reset. In any context. */
void hr_dev_fail(struct hr_dev *hdev, const char *why);

/* Once out of service: sleep until the device has let go of memory. */
void hr_dev_wait_stopped(struct hr_dev *hdev);

#endif
