// SPDX-License-Identifier: GPL-2.0
/* Keeps top's tracker up with the kernel, the samples of programs, and the readings. */
#include "top.h"

/* How often the kernel's buffers are emptied: 1.4 MiB a CPU is about 12,000 events. */
#define READ_PERIOD_NS 10000000

/* After this long without a request, programs are sampled only once a READ_PERIOD_NS. */
#define IDLE_NS NSEC_PER_SEC

/* The samples, and the search for new programs */
static struct pace sampling = { SAMPLE_PERIOD_NS, 8 };
static struct pace search = { NSEC_PER_SEC / 10, 32 };

static struct top *running;
static struct formats sampled_formats;

static void on_end(struct tracker *t, struct queue *queue,
		   const struct request *request, enum outcome outcome,
		   const struct hns_event *cqe)
{
	if (has_latency(t, queue, request, outcome, cqe))
		add_latency(queue->qp, ALL_OPS, request, cqe);
}

static const struct hooks hooks = { .end = on_end };

const struct qp_reading *find_qp_reading(const struct reading *reading,
					 const char *dev, uint32_t qpn)
{
	const struct device_reading *device = reading_device(reading, dev);

	return device ? device_qp(device, qpn) : NULL;
}

static void read_kernel(struct top *top)
{
	uint64_t time = instance_now();
	enum driver_events driver;
	struct item item = {};

	top->end = time;
	top->tracker.recording.probed = probes_running();
	while (live_next(&item, time))
		track_item(&top->tracker, &item);

	/* When the driver is unloaded, its last events are lost, so end its QPs here. */
	driver = live_follow_driver();
	top->absent = driver == EVENTS_ABSENT;
	top->reloaded |= driver == EVENTS_OFF;
	list_for_each(struct qp, qp, &top->tracker.qps)
		if (driver != EVENTS_ON && !qp->awaits_sample)
			qp->ended = time;
}

bool sources_trace_user_qps(void)
{
	return !live_is_mainline() || probes_running();
}

/* A QP that cannot be sampled is counted in the frame, so it needs no event. */
static void track_sampled(struct user_head *event, uint64_t time)
{
	static struct item item;
	struct tep_record record = { .ts = time,
				     .data = event,
				     .size = event->size };

	if (event->kind == USER_UNTRACED ||
	    (user_is_state_change(event) && sources_trace_user_qps()))
		return;

	/* A new queue must come after the driver's event for its creation. */
	if (event->kind == USER_OWNER)
		read_kernel(running);
	*event = (struct user_head){ USER_FIRST_ID + event->kind, 0,
				     event->pid };
	read_item(&item, &sampled_formats, &record);
	track_item(&running->tracker, &item);
}

static void find_programs(bool existing)
{
	struct list threads = {};

	if (instance_now() < search.next)
		return;
	pace_begin(&search);
	list_device_users(&threads);
	list_for_each(void, thread, &threads)
		sampler_add((uintptr_t)thread, existing, track_sampled);
	list_clear(&threads, NULL);
	pace_end(&search);
}

static void take_sample(struct top *top)
{
	static uint64_t busy_until;

	top->samples++;
	pace_begin(&sampling);
	if (sampler_run())
		busy_until = instance_now() + IDLE_NS;
	sampling.period = instance_now() < busy_until ? SAMPLE_PERIOD_NS :
							READ_PERIOD_NS;
	pace_end(&sampling);
}

void sources_read(struct top *top)
{
	uint64_t end = instance_now() + READ_PERIOD_NS;

	find_programs(false);
	do {
		struct timespec wake = to_timespec(MIN(sampling.next, end));

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
		if (instance_now() >= sampling.next)
			take_sample(top);
	} while (instance_now() < end);
	read_kernel(top);
}

/* Tells a tracker the QP's owner and state. These events are not counted as traffic. */
static void track_reading(struct tracker *t, const struct qp_reading *qp,
			  uint64_t time)
{
	struct item item = { ITEM_HNS, time };
	uint64_t events = t->events;

	reading_owner(qp, HR_TRACE_OWNER_START, &item.event);
	item.event.time = time;
	track_item(t, &item);
	if (qp->has_state) {
		reading_event(qp, 0, &item.event);
		item.event.time = time;
		item.event.qp_state.when = HR_TRACE_OWNER_START;
		item.event.qp_state.cause = HR_TRACE_QP_MODIFY;
		track_item(t, &item);
	}
	t->events = events;
}

