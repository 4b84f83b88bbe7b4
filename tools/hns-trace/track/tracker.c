// SPDX-License-Identifier: GPL-2.0
/* Follows a trace event by event, and pairs each completion with its post. */
#include "../../decode/cqe.h"
#include "../../decode/wqe.h"
#include "track.h"

static struct device *get_device(struct tracker *t, const struct hns_event *ev)
{
	/* Mainline names its device only on commands, never on a queue. */
	static const char unnamed[HNS_DEV_LEN];
	const char *name = ev->mainline ? unnamed : ev->dev;
	struct device *dev = t->last_dev;
	uint64_t hash;

	if (dev && !memcmp(dev->name, name, HNS_DEV_LEN))
		return dev;
	hash = hash_bytes(1, name, strlen(name));
	dev = map_get(&t->devices_by_name, hash);
	if (!dev || memcmp(dev->name, name, HNS_DEV_LEN))
		dev = device_get(&t->devices, name, t->settings);
	map_set(&t->devices_by_name, hash, dev);
	dev->host = t->item->host;
	return t->last_dev = dev;
}

static struct qp *get_qp(struct tracker *t, struct device *dev, bool srq,
			 uint32_t qpn)
{
	struct qp *old = map_get(srq ? &dev->srqs : &dev->qps, qpn), *qp;

	if (old && !old->ended)
		return old;
	qp = qp_new(dev, srq, qpn);
	qp->number = t->next_number++;
	if (old && old->reset) {
		qp->owner = old->owner;
		qp->sig_all = old->sig_all;
		qp->traced = old->traced;
		qp->sampled = old->sampled;
	}
	qp_select(t->settings, qp);
	qp->first_seen = t->last;
	qp->gaps = t->gaps;

	list_append(&t->qps, qp);
	list_append(&dev->live_qps, qp);
	return qp;
}

static bool is_sampled(const struct hns_event *ev)
{
	return ev->kind == HNS_SAMPLED || (hns_has(ev, tid) && !ev->tid);
}

static struct qp *qp_of(struct tracker *t, struct device *dev,
			const struct hns_event *ev)
{
	struct qp *qp = get_qp(t, dev, false, ev->qpn);

	if (hns_has(ev, tid) || ev->kind == HNS_SAMPLED) {
		qp->user = true;
		qp->traced = true;
		qp->sampled = is_sampled(ev);
	}
	if (!qp->type) {
		qp->type = ev->qp_type;
		qp->ud = hns_event_is_ud(ev, &t->settings->decode);
	}
	return qp;
}

/* A gap is marked only at its end. Until then, missing events are put down to it. */
static bool in_gap(const struct tracker *t)
{
	return t->in_gap || t->recording.gap_ahead > t->last_gap;
}

static void expect_seq(const struct tracker *t, struct queue *queue,
		       uint32_t seq)
{
	queue->counting = true;
	queue->next_seq = seq;
	queue->gaps = t->gaps;
}

static void end_request(struct tracker *t, struct queue *queue,
			struct request *request, enum outcome outcome,
			const struct hns_event *cqe)
{
	if (outcome == UNSEEN && request->signaled && !queue->qp->sampled &&
	    !is_mainline(queue->qp->dev) && !in_gap(t))
		t->missed_ends++;
	if (t->hooks->end)
		t->hooks->end(t, queue, request, outcome, cqe);
	if (request)
		queue_remove(queue, request);
}

static void empty_queue(struct tracker *t, struct queue *queue,
			enum outcome outcome)
{
	for (uint32_t n = 0; queue->depth; n += queue->type == HR_TRACE_SRQ)
		if (queue_at(queue, n)->live)
			end_request(t, queue, queue_at(queue, n), outcome,
				    NULL);
	free(queue->ring);
	queue->ring = NULL;
	queue->size = 0;
	queue->started = false;
}

