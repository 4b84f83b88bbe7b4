// SPDX-License-Identifier: GPL-2.0
/*
 * A device's debugfs files: "queues", with a dump of every queue pair, "srqs",
 * "regions" and "sw_stat".
 *
 * A reader of "queues" holds a reference on one queue pair at a time, which
 * also keeps its CQs and its SRQ. Thousands of queue pairs may share those, so
 * each is read only once for the whole file.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "core/core.h"
#include "debug.h"

/* The most unpolled entries of one CQ that are looked at. */
#define HR_COUNTED_CQES SZ_64K

/*
 * What the reader has found in a CQ or an SRQ, or of one work queue in its CQ.
 */
struct hr_queue_count {
	u32 tail; /* of a work queue: the slot that its oldest entry names */
	u32 count;
	bool error; /* one of its entries has an error status */
	u32 armed; /* of a CQ: see cq_armed in struct hr_queue_dump */
};

struct hr_queues_reader {
	struct hr_dev *hdev;
	struct xarray counts; /* by hr_count_key() */
	struct hr_qp_dump dump;
	/* the dump's queue pair, if its text overflowed the page */
	u32 unprinted;
	union hr_scratch scratch;
};

static unsigned long hr_count_key(enum hr_trace_type type, u32 number)
{
	return (unsigned long)number << 2 | type;
}

/*
 * GFP_NOIO, because block I/O may be waiting for a flush that needs qp->mutex.
 */
static struct hr_queue_count *hr_count_new(struct hr_queues_reader *reader,
					   unsigned long key, u32 tail)
{
	struct hr_queue_count *found = kzalloc(sizeof(*found), GFP_NOIO);

	if (!found || xa_insert(&reader->counts, key, found, GFP_NOIO)) {
		kfree(found);
		return NULL;
	}
	found->tail = tail;
	return found;
}

static void hr_reader_reset(struct hr_queues_reader *reader)
{
	struct hr_queue_count *found;
	unsigned long key;

	xa_for_each(&reader->counts, key, found)
		kfree(found);
	xa_destroy(&reader->counts);
	reader->unprinted = HR_UNKNOWN;
}

/*
 * Checks a CQE's queue pair number, since a user can write anything into its
 * own CQ.
 */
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

static int hr_count_cqe(struct hr_queues_reader *reader,
			const struct ib_cq *ibcq, const struct hr_cqe *cqe)
{
	u32 qpn = hr_get(cqe, HR_CQE_QPN), status = hr_get(cqe, HR_CQE_STATUS);
	bool recv = hr_get(cqe, HR_CQE_RECV);
	unsigned long key = hr_count_key(recv ? HR_TRACE_RQ : HR_TRACE_SQ, qpn);
	struct hr_queue_count *found = xa_load(&reader->counts, key);

	if (!hr_completes_on(reader->hdev, qpn, recv, ibcq))
		return 0;

	found = found ?:
			hr_count_new(reader, key,
				     hr_get(cqe, HR_CQE_WQE_INDEX));
	if (!found)
		return -ENOMEM;

	found->count++;
	found->error |= status && status != HR_WC_WR_FLUSH_ERR;
	return 0;
}

static int hr_count_cqes(struct hr_queues_reader *reader, struct ib_cq *ibcq,
			 struct hr_queue_count *found)
{
	const struct hr_ring_view cq = hr_view_cq(ibcq);
	u32 most = min_t(u32, cq.ring->depth, HR_COUNTED_CQES);
	u32 run = min_t(u32, most, sizeof(reader->scratch) >> cq.ring->shift);
	int err = 0;

