// SPDX-License-Identifier: GPL-2.0
/*
 * Creating, restoring and removing a PCI function's RDMA device. The device stays
 * registered through a reset, and a work item restores it afterwards.
 *
 * The holder of a function's @lock may be waiting for a consumer, or for the
 * hardware to finish a reset. So hns3's reset task never takes that lock.
 */
#include <linux/async.h>
#include <linux/delay.h>
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>

#include "../trace/hns.h"
#include "debug/debug.h"
#include "function.h"

static bool fast_doorbell;
module_param(fast_doorbell, bool, 0444);
MODULE_PARM_DESC(
	fast_doorbell,
	"Before a doorbell, ask hns3's own state whether a reset is under way, and not the device (default: N)");

#define HR_LATE_POLL_MS 100
#define HR_LATE_TIMEOUT (10 * HZ)

static ASYNC_DOMAIN_EXCLUSIVE(hr_late_devices);

static const struct hr_upcalls hr_upcalls = {
	.completion = hr_event_completion,
	.async = hr_event_async,
	.events_lost = hr_event_recover_lost,
	.revoke = hr_device_revoke,
	.stopped = hr_device_stopped,
};

static struct hr_dev *hr_dev_alloc(const struct hr_nic *nic)
{
	struct hr_dev *hdev;

	hdev = ib_alloc_device(hr_dev, ibdev);
	if (!hdev)
		return NULL;

	hdev->wq = alloc_workqueue("hns_roce", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!hdev->wq)
		goto free_device;

	hdev->event_wq = alloc_ordered_workqueue("hns_roce_ev", WQ_MEM_RECLAIM);
	if (!hdev->event_wq)
		goto free_wq;

	hdev->nic = nic;
	hdev->regs = nic->regs;
	hdev->handle = nic->handle;
	if (!fast_doorbell)
		hdev->reset_status[0] = nic->regs + HR_REG_FUNCTION_RESET;
	if (!fast_doorbell && !nic->is_vf)
		hdev->reset_status[1] = nic->regs + HR_REG_CHIP_RESET;
	hdev->dev = &nic->pdev->dev;
	hdev->chip = hr_chip_of(nic->pdev);
	hdev->upcalls = &hr_upcalls;
	strscpy_pad(hdev->trace.name, pci_name(nic->pdev),
		    sizeof(hdev->trace.name));
	mutex_init(&hdev->mbox_lock);
	INIT_LIST_HEAD(&hdev->contexts);
	mutex_init(&hdev->irqs.lock);
	mutex_init(&hdev->scc_lock);
	xa_init_flags(&hdev->qps, XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&hdev->cqs, XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&hdev->srqs, XA_FLAGS_LOCK_IRQ);
	if (!hr_reset_init(hdev))
		return hdev;

	destroy_workqueue(hdev->event_wq);
free_wq:
	destroy_workqueue(hdev->wq);
free_device:
	ib_dealloc_device(&hdev->ibdev);
	return NULL;
}

static void hr_dev_free(struct hr_dev *hdev)
{
	hr_reset_cleanup(hdev);
	destroy_workqueue(hdev->event_wq);
	destroy_workqueue(hdev->wq);
	xa_destroy(&hdev->srqs);
	xa_destroy(&hdev->cqs);
	xa_destroy(&hdev->qps);
	ib_dealloc_device(&hdev->ibdev);
}

/* A device that has truly stopped needs no memory kept. */
static void hr_free_deferred(struct hr_dev *hdev)
{
	if (hr_dev_stopped(hdev) && !hr_dev_abandoned(hdev))
		hr_deferred_free_all(hdev->nic->deferred);
}

static bool hr_in_use(const struct hr_dev *hdev)
{
	return hdev->verbs && atomic_read(&hdev->verbs->kernel_objects);
}

/* Whatever can be destroyed goes before the function is cleared. */
static void hr_stop(struct hr_dev *hdev)
{
	unsigned long deadline = jiffies + HR_LATE_TIMEOUT;

	hr_cong_cleanup(hdev);
	hr_hip08_stop(hdev);
	/* In a reset there is nothing to clear. */
	while (hr_in_use(hdev) && !hr_dev_down(hdev) &&
	       time_before(jiffies, deadline))
		msleep(HR_LATE_POLL_MS);
	hr_engine_stop(hdev);
}

