// SPDX-License-Identifier: GPL-2.0
/*
 * Modifying and querying a queue pair.
 *
 * Programs rely on mainline accepting counts and timeouts that are too large,
 * so those are clamped. A value that has no nearest valid meaning is refused.
 */
#include "../../trace/hns.h"
#include "abi.h"
#include "debug/debug.h"
#include "verbs.h"

/* The device can neither drain a send queue nor migrate a path. */
static bool hr_transition_supported(enum ib_qp_state from, enum ib_qp_state to)
{
	switch (to) {
	case IB_QPS_RESET:
		return true;
	case IB_QPS_INIT:
		return from == IB_QPS_RESET || from == IB_QPS_INIT;
	case IB_QPS_RTR:
		return from == IB_QPS_INIT;
	case IB_QPS_RTS:
		return from == IB_QPS_RTR || from == IB_QPS_RTS;
	case IB_QPS_ERR:
		return from != IB_QPS_RESET;
	default:
		return false;
	}
}

static bool hr_mask_fits(const struct hr_qp *qp,
			 const struct hr_qp_change *change, int mask)
{
	if (mask &
	    (~IB_QP_ATTR_STANDARD_BITS | IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE))
		return false;

	return ib_modify_qp_is_ok(change->from, change->to, qp->ibqp.qp_type,
				  mask);
}

/*
 * The RDMA core does not export the valid masks. To help the user, trace a
 * valid mask that differs in one bit, if there is one.
 */
static int hr_refuse_mask(struct hr_call *call, const struct hr_qp *qp,
			  const struct hr_qp_change *change)
{
	u32 mask = change->mask, nearest = 0, bit;
	int err = mask & ~IB_QP_ATTR_STANDARD_BITS ? -EOPNOTSUPP : -EINVAL;

	for (bit = 1; bit && !nearest; bit <<= 1)
		if (hr_mask_fits(qp, change, mask ^ bit))
			nearest = mask ^ bit;
	return hr_call_refuse(call, HR_ATTR_ATTR_MASK, mask, nearest, err);
}

static int hr_check_bounds(struct hr_call *call, const struct ib_qp_attr *attr,
			   int mask)
{
	u32 reads = call->hdev->caps.max_rd_atomic;
	const struct {
		int bit;
		enum hr_trace_attr name;
		u32 value, least, most;
	} bounds[] = {
		{ IB_QP_PORT, HR_ATTR_PORT_NUM, attr->port_num, HR_PORT,
		  HR_PORT },
		{ IB_QP_PKEY_INDEX, HR_ATTR_PKEY_INDEX, attr->pkey_index, 0,
		  0 },
		{ IB_QP_PATH_MTU, HR_ATTR_PATH_MTU, attr->path_mtu, IB_MTU_256,
		  hr_port_mtu(call->hdev) },
		{ IB_QP_DEST_QPN, HR_ATTR_DEST_QP_NUM, attr->dest_qp_num, 0,
		  HR_FIELD_MAX(HR_QPC_DQPN) },
		{ IB_QP_MAX_QP_RD_ATOMIC, HR_ATTR_MAX_RD_ATOMIC,
		  attr->max_rd_atomic, 0, reads },
		{ IB_QP_MAX_DEST_RD_ATOMIC, HR_ATTR_MAX_DEST_RD_ATOMIC,
		  attr->max_dest_rd_atomic, 0, reads },
		{ IB_QP_AV, HR_ATTR_AH_TYPE, attr->ah_attr.type,
		  RDMA_AH_ATTR_TYPE_ROCE, RDMA_AH_ATTR_TYPE_ROCE },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bounds); i++)
		if (mask & bounds[i].bit &&
		    hr_call_range(call, bounds[i].name, bounds[i].value,
				  bounds[i].least, bounds[i].most))
			return -EINVAL;
	return 0;
}

static void hr_clamp(struct hr_call *call, enum hr_trace_attr name, u8 *value,
		     u8 least, u8 most)
{
	*value = hr_call_adjust(call, name, *value, clamp(*value, least, most));
}

