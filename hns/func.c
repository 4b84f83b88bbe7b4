// SPDX-License-Identifier: GPL-2.0
/*
 * The memory that the function holds for as long as it runs. No command takes
 * it back: only clearing or resetting the whole function does.
 */
#include <linux/delay.h>

#include "buf.h"
#include "cmdq.h"
#include "func.h"
#include "mbox.h"
#include "reset.h"

#define HR_CLEAR_TRIES 3
#define HR_CLEAR_SETTLE_MS 40
#define HR_CLEAR_POLL_MS 20
/* 100 ms for each of up to 249 functions, and a reset can repeat them all. */
#define HR_CLEAR_TIMEOUT (50 * HZ)

#define HR_DOORBELL_SIZE 8

struct hr_func {
	struct hr_buf gmv;
	struct hr_buf qp_timers, cq_timers;
	/* Where doorbells wait when the chip is full, and its list of pages. */
	struct hr_buf spill, links;
};

static int hr_map_gmv(struct hr_dev *hdev, struct hr_buf *buf)
{
	struct hr_cmd cmd;
	u32 count, i;
	int err;

	if (hr_is_hip08(hdev))
		return 0;

	err = hr_buf_alloc(hdev, buf, hdev->caps.gids * HR_GMV_ENTRY_SIZE,
			   PAGE_SHIFT);
	if (err)
		return err;

	/* This table has 4 KiB pages, whatever the CPU's. */
	count = min(buf->npages << (PAGE_SHIFT - HR_PAGE_SHIFT),
		    hdev->caps.gmv_pages);
	for (i = 0; i < count && !err; i++) {
		hr_cmd_init_write(&cmd, 1, HR_CMD_MAP_GMV);
		hr_put(&cmd, HR_MAP_GMV_FRAME,
		       hr_buf_addr(buf, i * HR_PAGE_SIZE) >> HR_PAGE_SHIFT);
		hr_put(&cmd, HR_MAP_GMV_INDEX, i);
		err = hr_cmd_exec(hdev, &cmd, 1);
	}
	return err;
}

static int hr_map_timers(struct hr_dev *hdev, struct hr_buf *buf,
			 enum hr_mbox_op op, u32 npages)
{
	int err;
	u32 i;

	err = hr_buf_alloc(hdev, buf, npages * PAGE_SIZE, PAGE_SHIFT);
	for (i = 0; i < npages && !err; i++)
		err = hr_mbox_map(hdev, op, i, buf->pages[i].addr);
	return err;
}

static u64 hr_spill_frame(const struct hr_func *func, u32 page)
{
	return func->spill.pages[page].addr >> HR_PAGE_SHIFT;
}

static int hr_alloc_link_table(struct hr_dev *hdev, struct hr_func *func)
{
	const struct hr_caps *caps = &hdev->caps;
	u64 bytes = (u64)caps->qps.count * caps->functions * HR_DOORBELL_SIZE;
	struct hr_link *links;
	u32 npages, i;
	int err;

	/* A doorbell for each queue pair; four pages for each service level. */
	npages = max_t(u32, DIV_ROUND_UP(bytes, PAGE_SIZE),
		       4 * caps->sls * caps->functions + 2);
	if (npages > HR_FIELD_MAX(HR_LINK_NEXT) + 1) {
		hr_err(hdev, "a link table cannot have %u pages\n", npages);
		return -EPROTO;
	}

	err = hr_buf_alloc(hdev, &func->spill, npages * PAGE_SIZE, PAGE_SHIFT);
	if (err)
		return err;

	bytes = npages * sizeof(*links);
	err = hr_buf_alloc(hdev, &func->links, bytes, order_base_2(bytes));
	if (err)
		return err;

	links = hr_buf_at(&func->links, 0);
	for (i = 0; i < npages; i++) {
		hr_put(&links[i], HR_LINK_FRAME, hr_spill_frame(func, i));
		hr_put(&links[i], HR_LINK_NEXT, (i + 1) % npages);
	}
	return 0;
}

