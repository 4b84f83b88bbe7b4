// SPDX-License-Identifier: GPL-2.0
/* The port: its attributes, link state, routes and GID table. */
#include <linux/debugfs.h>
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "../../trace/setup.h"
#include "hw/port.h"
#include "verbs.h"

#define HR_MAX_SLS 8
#define HR_ECN_BITS 2

/* The RDMA core may hold the RTNL while it adds a GID, so it waits only this long. */
#define HR_GID_WAIT (HZ / 2)
#define HR_PORT_RETRY HZ

struct hr_gid_entry {
	union ib_gid gid;
	enum hr_gid_type type;
	u16 vlan;
	u8 mac[ETH_ALEN];
};

/* What an entry of the device's table should hold. */
struct hr_gid_slot {
	struct hr_gid_entry entry;
	bool valid; /* the RDMA core has it */
	/* The bond's, if the core has deleted the entry and the device keeps it. */
	int kept_ifindex;

	bool dirty; /* the device may hold something else */
	bool pending; /* it has not been tried since it changed */
	int err; /* of the last attempt */
};

static u32 hr_max_sl(const struct hr_dev *hdev)
{
	return min_t(u32, hdev->caps.sls, HR_MAX_SLS) - 1;
}

/* A connection that has outlived a failover still names the entry that was deleted. */
static int hr_gid_vlan(struct hr_dev *hdev, const struct ib_gid_attr *attr,
		       u16 *vlan)
{
	struct hr_port *port = &hdev->verbs->port;
	const struct hr_gid_slot *slot = &port->gids[attr->index];
	unsigned long flags;
	bool found;

	hr_lock_irqsave(&port->gids_lock, flags);
	found = slot->valid || slot->kept_ifindex;
	*vlan = slot->entry.vlan;
	hr_unlock_irqrestore(&port->gids_lock, flags);
	return found ? 0 : -ENODEV;
}

/* May be called in atomic context. */
int hr_port_route(struct hr_call *call, const struct rdma_ah_attr *attr,
		  struct hr_route *route)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	struct hr_dev *hdev = call->hdev;
	int ret;

	/* The core looks the GID up for every address that has a GRH. */
	if (!grh->sgid_attr)
		return hr_call_refuse(call, HR_ATTR_IS_GLOBAL, 0, 1, -EINVAL);

	/* UCX sets all 32 bits. A field of the device takes the low ones. */
	hr_call_adjust(call, HR_ATTR_FLOW_LABEL, grh->flow_label,
		       grh->flow_label & IB_GRH_FLOWLABEL_MASK);

	*route = (struct hr_route){
		.tclass = grh->traffic_class,
		.sl = rdma_ah_get_sl(attr),
		.udp = grh->sgid_attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP,
	};

	ret = hr_gid_vlan(hdev, grh->sgid_attr, &route->vlan);
	if (ret)
		return hr_call_refuse(call, HR_ATTR_SGID_INDEX, grh->sgid_index,
				      0, ret);

	if (route->udp) {
		u8 prio = 0;

		route->tclass >>= HR_ECN_BITS;
		hr_call_adjust(call, HR_ATTR_TRAFFIC_CLASS, grh->traffic_class,
			       route->tclass << HR_ECN_BITS);
		ret = hr_dscp_prio(hdev, route->tclass, &prio);
		if (ret < 0)
			return ret;

		route->by_dscp = ret;
		if (route->by_dscp)
			route->sl = hr_call_adjust(call, HR_ATTR_SL, route->sl,
						   prio);
	}

	return hr_call_range(call, HR_ATTR_SL, route->sl, 0, hr_max_sl(hdev));
}

enum ib_mtu hr_port_mtu(const struct hr_dev *hdev)
{
	return clamp_t(int, iboe_get_mtu(READ_ONCE(hdev->nic->netdev->mtu)),
		       IB_MTU_256, hdev->caps.max_mtu);
}

