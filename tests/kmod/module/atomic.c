// SPDX-License-Identifier: GPL-2.0
/*
 * Atomics. The specification has the target in its host's byte order, which
 * a PCI device cannot know. So only host_order depends on the order in
 * memory, and the other cases take it as they find it.
 */
#include "vt.h"

#define FIRST 0x0102030405060708
#define TARGET 64

static u64 *word(struct vt_qp *q, size_t offset)
{
	return (u64 *)(q->buf->cpu + offset);
}

static u64 operate(struct vt_pair p, enum ib_wr_opcode opcode, u64 compare_add,
		   u64 swap)
{
	struct vt_wr w;

	vt_wr_between(&w, opcode, 1, p, TARGET, 8);
	w.atomic.compare_add = compare_add;
	w.atomic.swap = swap;
	vt_eq(vt_do(p.a, &w).byte_len, 8);
	vt_blank(p.b->buf->cpu, TARGET);
	vt_blank(p.b->buf->cpu + TARGET + 8, TARGET);
	return *word(p.a, TARGET);
}

static struct vt_pair pair_holding_first(void)
{
	struct vt_pair p = vt_pair();

	*word(p.b, TARGET) = 0;
	vt_eq(operate(p, IB_WR_ATOMIC_CMP_AND_SWP, 0, FIRST), 0);
	return p;
}

/* Returns how @value looks in the device's memory. */
static u64 stored(bool swapped, u64 value)
{
	return swapped ? swab64(value) : value;
}

static void host_order(void)
{
	struct vt_pair p = pair_holding_first();
	u64 target = *word(p.b, TARGET);

	vt_eq(target, FIRST);
}

static void compare_and_swap(void)
{
	const enum ib_wr_opcode op = IB_WR_ATOMIC_CMP_AND_SWP;
	struct vt_pair p = pair_holding_first();
	bool swapped = *word(p.b, TARGET) != FIRST;
	u64 first = stored(swapped, FIRST);

	for (int bit = 0; bit < 64; bit += 9) {
		vt_eq(operate(p, op, FIRST ^ BIT_ULL(bit), 0), first);
		vt_eq(*word(p.b, TARGET), first);
	}
	vt_eq(operate(p, op, FIRST, ~FIRST), first);
	vt_eq(*word(p.b, TARGET), ~first);
}

static void fetch_and_add(void)
{
	static const u64 terms[] = { 0,	      1,       0xff,
				     U32_MAX, U64_MAX, 0xfedcba9876543210 };
	struct vt_pair p = pair_holding_first();
	bool swapped = *word(p.b, TARGET) != FIRST;
	u64 sum = FIRST;

	for (int i = 0; i < ARRAY_SIZE(terms); i++) {
		vt_eq(operate(p, IB_WR_ATOMIC_FETCH_AND_ADD, terms[i], ~0ULL),
		      stored(swapped, sum));
		sum += terms[i];
		vt_eq(*word(p.b, TARGET), stored(swapped, sum));
	}
}

/* Two queue pairs count in one word, and no number is handed out twice. */
static void contended(void)
{
	struct vt_pair p[2] = { pair_holding_first(), vt_pair() };
	bool swapped = *word(p[0].b, TARGET) != FIRST;
	u64 seen = 0, number;
	struct vt_wr w;

	for (int i = 0; i < 64; i++) {
		vt_wr_between(&w, IB_WR_ATOMIC_FETCH_AND_ADD, i, p[i % 2],
			      8 * i, 8);
		w.atomic.remote_addr = p[0].b->buf->dma + TARGET;
		w.atomic.compare_add = 1;
		vt_post(p[i % 2].a, &w);
	}
	for (int i = 0; i < 64; i++) {
		vt_done(p[i % 2].a->scq, i);
		number = stored(swapped, *word(p[i % 2].a, 8 * i)) - FIRST;
		vt_true(number < 64);
		seen |= BIT_ULL(number);
	}
	vt_eq(seen, U64_MAX);
}

/* The eight bytes need not be in the first SGE. */
static void after_empty_sge(void)
{
	struct vt_pair p = pair_holding_first();
	struct vt_wr w;

	vt_wipe(p.a->buf);
	vt_wr(&w, IB_WR_ATOMIC_FETCH_AND_ADD, 1);
	vt_wr_add(&w, p.a->buf, 0, 0);
	vt_wr_add(&w, p.a->buf, 128, 8);
	vt_wr_remote(&w, p.b->buf->dma + TARGET, vt.rkey);
	vt_do(p.a, &w);
	vt_blank(p.a->buf->cpu, 128);
	vt_eq(*word(p.a, 128), *word(p.b, TARGET));
}

static void misaligned(void)
{
	struct vt_pair p = vt_pair();
	struct vt_wr w;

	vt_wr_between(&w, IB_WR_ATOMIC_FETCH_AND_ADD, 1, p, 0, 8);
	w.atomic.remote_addr += 4;
	w.atomic.compare_add = 1;
	vt_post(p.a, &w);
	vt_expect(p.a->scq, 1, IB_WC_REM_INV_REQ_ERR);
	vt_blank(p.b->buf->cpu, 16);
}

static const struct vt_case cases[] = {
	VT_CASE(host_order), VT_CASE(compare_and_swap), VT_CASE(fetch_and_add),
	VT_CASE(contended),  VT_CASE(after_empty_sge),	VT_CASE(misaligned),
};

VT_GROUP(atomic, cases);
