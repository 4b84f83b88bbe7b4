/* SPDX-License-Identifier: GPL-2.0 */
/* The Ethernet port that the NIC and RoCE share. Frames have no FCS. */
#ifndef PORT_H
#define PORT_H

#include "model.h"

#define FRAME_MAX 9728

/* Copies the frame. It is lost if the link is down or no peer is there. */
void port_send(const u8 *frame, size_t len);

/*
 * Back-pressure. While this is true, start no new packets but
 * acknowledgements; roce_port_ready() is called when it no longer is.
 */
bool port_busy(void);

/* Put a frame that never reaches the port, a looped one, in the capture. */
void port_capture(const u8 *frame, size_t len);

bool port_link_up(void);

/* From the wire. */
void port_receive(const u8 *frame, size_t len);
void port_ready(void);

/* The NIC's receive ring is nearly full: hold frames back for a while. */
bool port_congested(void);

/* From the firmware and the faults. */
void port_enable(bool on);
void port_set_max_frame(size_t len);
void port_set_carrier(bool on);
void port_reset(void);

#endif
