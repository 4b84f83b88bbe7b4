// SPDX-License-Identifier: GPL-2.0
/*
 * Posting to a send queue.
 *
 * Nothing is read back from the ring or mended in it. A builder composes the
 * WQE's control words in a zeroed local, which the compiler keeps in registers,
 * and stores what follows them (SGEs, data, operands or an address) straight
 * to its place. hr_publish() stores the control words, the first one last: it
 * holds the owner bit, so until then the slot still reads as the last lap's.
 */
#include <linux/if_vlan.h>
#include <linux/sizes.h>

#include "ah.h"
#include "flush.h"
#include "mr.h"
#include "post.h"
#include "qp.h"

#define HR_MAX_MSG_BYTES SZ_2G

/* A Q_Key with this bit stands for the queue pair's own. */
#define HR_QKEY_OWN BIT(31)

static int __cold hr_refuse_send(struct hr_sq *sq, const struct ib_send_wr *wr,
				 enum hr_trace_refusal reason, u64 value,
				 u32 limit)
{
	return hr_refuse(&sq->wq.id, sq->wq.head, wr->wr_id, wr->opcode, reason,
			 value, limit);
}

/* Word by word, because copying part of @wqe whole would put it on the stack. */
static __always_inline void
hr_store_quad(struct hr_wqe *slot, const struct hr_wqe *wqe, unsigned int word)
{
	slot->w[word] = wqe->w[word];
	slot->w[word + 1] = wqe->w[word + 1];
	slot->w[word + 2] = wqe->w[word + 2];
	slot->w[word + 3] = wqe->w[word + 3];
}

static __always_inline void *hr_ext_at(const struct hr_sq *sq, u32 counter)
{
	return hr_ring_at(&sq->ext, counter & sq->ext.mask);
}

/* The bytes that can be reached through hr_ext_at(sq, counter). */
static size_t hr_ext_room(const struct hr_sq *sq, u32 counter)
{
	u32 slot = counter & sq->ext.mask;

	return min_t(size_t, (sq->ext.depth - slot) * sizeof(struct hr_sge),
		     PAGE_SIZE - offset_in_page(hr_ext_at(sq, counter)));
}

/* A walk through a request's SGEs, with the sum of those taken so far. */
struct hr_walk {
	const struct ib_sge *sg, *end;
	u64 len;
	u32 n;
};

/* Is there another? Empty SGEs are skipped: to the device, 0 means 2 GiB. */
static __always_inline bool hr_walk_more(struct hr_walk *walk)
{
	for (; walk->sg != walk->end; walk->sg++)
		if (likely(walk->sg->length))
			return true;
	return false;
}

static __always_inline void hr_walk_take(struct hr_walk *walk,
					 struct hr_sge *dst)
{
	const struct ib_sge *sg = walk->sg++;

	walk->len += sg->length;
	walk->n++;
	hr_sge_store(dst, sg->addr, sg->length, sg->lkey);
}

static __always_inline void hr_walk_fill(struct hr_walk *walk,
					 struct hr_sge *dst)
{
	if (hr_walk_more(walk))
		hr_walk_take(walk, dst);
	else
		*dst = (struct hr_sge){};
}

/* Stores two SGEs in @slot, if @in_wqe, and the rest in the extended ring. */
static __always_inline int hr_put_sges(struct hr_sq *sq,
				       const struct ib_send_wr *wr,
				       struct hr_wqe *wqe, struct hr_wqe *slot,
				       bool in_wqe)
{
	struct hr_walk walk = { wr->sg_list, wr->sg_list + wr->num_sge };
	u32 ext = sq->ext_head;

	hr_put(wqe, HR_WQE_EXT_INDEX, ext & sq->ext.mask);
	if (in_wqe) {
		hr_walk_fill(&walk, &slot->sge[0]);
		hr_walk_fill(&walk, &slot->sge[1]);
	}
	while (hr_walk_more(&walk))
		hr_walk_take(&walk, hr_ext_at(sq, ext++));

	if (unlikely(walk.len > HR_MAX_MSG_BYTES))
		return hr_refuse_send(sq, wr, HR_REFUSE_MSG_LEN, walk.len,
				      HR_MAX_MSG_BYTES);

	hr_put(wqe, HR_WQE_LEN, walk.len);
	hr_put(wqe, HR_WQE_NUM_SGE, walk.n);
	sq->ext_head = ext;
	return 0;
}

