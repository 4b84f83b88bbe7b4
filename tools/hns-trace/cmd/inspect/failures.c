// SPDX-License-Identifier: GPL-2.0
/* Turns the driver's log of failures into input for the checks in cause/. */
#include "inspect.h"

/* Similar failures that follow one another within this time are reported as one. */
#define BURST_NS (10 * NSEC_PER_SEC)

static int compare_times(const void *left, const void *right)
{
	const struct qp_reading *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->qpn, b->qpn);
}

static void take_completion(struct qp_error *error, const struct inventory *inv,
			    const struct hns_event *cqe)
{
	struct hns_line line;

	error->status = cqe->cqe.status;
	error->op = completed_op(NULL, cqe);
	error->queue = cqe->type == HR_TRACE_SQ ? &error->qp->sq :
						  &error->qp->rq;
	error->completion = format("%s", event_line(&line, inv->settings, cqe));
}

static void take_request(struct qp_error *error, const struct hns_event *wqe)
{
	error->request = new_zeroed(struct request);
	request_init(error->request, wqe, error->qp->ud);
	error->request->time = error->time;
	error->op = error->request->op;
}

/* The driver logged the MR as it was at the failure, so date it before the request. */
static void take_region(struct qp_error *error, const struct inventory *inv,
			struct hns_event *region)
{
	struct keys keys = {};

	region->time = 0;
	keys_on_mr(&keys, error->qp->dev, region);
	keys_copy_history(&keys, &inv->devices, region->mr.key,
			  &error->key_history);
	keys_free(&keys);
}

static void take_events(struct qp_error *error, const struct inventory *inv,
			const struct qp_reading *seen)
{
	struct hns_event event;

	for (size_t n = 0; n < seen->events.count; n++) {
		reading_event(seen, n, &event);
		if (event.kind == HNS_CQE_ERR && !error->completion)
			take_completion(error, inv, &event);
		else if (error->completion && !error->request &&
			 event.kind == (error->queue->type == HR_TRACE_SQ ?
						HNS_SQ_WQE :
						HNS_RQ_WQE))
			take_request(error, &event);
		else if (event.kind == HNS_AE_INFO)
			error->event = hns_async_type(&event);
		else if (event.kind == HNS_MR &&
			 error->key_history.count < HNS_WQE_WORDS)
			take_region(error, inv, &event);
	}
}

/* The stalled send is the oldest unfinished one. Its WQE may have been overwritten. */
static void take_stall(struct qp_error *error, const struct qp_reading *seen)
{
	uint16_t oldest = seen->sq.head - seen->unfinished;
	struct request *request;

	for (size_t n = 0; (request = ring_send(error->qp, seen, n)) &&
			   (uint16_t)request->seq != oldest;
	     n++)
		request_free(request);
	if (!request) {
		request = new_zeroed(struct request);
		request->op = OP_UNKNOWN;
	}
	request_free(error->request);
	error->request = request;
	error->op = request->op;
	error->queue = &error->qp->sq;
	error->stalled = true;
	error->abandoned = seen->state.new_state != HR_QPS_ERR;
}

static struct qp_sample *new_failure(struct inventory *inv,
				     const struct qp_reading *seen)
{
	struct qp_sample *s = new_zeroed(struct qp_sample);
	struct qp_error *error = &s->error;
	struct qp *qp = inventory_add(inv, seen, seen->time);

	s->now = seen;
	qp->report = s;
	error->qp = qp;
	error->time = seen->time;
	error->event = -1;
	error->op = OP_UNKNOWN;
	error->ends[0].link.down = seen->link_down;
	error->keys_unknown = seen->device->mainline;
	if (seen->overrun_cqn != UNREAD) {
		error->overrun = seen->time;
		error->overrun_cqn = seen->overrun_cqn;
	}
	take_events(error, inv, seen);
	if (!error->status && error->event < 0)
		take_stall(error, seen);

	/* QP numbers are reused after a reset: a peer that failed earlier is another QP. */
	if (qp->peer && sample_of(qp->peer)->now->time < seen->created_at) {
		if (qp->peer->peer == qp)
			qp->peer->peer = NULL;
		qp->peer = NULL;
	}
	return s;
}

/* If the peer is on the same device and did not fail, the log has its state here. */
static struct qp *take_peer(struct qp_sample *s)
{
	const struct qp_reading *seen = s->now;
	struct qp *qp = s->error.qp, *peer = NULL;
	struct hns_event event;

	if (qp->peer || seen->events.count < 2)
		return NULL;
	reading_event(seen, seen->events.count - 1, &event);
	if (event.kind == HNS_QP_STATE) {
		peer = new_zeroed(struct qp);
		peer->dev = qp->dev;
		peer->qpn = event.qpn;
		peer->ud = event.qp_type == HNS_QPT_UD;
		qp_update(peer, &event.qp_state, hns_has_attrs(&event),
			  event.time);
		if (peer->connected && peer->dqpn == qp->qpn)
			qp->peer = peer;
	}
	set_target(&s->error, peer, true);
	return peer;
}

