// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Creating, emptying and destroying heaps, the default heap among them.
 *
 * A heap that is destroyed with live objects reports them as leaks. Somebody may still use them,
 * so their memory stays allocated for good.
 */
#include "heap.h"

struct ka_heap __ka_default_heap;
EXPORT_SYMBOL_KARENA(__ka_default_heap);

/* Module parameters, or in userspace environment variables. */
bool ka_force_system __ro_after_init;
bool ka_track_all __ro_after_init;

static enum ka_backend pick_backend(enum ka_backend asked)
{
	if (ka_force_system)
		return KA_BACKEND_SYSTEM;
	if (asked != KA_BACKEND_DEFAULT)
		return asked;
	return IS_ENABLED(CONFIG_KARENA_DEFAULT_SYSTEM) ? KA_BACKEND_SYSTEM : KA_BACKEND_BINNED;
}

/* All that can fail. */
static int heap_equip(struct ka_heap *heap, bool hot, gfp_t gfp)
{
	if ((heap->account && ka_memcg_get(&heap->memcg)) || ka_debug_init(heap, gfp))
		return -ENOMEM;
	return hot && heap->backend == KA_BACKEND_BINNED ? ka_heat_all(heap, gfp) : 0;
}

static gfp_t gfp_for(const struct ka_heap_opts *opts)
{
	return opts->account ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
}

static int heap_init(struct ka_heap *heap, const char *name, const struct ka_heap_opts *opts)
{
	*heap = (struct ka_heap){
		.set.fast.unpooled = KA_GFP_UNPOOLED & ~(opts->account ? __GFP_ACCOUNT : 0),
		.backend = pick_backend(opts->backend),
		.limit = opts->limit,
		.account = opts->account,
	};
	memcpy(heap->name, name, strlen(name));
	spin_lock_init(&heap->lock);
	INIT_LIST_HEAD(&heap->spares);
	raw_spin_lock_init(&heap->blocks.lock);
	INIT_LIST_HEAD(&heap->blocks.paged);
	ka_set_init(&heap->set, heap, ka_class_info, KA_CLASSES);
	ka_heat_init(heap);
	if (heap_equip(heap, opts->hot, gfp_for(opts))) {
		ka_debug_exit(heap);
		ka_memcg_put(heap->memcg);
		return -ENOMEM;
	}

	mutex_lock(&ka_heaps_mutex);
	ka_registry_add(heap);
	ka_bypass_init(heap);
	mutex_unlock(&ka_heaps_mutex);
	ka_memcg_watch(heap->memcg, true);
	if (opts->track || ka_track_all)
		ka_heap_track(heap, true);
	return 0;
}

static const char *args_error(const char *name, const struct ka_heap_opts *opts)
{
	if ((unsigned int)opts->backend > KA_BACKEND_SYSTEM)
		return "there is no such back end";
	return ka_name_error(name);
}

struct ka_heap *ka_heap_create(const char *name, const struct ka_heap_opts *opts)
{
	static const struct ka_heap_opts defaults;
	const char *why = args_error(name, opts ?: &defaults);
	struct ka_heap *heap;

	might_sleep();
	if (why) {
		pr_err("cannot create a heap: %s\n", why);
		return NULL;
	}
	heap = ka_record_alloc(sizeof(*heap), NUMA_NO_NODE, gfp_for(opts ?: &defaults));
	if (heap && !heap_init(heap, name, opts ?: &defaults))
		return heap;
	pr_err("cannot create heap \"%s\": out of memory\n", name);
	ka_record_free(heap);
	return NULL;
}
EXPORT_SYMBOL_KARENA(ka_heap_create);

static void flush_drains(struct ka_heap *heap)
{
	struct ka_class_set *set;

	ka_for_each_started_set(set, heap)
		ka_cpus_drain_flush(set);
}

/*
 * Take both mutexes, which keep the report, the shrinker and hotplug out, and empty every per-CPU
 * cache. The heap has no user, so this CPU can do that for the others.
 */
static void lock_and_drain(struct ka_heap *heap)
{
	struct ka_class_set *set;

	ka_start_flush(heap);
	flush_drains(heap);	/* the mutexes must not be held through a grace period */
	mutex_lock(&ka_heaps_mutex);
	mutex_lock(&ka_drain_mutex);
	flush_drains(heap);	/* what the shrinker began meanwhile */
	ka_for_each_started_set(set, heap)
		ka_cpus_for_each(set, ka_pcp_drain_all, NULL);
	ka_drain_shared(heap);
}

