/* SPDX-License-Identifier: GPL-2.0 */
/* What the firmware offers, and the settings that a driver gives it. */
#ifndef ROCE_CAPS_H
#define ROCE_CAPS_H

#include "../cmdq.h"

#define HW_PAGE_SHIFT 12
#define HW_PAGE_SIZE 4096

#define LOG_QPS 12
#define LOG_CQS 16
#define LOG_SRQS 16
#define LOG_MRS 20
#define LOG_CQ_DEPTH 18
#define LOG_EQ_DEPTH 12
#define LOG_WQ_DEPTH 15

#define CEQS 4
#define TABLE_ROOTS 32 /* for each context table */
#define TIMER_PAGES 2 /* for each timer table */
#define GID_PAGES 2 /* HIP09 */
#define GIDS_HIP08 16

#define MAX_SGES 64
#define MAX_INLINE 1024
#define MAX_READS 128
#define MAX_MTU 4096
#define MAX_MESSAGE 0x80000000U

struct settings {
	u32 tick_ns; /* the unit of every timer */
	u16 udp_port; /* 0 until it is set */
	bool loopback; /* the switch turns frames for our own address round */
};

extern struct settings settings;

void caps_describe(struct cmd *cmd, unsigned int n);
void caps_describe_resources(struct cmd *cmd);
void caps_describe_timers(struct cmd *cmd);

#endif
