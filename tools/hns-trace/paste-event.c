// SPDX-License-Identifier: GPL-2.0
/* A trace event's line, as the kernel or a tool without the plugin prints it. */
#include <ctype.h>
#include <stdio.h>

#include "scanner.h"

/*
 * The kernel prints {0x1,0x2}, and trace-cmd the same or "1 2". Where it cannot
 * parse the format, it prints the bytes: ARRAY[01, 00, 00, 00].
 */
static bool read_array(struct scanner *s, char **text, struct hns_event *event,
		       enum hns_array array)
{
	uint32_t *words = event->words[array];
	char close = 0;
	int count;

	*text += strspn(*text, " ");
	if (!strncmp(*text, "ARRAY[", 6))
		close = ']';
	else if (**text == '{')
		close = '}';
	if (close) {
		*text = strpbrk(*text, "[{") + 1;
		if (!join_lines(s, *text, (*text)[-1], close))
			return false;
	}
	count = close == ']' ? read_bytes(text, 16, words) :
			       read_numbers(text, 10, UINT32_MAX, words,
					    HNS_MAX_WORDS);
	event->count[array] = MAX(count, 0);
	return count >= 0 && (!close || **text == close);
}

static void read_field(struct hns_event *event, int field, const char *value)
{
	static const struct hns_names *const names[HNS_FIELD_COUNT] = {
		[HNS_FIELD_type] = &hns_queue_types,
		[HNS_FIELD_qp_type] = &hns_qp_types,
		[HNS_FIELD_status] = &hns_statuses,
		[HNS_FIELD_source] = &hns_sources,
		[HNS_FIELD_dropped] = &hns_drops,
	};
	uint64_t number;
	char word[32];

	if (sscanf(value, "%31[^ ,]", word) != 1)
		return;
	if (isdigit(*word))
		hns_event_set(event, field,
			      strtoull(word, NULL,
				       tolower(word[1]) == 'x' ? 16 : 10));
	else if (names[field] && hns_value(names[field], word, &number))
		hns_event_set(event, field, number);
}

/* Mainline's own format: "SQ 0x8 wqe(0x3/0xa4): {...}". */
static bool read_mainline_wqe(struct scanner *s, char *text,
			      struct hns_event *event)
{
	uint64_t qpn, idx, id;
	int end = 0;

	if (sscanf(text, " %*[SRQ] %" SCNx64 " wqe(%" SCNx64 "/%" SCNx64 "):%n",
		   &qpn, &idx, &id, &end) != 3 ||
	    !end)
		return false;
	hns_event_set(event, HNS_FIELD_qpn, qpn);
	hns_event_set(event, HNS_FIELD_idx, idx);
	hns_event_set(event, HNS_FIELD_id, id);
	text += end;
	return read_array(s, &text, event, HNS_DESC);
}

/* Pairs are key=value, or in mainline's formats key:value. */
static const char *read_pairs(struct scanner *s, char *text,
			      struct hns_event *event)
{
	bool has_words = false;

	while (*(text += strspn(text, " ,"))) {
		size_t length = strcspn(text, "=: ");
		char key[32];
		int array, field;

		snprintf(key, sizeof(key), "%.*s",
			 (int)MIN(length, sizeof(key)), text);
		text += length;
		if (*text != '=' && *text != ':')
			continue;
		text++;
		array = hns_find_array(key);
		field = hns_find_field(key);
		if (array >= 0 && !read_array(s, &text, event, array))
			return "the array is cut short, or holds what is no word";
		has_words |= array >= 0;
		if (array >= 0)
			continue;
		if (field >= 0)
			read_field(event, field, text);
		else if (!strcmp(key, "dev") || !strcmp(key, "dev_name"))
			hns_event_set_dev(event, text, strcspn(text, " "));
		text += strcspn(text, " ");
	}
	return has_words ? NULL :
			   "the event shows no words; is it decoded already?";
}

static bool has_descriptor(int kind)
{
	return kind == HNS_SQ_WQE || kind == HNS_SQ_SGE || kind == HNS_RQ_WQE ||
	       kind == HNS_SRQ_WQE || kind == HNS_USER_WQE || kind == HNS_CQE ||
	       kind == HNS_CQE_ERR || kind == HNS_AE_INFO ||
	       kind == HNS_CMDQ_REQ || kind == HNS_CMDQ_RESP;
}

/* trace-cmd prints these with no closing brace to show that all is there. */
static bool sges_are_cut(const struct hns_event *event)
{
	unsigned int count = event->count[HNS_DESC];

	if (event->kind == HNS_SQ_SGE)
		return 4 * event->count[HNS_SGE] < event->bytes;
	if (event->kind == HNS_RQ_WQE || event->kind == HNS_SRQ_WQE ||
	    (event->kind == HNS_USER_WQE && event->type != HR_TRACE_SQ))
		return !count || count % HNS_SGE_WORDS;
	return false;
}

/* Returns what follows the event's name, or NULL if the line has none. */
static char *find_event(char *text, int *kind)
{
	for (; (text = strstr(text, "hns_")); text++) {
		size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz_");

		if (text[length] != ':')
			continue;
		text[length] = '\0';
		*kind = hns_find_event(text);
		text[length] = ':';
		if (*kind >= 0)
			return text + length + 1;
	}
	return NULL;
}

/* Someone who copies only the message leaves the event's name behind. */
static char *find_nameless_wqe(char *line, int *kind)
{
	char *text = strstr(line, " wqe(0x");

	while (text && text > line && *text != 'Q')
		text--;
	if (!text || text == line)
		return NULL;
	*kind = text[-1] == 'S' ? HNS_SQ_WQE : HNS_RQ_WQE;
	if (text - line >= 2 && !strncmp(text - 2, "SRQ", 3))
		*kind = HNS_SRQ_WQE;
	return text - 1;
}

bool scan_event(struct scanner *s)
{
	struct finding finding = { PASTE_EVENT, s->line };
	struct hns_event *event = &finding.event;
	const char *problem = NULL;
	int kind;
	char *text = find_event(s->at, &kind) ?:
						find_nameless_wqe(s->at, &kind);

	if (!text)
		return false;
	if (!has_descriptor(kind))
		return true;
	hns_event_init(event, kind, false);
	text += strspn(text, " ");
	if (!strncmp(strchrnul(text, ' '), " cmdq ", 6)) /* mainline's format */
		hns_event_set_dev(event, text, strcspn(text, " "));
	if (!strstr(text, " wqe("))
		problem = read_pairs(s, text, event);
	else if (!read_mainline_wqe(s, text, event))
		problem =
			"the WQE is cut short, or holds something that is no word";
	if (hns_has(event, len) && event->len < event->count[HNS_DESC])
		event->count[HNS_DESC] = event->len;
	event->cut = sges_are_cut(event);
	if (kind == HNS_SQ_WQE) {
		s->send_qpn = event->qpn;
		s->send_type = event->qp_type;
	}
	if (kind == HNS_SQ_SGE && !hns_has(event, qp_type) &&
	    s->send_qpn == event->qpn)
		hns_event_set(event, HNS_FIELD_qp_type, s->send_type);

	if (problem)
		complain(s, finding.line, problem);
	else
		s->found(&finding, s->context);
	return true;
}
