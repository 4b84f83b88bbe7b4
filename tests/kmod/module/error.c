// SPDX-License-Identifier: GPL-2.0
/* Keys and rights: a request that lacks them fails, and moves no byte. */
#include "vt.h"

static const struct {
	enum ib_wr_opcode opcode;
	int right;
} accesses[] = {
	{ IB_WR_RDMA_WRITE, IB_ACCESS_REMOTE_WRITE },
	{ IB_WR_RDMA_READ, IB_ACCESS_REMOTE_READ },
	{ IB_WR_ATOMIC_FETCH_AND_ADD, IB_ACCESS_REMOTE_ATOMIC },
};

static enum ib_wc_status refused(struct vt_pair p, struct vt_wr *w)
{
	struct ib_wc wc;
	u8 before[8];

	memcpy(before, p.a->buf->cpu, sizeof(before));
	if (w->wr.opcode == IB_WR_ATOMIC_FETCH_AND_ADD)
		w->atomic.compare_add = 1;
	/* A failure completes even if it was not signalled. */
	w->wr.send_flags = 0;
	vt_post(p.a, w);
	wc = vt_poll(p.a->scq);
	vt_eq(wc.wr_id, w->wr.wr_id);
	vt_true(wc.qp == p.a->qp);
	vt_same(p.a->buf->cpu, before, sizeof(before));
	vt_blank(p.b->buf->cpu, p.b->buf->size);
	vt_wait(vt_state(p.a) == IB_QPS_ERR);
	return wc.status;
}

/* Each right allows its own access, and no other. */
static void rights_of_a_key(void)
{
	struct vt_wr w;

	for (int i = 0; i < ARRAY_SIZE(accesses); i++) {
		int right = accesses[i].right;
		u32 only =
			vt_dma_mr(vt.pd, IB_ACCESS_LOCAL_WRITE | right)->rkey;
		u32 others = vt_dma_mr(vt.pd, VT_ACCESS_ALL & ~right)->rkey;
		struct vt_pair p = vt_pair();

		vt_context("opcode %d", accesses[i].opcode);
		vt_wr_between(&w, accesses[i].opcode, 1, p, 0, 8);
		vt_wr_remote(&w, p.b->buf->dma, only);
		vt_do(p.a, &w);
		vt_wipe(p.b->buf);
		vt_fill(p.a->buf->cpu, 8);
		vt_wr_remote(&w, p.b->buf->dma, others);
		vt_eq(refused(p, &w), IB_WC_REM_ACCESS_ERR);
	}
}

/* Devices differ in whether they call this invalid or denied. */
static void rights_of_a_queue_pair(void)
{
	enum ib_wc_status status;
	struct vt_wr w;

	for (int i = 0; i < ARRAY_SIZE(accesses); i++) {
		struct vt_pair p = vt_unconnected();

		vt_context("opcode %d", accesses[i].opcode);
		p.b->attr.qp_access_flags &= ~accesses[i].right;
		vt_connect(p);
		vt_wr_between(&w, accesses[i].opcode, 1, p, 0, 8);
		status = refused(p, &w);
		if (status != IB_WC_REM_ACCESS_ERR)
			vt_eq(status, IB_WC_REM_INV_REQ_ERR);
	}
}

/* Keys that must open nothing: foreign, mistyped, and deregistered. */
static u32 bad_key(int kind)
{
	struct ib_mr *mr;
	u32 key;

	vt_context("kind %d", kind);
	if (kind == 0)
		return vt_dma_mr(vt_pd(), VT_ACCESS_ALL)->rkey;
	if (kind == 1)
		return ib_inc_rkey(vt.rkey);
	mr = vt_dma_mr(vt.pd, VT_ACCESS_ALL);
	key = mr->rkey;
	vt_release(mr);
	return key;
}

#define BAD_KEYS 3

static void remote_keys(void)
{
	struct vt_wr w;

	for (int kind = 0; kind < BAD_KEYS; kind++) {
		struct vt_pair p = vt_pair();

		vt_wr_between(&w, IB_WR_RDMA_WRITE, 1, p, 0, 8);
		w.rdma.rkey = bad_key(kind);
		vt_eq(refused(p, &w), IB_WC_REM_ACCESS_ERR);
	}
}

