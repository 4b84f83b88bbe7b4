// SPDX-License-Identifier: GPL-2.0
/* Floods of events. The kernel's watchdogs and its log are the other judges. */
#include "ledger.h"

static void completion_events(void)
{
	struct vt_flow *flow[4];
	struct vt_thread *first = NULL, *thread;
	unsigned int seconds = vt.soak ? 60 : 1;

	for (int i = 0; i < ARRAY_SIZE(flow); i++)
		flow[i] = vt_flow(vt_core_cq(256, i % 2 ? IB_POLL_WORKQUEUE :
							  IB_POLL_SOFTIRQ));
	for (int i = 0; i < ARRAY_SIZE(flow); i++) {
		thread = vt_spawn(vt_ledger_feed, &flow[i]->receives);
		first = first ?: thread;
		vt_spawn(vt_ledger_feed, &flow[i]->sends);
	}

	/* A lost interrupt would stop its flow for good. */
	while (seconds--) {
		ssleep(1);
		for (int i = 0; i < ARRAY_SIZE(flow); i++) {
			u32 before = READ_ONCE(flow[i]->sends.succeeded);

			vt_wait(READ_ONCE(flow[i]->sends.succeeded) >
				before + VT_LEDGER_DEPTH);
		}
	}

	vt_release_since(first);
	for (int i = 0; i < ARRAY_SIZE(flow); i++) {
		ib_drain_qp(flow[i]->sends.pair.a->qp);
		ib_drain_qp(flow[i]->sends.pair.b->qp);
		vt_ledger_check(&flow[i]->sends);
		vt_ledger_check(&flow[i]->receives);
	}
}

static void mass_failure(void)
{
	u32 count = vt.soak ? 500 : 50; /* pairs of queue pairs */
	struct vt_pair *p = vt_alloc(count * sizeof(*p));
	struct ib_cq *scq = vt_cq(count), *rcq = vt_cq(2 * count);
	unsigned long *seen = vt_alloc(count * sizeof(*seen));
	struct vt_buf *buf = vt_buf(SZ_4K);
	struct ib_wc wc;
	struct vt_wr w;

	for (u32 i = 0; i < count; i++) {
		p[i] = vt_pair(.scq = scq, .rcq = rcq, .buf = buf);
		vt_recv(p[i].a, i, 0, 8);
		vt_recv(p[i].b, i, 0, 8);
	}
	for (u32 i = 0; i < count; i++) {
		vt_wr_between(&w, IB_WR_RDMA_WRITE, i, p[i], 0, 8);
		w.rdma.rkey = ib_inc_rkey(vt.rkey);
		vt_post(p[i].a, &w);
	}
	for (u32 i = 0; i < 3 * count; i++) {
		bool send = i < count;

		wc = vt_poll(send ? scq : rcq);
		vt_eq(wc.status,
		      send ? IB_WC_REM_ACCESS_ERR : IB_WC_WR_FLUSH_ERR);
		vt_true(wc.wr_id < count);
		vt_true(!__test_and_set_bit(send ? 2 :
						   wc.qp == p[wc.wr_id].a->qp,
					    &seen[wc.wr_id]));
	}
	for (u32 i = 0; i < count; i++)
		vt_wait(vt_async(p[i].b->qp->qp_context,
				 IB_EVENT_QP_ACCESS_ERR));
	vt_empty(scq);
	vt_empty(rcq);
	vt_probe(vt_pair());
}

static const struct vt_case cases[] = {
	VT_CASE(completion_events),
	VT_CASE(mass_failure),
};

VT_GROUP(storm, cases);
