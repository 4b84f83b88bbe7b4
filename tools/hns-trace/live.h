/* SPDX-License-Identifier: GPL-2.0 */
/* Live events, from a tracefs instance that is removed at exit. */
#ifndef HNS_TRACE_LIVE_H
#define HNS_TRACE_LIVE_H

#include "tracker.h"

/* Ends the program, with the reason, if it cannot trace. */
void live_start(void);

/* Is the loaded driver mainline's? */
bool live_is_mainline(void);

/* The time on the instance's clock. */
uint64_t live_now(void);

/* Passes on, in order, every event up to @horizon, which is not in the future. */
void live_read(struct tracker *t, uint64_t horizon);

#endif
