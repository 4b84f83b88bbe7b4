// SPDX-License-Identifier: GPL-2.0
/* Requests and bytes, in all and by queue pair number. */

#include "../report.h"
#include "caps.h"
#include "stats.h"

COUNTER(requests);
COUNTER(request_bytes);
COUNTER(receives);
COUNTER(receive_bytes);

/* Listed by the "stats" command from its first use on. */
struct tally {
	struct counter entries, bytes;
	char entries_name[24], bytes_name[24];
};

static struct tally sent[BIT(LOG_QPS)], received[BIT(LOG_QPS)];

u64 hw_counters[HW_COUNTERS];

static void add(struct tally *tally, u32 qpn, const char *what, u32 bytes)
{
	if (!tally->entries.name) {
		snprintf(tally->entries_name, sizeof(tally->entries_name),
			 "qp%u_%ss", qpn, what);
		snprintf(tally->bytes_name, sizeof(tally->bytes_name),
			 "qp%u_%s_bytes", qpn, what);
		tally->entries.name = tally->entries_name;
		tally->bytes.name = tally->bytes_name;
		counter_register(&tally->entries);
		counter_register(&tally->bytes);
	}
	tally->entries.value++;
	tally->bytes.value += bytes;
}

void stats_request(u32 qpn, u32 bytes)
{
	count(requests, 1);
	count(request_bytes, bytes);
	add(&sent[qpn], qpn, "request", bytes);
}

void stats_receive(u32 qpn, u32 bytes)
{
	count(receives, 1);
	count(receive_bytes, bytes);
	add(&received[qpn], qpn, "receive", bytes);
}
