// SPDX-License-Identifier: GPL-2.0
/*
 * Traffic with another machine that runs the same case, with "local" and
 * "peer" swapped. A field that is swapped both on sending and on receipt
 * passes in loopback; here it meets the other side's byte order.
 */
#include <linux/net.h>
#include <net/ipv6.h>
#include <net/sock.h>

#include "vt.h"

#define TCP_PORT 18515
#define LENGTH 10001
#define IMMEDIATE 0x81020304
#define FIRST 0x01020304050607f8

/* Where things lie in each side's buffer. */
enum {
	SOURCE = 0,
	LANDING = SZ_16K,
	COPY = SZ_32K,
	WORD = SZ_32K + SZ_16K
};

struct hello {
	union ib_gid gid;
	__be64 addr;
	__be32 rkey, qpn, psn;
	u8 mac[ETH_ALEN];
} __packed;

struct session {
	struct socket *sock;
	struct vt_qp *q;
	struct hello theirs;
	u64 addr;
	u32 rkey;
};

static int close_socket(void *sock)
{
	sock_release(sock);
	return 0;
}

static struct socket *new_socket(void)
{
	struct socket *sock;

	vt_ok(sock_create_kern(&init_net, AF_INET6, SOCK_STREAM, 0, &sock));
	vt_defer(close_socket, sock);
	sock_set_reuseaddr(sock->sk);
	/* The other side may still be booting. */
	sock->sk->sk_rcvtimeo = 10 * VT_TIMEOUT;
	return sock;
}

/* The lower address listens. */
static struct socket *meet(void)
{
	struct sockaddr_in6 addr = { .sin6_family = AF_INET6,
				     .sin6_port = htons(TCP_PORT) };
	struct socket *sock, *listener;

	if (memcmp(&vt.gid->gid, &vt.peer, sizeof(vt.peer)) < 0) {
		listener = new_socket();
		vt_ok(kernel_bind(listener, (void *)&addr, sizeof(addr)));
		vt_ok(kernel_listen(listener, 1));
		vt_ok(kernel_accept(listener, &sock, 0));
		vt_defer(close_socket, sock);
		vt_release(listener);
		return sock;
	}

	memcpy(&addr.sin6_addr, &vt.peer, sizeof(vt.peer));
	for (int tries = 0; tries < 3000; tries++) {
		sock = new_socket();
		if (!kernel_connect(sock, (void *)&addr, sizeof(addr), 0))
			return sock;
		vt_release(sock);
		msleep(100);
	}
	vt_fail("the peer does not listen");
}

static void exchange(struct socket *sock, void *ours, void *theirs, size_t len)
{
	struct msghdr out = { .msg_flags = MSG_NOSIGNAL }, in = {};
	struct kvec vec = { ours, len };

	vt_eq(kernel_sendmsg(sock, &out, &vec, 1, len), len);
	vec.iov_base = theirs;
	vt_eq(kernel_recvmsg(sock, &in, &vec, 1, len, MSG_WAITALL), len);
}

static void wait_for_peer(struct session *s)
{
	u8 ours = 0, theirs;

	exchange(s->sock, &ours, &theirs, 1);
}

/* Bytes that both sides can work out, and that name their sender. */
static void fill_as(u8 *data, const union ib_gid *sender)
{
	for (u32 i = 0; i < LENGTH; i++)
		data[i] = i % 251 + i / 251 + 17 * sender->raw[15];
}

static void expect_theirs(struct session *s, u32 offset, u32 len)
{
	u8 *want = vt_alloc(LENGTH);

	fill_as(want, &vt.peer);
	vt_same(s->q->buf->cpu + offset, want, len);
	vt_blank(s->q->buf->cpu + offset + len, 64);
}

static struct session *open_session(enum ib_qp_type type)
{
	struct session *s = vt_alloc(sizeof(*s));
	struct vt_qp *q = vt_qp(.type = type, .buf_size = SZ_64K, .sges = 4,
				.inline_size = 64);
	struct hello ours = {
		.gid = vt.gid->gid,
		.addr = cpu_to_be64(q->buf->dma),
		.rkey = cpu_to_be32(vt.rkey),
		.qpn = cpu_to_be32(q->qp->qp_num),
		.psn = cpu_to_be32(0x123400 + vt.gid->gid.raw[15]),
	};