static void local_keys(void)
{
	struct vt_wr w;

	for (int kind = 0; kind < BAD_KEYS; kind++) {
		struct vt_pair p = vt_pair();

		vt_wr_between(&w, IB_WR_RDMA_WRITE, 1, p, 0, 8);
		w.sge[0].lkey = bad_key(kind);
		vt_eq(refused(p, &w), IB_WC_LOC_PROT_ERR);
		vt_eq(vt_state(p.b), IB_QPS_RTS);
	}
}

static void read_into_read_only(void)
{
	struct vt_pair p = vt_pair();
	struct vt_wr w;

	vt_wr_between(&w, IB_WR_RDMA_READ, 1, p, 0, 8);
	w.sge[0].lkey = vt_dma_mr(vt.pd, 0)->lkey;
	vt_eq(refused(p, &w), IB_WC_LOC_PROT_ERR);
}

static void receive_into_read_only(void)
{
	struct vt_pair p = vt_pair();
	struct ib_sge sge = vt_sge(p.b->buf, 0, 8);
	struct vt_wr w;

	sge.lkey = vt_dma_mr(vt.pd, 0)->lkey;
	vt_ok(vt_try_recv_list(p.b, 2, &sge, 1));
	vt_wr_between(&w, IB_WR_SEND, 1, p, 0, 8);
	vt_eq(refused(p, &w), IB_WC_REM_OP_ERR);
	vt_expect(p.b->rcq, 2, IB_WC_LOC_PROT_ERR);
}

static void empty_access_needs_no_key(void)
{
	struct vt_pair p = vt_pair();
	struct vt_wr w;

	vt_wr(&w, IB_WR_RDMA_WRITE, 1);
	vt_wr_remote(&w, 0x1234, 0xdead00);
	vt_do(p.a, &w);
	w.wr.opcode = IB_WR_RDMA_READ;
	vt_eq(vt_do(p.a, &w).byte_len, 0);
}

/* The failure is that of the bad request, not of the unsignalled ones. */
static void after_unsignalled(void)
{
	struct vt_pair p = vt_pair();
	struct vt_wr w;

	for (int i = 0; i < 6; i++) {
		vt_wr_between(&w, IB_WR_RDMA_WRITE, i, p, 8 * i, 8);
		w.wr.send_flags = 0;
		if (i == 3)
			w.rdma.rkey = ib_inc_rkey(vt.rkey);
		vt_post(p.a, &w);
	}
	vt_expect(p.a->scq, 3, IB_WC_REM_ACCESS_ERR);
	vt_expect(p.a->scq, 4, IB_WC_WR_FLUSH_ERR);
	vt_expect(p.a->scq, 5, IB_WC_WR_FLUSH_ERR);
	vt_same(p.b->buf->cpu, p.a->buf->cpu, 24);
	vt_blank(p.b->buf->cpu + 24, 24);
}

/* Whoever has seen the failure finds the queue pair in the error state. */
static void state_at_once(void)
{
	struct vt_wr w;

	for (int round = 0; round < 5; round++) {
		struct vt_pair p = vt_pair();

		vt_wr_between(&w, IB_WR_RDMA_WRITE, 1, p, 0, 8);
		w.rdma.rkey = ib_inc_rkey(vt.rkey);
		vt_post(p.a, &w);
		vt_expect(p.a->scq, 1, IB_WC_REM_ACCESS_ERR);
		vt_eq(vt_state(p.a), IB_QPS_ERR);
	}
}

static const struct vt_case cases[] = {
	VT_CASE(state_at_once),
	VT_CASE(rights_of_a_key),
	VT_CASE(rights_of_a_queue_pair),
	VT_CASE(remote_keys),
	VT_CASE(local_keys),
	VT_CASE(read_into_read_only),
	VT_CASE(receive_into_read_only),
	VT_CASE(empty_access_needs_no_key),
	VT_CASE(after_unsignalled),
};

VT_GROUP(error, cases);