/*
 * Each step depends on those above it, and is undone in two parts. @stop
 * releases what the function's next device needs: the hardware, interrupts and
 * debugfs files. @cleanup frees what a consumer's verbs use, even after the
 * device has stopped.
 */
static const struct hr_step {
	const char *name;
	int (*init)(struct hr_dev *hdev);
	void (*stop)(struct hr_dev *hdev);
	void (*cleanup)(struct hr_dev *hdev);
} hr_steps[] = {
	{ "command queue", hr_cmdq_init, hr_cmdq_stop, hr_cmdq_cleanup },
	{ "configuration", hr_configure, NULL, NULL },
	{ "mailbox", hr_mbox_init, NULL, hr_mbox_cleanup },
	{ "ECC repair", hr_ecc_init, hr_ecc_cleanup, NULL },
	{ "event queues", hr_eq_init, hr_eq_stop, hr_eq_cleanup },
	{ "context tables", hr_hem_init, NULL, hr_hem_cleanup },
	{ "record doorbells", hr_db_pool_init, NULL, hr_db_pool_cleanup },
	{ "software counters", hr_sw_stat_init, hr_sw_stat_cleanup, NULL },
	{ "verbs", hr_device_init, NULL, hr_device_cleanup },
};

enum {
	HR_UNDO_STOP = BIT(0),
	HR_UNDO_CLEANUP = BIT(1),
};

static void hr_undo_steps(struct hr_dev *hdev, unsigned int done,
			  unsigned int parts)
{
	while (done--) {
		const struct hr_step *step = &hr_steps[done];

		if (parts & HR_UNDO_STOP && step->stop)
			step->stop(hdev);
		if (parts & HR_UNDO_CLEANUP && step->cleanup)
			step->cleanup(hdev);
	}
}

static void hr_free_when_unused(void *data, async_cookie_t cookie)
{
	unsigned long complain_at = jiffies + HR_LATE_TIMEOUT;
	struct hr_dev *hdev = data;

	while (hr_in_use(hdev) && time_before(jiffies, complain_at))
		msleep(HR_LATE_POLL_MS);
	if (hr_in_use(hdev))
		hr_warn(hdev,
			"a consumer still holds objects of a removed device; unloading waits for it\n");
	while (hr_in_use(hdev))
		msleep(HR_LATE_POLL_MS);

	/* The last verb is still returning, and the RDMA core tells nobody when it has. */
	msleep(HR_LATE_POLL_MS);
	hr_undo_steps(hdev, ARRAY_SIZE(hr_steps), HR_UNDO_CLEANUP);
	hr_dev_free(hdev);
}

static void hr_set_device(struct hr_function *fn, struct hr_dev *hdev)
{
	mutex_lock(&fn->hdev_lock);
	fn->hdev = hdev;
	if (hdev && fn->resetting)
		hr_dev_reset_begins(hdev);
	mutex_unlock(&fn->hdev_lock);
}

/*
 * Undoes the first @done steps, and frees the device. A consumer should have freed
 * its objects by the time that the RDMA core has removed it, but RDS has only
 * queued the work that does. Nothing is freed under it, and nothing waits here.
 */
static void hr_dev_destroy(struct hr_function *fn, unsigned int done)
{
	struct hr_dev *hdev = fn->hdev;
	bool late = hr_in_use(hdev);

	hr_undo_steps(hdev, done, HR_UNDO_STOP | (late ? 0 : HR_UNDO_CLEANUP));
	hr_free_deferred(hdev);
	hr_set_device(fn, NULL);

	if (late)
		async_schedule_domain(hr_free_when_unused, hdev,
				      &hr_late_devices);
	else
		hr_dev_free(hdev);
}

static int hr_start(struct hr_dev *hdev)
{
	int err;

	/* Mainline sends congestion parameters only to a running engine. */
	err = hr_engine_start(hdev) ?: hr_cong_init(hdev);
	if (err)
		goto stop;

	/* Consumers start work before the registration returns. */
	hr_dev_enter(hdev, HR_DEV_RUNNING);
	err = hr_device_register(hdev);
	if (err)
		goto stop;

	/*
	 * Registration succeeds even if a reset has made a consumer, such as the
	 * owner of QP 1, give up on the device.
	 */
	if (!hr_dev_down(hdev)) {
		hr_dev_set_restorable(hdev, true);
		return 0;
	}

	hr_device_unregister(hdev);
	err = -ENODEV;
stop:
	hr_stop(hdev);
	return err;
}