static void track_user_wqe(struct tracker *t, struct qp *qp,
			   const struct hns_event *ev)
{
	if (ev->time >= t->settings->since && ev->user_wqe.failed &&
	    ev->user_wqe.status != IBV_WC_WR_FLUSH_ERR)
		qp_stats(qp, ev->type == HR_TRACE_SQ ?
				     hns_get(ev->desc.word, HR_WQE_OPCODE) :
				     OP_RECV)
			->failed++;
	if (t->hooks->event)
		t->hooks->event(t, qp->dev, qp, ev);
}

/* A program may exit before a sample has its failure. What the driver found then stands in. */
static void keep_found_failure(struct qp *qp, const struct hns_event *ev)
{
	if (!qp->sampled || qp->found_failure || qp->has_failure ||
	    !ev->user_wqe.failed)
		return;
	qp->found_failure = new_zeroed(struct hns_event);
	*qp->found_failure = *ev;
}

static void end_qp(struct tracker *t, struct qp *qp)
{
	if (!qp || qp->ended)
		return;
	if (qp->found_failure && !qp->has_failure)
		track_user_wqe(t, qp, qp->found_failure);
	empty_queue(t, &qp->sq, ABANDONED);
	empty_queue(t, &qp->rq, ABANDONED);
	qp->ended = MAX(t->last, 1);
}

static bool before(uint32_t seq, uint32_t other)
{
	return (int32_t)(seq - other) < 0;
}

/* Counts the posts below @seq that the trace lacks. Returns true if there are any. */
static bool miss_posts(struct tracker *t, const struct queue *queue,
		       uint32_t seq)
{
	if (!queue->counting || queue->gaps != t->gaps || queue->qp->sampled ||
	    !before(queue->next_seq, seq))
		return false;
	if (!in_gap(t))
		t->missed_posts += seq - queue->next_seq;
	return true;
}

static struct request *srq_slot(struct queue *queue, uint64_t idx)
{
	return idx < queue->size && queue_at(queue, idx)->live ?
		       queue_at(queue, idx) :
		       NULL;
}

/*
 * A new post proves that the request which had its slot has ended. This bounds
 * the memory for a trace without completions.
 */
static void make_room(struct tracker *t, struct queue *queue,
		      const struct hns_event *ev)
{
	struct request *old;

	if (!ev->mainline && queue->started &&
	    !before(queue->last_seq, ev->seq)) {
		/* The counter went back, so the queue was re-created without an event. */
		empty_queue(t, queue, UNSEEN);
	}
	if (queue->type == HR_TRACE_SRQ)
		old = srq_slot(queue, ev->idx);
	else
		old = queue->depth ? queue_at(queue, 0) : NULL;
	if (old &&
	    (ev->mainline || old->idx == ev->idx || queue->depth == QUEUE_MAX))
		end_request(t, queue, old, UNSEEN, NULL);
}

static void count_message(struct op_stats *stats, uint64_t bytes)
{
	stats->min = stats->messages++ ? MIN(stats->min, bytes) : bytes;
	stats->max = MAX(stats->max, bytes);
	stats->bytes += bytes;
}

/* The nth message of a connection takes the nth receive of its peer. */
static enum peer_receive find_receive(const struct tracker *t, struct qp *qp,
				      const struct request *request)
{
	const struct qp *peer = qp->peer;

	if (qp->ud || !hns_op_takes_receive(request->op))
		return RECEIVE_POSTED;
	qp->messages++;
	if (!peer || !qp->created || !peer->created || qp->sampled ||
	    peer->sampled || is_untraced_user_qp(peer) ||
	    peer->srqn != HR_TRACE_NO_QUEUE || qp->gaps != t->gaps ||
	    peer->gaps != t->gaps || is_unrecorded(t, HNS_RQ_WQE) ||
	    has_unmarked_gaps(t) || (t->hosts && t->last > end_of(t, peer)))
		return RECEIVE_UNKNOWN;
	return before(peer->rq.next_seq, qp->messages) ? RECEIVE_MISSING :
							 RECEIVE_POSTED;
}

