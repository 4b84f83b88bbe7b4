/* SPDX-License-Identifier: GPL-2.0 */
/* MSI-X. The client keeps the table and the masks; we signal its eventfds. */
#ifndef IRQ_H
#define IRQ_H

#include "model.h"

/* The NIC's vectors come first: its miscellaneous one, then its queues'. */
#define NIC_VECTORS 5

/* Then RoCE's: abnormal events, the async queue, four completion queues. */
#define ROCE_VECTORS 6

#define MSIX_VECTORS (NIC_VECTORS + ROCE_VECTORS)

void irq_raise(unsigned int vector);

static inline void irq_raise_roce(unsigned int vector)
{
	irq_raise(NIC_VECTORS + vector);
}

/* Takes over @fd; -1 disconnects the vector. */
void irq_connect(unsigned int vector, int fd);

#endif
