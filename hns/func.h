/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HR_FUNC_H
#define HR_FUNC_H

struct hr_dev;

/* Call hr_func_stop() even if this fails. */
int hr_func_start(struct hr_dev *hdev);
/* Stops the device, if it was given any memory, and frees that. */
void hr_func_stop(struct hr_dev *hdev);

#endif
