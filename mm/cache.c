// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The per-CPU cache, on a miss. Each class has an active bundle and a spare,
 * so that a caller who works at the edge of one does not trade every time.
 *
 * A trade may sleep or migrate. So the old bundle leaves the cache before it,
 * and the new one is offered afterwards to whichever cache the caller has then.
 */
#include "internal.h"

static int cache_node(const struct ka_heap *heap, const struct ka_cache *cache)
{
	return ka_tag_node(heap, cache->tag);
}

void ka_cache_init(struct ka_cache *cache, unsigned long tag)
{
	WRITE_ONCE(cache->tag, tag);
	cache->welcome = ka_want_init_on_free() ? ~tag : tag;
	for (unsigned int cls = 0; cls < KA_CLASSES; cls++) {
		WRITE_ONCE(cache->active[cls], KA_NO_BUNDLE);
		WRITE_ONCE(cache->spare[cls], KA_NO_BUNDLE);
	}
}

/* Make @top active and the active bundle spare. Returns what was spare. */
static void **cache_rotate(struct ka_cache *cache, unsigned int cls, void **top)
{
	void **active = cache->active[cls], **spare = cache->spare[cls];

	WRITE_ONCE(cache->active[cls], top);
	barrier();	/* the child of a fork() must not find one bundle in both places */
	WRITE_ONCE(cache->spare[cls], active);
	return spare;
}

static bool takes(const struct ka_cache *cache, const struct ka_bin *bin)
{
	return cache && cache_node(bin->heap, cache) == bin->node;
}

static void cache_offer(struct ka_bin *bin, void **top)
{
	struct ka_hold hold;
	struct ka_cache *cache = ka_cache_lock(bin->heap, 0, &hold);

	if (takes(cache, bin)) {
		void **active = cache->active[bin->cls];

		WRITE_ONCE(cache->active[bin->cls], top);
		top = active;
	}
	ka_cache_unlock(&hold);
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

static void *get_by_trade(struct ka_heap *heap, unsigned int cls, int node, void **empty, gfp_t gfp)
{
	/* If this fails the class is new here, and @empty is no bundle. */
	struct ka_bin *bin = bin_get(heap, node, cls, gfp);
	void **top, *obj;

	if (!bin)
		return NULL;
	top = ka_recycler_get(bin, empty, gfp);
	if (top == KA_NO_BUNDLE)
		return get_uncached(heap, cls, node, gfp);
	obj = top[-1];
	cache_offer(bin, obj ? top - 1 : top);
	return obj;
}

/* A free object from @node, which may be NUMA_NO_NODE. */
void *ka_cache_get(struct ka_heap *heap, unsigned int cls, int node, gfp_t gfp)
{
	struct ka_hold hold;
	struct ka_cache *cache = ka_cache_lock(heap, 0, &hold);
	const int local = cache ? cache_node(heap, cache) : ka_local_node();
	void **top, *obj;

	if (node == NUMA_NO_NODE)
		node = local;
	if (!cache || node != local) {
		ka_cache_unlock(&hold);
		return get_uncached(heap, cls, node, gfp);
	}
	top = cache->active[cls];
	if (ka_bundle_empty(top))
		top = cache_rotate(cache, cls, KA_NO_BUNDLE);
	obj = top[-1];
	if (obj)
		WRITE_ONCE(cache->active[cls], top - 1);
	ka_cache_unlock(&hold);
	return obj ?: get_by_trade(heap, cls, local, top, gfp);
}

static void put_by_trade(struct ka_bin *bin, void *obj, void **full)
{
	void **top = ka_recycler_put(bin, full);

	if (top == KA_NO_BUNDLE) {
		ka_pools_put(bin, &obj, 1);
		return;
	}
	*top = obj;
	cache_offer(bin, top + 1);
}

void ka_cache_put(struct ka_bin *bin, void *obj)
{
	struct ka_hold hold;
	struct ka_cache *cache = ka_cache_lock(bin->heap, 0, &hold);
	void **top;

	if (!takes(cache, bin)) {
		ka_cache_unlock(&hold);
		ka_pools_put(bin, &obj, 1);
		return;
	}
	top = cache->active[bin->cls];
	if (ka_bundle_full(top))
		top = cache_rotate(cache, bin->cls, KA_NO_BUNDLE);
	if (ka_bundle_full(top)) {
		ka_cache_unlock(&hold);
		put_by_trade(bin, obj, top);
		return;
	}
	*top = obj;
	barrier();
	WRITE_ONCE(cache->active[bin->cls], top + 1);
	ka_cache_unlock(&hold);
}

/* Does @cache have a bundle of any of @classes? Its CPU may be using it. */
bool ka_cache_holds(const struct ka_cache *cache, u64 classes)
{
	for (unsigned int cls = 0; cls < KA_CLASSES; cls++)
		if (classes >> cls & 1 && (READ_ONCE(cache->active[cls]) != KA_NO_BUNDLE ||
					   READ_ONCE(cache->spare[cls]) != KA_NO_BUNDLE))
			return true;
	return false;
}

/* Release the bundles of @classes, from a cache that nobody else can be using. */
void ka_cache_drain(struct ka_heap *heap, struct ka_cache *cache, u64 classes)
{
	for (unsigned int i = 0; i < 2 * KA_CLASSES; i++)
		if (classes >> i / 2 & 1)
			ka_bundle_release(ka_bin_find(heap, cache_node(heap, cache), i / 2),
					  cache_rotate(cache, i / 2, KA_NO_BUNDLE));
}

/* The same for all classes, as a ka_cache_fn. */
void ka_cache_drain_all(struct ka_heap *heap, struct ka_cache *cache, void *unused)
{
	ka_cache_drain(heap, cache, KA_ALL_CLASSES);
}

static bool drain_one(struct ka_heap *heap, unsigned int above, unsigned int cls)
{
	struct ka_hold hold;
	struct ka_cache *cache = ka_cache_lock(heap, above, &hold);
	struct ka_bin *bin = cache ? ka_bin_find(heap, cache_node(heap, cache), cls) : NULL;
	void **top = cache ? cache_rotate(cache, cls, KA_NO_BUNDLE) : KA_NO_BUNDLE;

	ka_cache_unlock(&hold);
	ka_bundle_release(bin, top);
	return cache;
}

/* The caller's cache, and those of the contexts that can interrupt it. */
void ka_cache_drain_local(struct ka_heap *heap, u64 classes)
{
	for (unsigned int above = 0; classes; above++)
		for (unsigned int i = 0; i < 2 * KA_CLASSES; i++)
			if (classes >> i / 2 & 1 && !drain_one(heap, above, i / 2))
				return;
}
