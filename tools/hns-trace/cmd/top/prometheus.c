// SPDX-License-Identifier: GPL-2.0
/*
 * The metrics of "top" and "monitor", as text for node_exporter's textfile collector.
 *
 * Counters are kept by device and owner's name, so that they outlive queue pairs
 * and stay few. A counter that may have missed something is not exported.
 */
#include <unistd.h>

#include "top.h"

/* Its name says what it is: a counter ends in _total, and _seconds are kept in nanoseconds. */
struct metric {
	const char *name, *key, *help;
};

/* clang-format off */

static const struct metric of_host[] = {
	{ "hns_metrics_timestamp_seconds", "date_ns", "When these metrics were written." },
	{ "hns_driver_loaded", "loaded", "Whether the driver is loaded." },
	{ "hns_top_gaps_total", "gaps", "Times that events were lost." },
	{ "hns_top_lost_events_total", "lost_events", "Events known to be lost." },
	{ "hns_top_unread_devices", "unread_devices", "Devices that could not be read." },
	{ "hns_top_unread_queue_pairs", "unread_queue_pairs",
	  "User queue pairs that could not be sampled." },
	{}
};

static const struct metric of_readings[] = {
	{ "hns_port_active", "active", "Whether the port can carry traffic." },
	{ "hns_link_downs_total", "link_downs", "Times that the netdev lost its carrier." },
	{ "hns_resets_total", "resets", "Resets of the device." },
	{ "hns_cm_rejects_total", "rejects", "Rejects of the connection manager." },
	{ "hns_cm_retries_total", "cm_retries",
	  "Messages that the connection manager sent again." },
	{ "hns_pause_frames_total", "pause_frames", "Ethernet pause frames." },
	{ "hns_pfc_frames_total", "pfc_frames", "Priority flow control frames." },
	{ "hns_cnp_packets_total", "cnps", "Congestion notification packets." },
	{ "hns_fcs_errors_total", "fcs_errors", "Frames received with a bad checksum." },
	{ "hns_fec_uncorrectable_blocks_total", "fec_errors",
	  "Blocks that forward error correction could not repair." },
	{ "hns_errors_watched", "errors_watched", "Whether hns_errors_total covers this device." },
	{ "hns_queue_pairs", "queue_pairs", "Queue pairs that exist." },
	{ "hns_stuck_queue_pairs", "stuck",
	  "Queue pairs whose sends made no progress in the last interval." },
	{ "hns_unpolled_queue_pairs", "unpolled",
	  "Queue pairs whose received messages were not polled in the last interval." },
	{ "hns_retransmitting_queue_pairs", "retransmitting",
	  "Queue pairs that were sending a packet again when they were read." },
	{}
};

static const struct metric of_errors[] = {
	{ "hns_errors_total", "errors",
	  "Queue pairs that had a failed request or an asynchronous error." },
	{ "hns_last_error_timestamp_seconds", "last_error_ns", "When the latest of them failed." },
	{}
};

static const struct metric of_traffic[] = {
	{ "hns_sends_total", "sends", "Send requests posted." },
	{ "hns_send_bytes_total", "send_bytes", "Their bytes." },
	{ "hns_received_total", "received", "Receives completed." },
	{ "hns_received_bytes_total", "received_bytes", "Their bytes." },
	{ "hns_flushed_total", "flushed", "Requests flushed." },
	{ "hns_refused_total", "refused", "Posts refused." },
	{}
};

static const struct metric of_qp[] = {
	{ "hns_qp_outstanding_sends", "outstanding", "Sends that have not ended." },
	{ "hns_qp_oldest_send_age_seconds", "oldest_age_ns",
	  "How long the oldest of them has waited, at least." },
	{ "hns_qp_median_latency_seconds", "p50_ns", "From post to poll, in the last interval." },
	{ "hns_qp_tail_latency_seconds", "p99_ns", "The same at the 99th percentile." },
	{}
};

static const char *const label_names[] = {
	"dev", "comm", "qpn", "pid", "rank", "status", "direction"
};

/* clang-format on */

/* How many of those labels name an owner, and how many a QP */
#define OWNER_LABELS 2
#define QP_LABELS 5

static void put_label(FILE *out, json *row, const char *name)
{
	const char *text = find_text(row, name);

	if (!text)
		return;
	fprintf(out, "%s%s=\"", ftell(out) ? "," : "{", name);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			putc('\\', out);
		putc(*text >= ' ' && *text <= '~' ? *text : '?', out);
	}
	putc('"', out);
}

/* Formats the first @count labels. The result is empty if @row has none of them. */
static char *labels_of(json *row, size_t count)
{
	size_t size;
	char *text;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < count; i++)
		put_label(out, row, label_names[i]);
	if (ftell(out))
		putc('}', out);
	fclose(out);
	return text;
}

/* A series maps a set of labels to samples, so that no two samples have the same labels. */
static json *find_samples(json *series, json *row, size_t labels, bool create)
{
	char *name = labels_of(row, labels);
	json *samples = find_member(series, name);

	if (!samples && create)
		samples = add_object(series, name);
	free(name);
	return samples;
}

json *samples_of(json *series, json *labels)
{
	return find_samples(series, labels, ARRAY_SIZE(label_names), true);
}

bool has_samples(json *series, json *labels)
{
	return find_samples(series, labels, ARRAY_SIZE(label_names), false);
}

