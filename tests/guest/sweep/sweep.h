/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SWEEP_H
#define SWEEP_H

#include <stdbool.h>

/* Only @run meets the fault. @prepare and @undo may be NULL. */
struct work {
	const char *name;
	void (*prepare)(void);
	bool (*run)(void);
	void (*undo)(void);
};

/* Prints how often the fault struck, and how often the work then failed. */
void sweep(const struct work *work, bool retry_each);
void sweep_verbs(void);
void sweep_xrc_recv_qp(void);

#endif
