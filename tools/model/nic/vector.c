// SPDX-License-Identifier: GPL-2.0
/*
 * The NIC's interrupts. A vector masks itself when it fires, and fires again
 * when the driver unmasks it if there is a cause by then.
 */
#include "../irq.h"
#include "nic.h"

#define MISC_VECTOR 0

/* One word for each queue vector, from vector 1. */
#define REG_RING_ENABLE 0x20000
#define RING_REGS_SIZE (4 * (NIC_VECTORS - 1))

#define REG_MISC_ENABLE 0x20400
#define REG_CAUSE_CLEAR 0x20700
#define REG_CAUSE 0x20800
#define REG_EVENT_SOURCE 0x27100
#define EVENT_POSTED BIT(1)

/* Interrupt moderation, and error status: they read as zero and do nothing. */
static const struct {
	u32 offset, size;
} inert_regs[] = {
	{ 0x20100, RING_REGS_SIZE },
	{ 0x20200, RING_REGS_SIZE },
	{ 0x20300, RING_REGS_SIZE },
	{ 0x20900, RING_REGS_SIZE },
	{ 0x20b00, 4 },
	{ 0x20d00, 12 },
	{ 0x20e00, RING_REGS_SIZE },
	{ 0x20f00, RING_REGS_SIZE },
	{ 0x27104, 12 },
	{ 0x28000, 12 },
};

static bool enabled[NIC_VECTORS], ring_pending[NIC_VECTORS];
static u32 causes, event_source;

static void update(unsigned int vector)
{
	bool pending = vector == MISC_VECTOR ? causes || event_source :
					       ring_pending[vector];

	if (!pending || !enabled[vector])
		return;
	enabled[vector] = false;
	ring_pending[vector] = false;
	irq_raise(vector);
}

void misc_vector_report(u32 cause)
{
	causes |= cause;
	update(MISC_VECTOR);
}

void misc_vector_withdraw(u32 cause)
{
	causes &= ~cause;
}

void misc_vector_report_event(void)
{
	event_source = EVENT_POSTED;
	update(MISC_VECTOR);
}

void ring_vector_raise(unsigned int vector)
{
	if (vector == MISC_VECTOR)
		return;
	ring_pending[vector] = true;
	update(vector);
}

static bool is_inert(u32 offset)
{
	for (size_t i = 0; i < ARRAY_SIZE(inert_regs); i++)
		if (offset - inert_regs[i].offset < inert_regs[i].size)
			return true;
	return false;
}

/* The vector that the register at @offset enables, or -1. */
static int vector_of(u32 offset)
{
	if (offset - REG_RING_ENABLE < RING_REGS_SIZE)
		return 1 + (offset - REG_RING_ENABLE) / 4;
	return offset == REG_MISC_ENABLE ? MISC_VECTOR : -1;
}

bool vector_reg_read(u32 offset, u32 *value)
{
	int vector = vector_of(offset);

	if (vector >= 0)
		*value = enabled[vector];
	else if (offset == REG_CAUSE || offset == REG_CAUSE_CLEAR)
		*value = causes;
	else if (offset == REG_EVENT_SOURCE)
		*value = event_source;
	else if (is_inert(offset))
		*value = 0;
	else
		return false;
	return true;
}

bool vector_reg_write(u32 offset, u32 value)
{
	int vector = vector_of(offset);

	if (vector >= 0) {
		enabled[vector] = value & 1;
		update(vector);
	} else if (offset == REG_CAUSE_CLEAR) {
		misc_vector_withdraw(value);
	} else if (offset == REG_EVENT_SOURCE) {
		event_source &= value;
	} else {
		return is_inert(offset);
	}
	return true;
}

/* hclge does not enable this vector again after a function reset. */
void misc_vector_reset(void)
{
	enabled[MISC_VECTOR] = false;
	causes = 0;
	event_source = 0;
}

void ring_vectors_reset(void)
{
	for (unsigned int vector = 1; vector < NIC_VECTORS; vector++) {
		enabled[vector] = false;
		ring_pending[vector] = false;
	}
}
