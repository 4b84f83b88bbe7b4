// SPDX-License-Identifier: GPL-2.0
#include "cmdq.h"
#include "dev.h"
#include "hw/port.h"
#include "stats.h"

/* In the firmware's order. Monitoring tools know them by these names. */
static const struct rdma_stat_desc hr_counters[] = {
	{ .name = "rx_rc_pkt" },
	{ .name = "rx_uc_pkt" },
	{ .name = "rx_ud_pkt" },
	{ .name = "rx_xrc_pkt" },
	{ .name = "rx_pkt" },
	{ .name = "rx_err_pkt" },
	{ .name = "rx_cnp_pkt" },
	{ .name = "tx_rc_pkt" },
	{ .name = "tx_uc_pkt" },
	{ .name = "tx_ud_pkt" },
	{ .name = "tx_xrc_pkt" },
	{ .name = "tx_pkt" },
	{ .name = "tx_err_pkt" },
	{ .name = "tx_cnp_pkt" },
	{ .name = "trp_get_mpt_err_pkt" },
	{ .name = "trp_get_irrl_err_pkt" },
	{ .name = "ecn_doorbell" },
	{ .name = "rx_buffer" },
	{ .name = "trp_rx_sof" },
	{ .name = "cq_cqe" },
	{ .name = "cq_poe" },
	{ .name = "cq_notify" },
};

#define HR_COUNTER_CMDS \
	DIV_ROUND_UP(ARRAY_SIZE(hr_counters), HR_COUNTERS_PER_CMD)

static struct rdma_hw_stats *hr_alloc_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(hr_counters, ARRAY_SIZE(hr_counters),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static u64 hr_counter(const struct hr_cmd *cmd, unsigned int place)
{
	if (place == 0)
		return hr_get(cmd, HR_COUNTER0);
	return place == 1 ? hr_get(cmd, HR_COUNTER1) : hr_get(cmd, HR_COUNTER2);
}

static int hr_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
			u32 port, int index)
{
	struct hr_cmd cmds[HR_COUNTER_CMDS];
	const struct hr_cmd *last = &cmds[HR_COUNTER_CMDS - 1];
	unsigned int i;
	int err;

	hr_cmd_init_read(cmds, HR_COUNTER_CMDS, HR_CMD_QUERY_COUNTERS);
	err = hr_cmd_exec(to_hr_dev(ibdev), cmds, HR_COUNTER_CMDS);
	if (err)
		return err;

	for (i = 0; i < ARRAY_SIZE(hr_counters); i++) {
		const struct hr_cmd *cmd = &cmds[i / HR_COUNTERS_PER_CMD];

		/* Firmware with fewer counters ends the chain early. */
		if (cmd != last &&
		    !(le16_to_cpu(cmd->flags) & HR_CMD_FLAG_NEXT))
			break;
		stats->value[i] = hr_counter(cmd, i % HR_COUNTERS_PER_CMD);
	}
	return i;
}

const struct ib_device_ops hr_stats_ops = {
	.alloc_hw_port_stats = hr_alloc_stats,
	.get_hw_stats = hr_get_stats,
};