static void add_up(json *series, json *row, size_t labels,
		   const struct metric *metrics)
{
	json *sums = find_samples(series, row, labels, true);

	for (; metrics->name; metrics++)
		if (find_member(row, metrics->key))
			count_up(sums, metrics->key,
				 number_of(row, metrics->key));
}

static void clear(json **series)
{
	json_object_put(*series);
	*series = new_object();
}

void metrics_init(struct metrics *metrics, const struct settings *settings)
{
	*metrics = (struct metrics){ settings };
	clear(&metrics->present);
	clear(&metrics->traffic);
	clear(&metrics->errors);
	clear(&metrics->logs);
}

void metrics_free(struct metrics *metrics)
{
	json_object_put(metrics->present);
	json_object_put(metrics->traffic);
	json_object_put(metrics->errors);
	json_object_put(metrics->logs);
}

/*
 * A row lacks the counts that are not known exactly, so its owner's sums of those
 * would be too low. With no @row, all of them would be.
 */
static void drop_sums(json *sums, json *row)
{
	for (const struct metric *metric = of_traffic; metric->name; metric++)
		if (!find_member(row, metric->key))
			json_object_object_del(sums, metric->key);
}

static void drop_undercounted(json *traffic, json *undercounted)
{
	json_object_object_foreach(traffic, labels, sums)
	{
		json *names =
			find_member(undercounted, find_text(sums, "dev") ?: "");

		(void)labels;
		if (find_member(names, "") ||
		    find_member(names, find_text(sums, "comm") ?: ""))
			drop_sums(sums, NULL);
	}
}

/* Only the sums of programs keep their labels, for drop_undercounted(). */
static void add_traffic(json *traffic, json *row)
{
	json *sums = find_samples(traffic, row, OWNER_LABELS, true);

	add_up(traffic, row, OWNER_LABELS, of_traffic);
	if (!find_member(row, "sampled"))
		return;
	add_text(sums, "dev", text_of(row, "dev"));
	add_text(sums, "comm", find_text(row, "comm"));
}

/* Counters that have missed something are left out now, and start again from zero. */
void metrics_add_frame(struct metrics *metrics, json *frame)
{
	json *rows = member(frame, "queue_pairs"), *row;

	metrics->gaps += number_of(frame, "gaps");
	metrics->lost_events += number_of(frame, "lost_events");
	add_number(find_samples(metrics->present, frame, 0, true),
		   "unread_queue_pairs",
		   number_of(frame, "unread_queue_pairs"));
	for_each_item(row, rows) {
		add_traffic(metrics->traffic, row);
		if (!find_member(row, "ended_ns"))
			add_up(metrics->present, row, QP_LABELS, of_qp);
	}

	/*
	 * The row of a QP that has not been sampled has no counts, but the sums stay.
	 * The first sample counts the QP's earlier requests too. If no sample comes,
	 * the frame lists the owner as undercounted, and its sums are dropped below.
	 */
	for_each_item(row, rows)
		if (strcmp(find_text(row, "from") ?: "", "counters"))
			drop_sums(find_samples(metrics->traffic, row,
					       OWNER_LABELS, true),
				  row);
	drop_undercounted(metrics->traffic, member(frame, "undercounted"));
	if (number_of(frame, "gaps") ||
	    !strcmp(text_of(frame, "driver"), "RELOADED"))
		clear(&metrics->traffic);
}

static bool ends_with(const char *text, const char *end)
{
	return !strcmp(text + elapsed(strlen(end), strlen(text)), end);
}

static void put_metric(FILE *out, const struct metric *metric, json *series)
{
	bool first = true;

	json_object_object_foreach(series, labels, samples)
	{
		uint64_t value = find_number(samples, metric->key);

		if (!find_member(samples, metric->key))
			continue;
		if (first)
			fprintf(out, "# HELP %s %s\n# TYPE %s %s\n",
				metric->name, metric->help, metric->name,
				ends_with(metric->name, "_total") ? "counter" :
								    "gauge");
		first = false;
		fprintf(out, "%s%s ", metric->name, labels);
		if (ends_with(metric->name, "_seconds"))
			fprintf(out, "%" PRIu64 ".%09" PRIu64 "\n",
				value / NSEC_PER_SEC, value % NSEC_PER_SEC);
		else
			fprintf(out, "%" PRIu64 "\n", value);
	}
}

static void put_metrics(FILE *out, const struct metric *metrics, json *series)
{
	for (; metrics->name; metrics++)
		put_metric(out, metrics, series);
}

/* The file is world-readable for node_exporter, which ignores the temporary name. */
bool metrics_write(struct metrics *metrics, const char *path)
{
	json *host = find_samples(metrics->present, NULL, 0, true);
	size_t size;
	char *text;
	FILE *out = must(open_memstream(&text, &size));
	bool written;

	add_number(host, "date_ns", clock_ns(CLOCK_REALTIME));
	add_number(host, "loaded", !access(DRIVER_MODULE, F_OK));
	add_number(host, "gaps", metrics->gaps);
	add_number(host, "lost_events", metrics->lost_events);

	put_metrics(out, of_host, metrics->present);
	put_metrics(out, of_readings, metrics->present);
	put_metrics(out, of_errors, metrics->errors);
	put_metrics(out, of_traffic, metrics->traffic);
	put_metrics(out, of_qp, metrics->present);
	fclose(out);
	clear(&metrics->present);

	written = replace_file(path, must(text), 0644);
	if (!written)
		warn("cannot write %s", path);
	free(text);
	return written;
}