	for (; !err && found->count < most; found->count++) {
		u32 at = found->tail + found->count, n = found->count % run;
		struct hr_cqe *cqe = hr_scratch_cqe(&reader->scratch, &cq, n);

		if (!n) {
			cond_resched();
			err = hr_view_read(&cq, &reader->scratch, at, run);
		}
		if (err ||
		    hr_get(cqe, HR_CQE_OWNER) != hr_ring_owner(cq.ring, at))
			break;
		err = hr_count_cqe(reader, ibcq, cqe);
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
		return HR_UNKNOWN;
	return hr_get(&cqc, HR_CQC_TAIL);
}

/*
 * libhns arms a CQ without the kernel, so only the device knows. The RDMA core
 * gives a user's CQ a context only if it has a completion channel.
 */
static u32 hr_cq_armed(struct hr_dev *hdev, struct ib_cq *ibcq)
{
	struct hr_cqc cqc;

	if (!ibcq->uobject || !ibcq->cq_context ||
	    hr_mbox_query(hdev, HR_MBOX_QUERY_CQC, to_hr_cq(ibcq)->cqn, &cqc,
			  sizeof(cqc)))
		return HR_UNKNOWN;
	return !!hr_get(&cqc, HR_CQC_ARM_STATE);
}

static void hr_dump_arming(struct hr_queue_dump *q, struct ib_cq *ibcq,
			   u32 armed)
{
	/* The RDMA core's own structure begins with this one. */
	const struct ib_uobject *uobject = (const void *)ibcq->uobject;

	q->cq_armed = armed;
	if (armed == HR_UNKNOWN)
		return;

	q->cq_events = READ_ONCE(to_hr_cq(ibcq)->ring.arm_sn) - 1;
	q->cq_handle = uobject->user_handle;
}

/*
 * Returns what the queue has in its CQ, NULL if it has nothing there, or an
 * error.
 */
static struct hr_queue_count *hr_dump_cq(struct hr_queues_reader *reader,
					 struct hr_qp *qp,
					 enum hr_trace_type type)
{
	bool recv = type == HR_TRACE_RQ;
	struct hr_queue_dump *q = recv ? &reader->dump.rq : &reader->dump.sq;
	struct ib_cq *ibcq = recv ? qp->ibqp.recv_cq : qp->ibqp.send_cq;
	struct hr_queue_count *all, *own;
	unsigned long key;
	int err;

	if (!ibcq)
		return NULL;

	key = hr_count_key(HR_TRACE_CQ, to_hr_cq(ibcq)->cqn);
	all = xa_load(&reader->counts, key);
	if (!all) {
		all = hr_count_new(reader, key,
				   hr_cq_tail(reader->hdev, to_hr_cq(ibcq)));
		if (!all)
			return ERR_PTR(-ENOMEM);

		err = all->tail == HR_UNKNOWN ?
			      0 :
			      hr_count_cqes(reader, ibcq, all);
		if (err)
			return ERR_PTR(err);

		all->armed = all->count ? hr_cq_armed(reader->hdev, ibcq) :
					  HR_UNKNOWN;
	}
	if (all->tail == HR_UNKNOWN)
		return NULL;

