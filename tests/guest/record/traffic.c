// SPDX-License-Identifier: GPL-2.0
/* usage: traffic NAME [COUNT]. Programs to be recorded; main() names them. */
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../../../tools/channel/channel.h"
#include "link.h"

#define THREADS 4

static long count;

static struct link *connected(enum ibv_qp_type type, unsigned int how)
{
	struct link *link = link_new(type, how, NULL);

	link_connect(link);
	return link;
}

static bool takes_receive(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM ||
	       opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

/* A list of @length, of which only the last is signalled. */
static void exchange(struct link *link, int length, enum ibv_wr_opcode opcode,
		     int sges, unsigned int bytes, unsigned int flags)
{
	struct request requests[length];

	for (int i = 0; i < length; i++) {
		request_init(&requests[i], link, opcode, sges, bytes);
		requests[i].wr.send_flags |= flags;
		if (!i)
			continue;
		requests[i - 1].wr.next = &requests[i].wr;
		requests[i - 1].wr.send_flags = flags;
	}
	must(!takes_receive(opcode) || !link_receive(link, length));
	must(!link_send(link, &requests[0].wr));
	must(!link_await(link, (link->how & SIGNAL_ALL ? length : 1) +
				       takes_receive(opcode) * length));
}

static void send_one(struct link *link, unsigned int bytes)
{
	exchange(link, 1, IBV_WR_SEND, 1, bytes, 0);
}

static void every_shape(struct link *link, enum ibv_wr_opcode opcode)
{
	static const unsigned int inline_sizes[] = { 3, 8, 9, 32, 33, 95 };

	for (int sges = 0; sges <= MAX_SGES; sges++)
		exchange(link, 1 + sges % 3, opcode, sges, 111 * sges,
			 sges & 1 ? IBV_SEND_SOLICITED : IBV_SEND_FENCE);
	for (size_t i = 0; i < ARRAY_SIZE(inline_sizes); i++)
		if (opcode != IBV_WR_RDMA_READ &&
		    (inline_sizes[i] <= 32 || !is_hip08()))
			exchange(link, 1 + i % 2, opcode, 1 + i % 2,
				 inline_sizes[i], IBV_SEND_INLINE);
}

/* What is built and then given up must not be recorded. */
static void give_up(struct link *link)
{
	struct request request;

	request_init(&request, link, IBV_WR_SEND, 4, 99);
	ibv_wr_start(ibv_qp_to_qp_ex(link->from));
	link_build(link, &request.wr);
	ibv_wr_abort(ibv_qp_to_qp_ex(link->from));
}

/* A user's key cannot be invalidated, so this ends the link. */
static void send_with_inv(struct link *link)
{
	struct request request;

	request_init(&request, link, IBV_WR_SEND_WITH_INV, 1, 50);
	request.wr.invalidate_rkey = 0xdead00;
	must(!link_receive(link, 1) && !link_send(link, &request.wr));
	link_await(link, 2);
}

static void every_opcode(enum ibv_qp_type type, unsigned int how)
{
	struct link *link = connected(type, how);

	every_shape(link, IBV_WR_SEND);
	if (how & WITH_WR)
		give_up(link);
	every_shape(link, IBV_WR_SEND_WITH_IMM);

	/* Entries of the extended ring that lie across its end */
	for (int i = 0; i < 6; i++)
		exchange(link, 32, IBV_WR_SEND, 5, 100, 0);
	if (type != IBV_QPT_UD) {
		every_shape(link, IBV_WR_RDMA_WRITE);
		every_shape(link, IBV_WR_RDMA_WRITE_WITH_IMM);
		every_shape(link, IBV_WR_RDMA_READ);
		exchange(link, 1, IBV_WR_ATOMIC_CMP_AND_SWP, 1, 8, 0);
		exchange(link, 2, IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 8, 0);
	}
	if (type == IBV_QPT_RC && !link->srq)
		send_with_inv(link);
}

/* Twice round the extended ring */
static void every_length(unsigned int how)
{
	struct link *link = connected(IBV_QPT_RC, how | LONG_LISTS);

	for (int sges = 1; sges <= LONG_SGES >> is_hip08(); sges++)
		exchange(link, 8, IBV_WR_RDMA_WRITE, sges, 3 * sges, 0);
}

static void opcodes(void)
{
	static const unsigned int ways[] = { 0, WITH_WR | WITH_EX_POLL };

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		every_opcode(IBV_QPT_RC, ways[i]);
		every_opcode(IBV_QPT_RC,
			     (ways[i] ^ WITH_EX_POLL) | WITH_SRQ | SIGNAL_ALL);
		every_length(ways[i]);
		if (is_hip08())
			continue;
		every_opcode(IBV_QPT_UD, ways[i]);
		every_opcode(IBV_QPT_XRC_SEND, ways[i]);
	}
}

