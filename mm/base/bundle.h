/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A bundle is a stack of free objects of one class and node:
 *
 *	NULL, object, object, ..., (room), KA_BUNDLE_END
 *	                           ^ top
 *
 * It is aligned to its size and has no header. So its top pointer alone identifies it, and
 * gives the number of objects in it without a memory access. The NULL and KA_BUNDLE_END let the
 * fast paths test for empty and full with the word that they load anyway. The pointers are
 * outside the objects, so a write after free cannot redirect a later allocation.
 *
 * If KA_BUNDLE_END is not the last word, that word holds twice the bundle's capacity.
 */
#ifndef KA_BUNDLE_H
#define KA_BUNDLE_H

#define KA_BUNDLE_WORDS	64
#define KA_BUNDLE_SIZE	(KA_BUNDLE_WORDS * sizeof(void *))
#define KA_BUNDLE_MAX	(KA_BUNDLE_WORDS - 2)
#define KA_BUNDLE_END	((void *)1)

extern void *const ka_no_bundle[2];

/* In place of a bundle. It is both empty and full, so every fast path fails on it. */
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

static inline void ka_pcp_init(struct ka_pcp *pcp, unsigned int nr_classes, unsigned long tag)
{
	WRITE_ONCE(pcp->tag, tag);
	pcp->free_tag = ka_want_init_on_free() ? ~tag : tag;
	for (unsigned int i = 0; i < 2 * nr_classes; i++)
		WRITE_ONCE(pcp->bundles[i], KA_NO_BUNDLE);
}

/* Take out the standby bundle, and move the active one to its place. */
static inline void **ka_pcp_rotate(struct ka_pcp *pcp, unsigned int nr_classes, unsigned int cls)
{
	void **active = pcp->bundles[cls], **standby = pcp->bundles[nr_classes + cls];

	WRITE_ONCE(pcp->bundles[cls], KA_NO_BUNDLE);
	barrier();	/* the child of a fork() must not find one bundle in both places */
	WRITE_ONCE(pcp->bundles[nr_classes + cls], active);
	return standby;
}

#endif
