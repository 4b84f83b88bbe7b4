/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a recording into a tracker. */
#ifndef HNS_TRACE_INPUT_H
#define HNS_TRACE_INPUT_H

#include "../plugin/record.h"
#include "tracker.h"

/* Reads the settings' file. Ends the program if it has no event to give. */
void read_trace(struct tracker *t);

/* The rest is for the readers of each kind of input. */

void read_dat(struct tracker *t, int fd);
void read_perf(struct tracker *t);

/* Call with each record's time. Returns false once it is past --until. */
bool advance(struct tracker *t, uint64_t time);
void end_progress(void);

/* The hns events of one tep handle, by their ids. */
struct formats {
	struct tep_handle *tep;
	struct map by_id;
};

void formats_init(struct formats *formats, struct tep_handle *tep);
void formats_free(struct formats *formats);

/* Passes on a record and any gap before it. Returns true if it was ours. */
bool track_record(struct tracker *t, const struct formats *formats,
		  struct tep_record *record);

#endif
