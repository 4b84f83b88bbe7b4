// SPDX-License-Identifier: GPL-2.0
/*
 * A guest with an IOMMU sends the same file again for each page that it maps,
 * so each file is mapped once, whole, and its regions point into that.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "dma.h"
#include "guestmem.h"
#include "report.h"

struct memory_file {
	struct stat stat;
	bool writable;
	u8 *base;
	size_t users;
	struct memory_file *next;
};

static struct memory_file *files;

/* Returns NULL, with errno set, on failure. */
static struct memory_file *file_get(int fd, bool writable)
{
	struct memory_file *file;
	struct stat st;
	void *base;

	if (fstat(fd, &st))
		return NULL;
	for (file = files; file; file = file->next) {
		if (file->stat.st_dev == st.st_dev &&
		    file->stat.st_ino == st.st_ino &&
		    file->stat.st_size == st.st_size &&
		    file->writable >= writable) {
			file->users++;
			return file;
		}
	}

	base = mmap(NULL, st.st_size, PROT_READ | (writable ? PROT_WRITE : 0),
		    MAP_SHARED, fd, 0);
	if (base == MAP_FAILED)
		return NULL;
	file = zalloc(sizeof(*file));
	*file = (struct memory_file){ .stat = st,
				      .writable = writable,
				      .base = base,
				      .users = 1,
				      .next = files };
	files = file;
	return file;
}

static void file_put(struct memory_file *file)
{
	struct memory_file **link = &files;

	if (!file || --file->users)
		return;
	while (*link != file)
		link = &(*link)->next;
	*link = file->next;
	munmap(file->base, file->stat.st_size);
	free(file);
}

int guestmem_map(u64 addr, u64 size, bool writable, int fd, u64 offset)
{
	struct dma_region region = { .addr = addr,
				     .size = size,
				     .writable = writable };
	struct memory_file *file;
	int err = -EINVAL;

	if (fd < 0)
		return dma_add(&region);

	file = file_get(fd, writable);
	if (!file)
		return -errno;
	if (offset < file->stat.st_size &&
	    size <= file->stat.st_size - offset) {
		region.host = file->base + offset;
		region.owner = file;
		err = dma_add(&region);
	}
	if (err)
		file_put(file);
	return err;
}

static void release(const struct dma_region *region)
{
	file_put(region->owner);
}

int guestmem_unmap(u64 addr, u64 size)
{
	return dma_remove(addr, size, release);
}

void guestmem_unmap_all(void)
{
	dma_remove_all(release);
}
