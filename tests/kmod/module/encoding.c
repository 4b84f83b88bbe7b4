// SPDX-License-Identifier: GPL-2.0
/* Each attribute comes back as it was set: least, greatest and between. */
#include "vt.h"

#define ROUNDS 6
#define MAX_24 0xffffff

static u32 pick(int round, u32 least, u32 greatest)
{
	if (round < 2)
		return round ? greatest : least;
	return least + vt_random(greatest - least + 1);
}

static void pick_path(struct rdma_ah_attr *path, int round)
{
	struct ib_global_route *grh = rdma_ah_retrieve_grh(path);

	rdma_ah_set_sl(path, pick(round, 0, 7));
	grh->hop_limit = pick(round, 1, 255);
	grh->flow_label = pick(round, 0, 0xfffff);
	/* The low bits are ECN's, and the device's to set. */
	grh->traffic_class = pick(round, 0, 63) << 2;
	vt_fill(grh->dgid.raw + 13, 3);
}

/* Nothing is sent, so the peer need not exist. */
static void each_rc(void (*compare)(const struct ib_qp_attr *got,
				    const struct ib_qp_attr *set))
{
	const struct ib_device_attr *limits = &vt.dev->attrs;

	for (int round = 0; round < ROUNDS; round++) {
		struct vt_qp *q = vt_qp();
		struct ib_qp_attr *set = &q->attr, got;

		vt_context("round %d", round);
		set->qp_access_flags = pick(round, 0, 7) << 1;
		set->path_mtu = pick(round, IB_MTU_256, vt.mtu);
		set->dest_qp_num = pick(round, 2, MAX_24 - 1);
		set->rq_psn = pick(round, 0, MAX_24);
		set->sq_psn = pick(round, 0, MAX_24);
		set->min_rnr_timer = pick(round, 0, 31);
		set->timeout = pick(round, 0, 20);
		set->retry_cnt = pick(round, 0, 7);
		set->rnr_retry = pick(round, 0, 7);
		set->max_rd_atomic =
			1 << pick(round, 0, ilog2(limits->max_qp_init_rd_atom));
		set->max_dest_rd_atomic =
			1 << pick(round, 0, ilog2(limits->max_qp_rd_atom));
		pick_path(&set->ah_attr, round);
		vt_start(q);
		got = vt_query(q);
		compare(&got, set);
		vt_release_since(q);
	}
}

static void same_path(const struct rdma_ah_attr *got,
		      const struct rdma_ah_attr *set)
{
	vt_eq(got->sl, set->sl);
	vt_eq(got->port_num, VT_PORT);
	vt_true(got->ah_flags & IB_AH_GRH);
	vt_eq(got->grh.hop_limit, set->grh.hop_limit);
	vt_eq(got->grh.flow_label, set->grh.flow_label);
	vt_eq(got->grh.sgid_index, set->grh.sgid_index);
	vt_same(got->grh.dgid.raw, set->grh.dgid.raw, sizeof(union ib_gid));
}

static void same_transport(const struct ib_qp_attr *got,
			   const struct ib_qp_attr *set)
{
	vt_eq(got->qp_state, IB_QPS_RTS);
	vt_eq(got->port_num, VT_PORT);
	vt_eq(got->pkey_index, 0);
	vt_eq(got->path_mtu, set->path_mtu);
	vt_eq(got->dest_qp_num, set->dest_qp_num);
	vt_eq(got->rq_psn, set->rq_psn);
	vt_eq(got->sq_psn, set->sq_psn);
	vt_eq(got->timeout, set->timeout);
	vt_eq(got->retry_cnt, set->retry_cnt);
	vt_eq(got->rnr_retry, set->rnr_retry);
	vt_eq(got->max_rd_atomic, set->max_rd_atomic);
	vt_eq(got->max_dest_rd_atomic, set->max_dest_rd_atomic);
	same_path(&got->ah_attr, &set->ah_attr);
}

static void same_access(const struct ib_qp_attr *got,
			const struct ib_qp_attr *set)
{
	vt_eq(got->qp_access_flags, set->qp_access_flags);
}

static void same_rnr_timer(const struct ib_qp_attr *got,
			   const struct ib_qp_attr *set)
{
	vt_eq(got->min_rnr_timer, set->min_rnr_timer);
}

static void same_traffic_class(const struct ib_qp_attr *got,
			       const struct ib_qp_attr *set)
{
	vt_eq(got->ah_attr.grh.traffic_class, set->ah_attr.grh.traffic_class);
}

static void rc_transport(void)
{
	each_rc(same_transport);
}

static void rc_access(void)
{
	each_rc(same_access);
}

static void rc_rnr_timer(void)
{
	each_rc(same_rnr_timer);
}

static void rc_traffic_class(void)
{
	each_rc(same_traffic_class);
}

