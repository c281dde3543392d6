// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's figures. A hit counts nothing: what is live is what has left the
 * pools, less what sits in bundles.
 */
#include "internal.h"

struct cached {
	const struct ka_bin *bin;
	size_t objects;
};

static void count_cached(struct ka_heap *heap, struct ka_cache *cache, void *arg)
{
	struct cached *cached = arg;
	const struct ka_bin *bin = cached->bin;

	if (READ_ONCE(cache->tag) == ka_node_tag(heap, bin->node))
		cached->objects += ka_bundle_count(READ_ONCE(cache->active[bin->cls])) +
				   ka_bundle_count(READ_ONCE(cache->spare[bin->cls]));
}

/* Add @bin's figures to @sum. */
void ka_bin_tally(struct ka_bin *bin, struct ka_tally *sum)
{
	struct cached cached = { bin, READ_ONCE(bin->quarantined) };
	unsigned long flags;
	size_t taken;

	raw_spin_lock_irqsave(&bin->lock, flags);
	sum->pools += bin->nr_pools;
	sum->bytes += bin->pool_bytes;
	sum->slots += bin->nr_slots;
	taken = bin->taken;
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	if (!taken)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(bin->recycler); i++)
		cached.objects += ka_bundle_count(READ_ONCE(bin->recycler[i]));
	ka_cpus_for_each(bin->heap, count_cached, &cached);
	/* A bundle that moves meanwhile can be seen twice. */
	sum->cached += min(cached.objects, taken);
	sum->live += taken - min(cached.objects, taken);
}

static void add_bin(struct ka_bin *bin, void *arg)
{
	struct ka_heap_stats *stats = arg;
	struct ka_tally tally = {};

	ka_bin_tally(bin, &tally);
	stats->live_objects += tally.live;
	stats->live_bytes += tally.live * ka_class_size(bin->cls);
	stats->cached_bytes += tally.cached * ka_class_size(bin->cls);
}

void ka_heap_stats(struct ka_heap *heap, struct ka_heap_stats *stats)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&heap->blocks.lock, flags);
	*stats = (struct ka_heap_stats){
		.live_objects = heap->blocks.nr,
		.live_bytes = heap->blocks.usable,
		.cached_bytes = READ_ONCE(heap->spare_bytes),
		.footprint_bytes = atomic_long_read(&heap->footprint),
		.peak_bytes = atomic_long_read(&heap->peak),
		.limit_bytes = READ_ONCE(heap->limit),
		.failures = atomic_long_read(&heap->failures),
		.backend = heap->backend,
	};
	raw_spin_unlock_irqrestore(&heap->blocks.lock, flags);
	ka_bins_for_each(heap, add_bin, stats);
}
EXPORT_SYMBOL_KARENA(ka_heap_stats);
