// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "wqe.h"

static bool carries_data(unsigned int op)
{
	return op <= HR_OP_MASKED_ATOMIC_FETCH_AND_ADD;
}

static bool inline_in_wqe(const uint32_t *wqe)
{
	return hns_get(wqe, HR_WQE_INLINE) && !hns_get(wqe, HR_WQE_INLINE_EXT);
}

/* The length of the message; a REG_MR moves none. */
uint32_t hns_send_bytes(const uint32_t *wqe, bool ud)
{
	if (!carries_data(hns_get(wqe, HR_WQE_OPCODE)))
		return 0;
	if (ud && inline_in_wqe(wqe))
		return hns_get(wqe, HR_UD_INLINE_LEN);
	return hns_get(wqe, HR_WQE_LEN);
}

/* How many SGEs the WQE itself holds. */
unsigned int hns_send_inner_sges(const uint32_t *wqe, bool ud)
{
	unsigned int op = hns_get(wqe, HR_WQE_OPCODE);

	if (ud || !carries_data(op) || hns_get(wqe, HR_WQE_INLINE))
		return 0;
	return MIN(hns_get(wqe, HR_WQE_NUM_SGE),
		   hns_op_is_atomic(op) ? 1 : HR_RC_SGES);
}

/* How many words of SGEs or inline data the request has in the extended ring. */
unsigned int hns_send_outer_words(const uint32_t *wqe, bool ud)
{
	unsigned int op = hns_get(wqe, HR_WQE_OPCODE);

	if (!carries_data(op) || hns_op_is_atomic(op) || inline_in_wqe(wqe))
		return 0;
	if (hns_get(wqe, HR_WQE_INLINE))
		return howmany(hns_get(wqe, HR_WQE_LEN), 4);
	return (hns_get(wqe, HR_WQE_NUM_SGE) - hns_send_inner_sges(wqe, ud)) *
	       HNS_SGE_WORDS;
}

/* What a REG_MR grants, as verbs access flags. */
unsigned int hns_send_access(const uint32_t *wqe)
{
	return hns_get(wqe, HR_REG_LOCAL_WRITE) * HNS_ACCESS_LOCAL_WRITE |
	       hns_get(wqe, HR_REG_REMOTE_WRITE) * HNS_ACCESS_REMOTE_WRITE |
	       hns_get(wqe, HR_REG_REMOTE_READ) * HNS_ACCESS_REMOTE_READ |
	       hns_get(wqe, HR_REG_REMOTE_ATOMIC) * HNS_ACCESS_REMOTE_ATOMIC |
	       hns_get(wqe, HR_REG_MW_BIND) * HNS_ACCESS_MW_BIND |
	       hns_get(wqe, HR_REG_ZERO_BASED) * HNS_ACCESS_ZERO_BASED;
}

void hns_put_sges(struct hns_line *line, const uint32_t *words,
		  unsigned int count, unsigned int first)
{
	for (unsigned int i = 0; i < count; i++) {
		struct hns_sge sge = hns_sge_at(words, i);

		hns_add(line, " sge");
		hns_add_dec(line, first + i);
		hns_add(line, "=");
		hns_add_hex(line, sge.addr);
		hns_add(line, ":");
		hns_add_dec(line, sge.len);
		hns_add(line, ":");
		hns_add_hex(line, sge.lkey);
	}
}

static void put_flags(struct hns_line *line, const uint32_t *wqe, bool ud)
{
	bool fence = !ud && (hns_get(wqe, HR_RC_FENCE) ||
			     hns_get(wqe, HR_RC_STRONG_ORDER));
	unsigned int flags =
		fence * HNS_SEND_FENCE |
		hns_get(wqe, HR_WQE_SIGNALED) * HNS_SEND_SIGNALED |
		hns_get(wqe, HR_WQE_SOLICITED) * HNS_SEND_SOLICITED |
		hns_get(wqe, HR_WQE_INLINE) * HNS_SEND_INLINE;

	if (flags)
		hns_put(line, "flags", flags, &hns_send_flags, flags);
}

static void put_target(struct hns_line *line, const uint32_t *wqe)
{
	hns_put(line, "rkey", hex, hns_get(wqe, HR_RC_RKEY));
	hns_put(line, "va", hex, hns_get(wqe, HR_RC_VA));
}

static void put_registration(struct hns_line *line, const uint32_t *wqe)
{
	unsigned int access = hns_send_access(wqe);

	hns_put(line, "len", dec, hns_get(wqe, HR_REG_LEN));
	put_flags(line, wqe, false);
	put_target(line, wqe);
	if (access)
		hns_put(line, "access", flags, &hns_access_flags, access);
	hns_put(line, "npages", dec, hns_get(wqe, HR_REG_NPAGES));
	hns_put(line, "page_size", dec,
		UINT64_C(4096) << hns_get(wqe, HR_REG_PAGE_SIZE));
}

