// SPDX-License-Identifier: GPL-2.0
/*
 * Queues are destroyed while their events fire. A handler that runs after its
 * queue has gone raises a warning (see objects.c), and KASAN sees the rest.
 */
#include "vt.h"

static int rounds(void)
{
	return vt.soak ? 3000 : 30;
}

static void dither(void)
{
	u32 time = vt_random(1000);

	if (time > 300)
		usleep_range(time - 300, time);
}

static atomic_t handled, late;

/* Dawdles, so that a destroy which does not wait for it is caught. */
static void slow_handler(struct ib_cq *cq, void *context)
{
	struct vt_events *events = context;

	atomic_inc(&events->completions);
	atomic_inc(&handled);
	mdelay(2);
	if (READ_ONCE(events->destroyed))
		atomic_inc(&late);
}

static void cq_while_it_interrupts(void)
{
	atomic_set(&handled, 0);
	atomic_set(&late, 0);
	for (int round = 0; round < rounds(); round++) {
		u32 vector = round % vt.dev->num_comp_vectors;
		struct ib_cq *cq = vt_ptr(vt_try_cq(64, vector, slow_handler));
		struct vt_qp *q =
			vt_qp(.scq = cq, .rcq = cq, .buf_size = SZ_4K);

		vt_move(q, IB_QPS_INIT);
		vt_recv(q, 1, 0, 8);
		vt_ok(ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
		vt_move(q, IB_QPS_ERR);
		if (round % 2)
			dither();
		else
			vt_wait(vt_notified(cq));
		vt_release(q->qp);
		vt_release(cq);
	}
	vt_settle();
	vt_ge(atomic_read(&handled), rounds() / 2);
	vt_eq(atomic_read(&late), 0);
}

/* Stands in for the RDMA core's poller of one CQ. */
static struct {
	int (*destroy_cq)(struct ib_cq *cq, struct ib_udata *udata);
	struct ib_cq *cq;
	bool started, ended, outlived;
} poller;

#define SLOW_POLL_MS 500

static void slow_poll_work(struct work_struct *work)
{
	WRITE_ONCE(poller.started, true);
	msleep(SLOW_POLL_MS);
	WRITE_ONCE(poller.ended, true);
}

/* As in the core's handler, the CQ is still in use after irq_poll_complete(). */
static int slow_poll_softirq(struct irq_poll *iop, int budget)
{
	irq_poll_complete(iop);
	WRITE_ONCE(poller.started, true);
	mdelay(SLOW_POLL_MS);
	WRITE_ONCE(poller.ended, true);
	return 0;
}

static void raise_event(struct work_struct *work)
{
	local_bh_disable();
	poller.cq->comp_handler(poller.cq, poller.cq->cq_context);
	local_bh_enable();
}

static DECLARE_WORK(event_work, raise_event);

/* Unlike vt_wait(), this may run outside the case's thread. It fails no case. */
static void wait_for_flag(const bool *flag)
{
	unsigned long deadline = jiffies + VT_TIMEOUT;

	while (!READ_ONCE(*flag) && time_before(jiffies, deadline))
		msleep(20);
}

static void start_poller(int cpu)
{
	schedule_work_on(cpu, &event_work);
	wait_for_flag(&poller.started);
}

/* ib_free_cq() calls this after it has cancelled the poller's work. */
static int destroy_under_poller(struct ib_cq *cq, struct ib_udata *udata)
{
	int err;

	if (cq != poller.cq)
		return poller.destroy_cq(cq, udata);

	if (cq->poll_ctx != IB_POLL_SOFTIRQ)
		start_poller(0);
	err = poller.destroy_cq(cq, udata);
	poller.outlived = !READ_ONCE(poller.ended);

	/* Keep the core from freeing a CQ that is still in use. */
	flush_work(&event_work);
	if (cq->poll_ctx != IB_POLL_SOFTIRQ)
		flush_work(&cq->work);
	wait_for_flag(&poller.ended);
	return err;
}

static long free_under_poller(void *object)
{
	struct ib_cq *cq = object;

	if (cq->poll_ctx == IB_POLL_SOFTIRQ) {
		cq->iop.poll = slow_poll_softirq;
		start_poller(1);
	} else {
		INIT_WORK(&cq->work, slow_poll_work);
	}

	vt.dev->ops.destroy_cq = destroy_under_poller;
	ib_free_cq(cq);
	vt.dev->ops.destroy_cq = poller.destroy_cq;
	return 0;
}

static void check_poller_is_awaited(enum ib_poll_context context)
{
	vt_context("poll context %d", context);
	memset(&poller, 0, sizeof(poller));
	poller.destroy_cq = vt.dev->ops.destroy_cq;
	poller.cq = vt_ptr(ib_alloc_cq(vt.dev, NULL, 64, 0, context));
	work_on_cpu(0, free_under_poller, poller.cq);
	vt_true(poller.ended);
	vt_true(!poller.outlived);
}

/* ib_free_cq() can miss a poller, so the driver has to wait for it. */
static void cq_while_the_core_polls(void)
{
	check_poller_is_awaited(IB_POLL_WORKQUEUE);
	check_poller_is_awaited(IB_POLL_UNBOUND_WORKQUEUE);
	/* Only another CPU can overtake a softirq. */
	if (cpu_online(1))
		check_poller_is_awaited(IB_POLL_SOFTIRQ);
}

static void srq_at_its_limit(void)
{
	for (int round = 0; round < rounds(); round++) {
		struct ib_srq *srq = vt_srq(64, 1);
		struct vt_pair p = vt_pair(.srq = srq, .buf_size = SZ_4K);
		struct ib_srq_attr attr = { .srq_limit = 1 };
		struct vt_wr w;

		vt_recv(p.b, 2, 0, 8);
		vt_ok(ib_modify_srq(srq, &attr, IB_SRQ_LIMIT));
		vt_wr_between(&w, IB_WR_SEND, 1, p, 0, 8);
		vt_post(p.a, &w);
		if (round % 8)
			dither();
		else
			vt_wait(vt_async(srq->srq_context,
					 IB_EVENT_SRQ_LIMIT_REACHED));
		vt_release(p.b->qp);
		vt_release(srq);
		vt_release(p.a->qp);
	}
	vt_probe(vt_pair());
}

static void qp_while_it_fails(void)
{
	for (int round = 0; round < rounds(); round++) {
		struct vt_pair p = vt_pair(.buf_size = SZ_4K);
		struct vt_wr w;

		vt_recv(p.b, 2, 0, 8);
		vt_wr_between(&w, IB_WR_RDMA_WRITE, 1, p, 0, 8);
		w.rdma.rkey = ib_inc_rkey(vt.rkey);
		vt_post(p.a, &w);
		if (round % 8)
			dither();
		else
			vt_wait(vt_async(p.b->qp->qp_context,
					 IB_EVENT_QP_ACCESS_ERR));
		vt_release(p.b->qp);
		vt_release(p.a->qp);
	}
	vt_probe(vt_pair());
}

/* Once destroy has returned, the device writes to that memory no more. */
static void qp_in_mid_transfer(void)
{
	for (int round = 0; round < 6; round++) {
		struct vt_pair p = vt_pair(.buf_size = SZ_512K);
		struct vt_qp *target = round % 2 ? p.a : p.b;
		struct vt_wr w;

		vt_fill(p.b->buf->cpu, SZ_512K);
		vt_wr_between(&w,
			      round % 2 ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE, 1,
			      p, 0, SZ_512K);
		for (int i = 0; i < 16; i++)
			vt_post(p.a, &w);
		dither();
		vt_release(target->qp);
		memset(target->buf->cpu, 0, SZ_512K);
		vt_settle();
		vt_true(!memchr_inv(target->buf->cpu, 0, SZ_512K));
		vt_release_since(p.a);
	}
}

/* A queue pair takes its own completions with it, and only those. */
static void check_purge(bool destroy)
{
	struct ib_cq *cq = vt_cq(64);
	struct vt_pair stays = vt_pair(.rcq = cq);
	struct vt_wr w;

	/* The entries to be moved straddle the ring's end in some round. */
	for (int round = 0; round < 5; round++) {
		struct vt_pair goes = vt_pair(.rcq = cq);
		u32 kept = 0;

		for (int id = 0; id < 30; id++) {
			bool keep = vt_random(2);
			struct vt_pair p = keep ? stays : goes;

			vt_recv(p.b, id, 0, 8);
			vt_wr_between(&w, IB_WR_SEND, id, p, 0, 8);
			vt_do(p.a, &w);
			kept |= (u32)keep << id;
		}
		vt_settle();
		if (destroy)
			vt_release(goes.b->qp);
		else
			vt_move(goes.b, IB_QPS_RESET);
		for (int id = 0; id < 30; id++)
			if (kept & BIT(id))
				vt_true(vt_done(cq, id).qp == stays.b->qp);
		vt_empty(cq);
	}
}

static void destroy_purges_cq(void)
{
	check_purge(true);
}

static void reset_purges_cq(void)
{
	check_purge(false);
}

/* Nothing of a queue pair's former life runs or completes in its next. */
static void reuse_after_reset(void)
{
	struct vt_pair p = vt_pair(.sges = 4);
	struct vt_wr w;

	for (int life = 0; life < 6; life++) {
		vt_context("life %d", life);
		for (int i = 0; i < 25 * life; i++)
			vt_probe(p);
		for (int id = 0; id < 10; id++) {
			vt_wr(&w, IB_WR_SEND, id);
			for (int i = 0; i < 4; i++)
				vt_wr_add(&w, p.a->buf, i, 1);
			vt_post(p.a, &w);
			vt_recv(p.a, id, 0, 8);
		}
		if (life % 2)
			vt_move(p.a, IB_QPS_ERR);
		vt_move(p.a, IB_QPS_RESET);
		vt_move(p.b, IB_QPS_RESET);
		p.a->attr.sq_psn = life << 16;
		p.b->attr.rq_psn = life << 16;
		vt_connect(p);
		vt_empty(p.a->rcq);
		vt_probe(p);
		vt_probe((struct vt_pair){ p.b, p.a });
	}
}

static const struct vt_case cases[] = {
	VT_CASE(cq_while_it_interrupts), VT_CASE(srq_at_its_limit),
	VT_CASE(qp_while_it_fails),	 VT_CASE(qp_in_mid_transfer),
	VT_CASE(destroy_purges_cq),	 VT_CASE(reset_purges_cq),
	VT_CASE(reuse_after_reset),	 VT_CASE(cq_while_the_core_polls),
};

VT_GROUP(lifetime, cases);