/* Fails with -ENODEV only if it meets a reset that it did not ask for. */
static int hr_probe(struct hr_function *fn)
{
	const struct hr_nic *nic = &fn->nic;
	const char *failed = "verbs";
	struct hr_dev *hdev;
	unsigned int done;
	int err;

	if (hr_chip_of(nic->pdev)->qp_doorbells && !nic->dwqe) {
		dev_err(&nic->pdev->dev,
			"RoCE: BAR 4, for doorbells, is not mapped\n");
		return -ENXIO;
	}

	hdev = hr_dev_alloc(nic);
	if (!hdev)
		return -ENOMEM;
	hr_set_device(fn, hdev);

	for (done = 0; done < ARRAY_SIZE(hr_steps); done++) {
		err = hr_steps[done].init(hdev);
		if (err) {
			failed = hr_steps[done].name;
			goto undo;
		}
	}

	err = hr_start(hdev);
	if (err)
		goto undo;

	WRITE_ONCE(fn->can_bond, hr_has_cap(hdev, HR_CAP_BOND));
	WRITE_ONCE(fn->broken, false);
	return 0;

undo:
	if (hdev->failed)
		err = -ETIMEDOUT;
	dev_err(hdev->dev, "RoCE: cannot set up the %s: %pe\n", failed,
		ERR_PTR(err));
	trace_hns_reset(&hdev->trace, HR_TRACE_RESET_READY, err);
	hr_dev_destroy(fn, done);
	return err;
}

static void hr_remove(struct hr_function *fn)
{
	struct hr_dev *hdev = fn->hdev;

	if (!hdev)
		return;

	hr_dev_set_restorable(hdev, false);
	hr_dev_enter(hdev, HR_DEV_REMOVING);
	hr_device_unregister(hdev);
	hr_stop(hdev);
	trace_hns_reset(&hdev->trace, HR_TRACE_RESET_REMOVED, 0);
	hr_dev_destroy(fn, ARRAY_SIZE(hr_steps));
}

/* Erratum: the engine needs this long to settle after a reset has ended. */
#define HR_RESET_SETTLE_MS 100
/* hns3 lets a PF's VFs go on when the PF's last stage returns. */
#define HR_VF_HEAD_START (HZ / 2)

/*
 * Each failure of the engine costs Ethernet a reset. The driver gives up after
 * this many. The count starts again if there is no failure for HR_FAILURE_GAP.
 */
#define HR_MAX_FAILURES 3
#define HR_FAILURE_GAP (600 * HZ)
#define HR_RETRY_POLL_MS 100

static int hr_restore_contexts(struct hr_dev *hdev)
{
	int err;

	hr_cmdq_start(hdev);
	err = hr_reconfigure(hdev) ?: hr_contexts_restore(hdev);
	if (err)
		return err;

	err = hr_device_restore(hdev);
	if (err)
		return err;
	if (!hr_dev_end_restore(hdev))
		return -ENODEV;

	hr_contexts_resume(hdev);
	return 0;
}

/*
 * Starts the engine as a probe does, and gives it the contexts that survive a
 * reset. Returns false if the device must be replaced instead. After any other
 * failure another reset is on its way, and the restore is repeated after that.
 */