static bool warn_if_default(const struct ka_heap *heap, const char *call)
{
	if (heap == ka_default_heap)
		ka_warn_misuse(KA_MISUSE_DEFAULT_HEAP, "%s: the default heap is shared", call);
	return heap == ka_default_heap;
}

/* Wait for the frees after a grace period, and then free the objects in reserves. */
static void release_pending(struct ka_heap *heap)
{
	struct ka_cache *cache;

	ka_rcu_wait(heap);
	ka_for_each_cache(cache, heap)
		ka_reserve_release(cache);
}

void ka_free_all(struct ka_heap *heap)
{
	struct ka_cache *cache;

	if (warn_if_default(heap, "ka_free_all"))
		return;
	release_pending(heap);
	lock_and_drain(heap);
	mutex_unlock(&ka_drain_mutex);
	ka_track_forget(heap);
	mutex_unlock(&ka_heaps_mutex);
	ka_heap_walk_bins(heap, ka_pools_free_all, NULL);
	ka_blocks_free_all(heap);
	ka_spares_drop(heap, SIZE_MAX);
	ka_retired_wait(heap);
	ka_for_each_cache(cache, heap)
		ka_cache_free_all(cache);
	ka_for_each_cache(cache, heap)
		ka_reserve_fill(cache, GFP_KERNEL | __GFP_NOFAIL);
}
EXPORT_SYMBOL_KARENA(ka_free_all);

/* The heap is out of the registry. Leaked objects keep their memory, and all else is freed. */
static void free_sets(struct ka_heap *heap)
{
	struct ka_cache *cache, *next;

	ka_blocks_abandon(heap);
	ka_heap_walk_bins(heap, ka_pools_abandon, NULL);
	ka_retired_wait(heap);
	for (cache = ka_next_cache(&heap->set); cache; cache = next) {
		next = ka_next_cache(&cache->set);
		ka_cache_exit(cache);
	}
	ka_set_exit(&heap->set);
}

static void warn_leak(const struct ka_heap *heap, const struct ka_usage *usage, void *unused)
{
	ka_warn_misuse(KA_MISUSE_LEAK, "leak: %zu objects, %zu bytes, from %s %s",
		       usage->objects, usage->bytes, usage->place, usage->module);
}

/* Returns the number of leaked objects. */
static size_t heap_exit(struct ka_heap *heap)
{
	struct ka_heap_stats left;
	bool was_tracked;

	ka_memcg_watch(heap->memcg, false);
	release_pending(heap);
	ka_check_kfrees(heap);
	lock_and_drain(heap);
	ka_registry_remove(heap);
	mutex_unlock(&ka_drain_mutex);
	ka_heap_stats(heap, &left);
	if (left.live_objects) {
		ka_warn_misuse(KA_MISUSE_LEAK, "leak: heap \"%s\" ends with %zu objects, %zu bytes",
			       heap->name, left.live_objects, left.live_bytes);
		ka_track_for_each(heap, warn_leak, NULL);
	}
	was_tracked = ka_is_tracked(heap);
	ka_track_set(heap, false);
	while (ka_published_remove(heap, NULL))
		;
	mutex_unlock(&ka_heaps_mutex);

	if (was_tracked)
		ka_kfree_probe_update();
	free_sets(heap);
	ka_debug_exit(heap);
	ka_memcg_put(heap->memcg);
	return left.live_objects;
}

size_t ka_heap_destroy(struct ka_heap *heap)
{
	size_t leaked;

	if (!heap || warn_if_default(heap, "ka_heap_destroy"))
		return 0;
	leaked = heap_exit(heap);
	ka_record_free(heap);
	return leaked;
}
EXPORT_SYMBOL_KARENA(ka_heap_destroy);

int ka_heaps_init(void)
{
	ka_classes_init();
	ka_small_blocks_init();
	return heap_init(ka_default_heap, "default", &(struct ka_heap_opts){ .hot = true });
}

/* Every user is gone, so a heap that is still here has been leaked. */
void ka_heaps_exit(void)
{
	heap_exit(ka_default_heap);
	while (!list_empty(&ka_heaps)) {
		struct ka_heap *heap = list_first_entry(&ka_heaps, struct ka_heap, link);

		ka_warn_misuse(KA_MISUSE_LEAK, "leak: heap \"%s\" was never destroyed", heap->name);
		ka_heap_destroy(heap);
	}
	ka_os_trim();
}
