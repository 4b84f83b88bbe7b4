/* SPDX-License-Identifier: GPL-2.0 */
/* Faults on demand. Documentation/faults.md has the syntax. */
#ifndef FAULT_H
#define FAULT_H

#include <stdio.h>

#include "model.h"

/* After each kind: its occasion, and what it does with @value. */
enum fault_kind {
	FAULT_CMD_FAIL, /* a command; the status */
	FAULT_CMD_STALL, /* a command; milliseconds, 0 for ever */
	FAULT_CMD_RESET, /* a command */
	FAULT_NIC_CMD_FAIL, /* as above, on the NIC's ring */
	FAULT_NIC_CMD_STALL,
	FAULT_MBOX_FAIL, /* a posted mailbox; the status, never success */
	FAULT_MBOX_STALL, /* a posted mailbox; milliseconds, 0 for ever */
	FAULT_DROP, /* a frame */
	FAULT_DUPLICATE, /* a frame */
	FAULT_DELAY, /* a frame; milliseconds */
	FAULT_CQ_OVERFLOW, /* a CQE: its queue counts as full */
	FAULT_EQ_OVERFLOW, /* an EQE: its queue counts as full */
	FAULT_CQE_QPN, /* a CQE; the QPN of an extra copy written before it */
	FAULT_CQE_INDEX, /* a CQE; the WQE index of such a copy */
	FAULT_CEQE_CQN, /* a completion event; the CQN of such a copy */
	FAULT_KINDS
};

/*
 * Count one occasion, and say whether the fault strikes. @subject is what a
 * fault can be narrowed to: a command's or mailbox's opcode, a CQE's QPN, an
 * EQE's queue number, a frame's path. @value may be NULL.
 */
bool fault_strikes(enum fault_kind kind, u32 subject, u32 *value);

/* Returns NULL, or what is wrong with @spec. */
const char *fault_add(const char *spec);
void faults_print(FILE *out);

#endif
