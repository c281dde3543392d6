/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A bundle is a stack of free objects of one class and node:
 *
 *	NULL, object, object, ..., (room), KA_BUNDLE_END
 *	                           ^ top
 *
 * It is aligned to its size and has no header, so its top pointer stands for
 * it everywhere, and tells how full it is without being followed. The pointers
 * are outside the objects: a write after free cannot steer an allocation.
 *
 * A bundle that ends before its last word keeps twice its capacity there.
 */
#ifndef KA_BUNDLE_H
#define KA_BUNDLE_H

#define KA_BUNDLE_WORDS	64
#define KA_BUNDLE_SIZE	(KA_BUNDLE_WORDS * sizeof(void *))
#define KA_BUNDLE_MAX	(KA_BUNDLE_WORDS - 2)
#define KA_BUNDLE_END	((void *)1)

extern void *const ka_no_bundle[2];

/* Stands in where there is no bundle. Being both empty and full, it always misses. */
#define KA_NO_BUNDLE	((void **)&ka_no_bundle[1])

static inline unsigned int ka_bundle_count(void *const *top)
{
	return ((unsigned long)top % KA_BUNDLE_SIZE - sizeof(*top)) / sizeof(*top);
}

/* Not for KA_NO_BUNDLE. */
static inline unsigned int ka_bundle_capacity(void *const *top)
{
	const void *last = top[KA_BUNDLE_MAX - ka_bundle_count(top)];

	return last == KA_BUNDLE_END ? KA_BUNDLE_MAX : (unsigned long)last / 2;
}

static inline void **ka_bundle_bottom(void **top)
{
	return top - ka_bundle_count(top);
}

static inline bool ka_bundle_empty(void *const *top)
{
	return !top[-1];
}

static inline bool ka_bundle_full(void *const *top)
{
	return *top == KA_BUNDLE_END;
}

#endif