/* The length of the request's inline data, or an error if it is too long. */
static int hr_inline_len(struct hr_sq *sq, const struct ib_send_wr *wr)
{
	u64 len = 0;
	int i;

	for (i = 0; i < wr->num_sge; i++)
		len += wr->sg_list[i].length;

	if (len > sq->inline_limit)
		return hr_refuse_send(sq, wr, HR_REFUSE_INLINE_LEN, len,
				      sq->inline_limit);
	return len;
}

/* The address of inline data is the processor's, not the bus's. */
static const void *hr_inline_data(const struct ib_sge *sg)
{
	return (const void *)(uintptr_t)sg->addr;
}

/* Fills all @size bytes of @dst, in which the data is known to fit. */
static noinline void hr_gather(const struct ib_send_wr *wr, u8 *dst,
			       size_t size)
{
	u8 *end = dst + size;
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		memcpy(dst, hr_inline_data(&wr->sg_list[i]),
		       wr->sg_list[i].length);
		dst += wr->sg_list[i].length;
	}
	memset(dst, 0, end - dst);
}

/* Packs the data into the extended ring, and returns the entries it took. */
static noinline u32 hr_gather_ext(struct hr_sq *sq, const struct ib_send_wr *wr)
{
	size_t done = 0, room = 0;
	u8 *dst = NULL;
	u32 entries;
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		const u8 *src = hr_inline_data(&wr->sg_list[i]);
		size_t left = wr->sg_list[i].length;

		while (left) {
			size_t n;

			if (!room) {
				u32 at = sq->ext_head +
					 done / sizeof(struct hr_sge);

				dst = hr_ext_at(sq, at);
				room = hr_ext_room(sq, at);
			}

			n = min(left, room);
			memcpy(dst, src, n);
			dst += n;
			src += n;
			done += n;
			room -= n;
			left -= n;
		}
	}

	entries = DIV_ROUND_UP(done, sizeof(struct hr_sge));
	memset(dst, 0, entries * sizeof(struct hr_sge) - done);
	sq->ext_head += entries;
	return entries;
}

static __always_inline void hr_put_inline_ext(struct hr_sq *sq,
					      const struct ib_send_wr *wr,
					      struct hr_wqe *wqe)
{
	hr_put(wqe, HR_WQE_INLINE_EXT, 1);
	hr_put(wqe, HR_WQE_EXT_INDEX, sq->ext_head & sq->ext.mask);
	hr_put(wqe, HR_WQE_NUM_SGE, hr_gather_ext(sq, wr));
}

/* Reliable connections */

static __always_inline int hr_rc_data(struct hr_sq *sq,
				      const struct ib_send_wr *wr,
				      struct hr_wqe *wqe, struct hr_wqe *slot)
{
	int len;

	if (likely(!(wr->send_flags & IB_SEND_INLINE)))
		return hr_put_sges(sq, wr, wqe, slot, true);

	if (wr->opcode == IB_WR_RDMA_READ)
		return hr_refuse_send(sq, wr, HR_REFUSE_INLINE_OPCODE,
				      wr->opcode, 0);

	len = hr_inline_len(sq, wr);
	if (len < 0)
		return len;

	hr_put(wqe, HR_WQE_INLINE, 1);
	hr_put(wqe, HR_WQE_LEN, len);
	if (len <= HR_RC_INLINE_BYTES) {
		hr_put(wqe, HR_WQE_EXT_INDEX, sq->ext_head & sq->ext.mask);
		hr_gather(wr, slot->data, sizeof(slot->data));
	} else {
		hr_put_inline_ext(sq, wr, wqe);
		memset(slot->data, 0, sizeof(slot->data));
	}
	return 0;
}

static __always_inline void hr_rc_remote(struct hr_wqe *wqe, u64 va, u32 rkey)
{
	hr_put(wqe, HR_RC_VA, va);
	hr_put(wqe, HR_RC_RKEY, rkey);
}

/* The one SGE that takes an atomic's result, or NULL after refusing it. */
static const struct ib_sge *hr_atomic_sge(struct hr_sq *sq,
					  const struct ib_send_wr *wr)
{
	const struct ib_sge *found = NULL;
	u64 len = 0;
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		len += wr->sg_list[i].length;
		if (wr->sg_list[i].length == HR_ATOMIC_BYTES)
			found = &wr->sg_list[i];
	}
	if (found && len == HR_ATOMIC_BYTES)
		return found;

	hr_refuse_send(sq, wr, HR_REFUSE_ATOMIC_LEN, len, HR_ATOMIC_BYTES);
	return NULL;
}

