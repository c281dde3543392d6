// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Giving cached memory back under pressure.
 *
 * The shrinker waits for nothing: it may run inside any allocation, even one
 * that holds ka_drain_mutex. Other CPUs drain their own caches a moment later.
 *
 * A second shrinker serves reclaim in a cgroup. It drains only the heaps that are charged to that.
 */
#include "init.h"

static struct shrinker *for_machine, *for_cgroups;

static bool is_wanted(const struct ka_heap *heap, const struct shrinker *shrinker,
		      const struct shrink_control *control)
{
	if (shrinker == READ_ONCE(for_machine))
		return true;
	return KA_HAS_MEMCG && heap->memcg && __ka_memcg_is(heap->memcg, control->memcg);
}

/* What a heap's caches could hold, which is 0 only if they are empty. */
static unsigned long cached_pages(const struct ka_heap *heap)
{
	return DIV_ROUND_UP(atomic_long_read(&heap->bundle_bytes) + READ_ONCE(heap->spare_bytes) +
			    ka_quarantine_bytes(heap), PAGE_SIZE);
}

static unsigned long count(struct shrinker *shrinker, struct shrink_control *control)
{
	const struct ka_heap *heap;
	unsigned long pages = 0;

	if (!mutex_trylock(&ka_drain_mutex))
		return 0;
	list_for_each_entry(heap, &ka_heaps, link) {
		pages += is_wanted(heap, shrinker, control) ? cached_pages(heap) : 0;
		cond_resched();
	}
	mutex_unlock(&ka_drain_mutex);
	/* After SHRINK_EMPTY, a cgroup does not ask again until its list_lru stops being empty. */
	if (KA_HAS_MEMCG && shrinker == smp_load_acquire(&for_cgroups) &&	/* set at init */
	    __ka_memcg_is_watched(control))
		return pages;
	return pages ?: SHRINK_EMPTY;
}

static unsigned long shrink(struct ka_heap *heap)
{
	const long before = atomic_long_read(&heap->footprint);
	struct ka_class_set *set;
	long after;

	ka_for_each_started_set(set, heap) {
		ka_drain_local(set, KA_ALL_CLASSES);
		ka_cpus_drain_start(set);
	}
	ka_drain_shared(heap);
	after = atomic_long_read(&heap->footprint);
	trace_karena_shrink(heap->label, before, after);
	return max(before - after, 0L) >> PAGE_SHIFT;
}

/* Drain whole heaps, starting after the one that the last scan ended with. */
static unsigned long scan(struct shrinker *shrinker, struct shrink_control *control)
{
	unsigned long freed = 0, scanned = 0;
	struct ka_heap *heap, *first = NULL;

	if (!mutex_trylock(&ka_drain_mutex))
		return SHRINK_STOP;
	while (scanned < control->nr_to_scan && (heap = ka_registry_next()) != first) {
		const unsigned long pages = is_wanted(heap, shrinker, control) ?
					    cached_pages(heap) : 0;

		first = first ?: heap;
		scanned += pages;
		freed += pages ? shrink(heap) : 0;
		cond_resched();
	}
	mutex_unlock(&ka_drain_mutex);
	control->nr_scanned = max(scanned, control->nr_to_scan);
	return scanned ? freed : SHRINK_STOP;
}

int __init ka_shrinker_init(void)
{
	struct shrinker model = {
		.count_objects = count,
		.scan_objects = scan,
		.seeks = 1,	/* a cache costs little to fill again */
	};
	struct shrinker *second;

	WRITE_ONCE(for_machine, ka_shrinker_start(&model, KBUILD_MODNAME));
	if (!for_machine || !KA_HAS_MEMCG)
		return for_machine ? 0 : -ENOMEM;
	model.flags = SHRINKER_MEMCG_AWARE;
	second = ka_shrinker_start(&model, KBUILD_MODNAME "-memcg");
	if (!second)
		goto free_first;
	if (__ka_memcg_init(second))
		goto free_second;
	smp_store_release(&for_cgroups, second);	/* count() may now look at the list_lru */
	return 0;

free_second:
	shrinker_free(second);
free_first:
	shrinker_free(for_machine);
	return -ENOMEM;
}

void ka_shrinker_exit(void)
{
	if (KA_HAS_MEMCG) {
		shrinker_free(for_cgroups);
		__ka_memcg_exit();
	}
	shrinker_free(for_machine);
}
