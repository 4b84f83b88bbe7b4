// SPDX-License-Identifier: GPL-2.0
/* Each verb that creates or modifies something, as work for a sweep. */
#include <fcntl.h>
#include <rdma/ib_user_verbs.h>
#include <sys/mman.h>

#include "../../lib/verbs/setup.h"
#include "sweep.h"

#define PAGE 4096
#define BUF_PAGES 2100 /* more than one address table holds */

static struct ibv_context *ctx;
static struct ibv_ah_attr address;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_xrcd *xrcd;
static char *buf;
static void *object;
static struct ib_uverbs_create_ah_resp ah;
static enum ibv_qp_state target;

static bool open_context(void)
{
	object = ibv_open_device(ctx->device);
	return object;
}

static void close_context(void)
{
	must(!ibv_close_device(object));
}

static bool make_pd(void)
{
	object = ibv_alloc_pd(ctx);
	return object;
}

static void free_pd(void)
{
	must(!ibv_dealloc_pd(object));
}

/*
 * Not through libhns 44, which first looks the neighbour up over netlink, and
 * waits for ever if the kernel cannot allocate the reply.
 */
static bool make_ah(void)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_create_ah in;
	} call = {
		{ IB_USER_VERBS_CMD_CREATE_AH, sizeof(call) / 4,
		  sizeof(ah) / 4 },
		{ .response = (uintptr_t)&ah,
		  .pd_handle = pd->handle,
		  .attr = { .grh.sgid_index = address.grh.sgid_index,
			    .is_global = 1,
			    .port_num = 1 } },
	};

	memcpy(call.in.attr.grh.dgid, &address.grh.dgid, 16);
	return write(ctx->cmd_fd, &call, sizeof(call)) > 0;
}

static void free_ah(void)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_destroy_ah in;
	} call = { { IB_USER_VERBS_CMD_DESTROY_AH, sizeof(call) / 4 },
		   { ah.ah_handle } };

	must(write(ctx->cmd_fd, &call, sizeof(call)) > 0);
}

static bool make_cq(void)
{
	object = ibv_create_cq(ctx, 256, NULL, NULL, 0);
	return object;
}

static void prepare_cq(void)
{
	must(make_cq());
}

static bool moderate_cq(void)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { 4, 10 } };

	return !ibv_modify_cq(object, &attr);
}

static void free_cq(void)
{
	must(!ibv_destroy_cq(object));
}

static bool make_mr(void)
{
	object = ibv_reg_mr(pd, buf, 8192, IBV_ACCESS_LOCAL_WRITE);
	return object;
}

static bool make_large_mr(void)
{
	object = ibv_reg_mr(pd, buf, BUF_PAGES * PAGE, IBV_ACCESS_LOCAL_WRITE);
	return object;
}

static void prepare_mr(void)
{
	must(make_mr());
}

static bool rereg_mr(void)
{
	return !ibv_rereg_mr(object, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			     buf + 16384, 65536, 0);
}

static void free_mr(void)
{
	must(!ibv_dereg_mr(object));
}

static bool make_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { 64, 1 } };

	object = ibv_create_srq(pd, &init);
	return object;
}

static void prepare_srq(void)
{
	must(make_srq());
}

static bool limit_srq(void)
{
	struct ibv_srq_attr attr = { .srq_limit = 1 };

	return !ibv_modify_srq(object, &attr, IBV_SRQ_LIMIT);
}

static void free_srq(void)
{
	must(!ibv_destroy_srq(object));
}

static bool make_rc_qp(void)
{
	object = create_qp(pd, cq, NULL, IBV_QPT_RC);
	return object;
}

static bool make_ud_qp(void)
{
	object = create_qp(pd, cq, NULL, IBV_QPT_UD);
	return object;
}

static int move_self(enum ibv_qp_state state)
{
	struct ibv_qp *qp = object;

	return move_qp(qp, state, &address, qp->qp_num);
}

/* In the last state before the target. */
static void prepare_qp(void)
{
	enum ibv_qp_state state;

	must(make_rc_qp());
	for (state = IBV_QPS_INIT; state <= IBV_QPS_RTS && state != target;
	     state++)
		must(!move_self(state));
}

