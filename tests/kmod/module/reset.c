// SPDX-License-Identifier: GPL-2.0
/*
 * A reset of the NIC, which user space causes when it sees awaits_reset. Most
 * drivers withdraw the RDMA device, and the first cases then do what a client's
 * remove() would. The last ones are for a driver that keeps the device.
 */
#include <linux/moduleparam.h>

#include "ledger.h"

static bool awaits_reset;
module_param(awaits_reset, bool, 0444);
MODULE_PARM_DESC(awaits_reset, "Reads as Y when a case is ready for a reset");

static bool settling;
module_param(settling, bool, 0644);
MODULE_PARM_DESC(settling, "While Y, a case does not go on after its reset");

static struct ib_event_handler handler;
static bool fatal, active;

static void note_event(struct ib_event_handler *unused, struct ib_event *event)
{
	if (event->event == IB_EVENT_DEVICE_FATAL)
		WRITE_ONCE(fatal, true);
	if (event->event == IB_EVENT_PORT_ACTIVE)
		WRITE_ONCE(active, true);
}

static int stop_listening(void *unused)
{
	ib_unregister_event_handler(&handler);
	return 0;
}

static bool wait_for(bool *event)
{
	for (int i = 0; i < 50 * vt.patience; i++) {
		if (READ_ONCE(*event) || READ_ONCE(vt.removed))
			return true;
		msleep(20);
	}
	return false;
}

static void reset_device(void)
{
	bool stopped;

	fatal = false;
	active = false;
	INIT_IB_EVENT_HANDLER(&handler, vt.dev, note_event);
	ib_register_event_handler(&handler);
	vt_defer(stop_listening, &handler);

	WRITE_ONCE(awaits_reset, true);
	stopped = wait_for(&fatal);
	WRITE_ONCE(awaits_reset, false);
	vt_true(stopped);
}

static void require_same_device(void)
{
	vt_require(!READ_ONCE(vt.removed), "device that outlives a reset");
}

static void wait_until_back(void)
{
	vt_true(wait_for(&active));
	require_same_device();
	vt_wait(!READ_ONCE(settling) && vt_renew_gid());
}

static void reset_flows(struct vt_flow *(*make)(struct ib_cq *cq))
{
	struct vt_flow *flow[2] = {
		make(vt_core_cq(256, IB_POLL_SOFTIRQ)),
		make(vt_core_cq(256, IB_POLL_WORKQUEUE)),
	};
	struct vt_thread *first = NULL, *thread;

	for (int i = 0; i < ARRAY_SIZE(flow); i++) {
		thread = vt_spawn(vt_ledger_feed, &flow[i]->receives);
		first = first ?: thread;
		vt_spawn(vt_ledger_feed, &flow[i]->sends);
		vt_wait(READ_ONCE(flow[i]->sends.succeeded));
	}
	reset_device();
	vt_release_since(first);
	for (int i = 0; i < ARRAY_SIZE(flow); i++) {
		ib_drain_qp(flow[i]->sends.pair.a->qp);
		vt_ledger_check(&flow[i]->sends);
		ib_drain_qp(flow[i]->sends.pair.b->qp);
		vt_ledger_check(&flow[i]->receives);
	}
}

static void under_load(void)
{
	reset_flows(vt_flow);
}

static void under_invalidations(void)
{
	reset_flows(vt_invalidating_flow);
}

/* Completions that the device will never write still wake their consumer. */
static void software_completions(void)
{
	const int flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct vt_pair armed = vt_pair(), unarmed = vt_pair();
	struct vt_wr w;

	for (int id = 0; id < 5; id++) {
		vt_recv(armed.a, id, 0, 8);
		vt_wr_between(&w, IB_WR_SEND, id, unarmed, 0, 8);
		vt_post(unarmed.a, &w);
	}
	vt_ok(ib_req_notify_cq(armed.a->rcq, IB_CQ_NEXT_COMP));
	reset_device();

	vt_wait(vt_notified(armed.a->rcq));
	if (!ib_req_notify_cq(unarmed.a->scq, flags))
		vt_wait(vt_notified(unarmed.a->scq));
	for (int id = 0; id < 5; id++) {
		vt_expect(armed.a->rcq, id, IB_WC_WR_FLUSH_ERR);
		vt_expect(unarmed.a->scq, id, IB_WC_WR_FLUSH_ERR);
	}
	vt_empty(armed.a->rcq);
	vt_empty(unarmed.a->scq);
	vt_eq(ib_req_notify_cq(unarmed.a->scq, flags), 0);
}

