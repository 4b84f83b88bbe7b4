// SPDX-License-Identifier: GPL-2.0
/*
 * Creating and destroying queue pairs. The device gets a context only at INIT.
 */
#include "abi.h"
#include "debug/debug.h"
#include "verbs.h"

/* Erratum: with HR_CAP_LIMIT_BANK, only these banks can fetch extended SGEs. */
#define HR_LIMITED_QP_BANKS (BIT(1) | BIT(6))

static const enum hr_hem_type hr_qp_tables[] = {
	HR_HEM_QPC,
	HR_HEM_IRRL,
	HR_HEM_TRRL,
	HR_HEM_SCCC,
};

static bool hr_qp_type_supported(const struct hr_dev *hdev,
				 enum ib_qp_type type, bool user)
{
	switch (type) {
	case IB_QPT_RC:
		return true;
	case IB_QPT_UD:
		/* Erratum: HIP08 has no UD for users. */
		return !user || hdev->chip->user_ud;
	case IB_QPT_GSI:
		return !user;
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		return hr_has_cap(hdev, HR_CAP_XRC);
	default:
		return false;
	}
}

static int hr_qp_size(struct hr_call *call, struct hr_qp *qp,
		      struct ib_qp_init_attr *init,
		      const struct hr_user_sq *user)
{
	struct hr_mtr_region *region = qp->mtr.region;
	struct ib_qp_cap *cap = &init->cap;
	struct hr_dev *hdev = call->hdev;
	int err;

	if (hr_qp_is_xrc(qp) || init->srq || !cap->max_recv_wr) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
	} else {
		err = hr_rq_size(&qp->rq, call, cap, qp->user);
		if (err)
			return err;
	}

	err = hr_sq_size(&qp->sq, call, init->qp_type, cap, user);
	if (err)
		return err;

	region[HR_QP_SQ].size = hr_ring_bytes(&qp->sq.wq.ring);
	region[HR_QP_SQ].paging = &hdev->caps.sq_paging;
	region[HR_QP_SGE].size = hr_ring_bytes(&qp->sq.ext);
	region[HR_QP_SGE].paging = &hdev->caps.sge_paging;
	region[HR_QP_RQ].size = hr_ring_bytes(&qp->rq.wq.ring);
	region[HR_QP_RQ].paging = &hdev->caps.rq_paging;
	return 0;
}

static int hr_qp_alloc_memory(struct hr_call *call, struct hr_qp *qp,
			      struct ib_qp_init_attr *init)
{
	struct hr_dev *hdev = call->hdev;
	int err;

	err = hr_qp_size(call, qp, init, NULL) ?: hr_mtr_alloc(hdev, &qp->mtr);
	if (err || !qp->rq.wq.ring.depth ||
	    !hr_has_cap(hdev, HR_CAP_QP_RECORD_DB))
		return err;

	return hr_db_alloc(hdev, &qp->rq_db);
}

static int hr_qp_choose_cong(struct hr_call *call, struct hr_qp *qp, u64 cong)
{
	u8 types = call->hdev->caps.cong_types;

	if (hr_qp_is_ud(qp))
		types &= BIT(HR_CONG_DCQCN);
	if (cong >= HR_CONG_TYPES || !(types & BIT(cong)))
		return hr_call_refuse(call, HR_ATTR_CONG_TYPE, cong, types,
				      cong < HR_CONG_TYPES ? -EOPNOTSUPP :
							     -EINVAL);

	qp->cong = cong;
	return 0;
}

static int hr_qp_pin_records(struct hr_call *call, struct hr_qp *qp, bool sends,
			     const struct hr_abi_qp_req *req,
			     struct ib_udata *udata)
{
	struct hr_db_pages *pages = &hr_udata_uctx(udata)->records;
	int err;

	if (!hr_has_cap(call->hdev, HR_CAP_QP_RECORD_DB) ||
	    udata->outlen < offsetofend(struct hr_abi_qp_resp, flags))
		return 0;

	/* Only the kernel reads the SQ's record, to learn how far to flush. */
	if (sends &&
	    udata->inlen >= offsetofend(struct hr_abi_qp_req, sq_record)) {
		err = hr_db_pin(call, &qp->sq_db, pages, HR_ATTR_SDB_ADDR,
				req->sq_record);
		if (err)
			return err;
	}

	if (!qp->rq.wq.ring.depth ||
	    !hr_user_records(call->hdev, HR_CAP_QP_RECORD_DB))
		return 0;

	return hr_db_pin(call, &qp->rq_db, pages, HR_ATTR_DB_ADDR,
			 req->rq_record);
}

