// SPDX-License-Identifier: GPL-2.0
/*
 * Sends packets towards "peer", which need not exist, and notes what each
 * should look like. Whoever captures them can tell them apart by their
 * destination queue pair.
 */
#include "vt.h"

static const u8 peer_mac[ETH_ALEN] = { 0x02, 0x1a, 0x2b, 0x3c, 0x4d, 0x5e };

static const struct {
	u8 sl, traffic_class, hop_limit;
	u32 flow_label;
} paths[] = {
	{ 0, 0x00, 2, 0x00001 },
	{ 7, 0xfc, 255, 0xfffff },
	{ 3, 0x68, 64, 0x12345 },
};

static void aim(struct vt_qp *q, int path, u32 qpn, const char *service)
{
	struct rdma_ah_attr *to = &q->attr.ah_attr;

	rdma_ah_set_sl(to, paths[path].sl);
	rdma_ah_set_grh(to, &vt.peer, paths[path].flow_label, vt.gid->index,
			paths[path].hop_limit, paths[path].traffic_class);
	memcpy(to->roce.dmac, peer_mac, ETH_ALEN);
	q->attr.dest_qp_num = qpn;
	vt_note("packet service=%s dqpn=%#x psn=%#x sl=%u tclass=%#x hops=%u flow=%#x gid_index=%u smac=%pM dmac=%pM",
		service, qpn, q->attr.sq_psn, to->sl, to->grh.traffic_class,
		to->grh.hop_limit, to->grh.flow_label, vt.gid->index, vt.mac,
		peer_mac);
}

/* Differs between runs with different seeds. */
static u32 destination(int number)
{
	return 0xa00000 | vt.seed << 8 | number;
}

static void connected(void)
{
	struct vt_wr w;

	for (int i = 0; i < ARRAY_SIZE(paths); i++) {
		struct vt_qp *q = vt_qp();

		aim(q, i, destination(i), "RC");
		q->attr.timeout = 10;
		q->attr.retry_cnt = 0;
		vt_start(q);
		vt_wr(&w, IB_WR_SEND_WITH_IMM, 1);
		w.wr.ex.imm_data = cpu_to_be32(0x01020304);
		vt_post(q, &w);
		vt_expect(q->scq, 1, IB_WC_RETRY_EXC_ERR);
	}
}

static void send_datagram(struct vt_qp *q, int path, u32 qpn,
			  const char *service)
{
	struct vt_wr w;

	aim(q, path, qpn, service);
	vt_wr_datagram(&w, 1, vt_ah(&q->attr.ah_attr), qpn);
	w.wr.opcode = IB_WR_SEND_WITH_IMM;
	w.wr.ex.imm_data = cpu_to_be32(0x01020304);
	vt_do(q, &w);
	q->attr.sq_psn++;
}

static void datagrams(void)
{
	for (int i = 0; i < ARRAY_SIZE(paths); i++)
		send_datagram(vt_ud(), i, destination(0x10 + i), "UD");
}

static void two_paths(void)
{
	struct vt_qp *q = vt_ud();

	send_datagram(q, 2, destination(0x20), "UD");
	send_datagram(q, 1, destination(0x21), "UD_AGAIN");
}

static const struct vt_case cases[] = {
	VT_CASE(connected),
	VT_CASE(datagrams),
	VT_CASE(two_paths),
};

VT_GROUP(wire, cases);