static __always_inline int hr_rc_atomic(struct hr_sq *sq,
					const struct ib_atomic_wr *wr,
					struct hr_wqe *wqe, struct hr_wqe *slot)
{
	const struct ib_sge *sg = hr_atomic_sge(sq, &wr->wr);

	if (!sg)
		return -EINVAL;

	if (wr->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP) {
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_ATOMIC_CMP_AND_SWP);
		hr_put(wqe, HR_ATOMIC_COMPARE, wr->compare_add);
		hr_put(wqe, HR_ATOMIC_SWAP_ADD, wr->swap);
	} else {
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_ATOMIC_FETCH_AND_ADD);
		hr_put(wqe, HR_ATOMIC_SWAP_ADD, wr->compare_add);
	}
	hr_rc_remote(wqe, wr->remote_addr, wr->rkey);
	hr_put(wqe, HR_WQE_LEN, HR_ATOMIC_BYTES);
	hr_put(wqe, HR_WQE_NUM_SGE, 1);
	hr_put(wqe, HR_WQE_EXT_INDEX, sq->ext_head & sq->ext.mask);

	hr_sge_store(&slot->sge[0], sg->addr, sg->length, sg->lkey);
	hr_store_quad(slot, wqe, 12);
	return 0;
}

static __always_inline int hr_rc_reg(struct hr_sq *sq,
				     const struct ib_reg_wr *wr,
				     struct hr_wqe *wqe, struct hr_wqe *slot)
{
	const struct hr_mr *mr = to_hr_mr(wr->mr);

	if (unlikely(!sq->fast_reg))
		return hr_refuse_send(sq, &wr->wr, HR_REFUSE_OPCODE,
				      IB_WR_REG_MR, 0);

	hr_put(wqe, HR_WQE_OPCODE, HR_OP_REG_MR);
	hr_rc_remote(wqe, mr->ibmr.iova, wr->key);
	hr_put(wqe, HR_REG_LEN, mr->ibmr.length);
	hr_put(wqe, HR_REG_PBL_ADDR, mr->pbl_ba);
	hr_put(wqe, HR_REG_NPAGES, mr->npages);
	hr_put(wqe, HR_REG_PAGE_SIZE, mr->page_shift - HR_PAGE_SHIFT);
	hr_put(wqe, HR_REG_LOCAL_WRITE, !!(wr->access & IB_ACCESS_LOCAL_WRITE));
	hr_put(wqe, HR_REG_REMOTE_WRITE,
	       !!(wr->access & IB_ACCESS_REMOTE_WRITE));
	hr_put(wqe, HR_REG_REMOTE_READ, !!(wr->access & IB_ACCESS_REMOTE_READ));
	hr_put(wqe, HR_REG_REMOTE_ATOMIC,
	       !!(wr->access & IB_ACCESS_REMOTE_ATOMIC));

	hr_store_quad(slot, wqe, 8);
	hr_store_quad(slot, wqe, 12);
	return 0;
}

static __always_inline int hr_build_rc(struct hr_sq *sq,
				       const struct ib_send_wr *wr,
				       struct hr_wqe *wqe, struct hr_wqe *slot)
{
	const struct ib_rdma_wr *rdma = rdma_wr(wr);

	switch (wr->opcode) {
	case IB_WR_SEND:
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_SEND);
		break;
	case IB_WR_SEND_WITH_IMM:
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_SEND_WITH_IMM);
		hr_put(wqe, HR_WQE_IMM, be32_to_cpu(wr->ex.imm_data));
		break;
	case IB_WR_SEND_WITH_INV:
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_SEND_WITH_INV);
		hr_put(wqe, HR_RC_INV_KEY, wr->ex.invalidate_rkey);
		break;
	case IB_WR_RDMA_WRITE:
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_RDMA_WRITE);
		hr_rc_remote(wqe, rdma->remote_addr, rdma->rkey);
		break;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_RDMA_WRITE_WITH_IMM);
		hr_put(wqe, HR_WQE_IMM, be32_to_cpu(wr->ex.imm_data));
		hr_rc_remote(wqe, rdma->remote_addr, rdma->rkey);
		break;
	case IB_WR_RDMA_READ:
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_RDMA_READ);
		hr_rc_remote(wqe, rdma->remote_addr, rdma->rkey);
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return hr_rc_atomic(sq, atomic_wr(wr), wqe, slot);
	case IB_WR_REG_MR:
		return hr_rc_reg(sq, reg_wr(wr), wqe, slot);
	default:
		/* Erratum: that includes LOCAL_INV, which can deadlock the device. */
		return hr_refuse_send(sq, wr, HR_REFUSE_OPCODE, wr->opcode, 0);
	}

	return hr_rc_data(sq, wr, wqe, slot);
}

