/* SPDX-License-Identifier: GPL-2.0 */
/* What libtracecmd cannot tell of a trace.dat file. */
#ifndef HNS_TRACE_SALVAGE_H
#define HNS_TRACE_SALVAGE_H

#include <stdbool.h>
#include <stdint.h>

enum dat_state {
	DAT_WHOLE,
	DAT_CUT_IN_HEADERS, /* no event can be read */
	DAT_CUT,
};

struct dat_info {
	int copy; /* if DAT_CUT: a temporary file that the library accepts */
	uint64_t saved; /* when the recording was saved; 0 if unknown */
	uint64_t page_size; /* the largest of any buffer; never 0 */
	bool damaged; /* some CPU's data ends early */
	bool counter_clock; /* its times are not nanoseconds */
};

/* Looks at the file @fd, which it never changes. @info starts zeroed. */
enum dat_state salvage(int fd, struct dat_info *info);

#endif
