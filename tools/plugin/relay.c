// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "relay.h"

static void add_key(struct hns_line *line, const char *key)
{
	hns_add(line, " ");
	hns_add(line, key);
	hns_add(line, "=");
}

const char *hns_relay_write(struct hns_line *line,
			    const struct hns_event *event)
{
	hns_line_init(line);
	hns_add(line, " " HNS_RELAY_MARK);
	hns_add(line, hns_event_names[event->kind]);
	hns_put(line, "mainline", dec, event->mainline);
	hns_put(line, "cut", dec, event->cut);
	hns_put(line, "dev", text, event->dev);
	for (unsigned int i = 0; i < HNS_FIELD_COUNT; i++) {
		if (!(event->present >> i & 1))
			continue;
		add_key(line, hns_field_names[i]);
		hns_add_hex(line, event->field[i]);
	}
	for (unsigned int i = 0; i < HNS_ARRAYS; i++) {
		if (!event->count[i])
			continue;
		add_key(line, hns_array_names[i]);
		hns_add_words(line, event->words[i], event->count[i]);
	}
	return hns_line_text(line);
}

static void read_value(struct hns_event *event, const char *key, char *value)
{
	int field = hns_find_field(key);
	int array = field < 0 ? hns_find_array(key) : -1;

	if (field >= 0)
		hns_event_set(event, field, strtoull(value, NULL, 0));
	else if (!strcmp(key, "dev"))
		hns_event_set_dev(event, value, strlen(value));
	else if (!strcmp(key, "mainline"))
		event->mainline = *value == '1';
	else if (!strcmp(key, "cut"))
		event->cut = *value == '1';

	while (array >= 0 && value && event->count[array] < HNS_MAX_WORDS)
		event->words[array][event->count[array]++] =
			strtoul(strsep(&value, ","), NULL, 0);
}

bool hns_relay_read(struct hns_event *event, char *text)
{
	char *value;
	int kind;

	strsep(&text, "=");
	kind = text ? hns_find_event(strsep(&text, "\n ")) : -1;
	if (kind < 0)
		return false;
	hns_event_init(event, kind, false);
	while ((value = strsep(&text, "\n "))) {
		const char *key = strsep(&value, "=");

		if (value)
			read_value(event, key, value);
	}
	return true;
}
