// SPDX-License-Identifier: GPL-2.0
/*
 * The debugfs file "queues": a reading of every queue pair.
 *
 * A reader holds one queue pair at a time, as an event does, and through it its
 * CQs and SRQ. Thousands may share those, so each is looked at once a pass.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "reading.h"

/* The most unpolled entries of one CQ that are looked at. */
#define HR_COUNTED_CQES SZ_64K

/* What a pass has learned of a CQ, an SRQ, or a work queue's part in its CQ. */
struct hr_note {
	u32 tail; /* of a work queue: the slot that its oldest entry names */
	u32 count;
	bool error; /* one of its entries is */
};

struct hr_pass {
	struct hr_dev *hdev;
	struct xarray notes; /* by hr_note_key() */
	struct hr_reading reading;
	u32 unprinted; /* its queue pair, if it overflowed the page */
	union hr_scratch scratch;
};

static unsigned long hr_note_key(enum hr_trace_type type, u32 number)
{
	return (unsigned long)number << 2 | type;
}

/* Under qp->mutex, which a flush that block I/O waits for may need. */
static struct hr_note *hr_note_new(struct hr_pass *pass, unsigned long key,
				   u32 tail)
{
	struct hr_note *note = kzalloc(sizeof(*note), GFP_NOIO);

	if (!note || xa_insert(&pass->notes, key, note, GFP_NOIO)) {
		kfree(note);
		return NULL;
	}
	note->tail = tail;
	return note;
}

static void hr_pass_forget(struct hr_pass *pass)
{
	struct hr_note *note;
	unsigned long key;

	xa_for_each(&pass->notes, key, note)
		kfree(note);
	xa_destroy(&pass->notes);
	pass->unprinted = HR_UNREAD;
}

/* A user may write any number into its own CQ. */
static bool hr_completes_on(struct hr_dev *hdev, u32 qpn, bool recv,
			    const struct ib_cq *ibcq)
{
	struct hr_qp *qp;
	bool does;

	xa_lock_irq(&hdev->qps);
	qp = xa_load(&hdev->qps, qpn);
	does = qp && (recv ? qp->ibqp.recv_cq : qp->ibqp.send_cq) == ibcq;
	xa_unlock_irq(&hdev->qps);
	return does;
}

static int hr_note_cqe(struct hr_pass *pass, const struct ib_cq *ibcq,
		       const struct hr_cqe *cqe)
{
	u32 qpn = hr_get(cqe, HR_CQE_QPN), status = hr_get(cqe, HR_CQE_STATUS);
	bool recv = hr_get(cqe, HR_CQE_RECV);
	unsigned long key = hr_note_key(recv ? HR_TRACE_RQ : HR_TRACE_SQ, qpn);
	struct hr_note *note = xa_load(&pass->notes, key);

	if (!hr_completes_on(pass->hdev, qpn, recv, ibcq))
		return 0;

	note = note ?: hr_note_new(pass, key, hr_get(cqe, HR_CQE_WQE_INDEX));
	if (!note)
		return -ENOMEM;

	note->count++;
	note->error |= status && status != HR_WC_WR_FLUSH_ERR;
	return 0;
}

static int hr_note_cqes(struct hr_pass *pass, struct ib_cq *ibcq,
			struct hr_note *note)
{
	const struct hr_view cq = hr_view_cq(ibcq);
	u32 most = min_t(u32, cq.ring->depth, HR_COUNTED_CQES);
	u32 run = min_t(u32, most, sizeof(pass->scratch) >> cq.ring->shift);
	int err = 0;

	for (; !err && note->count < most; note->count++) {
		u32 at = note->tail + note->count, n = note->count % run;
		struct hr_cqe *cqe = hr_scratch_cqe(&pass->scratch, &cq, n);

		if (!n) {
			cond_resched();
			err = hr_view_read(&cq, &pass->scratch, at, run);
		}
		if (err ||
		    hr_get(cqe, HR_CQE_OWNER) != hr_ring_owner(cq.ring, at))
			break;
		err = hr_note_cqe(pass, ibcq, cqe);
	}
	return err;
}

static u32 hr_cq_tail(struct hr_dev *hdev, struct hr_cq *cq)
{
	u32 tail = READ_ONCE(cq->ring.tail);
	struct hr_cqc cqc;

	if (!cq->mtr.umem || hr_user_record(&cq->db, &tail))
		return tail & HR_FIELD_MAX(HR_CQC_TAIL);
	if (hr_mbox_query(hdev, HR_MBOX_QUERY_CQC, cq->cqn, &cqc, sizeof(cqc)))
		return HR_UNREAD;
	return hr_get(&cqc, HR_CQC_TAIL);
}

/* Returns the queue's own note, which is NULL if it has no entry; or an error. */
static struct hr_note *hr_read_cq(struct hr_pass *pass, struct hr_qp *qp,
				  enum hr_trace_type type)
{
	bool recv = type == HR_TRACE_RQ;
	struct hr_seen_queue *q = recv ? &pass->reading.rq : &pass->reading.sq;
	struct ib_cq *ibcq = recv ? qp->ibqp.recv_cq : qp->ibqp.send_cq;
	struct hr_note *all, *own;
	unsigned long key;
	int err;

	if (!ibcq)
		return NULL;

	key = hr_note_key(HR_TRACE_CQ, to_hr_cq(ibcq)->cqn);
	all = xa_load(&pass->notes, key);
	if (!all) {
		all = hr_note_new(pass, key,
				  hr_cq_tail(pass->hdev, to_hr_cq(ibcq)));
		if (!all)
			return ERR_PTR(-ENOMEM);

		err = all->tail == HR_UNREAD ? 0 :
					       hr_note_cqes(pass, ibcq, all);
		if (err)
			return ERR_PTR(err);
	}
	if (all->tail == HR_UNREAD)
		return NULL;

