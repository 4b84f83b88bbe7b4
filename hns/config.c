// SPDX-License-Identifier: GPL-2.0
/* The settings that the firmware needs before it is given any memory. */
#include "cmdq.h"
#include "config.h"
#include "dev.h"

static int hr_set_globals(struct hr_dev *hdev)
{
	struct hr_cmd cmd;

	hr_cmd_init_write(&cmd, 1, HR_CMD_SET_GLOBALS);
	/* Erratum: HIP08's RNR timer is only right with a tick of 1 ns. */
	hr_put(&cmd, HR_GLOBALS_TICK,
	       hr_is_hip08(hdev) ? 0 : NSEC_PER_USEC - 1);
	hr_put(&cmd, HR_GLOBALS_UDP_PORT, ROCE_V2_UDP_DPORT);
	return hr_cmd_exec(hdev, &cmd, 1);
}

/* Lets a function's packets turn round in the NIC's own switch. */
static int hr_set_switch(struct hr_dev *hdev, u32 function)
{
	struct hr_cmd cmd;
	int err;

	hr_cmd_init_read(&cmd, 1, HR_CMD_SWITCH);
	hr_put(&cmd, HR_SWITCH_ROCE, 1);
	hr_put(&cmd, HR_SWITCH_FUNCTION, function);
	err = hr_cmd_exec(hdev, &cmd, 1);
	if (err)
		return err;

	cmd.flags = cpu_to_le16(HR_CMD_FLAG_IN);
	hr_set(&cmd, HR_SWITCH_LOOPBACK, 1);
	hr_set(&cmd, HR_SWITCH_LOCAL_LOOPBACK, 0);
	hr_set(&cmd, HR_SWITCH_DEST_OVERRIDE, 1);
	return hr_cmd_exec(hdev, &cmd, 1);
}

static int hr_set_share(struct hr_dev *hdev, u32 function)
{
	const struct hr_caps *caps = &hdev->caps;
	const struct hr_hem_caps *hem = caps->hem;
	struct hr_cmd d[2];

#define hr_share(desc, first, number, each)               \
	do {                                              \
		hr_put(desc, first, (each) * (function)); \
		hr_put(desc, number, each);               \
	} while (0)

	hr_cmd_init_write(d, ARRAY_SIZE(d), HR_CMD_SET_SHARE);
	hr_put(&d[0], HR_SHARE0_FUNCTION, function);
	hr_share(&d[0], HR_SHARE0_QPC_FIRST, HR_SHARE0_QPC,
		 hem[HR_HEM_QPC].roots);
	hr_share(&d[0], HR_SHARE0_SRQC_FIRST, HR_SHARE0_SRQC,
		 hem[HR_HEM_SRQC].roots);
	hr_share(&d[0], HR_SHARE0_CQC_FIRST, HR_SHARE0_CQC,
		 hem[HR_HEM_CQC].roots);
	hr_share(&d[0], HR_SHARE0_MPT_FIRST, HR_SHARE0_MPT,
		 hem[HR_HEM_MPT].roots);
	hr_share(&d[0], HR_SHARE0_EQC_FIRST, HR_SHARE0_EQC, caps->eq_roots);
	hr_share(&d[1], HR_SHARE1_SL_FIRST, HR_SHARE1_SL_SET, caps->sls);
	hr_share(&d[1], HR_SHARE1_SCCC_FIRST, HR_SHARE1_SCCC,
		 hem[HR_HEM_SCCC].roots);
	if (hr_is_hip08(hdev)) {
		hr_share(&d[1], HR_SHARE1_SGID_FIRST, HR_SHARE1_SGID,
			 caps->sgid_entries);
		hr_share(&d[1], HR_SHARE1_SMAC_FIRST, HR_SHARE1_SMAC,
			 caps->smac_entries);
	} else {
		hr_share(&d[1], HR_SHARE1_GMV_FIRST, HR_SHARE1_GMV_SET,
			 caps->gmv_pages);
	}
#undef hr_share

	return hr_cmd_exec(hdev, d, ARRAY_SIZE(d));
}

static int hr_each_function(struct hr_dev *hdev,
			    int (*set)(struct hr_dev *hdev, u32 function))
{
	u32 function;
	int err = 0;

	for (function = 0; function < hdev->caps.functions && !err; function++)
		err = set(hdev, function);
	return err;
}

static int hr_set_paging(struct hr_dev *hdev)
{
	struct hr_cmd cmd;
	int type;

	hr_cmd_init_write(&cmd, 1, HR_CMD_SET_PAGING);
	/* The command's words are in the order of enum hr_hem_type. */
	for (type = HR_HEM_QPC; type <= HR_HEM_SCCC; type++) {
		const struct hr_paging *paging = &hdev->caps.hem[type].paging;
		struct hr_cmd_paging entry = {};

		hr_put(&entry, HR_PAGING_TABLE_SHIFT,
		       paging->table_shift - HR_PAGE_SHIFT);
		hr_put(&entry, HR_PAGING_PAGE_SHIFT,
		       paging->page_shift - HR_PAGE_SHIFT);
		hr_put(&entry, HR_PAGING_HOPS, paging->hops);
		cmd.data[type] = entry.word;
	}
	return hr_cmd_exec(hdev, &cmd, 1);
}

static int hr_set_entry_size(struct hr_dev *hdev, u32 table, u32 bytes)
{
	struct hr_cmd cmd;

	hr_cmd_init_write(&cmd, 1, HR_CMD_SET_ENTRY_SIZE);
	hr_put(&cmd, HR_ENTRY_SIZE_TABLE, table);
	hr_put(&cmd, HR_ENTRY_SIZE_BYTES, bytes);
	return hr_cmd_exec(hdev, &cmd, 1);
}

int hr_configure(struct hr_dev *hdev)
{
	int err;

	err = hr_caps_query_identity(hdev);
	if (err)
		return err;

	err = hr_set_globals(hdev);
	if (err)
		return err;

	err = hr_each_function(hdev, hr_set_switch);
	if (err)
		return err;

	err = hr_caps_query(hdev);
	if (err)
		return err;

	err = hr_each_function(hdev, hr_set_share);
	if (err)
		return err;

	err = hr_set_paging(hdev);
	if (err || hr_is_hip08(hdev))
		return err;

	err = hr_set_entry_size(hdev, HR_ENTRY_SIZE_OF_QPC, HR_HIP09_QPC_SIZE);
	if (err)
		return err;

	return hr_set_entry_size(hdev, HR_ENTRY_SIZE_OF_SCCC,
				 HR_HIP09_SCCC_SIZE);
}
