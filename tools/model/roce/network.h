/* SPDX-License-Identifier: GPL-2.0 */
/* The headers below the transport: Ethernet, and a GRH or IP and UDP. */
#ifndef ROCE_NETWORK_H
#define ROCE_NETWORK_H

#include "packet.h"

#define BTH_SIZE 12
#define ICRC_SIZE 4

/*
 * Writes the headers that go before @transport, whose @len includes the ICRC.
 * Returns the frame, and where its GRH or IP header is.
 */
u8 *network_encode(const struct route *route, u8 *transport, size_t len,
		   const u8 **network);

u32 network_icrc(enum gid_type type, const u8 *network, const u8 *transport,
		 size_t len);

#endif