static void hr_clamp_all(struct hr_call *call, struct ib_qp_attr *attr,
			 int mask)
{
	u8 max_timeout = HR_FIELD_MAX(HR_QPC_ACK_TIMEOUT);
	u8 max_rnr_timer = HR_FIELD_MAX(HR_QPC_MIN_RNR_TIMER);
	u8 min_rnr_timer = 0;

	if (call->hdev->chip->fast_clock) {
		max_timeout = HR_HIP08_MAX_TIMEOUT;
		min_rnr_timer = HR_HIP08_RNR_TIMER;
		max_rnr_timer = HR_HIP08_RNR_TIMER;
	}

	if (mask & IB_QP_RETRY_CNT)
		hr_clamp(call, HR_ATTR_RETRY_CNT, &attr->retry_cnt, 0,
			 HR_FIELD_MAX(HR_QPC_RETRY_LIMIT));
	if (mask & IB_QP_RNR_RETRY)
		hr_clamp(call, HR_ATTR_RNR_RETRY, &attr->rnr_retry, 0,
			 HR_FIELD_MAX(HR_QPC_RNR_RETRY_LIMIT));
	if (mask & IB_QP_MIN_RNR_TIMER)
		hr_clamp(call, HR_ATTR_MIN_RNR_TIMER, &attr->min_rnr_timer,
			 min_rnr_timer, max_rnr_timer);
	if (mask & IB_QP_TIMEOUT)
		hr_clamp(call, HR_ATTR_TIMEOUT, &attr->timeout, 0, max_timeout);
}

/*
 * Checks @attr and the mask of @change, and clamps them to what the device
 * accepts.
 */
static int hr_qp_check(struct hr_call *call, const struct hr_qp *qp,
		       struct hr_qp_change *change, struct ib_qp_attr *attr)
{
	u32 mask = change->mask, idle = 0;

	/* Only rearming needs the alternate path that no queue pair has. */
	if (change->from == IB_QPS_RTS && change->to == IB_QPS_RTS &&
	    (attr->path_mig_state == IB_MIG_MIGRATED ||
	     attr->path_mig_state == IB_MIG_ARMED))
		idle = IB_QP_PATH_MIG_STATE;
	if (change->from == IB_QPS_RESET && change->to == IB_QPS_RESET)
		idle = IB_QP_RATE_LIMIT;
	mask = hr_call_adjust(call, HR_ATTR_ATTR_MASK, mask, mask & ~idle);

	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != change->from)
		return hr_call_refuse(call, HR_ATTR_CUR_QP_STATE,
				      attr->cur_qp_state, change->from,
				      -EINVAL);
	if (!hr_transition_supported(change->from, change->to))
		return hr_call_refuse(call, HR_ATTR_QP_STATE, change->to,
				      change->from, -EINVAL);
	if (!hr_mask_fits(qp, change, mask))
		return hr_refuse_mask(call, qp, change);
	if (hr_check_bounds(call, attr, mask))
		return -EINVAL;

	hr_clamp_all(call, attr, mask);
	change->mask = mask;
	return 0;
}

void hr_qp_trace(const struct hr_qp *qp, enum ib_qp_state old_state,
		 enum ib_qp_state new_state, enum hr_trace_cause cause, int err)
{
	struct hr_trace_qp event;

	if (!trace_hns_qp_state_enabled())
		return;

	hr_qp_describe(qp, &event);
	event.old_state = old_state;
	event.new_state = new_state;
	event.cause = cause;
	event.err = err;
	trace_hns_qp_state(&to_hr_dev(qp->ibqp.device)->trace, &event);
}

/* The heads up to which the device must flush. Stops a kernel queue's doorbells. */
static void hr_qp_rings_stop(struct hr_qp *qp, struct hr_qp_change *change)
{
	u32 sq_seq = hr_sq_stop(&qp->sq), rq_seq = hr_rq_stop(&qp->rq);
	bool sq_known = qp->sq.wq.ring.depth, rq_known = qp->rq.wq.ring.depth;

	if (qp->mtr.umem) {
		sq_known &= hr_user_sq_head(qp, &sq_seq);
		rq_known &= hr_user_record(&qp->rq_db, &rq_seq);
	}

	change->sq_head = sq_known ? sq_seq & U16_MAX : HR_HEAD_UNKNOWN;
	change->rq_head = rq_known ? rq_seq & U16_MAX : HR_HEAD_UNKNOWN;
	if (sq_known)
		trace_hns_sq_flush_cqe(&qp->sq.wq.trace, sq_seq);
	if (rq_known)
		trace_hns_rq_flush_cqe(&qp->rq.wq.trace, rq_seq);
}