	memcpy(ours.mac, vt.mac, ETH_ALEN);
	fill_as(q->buf->cpu + SOURCE, &vt.gid->gid);
	memset(q->buf->cpu + WORD, 0, 8);
	s->q = q;
	s->sock = meet();
	exchange(s->sock, &ours, &s->theirs, sizeof(ours));
	vt_same(s->theirs.gid.raw, vt.peer.raw, sizeof(vt.peer));

	s->addr = be64_to_cpu(s->theirs.addr);
	s->rkey = be32_to_cpu(s->theirs.rkey);
	q->attr.dest_qp_num = be32_to_cpu(s->theirs.qpn);
	q->attr.sq_psn = be32_to_cpu(ours.psn);
	q->attr.rq_psn = be32_to_cpu(s->theirs.psn);
	q->attr.ah_attr.grh.dgid = vt.peer;
	memcpy(q->attr.ah_attr.roce.dmac, s->theirs.mac, ETH_ALEN);
	vt_start(q);
	wait_for_peer(s);
	return s;
}

static void carry_immediate(struct session *s, struct vt_wr *w, u32 len)
{
	struct ib_wc wc;

	w->wr.ex.imm_data = cpu_to_be32(IMMEDIATE);
	vt_do(s->q, w);
	wc = vt_done(s->q->rcq, 2);
	vt_true(wc.wc_flags & IB_WC_WITH_IMM);
	vt_eq(be32_to_cpu(wc.ex.imm_data), IMMEDIATE);
	vt_eq(wc.byte_len, len);
	if (s->q->qp->qp_type == IB_QPT_UD)
		vt_eq(wc.src_qp, s->q->attr.dest_qp_num);
	wait_for_peer(s);
}

static void send_with_immediate(void)
{
	struct session *s = open_session(IB_QPT_RC);
	struct vt_wr w;

	vt_recv(s->q, 2, LANDING, LENGTH);
	vt_wr(&w, IB_WR_SEND_WITH_IMM, 1);
	for (int i = 0; i < 4; i++)
		vt_wr_add(&w, s->q->buf, SOURCE + 2000 * i,
			  i < 3 ? 2000 : LENGTH - 6000);
	carry_immediate(s, &w, LENGTH);
	expect_theirs(s, LANDING, LENGTH);
}

static void inline_data(void)
{
	struct session *s = open_session(IB_QPT_RC);
	struct vt_wr w;

	for (u32 len = 13; len <= 64; len += 51) {
		vt_recv(s->q, 2, LANDING + 100 * len, len);
		vt_wr(&w, IB_WR_SEND_WITH_IMM, 1);
		vt_wr_add_inline(&w, s->q->buf->cpu + SOURCE, len);
		carry_immediate(s, &w, len);
		expect_theirs(s, LANDING + 100 * len, len);
	}
}

static void write_and_read(void)
{
	struct session *s = open_session(IB_QPT_RC);
	struct vt_wr w;

	vt_wr(&w, IB_WR_RDMA_READ, 1);
	vt_wr_add(&w, s->q->buf, COPY, LENGTH);
	vt_wr_remote(&w, s->addr + SOURCE, s->rkey);
	vt_do(s->q, &w);
	expect_theirs(s, COPY, LENGTH);

	vt_recv(s->q, 2, 0, 0);
	vt_wr(&w, IB_WR_RDMA_WRITE_WITH_IMM, 1);
	vt_wr_add(&w, s->q->buf, SOURCE, LENGTH);
	vt_wr_remote(&w, s->addr + LANDING, s->rkey);
	carry_immediate(s, &w, LENGTH);
	expect_theirs(s, LANDING, LENGTH);
}

