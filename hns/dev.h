/* SPDX-License-Identifier: GPL-2.0 */
/* One RoCE function, as every layer sees it. */
#ifndef HR_DEV_H
#define HR_DEV_H

#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "../trace/args.h"
#include "caps.h"
#include "compat.h"

#define HR_REVISION_HIP09 0x30

/* Each queue pair has this much of BAR 4 for its send doorbell. */
#define HR_DWQE_STRIDE SZ_64K

struct hnae3_handle;
struct hr_dev;

/*
 * A device only moves down this list, and may skip states. What comes back
 * after a reset is a new device.
 */
enum hr_dev_state {
	/* Being set up; no consumer knows of it yet. */
	HR_DEV_STARTING,
	HR_DEV_RUNNING,
	/* Still working, while its consumers are sent away. */
	HR_DEV_REMOVING,
	/*
	 * A reset has begun or been asked for. No doorbell or command may
	 * reach the device, but it may still read and write memory.
	 */
	HR_DEV_RESETTING,
	/*
	 * The device has forgotten every queue and touches no memory. Software
	 * completes whatever has no completion in its CQ.
	 */
	HR_DEV_STOPPED,
};

/* The NIC driver, which owns the PCI function. */
struct hr_nic {
	struct hnae3_handle *handle;
	/* Reads the device: is the hardware in reset at this moment? */
	bool (*hw_resetting)(struct hnae3_handle *handle);
	bool (*commands_blocked)(struct hnae3_handle *handle);
	unsigned long (*resets_done)(struct hnae3_handle *handle);
	void (*request_reset)(struct hnae3_handle *handle);
	/* Returns 1 and @prio if priorities follow DSCP, 0 if they do not. */
	int (*dscp_prio)(struct hnae3_handle *handle, u8 dscp, u8 *prio);
	unsigned int first_vector;
	unsigned int vectors;
	bool in_reset_task; /* the probe is the last part of a reset */
};

/*
 * Calls from the device layer to the verbs layer. Any of them may come before
 * the verbs layer is set up or after it has gone, and the numbers are the
 * device's, unchecked.
 */
struct hr_upcalls {
	/* In softirq context. */
	void (*completion)(struct hr_dev *hdev, u32 cqn);
	/* In the thread that ends mailbox commands: never wait for one. */
	void (*async)(struct hr_dev *hdev, u8 type, u8 subtype, u32 queue);
	/* Once, on leaving service: take user mappings away. May sleep. */
	void (*revoke)(struct hr_dev *hdev);
	/* Once, in HR_DEV_STOPPED: wake the CQs' consumers. May sleep. */
	void (*stopped)(struct hr_dev *hdev);
};

struct hr_dev {
	struct ib_device ibdev;

	enum hr_dev_state state; /* written only by reset.c */
	u8 revision;
	struct hr_nic nic;
	void __iomem *regs; /* BAR 2 */
	void __iomem *dwqe; /* BAR 4; HIP09 only */
	struct device *dev;
	struct pci_dev *pdev;
	struct net_device *netdev;
	struct hr_caps caps;
	struct hr_trace_dev trace;

	/* By number; the verbs layer stores and erases. */
	struct xarray qps, cqs, srqs;
	/* Unbound, and safe in memory reclaim. Its work may use the mailbox. */
	struct workqueue_struct *wq;
	const struct hr_upcalls *upcalls;

	/* Each is private to the file of its name. */
	struct hr_reset *reset;
	struct hr_cmdq *cmdq;
	struct hr_mbox *mbox;
	struct hr_eqs *eqs;
	struct hr_hem *hem;
	struct hr_func *func;
	struct dma_pool *db_pool;
	struct hr_verbs *verbs;
};

static inline struct hr_dev *to_hr_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct hr_dev, ibdev);
}

static inline bool hr_is_hip08(const struct hr_dev *hdev)
{
	return hdev->revision < HR_REVISION_HIP09;
}

static inline bool hr_has_cap(const struct hr_dev *hdev, enum hr_cap_flag flag)
{
	return hdev->caps.flags & flag;
}

static inline enum hr_dev_state hr_dev_state(const struct hr_dev *hdev)
{
	return READ_ONCE(hdev->state);
}

static inline bool hr_dev_stopped(const struct hr_dev *hdev)
{
	return hr_dev_state(hdev) == HR_DEV_STOPPED;
}

/*
 * Erratum: a doorbell during a reset can hang the chip, so ask before each.
 * Ask and ring under one spinlock or RCU read lock: a reset waits for a grace
 * period before it lets the hardware go down.
 */
static inline bool hr_doorbell_allowed(const struct hr_dev *hdev)
{
	return hr_dev_state(hdev) < HR_DEV_RESETTING &&
	       !hdev->nic.hw_resetting(hdev->nic.handle);
}

static inline int hr_dscp_prio(const struct hr_dev *hdev, u8 dscp, u8 *prio)
{
	return hdev->nic.dscp_prio(hdev->nic.handle, dscp, prio);
}

/* Faults that a user or the device can repeat at will. */
#define hr_err(hdev, fmt, ...) \
	dev_err_ratelimited((hdev)->dev, "RoCE: " fmt, ##__VA_ARGS__)
#define hr_warn(hdev, fmt, ...) \
	dev_warn_ratelimited((hdev)->dev, "RoCE: " fmt, ##__VA_ARGS__)

#endif