/* Before a user's queue pair first moves to the error state. */
static void hr_qp_trace_user_wqes(struct hr_qp *qp)
{
	u32 sq_head = HR_HEAD_UNKNOWN, rq_head = HR_HEAD_UNKNOWN;

	if (hr_user_sq_head(qp, &sq_head))
		sq_head &= U16_MAX;
	if (hr_user_record(&qp->rq_db, &rq_head))
		rq_head &= U16_MAX;
	hr_trace_user_wqes(qp, sq_head, rq_head);
}

/* From now on, software flushes whatever is posted to @qp. */
static void hr_qp_lose(struct hr_dev *hdev, struct hr_qp *qp)
{
	hr_context_del(hdev, &qp->context);
	WRITE_ONCE(qp->context.lost, true);

	hr_sq_stop(&qp->sq);
	hr_rq_stop(&qp->rq);
	hr_wq_lose(&qp->sq.wq);
	hr_wq_lose(&qp->rq.wq);
	hr_flush_request(&qp->flush);
}

static void hr_qp_stop(struct hr_dev *hdev, struct hr_context *context)
{
	struct hr_qp *qp = container_of(context, struct hr_qp, context);

	if (!context->lost)
		return;

	if (qp->state != IB_QPS_ERR)
		hr_event_reset(hdev, &qp->ref, HR_AE_QP_FATAL);
	hr_qp_lose(hdev, qp);
}

/* Takes a UD queue pair from RESET to its state, with the same three commands. */
static int hr_ud_qp_restore(struct hr_dev *hdev, struct hr_context *context)
{
	static const int masks[] = {
		[IB_QPS_INIT] = IB_QP_QKEY,
		[IB_QPS_RTS] = IB_QP_SQ_PSN,
	};
	struct hr_qp *qp = container_of(context, struct hr_qp, context);
	const struct ib_qp_attr attr = { .sq_psn = qp->set.sq_psn };
	struct hr_qp_change change = { .attr = &attr, .set = qp->set };
	int err;

	hr_sq_rewind(&qp->sq);
	hr_qp_trace(qp, qp->state, IB_QPS_RESET, HR_TRACE_QP_MODIFY, 0);
	hr_rq_rewind(&qp->rq);

	err = hr_scc_clear(hdev, qp->qpn);
	for (; !err && change.from != qp->state; change.from = change.to) {
		change.to = change.from + 1;
		change.mask = masks[change.to];
		err = hr_qp_write_context(qp, &change);
		hr_qp_trace(qp, change.from, change.to, HR_TRACE_QP_MODIFY,
			    err);
	}
	return err;
}

static void hr_ud_qp_resume(struct hr_dev *hdev, struct hr_context *context)
{
	struct hr_qp *qp = container_of(context, struct hr_qp, context);

	hr_rq_resume(&qp->rq);
	hr_sq_resume(&qp->sq);
}

/* The RDMA core never repairs QP 1, so the kernel's UD queue pairs survive a reset. */
static const struct hr_context_ops *hr_qp_context_ops(const struct hr_qp *qp)
{
	static const struct hr_context_ops ends = { .stop = hr_qp_stop };
	static const struct hr_context_ops survives = {
		.create = hr_ud_qp_restore,
		.stop = hr_qp_stop,
		.resume = hr_ud_qp_resume,
		.survives_reset = true,
	};

	return hr_qp_is_ud(qp) && !qp->user && qp->state != IB_QPS_ERR ?
		       &survives :
		       &ends;
}

bool hr_queues_lost(const struct ib_qp *ibqp)
{
	return (ibqp->send_cq &&
		READ_ONCE(to_hr_cq(ibqp->send_cq)->context.lost)) ||
	       (ibqp->recv_cq &&
		READ_ONCE(to_hr_cq(ibqp->recv_cq)->context.lost)) ||
	       (ibqp->srq && READ_ONCE(to_hr_srq(ibqp->srq)->context.lost));
}

