/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reaching this thread's cache in userspace. Only its thread writes a cache;
 * the writes are atomic because ka_heap_stats() reads it from outside.
 */
#ifndef _KARENA_INTERNAL_CPU_USER_H
#define _KARENA_INTERNAL_CPU_USER_H

/* The first member of struct ka_heap. */
struct ka_cpus {
	size_t id;	/* an index into every thread's table; or past its end, to miss */
};

struct ka_cache_table {
	size_t len;
	struct ka_cache **caches;
};

extern __thread struct ka_cache_table __ka_caches __attribute__((__tls_model__("initial-exec")));

typedef struct ka_cache *ka_local_t;
#define ka_cache_read(var)		(var)
#define ka_want_init_on_alloc(gfp)	((gfp) & __GFP_ZERO)

static __always_inline void ka_cache_move(ka_local_t cache, size_t cls, long by)
{
	__atomic_store_n(&cache->active[cls], cache->active[cls] + by, __ATOMIC_RELEASE);
}

static __always_inline bool ka_cache_enter(const struct ka_heap *heap, ka_local_t *cache)
{
	const size_t id = __atomic_load_n(&((const struct ka_cpus *)heap)->id, __ATOMIC_RELAXED);

	*cache = ka_likely(id < __ka_caches.len) ? __ka_caches.caches[id] : NULL;
	return *cache;
}

static __always_inline void ka_cache_leave(void)
{
}

static __always_inline void ka_might_free(void)
{
}

static __always_inline void ka_might_alloc(gfp_t gfp)
{
	(void)gfp;
}

#endif
