/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The fast path of an allocation, which ka_alloc() inlines: pop a pointer from the active bundle
 * of this CPU's cache. mm/base/bundle.h says what a bundle is, and mm/core/pcp.c does the rest.
 */
#ifndef _KARENA_INTERNAL_PCP_H
#define _KARENA_INTERNAL_PCP_H

#include <karena/internal/class.h>

struct ka_heap;

/*
 * A per-CPU cache: what one context (task, softirq or interrupts off) of one CPU keeps for one
 * class set, which is a heap's size classes or the one class of an object cache.
 */
struct ka_pcp {
	unsigned long tag;	/* of the set's pools on this CPU's node */
	unsigned long free_tag;	/* @tag; or one that no pool has, if frees must zero */
	/* For each class, the active bundle, which the fast paths use. Then each standby bundle. */
	void **bundles[];
};

#define KA_PCP_SIZE(nr_classes)	(sizeof(struct ka_pcp) + 2 * (nr_classes) * sizeof(void *))

#ifdef __KERNEL__
#include <karena/internal/cpu-kernel.h>
#else
#include <karena/internal/cpu-user.h>
#endif

/* All that the inlined fast paths read. A heap and an object cache each start with this. */
struct ka_fast {
	struct ka_cpus cpus;
	gfp_t unpooled;		/* the flags that need the slow path */
	size_t mark;		/* in an object cache: the offset of the free mark */
	size_t size;		/* in an object cache: of each object */
};

/* The bytes that KASAN and ASan describe with one byte of shadow. */
#define KA_GRANULE	8

/* Flags that pools cannot honour, except for __GFP_ACCOUNT in a heap with .account. */
#define KA_GFP_UNPOOLED	(__GFP_ACCOUNT | __GFP_DMA | __GFP_DMA32 | __GFP_THISNODE)

void *__must_check __ka_alloc_slow(struct ka_heap *heap, size_t size, gfp_t gfp);
void *__must_check __ka_alloc_aligned(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp);
void *__must_check __ka_kvalloc(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp);

/* Tell KASAN or ASan that only the first @size of these @len bytes may be used. */
void __ka_expose(void *obj, size_t size, size_t len);

static __always_inline void *ka_clear_mark(void *obj)
{
	__builtin_memset(obj, 0, sizeof(unsigned long));
	return obj;
}

/* Prepare a free object of class @cls for its new owner. */
static __always_inline void *ka_init_object(void *obj, size_t cls, gfp_t gfp)
{
	if (ka_unlikely(ka_want_init_on_alloc(gfp)))
		return memset(obj, 0, ka_class_size(cls));
	return ka_clear_mark(obj);
}

/* The first test lets the compiler drop the second for the usual flags. */
static __always_inline bool ka_may_be_pooled(const struct ka_heap *heap, size_t size, gfp_t gfp)
{
	return ka_size_has_class(size) &&
	       !(gfp & KA_GFP_UNPOOLED && gfp & ((const struct ka_fast *)heap)->unpooled);
}

static __always_inline bool ka_pcp_pop(const struct ka_fast *fast, size_t nr_classes, size_t cls,
				       void **obj)
{
	ka_local_t pcp;

	if (ka_likely(ka_pcp_enter(&fast->cpus, nr_classes, &pcp))) {
		*obj = ka_pcp_read(pcp->bundles[cls])[-1];
		if (ka_likely(*obj)) {
			ka_pcp_move(pcp, cls, -1);
			ka_pcp_leave();
			return true;
		}
	}
	ka_pcp_leave();
	return false;
}

/* Returns false if the request needs the slow path. */
static __always_inline bool ka_alloc_fast(struct ka_heap *heap, size_t size, gfp_t gfp, void **obj)
{
	size_t cls;

	ka_might_alloc(gfp);
	if (ka_unlikely(!ka_may_be_pooled(heap, size, gfp)))
		return false;
	cls = ka_class_of(size);
	if (!ka_pcp_pop((const struct ka_fast *)heap, KA_CLASSES, cls, obj))
		return false;
	*obj = ka_init_object(*obj, cls, gfp);
	ka_kmemleak_alloc(*obj, ka_class_size(cls), gfp);
	return true;
}

/* By kmalloc's rule, an object whose size is a multiple of @align has that alignment. */
static __always_inline bool ka_alloc_fast_aligned(struct ka_heap *heap, size_t size, size_t align,
						  gfp_t gfp, void **obj)
{
	return !(align & (align - 1)) &&
	       ka_alloc_fast(heap, ((size - 1) | (align - 1)) + 1, gfp, obj);
}

#endif