/* Updates @qp and its rings after a successful modification. */
static void hr_qp_modified(struct hr_dev *hdev, struct hr_qp *qp,
			   const struct hr_qp_change *change)
{
	qp->state = change->to;
	if (qp->state == IB_QPS_RESET) {
		memset(&qp->set, 0, sizeof(qp->set));
		hr_context_del(hdev, &qp->context);
		WRITE_ONCE(qp->context.lost, false);
	} else if (!qp->context.lost) {
		hr_context_add(hdev, &qp->context, hr_qp_context_ops(qp));
	}

	/* RESET empties the rings. */
	hr_sq_modified(&qp->sq, qp->state, qp->set.sl, hr_mtu_bytes(&qp->set),
		       qp->set.qkey);
	hr_rq_modified(&qp->rq, qp->state);
	if (qp->state == IB_QPS_RESET)
		hr_flush_reset(&qp->flush);
}

/* Sends @change to the device, and updates @qp if the device accepts it. */
static int hr_qp_send_change(struct hr_qp *qp, struct hr_qp_change *change,
			     enum hr_trace_cause cause)
{
	struct hr_dev *hdev = to_hr_dev(qp->ibqp.device);
	bool ending = change->to == IB_QPS_ERR || change->to == IB_QPS_RESET;
	int err = -ENODEV;

	mutex_lock(&hdev->mbox_lock);
	if (change->to == IB_QPS_ERR)
		hr_qp_rings_stop(qp, change);
	if (!qp->context.lost && (ending || !hr_queues_lost(&qp->ibqp)))
		err = hr_qp_write_context(qp, change);

	/* A reset has done what the command would have. */
	if (err == -ENODEV && ending) {
		if (!qp->context.lost)
			hr_qp_lose(hdev, qp);
		err = 0;
	}

	if (!err)
		qp->set = change->set;
	/* Each post to a failed queue pair moves it to the error state anew. */
	if (err || change->from != IB_QPS_ERR || change->to != IB_QPS_ERR)
		hr_qp_trace(qp, change->from, change->to, cause, err);
	if (!err)
		hr_qp_modified(hdev, qp, change);
	mutex_unlock(&hdev->mbox_lock);
	return err;
}

static int hr_qp_apply(struct hr_qp *qp, struct hr_qp_change *change,
		       enum hr_trace_cause cause)
{
	bool connecting = hr_qp_is_kernel_rc(qp) && change->to == IB_QPS_INIT;
	struct hr_dev *hdev = to_hr_dev(qp->ibqp.device);
	struct hr_port_mark mark = hr_port_mark(hdev);
	int err;

	lockdep_assert_held(&qp->mutex);

	if (change->to == IB_QPS_ERR || change->to == IB_QPS_RESET)
		hr_errlog_qp_ending(qp, change->to, cause);
	if (change->to == IB_QPS_ERR && change->from != IB_QPS_ERR &&
	    qp->mtr.umem && trace_hns_user_wqe_enabled())
		hr_qp_trace_user_wqes(qp);

	/* A queue pair that has lost nothing to a reset waits for its end. */
	do {
		err = connecting ? hr_port_check_failover(hdev, mark) : 0;
		err = err ?: hr_qp_send_change(qp, change, cause);
	} while (err == -ENODEV && !READ_ONCE(qp->context.lost) &&
		 !hr_queues_lost(&qp->ibqp) && hr_dev_wait_running(hdev));
	if (err)
		return err;

	if (change->dip)
		qp->dip = change->dip;
	if (qp->state == IB_QPS_RESET) {
		hr_dip_put(hdev, qp->dip);
		qp->dip = NULL;
		hr_errlog_qp_reset(qp);
	}
	return 0;
}

/*
 * Moves @qp to @state with retries, for callers that cannot report a failure.
 */
static int hr_qp_force(struct hr_qp *qp, enum ib_qp_state state,
		       enum hr_trace_cause cause)
{
	struct hr_qp_change change = {
		.from = qp->state,
		.to = state,
		.set = qp->set,
	};
	unsigned int tries = 0;
	int err;

	do {
		err = hr_qp_apply(qp, &change, cause);
	} while (err && hr_cmd_retry(&tries));
	return err;
}

/* Retries until it works, because a consumer may be waiting for the flush. */
void hr_qp_to_error(struct hr_qp *qp)
{
	if (qp->state != IB_QPS_RESET &&
	    hr_qp_force(qp, IB_QPS_ERR, HR_TRACE_QP_FLUSH))
		hr_flush_request(&qp->flush);
}

