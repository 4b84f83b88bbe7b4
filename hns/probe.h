/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a device from its layers, and takes it apart. */
#ifndef HR_PROBE_H
#define HR_PROBE_H

#include "dev.h"

/* The caller fills in the rest of what the NIC driver knows. */
struct hr_dev *hr_dev_alloc(struct pci_dev *pdev);
void hr_dev_free(struct hr_dev *hdev);

int hr_probe(struct hr_dev *hdev);
void hr_remove(struct hr_dev *hdev);

#endif