static void post(struct tracker *t, struct queue *queue,
		 const struct hns_event *ev)
{
	struct qp *qp = queue->qp;
	struct request *request;

	make_room(t, queue, ev);
	if (!ev->mainline) {
		miss_posts(t, queue, ev->seq);
		expect_seq(t, queue, ev->seq + 1);
	}
	if (!queue->listed)
		list_append(&t->busy, queue);
	queue->listed = true;
	request = queue_add(queue, ev->idx);
	request_init(request, ev, qp->ud);
	request->signaled |= qp->sig_all;
	if (queue->type == HR_TRACE_SQ)
		request->receive = find_receive(t, qp, request);
	if (!queue->has_first) {
		queue->has_first = true;
		queue->first_seq = ev->seq;
		t->older += queue->early;
	}
	queue->started = true;
	queue->last_seq = ev->seq;
	queue->last_post = ev->time;

	if (ev->time >= t->settings->since) {
		struct op_stats *stats = qp_stats(qp, request->op);

		stats->posted++;
		t->sends += queue->type == HR_TRACE_SQ &&
			    is_selected(t, qp, request->op, ev->time);
		queue->max_depth = MAX(queue->max_depth, queue->depth);
		if (request->op < HR_OP_REG_MR) {
			count_message(stats, request->bytes);
			qp->dev->sizes[bucket_of(request->bytes)] +=
				is_selected(t, qp, request->op, ev->time);
		}
	}
	if (t->hooks->post)
		t->hooks->post(t, queue, request);
}

static void extend(struct queue *sq, const struct hns_event *ev)
{
	if (sq->depth && sq->last_seq == ev->seq)
		request_extend(queue_at(sq, sq->depth - 1), ev->sge.word,
			       ev->sge.count);
}

unsigned int completed_op(const struct request *request,
			  const struct hns_event *cqe)
{
	bool valid = cqe->cqe.source == HR_TRACE_DEVICE &&
		     cqe->cqe.status != IBV_WC_WR_FLUSH_ERR;
	unsigned int op = OP_UNKNOWN;

	if (valid)
		op = hns_get(cqe->desc.word, HR_CQE_OPCODE);
	if (cqe->type == HR_TRACE_SQ)
		return request ? request->op : op;
	return !cqe->cqe.status && op == HR_RECV_RDMA_WRITE_WITH_IMM ?
		       OP_RECV_RDMA_WITH_IMM :
		       OP_RECV;
}

unsigned int refused_op(const struct hns_event *ev)
{
	if (ev->type != HR_TRACE_SQ)
		return OP_RECV;
	return op_named(hns_name(&hns_wr_opcodes, ev->post_err.wr_opcode));
}

static void count_completion(struct qp *qp, unsigned int op,
			     const struct hns_event *cqe)
{
	struct op_stats *stats = qp_stats(qp, op);

	if (cqe->cqe.status == IBV_WC_WR_FLUSH_ERR) {
		stats->flushed++;
	} else if (cqe->cqe.status) {
		stats->failed++;
	} else {
		stats->succeeded++;
		if (cqe->type != HR_TRACE_SQ &&
		    cqe->cqe.source == HR_TRACE_DEVICE)
			count_message(stats,
				      hns_get(cqe->desc.word, HR_CQE_LEN));
	}
}

/* Retires what was posted before the request that @cqe is for, and finds it. */
static struct request *find_request(struct tracker *t, struct queue *queue,
				    const struct hns_event *cqe)
{
	if (queue->type == HR_TRACE_SRQ)
		return srq_slot(queue, cqe->idx);
	while (queue->depth && before(queue_at(queue, 0)->seq, cqe->seq)) {
		struct request *request = queue_at(queue, 0);

		if (request->signaled) {
			end_request(t, queue, request, UNSEEN, NULL);
			continue;
		}
		if (cqe->time >= t->settings->since)
			qp_stats(queue->qp, request->op)->succeeded++;
		queue->receive = MAX(queue->receive, request->receive);
		end_request(t, queue, request, RETIRED, cqe);
	}
	if (queue->depth && queue_at(queue, 0)->seq == cqe->seq)
		return queue_at(queue, 0);
	return NULL;
}