void hr_qp_flush(struct hr_flush *flush)
{
	struct hr_qp *qp = container_of(flush, struct hr_qp, flush);

	mutex_lock(&qp->mutex);
	if (hr_flush_test_and_clear(flush))
		hr_qp_to_error(qp);
	else
		hr_errlog_check(qp, false);
	mutex_unlock(&qp->mutex);
}

/* Do its requests point at buffers that a kernel consumer is about to free? */
static bool hr_qp_exposes_memory(const struct hr_qp *qp)
{
	const struct hr_wq *sq = &qp->sq.wq, *rq = &qp->rq.wq;

	return qp->state != IB_QPS_ERR &&
	       (rq->srq || READ_ONCE(sq->head) != READ_ONCE(sq->tail) ||
		READ_ONCE(rq->head) != READ_ONCE(rq->tail));
}

static int hr_qp_force_reset(struct hr_dev *hdev, struct hr_qp *qp)
{
	/*
	 * Mainline never moves QP 1 to RESET, so it may not work. Clearing the
	 * function ends it.
	 */
	if (qp->ibqp.qp_type == IB_QPT_GSI && hr_dev_in_service(hdev))
		return -EIO;

	if (!hr_qp_force(qp, IB_QPS_RESET, HR_TRACE_QP_DESTROY))
		return 0;

	if (!hr_qp_exposes_memory(qp)) {
		hr_err(hdev,
		       "the firmware will not stop queue pair %u; keeping its memory\n",
		       qp->qpn);
		return -EIO;
	}

	/* Under the lock, the queue pair is lost before a restore can begin. */
	mutex_lock(&hdev->mbox_lock);
	hr_dev_fail(hdev, "a consumer's memory cannot be taken back");
	hr_dev_wait_stopped(hdev);
	hr_contexts_stop(hdev);
	hr_qp_lose(hdev, qp);
	mutex_unlock(&hdev->mbox_lock);
	return hr_qp_force(qp, IB_QPS_RESET, HR_TRACE_QP_DESTROY);
}

int hr_qp_release(struct hr_qp *qp, bool can_fail)
{
	struct hr_dev *hdev = to_hr_dev(qp->ibqp.device);
	bool live = qp->state != IB_QPS_RESET;
	int err = live ? hr_qp_force_reset(hdev, qp) : 0;

	if (can_fail && hr_still_in_use(hdev, err))
		return -EBUSY;
	if (live && !err)
		return 0;

	if (live)
		hr_context_forget(hdev, &qp->context);
	hr_qp_trace(qp, qp->state, IB_QPS_RESET, HR_TRACE_QP_DESTROY, 0);
	qp->state = IB_QPS_RESET;
	hr_dip_put(hdev, qp->dip);
	return err;
}

static void hr_qp_copy_settings(const struct hr_qp *qp,
				struct hr_qp_change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	struct hr_qp_settings *set = &change->set;
	int mask = change->mask;

	if (hr_qp_is_ud(qp))
		set->mtu = IB_MTU_4096;
	if (mask & IB_QP_PATH_MTU)
		set->mtu = attr->path_mtu;
	if (mask & IB_QP_DEST_QPN)
		set->dqpn = attr->dest_qp_num;
	if (mask & IB_QP_QKEY)
		set->qkey = attr->qkey;
	if (mask & IB_QP_ACCESS_FLAGS)
		set->access = attr->qp_access_flags;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		set->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		set->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_SQ_PSN)
		set->sq_psn = attr->sq_psn;
	if (mask & IB_QP_RQ_PSN)
		set->rq_psn = attr->rq_psn;
	if (mask & IB_QP_TIMEOUT)
		set->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		set->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		set->rnr_retry = attr->rnr_retry;
}

static int hr_qp_find_route(struct hr_call *call, struct hr_qp *qp,
			    struct hr_qp_change *change)
{
	const struct rdma_ah_attr *ah = &change->attr->ah_attr;
	struct hr_dev *hdev = to_hr_dev(qp->ibqp.device);
	struct hr_qp_settings *set = &change->set;
	struct hr_dip *dip;
	int err;

