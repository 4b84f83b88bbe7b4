/* SPDX-License-Identifier: GPL-2.0 */
/* What a CQ does for the queues that complete on it. */
#ifndef HR_POLL_H
#define HR_POLL_H

#include "wq.h"

/* From now on, completions that name @wq are believed. */
int hr_cq_attach(struct hr_cq_ring *cq, struct hr_wq *wq);
/* Afterwards the CQ holds no entry for @wq, and no pointer to it. May sleep. */
void hr_cq_detach(struct hr_cq_ring *cq, struct hr_wq *wq);
/* Forgets the requests and completions of @wq, which is closed to posts. */
void hr_cq_restart(struct hr_cq_ring *cq, struct hr_wq *wq);
/* The device has stopped: raise an event in its place, if one is due. */
void hr_cq_wake(struct hr_cq_ring *cq);

enum ib_wc_status hr_cqe_status(const struct hr_cqe *cqe);

#endif /* HR_POLL_H */