/* Datagrams */

void hr_ud_av_encode(struct hr_ud_av *av, const struct hr_dev *hdev,
		     const struct rdma_ah_attr *attr, u8 sl, u8 tclass,
		     u16 udp_sport, u16 vlan_id)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	struct hr_wqe *wqe = &av->wqe;

	*av = (struct hr_ud_av){ .sl = sl };
	hr_put(wqe, HR_UD_UDP_SPORT, udp_sport);
	hr_put(wqe, HR_UD_HOP_LIMIT, grh->hop_limit);
	hr_put(wqe, HR_UD_TCLASS, tclass);
	hr_put(wqe, HR_UD_FLOW_LABEL, grh->flow_label);
	hr_put(wqe, HR_UD_SGID_INDEX, grh->sgid_index);
	hr_put_bytes(wqe, HR_UD_DMAC, attr->roce.dmac);
	hr_put_bytes(wqe, HR_UD_DGID, grh->dgid.raw);

	if (hr_is_hip08(hdev)) {
		hr_put(wqe, HR_UD_VLAN, vlan_id);
		hr_put(wqe, HR_UD_VLAN_EN, vlan_id < VLAN_N_VID);
	}
}

/* Up to eight bytes of inline data as a number, the first byte lowest. */
static noinline u64 hr_gather_short(const struct ib_send_wr *wr)
{
	u8 data[HR_UD_INLINE_BYTES];

	hr_gather(wr, data, sizeof(data));
	return get_unaligned_le64(data);
}

static __always_inline int
hr_ud_data(struct hr_sq *sq, const struct ib_send_wr *wr, struct hr_wqe *wqe)
{
	u64 data;
	int len;

	if (likely(!(wr->send_flags & IB_SEND_INLINE)))
		return hr_put_sges(sq, wr, wqe, NULL, false);

	len = hr_inline_len(sq, wr);
	if (len < 0)
		return len;

	hr_put(wqe, HR_WQE_INLINE, 1);
	hr_put(wqe, HR_UD_INLINE_LEN, len);
	if (len > HR_UD_INLINE_BYTES) {
		hr_put_inline_ext(sq, wr, wqe);
		return 0;
	}

	data = hr_gather_short(wr);
	hr_put(wqe, HR_UD_INLINE_0, data);
	hr_put(wqe, HR_UD_INLINE_2, data >> 16);
	hr_put(wqe, HR_UD_INLINE_3, data >> 24);
	hr_put(wqe, HR_UD_INLINE_6, data >> 48);
	return 0;
}

static __always_inline int hr_build_ud(struct hr_sq *sq,
				       const struct ib_send_wr *wr,
				       struct hr_wqe *wqe, struct hr_wqe *slot)
{
	const struct ib_ud_wr *ud = ud_wr(wr);
	const struct hr_ud_av *av;
	int err;

