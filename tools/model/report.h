/* SPDX-License-Identifier: GPL-2.0 */
/* What the model tells its user: complaints, the journal and counters. */
#ifndef REPORT_H
#define REPORT_H

#include <stdio.h>

#include "model.h"

/*
 * The guest broke a rule of the device; the model carries on. Not for what
 * the wire sends, nor for errors that a completion or an event reports.
 */
void complain(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* The host failed us, or the command line is wrong. */
_Noreturn void die(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* Something that the user should know, and that is not the guest's fault. */
void notice(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* Zeroed memory, or die(). */
void *zalloc(size_t size);

/* A journal line is a word that names the record, then key=value words. */
extern bool journal_on;

void journal_open(const char *path);
/* These flush the journal, and return false if there is none. */
bool journal_enable(bool on);
bool journal_mark(const char *text);
void journal_line(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* The arguments are evaluated only while the journal is on. */
#define journal(...)                               \
	do {                                       \
		if (journal_on)                    \
			journal_line(__VA_ARGS__); \
	} while (0)

/*
 * Up to 256 little-endian words as "0x1,0x0,...", for journal(). The text
 * lasts until the fourth call after this one.
 */
const char *journal_words(const void *le32_words, size_t count);

struct counter {
	const char *name;
	u64 value;
	struct counter *next;
};

void counter_register(struct counter *counter);
void counters_print(FILE *out);

/*
 * At file scope, COUNTER(doorbells) defines a counter that the "stats"
 * command lists, and count(doorbells, 1) adds to it. Resets leave it alone.
 */
#define COUNTER(id)                                                  \
	static struct counter counter_##id;                          \
	static void __attribute__((constructor)) register_##id(void) \
	{                                                            \
		counter_register(&counter_##id);                     \
	}                                                            \
	static struct counter counter_##id = { .name = #id }

#define count(id, n) (counter_##id.value += (n))

#endif
