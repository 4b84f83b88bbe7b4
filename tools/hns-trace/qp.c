// SPDX-License-Identifier: GPL-2.0
#include "qp.h"

struct op_stats *qp_stats(struct qp *qp, unsigned int op)
{
	if (!qp->ops[op])
		qp->ops[op] = new_zeroed(struct op_stats);
	return qp->ops[op];
}

static void add_up(struct totals *totals, const struct op_stats *stats,
		   unsigned int op)
{
	if (op == OP_RECV || op == OP_RECV_RDMA_WITH_IMM) {
		totals->receives += stats->posted;
		totals->received += stats->succeeded;
		/* A write with an immediate puts nothing into its receive. */
		totals->received_bytes += op == OP_RECV ? stats->bytes : 0;
	} else {
		totals->sends += stats->posted;
		totals->sent_bytes += stats->bytes;
	}
	totals->failed += stats->failed;
	totals->flushed += stats->flushed;
	totals->refused += stats->refused;
}

void qp_add_up(const struct qp *qp, const struct settings *settings,
	       struct totals *totals)
{
	for (unsigned int op = 0; op < OP_COUNT; op++)
		if (qp->ops[op] && selects_op(settings, op))
			add_up(totals, qp->ops[op], op);
}

void qp_clear_stats(struct qp *qp)
{
	for (unsigned int op = 0; op < OP_COUNT; op++) {
		struct op_stats *stats = qp->ops[op];

		if (stats && stats->latency) {
			histogram_free(stats->latency);
			free(stats->latency);
		}
		free(stats);
		qp->ops[op] = NULL;
	}
	qp->async_errors = 0;
}

static void free_queue(struct queue *queue)
{
	for (uint32_t n = 0; n < queue_span(queue); n++)
		if (queue_at(queue, n)->live)
			free(queue_at(queue, n)->more);
	free(queue->ring);
}

void qp_free(void *memory)
{
	struct qp *qp = memory;

	qp_clear_stats(qp);
	free_queue(&qp->sq);
	free_queue(&qp->rq);
	free(qp);
}

void qp_update(struct qp *qp, const struct hns_event *event)
{
	static const uint8_t none[16];
	uint8_t gid[16];

	qp->described = true;
	qp->created |= event->cause == HR_TRACE_QP_CREATE;
	qp->user = event->user;
	qp->pd = event->pd;
	qp->srqn = event->srqn;
	qp->depth[HR_TRACE_SQ] = event->sq_depth;
	qp->depth[HR_TRACE_RQ] = event->rq_depth;
	qp->state = event->err ? event->old_state : event->new_state;
	if (qp->state == HR_QPS_ERR && !qp->failed)
		qp->failed = event->time;

	if (qp->ud || event->err ||
	    !hns_event_bytes(event, HNS_DGID, gid, 16) ||
	    !memcmp(gid, none, 16))
		return;
	qp->connected = true;
	qp->dqpn = event->dqpn;
	memcpy(qp->dgid, gid, 16);
	hns_event_bytes(event, HNS_SGID, qp->sgid, 16);
	if (qp->state == HR_QPS_RESET)
		return;
	qp->timeout = event->timeout;
	qp->retry_cnt = event->retry_cnt;
	qp->rnr_retry = event->rnr_retry;
}

/* Both hosts often use the same numbers, so the addresses must agree too. */
static bool are_peers(const struct qp *a, const struct qp *b)
{
	return b->connected && b->dqpn == a->qpn &&
	       !memcmp(a->dgid, b->sgid, 16) && !memcmp(a->sgid, b->dgid, 16) &&
	       (!a->ended || b->first_seen <= a->ended);
}

struct qp *qp_peer(const struct qp *qp, const struct list *devices)
{
	for (size_t i = 0; qp->connected && i < devices->count; i++) {
		struct device *dev = devices->items[i];
		struct qp *peer = map_get(&dev->qps, qp->dqpn);

		for (; peer; peer = peer->previous) {
			if (peer->ended && peer->ended < qp->first_seen)
				break;
			if (are_peers(qp, peer))
				return peer;
		}
	}
	return NULL;
}

struct device *qp_peer_device(const struct qp *qp, const struct list *devices)
{
	struct qp *peer = qp_peer(qp, devices);

	if (peer)
		return peer->dev;
	return qp->connected && !memcmp(qp->dgid, qp->sgid, 16) ? qp->dev :
								  NULL;
}

int qp_compare(const void *left, const void *right)
{
	const struct qp *a = *(struct qp *const *)left;
	const struct qp *b = *(struct qp *const *)right;

	return strcmp(a->dev->name, b->dev->name) ?:
		       COMPARE(a->srq, b->srq)	  ?:
		       COMPARE(a->qpn, b->qpn)	  ?:
						    COMPARE(a->number, b->number);
}
