/* SPDX-License-Identifier: GPL-2.0 */
/* The device's own counters, and the model's for each queue pair. */
#ifndef ROCE_STATS_H
#define ROCE_STATS_H

#include "../model.h"

/* By their place in the firmware's answer. The others stay at zero. */
enum hw_counter {
	HW_RX_RC = 0,
	HW_RX_UD = 2,
	HW_RX_XRC = 3,
	HW_RX = 4,
	HW_RX_ERRORS = 5,
	HW_RX_CNP = 6,
	HW_TX_RC = 7,
	HW_TX_UD = 9,
	HW_TX_XRC = 10,
	HW_TX = 11,
	HW_TX_ERRORS = 12,
	HW_KEY_ERRORS = 14,
	HW_CQES = 19,
	HW_CQ_EVENTS = 21,
	HW_COUNTERS = 24
};

extern u64 hw_counters[HW_COUNTERS];

void stats_request(u32 qpn, u32 bytes);
void stats_receive(u32 qpn, u32 bytes);

#endif
