// SPDX-License-Identifier: GPL-2.0
/*
 * While this module is loaded, the RDMA core cannot destroy a program's queue
 * pair. It then leaks the queue pair, and the CQs and the PD that it uses.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static int (*destroy_qp)(struct ib_qp *qp, struct ib_udata *udata);

static int keep_programs_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	return qp->uobject ? -EBUSY : destroy_qp(qp, udata);
}

static int leak_add(struct ib_device *device)
{
	destroy_qp = device->ops.destroy_qp;
	device->ops.destroy_qp = keep_programs_qp;
	return 0;
}

static void leak_remove(struct ib_device *device, void *data)
{
	device->ops.destroy_qp = destroy_qp;
}

static struct ib_client leak_client = {
	.name = "leak",
	.add = leak_add,
	.remove = leak_remove,
};

module_driver(leak_client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("Makes the RDMA core leak a program's objects");
MODULE_LICENSE("GPL");
