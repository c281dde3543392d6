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

static void count_cached(struct ka_class_set *set, struct ka_pcp *pcp, void *arg)
{
	struct cached *cached = arg;
	const struct ka_bin *bin = cached->bin;

	if (READ_ONCE(pcp->tag) != ka_node_tag(set, bin->node))
		return;
	for (unsigned int i = bin->cls; i < 2 * set->nr_classes; i += set->nr_classes)
		cached->objects += ka_bundle_count(READ_ONCE(pcp->bundles[i]));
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
	stats->slot_size = bin->slot_size;
	taken = bin->taken;
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	if (!taken)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(bin->recycler); i++)
		cached.objects += ka_bundle_count(READ_ONCE(bin->recycler[i]));
	ka_cpus_for_each(bin->set, count_cached, &cached);
	stats->cached += cached.objects;
	stats->live += taken;
}

/* For the pools of one class, on all nodes. */
void ka_class_stats(struct ka_class_set *set, unsigned int cls, struct ka_class_stats *stats)
{
	*stats = (struct ka_class_stats){};
	for (unsigned int node = 0; ka_set_is_started(set) && node < ka_nodes(); node++)
		if (ka_bin_find(set, node, cls))
			add_bin(ka_bin_find(set, node, cls), stats);
	if (!stats->live)
		return;
	/* A bundle that moves meanwhile can be seen twice. */
	stats->cached = min(stats->cached + ka_quarantine_count(set, cls), stats->live);
	stats->live -= stats->cached;
	stats->live_bytes = stats->live * stats->slot_size;
	stats->cached_bytes = stats->cached * stats->slot_size;
}

/* For an object cache's pools and blocks. Its reserve counts as cached. */
void ka_cache_stats(struct ka_cache *cache, struct ka_class_stats *stats)
{
	const size_t reserved = READ_ONCE(cache->nr_reserved);
	const size_t usable = READ_ONCE(cache->set.fast.size);
	size_t in_blocks = READ_ONCE(cache->reserved_blocks), in_pools;
	struct ka_block_stats blocks = {};

	ka_class_stats(&cache->set, 0, stats);
	ka_small_stats(&cache->set, &blocks);
	if (!stats->live && !blocks.nr)
		return;
	in_pools = min(reserved - min(reserved, in_blocks), stats->live);
	in_blocks = min(in_blocks, blocks.nr);
	stats->bytes += blocks.nr * READ_ONCE(cache->set.block_cost);
	stats->slots += blocks.nr;
	stats->live += blocks.nr - in_blocks - in_pools;
	stats->cached += in_blocks + in_pools;
	stats->live_bytes += (blocks.nr - in_blocks) * usable;
	stats->live_bytes -= in_pools * stats->slot_size;
	stats->cached_bytes += in_blocks * usable + in_pools * stats->slot_size;
}

static void add_class(struct ka_heap_stats *stats, const struct ka_class_stats *class)
{
	stats->live_objects += class->live;
	stats->live_bytes += class->live_bytes;
	stats->cached_bytes += class->cached_bytes;
}

void ka_heap_stats(struct ka_heap *heap, struct ka_heap_stats *stats)
{
	struct ka_class_stats class;
	struct ka_block_stats blocks;
	struct ka_cache *cache;

	ka_block_stats(heap, &blocks);
	*stats = (struct ka_heap_stats){
		.live_objects = blocks.nr,
		.live_bytes = blocks.usable,
		.cached_bytes = READ_ONCE(heap->spare_bytes),
		.footprint_bytes = atomic_long_read(&heap->footprint),
		.peak_bytes = atomic_long_read(&heap->peak),
		.limit_bytes = READ_ONCE(heap->limit),
		.failures = atomic_long_read(&heap->failures),
		.backend = heap->backend,
	};
	for (unsigned int cls = 0; cls < KA_CLASSES && ka_set_is_started(&heap->set); cls++) {
		ka_class_stats(&heap->set, cls, &class);
		add_class(stats, &class);
	}
	ka_for_each_cache(cache, heap) {
		ka_cache_stats(cache, &class);
		add_class(stats, &class);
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
