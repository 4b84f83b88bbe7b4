// SPDX-License-Identifier: GPL-2.0
/* Creating, modifying and destroying CQs. */
#include "abi.h"
#include "verbs.h"

static int hr_cq_alloc_memory(struct hr_call *call, struct hr_cq *cq,
			      u32 entries)
{
	struct hr_dev *hdev = call->hdev;
	int err;

	/*
	 * Leave one entry spare, because the device may not be able to use the
	 * last.
	 */
	if (entries && entries < hdev->caps.max_cqes)
		entries++;

	err = hr_cq_size(&cq->ring, call, entries, hdev->caps.cqe_size);
	if (err)
		return err;

	cq->mtr.region[0].size = hr_ring_bytes(&cq->ring.ring);
	err = hr_mtr_alloc(hdev, &cq->mtr);
	if (err || !hr_has_cap(hdev, HR_CAP_CQ_RECORD_DB))
		return err;

	return hr_db_alloc(hdev, &cq->db);
}

static int hr_cq_pin_memory(struct hr_call *call, struct hr_cq *cq, u32 entries,
			    struct ib_udata *udata)
{
	struct hr_dev *hdev = call->hdev;
	struct hr_abi_cq_req req;
	int err;

	err = hr_call_read(call, udata, &req, sizeof(req),
			   offsetofend(struct hr_abi_cq_req, record));
	if (err)
		return err;

	if (udata->inlen < offsetofend(struct hr_abi_cq_req, cqe_size))
		req.cqe_size = sizeof(struct hr_cqe);
	if (req.cqe_size != sizeof(struct hr_cqe) &&
	    req.cqe_size != hdev->caps.cqe_size)
		return hr_call_refuse(call, HR_ATTR_CQE_SIZE, req.cqe_size,
				      hdev->caps.cqe_size, -EINVAL);

	err = hr_cq_size(&cq->ring, call, entries, req.cqe_size);
	if (err)
		return err;

	cq->mtr.region[0].size = hr_ring_bytes(&cq->ring.ring);
	err = hr_mtr_pin(call, &cq->mtr, HR_ATTR_BUF_ADDR, req.ring,
			 IB_ACCESS_LOCAL_WRITE);
	if (err)
		return err;

	/*
	 * A library too old for the flag in the response does not write a
	 * record.
	 */
	if (!hr_user_records(hdev, HR_CAP_CQ_RECORD_DB) ||
	    udata->outlen < offsetofend(struct hr_abi_cq_resp, flags))
		return 0;

	return hr_db_pin(call, &cq->db, &hr_udata_uctx(udata)->records,
			 HR_ATTR_DB_ADDR, req.record);
}

static void hr_cq_free_memory(struct hr_dev *hdev, struct hr_cq *cq)
{
	hr_db_free(hdev, &cq->db);
	hr_mtr_free(hdev, &cq->mtr);
}

/* Erratum: on HIP09 the CQs of one context, or the kernel's, share a bank. */
static unsigned long hr_cq_banks(struct hr_dev *hdev, struct ib_udata *udata)
{
	if (!hdev->chip->shared_cq_bank)
		return HR_IDS_ANY_BANK;
	return BIT(udata ? hr_udata_uctx(udata)->cq_bank : 0);
}

static struct hr_cq *hr_context_cq(struct hr_context *context)
{
	return container_of(context, struct hr_cq, context);
}

static int hr_cqc_moderate(struct hr_dev *hdev, struct hr_context *context)
{
	const struct hr_cq *cq = hr_context_cq(context);
	struct hr_cqc cqc = {}, mask;

	memset(&mask, 0xff, sizeof(mask));
	hr_put(&cqc, HR_CQC_MODERATION_COUNT, cq->moderation_count);
	hr_clear(&mask, HR_CQC_MODERATION_COUNT);
	hr_put(&cqc, HR_CQC_MODERATION_PERIOD, cq->moderation_period);
	hr_clear(&mask, HR_CQC_MODERATION_PERIOD);

	return hr_mbox_modify(hdev, HR_MBOX_MODIFY_CQC, cq->cqn, &cqc, &mask,
			      sizeof(cqc));
}

