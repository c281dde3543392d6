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

/* Give the heap its caches and register it, with no CPU coming or going in between. */
static int heap_register(struct ka_heap *heap)
{
	int err;

	mutex_lock(&ka_heaps_mutex);
	err = ka_cpus_init(heap);
	if (!err) {
		ka_cpus_drain_init(heap);
		ka_registry_add(heap);
		ka_bypass_init(heap);
	}
	mutex_unlock(&ka_heaps_mutex);
	return err;
}

static int heap_init(struct ka_heap *heap, const char *name, const struct ka_heap_opts *opts)
{
	const size_t table = ka_nodes() * KA_CLASSES * sizeof(*heap->bins);

	*heap = (struct ka_heap){
		.key = ka_make_key(),
		.bins = ka_record_alloc(table, NUMA_NO_NODE, GFP_KERNEL),
		.backend = pick_backend(opts->backend),
		.limit = opts->limit,
	};
	if (!heap->bins)
		return -ENOMEM;
	memset(heap->bins, 0, table);
	memcpy(heap->name, name, strlen(name));
	spin_lock_init(&heap->lock);
	raw_spin_lock_init(&heap->blocks.lock);
	INIT_LIST_HEAD(&heap->blocks.paged);
	INIT_LIST_HEAD(&heap->spares);
	if (ka_debug_init(heap) || heap_register(heap)) {
		ka_debug_exit(heap);
		ka_record_free(heap->bins);
		return -ENOMEM;
	}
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
	heap = ka_record_alloc(sizeof(*heap), NUMA_NO_NODE, GFP_KERNEL);
	if (heap && !heap_init(heap, name, opts ?: &defaults))
		return heap;
	pr_err("cannot create heap \"%s\": out of memory\n", name);
	ka_record_free(heap);
	return NULL;
}
EXPORT_SYMBOL_KARENA(ka_heap_create);

static void drain_cache(struct ka_heap *heap, struct ka_cache *cache, void *unused)
{
	ka_cache_drain(heap, cache, KA_ALL_CLASSES);
}

/*
 * Take ka_heaps_mutex, which keeps the shrinker and hotplug out, and empty every cache. The heap
 * has no user, so this CPU can do that for the others.
 */
static void lock_and_drain(struct ka_heap *heap)
{
	ka_rcu_wait(heap);
	ka_cpus_drain_flush(heap);	/* the mutex must not be held through a grace period */
	mutex_lock(&ka_heaps_mutex);
	ka_cpus_drain_flush(heap);	/* what the shrinker began meanwhile */
	ka_cpus_for_each(heap, drain_cache, NULL);
	ka_drain_shared(heap);
}

static bool warn_if_default(const struct ka_heap *heap, const char *call)
{
	if (heap == ka_default_heap)
		ka_warn_misuse(KA_MISUSE_DEFAULT_HEAP, "%s: the default heap is shared", call);
	return heap == ka_default_heap;
}

void ka_free_all(struct ka_heap *heap)
{
	if (warn_if_default(heap, "ka_free_all"))
		return;
	lock_and_drain(heap);
	ka_track_forget(heap);
	mutex_unlock(&ka_heaps_mutex);
	ka_bins_for_each(heap, ka_pools_free_all, NULL);
	ka_blocks_free_all(heap);
	ka_spares_drop(heap, SIZE_MAX);
}
EXPORT_SYMBOL_KARENA(ka_free_all);

static void bin_free(struct ka_bin *bin, void *unused)
{
	ka_pools_abandon(bin);
	ka_record_free(bin);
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

	ka_check_kfrees(heap);
	lock_and_drain(heap);
	ka_heap_stats(heap, &left);
	if (left.live_objects)
		ka_warn_misuse(KA_MISUSE_LEAK, "leak: heap \"%s\" ends with %zu objects, %zu bytes",
			       heap->name, left.live_objects, left.live_bytes);
	ka_track_for_each(heap, warn_leak, NULL);
	was_tracked = ka_is_tracked(heap);
	ka_track_set(heap, false);
	while (ka_published_remove(heap, NULL))
		;
	ka_registry_remove(heap);
	ka_cpus_exit(heap);
	mutex_unlock(&ka_heaps_mutex);

	if (was_tracked)
		ka_kfree_probe_update();
	ka_blocks_abandon(heap);
	ka_bins_for_each(heap, bin_free, NULL);
	ka_debug_exit(heap);
	ka_record_free(heap->bins);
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
	return heap_init(ka_default_heap, "default", &(struct ka_heap_opts){});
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
