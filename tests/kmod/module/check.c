// SPDX-License-Identifier: GPL-2.0
/* Running a case: its threads, its report, and releasing what it made. */
#include <linux/kthread.h>
#include <linux/prandom.h>

#include "vt.h"

#define REPORT_SIZE SZ_64K
#define VERDICT_SIZE 256

struct vt_thread {
	void (*function)(void *arg);
	void *arg;
	struct completion done;
	bool stopping;
};

struct deferred {
	struct list_head node;
	int (*release)(void *object);
	void *object;
	bool last;
};

static struct {
	char *report;
	size_t length;
	char context[128];
	const char *lacking;
	bool failed;
	struct rnd_state random;
	struct list_head deferred; /* newest first */
} run;

/* Guards run: a case's threads share it. */
static DEFINE_MUTEX(lock);

void vt_note(const char *fmt, ...)
{
	struct va_format vaf = { .fmt = fmt };
	va_list args;

	va_start(args, fmt);
	vaf.va = &args;
	mutex_lock(&lock);
	run.length += scnprintf(run.report + run.length,
				REPORT_SIZE - VERDICT_SIZE - run.length,
				"# %pV\n", &vaf);
	mutex_unlock(&lock);
	va_end(args);
}

/* Says where in a sweep the case is, should a check fail. */
void vt_context(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(run.context, sizeof(run.context), fmt, args);
	va_end(args);
}

static void __noreturn end_thread(void)
{
	struct vt_thread *thread = kthread_data(current);

	kthread_complete_and_exit(&thread->done, 0);
}

void __vt_fail(const char *file, int line, const char *fmt, ...)
{
	struct va_format vaf = { .fmt = fmt };
	va_list args;

	va_start(args, fmt);
	vaf.va = &args;
	vt_note("%s.c:%d: %s%s%pV", file, line, run.context,
		run.context[0] ? ": " : "", &vaf);
	va_end(args);
	WRITE_ONCE(run.failed, true);
	end_thread();
}

/* Skips the case on a device that does not claim an optional feature. */
void vt_require(bool offered, const char *what)
{
	if (offered)
		return;
	run.lacking = what;
	end_thread();
}

void __vt_same(const char *file, int line, const u8 *got, const u8 *want,
	       size_t len)
{
	if (want ? !memcmp(got, want, len) : !memchr_inv(got, VT_BLANK, len))
		return;
	for (size_t i = 0; i < len; i++) {
		u8 byte = want ? want[i] : VT_BLANK;

		if (got[i] != byte)
			__vt_fail(file, line,
				  "byte %zu of %zu is %#x, wanted %#x", i, len,
				  got[i], byte);
	}
	__vt_fail(file, line, "the bytes changed while they were compared");
}

/* Sleeps, since an emulated device may need this CPU to make progress. */
void vt_pause(void)
{
	usleep_range(50, 200);
}

/* Gives something that must not happen the time to. */
void vt_settle(void)
{
	msleep(30);
}

u32 vt_random(u32 below)
{
	u32 value;

	mutex_lock(&lock);
	value = prandom_u32_state(&run.random);
	mutex_unlock(&lock);
	return reciprocal_scale(value, below);
}

/* The same seed gives the same bytes in either byte order. */
void vt_fill(void *data, size_t len)
{
	mutex_lock(&lock);
	for (size_t done = 0; done < len; done += sizeof(__le32)) {
		__le32 word = cpu_to_le32(prandom_u32_state(&run.random));

		memcpy(data + done, &word, min(len - done, sizeof(word)));
	}
	mutex_unlock(&lock);
}

static void defer(int (*release)(void *object), void *object, bool last)
{
	struct deferred *d = kmalloc(sizeof(*d), GFP_KERNEL | __GFP_NOFAIL);

	*d = (struct deferred){ .release = release,
				.object = object,
				.last = last };
	mutex_lock(&lock);
	list_add(&d->node, &run.deferred);
	mutex_unlock(&lock);
}

