// SPDX-License-Identifier: GPL-2.0
/*
 * What the control path costs, as "NAME INSTRUCTIONS" lines. Under --icount a
 * nanosecond of this thread's CPU time is one instruction, the kernel's and the
 * library's alike; time asleep, waiting for the device, is not counted.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "loop.h"

#define MOST_QPS 1000
#define GIB (1UL << 30)

static uint64_t mark;

/* Instructions since the last call. */
static uint64_t spent(void)
{
	uint64_t before = mark;
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	mark = now.tv_sec * 1000000000UL + now.tv_nsec;
	return mark - before;
}

static void queue_pairs(struct loop *loop, int count)
{
	static struct ibv_qp *qps[MOST_QPS];
	uint64_t create, connect, destroy;
	int i;

	spent();
	for (i = 0; i < count; i++) {
		loop_create(loop);
		qps[i] = loop->qp;
	}
	create = spent();
	for (i = 0; i < count; i++) {
		loop->qp = qps[i];
		SAME(loop_try_connect(loop), 0);
	}
	connect = spent();
	for (i = 0; i < count; i++)
		SAME(ibv_destroy_qp(qps[i]), 0);
	destroy = spent();

	printf("create a queue pair, of %d\t%lu\n", count, create / count);
	printf("connect it, of %d\t%lu\n", count, connect / count);
	printf("destroy it, of %d\t%lu\n", count, destroy / count);
}

static void region(struct loop *loop)
{
	uint8_t *memory = map_memory(GIB);
	uint64_t reg, dereg, at;
	struct ibv_mr *mr;

	for (at = 0; at < GIB; at += page_size())
		memory[at] = 1;

	spent();
	mr = ibv_reg_mr(loop->pd, memory, GIB, ALL_ACCESS);
	reg = spent();
	MUST(mr);
	SAME(ibv_dereg_mr(mr), 0);
	dereg = spent();
	printf("register 1 GiB\t%lu\nderegister it\t%lu\n", reg, dereg);
}

int main(void)
{
	struct loop loop;

	loop_open(&loop);
	queue_pairs(&loop, MOST_QPS / 10);
	queue_pairs(&loop, MOST_QPS);
	region(&loop);
	return 0;
}
