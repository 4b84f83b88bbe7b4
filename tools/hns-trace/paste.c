// SPDX-License-Identifier: GPL-2.0
/*
 * Three things are looked for, and whatever lies around them is passed over:
 *
 *  - a trace event's line, with its words in an array;
 *  - the "data" array of bytes in the JSON of "rdma resource show";
 *  - rows of hexadecimal words, such as mainline's dump of a CQE.
 */
#include <ctype.h>
#include <stdio.h>

#include "../decode/wqe.h"
#include "paste.h"

#define CQE_HEADING "error cqe status"
#define ROW_WORDS 4
#define SMALL_CONTEXT_WORDS HNS_WORDS(struct hr_cqc)

const char *const paste_kind_names[PASTE_EVENT] = {
	[PASTE_QP] = "qp",	   [PASTE_CQ] = "cq",
	[PASTE_SRQ] = "srq",	   [PASTE_MR] = "mr",
	[PASTE_CQE] = "cqe",	   [PASTE_WQE] = "wqe",
	[PASTE_UD_WQE] = "ud-wqe", [PASTE_RECV_WQE] = "recv-wqe",
	[PASTE_AEQE] = "aeqe",
};

struct scanner {
	char *at,
		*end; /* the current line; *end is zero while it is looked at */
	char *limit;
	unsigned int line;
	enum paste_kind as, named; /* named: by the last rdma command or key */
	finding_fn *found;
	void *context;

	/* Rows of words that are not yet reported. */
	struct finding rows;
	bool heading;
};

/* Colours go. Whatever else is not plain ASCII, a no-break space say, separates. */
static size_t tidy(char *text, size_t size)
{
	char *to = text;

	for (const char *from = text; from < text + size; from++) {
		if (from[0] == '\033' && from[1] == '[') {
			from += 2 + strspn(from + 2, "0123456789;?");
			continue;
		}
		if (*from == '\r' && from[1] == '\n')
			continue;
		if (*from == '\n' || *from == '\r')
			*to++ = '\n';
		else
			*to++ = *from > ' ' && *from <= '~' ? *from : ' ';
	}
	*to = '\0';
	return to - text;
}

static void complain(struct scanner *s, unsigned int line, const char *problem)
{
	struct finding finding = { .line = line, .problem = problem };

	s->found(&finding, s->context);
}

/*
 * Terminals and mailers break long lines. Joins the following lines to this one,
 * up to the one that has @close. Returns false if @open comes first, or the end.
 */
static bool join_lines(struct scanner *s, char *from, char open, char close)
{
	char *to = s->end, *next = s->end;

	if (strchr(from, close))
		return true;
	for (; next < s->limit && *next != close; next++) {
		if (*next == open || *next == ':' || *next == '=')
			return false;
	}
	if (next == s->limit)
		return false;
	next = strchrnul(next, '\n');
	for (char *c = s->end; c < next; c++) {
		if (*c && *c != '\n' && *c != '>')
			*to++ = *c;
		s->line += !*c || *c == '\n';
	}
	memset(to, ' ', next - to);
	s->end = next;
	*s->end = '\0';
	return true;
}

/* Reads numbers up to the first thing that is none. Returns their count, or -1. */
static int read_numbers(char **text, int base, uint32_t most, uint32_t *to,
			int room)
{
	int count = 0;

	for (;;) {
		char *start = *text + strspn(*text, " ,"), *end;
		bool hex = start[0] == '0' && tolower(start[1]) == 'x';
		unsigned long long value =
			strtoull(start, &end, hex ? 16 : base);

		if (!isxdigit(*start) || end == start || isalnum(*end) ||
		    *end == '=') {
			*text = start;
			return count;
		}
		if (value > most || count == room)
			return -1;
		to[count++] = value;
		*text = end;
	}
}

