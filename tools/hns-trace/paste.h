/* SPDX-License-Identifier: GPL-2.0 */
/* Finds descriptors in text as people paste it. */
#ifndef HNS_TRACE_PASTE_H
#define HNS_TRACE_PASTE_H

#include "../decode/event.h"
#include "util.h"

/* What --as can name. The contexts are in the order of enum hns_context. */
enum paste_kind {
	PASTE_QP,
	PASTE_CQ,
	PASTE_SRQ,
	PASTE_MR,
	PASTE_CQE,
	PASTE_WQE,
	PASTE_UD_WQE,
	PASTE_RECV_WQE,
	PASTE_AEQE,
	PASTE_EVENT, /* a trace event, which says what it is */
	PASTE_UNKNOWN,
};

extern const char *const paste_kind_names[PASTE_EVENT];

struct finding {
	enum paste_kind kind;
	unsigned int line;
	const char *problem; /* if set, nothing else but the line is */

	/* Any other kind than PASTE_EVENT uses only its HNS_DESC words. */
	struct hns_event event;
};

typedef void finding_fn(const struct finding *finding, void *context);

/* @text is @size bytes and a zero, and is changed. @as may be PASTE_UNKNOWN. */
void scan_paste(char *text, size_t size, enum paste_kind as, finding_fn *found,
		void *context);

#endif