static bool hr_restore(struct hr_dev *hdev)
{
	/* Reclaim may be waiting for a disk that is behind this device. */
	unsigned int noio = memalloc_noio_save();
	int err = -ENODEV;

	mutex_lock(&hdev->mbox_lock);
	if (hr_dev_begin_restore(hdev))
		err = hr_restore_contexts(hdev);

	if (err == -ESTALE) {
		dev_err(hdev->dev,
			"RoCE: the firmware has come back with other limits; replacing the RDMA device\n");
		hr_dev_set_restorable(hdev, false);
	} else if (err && err != -ENODEV) {
		dev_err(hdev->dev, "RoCE: cannot restore the device: %pe\n",
			ERR_PTR(err));
		hr_dev_fail(hdev, "the restore has failed");
	}
	mutex_unlock(&hdev->mbox_lock);
	memalloc_noio_restore(noio);

	if (!err) {
		hr_device_resume(hdev);
		dev_info(hdev->dev, "RoCE: %s is back after a reset\n",
			 dev_name(&hdev->ibdev.dev));
	} else if (err == -ESTALE) {
		hr_dev_enter(hdev, HR_DEV_STOPPED);
	}
	return hr_dev_restorable(hdev);
}

/* Counts a failure. Returns true, and logs it, if that was one too many. */
static bool hr_give_up(struct hr_function *fn)
{
	u64 now = get_jiffies_64();

	if (now - fn->failed_at > HR_FAILURE_GAP)
		fn->failures = 0;
	fn->failed_at = now;
	if (++fn->failures < HR_MAX_FAILURES)
		return false;

	hr_remove(fn);
	WRITE_ONCE(fn->broken, true);
	dev_err(&fn->nic.pdev->dev,
		"RoCE: giving up after %u failures; %s has Ethernet only, until it is reset or the driver is loaded again\n",
		fn->failures, netdev_name(fn->nic.netdev));
	return true;
}

/* The NIC driver forgets a request that comes before its last reset has ended. */
static void hr_ask_for_reset(struct hr_function *fn)
{
	const struct hr_nic *nic = &fn->nic;

	while (!READ_ONCE(fn->resetting)) {
		if (!nic->handling_reset(nic->handle)) {
			nic->request_reset(nic->handle);
			return;
		}
		msleep(HR_RETRY_POLL_MS);
	}
}

static void hr_recover(struct hr_function *fn)
{
	struct hr_dev *hdev = fn->hdev;
	int err;

	if (hdev && hdev->failed) {
		hdev->failed = false;
		if (hr_give_up(fn))
			return;
	}
	if (hdev && hr_restore(hdev))
		return;

	hr_remove(fn);
	if (fn->idle)
		return;

	err = hr_probe(fn);
	if (err && err != -ENODEV && !hr_give_up(fn))
		hr_ask_for_reset(fn);
}

static void hr_recovery_work(struct work_struct *work)
{
	struct hr_function *fn =
		container_of(work, struct hr_function, recovery);
	struct hr_deferred_list released;
	bool due;

	hr_deferred_init(&released);
	msleep(HR_RESET_SETTLE_MS);

	mutex_lock(&fn->lock);
	mutex_lock(&fn->hdev_lock);
	due = !fn->resetting && (!fn->hdev || hr_dev_stopped(fn->hdev));
	mutex_unlock(&fn->hdev_lock);
	if (due) {
		hr_deferred_move(&fn->deferred, &released);
		hr_recover(fn);
	}

	mutex_lock(&fn->hdev_lock);
	WRITE_ONCE(fn->recovering, fn->resetting || work_pending(work));
	mutex_unlock(&fn->hdev_lock);
	mutex_unlock(&fn->lock);

	wake_up(&fn->recovered);
	fn->changed();

	/* Unpinning a page can wait for I/O, so it comes after the restore. */
	hr_deferred_free_all(&released);
	hr_deferred_cleanup(&released);
}

int hr_function_start(struct hr_function *fn)
{
	INIT_WORK(&fn->recovery, hr_recovery_work);
	init_waitqueue_head(&fn->recovered);
	mutex_init(&fn->lock);
	mutex_init(&fn->hdev_lock);
	hr_deferred_init(&fn->deferred);
	return hr_probe(fn);
}

void hr_function_stop(struct hr_function *fn)
{
	size_t lost;

	hr_function_remove_device(fn);
	flush_work(&fn->recovery);
	/* A late consumer's verbs still use @fn, and this module. */
	async_synchronize_full_domain(&hr_late_devices);
	lost = hr_deferred_cleanup(&fn->deferred);
	if (lost)
		dev_warn(
			&fn->nic.pdev->dev,
			"RoCE: leaving the device %zu KiB that it may still use\n",
			DIV_ROUND_UP(lost, SZ_1K));
	mutex_destroy(&fn->hdev_lock);
	mutex_destroy(&fn->lock);
}

