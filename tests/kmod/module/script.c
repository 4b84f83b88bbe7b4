// SPDX-License-Identifier: GPL-2.0
/*
 * A fixed script of requests of every opcode. Each is noted as it is posted,
 * for comparison with a trace, or with what the device fetched. It checks only
 * that they complete: the other groups check what they do.
 */
#include "vt.h"

#define RECV_OFFSET SZ_8K

/* A queue pair, and how many requests it has been given. */
struct queue {
	struct vt_qp *q;
	u32 sends, receives;
};

static void post(struct queue *s, struct vt_wr *w, int count)
{
	for (int i = 0; i < count; i++) {
		w[i].wr.next = i + 1 < count ? &w[i + 1].wr : NULL;
		vt_describe("posted", s->q, s->sends++, &w[i], "");
	}
	vt_post(s->q, w);
	for (int i = 0; i < count; i++)
		if (w[i].wr.send_flags & IB_SEND_SIGNALED)
			vt_done(s->q->scq, w[i].wr.wr_id);
}

/* Posts a request to @from, and a receive of @sges pieces for it to @to. */
static void deliver(struct queue *from, struct queue *to, struct vt_wr *w,
		    int sges)
{
	struct ib_sge sge[VT_SGES];
	struct ib_recv_wr wr = { .wr_id = w->wr.wr_id + 0x1000,
				 .sg_list = sge,
				 .num_sge = sges };

	for (int i = 0; i < sges; i++)
		sge[i] = vt_sge(to->q->buf, RECV_OFFSET + i * SZ_1K, 900 + i);
	vt_describe_recv("posted", to->q, to->receives++, &wr);
	vt_ok(vt_try_recv_list(to->q, wr.wr_id, sge, sges));
	post(from, w, 1);
	vt_done(to->q->rcq, wr.wr_id);
}

static void add_pieces(struct vt_wr *w, struct vt_buf *buf, int count)
{
	for (int i = 0; i < count; i++)
		vt_wr_add(w, buf, 0x200 * (i + 1), 100 + i);
}

static void sends(struct queue *a, struct queue *b, struct vt_wr *w)
{
	struct vt_buf *buf = a->q->buf;

	vt_wr(w, IB_WR_SEND, 0xa0);
	add_pieces(w, buf, 1);
	deliver(a, b, w, 1);

	vt_wr(w, IB_WR_SEND_WITH_IMM, 0xa1);
	add_pieces(w, buf, 2);
	w->wr.ex.imm_data = cpu_to_be32(0x01020304);
	w->wr.send_flags |= IB_SEND_SOLICITED;
	deliver(a, b, w, 3);

	vt_wr(w, IB_WR_SEND, 0xfedcba9876543210);
	deliver(a, b, w, 2);

	vt_wr(w, IB_WR_SEND, 0xa3);
	vt_wr_add_inline(w, buf->cpu, 13);
	vt_wr_add_inline(w, buf->cpu + 100, 6);
	deliver(a, b, w, 1);

	vt_wr(w, IB_WR_SEND, 0xa4);
	vt_wr_add_inline(w, buf->cpu, min(a->q->cap.max_inline_data, 64U));
	deliver(a, b, w, 1);
}

static void rdma(struct queue *a, struct queue *b, struct vt_wr *w)
{
	struct vt_pair p = { a->q, b->q };

	vt_wr_between(w, IB_WR_RDMA_WRITE, 0xb0, p, 0, 0);
	add_pieces(w, p.a->buf, 2);
	w->wr.send_flags |= IB_SEND_FENCE;
	post(a, w, 1);

	vt_wr_between(w, IB_WR_RDMA_WRITE_WITH_IMM, 0xb1, p, 0x11, 3000);
	w->wr.ex.imm_data = cpu_to_be32(0xf1e2d3c4);
	deliver(a, b, w, 1);

	vt_wr_between(w, IB_WR_RDMA_READ, 0xb2, p, 0x400, 2500);
	post(a, w, 1);

	vt_wr_between(w, IB_WR_RDMA_WRITE, 0xb3, p, 0x40, 0);
	vt_wr_add_inline(w, p.a->buf->cpu, 32);
	post(a, w, 1);

	vt_wr_between(w, IB_WR_ATOMIC_CMP_AND_SWP, 0xb4, p, 0x1800, 8);
	w->atomic.compare_add = 0x1122334455667788;
	w->atomic.swap = 0x99aabbccddeeff00;
	post(a, w, 1);

	vt_wr_between(w, IB_WR_ATOMIC_FETCH_AND_ADD, 0xb5, p, 0x1808, 8);
	w->atomic.compare_add = 0x0102030405060708;
	post(a, w, 1);
}

