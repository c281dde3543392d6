// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The calls that ask about a heap or an object.
 *
 * The fast paths update no counters. So the number of live objects is worked out when it is
 * asked for: those that have left their pools, less those in bundles and in the quarantine.
 */
#include "heap.h"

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
				   ka_bundle_count(READ_ONCE(cache->standby[bin->cls]));
}

/* This counts cached objects as live too. */
static void add_bin(struct ka_bin *bin, struct ka_class_stats *stats)
{
	struct cached cached = { .bin = bin };
	unsigned long flags;
	size_t taken;

	raw_spin_lock_irqsave(&bin->lock, flags);
	stats->pools += bin->nr_pools;
	stats->bytes += bin->pool_bytes;
	stats->slots += bin->nr_slots;
	taken = bin->taken;
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	if (!taken)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(bin->recycler); i++)
		cached.objects += ka_bundle_count(READ_ONCE(bin->recycler[i]));
	ka_cpus_for_each(bin->heap, count_cached, &cached);
	stats->cached += cached.objects;
	stats->live += taken;
}

/* For one class, on all nodes. */
void ka_class_stats(struct ka_heap *heap, unsigned int cls, struct ka_class_stats *stats)
{
	*stats = (struct ka_class_stats){};
	for (unsigned int node = 0; node < ka_nodes(); node++)
		if (ka_bin_find(heap, node, cls))
			add_bin(ka_bin_find(heap, node, cls), stats);
	if (!stats->live)
		return;
	/* A bundle that moves meanwhile can be seen twice. */
	stats->cached = min(stats->cached + ka_quarantine_count(heap, cls), stats->live);
	stats->live -= stats->cached;
}

void ka_heap_stats(struct ka_heap *heap, struct ka_heap_stats *stats)
{
	struct ka_class_stats class;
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
	for (unsigned int cls = 0; cls < KA_CLASSES; cls++) {
		ka_class_stats(heap, cls, &class);
		stats->live_objects += class.live;
		stats->live_bytes += class.live * ka_class_size(cls);
		stats->cached_bytes += class.cached * ka_class_size(cls);
	}
}
EXPORT_SYMBOL_KARENA(ka_heap_stats);

const char *ka_heap_name(const struct ka_heap *heap)
{
	return heap->name;
}
EXPORT_SYMBOL_KARENA(ka_heap_name);

size_t ka_usable_size(struct ka_heap *heap, const void *ptr)
{
	struct ka_object obj;

	return ka_identify(heap, ptr, "ka_usable_size", &obj) ? obj.size : 0;
}
EXPORT_SYMBOL_KARENA(ka_usable_size);

size_t ka_quantize(struct ka_heap *heap, size_t size)
{
	return ka_rounded_size(heap, size);
}
EXPORT_SYMBOL_KARENA(ka_quantize);
