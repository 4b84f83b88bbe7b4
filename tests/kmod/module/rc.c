// SPDX-License-Identifier: GPL-2.0
/* What each RC request means, and the order in which they take effect. */
#include "vt.h"

#define IMMEDIATE 0x81020304

/* Moves @len bytes at an odd offset, and no byte either side of them. */
static void move(struct vt_pair p, enum ib_wr_opcode opcode, u32 len)
{
	bool read = opcode == IB_WR_RDMA_READ;
	u8 *from = read ? p.b->buf->cpu : p.a->buf->cpu;
	u8 *to = read ? p.a->buf->cpu : p.b->buf->cpu;
	const u32 offset = 61;
	struct ib_wc wc;
	struct vt_wr w;

	vt_context("opcode %d, %u bytes", opcode, len);
	vt_fill(from, len + 2 * offset);
	memset(to, VT_BLANK, len + 2 * offset);
	if (opcode == IB_WR_SEND)
		vt_recv(p.b, 2, offset, len + 7);
	vt_wr_between(&w, opcode, 1, p, offset, len);
	wc = vt_do(p.a, &w);
	if (read)
		vt_eq(wc.byte_len, len);
	if (opcode == IB_WR_SEND) {
		wc = vt_done(p.b->rcq, 2);
		vt_eq(wc.opcode, IB_WC_RECV);
		vt_eq(wc.byte_len, len);
		vt_eq(wc.wc_flags & (IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE),
		      0);
		vt_true(wc.qp == p.b->qp);
	}
	vt_blank(to, offset);
	vt_same(to + offset, from + offset, len);
	vt_blank(to + offset + len, offset);
}

static void move_each_way(struct vt_pair p, u32 len)
{
	move(p, IB_WR_SEND, len);
	move(p, IB_WR_RDMA_WRITE, len);
	move(p, IB_WR_RDMA_READ, len);
}

static void lengths(void)
{
	static const u32 sizes[] = {
		0, 1, 2, 3, 4, 5, 63, 65535, 65537, 200003
	};
	struct vt_pair p = vt_pair(.buf_size = SZ_256K);

	for (int i = 0; i < ARRAY_SIZE(sizes); i++)
		move_each_way(p, sizes[i]);
}

static void packet_boundaries(void)
{
	for (enum ib_mtu mtu = IB_MTU_256; mtu <= vt.mtu; mtu++) {
		struct vt_pair p = vt_unconnected();
		u32 size = ib_mtu_enum_to_int(mtu);

		p.a->attr.path_mtu = mtu;
		p.b->attr.path_mtu = mtu;
		vt_connect(p);
		for (int packets = 1; packets <= 3; packets++)
			for (int beyond = -1; beyond <= 1; beyond++)
				move_each_way(p, packets * size + beyond);
		vt_release_since(p.a);
	}
}

static struct ib_wc with_immediate(enum ib_wr_opcode opcode, u32 len)
{
	struct vt_pair p = vt_pair();
	struct ib_wc wc;
	struct vt_wr w;

	/* A write takes a receive, but none of its memory. */
	vt_recv(p.b, 2, 0, opcode == IB_WR_SEND_WITH_IMM ? len : 0);
	vt_wr_between(&w, opcode, 1, p, 0, len);
	w.wr.ex.imm_data = cpu_to_be32(IMMEDIATE);
	vt_do(p.a, &w);
	wc = vt_done(p.b->rcq, 2);
	vt_eq(wc.wc_flags & (IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE),
	      IB_WC_WITH_IMM);
	vt_eq(be32_to_cpu(wc.ex.imm_data), IMMEDIATE);
	vt_eq(wc.byte_len, len);
	vt_same(p.b->buf->cpu, p.a->buf->cpu, len);
	vt_release_since(p.a);
	return wc;
}

static void immediates(void)
{
	for (u32 len = 0; len < 10000; len = len * 70 + 1) {
		vt_context("%u bytes", len);
		with_immediate(IB_WR_SEND_WITH_IMM, len);
		with_immediate(IB_WR_RDMA_WRITE_WITH_IMM, len);
	}
}

