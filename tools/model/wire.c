// SPDX-License-Identifier: GPL-2.0
/*
 * The link is lossless in the manner of pause frames: a receiver that is short
 * of buffers stops reading, and the sender's queues stop when the socket backs
 * up. Frames are written in batches, once for each turn of the loop.
 */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "loop.h"
#include "port.h"
#include "report.h"
#include "wire.h"

#define PREFIX 4

/* The longest frame that QEMU's network back ends send. */
#define PEER_FRAME_MAX (4096 + 65536)

#define IN_SIZE (256 << 10)
#define OUT_BUSY (128 << 10)
#define OUT_SIZE (4 << 20)

/* A guest that has stopped receiving must not stop RoCE, or its peer, for good. */
#define PAUSE_LIMIT (1000 * NS_PER_MS)

static void flush(struct work *work);
static void deliver(struct work *work);
static void pause_expired(struct timer *timer);

static struct watch peer;
static bool attached, was_busy, pause_spent;
static struct work flush_work = { .fn = flush },
		   deliver_work = { .fn = deliver };
static struct timer pause_timer = { .fn = pause_expired };

static u8 in[IN_SIZE], out[OUT_SIZE];
static size_t in_len, out_len;

COUNTER(wire_overruns);
COUNTER(wire_pauses);

static void update_events(void)
{
	peer.events = (timer_running(&pause_timer) ? 0 : POLLIN) |
		      (out_len ? POLLOUT : 0);
}

static void detach(void)
{
	attached = false;
	watch_remove(&peer);
	close(peer.fd);
	timer_stop(&pause_timer);
	in_len = 0;
	out_len = 0;
	work_queue(&flush_work);
}

bool wire_busy(void)
{
	return out_len >= OUT_BUSY;
}

void wire_send(const u8 *frame, size_t len)
{
	if (!attached)
		return;
	if (PREFIX + len > OUT_SIZE - out_len) {
		count(wire_overruns, 1);
		return;
	}
	put_be32(out + out_len, len);
	memcpy(out + out_len + PREFIX, frame, len);
	out_len += PREFIX + len;
	was_busy |= wire_busy();
	work_queue(&flush_work);
}

static void flush(struct work *work)
{
	ssize_t n = out_len ? send(peer.fd, out, out_len,
				   MSG_DONTWAIT | MSG_NOSIGNAL) :
			      0;

	if (n > 0) {
		out_len -= n;
		memmove(out, out + n, out_len);
	} else if (n < 0 && errno != EAGAIN) {
		/* The peer has gone. Reading finds that out, after its last frames. */
		out_len = 0;
	}
	update_events();

	if (was_busy && !wire_busy()) {
		was_busy = false;
		port_ready();
	}
}

static bool paused(void)
{
	if (!port_congested()) {
		pause_spent = false;
		timer_stop(&pause_timer);
	} else if (!pause_spent && !timer_running(&pause_timer)) {
		count(wire_pauses, 1);
		timer_start(&pause_timer, PAUSE_LIMIT);
	}
	return timer_running(&pause_timer);
}

static void deliver(struct work *work)
{
	size_t at = 0;

	while (attached && !paused() && in_len - at >= PREFIX) {
		size_t len = get_be32(in + at);

		if (len > PEER_FRAME_MAX) {
			notice("wire: dropped the peer, which sent a frame of %zu bytes",
			       len);
			detach();
			return;
		}
		if (len > in_len - at - PREFIX)
			break;
		port_receive(in + at + PREFIX, len);
		at += PREFIX + len;
	}
	in_len -= at;
	memmove(in, in + at, in_len);
	update_events();
}

static void pause_expired(struct timer *timer)
{
	pause_spent = true;
	deliver(NULL);
}

void wire_resume(void)
{
	if (timer_running(&pause_timer))
		work_queue(&deliver_work);
}

static void ready(struct watch *watch, short revents)
{
	ssize_t n;

	if (out_len)
		work_queue(&flush_work);
	if (revents == POLLOUT || timer_running(&pause_timer))
		return;

	n = recv(peer.fd, in + in_len, IN_SIZE - in_len, MSG_DONTWAIT);
	if (n > 0) {
		in_len += n;
		deliver(NULL);
	} else if (!n || errno != EAGAIN) {
		detach();
	}
}

/* A peer that has left gives way, with those of its frames that can be had now. */
static void see_off(void)
{
	struct pollfd hung_up = { .fd = peer.fd };

	if (!attached || poll(&hung_up, 1, 0) <= 0)
		return;
	while (attached && !timer_running(&pause_timer))
		ready(&peer, POLLIN);
	if (attached)
		detach();
}

void wire_attach(int fd)
{
	see_off();
	if (attached) {
		notice("wire: refused a second peer");
		close(fd);
		return;
	}
	attached = true;
	peer = (struct watch){ .fn = ready, .fd = fd, .events = POLLIN };
	watch_add(&peer);
}
