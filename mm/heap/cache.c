// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Creating and destroying object caches. A cache is a class set with one class, whose layout
 * follows from the cache's options. The core serves it just as it serves the size classes.
 *
 * A class set stays on its heap's list until the heap goes, since others walk that list with no
 * lock. So a destroyed cache is only emptied, and the heap's next cache takes its place. One that
 * has leaked objects keeps them, and its place, until ka_free_all().
 */
#include "heap.h"

#define refuse(name, fmt, ...) \
	({ pr_err("cannot create cache \"%s\": " fmt "\n", name, ##__VA_ARGS__); false; })

/* Log what is wrong, if anything is. */
static bool check_args(const struct ka_heap *heap, const char *name, size_t size,
		       const struct ka_cache_opts *opts)
{
	const size_t most = KA_MAX_CACHED, limit = ka_limit_of(heap);

	if (ka_name_error(name)) {
		pr_err("cannot create a cache: %s\n", ka_name_error(name));
		return false;
	}
	if (!size || size > most)
		return refuse(name, "its size is %zu, and must be from 1 to %zu", size, most);
	if (opts->align > most || (opts->align && !is_power_of_2(opts->align)))
		return refuse(name, "its alignment is %zu, and must be a power of two up to %zu",
			      opts->align, most);
	if (opts->reserve > KA_MAX_RESERVE)
		return refuse(name, "its reserve is %u objects, and the most is %u", opts->reserve,
			      KA_MAX_RESERVE);
	if (opts->reserve > limit / ALIGN(size, opts->align ?: 1))
		return refuse(name, "its reserve of %u objects exceeds the heap's limit of %zu",
			      opts->reserve, limit);
	return true;
}

static struct ka_cache *cache_new(struct ka_heap *heap, gfp_t gfp)
{
	struct ka_cache *cache = ka_record_alloc(sizeof(*cache), NUMA_NO_NODE, gfp);

	if (!cache)
		return NULL;
	memset(cache, 0, sizeof(*cache));
	ka_set_init(&cache->set, heap, &cache->class, 1);
	if (ka_set_start(&cache->set, gfp)) {
		ka_record_free(cache);
		return NULL;
	}
	return cache;
}

static void cache_delete(struct ka_cache *cache)
{
	if (cache)
		ka_set_exit(&cache->set);
	ka_record_free(cache);
}

static void set_state(struct ka_cache *cache, enum ka_cache_state state)
{
	mutex_lock(&ka_heaps_mutex);
	cache->state = state;
	mutex_unlock(&ka_heaps_mutex);
}

/* Take a cache that has been destroyed, or else add @fresh. Returns 0, -ENOSPC or -EAGAIN. */
static int claim(struct ka_heap *heap, struct ka_cache *fresh, struct ka_cache **cache)
{
	unsigned int nr = 0;

	lockdep_assert_held(&ka_heaps_mutex);
	ka_for_each_cache(*cache, heap) {
		if ((*cache)->state == KA_CACHE_UNUSED) {
			(*cache)->state = KA_CACHE_CHANGING;
			return 0;
		}
		nr++;
	}
	if (nr == KA_MAX_CACHES)
		return -ENOSPC;
	if (!fresh || !ka_set_add(&fresh->set))
		return -EAGAIN;
	*cache = fresh;
	return 0;
}

/* A cgroup may throttle an allocation, so none is made under the mutex. */
static int cache_get(struct ka_heap *heap, gfp_t gfp, struct ka_cache **cache)
{
	struct ka_cache *fresh = NULL;
	int err;

	do {
		mutex_lock(&ka_heaps_mutex);
		err = claim(heap, fresh, cache);
		mutex_unlock(&ka_heaps_mutex);
		if (fresh != *cache)
			cache_delete(fresh);
		fresh = err == -EAGAIN ? cache_new(heap, gfp) : NULL;
	} while (fresh);
	return err == -EAGAIN ? -ENOMEM : err;
}

static void reset_bin(struct ka_bin *bin, void *unused)
{
	ka_bin_reset(bin);
}

/* Set up everything but the objects of the reserve. */
static int cache_setup(struct ka_cache *cache, const char *name, size_t size,
		       const struct ka_cache_opts *opts, gfp_t gfp)
{
	struct ka_class *class = &cache->class;
	struct ka_fast *fast = &cache->set.fast;
	const size_t slots = ka_class_plan(class, size, opts);

	cache->reserve = ka_array_alloc(opts->reserve * sizeof(void *) + slots * sizeof(s16), gfp);
	if (!cache->reserve || ka_cache_blocks_init(&cache->set)) {
		ka_array_free(ka_keep(cache->reserve));
		set_state(cache, KA_CACHE_UNUSED);
		return -ENOMEM;
	}
	ka_class_shuffle(class, (s16 *)(cache->reserve + opts->reserve));
	ka_set_walk_bins(&cache->set, reset_bin, NULL);
	for (unsigned int order = 0; order < KA_ORDERS; order++)
		cache->shapes[order].shape = class->orders[order].shape;
	fast->unpooled = cache->set.heap->set.fast.unpooled | (opts->ctor ? __GFP_ZERO : 0);
	fast->mark = class->mark;
	WRITE_ONCE(fast->size, size);
	cache->reserve_wanted = opts->reserve;
	memcpy(cache->name, name, strlen(name) + 1);
	set_state(cache, KA_CACHE_IN_USE);
	return 0;
}

struct ka_cache *ka_cache_create(struct ka_heap *heap, const char *name, size_t size,
				 const struct ka_cache_opts *opts)
{
	static const struct ka_cache_opts defaults;
	struct ka_memcg_scope scope;
	struct ka_cache *cache;
	/* A reserve that is too large must not call on the OOM killer. */
	const gfp_t gently = GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	gfp_t gfp = gently;
	int err;

	might_sleep();
	opts = opts ?: &defaults;
	if (!check_args(heap, name, size, opts))
		return NULL;
	scope = ka_memcg_enter(heap->memcg, &gfp);
	err = cache_get(heap, gfp, &cache) ?: cache_setup(cache, name, size, opts, gfp);
	ka_memcg_leave(scope);
	if (!err && ka_reserve_fill(cache, gently))
		return cache;
	if (!err)
		ka_cache_destroy(cache);
	refuse(name, "%s", err == -ENOSPC ? "its heap has " __stringify(KA_MAX_CACHES) " caches" :
			   err ? "out of memory" : "out of memory for its reserve");
	return NULL;
}
EXPORT_SYMBOL_KARENA(ka_cache_create);

/* Free the objects of the reserve, and leave it with a size of 0. */
void ka_reserve_release(struct ka_cache *cache)
{
	void *obj;

	ka_reserve_resize(cache, 0);
	while ((obj = ka_reserve_take(cache, 0))) {
		ka_cache_free(cache, obj);
		cond_resched();
	}
}

/*
 * Others may be draining the heap, and so hold some of this cache's bundles or empty pools for a
 * moment. Each of those holds a reference to the set. Returns false if one may never be dropped.
 */
static bool drain_cache(struct ka_cache *cache)
{
	struct ka_class_set *set = &cache->set;

	for (;;) {
		ka_quarantine_drain(set->heap);
		ka_cpus_drain_unused(set);
		ka_set_walk_bins(set, ka_recycler_drain, NULL);
		ka_spares_drop(set->heap, SIZE_MAX);
		if (!ka_set_is_idle(set))
			ka_retired_wait(set->heap);
		if (ka_set_is_idle(set) || set->forked)
			return ka_set_is_idle(set);
		ka_pause();
	}
}

/* Only a cache that is in use may be destroyed. */
static bool begin_destroy(struct ka_cache *cache)
{
	bool in_use;

	mutex_lock(&ka_heaps_mutex);
	in_use = cache->state == KA_CACHE_IN_USE;
	if (in_use)
		cache->state = KA_CACHE_CHANGING;
	mutex_unlock(&ka_heaps_mutex);
	if (!in_use)
		ka_warn_misuse(KA_MISUSE_CACHE, "ka_cache_destroy: cache \"%s\": destroyed twice",
			       cache->name);
	return in_use;
}

size_t ka_cache_destroy(struct ka_cache *cache)
{
	struct ka_class_stats left;
	bool idle;

	might_sleep();
	if (!cache || !begin_destroy(cache))
		return 0;
	ka_rcu_wait(cache->set.heap);
	ka_reserve_release(cache);
	cache->reserve_wanted = 0;
	idle = drain_cache(cache);
	ka_array_free(ka_keep(cache->reserve));
	ka_cache_stats(cache, &left);
	if (left.live)
		ka_warn_misuse(KA_MISUSE_LEAK, "leak: cache \"%s\" ends with %zu objects",
			       cache->name, left.live);
	if (left.live || !idle) {
		set_state(cache, KA_CACHE_LEAKED);
		return left.live;
	}
	ka_set_walk_bins(&cache->set, ka_pools_free_all, NULL);
	ka_small_free_all(&cache->set);
	ka_typesafe_exit(&cache->set, false);
	cache->set.forked = false;
	set_state(cache, KA_CACHE_UNUSED);
	return 0;
}
EXPORT_SYMBOL_KARENA(ka_cache_destroy);

/* The rest of ka_free_all(), once the pools have gone. A cache that leaked can be used again. */
void ka_cache_free_all(struct ka_cache *cache)
{
	ka_small_free_all(&cache->set);
	ka_typesafe_trim(&cache->set);
	if (cache->state == KA_CACHE_LEAKED && ka_set_is_idle(&cache->set)) {
		ka_typesafe_exit(&cache->set, false);
		set_state(cache, KA_CACHE_UNUSED);
	}
}

/* For a cache of a heap that is being destroyed, once the pools have gone. */
void ka_cache_exit(struct ka_cache *cache)
{
	struct ka_block_stats leaked = {};

	ka_small_stats(&cache->set, &leaked);
	ka_small_abandon(&cache->set);
	ka_typesafe_exit(&cache->set, leaked.nr);
	ka_array_free(cache->reserve);
	cache_delete(cache);
}
