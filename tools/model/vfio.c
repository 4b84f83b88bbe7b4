// SPDX-License-Identifier: GPL-2.0
/* vfio-user's framing: messages, and the descriptors that come with them. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "guestmem.h"
#include "irq.h"
#include "loop.h"
#include "pci.h"
#include "report.h"
#include "vfio.h"

/* The header: ID (2 bytes), command (2), size (4), flags (4), errno (4). */
#define HEADER 16
#define FLAG_TYPE 0xf
#define FLAG_REPLY 0x1
#define FLAG_NO_REPLY 0x10
#define FLAG_ERROR 0x20

#define DRAIN_READS 16

static struct {
	struct watch watch;
	bool attached, failed;
	u8 in[1 << 16];
	size_t len;
	int fds[VFIO_FDS_MAX];
	size_t fd_count;
	size_t fds_at; /* a byte in @in of the message that @fds came with */
	u8 out[HEADER + VFIO_BODY_MAX];
	size_t unsent; /* no message is served until this has gone */
} client;

static void close_fds(void)
{
	while (client.fd_count)
		if (client.fds[--client.fd_count] >= 0)
			close(client.fds[client.fd_count]);
}

static void detach(const char *error)
{
	if (error)
		notice("vfio-user: %s", error);
	client.failed = error;
	client.attached = false;
	close_fds();
	watch_remove(&client.watch);
	close(client.watch.fd);

	pci_reset();
	guestmem_unmap_all();
	for (unsigned int i = 0; i < MSIX_VECTORS; i++)
		irq_connect(i, -1);
	loop_quit();
}

static void send_reply(void)
{
	ssize_t n = send(client.watch.fd, client.out, client.unsent,
			 MSG_DONTWAIT | MSG_NOSIGNAL);

	if (n > 0) {
		client.unsent -= n;
		memmove(client.out, client.out + n, client.unsent);
	} else if (errno == EPIPE || errno == ECONNRESET) {
		detach(NULL);
	} else if (errno != EAGAIN) {
		detach("cannot send a reply");
	}
	client.watch.events = client.unsent ? POLLOUT : POLLIN;
}

static void serve(const u8 *msg, size_t size, bool has_fds)
{
	u8 *out = client.out;
	u32 flags = get_le32(msg + 8);
	struct vfio_request req = {
		.command = get_le16(msg + 2),
		.body = msg + HEADER,
		.len = size - HEADER,
		.fds = client.fds,
		.fd_count = has_fds ? client.fd_count : 0,
		.reply = out + HEADER,
	};
	int err = flags & FLAG_TYPE ? -EINVAL : vfio_execute(&req);

	if (has_fds)
		close_fds();
	if (flags & FLAG_NO_REPLY)
		return;

	client.unsent = HEADER + (err ? 0 : req.reply_len);
	memcpy(out, msg, 4);
	put_le32(out + 4, client.unsent);
	put_le32(out + 8, FLAG_REPLY | (err ? FLAG_ERROR : 0));
	put_le32(out + 12, -err);
	send_reply();
}

static void serve_messages(void)
{
	size_t at = 0;

	while (client.attached && !client.unsent && client.len - at >= HEADER) {
		size_t size = get_le32(client.in + at + 4);

		if (size < HEADER || size > HEADER + VFIO_BODY_MAX) {
			detach("a message has an impossible size");
			return;
		}
		if (size > client.len - at)
			break;
		serve(client.in + at, size,
		      client.fd_count && client.fds_at < at + size);
		at += size;
	}
	memmove(client.in, client.in + at, client.len - at);
	client.len -= at;
	client.fds_at -= min_u64(client.fds_at, at);
}

/*
 * The kernel ends a read with the data that descriptors were sent with, so
 * they belong to the message that holds the last byte read.
 */
static void take_fds(struct msghdr *msg)
{
	struct cmsghdr *c = CMSG_FIRSTHDR(msg);

	if (!c || c->cmsg_level != SOL_SOCKET || c->cmsg_type != SCM_RIGHTS)
		return;
	close_fds();
	client.fd_count = (c->cmsg_len - CMSG_LEN(0)) / sizeof(int);
	client.fds_at = client.len - 1;
	memcpy(client.fds, CMSG_DATA(c), client.fd_count * sizeof(int));
}

static bool receive(void)
{
	size_t control[CMSG_SPACE(sizeof(client.fds)) / sizeof(size_t)];
	struct iovec iov = { client.in + client.len,
			     sizeof(client.in) - client.len };
	struct msghdr msg = {
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	ssize_t n =
		recvmsg(client.watch.fd, &msg, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (n < 0 && errno == EAGAIN)
		return false;
	if (n <= 0) {
		detach(n && errno != ECONNRESET ? strerror(errno) : NULL);
		return false;
	}
	client.len += n;
	take_fds(&msg);
	if (msg.msg_flags & MSG_CTRUNC)
		detach("a message has too many file descriptors");
	else
		serve_messages();
	return true;
}

static void ready(struct watch *watch, short revents)
{
	if (client.unsent) {
		send_reply();
		serve_messages();
	} else {
		receive();
	}
}

void vfio_drain(void)
{
	for (int i = 0; i < DRAIN_READS && client.attached; i++)
		if (client.unsent || !receive())
			break;
}

void vfio_attach(int fd)
{
	if (client.attached) {
		notice("vfio-user: refused a second client");
		close(fd);
		return;
	}
	client.watch =
		(struct watch){ .fn = ready, .fd = fd, .events = POLLIN };
	client.attached = true;
	client.len = 0;
	client.unsent = 0;
	watch_add(&client.watch);
}

bool vfio_failed(void)
{
	return client.failed;
}
