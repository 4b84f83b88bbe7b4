// SPDX-License-Identifier: GPL-2.0
#include <assert.h>

#include "event.h"

static_assert(HNS_FIELD_COUNT <= 64, "hns_event.present is too narrow");

const char *const hns_event_names[HNS_EVENT_KINDS] = {
	[HNS_SQ_WQE] = "hns_sq_wqe",
	[HNS_SQ_SGE] = "hns_sq_sge",
	[HNS_RQ_WQE] = "hns_rq_wqe",
	[HNS_SRQ_WQE] = "hns_srq_wqe",
	[HNS_POST_ERR] = "hns_post_err",
	[HNS_DOORBELL] = "hns_doorbell",
	[HNS_CQE] = "hns_cqe",
	[HNS_CQE_ERR] = "hns_cqe_err",
	[HNS_SQ_FLUSH_CQE] = "hns_sq_flush_cqe",
	[HNS_RQ_FLUSH_CQE] = "hns_rq_flush_cqe",
	[HNS_USER_WQE] = "hns_user_wqe",
	[HNS_AE_INFO] = "hns_ae_info",
	[HNS_RESET] = "hns_reset",
	[HNS_QP_STATE] = "hns_qp_state",
	[HNS_MR] = "hns_mr",
	[HNS_BUF_ATTR] = "hns_buf_attr",
	[HNS_CMDQ_REQ] = "hns_cmdq_req",
	[HNS_CMDQ_RESP] = "hns_cmdq_resp",
	[HNS_MBOX] = "hns_mbox",
};

#define FIELD_NAME(name) #name,

const char *const hns_field_names[HNS_FIELD_COUNT] = { HNS_FIELDS(FIELD_NAME) };

const char *const hns_array_names[HNS_ARRAYS] = {
	[HNS_DESC] = "wqe",  [HNS_SGE] = "sge",	  [HNS_DGID] = "dgid",
	[HNS_SGID] = "sgid", [HNS_DMAC] = "dmac",
};

static int find(const char *const *names, int count, const char *name)
{
	while (count-- && strcmp(names[count], name))
		;
	return count;
}

int hns_find_event(const char *name)
{
	return find(hns_event_names, HNS_EVENT_KINDS, name);
}

int hns_find_field(const char *name)
{
	return find(hns_field_names, HNS_FIELD_COUNT, name);
}

int hns_find_array(const char *name)
{
	static const char *const others[] = { "cqe", "aeqe", "data" };

	if (find(others, ARRAY_SIZE(others), name) >= 0)
		return HNS_DESC;
	return find(hns_array_names, HNS_ARRAYS, name);
}

void hns_event_set_dev(struct hns_event *event, const char *text, size_t size)
{
	memset(event->dev, 0, sizeof(event->dev));
	for (size_t i = 0; i < size && i < HNS_DEV_LEN - 1 && text[i]; i++)
		event->dev[i] = text[i] > ' ' && text[i] <= '~' ? text[i] : '?';
}

static unsigned int words_needed(const struct hns_event *event)
{
	switch (event->kind) {
	case HNS_SQ_WQE:
		return HNS_WQE_WORDS;
	case HNS_USER_WQE:
		return event->type == HR_TRACE_SQ ? HNS_WQE_WORDS : 0;
	case HNS_CQE:
	case HNS_CQE_ERR:
		return event->source == HR_TRACE_DEVICE ? HNS_CQE_WORDS : 0;
	case HNS_AE_INFO:
		return HNS_AEQE_WORDS;
	case HNS_CMDQ_REQ:
	case HNS_CMDQ_RESP:
		return HNS_COMMAND_WORDS;
	default:
		return 0;
	}
}

bool hns_event_is_short(const struct hns_event *event)
{
	return event->cut || event->count[HNS_DESC] < words_needed(event);
}

bool hns_event_bytes(const struct hns_event *event, enum hns_array array,
		     uint8_t *to, unsigned int count)
{
	if (4 * event->count[array] < count)
		return false;
	hns_get_bytes(to, event->words[array], 8 * count - 1, 0);
	return true;
}
