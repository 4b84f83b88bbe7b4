/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The verbs layer: the ib_device, and the verbs that create and change objects.
 */
#ifndef HR_VERBS_H
#define HR_VERBS_H

#include <linux/idr.h>
#include <linux/minmax.h>
#include <linux/notifier.h>

#include "hw/ctx.h"
#include "objects.h"

/*
 * ids.c: allocators of object numbers
 *
 * The device keeps queue pair and CQ contexts in banks that work in parallel,
 * chosen by a number's low bits. Other objects have a single bank.
 */

#define HR_IDS_MAX_BANKS 8
#define HR_IDS_ANY_BANK GENMASK(HR_IDS_MAX_BANKS - 1, 0)

struct hr_id_bank {
	struct ida ida; /* of the bits above the bank's */
	u32 first;
	u32 next;
	u32 used; /* the reserved ones included */
};

struct hr_ids {
	struct mutex lock; /* guards the rest */
	struct xarray holds; /* by number, if it has more than one holder */
	bool kept; /* at least one number will never be freed */
	u32 banks;
	u32 per_bank;
	bool cyclic; /* reuse a number as late as possible */
	struct hr_id_bank bank[HR_IDS_MAX_BANKS];
};

void hr_ids_init(struct hr_ids *ids, const struct hr_range *range, u32 banks,
		 bool cyclic);
void hr_ids_destroy(struct hr_ids *ids);
int hr_ids_claim(struct hr_call *call, struct hr_ids *ids, unsigned long banks,
		 u32 *id);
void hr_ids_put(struct hr_ids *ids, u32 id);
/* Takes another reference on the allocated @id. hr_ids_put() drops it. */
void hr_ids_hold(struct hr_ids *ids, u32 id);
/* Never frees @id, because a context that cannot be destroyed refers to it. */
void hr_ids_quarantine(struct hr_ids *ids, u32 id);

/* device.c: the ib_device, and the state that its verbs share */

/* The device has one port, and one P_Key. */
#define HR_PORT 1
#define HR_PKEY 0xffff
#define HR_GSI_QPN 1

#define HR_QP_BANKS 8
#define HR_CQ_BANKS 4

struct hr_port {
	struct hr_dev *hdev;
	struct notifier_block notifier;
	struct dentry *gsi_sl_file;
	spinlock_t lock; /* guards @up, and orders the events that report it */
	bool up;

	/* Commands are sent by @sync, so that the RTNL's holder never waits for one. */
	struct delayed_work sync;
	struct mutex sync_lock; /* held while the device's tables are written */
	u8 mac[ETH_ALEN] __aligned(2); /* as HIP08 has it; under @sync_lock */
	spinlock_t gids_lock; /* guards the rest */
	struct hr_gid_slot *gids;
	u32 pending_gids; /* how many slots wait for their first attempt */
	u32 replaced_gids; /* how many of a bond's entries failovers have deleted */
	wait_queue_head_t gid_written;
};

/* The congestion contexts that queue pairs with one destination share. */
struct hr_dips {
	struct mutex lock; /* guards the lists and their entries */
	struct list_head used, spare;
};

struct hr_verbs {
	struct hr_ids pds, xrcds, mrs, cqs, srqs, qps, uars;
	/*
	 * Kernel consumers' PDs, XRC domains and CQs: all their other objects
	 * depend on one. Programs' objects are not counted. The RDMA core destroys
	 * those before it removes the device, and never returns to one that it
	 * has leaked.
	 */
	atomic_t kernel_objects;
	atomic_t contexts_in_bank[HR_CQ_BANKS];
	struct hr_port port;
	bool bonded;
	struct hr_lag *lag; /* private to lag.c */
	struct hr_dips dips;
	struct mutex regions_lock; /* guards @regions, and fast ones' contexts */
	struct xarray regions; /* by index: every MR that a request may name */
	struct hr_mtr placeholder_table;
	struct dentry *queues_file, *srqs_file, *regions_file;
	struct hr_hip08 *hip08; /* NULL without late writes */
};