static int hr_map_link_table(struct hr_dev *hdev, struct hr_func *func)
{
	struct hr_cmd d[2];
	u32 last;
	int err;

	err = hr_alloc_link_table(hdev, func);
	if (err)
		return err;
	last = func->spill.npages - 1;

	hr_cmd_init_write(d, ARRAY_SIZE(d), HR_CMD_SET_LINK_TABLE);
	hr_put(&d[0], HR_LINKS0_ADDR, hr_buf_addr(&func->links, 0));
	hr_put(&d[0], HR_LINKS0_COUNT, func->spill.npages);
	hr_put(&d[0], HR_LINKS0_PAGE_SHIFT, PAGE_SHIFT - HR_PAGE_SHIFT);
	hr_put(&d[0], HR_LINKS0_INIT, 1);
	hr_put(&d[0], HR_LINKS0_HEAD_FRAME, hr_spill_frame(func, 0));
	hr_put(&d[0], HR_LINKS0_HEAD_NEXT, 1);
	hr_put(&d[1], HR_LINKS1_TAIL_FRAME, hr_spill_frame(func, last));
	hr_put(&d[1], HR_LINKS1_TAIL, last);
	return hr_cmd_exec(hdev, d, ARRAY_SIZE(d));
}

static int hr_func_map(struct hr_dev *hdev, struct hr_func *func)
{
	int err;

	err = hr_map_gmv(hdev, &func->gmv);
	if (err)
		return err;

	err = hr_map_timers(hdev, &func->qp_timers, HR_MBOX_MAP_QP_TIMER,
			    hdev->caps.qp_timer_pages);
	if (err)
		return err;

	err = hr_map_timers(hdev, &func->cq_timers, HR_MBOX_MAP_CQ_TIMER,
			    hdev->caps.cq_timer_pages);
	if (err)
		return err;

	return hr_map_link_table(hdev, func);
}

int hr_func_start(struct hr_dev *hdev)
{
	struct hr_cmd cmd;
	int err;

	/* Erratum: the lists of waiting doorbells do not start out empty. */
	hr_cmd_init_write(&cmd, 1, HR_CMD_CLEAR_DOORBELLS);
	err = hr_cmd_exec(hdev, &cmd, 1);
	if (err)
		return err;

	hdev->func = kzalloc(sizeof(*hdev->func), GFP_KERNEL);
	if (!hdev->func)
		return -ENOMEM;

	return hr_func_map(hdev, hdev->func);
}

static int hr_clear_function(struct hr_dev *hdev, u32 function)
{
	unsigned long deadline = jiffies + HR_CLEAR_TIMEOUT;
	int tries = HR_CLEAR_TRIES;
	struct hr_cmd cmd;
	int err;

	do {
		hr_cmd_init_write(&cmd, 1, HR_CMD_CLEAR_FUNCTION);
		hr_put(&cmd, HR_CLEAR_FUNCTION, function);
		err = hr_cmd_exec(hdev, &cmd, 1);
	} while (err && --tries);
	if (err)
		return err;

	msleep(HR_CLEAR_SETTLE_MS);
	do {
		msleep(HR_CLEAR_POLL_MS);
		hr_cmd_init_read(&cmd, 1, HR_CMD_CLEAR_FUNCTION);
		hr_put(&cmd, HR_CLEAR_FUNCTION, function);
		err = hr_cmd_exec(hdev, &cmd, 1);
		if (!err && hr_get(&cmd, HR_CLEAR_DONE))
			return 0;
	} while (err != -ENODEV && time_before(jiffies, deadline));
	return err ?: -ETIMEDOUT;
}

/* The virtual functions go first, since they use the same link table. */
static int hr_clear_functions(struct hr_dev *hdev)
{
	struct hr_cmd d[2];
	u32 function;
	int err;

	for (function = hdev->caps.functions - 1; function; function--) {
		err = hr_clear_function(hdev, function);
		if (err)
			return err;

		hr_cmd_init_write(d, ARRAY_SIZE(d), HR_CMD_SET_SHARE);
		hr_put(&d[0], HR_SHARE0_FUNCTION, function);
		/* A share that stays does no harm: the next probe sets it. */
		hr_cmd_exec(hdev, d, ARRAY_SIZE(d));
	}
	return hr_clear_function(hdev, 0);
}

void hr_func_stop(struct hr_dev *hdev)
{
	struct hr_func *func = hdev->func;

	if (!func)
		return;

	if (hr_clear_functions(hdev)) {
		hr_dev_fail(hdev, "the function cannot be cleared");
		hr_dev_wait_stopped(hdev);
	}
	hr_dev_enter(hdev, HR_DEV_STOPPED);

	hr_buf_free(hdev, &func->links);
	hr_buf_free(hdev, &func->spill);
	hr_buf_free(hdev, &func->cq_timers);
	hr_buf_free(hdev, &func->qp_timers);
	hr_buf_free(hdev, &func->gmv);
	kfree(func);
}
