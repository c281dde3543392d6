// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Spares: empty pools and freed large blocks that a heap keeps, so that a burst of requests need
 * not go to the page allocator each time. They stay in the heap's footprint. All kinds are on
 * one short list, and when it is too long or too large the oldest are destroyed.
 */
#include "pool.h"

#define MAX_SPARES	64	/* which bounds a search */

static void unlink_spare(struct ka_heap *heap, struct ka_extent *extent)
{
	lockdep_assert_held(&heap->lock);
	list_del(&extent->spare.link);
	WRITE_ONCE(heap->nr_spares, heap->nr_spares - 1);
	WRITE_ONCE(heap->spare_bytes, heap->spare_bytes - extent->size);
	ka_count_reclaimable(extent->spare.node, -(long)extent->size);
}

static void destroy(struct ka_heap *heap, struct ka_extent *extent, struct ka_bin *bin)
{
	if (bin)
		ka_pool_destroy(bin, ka_pool_of(extent));
	else
		ka_block_destroy(heap, ka_block_of(extent));
}

/* Destroy the oldest spare, if there are too many or they add up to over @bytes. */
static bool drop_one(struct ka_heap *heap, size_t bytes)
{
	struct ka_extent *extent = NULL;
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	if (heap->spare_bytes > bytes || heap->nr_spares > MAX_SPARES) {
		extent = list_last_entry(&heap->spares, struct ka_extent, spare.link);
		unlink_spare(heap, extent);
	}
	spin_unlock_irqrestore(&heap->lock, flags);
	if (extent)
		destroy(heap, extent, extent->spare.bin);
	return extent;
}

/* Give back at least @bytes, or all that there is. */
void ka_spares_drop(struct ka_heap *heap, size_t bytes)
{
	const size_t have = READ_ONCE(heap->spare_bytes);

	for (int tries = MAX_SPARES + 1; have && tries; tries--)
		if (!drop_one(heap, have - min(have, bytes)))
			break;
}

/* Keep an empty pool of @bin, or with no @bin a block. */
void ka_spare_put(struct ka_heap *heap, struct ka_extent *extent, struct ka_bin *bin, int node)
{
	const size_t most = ka_limit_spares(heap);
	unsigned long flags;
	bool excess;

	if (extent->size > most) {
		destroy(heap, extent, bin);
		return;
	}
	extent->spare.bin = bin;
	extent->spare.node = node;
	spin_lock_irqsave(&heap->lock, flags);
	list_add(&extent->spare.link, &heap->spares);
	WRITE_ONCE(heap->spare_bytes, heap->spare_bytes + extent->size);
	ka_count_reclaimable(node, extent->size);
	WRITE_ONCE(heap->nr_spares, heap->nr_spares + 1);
	excess = heap->nr_spares > MAX_SPARES || heap->spare_bytes > most;
	spin_unlock_irqrestore(&heap->lock, flags);
	while (excess)
		excess = drop_one(heap, most);
}

/* The newest pool of @bin; or with no @bin, the smallest block from @least to @most bytes. */
struct ka_extent *ka_spare_get(struct ka_heap *heap, const struct ka_bin *bin, int node,
			       size_t least, size_t most)
{
	struct ka_extent *extent, *found = NULL;
	unsigned long flags;

	if (!READ_ONCE(heap->spare_bytes))
		return NULL;
	spin_lock_irqsave(&heap->lock, flags);
	list_for_each_entry(extent, &heap->spares, spare.link) {
		if (extent->spare.bin != bin || extent->spare.node != node ||
		    extent->size < least || extent->size > most)
			continue;
		found = extent;
		most = extent->size - 1;
		if (bin || most < least)
			break;
	}
	if (found)
		unlink_spare(heap, found);
	spin_unlock_irqrestore(&heap->lock, flags);
	return found;
}
