// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "loop.h"
#include "report.h"

/* A guest in a loop must not fill the disk, nor drown its other mistakes. */
#define COMPLAINTS_OF_A_KIND 200

#define JOURNAL_WORDS_MAX 256

bool journal_on;
static FILE *journal_file;
static struct counter *counters;

COUNTER(complaints);

static void PRINTF_LIKE(2, 0)
	say(const char *prefix, const char *fmt, va_list args)
{
	char text[1024];

	vsnprintf(text, sizeof(text), fmt, args);
	fprintf(stderr, "hns-model: %s%s\n", prefix, text);
}

static unsigned int times_seen(const char *fmt)
{
	static struct {
		const char *fmt;
		unsigned int times;
	} kinds[512];
	size_t i = 0;

	while (i < ARRAY_SIZE(kinds) - 1 && kinds[i].fmt && kinds[i].fmt != fmt)
		i++;
	kinds[i].fmt = fmt;
	if (kinds[i].times <= COMPLAINTS_OF_A_KIND)
		kinds[i].times++;
	return kinds[i].times;
}

void complain(const char *fmt, ...)
{
	unsigned int times = times_seen(fmt);
	va_list args;

	count(complaints, 1);
	if (times > COMPLAINTS_OF_A_KIND)
		return;

	va_start(args, fmt);
	say("complaint: ", fmt, args);
	va_end(args);
	if (times == COMPLAINTS_OF_A_KIND)
		notice("further complaints of that kind are only counted");
}

void notice(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("", fmt, args);
	va_end(args);
}

_Noreturn void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("", fmt, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void *zalloc(size_t size)
{
	void *p = calloc(1, size ? size : 1);

	if (!p)
		die("cannot allocate %zu bytes", size);
	return p;
}

static void journal_flush(struct work *work)
{
	if (fflush(journal_file))
		die("cannot write the journal: %s", strerror(errno));
}

void journal_open(const char *path)
{
	journal_file = fopen(path, "we");
	if (!journal_file)
		die("cannot create %s: %s", path, strerror(errno));
	journal_on = true;
}

bool journal_enable(bool on)
{
	if (!journal_file)
		return false;
	journal_on = on;
	journal_flush(NULL);
	return true;
}

bool journal_mark(const char *text)
{
	if (!journal_file)
		return false;
	fprintf(journal_file, "mark %s\n", text);
	journal_flush(NULL);
	return true;
}

void journal_line(const char *fmt, ...)
{
	static struct work flush = { .fn = journal_flush };
	va_list args;

	va_start(args, fmt);
	vfprintf(journal_file, fmt, args);
	va_end(args);
	fputc('\n', journal_file);
	work_queue(&flush);
}

const char *journal_words(const void *le32_words, size_t count)
{
	static char texts[4][JOURNAL_WORDS_MAX * sizeof("0x12345678,")];
	static unsigned int turn;
	char *text = texts[turn++ % ARRAY_SIZE(texts)];
	const u8 *word = le32_words;
	char *end = text;

	*end = '\0';
	for (size_t i = 0; i < min_u64(count, JOURNAL_WORDS_MAX); i++)
		end += sprintf(end, "%s0x%x", i ? "," : "",
			       get_le32(word + 4 * i));
	return text;
}

void counter_register(struct counter *counter)
{
	struct counter **link = &counters;

	while (*link && strcmp((*link)->name, counter->name) < 0)
		link = &(*link)->next;
	counter->next = *link;
	*link = counter;
}

void counters_print(FILE *out)
{
	for (struct counter *c = counters; c; c = c->next)
		fprintf(out, "%s=%" PRIu64 "\n", c->name, c->value);
}
