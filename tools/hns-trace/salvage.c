// SPDX-License-Identifier: GPL-2.0
/*
 * libtracecmd refuses a truncated file: version 6 then promises data that is
 * not there, and version 7 has lost the index that it keeps at its end. Mend
 * the index in a temporary copy, and leave all the reading to the library.
 *
 * The layouts are those of trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5).
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "salvage.h"
#include "util.h"

#define MAGIC_SIZE 10
#define MIN_PAGE_SIZE 4096
#define SECTION_HEADER_SIZE 16
#define SECTION_COMPRESSED 1
#define TAG_SIZE sizeof("flyrecord")

/* Sections and options share their numbers. */
enum {
	ID_OPTIONS = 0,
	ID_DONE = 0,
	ID_CPUSTAT = 2,
	ID_BUFFER = 3,
	ID_STRINGS = 15
};

struct image {
	const uint8_t *bytes;
	uint64_t size, at;
	bool overrun; /* something was to be read past the end */
	bool big_endian;
	uint64_t page_size;
	int fd;
	FILE *copy;
	struct dat_info *info;
};

struct section {
	uint64_t header, start, end;
	unsigned int id, flags;
};

static bool skip(struct image *in, uint64_t count)
{
	in->overrun |= in->at > in->size || count > in->size - in->at;
	in->at = in->overrun ? in->size : in->at + count;
	return !in->overrun;
}

static void seek(struct image *in, uint64_t at)
{
	in->at = at;
	in->overrun = false;
}

static uint64_t get(struct image *in, unsigned int size)
{
	uint64_t value = 0;

	if (!skip(in, size))
		return 0;
	for (unsigned int i = 0; i < size; i++)
		value = value << 8 |
			in->bytes[in->at - (in->big_endian ? size - i : i + 1)];
	return value;
}

static void skip_string(struct image *in)
{
	while (get(in, 1))
		;
}

static bool take_tag(struct image *in, const char *tag)
{
	if (in->overrun || in->at + TAG_SIZE > in->size ||
	    memcmp(in->bytes + in->at, tag, TAG_SIZE))
		return false;
	return skip(in, TAG_SIZE);
}

/* Moves to @at in the copy, which is made on first use. */
static void write_at(struct image *in, uint64_t at)
{
	if (!in->copy) {
		off_t done = 0;

		in->copy = tmpfile();
		while (in->copy && done < in->size)
			if (sendfile(fileno(in->copy), in->fd, &done,
				     in->size - done) <= 0)
				break;
		if (done < in->size)
			err(EXIT_FAILURE,
			    "cannot copy the truncated file to " P_tmpdir);
	}
	fseeko(in->copy, at, SEEK_SET);
}

static void put(struct image *in, unsigned int size, uint64_t value)
{
	for (unsigned int i = 0; i < size; i++)
		putc(value >> 8 * (in->big_endian ? size - 1 - i : i),
		     in->copy);
}

/* Fills in a number that was not known, and returns to the same place. */
static void patch(struct image *in, uint64_t at, unsigned int size,
		  uint64_t value)
{
	off_t back = in->copy ? ftello(in->copy) : 0;

	write_at(in, at);
	put(in, size, value);
	write_at(in, back);
}

/* A CPU's statistics say what time it was when the recording was saved. */
static void read_cpu_stats(struct image *in, uint64_t start, uint64_t end)
{
	char *text =
		must(strndup((const char *)in->bytes + start, end - start));
	const char *now = strstr(text, "now ts:");
	uint64_t seconds, micro;

	if (now &&
	    sscanf(now, "now ts: %" SCNu64 ".%" SCNu64, &seconds, &micro) == 2)
		in->info->saved = seconds * NSEC_PER_SEC + micro * 1000;
	else if (now)
		in->info->counter_clock = true;
	free(text);
}

/* Passes one option, and gives its number and where its data starts. */
static unsigned int next_option(struct image *in, uint64_t *start)
{
	unsigned int id = get(in, 2);

	*start = in->at + 4;
	if (id == ID_DONE || !skip(in, get(in, 4)))
		return ID_DONE;
	if (id == ID_CPUSTAT)
		read_cpu_stats(in, *start, in->at);
	return id;
}

static void skip_formats(struct image *in)
{
	for (uint32_t n = get(in, 4); n && !in->overrun; n--)
		skip(in, get(in, 8));
}

