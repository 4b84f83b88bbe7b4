// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "cqe.h"
#include "decode.h"
#include "wqe.h"

/* Adds a field under its own name, if the event has it. */
#define put_field(name, kind, ...)                                           \
	do {                                                                 \
		if (hns_has(ev, name))                                       \
			hns_put(line, #name, kind, ##__VA_ARGS__, ev->name); \
	} while (0)

/* Each returns false if the words hold something that it cannot name. */
typedef bool decoder(struct hns_line *line, const struct hns_event *ev,
		     const struct hns_options *options);

static void put_request(struct hns_line *line, const struct hns_event *ev)
{
	put_field(qpn, hex);
	put_field(idx, dec);
	put_field(id, hex);
}

static void put_errno(struct hns_line *line, const struct hns_event *ev)
{
	int64_t err = ev->err;

	if (err)
		hns_put(line, "error", name, &hns_errnos,
			err < 0 ? -ev->err : ev->err);
}

static bool sq_wqe(struct hns_line *line, const struct hns_event *ev,
		   const struct hns_options *options)
{
	const uint32_t *wqe = ev->words[HNS_DESC];
	bool ud = hns_event_is_ud(ev, options), known;

	put_request(line, ev);
	known = hns_put_send(line, wqe, ud, options->data);
	if (known && ev->count[HNS_SGE])
		hns_put_outer(line, wqe, ud, ev->words[HNS_SGE],
			      ev->count[HNS_SGE], options->data);
	if (known && ev->qp_type == HNS_QPT_XRC_INI)
		hns_put(line, "xrc_srqn", hex, hns_get(wqe, HR_RC_XRC_SRQN));
	put_field(seq, dec);
	return known;
}

static bool sq_sge(struct hns_line *line, const struct hns_event *ev,
		   const struct hns_options *options)
{
	unsigned int count = ev->count[HNS_SGE];
	unsigned int bytes = hns_has(ev, bytes) ? MIN(ev->bytes, 4 * count) :
						  4 * count;

	put_request(line, ev);
	if (ev->is_inline) {
		hns_put(line, "len", dec, bytes);
		hns_put(line, "flags", text, "INLINE");
		if (options->data && bytes)
			hns_put(line, "data", bytes, ev->words[HNS_SGE], bytes);
	} else {
		hns_put_sges(line, ev->words[HNS_SGE], count / HNS_SGE_WORDS,
			     hns_event_is_ud(ev, options) ? 0 : HR_RC_SGES);
	}
	put_field(seq, dec);
	return true;
}

static bool rq_wqe(struct hns_line *line, const struct hns_event *ev,
		   const struct hns_options *options)
{
	put_request(line, ev);
	hns_put_recv(line, ev->words[HNS_DESC], ev->count[HNS_DESC]);
	put_field(seq, dec);
	if (ev->kind == HNS_SRQ_WQE)
		hns_put(line, "srqn", hex, ev->qpn);
	return true;
}

static bool user_wqe(struct hns_line *line, const struct hns_event *ev,
		     const struct hns_options *options)
{
	bool known = ev->type == HR_TRACE_SQ ? sq_wqe(line, ev, options) :
					       rq_wqe(line, ev, options);

	put_field(type, name, &hns_queue_types);
	put_field(head, dec);
	if (ev->failed)
		put_field(status, name, &hns_statuses);
	if (ev->failed && ev->sub_status)
		put_field(sub_status, hex);
	return known;
}

static bool post_err(struct hns_line *line, const struct hns_event *ev,
		     const struct hns_options *options)
{
	put_request(line, ev);
	if (ev->type == HR_TRACE_SQ)
		hns_put(line, "op", name, &hns_wr_opcodes, ev->wr_opcode);
	else
		hns_put(line, "op", text, "RECV");
	put_errno(line, ev);
	put_field(reason, name, &hns_refusals);
	if (ev->reason == HR_REFUSE_QP_STATE) {
		hns_put(line, "state", name, &hns_qp_states, ev->value);
	} else if (ev->reason != HR_REFUSE_OPCODE &&
		   ev->reason != HR_REFUSE_INLINE_OPCODE &&
		   ev->reason != HR_REFUSE_NO_QUEUE) {
		put_field(value, dec);
		put_field(limit, dec);
	}
	put_field(type, name, &hns_queue_types);
	put_field(seq, dec);
	return true;
}

static bool doorbell(struct hns_line *line, const struct hns_event *ev,
		     const struct hns_options *options)
{
	if (ev->type <= HR_TRACE_RQ)
		hns_put(line, "qpn", hex, ev->queue);
	else if (ev->type == HR_TRACE_SRQ)
		hns_put(line, "srqn", hex, ev->queue);
	else
		hns_put(line, "cqn", hex, ev->queue);
	put_field(type, name, &hns_queue_types);
	put_field(index, dec);
	put_field(how, name, &hns_doorbells);
	return true;
}

static bool dropped_cqe(struct hns_line *line, const struct hns_event *ev)
{
	if (ev->count[HNS_DESC] >= HNS_CQE_WORDS)
		hns_put_cqe(line, ev->words[HNS_DESC]);
	put_field(cqn, hex);
	put_field(dropped, name, &hns_drops);
	return false;
}

static bool cqe(struct hns_line *line, const struct hns_event *ev,
		const struct hns_options *options)
{
	const uint32_t *words = ev->words[HNS_DESC];
	bool known = true;

	if (ev->dropped)
		return dropped_cqe(line, ev);
	put_request(line, ev);
	if (ev->source == HR_TRACE_DEVICE) {
		known = hns_put_cqe_opcode(line, words);
		known &= hns_put_cqe_status(line, words);
		hns_put_cqe_details(line, words, hns_event_is_ud(ev, options));
	} else {
		if (ev->type != HR_TRACE_SQ)
			hns_put(line, "op", text, "RECV");
		put_field(status, name, &hns_statuses);
		put_field(source, name, &hns_sources);
	}
	put_field(type, name, &hns_queue_types);
	put_field(seq, dec);
	put_field(cqn, hex);
	if (ev->type == HR_TRACE_SRQ)
		put_field(srqn, hex);
	return known;
}

static bool flush_cqe(struct hns_line *line, const struct hns_event *ev,
		      const struct hns_options *options)
{
	put_field(qpn, hex);
	put_field(type, name, &hns_queue_types);
	put_field(pi, dec);
	return true;
}

static bool ae_info(struct hns_line *line, const struct hns_event *ev,
		    const struct hns_options *options)
{
	return hns_put_aeqe(line, ev->words[HNS_DESC]);
}

static bool reset(struct hns_line *line, const struct hns_event *ev,
		  const struct hns_options *options)
{
	put_field(stage, name, &hns_stages);
	put_errno(line, ev);
	return true;
}

static void put_peer(struct hns_line *line, const struct hns_event *ev)
{
	static const uint8_t none[16];
	uint8_t bytes[16];

	if (!hns_event_bytes(ev, HNS_DGID, bytes, 16) ||
	    !memcmp(bytes, none, 16))
		return;
	put_field(dqpn, hex);
	hns_put(line, "dgid", gid, bytes);
	if (hns_event_bytes(ev, HNS_DMAC, bytes, 6))
		hns_put(line, "dmac", mac, bytes);
	if (hns_event_bytes(ev, HNS_SGID, bytes, 16))
		hns_put(line, "sgid", gid, bytes);
	put_field(mtu, dec);
	if (ev->new_state != HR_QPS_RTS)
		return;
	put_field(timeout, dec);
	put_field(retry_cnt, dec);
	put_field(rnr_retry, dec);
}

static bool qp_state(struct hns_line *line, const struct hns_event *ev,
		     const struct hns_options *options)
{
	put_field(qpn, hex);
	put_field(cause, name, &hns_causes);
	put_field(old_state, name, &hns_qp_states);
	put_field(new_state, name, &hns_qp_states);
	put_errno(line, ev);
	put_field(qp_type, name, &hns_qp_types);
	hns_put(line, "owner", text, ev->user ? "USER" : "KERNEL");
	put_peer(line, ev);
	if (ev->cause != HR_TRACE_QP_CREATE)
		return true;
	put_field(pd, dec);
	put_field(sq_depth, dec);
	put_field(rq_depth, dec);
	if (ev->send_cqn != HR_TRACE_NO_QUEUE)
		put_field(send_cqn, hex);
	if (ev->recv_cqn != HR_TRACE_NO_QUEUE)
		put_field(recv_cqn, hex);
	if (ev->srqn != HR_TRACE_NO_QUEUE)
		put_field(srqn, hex);
	return true;
}

static bool mr(struct hns_line *line, const struct hns_event *ev,
	       const struct hns_options *options)
{
	hns_put(line, "action", name, &hns_mr_actions, ev->action);
	put_field(key, hex);
	put_field(type, name, &hns_mr_types);
	if (ev->type == HR_TRACE_MR_USER) {
		hns_put(line, "va", hex, ev->iova);
		hns_put(line, "len", dec, ev->size);
	}
	if (ev->access)
		put_field(access, flags, &hns_access_flags);
	put_field(pd, dec);
	if (ev->type != HR_TRACE_MR_DMA) {
		put_field(npages, dec);
		hns_put(line, "hops", dec, ev->pbl_hop_num);
	}
	return true;
}

static bool buf_attr(struct hns_line *line, const struct hns_event *ev,
		     const struct hns_options *options)
{
	const uint64_t *region = &ev->field[HNS_FIELD_region0_size];

	for (unsigned int i = 0; i < MIN(ev->region_count, 3); i++) {
		hns_add(line, " region");
		hns_add_dec(line, i);
		hns_add(line, "=");
		hns_add_dec(line, *region++);
		hns_add(line, ":");
		hns_add_dec(line, *region++);
	}
	put_field(page_shift, dec);
	put_field(mtt_only, dec);
	return true;
}

static bool cmdq(struct hns_line *line, const struct hns_event *ev,
		 const struct hns_options *options)
{
	uint32_t cmd[HNS_WORDS(struct hr_cmd)] = {};

	memcpy(cmd + offsetof(struct hr_cmd, data) / 4, ev->words[HNS_DESC],
	       4 * HNS_COMMAND_WORDS);
	hns_put(line, "cmd", name, &hns_commands, ev->opcode);
	if (ev->kind == HNS_CMDQ_RESP)
		hns_put(line, "status", name, &hns_command_statuses,
			ev->retval);
	if (ev->opcode == HR_CMD_POST_MBOX) {
		hns_put(line, "mbox", name, &hns_mbox_commands,
			hns_get(cmd, HR_POST_OP));
		hns_put(line, "tag", hex, hns_get(cmd, HR_POST_TAG));
	}
	put_field(flag, hex);
	return hns_name(&hns_commands, ev->opcode);
}

static bool mbox(struct hns_line *line, const struct hns_event *ev,
		 const struct hns_options *options)
{
	hns_put(line, "mbox", name, &hns_mbox_commands, ev->opcode);
	put_field(tag, hex);
	hns_put(line, "mbox_status", hex, ev->status);
	put_errno(line, ev);
	return true;
}

static bool short_record(struct hns_line *line, const struct hns_event *ev,
			 const struct hns_options *options)
{
	put_request(line, ev);
	hns_put(line, "error", text, "SHORT_RECORD");
	return false;
}

static decoder *const decoders[HNS_EVENT_KINDS] = {
	[HNS_SQ_WQE] = sq_wqe,
	[HNS_SQ_SGE] = sq_sge,
	[HNS_RQ_WQE] = rq_wqe,
	[HNS_SRQ_WQE] = rq_wqe,
	[HNS_POST_ERR] = post_err,
	[HNS_DOORBELL] = doorbell,
	[HNS_CQE] = cqe,
	[HNS_CQE_ERR] = cqe,
	[HNS_SQ_FLUSH_CQE] = flush_cqe,
	[HNS_RQ_FLUSH_CQE] = flush_cqe,
	[HNS_USER_WQE] = user_wqe,
	[HNS_AE_INFO] = ae_info,
	[HNS_RESET] = reset,
	[HNS_QP_STATE] = qp_state,
	[HNS_MR] = mr,
	[HNS_BUF_ATTR] = buf_attr,
	[HNS_CMDQ_REQ] = cmdq,
	[HNS_CMDQ_RESP] = cmdq,
	[HNS_MBOX] = mbox,
};

const char *hns_decode(struct hns_line *line, const struct hns_event *ev,
		       const struct hns_options *options)
{
	decoder *decode = hns_event_is_short(ev) ? short_record :
						   decoders[ev->kind];
	enum hns_array array = ev->kind == HNS_SQ_SGE ? HNS_SGE : HNS_DESC;
	bool known;

	hns_line_init(line);
	if (ev->dev[0])
		hns_put(line, "dev", text, ev->dev);
	known = decode(line, ev, options);
	if ((!known || options->raw) && ev->count[array])
		hns_put(line, "words", words, ev->words[array],
			ev->count[array]);
	return hns_line_text(line);
}