/* What had finished before the reset is not reported as lost. */
static void finished_work_stands(void)
{
	struct vt_pair p = vt_pair();
	struct vt_wr w;

	vt_recv(p.b, 1, 0, 8);
	vt_recv(p.b, 2, 0, 8);
	vt_wr_between(&w, IB_WR_SEND, 1, p, 0, 8);
	vt_do(p.a, &w);
	vt_settle();
	reset_device();
	vt_done(p.b->rcq, 1);
	vt_expect(p.b->rcq, 2, IB_WC_WR_FLUSH_ERR);
	vt_empty(p.b->rcq);
}

#define SLOT 128

static void send_slot(struct vt_pair p, u32 slot)
{
	struct vt_wr w;

	vt_wr_between(&w, IB_WR_SEND, slot, p, slot * SLOT, 8);
	vt_do(p.a, &w);
}

/* Old completions come first, on a ring that has wrapped, and the arming holds. */
static void cq_and_key_stay(void)
{
	struct ib_cq *cq = vt_cq(64), *idle = vt_cq(64);
	struct vt_pair old = vt_pair(.rcq = cq), new;
	struct vt_wr w;

	for (int id = 0; id < 150; id++) {
		vt_recv(old.b, id, 0, SLOT);
		send_slot(old, 0);
		if (id < 145)
			vt_done(cq, id);
	}
	vt_recv(old.b, 150, 0, SLOT);
	vt_ok(ib_req_notify_cq(idle, IB_CQ_NEXT_COMP));
	vt_settle();
	reset_device();
	wait_until_back();

	new = vt_pair(.rcq = cq, .scq = idle);
	vt_eq(vt_notified(idle), 0);
	vt_recv(new.b, 151, 0, SLOT);
	send_slot(new, 0);
	vt_wait(vt_notified(idle));
	for (int id = 145; id < 150; id++)
		vt_done(cq, id);
	vt_expect(cq, 150, IB_WC_WR_FLUSH_ERR);
	vt_done(cq, 151);
	vt_empty(cq);

	vt_eq(vt_async(old.b->qp->qp_context, IB_EVENT_QP_FATAL), 1);
	vt_eq(vt_state(old.b), IB_QPS_ERR);
	vt_recv(old.b, 152, 0, SLOT);
	vt_expect(cq, 152, IB_WC_WR_FLUSH_ERR);

	vt_wr_between(&w, IB_WR_RDMA_WRITE, 1, new, 0, SLOT);
	vt_do(new.a, &w);
	vt_same(new.b->buf->cpu, new.a->buf->cpu, SLOT);
}

/* A queue pair that the reset has ended can be connected again. */
static void qp_is_reused(void)
{
	struct vt_pair p = vt_pair();

	vt_recv(p.b, 1, 0, SLOT);
	reset_device();
	require_same_device();
	vt_move(p.a, IB_QPS_RESET);
	vt_move(p.b, IB_QPS_RESET);
	vt_connect(p);
	wait_until_back();

	vt_empty(p.b->rcq);
	vt_recv(p.b, 2, 0, SLOT);
	send_slot(p, 0);
	vt_done(p.b->rcq, 2);
}

