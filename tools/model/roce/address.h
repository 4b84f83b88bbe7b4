/* SPDX-License-Identifier: GPL-2.0 */
/* The function's own addresses: its GID table, and on HIP08 its MAC. */
#ifndef ROCE_ADDRESS_H
#define ROCE_ADDRESS_H

#include "../cmdq.h"
#include "packet.h"

void address_reset(void);

/* Firmware commands. They complain when they fail. */
bool address_set_gid_hip08(struct cmd *cmd);
bool address_set_mac_hip08(struct cmd *cmd);
bool address_set_page_hip09(struct cmd *cmd);
bool address_set_gid_hip09(struct cmd *cmd);

/*
 * Complete a route from the source at @index: on HIP09 that decides the VLAN
 * too. @tclass is as contexts and WQEs hold it. False if the entry is empty.
 */
bool address_fill_route(struct route *route, u32 index, u8 tclass);

/* Whether a frame that came by @route is for this function. */
bool address_is_ours(const struct route *route);

#endif
