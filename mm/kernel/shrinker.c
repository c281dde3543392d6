// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Giving cached memory back under pressure.
 *
 * The shrinker waits for nothing: it may run inside any allocation, even one
 * that holds ka_heaps_mutex. Other CPUs drain their own caches a moment later.
 */
#include "init.h"

static struct shrinker *shrinker;

/* What a heap's caches could hold, which is 0 only if they are empty. */
static unsigned long cached_pages(const struct ka_heap *heap)
{
	return DIV_ROUND_UP(atomic_long_read(&heap->bundle_bytes) + READ_ONCE(heap->spare_bytes) +
			    ka_quarantine_bytes(heap), PAGE_SIZE);
}

static unsigned long count(struct shrinker *unused, struct shrink_control *control)
{
	const struct ka_heap *heap;
	unsigned long pages = 0;

	if (!mutex_trylock(&ka_heaps_mutex))
		return 0;
	list_for_each_entry(heap, &ka_heaps, link)
		pages += cached_pages(heap);
	mutex_unlock(&ka_heaps_mutex);
	return pages ?: SHRINK_EMPTY;
}

static unsigned long shrink(struct ka_heap *heap)
{
	const long before = atomic_long_read(&heap->footprint);
	long after;

	ka_drain_local(heap, KA_ALL_CLASSES);
	ka_cpus_drain_start(heap);
	ka_drain_shared(heap);
	after = atomic_long_read(&heap->footprint);
	trace_karena_shrink(heap->label, before, after);
	return max(before - after, 0L) >> PAGE_SHIFT;
}

/* Drain whole heaps, starting after the one that the last scan ended with. */
static unsigned long scan(struct shrinker *unused, struct shrink_control *control)
{
	unsigned long freed = 0, scanned = 0;
	struct ka_heap *heap, *first = NULL;

	if (!mutex_trylock(&ka_heaps_mutex))
		return SHRINK_STOP;
	while (scanned < control->nr_to_scan && (heap = ka_registry_next()) != first) {
		const unsigned long pages = cached_pages(heap);

		first = first ?: heap;
		scanned += pages;
		freed += pages ? shrink(heap) : 0;
	}
	mutex_unlock(&ka_heaps_mutex);
	control->nr_scanned = max(scanned, control->nr_to_scan);
	return scanned ? freed : SHRINK_STOP;
}

int __init ka_shrinker_init(void)
{
	static const struct shrinker model __initconst = {
		.count_objects = count,
		.scan_objects = scan,
		.seeks = 1,	/* a cache costs little to fill again */
	};

	shrinker = ka_shrinker_start(&model);
	return shrinker ? 0 : -ENOMEM;
}

void ka_shrinker_exit(void)
{
	shrinker_free(shrinker);
}
