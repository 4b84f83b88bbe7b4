// SPDX-License-Identifier: GPL-2.0
/*
 * Three things are looked for, and whatever lies around them is passed over:
 *
 *  - a trace event's line, with its words in an array;
 *  - the "data" array of bytes in the JSON of "rdma resource show";
 *  - rows of hexadecimal words, such as mainline's dump of a CQE.
 */
#include <ctype.h>

#include "scanner.h"

#define CQE_HEADING "error cqe status"
#define SMALL_CONTEXT_WORDS HNS_WORDS(struct hr_cqc)

const char *const paste_kind_names[PASTE_EVENT] = {
	[PASTE_QP] = "qp",	   [PASTE_CQ] = "cq",
	[PASTE_SRQ] = "srq",	   [PASTE_MR] = "mr",
	[PASTE_CQE] = "cqe",	   [PASTE_WQE] = "wqe",
	[PASTE_UD_WQE] = "ud-wqe", [PASTE_RECV_WQE] = "recv-wqe",
	[PASTE_AEQE] = "aeqe",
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

void complain(struct scanner *s, unsigned int line, const char *problem)
{
	struct finding finding = { .line = line, .problem = problem };

	s->found(&finding, s->context);
}

/*
 * Terminals and mailers break long lines. Joins the following lines to this one,
 * up to the one that has @close. Returns false if @open comes first, or the end.
 */
bool join_lines(struct scanner *s, char *from, char open, char close)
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
int read_numbers(char **text, int base, uint32_t most, uint32_t *to, int room)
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

int read_bytes(char **text, int base, uint32_t *words)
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

void scan_paste(char *text, size_t size, enum paste_kind as, finding_fn *found,
		void *context)
{
	struct scanner s = { .limit = text + tidy(text, size),
			     .as = as,
			     .named = PASTE_UNKNOWN,
			     .found = found,
			     .context = context };

	for (s.at = text; s.at < s.limit; s.at = s.end + 1) {
		const char *heading;

		s.end = strchrnul(s.at, '\n');
		*s.end = '\0';
		s.line++;
		note_resource(&s);
		heading = strstr(s.at, CQE_HEADING);
		if (heading) {
			end_rows(&s);
			s.heading = true;
			s.heading_status = strtoul(
				heading + strlen(CQE_HEADING), NULL, 16);
			s.rows.line = s.line;
		} else if (!scan_event(&s) && !scan_contexts(&s)) {
			scan_row(&s);
		}
	}
	end_rows(&s);
}
