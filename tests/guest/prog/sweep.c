// SPDX-License-Identifier: GPL-2.0
/*
 * usage: sweep FAULT verbs
 *        sweep FAULT probe MODULE-FILE STEP
 *
 * Fail the first occasion in some work, then the second, and so on until the
 * work ends before the fault strikes. FAULT is the model's cmd-fail or
 * mbox-fail, or alloc for the kernel's fail-nth. Work that fails must succeed
 * when tried again, and leave the device holding no more than it did.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "setup.h"

#define BUF_SIZE (128 << 10)

struct work {
	const char *name;
	void (*prepare)(void);
	bool (*run)(void);
	void (*undo)(void);
};

static const char *fault;
static int nth_fd, module_fd;
static long struck_before;

static struct ibv_context *ctx;
static struct ibv_ah_attr address;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static void *buf;
static void *object;
static enum ibv_qp_state target;

/* The reply lasts until the next call. */
static const char *ask_model(const char *line)
{
	static char reply[1 << 14];
	int fd = open("/dev/vm/model0", O_RDWR);
	size_t len = 1;
	ssize_t n;

	must(fd >= 0 && dprintf(fd, "%s\n", line) > 0);
	reply[0] = '\n';
	do {
		n = read(fd, reply + len, sizeof(reply) - 1 - len);
		must(n > 0);
		len += n;
		reply[len] = 0;
		must(!strstr(reply, "\nerror:"));
	} while (!strstr(reply, "\nok\n"));
	close(fd);
	return reply;
}

/* The sum of the model's counters whose names begin so. */
static long model_count(const char *prefix)
{
	const char *at = ask_model("stats");
	bool found = false;
	long sum = 0;

	for (; at; at = strchr(at + 1, '\n')) {
		if (strncmp(at + 1, prefix, strlen(prefix)))
			continue;
		sum += atol(strchr(at, '=') + 1);
		found = true;
	}
	must(found);
	return sum;
}

static void arm(int n)
{
	char line[64];

	if (nth_fd) {
		must(write(nth_fd, line, sprintf(line, "%d", n)) > 0);
		return;
	}
	struck_before = model_count("faults_struck");
	snprintf(line, sizeof(line), "fault %s,nth=%d", fault, n);
	ask_model(line);
}

/* Returns whether the fault struck. */
static bool disarm(void)
{
	char left[16] = "";

	if (nth_fd) {
		/* A fault that the work left over can strike these copies. */
		bool hit = pread(nth_fd, left, sizeof(left) - 1, 0) > 0 &&
			   !atoi(left);

		must(write(nth_fd, "0", 1) == 1 || write(nth_fd, "0", 1) == 1);
		return hit;
	}
	ask_model("fault clear");
	return model_count("faults_struck") != struck_before;
}

static bool open_context(void)
{
	object = ibv_open_device(ctx->device);
	return object;
}

static void close_context(void)
{
	must(!ibv_close_device(object));
}

static bool make_pd(void)
{
	object = ibv_alloc_pd(ctx);
	return object;
}

static void free_pd(void)
{
	must(!ibv_dealloc_pd(object));
}

static bool make_ah(void)
{
	object = ibv_create_ah(pd, &address);
	return object;
}

static void free_ah(void)
{
	must(!ibv_destroy_ah(object));
}

static bool make_cq(void)
{
	object = ibv_create_cq(ctx, 256, NULL, NULL, 0);
	return object;
}

static void prepare_cq(void)
{
	must(make_cq());
}

static bool moderate_cq(void)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { 4, 10 } };

	return !ibv_modify_cq(object, &attr);
}

static void free_cq(void)
{
	must(!ibv_destroy_cq(object));
}

static bool make_mr(void)
{
	object = ibv_reg_mr(pd, buf, 8192, IBV_ACCESS_LOCAL_WRITE);
	return object;
}

static void prepare_mr(void)
{
	must(make_mr());
}

static bool rereg_mr(void)
{
	return !ibv_rereg_mr(object, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			     buf + 16384, 65536, 0);
}

static void free_mr(void)
{
	must(!ibv_dereg_mr(object));
}

static bool make_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { 64, 1 } };

	object = ibv_create_srq(pd, &init);
	return object;
}

static void prepare_srq(void)
{
	must(make_srq());
}

static bool limit_srq(void)
{
	struct ibv_srq_attr attr = { .srq_limit = 1 };

	return !ibv_modify_srq(object, &attr, IBV_SRQ_LIMIT);
}

static void free_srq(void)
{
	must(!ibv_destroy_srq(object));
}

static bool make_rc_qp(void)
{
	object = create_qp(pd, cq, NULL, IBV_QPT_RC);
	return object;
}

static bool make_ud_qp(void)
{
	object = create_qp(pd, cq, NULL, IBV_QPT_UD);
	return object;
}

