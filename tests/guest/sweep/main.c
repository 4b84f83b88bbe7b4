// SPDX-License-Identifier: GPL-2.0
/*
 * usage: sweep FAULT verbs|xrc-recv-qp
 *        sweep FAULT probe MODULE-FILE
 *
 * Fail the first occasion in some work, then the second, and so on until the
 * work ends before the fault strikes. FAULT is the model's cmd-fail or
 * mbox-fail, or alloc for the kernel's fail-nth. Work that fails must succeed
 * when tried again, and leave the device holding no more than it did.
 */
#include <fcntl.h>
#include <sys/syscall.h>

#include "../../lib/verbs/setup.h"
#include "sweep.h"

#define ROUND_SECONDS 300

static const char *fault;
static int nth_fd, module_fd;
static long struck_before;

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

void sweep(const struct work *work, bool retry_each)
{
	long held = model_count("live_");
	int n, struck = 0, failed = 0;

	for (n = 1;; n++) {
		bool done, hit;

		alarm(ROUND_SECONDS);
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
}

int main(int argc, char **argv)
{
	/* Each round's probe is the last round's retry, up to its own fault. */
	static const struct work probe = { "probe", NULL, load, unload };

	setlinebuf(stdout);
	must(argc == 3 || argc == 4);
	fault = argv[1];
	if (!strcmp(fault, "alloc")) {
		nth_fd = open("/proc/self/fail-nth", O_RDWR);
		must(nth_fd > 0);
	}
	if (!strcmp(argv[2], "verbs")) {
		sweep_verbs();
		return 0;
	}
	if (!strcmp(argv[2], "xrc-recv-qp")) {
		sweep_xrc_recv_qp();
		return 0;
	}

	module_fd = open(argv[3], O_RDONLY);
	must(module_fd >= 0);
	sweep(&probe, false);
	return 0;
}
