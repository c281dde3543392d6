/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The part of the per-CPU cache that ka_alloc() inlines. mm/bundle.h says what
 * a bundle is, and mm/cache.c handles everything but a hit.
 */
#ifndef _KARENA_INTERNAL_CACHE_H
#define _KARENA_INTERNAL_CACHE_H

#include <karena/internal/class.h>

struct ka_heap;

/* What one context (task, softirq or interrupts off) of one CPU keeps for one heap. */
struct ka_cache {
	unsigned long tag;		/* of the heap's pools on this CPU's node */
	unsigned long welcome;		/* @tag; or one that no pool has, if frees must wipe */
	void **active[KA_CLASSES];	/* the bundle that hits use */
	void **spare[KA_CLASSES];	/* a full or an empty one */
};

#ifdef __KERNEL__
#include <karena/internal/cpu-kernel.h>
#else
#include <karena/internal/cpu-user.h>
#endif

/* The bytes that KASAN and ASan describe with one byte of shadow. */
#define KA_GRANULE	8

/* Flags that pools cannot honour. */
#define KA_GFP_PASS_ON	(__GFP_ACCOUNT | __GFP_DMA | __GFP_DMA32 | __GFP_THISNODE)

void *__must_check __ka_alloc_slow(struct ka_heap *heap, size_t size, gfp_t gfp);
void *__must_check __ka_alloc_aligned(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp);
void *__must_check __ka_kvalloc(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp);

/* Under a sanitizer: of @room bytes, only the first @size may be touched. */
void __ka_expose(void *obj, size_t size, size_t room);

static __always_inline void *ka_unmark(void *obj)
{
	__builtin_memset(obj, 0, sizeof(unsigned long));
	return obj;
}

/* The door out of a pool, for an object of class @cls. */
static __always_inline void *ka_hand_out(void *obj, size_t cls, gfp_t gfp)
{
	if (ka_unlikely(ka_want_init_on_alloc(gfp)))
		return memset(obj, 0, ka_class_size(cls));
	return ka_unmark(obj);
}

static __always_inline bool ka_may_be_cached(size_t size, gfp_t gfp)
{
	return ka_size_has_class(size) && !(gfp & KA_GFP_PASS_ON);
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

static __always_inline bool ka_hit(struct ka_heap *heap, size_t size, gfp_t gfp, void **obj)
{
	size_t cls;

	ka_might_alloc(gfp);
	if (ka_unlikely(!ka_may_be_cached(size, gfp)))
		return false;
	cls = ka_class_of(size);
	if (!ka_cache_pop(heap, cls, obj))
		return false;
	*obj = ka_hand_out(*obj, cls, gfp);
	ka_leak_note(*obj, ka_class_size(cls), gfp);
	return true;
}

/* A multiple of the alignment is aligned enough. */
static __always_inline bool ka_hit_aligned(struct ka_heap *heap, size_t size, size_t align,
					   gfp_t gfp, void **obj)
{
	return !(align & (align - 1)) && ka_hit(heap, ((size - 1) | (align - 1)) + 1, gfp, obj);
}

#endif
