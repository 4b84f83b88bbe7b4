/* SPDX-License-Identifier: GPL-2.0 */
/* The way out for packets: the port, or back into the engine. */
#ifndef ROCE_LINK_H
#define ROCE_LINK_H

#include "packet.h"

/* @receive gets each frame that is turned round. */
void link_reset(void (*receive)(const u8 *frame, size_t len, bool internal));

bool link_is_loopback(const struct route *route);

/* Whether a new packet may start. Acknowledgments always may. */
bool link_has_room(const struct route *route);

/* Where to build the next packet's payload, of up to MAX_MTU bytes. */
u8 *link_payload(void);

/* Never calls back into the transport: looped frames wait for link_drain(). */
void link_send(const struct packet *packet);
void link_drain(void);

void link_count_received(const struct packet *packet);

#endif