/* Objects are released newest first. A failed release fails the case. */
void vt_defer(int (*release)(void *object), void *object)
{
	defer(release, object, false);
}

/* For memory, which an older queue pair or thread may still be using. */
void vt_defer_last(int (*release)(void *object), void *object)
{
	defer(release, object, true);
}

static void release_one(struct deferred *d)
{
	int err = d->release(d->object);

	if (err) {
		vt_note("%ps failed: %d", d->release, err);
		WRITE_ONCE(run.failed, true);
	}
	kfree(d);
}

/* Takes @object's entry, or the newest one. */
static struct deferred *take(void *object)
{
	struct deferred *d, *found = NULL;

	mutex_lock(&lock);
	list_for_each_entry(d, &run.deferred, node) {
		if (!object || d->object == object) {
			list_del(&d->node);
			found = d;
			break;
		}
	}
	mutex_unlock(&lock);
	return found;
}

void vt_release(void *object)
{
	release_one(vt_ptr(take(object)));
}

/* Releases @object and all that came after it; with NULL, everything. */
void vt_release_since(void *object)
{
	struct deferred *d, *next;
	bool reached = false;
	LIST_HEAD(last);

	while (!reached && (d = take(NULL))) {
		reached = d->object == object;
		if (d->last)
			list_add_tail(&d->node, &last);
		else
			release_one(d);
		cond_resched();
	}
	list_for_each_entry_safe(d, next, &last, node)
		release_one(d);
}

static int free_memory(void *memory)
{
	kvfree(memory);
	return 0;
}

void *vt_alloc(size_t size)
{
	void *memory = vt_ptr(kvzalloc(size, GFP_KERNEL));

	vt_defer_last(free_memory, memory);
	return memory;
}

static int thread_main(void *data)
{
	struct vt_thread *thread = data;

	thread->function(thread->arg);
	end_thread();
}

static int launch(struct vt_thread *thread)
{
	init_completion(&thread->done);
	return PTR_ERR_OR_ZERO(
		kthread_run(thread_main, thread, KBUILD_MODNAME));
}

static int join_thread(void *data)
{
	struct vt_thread *thread = data;

	WRITE_ONCE(thread->stopping, true);
	wait_for_completion(&thread->done);
	return 0;
}

/* Releasing the thread asks it to stop, and waits until it has. */
struct vt_thread *vt_spawn(void (*function)(void *arg), void *arg)
{
	struct vt_thread *thread = vt_alloc(sizeof(*thread));

	thread->function = function;
	thread->arg = arg;
	vt_ok(launch(thread));
	vt_defer(join_thread, thread);
	return thread;
}

bool vt_stopping(void)
{
	struct vt_thread *thread = kthread_data(current);

	cond_resched();
	return READ_ONCE(thread->stopping);
}

static void run_case(void *function)
{
	((void (*)(void))function)();
}

/* Returns the report, for kvfree(), or NULL if the case could not start. */
char *vt_run(const char *name, void (*function)(void))
{
	struct vt_thread thread = { .function = run_case, .arg = function };

	memset(&run, 0, sizeof(run));
	INIT_LIST_HEAD(&run.deferred);
	prandom_seed_state(&run.random, vt.seed);
	/* The first values after a small seed are mostly zero bits. */
	for (int i = 0; i < 16; i++)
		prandom_u32_state(&run.random);
	run.report = kvmalloc(REPORT_SIZE, GFP_KERNEL);
	if (!run.report || launch(&thread)) {
		kvfree(run.report);
		return NULL;
	}

	/* A long case is no hung task. */
	while (!wait_for_completion_timeout(&thread.done, HZ))
		;
	vt_release_since(NULL);

	snprintf(run.report + run.length, VERDICT_SIZE, "%s - %s%s%s\n",
		 run.failed ? "not ok" : "ok", name,
		 run.lacking ? " # SKIP no " : "", run.lacking ?: "");
	return run.report;
}
