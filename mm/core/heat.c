// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * When a size class starts to use pools.
 *
 * Pools, bundles and per-CPU caches take tens of KiB, and more with many CPUs. So each class of a
 * new heap is cold: its objects are blocks. It becomes hot, for good, once it has had enough
 * requests in one second to pay for them. It also does if the heap has many bytes in small blocks,
 * since kmalloc() rounds them up further than pools do. The first hot class starts the class set.
 *
 * The counters are updated with no lock. A lost update only delays a class a little.
 */
#include "core.h"

#define WINDOW_NS	1000000000ULL

/* A set takes time to start in proportion to the CPUs, and so does the traffic that repays it. */
static unsigned int threshold(void)
{
	return min(128 + 8 * ka_nr_cpus(), 0xffffU);
}

/* Has the current window lasted too long? Then begin another, with every class at 0. */
static bool restart_window(struct ka_heap *heap)
{
	const unsigned long now = ka_now_ns() >> 20;

	if (now - READ_ONCE(heap->window_start) <= WINDOW_NS >> 20)
		return false;
	WRITE_ONCE(heap->window_start, now);
	for (unsigned int cls = 0; cls < KA_CLASSES; cls++)
		WRITE_ONCE(heap->heat[cls], 0);
	return true;
}

/* The threshold in KiB; or less, so that kmalloc()'s rounding wastes little of a limit. */
static bool has_many_small_blocks(const struct ka_heap *heap)
{
	const size_t of_limit = max_t(size_t, ka_limit_of(heap) / 32, 128 * 1024);
	const size_t most = min_t(size_t, threshold() * 1024UL, of_limit);
	size_t bytes = 0;

	if ((size_t)atomic_long_read(&heap->footprint) <= most)
		return false;
	for (size_t i = 0; i < KA_SHARDS; i++)
		bytes += READ_ONCE(heap->set.shards[i].charged);
	return bytes > most;
}

/* Count a request. Has the class had enough of them in one window? */
static bool is_busy(struct ka_heap *heap, unsigned int cls)
{
	const unsigned int heat = READ_ONCE(heap->heat[cls]) + 1;

	WRITE_ONCE(heap->heat[cls], heat < threshold() ? heat : 0);
	return heat >= threshold() && !restart_window(heap);
}

/* Start the set, or have that done in the background. Returns true if it has been started. */
static bool start(struct ka_heap *heap, gfp_t gfp)
{
	if (ka_set_is_started(&heap->set))
		return true;
	if (cmpxchg(&heap->starting, 0, 1))
		return false;
	if (!ka_may_start_now(gfp))
		ka_start_later(heap);
	else if (ka_set_start(&heap->set, ka_gfp_may_fail(gfp) | __GFP_NORETRY))
		WRITE_ONCE(heap->starting, 0);
	return ka_set_is_started(&heap->set);
}

/* Count a request for a cold class, and say whether that has made it hot. */
bool ka_heat_up(struct ka_heap *heap, unsigned int cls, gfp_t gfp)
{
	if (!(is_busy(heap, cls) || has_many_small_blocks(heap)) || !start(heap, gfp))
		return false;
	/* Whoever sees this must see the started set. Pairs with ka_class_is_hot(). */
	smp_store_release(&heap->hot[cls], true);
	return true;
}

void ka_heat_init(struct ka_heap *heap)
{
	heap->window_start = ka_now_ns() >> 20;
}

/* For a new heap that is to use pools from its first request. */
int ka_heat_all(struct ka_heap *heap, gfp_t gfp)
{
	for (unsigned int cls = 0; cls < KA_CLASSES; cls++)
		heap->hot[cls] = true;
	return ka_set_start(&heap->set, gfp);
}
