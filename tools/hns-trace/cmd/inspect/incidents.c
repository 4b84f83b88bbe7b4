// SPDX-License-Identifier: GPL-2.0
/*
 * What went wrong apart from failed requests: from our driver's incident log, or
 * else from the kernel log; and from the connection manager's counters.
 */
#include <syslog.h>

#include "inspect.h"

/* With fewer connections than this, a consumer may only have been restarted. */
#define LEAST_RECONNECTIONS 3

struct history {
	json *report;
	const struct snapshot *snapshot;
	const struct settings *settings;
	const struct device_reading *device;
	json *by_message; /* the entries for the device's kernel messages */
	uint64_t own_rejects; /* that the log accounts for */
	uint64_t failed_requests; /* this port's, in the log */
};

static json *new_incident(const struct history *h, const char *list,
			  const char *kind, const struct incident *incident)
{
	const struct reading *now = h->snapshot->now;
	json *entry = list ? append_object(member(h->report, list)) :
			     observe(h->report, POSSIBLE, NULL);

	add_text(entry, "kind", kind);
	add_text(entry, "dev", h->device->dev);
	add_owner(entry, &incident->owner);
	add_number(entry, "time_ns", incident->time);
	add_number(entry, "last_ns", incident->last);
	add_number(entry, "count", incident->count);
	add_number(entry, "age_ns", elapsed(incident->time, now->time));
	add_date(entry, now->date - now->time + incident->time);
	return entry;
}

static void describe_reset(json *entry)
{
	const char *owner = find_text(entry, "comm") ?: "";

	add_text(entry, "summary", "the device was reset");
	if (!strcmp(owner, "hns_roce"))
		name_cause(
			entry, CAUSE_NONE,
			"The RoCE driver asked for it, because the device had stopped obeying.");
	else if (*owner)
		name_cause(
			entry, CAUSE_NONE,
			"The NIC's driver began it, as it does after a hardware error or a transmit timeout, and for 'ethtool --reset'.");
	name_cause(entry, CAUSE_DEVICE_RESET,
		   "A reset ends every connection on the device.");
}

/* The link of a port that was taken down, or that came up, is only a change. */
static void add_link(const struct history *h, const struct incident *incident,
		     const struct hns_event *event)
{
	bool lost = event->port.action == HR_TRACE_PORT_DOWN &&
		    !incident->admin;
	json *entry = new_incident(h, lost ? "incidents" : "changes", "LINK",
				   incident);

	add_text(entry, "summary",
		 lost		 ? "the port lost its link" :
		 incident->admin ? "the port was taken down or reconfigured" :
				   "the link came up");
	if (lost && *h->device->bond)
		name_cause(
			entry, CAUSE_LINK_DOWN,
			"The port is a member of %s, which goes on if another member has a link.",
			h->device->bond);
	else if (lost)
		name_cause(entry, CAUSE_LINK_DOWN,
			   "Its netdev was up, and the carrier went away.");
}

static void add_call(const struct history *h, const struct incident *incident,
		     const struct hns_event *event)
{
	bool post = event->kind == HNS_POST_ERR;
	bool harmless = !post && is_harmless_failure(&event->verb);
	json *entry = new_incident(h, harmless ? "changes" : "incidents",
				   post ? "POST" : "VERB", incident);
	struct hns_line line;

	add_text(entry, "summary",
		 post	  ? "a post was refused" :
		 harmless ? "an unused queue pair was not moved to ERR" :
			    "a set-up verb failed");
	add_text(entry, "line", event_line(&line, h->settings, event));
	add_event_keys(add_object(entry, "keys"), h->settings, event);
	add_text(entry, "meaning",
		 post ? explain_refusal(event->post_err.reason) :
			explain_failed_verb(&event->verb));
}

static void add_cm(const struct history *h, const struct incident *incident,
		   struct hns_cm *cm)
{
	uint64_t waited = elapsed(incident->time, h->snapshot->now->time);

	if ((!is_failed_connection(cm) && waited < SLOW_CONNECT_NS) ||
	    !selects_qpn(h->settings, cm->qpn))
		return;
	cm->pid = incident->owner.pid;
	memcpy(cm->comm, incident->owner.comm, sizeof(cm->comm));
	add_connection(new_incident(h, fails_by_design(cm) ? NULL : "incidents",
				    "CONNECTION", incident),
		       cm, waited);
}

/* Did this port send a reject for it? It sends both kinds to itself. */
static bool sent_reject(const struct hns_cm *cm)
{
	return cm->action == HR_TRACE_CM_REJECT ||
	       cm->action == HR_TRACE_CM_ABANDONED ||
	       (cm->action == HR_TRACE_CM_ACCEPT && cm->err) ||
	       (cm->action == HR_TRACE_CM_REJECTED &&
		!memcmp(cm->sgid, cm->dgid, sizeof(cm->dgid)));
}

static bool is_wanted(const struct settings *settings,
		      const struct incident *incident)
{
	return incident->last >= settings->since &&
	       (!settings->until || incident->time <= settings->until) &&
	       selects_owner(settings, &incident->owner) && !settings->ops;
}

