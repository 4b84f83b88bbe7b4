/* SPDX-License-Identifier: GPL-2.0 */
/* The life of a queue pair's rings: set-up, changes of state, and flushing. */
#ifndef HR_FLUSH_H
#define HR_FLUSH_H

#include <rdma/ib_verbs.h>

struct hr_dev;
struct hr_qp;

/*
 * For every queue pair, a user's too, once it has a number, memory and record
 * doorbells, and before it is in hdev->qps.
 */
int hr_qp_rings_init(struct hr_qp *qp, struct ib_qp_init_attr *attr);
/* After it has left hdev->qps and the device. Not under qp->mutex. */
void hr_qp_rings_cleanup(struct hr_qp *qp);

/* A user's queue without a record doorbell: leave the device's index alone. */
#define HR_HEAD_UNKNOWN U32_MAX

/*
 * Under qp->mutex, before each command that moves @qp to the error state: ring
 * no more doorbells, and say how far the device has to flush.
 */
void hr_qp_rings_stop(struct hr_qp *qp, u32 *sq_head, u32 *rq_head);

/*
 * Under qp->mutex, after each successful modification. @mtu is in bytes. The
 * reset state empties the rings, and takes their entries out of the CQs.
 */
void hr_qp_rings_modified(struct hr_qp *qp, enum ib_qp_state state, u8 sl,
			  u32 mtu, u32 qkey);

/*
 * The device does not flush by itself. Have @qp moved to the error state soon,
 * through hr_qp_to_error(). In any context.
 */
void hr_qp_flush(struct hr_qp *qp);

/* The device has stopped: have software complete every kernel request. */
void hr_flush_all(struct hr_dev *hdev);

#endif /* HR_FLUSH_H */
