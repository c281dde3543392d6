// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Allocation, apart from the fast path that <karena/heap.h> inlines. Every request that the fast
 * path cannot serve goes through these steps:
 *
 *	ka_alloc_request()	check the arguments, and inject a failure if one is due
 *	ka_alloc_or_drain()	if memory is short, drain caches and try again
 *	ka_try_alloc()		take an object from a pool, or else a block; call the debug hook
 */
#include "heap.h"

static void *from_pool(struct ka_class_set *set, size_t cls, const struct ka_request *req)
{
	void *obj;

	if (unlikely(READ_ONCE(set->heap->limit)) && ka_limit_is_overdrawn(set->heap))
		return NULL;
	ka_drain_stale(set->heap, 0, req->gfp);
	obj = ka_pcp_get(set, cls, req->node, req->gfp);
	return obj ? ka_prepare_slot(&set->classes[cls], obj, req->size, req->gfp) : NULL;
}

/* Large requests count for the last class, so that a heap with only those gets to keep spares. */
static void *from_size_class(struct ka_heap *heap, const struct ka_request *req)
{
	const size_t padded = ka_padded_size(req->size, req->align);
	const size_t cls = ka_size_has_class(padded) ? ka_class_of(padded) : KA_CLASSES - 1;
	void *obj = NULL;

	if (heap->backend == KA_BACKEND_BINNED && !(req->gfp & heap->set.fast.unpooled) &&
	    (likely(ka_class_is_hot(heap, cls)) || ka_heat_up(heap, cls, req->gfp)) &&
	    ka_size_has_class(padded))
		obj = from_pool(&heap->set, cls, req);
	obj = obj ?: ka_block_reuse(heap, req);
	if (obj)
		return obj;
	ka_drain_stale(heap, req->size, req->gfp);
	return ka_block_alloc(heap, req);
}

static void *from_cache(struct ka_class_set *set, const struct ka_request *req)
{
	void *obj = NULL;

	if (set->heap->backend == KA_BACKEND_BINNED && !(req->gfp & set->fast.unpooled) &&
	    ka_size_has_class(set->classes->size))
		obj = from_pool(set, 0, req);
	return obj ?: ka_small_alloc_cached(set, req);
}

static __always_inline void *try_alloc(struct ka_heap *heap, const struct ka_request *req)
{
	void *obj = req->cache ? from_cache(req->cache, req) : from_size_class(heap, req);

	/* This request has its object, so it does not wait for the drain. */
	if (READ_ONCE(heap->limit) && obj && ka_limit_needs_drain(heap))
		ka_drain_now(heap, req->gfp & ~__GFP_DIRECT_RECLAIM);
	if (unlikely(READ_ONCE(heap->bypass)) && obj)
		ka_debug_alloc(heap, obj, req);
	return obj;
}

/* Whatever the request allocates is charged to the heap's creator, and nothing to the caller. */
static noinline void *try_accounted(struct ka_heap *heap, struct ka_request req)
{
	struct ka_memcg_scope scope;
	void *obj;

	req.gfp &= ~__GFP_ACCOUNT;
	scope = ka_memcg_enter(heap->memcg, &req.gfp);
	obj = try_alloc(heap, &req);
	ka_memcg_leave(scope);
	return obj;
}

/* One attempt. Every object of the slow path goes out here. A failure is not counted. */
void *ka_try_alloc(struct ka_heap *heap, const struct ka_request *req)
{
	if (ka_rcu_may_need_help())
		ka_rcu_help(req->gfp);
	return unlikely(heap->account) ? try_accounted(heap, *req) : try_alloc(heap, req);
}

/*
 * For a heap that can fail while it has cached memory: it has a limit or a cgroup, or no shrinker.
 * Drain what is near, and then wait for other CPUs. Only the last attempt may warn, pass the limit,
 * or call on the cgroup's OOM killer.
 */
