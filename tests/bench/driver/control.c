// SPDX-License-Identifier: GPL-2.0
/*
 * The instructions that a guest with one CPU spends, in all, on a program's
 * set-up verbs. Prints "# NAME INSTRUCTIONS COUNT" lines, as cases.c does.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GIB 0x40000000UL
#define HUGE_PAGE (2UL << 20)
#define MAX_QPS 1000

static const char *probe;
static struct ibv_pd *pd;
static int counter;

static unsigned long long instructions(void)
{
	unsigned long long value;

	if (read(counter, &value, sizeof(value)) != sizeof(value))
		err(1, "reading the instruction counter");
	return value;
}

static void sample(const char *name)
{
	char command[256];

	snprintf(command, sizeof(command), "%s %s", probe, name);
	if (system(command))
		errx(1, "%s failed", command);
}

static unsigned long long begin(const char *name)
{
	sample(name);
	return instructions();
}

static void end(const char *name, unsigned long long start, int count)
{
	printf("# %s %llu %d\n", name, instructions() - start, count);
	sample(name);
}

static void queue_pairs(const char *name, struct ibv_cq *cq, int count)
{
	static struct ibv_qp *qps[MAX_QPS];
	unsigned long long start = begin(name);

	for (int i = 0; i < count; i++) {
		struct ibv_qp_init_attr init = {
			.qp_type = IBV_QPT_RC,
			.send_cq = cq,
			.recv_cq = cq,
			.cap = { 128, 128, 1, 1 },
		};

		qps[i] = ibv_create_qp(pd, &init);
		if (!qps[i])
			err(1, "creating queue pair %d", i);
	}
	for (int i = 0; i < count; i++)
		if (ibv_destroy_qp(qps[i]))
			err(1, "destroying queue pair %d", i);
	end(name, start, count);
}

static void registration(const char *name, int advice)
{
	char *area = mmap(NULL, GIB + HUGE_PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *memory = area + -(uintptr_t)area % HUGE_PAGE;
	unsigned long long start;
	struct ibv_mr *mr;

	if (area == MAP_FAILED || madvise(memory, GIB, advice) ||
	    madvise(memory, GIB, MADV_POPULATE_WRITE))
		err(1, "mapping 1 GiB");

	start = begin(name);
	mr = ibv_reg_mr(pd, memory, GIB, IBV_ACCESS_LOCAL_WRITE);
	if (!mr || ibv_dereg_mr(mr))
		err(1, "registering 1 GiB");
	end(name, start, 1);
	munmap(area, GIB + HUGE_PAGE);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
	};
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context;
	struct ibv_cq *cq;

	if (argc != 2)
		errx(2, "usage: control PROBE");
	probe = argv[1];

	counter = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	if (counter < 0)
		err(1, "opening the instruction counter");

	context = devices && *devices ? ibv_open_device(*devices) : NULL;
	pd = context ? ibv_alloc_pd(context) : NULL;
	cq = pd ? ibv_create_cq(context, 256, NULL, NULL, 0) : NULL;
	if (!cq)
		err(1, "opening the device");

	for (int run = 0; run < 3; run++) {
		queue_pairs("user_qp_100", cq, 100);
		queue_pairs("user_qp_1000", cq, MAX_QPS);
	}
	registration("reg_small_pages", MADV_NOHUGEPAGE);
	for (int run = 0; run < 3; run++)
		registration("reg_huge_pages", MADV_HUGEPAGE);
	return 0;
}
