// SPDX-License-Identifier: GPL-2.0
/*
 * More requests than a 16-bit index counts, on shallow queues. Each completes
 * once and in order, with its own data, and inherits nothing from its slot.
 */
#include "vt.h"

#define REQUESTS 67000
#define DEPTH 64
#define SLOT 64

struct batch {
	struct vt_wr w[DEPTH];
	u32 len[DEPTH];
	u32 count;
};

static const enum ib_wr_opcode mix[] = {
	IB_WR_SEND,	  IB_WR_SEND_WITH_IMM,
	IB_WR_RDMA_WRITE, IB_WR_RDMA_WRITE_WITH_IMM,
	IB_WR_RDMA_READ,  IB_WR_ATOMIC_FETCH_AND_ADD,
};

static bool has_immediate(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_SEND_WITH_IMM ||
	       opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

static bool takes_receive(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_SEND || has_immediate(opcode);
}

static bool fetches(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_RDMA_READ || vt_is_atomic(opcode);
}

/* Whichever way the data goes, both ends of the slot should end up equal. */
static u32 build(struct vt_wr *w, struct vt_pair p, enum ib_wr_opcode opcode,
		 u64 id, u32 offset)
{
	u32 dice = vt_random(1 << 16), pieces = dice % 5,
	    size = 1 + dice / 5 % 8;

	if (vt_is_atomic(opcode)) {
		pieces = 1;
		size = 8;
	}
	vt_wr_between(w, opcode, id, p, offset, 0);
	w->wr.send_flags = dice & BIT(15) ? IB_SEND_SIGNALED : 0;
	if (has_immediate(opcode))
		w->wr.ex.imm_data = cpu_to_be32(~id);
	for (u32 i = 0; i < pieces; i++, offset += size) {
		if (dice & BIT(14) && !fetches(opcode) &&
		    p.a->qp->qp_type == IB_QPT_RC)
			vt_wr_add_inline(w, p.a->buf->cpu + offset, size);
		else
			vt_wr_add(w, p.a->buf, offset, size);
	}
	return pieces * size;
}

static void post(struct vt_qp *q, struct batch *b)
{
	b->w[b->count - 1].wr.send_flags |= IB_SEND_SIGNALED;
	/* Now and then a request goes alone: drivers have a way for that. */
	for (u32 first = 0, i = 0; i < b->count; i++) {
		if (i + 1 < b->count && (i || b->count % 4)) {
			b->w[i].wr.next = &b->w[i + 1].wr;
		} else {
			vt_post(q, &b->w[first]);
			first = i + 1;
		}
	}
}

static void check(struct vt_pair p, struct batch *b, u32 header)
{
	struct ib_wc wc;

	for (u32 i = 0; i < b->count; i++)
		if (b->w[i].wr.send_flags & IB_SEND_SIGNALED)
			vt_done(p.a->scq, b->w[i].wr.wr_id);

	for (u32 i = 0; i < b->count; i++) {
		const struct ib_send_wr *wr = &b->w[i].wr;
		u32 offset = 2 * SLOT * i + SLOT, len = b->len[i];
		u8 *a = p.a->buf->cpu + offset, *to = p.b->buf->cpu + offset;

		if (takes_receive(wr->opcode)) {
			wc = vt_done(p.b->rcq, wr->wr_id);
			vt_eq(wc.byte_len, header + len);
			vt_eq(!!(wc.wc_flags & IB_WC_WITH_IMM),
			      has_immediate(wr->opcode));
			if (has_immediate(wr->opcode))
				vt_true(wc.ex.imm_data == wr->ex.imm_data);
		}
		vt_same(to, a, len);
		vt_blank((fetches(wr->opcode) ? a : to) + len, SLOT - len);
	}
	vt_empty(p.a->scq);
	vt_empty(p.b->rcq);
}

/* Draws from the first @kinds of mix[]; with @ah, as datagrams. */
static void churn(struct vt_pair p, u32 kinds, struct ib_ah *ah)
{
	u32 header = ah ? VT_GRH_SIZE : 0;
	struct batch *b = vt_alloc(sizeof(*b));

	for (u32 id = 0; id < REQUESTS; id += b->count) {
		vt_context("from request %u", id);
		b->count = DEPTH - vt_random(8);
		vt_wipe(p.a->buf);
		vt_wipe(p.b->buf);
		for (u32 i = 0; i < b->count; i++) {
			enum ib_wr_opcode opcode = mix[vt_random(kinds)];
			u32 offset = 2 * SLOT * i + SLOT;
			struct vt_qp *source = fetches(opcode) ? p.b : p.a;
			struct vt_wr *w = &b->w[i];

			b->len[i] = build(w, p, opcode, id + i, offset);
			vt_fill(source->buf->cpu + offset, b->len[i]);
			if (takes_receive(opcode))
				vt_recv(p.b, id + i, offset - header,
					header + SLOT);
			if (ah) {
				w->ud.ah = ah;
				w->ud.remote_qpn = p.b->qp->qp_num;
				w->ud.remote_qkey = VT_QKEY;
			}
		}
		post(p.a, b);
		check(p, b, header);
	}
}

#define SHAPE .sges = 4, .inline_size = 32, .buf_size = 2 * SLOT * DEPTH

static void mixed(void)
{
	churn(vt_pair(SHAPE), ARRAY_SIZE(mix), NULL);
}

static void shared_receives(void)
{
	churn(vt_pair(SHAPE, .srq = vt_srq(DEPTH, 1)), 2, NULL);
}

static void datagrams(void)
{
	struct vt_pair p = { vt_ud(SHAPE), vt_ud(SHAPE) };

	churn(p, 2, vt_ah(&p.a->attr.ah_attr));
}

/* The slot's last receive had four SGEs: this one must end after its first. */
static void check_receive_slot(struct vt_pair p, u32 depth)
{
	struct ib_sge sge[4];
	struct vt_wr w;

	for (int i = 0; i < ARRAY_SIZE(sge); i++)
		sge[i] = vt_sge(p.b->buf, i * SLOT, SLOT);
	for (u32 id = 0; id < depth; id++) {
		vt_ok(vt_try_recv_list(p.b, id, sge, ARRAY_SIZE(sge)));
		vt_wr(&w, IB_WR_SEND, id);
		vt_do(p.a, &w);
		vt_done(p.b->rcq, id);
	}
	vt_recv(p.b, 2, 0, SLOT);
	vt_wr_between(&w, IB_WR_SEND, 1, p, 0, SLOT + 1);
	vt_post(p.a, &w);
	vt_expect(p.b->rcq, 2, IB_WC_LOC_LEN_ERR);
	vt_blank(p.b->buf->cpu + SLOT, 3 * SLOT);
}

static void receive_slots(void)
{
	check_receive_slot(vt_pair(.sges = 4), DEPTH);
	check_receive_slot(vt_pair(.srq = vt_srq(DEPTH, 4)), DEPTH);
}

static const struct vt_case cases[] = {
	VT_CASE(mixed),
	VT_CASE(shared_receives),
	VT_CASE(datagrams),
	VT_CASE(receive_slots),
};

VT_GROUP(wrap, cases);