static int hr_cqc_create(struct hr_dev *hdev, struct hr_context *context)
{
	const struct hr_cq *cq = hr_context_cq(context);
	const struct hr_ring *ring = &cq->ring.ring;
	const struct hr_mtr *mtr = &cq->mtr;
	struct hr_cqc cqc = {};

	hr_put(&cqc, HR_CQC_VALID, 1);
	hr_put(&cqc, HR_CQC_CQN, cq->cqn);
	hr_put(&cqc, HR_CQC_EQN, cq->vector);
	hr_put(&cqc, HR_CQC_LOG_DEPTH, ilog2(ring->depth));
	hr_put(&cqc, HR_CQC_CQE_64, BIT(ring->shift) > sizeof(struct hr_cqe));
	hr_put(&cqc, HR_CQC_STASH, hr_has_cap(hdev, HR_CAP_STASH));

	hr_put(&cqc, HR_CQC_HOPS, mtr->region[0].hops);
	hr_put(&cqc, HR_CQC_TABLE, mtr->root >> 3);
	hr_put(&cqc, HR_CQC_TABLE_SIZE, mtr->table_shift - HR_PAGE_SHIFT);
	hr_put(&cqc, HR_CQC_PAGE_SIZE, mtr->page_shift - HR_PAGE_SHIFT);
	hr_put(&cqc, HR_CQC_PAGE, mtr->region[0].page[0] >> 12);
	hr_put(&cqc, HR_CQC_NEXT_PAGE, mtr->region[0].page[1] >> 12);

	hr_put(&cqc, HR_CQC_RECORD_EN, !!cq->db.record);
	hr_put(&cqc, HR_CQC_RECORD, cq->db.addr >> 1);

	return hr_mbox_create(hdev, HR_MBOX_CREATE_CQC, cq->cqn, &cqc,
			      sizeof(cqc));
}

static int hr_kernel_cq_create(struct hr_dev *hdev, struct hr_context *context)
{
	struct hr_cq *cq = hr_context_cq(context);
	int err;

	hr_cq_rewind(&cq->ring);
	err = hr_cqc_create(hdev, context);
	if (err || (!cq->moderation_count && !cq->moderation_period))
		return err;

	return hr_cqc_moderate(hdev, context);
}

static void hr_kernel_cq_stop(struct hr_dev *hdev, struct hr_context *context)
{
	hr_cq_stop(&hr_context_cq(context)->ring);
}

static void hr_kernel_cq_resume(struct hr_dev *hdev, struct hr_context *context)
{
	hr_cq_resume(&hr_context_cq(context)->ring);
}

static const struct hr_context_ops hr_kernel_cq_ops = {
	.create = hr_kernel_cq_create,
	.stop = hr_kernel_cq_stop,
	.resume = hr_kernel_cq_resume,
	.survives_reset = true,
};

static void hr_user_cq_stop(struct hr_dev *hdev, struct hr_context *context)
{
	hr_event_reset(hdev, &hr_context_cq(context)->ref, HR_AE_CQ_ACCESS_ERR);
}

/* The driver cannot rewind a user's ring, because libhns keeps its own index. */
static const struct hr_context_ops hr_user_cq_ops = {
	.create = hr_cqc_create,
	.stop = hr_user_cq_stop,
};

static int hr_cq_respond(const struct hr_cq *cq, struct ib_udata *udata)
{
	const struct hr_abi_cq_resp resp = {
		.cqn = cq->cqn,
		.flags = cq->db.record ? HR_ABI_CQ_RECORD : 0,
	};

	return udata ? hr_abi_write(udata, &resp, sizeof(resp)) : 0;
}

