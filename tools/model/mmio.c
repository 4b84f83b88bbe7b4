// SPDX-License-Identifier: GPL-2.0
/* Which block a BAR access goes to. */
#include <inttypes.h>

#include "engine.h"
#include "nic/nic.h"
#include "pci.h"
#include "report.h"
#include "reset.h"

#define ROCE_SQ_DOORBELL 0x230
#define ROCE_EQ_DOORBELL 0x238
#define ROCE_CMDQ 0x7000
#define ROCE_REGS_END 0x20000
#define NIC_CMDQ 0x27000
#define NIC_QUEUE_REGS 0x80000

COUNTER(mmio_reads);
COUNTER(mmio_writes);
COUNTER(nic_mmio_reads);
COUNTER(nic_mmio_writes);
COUNTER(reset_status_reads);
COUNTER(doorbells_in_reset);

static bool is_word(u32 offset, size_t len)
{
	return (len == 4 || len == 8) && offset % len == 0;
}

static bool nic_read(u32 offset, u32 *value)
{
	/* The RoCE driver reads these before doorbells: they are its cost. */
	if (reset_status_read(offset, value)) {
		count(reset_status_reads, 1);
		count(mmio_reads, 1);
		return true;
	}

	count(nic_mmio_reads, 1);
	if (offset - NIC_CMDQ < CMDQ_REGS_SIZE) {
		*value = cmdq_read(CMDQ_NIC, offset - NIC_CMDQ);
		return true;
	}
	if (offset >= NIC_QUEUE_REGS)
		return queue_reg_read(offset - NIC_QUEUE_REGS, value);
	return vector_reg_read(offset, value);
}

static bool nic_write(u32 offset, u32 value)
{
	count(nic_mmio_writes, 1);
	if (offset - NIC_CMDQ < CMDQ_REGS_SIZE) {
		cmdq_write(CMDQ_NIC, offset - NIC_CMDQ, value);
		return true;
	}
	if (offset >= NIC_QUEUE_REGS)
		return queue_reg_write(offset - NIC_QUEUE_REGS, value);
	return reset_reg_write(offset, value) ||
	       vector_reg_write(offset, value);
}

static bool regs_read(u32 offset, size_t len, u64 *value)
{
	u32 word;

	if (offset >= ROCE_REGS_END) {
		if (len != 4 || !nic_read(offset, &word))
			return false;
		*value = word;
		return true;
	}

	count(mmio_reads, 1);
	if (offset - ROCE_CMDQ >= CMDQ_REGS_SIZE)
		return roce_reg_read(offset, len, value);
	*value = cmdq_read(CMDQ_ROCE, offset - ROCE_CMDQ);
	return len == 4;
}

/* On silicon a doorbell during a reset can hang the chip. Here it is counted. */
static bool doorbell_lost(unsigned int bar, u32 offset)
{
	if (!reset_bars_doorbells())
		return false;
	count(doorbells_in_reset, 1);
	journal("lost_doorbell bar=%u offset=0x%x", bar, offset);
	return true;
}

static bool regs_write(u32 offset, size_t len, u64 value)
{
	if (offset >= ROCE_REGS_END)
		return len == 4 && nic_write(offset, value);

	count(mmio_writes, 1);
	if (offset - ROCE_CMDQ < CMDQ_REGS_SIZE) {
		if (len == 4)
			cmdq_write(CMDQ_ROCE, offset - ROCE_CMDQ, value);
		return len == 4;
	}
	if (offset >= ROCE_SQ_DOORBELL && offset < ROCE_EQ_DOORBELL + 8 &&
	    doorbell_lost(BAR_REGS, offset))
		return true;
	return roce_reg_write(offset, len, value);
}

void pci_bar_read(unsigned int bar, u32 offset, u8 *data, size_t len)
{
	u64 value = 0;

	/* The client holds the MSI-X table, and no interrupt is pending here. */
	memset(data, 0, len);
	if (bar == BAR_MSIX)
		return;

	if (bar != BAR_REGS || !is_word(offset, len) ||
	    !regs_read(offset, len, &value))
		complain("read of %zu bytes at BAR%u+0x%x: no such register",
			 len, bar, offset);
	else if (len == 4)
		put_le32(data, value);
	else
		put_le64(data, value);
}

void pci_bar_write(unsigned int bar, u32 offset, const u8 *data, size_t len)
{
	u64 value;

	if (bar == BAR_MSIX)
		return;
	if (!is_word(offset, len)) {
		complain(
			"write of %zu bytes at BAR%u+0x%x: not an aligned word",
			len, bar, offset);
		return;
	}

	value = len == 4 ? get_le32(data) : get_le64(data);
	if (bar == BAR_DWQE) {
		count(mmio_writes, 1);
		if (!doorbell_lost(bar, offset))
			roce_dwqe_write(offset, len, value);
	} else if (!regs_write(offset, len, value)) {
		complain("write of 0x%" PRIx64
			 " at BAR2+0x%x: no such register",
			 value, offset);
	}
}