/* With no timeout or no retries allowed, unused retries show nothing. */
static bool never_retried(const struct qp_reading *seen, const struct qp *qp)
{
	return seen->has_context && qp->timeout && qp->retry_cnt &&
	       hns_get(seen->context, HR_QPC_RETRIES_LEFT) == qp->retry_cnt;
}

/* The driver's log can name two causes of unfinished sends by itself. */
static void add_failure_cause(json *failure, const struct qp_error *error,
			      const struct qp_reading *seen)
{
	if (error->stalled && seen->in_reset) {
		name_cause(
			failure, CAUSE_DEVICE_RESET,
			"The device was reset, and every queue pair with it.");
	} else if (error->stalled && waits_for_receiver(seen)) {
		name_cause(
			failure, CAUSE_NO_RECEIVE,
			"The peer was answering that it had no receive posted.");
	} else {
		add_cause(failure, NULL, NULL, error);
		if (error->stalled && has_cause(failure, CAUSE_NO_ANSWER) &&
		    never_retried(seen, error->qp)) {
			add_bool(failure, "uncertain", true);
			name_cause(
				failure, CAUSE_NONE,
				"But the device had not retried, so the owner may just have closed a working connection with sends in flight.");
		}
	}
}

static json *describe(const struct inventory *inv, const struct qp_sample *s,
		      uint64_t now)
{
	const struct qp_error *error = &s->error;
	json *failure = new_object();

	add_qp_details(failure, error->qp);
	add_symptom(failure, error);
	if (error->abandoned)
		add_text(
			failure, "meaning",
			"The device had not finished this send when its queue pair was destroyed or reset, as when a hung program is killed.");
	if (error->stalled ? error->op != OP_UNKNOWN :
			     error->status && error->request)
		add_request(failure, inv->settings, error->queue,
			    error->request);
	add_failure_cause(failure, error, s->now);
	if (error->stalled)
		add_number(failure, "unfinished", s->now->unfinished);
	add_date(failure, s->now->date);
	add_number(failure, "age_ns", elapsed(error->time, now));
	add_ring_sends(failure, inv, error->qp, s->now);
	add_context(failure, s->now);
	return failure;
}

/* Takes @failure. @bursts maps each group key to the first failure of its latest burst. */
static void add_to_burst(struct list *firsts, json *bursts, json *failure)
{
	char *group_key = format("%s %s %s %s", text_of(failure, "dev"),
				 find_text(failure, "process") ?: "",
				 find_text(failure, "status")	     ?:
					 find_text(failure, "event") ?:
								       "",
				 find_text(failure, "cause") ?: "");
	uint64_t time = number_of(failure, "time_ns");
	json *first = find_member(bursts, group_key);

	if (first && time - number_of(first, "last_ns") <= BURST_NS) {
		append_json(member(first, "others"), failure);
	} else {
		first = failure;
		add_array(first, "others");
		add_json(bursts, group_key, json_object_get(first));
		list_append(firsts, first);
	}
	add_number(first, "last_ns", time);
	free(group_key);
}

static bool is_wanted(const struct inventory *inv, const struct qp_error *error)
{
	return error->qp->selected && selects_op(inv->settings, error->op) &&
	       error->time >= inv->settings->since &&
	       (!inv->settings->until || error->time <= inv->settings->until);
}

void add_failures(json *report, const struct reading *reading,
		  const struct settings *settings)
{
	json *failures = add_array(report, "failures"), *bursts = new_object();
	json *totals = member(report, "totals");
	struct list seen = {}, errors = {}, peers = {}, firsts = {};
	struct inventory inv = { settings };

	for (size_t i = 0; i < reading->failures.count; i++)
		list_append(&seen, reading->failures.items[i]);
	list_sort(&seen, compare_times);
	for (size_t i = 0; i < seen.count; i++)
		list_append(&errors, new_failure(&inv, seen.items[i]));
	for (size_t i = 0; i < errors.count; i++)
		list_append(&peers, take_peer(errors.items[i]));

	add_number(totals, "failed_queue_pairs", 0);
	for (size_t i = 0; i < errors.count; i++) {
		if (!is_wanted(&inv, errors.items[i]))
			continue;
		add_to_burst(&firsts, bursts,
			     describe(&inv, errors.items[i], reading->time));
		count_up(totals, "failed_queue_pairs", 1);
	}
	add_number(totals, "failures", firsts.count);
	for (size_t i = firsts.count; i--;) {
		if (length_of(failures) < settings->limit)
			append_json(failures, firsts.items[i]);
		else
			json_object_put(firsts.items[i]);
	}
	json_object_put(bursts);
	list_clear(&firsts, NULL);
	list_clear(&seen, NULL);
	list_clear(&peers, free);
	list_clear(&errors, qp_error_free);
	inventory_free(&inv);
}