static int hr_cq_create(struct hr_call *call, struct ib_cq *ibcq,
			const struct ib_cq_init_attr *attr,
			struct ib_udata *udata)
{
	struct hr_cq *cq = to_hr_cq(ibcq);
	struct hr_dev *hdev = call->hdev;
	int err;

	if (attr->flags)
		return hr_call_refuse(call, HR_ATTR_CREATE_FLAGS, attr->flags,
				      0, -EOPNOTSUPP);
	if (hr_call_range(call, HR_ATTR_COMP_VECTOR, attr->comp_vector, 0,
			  hdev->caps.comp_vectors - 1))
		return -EINVAL;

	/* The RDMA core reads this after the CQ has been created. */
	if (!udata && !HR_IRQ_POLL_IS_SAFE && ibcq->poll_ctx == IB_POLL_SOFTIRQ)
		ibcq->poll_ctx = IB_POLL_WORKQUEUE;

	cq->mtr.region[0].paging = &hdev->caps.cq_paging;
	err = udata ? hr_cq_pin_memory(call, cq, attr->cqe, udata) :
		      hr_cq_alloc_memory(call, cq, attr->cqe);
	if (err)
		goto free_memory;

	/* One entry is spare; libhns also takes this for the mask. */
	ibcq->cqe = cq->ring.ring.mask;

	err = hr_ids_claim(call, &hdev->verbs->cqs, hr_cq_banks(hdev, udata),
			   &cq->cqn);
	if (err)
		goto free_memory;

	call->object = cq->cqn;
	cq->checked_db = hr_udata_checked_db(udata);
	err = hr_cq_respond(cq, udata)					     ?:
		      hr_checked_db_allow(cq->checked_db, HR_DB_CQ, cq->cqn) ?:
		      hr_hem_get(hdev, HR_HEM_CQC, cq->cqn);
	if (err)
		goto put_number;

	hr_ref_init(&cq->ref);
	hr_cq_ring_init(&cq->ring, ibcq, cq->cqn, udata ? NULL : &cq->mtr.buf,
			udata ? NULL : cq->db.record);
	err = xa_insert_irq(&hdev->cqs, cq->cqn, cq, GFP_KERNEL);
	if (err)
		goto clean_ring;

	cq->vector = attr->comp_vector;
	err = hr_eq_attach(hdev, cq->vector, cq->cqn, &cq->ring);
	if (err)
		goto unpublish;

	err = hr_context_create(hdev, &cq->context,
				udata ? &hr_user_cq_ops : &hr_kernel_cq_ops);
	if (err)
		goto detach;

	if (!ibcq->uobject)
		atomic_inc(&hdev->verbs->kernel_objects);
	err = hr_uctx_remap(udata);
	if (err)
		hr_destroy_cq(ibcq, NULL);
	return err;

detach:
	hr_eq_detach(hdev, cq->vector, cq->cqn);
unpublish:
	xa_erase_irq(&hdev->cqs, cq->cqn);
	hr_ref_drain(&cq->ref);
clean_ring:
	hr_cq_ring_cleanup(&cq->ring);
	hr_hem_put(hdev, HR_HEM_CQC, cq->cqn);
put_number:
	hr_checked_db_forbid(cq->checked_db, HR_DB_CQ, cq->cqn);
	hr_ids_put(&hdev->verbs->cqs, cq->cqn);
free_memory:
	hr_cq_free_memory(hdev, cq);
	return err;
}