static void send_imm_opcode(void)
{
	struct ib_wc wc = with_immediate(IB_WR_SEND_WITH_IMM, 8);

	vt_eq(wc.opcode, IB_WC_RECV);
}

static void write_imm_opcode(void)
{
	struct ib_wc wc = with_immediate(IB_WR_RDMA_WRITE_WITH_IMM, 8);

	vt_eq(wc.opcode, IB_WC_RECV_RDMA_WITH_IMM);
}

static void send_inv_opcode(void)
{
	struct ib_mr *mr = vt_fast_mr(1);
	struct vt_pair p = vt_pair();
	struct ib_wc wc;
	struct vt_wr w;

	vt_map(mr, p.b->buf, 0, 100);
	vt_register(p.b, mr, VT_ACCESS_ALL);
	vt_recv(p.b, 2, 0, 3000);
	vt_wr_between(&w, IB_WR_SEND_WITH_INV, 1, p, 0, 3000);
	w.wr.ex.invalidate_rkey = mr->rkey;
	vt_do(p.a, &w);
	wc = vt_done(p.b->rcq, 2);
	vt_same(p.b->buf->cpu, p.a->buf->cpu, 3000);
	vt_eq(wc.opcode, IB_WC_RECV);
}

/* The completion of the last request frees the slots of all before it. */
static void unsignalled(void)
{
	struct vt_pair p = vt_pair();
	u32 depth = p.a->cap.max_send_wr;
	struct vt_wr w;

	for (int lap = 0; lap < 3; lap++) {
		vt_fill(p.a->buf->cpu, depth * 8);
		for (u32 i = 0; i < depth; i++) {
			vt_wr_between(&w, IB_WR_RDMA_WRITE, i, p, i * 8, 8);
			if (i < depth - 1)
				w.wr.send_flags = 0;
			vt_post(p.a, &w);
		}
		vt_done(p.a->scq, depth - 1);
		vt_same(p.b->buf->cpu, p.a->buf->cpu, depth * 8);
	}
	vt_empty(p.a->scq);
}

static void signal_all(void)
{
	struct vt_pair p = vt_pair(.signal_all = true);
	struct vt_wr w;

	for (int i = 0; i < 4; i++) {
		vt_wr_between(&w, IB_WR_RDMA_WRITE, i, p, 0, 8);
		if (i < 3)
			w.wr.send_flags = 0;
		vt_post(p.a, &w);
	}
	for (int i = 0; i < 4; i++)
		vt_done(p.a->scq, i);
}

static void late_receive(void)
{
	struct vt_pair p = vt_pair();
	struct vt_wr w;

	vt_wr_between(&w, IB_WR_SEND, 1, p, 0, 5000);
	vt_post(p.a, &w);
	vt_settle();
	vt_empty(p.a->scq);
	vt_recv(p.b, 2, 0, 5000);
	vt_done(p.a->scq, 1);
	vt_done(p.b->rcq, 2);
	vt_same(p.b->buf->cpu, p.a->buf->cpu, 5000);
}

/* A queue pair takes receives from INIT on, and answers from RTR on. */
static void passive_responder(void)
{
	struct vt_pair p = vt_unconnected();
	struct vt_wr w;

	vt_start(p.a);
	vt_move(p.b, IB_QPS_INIT);
	vt_recv(p.b, 2, 0, 100);
	vt_move(p.b, IB_QPS_RTR);
	vt_wr_between(&w, IB_WR_SEND, 1, p, 0, 100);
	vt_do(p.a, &w);
	vt_done(p.b->rcq, 2);
	vt_wait(vt_async(p.b->qp->qp_context, IB_EVENT_COMM_EST));
}