static void put_operands(struct hns_line *line, const uint32_t *wqe,
			 unsigned int op)
{
	switch (op) {
	case HR_OP_SEND_WITH_IMM:
	case HR_OP_RDMA_WRITE_WITH_IMM:
		hns_put(line, "imm", hex, hns_get(wqe, HR_WQE_IMM));
		break;
	case HR_OP_SEND_WITH_INV:
	case HR_OP_LOCAL_INV:
		hns_put(line, "inv", hex, hns_get(wqe, HR_RC_INV_KEY));
		break;
	case HR_OP_ATOMIC_CMP_AND_SWP:
	case HR_OP_MASKED_ATOMIC_CMP_AND_SWP:
		hns_put(line, "cmp", hex, hns_get(wqe, HR_ATOMIC_COMPARE));
		hns_put(line, "swap", hex, hns_get(wqe, HR_ATOMIC_SWAP_ADD));
		break;
	case HR_OP_ATOMIC_FETCH_AND_ADD:
	case HR_OP_MASKED_ATOMIC_FETCH_AND_ADD:
		hns_put(line, "add", hex, hns_get(wqe, HR_ATOMIC_SWAP_ADD));
		break;
	}
}

static void put_address(struct hns_line *line, const uint32_t *wqe)
{
	uint8_t gid[16], mac[6];

	hns_get_bytes(gid, wqe, HR_UD_DGID);
	hns_get_bytes(mac, wqe, HR_UD_DMAC);
	hns_put(line, "dqpn", hex, hns_get(wqe, HR_UD_DQPN));
	hns_put(line, "qkey", hex, hns_get(wqe, HR_UD_QKEY));
	hns_put(line, "dgid", gid, gid);
	hns_put(line, "dmac", mac, mac);
	hns_put(line, "sl", dec, hns_get(wqe, HR_UD_SL));
	hns_put(line, "tclass", dec, hns_get(wqe, HR_UD_TCLASS));
	hns_put(line, "hop_limit", dec, hns_get(wqe, HR_UD_HOP_LIMIT));
	hns_put(line, "sgid_index", dec, hns_get(wqe, HR_UD_SGID_INDEX));
	if (hns_get(wqe, HR_UD_VLAN_EN))
		hns_put(line, "vlan", dec, hns_get(wqe, HR_UD_VLAN));
}

static void put_inline(struct hns_line *line, const uint32_t *wqe, bool ud)
{
	uint32_t len = hns_send_bytes(wqe, ud);
	uint32_t data[2];

	if (!len)
		return;
	if (!ud) {
		hns_put(line, "data", bytes, hns_send_body(wqe),
			MIN(len, HR_RC_INLINE_BYTES));
		return;
	}
	data[0] = hns_get(wqe, HR_UD_INLINE_0) |
		  hns_get(wqe, HR_UD_INLINE_2) << 16 |
		  hns_get(wqe, HR_UD_INLINE_3) << 24;
	data[1] = hns_get(wqe, HR_UD_INLINE_3) >> 8 |
		  hns_get(wqe, HR_UD_INLINE_6) << 16;
	hns_put(line, "data", bytes, data, MIN(len, HR_UD_INLINE_BYTES));
}

bool hns_put_send(struct hns_line *line, const uint32_t *wqe, bool ud,
		  bool data)
{
	unsigned int op = hns_get(wqe, HR_WQE_OPCODE);
	const struct hns_names *known = ud ? &hns_ud_opcodes : &hns_wqe_opcodes;

	hns_put(line, "op", name, known, op);
	if (!hns_name(known, op))
		return false;
	if (op == HR_OP_REG_MR) {
		put_registration(line, wqe);
		return true;
	}

	if (carries_data(op))
		hns_put(line, "len", dec, hns_send_bytes(wqe, ud));
	put_flags(line, wqe, ud);
	if (hns_op_is_remote(op) || op == HR_OP_BIND_MW)
		put_target(line, wqe);
	put_operands(line, wqe, op);
	if (ud)
		put_address(line, wqe);
	hns_put_sges(line, hns_send_body(wqe), hns_send_inner_sges(wqe, ud), 0);

	if (!hns_get(wqe, HR_WQE_INLINE) && hns_send_outer_words(wqe, ud))
		hns_put(line, "num_sge", dec, hns_get(wqe, HR_WQE_NUM_SGE));
	if (data && inline_in_wqe(wqe))
		put_inline(line, wqe, ud);
	return true;
}

void hns_put_outer(struct hns_line *line, const uint32_t *wqe, bool ud,
		   const uint32_t *words, unsigned int count, bool data)
{
	count = MIN(count, hns_send_outer_words(wqe, ud));
	if (!hns_get(wqe, HR_WQE_INLINE))
		hns_put_sges(line, words, count / HNS_SGE_WORDS,
			     hns_send_inner_sges(wqe, ud));
	else if (data && count)
		hns_put(line, "data", bytes, words,
			MIN(4 * count, hns_send_bytes(wqe, ud)));
}

/* Mainline's HIP08 path leaves old SGEs behind the one that ends the list. */
unsigned int hns_recv_sges(const uint32_t *wqe, unsigned int nwords)
{
	unsigned int count;

	for (count = 0; count < nwords / HNS_SGE_WORDS; count++) {
		struct hns_sge sge = hns_sge_at(wqe, count);

		if (!sge.len || (sge.len == HR_SGE_LEN_END && !sge.addr))
			break;
	}
	return count;
}

uint64_t hns_sge_bytes(const uint32_t *words, unsigned int count)
{
	uint64_t bytes = 0;

	for (unsigned int i = 0; i < count; i++)
		bytes += hns_sge_at(words, i).len;
	return bytes;
}

void hns_put_recv(struct hns_line *line, const uint32_t *wqe,
		  unsigned int nwords)
{
	unsigned int count = hns_recv_sges(wqe, nwords);

	hns_put(line, "op", text, "RECV");
	hns_put(line, "len", dec, hns_sge_bytes(wqe, count));
	hns_put_sges(line, wqe, count, 0);
}
