// SPDX-License-Identifier: GPL-2.0
/*
 * Scatter, gather and inline data. Each sweep is long enough to cross the end
 * of a device's ring of SGEs several times, at varying points.
 */
#include "vt.h"

#define MAX_PIECES 64
#define STRIDE 128 /* between pieces, which are shorter */
#define SPAN (MAX_PIECES * STRIDE)

struct list {
	struct ib_sge sge[MAX_PIECES];
	u32 offset[MAX_PIECES];
	int count;
	u32 total;
	u8 flat[SPAN];
};

static struct list *new_list(void)
{
	return vt_alloc(sizeof(struct list));
}

/* Unequal pieces at descending addresses, a quarter of them empty. */
static void scatter(struct list *l, struct vt_buf *buf, int count, u32 limit)
{
	l->count = count;
	l->total = 0;
	for (int i = 0; i < count; i++) {
		u32 len = vt_random(4) ? 1 + vt_random(100) : 0;

		len = min(len, limit - l->total);
		l->offset[i] = (count - 1 - i) * STRIDE + vt_random(20);
		l->sge[i] = vt_sge(buf, l->offset[i], len);
		l->total += len;
	}
	vt_context("%d SGEs, %u bytes", count, l->total);
}

static u8 *flatten(struct list *l, struct vt_buf *buf)
{
	u8 *to = l->flat;

	for (int i = 0; i < l->count; to += l->sge[i++].length)
		memcpy(to, buf->cpu + l->offset[i], l->sge[i].length);
	return l->flat;
}

/* The pieces hold @len bytes of @want, and all else is still blank. */
static void check_scattered(struct list *l, struct vt_buf *buf, const u8 *want,
			    u32 len)
{
	vt_same(flatten(l, buf), want, len);
	vt_blank(l->flat + len, l->total - len);
	for (int i = 0; i < l->count; i++)
		memset(buf->cpu + l->offset[i], VT_BLANK, l->sge[i].length);
	vt_blank(buf->cpu, SPAN);
}

static void use_list(struct vt_wr *w, struct list *l)
{
	w->wr.sg_list = l->sge;
	w->wr.num_sge = l->count;
}

static u32 most_sges(void)
{
	return min3((u32)vt.dev->attrs.max_send_sge,
		    (u32)vt.dev->attrs.max_recv_sge, (u32)MAX_PIECES);
}

static void each_width(void (*sweep)(u32 sges, struct list *l))
{
	const u32 widths[] = { 1, 2, 3, 7, most_sges() };

	for (int i = 0; i < ARRAY_SIZE(widths); i++) {
		struct list *l = new_list();

		sweep(widths[i], l);
		vt_release_since(l);
	}
}

static int rounds(u32 sges)
{
	return sges < 3 ? 20 : 200;
}

static void sweep_gather(u32 sges, struct list *l)
{
	struct vt_pair p = vt_pair(.sges = sges);
	struct vt_wr w;

	for (int round = 0; round < rounds(sges); round++) {
		scatter(l, p.a->buf, sges - round % (sges + 1), SPAN);
		vt_wr_between(&w, IB_WR_RDMA_WRITE, round, p, 0, 0);
		use_list(&w, l);
		vt_do(p.a, &w);
		vt_same(p.b->buf->cpu, flatten(l, p.a->buf), l->total);
		vt_blank(p.b->buf->cpu + l->total, STRIDE);
		memset(p.b->buf->cpu, VT_BLANK, l->total);
	}
}

static void gather(void)
{
	each_width(sweep_gather);
}

static void sweep_read(u32 sges, struct list *l)
{
	struct vt_pair p = vt_pair(.sges = sges);
	struct vt_wr w;

	vt_wipe(p.a->buf);
	vt_fill(p.b->buf->cpu, SPAN);
	for (int round = 0; round < rounds(sges); round++) {
		scatter(l, p.a->buf, vt_random(sges + 1), SPAN);
		vt_wr_between(&w, IB_WR_RDMA_READ, round, p, 0, 0);
		use_list(&w, l);
		vt_eq(vt_do(p.a, &w).byte_len, l->total);
		check_scattered(l, p.a->buf, p.b->buf->cpu, l->total);
	}
}

static void scatter_read(void)
{
	each_width(sweep_read);
}

