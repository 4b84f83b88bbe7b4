// SPDX-License-Identifier: GPL-2.0
/*
 * A reset of the NIC, asked for as "ethtool --reset dedicated" does. The RDMA
 * device is withdrawn, and each case then does what a client's remove() would.
 */
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>

#include "ledger.h"

static int request_reset(void)
{
	u32 flags = ETH_RESET_DEDICATED;
	struct net_device *ndev;
	int err = -EOPNOTSUPP;

	rtnl_lock();
	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(vt.gid);
	rcu_read_unlock();
	if (!IS_ERR(ndev) && ndev->ethtool_ops->reset)
		err = ndev->ethtool_ops->reset(ndev, &flags);
	rtnl_unlock();
	return err;
}

/* A NIC may drop a request that comes too soon after its last reset. */
static void reset_device(void)
{
	for (int tries = 0; !READ_ONCE(vt.removed); tries++) {
		int err = tries % 20 ? 0 : request_reset();

		vt_require(err != -EOPNOTSUPP, "reset");
		vt_le(tries, 600);
		msleep(100);
	}
}

static void under_load(void)
{
	struct vt_flow *flow[2] = {
		vt_flow(vt_core_cq(256, IB_POLL_SOFTIRQ)),
		vt_flow(vt_core_cq(256, IB_POLL_WORKQUEUE)),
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

static const struct vt_case cases[] = {
	VT_CASE(under_load),
	VT_CASE(software_completions),
	VT_CASE(finished_work_stands),
};

VT_GROUP(reset, cases);
