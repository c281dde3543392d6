// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The policy for a heap with a limit: how much of it pools, bundles and spares may each take.
 *
 * A caller that cannot sleep cannot wait for other CPUs to drain their caches, and one cached
 * object pins a whole pool. So the last eighth of the limit is a margin that caches never pin.
 * No pool is added in the margin while any bundle exists, and no bundle is made while the heap
 * is near it. A request that gets no pool becomes a block, and a heap that enters its margin
 * has its caches drained.
 *
 * Spares are left out of these sums, since any caller can free them at once.
 */
#include "core.h"

static size_t in_use(const struct ka_heap *heap)
{
	const size_t footprint = atomic_long_read(&heap->footprint);

	return footprint - min(footprint, READ_ONCE(heap->spare_bytes));
}

static size_t margin_start(size_t limit)
{
	return limit - limit / 8;
}

/* The largest footprint that the heap may have with a block for @req. */
size_t ka_block_ceiling(const struct ka_heap *heap, const struct ka_request *req)
{
	const size_t limit = ka_limit_of(heap);

	if (req->gfp & __GFP_NOFAIL)
		return SIZE_MAX;
	return req->past_limit ? limit + min(limit / 8, SIZE_MAX - limit) : limit;
}

/*
 * The same for a pool of @bytes, or 0 if the heap may have no such pool now. A class's
 * @first pool may stay nearly empty, so it must leave room for the other classes.
 */
size_t ka_pool_ceiling(const struct ka_heap *heap, size_t bytes, bool first)
{
	const size_t limit = ka_limit_of(heap);
	size_t most = margin_start(limit);

	if (first)
		most = clamp(limit - min(limit, 16 * bytes), limit / 2, most);
	else if (!atomic_long_read(&heap->bundle_bytes))
		most = limit;
	if (in_use(heap) + bytes > most)
		return 0;
	return most + min(READ_ONCE(heap->spare_bytes), limit - most);
}

/*
 * The capacity of a new bundle of objects of @size, from 0 to @most. All bundles
 * share half the limit. Each takes a small part of what is left, so that there
 * is some for every CPU.
 */
unsigned int ka_limit_bundle(const struct ka_heap *heap, size_t size, unsigned int most)
{
	const size_t limit = READ_ONCE(heap->limit);
	size_t left;

	if (!limit)
		return most;
	left = limit / 2 - min_t(size_t, limit / 2, atomic_long_read(&heap->bundle_bytes));
	/* The gap keeps a heap at the edge of its margin from being drained over and over. */
	if (in_use(heap) > margin_start(limit) - limit / 16 || left < size + KA_BUNDLE_SIZE)
		return 0;
	return clamp(left / 32 / size, (size_t)1, (size_t)most);
}

/*
 * A compound page is a power of two in size, and may be nearly half unused. A heap
 * that stays far from its limit with @bytes more can afford that. Any other trims
 * its pages to the exact size.
 */
bool ka_limit_wants_exact(const struct ka_heap *heap, size_t bytes)
{
	return READ_ONCE(heap->limit) && in_use(heap) + bytes > ka_limit_of(heap) / 8;
}

/* The most bytes of spares to keep. A heap that has never been busy keeps none. */
size_t ka_limit_spares(const struct ka_heap *heap)
{
	const size_t limit = READ_ONCE(heap->limit);

	if (!ka_set_is_started(&heap->set) && !READ_ONCE(heap->set.next))
		return 0;
	return limit ? min_t(size_t, limit / 4, KA_SPARE_BYTES) : KA_SPARE_BYTES;
}

/* Is the heap in its margin, with bundles that may be pinning pools? */
bool ka_limit_needs_drain(const struct ka_heap *heap)
{
	const size_t limit = READ_ONCE(heap->limit);

	return limit && in_use(heap) > margin_start(limit) &&
	       atomic_long_read(&heap->bundle_bytes);
}

/*
 * A shrinking object may move past the limit, by up to an eighth. Until the heap is back under
 * it, pools serve no request. Otherwise a loop could allocate each slot that such a move has
 * left, shrink that object too, and so use up the eighth.
 */
bool ka_limit_is_overdrawn(struct ka_heap *heap)
{
	const size_t limit = READ_ONCE(heap->limit);

	if (likely(!READ_ONCE(heap->overdrawn)))
		return false;
	if (limit && (size_t)atomic_long_read(&heap->footprint) > limit)
		return true;
	WRITE_ONCE(heap->overdrawn, false);
	return false;
}
