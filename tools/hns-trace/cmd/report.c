// SPDX-License-Identifier: GPL-2.0
/* The parts that several reports have: the heading, QPs, requests and verdicts. */
#include <arpa/inet.h>

#include "cmd.h"

#define BAR_WIDTH 40
#define LEAST_TIMEOUTS 4
#define LEAST_RNR_WAITS 2

json *new_report(const struct tracker *t)
{
	json *report = new_object(), *trace = add_object(report, "trace");

	add_text(trace, "system", only_mainline(t) ? "hns_roce" : "hns");
	add_number(trace, "events", t->events);
	add_number(trace, "first_ns", t->first);
	add_number(trace, "last_ns", t->last);
	add_number(trace, "end_ns", t->end);
	add_number(trace, "gaps", t->gaps);
	add_number(trace, "lost_events", t->lost + t->recording.dropped);
	add_bool(trace, "truncated", t->recording.truncated);
	add_bool(trace, "damaged", t->recording.damaged);
	add_blind_spots(report, t);
	return report;
}

/*
 * By chance, a third of the slow sends would be near some multiple of the
 * timeout, and a fifth near the timeout itself. The second test is for a device
 * that backs off: its later retries need not fall on a multiple.
 */
static bool cluster_at_timeout(const struct waits *waits)
{
	return (waits->on_timeout >= LEAST_TIMEOUTS &&
		4 * waits->on_timeout >= 3 * waits->slow) ||
	       (waits->on_first >= LEAST_TIMEOUTS &&
		2 * waits->on_first > waits->slow);
}

static void note_waits(json *report, const struct device *dev,
		       unsigned int code)
{
	const struct waits *waits = &dev->waits[code];
	json *object;

	/* A loss delays some sends. If most are slow, something else does. */
	if (!cluster_at_timeout(waits) || 2 * waits->slow > waits->count)
		return;
	object = append_object(member(report, "timeouts"));
	add_text(object, "dev", dev->name);
	add_number(object, "timeout_ns", TIMEOUT_UNIT_NS << code);
	add_number(object, "count", waits->on_timeout);
	add_number(object, "sends", waits->count);
	add_textf(
		object, "explanation",
		"On %s, latencies cluster at multiples of the ACK time-out, %s: %s of %s sends waited so. That suggests that packets or their ACKs are lost, and sent again.",
		dev->name, show(AS_DURATION, TIMEOUT_UNIT_NS << code).text,
		show(AS_COUNT, waits->on_timeout).text,
		show(AS_COUNT, waits->count).text);
}

/* Without the peer's receives, require most slow sends to be near a multiple. */
static void note_rnr_waits(json *report, const struct qp *qp)
{
	const struct rnr_waits *waits = &qp->rnr_waits;
	json *object;

	if (!waits->certain && (waits->likely < LEAST_RNR_WAITS ||
				4 * waits->likely < 3 * waits->slow))
		return;
	object = append_object(member(report, "rnr_waits"));
	add_qp_details(object, qp);
	add_number(object, "count", waits->certain ?: waits->likely);
	if (waits->certain) {
		add_textf(
			object, "explanation",
			"%s of %s waited for the RNR timer, 655 ms: each was posted before %s had posted a receive for it.",
			counted(waits->certain, "send"), qp_name(qp).text,
			qp_name(qp->peer).text);
		return;
	}
	add_bool(object, "uncertain", true);
	add_textf(
		object, "explanation",
		"%s of %s waited a multiple of 655 ms, which is rdma_cm's RNR timer. That suggests that the peer had no receive posted; a trace of the peer would show it.",
		counted(waits->likely, "send"), qp_name(qp).text);
}

void add_waits_report(json *report, const struct tracker *t)
{
	add_array(report, "timeouts");
	add_array(report, "rnr_waits");
	for (size_t i = 0; i < t->devices.count; i++)
		for (unsigned int code = 0; code < TIMEOUT_CODES; code++)
			note_waits(report, t->devices.items[i], code);
	list_for_each(const struct qp, qp, &t->qps)
		note_rnr_waits(report, qp);
}