	own = xa_load(&reader->counts, hr_count_key(type, qp->qpn));
	q->cq_polled = all->tail;
	q->cq_waiting = all->count;
	q->waiting = own ? own->count : 0;
	hr_dump_arming(q, ibcq, all->armed);
	return own;
}

static int hr_read_srq(struct hr_srq *srq, u32 *head, u32 *tail)
{
	struct hr_srqc ctx;
	int err;

	err = hr_mbox_query(to_hr_dev(srq->ibsrq.device), HR_MBOX_QUERY_SRQC,
			    srq->srqn, &ctx, sizeof(ctx));
	if (err)
		return err;

	*tail = hr_get(&ctx, HR_SRQC_TAIL);
	*head = hr_get(&ctx, HR_SRQC_HEAD);
	hr_user_record(&srq->db, head);
	return 0;
}

static int hr_dump_srq(struct hr_queues_reader *reader, struct hr_srq *srq)
{
	unsigned long key = hr_count_key(HR_TRACE_SRQ, srq->srqn);
	struct hr_queue_count *found = xa_load(&reader->counts, key);
	struct hr_queue_dump *rq = &reader->dump.rq;
	u32 head, tail;

	rq->depth = srq->ring.ring.depth;
	if (!found) {
		if (hr_read_srq(srq, &head, &tail))
			return 0;

		found = hr_count_new(reader, key, tail);
		if (!found)
			return -ENOMEM;

		found->count = head - tail;
	}
	rq->done = found->tail;
	rq->head = (found->tail + found->count) & U16_MAX;
	return 0;
}

/*
 * Dumps the sends from the oldest one that is unfinished or unpolled, if there
 * is one.
 */
static void hr_dump_oldest(struct hr_qp_dump *dump, struct hr_qp *qp,
			   const struct hr_queue_count *unpolled)
{
	const struct hr_queue_dump *sq = &dump->sq;

	if (hr_unfinished(sq))
		hr_dump_sends(dump, qp, sq->head - hr_unfinished(sq));
	else if (sq->polled != HR_UNKNOWN)
		hr_dump_sends(dump, qp, sq->polled);
	else if (unpolled)
		hr_dump_sends(dump, qp, hr_seq_of(sq, unpolled->tail));
	else if (sq->unsignaled == sq->depth)
		hr_dump_sends(dump, qp, sq->head - sq->depth);
}

static int hr_dump_qp(struct hr_queues_reader *reader, struct hr_qp *qp)
{
	struct hr_qp_dump *dump = &reader->dump;
	struct hr_queue_count *sends, *receives;

	hr_dump_start(dump, qp);
	if (qp->state == IB_QPS_RESET)
		return 0;

	hr_dump_context(dump, qp);
	sends = hr_dump_cq(reader, qp, HR_TRACE_SQ);
	receives = hr_dump_cq(reader, qp, HR_TRACE_RQ);
	if (IS_ERR(sends) || IS_ERR(receives))
		return PTR_ERR(IS_ERR(sends) ? sends : receives);

	hr_dump_unsignaled(dump, qp, &reader->scratch);
	hr_dump_oldest(dump, qp, sends);

	/*
	 * The driver learns of a program's error only when the program polls
	 * it, so look now.
	 */
	if ((sends && sends->error) || (receives && receives->error))
		hr_errlog_check(qp, true);
	return qp->ibqp.srq ? hr_dump_srq(reader, to_hr_srq(qp->ibqp.srq)) : 0;
}

static int hr_queues_show(struct seq_file *m, void *item)
{
	struct hr_queues_reader *reader = m->private;
	struct hr_qp *qp = item;
	int err;

	if (qp->loopback)
		return SEQ_SKIP;

	if (reader->unprinted != qp->qpn) {
		reader->unprinted = HR_UNKNOWN;
		err = mutex_lock_killable(&qp->mutex);
		if (err)
			return err;

		err = hr_dump_qp(reader, qp);
		mutex_unlock(&qp->mutex);
		if (err)
			return err;
	}
	hr_dump_print(m, &reader->dump);
	reader->unprinted = seq_has_overflowed(m) ? qp->qpn : HR_UNKNOWN;
	return 0;
}

/* The position is a queue pair's number. */
static void *hr_queues_start(struct seq_file *m, loff_t *pos)
{
	struct hr_queues_reader *reader = m->private;
	unsigned long qpn = *pos;
	struct hr_qp *qp;

	if (!qpn)
		hr_reader_reset(reader);

	qp = hr_qp_get_next(reader->hdev, &qpn);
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
	struct hr_queues_reader *reader =
		__seq_open_private(file, &hr_queues_ops, sizeof(*reader));

	if (!reader)
		return -ENOMEM;

	reader->hdev = inode->i_private;
	xa_init(&reader->counts);
	return 0;
}

/* The device may be gone by now. */
static int hr_queues_release(struct inode *inode, struct file *file)
{
	struct seq_file *m = file->private_data;

	hr_reader_reset(m->private);
	return seq_release_private(inode, file);
}

static const struct file_operations hr_queues_fops = {
	.owner = THIS_MODULE,
	.open = hr_queues_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = hr_queues_release,
};

static void hr_print_srq(struct seq_file *m, struct hr_srq *srq)
{
	struct task_struct *task = srq->ibsrq.pd->res.task;
	u32 head, tail;

	if (hr_read_srq(srq, &head, &tail))
		return;

	seq_printf(m, "srq: srqn=0x%x pid=%d depth=%u head=%u done=%u\n",
		   srq->srqn, task ? task_tgid_nr(task) : 0,
		   srq->ring.ring.depth, head & U16_MAX, tail);
}

/* The XRC SRQs, which belong to no queue pair. */
static int hr_srqs_show(struct seq_file *m, void *unused)
{
	unsigned long srqn;
	struct hr_srq *srq;

	for (srqn = 0; (srq = hr_srq_get_next(m->private, &srqn)); srqn++) {
		if (srq->ibsrq.srq_type == IB_SRQT_XRC)
			hr_print_srq(m, srq);
		hr_ref_put(&srq->ref);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(hr_srqs);

/*
 * Each user's region, with the first page that it has pinned. A reader can
 * compare that with the page that the process now has at the same address.
 */
static int hr_regions_show(struct seq_file *m, void *item)
{
	struct hr_mr *mr = item;
	struct ib_umem *umem = mr->attrs.mtr.umem;

	/* After an exit or an exec, the PID no longer leads to this memory. */
	if (umem && atomic_read(&umem->owning_mm->mm_users))
		seq_printf(
			m,
			"region: key=0x%x pid=%d va=0x%lx len=%zu pfn=0x%lx\n",
			mr->ibmr.lkey, mr->attrs.pid, umem->address,
			umem->length,
			page_to_pfn(sg_page(hr_umem_pages(umem))));
	return 0;
}

/* The position is a region's index. */
static void *hr_regions_find(struct seq_file *m, loff_t *pos)
{
	struct hr_dev *hdev = m->private;
	unsigned long index = *pos;
	void *mr =
		xa_find(&hdev->verbs->regions, &index, ULONG_MAX, XA_PRESENT);

	if (mr)
		*pos = index;
	return mr;
}

static void *hr_regions_start(struct seq_file *m, loff_t *pos)
{
	struct hr_dev *hdev = m->private;

	mutex_lock(&hdev->verbs->regions_lock);
	return hr_regions_find(m, pos);
}

static void *hr_regions_next(struct seq_file *m, void *item, loff_t *pos)
{
	++*pos;
	return hr_regions_find(m, pos);
}

static void hr_regions_stop(struct seq_file *m, void *item)
{
	struct hr_dev *hdev = m->private;

	mutex_unlock(&hdev->verbs->regions_lock);
}

static const struct seq_operations hr_regions_sops = {
	.start = hr_regions_start,
	.next = hr_regions_next,
	.stop = hr_regions_stop,
	.show = hr_regions_show,
};
DEFINE_SEQ_ATTRIBUTE(hr_regions);

void hr_queues_file_init(struct hr_dev *hdev)
{
	struct dentry *dir = hdev->nic->debugfs;
	struct hr_verbs *verbs = hdev->verbs;

	verbs->queues_file =
		debugfs_create_file("queues", 0400, dir, hdev, &hr_queues_fops);
	verbs->srqs_file =
		debugfs_create_file("srqs", 0400, dir, hdev, &hr_srqs_fops);
	verbs->regions_file = debugfs_create_file("regions", 0400, dir, hdev,
						  &hr_regions_fops);
}

/* Waits for each read that is under way. A later one fails. */
void hr_queues_file_cleanup(struct hr_dev *hdev)
{
	debugfs_remove(hdev->verbs->regions_file);
	debugfs_remove(hdev->verbs->srqs_file);
	debugfs_remove(hdev->verbs->queues_file);
}

/* Software counters, with mainline's names */

static const char *const hr_sw_stat_names[HR_SW_STATS] = {
	[HR_STAT_AEQE] = "aeqe",
	[HR_STAT_CEQE] = "ceqe",
	[HR_STAT_CMD] = "cmds",
	[HR_STAT_CMD_ERR] = "cmds_err",
	[HR_STAT_MBOX_POSTED] = "posted_mbx",
	[HR_STAT_MBOX_POLLED] = "polled_mbx",
	[HR_STAT_MBOX_EVENT] = "mbx_event",
	[HR_STAT_CREATE_QP_ERR] = "qp_create_err",
	[HR_STAT_MODIFY_QP_ERR] = "qp_modify_err",
	[HR_STAT_CREATE_CQ_ERR] = "cq_create_err",
	[HR_STAT_MODIFY_CQ_ERR] = "cq_modify_err",
	[HR_STAT_CREATE_SRQ_ERR] = "srq_create_err",
	[HR_STAT_MODIFY_SRQ_ERR] = "srq_modify_err",
	[HR_STAT_ALLOC_XRCD_ERR] = "xrcd_alloc_err",
	[HR_STAT_REG_MR_ERR] = "mr_reg_err",
	[HR_STAT_REREG_MR_ERR] = "mr_rereg_err",
	[HR_STAT_CREATE_AH_ERR] = "ah_create_err",
	[HR_STAT_MMAP_ERR] = "mmap_err",
	[HR_STAT_ALLOC_UCONTEXT_ERR] = "uctx_alloc_err",
};

static int hr_sw_stat_show(struct seq_file *seq, void *unused)
{
	struct hr_dev *hdev = seq->private;
	enum hr_sw_stat i;

	for (i = 0; i < HR_SW_STATS; i++)
		seq_printf(seq, "%-20s --- %lu\n", hr_sw_stat_names[i],
			   i == HR_STAT_CEQE ?
				   hr_eq_completion_events(hdev) :
				   atomic_long_read(&hdev->sw_stats[i]));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(hr_sw_stat);

int hr_sw_stat_init(struct hr_dev *hdev)
{
	hdev->sw_stat_dir = debugfs_create_dir("sw_stat", hdev->nic->debugfs);
	debugfs_create_file("sw_stat", 0400, hdev->sw_stat_dir, hdev,
			    &hr_sw_stat_fops);
	return 0;
}

void hr_sw_stat_cleanup(struct hr_dev *hdev)
{
	debugfs_remove_recursive(hdev->sw_stat_dir);
}