/* The device of a bond has the bond's link. A reset takes the port down. */
static bool hr_link_up(const struct hr_dev *hdev)
{
	struct net_device *netdev = hdev->nic->netdev;
	bool up;

	rcu_read_lock();
	if (hdev->verbs->bonded)
		netdev = netdev_master_upper_dev_get_rcu(netdev) ?: netdev;
	up = netif_running(netdev) && netif_carrier_ok(netdev);
	rcu_read_unlock();
	return up && !hr_dev_down(hdev);
}

struct hr_port_mark hr_port_mark(const struct hr_dev *hdev)
{
	return (struct hr_port_mark){
		.replaced_gids = READ_ONCE(hdev->verbs->port.replaced_gids),
		.in_reset = hr_dev_down(hdev),
	};
}

/*
 * Returns -ENETDOWN if the bond has failed over since @mark, or will when its link
 * returns after a reset. A kernel consumer resolves its source GID before it creates
 * its CQs and QP, and those verbs can wait for a whole reset. A failover deletes
 * that GID entry, so rdma_connect() would fail with -EINVAL. The NFS client then
 * fails its I/O, even on a hard mount, whereas after -ENETDOWN it connects again.
 */
int hr_port_check_failover(const struct hr_dev *hdev, struct hr_port_mark mark)
{
	struct hr_port_mark now = hr_port_mark(hdev);

	if (!hdev->verbs->bonded)
		return 0;
	if (now.replaced_gids != mark.replaced_gids ||
	    (mark.in_reset && !now.in_reset && !hr_link_up(hdev)))
		return -ENETDOWN;
	return 0;
}

int hr_query_port(struct ib_device *ibdev, HR_PORT_NUM port,
		  struct ib_port_attr *attr)
{
	struct hr_dev *hdev = to_hr_dev(ibdev);
	bool up = hr_link_up(hdev);

	attr->state = up ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = up ? IB_PORT_PHYS_STATE_LINK_UP :
				IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = hdev->caps.max_mtu;
	attr->active_mtu = hr_port_mtu(hdev);
	attr->max_msg_sz = HR_MAX_MESSAGE;
	attr->gid_tbl_len = hdev->caps.gids;
	attr->pkey_tbl_len = 1;
	attr->port_cap_flags = IB_PORT_CM_SUP | IB_PORT_REINIT_SUP |
			       IB_PORT_VENDOR_CLASS_SUP | IB_PORT_BOOT_MGMT_SUP;

	/* A NIC that cannot tell its speed just now still has a port. */
	if (ib_get_eth_speed(ibdev, port, &attr->active_speed,
			     &attr->active_width)) {
		attr->active_speed = IB_SPEED_SDR;
		attr->active_width = IB_WIDTH_1X;
	}
	return 0;
}

int hr_get_port_immutable(struct ib_device *ibdev, HR_PORT_NUM port,
			  struct ib_port_immutable *immutable)
{
	struct hr_dev *hdev = to_hr_dev(ibdev);

	immutable->gid_tbl_len = hdev->caps.gids;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE;
	if (hr_has_cap(hdev, HR_CAP_ROCE_V2))
		immutable->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	return 0;
}

enum rdma_link_layer hr_get_link_layer(struct ib_device *ibdev,
				       HR_PORT_NUM port)
{
	return IB_LINK_LAYER_ETHERNET;
}

int hr_query_pkey(struct ib_device *ibdev, HR_PORT_NUM port, u16 index,
		  u16 *pkey)
{
	if (index)
		return -EINVAL;

	*pkey = HR_PKEY;
	return 0;
}

/* HIP09 needs none of this: the core rewrites each GID when the MAC changes. */
static int hr_port_sync_mac(struct hr_port *port)
{
	u8 mac[ETH_ALEN] __aligned(2);
	struct hr_cmd cmd;
	int err;

	ether_addr_copy(mac, port->hdev->nic->netdev->dev_addr);
	if (port->hdev->chip->gmv || ether_addr_equal(port->mac, mac))
		return 0;

	hr_cmd_init_write(&cmd, 1, HR_CMD_SET_SMAC);
	hr_put_bytes(&cmd, HR_SMAC_MAC, mac);
	err = hr_cmd_exec(port->hdev, &cmd, 1);
	if (!err)
		ether_addr_copy(port->mac, mac);
	return err;
}

