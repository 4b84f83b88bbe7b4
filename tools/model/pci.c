// SPDX-License-Identifier: GPL-2.0
/* The configuration space. */
#include <linux/pci_regs.h>

#include "dma.h"
#include "engine.h"
#include "irq.h"
#include "pci.h"
#include "reset.h"

#define VENDOR_HUAWEI 0x19e5
#define DEVICE_100G_RDMA 0xa226
#define DEVICE_200G_RDMA 0xa228
#define CLASS_ETHERNET 0x0200

#define CAP_EXPRESS 0x40
#define CAP_MSIX 0xa0
#define MSIX_PBA_OFFSET 0x8000

static u8 config[PCI_CONFIG_SIZE];
static u8 writable[PCI_CONFIG_SIZE];

u32 pci_bar_size(unsigned int bar)
{
	switch (bar) {
	case BAR_MSIX:
		return 0x10000;
	case BAR_REGS:
		return 0x100000;
	case BAR_DWQE:
		return model.hw == HIP09 ? DWQE_PAGES * DWQE_PAGE_SIZE : 0;
	default:
		return 0;
	}
}

static void init_header(void)
{
	put_le16(config + PCI_VENDOR_ID, VENDOR_HUAWEI);
	put_le16(config + PCI_DEVICE_ID,
		 model.hw == HIP09 ? DEVICE_200G_RDMA : DEVICE_100G_RDMA);
	put_le16(writable + PCI_COMMAND,
		 PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY |
			 PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE);
	put_le16(config + PCI_STATUS, PCI_STATUS_CAP_LIST);
	config[PCI_REVISION_ID] = model.hw;
	put_le16(config + PCI_CLASS_DEVICE, CLASS_ETHERNET);
	writable[PCI_CACHE_LINE_SIZE] = 0xff;
	put_le16(config + PCI_SUBSYSTEM_VENDOR_ID, VENDOR_HUAWEI);
	config[PCI_CAPABILITY_LIST] = CAP_EXPRESS;
	writable[PCI_INTERRUPT_LINE] = 0xff;

	for (unsigned int bar = BAR_MSIX; pci_bar_size(bar); bar += 2) {
		size_t at = PCI_BASE_ADDRESS_0 + 4 * bar;

		config[at] = PCI_BASE_ADDRESS_MEM_TYPE_64 |
			     PCI_BASE_ADDRESS_MEM_PREFETCH;
		put_le64(writable + at, -(u64)pci_bar_size(bar));
	}
}

static void init_express(u8 *cap, u8 *mask)
{
	cap[PCI_CAP_LIST_ID] = PCI_CAP_ID_EXP;
	cap[PCI_CAP_LIST_NEXT] = CAP_MSIX;
	put_le16(cap + PCI_EXP_FLAGS, 2 | PCI_EXP_TYPE_RC_END << 4);
	put_le32(cap + PCI_EXP_DEVCAP,
		 PCI_EXP_DEVCAP_RBER | PCI_EXP_DEVCAP_FLR);
	put_le16(mask + PCI_EXP_DEVCTL, 0xffff);
}

static void init_msix(u8 *cap, u8 *mask)
{
	cap[PCI_CAP_LIST_ID] = PCI_CAP_ID_MSIX;
	put_le16(cap + PCI_MSIX_FLAGS, MSIX_VECTORS - 1);
	put_le16(mask + PCI_MSIX_FLAGS,
		 PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL);
	put_le32(cap + PCI_MSIX_TABLE, BAR_MSIX);
	put_le32(cap + PCI_MSIX_PBA, MSIX_PBA_OFFSET | BAR_MSIX);
}

static void init_config(void)
{
	memset(config, 0, sizeof(config));
	memset(writable, 0, sizeof(writable));
	init_header();
	init_express(config + CAP_EXPRESS, writable + CAP_EXPRESS);
	init_msix(config + CAP_MSIX, writable + CAP_MSIX);
}

void pci_reset(void)
{
	init_config();
	dma_set_bus_master(false);
	reset_power_on();
}

void pci_config_read(u32 offset, u8 *data, size_t len)
{
	memcpy(data, config + offset, len);
}

void pci_config_write(u32 offset, const u8 *data, size_t len)
{
	for (size_t i = offset; i < offset + len; i++)
		config[i] ^= (config[i] ^ *data++) & writable[i];

	if (get_le16(config + CAP_EXPRESS + PCI_EXP_DEVCTL) &
	    PCI_EXP_DEVCTL_BCR_FLR) {
		init_config();
		reset_at_once(RESET_FUNCTION);
	}
	dma_set_bus_master(get_le16(config + PCI_COMMAND) & PCI_COMMAND_MASTER);
}
