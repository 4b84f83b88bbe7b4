// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/queue.h>

#include "fault.h"
#include "impair.h"
#include "loop.h"
#include "report.h"

/* Beyond this, a frame that should be delayed is dropped. */
#define DELAYED_BYTES_MAX (64 << 20)

struct delayed {
	LIST_ENTRY(delayed) link;
	struct timer timer;
	deliver_fn *deliver;
	size_t len;
	u8 frame[];
};

static LIST_HEAD(, delayed) delayed_frames;
static size_t delayed_bytes;

COUNTER(frames_dropped);
COUNTER(frames_duplicated);
COUNTER(frames_delayed);

static void unlink_frame(struct delayed *d)
{
	timer_stop(&d->timer);
	LIST_REMOVE(d, link);
	delayed_bytes -= sizeof(*d) + d->len;
}

static void due(struct timer *timer)
{
	struct delayed *d = container_of(timer, struct delayed, timer);

	unlink_frame(d);
	d->deliver(d->frame, d->len);
	free(d);
}

static void delay(const u8 *frame, size_t len, deliver_fn *deliver, u32 ms)
{
	static u64 last_expiry;
	u64 expiry = loop_now() + ms * NS_PER_MS;
	struct delayed *d;

	if (delayed_bytes > DELAYED_BYTES_MAX) {
		count(frames_dropped, 1);
		return;
	}
	count(frames_delayed, 1);

	d = zalloc(sizeof(*d) + len);
	d->timer.fn = due;
	d->deliver = deliver;
	d->len = len;
	memcpy(d->frame, frame, len);
	LIST_INSERT_HEAD(&delayed_frames, d, link);
	delayed_bytes += sizeof(*d) + len;

	/* Frames that are delayed alike keep their order. */
	if (expiry <= last_expiry && last_expiry - expiry < NS_PER_MS)
		expiry = last_expiry + 1;
	last_expiry = expiry;
	timer_start(&d->timer, expiry - loop_now());
}

void impair(enum impair_path path, const u8 *frame, size_t len,
	    deliver_fn *deliver)
{
	u32 ms;

	if (fault_strikes(FAULT_DROP, path, NULL)) {
		count(frames_dropped, 1);
		return;
	}
	if (fault_strikes(FAULT_DUPLICATE, path, NULL)) {
		count(frames_duplicated, 1);
		deliver(frame, len);
	}
	if (fault_strikes(FAULT_DELAY, path, &ms))
		delay(frame, len, deliver, ms);
	else
		deliver(frame, len);
}

void impair_reset(void)
{
	struct delayed *d;

	while ((d = LIST_FIRST(&delayed_frames))) {
		unlink_frame(d);
		free(d);
	}
}