static void hr_port_trace(const struct hr_dev *hdev,
			  enum hr_trace_port_action action)
{
	trace_hns_port(&hdev->trace, action,
		       ib_mtu_enum_to_int(hr_port_mtu(hdev)),
		       READ_ONCE(hdev->nic->netdev->mtu));
}

void hr_port_link_changed(struct hr_dev *hdev)
{
	struct ib_event event = {
		.device = &hdev->ibdev,
		.element.port_num = HR_PORT,
	};
	struct hr_port *port;

	if (!ib_device_try_get(&hdev->ibdev))
		return;

	port = &hdev->verbs->port;
	spin_lock_bh(&port->lock);
	if (port->up != hr_link_up(hdev)) {
		port->up = !port->up;
		hr_port_trace(hdev,
			      port->up ? HR_TRACE_PORT_UP : HR_TRACE_PORT_DOWN);
		event.event = port->up ? IB_EVENT_PORT_ACTIVE :
					 IB_EVENT_PORT_ERR;
		ib_dispatch_event(&event);
	}
	spin_unlock_bh(&port->lock);
	ib_device_put(&hdev->ibdev);
}

/*
 * Without this op, a newer RDMA core would report each link change a second
 * time.
 */
void hr_report_port_event(struct ib_device *ibdev, struct net_device *netdev,
			  unsigned long event)
{
	hr_port_link_changed(to_hr_dev(ibdev));
}

static int hr_port_notify(struct notifier_block *notifier, unsigned long event,
			  void *data)
{
	struct hr_port *port = container_of(notifier, struct hr_port, notifier);
	struct net_device *netdev = netdev_notifier_info_to_dev(data);
	struct hr_dev *hdev = port->hdev;

	if (hdev->verbs->bonded && netif_is_bond_master(netdev))
		hr_port_link_changed(hdev);
	if (netdev != hdev->nic->netdev)
		return NOTIFY_DONE;

	switch (event) {
	case NETDEV_REGISTER:
	case NETDEV_CHANGEADDR:
	case NETDEV_UP:
	case NETDEV_CHANGE:
		if (!hdev->chip->gmv)
			mod_delayed_work(hdev->wq, &port->sync, 0);
		fallthrough;
	case NETDEV_DOWN:
		hr_port_link_changed(hdev);
		break;
	case NETDEV_CHANGEMTU:
		hr_port_trace(hdev, HR_TRACE_PORT_MTU);
		break;
	}
	return NOTIFY_DONE;
}

static int hr_gsi_sl_get(void *data, u64 *sl)
{
	const struct hr_dev *hdev = data;

	*sl = READ_ONCE(*hdev->nic->gsi_sl);
	return 0;
}

