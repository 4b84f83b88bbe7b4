// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input.h"
#include "output.h"

#define DAT_MAGIC "\x17\x08\x44tracing"
#define COMMON_FIELDS_SIZE 8

#define PROGRESS_RECORDS 0x40000

static bool progress_shown;

static void show_progress(const struct tracker *t, uint64_t records,
			  uint64_t time)
{
	uint64_t span = elapsed(t->first, t->end);

	if (!isatty(STDERR_FILENO))
		return;
	fprintf(stderr, "\rRead %s events", show(AS_COUNT, records).text);
	if (t->events && span && time <= t->end)
		fprintf(stderr, " (%.0f%%)",
			100.0 * elapsed(t->first, time) / span);
	progress_shown = true;
}

void end_progress(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

bool advance(struct tracker *t, uint64_t time)
{
	static uint64_t records;

	if (t->settings->until && time > t->settings->until) {
		t->end = t->settings->until;
		return false;
	}
	if (++records % PROGRESS_RECORDS == 0)
		show_progress(t, records, time);
	t->end = MAX(t->end, time);
	return true;
}

void formats_init(struct formats *formats, struct tep_handle *tep)
{
	*formats = (struct formats){ tep };
	for (int i = 0; i < tep_get_events_count(tep); i++) {
		struct tep_event *event = tep_get_event(tep, i);
		struct hns_format *format = hns_format_new(event);

		if (format)
			map_set(&formats->by_id, event->id, format);
	}
}

void formats_free(struct formats *formats)
{
	map_clear(&formats->by_id, free);
}

bool track_record(struct tracker *t, const struct formats *formats,
		  struct tep_record *record)
{
	const struct hns_format *format;
	struct hns_event event;

	if (record->missed_events)
		track_gap(t, record->ts, MAX(record->missed_events, 0));
	if (record->size < COMMON_FIELDS_SIZE)
		return false;
	format = map_get(&formats->by_id, tep_data_type(formats->tep, record));
	if (!format)
		return false;
	hns_read_record(&event, format, record);
	track_event(t, &event);
	return true;
}

static bool starts_like(const char *head, ssize_t size, const char *magic)
{
	return !memcmp(head, magic, MIN(size, strlen(magic)));
}

static void read_file(struct tracker *t, const char *file)
{
	int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char head[sizeof(DAT_MAGIC)];
	struct stat status;
	ssize_t size;

	if (fd < 0 || fstat(fd, &status))
		err(EXIT_FAILURE, "%s", file);
	if (!S_ISREG(status.st_mode))
		errx(EXIT_FAILURE, "%s: not a regular file", file);
	size = pread(fd, head, sizeof(head), 0);
	if (size < 0)
		err(EXIT_FAILURE, "%s", file);
	if (!size)
		errx(EXIT_FAILURE, "%s: the file is empty", file);

	if (starts_like(head, size, DAT_MAGIC))
		read_dat(t, fd);
	else if (starts_like(head, size, "PERFILE2") ||
		 starts_like(head, size, "2ELIFREP"))
		read_perf(t);
	else
		errx(EXIT_FAILURE,
		     "%s: neither a trace.dat nor a perf.data file (unpack it if it is compressed; for text, try 'hns-trace decode')",
		     file);
	close(fd);
}

void read_trace(struct tracker *t)
{
	const struct settings *settings = t->settings;

	read_file(t, settings->file);
	end_progress();
	if (settings->until)
		t->end = MIN(t->end, settings->until);
	if (t->events)
		return;
	if (t->truncated)
		errx(EXIT_FAILURE,
		     "%s: the file is truncated before its first hns event",
		     settings->file);
	if (settings->until)
		errx(EXIT_FAILURE,
		     "%s: no hns events up to %s; --until takes the trace's own time stamps",
		     settings->file, show(AS_TIME, settings->until).text);
	errx(EXIT_FAILURE,
	     "%s: no hns events; record with 'trace-cmd record -e hns' (mainline's driver: -e hns_roce)",
	     settings->file);
}