static int hr_qp_pin_memory(struct hr_call *call, struct hr_qp *qp,
			    struct ib_qp_init_attr *init,
			    struct ib_udata *udata)
{
	u32 features = hr_udata_uctx(udata)->features;
	struct hr_abi_qp_req req;
	struct hr_user_sq sq;
	int access = 0, err;

	err = hr_call_read(call, udata, &req, sizeof(req),
			   offsetofend(struct hr_abi_qp_req, reserved));
	if (err)
		return err;

	if (req.comp_mask & ~HR_ABI_QP_HAS_CONG)
		return hr_call_refuse(call, HR_ATTR_COMP_MASK, req.comp_mask,
				      HR_ABI_QP_HAS_CONG, -EOPNOTSUPP);
	if (req.create_flags)
		return hr_call_refuse(call, HR_ATTR_CREATE_FLAGS,
				      req.create_flags, 0, -EOPNOTSUPP);

	if (req.comp_mask & HR_ABI_QP_HAS_CONG) {
		err = hr_qp_choose_cong(call, qp, hr_abi_qp_cong(&req));
		if (err)
			return err;
	}

	sq = (struct hr_user_sq){
		.log_depth = req.log_sq_depth,
		.log_stride = req.log_sq_stride,
		.ext_inline = features & HR_ABI_CTX_EXT_SGE,
	};
	err = hr_qp_size(call, qp, init, &sq);
	if (err)
		return err;

	/* With RQ inline, the device writes a short message into its WQE. */
	if (features & HR_ABI_CTX_RQ_INLINE && init->qp_type == IB_QPT_RC &&
	    qp->rq.wq.ring.depth)
		access = IB_ACCESS_LOCAL_WRITE;
	err = hr_mtr_pin(call, &qp->mtr, HR_ATTR_BUF_ADDR, req.rings, access);
	if (err)
		return err;

	return hr_qp_pin_records(call, qp, init->cap.max_send_wr, &req, udata);
}

static void hr_qp_free_memory(struct hr_dev *hdev, struct hr_qp *qp)
{
	hr_db_free(hdev, &qp->rq_db);
	hr_db_free(hdev, &qp->sq_db);
	hr_mtr_free(hdev, &qp->mtr);
}

/*
 * Erratum: a send CQ in bank n works only with queue pairs in banks 2n and 2n +
 * 1.
 */
static unsigned long hr_qp_banks(const struct hr_dev *hdev,
				 const struct hr_qp *qp, struct ib_cq *send_cq)
{
	unsigned long banks = HR_IDS_ANY_BANK;

	if (send_cq)
		banks = 3UL << 2 * (to_hr_cq(send_cq)->cqn % HR_CQ_BANKS);
	if (hr_has_cap(hdev, HR_CAP_LIMIT_BANK) && qp->sq.ext.depth)
		banks &= HR_LIMITED_QP_BANKS;
	return banks;
}

static int hr_qp_get_number(struct hr_call *call, struct hr_qp *qp,
			    struct ib_cq *send_cq)
{
	struct hr_dev *hdev = call->hdev;

	if (qp->ibqp.qp_type != IB_QPT_GSI)
		return hr_ids_claim(call, &hdev->verbs->qps,
				    hr_qp_banks(hdev, qp, send_cq), &qp->qpn);

	qp->qpn = HR_GSI_QPN;
	if (xa_load(&hdev->qps, HR_GSI_QPN))
		return hr_call_refuse(call, HR_ATTR_OBJECTS, 2, 1, -EBUSY);
	return 0;
}

static void hr_qp_put_number(struct hr_dev *hdev, struct hr_qp *qp)
{
	hr_checked_db_forbid(qp->checked_db, HR_DB_SQ, qp->qpn);
	if (qp->dwqe)
		rdma_user_mmap_entry_remove(qp->dwqe);
	else if (qp->ibqp.qp_type != IB_QPT_GSI)
		hr_ids_put(&hdev->verbs->qps, qp->qpn);
}

static int hr_qp_respond(struct hr_dev *hdev, struct hr_qp *qp,
			 struct ib_udata *udata)
{
	struct hr_abi_qp_resp resp = {};
	struct rdma_user_mmap_entry *dwqe;

	if (qp->sq_db.record)
		resp.flags |= HR_ABI_QP_SQ_RECORD;
	if (qp->rq_db.record)
		resp.flags |= HR_ABI_QP_RQ_RECORD;
	if (hr_has_cap(hdev, HR_CAP_SDI_MODE))
		resp.flags |= HR_ABI_QP_OWNER_MODE;

