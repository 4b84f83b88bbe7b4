// SPDX-License-Identifier: GPL-2.0
/* The function's own addresses. */

#include "../dma.h"
#include "../report.h"
#include "address.h"
#include "caps.h"

#define ENTRY_SIZE 32
#define GIDS_PER_PAGE (HW_PAGE_SIZE / ENTRY_SIZE)
#define GIDS (GID_PAGES * GIDS_PER_PAGE)
#define DSCP_SHIFT 2

struct source {
	bool valid;
	u8 gid[GID_LEN];
	enum gid_type type;
	u8 mac[MAC_LEN]; /* this and the VLAN on HIP09 only */
	bool tagged;
	u16 vlan;
};

static struct {
	struct source sources[GIDS];
	u32 used; /* no entry from here on is valid */
	u64 pages[GID_PAGES];
	u8 mac[MAC_LEN];
} state;

void address_reset(void)
{
	memset(&state, 0, sizeof(state));
}

static void words_to_bytes(u8 *bytes, const u32 *words, size_t len)
{
	for (size_t i = 0; i < len; i++)
		bytes[i] = words[i / 4] >> i % 4 * 8;
}

static bool set_gid(u32 index, u32 limit, const u32 *gid, u32 type)
{
	struct source *source;

	if (index >= limit || type > GID_V2_IPV6) {
		complain("GID %u of type %u: no such entry or type", index,
			 type);
		return false;
	}
	source = &state.sources[index];
	source->valid = gid[0] || gid[1] || gid[2] || gid[3];
	source->type = type;
	words_to_bytes(source->gid, gid, GID_LEN);
	if (index >= state.used)
		state.used = index + 1;
	return true;
}

bool address_set_gid_hip08(struct cmd *cmd)
{
	return set_gid(cmd->data[0], GIDS_HIP08, cmd->data + 1, cmd->data[5]);
}

bool address_set_mac_hip08(struct cmd *cmd)
{
	if (cmd->data[0]) {
		complain("MAC %u: no such entry", cmd->data[0]);
		return false;
	}
	words_to_bytes(state.mac, cmd->data + 1, MAC_LEN);
	return true;
}

bool address_set_page_hip09(struct cmd *cmd)
{
	u64 addr = ((u64)cmd->data[1] << 32 | cmd->data[0]) << HW_PAGE_SHIFT;
	u32 index = cmd->data[2];

	if (index >= GID_PAGES) {
		complain("GID table page %u: no such page", index);
		return false;
	}
	if (cmd->flags & CMD_FLAG_READ) {
		cmd->data[0] = state.pages[index] >> HW_PAGE_SHIFT;
		cmd->data[1] = state.pages[index] >> HW_PAGE_SHIFT >> 32;
		return true;
	}
	if (!dma_mapped(addr, HW_PAGE_SIZE, true)) {
		complain("GID table page %u is not in guest memory", index);
		return false;
	}
	state.pages[index] = addr;
	return true;
}

/* The table lies in guest memory, so an entry needs its page. */
static bool write_entry(u32 index, const struct cmd *cmd)
{
	u64 page = state.pages[index / GIDS_PER_PAGE];
	u8 entry[ENTRY_SIZE] = { 0 };

	if (!page) {
		complain("GID %u has no page in its table", index);
		return false;
	}
	words_to_bytes(entry, cmd[0].data, GID_LEN + 4);
	words_to_bytes(entry + GID_LEN + 4, cmd[1].data, MAC_LEN);
	return dma_write(page + index % GIDS_PER_PAGE * ENTRY_SIZE, entry,
			 sizeof(entry), "GID table");
}

bool address_set_gid_hip09(struct cmd *cmd)
{
	u32 index = bits(cmd[1].data[2], 7, 0);
	struct source *source = &state.sources[index];
	u32 kind = cmd[0].data[4];

	if (!write_entry(index, cmd) ||
	    !set_gid(index, GIDS, cmd[0].data, bits(kind, 1, 0)))
		return false;
	source->tagged = bits(kind, 2, 2);
	source->vlan = bits(kind, 27, 16);
	words_to_bytes(source->mac, cmd[1].data, MAC_LEN);
	return true;
}

static const u8 *mac_of(const struct source *source)
{
	return model.hw == HIP08 ? state.mac : source->mac;
}

bool address_fill_route(struct route *route, u32 index, u8 tclass)
{
	const struct source *source;

	if (index >= GIDS || !state.sources[index].valid)
		return false;
	source = &state.sources[index];
	memcpy(route->sgid, source->gid, GID_LEN);
	memcpy(route->smac, mac_of(source), MAC_LEN);
	route->type = source->type;
	/* For RoCE v2 drivers give the DSCP alone. */
	route->tclass = source->type == GID_V1 ? tclass : tclass << DSCP_SHIFT;
	if (model.hw == HIP09) {
		route->tagged = source->tagged;
		route->vlan = source->vlan;
	}
	return true;
}

bool address_is_ours(const struct route *route)
{
	for (u32 i = 0; i < state.used; i++) {
		const struct source *source = &state.sources[i];

		if (source->valid && source->type == route->type &&
		    !memcmp(source->gid, route->dgid, GID_LEN) &&
		    !memcmp(mac_of(source), route->dmac, MAC_LEN) &&
		    (model.hw == HIP08 ||
		     route->vlan == (source->tagged ? source->vlan : 0)))
			return true;
	}
	return false;
}
