/* SPDX-License-Identifier: GPL-2.0 */
/* The PCI function. Callers keep accesses inside the space or the BAR. */
#ifndef PCI_H
#define PCI_H

#include "model.h"

#define PCI_CONFIG_SIZE 4096

#define BAR_MSIX 0
#define BAR_REGS 2
#define BAR_DWQE 4

/* Power on: reset the configuration space and all behind it. */
void pci_reset(void);

void pci_config_read(u32 offset, u8 *data, size_t len);
void pci_config_write(u32 offset, const u8 *data, size_t len);

/* 0 if there is no such BAR. */
u32 pci_bar_size(unsigned int bar);
void pci_bar_read(unsigned int bar, u32 offset, u8 *data, size_t len);
void pci_bar_write(unsigned int bar, u32 offset, const u8 *data, size_t len);

#endif