static bool modify_qp(void)
{
	return !move_self(target);
}

static void free_qp(void)
{
	must(!ibv_destroy_qp(object));
}

static bool make_xrcd(void)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};

	object = ibv_open_xrcd(ctx, &attr);
	return object;
}

static void free_xrcd(void)
{
	must(!ibv_close_xrcd(object));
}

static bool make_xrc_srq(void)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { 64, 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = pd,
		.xrcd = xrcd,
		.cq = cq,
	};

	object = ibv_create_srq_ex(ctx, &attr);
	return object;
}

static bool make_xrc_send_qp(void)
{
	object = create_qp(pd, cq, NULL, IBV_QPT_XRC_SEND);
	return object;
}

static bool make_xrc_recv_qp(void)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = xrcd,
	};

	object = ibv_create_qp_ex(ctx, &attr);
	return object;
}

static bool cycle_kernel_objects(void)
{
	int fd = open("/sys/module/survive/parameters/run", O_WRONLY);
	bool done = fd >= 0 && write(fd, "objects", 7) == 7;

	close(fd);
	return done;
}

static void sweep_each(const struct work *works, size_t count)
{
	while (count--)
		sweep(works++, true);
}

/* What HIP08 does not offer to users. */
static void sweep_ud_and_xrc(void)
{
	static const struct work verbs[] = {
		{ "create_ah", NULL, make_ah, free_ah },
		{ "create_ud_qp", NULL, make_ud_qp, free_qp },
		{ "open_xrcd", NULL, make_xrcd, free_xrcd },
		{ "create_xrc_srq", NULL, make_xrc_srq, free_srq },
		{ "create_xrc_send_qp", NULL, make_xrc_send_qp, free_qp },
	};

	must(make_xrcd());
	xrcd = object;
	sweep_each(verbs, ARRAY_SIZE(verbs));
}

void sweep_xrc_recv_qp(void)
{
	static const struct work create = { "create_xrc_recv_qp", NULL,
					    make_xrc_recv_qp, free_qp };

	ctx = open_device();
	must(make_xrcd());
	xrcd = object;
	sweep(&create, true);
}

void sweep_verbs(void)
{
	static const struct work verbs[] = {
		{ "open_device", NULL, open_context, close_context },
		{ "alloc_pd", NULL, make_pd, free_pd },
		{ "create_cq", NULL, make_cq, free_cq },
		{ "modify_cq", prepare_cq, moderate_cq, free_cq },
		{ "reg_mr", NULL, make_mr, free_mr },
		{ "reg_large_mr", NULL, make_large_mr, free_mr },
		{ "rereg_mr", prepare_mr, rereg_mr, free_mr },
		{ "create_srq", NULL, make_srq, free_srq },
		{ "modify_srq", prepare_srq, limit_srq, free_srq },
		{ "create_rc_qp", NULL, make_rc_qp, free_qp },
		{ "kernel_objects", NULL, cycle_kernel_objects, NULL },
	};
	static const char *const moves[] = {
		[IBV_QPS_RESET] = "qp_to_reset", [IBV_QPS_INIT] = "qp_to_init",
		[IBV_QPS_RTR] = "qp_to_rtr",	 [IBV_QPS_RTS] = "qp_to_rts",
		[IBV_QPS_ERR] = "qp_to_error",
	};

	ctx = open_device();
	address = own_address(ctx);
	pd = ibv_alloc_pd(ctx);
	cq = ibv_create_cq(ctx, 64, NULL, NULL, 0);
	buf = mmap(NULL, BUF_PAGES * PAGE, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(pd && cq && buf != MAP_FAILED);
	must(!madvise(buf, BUF_PAGES * PAGE, MADV_POPULATE_WRITE));

	sweep_each(verbs, ARRAY_SIZE(verbs));
	for (target = 0; target < ARRAY_SIZE(moves); target++) {
		struct work move = { moves[target], prepare_qp, modify_qp,
				     free_qp };

		if (move.name)
			sweep(&move, true);
	}
	if (strcmp(must(getenv("VM_HW")), "hip08"))
		sweep_ud_and_xrc();
}