/* Shortens each CPU's data to the whole pages that the file still has. */
static void mend_v6_buffer(struct image *in, uint32_t cpus)
{
	if (!take_tag(in, "flyrecord"))
		return;
	for (; cpus && !in->overrun; cpus--) {
		uint64_t offset = get(in, 8), size = get(in, 8);
		uint64_t left = in->size - MIN(offset, in->size);

		if (size > left)
			patch(in, in->at - 8, 8, left - left % in->page_size);
	}
}

static enum dat_state mend_v6(struct image *in)
{
	uint32_t cpus;

	for (int i = 0; i < 2; i++) { /* header_page, header_event */
		skip_string(in);
		skip(in, get(in, 8));
	}
	skip_formats(in);
	for (uint32_t n = get(in, 4); n && !in->overrun; n--) {
		skip_string(in);
		skip_formats(in);
	}
	skip(in, get(in, 4)); /* kallsyms */
	skip(in, get(in, 4)); /* printk formats */
	skip(in, get(in, 8)); /* command names */
	cpus = get(in, 4);

	for (bool more = take_tag(in, "options  "); more;) {
		uint64_t start, next;
		unsigned int id = next_option(in, &start);

		more = id != ID_DONE;
		if (id != ID_BUFFER)
			continue;
		next = in->at;
		seek(in, start);
		seek(in, get(in, 8));
		mend_v6_buffer(in, cpus);
		if (in->overrun || in->at + TAG_SIZE > in->size)
			write_at(in, 0); /* a whole instance is gone */
		seek(in, next);
	}
	if (in->overrun || in->at + TAG_SIZE > in->size)
		return DAT_CUT_IN_HEADERS;
	mend_v6_buffer(in, cpus);
	if (in->overrun)
		return DAT_CUT_IN_HEADERS;
	return in->copy ? DAT_CUT : DAT_WHOLE;
}

/* Returns false at the end. in->overrun then says that the section is cut. */
static bool next_section(struct image *in, struct section *section)
{
	uint64_t size;

	section->header = in->at;
	section->id = get(in, 2);
	section->flags = get(in, 2);
	skip(in, 4);
	size = get(in, 8);
	section->start = in->at;
	if (in->overrun)
		return false;
	skip(in, size);
	section->end = in->at;
	return true;
}

/* A CPU's compressed data is a count of chunks, and then the chunks. */
static uint64_t compressed_cpu_end(struct image *in, uint64_t start)
{
	uint64_t end = start + 4;
	uint32_t promised, found;

	seek(in, start);
	promised = get(in, 4);
	for (found = 0; found < promised; found++) {
		if (!skip(in, get(in, 4) + 4)) {
			patch(in, start, 4, found);
			break;
		}
		end = in->at;
	}
	return found ? end : start;
}

/* Plain pages have no marker between CPUs, but their time starts again. */
static uint64_t plain_cpu_end(struct image *in, uint64_t start, uint64_t limit)
{
	uint64_t end, last = 0;

	for (end = start; end + in->page_size <= limit; end += in->page_size) {
		uint64_t time;

		seek(in, end);
		time = get(in, 8);
		if (time < last)
			break;
		last = time;
	}
	return end;
}

/* Writes the option that says where each CPU's part of @data lies. */
static void describe_buffer(struct image *in, const struct section *data,
			    bool top)
{
	uint64_t option = ftello(in->copy), count, start, end;
	uint32_t cpus = 0;

	put(in, 2, ID_BUFFER);
	put(in, 4, 0);
	put(in, 8, data->header);
	fprintf(in->copy, "%s%clocal%c", top ? "" : "salvaged", 0, 0);
	put(in, 4, in->page_size);
	count = ftello(in->copy);
	put(in, 4, 0);

	seek(in, data->start);
	for (end = data->start; !in->overrun; cpus++) {
		start = roundup(end, in->page_size);
		if (start >= data->end)
			break;
		end = data->flags & SECTION_COMPRESSED ?
			      compressed_cpu_end(in, start) :
			      plain_cpu_end(in, start, data->end);
		if (end == start)
			break;
		put(in, 4, cpus);
		put(in, 8, start);
		put(in, 8, end - start);
	}
	patch(in, count, 4, cpus);
	patch(in, option + 2, 4, ftello(in->copy) - option - 6);
}