static const volatile struct channel *find_channel(void)
{
	FILE *maps = must(fopen("/proc/self/maps", "r"));
	void *start = NULL;
	char line[512];

	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "memfd:hns-trace"))
			must(sscanf(line, "%p", &start) == 1);
	fclose(maps);
	return must(start);
}

/*
 * COUNT sends and receives, by the two interfaces in turn. It never gets over
 * half a channel ahead, so that nothing is lost however slow the recorder is.
 */
static void stream(void)
{
	struct link *link = connected(IBV_QPT_RC, WITH_WR);
	const volatile struct channel *channel = find_channel();

	while (link->sent < count) {
		link->how ^= WITH_WR;
		exchange(link, 50, IBV_WR_SEND, 1, 16, 0);
		while (channel->claimed[ARRAY_SIZE(channel->claimed) / 2])
			usleep(1000);
	}
}

/* The same for the sampler, which it does not wait for. */
static void burst(void)
{
	struct link *links[] = { connected(IBV_QPT_RC, WITH_WR),
				 connected(IBV_QPT_RC, WITH_SRQ) };

	while (links[0]->sent < count) {
		links[0]->how ^= WITH_WR;
		exchange(links[0], 50, IBV_WR_SEND, 1, 16, 0);
		if (links[0]->sent % 500 == 0)
			exchange(links[1], 50, IBV_WR_SEND, 1, 16, 0);
	}
}

static long completed;

/* Each thread keeps the queues full, so that it waits for the others' polls. */
static void *work(void *shared)
{
	struct link link = *(struct link *)shared;
	uint64_t id = (uint64_t)gettid() << 32;
	struct request request;
	struct ibv_send_wr *bad;
	int failed = 0;

	link.received = id;
	request_init(&request, &link, IBV_WR_SEND, 3, 30);
	while (__atomic_load_n(&completed, __ATOMIC_RELAXED) <
	       2 * THREADS * count) {
		int polled;

		if (link.received < id + count)
			link_receive(&link, 1);
		request.wr.wr_id = id + link.sent;
		if (id + link.sent < link.received &&
		    !link_post(&link, &request.wr, &bad)) {
			link.sent++;
			if (link.sent % 50)
				continue;
		}
		polled = link_poll(&link, 20, &failed);
		if (!polled)
			sched_yield();
		__atomic_fetch_add(&completed, polled, __ATOMIC_RELAXED);
	}
	must(!failed);
	return NULL;
}