void add_timeouts(json *report, const struct tracker *t)
{
	json *notes = member(report, "notes"), *waits;

	add_waits_report(report, t);
	for_each_item(waits, member(report, "rnr_waits"))
		append_textf(notes, "%s", text_of(waits, "explanation"));
	for_each_item(waits, member(report, "timeouts"))
		append_textf(notes, "%s", text_of(waits, "explanation"));
}

static void print_heading(json *trace)
{
	uint64_t first = number_of(trace, "first_ns");
	uint64_t last = number_of(trace, "last_ns");
	uint64_t events = number_of(trace, "events");

	printf("%s %s event%s from %s to %s (%s)\n",
	       show(AS_COUNT, events).text, text_of(trace, "system"),
	       plural(events), show(AS_TIME, first).text,
	       show(AS_TIME, last).text,
	       show(AS_DURATION, elapsed(first, last)).text);
}

void print_notes(json *report)
{
	json *note;

	for_each_item(note, member(report, "notes"))
		print_wrapped(printf("Note: "), json_object_get_string(note));
}

int trace_status(const struct tracker *t)
{
	if (!t->recording.truncated && !t->recording.damaged)
		return EXIT_SUCCESS;
	fflush(stdout);
	warnx("%s: the file is %s; reported what could be read",
	      t->recording.file,
	      t->recording.truncated ? "truncated" : "damaged");
	return EXIT_FAILURE;
}

void print_report(json *report, void (*print_text)(json *))
{
	print_heading(member(report, "trace"));
	print_notes(report);
	print_text(report);
}

int finish_report(struct tracker *t, json *report, void (*print_text)(json *))
{
	if (t->settings->json)
		print_json(report);
	else
		print_report(report, print_text);
	json_object_put(report);
	tracker_free(t);
	return trace_status(t);
}

struct cell gid_text(const uint8_t *gid)
{
	struct in6_addr address;
	struct cell cell;

	memcpy(&address, gid, sizeof(address));
	if (IN6_IS_ADDR_V4MAPPED(&address))
		inet_ntop(AF_INET, gid + 12, cell.text, sizeof(cell.text));
	else
		inet_ntop(AF_INET6, gid, cell.text, sizeof(cell.text));
	return cell;
}

struct cell qp_name(const struct qp *qp)
{
	struct cell cell;

	sprintf(cell.text, "%s 0x%x", qp->srq ? "srq" : "qp", qp->qpn);
	return cell;
}

void add_owner(json *object, const struct hns_owner *owner)
{
	char rank[sizeof(" rank 2147483647")] = "";

	add_text(object, "comm", owner->comm);
	if (owner->pid <= 0) {
		add_text(object, "process", owner->comm);
		return;
	}
	add_number(object, "pid", owner->pid);
	if (owner->rank >= 0) {
		add_number(object, "rank", owner->rank);
		sprintf(rank, " rank %d", owner->rank);
	}
	add_text(object, "unit", owner->unit);
	add_textf(object, "process", "%s[%d]%s%s%s", owner->comm, owner->pid,
		  rank, *owner->unit ? " in " : "", owner->unit);
}

void add_identity(json *object, const struct qp *qp)
{
	add_text(object, "dev", qp->dev->name);
	add_number(object, qp->srq ? "srqn" : "qpn", qp->qpn);
	add_owner(object, &qp->owner);
}

void add_qp_details(json *object, const struct qp *qp)
{
	add_identity(object, qp);
	add_text(object, "name", qp_name(qp).text);
	add_text(object, "qp_type",
		 hns_name(&hns_qp_types, qp->type) ?:
			 qp->ud			   ? "UD" :
						     NULL);
	if (qp->has_state || qp->user || *qp->owner.comm)
		add_text(object, "owner", qp->user ? "user" : "kernel");
	if (qp->traced)
		add_bool(object, "traced", true);
	if (qp->sampled)
		add_bool(object, "sampled", true);
	if (qp->connected) {
		json *peer = add_object(object, "peer");

		add_number(peer, "qpn", qp->dqpn);
		add_text(peer, "address", gid_text(qp->dgid).text);
	}
}