int hr_device_init(struct hr_dev *hdev);
void hr_device_cleanup(struct hr_dev *hdev);
int hr_device_register(struct hr_dev *hdev);
void hr_device_unregister(struct hr_dev *hdev);

/* These two sleep, and may come at any point in the life of @hdev. */
bool hr_device_revoke(struct hr_dev *hdev);
void hr_device_stopped(struct hr_dev *hdev);

/* The last step of a restore, and the first after it. */
int hr_device_restore(struct hr_dev *hdev);
void hr_device_resume(struct hr_dev *hdev);

/*
 * event.c: delivers the device's events to the objects that they name
 *
 * An async event finds its object in the xarray, and takes a reference under that
 * xarray's lock. Destruction erases the object, then calls hr_ref_drain().
 */

void hr_ref_init(struct hr_ref *ref);
/* Waits for running handlers, and drops the events that are still queued. */
void hr_ref_drain(struct hr_ref *ref);
/* These return the first object from that number on with a reference, or NULL. */
struct hr_qp *hr_qp_get_next(struct hr_dev *hdev, unsigned long *qpn);
struct hr_srq *hr_srq_get_next(struct hr_dev *hdev, unsigned long *srqn);
void hr_ref_put(struct hr_ref *ref);

/* Both check the queue's number. Neither sleeps or allocates. */
void hr_event_completion(void *cq);
void hr_event_async(struct hr_dev *hdev, u8 type, u8 subtype, u32 queue);
/* Asks the device about each object, and raises the events that were lost. */
int hr_event_recover_lost(struct hr_dev *hdev);
/* Raises the event @type for an object that a reset has ended. */
void hr_event_reset(struct hr_dev *hdev, struct hr_ref *ref, u8 type);

/* port.c: the port's attributes, link state, routes and GID table */

#define HR_NO_VLAN 0xffff

/* What the device needs to know of a destination, beyond its addresses. */
struct hr_route {
	u16 vlan;
	u8 tclass; /* for RoCE v2, only the DSCP: the device owns the ECN bits */
	u8 sl;
	bool udp; /* RoCE v2 */
	bool by_dscp; /* @sl follows the DSCP, not the consumer's choice */
};

/* The port as it was when a verb began. */
struct hr_port_mark {
	u32 replaced_gids;
	bool in_reset;
};

struct hr_port_mark hr_port_mark(const struct hr_dev *hdev);
int hr_port_check_failover(const struct hr_dev *hdev, struct hr_port_mark mark);
int hr_port_route(struct hr_call *call, const struct rdma_ah_attr *attr,
		  struct hr_route *route);
enum ib_mtu hr_port_mtu(const struct hr_dev *hdev);

int hr_port_init(struct hr_dev *hdev);
void hr_port_cleanup(struct hr_dev *hdev);
/* Before the device is registered, and after it has been unregistered. */
int hr_port_start(struct hr_dev *hdev);
void hr_port_stop(struct hr_dev *hdev);
/* While the device is registered, and so has its QP 1. */
void hr_port_add_files(struct hr_dev *hdev);
void hr_port_remove_files(struct hr_dev *hdev);
/* Gives the device its MAC address and its GIDs again. */
int hr_port_restore(struct hr_dev *hdev);
/* At any point in the life of @hdev. */
void hr_port_link_changed(struct hr_dev *hdev);

int hr_query_port(struct ib_device *ibdev, HR_PORT_NUM port,
		  struct ib_port_attr *attr);
int hr_get_port_immutable(struct ib_device *ibdev, HR_PORT_NUM port,
			  struct ib_port_immutable *immutable);
enum rdma_link_layer hr_get_link_layer(struct ib_device *ibdev,
				       HR_PORT_NUM port);
int hr_query_pkey(struct ib_device *ibdev, HR_PORT_NUM port, u16 index,
		  u16 *pkey);
int hr_query_gid(struct ib_device *ibdev, HR_PORT_NUM port, int index,
		 union ib_gid *gid);
int hr_add_gid(const struct ib_gid_attr *attr, void **context);
int hr_del_gid(const struct ib_gid_attr *attr, void **context);
void hr_report_port_event(struct ib_device *ibdev, struct net_device *netdev,
			  unsigned long event);

