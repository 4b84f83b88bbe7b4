/* SPDX-License-Identifier: GPL-2.0 */
/* The Ethernet function that hns3 and hclge drive. */
#ifndef NIC_H
#define NIC_H

#include "../cmdq.h"

/* One queue pair for each traffic class; with no RSS, all is received on the first. */
#define NIC_QUEUES 8

/* firmware.c */
enum cmd_status firmware_command(struct cmd *cmd, unsigned int n);
/* Whether such a command spans all that was posted, with no flag to say so. */
bool firmware_takes_all(u16 opcode);
void firmware_link_changed(void);
void firmware_ask_function_reset(void);
void firmware_reset(void);

/* filter.c */
enum cmd_status filter_add_command(struct cmd *cmd, unsigned int n);
enum cmd_status filter_remove_command(struct cmd *cmd, unsigned int n);
enum cmd_status filter_promiscuous_command(struct cmd *cmd, unsigned int n);
bool filter_accepts(const u8 *destination);
void filter_reset(void);

/* vector.c. Register offsets are BAR2's; false means no such register. */
#define CAUSE_GLOBAL_RESET BIT(5)
#define CAUSE_IMP_RESET BIT(7)
#define CAUSE_ERROR BIT(8)

bool vector_reg_read(u32 offset, u32 *value);
bool vector_reg_write(u32 offset, u32 value);
void misc_vector_report(u32 cause);
void misc_vector_withdraw(u32 cause);
void misc_vector_report_event(void);
void misc_vector_reset(void);
void ring_vector_raise(unsigned int vector);
void ring_vectors_reset(void);

/* queue.c. Register offsets are from the first queue's. */
enum ring_kind {
	RING_TX,
	RING_RX
};

bool queue_reg_read(u32 offset, u32 *value);
bool queue_reg_write(u32 offset, u32 value);
void queue_enable(unsigned int queue, bool on);
void queue_rewind(unsigned int queue);
/* Vector 0 is none. */
void queue_set_vector(unsigned int queue, enum ring_kind kind,
		      unsigned int vector);
/* Packets since the last call. */
u32 queue_take_count(unsigned int queue, enum ring_kind kind);
void queues_strip_vlan(bool on);
void queues_transmit(void);
void queues_receive(const u8 *frame, size_t len);
bool queues_congested(void);
void queues_reset(void);

/* offload.c */
#define NIC_DESC_SIZE 32

/* Send @packet as its first descriptor asks. Changes @packet. */
void offload_transmit(const u8 *desc, u8 *packet, size_t len);

#endif
