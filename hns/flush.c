// SPDX-License-Identifier: GPL-2.0
/*
 * Erratum: in the error state the device neither flushes by itself nor hears
 * doorbells. It flushes up to the producer indices in a command that moves the
 * queue pair to that state, so each later post needs the command again.
 * Commands sleep and posts may not, hence the work item.
 *
 * A stopped device takes the same course. Its commands do nothing, poll.c
 * makes up the completions, and the work item raises the events.
 */
#include "cq_ring.h"
#include "flush.h"
#include "qp.h"
#include "qp_rings.h"

enum {
	HR_FLUSH_WANTED,
	HR_FLUSH_LAST_WQE_SENT,
};

static void hr_raise_stopped(struct hr_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;
	struct ib_event event = {
		.device = ibqp->device,
		.element.qp = ibqp,
		.event = IB_EVENT_QP_LAST_WQE_REACHED,
	};

	if (hr_wq_attached(&qp->sq.wq))
		hr_cq_wake(hr_wq_cq(&qp->sq.wq));
	if (hr_wq_attached(&qp->rq.wq))
		hr_cq_wake(hr_wq_cq(&qp->rq.wq));

	/* Draining a queue pair that has an SRQ waits for this. */
	if (qp->rq.wq.srq && ibqp->event_handler &&
	    !test_and_set_bit(HR_FLUSH_LAST_WQE_SENT, &qp->flush.flags))
		ibqp->event_handler(&event, ibqp->qp_context);
}

static void hr_flush_work(struct work_struct *work)
{
	struct hr_qp *qp = container_of(work, struct hr_qp, flush.work);

	mutex_lock(&qp->mutex);
	if (test_and_clear_bit(HR_FLUSH_WANTED, &qp->flush.flags))
		hr_qp_to_error(qp);
	mutex_unlock(&qp->mutex);

	if (hr_dev_stopped(qp->sq.wq.hdev))
		hr_raise_stopped(qp);
}

void hr_flush_init(struct hr_qp *qp)
{
	INIT_WORK(&qp->flush.work, hr_flush_work);
}

void hr_flush_forget(struct hr_qp *qp)
{
	clear_bit(HR_FLUSH_WANTED, &qp->flush.flags);
}

void hr_qp_flush(struct hr_qp *qp)
{
	set_bit(HR_FLUSH_WANTED, &qp->flush.flags);
	queue_work(qp->sq.wq.hdev->wq, &qp->flush.work);
}

void hr_flush_all(struct hr_dev *hdev)
{
	unsigned long qpn = 0;
	struct hr_qp *qp;

	do {
		xa_lock_irq(&hdev->qps);
		qp = xa_find(&hdev->qps, &qpn, ULONG_MAX, XA_PRESENT);
		if (qp &&
		    (hr_wq_attached(&qp->sq.wq) || hr_wq_attached(&qp->rq.wq)))
			hr_qp_flush(qp);
		xa_unlock_irq(&hdev->qps);

		qpn++;
		cond_resched();
	} while (qp);
}