/* lag.c: sets the port's netdev, and follows a bond's failovers */

int hr_lag_init(struct hr_dev *hdev);
void hr_lag_cleanup(struct hr_dev *hdev);
/* After a restore: sets the bond in the firmware again. */
void hr_lag_resume(struct hr_dev *hdev);
/* For the device of a bond, once it is registered. */
void hr_lag_set_functions(struct hr_dev *hdev, u8 functions);
/*
 * Under the RTNL. Returns why @master's mode is not supported, or NULL if it
 * is.
 */
const char *hr_lag_check_mode(struct net_device *master);

static inline bool hr_same_card(const struct pci_dev *a,
				const struct pci_dev *b)
{
	return pci_domain_nr(a->bus) == pci_domain_nr(b->bus) &&
	       a->bus->number == b->bus->number &&
	       PCI_SLOT(a->devfn) == PCI_SLOT(b->devfn);
}

/* ucontext.c: user contexts, and the doorbell pages that they map */

struct hr_uctx {
	struct ib_ucontext ibuctx;
	u32 features; /* HR_ABI_CTX_* */
	u32 uar;
	u8 cq_bank;
	struct hr_db_pages records;
	struct rdma_user_mmap_entry *doorbells;
	struct hr_checked_db *checked_db; /* NULL if it maps the real page */

	/* For hr_uctx_revoke() */
	struct list_head node;
	struct xarray mappers; /* each mm_struct that may be inside mmap() */
	struct address_space *mapping; /* NULL until the first mmap() */

	/* For hr_uctx_remap(). Under the mmap lock; the pointers are only compared. */
	const struct file *file;
	const struct mm_struct *mapped_mm;
	u32 mapped_restores; /* hdev->restores, when @mapped_mm got the real page */
};

/* NULL for a call from the kernel. */
static inline struct hr_uctx *hr_udata_uctx(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct hr_uctx, ibuctx);
}

/*
 * May a user have a record doorbell that the device reads? libhns stores them
 * in host order; without one, it rings the doorbell register instead.
 */
static inline bool hr_user_records(const struct hr_dev *hdev,
				   enum hr_cap_flag cap)
{
	return !IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) && hr_has_cap(hdev, cap);
}

/* @uobject is the RDMA core's for the object that is being destroyed, or NULL. */
bool hr_destroy_can_fail(const void *uobject, struct ib_udata *udata);

/*
 * Can the device still use an object, after an attempt to take it back that
 * ended with @err? An abandoned device has let go of nothing.
 */
static inline bool hr_still_in_use(struct hr_dev *hdev, int err)
{
	return err || hr_dev_abandoned(hdev);
}

int hr_alloc_ucontext(struct ib_ucontext *ibuctx, struct ib_udata *udata);
void hr_dealloc_ucontext(struct ib_ucontext *ibuctx);
void hr_disassociate_ucontext(struct ib_ucontext *ibuctx);
int hr_mmap(struct ib_ucontext *ibuctx, struct vm_area_struct *vma);
void hr_mmap_free(struct rdma_user_mmap_entry *entry);

struct rdma_user_mmap_entry *hr_uctx_add_dwqe_mmap(struct hr_uctx *uctx,
						   u32 qpn);
/* Returns false if it must be called again, because a process is in mmap(). */
bool hr_uctx_revoke(struct hr_dev *hdev);
/* After a user has created a CQ or an SRQ: gives back a doorbell page that was revoked. */
int hr_uctx_remap(struct ib_udata *udata);

/* checked_db.c: the kernel checks a context's doorbells, and rings them for it */

/* Fails with -EPERM if the calling program's doorbells cannot be checked. */
struct hr_checked_db *hr_checked_db_create(struct hr_dev *hdev);
/* @checked may be NULL. Mappings that remain drop their doorbells. */
void hr_checked_db_destroy(struct hr_checked_db *checked);
int hr_checked_db_mmap(struct hr_checked_db *checked,
		       struct vm_area_struct *vma);