/* Returns true if the wait may be the peer's doing, for want of a receive. */
static bool count_rnr_wait(struct qp *qp, enum peer_receive receive,
			   uint64_t wait)
{
	bool on_timer = (wait + RNR_TIMER_NS / 32) % RNR_TIMER_NS <
			RNR_TIMER_NS * 5 / 32;

	if (wait >= RNR_TIMER_NS / 2) {
		qp->rnr_waits.slow++;
		if (on_timer && receive == RECEIVE_MISSING)
			qp->rnr_waits.certain++;
		if (on_timer && receive == RECEIVE_UNKNOWN) {
			qp->rnr_waits.likely++;
			return true;
		}
	}
	return receive == RECEIVE_MISSING;
}

/* With fewer, waits would cluster at multiples of the time between samples. */
#define SAMPLES_PER_TIMEOUT 8

/* The ACK timer restarts at each success, so a lost packet costs a whole timeout from then. */
static void count_wait(const struct queue *sq, const struct request *request,
		       uint64_t time)
{
	struct qp *qp = sq->qp;
	uint64_t wait = elapsed(MAX(request->time, sq->last_success), time),
		 timeout;
	struct waits *waits;

	if (count_rnr_wait(qp, MAX(sq->receive, request->receive), wait) ||
	    !qp->timeout || qp->timeout >= TIMEOUT_CODES)
		return;
	timeout = TIMEOUT_UNIT_NS << qp->timeout;
	if (timeout < SAMPLES_PER_TIMEOUT * qp->sample_period)
		return;
	waits = &qp->dev->waits[qp->timeout];
	waits->count++;
	if (wait < timeout / 2)
		return;
	waits->slow++;
	if ((wait + timeout / 16) % timeout >= timeout * 5 / 16)
		return;
	waits->on_timeout++;
	waits->on_first += wait < timeout * 3 / 2;
}

/*
 * A queue that is older than the trace has requests that are too. A receive may
 * be any age. A send counts as older only if the trace has a later post to its
 * queue, which shows that posts were being recorded.
 */
static void count_unmatched(struct tracker *t, struct queue *queue,
			    const struct hns_event *cqe)
{
	const struct qp *qp = queue->qp;

	t->unmatched++;
	if (qp->created || (qp->srq && qp->traced) ||
	    (queue->has_first && !before(cqe->seq, queue->first_seq)))
		return;
	if (queue->has_first || queue->type != HR_TRACE_SQ)
		t->older++;
	else
		queue->early++;
}

static void complete(struct tracker *t, struct qp *qp,
		     const struct hns_event *cqe)
{
	struct queue *queue = cqe->type == HR_TRACE_SQ ? &qp->sq : &qp->rq;
	struct request *request;

	if (cqe->type == HR_TRACE_SRQ) {
		queue = &get_qp(t, qp->dev, true, cqe->cqe.srqn)->rq;
		queue->qp->selected |= qp->selected;
	}
	qp->has_failure |= is_error_status(cqe->cqe.status);
	request = find_request(t, queue, cqe);
	if (!request && queue->type != HR_TRACE_SRQ &&
	    miss_posts(t, queue, cqe->seq + 1))
		expect_seq(t, queue, cqe->seq + 1);
	if (cqe->time >= t->settings->since) {
		unsigned int op = completed_op(request, cqe);

		count_completion(qp, op, cqe);
		t->completions += is_selected(t, qp, op, cqe->time);
		if (!request && qp->selected)
			count_unmatched(t, queue, cqe);
		if (request && queue->type == HR_TRACE_SQ && !cqe->cqe.status &&
		    qp->selected)
			count_wait(queue, request, cqe->time);
	}
	end_request(t, queue, request, COMPLETED, cqe);
	queue->receive = RECEIVE_POSTED;
	if (!cqe->cqe.status)
		queue->last_success = cqe->time;
}