	if (likely(wr->opcode == IB_WR_SEND)) {
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_SEND);
	} else if (wr->opcode == IB_WR_SEND_WITH_IMM) {
		hr_put(wqe, HR_WQE_OPCODE, HR_OP_SEND_WITH_IMM);
		hr_put(wqe, HR_WQE_IMM, be32_to_cpu(wr->ex.imm_data));
	} else if (wr->opcode == IB_WR_RDMA_WRITE && !wr->num_sge &&
		   sq->wq.state == HR_WQ_FLUSHING) {
		/* ib_drain_sq()'s marker: an empty send, only to be flushed. */
		memset(slot->data, 0, sizeof(slot->data));
		return 0;
	} else {
		return hr_refuse_send(sq, wr, HR_REFUSE_OPCODE, wr->opcode, 0);
	}

	err = hr_ud_data(sq, wr, wqe);
	if (unlikely(err))
		return err;

	/* Erratum: a queue pair cannot change its service level between sends. */
	av = &to_hr_ah(ud->ah)->av;
	if (unlikely(!sq->sl_fixed)) {
		sq->sl = av->sl;
		sq->sl_fixed = true;
	}

	/* Two of the address's words have room for what varies. */
	wqe->w[5] |= av->wqe.w[5];
	wqe->w[9] = av->wqe.w[9];
	hr_put(wqe, HR_UD_SL, sq->sl);
	hr_put(wqe, HR_UD_PD, sq->pdn);
	hr_put(wqe, HR_UD_DQPN, ud->remote_qpn);
	hr_put(wqe, HR_UD_QKEY,
	       ud->remote_qkey & HR_QKEY_OWN ? sq->qkey : ud->remote_qkey);

	slot->w[8] = av->wqe.w[8];
	slot->w[9] = wqe->w[9];
	slot->q[5] = av->wqe.q[5];
	slot->sge[1] = av->wqe.sge[1];
	return 0;
}

/* Handing over */

void hr_sq_encode_flags(struct hr_sq *sq, bool signal_all)
{
	u32 asked;

	sq->forced_flags = signal_all ? IB_SEND_SIGNALED : 0;
	for (asked = 0; asked <= HR_SQ_FLAGS; asked++) {
		u32 flags = asked | sq->forced_flags;
		struct hr_wqe wqe = {};

		hr_put(&wqe, HR_WQE_SIGNALED, !!(flags & IB_SEND_SIGNALED));
		hr_put(&wqe, HR_WQE_SOLICITED, !!(flags & IB_SEND_SOLICITED));
		/* Erratum: only strong order makes a fence wait for reads. */
		hr_put(&wqe, HR_RC_STRONG_ORDER,
		       flags & IB_SEND_FENCE && !sq->ud);
		sq->flag_words[asked] = wqe.w[0];
	}
}

/* Traces the extended entries from @start to the ring's head, if there are any. */
static noinline void hr_trace_ext(struct hr_sq *sq, const struct hr_wqe *slot,
				  bool is_inline, u32 seq, u32 start)
{
	size_t bytes = min((sq->ext_head - start) * sizeof(struct hr_sge),
			   HR_TRACE_MAX_WORDS * sizeof(__le32));
	const struct hr_sge *a, *b;
	size_t first;

	if (!bytes)
		return;

	first = min(bytes, hr_ext_room(sq, start));
	a = hr_ext_at(sq, start);
	b = hr_ext_at(sq, start + first / sizeof(*a));
	trace_hns_sq_sge(&sq->wq.id, seq, seq & sq->wq.ring.mask,
			 is_inline ? hr_get(slot, HR_WQE_LEN) : 0, a->w,
			 first / sizeof(__le32), b->w,
			 (bytes - first) / sizeof(__le32));
}

static __always_inline void hr_publish(struct hr_sq *sq,
				       const struct ib_send_wr *wr,
				       const struct hr_wqe *wqe,
				       struct hr_wqe *slot, u32 seq, u32 idx,
				       u32 ext)
{
	struct hr_wq *wq = &sq->wq;

	slot->w[1] = wqe->w[1];
	slot->w[2] = wqe->w[2];
	slot->w[3] = wqe->w[3];
	hr_store_quad(slot, wqe, 4);
	wq->ids[idx] = wr->wr_id;

	trace_hns_sq_wqe(&wq->id, seq, idx, wr->wr_id,
			 wr->send_flags | sq->forced_flags, wqe->w[0], slot->w);
	if (trace_hns_sq_sge_enabled())
		hr_trace_ext(sq, slot, hr_get(wqe, HR_WQE_INLINE), seq, ext);

	/* The poller drops a completion beyond the head, so that moves first. */
	WRITE_ONCE(wq->head, seq + 1);
	if (sq->owner_mode)
		hr_wqe_release();
	WRITE_ONCE(slot->w[0], wqe->w[0]);
}