/* NULL for a call from the kernel, or from a context that is not checked. */
static inline struct hr_checked_db *hr_udata_checked_db(struct ib_udata *udata)
{
	return udata ? hr_udata_uctx(udata)->checked_db : NULL;
}

/*
 * Let a context ring a queue pair (HR_DB_SQ), an SRQ or a CQ, and stop it before
 * the number is freed. @checked may be NULL.
 */
int hr_checked_db_allow(struct hr_checked_db *checked, enum hr_db_cmd cmd,
			u32 number);
void hr_checked_db_forbid(struct hr_checked_db *checked, enum hr_db_cmd cmd,
			  u32 number);

/* pd.c: protection and XRC domains. To the device, each is only a number. */

int hr_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int hr_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int hr_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int hr_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);

/* ah.c: address handles. The device has none: each UD send has its address. */

int hr_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		 struct ib_udata *udata);
int hr_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int hr_destroy_ah(struct ib_ah *ibah, u32 flags);

/* mr.c: memory regions */

#define HR_FAST_MR_MAX_PAGES 512

struct ib_mr *hr_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *hr_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
			     int access,
			     HR_REG_MR_TAIL(struct ib_udata *udata));
struct ib_mr *hr_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start,
			       u64 length, u64 iova, int access,
			       struct ib_pd *pd, struct ib_udata *udata);
struct ib_mr *hr_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
			  u32 max_pages);
int hr_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		 unsigned int *offset);
int hr_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

/*
 * A placeholder MR is a fast MR of one byte, whose REG_MR replaces a LOCAL_INV
 * in the send queue. No key finds it. It has no context until the first
 * hr_mr_recreate().
 */
int hr_placeholder_table_init(struct hr_dev *hdev);
struct ib_mr *hr_placeholder_reserve(struct hr_call *call, struct ib_pd *pd);
void hr_placeholder_free(struct ib_mr *ibmr);
/* Invalidates a fast MR by destroying its context and creating it again. */
int hr_mr_recreate(struct ib_mr *ibmr);
/*
 * Calls hr_mr_recreate() on the fast MR of @pd with @key, ignoring the key's low
 * byte.
 */
int hr_mr_invalidate(struct ib_pd *pd, u32 key);
/* Describes the MR with @key, ignoring its low byte. False if there is none. */
bool hr_mr_look_up(struct hr_dev *hdev, u32 key, struct hr_trace_mr *region);

/* cq.c: completion queues */

int hr_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		 struct HR_CQ_CALLER *caller);
int hr_modify_cq(struct ib_cq *ibcq, u16 count, u16 period);
int hr_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);

/* srq.c: shared receive queues, plain and XRC */

int hr_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		  struct ib_udata *udata);
int hr_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		  enum ib_srq_attr_mask mask, struct ib_udata *udata);
int hr_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int hr_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);

/* congestion.c: congestion contexts, and the parameters of the algorithms */

struct hr_dip {
	struct list_head node;
	union ib_gid dgid;
	u32 index; /* in the table of congestion contexts */
	unsigned int users;
	u32 restores; /* hdev->restores, when the entry was last initialised */
	bool orphan; /* the queue pair numbered @index has been destroyed */
};

/* Under qp->mutex, once @qp has been in INIT. */
struct hr_dip *hr_dip_get(struct hr_qp *qp, const union ib_gid *dgid);
/* For these two, @dip may be NULL. */
void hr_dip_put(struct hr_dev *hdev, struct hr_dip *dip);
void hr_dip_orphan(struct hr_dev *hdev, struct hr_dip *dip);

/* Before queue pair @qpn is first used. */
int hr_scc_clear(struct hr_dev *hdev, u32 qpn);

int hr_cong_init(struct hr_dev *hdev);
void hr_cong_restore(struct hr_dev *hdev);
void hr_cong_cleanup(struct hr_dev *hdev);

/* qp.c: queue pairs */

int hr_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		 struct ib_udata *udata);
int hr_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

/* qp_modify.c: a queue pair's state and attributes */