/* Erratum: a UD queue pair can lose CQEs if it sends on two service levels. */
static int hr_gsi_sl_set(void *data, u64 sl)
{
	struct hr_dev *hdev = data;
	struct hr_qp *qp;

	if (sl > hr_max_sl(hdev)) {
		hr_warn(hdev, "gsi_sl takes a number from 0 to %u\n",
			hr_max_sl(hdev));
		return -EINVAL;
	}
	if (hr_link_up(hdev)) {
		hr_warn(hdev,
			"gsi_sl can be changed only while the link is down\n");
		return -EBUSY;
	}

	xa_lock_irq(&hdev->qps);
	WRITE_ONCE(*hdev->nic->gsi_sl, sl);
	qp = xa_load(&hdev->qps, HR_GSI_QPN);
	if (qp)
		hr_sq_fix_sl(&qp->sq, sl);
	xa_unlock_irq(&hdev->qps);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(hr_gsi_sl_fops, hr_gsi_sl_get, hr_gsi_sl_set,
			 "%llu\n");

void hr_port_add_files(struct hr_dev *hdev)
{
	hdev->verbs->port.gsi_sl_file = debugfs_create_file_unsafe(
		"gsi_sl", 0600, hdev->nic->debugfs, hdev, &hr_gsi_sl_fops);
}

void hr_port_remove_files(struct hr_dev *hdev)
{
	debugfs_remove(hdev->verbs->port.gsi_sl_file);
}

/* The GID table. The RDMA core adds and deletes one entry at a time. */

static int hr_write_gid(struct hr_dev *hdev, u16 index,
			const struct hr_gid_entry *entry)
{
	struct hr_cmd cmd[2];

	if (!hdev->chip->gmv) {
		hr_cmd_init_write(cmd, 1, HR_CMD_SET_SGID);
		hr_put(&cmd[0], HR_SGID_INDEX, index);
		hr_put_bytes(&cmd[0], HR_SGID_GID, entry->gid.raw);
		hr_put(&cmd[0], HR_SGID_TYPE, entry->type);
		return hr_cmd_exec(hdev, cmd, 1);
	}

	hr_cmd_init_write(cmd, 2, HR_CMD_SET_GMV);
	hr_put_bytes(&cmd[0], HR_GMV0_GID, entry->gid.raw);
	hr_put(&cmd[0], HR_GMV0_TYPE, entry->type);
	hr_put(&cmd[0], HR_GMV0_VLAN_EN, entry->vlan < VLAN_N_VID);
	hr_put(&cmd[0], HR_GMV0_VLAN, entry->vlan);
	hr_put_bytes(&cmd[1], HR_GMV1_MAC, entry->mac);
	hr_put(&cmd[1], HR_GMV1_INDEX, index);
	return hr_cmd_exec(hdev, cmd, 2);
}

/* Under @sync_lock. Writes entry @index, if the device may not have it. */
static int hr_sync_gid(struct hr_port *port, u16 index)
{
	struct hr_gid_slot *slot = &port->gids[index];
	struct hr_gid_entry entry = { .vlan = VLAN_N_VID };
	bool dirty;
	int err;

	spin_lock_irq(&port->gids_lock);
	dirty = slot->dirty;
	slot->dirty = false;
	if (slot->valid || slot->kept_ifindex)
		entry = slot->entry;
	spin_unlock_irq(&port->gids_lock);
	if (!dirty)
		return 0;

	err = hr_write_gid(port->hdev, index, &entry);

	spin_lock_irq(&port->gids_lock);
	/* If it is dirty again, this was not the attempt that is awaited. */
	if (!slot->dirty) {
		port->pending_gids -= slot->pending;
		slot->pending = false;
		slot->dirty = err;
		slot->err = err;
	}
	spin_unlock_irq(&port->gids_lock);
	wake_up(&port->gid_written);
	return err;
}

static int hr_port_sync(struct hr_port *port)
{
	int err = hr_port_sync_mac(port);
	u32 i;

	lockdep_assert_held(&port->sync_lock);

	for (i = 0; i < port->hdev->caps.gids; i++)
		err = hr_sync_gid(port, i) ?: err;
	return err;
}

static void hr_port_sync_work(struct work_struct *work)
{
	struct hr_port *port = container_of(work, struct hr_port, sync.work);
	struct hr_dev *hdev = port->hdev;
	int err;

	mutex_lock(&port->sync_lock);
	err = hr_port_sync(port);
	mutex_unlock(&port->sync_lock);

	if (err && (!hr_dev_stopped(hdev) || hr_dev_restorable(hdev)))
		queue_delayed_work(hdev->wq, &port->sync, HR_PORT_RETRY);
}

/* Under @gids_lock, after a change of @slot. */
static void hr_gid_changed(struct hr_port *port, struct hr_gid_slot *slot)
{
	port->pending_gids += !slot->pending;
	slot->pending = true;
	slot->dirty = true;
	slot->err = 0;
	mod_delayed_work(port->hdev->wq, &port->sync, 0);
}

/*
 * Returns the firmware's refusal of the change, if that comes in time. There is
 * no wait if the firmware was already @behind with earlier changes.
 */
static int hr_gid_wait(struct hr_port *port, struct hr_gid_slot *slot,
		       bool behind)
{
	int err;

	if (!behind)
		wait_event_timeout(port->gid_written,
				   !READ_ONCE(port->pending_gids), HR_GID_WAIT);

	/* A restore writes the table anyway. */
	err = READ_ONCE(slot->err);
	return err == -ENODEV ? 0 : err;
}

static int hr_set_gid(struct hr_port *port, u16 index,
		      const struct hr_gid_entry *entry)
{
	struct hr_gid_slot *slot = &port->gids[index];
	bool behind;
	int err;

	spin_lock_irq(&port->gids_lock);
	behind = port->pending_gids;
	slot->entry = *entry;
	slot->valid = true;
	slot->kept_ifindex = 0;
	hr_gid_changed(port, slot);
	spin_unlock_irq(&port->gids_lock);

	err = hr_gid_wait(port, slot, behind);
	if (err) {
		spin_lock_irq(&port->gids_lock);
		slot->valid = false;
		hr_gid_changed(port, slot);
		spin_unlock_irq(&port->gids_lock);
	}
	return err;
}

int hr_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct hr_gid_entry entry = { .gid = attr->gid, .vlan = HR_NO_VLAN };
	struct hr_dev *hdev = to_hr_dev(attr->device);
	int err;

	if (attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP)
		entry.type = HR_GID_ROCE_V1;
	else if (rdma_gid_attr_network_type(attr) == RDMA_NETWORK_IPV4)
		entry.type = HR_GID_ROCE_V2_IPV4;
	else
		entry.type = HR_GID_ROCE_V2_IPV6;

	err = rdma_read_gid_l2_fields(attr, &entry.vlan, entry.mac);
	err = err ?: hr_set_gid(&hdev->verbs->port, attr->index, &entry);
	trace_hns_gid(&hdev->trace, HR_TRACE_GID_ADD, attr, entry.vlan, err);
	if (err || !hdev->verbs->bonded)
		return err;

	/* An older core has forgotten the netdev by the time of the deletion. */
	*context = rcu_dereference_protected(attr->ndev, true);
	dev_hold(*context);
	return 0;
}

