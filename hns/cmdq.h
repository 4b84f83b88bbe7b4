/* SPDX-License-Identifier: GPL-2.0 */
/* The firmware's command queue. */
#ifndef HR_CMDQ_H
#define HR_CMDQ_H

#include "hw/field.h"
#include "hw/fw.h"

struct hr_dev;

int hr_cmdq_init(struct hr_dev *hdev);
void hr_cmdq_cleanup(struct hr_dev *hdev);

/* Zero @count descriptors and chain them into one command. */
void hr_cmd_init_read(struct hr_cmd *cmd, unsigned int count,
		      enum hr_cmd_opcode opcode);
void hr_cmd_init_write(struct hr_cmd *cmd, unsigned int count,
		       enum hr_cmd_opcode opcode);

/*
 * Run a command and leave the answer in @cmd. Sleeps, and logs a failure.
 * Returns -ENODEV, at once, if the device is resetting or stopped.
 */
int hr_cmd_exec(struct hr_dev *hdev, struct hr_cmd *cmd, unsigned int count);

#endif
