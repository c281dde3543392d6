// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A heap's life, from create to destroy. */
#include <karena/internal/secret.h>

#include "internal.h"

struct ka_heap __ka_default_heap;
EXPORT_SYMBOL_KARENA(__ka_default_heap);

bool ka_force_system __ro_after_init;
bool ka_track_all __ro_after_init;
u64 ka_secret[2] __ro_after_init;

static enum ka_backend pick_backend(enum ka_backend asked)
{
	if (ka_force_system)
		return KA_BACKEND_SYSTEM;
	if (asked != KA_BACKEND_DEFAULT)
		return asked;
	return IS_ENABLED(CONFIG_KARENA_DEFAULT_SYSTEM) ? KA_BACKEND_SYSTEM : KA_BACKEND_BINNED;
}

/*
 * A slab page has its counters where a pool has its tag. On 32 bits they fill the
 * word, with the objects in use in one half or the other. There are never 32,768,
 * so bits 15 and 31 together rule a slab out. The top bits of 100 also keep a tag
 * from being a small number, or a kernel address in the usual layouts.
 */
unsigned long ka_make_key(void)
{
	return (unsigned long)ka_random() >> 3 | BIT(BITS_PER_LONG - 1) | BIT(15);
}

static int heap_init(struct ka_heap *heap, const char *name, const struct ka_heap_opts *opts)
{
	const size_t table = ka_nodes() * KA_CLASSES * sizeof(*heap->bins);
	int err;

	*heap = (struct ka_heap){
		.key = ka_make_key(),
		.backend = pick_backend(opts->backend),
		.limit = opts->limit,
		.watchers = opts->track || ka_track_all ? KA_WATCH_TRACK : 0,
	};
	memcpy(heap->name, name, strlen(name));
	spin_lock_init(&heap->lock);
	ka_blocks_init(&heap->blocks);
	INIT_LIST_HEAD(&heap->spares);
	INIT_LIST_HEAD(&heap->published);
	heap->bins = ka_meta_alloc(table, NUMA_NO_NODE, GFP_KERNEL);
	if (!heap->bins)
		return -ENOMEM;
	memset(heap->bins, 0, table);

	mutex_lock(&ka_heaps_mutex);
	err = ka_quarantine_init(heap) ?: ka_cpus_init(heap);
	if (!err)
		ka_registry_add(heap);
	mutex_unlock(&ka_heaps_mutex);
	if (err) {
		ka_meta_free(heap->quarantine);
		ka_meta_free(heap->bins);
	} else if (opts->track || ka_track_all) {
		ka_kfree_probe_update();
	}
	return err;
}

static const char *objection(const char *name, const struct ka_heap_opts *opts)
{
	if ((unsigned int)opts->backend > KA_BACKEND_SYSTEM)
		return "there is no such back end";
	return ka_name_objection(name);
}

struct ka_heap *ka_heap_create(const char *name, const struct ka_heap_opts *opts)
{
	static const struct ka_heap_opts defaults;
	const char *why = objection(name, opts ?: &defaults);
	struct ka_heap *heap;

	might_sleep();
	if (why) {
		pr_err("cannot create a heap: %s\n", why);
		return NULL;
	}
	heap = ka_meta_alloc(sizeof(*heap), NUMA_NO_NODE, GFP_KERNEL);
	if (heap && !heap_init(heap, name, opts ?: &defaults))
		return heap;
	pr_err("cannot create heap \"%s\": out of memory\n", name);
	ka_meta_free(heap);
	return NULL;
}
EXPORT_SYMBOL_KARENA(ka_heap_create);

const char *ka_heap_name(const struct ka_heap *heap)
{
	return heap->name;
}
EXPORT_SYMBOL_KARENA(ka_heap_name);

/*
 * Take ka_heaps_mutex, which keeps the shrinker and hotplug out, and empty every
 * cache. With no user, that can be done from here.
 */
static void lock_and_drain(struct ka_heap *heap)
{
	ka_rcu_wait(heap);
	ka_cpus_settle(heap);	/* the mutex must not be held through a grace period */
	mutex_lock(&ka_heaps_mutex);
	ka_cpus_settle(heap);
	ka_cpus_for_each(heap, ka_cache_drain_all, NULL);
	ka_drain_shared(heap);
}

static bool refuse_default(const struct ka_heap *heap, const char *call)
{
	if (heap == ka_default_heap)
		__ka_report(KA_MISUSE_DEFAULT_HEAP, "%s: the default heap is shared", call);
	return heap == ka_default_heap;
}

void ka_free_all(struct ka_heap *heap)
{
	if (refuse_default(heap, "ka_free_all"))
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
	ka_meta_free(bin);
}

static void report_site(const struct ka_heap *heap, const struct ka_site *site, void *unused)
{
	__ka_report(KA_MISUSE_LEAK, "leak: %zu objects, %zu bytes, from %s %s",
		    site->objects, site->bytes, site->place, site->module);
}

static size_t heap_exit(struct ka_heap *heap)
{
	struct ka_heap_stats left;

	ka_check_kfrees(heap);
	lock_and_drain(heap);
	ka_heap_stats(heap, &left);
	if (left.live_objects)
		__ka_report(KA_MISUSE_LEAK, "leak: heap \"%s\" ends with %zu objects, %zu bytes",
			    heap->name, left.live_objects, left.live_bytes);
	ka_sites_for_each(heap, report_site, NULL);
	ka_track_forget(heap);
	ka_published_clear(heap);
	ka_registry_remove(heap);
	ka_cpus_exit(heap);
	mutex_unlock(&ka_heaps_mutex);

	if (heap->watchers & KA_WATCH_TRACK)
		ka_kfree_probe_update();
	ka_blocks_abandon(heap);
	ka_bins_for_each(heap, bin_free, NULL);
	ka_meta_free(heap->quarantine);
	ka_meta_free(heap->bins);
	return left.live_objects;
}

size_t ka_heap_destroy(struct ka_heap *heap)
{
	size_t leaked;

	if (!heap || refuse_default(heap, "ka_heap_destroy"))
		return 0;
	leaked = heap_exit(heap);
	ka_meta_free(heap);
	return leaked;
}
EXPORT_SYMBOL_KARENA(ka_heap_destroy);

int ka_heaps_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(ka_secret); i++)
		ka_secret[i] = ka_random();
	ka_classes_init();
	ka_watch_all(KA_WATCH_TOOLS, ka_sanitized());
	return heap_init(ka_default_heap, "default", &(struct ka_heap_opts){});
}

/* Every user is gone, so a heap that is still here was forgotten. */
void ka_heaps_exit(void)
{
	heap_exit(ka_default_heap);
	while (!list_empty(&ka_heaps)) {
		struct ka_heap *heap = list_first_entry(&ka_heaps, struct ka_heap, link);

		__ka_report(KA_MISUSE_LEAK, "leak: heap \"%s\" was never destroyed", heap->name);
		ka_heap_destroy(heap);
	}
	ka_system_trim();
}
