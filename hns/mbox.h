/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The mailbox, through which contexts reach the device.
 *
 * These calls sleep, allocate nothing and log their failures. Contexts are
 * copied, so they may lie anywhere. -ENODEV means that the device has stopped:
 * a call that meets a reset waits for that, so whatever the command would have
 * taken from the device is gone, and its memory may be freed.
 */
#ifndef HR_MBOX_H
#define HR_MBOX_H

#include "hw/field.h"
#include "hw/fw.h"

struct hr_dev;

int hr_mbox_init(struct hr_dev *hdev);
void hr_mbox_cleanup(struct hr_dev *hdev);

/* @tag is the object's number. */
int hr_mbox_create(struct hr_dev *hdev, enum hr_mbox_op op, u32 tag,
		   const void *ctx, size_t size);
/* A clear bit in @mask takes that bit from @ctx. Each has @size bytes. */
int hr_mbox_modify(struct hr_dev *hdev, enum hr_mbox_op op, u32 tag,
		   const void *ctx, const void *mask, size_t size);
int hr_mbox_query(struct hr_dev *hdev, enum hr_mbox_op op, u32 tag, void *ctx,
		  size_t size);
/* Cannot fail: if the firmware will not let go, the function is reset. */
void hr_mbox_destroy(struct hr_dev *hdev, enum hr_mbox_op op, u32 tag);

/* Give the device a page of a context table, and take it back. */
int hr_mbox_map(struct hr_dev *hdev, u8 op, u32 tag, dma_addr_t addr);
void hr_mbox_unmap(struct hr_dev *hdev, u8 op, u32 tag);

/* Commands end by event while there is a queue for events, else by polling. */
void hr_mbox_use_events(struct hr_dev *hdev, bool on);
void hr_mbox_event(struct hr_dev *hdev, u16 token, u8 status);

#endif
