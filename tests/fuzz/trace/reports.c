// SPDX-License-Identifier: GPL-2.0
/*
 * Any sequence of events, for each report on a file. This file takes the place
 * of hns-trace's reader. Numbers are small, so that events meet each other.
 */
#include "../../../tools/hns-trace/input.h"
#include "../../../tools/hns-trace/report.h"
#include "check.h"

static const uint8_t *input;
static size_t left;

static uint8_t take(void)
{
	if (!left)
		return 0;
	left--;
	return *input++;
}

/* Each event is the one before it with a few changes. */
static void change(struct hns_event *event)
{
	uint8_t what = take(), value = take();
	unsigned int array = what % HNS_ARRAYS;

	if (what < HNS_FIELD_COUNT)
		hns_event_set(event, what,
			      value < 0xf0 ? value : (int8_t)value);
	else if (what < 0x80)
		event->words[HNS_DESC][(what - 0x40) / 4 % 16] ^=
			(uint32_t)value << 8 * (what % 4);
	else if (what < 0xc0)
		event->words[array][what / 8 % 4] = value;
	else if (what < 0xf0)
		event->count[array] = array <= HNS_SGE ? 2 * value : value % 5;
	else
		hns_event_set_dev(
			event, value & 1 ? "0000:7d:00.0" : "0000:7d:00.1", 12);
}

void read_trace(struct tracker *t)
{
	static struct hns_event event;

	memset(&event, 0, sizeof(event));
	hns_event_set_dev(&event, "0000:7d:00.0", 12);
	event.count[HNS_DESC] = HNS_WQE_WORDS;
	event.count[HNS_DGID] = 4;
	event.count[HNS_SGID] = 4;
	do {
		uint8_t kind = take();

		for (int n = kind >> 5; n; n--)
			change(&event);
		event.time += 1000;
		kind %= 32;
		if (kind == 31)
			track_gap(t, event.time, event.id);
		else if (kind == 30)
			event.mainline = !event.mainline;
		else if (kind == 29)
			event.seq = ++event.idx;
		event.kind = kind % HNS_EVENT_KINDS;
		if (kind < 29)
			track_event(t, &event);
	} while (left);
	t->end = event.time;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	return !freopen("/dev/null", "w", stdout);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int (*const reports[])(const struct settings *) = {
		run_summary, run_errors, run_pending, run_latency, run_export,
	};
	struct settings settings = { .file = "fuzz" };

	if (size < 2)
		return 0;
	settings.json = data[1] & 1;
	settings.limit = data[1] & 2 ? 1 : UINT64_MAX;
	settings.since = data[1] & 4 ? 5000 : 0;
	settings.ops = data[1] & 8 ? UINT64_C(1) << OP_RECV | 1 : 0;
	settings.decode.raw = data[1] & 0x10;
	settings.decode.data = data[1] & 0x10;
	if (data[1] & 0x20)
		hns_qpns_add(&settings.qpns, "1");
	input = data + 2;
	left = size - 2;
	assert(!reports[data[0] % ARRAY_SIZE(reports)](&settings));
	return 0;
}