int hr_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		 struct HR_CQ_CALLER *caller)
{
	struct hr_call call =
		HR_CALL(to_hr_dev(ibcq->device), HR_VERB_CREATE_CQ);
	struct hr_port_mark mark = hr_port_mark(call.hdev);
	struct ib_udata *udata = hr_cq_udata(caller);
	int err = hr_cq_create(&call, ibcq, attr, udata);

	/*
	 * NFS's CQs are IB_POLL_WORKQUEUE. This leaves out the CQ of QP 1, whose
	 * creation the RDMA core would not retry.
	 */
	if (!err && !udata && ibcq->poll_ctx == IB_POLL_WORKQUEUE) {
		err = hr_port_check_failover(call.hdev, mark);
		if (err)
			hr_destroy_cq(ibcq, NULL);
	}
	return hr_call_end(&call, err);
}

/*
 * ib_free_cq() stops the CQ's poller before it calls the driver, but can miss it.
 * A softirq arms the CQ after irq_poll_disable() has stopped waiting for it, and
 * a late event queues a cancelled work item again.
 */
static void hr_cq_wait_for_poller(struct hr_dev *hdev, struct hr_cq *cq)
{
	struct ib_cq *ibcq = &cq->ibcq;

	/* The core sets the poller up only after the CQ has been created. */
	if (!cq->ring.core_polls || !ibcq->comp_handler)
		return;

	hr_eq_detach(hdev, cq->vector, cq->cqn);
	if (ibcq->poll_ctx == IB_POLL_SOFTIRQ)
		synchronize_rcu_expedited();
	else if (ibcq->poll_ctx != IB_POLL_DIRECT)
		cancel_work_sync(&ibcq->work);
}

int hr_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct hr_dev *hdev = to_hr_dev(ibcq->device);
	struct hr_cq *cq = to_hr_cq(ibcq);
	int err;

	hr_cq_wait_for_poller(hdev, cq);
	err = hr_mbox_release(hdev, &cq->context, HR_MBOX_DESTROY_CQC, cq->cqn);
	if (hr_still_in_use(hdev, err) &&
	    hr_destroy_can_fail(ibcq->uobject, udata))
		return -EBUSY;

	if (err) {
		hr_context_forget(hdev, &cq->context);
		cq->mtr.defer_free = true;
		cq->db.defer_free = true;
		hr_hem_quarantine(hdev, HR_HEM_CQC, cq->cqn);
		hr_ids_quarantine(&hdev->verbs->cqs, cq->cqn);
	}
	hr_checked_db_forbid(cq->checked_db, HR_DB_CQ, cq->cqn);
	hr_eq_detach(hdev, cq->vector, cq->cqn);
	xa_erase_irq(&hdev->cqs, cq->cqn);
	hr_ref_drain(&cq->ref);
	hr_cq_ring_cleanup(&cq->ring);
	hr_hem_put(hdev, HR_HEM_CQC, cq->cqn);
	hr_ids_put(&hdev->verbs->cqs, cq->cqn);
	hr_cq_free_memory(hdev, cq);
	if (!ibcq->uobject)
		atomic_dec(&hdev->verbs->kernel_objects);
	return 0;
}

/* An event comes after @count completions, or @period microseconds. */
int hr_modify_cq(struct ib_cq *ibcq, u16 count, u16 period)
{
	struct hr_dev *hdev = to_hr_dev(ibcq->device);
	struct hr_call call = HR_CALL(hdev, HR_VERB_MODIFY_CQ);
	struct hr_cq *cq = to_hr_cq(ibcq);
	int err;

	call.object = cq->cqn;
	if (hdev->chip->fast_clock) {
		period = hr_call_adjust(&call, HR_ATTR_CQ_PERIOD, period,
					min_t(u16, period,
					      HR_HIP08_MAX_CQ_PERIOD));
		period *= HR_HIP08_TICKS_PER_US;
	}

	mutex_lock(&hdev->mbox_lock);
	swap(cq->moderation_count, count);
	swap(cq->moderation_period, period);
	err = hr_context_modify(hdev, &cq->context, hr_cqc_moderate);
	if (err) {
		cq->moderation_count = count;
		cq->moderation_period = period;
	}
	mutex_unlock(&hdev->mbox_lock);
	return hr_call_end(&call, err);
}
