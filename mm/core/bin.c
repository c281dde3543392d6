// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Bins. A bin holds the recycler and the pools of one class on one node. It is created when the
 * class is first used there, and stays until the heap is destroyed. So a look-up needs no lock.
 */
#include "core.h"

/* A power of two is aligned to itself, so no two bins share a cache line. */
#define BIN_SIZE	(2UL << __fls(sizeof(struct ka_bin) - 1))

/* If two callers race, both get the bin of the first. */
struct ka_bin *ka_bin_create(struct ka_class_set *set, int node, unsigned int cls, gfp_t gfp)
{
	struct ka_bin *bin = ka_record_alloc(BIN_SIZE, node, gfp);
	struct ka_heap *heap = set->heap;
	struct ka_bin *first;
	unsigned long flags;

	if (!bin)
		return NULL;
	*bin = (struct ka_bin){
		.heap = heap,
		.set = set,
		.class = &set->classes[cls],
		.cls = cls,
		.node = node,
		.random_state = ka_random(),
	};
	raw_spin_lock_init(&bin->lock);
	ka_bin_reset(bin);
	ka_retired_init(bin);
	for (size_t i = 0; i < ARRAY_SIZE(bin->recycler); i++)
		bin->recycler[i] = KA_NO_BUNDLE;
	for (size_t rank = 0; rank < ARRAY_SIZE(bin->by_rank); rank++)
		INIT_LIST_HEAD(&bin->by_rank[rank]);

	spin_lock_irqsave(&heap->lock, flags);
	first = ka_bin_find(set, node, cls);
	if (!first) {
		/* Pairs with the acquire in ka_bin_find(). */
		smp_store_release(&set->bins[node * set->nr_classes + cls], bin);
	}
	spin_unlock_irqrestore(&heap->lock, flags);

	if (!first)
		return bin;
	ka_record_free(bin);
	return first;
}

/* For a bin with no pools, whose class is new. */
void ka_bin_reset(struct ka_bin *bin)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&bin->lock, flags);
	bin->pools.shift = PAGE_SHIFT + bin->class->max_order;
	bin->slot_size = bin->class->size;
	raw_spin_unlock_irqrestore(&bin->lock, flags);
}

void ka_set_walk_bins(struct ka_class_set *set, ka_bin_fn *fn, void *arg)
{
	for (unsigned int node = 0; node < ka_nodes(); node++) {
		for (unsigned int cls = 0; cls < set->nr_classes; cls++) {
			struct ka_bin *bin = ka_bin_find(set, node, cls);

			if (bin)
				fn(bin, arg);
		}
	}
}

void ka_heap_walk_bins(struct ka_heap *heap, ka_bin_fn *fn, void *arg)
{
	struct ka_class_set *set;

	ka_for_each_started_set(set, heap)
		ka_set_walk_bins(set, fn, arg);
}
