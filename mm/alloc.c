// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Allocation, apart from the hit that the header inlines. */
#include "internal.h"

static void *from_pool(struct ka_heap *heap, size_t cls, const struct ka_request *req)
{
	void *obj = ka_cache_get(heap, cls, req->node, req->gfp);

	if (!obj)
		return NULL;
	if (ka_sanitized())
		__ka_expose(obj, ka_class_size(cls), ka_class_size(cls));
	ka_hand_out(obj, cls, req->gfp);
	if (ka_sanitized())
		__ka_expose(obj, req->size, ka_class_size(cls));
	ka_leak_note(obj, ka_class_size(cls), req->gfp);
	return obj;
}

void *ka_try_alloc(struct ka_heap *heap, const struct ka_request *req)
{
	const size_t room = ka_room_for(req->size, req->align);
	void *obj = NULL;

	if (heap->backend == KA_BACKEND_BINNED && ka_may_be_cached(room, req->gfp))
		obj = from_pool(heap, ka_class_of(room), req);
	obj = obj ?: ka_block_alloc(heap, req);
	if (unlikely(READ_ONCE(heap->watchers)) && obj)
		ka_watch_alloc(heap, obj, req);
	return obj;
}

static bool is_possible(const struct ka_request *req)
{
	return req->size <= KA_MAX_SIZE && req->align <= KA_MAX_SIZE && is_power_of_2(req->align) &&
	       req->node >= NUMA_NO_NODE && req->node < (int)ka_nodes();
}

static void *serve(struct ka_heap *heap, const struct ka_request *req)
{
	void *obj = NULL;

	if (is_possible(req)) {
		if (!req->size)
			return ZERO_SIZE_PTR;
		if (unlikely(ka_is_injecting(heap)) && ka_should_fail(heap, req->gfp))
			obj = NULL;
		else if (READ_ONCE(heap->limit))
			obj = ka_alloc_within_limit(heap, req);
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
	return serve(heap, &(struct ka_request){ size, 1, NUMA_NO_NODE, gfp, _RET_IP_, false });
}
EXPORT_SYMBOL_KARENA(__ka_alloc_slow);

void *__ka_alloc_aligned(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp)
{
	ka_might_alloc(gfp);
	return serve(heap, &(struct ka_request){ size, align, NUMA_NO_NODE, gfp, _RET_IP_, false });
}
EXPORT_SYMBOL_KARENA(__ka_alloc_aligned);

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

	if (!ka_may_be_cached(size, gfp))
		return 0;
	cls = ka_class_of(size);
	if (enter_on(heap, node, &cache)) {
		void *const *top = ka_cache_read(cache->active[cls]);

		n = min_t(size_t, n, ka_bundle_count(top));
		top -= n;
#pragma GCC unroll 4
		for (size_t i = 0; i < n; i++)
			objs[i] = ka_unmark(top[i]);
		ka_cache_move(cache, cls, -(long)n);
	} else {
		n = 0;
	}
	ka_cache_leave();
	for (size_t i = 0; ka_want_init_on_alloc(gfp) && i < n; i++)
		ka_hand_out(objs[i], cls, gfp);
	return n;
}

void *ka_alloc_node(struct ka_heap *heap, size_t size, int node, gfp_t gfp)
{
	void *obj = NULL;

	ka_might_alloc(gfp);
	if (pop_many(heap, size, node, 1, &obj, gfp))
		return obj;
	return serve(heap, &(struct ka_request){ size, 1, node, gfp, _RET_IP_, false });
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
		objs[got] = __ka_alloc_slow(heap, size, gfp);
		if (!objs[got])
			break;
		got++;
	}
	ka_free_bulk(heap, got, objs);
	return -ENOMEM;
}
EXPORT_SYMBOL_KARENA(ka_alloc_bulk);
