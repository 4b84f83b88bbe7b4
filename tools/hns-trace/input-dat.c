// SPDX-License-Identifier: GPL-2.0
/* trace.dat files, through libtracecmd. */
#include <signal.h>
#include <unistd.h>

#include "input.h"
#include "salvage.h"
#include "stream.h"

/*
 * The library's own merge looks at every CPU for every record, and these
 * servers have 128. This one keeps the streams in a heap.
 */
static void sift_down(struct list *heap, size_t at)
{
	struct stream **streams = (struct stream **)heap->items;
	struct stream *stream = streams[at];

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		if (child + 1 < heap->count &&
		    streams[child + 1]->next->ts < streams[child]->next->ts)
			child++;
		if (stream->next->ts <= streams[child]->next->ts)
			break;
		streams[at] = streams[child];
	}
	streams[at] = stream;
}

/* A gap shows only at its end, and the other CPUs' events go on meanwhile. */
static void look_ahead(struct tracker *t, const struct stream *stream)
{
	if (stream->next && stream->next->missed_events)
		t->gap_ahead = MAX(t->gap_ahead, stream->next->ts);
}

static void merge(struct tracker *t, const struct formats *formats,
		  struct list *heap)
{
	struct tracecmd_input *source = NULL;

	for (size_t i = 0; i < heap->count; i++)
		look_ahead(t, heap->items[i]);
	for (size_t at = heap->count / 2; at--;)
		sift_down(heap, at);
	while (heap->count) {
		struct stream *stream = heap->items[0];

		if (!advance(t, stream->next->ts))
			break;
		if (track_record(t, formats, stream->next)) {
			t->several_buffers |= source &&
					      source != stream->buffer;
			source = stream->buffer;
		}
		t->damaged |= !stream_advance(stream);
		look_ahead(t, stream);
		if (!stream->next) {
			free(stream);
			heap->items[0] = heap->items[--heap->count];
		}
		if (heap->count > 1)
			sift_down(heap, 0);
	}
}

/* The library believes a page's own lengths, and follows them out of the file. */
static void on_fault(int number)
{
	static const char text[] =
		"hns-trace: crashed while reading the file, which is probably damaged\n";

	if (write(STDERR_FILENO, text, sizeof(text) - 1) > 0)
		_exit(EXIT_FAILURE);
	raise(number);
}

static void explain_faults(void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler,
				    .sa_flags = SA_RESETHAND };

	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
}

static void close_buffer(void *buffer)
{
	tracecmd_close(buffer);
}

void read_dat(struct tracker *t, int fd)
{
	const char *file = t->settings->file;
	struct list heap = {}, instances = {};
	struct tracecmd_input *top;
	struct dat_info info = {};
	struct formats formats;
	enum dat_state state = salvage(fd, &info);

	if (state == DAT_CUT_IN_HEADERS)
		errx(EXIT_FAILURE,
		     "%s: the file is truncated in its headers, before any event",
		     file);
	t->truncated = state == DAT_CUT;
	t->damaged = info.damaged;
	t->counter_clock = info.counter_clock;
	t->end = t->truncated ? 0 : info.saved;

	/* Mainline's print formats do not parse, and none is used here. */
	tracecmd_set_loglevel(TEP_LOG_NONE);
	fd = t->truncated ? info.copy : dup(fd);
	lseek(fd, 0, SEEK_SET);
	explain_faults(on_fault);
	top = tracecmd_open_fd(fd, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!top)
		errx(EXIT_FAILURE,
		     "%s: libtracecmd cannot read it: it is %s; 'trace-cmd dump -v' may say more",
		     file,
		     t->truncated ? "truncated" :
				    "damaged, or too new for this library");

	add_streams(&heap, top, info.page_size);
	for (int i = 0; i < tracecmd_buffer_instances(top); i++) {
		struct tracecmd_input *instance =
			tracecmd_buffer_instance_handle(top, i);

		t->truncated |= !instance;
		if (!instance)
			continue;
		list_append(&instances, instance);
		add_streams(&heap, instance, info.page_size);
	}
	formats_init(&formats, tracecmd_get_tep(top));
	merge(t, &formats, &heap);

	formats_free(&formats);
	list_clear(&heap, free_stream);
	list_clear(&instances, close_buffer);
	tracecmd_close(top);
	explain_faults(SIG_DFL);
}