/*
 * hns3 does not announce the end of a reset to a client that it is removing.
 * Restore the device all the same: consumers that cannot tell their peers of a
 * disconnection take minutes to give up.
 */
static void hr_restore_for_removal(struct hr_function *fn)
{
	const struct hr_nic *nic = &fn->nic;
	struct hr_dev *hdev = fn->hdev;

	if (!hdev || hr_dev_in_service(hdev) || !hr_dev_stopped(hdev) ||
	    hdev->failed || nic->handling_reset(nic->handle) ||
	    nic->commands_blocked(nic->handle))
		return;

	hr_dev_firmware_ready(hdev);
	msleep(HR_RESET_SETTLE_MS);
	hr_restore(hdev);
}

void hr_function_remove_device(struct hr_function *fn)
{
	mutex_lock(&fn->lock);
	fn->idle = true;
	hr_restore_for_removal(fn);
	hr_remove(fn);
	fn->bond.functions = 0;
	mutex_unlock(&fn->lock);
}

void hr_function_add_device(struct hr_function *fn, u8 functions, u8 id)
{
	int err = 0;

	mutex_lock(&fn->lock);
	fn->idle = false;
	fn->bond.functions = functions;
	fn->bond.id = id;
	if (!READ_ONCE(fn->recovering))
		err = hr_probe(fn);
	WRITE_ONCE(fn->broken, err && err != -ENODEV);
	mutex_unlock(&fn->lock);
}

void hr_function_set_members(struct hr_function *fn, u8 functions)
{
	mutex_lock(&fn->lock);
	fn->bond.functions = functions;
	if (fn->hdev)
		hr_lag_set_functions(fn->hdev, functions);
	mutex_unlock(&fn->lock);
}

void hr_function_release_bond_id(struct hr_function *fn, u8 id)
{
	mutex_lock(&fn->lock);
	clear_bit(id, &fn->bond.to_clear);
	mutex_unlock(&fn->lock);
}

void hr_function_link_changed(struct hr_function *fn)
{
	mutex_lock(&fn->hdev_lock);
	if (fn->hdev)
		hr_port_link_changed(fn->hdev);
	mutex_unlock(&fn->hdev_lock);
}

void hr_function_before_reset(struct hr_function *fn)
{
	mutex_lock(&fn->hdev_lock);
	WRITE_ONCE(fn->resetting, true);
	WRITE_ONCE(fn->recovering, true);
	hr_incident_reset(&fn->nic, fn->hdev && READ_ONCE(fn->hdev->failed));
	if (fn->hdev)
		hr_dev_reset_begins(fn->hdev);
	mutex_unlock(&fn->hdev_lock);
}

static void hr_stop_after_reset(struct hr_function *fn)
{
	lockdep_assert_held(&fn->hdev_lock);

	WRITE_ONCE(fn->recovering, true);
	if (!fn->hdev)
		return;

	hr_dev_reset_done(fn->hdev);
	/* hclgevf may free the vectors and allocate them again. */
	if (fn->nic.is_vf)
		hr_eq_free_irqs(fn->hdev);
}

void hr_function_after_reset(struct hr_function *fn)
{
	mutex_lock(&fn->hdev_lock);
	WRITE_ONCE(fn->resetting, true);
	hr_stop_after_reset(fn);
	mutex_unlock(&fn->hdev_lock);
}

void hr_function_recover(struct hr_function *fn)
{
	bool has_vfs = false;

	mutex_lock(&fn->hdev_lock);
	/* A device that was probed during the reset gets only this stage. */
	hr_stop_after_reset(fn);
	if (fn->hdev) {
		hr_dev_firmware_ready(fn->hdev);
		has_vfs = pci_num_vf(fn->nic.pdev);
	}
	WRITE_ONCE(fn->resetting, false);
	queue_work(system_long_wq, &fn->recovery);
	mutex_unlock(&fn->hdev_lock);

	/* Our own driver waits for its share in a VF, but mainline's does not. */
	if (has_vfs)
		wait_event_timeout(fn->recovered, !READ_ONCE(fn->recovering),
				   HR_VF_HEAD_START);
}
