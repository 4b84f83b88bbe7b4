/* SPDX-License-Identifier: GPL-2.0 */
/* Packet faults: a stage that drops, duplicates or delays frames. */
#ifndef IMPAIR_H
#define IMPAIR_H

#include "model.h"

enum impair_path {
	PATH_TX,
	PATH_RX,
	PATH_LOOPBACK
};

typedef void deliver_fn(const u8 *frame, size_t len);

/* Calls @deliver now, twice, later from a timer with a copy, or never. */
void impair(enum impair_path path, const u8 *frame, size_t len,
	    deliver_fn *deliver);

/* Forget the delayed frames. */
void impair_reset(void);

#endif
