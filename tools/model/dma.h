/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Guest memory, by bus address. An access may span mappings. One that leaves
 * them, or exceeds their rights, draws a complaint that names @what and fails.
 */
#ifndef DMA_H
#define DMA_H

#include "model.h"

/* A failed read zeroes @buf. */
bool dma_read(u64 addr, void *buf, size_t len, const char *what);
bool dma_write(u64 addr, const void *buf, size_t len, const char *what);

/*
 * Write an entry that the guest polls for: the aligned 32-bit word at byte
 * @owner of it is stored last, and after all earlier DMA.
 */
bool dma_publish(u64 addr, const void *buf, size_t len, size_t owner,
		 const char *what);

/* Whether an access would succeed. Never complains. */
bool dma_mapped(u64 addr, size_t len, bool write);

/* For the transport, which keeps @host mapped until it is released. */
struct dma_region {
	u64 addr;
	u64 size;
	u8 *host; /* NULL if the memory is not shared with us */
	bool writable;
	void *owner;
};

void dma_set_bus_master(bool on);

/* These return 0 or a negative errno. Regions are removed whole. */
int dma_add(const struct dma_region *region);
int dma_remove(u64 addr, u64 size, void (*release)(const struct dma_region *));
void dma_remove_all(void (*release)(const struct dma_region *));

#endif
