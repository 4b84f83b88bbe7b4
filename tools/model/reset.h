/* SPDX-License-Identifier: GPL-2.0 */
/* Resets, as hclge and the firmware negotiate them. */
#ifndef RESET_H
#define RESET_H

#include "model.h"

/* By growing scope. The firmware's processor is called the IMP. */
enum reset_kind {
	RESET_NONE,
	RESET_FUNCTION,
	RESET_GLOBAL,
	RESET_IMP
};

void reset_power_on(void);

/* Announce a reset. False if one of that scope or more is already under way. */
bool reset_request(enum reset_kind kind);

/* Reset with no warning, as a PCIe function-level reset does. */
void reset_at_once(enum reset_kind kind);

/* hclge has stopped its clients. */
void reset_driver_ready(void);

/* From then until RoCE's command ring is set up again, no doorbell is safe. */
bool reset_bars_doorbells(void);
void reset_roce_started(void);

/* BAR2. These return false for a register that is not theirs. */
bool reset_status_read(u32 offset, u32 *value);
bool reset_reg_write(u32 offset, u32 value);

#endif
