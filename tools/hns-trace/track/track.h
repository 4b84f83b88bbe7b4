/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands learn from a trace: devices, QPs, requests and memory keys. */
#ifndef HNS_TRACE_TRACK_H
#define HNS_TRACE_TRACK_H

#include "../input/input.h"

/* histogram.c: a distribution, in memory that does not grow with the number of values */

/* Bucket 0 holds the value 0, and bucket N those from 2^(N-1) to 2^N - 1. */
#define LOG2_BUCKETS 65

/* It starts zeroed. */
struct histogram {
	uint64_t count, sum, min, max;
	uint64_t *steps; /* the sub-buckets in use, in order */
	unsigned int used;
};

void histogram_add(struct histogram *h, uint64_t value);
void histogram_free(struct histogram *h);

/* The nearest-rank percentile, given in tenths of a percent; within 0.8%. */
uint64_t histogram_percentile(const struct histogram *h, unsigned int permille);

void histogram_buckets(const struct histogram *h,
		       uint64_t counts[LOG2_BUCKETS]);

static inline unsigned int bucket_of(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

static inline uint64_t bucket_start(unsigned int bucket)
{
	return bucket ? UINT64_C(1) << (bucket - 1) : 0;
}

static inline uint64_t bucket_end(unsigned int bucket)
{
	return bucket ? 2 * bucket_start(bucket) - 1 : 0;
}

/* qp.c: a device's link and GIDs */

#define PORT_GIDS 256

/* Each member is 0 until an event sets it. */
struct link {
	uint64_t down, up; /* when it last went down, and up */
	bool by_reset; /* a reset took it down, whatever its cable did */
	uint32_t mtu;
};

/* It starts zeroed. */
struct port {
	struct link link;
	struct deleted_gid {
		uint64_t time; /* 0 if it has been added again */
		uint8_t gid[16];
	} deleted[PORT_GIDS];
};

/* Takes in an hns_port or hns_gid event. */
void port_update(struct port *port, const struct hns_event *event,
		 bool resetting);

/* When this GID was deleted; 0 if it was not, or has been added again. */
uint64_t port_lost_gid(const struct port *port, const uint8_t *gid);

/* queue.c: a work queue's outstanding requests */

/* More than any queue holds. */
#define QUEUE_MAX 65536

/* Had the peer posted the receive for a send, when the send was posted? */
enum peer_receive {
	RECEIVE_POSTED, /* or the send needs none */
	RECEIVE_UNKNOWN,
	RECEIVE_MISSING,
};

struct request {
	uint64_t time, id, bytes;
	uint32_t seq, idx;
	uint8_t op;
	uint8_t receive; /* enum peer_receive */
	bool signaled;
	bool live; /* false for a free slot, which only an SRQ has */
	uint16_t count, more_count;
	uint32_t words[HNS_WQE_WORDS];
	uint32_t *more; /* extended SGEs or data, or the rest of a receive */
};

struct queue {
	struct qp *qp;
	enum hr_trace_type type;

	/* In the order of their posts; for an SRQ, by slot. */
	struct request *ring;
	uint32_t size, first, depth;

	bool started;
	bool listed; /* among the tracker's busy queues */
	uint32_t last_seq, max_depth;
	uint64_t last_post, last_success; /* times; 0 if there was none */

	/* The first post in the trace, and how many completions came before it. */
	bool has_first;
	uint32_t first_seq;
	uint64_t early;

	/* The worst of the sends that have ended since the last completion */
	enum peer_receive receive;

	/* The counter that the next post should have, unless there is a gap before it. */
	bool counting;
	uint32_t next_seq;
	uint64_t gaps;
};

/* Fills @request from a post, or from a WQE of a user-space queue pair. */
void request_init(struct request *request, const struct hns_event *event,
		  bool ud);
void request_extend(struct request *request, const uint32_t *words,
		    unsigned int count);

/* The nth of a request's SGEs; false past the last that the trace has. */
bool request_sge(const struct queue *queue, const struct request *request,
		 unsigned int n, struct hns_sge *sge);

/* The copy has its own @more. Release it with request_free(). */
struct request *request_copy(const struct request *request);
void request_free(void *request);

/* The nth oldest request; for an SRQ, slot @n, which may not be live. */
static inline struct request *queue_at(const struct queue *queue, uint32_t n)
{
	return &queue->ring[(queue->first + n) & (queue->size - 1)];
}

/* The number of indices that queue_at() accepts. */
static inline uint32_t queue_span(const struct queue *queue)
{
	return queue->type == HR_TRACE_SRQ ? queue->size : queue->depth;
}

/* Makes room for a request, in slot @idx of an SRQ or else at the end. */
struct request *queue_add(struct queue *queue, uint32_t idx);

/* Removes the oldest request, or any one of an SRQ. */
void queue_remove(struct queue *queue, struct request *request);

/* qp.c: the devices, QPs and SRQs */

struct op_stats {
	struct op_stats *next; /* in order of opcode */
	const struct qp *qp;
	unsigned int op;
	uint64_t posted, succeeded, failed, flushed, refused;
	uint64_t messages, bytes, min, max; /* sends posted; receives filled */
	struct histogram *latency; /* for the reports that keep one */
};

struct totals {
	uint64_t sends, sent_bytes, receives, received, received_bytes;
	uint64_t failed, flushed, refused;
};

/* InfiniBand's unit for the ACK timeout, and how many codes there are. */
#define TIMEOUT_UNIT_NS UINT64_C(4096)
#define TIMEOUT_CODES 32

/* How long sends waited as the oldest in their queues, compared with their ACK timeout. */
struct waits {
	uint64_t count;
	uint64_t slow; /* at least half the timeout */
	uint64_t on_timeout; /* close to a multiple of the timeout */
	uint64_t on_first; /* close to the timeout itself */
};

/* rdma_cm leaves min_rnr_timer at 0, which is the longest wait. */
#define RNR_TIMER_NS UINT64_C(655360000)

/* The same for one QP, compared with that timer. */
struct rnr_waits {
	uint64_t slow; /* at least half the timer */
	/* Close to a multiple, with the peer's receive missing or unknown */
	uint64_t certain, likely;
};

struct device {
	char name[HNS_DEV_LEN]; /* empty in mainline's events */
	unsigned int number, host;
	bool selected;
	struct map qps, srqs; /* the latest of each number */
	struct list live_qps; /* queue pairs and SRQs that no reset has ended */
	uint64_t sizes[LOG2_BUCKETS]; /* of the selected sends */
	uint64_t commands, resets;
	bool resetting;
	struct port port;
	struct waits waits[TIMEOUT_CODES];
	uint64_t overrun; /* when a CQ last overflowed; 0 if none has */
	uint32_t overrun_cqn;
};

/*
 * A QP from its creation until it is destroyed or reset. After that, the same
 * number gets a new struct qp. An SRQ is kept as a QP that has only a receive
 * queue.
 */
struct qp {
	struct device *dev;
	struct qp *previous; /* the earlier QP with this number */
	struct qp *peer; /* the other end, if the trace has it */
	uint32_t qpn;
	unsigned int number; /* in order of appearance */
	bool srq, selected, ud;
	uint8_t type; /* enum hns_qp_type; 0 if unknown */
	uint64_t first_seen, ended; /* ended is 0 while it exists */
	bool reset; /* it ended by a move to RESET, so its owner carries over */
	uint64_t gaps; /* in the trace before it appeared */

	/* From hns_qp_state, if has_state is set. */
	bool has_state, created, user, connected;
	uint8_t state, timeout, retry_cnt, rnr_retry;
	uint32_t pd, dqpn, srqn, cqn[2], depth[2];
	struct hns_qp_state attrs; /* as of its last change, unless to RESET */
	bool has_attrs; /* older recordings have only attrs.mtu */
	bool reached_rts; /* so sq_psn and max_rd_atomic are set too */
	bool seen_connecting; /* the trace has its move to RTR */
	uint8_t dgid[16], sgid[16];
	uint64_t failed; /* when it moved to ERR; 0 if it has not */

	/* From hns_owner; comm is empty if there was none. */
	struct hns_owner owner;
	bool sig_all; /* its sends are signalled, whatever their flags */
	bool traced; /* hns-trace record saw its requests in user space */

	/* It saw them in samples of the rings, so their times and their order are coarse. */
	bool sampled;
	bool awaits_sample; /* its last one is still to come, even if it has ended */
	bool inexact; /* they may have missed requests without counting them */
	uint64_t sample_period, missed_posts, missed_ends;
	struct hns_event *found_failure; /* the driver's hns_user_wqe, or NULL */
	bool has_failure; /* a completion has failed */

	struct queue sq, rq;
	struct op_stats *ops; /* statistics, for each opcode that it has used */
	uint64_t async_errors;
	uint32_t messages; /* sends that take a receive at the peer */
	struct rnr_waits rnr_waits;

	void *report; /* private to the running command */
};

/* For such a QP, the only requests in the trace are those of hns_user_wqe. */
static inline bool is_untraced_user_qp(const struct qp *qp)
{
	return qp->user && !qp->traced;
}

/* Finds the device in @devices, or adds it. @name is padded with zeros. */
struct device *device_get(struct list *devices, const char name[HNS_DEV_LEN],
			  const struct settings *settings);
void device_forget_qps(struct device *dev);
void device_free(void *dev);

/* Makes a QP or an SRQ, which becomes the device's latest with this number. */
struct qp *qp_new(struct device *dev, bool srq, uint32_t qpn);

/* Applies the filters, once the owner is set. */
void qp_select(const struct settings *settings, struct qp *qp);

/* Mainline's events name no device, and have no completions or counters. */
static inline bool is_mainline(const struct device *dev)
{
	return !*dev->name;
}

struct op_stats *qp_stats(struct qp *qp, unsigned int op);

/* NULL if no latency was added for @op. */
const struct histogram *qp_latency(const struct qp *qp, unsigned int op);

/* Has it seen an opcode that @settings select? */
bool qp_has_ops(const struct qp *qp, const struct settings *settings);

/* Adds the counts of the opcodes that @settings select. */
void qp_add_up(const struct qp *qp, const struct settings *settings,
	       struct totals *totals);
void qp_clear_stats(struct qp *qp);
void qp_free(void *qp);

/* Takes in the state that it had at @time. See hns_has_attrs() for @has_attrs. */
void qp_update(struct qp *qp, const struct hns_qp_state *state, bool has_attrs,
	       uint64_t time);

/* Links a connected queue pair and its peer, if @devices have that. */
void qp_find_peer(struct qp *qp, const struct list *devices);

/* The QP that @qp sends to, whether or not that is connected back; or NULL. */
struct qp *qp_target(const struct qp *qp, const struct list *devices);

/* The device at the other end, even if the trace has nothing of its queue pair. */
struct device *qp_peer_device(const struct qp *qp);

/* For list_sort(): by device, kind, number and age. */
int qp_compare(const void *a, const void *b);

/*
 * tracker.c: follows a trace, keeps its QPs, and pairs each completion with its
 * post. A command is a set of hooks on the tracker.
 *
 * Filters hide nothing from the tracker, since a request's post or a key's
 * registration may lie outside them. They only decide what is counted.
 */

enum outcome {
	COMPLETED, /* by a completion of its own, with any status */
	RETIRED, /* by the completion of a later send */
	ABANDONED, /* its queue was destroyed or reset */
	UNSEEN, /* its end is not in the trace */
};

struct tracker;

/* Any of these may be NULL. */
struct hooks {
	void (*post)(struct tracker *t, struct queue *queue,
		     const struct request *request);

	/*
	 * @cqe is set if COMPLETED or RETIRED. @request is NULL for a
	 * completion whose post is not in the trace.
	 */
	void (*end)(struct tracker *t, struct queue *queue,
		    const struct request *request, enum outcome outcome,
		    const struct hns_event *cqe);

	/* Every event but posts, doorbells and completions. @qp may be NULL. */
	void (*event)(struct tracker *t, struct device *dev, struct qp *qp,
		      const struct hns_event *event);

	void (*gap)(struct tracker *t, uint64_t time);

	/* The events of other systems. */
	void (*foreign)(struct tracker *t, const struct item *item);
};

struct tracker {
	const struct settings *settings;
	const struct hooks *hooks;
	void *report;
	struct recording recording;
	struct io *io; /* for the hooks of io/io.h */

	struct host *hosts; /* if there are several files */
	size_t host_count;
	const struct item *item; /* while a hook runs */

	struct list devices, qps;
	struct list busy; /* the queues that were posted to since the last gap */
	struct device *last_dev;
	struct map devices_by_name; /* by a hash of the name; a cache */
	unsigned int next_number;

	uint64_t events, mainline_events, seen[HNS_EVENT_KINDS];
	uint64_t first, last; /* the times of the first and last event */
	uint64_t end; /* of the recording; not before last */
	uint64_t gaps, lost, last_gap;
	bool in_gap; /* set while a gap ends the outstanding requests */
	bool lost_more; /* some gap's size is not known */
	struct list untraced; /* of struct hns_untraced */
	uint64_t short_records;
	uint64_t unmatched; /* completions whose posts are not in the trace */
	uint64_t older; /* those of them that were posted before it began */

	/* What the queues' counters show to be missing, though no gap was marked. */
	uint64_t missed_posts, missed_ends;

	/* Of the sampled queues that the filters select: the greatest times, and the sums. */
	struct hns_sampled sampling;

	/* Of those that the filters select. */
	uint64_t sends, completions;
};

void track_item(struct tracker *t, const struct item *item);

/* Frees the QPs that have ended, so that a live trace does not grow for ever. */
void tracker_prune(struct tracker *t);
void tracker_free(struct tracker *t);

/* Do the filters select this opcode on this queue pair, at this time? */
static inline bool is_selected(const struct tracker *t, const struct qp *qp,
			       unsigned int op, uint64_t time)
{
	return qp->selected && selects_op(t->settings, op) &&
	       time >= t->settings->since;
}

/* An SRQ is selected if any of its QPs is, so --qpn must also test the completion's own. */
static inline bool completion_is_selected(const struct tracker *t,
					  const struct qp *qp, unsigned int op,
					  const struct hns_event *cqe)
{
	return is_selected(t, qp, op, cqe->time) &&
	       (!qp->srq || selects_qpn(t->settings, cqe->qpn));
}

/* Where the recording of this queue pair's host ends. */
static inline uint64_t end_of(const struct tracker *t, const struct qp *qp)
{
	return t->hosts ? MIN(t->end, t->hosts[qp->dev->host].end) : t->end;
}

/* Were all hosts being recorded from @from to @to, with aligned clocks? */
static inline bool all_recorded(const struct tracker *t, uint64_t from,
				uint64_t to)
{
	for (size_t i = 0; i < t->host_count; i++)
		if (!t->hosts[i].empty && !t->hosts[i].same_as &&
		    (t->hosts[i].first > from || t->hosts[i].end < to ||
		     t->hosts[i].uncertainty == UINT64_MAX))
			return false;
	return true;
}

/* How much two clocks may be off, beyond what their alignment says. */
#define DRIFT_NS 1000000

/* The largest error in comparing the times of two hosts. */
static inline uint64_t clock_slack(const struct tracker *t)
{
	uint64_t most = 0;

	for (size_t i = 0; i < t->host_count; i++)
		most = MAX(most, t->hosts[i].uncertainty);
	return most == UINT64_MAX ? 0 : most + DRIFT_NS;
}

static inline bool is_unrecorded(const struct tracker *t,
				 enum hns_event_kind kind)
{
	return t->recording.unrecorded >> kind & 1;
}

/* Is there a sign that events are missing at times that no gap marks? */
static inline bool has_unmarked_gaps(const struct tracker *t)
{
	return t->missed_posts || t->missed_ends || t->short_records ||
	       t->recording.truncated || t->recording.damaged ||
	       t->recording.dropped || t->recording.quirks & QUIRKS_PARTIAL;
}

static inline bool only_mainline(const struct tracker *t)
{
	return t->mainline_events && t->events == t->mainline_events +
							  t->seen[HNS_OWNER] +
							  t->seen[HNS_UNTRACED];
}

/* The opcode under which a completion is counted. */
unsigned int completed_op(const struct request *request,
			  const struct hns_event *cqe);

/* The opcode of an hns_post_err event. */
unsigned int refused_op(const struct hns_event *event);

/* read.c: feeds the settings' files to the tracker. Exits if they have no hns event. */
void read_trace(struct tracker *t);

/* align.c: reads each host's file once, and finds its clock's offset from the first with events. */
void align_hosts(struct host *hosts, size_t count);

/* keys.c: the history of memory keys, and whether a key allowed an access */

enum key_action {
	KEY_ALLOCATED, /* for fast registration; not usable yet */
	KEY_REGISTERED,
	KEY_FAST_REGISTERED,
	KEY_INVALIDATED, /* a SEND_WITH_INV was received */
	KEY_INVALIDATION_SENT, /* to the peer, whose key it is */
	KEY_LOCALLY_INVALIDATED, /* a LOCAL_INV was posted */
	KEY_DEREGISTERED,
};

struct key_event {
	uint64_t time, va, len;
	const struct device *dev;
	const struct qp *qp; /* that posted or received it, if any */
	uint32_t key, pd, access;
	uint8_t action;
	bool all_memory, has_pd;
};

/* The last few events of each MR. It starts zeroed. */
struct keys {
	struct map regions;
};

void keys_on_post(struct keys *keys, const struct qp *qp,
		  const struct request *request);
void keys_on_receive(struct keys *keys, const struct qp *qp,
		     const struct hns_event *cqe);
void keys_on_mr(struct keys *keys, const struct device *dev,
		const struct hns_event *event);
void keys_free(struct keys *keys);

/* Appends copies of the events of @key's MR, from every device. */
void keys_copy_history(const struct keys *keys, const struct list *devices,
		       uint32_t key, struct list *history);

struct access {
	const struct qp *by; /* the requester */
	const struct device *owner; /* of the memory; NULL if not in the trace */
	const struct qp
		*through; /* the QP whose PD must match; NULL if unknown */
	uint32_t key, needs;
	uint64_t va, len, time;
	bool remote;
};

enum key_status {
	KEY_VALID,
	KEY_NOT_TRACED, /* its owner is not in the trace */
	KEY_UNKNOWN,
	KEY_WRONG_TAG, /* its MR had a key with another low byte */
	KEY_UNREGISTERED, /* allocated, but no REG_MR was posted */
	KEY_REVOKED,
	KEY_OUT_OF_RANGE,
	KEY_NOT_ALLOWED,
	KEY_WRONG_PD,
	KEY_NOT_FAST,
};

struct key_check {
	enum key_status status;
	const struct key_event *registration,
		*invalidation; /* either may be NULL */
};

/* Is this event about the MR that @access names? */
bool key_event_applies(const struct key_event *kev,
		       const struct access *access);

/* @history must be in time order. */
struct key_check check_key_access(const struct list *history,
				  const struct access *access);

#endif
