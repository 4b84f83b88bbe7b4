/* SPDX-License-Identifier: GPL-2.0 */
/* Zeroed, coherent kernel memory that the device reaches page by page. */
#ifndef HR_BUF_H
#define HR_BUF_H

#include <linux/mm.h>
#include <linux/types.h>

struct hr_dev;

/*
 * For memory that a verb asks for, whose failure the caller learns of. Once the
 * CMA area is full, each allocation would otherwise log, though it succeeds.
 */
#define HR_GFP_QUIET (GFP_KERNEL | __GFP_NOWARN)

struct hr_dma {
	void *cpu;
	dma_addr_t addr;
};

struct hr_buf {
	struct hr_dma *pages; /* one for each PAGE_SIZE bytes */
	u32 npages;
	u32 run; /* pages in each contiguous allocation */
};

/* Each aligned stretch of 1 << @shift bytes is contiguous on the bus. */
int hr_buf_alloc(struct hr_dev *hdev, struct hr_buf *buf, size_t size,
		 unsigned int shift);
/* Does nothing to a zeroed or freed @buf. */
void hr_buf_free(struct hr_dev *hdev, struct hr_buf *buf);

/* Good up to the next multiple of PAGE_SIZE. */
static inline void *hr_buf_at(const struct hr_buf *buf, size_t offset)
{
	return buf->pages[offset >> PAGE_SHIFT].cpu + offset_in_page(offset);
}

static inline dma_addr_t hr_buf_addr(const struct hr_buf *buf, size_t offset)
{
	return buf->pages[offset >> PAGE_SHIFT].addr + offset_in_page(offset);
}

#endif