static void add_event(struct history *h, const struct incident *incident)
{
	struct hns_event event;

	hns_kv_event(&(struct hns_kv){ incident->event }, &event);
	if (event.kind == HNS_CM && sent_reject(&event.cm))
		h->own_rejects += incident->count;
	if (event.kind == HNS_CM && event.cm.role == HR_TRACE_CM_CLIENT)
		h->failed_requests += incident->count;
	if (!is_wanted(h->settings, incident))
		return;
	if (event.kind == HNS_CM)
		add_cm(h, incident, &event.cm);
	else if (h->settings->qpns.count)
		return;
	else if (event.kind == HNS_RESET)
		describe_reset(new_incident(h, "incidents", "RESET", incident));
	else if (event.kind == HNS_PORT)
		add_link(h, incident, &event);
	else if (event.kind == HNS_VERB_ERR || event.kind == HNS_ADDR_ERR ||
		 event.kind == HNS_POST_ERR)
		add_call(h, incident, &event);
}

/* What mainline's driver prints for an asynchronous event */
static const struct {
	const char *words;
	unsigned int event;
} logged_events[] = {
	{ "catast error", HR_AE_QP_FATAL },
	{ "nvalid request local work queue", HR_AE_QP_REQ_ERR },
	{ "access violation work queue", HR_AE_QP_ACCESS_ERR },
	{ "SRQ catas error", HR_AE_SRQ_ERR },
	{ " access err.", HR_AE_CQ_ACCESS_ERR },
	{ "DB overflow", HR_AE_DB_OVERFLOW },
	{ " overflow", HR_AE_CQ_OVERFLOW },
	{ "xrc domain violation", HR_AE_XRCD_VIOLATION },
	{ "nvalid xrceth", HR_AE_INVALID_XRCETH },
};

static const char *explain_message(const char *message)
{
	const char *status = strstr(message, "error cqe status 0x");
	unsigned int number;
	uint64_t value;

	if (status && sscanf(status, "error cqe status 0x%x", &number) == 1 &&
	    hns_value(&hns_statuses, hns_name(&hns_cqe_statuses, number) ?: "",
		      &value))
		return explain_status(value, false);
	for (size_t i = 0; i < ARRAY_SIZE(logged_events); i++)
		if (strstr(message, logged_events[i].words))
			return explain_async(logged_events[i].event);
	return NULL;
}

/* hns3 prints the same line whether the link was lost or the port taken down. */
static json *describe_message(const struct history *h,
			      const struct incident *incident)
{
	const char *message = incident->message, *name = h->device->name;
	bool rdma = *name && strstr(message, name);
	json *entry;

	if (strstr(message, ": Reset done") && !strstr(message, "count")) {
		entry = new_incident(h, "incidents", "RESET", incident);
		describe_reset(entry);
	} else if (strstr(message, ": link down")) {
		entry = new_incident(h, "changes", "LINK", incident);
		add_text(entry, "summary",
			 "the port lost its link, or was taken down");
	} else if (strstr(message, ": link up")) {
		entry = new_incident(h, "changes", "LINK", incident);
		add_text(entry, "summary", "the link came up");
	} else if (rdma &&
		   (incident->level <= LOG_ERR || explain_message(message))) {
		entry = new_incident(h, "incidents", "MESSAGE", incident);
		add_text(entry, "summary", "the driver logged an error");
		add_text(entry, "meaning", explain_message(message));
	} else {
		return NULL;
	}
	add_text(entry, "message", message);
	return entry;
}

static void add_message(struct history *h, const struct incident *incident)
{
	json *entry = find_member(h->by_message, incident->message);

	if (!is_wanted(h->settings, incident) || h->settings->qpns.count)
		return;
	if (entry) {
		count_up(entry, "count", 1);
		add_number(entry, "last_ns", incident->time);
		return;
	}
	entry = describe_message(h, incident);
	if (entry)
		add_json(h->by_message, incident->message,
			 json_object_get(entry));
}

static json *observe_port(const struct history *h, enum certainty how_sure,
			  const char *summary)
{
	json *entry = observe(h->report, how_sure, summary);

	add_text(entry, "dev", h->device->dev);
	return entry;
}

/*
 * A crossed request is rejected by design. Each needs a request in the other
 * direction, and a connection that was made.
 */
static enum certainty certainty_of(const struct device_reading *device,
				   uint64_t rejects, const char *requests)
{
	uint64_t made = counter_of(device, "cm_rx_msgs.rep") +
			counter_of(device, "cm_tx_msgs.rep");

	return rejects > MIN(made, counter_of(device, requests)) ? CERTAIN :
								   SUSPECTED;
}

/*
 * The requests that were neither accepted nor logged as failed. A program has
 * withdrawn those, as libfabric does with a crossed one, and that sends a reject.
 */
