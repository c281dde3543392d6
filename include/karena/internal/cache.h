/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The fast path of an allocation, which ka_alloc() inlines: pop a pointer from the active bundle
 * of this CPU's cache. mm/base/bundle.h says what a bundle is, and mm/core/cache.c does the rest.
 */
#ifndef _KARENA_INTERNAL_CACHE_H
#define _KARENA_INTERNAL_CACHE_H

#include <karena/internal/class.h>

struct ka_heap;

/* What one context (task, softirq or interrupts off) of one CPU keeps for one heap. */
struct ka_cache {
	unsigned long tag;		/* of the heap's pools on this CPU's node */
	unsigned long free_tag;		/* @tag; or one that no pool has, if frees must zero */
	void **active[KA_CLASSES];	/* the bundle that the fast paths use */
	void **standby[KA_CLASSES];	/* a full or an empty one */
};

#ifdef __KERNEL__
#include <karena/internal/cpu-kernel.h>
#else
#include <karena/internal/cpu-user.h>
#endif

/* The bytes that KASAN and ASan describe with one byte of shadow. */
#define KA_GRANULE	8

/* Flags that pools cannot honour. */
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

static __always_inline bool ka_may_be_pooled(size_t size, gfp_t gfp)
{
	return ka_size_has_class(size) && !(gfp & KA_GFP_UNPOOLED);
}

static __always_inline bool ka_cache_pop(struct ka_heap *heap, size_t cls, void **obj)
{
	ka_local_t cache;

	if (ka_likely(ka_cache_enter(heap, &cache))) {
		*obj = ka_cache_read(cache->active[cls])[-1];
		if (ka_likely(*obj)) {
			ka_cache_move(cache, cls, -1);
			ka_cache_leave();
			return true;
		}
	}
	ka_cache_leave();
	return false;
}

/* Returns false if the request needs the slow path. */
static __always_inline bool ka_alloc_fast(struct ka_heap *heap, size_t size, gfp_t gfp, void **obj)
{
	size_t cls;

	ka_might_alloc(gfp);
	if (ka_unlikely(!ka_may_be_pooled(size, gfp)))
		return false;
	cls = ka_class_of(size);
	if (!ka_cache_pop(heap, cls, obj))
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