void add_qp_state(json *object, const struct qp *qp)
{
	if (qp->has_state && !qp->ended)
		add_text(object, "state", hns_name(&hns_qp_states, qp->state));
}

void add_qp_times(json *object, const struct qp *qp)
{
	if (qp->failed)
		add_number(object, "error_state_ns", qp->failed);
	if (qp->ended)
		add_number(object, "ended_ns", qp->ended);
}

void add_qp(json *object, const struct qp *qp)
{
	add_qp_details(object, qp);
	add_qp_state(object, qp);
	add_qp_times(object, qp);
}

char *describe_qp(json *qp)
{
	static const char *const keys[] = { "qp_type", "owner", "process",
					    "state" };
	json *peer = find_member(qp, "peer");
	const char *comma = ": ";
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!find_member(qp, keys[i]))
			continue;
		fprintf(out, "%s%s", comma, text_of(qp, keys[i]));
		comma = ", ";
	}
	if (peer)
		fprintf(out, "%speer qp %s at %s", comma,
			show(AS_HEX, number_of(peer, "qpn")).text,
			text_of(peer, "address"));
	fclose(out);
	return must(text);
}

const char *event_line(struct hns_line *line, const struct settings *settings,
		       const struct hns_event *event)
{
	struct hns_fields fields;

	hns_fields_init(&fields);
	hns_put_event(&fields, event, &settings->decode);
	return hns_write_line(line, &fields);
}

void add_event_keys(json *object, const struct settings *settings,
		    const struct hns_event *event)
{
	struct hns_fields fields;

	hns_fields_init(&fields);
	hns_put_event(&fields, event, &settings->decode);
	add_fields(object, &fields);
}

void request_event(struct hns_event *event, const struct queue *queue,
		   const struct request *request)
{
	const struct qp *qp = queue->qp;
	bool send = queue->type == HR_TRACE_SQ;
	struct hns_words *rest = send ? &event->sge : &event->desc;

	hns_event_init(event, send ? HNS_SQ_WQE : HNS_RQ_WQE, false);
	hns_set(event, idx, request->idx);
	hns_set(event, qp_type, qp->ud ? HNS_QPT_UD : qp->type);
	/* The kernel cannot see a user's wr_id, but a reader of its rings can. */
	if (!is_untraced_user_qp(qp) || request->id)
		hns_set(event, id, request->id);
	if (!is_mainline(qp->dev)) /* mainline's events have no counter */
		hns_set(event, seq, request->seq);
	memcpy(event->desc.word, request->words, 4 * request->count);
	event->desc.count = request->count;
	for (unsigned int i = 0; i < request->more_count; i++)
		rest->word[rest->count++] = request->more[i];
}

void add_request(json *object, const struct settings *settings,
		 const struct queue *queue, const struct request *request)
{
	struct hns_event event;
	struct hns_line line;

	request_event(&event, queue, request);
	add_event_keys(add_object(object, "request"), settings, &event);
	add_text(object, "wqe", event_line(&line, settings, &event));
}

void add_buckets(json *array, const uint64_t *counts)
{
	unsigned int first = 0, end = LOG2_BUCKETS;

	while (first < end && !counts[first])
		first++;
	while (first < end && !counts[end - 1])
		end--;
	for (unsigned int bucket = first; bucket < end; bucket++) {
		json *row = append_object(array);

		add_number(row, "from", bucket_start(bucket));
		add_number(row, "to", bucket_end(bucket));
		add_number(row, "count", counts[bucket]);
	}
}