static uint64_t withdrawn_requests(const struct history *h)
{
	return elapsed(counter_of(h->device, "cm_tx_retries.req") +
			       counter_of(h->device, "cm_rx_msgs.rep") +
			       h->failed_requests,
		       counter_of(h->device, "cm_tx_msgs.req"));
}

static void check_cm_counters(const struct history *h)
{
	const struct device_reading *device = h->device;
	bool logged = device->has_incidents && h->snapshot->now->has_probes;
	uint64_t own = h->own_rejects + (logged ? withdrawn_requests(h) : 0);
	uint64_t sent = elapsed(own, counter_of(device, "cm_tx_msgs.rej"));
	uint64_t received = counter_of(device, "cm_rx_msgs.rej");
	uint64_t retries = counter_of(device, "cm_tx_retries.req");

	/* rdma_cm never hears of a request that the kernel rejects for it. */
	if (sent && !device->evicted_incidents)
		name_cause(
			observe_port(h,
				     logged ? SUSPECTED :
					      certainty_of(device, sent,
							   "cm_tx_msgs.req"),
				     "this port has refused connections"),
			logged ? CAUSE_NO_LISTENER : CAUSE_REJECTED,
			"It has sent %s%s. That happens when nothing listens on a request's port, or when a program ends while it connects. The counters have no addresses.",
			counted(sent, "reject"),
			logged ? " that no program or module asked for" : "");
	if (logged)
		return;
	if (received)
		name_cause(
			observe_port(h,
				     certainty_of(device, received,
						  "cm_rx_msgs.req"),
				     "connections of this port were refused"),
			CAUSE_REJECTED,
			"It has received %s. The counters have no address or reason: 'hns-trace record' and then 'hns-trace errors' would show them.",
			counted(received, "reject"));
	if (retries)
		name_cause(observe_port(h, SUSPECTED,
					"connection requests got no answer"),
			   CAUSE_CONNECT_TIMEOUT,
			   "The port has sent a request again %s.",
			   counted(retries, "time"));
}

/* Mainline's driver refuses LOCAL_INV, and its consumers take that for a lost connection. */
static void check_local_inv(const struct history *h)
{
	const struct device_reading *device = h->device;
	uint64_t cycles = MIN(counter_of(device, "cm_rx_msgs.rep"),
			      counter_of(device, "cm_tx_msgs.dreq"));
	bool looping = cycles >= LEAST_RECONNECTIONS &&
		       growth_of(h->snapshot, device, "cm_tx_msgs.dreq");

	if (!device->mainline || !counter_of(device, "cm_tx_msgs.req"))
		return;
	list_for_each(const char, fact, &device->facts) {
		struct hns_kv line = { fact };
		char name[HNS_COMM_LEN];
		json *entry;

		if (!hns_kv_is(&line, "consumer"))
			continue;
		entry = observe_port(
			h, looping ? CERTAIN : SUSPECTED,
			looping ? "a kernel consumer reconnects for ever" :
				  "a kernel consumer needs LOCAL_INV");
		hns_kv_text(&line, "name", name, sizeof(name));
		add_text(entry, "process", name);
		name_cause(
			entry, CAUSE_NO_LOCAL_INV,
			"%s posts LOCAL_INV, which mainline's driver refuses. Each time, it drops its connection, makes a new one and tries again.",
			name);
		if (cycles)
			name_cause(entry, CAUSE_NONE,
				   "This port has made and ended %s%s.",
				   counted(cycles, "connection"),
				   looping ? ", and goes on doing so" : "");
	}
}

static void add_device_history(struct history *h)
{
	const struct settings *settings = h->settings;
	const struct device_reading *device = h->device;

	h->by_message = new_object();
	list_for_each(const struct incident, incident, &device->incidents) {
		if (incident->event)
			add_event(h, incident);
		else if (incident->message)
			add_message(h, incident);
	}
	json_object_put(h->by_message);

	if (device->evicted_incidents)
		add_blind_spot(
			h->report, "FORGOTTEN",
			"On %s, %s made room for later ones.", device->dev,
			counted(device->evicted_incidents,
				device->has_incidents ? "older incident" :
							"older log line"));

	/* Counters have no owner and no time. */
	if (settings->qpns.count || settings->ops || settings->since ||
	    settings->until || filters_owners(settings))
		return;
	check_cm_counters(h);
	check_local_inv(h);
}

static int compare_latest_first(const void *a, const void *b)
{
	return COMPARE(number_of(*(json *const *)b, "last_ns"),
		       number_of(*(json *const *)a, "last_ns"));
}

void add_incidents(json *report, const struct snapshot *snapshot,
		   const struct settings *settings)
{
	static const char *const lists[] = { "incidents", "changes" };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		add_array(report, lists[i]);
	list_for_each(const struct device_reading, device,
		      &snapshot->now->devices)
		if (selects_dev(settings, device->dev))
			add_device_history(&(struct history){
				report, snapshot, settings, device });
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		json *list = member(report, lists[i]);

		json_object_array_sort(list, compare_latest_first);
		add_number(member(report, "totals"), lists[i], length_of(list));
		truncate_array(list, settings->limit);
	}
}