/* Without the fence the send could carry what the buffer held before. */
static void fence(void)
{
	struct vt_pair p = vt_pair(.buf_size = SZ_128K);
	struct vt_wr read, send;

	for (int i = 0; i < 8; i++) {
		vt_fill(p.b->buf->cpu, SZ_64K);
		vt_recv(p.b, 3, SZ_64K, SZ_64K);
		vt_wr_between(&read, IB_WR_RDMA_READ, 1, p, 0, SZ_64K);
		vt_wr_between(&send, IB_WR_SEND, 2, p, 0, SZ_64K);
		send.wr.send_flags |= IB_SEND_FENCE;
		read.wr.next = &send.wr;
		vt_post(p.a, &read);
		vt_done(p.a->scq, 1);
		vt_done(p.a->scq, 2);
		vt_done(p.b->rcq, 3);
		vt_same(p.b->buf->cpu + SZ_64K, p.b->buf->cpu, SZ_64K);
	}
}

/* A write is in place before a later send completes, or a later read reads. */
static void write_comes_first(void)
{
	struct vt_pair p = vt_pair(.buf_size = SZ_128K);
	struct vt_wr *w = vt_alloc(3 * sizeof(*w));

	vt_recv(p.b, 4, 0, 0);
	vt_wr_between(&w[0], IB_WR_RDMA_WRITE, 1, p, 0, SZ_64K);
	vt_wr(&w[1], IB_WR_SEND, 2);
	vt_wr_between(&w[2], IB_WR_RDMA_READ, 3, p, SZ_64K, SZ_64K);
	w[2].rdma.remote_addr = p.b->buf->dma;
	w[0].wr.next = &w[1].wr;
	w[1].wr.next = &w[2].wr;
	vt_post(p.a, w);
	vt_done(p.b->rcq, 4);
	vt_same(p.b->buf->cpu, p.a->buf->cpu, SZ_64K);
	for (int id = 1; id <= 3; id++)
		vt_done(p.a->scq, id);
	vt_same(p.a->buf->cpu + SZ_64K, p.a->buf->cpu, SZ_64K);
}

/* The requester holds reads back, rather than overrun the responder. */
static void read_depth(void)
{
	for (int depth = 1; depth <= 5; depth += 2) {
		struct vt_pair p = vt_unconnected(.buf_size = SZ_64K);
		struct vt_wr *w = vt_alloc(32 * sizeof(*w));

		vt_context("depth %d", depth);
		p.a->attr.max_rd_atomic = depth;
		p.b->attr.max_dest_rd_atomic = depth;
		vt_connect(p);
		vt_fill(p.b->buf->cpu, SZ_64K);
		for (int i = 0; i < 32; i++) {
			vt_wr_between(&w[i], IB_WR_RDMA_READ, i, p, i * SZ_2K,
				      SZ_2K);
			w[i].wr.next = i < 31 ? &w[i + 1].wr : NULL;
		}
		vt_post(p.a, w);
		for (int i = 0; i < 32; i++)
			vt_done(p.a->scq, i);
		vt_same(p.a->buf->cpu, p.b->buf->cpu, SZ_64K);
	}
}

static void psn_wraps(void)
{
	static const enum ib_wr_opcode first[] = { IB_WR_SEND, IB_WR_RDMA_WRITE,
						   IB_WR_RDMA_READ };

	for (int i = 0; i < ARRAY_SIZE(first); i++) {
		struct vt_pair p = vt_unconnected();

		p.a->attr.sq_psn = 0xfffffe;
		p.b->attr.rq_psn = 0xfffffe;
		vt_connect(p);
		move(p, first[i], 16000);
		move_each_way(p, 100);
	}
}

static const struct vt_case cases[] = {
	VT_CASE(lengths),
	VT_CASE(packet_boundaries),
	VT_CASE(immediates),
	VT_CASE(send_imm_opcode),
	VT_CASE(write_imm_opcode),
	VT_CASE(send_inv_opcode),
	VT_CASE(unsignalled),
	VT_CASE(signal_all),
	VT_CASE(late_receive),
	VT_CASE(passive_responder),
	VT_CASE(fence),
	VT_CASE(write_comes_first),
	VT_CASE(read_depth),
	VT_CASE(psn_wraps),
};

VT_GROUP(rc, cases);
