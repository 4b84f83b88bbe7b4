/* SPDX-License-Identifier: GPL-2.0 */
/* The client's memory files, mapped into this process for dma.h. */
#ifndef GUESTMEM_H
#define GUESTMEM_H

#include "model.h"

/* These return 0 or a negative errno. @fd stays the caller's; -1 is unshared memory. */
int guestmem_map(u64 addr, u64 size, bool writable, int fd, u64 offset);
int guestmem_unmap(u64 addr, u64 size);
void guestmem_unmap_all(void);

#endif
