// SPDX-License-Identifier: GPL-2.0
/*
 * Queues that span many pages, and enough objects to fill several pages of
 * the device's tables. Every entry is used, since any link may be the bad one.
 */
#include "vt.h"

#define BATCH 32
#define PIECE 4

/* Sends @count messages of @sges pieces, each with bytes of its own. */
static void stream(struct vt_pair p, u32 count, u32 sges)
{
	struct vt_wr *w = vt_alloc(BATCH * sizeof(*w));
	u32 len = sges * PIECE;

	for (u32 id = 0; id < count; id += BATCH) {
		vt_fill(p.a->buf->cpu, BATCH * len);
		for (u32 i = 0; i < BATCH; i++) {
			vt_recv(p.b, id + i, i * len, len);
			vt_wr(&w[i], IB_WR_SEND, id + i);
			for (u32 j = 0; j < sges; j++)
				vt_wr_add(&w[i], p.a->buf, i * len + j * PIECE,
					  PIECE);
			w[i].wr.next = i + 1 < BATCH ? &w[i + 1].wr : NULL;
		}
		vt_post(p.a, w);
		for (u32 i = 0; i < BATCH; i++) {
			vt_done(p.a->scq, id + i);
			vt_done(p.b->rcq, id + i);
		}
		vt_same(p.b->buf->cpu, p.a->buf->cpu, BATCH * len);
	}
}

/* The rings of a queue pair share a table, so their sizes shift each other. */
static void queue_shapes(void)
{
	for (u32 depth = 64; depth <= 512; depth *= 2) {
		for (u32 sges = 1; sges <= VT_SGES; sges = 2 * sges + 1) {
			struct vt_pair p =
				vt_pair(.depth = depth, .sges = sges);

			vt_context("depth %u, %u SGEs", depth, sges);
			stream(p, depth + BATCH, sges);
			vt_release_since(p.a);
		}
	}
}

/* A page of addresses covers 2 MiB: the SGEs here take twice that. */
static void deepest_queues(void)
{
	u32 depth = min_t(u32, vt.dev->attrs.max_qp_wr, SZ_32K);
	struct ib_cq *rcq = vt_cq(128);

	stream(vt_pair(.depth = depth, .sges = VT_SGES, .scq = vt_cq(128),
		       .rcq = rcq),
	       depth + BATCH, VT_SGES);
}

/* Goes past 2 MiB, even with entries of 32 bytes. */
static void deep_cq(void)
{
	u32 depth = min_t(u32, vt.dev->attrs.max_cqe, SZ_64K + 1);
	struct ib_cq *cq = vt_cq(depth);
	struct vt_pair p = vt_pair(.scq = cq);
	struct vt_wr *w = vt_alloc(2 * BATCH * sizeof(*w));

	for (u32 id = 0; id < depth + SZ_1K; id += 2 * BATCH) {
		for (u32 i = 0; i < 2 * BATCH; i++) {
			vt_wr(&w[i], IB_WR_RDMA_WRITE, id + i);
			w[i].wr.next = i + 1 < 2 * BATCH ? &w[i + 1].wr : NULL;
		}
		vt_post(p.a, w);
		for (u32 i = 0; i < 2 * BATCH; i++)
			vt_done(cq, id + i);
	}
}

/* All receives are posted first, so that every slot is taken. */
static void deep_srq(void)
{
	u32 depth = min_t(u32, vt.dev->attrs.max_srq_wr, SZ_8K);
	u32 sges = min_t(u32, vt.dev->attrs.max_srq_sge, 31);
	struct vt_pair p =
		vt_pair(.srq = vt_srq(depth, sges), .buf_size = depth * PIECE);
	struct vt_wr *w = vt_alloc(BATCH * sizeof(*w));

	depth = round_down(depth, BATCH);
	for (u32 id = 0; id < depth; id++)
		vt_recv(p.b, id, id * PIECE, PIECE);
	for (u32 id = 0; id < depth; id += BATCH) {
		for (u32 i = 0; i < BATCH; i++) {
			vt_wr_between(&w[i], IB_WR_SEND, id + i, p,
				      (id + i) * PIECE, PIECE);
			w[i].wr.next = i + 1 < BATCH ? &w[i + 1].wr : NULL;
		}
		vt_post(p.a, w);
		for (u32 i = 0; i < BATCH; i++) {
			vt_done(p.a->scq, id + i);
			vt_done(p.b->rcq, id + i);
		}
	}
	vt_same(p.b->buf->cpu, p.a->buf->cpu, depth * PIECE);
}

/* Every other one is replaced, so that numbers and table pages are reused. */
static void many_queues(void)
{
	/* HIP09 gives the kernel a quarter of its queue pairs; a few are taken. */
	u32 most = min_t(u32, vt.dev->attrs.max_qp / 4 / 2 - 8, 2100);
	u32 count = vt.soak ? most : 70;
	struct vt_pair *p = vt_alloc(count * sizeof(*p));

	for (u32 step = 1; step <= 2; step++) {
		for (u32 i = 0; i < count; i += step) {
			if (p[i].a) {
				vt_release(p[i].a->qp);
				vt_release(p[i].b->qp);
				vt_release(p[i].a->scq);
				vt_release(p[i].b->rcq);
			}
			p[i] = vt_pair(.srq = vt_srq(1, 1), .buf_size = SZ_4K);
		}
		for (u32 i = 0; i < count; i++) {
			vt_context("pair %u", i);
			vt_probe(p[i]);
		}
	}
}

/* Neighbouring keys have different rights, so that none passes for another. */
static void many_keys(void)
{
	u32 count = vt.soak ? 40000 : 300;
	u32 *key = vt_alloc(count * sizeof(*key));
	struct vt_pair p = vt_pair();
	struct vt_wr w;

	for (u32 i = 0; i < count; i++)
		key[i] =
			vt_dma_mr(vt.pd, i % 3 ? IB_ACCESS_REMOTE_READ :
						 IB_ACCESS_LOCAL_WRITE |
							 IB_ACCESS_REMOTE_WRITE)
				->rkey;
	for (u32 i = 0; i < count; i++) {
		vt_wr_between(&w, i % 3 ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE, i,
			      p, 0, 8);
		w.rdma.rkey = key[i];
		vt_do(p.a, &w);
	}
}

static const struct vt_case cases[] = {
	VT_CASE(queue_shapes), VT_CASE(deepest_queues), VT_CASE(deep_cq),
	VT_CASE(deep_srq),     VT_CASE(many_queues),	VT_CASE(many_keys),
};

VT_GROUP(table, cases);
