// SPDX-License-Identifier: GPL-2.0
/* Gives queue pairs their turns to send, and hands them what arrives. */

#include "../engine.h"
#include "address.h"
#include "link.h"
#include "qp.h"
#include "stats.h"

/* Requests and replies in one turn, each. */
#define BURST 32

/* Those that wait for room on the port. */
static TAILQ_HEAD(, qp) blocked = TAILQ_HEAD_INITIALIZER(blocked);

static bool can_send(const struct qp *qp)
{
	return qp_get(qp, QPC_STATE) == QP_RTS && !qp->sq.halted;
}

static bool can_receive(const struct qp *qp)
{
	enum qp_state state = qp_get(qp, QPC_STATE);

	return (state == QP_RTR || state == QP_RTS) && !qp->rq.halted;
}

static enum progress send_request(struct qp *qp)
{
	if (!can_send(qp))
		return IDLE;
	return qp->service == SERVICE_UD ? datagram_send(qp) :
					   requester_send(qp);
}

static void take_turn(struct work *work)
{
	struct qp *qp = container_of(work, struct qp, turn);
	enum progress replies, requests;
	int budget = BURST;
	bool advanced;

	do {
		replies = reply_send(qp);
		requests = send_request(qp);
		advanced = replies == ADVANCED || requests == ADVANCED;
	} while (advanced && --budget);

	if (advanced) {
		dispatch_wake(qp);
	} else if ((replies == BLOCKED || requests == BLOCKED) &&
		   !qp->blocked) {
		qp->blocked = true;
		TAILQ_INSERT_TAIL(&blocked, qp, blocked_node);
	}
	link_drain();
}

void dispatch_wake(struct qp *qp)
{
	qp->turn.fn = take_turn;
	work_queue(&qp->turn);
}

static void unblock(struct qp *qp)
{
	if (qp->blocked)
		TAILQ_REMOVE(&blocked, qp, blocked_node);
	qp->blocked = false;
}

void dispatch_cancel(struct qp *qp)
{
	unblock(qp);
	work_cancel(&qp->turn);
}

void roce_port_ready(void)
{
	while (!TAILQ_EMPTY(&blocked)) {
		struct qp *qp = TAILQ_FIRST(&blocked);

		unblock(qp);
		dispatch_wake(qp);
	}
}

static bool is_from_peer(const struct qp *qp, const struct route *from)
{
	struct route to;

	if (!qp_route(qp, &to))
		return false;
	if (from->internal)
		return to.internal;
	return from->type == to.type &&
	       from->vlan == (to.tagged ? to.vlan : 0) &&
	       !memcmp(from->sgid, to.dgid, GID_LEN) &&
	       !memcmp(from->dgid, to.sgid, GID_LEN);
}

/* Returns false if no queue pair takes it. */
static bool deliver(const struct packet *packet)
{
	struct qp *qp = qp_find(packet->dqpn);
	bool response = packet_traits(packet) & IS_RESPONSE;

	if (!qp || qp->service != packet->service ||
	    !(response ? can_send(qp) : can_receive(qp)))
		return false;
	if (qp->service == SERVICE_UD)
		datagram_receive(qp, packet);
	else if (!is_from_peer(qp, &packet->route))
		return false;
	else if (response)
		requester_receive(qp, packet);
	else
		responder_receive(qp, packet);
	return true;
}

static bool receive(const u8 *frame, size_t len, bool internal)
{
	struct packet packet;

	if (!packet_decode_route(&packet, frame, len) ||
	    !(internal || address_is_ours(&packet.route)))
		return false;
	packet.route.internal = internal;

	if (!packet_decode_transport(&packet)) {
		hw_counters[HW_RX_ERRORS]++;
		return true;
	}
	link_count_received(&packet);
	if (packet.service != SERVICE_CNP && !deliver(&packet))
		hw_counters[HW_RX_ERRORS]++;
	return true;
}

bool roce_receive(const u8 *frame, size_t len)
{
	return receive(frame, len, false);
}

static void receive_looped(const u8 *frame, size_t len, bool internal)
{
	receive(frame, len, internal);
}

void dispatch_reset(void)
{
	link_reset(receive_looped);
}