static void threads_with(unsigned int how)
{
	struct link *link = connected(IBV_QPT_RC, how);
	pthread_t threads[THREADS];

	completed = 0;
	for (int i = 0; i < THREADS; i++)
		must(!pthread_create(&threads[i], NULL, work, link));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/*
 * No extended polls: libhns holds the CQ's lock through one, and takes it for
 * a post to a full queue, so that spinning threads would starve a small guest.
 */
static void threads(void)
{
	threads_with(0);
	threads_with(WITH_WR | WITH_SRQ);
}

static void refuse(void)
{
	struct link *link = link_new(IBV_QPT_RC, WITH_WR, NULL);
	struct request requests[DEPTH + 1], *first = requests;

	link->how = 0;
	request_init(first, link, IBV_WR_SEND, 1, 1);
	must(link_send(link, &first->wr) && link_receive(link, 1));
	link_connect(link);

	first->wr.num_sge = 1000;
	must(link_send(link, &first->wr));
	request_init(first, link, IBV_WR_TSO, 1, 1);
	must(link_send(link, &first->wr));
	request_init(first, link, IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 5);
	must(link_send(link, &first->wr));
	request_init(first, link, IBV_WR_RDMA_READ, 1, 4);
	first->wr.send_flags = IBV_SEND_INLINE;
	must(link_send(link, &first->wr));
	request_init(first, link, IBV_WR_SEND, 1, 999);
	first->wr.send_flags = IBV_SEND_INLINE;
	must(link_send(link, &first->wr));

	/* ibv_wr_complete() refuses a whole list, and ibv_post_send() its end. */
	for (int i = 0; i <= DEPTH; i++) {
		request_init(&requests[i], link, IBV_WR_RDMA_WRITE, 1, 1);
		requests[i].wr.next = i < DEPTH ? &requests[i + 1].wr : NULL;
	}
	link->how = WITH_WR;
	must(link_send(link, &first->wr) == ENOMEM && !link->sent);
	link->how = 0;
	must(link_send(link, &first->wr) == ENOMEM && link->sent == DEPTH);
	must(link_receive(link, DEPTH + 1) == ENOMEM);
	must(!link_await(link, DEPTH));
}

/* The data's arrival shows that the device has taken a request. */
static void write_unpolled(struct link *link, int requests)
{
	struct request request;
	volatile uint64_t *target;

	request_init(&request, link, IBV_WR_RDMA_WRITE, 1, 8);
	target = (void *)request.wr.wr.rdma.remote_addr;
	while (requests--) {
		*target = 0;
		must(!link_send(link, &request.wr));
		while (!*target)
			sched_yield();
	}
}

/* libhns takes a queue pair's entries out of a CQ, and moves the others up. */
static void clean(void)
{
	struct ibv_qp_attr reset = { .qp_state = IBV_QPS_RESET };
	struct link *stays = connected(IBV_QPT_RC, WITH_EX_POLL);
	struct link *goes = link_new(IBV_QPT_RC, 0, stays->cq);
	struct link *clock = connected(IBV_QPT_RC, 0);

	for (int round = 0; round < 2; round++) {
		link_connect(goes);
		for (int i = 0; i < 3; i++) {
			write_unpolled(stays, 1);
			write_unpolled(goes, 2);
		}
		send_one(clock, 1);
		if (round) {
			link_free(goes);
		} else {
			must(!ibv_modify_qp(goes->from, &reset, IBV_QP_STATE));
			must(!ibv_modify_qp(goes->to, &reset, IBV_QP_STATE));
		}
		must(!link_await(stays, 3));
	}
}

static void await_event(enum ibv_event_type type)
{
	struct ibv_async_event event;

	do {
		must(!ibv_get_async_event(context, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != type);
}

/*
 * A write with a key that has gone, after COUNT good sends and before as many.
 * It is polled several of the recorder's ticks after the kernel has told of it.
 */
static void stale_key(void)
{
	static char gone[64];
	struct ibv_mr *old = must(
		ibv_reg_mr(pd, gone, sizeof(gone),
			   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	struct link *link = connected(IBV_QPT_RC, 0);
	struct request request;

	stream();
	send_one(link, 777);
	request_init(&request, link, IBV_WR_RDMA_WRITE, 4, 40);
	request.wr.wr.rdma.remote_addr = (uintptr_t)gone;
	request.wr.wr.rdma.rkey = old->rkey;
	must(!ibv_dereg_mr(old));
	must(!link_send(link, &request.wr));
	await_event(IBV_EVENT_QP_ACCESS_ERR);
	usleep(100000);
	must(link_await(link, 1) == 1);
	stream();
}

/*
 * The model has no memory windows, so this one is made up, and is bound on a
 * queue pair that first refuses everything, and then flushes it.
 */
static void bind_window(void)
{
	struct ibv_mw window = { context, pd, 0x7700, .type = IBV_MW_TYPE_1 };
	struct ibv_mw_bind bind = { FIRST_ID,
				    IBV_SEND_SIGNALED,
				    { mr, (uintptr_t)mr->addr, 64,
				      IBV_ACCESS_REMOTE_READ } };
	struct ibv_qp_attr failed = { .qp_state = IBV_QPS_ERR };
	struct link *link = link_new(IBV_QPT_RC, 0, NULL);

	must(ibv_bind_mw(link->from, &window, &bind) == EINVAL);
	link_connect(link);
	must(!ibv_modify_qp(link->from, &failed, IBV_QP_STATE));
	must(!ibv_bind_mw(link->from, &window, &bind));
	must(link_await(link, 1) == 1);
}

/* Each process sends a size of its own. The child's image does twice. */
static void family(void)
{
	struct link *link = connected(IBV_QPT_RC, 0);
	int status;

	send_one(link, 101);
	if (!fork()) {
		open_all();
		send_one(connected(IBV_QPT_RC, 0), 102);
		execl("./relative", "relative", "one", "103", NULL);
		err(1, "relative");
	}
	must(wait(&status) > 0 && !status);
	send_one(link, 104);
}

static void one(void)
{
	send_one(connected(IBV_QPT_RC, 0), count);
}

static void trickle(void)
{
	struct link *link = connected(IBV_QPT_RC, 0);

	while (!usleep(20000))
		send_one(link, 100);
}

/* Three sends that find no receive; then signal COUNT, or a wait for one. */
static void stuck(void)
{
	struct link *link = connected(IBV_QPT_RC, SIGNAL_ALL);
	struct request request;

	send_one(link, 1);
	request_init(&request, link, IBV_WR_SEND, 1, 777);
	request.wr.send_flags =
		0; /* the reports must know that they are signalled all the same */
	for (int i = 0; i < 3; i++)
		must(!link_send(link, &request.wr));
	if (count)
		raise(count);
	fclose(must(fopen("/tmp/stuck", "w")));
	puts("stuck");
	pause();
}

/* COUNT refusals, which need no device, as soon as standard input ends. */
static void flood(void)
{
	struct link *link = link_new(IBV_QPT_RC, 0, NULL);

	fclose(must(fopen("/tmp/ready", "w")));
	getchar();
	while (count--)
		must(link_receive(link, 1));
	fclose(must(fopen("/tmp/flooded", "w")));
}

/* In seccomp's strict mode, nearly any system call is fatal. */
static void *without_system_calls(void *links)
{
	must(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
	for (; count; count--)
		exchange(((struct link **)links)[count % 2], 20, IBV_WR_SEND, 3,
			 30, 0);
	syscall(SYS_exit, 0);
	return NULL;
}

static void strict(void)
{
	struct link *links[] = {
		connected(IBV_QPT_RC, 0),
		connected(IBV_QPT_RC, WITH_WR | WITH_EX_POLL | WITH_SRQ),
	};
	pthread_t thread;

	must(!pthread_create(&thread, NULL, without_system_calls, links));
	pthread_join(thread, NULL);
	must(!count);
}

static long status_kib(const char *name)
{
	FILE *status = must(fopen("/proc/self/status", "r"));
	char line[256];

	while (strncmp(must(fgets(line, sizeof(line), status)), name,
		       strlen(name)))
		;
	fclose(status);
	return atol(line + strlen(name));
}

/* It may lock 4 MiB more than it has mapped, and then uses half of that. */
static void lock_all(long kib)
{
	struct rlimit limit = { (kib + 4096) << 10, (kib + 4096) << 10 };

	must(!setrlimit(RLIMIT_MEMLOCK, &limit) && !setuid(65534));
	must(!mlockall(MCL_CURRENT | MCL_FUTURE));
}

static long first_kib;

/* With COUNT 1, main() has locked its memory before it opened the device. */
static void locked(void)
{
	if (count != 1)
		lock_all(first_kib);
	one();
	must(mmap(NULL, 2 << 20, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	must(status_kib("VmLck:") > first_kib + 1024);
	must(mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
}

/* The KiB of address space that it needs, without the recorder's channel */
static void size(void)
{
	printf("%ld\n", status_kib("VmSize:") - (sizeof(struct channel) >> 10));
}

static pthread_barrier_t posted;

static void *post_and_stay(void *link)
{
	must(link_receive(link, 1));
	pthread_barrier_wait(&posted);
	pause();
	return NULL;
}

/* COUNT threads, all alive at the end, each have one post refused. */
static void crowd(void)
{
	struct link *link = link_new(IBV_QPT_RC, 0, NULL);
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	pthread_barrier_init(&posted, NULL, 2);
	while (count--) {
		must(!pthread_create(&thread, &small, post_and_stay, link));
		pthread_barrier_wait(&posted);
	}
}

/* With SAMPLED set, it stops before its work and after it. */
static void stop_for_sampler(void)
{
	if (getenv("SAMPLED"))
		raise(SIGSTOP);
}

/* Stops after one send. Then it makes COUNT more, and destroys its queues. */
static void brief(void)
{
	struct link *link = connected(IBV_QPT_RC, 0);

	send_one(link, 1);
	stop_for_sampler();
	for (long i = 0; i < count; i++)
		send_one(link, 1);
	link_free(link);
}

/* Makes COUNT connections, one after another, and sends once on each. */
static void grow(void)
{
	for (long i = 0; i < count; i++)
		send_one(connected(IBV_QPT_RC, 0), 1);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} programs[] = {
		{ "opcodes", opcodes }, { "stream", stream },
		{ "threads", threads }, { "refuse", refuse },
		{ "clean", clean },	{ "stale-key", stale_key },
		{ "family", family },	{ "one", one },
		{ "stuck", stuck },	{ "flood", flood },
		{ "strict", strict },	{ "bind", bind_window },
		{ "trickle", trickle }, { "locked", locked },
		{ "crowd", crowd },	{ "size", size },
		{ "burst", burst },	{ "brief", brief },
		{ "grow", grow },
	};

	count = argc > 2 ? atol(argv[2]) : 0;
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(programs); i++) {
		if (strcmp(argv[1], programs[i].name))
			continue;
		alarm(300);
		if (programs[i].run == locked) {
			must(ibv_get_device_list(
				NULL)); /* it loads the providers */
			first_kib = status_kib("VmSize:");
			if (count == 1)
				lock_all(first_kib);
		}
		open_all();
		stop_for_sampler();
		programs[i].run();
		stop_for_sampler();
		return 0;
	}
	errx(2, "usage: traffic NAME [COUNT]");
}