/* Each receive that was outstanding is used once, and the limit still fires. */
static void srq_stays(void)
{
	struct ib_srq_attr limit = { .srq_limit = 2 };
	struct ib_srq *srq = vt_srq(16, 1);
	struct vt_pair old = vt_pair(.srq = srq), new;
	u64 seen = 0;

	for (int id = 0; id < 12; id++)
		vt_recv(old.b, id, id * SLOT, SLOT);
	vt_ok(ib_modify_srq(srq, &limit, IB_SRQ_LIMIT));
	for (int i = 0; i < 5; i++)
		send_slot(old, i);
	vt_settle();
	reset_device();
	vt_recv(old.b, 12, 12 * SLOT, SLOT);
	wait_until_back();
	vt_wait(vt_async(old.b->qp->qp_context, IB_EVENT_QP_LAST_WQE_REACHED));

	new = vt_pair(.srq = srq);
	for (int i = 0; i < 13; i++) {
		struct vt_pair from = i < 5 ? old : new;
		struct ib_wc wc;

		if (i >= 5)
			send_slot(new, i);
		wc = vt_poll(from.b->rcq);
		vt_eq(wc.status, IB_WC_SUCCESS);
		vt_same(old.b->buf->cpu + wc.wr_id * SLOT,
			from.a->buf->cpu + i * SLOT, 8);
		seen |= BIT_ULL(wc.wr_id);
	}
	vt_eq(seen, GENMASK_ULL(12, 0));
	vt_wait(vt_async(srq->srq_context, IB_EVENT_SRQ_LIMIT_REACHED));
}

static void send_datagram(struct vt_qp *a, struct vt_qp *b, struct ib_ah *ah,
			  u32 id)
{
	struct vt_wr w;

	vt_wr_datagram(&w, id, ah, b->qp->qp_num);
	vt_wr_add(&w, a->buf, id, 8);
	vt_post(a, &w);
}

/* The receives lie across the end of their ring, and keep their order. */
static void ud_stays(void)
{
	struct vt_qp *a = vt_ud(), *b = vt_ud();
	struct ib_ah *ah = vt_ah(&a->attr.ah_attr);
	u32 first = b->cap.max_recv_wr - 4, id;

	vt_fill(a->buf->cpu, a->buf->size);
	for (id = 0; id < first + 10; id++) {
		vt_recv(b, id, id % 16 * SLOT, SLOT);
		if (id >= first)
			continue;
		send_datagram(a, b, ah, id);
		vt_done(a->scq, id);
		vt_done(b->rcq, id);
	}
	reset_device();
	require_same_device();

	/* It goes to a queue pair with no receive, in case it is sent after all. */
	send_datagram(a, a, ah, 1000);
	wait_until_back();
	vt_done(a->scq, 1000);

	for (id = first; id < first + 10; id++) {
		send_datagram(a, b, ah, id);
		vt_done(a->scq, id);
		vt_done(b->rcq, id);
		vt_same(b->buf->cpu + id % 16 * SLOT + VT_GRH_SIZE,
			a->buf->cpu + id, 8);
	}
	vt_empty(b->rcq);
}

/* A fast MR that was registered comes back free, and can be registered again. */
static void fast_mr_is_freed(void)
{
	struct vt_pair p = vt_pair();
	struct ib_mr *mr = vt_fast_mr(4);
	struct vt_wr w;

	vt_map(mr, p.b->buf, 0, SLOT);
	vt_register(p.b, mr, VT_ACCESS_ALL);
	reset_device();
	wait_until_back();

	for (int registered = 0; registered < 2; registered++) {
		struct vt_pair new = vt_pair();

		if (registered)
			vt_register(new.b, mr, VT_ACCESS_ALL);
		vt_wr_between(&w, IB_WR_RDMA_WRITE, 1, new, 0, SLOT);
		vt_wr_remote(&w, mr->iova, mr->rkey);
		vt_post(new.a, &w);
		vt_expect(new.a->scq, 1,
			  registered ? IB_WC_SUCCESS : IB_WC_REM_ACCESS_ERR);
	}
}

static const struct vt_case cases[] = {
	VT_CASE(under_load),
	VT_CASE(under_invalidations),
	VT_CASE(software_completions),
	VT_CASE(finished_work_stands),
	VT_CASE(cq_and_key_stay),
	VT_CASE(qp_is_reused),
	VT_CASE(srq_stays),
	VT_CASE(ud_stays),
	VT_CASE(fast_mr_is_freed),
};

VT_GROUP(reset, cases);
