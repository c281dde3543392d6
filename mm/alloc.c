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
	return serve(heap, &(struct ka_request){ size, 1, NUMA_NO_NODE, gfp, _RET_IP_ });
}
EXPORT_SYMBOL_KARENA(__ka_alloc_slow);

void *ka_alloc_aligned(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp)
{
	void *obj;

	if (is_power_of_2(align) && ka_hit(heap, ALIGN(size, align), gfp, &obj))
		return obj;
	return serve(heap, &(struct ka_request){ size, align, NUMA_NO_NODE, gfp, _RET_IP_ });
}
EXPORT_SYMBOL_KARENA(ka_alloc_aligned);

void *ka_alloc_node(struct ka_heap *heap, size_t size, int node, gfp_t gfp)
{
	ka_might_alloc(gfp);
	return serve(heap, &(struct ka_request){ size, 1, node, gfp, _RET_IP_ });
}
EXPORT_SYMBOL_KARENA(ka_alloc_node);

/* Take as many of @n objects as the active bundle has. */
static size_t pop_many(struct ka_heap *heap, size_t size, size_t n, void **objs, gfp_t gfp)
{
	const size_t cls = ka_class_of(size);
	ka_local_t cache;
	size_t got = 0;

	if (ka_cache_enter(heap, &cache)) {
		void **top = ka_cache_read(cache->active[cls]);

		while (got < n && !ka_bundle_empty(top))
			objs[got++] = *--top;
		ka_cache_move(cache->active[cls], -(long)got);
	}
	ka_cache_leave();
	for (size_t i = 0; i < got; i++)
		ka_hand_out(objs[i], cls, gfp);
	return got;
}

int ka_alloc_bulk(struct ka_heap *heap, size_t size, size_t n, void **objs, gfp_t gfp)
{
	const bool cached = ka_may_be_cached(size, gfp);
	size_t got = 0;

	ka_might_alloc(gfp);
	for (;;) {
		if (cached)
			got += pop_many(heap, size, n - got, objs + got, gfp);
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