static struct qp *async_subject(struct tracker *t, struct device *dev,
				const struct hns_event *ev)
{
	unsigned int type = hns_async_type(ev);
	enum hns_subject subject = hns_async_subject(type);
	struct qp *qp;

	if (type == HR_AE_CQ_OVERFLOW) {
		dev->overrun = ev->time;
		dev->overrun_cqn = hns_get(ev->desc.word, HR_AEQE_QUEUE);
	}
	if (subject != HNS_ABOUT_QP && subject != HNS_ABOUT_SRQ)
		return NULL;
	qp = get_qp(t, dev, subject == HNS_ABOUT_SRQ,
		    hns_get(ev->desc.word, HR_AEQE_QUEUE));
	qp->async_errors += hns_async_is_error(type) &&
			    ev->time >= t->settings->since;
	return qp;
}

/* A device keeps its queue pairs through a reset. They end when it is removed. */
static void reset(struct tracker *t, struct device *dev,
		  const struct hns_event *ev)
{
	struct list *live_qps = &dev->live_qps;
	size_t count = live_qps->count;

	dev->resets += ev->reset.stage == HR_TRACE_RESET_DOWN &&
		       ev->time >= t->settings->since;
	dev->resetting = ev->reset.stage < HR_TRACE_RESET_READY;
	live_qps->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct qp *qp = live_qps->items[i];

		if (ev->reset.stage == HR_TRACE_RESET_REMOVED || ev->reset.err)
			end_qp(t, qp);
		if (!qp->ended)
			live_qps->items[live_qps->count++] = qp;
	}
}

static struct qp *change_state(struct tracker *t, struct device *dev,
			       const struct hns_event *ev)
{
	struct qp *qp = map_get(&dev->qps, ev->qpn);

	if (qp && ev->qp_state.cause >= HR_TRACE_QP_CREATE)
		qp->reset = false;
	if (ev->qp_state.cause == HR_TRACE_QP_CREATE)
		end_qp(t, qp);
	else if (qp && qp->ended && ev->qp_state.new_state == HR_QPS_RESET)
		return qp; /* it was reset, and is now destroyed */
	qp = qp_of(t, dev, ev);
	qp_update(qp, &ev->qp_state, hns_has_attrs(ev), ev->time);
	qp_find_peer(qp, &t->devices);
	if (ev->qp_state.cause == HR_TRACE_QP_CREATE) {
		expect_seq(t, &qp->sq, 0);
		expect_seq(t, &qp->rq, 0);
	}
	return qp;
}

/* The recorder's listing does not say when a state was entered, so real events take precedence. */
static void track_existing_qp(struct tracker *t, struct qp *qp,
			      const struct hns_event *ev)
{
	uint64_t failed = qp->failed;
	bool connecting = qp->seen_connecting;

	if (qp->created ||
	    (qp->has_state && qp->state == ev->qp_state.new_state))
		return;
	qp_update(qp, &ev->qp_state, hns_has_attrs(ev), ev->time);
	qp->failed = failed;
	qp->seen_connecting = connecting;
	qp_find_peer(qp, &t->devices);
}

/* The recorder writes such an event with each hns_owner, and it is counted as one of those. */
static bool is_existing_qp(const struct hns_event *ev)
{
	return ev->kind == HNS_QP_STATE && ev->qp_state.when;
}

static struct qp *set_owner(struct tracker *t, struct device *dev,
			    const struct hns_event *ev)
{
	bool created = ev->owner.when == HR_TRACE_OWNER_CREATE;
	bool srq = ev->type == HR_TRACE_SRQ;
	struct qp *qp;

	if (srq) /* mainline has no event for the end of an SRQ */
		end_qp(t, map_get(&dev->srqs, ev->qpn));
	qp = srq ? get_qp(t, dev, true, ev->qpn) : qp_of(t, dev, ev);
	if (created || !*qp->owner.comm)
		qp->owner = ev->owner;
	qp->user = ev->owner.pid || qp->sampled;
	qp->traced |= created;
	qp->sig_all |= ev->owner.sig_all;
	qp_select(t->settings, qp);
	return qp;
}

