/* SPDX-License-Identifier: GPL-2.0 */
/* The port's counters, for "rdma statistic". HIP08 has none. */
#ifndef HR_STATS_H
#define HR_STATS_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops hr_stats_ops;

#endif