/* No chunk is empty. The library takes zeros for that, and loses the rest. */
static bool chunks_are_zeroed(struct image in, uint64_t start)
{
	seek(&in, start);
	for (uint32_t n = get(&in, 4); n && !in.overrun; n--) {
		uint32_t size = get(&in, 4);

		if (skip(&in, size + UINT64_C(4)) && !size)
			return true;
	}
	return false;
}

/* Looks at what describe_buffer() would write, starting at @start. */
static void inspect_buffer(struct image in, uint64_t start)
{
	struct image header = in;
	struct section data;
	uint64_t page_size;

	seek(&in, start);
	seek(&header, get(&in, 8));
	skip_string(&in); /* its name and its clock */
	skip_string(&in);
	page_size = get(&in, 4);
	in.info->page_size = MAX(in.info->page_size, page_size);
	if (!next_section(&header, &data) || !(data.flags & SECTION_COMPRESSED))
		return;
	for (uint32_t cpus = get(&in, 4); cpus && skip(&in, 4); cpus--) {
		uint64_t offset = get(&in, 8);

		if (get(&in, 8) && chunks_are_zeroed(in, offset))
			in.info->damaged = true;
	}
}

static enum dat_state mend_v7(struct image *in)
{
	uint64_t link = 0, unlisted = 0, first_data = 0, data;
	struct section section;
	bool ended = false;
	unsigned int id;

	skip_string(in); /* the compression's name and version */
	skip_string(in);
	skip(in, 8);
	while (in->at < in->size && next_section(in, &section)) {
		if (section.id == ID_BUFFER && !first_data)
			first_data = section.header;
		if (in->overrun)
			break;
		ended = section.id == ID_STRINGS;
		if (section.id != ID_OPTIONS)
			continue;
		link = section.end - 8; /* to the next options */
		unlisted = section.end;
		for (seek(in, section.start); (id = next_option(in, &data));)
			if (id == ID_BUFFER)
				inspect_buffer(*in, data);
		seek(in, section.end);
	}
	if (ended && !in->overrun)
		return DAT_WHOLE;
	if (!link || !first_data)
		return DAT_CUT_IN_HEADERS;

	/* Chain on one more section of options, for the data that none lists. */
	write_at(in, in->size);
	put(in, 8, ID_OPTIONS); /* with no flags and no description */
	put(in, 8, 0);
	for (seek(in, unlisted); next_section(in, &section);
	     seek(in, section.end))
		if (section.id == ID_BUFFER)
			describe_buffer(in, &section,
					section.header == first_data);
	put(in, 2, ID_DONE);
	put(in, 4, 8);
	put(in, 8, 0);
	patch(in, in->size + 8, 8,
	      ftello(in->copy) - in->size - SECTION_HEADER_SIZE);
	patch(in, link, 8, in->size);
	return DAT_CUT;
}

enum dat_state salvage(int fd, struct dat_info *info)
{
	struct image in = { .fd = fd,
			    .size = lseek(fd, 0, SEEK_END),
			    .info = info };
	enum dat_state state = DAT_WHOLE;
	void *map = mmap(NULL, in.size, PROT_READ, MAP_PRIVATE, fd, 0);
	unsigned int version;

	if (map == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map the file");
	in.bytes = map;
	skip(&in, MAGIC_SIZE);
	version = get(&in, 1);
	skip_string(&in);
	in.big_endian = get(&in, 1);
	skip(&in, 1);
	in.page_size = get(&in, 4);
	info->page_size = MAX(in.page_size, MIN_PAGE_SIZE);

	/* What is neither whole nor known here is for the library to judge. */
	if (in.overrun)
		state = DAT_CUT_IN_HEADERS;
	else if (version == '6' && in.page_size)
		state = mend_v6(&in);
	else if (version == '7' && in.page_size)
		state = mend_v7(&in);

	if (state == DAT_CUT) {
		info->copy = dup(fileno(in.copy));
		if (info->copy < 0 || fflush(in.copy) || ferror(in.copy))
			err(EXIT_FAILURE,
			    "cannot mend the truncated file in " P_tmpdir);
	}
	if (in.copy)
		fclose(in.copy);
	munmap(map, in.size);
	return state;
}