static void each_ah(bool traffic_class)
{
	struct rdma_ah_attr set, got;

	for (int round = 0; round < ROUNDS; round++) {
		vt_context("round %d", round);
		vt_loopback(&set);
		pick_path(&set, round);
		vt_ok(rdma_query_ah(vt_ah(&set), &got));
		if (traffic_class)
			vt_eq(got.grh.traffic_class, set.grh.traffic_class);
		else
			same_path(&got, &set);
	}
}

static void ah_path(void)
{
	each_ah(false);
}

static void ah_traffic_class(void)
{
	each_ah(true);
}

static void ud(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct vt_qp *q = vt_qp(.type = IB_QPT_UD);
		struct ib_qp_attr got;

		q->attr.qkey = pick(round, 1, U32_MAX);
		q->attr.sq_psn = pick(round, 0, MAX_24);
		vt_start(q);
		got = vt_query(q);
		vt_eq(got.qkey, q->attr.qkey);
		vt_eq(got.sq_psn, q->attr.sq_psn);
	}
}

static void states(void)
{
	static const enum ib_qp_state walk[] = {
		IB_QPS_INIT, IB_QPS_INIT,  IB_QPS_RESET, IB_QPS_INIT,
		IB_QPS_ERR,  IB_QPS_RESET, IB_QPS_INIT,	 IB_QPS_RTR,
		IB_QPS_ERR,  IB_QPS_ERR,   IB_QPS_RESET, IB_QPS_INIT,
		IB_QPS_RTR,  IB_QPS_RESET, IB_QPS_INIT,	 IB_QPS_RTR,
		IB_QPS_RTS,  IB_QPS_RESET,
	};
	struct vt_qp *q[] = { vt_qp(), vt_qp(.type = IB_QPT_UD) };

	for (int i = 0; i < ARRAY_SIZE(q); i++) {
		vt_eq(vt_state(q[i]), IB_QPS_RESET);
		for (int step = 0; step < ARRAY_SIZE(walk); step++) {
			vt_context("type %d, step %d", q[i]->qp->qp_type, step);
			vt_move(q[i], walk[step]);
			vt_eq(vt_state(q[i]), walk[step]);
		}
	}
}

static void reset_to_reset(void)
{
	vt_ok(vt_try_move(vt_qp(), IB_QPS_RESET));
}

/* A change in RTS takes effect, and leaves the rest alone. */
static void change_in_rts(void)
{
	struct vt_pair p = vt_pair();
	struct ib_qp_attr attr = { .qp_access_flags = IB_ACCESS_REMOTE_WRITE };
	struct vt_wr w;

	vt_ok(ib_modify_qp(p.b->qp, &attr, IB_QP_ACCESS_FLAGS));
	attr = vt_query(p.b);
	same_transport(&attr, &p.b->attr);
	vt_wr_between(&w, IB_WR_RDMA_WRITE, 1, p, 0, 8);
	vt_do(p.a, &w);
	vt_wr_between(&w, IB_WR_RDMA_READ, 2, p, 0, 8);
	vt_post(p.a, &w);
	vt_true(vt_poll(p.a->scq).status != IB_WC_SUCCESS);
}

static void creation(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		u32 depth = pick(round, 1, 300), sges = pick(round, 1, 9);
		u32 inline_size = pick(round, 0, 32);
		struct vt_qp *q = vt_qp(.depth = depth, .sges = sges,
					.inline_size = inline_size,
					.signal_all = round % 2);
		struct ib_qp_init_attr init = {};
		struct ib_qp_attr attr;

		vt_ge(q->cap.max_send_wr, depth);
		vt_ge(q->cap.max_recv_wr, depth);
		vt_ge(q->cap.max_send_sge, sges);
		vt_ge(q->cap.max_recv_sge, sges);
		vt_ge(q->cap.max_inline_data, inline_size);
		vt_ok(ib_query_qp(q->qp, &attr, IB_QP_CAP, &init));
		vt_eq(init.cap.max_send_wr, q->cap.max_send_wr);
		vt_eq(init.cap.max_recv_wr, q->cap.max_recv_wr);
		vt_eq(init.cap.max_send_sge, q->cap.max_send_sge);
		vt_eq(init.cap.max_recv_sge, q->cap.max_recv_sge);
		vt_eq(init.cap.max_inline_data, q->cap.max_inline_data);
		vt_eq(init.sq_sig_type,
		      round % 2 ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR);
		vt_eq(init.qp_type, IB_QPT_RC);
		vt_true(init.send_cq == q->scq && init.recv_cq == q->rcq);
	}
}

static const struct vt_case cases[] = {
	VT_CASE(rc_transport),
	VT_CASE(rc_access),
	VT_CASE(rc_rnr_timer),
	VT_CASE(rc_traffic_class),
	VT_CASE(ah_path),
	VT_CASE(ah_traffic_class),
	VT_CASE(ud),
	VT_CASE(states),
	VT_CASE(reset_to_reset),
	VT_CASE(change_in_rts),
	VT_CASE(creation),
};

VT_GROUP(encoding, cases);