static bool ends_qp(const struct hns_event *ev)
{
	return ev->qp_state.cause == HR_TRACE_QP_DESTROY ||
	       (!ev->qp_state.err && ev->qp_state.new_state == HR_QPS_RESET &&
		ev->qp_state.old_state != HR_QPS_RESET);
}

static void other_event(struct tracker *t, struct device *dev,
			const struct hns_event *ev)
{
	bool counted = ev->time >= t->settings->since;
	struct qp *qp = NULL;

	switch (ev->kind) {
	case HNS_POST_ERR:
		qp = ev->type == HR_TRACE_SRQ ? get_qp(t, dev, true, ev->qpn) :
						qp_of(t, dev, ev);
		if (counted)
			qp_stats(qp, refused_op(ev))->refused++;
		break;
	case HNS_USER_WQE:
		qp = qp_of(t, dev, ev);
		qp->user = true;
		if (qp->traced) /* the recorder has the same request */
			keep_found_failure(qp, ev);
		else
			track_user_wqe(t, qp, ev);
		return;
	case HNS_SQ_FLUSH_CQE:
	case HNS_RQ_FLUSH_CQE:
		qp = qp_of(t, dev, ev);
		qp->failed = qp->failed ?: ev->time;
		break;
	case HNS_OWNER:
		qp = set_owner(t, dev, ev);
		break;
	case HNS_AE_INFO:
		qp = async_subject(t, dev, ev);
		break;
	case HNS_QP_STATE:
		qp = change_state(t, dev, ev);
		break;
	case HNS_RESET:
		reset(t, dev, ev);
		break;
	case HNS_PORT:
	case HNS_GID:
		port_update(&dev->port, ev, dev->resetting);
		break;
	case HNS_CMDQ_REQ:
		dev->commands += counted;
		break;
	case HNS_MBOX:
		if (ev->mbox.opcode == HR_MBOX_DESTROY_SRQC)
			end_qp(t, map_get(&dev->srqs, ev->mbox.tag));
		break;
	default:
		break;
	}
	if (t->hooks->event)
		t->hooks->event(t, dev, qp, ev);
	if (ev->kind == HNS_QP_STATE && ends_qp(ev)) {
		qp->reset = ev->qp_state.cause != HR_TRACE_QP_DESTROY;
		end_qp(t, qp);
	}
}

/* A request that the samples missed has no opcode and no size, but it is counted. */
static void count_missed(struct tracker *t, struct qp *qp,
			 const struct hns_event *ev, uint64_t posts,
			 uint64_t ends)
{
	bool send = ev->type == HR_TRACE_SQ;
	struct op_stats *stats;

	if (ev->time < t->settings->since || (!posts && !ends))
		return;
	if (qp->selected) {
		t->sampling.missed_posts += posts;
		t->sampling.missed_ends += ends;
	}
	qp->missed_posts += posts;
	qp->missed_ends += ends;
	if (send && !posts)
		return;
	stats = qp_stats(qp, send ? OP_UNKNOWN : OP_RECV);
	stats->posted += posts;
	if (send && is_selected(t, qp, OP_UNKNOWN, ev->time))
		t->sends += posts;

	/* libhns moves a QP to ERR at its first failure. */
	if (!send && ends && ev->sampled.state != HR_QPS_ERR)
		stats->succeeded += ends;
}

static void count_sample(struct tracker *t, struct qp *qp,
			 const struct hns_event *ev)
{
	const struct hns_sampled *sample = &ev->sampled;

	qp->sample_period = sample->period;
	qp->awaits_sample = !qp->srq && !sample->ended;
	qp->inexact |= sample->inexact;
	if (qp->selected) {
		t->sampling.period = MAX(t->sampling.period, sample->period);
		t->sampling.longest = MAX(t->sampling.longest, sample->longest);
		t->sampling.inexact += qp->inexact && !qp->srq;
	}
	count_missed(t, qp, ev, sample->missed_posts, sample->missed_ends);
}

