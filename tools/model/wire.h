/* SPDX-License-Identifier: GPL-2.0 */
/* The cable: a stream socket, with a big-endian 32-bit length before each frame. */
#ifndef WIRE_H
#define WIRE_H

#include "model.h"

/* One peer at a time. When it leaves, another may come. */
void wire_attach(int fd);

void wire_send(const u8 *frame, size_t len);
bool wire_busy(void);

/* port_congested() may have become false. */
void wire_resume(void);

#endif
