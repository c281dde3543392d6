// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Giving cached memory back under pressure, and saying how much there is.
 *
 * The shrinker waits for nothing: it may run inside any allocation, even one
 * that holds ka_heaps_mutex. Other CPUs drain their own caches a moment later.
 */
#include "../internal.h"

#include <linux/vmstat.h>

#define SURVEY_PERIOD	(2 * HZ)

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

	ka_cache_drain_local(heap);
	ka_cpus_drain_soon(heap);
	ka_drain_shared(heap);
	after = atomic_long_read(&heap->footprint);
	trace_karena_shrink(heap->label, before, after);
	return max(before - after, 0L) >> PAGE_SHIFT;
}

/* Whole heaps, each in its turn. */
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

/*
 * Hits count nothing, so the figure for /proc/meminfo comes from a survey. It
 * must not promise too much: each live object is taken to pin a pool of its own.
 */
static size_t *found, *counted;	/* by node: bytes in this survey, and pages so far */

static void survey_bin(struct ka_bin *bin, void *unused)
{
	const size_t largest = PAGE_SIZE << ka_class_info[bin->cls].max_order;
	struct ka_tally tally = {};

	ka_bin_tally(bin, &tally);
	if (tally.live < tally.pools && tally.live * largest < tally.bytes)
		found[bin->node] += tally.bytes - tally.live * largest;
}

static void publish_found(void)
{
	for (unsigned int node = 0; node < ka_nodes(); node++) {
		const size_t pages = found[node] >> PAGE_SHIFT;

		if (pages != counted[node])
			mod_node_page_state(NODE_DATA(node), NR_KERNEL_MISC_RECLAIMABLE,
					    pages - counted[node]);
		counted[node] = pages;
		found[node] = 0;
	}
}

static void survey(struct work_struct *work)
{
	struct ka_heap *heap;

	mutex_lock(&ka_heaps_mutex);
	list_for_each_entry(heap, &ka_heaps, link) {
		if (!cached_pages(heap))
			continue;
		ka_spares_tally(heap, found);
		ka_bins_for_each(heap, survey_bin, NULL);
		cond_resched();
	}
	mutex_unlock(&ka_heaps_mutex);
	publish_found();
	queue_delayed_work(system_freezable_power_efficient_wq, to_delayed_work(work),
			   round_jiffies_relative(SURVEY_PERIOD));
}

static DECLARE_DELAYED_WORK(survey_work, survey);

int __init ka_shrinker_init(void)
{
	static const struct shrinker model __initconst = {
		.count_objects = count,
		.scan_objects = scan,
		.seeks = 1,	/* a cache costs little to fill again */
	};

	found = kcalloc(2 * ka_nodes(), sizeof(*found), GFP_KERNEL);
	shrinker = found ? ka_shrinker_start(&model) : NULL;
	if (!shrinker) {
		kfree(found);
		return -ENOMEM;
	}
	counted = found + ka_nodes();
	queue_delayed_work(system_freezable_power_efficient_wq, &survey_work, SURVEY_PERIOD);
	return 0;
}

void ka_shrinker_exit(void)
{
	shrinker_free(shrinker);
	cancel_delayed_work_sync(&survey_work);
	publish_found();
	kfree(found);
}
