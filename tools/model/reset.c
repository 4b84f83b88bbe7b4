// SPDX-License-Identifier: GPL-2.0
/*
 * A reset is announced in a status register and, unless the driver asked for
 * it by command, by an interrupt. The device works on until the driver says
 * that it is ready, then forgets its state, and a little later clears the
 * status.
 */
#include "engine.h"
#include "impair.h"
#include "loop.h"
#include "nic/nic.h"
#include "port.h"
#include "report.h"
#include "reset.h"

#define REG_IMP_TRIGGER 0x20600
#define IMP_TRIGGER BIT(7)
#define REG_GLOBAL_RESET 0x20a00
#define GLOBAL_RESETTING BIT(0)
#define IMP_RESETTING BIT(2)
#define REG_FUNCTION_RESET 0x20c00
#define FUNCTION_RESETTING BIT(0)

/* Both assumed. The first must outlast a slow guest's way down. */
#define DRIVER_PATIENCE (120000 * NS_PER_MS)
#define RESET_DURATION (20 * NS_PER_MS)

static const char *const kind_names[] = {
	[RESET_FUNCTION] = "function",
	[RESET_GLOBAL] = "global",
	[RESET_IMP] = "imp",
};

static void next_phase(struct timer *timer);

static enum reset_kind current;
static bool awaiting_driver, doorbells_barred;
static struct timer phase = { .fn = next_phase };

COUNTER(resets);

static void forget_state(enum reset_kind kind)
{
	roce_reset();
	cmdq_reset(CMDQ_ROCE);
	cmdq_reset(CMDQ_NIC);
	queues_reset();
	ring_vectors_reset();
	firmware_reset();
	impair_reset();
	port_reset();
	/* hclge expects its address table to outlive a function reset. */
	if (kind > RESET_FUNCTION)
		filter_reset();
}

void reset_power_on(void)
{
	timer_stop(&phase);
	current = RESET_NONE;
	awaiting_driver = false;
	doorbells_barred = false;
	forget_state(RESET_IMP);
	misc_vector_reset();
}

void reset_at_once(enum reset_kind kind)
{
	journal("reset kind=%s phase=start", kind_names[kind]);
	count(resets, 1);
	doorbells_barred = true;
	forget_state(kind);
}

static void next_phase(struct timer *timer)
{
	if (awaiting_driver) {
		awaiting_driver = false;
		reset_at_once(current);
		timer_start(&phase, RESET_DURATION);
	} else {
		journal("reset kind=%s phase=done", kind_names[current]);
		current = RESET_NONE;
	}
}

bool reset_request(enum reset_kind kind)
{
	if (kind <= current)
		return false;

	journal("reset kind=%s phase=announced", kind_names[kind]);
	current = kind;
	awaiting_driver = true;
	timer_start(&phase, DRIVER_PATIENCE);
	if (kind == RESET_FUNCTION)
		doorbells_barred = true;
	else
		misc_vector_report(kind == RESET_IMP ? CAUSE_IMP_RESET :
						       CAUSE_GLOBAL_RESET);
	return true;
}

void reset_driver_ready(void)
{
	if (awaiting_driver)
		next_phase(&phase);
}

bool reset_bars_doorbells(void)
{
	return doorbells_barred;
}

void reset_roce_started(void)
{
	if (current == RESET_NONE ||
	    (awaiting_driver && current != RESET_FUNCTION))
		doorbells_barred = false;
}

bool reset_status_read(u32 offset, u32 *value)
{
	switch (offset) {
	case REG_GLOBAL_RESET:
		*value = (current == RESET_GLOBAL ? GLOBAL_RESETTING : 0) |
			 (current == RESET_IMP ? IMP_RESETTING : 0);
		return true;
	case REG_FUNCTION_RESET:
		*value = current == RESET_FUNCTION ? FUNCTION_RESETTING : 0;
		return true;
	case REG_IMP_TRIGGER:
		*value = 0;
		return true;
	default:
		return false;
	}
}

bool reset_reg_write(u32 offset, u32 value)
{
	if (offset == REG_GLOBAL_RESET && value & GLOBAL_RESETTING)
		reset_request(RESET_GLOBAL);
	if (offset == REG_IMP_TRIGGER && value & IMP_TRIGGER)
		reset_request(RESET_IMP);
	return offset == REG_GLOBAL_RESET || offset == REG_IMP_TRIGGER;
}