void print_buckets(json *array, enum notation unit)
{
	uint64_t most = 1;
	json *row;

	for_each_item(row, array)
		most = MAX(most, number_of(row, "count"));
	for_each_item(row, array) {
		uint64_t count = number_of(row, "count");

		printf("  %9s to < %-9s %*s%s",
		       show(unit, number_of(row, "from")).text,
		       show(unit, number_of(row, "to") + 1).text,
		       (int)strlen(show(AS_COUNT, most).text),
		       show(AS_COUNT, count).text, count ? " " : "");
		for (uint64_t n = howmany(count * BAR_WIDTH, most); n; n--)
			putchar('#');
		putchar('\n');
	}
}

/*
 * A receive waits for the peer, so it counts only if --opcode asks for it. A send
 * need not have the flag SIGNALED, since a QP may signal all its sends without it.
 */
bool has_latency(const struct tracker *t, const struct queue *queue,
		 const struct request *request, enum outcome outcome,
		 const struct hns_event *cqe)
{
	return outcome == COMPLETED && request && !cqe->cqe.status &&
	       (queue->type == HR_TRACE_SQ || t->settings->ops) &&
	       completion_is_selected(t, queue->qp, completed_op(request, cqe),
				      cqe);
}

bool is_cut_off(const struct queue *queue, const struct request *request,
		enum outcome outcome, const struct hns_event *cqe)
{
	const struct qp *qp = queue->qp;

	if (!request || queue->type != HR_TRACE_SQ || is_mainline(qp->dev) ||
	    (qp->failed && request->time >= qp->failed))
		return false;

	/* SRP logs out without waiting for its last invalidations. */
	if (request->op == HR_OP_LOCAL_INV && !request->signaled &&
	    (!cqe || cqe->cqe.status == IBV_WC_WR_FLUSH_ERR))
		return false;

	/* Only the device knows whether an unsignalled send is done. */
	if (outcome == COMPLETED && cqe->cqe.status)
		return request->signaled || cqe->cqe.source == HR_TRACE_DEVICE;
	return outcome == ABANDONED && request->signaled;
}

uint64_t add_latency(struct qp *qp, unsigned int op,
		     const struct request *request, const struct hns_event *cqe)
{
	struct op_stats *stats = qp_stats(qp, op);
	uint64_t latency = elapsed(request->time, cqe->time);

	if (!stats->latency)
		stats->latency = new_zeroed(struct histogram);
	histogram_add(stats->latency, latency);
	return latency;
}

void print_subject(json *object)
{
	char *description = describe_qp(object);
	const char *dev = find_text(object, "dev");
	char *text = format("%s%s%s%s", dev ?: "", dev ? " " : "",
			    text_of(object, "name"), description);

	print_item("on", text);
	free(text);
	free(description);
}

void print_found(json *totals, const struct error_total *kinds)
{
	const char *lead = " Found ";
	struct hns_line line;

	hns_line_init(&line);
	for (const struct error_total *kind = kinds; kind->key; kind++) {
		uint64_t count = number_of(totals, kind->key);

		if (!count)
			continue;
		hns_add(&line, lead);
		hns_add(&line, show(AS_COUNT, count).text);
		hns_add(&line, " ");
		hns_add(&line, count == 1 ? kind->one : kind->several);
		lead = ", ";
	}
	hns_add(&line, ".");
	print_wrapped(0, hns_line_text(&line));
}

void add_verdict(json *report, const struct error_total *kinds, bool evidence)
{
	const char *verdict = evidence && !is_blind(report) &&
					      !has_suspects(report) ?
				      "CLEAR" :
				      "INCONCLUSIVE";

	for (; kinds->key; kinds++)
		if (number_of(member(report, "totals"), kinds->key))
			verdict = "TROUBLE";
	add_text(report, "verdict", verdict);
}

void print_repeats(json *entry)
{
	if (number_of(entry, "count") > 1)
		printf("  repeated   %s times in all, until %s\n",
		       count_of(entry, "count"), time_of(entry, "last_ns"));
}

void print_wqes(const char *label, json *requests)
{
	json *request;

	for_each_item(request, requests)
		print_item(request_n ? "" : label, text_of(request, "wqe"));
}