static bool hr_has_ipv4(struct net_device *netdev, __be32 addr)
{
	const struct in_ifaddr *ifa;
	struct in_device *in_dev;
	bool found = false;

	rcu_read_lock();
	in_dev = __in_dev_get_rcu(netdev);
	if (in_dev)
		in_dev_for_each_ifa_rcu(ifa, in_dev)
			found |= ifa->ifa_address == addr;
	rcu_read_unlock();
	return found;
}

static bool hr_has_address(struct net_device *netdev, const union ib_gid *gid)
{
	struct in6_addr addr, from_mac;

	memcpy(&addr, gid->raw, sizeof(addr));
	if (ipv6_addr_v4mapped(&addr))
		return hr_has_ipv4(netdev, addr.s6_addr32[3]);

	/* The default GID, which it has even without IPv6. */
	ipv6_addr_set(&from_mac, htonl(0xfe800000), 0, 0, 0);
	addrconf_addr_eui48(from_mac.s6_addr + 8, netdev->dev_addr);
	return ipv6_addr_equal(&addr, &from_mac) ||
	       (IS_REACHABLE(CONFIG_IPV6) &&
		ipv6_chk_addr(dev_net(netdev), &addr, netdev, true));
}

/*
 * At each failover the RDMA core deletes a bond's GIDs and adds them again, at
 * new indices if queue pairs still hold the old ones. Those queue pairs'
 * contexts keep the old indices. So the entry stays in the device until its
 * index is reused or its address is removed.
 */
