// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's figures. A hit counts nothing: what is live is what has left the
 * pools, less what sits in bundles.
 */
#include "internal.h"

struct tally {
	size_t taken[KA_CLASSES];
	size_t cached[KA_CLASSES];
};

static void tally_bin(struct ka_bin *bin, void *arg)
{
	struct tally *tally = arg;
	unsigned long flags;

	spin_lock_irqsave(&bin->lock, flags);
	tally->taken[bin->cls] += bin->taken;
	spin_unlock_irqrestore(&bin->lock, flags);
	for (size_t i = 0; i < ARRAY_SIZE(bin->recycler); i++)
		tally->cached[bin->cls] += ka_bundle_count(READ_ONCE(bin->recycler[i]));
}

static void tally_cache(struct ka_heap *heap, struct ka_cache *cache, void *arg)
{
	struct tally *tally = arg;

	for (unsigned int cls = 0; cls < KA_CLASSES; cls++)
		tally->cached[cls] += ka_bundle_count(READ_ONCE(cache->active[cls])) +
				      ka_bundle_count(READ_ONCE(cache->spare[cls]));
}

void ka_heap_stats(struct ka_heap *heap, struct ka_heap_stats *stats)
{
	struct tally tally = {};
	unsigned long flags;

	ka_bins_for_each(heap, tally_bin, &tally);
	ka_cpus_for_each(heap, tally_cache, &tally);

	spin_lock_irqsave(&heap->lock, flags);
	*stats = (struct ka_heap_stats){
		.live_objects = heap->nr_blocks,
		.live_bytes = heap->block_bytes,
		.footprint_bytes = atomic_long_read(&heap->footprint),
		.peak_bytes = atomic_long_read(&heap->peak),
		.limit_bytes = heap->limit,
		.failures = atomic_long_read(&heap->failures),
		.backend = heap->backend,
	};
	spin_unlock_irqrestore(&heap->lock, flags);

	for (unsigned int cls = 0; cls < KA_CLASSES; cls++) {
		/* A bundle that moves meanwhile can be seen twice. */
		size_t cached = min(tally.cached[cls], tally.taken[cls]);
		size_t live = tally.taken[cls] - cached;

		stats->live_objects += live;
		stats->live_bytes += live * ka_class_size(cls);
		stats->cached_bytes += cached * ka_class_size(cls);
	}
}
EXPORT_SYMBOL_KARENA(ka_heap_stats);