static void receive_into_lists(struct vt_pair p, u32 sges, struct list *l)
{
	struct vt_wr w;
	u32 len;

	for (int round = 0; round < rounds(sges) / 2; round++) {
		scatter(l, p.b->buf, round ? vt_random(sges + 1) : sges, SPAN);
		len = round % 3 ? l->total : vt_random(l->total + 1);
		vt_ok(vt_try_recv_list(p.b, round, l->sge, l->count));
		vt_wr_between(&w, IB_WR_SEND, round, p, 0, len);
		vt_do(p.a, &w);
		vt_eq(vt_done(p.b->rcq, round).byte_len, len);
		check_scattered(l, p.b->buf, p.a->buf->cpu, len);
	}
}

static void sweep_receive(u32 sges, struct list *l)
{
	receive_into_lists(vt_pair(.sges = sges), sges, l);
}

static void scatter_receive(void)
{
	each_width(sweep_receive);
}

static void sweep_srq(u32 sges, struct list *l)
{
	sges = min_t(u32, sges, vt.dev->attrs.max_srq_sge);
	receive_into_lists(vt_pair(.srq = vt_srq(64, sges)), sges, l);
}

static void scatter_srq(void)
{
	each_width(sweep_srq);
}

static void sweep_datagram(u32 sges, struct list *l)
{
	struct vt_qp *a = vt_ud(.sges = sges), *b = vt_ud();
	struct ib_ah *ah = vt_ah(&a->attr.ah_attr);
	u32 mtu = ib_mtu_enum_to_int(vt.mtu);
	struct vt_wr w;

	vt_fill(a->buf->cpu, SPAN);
	for (int round = 0; round < rounds(sges); round++) {
		scatter(l, a->buf, sges - round % (sges + 1), mtu);
		vt_recv(b, round, 0, VT_GRH_SIZE + mtu);
		vt_wr_datagram(&w, round, ah, b->qp->qp_num);
		use_list(&w, l);
		vt_do(a, &w);
		vt_eq(vt_done(b->rcq, round).byte_len, VT_GRH_SIZE + l->total);
		vt_same(b->buf->cpu + VT_GRH_SIZE, flatten(l, a->buf),
			l->total);
	}
}

static void gather_datagram(void)
{
	each_width(sweep_datagram);
}

/* A queue that is full of the longest lists loses none of their entries. */
static void full_of_long_lists(void)
{
	for (u32 sges = 3; sges <= VT_SGES; sges++) {
		struct vt_pair p = vt_pair(.sges = sges, .depth = 128);
		u32 depth = min(p.a->cap.max_send_wr, 256U);
		struct vt_wr *w = vt_alloc(depth * sizeof(*w));

		vt_context("%u SGEs", sges);
		for (u32 i = 0; i < depth; i++) {
			vt_wr_between(&w[i], IB_WR_RDMA_WRITE, i, p,
				      i * sges * 4, 0);
			for (u32 j = 0; j < sges; j++)
				vt_wr_add(&w[i], p.a->buf, (i * sges + j) * 4,
					  4);
			w[i].wr.next = i + 1 < depth ? &w[i + 1].wr : NULL;
		}
		vt_post(p.a, w);
		for (u32 i = 0; i < depth; i++)
			vt_done(p.a->scq, i);
		vt_same(p.b->buf->cpu, p.a->buf->cpu, depth * sges * 4);
		vt_release_since(p.a);
	}
}

/* Cuts @len bytes at @data into @count pieces, some perhaps empty. */
static void cut_inline(struct vt_wr *w, const u8 *data, u32 len, int count)
{
	while (count--) {
		u32 piece = count ? vt_random(len + 1) : len;

		vt_wr_add_inline(w, data, piece);
		data += piece;
		len -= piece;
	}
}

/* Verbs have no limit to query: a device grants what it can. */
static void require_inline(struct vt_qp *q, u32 size)
{
	vt_require(q->cap.max_inline_data >= size, "inline data of this size");
}

static struct vt_pair inline_pair(u32 size)
{
	struct vt_pair p = vt_pair(.sges = max(size / 16, 4U),
				   .inline_size = size, .buf_size = SZ_64K);

	require_inline(p.a, size);
	return p;
}

/* The sender may reuse its memory as soon as the post returns. */
static void write_inline(struct vt_pair p, u32 len, int pieces)
{
	u8 *scratch = p.a->buf->cpu + SZ_32K;
	struct vt_wr w;

	vt_context("%u bytes in %d pieces", len, pieces);
	vt_fill(p.a->buf->cpu, len);
	memcpy(scratch, p.a->buf->cpu, len);
	memset(p.b->buf->cpu, VT_BLANK, len + 16);
	vt_wr_between(&w, IB_WR_RDMA_WRITE, len, p, 0, 0);
	cut_inline(&w, scratch, len, pieces);
	vt_post(p.a, &w);
	memset(scratch, 0, len);
	vt_done(p.a->scq, len);
	vt_same(p.b->buf->cpu, p.a->buf->cpu, len);
	vt_blank(p.b->buf->cpu + len, 16);
}