static void track_sample(struct tracker *t, struct qp *qp,
			 const struct hns_event *ev)
{
	struct queue *queue = ev->type == HR_TRACE_SQ ? &qp->sq : &qp->rq;

	qp->sampled = true;
	count_sample(t, qp, ev);
	if (!ev->sampled.missed_ends)
		return;
	for (uint32_t n = 0; qp->srq && n < queue->size; n++)
		if (srq_slot(queue, n) &&
		    before(queue_at(queue, n)->seq, ev->seq))
			end_request(t, queue, queue_at(queue, n), UNSEEN, NULL);
	while (!qp->srq && queue->depth &&
	       before(queue_at(queue, 0)->seq, ev->seq))
		end_request(t, queue, queue_at(queue, 0), UNSEEN, NULL);
	if (ev->sampled.state != HR_QPS_ERR)
		queue->last_success = ev->time;
}

/* A sample comes up to one period late, so the driver may have traced its QP's end already. */
static bool track_late_sample(struct tracker *t, const struct device *dev,
			      const struct hns_event *ev)
{
	struct qp *qp = map_get(&dev->qps, ev->qpn);
	bool completion = hns_is_completion(ev);

	if (!is_sampled(ev) || !qp || !qp->ended ||
	    (ev->type == HR_TRACE_SRQ && !completion))
		return false;
	if (ev->kind == HNS_SAMPLED)
		count_sample(t, qp, ev);
	else if (!completion)
		count_missed(t, qp, ev, 1, 0);
	else if (!ev->cqe.status && ev->time >= t->settings->since)
		count_completion(qp, completed_op(NULL, ev), ev);
	return true;
}

/* On mainline's driver, a sample may repeat a change of state that the probes gave. */
static bool is_repeated_change(const struct device *dev,
			       const struct hns_event *ev)
{
	const struct hns_qp_state *change = &ev->qp_state;
	const struct qp *qp;

	if (ev->kind != HNS_QP_STATE || change->cause != HR_TRACE_QP_MODIFY ||
	    change->old_state == change->new_state || change->err)
		return false;
	qp = map_get(&dev->qps, ev->qpn);
	if (!qp || !qp->sampled || !qp->has_state)
		return false;
	return qp->ended ? !qp->reset : qp->state == change->new_state;
}

/* The reports rely on is_mainline(): a device has no name exactly if it has no completions. */
static bool is_usable(const struct hns_event *ev)
{
	if (ev->mainline ? hns_is_completion(ev) : !*ev->dev)
		return false;
	return !hns_event_is_short(ev) && ev->idx < QUEUE_MAX;
}

/*
 * Mainline's events name no device. An event about a QP is assigned to a
 * device if exactly one QP of a recorded program, or of the probes, has that number.
 */
static struct device *device_of_user(struct tracker *t,
				     const struct hns_event *ev)
{
	struct device *found = NULL;
	uint32_t qpn = ev->qpn;

	if (ev->kind == HNS_AE_INFO &&
	    hns_async_subject(hns_async_type(ev)) == HNS_ABOUT_QP)
		qpn = hns_get(ev->desc.word, HR_AEQE_QUEUE);
	else if (ev->kind != HNS_SQ_FLUSH_CQE && ev->kind != HNS_RQ_FLUSH_CQE)
		return NULL;
	list_for_each(struct device, dev, &t->devices) {
		const struct qp *qp = map_get(&dev->qps, qpn);

		if (!qp || qp->ended || is_mainline(dev) ||
		    !(qp->traced || t->recording.probed))
			continue;
		if (found)
			return NULL;
		found = dev;
	}
	return found;
}