static int read_bytes(char **text, int base, uint32_t *words)
{
	uint32_t bytes[4 * HNS_MAX_WORDS];
	int count =
		read_numbers(text, base, UINT8_MAX, bytes, ARRAY_SIZE(bytes));

	if (count < 0 || count % 4)
		return -1;
	for (int i = 0; i < count; i += 4)
		words[i / 4] = bytes[i] | bytes[i + 1] << 8 |
			       bytes[i + 2] << 16 | bytes[i + 3] << 24;
	return count / 4;
}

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
	return has_words ? NULL : "";
}

static bool has_descriptor(int kind)
{
	return kind == HNS_SQ_WQE || kind == HNS_SQ_SGE || kind == HNS_RQ_WQE ||
	       kind == HNS_SRQ_WQE || kind == HNS_USER_WQE || kind == HNS_CQE ||
	       kind == HNS_CQE_ERR || kind == HNS_AE_INFO ||
	       kind == HNS_CMDQ_REQ || kind == HNS_CMDQ_RESP;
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

static bool scan_event(struct scanner *s)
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
	if (!strstr(text, " wqe("))
		problem = read_pairs(s, text, event);
	else if (!read_mainline_wqe(s, text, event))
		problem =
			"the WQE is cut short, or holds something that is no word";
	if (hns_has(event, len) && event->len < event->count[HNS_DESC])
		event->count[HNS_DESC] = event->len;

	if (!problem)
		s->found(&finding, s->context);
	else if (*problem)
		complain(s, finding.line, problem);
	return true;
}

/* Three kinds of context have the same size, so the text must tell. */
static void note_resource(struct scanner *s)
{
	const char *command = strstr(s->at, "rdma ");

	for (int kind = PASTE_QP; command && kind <= PASTE_MR; kind++) {
		const char *name = paste_kind_names[kind];

		for (const char *c = command; (c = strchr(c, ' ')); c++)
			if (!strncmp(c + 1, name, strlen(name)) &&
			    !isalnum(c[1 + strlen(name)]))
				s->named = kind;
	}
}

static bool scan_contexts(struct scanner *s)
{
	char *text = s->at;
	bool any = false;

	while ((text = strstr(text, "\"data\""))) {
		struct finding finding = { s->as, s->line };
		int count = -1;

		any = true;
		text += strlen("\"data\"");
		text += strspn(text, ": ");
		if (*text == '[' && join_lines(s, ++text, '[', ']'))
			count = read_bytes(&text, 10,
					   finding.event.words[HNS_DESC]);
		if (count < 0 || *text != ']') {
			complain(
				s, finding.line,
				"the \"data\" array is cut short, or holds something that is no byte");
			continue;
		}
		finding.event.count[HNS_DESC] = count;
		if (finding.kind == PASTE_UNKNOWN)
			finding.kind = count > SMALL_CONTEXT_WORDS ? PASTE_QP :
								     s->named;
		if (finding.kind == PASTE_UNKNOWN)
			complain(
				s, finding.line,
				"the contexts of CQs, SRQs and MRs look alike; add --as cq, --as srq or --as mr");
		else
			s->found(&finding, s->context);
	}
	return any;
}

/* Mainline dumps only those that failed, and a WQE has no number there. */
static bool looks_like_cqe(const uint32_t *words)
{
	unsigned int status = hns_get(words, HR_CQE_STATUS);

	return status && hns_name(&hns_cqe_statuses, status) &&
	       hns_get(words, HR_CQE_QPN);
}

static bool all_zero(const uint32_t *words, unsigned int count)
{
	while (count && !words[count - 1])
		count--;
	return !count;
}

/*
 * The heading is rate-limited and the dump is not, so CQEs can follow each
 * other with nothing between. HIP09's have a second half, mostly of zeros.
 */
static bool rows_are_cqes(const struct scanner *s)
{
	const uint32_t *words = s->rows.event.words[HNS_DESC];
	unsigned int count = s->rows.event.count[HNS_DESC];

	if (s->heading || s->as == PASTE_CQE)
		return true;
	if (s->as != PASTE_UNKNOWN || count % HNS_CQE_WORDS ||
	    !looks_like_cqe(words))
		return false;
	for (unsigned int i = 0; i < count; i += HNS_CQE_WORDS)
		if (!looks_like_cqe(words + i) &&
		    !all_zero(words + i, HNS_CQE_WORDS))
			return false;
	return true;
}

