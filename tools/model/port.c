// SPDX-License-Identifier: GPL-2.0
#include "engine.h"
#include "ether.h"
#include "impair.h"
#include "nic/nic.h"
#include "pcap.h"
#include "port.h"
#include "report.h"
#include "wire.h"

static bool enabled, carrier = true;
static size_t max_frame;

COUNTER(port_tx_frames);
COUNTER(port_tx_bytes);
COUNTER(port_tx_discarded);
COUNTER(port_rx_frames);
COUNTER(port_rx_bytes);
COUNTER(port_rx_discarded);

bool port_link_up(void)
{
	return enabled && carrier;
}

static bool can_pass(size_t len)
{
	return port_link_up() && len >= ETH_HEADER && len <= max_frame;
}

void port_send(const u8 *frame, size_t len)
{
	if (!can_pass(len)) {
		count(port_tx_discarded, 1);
		return;
	}
	count(port_tx_frames, 1);
	count(port_tx_bytes, len);
	pcap_write(frame, len);
	impair(PATH_TX, frame, len, wire_send);
}

static void deliver(const u8 *frame, size_t len)
{
	if (!can_pass(len)) {
		count(port_rx_discarded, 1);
		return;
	}
	count(port_rx_frames, 1);
	count(port_rx_bytes, len);
	pcap_write(frame, len);
	if (!roce_receive(frame, len) && filter_accepts(frame))
		queues_receive(frame, len);
}

void port_receive(const u8 *frame, size_t len)
{
	impair(PATH_RX, frame, len, deliver);
}

void port_capture(const u8 *frame, size_t len)
{
	pcap_write(frame, len);
}

bool port_busy(void)
{
	return wire_busy();
}

bool port_congested(void)
{
	return queues_congested();
}

void port_ready(void)
{
	queues_transmit();
	roce_port_ready();
}

void port_enable(bool on)
{
	enabled = on;
}

void port_set_max_frame(size_t len)
{
	max_frame = len;
}

void port_set_carrier(bool on)
{
	if (carrier == on)
		return;
	carrier = on;
	journal("link carrier=%d", on);
	firmware_link_changed();
}

void port_reset(void)
{
	enabled = false;
	max_frame = FRAME_MAX;
}
