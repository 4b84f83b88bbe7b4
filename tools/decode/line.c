// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "line.h"

static const char digits[] = "0123456789abcdef";

void hns_add_dec(struct hns_line *line, uint64_t value)
{
	char *at = line->end + 1;

	for (uint64_t rest = value; rest >= 10; rest /= 10)
		at++;
	line->end = at;
	do {
		*--at = '0' + value % 10;
		value /= 10;
	} while (value);
}

void hns_add_hex(struct hns_line *line, uint64_t value)
{
	unsigned int count = (67 - __builtin_clzll(value | 1)) / 4;
	char *at = mempcpy(line->end, "0x", 2);

	line->end = at + count;
	for (; count--; value >>= 4)
		at[count] = digits[value & 0xf];
}

void hns_add_name(struct hns_line *line, const struct hns_names *names,
		  uint64_t value)
{
	const char *name = hns_name(names, value);

	if (name) {
		hns_add(line, name);
		return;
	}
	hns_add(line, "UNKNOWN(");
	hns_add_hex(line, value);
	hns_add(line, ")");
}

void hns_add_flags(struct hns_line *line, const struct hns_names *names,
		   uint64_t bits)
{
	for (unsigned int i = 0; i < names->count; i++) {
		const struct hns_name *flag = &names->list[i];

		if (!(bits & flag->value))
			continue;
		hns_add(line, flag->name);
		bits &= ~(uint64_t)flag->value;
		if (!bits)
			return;
		hns_add(line, "|");
	}
	hns_add_hex(line, bits);
}

void hns_add_words(struct hns_line *line, const uint32_t *words,
		   unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		if (i)
			hns_add(line, ",");
		hns_add_hex(line, words[i]);
	}
}

static void add_byte(struct hns_line *line, uint8_t byte)
{
	*line->end++ = digits[byte >> 4];
	*line->end++ = digits[byte & 0xf];
}

void hns_add_bytes(struct hns_line *line, const uint32_t *words,
		   unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		add_byte(line, hns_byte(words, i));
}

void hns_add_mac(struct hns_line *line, const uint8_t *mac)
{
	for (unsigned int i = 0; i < 6; i++) {
		if (i)
			hns_add(line, ":");
		add_byte(line, mac[i]);
	}
}

void hns_add_gid(struct hns_line *line, const uint8_t *gid)
{
	inet_ntop(AF_INET6, gid, line->end, INET6_ADDRSTRLEN);
	line->end += strlen(line->end);
}
