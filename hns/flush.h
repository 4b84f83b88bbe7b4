/* SPDX-License-Identifier: GPL-2.0 */
/* Ending the requests of a queue pair that has failed, or whose device has. */
#ifndef HR_FLUSH_H
#define HR_FLUSH_H

struct hr_dev;
struct hr_qp;

void hr_flush_init(struct hr_qp *qp);
/* Drops a flush that was asked for and has not begun. Under qp->mutex. */
void hr_flush_forget(struct hr_qp *qp);

/*
 * The device does not flush by itself. Have @qp moved to the error state soon,
 * through hr_qp_to_error(). In any context.
 */
void hr_qp_flush(struct hr_qp *qp);

/* The device has stopped: have software complete every kernel request. */
void hr_flush_all(struct hr_dev *hdev);

#endif /* HR_FLUSH_H */