static void hr_del_bond_gid(struct hr_port *port,
			    const struct ib_gid_attr *attr, int ifindex,
			    bool keep)
{
	struct hr_gid_slot *slot;

	port->gids[attr->index].kept_ifindex = ifindex;
	if (keep) {
		WRITE_ONCE(port->replaced_gids, port->replaced_gids + 1);
		return;
	}

	for (slot = port->gids; slot < port->gids + port->hdev->caps.gids;
	     slot++) {
		if (slot->kept_ifindex == ifindex &&
		    !memcmp(&slot->entry.gid, &attr->gid, sizeof(attr->gid))) {
			slot->kept_ifindex = 0;
			hr_gid_changed(port, slot);
		}
	}
}

int hr_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct hr_dev *hdev = to_hr_dev(attr->device);
	struct hr_port *port = &hdev->verbs->port;
	struct hr_gid_slot *slot = &port->gids[attr->index];
	struct net_device *netdev = *context;
	bool behind, keep;
	int err;

	keep = netdev && hr_dev_state(hdev) != HR_DEV_REMOVING &&
	       hr_has_address(netdev, &attr->gid);

	spin_lock_irq(&port->gids_lock);
	behind = port->pending_gids;
	slot->valid = false;
	if (netdev)
		hr_del_bond_gid(port, attr, netdev->ifindex, keep);
	else
		hr_gid_changed(port, slot);
	spin_unlock_irq(&port->gids_lock);
	if (netdev)
		dev_put(netdev);

	err = hr_gid_wait(port, slot, behind);
	trace_hns_gid(&hdev->trace, HR_TRACE_GID_DEL, attr, HR_TRACE_NO_VLAN,
		      err);
	return err;
}

/*
 * The RDMA core answers from its own cache, so only the hns_addr_err event asks.
 * It can take no lock, and would at worst trace half of an entry that is changing.
 */
int hr_query_gid(struct ib_device *ibdev, HR_PORT_NUM port, int index,
		 union ib_gid *gid)
{
	struct hr_dev *hdev = to_hr_dev(ibdev);
	const struct hr_gid_slot *slots = hdev->verbs->port.gids;

	if (port != HR_PORT || (u32)index >= hdev->caps.gids ||
	    !READ_ONCE(slots[index].valid))
		return -EINVAL;

	*gid = slots[index].entry.gid;
	return 0;
}

int hr_port_restore(struct hr_dev *hdev)
{
	struct hr_port *port = &hdev->verbs->port;
	struct hr_gid_slot *slot;
	int err;

	mutex_lock(&port->sync_lock);
	eth_zero_addr(port->mac);
	spin_lock_irq(&port->gids_lock);
	for (slot = port->gids; slot < port->gids + hdev->caps.gids; slot++)
		slot->dirty |= slot->valid || slot->kept_ifindex;
	spin_unlock_irq(&port->gids_lock);

	err = hr_port_sync(port);
	mutex_unlock(&port->sync_lock);
	return err;
}

int hr_port_start(struct hr_dev *hdev)
{
	struct hr_port *port = &hdev->verbs->port;
	int err;

	port->up = hr_link_up(hdev);
	err = hr_port_restore(hdev);
	if (err)
		return err;

	port->notifier.notifier_call = hr_port_notify;
	return register_netdevice_notifier(&port->notifier);
}

void hr_port_stop(struct hr_dev *hdev)
{
	struct hr_port *port = &hdev->verbs->port;

	unregister_netdevice_notifier(&port->notifier);
	flush_delayed_work(&port->sync);
	cancel_delayed_work_sync(&port->sync);
}

int hr_port_init(struct hr_dev *hdev)
{
	struct hr_port *port = &hdev->verbs->port;

	port->hdev = hdev;
	spin_lock_init(&port->lock);
	INIT_DELAYED_WORK(&port->sync, hr_port_sync_work);
	mutex_init(&port->sync_lock);
	spin_lock_init(&port->gids_lock);
	init_waitqueue_head(&port->gid_written);

	port->gids = kcalloc(hdev->caps.gids, sizeof(*port->gids), GFP_KERNEL);
	return port->gids ? 0 : -ENOMEM;
}

void hr_port_cleanup(struct hr_dev *hdev)
{
	kfree(hdev->verbs->port.gids);
}