int hr_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_udata *udata);
/* Under qp->mutex. If the firmware refuses, a work item tries again. */
void hr_qp_to_error(struct hr_qp *qp);
/*
 * Takes @qp back from the device. If that fails, a caller that @can_fail gets
 * -EBUSY and can try again. Any other gets -EIO, and must keep the memory.
 */
int hr_qp_release(struct hr_qp *qp, bool can_fail);
/* Has a reset ended one of @ibqp's CQs, or its SRQ? */
bool hr_queues_lost(const struct ib_qp *ibqp);
/* For struct hr_flush. */
void hr_qp_flush(struct hr_flush *flush);

/* Emits hns_qp_state. */
void hr_qp_trace(const struct hr_qp *qp, enum ib_qp_state old_state,
		 enum ib_qp_state new_state, enum hr_trace_cause cause,
		 int err);

int hr_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		struct ib_qp_init_attr *init);

/* qp_context.c: encodes a change of attributes as the device's QP context */

/* A modification that has passed all checks. */
struct hr_qp_change {
	enum ib_qp_state from, to;
	const struct ib_qp_attr *attr; /* NULL if @mask is 0 */
	int mask;
	u32 features; /* of the caller's context: HR_ABI_CTX_* */
	struct hr_qp_settings set; /* after the change */

	/* With IB_QP_AV */
	struct hr_route route;
	struct hr_dip *dip;

	/* When moving to the error state: how far to flush. */
	u32 sq_head, rq_head;
};

static inline size_t hr_qpc_size(const struct hr_dev *hdev)
{
	return hdev->caps.hem[HR_HEM_QPC].entry_size;
}

/* Under the mailbox lock. */
int hr_qp_write_context(const struct hr_qp *qp,
			const struct hr_qp_change *change);
/* Fails with -ENODEV during a reset, and after one that has ended @qp. */
int hr_qp_read_context(const struct hr_qp *qp, struct hr_qpc *qpc);

/*
 * Read a user's record doorbell, which need not be aligned. If there is none,
 * they return false and leave @value unchanged.
 */
static inline bool hr_user_record(const struct hr_db *db, u32 *value)
{
	if (db->record)
		*value = get_unaligned_le32(db->record);
	return db->record;
}

static inline bool hr_user_sq_head(const struct hr_qp *qp, u32 *value)
{
	if (qp->sq_db.record)
		*value = hr_get_host_order(get_unaligned(qp->sq_db.record));
	return qp->sq_db.record;
}

/* The head of a user's queue that has no record doorbell is not known. */
#define HR_HEAD_UNKNOWN U32_MAX

/* local_inv.c: LOCAL_INV, without the device's opcode */

int hr_local_inv_init(struct hr_call *call, struct hr_qp *qp);
/* After @qp has left the device. Not under qp->mutex. */
void hr_local_inv_cleanup(struct hr_qp *qp);

/* hip08.c: workarounds for HIP08's errata */

/*
 * HIP08's RNR timer works only with a clock tick of 1 ns in place of 1 us, so
 * every other period must be multiplied by a thousand.
 */
#define HR_HIP08_RNR_TIMER 1
#define HR_HIP08_TICKS_PER_US 1000
#define HR_HIP08_MAX_CQ_PERIOD 65
#define HR_HIP08_TIMEOUT_BIAS 10
#define HR_HIP08_MAX_TIMEOUT 20

/* One loopback queue pair for each service level, connected to itself. */
#define HR_LOOP_QPS 8

/*
 * The driver creates these before it registers, so the RDMA core does not know
 * them.
 */
struct hr_hip08 {
	struct mutex loop_lock; /* guards the use of the queue pairs */
	unsigned int outstanding;
	u32 restores; /* hdev->restores, when @outstanding was last counted */
	unsigned int nqps;
	struct hr_pd pd;
	struct hr_cq cq;
	struct hr_qp qp[HR_LOOP_QPS];
};

/* Each does nothing unless the chip has the erratum chip->late_writes. */
int hr_hip08_init(struct hr_dev *hdev);
void hr_hip08_stop(struct hr_dev *hdev);
void hr_hip08_drain_writes(struct hr_dev *hdev);

#endif