	/*
	 * On s390, libhns writes only the first half of a direct WQE. The page
	 * also takes doorbells, which nobody would check, and which can name any
	 * queue pair.
	 */
	if (hr_has_cap(hdev, HR_CAP_DIRECT_WQE) && !IS_ENABLED(CONFIG_S390) &&
	    !qp->checked_db) {
		dwqe = hr_uctx_add_dwqe_mmap(hr_udata_uctx(udata), qp->qpn);
		if (IS_ERR(dwqe))
			return PTR_ERR(dwqe);

		qp->dwqe = dwqe;
		resp.flags |= HR_ABI_QP_DIRECT_WQE;
		resp.dwqe_offset = rdma_user_mmap_get_offset(dwqe);
	}

	return hr_abi_write(udata, &resp, sizeof(resp));
}

static void hr_qp_put_tables(struct hr_dev *hdev, u32 qpn, unsigned int count)
{
	while (count--)
		hr_hem_put(hdev, hr_qp_tables[count], qpn);
}

static int hr_qp_get_tables(struct hr_dev *hdev, u32 qpn)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < ARRAY_SIZE(hr_qp_tables); i++) {
		err = hr_hem_get(hdev, hr_qp_tables[i], qpn);
		if (err)
			break;
	}

	if (!err) {
		do {
			err = hr_scc_clear(hdev, qpn);
		} while (err == -ENODEV && hr_dev_wait_running(hdev));
	}
	if (err)
		hr_qp_put_tables(hdev, qpn, i);
	return err;
}

static struct hr_cq_ring *hr_ring_of(struct ib_cq *ibcq)
{
	return ibcq ? &to_hr_cq(ibcq)->ring : NULL;
}

/* For every queue pair, once it has its number, memory and record doorbells. */
static int hr_qp_rings_init(struct hr_qp *qp, struct ib_qp_init_attr *attr,
			    void (*to_error)(struct hr_flush *flush))
{
	const struct hr_mtr_region *region = qp->mtr.region;
	const struct hr_buf *buf = &qp->mtr.buf;
	struct ib_qp *ibqp = &qp->ibqp;
	int err;

	hr_wq_init(&qp->sq.wq, ibqp, qp->qpn, false);
	hr_wq_init(&qp->rq.wq, ibqp, qp->qpn, true);
	hr_flush_init(&qp->flush, &qp->sq.wq, &qp->rq.wq, to_error);

	/*
	 * A kernel work request cannot name an XRC SRQ, so XRC gets no kernel
	 * rings.
	 */
	if (!buf->pages || (attr->qp_type != IB_QPT_RC && !qp->sq.ud))
		return 0;

	err = hr_sq_open(&qp->sq, hr_ring_of(ibqp->send_cq), buf,
			 region[HR_QP_SQ].offset, region[HR_QP_SGE].offset,
			 to_hr_pd(ibqp->pd)->pdn, qp->signal_all);
	if (err)
		return err;

	err = hr_rq_open(&qp->rq, hr_ring_of(ibqp->recv_cq), buf,
			 region[HR_QP_RQ].offset,
			 attr->srq ? &to_hr_srq(attr->srq)->ring : NULL,
			 qp->rq_db.record);
	if (err) {
		hr_wq_detach(&qp->sq.wq);
		hr_wq_cleanup(&qp->sq.wq);
	}
	return err;
}

/* Not under qp->mutex, which the flush work takes. */
static void hr_qp_rings_cleanup(struct hr_qp *qp)
{
	/*
	 * A poller can request a flush until the queue is detached from its CQ.
	 */
	hr_wq_detach(&qp->sq.wq);
	hr_wq_detach(&qp->rq.wq);
	hr_flush_cleanup(&qp->flush);

	hr_wq_cleanup(&qp->sq.wq);
	hr_wq_cleanup(&qp->rq.wq);
}