/* Results are read as little-endian: see the comment in atomic.c. */
static u64 operate(struct session *s, enum ib_wr_opcode opcode, u64 compare_add,
		   u64 swap)
{
	struct vt_wr w;

	vt_wr(&w, opcode, 1);
	vt_wr_add(&w, s->q->buf, COPY, 8);
	vt_wr_remote(&w, s->addr + WORD, s->rkey);
	w.atomic.compare_add = compare_add;
	w.atomic.swap = swap;
	vt_do(s->q, &w);
	return le64_to_cpup((__le64 *)(s->q->buf->cpu + COPY));
}

static void atomics(void)
{
	struct session *s = open_session(IB_QPT_RC);

	vt_eq(operate(s, IB_WR_ATOMIC_CMP_AND_SWP, 0, FIRST), 0);
	vt_eq(operate(s, IB_WR_ATOMIC_FETCH_AND_ADD, 0x10, 0), FIRST);
	vt_eq(operate(s, IB_WR_ATOMIC_CMP_AND_SWP, FIRST, 0), FIRST + 0x10);
	vt_eq(operate(s, IB_WR_ATOMIC_CMP_AND_SWP, FIRST + 0x10, ~FIRST),
	      FIRST + 0x10);
	wait_for_peer(s);
	vt_eq(le64_to_cpup((__le64 *)(s->q->buf->cpu + WORD)), ~FIRST);
}

static void invalidation(void)
{
	struct ib_mr *mr = vt_fast_mr(4);
	struct session *s = open_session(IB_QPT_RC);
	__be32 ours, theirs;
	struct ib_wc wc;
	struct vt_wr w;

	vt_map(mr, s->q->buf, LANDING, LENGTH);
	vt_register(s->q, mr, VT_ACCESS_ALL);
	vt_recv(s->q, 2, 0, 0);
	ours = cpu_to_be32(mr->rkey);
	exchange(s->sock, &ours, &theirs, sizeof(ours));

	vt_wr(&w, IB_WR_RDMA_WRITE, 1);
	vt_wr_add(&w, s->q->buf, SOURCE, LENGTH);
	vt_wr_remote(&w, s->addr + LANDING, be32_to_cpu(theirs));
	vt_do(s->q, &w);
	vt_wr(&w, IB_WR_SEND_WITH_INV, 1);
	w.wr.ex.invalidate_rkey = be32_to_cpu(theirs);
	vt_do(s->q, &w);
	wc = vt_done(s->q->rcq, 2);
	vt_true(wc.wc_flags & IB_WC_WITH_INVALIDATE);
	vt_eq(wc.ex.invalidate_rkey, mr->rkey);
	expect_theirs(s, LANDING, LENGTH);
	wait_for_peer(s);
}

static void datagram(void)
{
	struct session *s = open_session(IB_QPT_UD);
	struct vt_qp *q = s->q;
	u32 size = ipv6_addr_v4mapped((struct in6_addr *)&vt.peer) ? 4 : 16;
	u8 *end = q->buf->cpu + LANDING + VT_GRH_SIZE;
	struct vt_wr w;

	vt_recv(q, 2, LANDING, VT_GRH_SIZE + 201);
	wait_for_peer(s);
	vt_wr_datagram(&w, 1, vt_ah(&q->attr.ah_attr), q->attr.dest_qp_num);
	vt_wr_add(&w, q->buf, SOURCE, 201);
	w.wr.opcode = IB_WR_SEND_WITH_IMM;
	carry_immediate(s, &w, VT_GRH_SIZE + 201);
	expect_theirs(s, LANDING + VT_GRH_SIZE, 201);

	/* In both IP versions the header ends with the two addresses. */
	vt_same(end - 2 * size, vt.peer.raw + 16 - size, size);
	vt_same(end - size, vt.gid->gid.raw + 16 - size, size);
}

static const struct vt_case cases[] = {
	VT_CASE(send_with_immediate), VT_CASE(inline_data),
	VT_CASE(write_and_read),      VT_CASE(atomics),
	VT_CASE(invalidation),	      VT_CASE(datagram),
};

VT_GROUP(peer, cases);
