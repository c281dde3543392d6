// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The per-CPU cache, when its fast path has failed.
 *
 * A cache has two bundles for each class. The fast paths use the active one. When that is
 * empty for an allocation or full for a free, the standby bundle is tried. Only if neither will
 * do is one exchanged with the recycler. So a caller that allocates and frees at the edge of a
 * bundle does not exchange one every time.
 *
 * An exchange may sleep, and the task may move to another CPU. So the old bundle leaves the
 * cache before it, and the new one goes to whichever cache the caller has afterwards.
 */
#include "core.h"

/* Can @cache, which may be NULL, hold objects of @bin? */
static bool is_on_node_of(const struct ka_cache *cache, const struct ka_bin *bin)
{
	return cache && (int)ka_tag_node(bin->heap, cache->tag) == bin->node;
}

/* Make @top the active bundle of the caller's cache, or else release it. */
static void install(struct ka_bin *bin, void **top)
{
	struct ka_cache *cache = ka_cache_lock(bin->heap);

	if (is_on_node_of(cache, bin)) {
		void **active = cache->active[bin->cls];

		WRITE_ONCE(cache->active[bin->cls], top);
		top = active;
	}
	ka_cache_unlock();
	ka_bundle_release(bin, top);
}

static struct ka_bin *bin_get(struct ka_heap *heap, int node, unsigned int cls, gfp_t gfp)
{
	return ka_bin_find(heap, node, cls) ?: ka_bin_create(heap, node, cls, gfp);
}

static void *get_uncached(struct ka_heap *heap, unsigned int cls, int node, gfp_t gfp)
{
	struct ka_bin *bin = bin_get(heap, node, cls, gfp);
	void *obj = NULL;

	if (bin)
		ka_pools_take(bin, &obj, 1, gfp);
	return obj;
}

static void *refill(struct ka_heap *heap, unsigned int cls, int node, void **empty, gfp_t gfp)
{
	/* If this fails, the class is new on this node, so @empty is only KA_NO_BUNDLE. */
	struct ka_bin *bin = bin_get(heap, node, cls, gfp);
	void **top, *obj;

	if (!bin)
		return NULL;
	top = ka_recycler_get(bin, empty, gfp);
	if (top == KA_NO_BUNDLE)
		return get_uncached(heap, cls, node, gfp);
	obj = top[-1];
	install(bin, obj ? top - 1 : top);
	return obj;
}

/* A free object from @node, which may be NUMA_NO_NODE. It still has its free mark. */
void *ka_cache_get(struct ka_heap *heap, unsigned int cls, int node, gfp_t gfp)
{
	struct ka_cache *cache = ka_cache_lock(heap);
	const int local = cache ? (int)ka_tag_node(heap, cache->tag) : ka_local_node();
	void **top, *obj;

	if (node == NUMA_NO_NODE)
		node = local;
	if (!cache || node != local) {
		ka_cache_unlock();
		return get_uncached(heap, cls, node, gfp);
	}
	top = cache->active[cls];
	if (ka_bundle_empty(top))
		top = ka_cache_rotate(cache, cls);
	obj = top[-1];
	if (obj)
		WRITE_ONCE(cache->active[cls], top - 1);
	ka_cache_unlock();
	return obj ?: refill(heap, cls, local, top, gfp);
}

static void flush_and_put(struct ka_bin *bin, void *obj, void **full)
{
	void **top = ka_recycler_put(bin, full);

	if (top == KA_NO_BUNDLE) {
		ka_pools_put(bin, &obj, 1);
		return;
	}
	*top = obj;
	install(bin, top + 1);
}

/* @obj has its free mark. If it is from another node, it goes straight to its pool. */
void ka_cache_put(struct ka_bin *bin, void *obj)
{
	struct ka_cache *cache = ka_cache_lock(bin->heap);
	void **top;

	if (!is_on_node_of(cache, bin)) {
		ka_cache_unlock();
		ka_pools_put(bin, &obj, 1);
		return;
	}
	top = cache->active[bin->cls];
	if (ka_bundle_full(top))
		top = ka_cache_rotate(cache, bin->cls);
	if (ka_bundle_full(top)) {
		ka_cache_unlock();
		flush_and_put(bin, obj, top);
		return;
	}
	*top = obj;
	barrier();	/* the child of a fork() must not find the top above an unwritten entry */
	WRITE_ONCE(cache->active[bin->cls], top + 1);
	ka_cache_unlock();
}
