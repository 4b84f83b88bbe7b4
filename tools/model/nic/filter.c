// SPDX-License-Identifier: GPL-2.0
/* Which destination addresses the NIC receives. */
#include "nic.h"

#define TABLE_SIZE 1024

/* The answer, in the second byte of the first word. */
enum {
	DONE,
	ABSENT_OR_PRESENT,
	UNICAST_FULL,
	MULTICAST_FULL
};

#define ALL_UNICAST BIT(1)
#define ALL_MULTICAST BIT(2)
#define BROADCAST BIT(3)

static u8 table[TABLE_SIZE][MAC_LEN];
static size_t used;
static u32 promiscuous;

static u8 *find(const u8 *mac)
{
	for (size_t i = 0; i < used; i++)
		if (!memcmp(table[i], mac, MAC_LEN))
			return table[i];
	return NULL;
}

static void address_in(const struct cmd *cmd, u8 *mac)
{
	put_le32(mac, cmd->data[1]);
	put_le16(mac + 4, cmd->data[2]);
}

static enum cmd_status answer(struct cmd *cmd, u32 code)
{
	cmd->data[0] = (cmd->data[0] & ~0xff00U) | code << 8;
	return CMD_OK;
}

/* Reading looks an address up. */
enum cmd_status filter_add_command(struct cmd *cmd, unsigned int n)
{
	u8 mac[MAC_LEN];

	address_in(cmd, mac);
	if (cmd->flags & CMD_FLAG_READ)
		return answer(cmd, find(mac) ? DONE : ABSENT_OR_PRESENT);
	if (find(mac))
		return answer(cmd, ABSENT_OR_PRESENT);
	if (used == TABLE_SIZE)
		return answer(cmd, mac[0] & 1 ? MULTICAST_FULL : UNICAST_FULL);
	memcpy(table[used++], mac, MAC_LEN);
	return answer(cmd, DONE);
}

enum cmd_status filter_remove_command(struct cmd *cmd, unsigned int n)
{
	u8 mac[MAC_LEN], *entry;

	address_in(cmd, mac);
	entry = find(mac);
	if (!entry)
		return answer(cmd, ABSENT_OR_PRESENT);
	memmove(entry, table[--used], MAC_LEN);
	return answer(cmd, DONE);
}

enum cmd_status filter_promiscuous_command(struct cmd *cmd, unsigned int n)
{
	promiscuous = cmd->data[0];
	return CMD_OK;
}

bool filter_accepts(const u8 *destination)
{
	u32 kind = destination[0] & 1 ? ALL_MULTICAST : ALL_UNICAST;

	if (!memcmp(destination, "\xff\xff\xff\xff\xff\xff", MAC_LEN))
		kind = BROADCAST;
	return promiscuous & kind || find(destination);
}

void filter_reset(void)
{
	used = 0;
	promiscuous = 0;
}
