/* SPDX-License-Identifier: GPL-2.0 */
/* The firmware's command rings. The NIC and RoCE each have one. */
#ifndef CMDQ_H
#define CMDQ_H

#include "model.h"

#define CMD_WORDS 6

#define CMD_FLAG_OUT BIT(1)
#define CMD_FLAG_NEXT BIT(2)
#define CMD_FLAG_READ BIT(3)

/* One descriptor, in host order. */
struct cmd {
	u16 opcode;
	u16 flags;
	u16 status;
	u16 reserved;
	u32 data[CMD_WORDS];
};

enum cmd_status {
	CMD_OK = 0,
	CMD_NOT_SUPPORTED = 2,
	CMD_NEXT_ERR = 4,
	CMD_NOT_EXECUTED = 5,
	CMD_BAD_PARAMETER = 6,
	CMD_RESULT_ERR = 7,
	/* Answered as CMD_NOT_SUPPORTED, but fair for a driver to ask. */
	CMD_DECLINED = -1,
};

enum cmdq_id {
	CMDQ_NIC,
	CMDQ_ROCE
};

#define CMDQ_REGS_SIZE 0x2c

/* @offset is from the ring's first register. */
u32 cmdq_read(enum cmdq_id id, u32 offset);
void cmdq_write(enum cmdq_id id, u32 offset, u32 value);
void cmdq_reset(enum cmdq_id id);

/* Put a message on the NIC driver's event ring, if it has room. */
bool cmdq_post_event(const struct cmd *event);

/* End any stall. */
void cmdq_resume(void);

#endif
