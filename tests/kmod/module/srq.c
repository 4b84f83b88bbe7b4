// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "vt.h"

#define SLOT 64

static void send_slot(struct vt_pair p, u32 slot)
{
	struct vt_wr w;

	vt_wr_between(&w, IB_WR_SEND, slot, p, slot * SLOT, SLOT);
	vt_do(p.a, &w);
}

static int limit_events(struct ib_srq *srq)
{
	return vt_async(srq->srq_context, IB_EVENT_SRQ_LIMIT_REACHED);
}

static int set_limit(struct ib_srq *srq, u32 limit)
{
	struct ib_srq_attr attr = { .srq_limit = limit };

	return ib_modify_srq(srq, &attr, IB_SRQ_LIMIT);
}

static struct ib_srq_attr query(struct ib_srq *srq)
{
	struct ib_srq_attr attr = {};

	vt_ok(ib_query_srq(srq, &attr));
	return attr;
}

/* Two queue pairs take from one SRQ, and their CQs are polled out of turn. */
static void shared(void)
{
	struct ib_srq *srq = vt_srq(64, 1);
	struct vt_pair p[2] = { vt_pair(.srq = srq), vt_pair(.srq = srq) };
	u8 *landed = p[0].b->buf->cpu;
	struct ib_wc wc;

	for (int lap = 0; lap < 4; lap++) {
		u64 seen = 0;

		vt_wipe(p[0].b->buf);
		for (int id = 0; id < 40; id++)
			vt_recv(p[0].b, id, id * SLOT, SLOT);
		for (int i = 0; i < 40; i++)
			send_slot(p[i % 2], i / 2);
		for (int i = 0; i < 40; i++) {
			struct vt_pair from = p[(i / 20 + lap) % 2];

			wc = vt_poll(from.b->rcq);
			vt_eq(wc.status, IB_WC_SUCCESS);
			vt_true(wc.qp == from.b->qp && wc.wr_id < 40);
			vt_same(landed + wc.wr_id * SLOT,
				from.a->buf->cpu + i % 20 * SLOT, SLOT);
			seen |= BIT_ULL(wc.wr_id);
		}
		vt_eq(hweight64(seen), 40);
	}
}

/* The event comes once, when fewer receives than the limit are left. */
static void limit_event(void)
{
	struct ib_srq *srq = vt_srq(64, 1);
	struct vt_pair p = vt_pair(.srq = srq);

	for (int arming = 0; arming < 2; arming++) {
		for (int id = 0; id < 10; id++)
			vt_recv(p.b, id, 0, SLOT);
		vt_ok(set_limit(srq, 4));
		for (int left = 9; left >= 0; left--) {
			vt_context("%d left", left);
			send_slot(p, 0);
			vt_done(p.b->rcq, 9 - left);
			if (left == 3)
				vt_wait(limit_events(srq) > arming);
			if (left == 4 || left == 0)
				vt_settle();
			vt_eq(limit_events(srq), arming + (left < 4));
		}
		vt_eq(query(srq).srq_limit, 0);
	}
}

static void attributes(void)
{
	struct ib_srq_attr made = { .max_wr = 100, .max_sge = 3 };
	struct ib_srq *srq = vt_ptr(vt_try_srq(&made));
	struct vt_qp *q = vt_qp(.srq = srq);

	vt_eq(query(srq).max_wr, made.max_wr);
	vt_eq(query(srq).max_sge, made.max_sge);
	vt_eq(query(srq).srq_limit, 0);
	for (u32 id = 0; id < made.max_wr; id++)
		vt_recv(q, id, 0, SLOT);
	vt_ok(set_limit(srq, made.max_wr - 1));
	vt_eq(set_limit(srq, made.max_wr + 1), -EINVAL);
	vt_eq(query(srq).srq_limit, made.max_wr - 1);
	vt_ok(set_limit(srq, 0));
	vt_eq(query(srq).srq_limit, 0);
}

/* A failed queue pair says that it takes no more, and flushes none. */
static void last_wqe(void)
{
	struct ib_srq *srq = vt_srq(64, 1);
	struct vt_pair p = vt_pair(.srq = srq), other = vt_pair(.srq = srq);

	vt_recv(p.b, 1, 0, SLOT);
	vt_move(p.b, IB_QPS_ERR);
	vt_wait(vt_async(p.b->qp->qp_context, IB_EVENT_QP_LAST_WQE_REACHED));
	vt_empty(p.b->rcq);
	send_slot(other, 0);
	vt_done(other.b->rcq, 1);
}

static void empty_then_filled(void)
{
	struct vt_pair p = vt_pair(.srq = vt_srq(64, 1));
	struct vt_wr w;

	vt_wr_between(&w, IB_WR_SEND, 1, p, 0, SLOT);
	vt_post(p.a, &w);
	vt_settle();
	vt_empty(p.a->scq);
	vt_recv(p.b, 2, 0, SLOT);
	vt_done(p.a->scq, 1);
	vt_done(p.b->rcq, 2);
}

static void datagram(void)
{
	struct vt_qp *a = vt_ud(), *b = vt_ud(.srq = vt_srq(64, 1));
	struct vt_wr w;

	vt_fill(a->buf->cpu, SLOT);
	vt_recv(b, 2, 0, VT_GRH_SIZE + SLOT);
	vt_wr_datagram(&w, 1, vt_ah(&a->attr.ah_attr), b->qp->qp_num);
	vt_wr_add(&w, a->buf, 0, SLOT);
	vt_do(a, &w);
	vt_eq(vt_done(b->rcq, 2).src_qp, a->qp->qp_num);
	vt_same(b->buf->cpu + VT_GRH_SIZE, a->buf->cpu, SLOT);
}

/* A queue pair goes with completions unpolled: the SRQ is as deep as before. */
static void check_slots_return(bool one_cq, bool destroy)
{
	struct ib_srq_attr attr = { .max_wr = 64, .max_sge = 1 };
	struct ib_srq *srq = vt_ptr(vt_try_srq(&attr));
	struct ib_cq *cq = one_cq ? vt_cq(128) : NULL;
	struct vt_pair p;

	p.a = vt_qp();
	p.b = vt_qp(.srq = srq, .scq = cq, .rcq = cq);
	p.a->attr.dest_qp_num = p.b->qp->qp_num;
	p.b->attr.dest_qp_num = p.a->qp->qp_num;
	vt_connect(p);
	for (int id = 0; id < 10; id++) {
		vt_recv(p.b, id, 0, SLOT);
		send_slot(p, 0);
	}
	vt_settle();
	if (destroy)
		vt_release(p.b->qp);
	else
		vt_move(p.b, IB_QPS_RESET);

	vt_context("%s", destroy ? "destroyed" : "reset");
	p.b = vt_qp(.srq = srq);
	for (u32 id = 0; id < attr.max_wr; id++)
		vt_recv(p.b, id, 0, SLOT);
}

static void slots_return(void)
{
	check_slots_return(false, true);
	check_slots_return(false, false);
}

static void slots_return_with_one_cq(void)
{
	check_slots_return(true, true);
	check_slots_return(true, false);
}

static const struct vt_case cases[] = {
	VT_CASE(shared),
	VT_CASE(limit_event),
	VT_CASE(attributes),
	VT_CASE(last_wqe),
	VT_CASE(empty_then_filled),
	VT_CASE(datagram),
	VT_CASE(slots_return),
	VT_CASE(slots_return_with_one_cq),
};

VT_GROUP(srq, cases);
