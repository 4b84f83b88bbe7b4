// SPDX-License-Identifier: GPL-2.0
/* Mutate a script a step at a time, so that the steps after it still parse. */
#include <stdlib.h>

#include "libfuzzer.h"
#include "script.h"

#define BODY_MAX 0xffff
#define GROWTH 64

struct script {
	u8 *data;
	size_t size, max;
	unsigned int seed;
};

static size_t below(struct script *s, size_t n)
{
	return n ? rand_r(&s->seed) % n : 0;
}

/* 0 if there is no whole step at @at. */
static size_t step_size(const struct script *s, size_t at)
{
	size_t size = at + STEP_HEADER <= s->size ?
			      STEP_HEADER + get_le16(s->data + at + 1) :
			      0;

	return at + size <= s->size ? size : 0;
}

/* The later of two picks: a script starts with set-up, and ends with traffic. */
static size_t pick_step(struct script *s)
{
	size_t a = below(s, s->size), b = below(s, s->size), at = 1;

	while (step_size(s, at) &&
	       at + step_size(s, at) <= a + b - min_u64(a, b))
		at += step_size(s, at);
	return at;
}

static void splice(struct script *s, size_t at, size_t old, const u8 *step,
		   size_t size)
{
	if (s->size - old + size > s->max)
		return;
	memmove(s->data + at + size, s->data + at + old, s->size - at - old);
	memcpy(s->data + at, step, size);
	s->size += size - old;
}

static void mutate_once(struct script *s)
{
	static u8 step[STEP_HEADER + BODY_MAX];
	size_t at = pick_step(s), size = step_size(s, at);
	size_t len = size ? size - STEP_HEADER : 0;
	size_t choice = len ? below(s, 16) : 0, start = below(s, len);
	u8 *body = step + STEP_HEADER;

	memcpy(step, s->data + at, size);
	switch (choice) {
	case 0: /* a new step */
		step[0] = below(s, STEP_KINDS);
		len = LLVMFuzzerMutate(body, 1, GROWTH);
		size = 0;
		break;
	case 1: /* one step fewer */
		splice(s, at, size, step, 0);
		return;
	case 2: /* this step again, elsewhere */
		splice(s, pick_step(s), 0, step, size);
		return;
	case 3: /* a body of another length */
		len = LLVMFuzzerMutate(body, len,
				       min_u64(len + GROWTH, BODY_MAX));
		break;
	case 4 ... 6: /* a field at its limit */
		memset(body + start, choice == 4 ? 0 : 0xff,
		       min_u64(1 + below(s, 4), len - start));
		break;
	case 7 ... 10:
		body[start] ^= BIT(below(s, 8));
		break;
	default: /* a few bytes, in one of libFuzzer's ways */
		LLVMFuzzerMutate(body + start, min_u64(8, len - start),
				 min_u64(8, len - start));
	}
	put_le16(step + 1, len);
	splice(s, at, size, step, STEP_HEADER + len);
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max,
			       unsigned int seed)
{
	struct script s = { data, size ? size : 1, max, seed };

	if (!below(&s, 64))
		*data ^= SCRIPT_JOURNAL;
	for (size_t n = 1 + below(&s, 6); n; n--)
		mutate_once(&s);
	return s.size;
}