static int hr_qp_create(struct hr_call *call, struct hr_qp *qp,
			struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct hr_dev *hdev = call->hdev;
	struct hr_port_mark mark = hr_port_mark(hdev);
	int err;

	if (!hr_qp_type_supported(hdev, init->qp_type, udata))
		return hr_call_refuse(call, HR_ATTR_QP_TYPE, init->qp_type, 0,
				      -EOPNOTSUPP);
	if (init->create_flags)
		return hr_call_refuse(call, HR_ATTR_CREATE_FLAGS,
				      init->create_flags, 0, -EOPNOTSUPP);

	if (hr_queues_lost(&qp->ibqp))
		return -ENODEV;

	mutex_init(&qp->mutex);
	hr_ref_init(&qp->ref);
	qp->state = IB_QPS_RESET;
	qp->user = udata;
	hr_errlog_qp_init(qp);
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	if (!hr_qp_is_ud(qp) && hdev->caps.cong_default < HR_CONG_TYPES)
		qp->cong = hdev->caps.cong_default;
	if (init->qp_type == IB_QPT_XRC_TGT)
		qp->xrcdn = to_hr_xrcd(init->xrcd)->xrcdn;

	err = udata ? hr_qp_pin_memory(call, qp, init, udata) :
		      hr_qp_alloc_memory(call, qp, init);
	if (err)
		goto free_memory;

	err = hr_qp_get_number(call, qp, init->send_cq);
	if (err)
		goto free_memory;

	qp->ibqp.qp_num = qp->qpn;
	call->object = qp->qpn;
	qp->checked_db = hr_udata_checked_db(udata);
	err = udata ? hr_qp_respond(hdev, qp, udata) : 0;
	if (err)
		goto put_number;

	err = hr_checked_db_allow(qp->checked_db, HR_DB_SQ, qp->qpn) ?:
		      hr_qp_get_tables(hdev, qp->qpn);
	if (err)
		goto put_number;

	if (hr_qp_is_kernel_rc(qp)) {
		err = hr_port_check_failover(hdev, mark);
		if (err)
			goto put_tables;
	}

	err = hr_local_inv_init(call, qp);
	if (err)
		goto put_tables;

	err = hr_qp_rings_init(qp, init, hr_qp_flush);
	if (err)
		goto clean_invalidate;

	if (init->qp_type == IB_QPT_GSI)
		hr_sq_fix_sl(&qp->sq, *hdev->nic->gsi_sl);

	err = xa_insert_irq(&hdev->qps, qp->qpn, qp, GFP_KERNEL);
	if (err)
		goto clean_rings;

	hr_qp_trace(qp, IB_QPS_RESET, IB_QPS_RESET, HR_TRACE_QP_CREATE, 0);
	return 0;

clean_rings:
	hr_qp_rings_cleanup(qp);
clean_invalidate:
	hr_local_inv_cleanup(qp);
put_tables:
	hr_qp_put_tables(hdev, qp->qpn, ARRAY_SIZE(hr_qp_tables));
put_number:
	hr_qp_put_number(hdev, qp);
free_memory:
	hr_qp_free_memory(hdev, qp);
	return err;
}

int hr_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		 struct ib_udata *udata)
{
	struct hr_call call =
		HR_CALL(to_hr_dev(ibqp->device), HR_VERB_CREATE_QP);
	int err = hr_qp_create(&call, to_hr_qp(ibqp), init, udata);

	return hr_call_end(&call, err);
}

/*
 * The device still has @qp's context, so keep its memory and the numbers in it.
 */
static void hr_qp_quarantine(struct hr_dev *hdev, struct hr_qp *qp)
{
	const struct ib_qp *ibqp = &qp->ibqp;
	struct hr_verbs *verbs = hdev->verbs;
	unsigned int i;

	qp->mtr.defer_free = true;
	qp->rq_db.defer_free = true;
	for (i = 0; i < ARRAY_SIZE(hr_qp_tables); i++)
		hr_hem_quarantine(hdev, hr_qp_tables[i], qp->qpn);

	if (ibqp->qp_type != IB_QPT_GSI)
		hr_ids_quarantine(&verbs->qps, qp->qpn);
	if (ibqp->qp_type == IB_QPT_XRC_TGT)
		hr_ids_quarantine(&verbs->xrcds, qp->xrcdn);
	if (ibqp->pd)
		hr_ids_quarantine(&verbs->pds, to_hr_pd(ibqp->pd)->pdn);
	if (ibqp->send_cq)
		hr_ids_quarantine(&verbs->cqs, to_hr_cq(ibqp->send_cq)->cqn);
	if (ibqp->recv_cq)
		hr_ids_quarantine(&verbs->cqs, to_hr_cq(ibqp->recv_cq)->cqn);
	if (ibqp->srq)
		hr_ids_quarantine(&verbs->srqs, to_hr_srq(ibqp->srq)->srqn);
}

int hr_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct hr_dev *hdev = to_hr_dev(ibqp->device);
	struct hr_qp *qp = to_hr_qp(ibqp);
	int err;

	mutex_lock(&qp->mutex);
	err = hr_qp_release(qp, hr_destroy_can_fail(ibqp->uobject, udata));
	mutex_unlock(&qp->mutex);
	if (err == -EBUSY)
		return err;
	if (err)
		hr_qp_quarantine(hdev, qp);

	/* An event can ask for a flush, so events must end before the rings do. */
	xa_erase_irq(&hdev->qps, qp->qpn);
	hr_ref_drain(&qp->ref);

	hr_local_inv_cleanup(qp);
	hr_dip_orphan(hdev, qp->own_dip);
	hr_qp_rings_cleanup(qp);
	hr_qp_put_tables(hdev, qp->qpn, ARRAY_SIZE(hr_qp_tables));
	hr_qp_put_number(hdev, qp);
	hr_qp_free_memory(hdev, qp);
	return 0;
}