static void track_event(struct tracker *t, const struct hns_event *ev)
{
	struct device *dev;

	if (!t->events++)
		t->first = ev->time;
	t->last = MAX(t->last, ev->time);
	t->mainline_events += ev->mainline && !t->recording.probed;
	t->seen[is_existing_qp(ev) ? HNS_OWNER : ev->kind]++;
	if (ev->kind == HNS_DOORBELL)
		return;
	if (ev->kind == HNS_UNTRACED) {
		struct hns_untraced *copy = new_zeroed(struct hns_untraced);

		*copy = ev->untraced;
		list_append(&t->untraced, copy);
		return;
	}
	if (!is_usable(ev)) {
		t->short_records++;
		return;
	}

	dev = ev->mainline ? device_of_user(t, ev) : NULL;
	dev = dev ?: get_device(t, ev);
	if (track_late_sample(t, dev, ev) || is_repeated_change(dev, ev))
		return;
	if (ev->kind == HNS_SAMPLED)
		track_sample(t,
			     ev->type == HR_TRACE_SRQ ?
				     get_qp(t, dev, true, ev->qpn) :
				     qp_of(t, dev, ev),
			     ev);
	else if (ev->kind == HNS_SQ_WQE)
		post(t, &qp_of(t, dev, ev)->sq, ev);
	else if (ev->kind == HNS_RQ_WQE)
		post(t, &qp_of(t, dev, ev)->rq, ev);
	else if (ev->kind == HNS_SRQ_WQE)
		post(t, &get_qp(t, dev, true, ev->qpn)->rq, ev);
	else if (ev->kind == HNS_SQ_SGE)
		extend(&qp_of(t, dev, ev)->sq, ev);
	else if (hns_is_completion(ev) && !ev->cqe.dropped)
		complete(t, qp_of(t, dev, ev), ev);
	else if (is_existing_qp(ev))
		track_existing_qp(t, qp_of(t, dev, ev), ev);
	else
		other_event(t, dev, ev);
}

static void track_gap(struct tracker *t, uint64_t time, uint64_t lost)
{
	t->gaps++;
	t->lost += lost;
	t->lost_more |= !lost;
	t->last_gap = time;
	t->in_gap = true;
	for (size_t i = 0; i < t->busy.count; i++) {
		struct queue *queue = t->busy.items[i];

		empty_queue(t, queue, UNSEEN);
		queue->listed = false;
	}
	t->in_gap = false;
	list_clear(&t->busy, NULL);
	if (t->hooks->gap)
		t->hooks->gap(t, time);
}

void track_item(struct tracker *t, const struct item *item)
{
	t->item = item;
	if (item->gap)
		track_gap(t, item->time, item->lost);
	if (item->kind == ITEM_HNS)
		track_event(t, &item->event);
	else if (item->kind == ITEM_FOREIGN && t->hooks->foreign)
		t->hooks->foreign(t, item);
}

static void keep_qp(struct tracker *t, struct qp *qp)
{
	qp->previous = NULL;
	if (qp->peer && qp->peer->ended)
		qp->peer = NULL;
	map_set(qp->srq ? &qp->dev->srqs : &qp->dev->qps, qp->qpn, qp);
	list_append(&t->qps, qp);
	list_append(&qp->dev->live_qps, qp);
	if (qp->sq.listed)
		list_append(&t->busy, &qp->sq);
	if (qp->rq.listed)
		list_append(&t->busy, &qp->rq);
}

void tracker_prune(struct tracker *t)
{
	struct list old = t->qps, ended = {};

	/* Samples count for the latest QP with their number. */
	list_for_each(struct qp, qp, &old)
		if (qp->previous)
			qp->previous->awaits_sample = false;
	t->qps = (struct list){};
	list_clear(&t->busy, NULL);
	for (size_t i = 0; i < t->devices.count; i++)
		device_forget_qps(t->devices.items[i]);
	list_for_each(struct qp, qp, &old) {
		if (qp->ended && !qp->awaits_sample)
			list_append(&ended, qp);
		else
			keep_qp(t, qp);
	}
	list_clear(&ended, qp_free);
	list_clear(&old, NULL);
}

void tracker_free(struct tracker *t)
{
	list_clear(&t->busy, NULL);
	list_clear(&t->qps, qp_free);
	list_clear(&t->devices, device_free);
	list_clear(&t->untraced, free);
	map_clear(&t->devices_by_name, NULL);
	free(t->hosts);
}
