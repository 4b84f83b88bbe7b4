/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HNS_FUZZ_CHECK_H
#define HNS_FUZZ_CHECK_H

#include <assert.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A decoded line is printable key=value words, with one space between two. */
static inline void check_line(const char *line)
{
	for (const char *c = line; *c; c++)
		assert(*c >= ' ' && *c <= '~');
	while (*line) {
		size_t word = strcspn(line, " "), key = strcspn(line, "=");

		assert(key && key + 1 < word);
		line += word + !!line[word];
	}
}

#endif