static void report_cqes(struct scanner *s)
{
	const uint32_t *words = s->rows.event.words[HNS_DESC];
	unsigned int count = s->rows.event.count[HNS_DESC];
	struct finding finding = { PASTE_CQE };
	bool first_half = false;

	finding.event.count[HNS_DESC] = HNS_CQE_WORDS;
	for (unsigned int i = 0; i < count; i += HNS_CQE_WORDS) {
		finding.line = s->rows.line + i / ROW_WORDS;
		if (count - i < HNS_CQE_WORDS) {
			if (!first_half || !all_zero(words + i, count - i))
				complain(
					s, finding.line,
					"the CQE is cut short: it has 8 words or 16");
			return;
		}
		first_half = !first_half || looks_like_cqe(words + i);
		memcpy(finding.event.words[HNS_DESC], words + i,
		       4 * HNS_CQE_WORDS);
		if (first_half)
			s->found(&finding, s->context);
	}
}

static void end_rows(struct scanner *s)
{
	s->rows.kind = s->as;
	if (!s->rows.event.count[HNS_DESC]) {
		if (s->heading)
			complain(
				s, s->rows.line,
				"no words follow this heading; they are logged at debug level, so take them from dmesg");
	} else if (rows_are_cqes(s)) {
		report_cqes(s);
	} else if (s->as == PASTE_UNKNOWN) {
		complain(
			s, s->rows.line,
			"cannot tell what these words are; add --as wqe, or another kind");
	} else {
		s->found(&s->rows, s->context);
	}
	s->rows.event.count[HNS_DESC] = 0;
	s->heading = false;
}

/* Eight digits, as in a dump; or where a row is all there is, any with 0x. */
static bool is_word(const char *word, bool prefixed)
{
	size_t digits;

	prefixed = prefixed && word[0] == '0' && tolower(word[1]) == 'x';
	word += 2 * prefixed;
	digits = strspn(word, "0123456789abcdefABCDEF");
	return !word[digits] &&
	       (prefixed ? digits >= 1 && digits <= 8 : digits == 8);
}

/* Takes the words at the end of the line. After a prefix, a row has four. */
static void scan_row(struct scanner *s)
{
	unsigned int *total = &s->rows.event.count[HNS_DESC], count = 0;
	uint32_t words[HNS_MAX_WORDS];
	bool prefix = false, empty = true;
	char *word, *rest;

	for (word = strtok_r(s->at, " ,{}\"|>`", &rest); word;
	     word = strtok_r(NULL, " ,{}\"|>`", &rest)) {
		empty = false;
		if (!is_word(word, !prefix)) {
			prefix = true;
			count = 0;
		} else if (count < HNS_MAX_WORDS) {
			words[count++] = strtoul(word, NULL, 16);
		}
	}
	if (empty && s->as != PASTE_UNKNOWN && !s->heading)
		end_rows(s);
	if (!count || (prefix && count % ROW_WORDS))
		return;
	if (*total + count > HNS_MAX_WORDS)
		end_rows(s);
	if (!*total)
		s->rows.line = s->line;
	memcpy(s->rows.event.words[HNS_DESC] + *total, words, 4 * count);
	*total += count;
}

void scan_paste(char *text, size_t size, enum paste_kind as, finding_fn *found,
		void *context)
{
	struct scanner s = { .limit = text + tidy(text, size),
			     .as = as,
			     .named = PASTE_UNKNOWN,
			     .found = found,
			     .context = context };

	for (s.at = text; s.at < s.limit; s.at = s.end + 1) {
		s.end = strchrnul(s.at, '\n');
		*s.end = '\0';
		s.line++;
		note_resource(&s);
		if (strstr(s.at, CQE_HEADING)) {
			end_rows(&s);
			s.heading = true;
			s.rows.line = s.line;
		} else if (!scan_event(&s) && !scan_contexts(&s)) {
			scan_row(&s);
		}
	}
	end_rows(&s);
}
