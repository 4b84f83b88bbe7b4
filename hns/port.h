/* SPDX-License-Identifier: GPL-2.0 */
/* The port: its addresses, its link, and how a packet leaves it. */
#ifndef HR_PORT_H
#define HR_PORT_H

#include "dev.h"

#define HR_NO_VLAN 0xffff

/* What the device needs to know of a destination, beyond its addresses. */
struct hr_route {
	u16 vlan;
	u8 tclass; /* for RoCE v2, only the DSCP: the device owns the ECN bits */
	u8 sl;
	bool udp; /* RoCE v2 */
	bool by_dscp; /* @sl follows the DSCP, not the consumer's choice */
};

int hr_port_route(struct hr_dev *hdev, const struct rdma_ah_attr *attr,
		  struct hr_route *route);
enum ib_mtu hr_port_mtu(const struct hr_dev *hdev);

int hr_port_init(struct hr_dev *hdev);
void hr_port_cleanup(struct hr_dev *hdev);
/* At any point in the life of @hdev. */
void hr_port_link_changed(struct hr_dev *hdev);

int hr_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr);
int hr_get_port_immutable(struct ib_device *ibdev, u32 port,
			  struct ib_port_immutable *immutable);
enum rdma_link_layer hr_get_link_layer(struct ib_device *ibdev, u32 port);
int hr_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey);
int hr_add_gid(const struct ib_gid_attr *attr, void **context);
int hr_del_gid(const struct ib_gid_attr *attr, void **context);
void hr_report_port_event(struct ib_device *ibdev, struct net_device *netdev,
			  unsigned long event);

#endif
