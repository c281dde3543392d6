// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Allocation, apart from the fast path that <karena/heap.h> inlines. Every request that the fast
 * path cannot serve goes through these steps:
 *
 *	ka_alloc_request()	check the arguments, and inject a failure if one is due
 *	alloc_or_drain()	if memory is short, drain caches and try again
 *	ka_try_alloc()		take an object from a pool, or else a block; call the debug hook
 */
#include "heap.h"

static void *from_pool(struct ka_heap *heap, size_t cls, const struct ka_request *req)
{
	void *obj = ka_cache_get(heap, cls, req->node, req->gfp);

	if (!obj)
		return NULL;
	ka_unpoison(obj, ka_class_size(cls));
	ka_init_object(obj, cls, req->gfp);
	ka_expose(obj, req->size, ka_class_size(cls));
	ka_kmemleak_alloc(obj, ka_class_size(cls), req->gfp);
	return obj;
}

static void *from_block(struct ka_heap *heap, const struct ka_request *req)
{
	void *obj = ka_block_reuse(heap, req);

	if (obj)
		return obj;
	ka_drain_stale(heap, req->size, req->gfp);
	return ka_block_alloc(heap, req);
}

/* One attempt. Every object of the slow path goes out here. A failure is not counted. */
void *ka_try_alloc(struct ka_heap *heap, const struct ka_request *req)
{
	const size_t padded = ka_padded_size(req->size, req->align);
	const bool limited = READ_ONCE(heap->limit);
	void *obj = NULL;

	ka_rcu_help(req->gfp);
	if (heap->backend == KA_BACKEND_BINNED && ka_may_be_pooled(padded, req->gfp) &&
	    !(limited && ka_limit_is_overdrawn(heap))) {
		ka_drain_stale(heap, 0, req->gfp);
		obj = from_pool(heap, ka_class_of(padded), req);
	}
	obj = obj ?: from_block(heap, req);
	/* This request has its object, so it does not wait for the drain. */
	if (limited && obj && ka_limit_needs_drain(heap))
		ka_drain_now(heap, req->gfp & ~__GFP_DIRECT_RECLAIM);
	if (unlikely(READ_ONCE(heap->bypass)) && obj)
		ka_debug_alloc(heap, obj, req);
	return obj;
}

/*
 * For a heap that can fail while it has cached memory: it has a limit, or no shrinker. Drain
 * what is near, and then wait for other CPUs. Only the last attempt may warn or pass the limit.
 */
static void *alloc_or_drain(struct ka_heap *heap, const struct ka_request *req)
{
	struct ka_request quiet = *req;
	void *obj;

	if (req->size > ka_limit_of(heap))
		return ka_try_alloc(heap, req);

	quiet.gfp = ka_gfp_may_fail(req->gfp);
	obj = ka_try_alloc(heap, &quiet);
	if (!obj)
		ka_drain_now(heap, req->gfp);
	if (!obj && ka_may_wait(req->gfp)) {
		obj = ka_try_alloc(heap, &quiet);
		if (!obj)
			ka_drain_and_wait(heap);
	}
	return obj ?: ka_try_alloc(heap, req);
}

static bool is_valid(const struct ka_request *req)
{
	const size_t most = ka_max_size(req);

	return req->size <= most && req->align <= most && is_power_of_2(req->align) &&
	       req->node >= NUMA_NO_NODE && req->node < (int)ka_nodes();
}

void *ka_alloc_request(struct ka_heap *heap, const struct ka_request *req)
{
	void *obj = NULL;

	if (is_valid(req)) {
		if (!req->size)
			return ZERO_SIZE_PTR;
		if (unlikely(ka_is_injecting(heap)) && ka_should_fail(heap, req->gfp))
			obj = NULL;
		else if (READ_ONCE(heap->limit) || !KA_HAS_SHRINKER)
			obj = alloc_or_drain(heap, req);
		else
			obj = ka_try_alloc(heap, req);
	}
	if (unlikely(!obj)) {
		atomic_long_inc(&heap->failures);
		trace_karena_failure(heap->label, req->caller, NULL, req->size, req->gfp);
	}
	return obj;
}

void *__ka_alloc_slow(struct ka_heap *heap, size_t size, gfp_t gfp)
{
	return ka_alloc_request(heap, KA_REQUEST(size, 1, NUMA_NO_NODE, gfp, false));
}
EXPORT_SYMBOL_KARENA(__ka_alloc_slow);

void *__ka_alloc_aligned(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp)
{
	ka_might_alloc(gfp);
	return ka_alloc_request(heap, KA_REQUEST(size, align, NUMA_NO_NODE, gfp, false));
}
EXPORT_SYMBOL_KARENA(__ka_alloc_aligned);

void *__ka_kvalloc(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp)
{
	ka_might_alloc(gfp);
	return ka_alloc_request(heap, KA_REQUEST(size, align, NUMA_NO_NODE, gfp, true));
}
EXPORT_SYMBOL_KARENA(__ka_kvalloc);

/* Enter the cache, and say whether it may be used and is on @node. */
static __always_inline bool enter_on(struct ka_heap *heap, int node, ka_local_t *cache)
{
	return ka_cache_enter(heap, cache) &&
	       (node == NUMA_NO_NODE || ka_cache_read((*cache)->tag) == ka_node_tag(heap, node));
}

/* Take as many of @n objects as the active bundle has. */
static __always_inline size_t pop_many(struct ka_heap *heap, size_t size, int node, size_t n,
				       void **objs, gfp_t gfp)
{
	ka_local_t cache;
	size_t cls;

	if (!ka_may_be_pooled(size, gfp))
		return 0;
	cls = ka_class_of(size);
	if (enter_on(heap, node, &cache)) {
		void *const *top = ka_cache_read(cache->active[cls]);

		n = min_t(size_t, n, ka_bundle_count(top));
		top -= n;
#pragma GCC unroll 4
		for (size_t i = 0; i < n; i++)
			objs[i] = ka_clear_mark(top[i]);
		ka_cache_move(cache, cls, -(long)n);
	} else {
		n = 0;
	}
	ka_cache_leave();
	for (size_t i = 0; ka_want_init_on_alloc(gfp) && i < n; i++)
		ka_init_object(objs[i], cls, gfp);
	for (size_t i = 0; KA_HAS_KMEMLEAK && i < n; i++)
		ka_kmemleak_alloc(objs[i], ka_class_size(cls), gfp);
	return n;
}

void *ka_alloc_node(struct ka_heap *heap, size_t size, int node, gfp_t gfp)
{
	void *obj = NULL;

	ka_might_alloc(gfp);
	if (pop_many(heap, size, node, 1, &obj, gfp))
		return obj;
	return ka_alloc_request(heap, KA_REQUEST(size, 1, node, gfp, false));
}
EXPORT_SYMBOL_KARENA(ka_alloc_node);

int ka_alloc_bulk(struct ka_heap *heap, size_t size, size_t n, void **objs, gfp_t gfp)
{
	size_t got = 0;

	ka_might_alloc(gfp);
	for (;;) {
		got += pop_many(heap, size, NUMA_NO_NODE, n - got, objs + got, gfp);
		if (got == n)
			return 0;
		objs[got] = ka_alloc_request(heap, KA_REQUEST(size, 1, NUMA_NO_NODE, gfp, false));
		if (!objs[got])
			break;
		got++;
	}
	ka_free_bulk(heap, got, objs);
	return -ENOMEM;
}
EXPORT_SYMBOL_KARENA(ka_alloc_bulk);
