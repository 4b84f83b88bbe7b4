/* SPDX-License-Identifier: GPL-2.0 */
/* A capture of the port's frames. */
#ifndef PCAP_H
#define PCAP_H

#include "model.h"

void pcap_open(const char *path);

/* Does nothing unless a capture is open. */
void pcap_write(const u8 *frame, size_t len);

#endif