static __always_inline int
hr_post_one(struct hr_sq *sq, const struct ib_send_wr *wr, bool ud, bool direct)
{
	struct hr_wq *wq = &sq->wq;
	u32 seq = wq->head, ext = sq->ext_head;
	u32 idx = seq & wq->ring.mask;
	struct hr_wqe wqe = {}, *slot;
	int err;

	if (unlikely(hr_wq_full(wq, seq)))
		return hr_refuse_send(sq, wr, HR_REFUSE_QUEUE_FULL,
				      wq->ring.depth, wq->ring.depth);
	if (unlikely((u32)wr->num_sge > wq->max_sge))
		return hr_refuse_send(sq, wr, HR_REFUSE_NUM_SGE,
				      (u32)wr->num_sge, wq->max_sge);

	wqe.w[0] = sq->flag_words[wr->send_flags & HR_SQ_FLAGS];
	hr_put(&wqe, HR_WQE_OWNER, hr_ring_owner(&wq->ring, seq));

	slot = hr_ring_at(&wq->ring, idx);
	err = ud ? hr_build_ud(sq, wr, &wqe, slot) :
		   hr_build_rc(sq, wr, &wqe, slot);
	if (unlikely(err))
		return err;

	if (direct) {
		hr_put(&wqe, HR_WQE_DIRECT, 1);
		hr_put(&wqe, HR_WQE_DIRECT_HEAD, seq + 1);
		hr_put(&wqe, HR_WQE_DIRECT_SL_LO, sq->sl);
		hr_put(&wqe, HR_WQE_DIRECT_SL_HI,
		       sq->sl >> HR_FIELD_WIDTH(HR_WQE_DIRECT_SL_LO));
	}

	hr_publish(sq, wr, &wqe, slot, seq, idx, ext);
	return 0;
}

static __always_inline void hr_sq_doorbell(struct hr_sq *sq, bool direct)
{
	struct hr_wq *wq = &sq->wq;
	enum hr_trace_doorbell how;

	if (!direct) {
		struct hr_doorbell db = {};

		hr_put(&db, HR_DB_QUEUE, wq->id.qpn);
		hr_put(&db, HR_DB_CMD, HR_DB_SQ);
		hr_put(&db, HR_DB_HEAD, wq->head);
		hr_put(&db, HR_DB_SL, sq->sl);
		how = hr_ring_doorbell(wq->hdev, sq->doorbell, &db);
	} else if (likely(hr_doorbell_allowed(wq->hdev))) {
		hr_mmio_wqe(sq->doorbell,
			    hr_ring_at(&wq->ring,
				       (wq->head - 1) & wq->ring.mask));
		how = HR_TRACE_DB_DIRECT;
	} else {
		how = HR_TRACE_DB_SKIPPED;
	}

	trace_hns_doorbell(&wq->id.dev, HR_TRACE_SQ, wq->id.qpn, wq->head, how);
}

/* Posts up to the first bad request, and leaves that one in @wr. */
static __always_inline int hr_post_chain(struct hr_sq *sq,
					 const struct ib_send_wr **wr, bool ud,
					 bool direct)
{
	do {
		int err = hr_post_one(sq, *wr, ud, direct);

		if (unlikely(err))
			return err;
		*wr = (*wr)->next;
	} while (*wr);

	return 0;
}

static __always_inline int hr_post_rc(struct hr_sq *sq,
				      const struct ib_send_wr **wr, bool direct)
{
	return hr_post_chain(sq, wr, false, direct);
}

static __always_inline int hr_post_ud(struct hr_sq *sq,
				      const struct ib_send_wr **wr, bool direct)
{
	return hr_post_chain(sq, wr, true, direct);
}

int hr_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		 const struct ib_send_wr **bad_wr)
{
	struct hr_qp *qp = to_hr_qp(ibqp);
	const struct ib_send_wr *first = wr;
	struct hr_sq *sq = &qp->sq;
	unsigned long flags;
	bool direct;
	int err;

	if (unlikely(!wr))
		return 0;

	direct = sq->direct && !wr->next;
	spin_lock_irqsave(&sq->wq.lock, flags);

	if (unlikely(sq->wq.state < HR_WQ_OPEN))
		err = hr_refuse_closed(&sq->wq, wr->wr_id, wr->opcode);
	else if (sq->ud)
		err = hr_post_ud(sq, &wr, direct);
	else
		err = hr_post_rc(sq, &wr, direct);

	if (likely(wr != first)) {
		if (likely(sq->wq.state == HR_WQ_OPEN))
			hr_sq_doorbell(sq, direct);
		else
			hr_qp_flush(qp);
	}

	spin_unlock_irqrestore(&sq->wq.lock, flags);

	if (unlikely(err))
		*bad_wr = wr;
	return err;
}
