// SPDX-License-Identifier: GPL-2.0
/* The way out for packets. */

#include <stdlib.h>
#include <sys/queue.h>

#include "../impair.h"
#include "../loop.h"
#include "../port.h"
#include "../report.h"
#include "caps.h"
#include "link.h"
#include "stats.h"

struct looped {
	STAILQ_ENTRY(looped) node;
	bool internal;
	size_t len;
	u8 frame[];
};

static STAILQ_HEAD(, looped) queue = STAILQ_HEAD_INITIALIZER(queue);
static void (*deliver)(const u8 *frame, size_t len, bool internal);
static u8 outgoing[PACKET_HEADROOM + MAX_MTU + PACKET_TAILROOM];

static void drain_work(struct work *work)
{
	link_drain();
}

static struct work drain = { .fn = drain_work };

static struct looped *dequeue(void)
{
	struct looped *looped = STAILQ_FIRST(&queue);

	if (looped)
		STAILQ_REMOVE_HEAD(&queue, node);
	return looped;
}

void link_reset(void (*receive)(const u8 *frame, size_t len, bool internal))
{
	while (!STAILQ_EMPTY(&queue))
		free(dequeue());
	work_cancel(&drain);
	deliver = receive;
}

/* This ends: only a request is answered at once, and never by a request. */
void link_drain(void)
{
	while (!STAILQ_EMPTY(&queue)) {
		struct looped *looped = dequeue();

		deliver(looped->frame, looped->len, looped->internal);
		free(looped);
	}
	work_cancel(&drain);
}

static void enqueue(const u8 *frame, size_t len, bool internal)
{
	struct looped *looped = zalloc(sizeof(*looped) + len);

	looped->internal = internal;
	looped->len = len;
	memcpy(looped->frame, frame, len);
	STAILQ_INSERT_TAIL(&queue, looped, node);
	work_queue(&drain);
}

static void switch_back(const u8 *frame, size_t len)
{
	port_capture(frame, len);
	enqueue(frame, len, false);
}

bool link_is_loopback(const struct route *route)
{
	return route->internal || (settings.loopback &&
				   !memcmp(route->dmac, route->smac, MAC_LEN));
}

bool link_has_room(const struct route *route)
{
	return !port_busy() || link_is_loopback(route);
}

u8 *link_payload(void)
{
	return outgoing + PACKET_HEADROOM;
}

static void count_packet(enum service service, enum hw_counter rc,
			 enum hw_counter ud, enum hw_counter xrc)
{
	if (service == SERVICE_RC)
		hw_counters[rc]++;
	else if (service == SERVICE_UD)
		hw_counters[ud]++;
	else if (service == SERVICE_XRC)
		hw_counters[xrc]++;
	else
		hw_counters[HW_RX_CNP]++;
}

void link_count_received(const struct packet *packet)
{
	hw_counters[HW_RX]++;
	count_packet(packet->service, HW_RX_RC, HW_RX_UD, HW_RX_XRC);
}

void link_send(const struct packet *packet)
{
	size_t len;
	const u8 *frame = packet_encode(packet, link_payload(), &len);

	hw_counters[HW_TX]++;
	count_packet(packet->service, HW_TX_RC, HW_TX_UD, HW_TX_XRC);
	if (packet->route.internal)
		enqueue(frame, len, true);
	else if (!link_is_loopback(&packet->route))
		port_send(frame, len);
	else if (port_link_up())
		impair(PATH_LOOPBACK, frame, len, switch_back);
}
