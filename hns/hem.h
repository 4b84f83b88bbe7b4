/* SPDX-License-Identifier: GPL-2.0 */
/* Host memory in which the device keeps its contexts, supplied on demand. */
#ifndef HR_HEM_H
#define HR_HEM_H

#include "caps.h"

int hr_hem_init(struct hr_dev *hdev);
void hr_hem_cleanup(struct hr_dev *hdev);

/*
 * Hold the memory behind entry @index. Both sleep, and do nothing for a table
 * that the function lacks.
 */
int hr_hem_get(struct hr_dev *hdev, enum hr_hem_type type, u32 index);
void hr_hem_put(struct hr_dev *hdev, enum hr_hem_type type, u32 index);

/* The bus address of an entry that the caller holds; 0 if there is no table. */
dma_addr_t hr_hem_addr(struct hr_dev *hdev, enum hr_hem_type type, u32 index);

#endif