static void inline_short(void)
{
	struct vt_pair p = inline_pair(32);

	for (u32 len = 0; len <= 32; len++)
		for (int pieces = 1; pieces <= 4; pieces++)
			write_inline(p, len, pieces);
}

static void inline_long(void)
{
	struct vt_pair p = inline_pair(256);

	for (u32 len = 33; len <= 256; len++)
		for (int pieces = 1; pieces <= 4; pieces += 3)
			write_inline(p, len, pieces);
}

/* However many SGEs were asked for, the inline size that was granted holds. */
static void inline_as_granted(void)
{
	for (u32 size = 1; size <= 512; size = 3 * size + 1) {
		struct vt_pair p = vt_pair(.sges = size % 2 ? 1 : 6,
					   .inline_size = size,
					   .buf_size = SZ_64K);

		write_inline(p, p.a->cap.max_inline_data, 1);
		vt_release_since(p.a);
	}
}

static void inline_48_and_16(void)
{
	struct vt_pair p = inline_pair(64);
	struct vt_wr w;

	for (int i = 0; i < 3; i++) {
		vt_recv(p.b, i, 0, 64);
		vt_wr(&w, IB_WR_SEND, i);
		vt_wr_add_inline(&w, p.a->buf->cpu + 64 * i, 48);
		vt_wr_add_inline(&w, p.a->buf->cpu + 64 * i + 48, 16);
		vt_do(p.a, &w);
		vt_eq(vt_done(p.b->rcq, i).byte_len, 64);
		vt_same(p.b->buf->cpu, p.a->buf->cpu + 64 * i, 64);
	}
}

/* Data that ends inside a slot must survive the request behind it. */
static void inline_chains(void)
{
	struct vt_pair p = inline_pair(128);
	struct vt_wr *w = vt_alloc(64 * sizeof(*w));

	for (int lap = 0; lap < 8; lap++) {
		u32 offset = 0;

		vt_wipe(p.b->buf);
		for (int i = 0; i < 64; i++) {
			u32 len = lap ? 1 + vt_random(128) : 127;

			vt_wr_between(&w[i], IB_WR_RDMA_WRITE, i, p, offset, 0);
			cut_inline(&w[i], p.a->buf->cpu + offset, len, 1);
			w[i].wr.next = i < 63 ? &w[i + 1].wr : NULL;
			offset += len;
		}
		vt_post(p.a, w);
		for (int i = 0; i < 64; i++)
			vt_done(p.a->scq, i);
		vt_same(p.b->buf->cpu, p.a->buf->cpu, offset);
	}
}

static void inline_datagram(void)
{
	struct vt_qp *a = vt_ud(.sges = 4, .inline_size = 64), *b = vt_ud();
	struct ib_ah *ah = vt_ah(&a->attr.ah_attr);
	struct vt_wr w;

	require_inline(a, 64);
	for (u32 len = 64; len; len--) {
		vt_context("%u bytes", len);
		vt_fill(a->buf->cpu, len);
		vt_recv(b, len, 0, VT_GRH_SIZE + len);
		vt_wr_datagram(&w, len, ah, b->qp->qp_num);
		cut_inline(&w, a->buf->cpu, len, 1 + len % 4);
		/* A driver that ignores the flag must not get away with it. */
		for (int i = 0; i < w.wr.num_sge; i++)
			w.sge[i].lkey = ib_inc_rkey(vt.rkey);
		vt_do(a, &w);
		vt_eq(vt_done(b->rcq, len).byte_len, VT_GRH_SIZE + len);
		vt_same(b->buf->cpu + VT_GRH_SIZE, a->buf->cpu, len);
	}
}

static const struct vt_case cases[] = {
	VT_CASE(gather),
	VT_CASE(scatter_read),
	VT_CASE(scatter_receive),
	VT_CASE(scatter_srq),
	VT_CASE(gather_datagram),
	VT_CASE(full_of_long_lists),
	VT_CASE(inline_short),
	VT_CASE(inline_long),
	VT_CASE(inline_as_granted),
	VT_CASE(inline_48_and_16),
	VT_CASE(inline_chains),
	VT_CASE(inline_datagram),
};

VT_GROUP(sge, cases);
