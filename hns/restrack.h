/* SPDX-License-Identifier: GPL-2.0 */
/* What "rdma resource show" prints with -dd, and the contexts behind -r. */
#ifndef HR_RESTRACK_H
#define HR_RESTRACK_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops hr_restrack_ops;

#endif
