/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One trace event, ours or mainline's, apart from how it was recorded.
 *
 * Whoever reads a trace fills in the members by the names of the event's
 * fields. Everything after that works from this structure alone.
 */
#ifndef HNS_DECODE_EVENT_H
#define HNS_DECODE_EVENT_H

#include "line.h"

/* clang-format off */

enum hns_event_kind {
	HNS_SQ_WQE, HNS_SQ_SGE, HNS_RQ_WQE, HNS_SRQ_WQE, HNS_POST_ERR,
	HNS_DOORBELL, HNS_CQE, HNS_CQE_ERR, HNS_SQ_FLUSH_CQE, HNS_RQ_FLUSH_CQE,
	HNS_USER_WQE, HNS_AE_INFO, HNS_RESET, HNS_QP_STATE, HNS_MR,
	HNS_BUF_ATTR, HNS_CMDQ_REQ, HNS_CMDQ_RESP, HNS_MBOX,
	HNS_EVENT_KINDS
};

/* Every scalar field that is used, of any event. */
#define HNS_FIELDS(X)							\
	X(qpn) X(idx) X(id) X(seq) X(type) X(qp_type) X(len) X(status)	\
	X(cqn) X(srqn) X(source) X(dropped) X(is_inline) X(bytes)	\
	X(wr_opcode) X(err) X(reason) X(value) X(limit)			\
	X(queue) X(index) X(how) X(pi) X(head) X(failed) X(sub_status)	\
	X(stage) X(cause) X(old_state) X(new_state) X(user) X(pd)	\
	X(send_cqn) X(recv_cqn) X(sq_depth) X(rq_depth) X(mtu)		\
	X(timeout) X(retry_cnt) X(rnr_retry) X(dqpn)			\
	X(action) X(key) X(iova) X(size) X(access) X(pbl_hop_num)	\
	X(npages) X(region_count) X(page_shift) X(mtt_only)		\
	X(region0_size) X(region0_hopnum) X(region1_size)		\
	X(region1_hopnum) X(region2_size) X(region2_hopnum)		\
	X(opcode) X(flag) X(retval) X(tag)

#define HNS_FIELD_NUMBER(name) HNS_FIELD_##name,
#define HNS_FIELD_MEMBER(name) uint64_t name;

enum { HNS_FIELDS(HNS_FIELD_NUMBER) HNS_FIELD_COUNT };

/* clang-format on */

#define HNS_DEV_LEN 32

/* The arrays of words. The first holds a WQE, a CQE, an AEQE or a command. */
enum hns_array {
	HNS_DESC,
	HNS_SGE,
	HNS_DGID,
	HNS_SGID,
	HNS_DMAC,
	HNS_ARRAYS
};

struct hns_event {
	enum hns_event_kind kind;
	bool mainline;
	bool cut; /* the record ended before one of its fields did */
	uint64_t time; /* nanoseconds */
	char dev[HNS_DEV_LEN]; /* empty if the event has none */
	uint64_t present; /* a bit for each field; the others are zero */
	union {
		struct {
			HNS_FIELDS(HNS_FIELD_MEMBER)
		};
		uint64_t field[HNS_FIELD_COUNT];
	};
	unsigned int count[HNS_ARRAYS];

	/* Only the first count[] words of each mean anything. */
	uint32_t words[HNS_ARRAYS][HNS_MAX_WORDS];
};

#define hns_has(event, name) ((event)->present >> HNS_FIELD_##name & 1)

static inline void hns_event_init(struct hns_event *event,
				  enum hns_event_kind kind, bool mainline)
{
	memset(event, 0, offsetof(struct hns_event, words));
	event->kind = kind;
	event->mainline = mainline;
}

static inline void hns_event_set(struct hns_event *event, unsigned int field,
				 uint64_t value)
{
	event->field[field] = value;
	event->present |= UINT64_C(1) << field;
}

/* Takes up to @size characters; what could break a line becomes '?'. */
void hns_event_set_dev(struct hns_event *event, const char *text, size_t size);

extern const char *const hns_event_names[HNS_EVENT_KINDS];
extern const char *const hns_field_names[HNS_FIELD_COUNT];
extern const char *const hns_array_names[HNS_ARRAYS];

/* Each returns -1 for a name that it does not know. */
int hns_find_event(const char *name);
int hns_find_field(const char *name);
int hns_find_array(const char *name);

/* Has the event too few fields or words to be decoded? */
bool hns_event_is_short(const struct hns_event *event);

/* Returns false if the event has no such array. */
bool hns_event_bytes(const struct hns_event *event, enum hns_array array,
		     uint8_t *to, unsigned int count);

#endif