	if (qp->loopback) {
		change->route.sl = ah->sl;
		set->sl = ah->sl;
		return 0;
	}

	err = hr_port_route(call, ah, &change->route);
	if (err)
		return err;

	set->dgid = ah->grh.dgid;
	set->sgid = ah->grh.sgid_attr->gid;
	memcpy(set->dmac, ah->roce.dmac, sizeof(set->dmac));
	set->traffic_class = ah->grh.traffic_class;
	set->sl = change->route.sl;
	set->sl_by_dscp = change->route.by_dscp;
	set->vlan = change->route.vlan;
	set->udp = change->route.udp;

	if (qp->cong != HR_CONG_DIP || !change->route.udp ||
	    !hdev->chip->cong_choice)
		return 0;

	dip = hr_dip_get(qp, &set->dgid);
	if (IS_ERR(dip))
		return PTR_ERR(dip);

	change->dip = dip;
	return 0;
}

/* libhns puts the priority in its doorbells. */
static int hr_qp_respond_priority(const struct hr_qp_settings *set,
				  struct ib_udata *udata)
{
	const struct hr_abi_modify_qp_resp resp = {
		.prio_mode = set->sl_by_dscp ? HR_ABI_PRIO_BY_DSCP :
					       HR_ABI_PRIO_BY_SL,
		.priority = set->sl,
	};

	return udata ? hr_abi_write(udata, &resp, sizeof(resp)) : 0;
}

static int hr_qp_modify_locked(struct hr_call *call, struct hr_qp *qp,
			       struct ib_qp_attr *attr, int mask,
			       struct ib_udata *udata)
{
	struct hr_qp_change change = {
		.from = qp->state,
		.to = mask & IB_QP_STATE ? attr->qp_state : qp->state,
		.attr = attr,
		.mask = mask,
		.features = udata ? hr_udata_uctx(udata)->features : 0,
		.set = qp->set,
	};
	int err;

	err = hr_qp_check(call, qp, &change, attr);
	if (err)
		return err;
	if (change.from == IB_QPS_RESET && change.to == IB_QPS_RESET)
		return 0;

	hr_qp_copy_settings(qp, &change);
	if (mask & IB_QP_AV) {
		err = hr_qp_find_route(call, qp, &change);
		if (err)
			return err;
	}

	/*
	 * Write the response first: nothing may fail once the device has the
	 * change.
	 */
	err = hr_qp_respond_priority(&change.set, udata);
	if (!err)
		err = hr_qp_apply(qp, &change, HR_TRACE_QP_MODIFY);
	if (err)
		hr_dip_put(to_hr_dev(qp->ibqp.device), change.dip);
	return err;
}

int hr_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_udata *udata)
{
	struct hr_call call =
		HR_CALL(to_hr_dev(ibqp->device), HR_VERB_MODIFY_QP);
	struct hr_qp *qp = to_hr_qp(ibqp);
	struct ib_qp_attr used = *attr;
	int err;

	call.object = qp->qpn;
	/* A read may have as many SGEs as a write; see hr_query_device(). */
	ibqp->max_read_sge = ibqp->max_write_sge;
	/*
	 * Let an earlier error take effect first, so that the checks see the
	 * true state.
	 */
	hr_flush_wait(&qp->flush);
	mutex_lock(&qp->mutex);
	err = hr_qp_modify_locked(&call, qp, &used, mask, udata);
	mutex_unlock(&qp->mutex);
	return hr_call_end(&call, err);
}

static void hr_decode_path(const struct hr_qp *qp, const struct hr_qpc *qpc,
			   struct rdma_ah_attr *ah)
{
	union ib_gid dgid;

	hr_get_bytes(qpc, HR_QPC_DGID, dgid.raw);
	hr_get_bytes(qpc, HR_QPC_DMAC, ah->roce.dmac);
	/* For RoCE v2 the context has only six bits of the traffic class. */
	rdma_ah_set_grh(ah, &dgid, hr_get(qpc, HR_QPC_FLOW_LABEL),
			hr_get(qpc, HR_QPC_SGID_INDEX),
			hr_get(qpc, HR_QPC_HOP_LIMIT), qp->set.traffic_class);
	rdma_ah_set_sl(ah, hr_get(qpc, HR_QPC_SL));
	rdma_ah_set_port_num(ah, HR_PORT);
}