/* Long lists, unsignalled requests and an empty SGE, behind one doorbell. */
static void chain(struct queue *a, struct queue *b, struct vt_wr *w)
{
	struct vt_pair p = { a->q, b->q };

	vt_wr_between(&w[0], IB_WR_RDMA_WRITE, 0xc0, p, 0, 0);
	add_pieces(&w[0], p.a->buf, 6);
	w[0].wr.send_flags = 0;

	vt_wr_between(&w[1], IB_WR_RDMA_WRITE, 0xc1, p, 0x1000, 0);
	add_pieces(&w[1], p.a->buf, 4);
	w[1].sge[1].length = 0;
	w[1].wr.send_flags = 0;

	vt_wr_between(&w[2], IB_WR_RDMA_READ, 0xc2, p, 0, 0);
	add_pieces(&w[2], p.a->buf, 3);
	post(a, w, 3);
}

static void registration(struct queue *a, struct queue *b, struct vt_wr *w)
{
	struct ib_mr *mr = vt_fast_mr(4);

	vt_map(mr, b->q->buf, 0x80, SZ_8K);
	vt_wr_reg(w, 0xd0, mr, IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE);
	post(b, w, 1);

	vt_wr(w, IB_WR_RDMA_WRITE, 0xd1);
	vt_wr_add(w, a->q->buf, 0, SZ_8K);
	vt_wr_remote(w, mr->iova, mr->rkey);
	post(a, w, 1);

	vt_wr(w, IB_WR_SEND_WITH_INV, 0xd2);
	add_pieces(w, a->q->buf, 1);
	w->wr.ex.invalidate_rkey = mr->rkey;
	deliver(a, b, w, 1);

	vt_map(mr, b->q->buf, 0, 100);
	vt_wr_reg(w, 0xd3, mr, VT_ACCESS_ALL);
	post(b, w, 1);
}

static void datagrams(struct vt_wr *w)
{
	struct queue a = { vt_ud(.sges = 4) }, b = { vt_ud(.sges = 4) };
	struct ib_ah *ah = vt_ah(&a.q->attr.ah_attr);

	vt_wr_datagram(w, 0xe0, ah, b.q->qp->qp_num);
	add_pieces(w, a.q->buf, 1);
	deliver(&a, &b, w, 1);

	vt_wr_datagram(w, 0xe1, ah, b.q->qp->qp_num);
	add_pieces(w, a.q->buf, 3);
	w->wr.opcode = IB_WR_SEND_WITH_IMM;
	w->wr.ex.imm_data = cpu_to_be32(0x0a0b0c0d);
	w->wr.send_flags |= IB_SEND_SOLICITED;
	deliver(&a, &b, w, 2);
}

static void shared_receives(struct vt_wr *w)
{
	struct vt_pair p = vt_pair(.srq = vt_srq(64, 3));
	struct queue a = { p.a }, b = { p.b };

	for (int i = 1; i <= 3; i++) {
		vt_wr_between(w, IB_WR_SEND, 0xf0 + i, p, 0, 10 * i);
		deliver(&a, &b, w, i);
	}
}

static void opcodes(void)
{
	struct vt_pair p = vt_pair(.sges = 6, .inline_size = 64);
	struct vt_wr *w = vt_alloc(3 * sizeof(*w));
	struct queue a = { p.a }, b = { p.b };

	vt_ok(ib_req_notify_cq(p.b->rcq, IB_CQ_SOLICITED));
	sends(&a, &b, w);
	vt_ok(ib_req_notify_cq(p.a->scq, IB_CQ_NEXT_COMP));
	rdma(&a, &b, w);
	chain(&a, &b, w);
	if (vt_has_fast_reg())
		registration(&a, &b, w);
	datagrams(w);
	shared_receives(w);
}

static const struct vt_case cases[] = {
	VT_CASE(opcodes),
};

VT_GROUP(script, cases);
