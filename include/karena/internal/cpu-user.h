/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Finding this thread's cache in userspace. The thread says that it is busy for as
 * long as it uses the cache, so that another can drain it: see mm/core/user/drain.c.
 * Writes to a cache are atomic because ka_heap_stats() reads it from outside.
 */
#ifndef _KARENA_INTERNAL_CPU_USER_H
#define _KARENA_INTERNAL_CPU_USER_H

/* The first member of struct ka_heap. */
struct ka_cpus {
	size_t id;	/* an index into every thread's table, or SIZE_MAX during a bypass */
};

struct ka_cache_table {
	size_t len;	/* 0 while the caches are being drained */
	bool busy;
	struct ka_cache *caches[];
};

/* Any other model of thread-local storage may call malloc(). */
#define __ka_initial_exec	__attribute__((__tls_model__("initial-exec")))

extern __thread struct ka_cache_table *__ka_caches __ka_initial_exec;	/* never NULL */

typedef struct ka_cache *ka_local_t;
#define ka_cache_read(var)		(var)
#define ka_want_init_on_alloc(gfp)	((gfp) & __GFP_ZERO)

static __always_inline void ka_cache_move(ka_local_t cache, size_t cls, long by)
{
	__atomic_store_n(&cache->active[cls], cache->active[cls] + by, __ATOMIC_RELEASE);
}

static __always_inline struct ka_cache *__ka_cache_enter(size_t id)
{
	struct ka_cache_table *table = __ka_caches;

	__atomic_store_n(&table->busy, true, __ATOMIC_RELAXED);
	/* A drain's membarrier() turns this into a full barrier. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (ka_unlikely(id >= __atomic_load_n(&table->len, __ATOMIC_ACQUIRE)))
		return NULL;
	return table->caches[id];
}

/* Says whether *@cache may be used. ka_cache_leave() follows either way. */
static __always_inline bool ka_cache_enter(const struct ka_heap *heap, ka_local_t *cache)
{
	const size_t id = __atomic_load_n(&((const struct ka_cpus *)heap)->id, __ATOMIC_RELAXED);

	*cache = __ka_cache_enter(id);
	return *cache;
}

static __always_inline void ka_cache_leave(void)
{
	__atomic_store_n(&__ka_caches->busy, false, __ATOMIC_RELEASE);
}

static __always_inline void ka_might_free(void)
{
}

static __always_inline void ka_might_alloc(gfp_t gfp)
{
	(void)gfp;
}

#endif
