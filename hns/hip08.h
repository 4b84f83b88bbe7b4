/* SPDX-License-Identifier: GPL-2.0 */
/* The errata that only HIP08 has. Each call does nothing on later devices. */
#ifndef HR_HIP08_H
#define HR_HIP08_H

#include <linux/minmax.h>
#include <linux/types.h>

struct hr_dev;

/*
 * For the sake of its RNR timer, HIP08's clock ticks a thousand times too fast.
 * Every other period has to be made that much longer.
 */
#define HR_HIP08_RNR_TIMER 1
#define HR_HIP08_TICKS_PER_US 1000
#define HR_HIP08_MAX_CQ_PERIOD 65
#define HR_HIP08_TIMEOUT_BIAS 10
#define HR_HIP08_MAX_TIMEOUT 20

static inline u8 hr_hip08_timeout(u8 timeout)
{
	return min_t(u8, timeout, HR_HIP08_MAX_TIMEOUT) + HR_HIP08_TIMEOUT_BIAS;
}

int hr_hip08_init(struct hr_dev *hdev);
void hr_hip08_cleanup(struct hr_dev *hdev);
void hr_hip08_settle_writes(struct hr_dev *hdev);
int hr_hip08_clear_congestion(struct hr_dev *hdev, u32 qpn);

#endif
