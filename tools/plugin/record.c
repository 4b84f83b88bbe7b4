// SPDX-License-Identifier: GPL-2.0
/*
 * tep_read_number() costs two calls for each word, which would be most of the
 * time spent on a WQE. The byte order is asked for once here instead.
 */
#include <byteswap.h>
#include <stdlib.h>
#include <sys/param.h>

#include "record.h"

struct place {
	unsigned int offset, size;
	unsigned int flags; /* enum tep_format_flags */
	unsigned int to; /* which field or array of the event */
};

struct hns_format {
	enum hns_event_kind kind;
	bool mainline, swap;
	unsigned int scalars, arrays;
	struct place dev;
	struct place scalar[HNS_FIELD_COUNT], array[HNS_ARRAYS];
};

static void add_field(struct hns_format *format,
		      const struct tep_format_field *field)
{
	struct place place = { field->offset, field->size, field->flags };
	bool is_array = field->flags & TEP_FIELD_IS_ARRAY;
	int to = is_array ? hns_find_array(field->name) :
			    hns_find_field(field->name);

	place.to = to;
	if (field->offset < 0 || field->size <= 0)
		return;
	if (field->flags & TEP_FIELD_IS_DYNAMIC && field->size != 4)
		return;
	if (!strcmp(field->name, "dev") || !strcmp(field->name, "dev_name"))
		format->dev = place;
	else if (to >= 0 && is_array && format->arrays < HNS_ARRAYS)
		format->array[format->arrays++] = place;
	else if (to >= 0 && !is_array && format->scalars < HNS_FIELD_COUNT &&
		 field->size <= 8 && powerof2(field->size))
		format->scalar[format->scalars++] = place;
}

struct hns_format *hns_format_new(struct tep_event *event)
{
	bool mainline = !strcmp(event->system, HNS_MAINLINE_SYSTEM);
	int kind = hns_find_event(event->name);
	struct hns_format *format;

	if (kind < 0 || (!mainline && strcmp(event->system, HNS_SYSTEM)))
		return NULL;
	format = calloc(1, sizeof(*format));
	if (!format)
		return NULL;
	format->kind = kind;
	format->mainline = mainline;
	format->swap = tep_is_file_bigendian(event->tep) !=
		       (BYTE_ORDER == BIG_ENDIAN);
	for (struct tep_format_field *f = event->format.fields; f; f = f->next)
		add_field(format, f);
	return format;
}

static inline uint64_t read_number(const void *from, unsigned int size,
				   bool swap)
{
	uint16_t half;
	uint32_t word;
	uint64_t wide;

	switch (size) {
	case 1:
		return *(const uint8_t *)from;
	case 2:
		memcpy(&half, from, 2);
		return swap ? bswap_16(half) : half;
	case 4:
		memcpy(&word, from, 4);
		return swap ? bswap_32(word) : word;
	default:
		memcpy(&wide, from, 8);
		return swap ? bswap_64(wide) : wide;
	}
}

static void read_scalars(struct hns_event *event,
			 const struct hns_format *format,
			 const struct tep_record *record)
{
	for (unsigned int i = 0; i < format->scalars; i++) {
		const struct place *place = &format->scalar[i];
		uint64_t value, sign;

		if (place->offset + place->size > (unsigned int)record->size) {
			event->cut = true;
			continue;
		}
		value = read_number(record->data + place->offset, place->size,
				    format->swap);
		if (place->flags & TEP_FIELD_IS_SIGNED) {
			sign = UINT64_C(1) << (8 * place->size - 1);
			value = (value ^ sign) - sign;
		}
		hns_event_set(event, place->to, value);
	}
}

/* Returns the part of an array that the record has, and its size in bytes. */
static const void *locate(struct hns_event *event, const struct place *place,
			  bool swap, const struct tep_record *record,
			  unsigned int *size)
{
	unsigned int offset = place->offset, end = record->size;

	*size = place->size;
	if (place->flags & TEP_FIELD_IS_DYNAMIC && offset + 4 <= end) {
		uint32_t where = read_number(record->data + offset, 4, swap);

		offset = place->flags & TEP_FIELD_IS_RELATIVE ? offset + 4 : 0;
		offset += where & 0xffff;
		*size = where >> 16;
	}
	if (*size && offset + *size > end) {
		event->cut = true;
		*size = end - MIN(offset, end);
	}
	return record->data + MIN(offset, end);
}

static void read_array(struct hns_event *event, const struct place *place,
		       bool swap, const struct tep_record *record)
{
	uint32_t *words = event->words[place->to];
	unsigned int size, count;
	const void *from = locate(event, place, swap, record, &size);

	count = MIN(size / 4,
		    place->to <= HNS_SGE ? HNS_MAX_WORDS : HNS_GID_WORDS);

	/* A fixed array is longer than its descriptor, and its tail is stale. */
	if (place->to == HNS_DESC && hns_has(event, len)) {
		event->cut |= event->len > count;
		count = MIN(count, event->len);
	}
	memcpy(words, from, 4 * count);
	for (unsigned int i = 0; swap && i < count; i++)
		words[i] = bswap_32(words[i]);
	event->count[place->to] = count;
}

void hns_read_record(struct hns_event *event, const struct hns_format *format,
		     const struct tep_record *record)
{
	const char *dev;
	unsigned int size;

	hns_event_init(event, format->kind, format->mainline);
	event->time = record->ts;
	read_scalars(event, format, record);
	for (unsigned int i = 0; i < format->arrays; i++)
		read_array(event, &format->array[i], format->swap, record);
	dev = locate(event, &format->dev, format->swap, record, &size);
	hns_event_set_dev(event, dev, size);
}