	own = xa_load(&pass->notes, hr_note_key(type, qp->qpn));
	q->cq_polled = all->tail;
	q->cq_waiting = all->count;
	q->waiting = own ? own->count : 0;
	return own;
}

static int hr_read_srq(struct hr_pass *pass, struct hr_srq *srq)
{
	unsigned long key = hr_note_key(HR_TRACE_SRQ, srq->srqn);
	struct hr_note *note = xa_load(&pass->notes, key);
	struct hr_seen_queue *rq = &pass->reading.rq;
	struct hr_srqc ctx;
	u32 head;

	rq->depth = srq->ring.ring.depth;
	if (!note) {
		if (hr_mbox_query(pass->hdev, HR_MBOX_QUERY_SRQC, srq->srqn,
				  &ctx, sizeof(ctx)))
			return 0;

		note = hr_note_new(pass, key, hr_get(&ctx, HR_SRQC_TAIL));
		if (!note)
			return -ENOMEM;

		head = hr_get(&ctx, HR_SRQC_HEAD);
		hr_user_record(&srq->db, &head);
		note->count = head - note->tail;
	}
	rq->done = note->tail;
	rq->head = (note->tail + note->count) & U16_MAX;
	return 0;
}

/* From the oldest that somebody is waiting for, if there is one. */
static void hr_read_oldest(struct hr_reading *r, struct hr_qp *qp,
			   const struct hr_note *unpolled)
{
	const struct hr_seen_queue *sq = &r->sq;

	if (hr_unfinished(sq))
		hr_read_sends(r, qp, sq->head - hr_unfinished(sq));
	else if (sq->polled != HR_UNREAD)
		hr_read_sends(r, qp, sq->polled);
	else if (unpolled)
		hr_read_sends(r, qp, hr_seq_of(sq, unpolled->tail));
	else if (sq->unsignaled == sq->depth)
		hr_read_sends(r, qp, sq->head - sq->depth);
}

static int hr_read_qp(struct hr_pass *pass, struct hr_qp *qp)
{
	struct hr_reading *r = &pass->reading;
	struct hr_note *sends, *receives;

	hr_read_start(r, qp);
	if (qp->state == IB_QPS_RESET)
		return 0;

	hr_read_context(r, qp);
	sends = hr_read_cq(pass, qp, HR_TRACE_SQ);
	receives = hr_read_cq(pass, qp, HR_TRACE_RQ);
	if (IS_ERR(sends) || IS_ERR(receives))
		return PTR_ERR(IS_ERR(sends) ? sends : receives);

	hr_read_unsignaled(r, qp, &pass->scratch);
	hr_read_oldest(r, qp, sends);

	/* A program that has stopped polling tells the driver of no error. */
	if ((sends && sends->error) || (receives && receives->error))
		hr_failure_check(qp, true);
	return qp->ibqp.srq ? hr_read_srq(pass, to_hr_srq(qp->ibqp.srq)) : 0;
}

static int hr_queues_show(struct seq_file *m, void *item)
{
	struct hr_pass *pass = m->private;
	struct hr_qp *qp = item;
	int err;

	if (qp->loopback)
		return SEQ_SKIP;

	if (pass->unprinted != qp->qpn) {
		pass->unprinted = HR_UNREAD;
		err = mutex_lock_killable(&qp->mutex);
		if (err)
			return err;

		err = hr_read_qp(pass, qp);
		mutex_unlock(&qp->mutex);
		if (err)
			return err;
	}
	hr_reading_print(m, &pass->reading);
	pass->unprinted = seq_has_overflowed(m) ? qp->qpn : HR_UNREAD;
	return 0;
}

/* The position is a queue pair's number. */
static void *hr_queues_start(struct seq_file *m, loff_t *pos)
{
	struct hr_pass *pass = m->private;
	unsigned long qpn = *pos;
	struct hr_qp *qp;

	if (!qpn)
		hr_pass_forget(pass);

	qp = hr_qp_get_next(pass->hdev, &qpn);
	if (qp)
		*pos = qpn;
	return qp;
}

static void hr_queues_stop(struct seq_file *m, void *item)
{
	struct hr_qp *qp = item;

	if (qp)
		hr_ref_put(&qp->ref);
}

static void *hr_queues_next(struct seq_file *m, void *item, loff_t *pos)
{
	hr_queues_stop(m, item);
	++*pos;
	return hr_queues_start(m, pos);
}

static const struct seq_operations hr_queues_ops = {
	.start = hr_queues_start,
	.next = hr_queues_next,
	.stop = hr_queues_stop,
	.show = hr_queues_show,
};

static int hr_queues_open(struct inode *inode, struct file *file)
{
	struct hr_pass *pass =
		__seq_open_private(file, &hr_queues_ops, sizeof(*pass));

	if (!pass)
		return -ENOMEM;

	pass->hdev = inode->i_private;
	xa_init(&pass->notes);
	return 0;
}

/* The device may be gone by now. */
static int hr_queues_release(struct inode *inode, struct file *file)
{
	struct seq_file *m = file->private_data;

	hr_pass_forget(m->private);
	return seq_release_private(inode, file);
}

static const struct file_operations hr_queues_fops = {
	.owner = THIS_MODULE,
	.open = hr_queues_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = hr_queues_release,
};

void hr_inspect_init(struct hr_dev *hdev)
{
	hdev->verbs->queues_file = debugfs_create_file(
		"queues", 0400, hdev->nic->debugfs, hdev, &hr_queues_fops);
}

/* Waits for each read that is under way. A later one fails. */
void hr_inspect_cleanup(struct hr_dev *hdev)
{
	debugfs_remove(hdev->verbs->queues_file);
}
