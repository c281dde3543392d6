// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Allocating from an object cache, apart from the fast path that <karena/cache.h> inlines.
 *
 * A request takes the same steps as one of the heap's, in alloc.c. If the cache has a reserve, the
 * order is mempool_alloc()'s: allocate without reclaim, take from the reserve, and only then
 * reclaim. A caller that may sleep repeats the last two until one works.
 */
#include "heap.h"

/* A request for one object, from whoever called the function that this is in. */
#define CACHE_REQUEST(from, flags) (&(struct ka_request){				\
	.size = (from)->class.usable, .align = 1, .node = NUMA_NO_NODE, .gfp = flags,	\
	.caller = _RET_IP_, .cache = &(from)->set,					\
})

static const char *flags_error(const struct ka_class *class, gfp_t gfp)
{
	if (gfp & __GFP_ZERO && class->ctor)
		return "zeroing would undo its constructor";
	if (gfp & __GFP_DMA && class->typesafe)
		return "a type-safe cache has no __GFP_DMA memory";
	return gfp & __GFP_DMA32 ? "__GFP_DMA32 needs ka_alloc()" : NULL;
}

static bool check_flags(const struct ka_cache *cache, gfp_t gfp)
{
	const char *why = flags_error(&cache->class, gfp);

	if (why)
		ka_warn_misuse(KA_MISUSE_CACHE, "ka_cache_alloc: cache \"%s\": %s", cache->name,
			       why);
	return !why;
}

static void *from_reserve(struct ka_cache *cache, const struct ka_request *req)
{
	struct ka_heap *heap = cache->set.heap;
	void *obj = ka_reserve_take(cache, req->gfp);

	if (obj && READ_ONCE(heap->bypass))
		ka_debug_alloc(heap, obj, req);
	return obj;
}

/* This never waits for another CPU's drain, which could depend on the caller's progress. */
static void *from_heap(struct ka_heap *heap, struct ka_request req, gfp_t without)
{
	req.gfp = (ka_gfp_may_fail(req.gfp) | __GFP_NORETRY | __GFP_NOMEMALLOC) & ~without;
	if (ka_is_injecting(heap) && ka_should_fail(heap, req.gfp))
		return NULL;
	return ka_try_alloc(heap, &req);
}

static void *alloc_with_reserve(struct ka_cache *cache, const struct ka_request *req)
{
	struct ka_heap *heap = cache->set.heap;
	void *obj = from_heap(heap, *req, __GFP_DIRECT_RECLAIM | __GFP_IO) ?:
		    from_reserve(cache, req);

	while (!obj) {
		ka_drain_now(heap, req->gfp & ~__GFP_DIRECT_RECLAIM);
		obj = from_heap(heap, *req, 0) ?: from_reserve(cache, req);
		if (obj || !(req->gfp & __GFP_DIRECT_RECLAIM))
			break;
		ka_wait_while_zero(&cache->nr_reserved);
		obj = from_reserve(cache, req);
	}
	return obj ?: ka_note_failure(heap, req->size, req->gfp, req->caller);
}

void *__ka_cache_alloc(struct ka_cache *cache, gfp_t gfp)
{
	const struct ka_request *req = CACHE_REQUEST(cache, gfp);

	if (!check_flags(cache, gfp))
		return NULL;
	/* The reserve has only ordinary memory. */
	if (cache->reserve_size && !(gfp & (__GFP_DMA | __GFP_THISNODE)))
		return alloc_with_reserve(cache, req);
	return ka_alloc_request(cache->set.heap, req);
}
EXPORT_SYMBOL_KARENA(__ka_cache_alloc);

int ka_cache_alloc_bulk(struct ka_cache *cache, size_t n, void **objs, gfp_t gfp)
{
	if (!check_flags(cache, gfp))
		return -ENOMEM;
	for (size_t got = 0; got < n; got++) {
		void *obj;

		if (!ka_cache_alloc_fast(cache, gfp, &obj))
			obj = ka_alloc_request(cache->set.heap, CACHE_REQUEST(cache, gfp));
		if (!obj) {
			ka_cache_free_bulk(cache, got, objs);
			return -ENOMEM;
		}
		objs[got] = obj;
	}
	return 0;
}
EXPORT_SYMBOL_KARENA(ka_cache_alloc_bulk);

/* Each new object is freed straight into the reserve. This uses up no injected failure. */
bool ka_reserve_fill(struct ka_cache *cache, gfp_t gfp)
{
	ka_reserve_resize(cache, cache->reserve_wanted);
	while (READ_ONCE(cache->nr_reserved) < cache->reserve_size) {
		void *obj = ka_alloc_or_drain(cache->set.heap, CACHE_REQUEST(cache, gfp));

		if (!obj)
			return false;
		ka_cache_free(cache, obj);
		cond_resched();
	}
	return true;
}
