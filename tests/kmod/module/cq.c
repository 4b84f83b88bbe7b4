// SPDX-License-Identifier: GPL-2.0
/* Polling completion queues, and when they interrupt. */
#include "vt.h"

/* Returns once b's receive has its completion, which is left in the CQ. */
static void deliver(struct vt_pair p, u64 id, unsigned int flags)
{
	struct vt_wr w;

	vt_recv(p.b, id, 0, 64);
	vt_wr_between(&w, IB_WR_SEND, id, p, 0, 64);
	w.wr.send_flags |= flags;
	vt_do(p.a, &w);
}

static void expect_events(struct ib_cq *cq, int count)
{
	vt_wait(vt_notified(cq) >= count);
	vt_settle();
	vt_eq(vt_notified(cq), count);
}

static void arming(void)
{
	struct vt_pair p = vt_pair();
	struct ib_cq *cq = p.b->rcq;

	deliver(p, 1, 0);
	vt_done(cq, 1);
	expect_events(cq, 0);
	for (int i = 1; i <= 20; i++) {
		vt_ok(ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
		deliver(p, 1, 0);
		vt_wait(vt_notified(cq) >= i);
		deliver(p, 2, 0);
		vt_done(cq, 1);
		vt_done(cq, 2);
	}
	expect_events(cq, 20);
}

static void solicited_only(void)
{
	struct vt_pair p = vt_pair();
	struct ib_cq *cq = p.b->rcq;

	vt_ok(ib_req_notify_cq(cq, IB_CQ_SOLICITED));
	deliver(p, 1, 0);
	vt_done(cq, 1);
	expect_events(cq, 0);
	deliver(p, 2, IB_SEND_SOLICITED);
	expect_events(cq, 1);
	vt_done(cq, 2);

	/* A failure counts as solicited. */
	vt_ok(ib_req_notify_cq(cq, IB_CQ_SOLICITED));
	vt_recv(p.b, 3, 0, 64);
	vt_move(p.b, IB_QPS_ERR);
	expect_events(cq, 2);
	vt_expect(cq, 3, IB_WC_WR_FLUSH_ERR);
}

/* A completion that precedes the arming is reported, or interrupts. */
static void missed_event(void)
{
	const int flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct vt_pair p = vt_pair();
	int missed;

	deliver(p, 1, 0);
	vt_settle();
	missed = ib_req_notify_cq(p.b->rcq, flags);
	vt_ge(missed, 0);
	if (!missed)
		expect_events(p.b->rcq, 1);
	vt_done(p.b->rcq, 1);
}

static void every_vector(void)
{
	vt_ge(vt.dev->num_comp_vectors, 1);
	for (int vector = 0; vector < vt.dev->num_comp_vectors; vector++) {
		struct ib_cq *cq = vt_ptr(vt_try_cq(64, vector, NULL));
		struct vt_pair p = vt_pair(.rcq = cq);

		vt_context("vector %d", vector);
		vt_ok(ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
		deliver(p, 1, 0);
		vt_wait(vt_notified(cq));
		vt_release_since(cq);
	}
}

/* The period ends the wait for a count that is never reached. */
static void moderated(void)
{
	const struct ib_cq_caps *caps = &vt.dev->attrs.cq_caps;
	struct vt_pair p = vt_pair();
	struct ib_cq *cq = p.b->rcq;

	vt_require(caps->max_cq_moderation_count, "CQ moderation");
	for (int i = 1; i <= 2; i++) {
		vt_ok(rdma_set_cq_moderation(
			cq, i == 1 ? caps->max_cq_moderation_count : 0,
			i == 1 ? caps->max_cq_moderation_period : 0));
		vt_ok(ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
		deliver(p, i, 0);
		expect_events(cq, i);
		vt_done(cq, i);
	}
}

/* Each completion names its own queue pair, however they are batched. */
static void batches(void)
{
	struct ib_wc *wc = vt_alloc(8 * sizeof(*wc));
	struct ib_cq *cq = vt_cq(128);
	struct vt_pair p[3];
	int owner[60], got;

	for (int i = 0; i < ARRAY_SIZE(p); i++)
		p[i] = vt_pair(.rcq = cq);
	for (int i = 0; i < ARRAY_SIZE(owner); i++) {
		owner[i] = vt_random(ARRAY_SIZE(p));
		deliver(p[owner[i]], i, 0);
	}
	vt_eq(ib_poll_cq(cq, 0, wc), 0);
	for (int i = 0, batch = 1; i < ARRAY_SIZE(owner);
	     batch = batch % 7 + 1) {
		memset(wc, VT_BLANK, 8 * sizeof(*wc));
		vt_wait((got = ib_poll_cq(cq, batch, wc)));
		vt_ge(got, 1);
		vt_le(got, min_t(int, batch, ARRAY_SIZE(owner) - i));
		vt_blank((u8 *)&wc[batch], sizeof(*wc));
		for (int j = 0; j < got; j++, i++) {
			vt_eq(wc[j].wr_id, i);
			vt_eq(wc[j].status, IB_WC_SUCCESS);
			vt_true(wc[j].qp == p[owner[i]].b->qp);
		}
	}
	vt_empty(cq);
}

static void holds_what_was_asked(void)
{
	static const u32 depths[] = { 1, 63, 64, 65, 128 };

	for (int i = 0; i < ARRAY_SIZE(depths); i++) {
		struct ib_cq *cq = vt_cq(depths[i]);
		struct vt_pair p = vt_pair(.rcq = cq, .depth = 128);

		vt_context("depth %u", depths[i]);
		for (int lap = 0; lap < 2; lap++) {
			for (u32 id = 0; id < depths[i]; id++)
				deliver(p, id, 0);
			for (u32 id = 0; id < depths[i]; id++)
				vt_done(cq, id);
		}
		vt_eq(vt_async(cq->cq_context, IB_EVENT_CQ_ERR), 0);
		vt_release_since(cq);
	}
}

static void reported_size(void)
{
	for (u32 depth = 63; depth <= 65; depth++)
		vt_ge(vt_cq(depth)->cqe, depth);
}

static void overflow(void)
{
	struct ib_cq *cq = vt_cq(1);
	u32 count = 2 * (cq->cqe + 1);
	struct vt_pair p = vt_pair(.scq = cq, .depth = count);
	struct vt_wr w;

	for (u32 i = 0; i < count; i++) {
		vt_wr_between(&w, IB_WR_RDMA_WRITE, i, p, 0, 8);
		vt_post(p.a, &w);
	}
	vt_wait(vt_async(cq->cq_context, IB_EVENT_CQ_ERR));
	vt_release_since(cq);
	vt_probe(vt_pair());
}

static const struct vt_case cases[] = {
	VT_CASE(arming),
	VT_CASE(solicited_only),
	VT_CASE(missed_event),
	VT_CASE(every_vector),
	VT_CASE(moderated),
	VT_CASE(batches),
	VT_CASE(holds_what_was_asked),
	VT_CASE(overflow),
	VT_CASE(reported_size),
};

VT_GROUP(cq, cases);
