/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps an object alive while one of its events is delivered.
 *
 * A user finds the object in its xarray and takes the reference under that
 * xarray's lock. Destruction erases the object, then calls hr_ref_drain().
 */
#ifndef HR_REF_H
#define HR_REF_H

#include <linux/completion.h>
#include <linux/refcount.h>

struct hr_ref {
	refcount_t count;
	struct completion idle;
};

static inline void hr_ref_init(struct hr_ref *ref)
{
	refcount_set(&ref->count, 1);
	init_completion(&ref->idle);
}

static inline void hr_ref_get(struct hr_ref *ref)
{
	refcount_inc(&ref->count);
}

static inline void hr_ref_put(struct hr_ref *ref)
{
	if (refcount_dec_and_test(&ref->count))
		complete(&ref->idle);
}

static inline void hr_ref_drain(struct hr_ref *ref)
{
	if (!refcount_dec_and_test(&ref->count))
		wait_for_completion(&ref->idle);
}

#endif