void *ka_alloc_or_drain(struct ka_heap *heap, const struct ka_request *req)
{
	struct ka_request quiet = *req;
	void *obj;

	if (req->size > ka_limit_of(heap))
		return ka_try_alloc(heap, req);

	quiet.gfp = ka_gfp_may_fail(req->gfp) | (heap->memcg ? __GFP_NORETRY : 0);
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

noinline void *ka_note_failure(struct ka_heap *heap, size_t size, gfp_t gfp, unsigned long caller)
{
	atomic_long_inc(&heap->failures);
	if (trace_karena_failure_enabled())
		trace_karena_failure(heap->label, ka_caller_of(caller), NULL, size, gfp);
	return NULL;
}

void *ka_alloc_request(struct ka_heap *heap, const struct ka_request *req)
{
	void *obj = NULL;

	if (is_valid(req)) {
		if (!req->size)
			return ZERO_SIZE_PTR;
		if (unlikely(ka_is_injecting(heap)) && ka_should_fail(heap, req->gfp))
			obj = NULL;
		else if (READ_ONCE(heap->limit) || heap->memcg || !KA_HAS_SHRINKER)
			obj = ka_alloc_or_drain(heap, req);
		else
			obj = ka_try_alloc(heap, req);
	}
	return obj ?: ka_note_failure(heap, req->size, req->gfp, req->caller);
}

static noinline void *alloc_any(struct ka_heap *heap, size_t size, gfp_t gfp, unsigned long caller)
{
	return ka_alloc_request(heap, &(struct ka_request){
		.size = size, .align = 1, .node = NUMA_NO_NODE, .gfp = gfp, .caller = caller,
	});
}

static noinline void *alloc_small(struct ka_heap *heap, size_t size, gfp_t gfp,
				  unsigned long caller)
{
	return ka_small_alloc_plain(heap, size, gfp) ?: ka_note_failure(heap, size, gfp, caller);
}

static noinline void *alloc_cold(struct ka_heap *heap, size_t size, gfp_t gfp, unsigned long caller)
{
	if (ka_heat_up(heap, ka_class_of(size), gfp))
		return alloc_any(heap, size, gfp, caller);
	return alloc_small(heap, ka_class_size(ka_class_of(size)), gfp, caller);
}

/* If the request becomes a small block, would ka_alloc_request() have nothing else to do? */
static __always_inline bool is_plain(struct ka_heap *heap, size_t size, gfp_t gfp)
{
	return KA_HAS_SHRINKER && size - 1 < KA_MAX_SMALL && !(gfp & __GFP_DMA32) &&
	       !(heap->account | READ_ONCE(heap->bypass) | READ_ONCE(heap->limit) |
		 ka_rcu_may_need_help());
}

/* Only tail calls, so that the short ways to a small block set up no stack frame here. */
void *__ka_alloc_slow(struct ka_heap *heap, size_t size, gfp_t gfp)
{
	if (is_plain(heap, size, gfp)) {
		if (heap->backend == KA_BACKEND_SYSTEM)
			return alloc_small(heap, size, gfp, _RET_IP_);
		if (gfp & KA_GFP_UNPOOLED)
			return alloc_small(heap, ka_class_size(ka_class_of(size)), gfp, _RET_IP_);
		if (!ka_class_is_hot(heap, ka_class_of(size)))
			return alloc_cold(heap, size, gfp, _RET_IP_);
	}
	return alloc_any(heap, size, gfp, _RET_IP_);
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
static __always_inline bool enter_on(struct ka_heap *heap, int node, ka_local_t *pcp)
{
	return ka_pcp_enter(&heap->set.fast.cpus, KA_CLASSES, pcp) &&
	       (node == NUMA_NO_NODE || ka_pcp_read((*pcp)->tag) ==
					 ka_node_tag(&heap->set, node));
}

/* Take as many of @n objects as the active bundle has. */
static __always_inline size_t pop_many(struct ka_heap *heap, size_t size, int node, size_t n,
				       void **objs, gfp_t gfp)
{
	ka_local_t pcp;
	size_t cls;

	if (!ka_may_be_pooled(heap, size, gfp))
		return 0;
	cls = ka_class_of(size);
	if (enter_on(heap, node, &pcp)) {
		void *const *top = ka_pcp_read(pcp->bundles[cls]);

		n = min_t(size_t, n, ka_bundle_count(top));
		top -= n;
#pragma GCC unroll 4
		for (size_t i = 0; i < n; i++)
			objs[i] = ka_clear_mark(top[i]);
		ka_pcp_move(pcp, cls, -(long)n);
	} else {
		n = 0;
	}
	ka_pcp_leave();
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