/*
 * Some QPs end without an event: on mainline's driver, or when a process exits.
 * A sampled QP is ended by its last sample.
 */
static bool is_gone(const struct top *top, const struct qp *qp)
{
	const struct qp_reading *now =
		find_qp_reading(top->now, qp->dev->name, qp->qpn);
	const struct qp_reading *before =
		find_qp_reading(top->before, qp->dev->name, qp->qpn);

	if (now)
		return before && qp->first_seen < top->start &&
		       !reading_find(top->before, now);
	return !before && qp->first_seen < top->start;
}

static void end_gone(const struct top *top, struct tracker *t)
{
	list_for_each(struct qp, qp, &t->qps)
		if (!is_mainline(qp->dev) && !qp->srq && !qp->ended &&
		    !qp->awaits_sample && is_gone(top, qp))
			qp->ended = top->end;
}

static bool is_tracked(const struct tracker *t, const struct qp_reading *seen)
{
	list_for_each(const struct device, dev, &t->devices) {
		const struct qp *qp = map_get(&dev->qps, seen->qpn);

		if (qp && !qp->ended && !strcmp(dev->name, seen->device->dev))
			return true;
	}
	return false;
}

/*
 * The kernel's list of QPs is read after the events. It may therefore have a user QP
 * whose create event is still unread, or one that is in the middle of being destroyed.
 * Adding that QP from the list would track it twice, and one copy would never be sampled.
 * So a user QP that is listed for the first time is left to its events, unless some
 * events may be missing.
 */
static bool is_left_to_events(const struct top *top,
			      const struct qp_reading *qp)
{
	bool complete = sources_trace_user_qps() && !top->tracker.gaps &&
			!top->absent && !top->reloaded;

	return complete && qp->owner.pid && top->before &&
	       !reading_find(top->before, qp) && !is_tracked(&top->tracker, qp);
}

static void track_read_qps(struct top *top)
{
	list_for_each(const struct qp_reading, qp, &top->now->qps)
		if (!is_left_to_events(top, qp))
			track_reading(&top->tracker, qp, top->end);
}

static void add_sampled_formats(void)
{
	struct tep_handle *tep = native_tep();

	for (int kind = 0; kind < USER_KINDS; kind++) {
		char *text = user_format(kind);

		tep_parse_event(tep, text, strlen(text), HNS_USER_SYSTEM);
		free(text);
	}
	formats_init(&sampled_formats, tep);
}

static struct reading *take_reading(const struct top *top)
{
	return top->for_metrics ? reading_take_counters() : reading_take();
}

void sources_start(struct top *top)
{
	top->tracker = (struct tracker){ top->settings, &hooks };
	live_start(PROBE_REQUESTS | PROBE_USER_QPS |
		   (top->for_metrics ? PROBE_FAILURES : 0));
	running = top;
	add_sampled_formats();
	find_programs(true);
	take_sample(top);
	top->end = instance_now();
	top->now = take_reading(top);
	track_read_qps(top);
}

/* Events that happen during the reading are tracked after it, and so correct it. */
void sources_end_interval(struct top *top)
{
	take_sample(top);
	read_kernel(top);
	reading_free(top->before);
	top->before = top->now;
	top->now = take_reading(top);
	end_gone(top, &top->tracker);
	track_read_qps(top);
}

static void restart(struct tracker *t)
{
	for (size_t i = 0; i < t->qps.count; i++)
		qp_clear_stats(t->qps.items[i]);
	t->events = 0;
	t->gaps = 0;
	t->lost = 0;
	tracker_prune(t);
}

void sources_begin_interval(struct top *top)
{
	top->start = top->end;
	top->reloaded = false;
	restart(&top->tracker);
	top->samples = 0;
}

void sources_free(struct top *top)
{
	sampler_stop();
	tracker_free(&top->tracker);
	reading_free(top->before);
	reading_free(top->now);
}
