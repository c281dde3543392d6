/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Object caches: objects of one type, from pools of their exact size. They do what kmem_cache
 * and mempool do, inside a heap, whose limit, report and debugging they share.
 *
 * Not for: objects of varying size, or a few objects of a type. Use ka_alloc() for those.
 *
 * "Context: Any" is as for heaps.
 */
#ifndef _KARENA_CACHE_H
#define _KARENA_CACHE_H

#include <karena/heap.h>

struct ka_cache;

/* The most caches in one heap. */
#define KA_MAX_CACHES	512

/* The most objects in a reserve. */
#define KA_MAX_RESERVE	1000000

/**
 * struct ka_cache_opts - Options for an object cache. All zeroes gives the defaults.
 * @align: A power of two that each object is aligned to. It is at least 8.
 * @ctor: Called once for each slot, before its first use. What it has set up survives a
 *	free, so an object must be freed in that state. It must not sleep or use the heap.
 * @typesafe_by_rcu: A freed object may be allocated again at once. But it keeps its contents,
 *	and its memory serves no other type, until an RCU grace period has passed.
 * @reserve: The number of objects to keep for when memory has run out, as a mempool does.
 */
struct ka_cache_opts {
	size_t align;
	void (*ctor)(void *obj);
	bool typesafe_by_rcu;
	unsigned int reserve;
};

/* An alignment that keeps objects out of each other's cache lines, and makes them safe for DMA. */
#define KA_CACHE_LINE	(((KA_LINE_BYTES - 1) | (KA_DMA_ALIGN - 1)) + 1)

/**
 * ka_cache_create() - Create an object cache.
 * @heap: The heap whose footprint its memory counts in.
 * @name: As for a heap. It is copied, and need not be unique.
 * @size: The bytes in each object, from 1 to half of %KMALLOC_MAX_SIZE.
 * @opts: Options, or %NULL for the defaults.
 *
 * Context: May sleep.
 * Return: The cache, or %NULL after logging why.
 */
struct ka_cache *__must_check ka_cache_create(struct ka_heap *heap, const char *name, size_t size,
					      const struct ka_cache_opts *opts);

/**
 * ka_cache_destroy() - Destroy a cache that nobody uses any more.
 * @cache: The cache, or %NULL. Its heap may be in use. Destroying the heap destroys the cache too.
 *
 * It waits for frees after a grace period. Objects that are live after that are logged as
 * leaks. They stay valid, and stay in the heap's figures.
 *
 * Context: May sleep.
 * Return: The number of leaked objects.
 */
size_t ka_cache_destroy(struct ka_cache *cache);

void *__must_check __ka_cache_alloc(struct ka_cache *cache, gfp_t gfp);

static __always_inline bool ka_cache_alloc_fast(struct ka_cache *cache, gfp_t gfp, void **obj)
{
	const struct ka_fast *fast = (const void *)cache;

	ka_might_alloc(gfp);
	if (ka_unlikely(gfp & (KA_GFP_UNPOOLED | __GFP_ZERO) && gfp & fast->unpooled) ||
	    !ka_pcp_pop(fast, 1, 0, obj))
		return false;
	ka_clear_mark((char *)*obj + fast->mark);
	/* The free mark is at 0 unless the object must keep its contents. */
	if (ka_unlikely(ka_want_init_on_alloc(gfp)) && (gfp & __GFP_ZERO || !fast->mark))
		*obj = memset(*obj, 0, fast->size);
	ka_kmemleak_alloc(*obj, fast->size, gfp);
	return true;
}

/**
 * ka_cache_alloc() - Allocate an object from a cache.
 * @cache: The cache.
 * @gfp: As for kmem_cache_alloc(). %__GFP_ZERO is a misuse if the cache has a constructor.
 *
 * If the cache has a reserve and @gfp allows sleeping, this never fails. It waits until
 * there is memory, or until somebody frees an object.
 *
 * Context: Any.
 * Return: The object, or %NULL.
 */
static __always_inline void *__must_check ka_cache_alloc(struct ka_cache *cache, gfp_t gfp)
{
	void *obj;

	if (ka_cache_alloc_fast(cache, gfp, &obj))
		return obj;
	return __ka_no_tail(__ka_cache_alloc(cache, gfp));
}

/**
 * ka_cache_zalloc() - Allocate a zeroed object from a cache that has no constructor.
 * @cache: The cache.
 * @gfp: As for kmem_cache_alloc().
 *
 * Context: Any.
 * Return: As ka_cache_alloc().
 */
static __always_inline void *__must_check ka_cache_zalloc(struct ka_cache *cache, gfp_t gfp)
{
	return ka_cache_alloc(cache, gfp | __GFP_ZERO);
}

/**
 * ka_cache_alloc_bulk() - Allocate many objects from a cache: all of them, or none.
 * @cache: The cache. Its reserve is not used, since waiting for several objects could deadlock.
 * @n: The number of objects.
 * @objs: An array for @n pointers. Its contents are undefined after a failure.
 * @gfp: As for ka_cache_alloc().
 *
 * Context: Any.
 * Return: 0 or -ENOMEM.
 */
int __must_check ka_cache_alloc_bulk(struct ka_cache *cache, size_t n, void **objs, gfp_t gfp);

/**
 * ka_cache_free() - Free an object to its cache.
 * @cache: The cache that it came from.
 * @obj: The object, or %NULL. Any other pointer is a misuse, and is not freed.
 *
 * ka_free() with the cache's heap works too, but is slower.
 *
 * Context: Any.
 */
void ka_cache_free(struct ka_cache *cache, const void *obj);

/**
 * ka_cache_free_bulk() - Free many objects to their cache.
 * @cache: The cache that they came from.
 * @n: The number of objects.
 * @objs: Each as for ka_cache_free().
 *
 * Context: Any.
 */
void ka_cache_free_bulk(struct ka_cache *cache, size_t n, void *const *objs);

#ifdef __KERNEL__
void __ka_cache_free_rcu(struct ka_cache *cache, const void *obj, size_t offset);

/**
 * ka_cache_free_rcu() - Free an object to its cache after an RCU grace period.
 * @cache: The cache that it came from.
 * @obj: As for ka_cache_free(), but typed.
 * @member: As for ka_free_rcu().
 *
 * Context: As for ka_free_rcu(). It is in the kernel only.
 */
#define ka_cache_free_rcu(cache, obj, member) do {				\
	static_assert(__same_type((obj)->member, struct rcu_head));		\
	__ka_cache_free_rcu(cache, obj, offsetof(__typeof__(*(obj)), member));	\
} while (0)
#endif

#endif