static int move_self(enum ibv_qp_state state)
{
	struct ibv_qp *qp = object;

	return move_qp(qp, state, &address, qp->qp_num);
}

/* In the last state before the target. */
static void prepare_qp(void)
{
	enum ibv_qp_state state;

	must(make_rc_qp());
	for (state = IBV_QPS_INIT; state <= IBV_QPS_RTS && state != target;
	     state++)
		must(!move_self(state));
}

static bool modify_qp(void)
{
	return !move_self(target);
}

static void free_qp(void)
{
	must(!ibv_destroy_qp(object));
}

static bool cycle_kernel_objects(void)
{
	int fd = open("/sys/module/survive/parameters/run", O_WRONLY);
	bool done = fd >= 0 && write(fd, "objects", 7) == 7;

	close(fd);
	return done;
}

static bool has_device(void)
{
	return !access("/sys/class/infiniband/hns_0", F_OK);
}

static void unload(void)
{
	must(!syscall(SYS_delete_module, "hns_roce_hw_v2", 0));
	must(!has_device());
}

/* hns3 does not pass a failed probe on: the module loads, with no device. */
static bool load(void)
{
	if (syscall(SYS_finit_module, module_fd, "", 0))
		return false;
	if (has_device())
		return true;
	disarm();
	unload();
	return false;
}

static bool sweep(const struct work *work, int step, bool retry_each)
{
	long held = model_count("live_");
	int n, struck = 0, failed = 0;

	for (n = 1;; n += step) {
		bool done, hit;

		if (work->prepare)
			work->prepare();
		arm(n);
		done = work->run();
		hit = disarm();
		if (!done && !hit)
			err(1, "%s fails with no fault", work->name);
		if (!done && retry_each && !work->run())
			err(1, "%s fails again after fault %d", work->name, n);
		if ((done || retry_each) && work->undo)
			work->undo();
		if (model_count("live_") != held)
			errx(1, "%s leaks after fault %d", work->name, n);
		if (!hit)
			break;
		struck++;
		failed += !done;
	}
	printf("%s %s struck=%d failed=%d\n", fault, work->name, struck,
	       failed);
	return failed;
}

static int sweep_verbs(void)
{
	static const struct work verbs[] = {
		{ "open_device", NULL, open_context, close_context },
		{ "alloc_pd", NULL, make_pd, free_pd },
		{ "create_ah", NULL, make_ah, free_ah },
		{ "create_cq", NULL, make_cq, free_cq },
		{ "modify_cq", prepare_cq, moderate_cq, free_cq },
		{ "reg_mr", NULL, make_mr, free_mr },
		{ "rereg_mr", prepare_mr, rereg_mr, free_mr },
		{ "create_srq", NULL, make_srq, free_srq },
		{ "modify_srq", prepare_srq, limit_srq, free_srq },
		{ "create_rc_qp", NULL, make_rc_qp, free_qp },
		{ "create_ud_qp", NULL, make_ud_qp, free_qp },
		{ "kernel_objects", NULL, cycle_kernel_objects, NULL },
	};
	static const char *const moves[] = {
		[IBV_QPS_RESET] = "qp_to_reset", [IBV_QPS_INIT] = "qp_to_init",
		[IBV_QPS_RTR] = "qp_to_rtr",	 [IBV_QPS_RTS] = "qp_to_rts",
		[IBV_QPS_ERR] = "qp_to_error",
	};
	size_t i;

	ctx = open_device();
	address = own_address(ctx);
	pd = ibv_alloc_pd(ctx);
	cq = ibv_create_cq(ctx, 64, NULL, NULL, 0);
	buf = mmap(NULL, BUF_SIZE, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(pd && cq && buf != MAP_FAILED);
	memset(buf, 1, BUF_SIZE);

	for (i = 0; i < ARRAY_SIZE(verbs); i++)
		sweep(&verbs[i], 1, true);
	for (target = 0; target < ARRAY_SIZE(moves); target++) {
		struct work move = { moves[target], prepare_qp, modify_qp,
				     free_qp };

		if (move.name)
			sweep(&move, 1, true);
	}
	return 0;
}

int main(int argc, char **argv)
{
	/* Each round's probe is the last round's retry, up to its own fault. */
	static const struct work probe = { "probe", NULL, load, unload };

	setlinebuf(stdout);
	must(argc == 3 || argc == 5);
	fault = argv[1];
	if (!strcmp(fault, "alloc")) {
		nth_fd = open("/proc/self/fail-nth", O_RDWR);
		must(nth_fd > 0);
	}
	if (!strcmp(argv[2], "verbs"))
		return sweep_verbs();

	module_fd = open(argv[3], O_RDONLY);
	must(module_fd >= 0);
	return !sweep(&probe, atoi(argv[4]), false);
}