static void hr_decode_context(const struct hr_qp *qp, const struct hr_qpc *qpc,
			      struct ib_qp_attr *attr)
{
	u8 state = hr_get(qpc, HR_QPC_STATE);

	attr->sq_draining = state == HR_QPS_SQ_DRAINING;
	attr->qp_state = attr->sq_draining ? IB_QPS_SQD : state;
	attr->path_mig_state = IB_MIG_ARMED;
	attr->path_mtu = hr_get(qpc, HR_QPC_MTU);
	attr->dest_qp_num = hr_get(qpc, HR_QPC_DQPN);
	attr->sq_psn = hr_get(qpc, HR_QPC_SQ_PSN);
	attr->rq_psn = hr_get(qpc, HR_QPC_RQ_PSN);

	if (hr_get(qpc, HR_QPC_REMOTE_WRITE))
		attr->qp_access_flags |= IB_ACCESS_REMOTE_WRITE;
	if (hr_get(qpc, HR_QPC_REMOTE_READ))
		attr->qp_access_flags |= IB_ACCESS_REMOTE_READ;
	if (hr_get(qpc, HR_QPC_REMOTE_ATOMIC))
		attr->qp_access_flags |= IB_ACCESS_REMOTE_ATOMIC;

	attr->max_rd_atomic = BIT(hr_get(qpc, HR_QPC_LOG_RD_ATOMIC));
	attr->max_dest_rd_atomic = BIT(hr_get(qpc, HR_QPC_LOG_DEST_RD_ATOMIC));
	attr->min_rnr_timer = hr_get(qpc, HR_QPC_MIN_RNR_TIMER);
	attr->retry_cnt = hr_get(qpc, HR_QPC_RETRY_LIMIT);
	attr->rnr_retry = hr_get(qpc, HR_QPC_RNR_RETRY_LIMIT);
	attr->timeout = hr_get(qpc, HR_QPC_ACK_TIMEOUT);
	if (to_hr_dev(qp->ibqp.device)->chip->fast_clock)
		attr->timeout -=
			min_t(u8, attr->timeout, HR_HIP08_TIMEOUT_BIAS);

	if (hr_qp_is_ud(qp))
		attr->qkey = hr_get(qpc, HR_QPC_QKEY);
	else
		hr_decode_path(qp, qpc, &attr->ah_attr);
}

static int hr_qp_query_device(struct hr_qp *qp, struct ib_qp_attr *attr)
{
	struct hr_qpc qpc;
	int err;

	attr->port_num = HR_PORT;
	attr->ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE;

	do {
		err = hr_qp_read_context(qp, &qpc);
	} while (err == -ENODEV && !READ_ONCE(qp->context.lost) &&
		 hr_dev_wait_running(to_hr_dev(qp->ibqp.device)));

	if (!err)
		hr_decode_context(qp, &qpc, attr);
	else if (READ_ONCE(qp->context.lost))
		attr->qp_state = IB_QPS_ERR;
	else
		return err;

	/* The caller now knows of the failure, so flush the queue pair. */
	if (attr->qp_state == IB_QPS_ERR && qp->state != IB_QPS_ERR)
		hr_qp_to_error(qp);
	return 0;
}

int hr_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		struct ib_qp_init_attr *init)
{
	struct hr_qp *qp = to_hr_qp(ibqp);
	int err = 0;

	*attr = (struct ib_qp_attr){
		.qp_state = IB_QPS_RESET,
		.cap.max_send_wr = qp->sq.wq.ring.depth,
		.cap.max_send_sge = qp->sq.wq.max_sge,
		.cap.max_inline_data = qp->sq.max_inline,
		.cap.max_recv_wr = qp->rq.wq.ring.depth,
		.cap.max_recv_sge = qp->rq.wq.max_sge,
	};
	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.qp_type = ibqp->qp_type,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR :
						IB_SIGNAL_REQ_WR,
	};

	/* Whoever has seen an error completion must find the error state. */
	hr_flush_wait(&qp->flush);
	mutex_lock(&qp->mutex);
	if (qp->state != IB_QPS_RESET)
		err = hr_qp_query_device(qp, attr);
	mutex_unlock(&qp->mutex);

	attr->cur_qp_state = attr->qp_state;
	return err;
}
