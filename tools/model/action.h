/* SPDX-License-Identifier: GPL-2.0 */
/* Faults that the model starts by itself: resets, link changes, async events. */
#ifndef ACTION_H
#define ACTION_H

#include "spec.h"

/* Run or schedule @spec. False if it names no action; errors are left in it. */
bool action_start(struct spec *spec);

/* Cancel what is scheduled, and restore the link. */
void actions_clear(void);

#endif
