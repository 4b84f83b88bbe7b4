/* SPDX-License-Identifier: GPL-2.0 */
/* Record doorbells: indices in memory, which the device reads when it needs. */
#ifndef HR_DB_H
#define HR_DB_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/types.h>

struct hr_db_page;
struct hr_dev;

/* The pages that hold one user context's records, each pinned once. */
struct hr_db_pages {
	struct mutex lock; /* guards @list and its pages' counts */
	struct list_head list;
};

struct hr_db {
	__le32 *record; /* NULL if there is none */
	dma_addr_t addr;
	struct hr_db_page *page; /* NULL for the kernel's */
};

int hr_db_pool_init(struct hr_dev *hdev);
void hr_db_pool_cleanup(struct hr_dev *hdev);
void hr_db_pages_init(struct hr_db_pages *pages);

/* A kernel record, which starts at 0. */
int hr_db_alloc(struct hr_dev *hdev, struct hr_db *db);
int hr_db_pin(struct hr_dev *hdev, struct hr_db *db, struct hr_db_pages *pages,
	      u64 user_addr);
/* For both kinds. Does nothing to a zeroed or freed @db. */
void hr_db_free(struct hr_dev *hdev, struct hr_db *db);

#endif
