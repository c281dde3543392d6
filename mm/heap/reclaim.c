// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Giving up cached memory: at a limit, in a trim, and as a heap grows.
 *
 * Cached objects are in per-CPU caches, in recyclers and in the quarantine. Putting them back in
 * their pools may empty some, which become spares. Dropping the spares then frees the pages.
 */
#include "heap.h"

/* The least growth between two looks for stale bundles. */
#define MIN_GROWTH	(256 * 1024L)

/* Drain all that is cached outside the CPUs. The spares come last, as the others add to them. */
void ka_drain_shared(struct ka_heap *heap)
{
	ka_quarantine_drain(heap);
	if (atomic_long_read(&heap->bundle_bytes))
		ka_heap_walk_bins(heap, ka_recycler_drain, NULL);
	ka_spares_drop(heap, SIZE_MAX);
}

/* Drain all that needs no wait, and ask the other CPUs to drain their caches. */
void ka_drain_now(struct ka_heap *heap, gfp_t gfp)
{
	struct ka_class_set *set;

	ka_for_each_started_set(set, heap)
		if (atomic_long_read(&heap->bundle_bytes) && !ka_set_is_idle(set))
			ka_cpus_drain_soon(set, KA_ALL_CLASSES, gfp);
	ka_drain_shared(heap);
}

static void start_drains(struct ka_heap *heap)
{
	struct ka_class_set *set;

	ka_for_each_started_set(set, heap)
		ka_cpus_drain_start(set);
}

static void wait_for_drains(struct ka_heap *heap)
{
	struct ka_class_set *set;

	ka_for_each_started_set(set, heap)
		ka_cpus_drain_wait(set);
}

/* Drain everything, and wait for all that is freed after a grace period. May sleep. */
void ka_drain_and_wait(struct ka_heap *heap)
{
	ka_rcu_wait(heap);
	start_drains(heap);
	wait_for_drains(heap);
	ka_drain_shared(heap);
	ka_retired_wait(heap);
}

/*
 * A class's bundles are stale if they may be pinning pools that are nearly empty,
 * or if a burst of frees left them and none has been exchanged since the last check.
 * A class that only ever uses its CPUs' caches is neither, and keeps them.
 */
static void drain_if_stale(struct ka_bin *bin, void *classes)
{
	const bool idle = READ_ONCE(bin->got_full_bundle) && !READ_ONCE(bin->exchanged);

	WRITE_ONCE(bin->exchanged, false);
	if (idle || ka_pools_are_sparse(bin)) {
		ka_recycler_drain(bin, NULL);
		*(u64 *)classes |= 1ULL << bin->cls;
	}
}

/*
 * Drain the stale classes each time that the heap has taken another eighth of its
 * peak from the system, @coming bytes included. So work that moves from one size
 * to another reuses its memory, and a heap that does not grow pays nothing.
 */
void ka_drain_stale(struct ka_heap *heap, size_t coming, gfp_t gfp)
{
	const size_t step = max(atomic_long_read(&heap->peak) / 8, MIN_GROWTH);
	long growth = atomic_long_read(&heap->growth);
	struct ka_class_set *set;

	if (likely(growth + coming < step) || !atomic_long_try_cmpxchg(&heap->growth, &growth, 0))
		return;
	ka_for_each_started_set(set, heap) {
		u64 classes = 0;

		ka_set_walk_bins(set, drain_if_stale, &classes);
		if (classes)
			ka_cpus_drain_soon(set, classes, gfp);
	}
}

/* Report the objects that kfree() has been given. May sleep. */
void ka_check_kfrees(struct ka_heap *heap)
{
	ka_heap_walk_bins(heap, ka_pools_check_kfrees, NULL);
	ka_warn_kfrees(heap->name, ka_blocks_count_kfrees(&heap->blocks));
}

/*
 * A trim is ka_rcu_wait(), this, and ka_trim_finish(). Only this part needs the
 * heap, and it waits for nothing, so it may run under ka_heaps_mutex.
 */
void ka_trim_start(struct ka_heap *heap)
{
	start_drains(heap);
	ka_drain_shared(heap);
	ka_check_kfrees(heap);
}

/* For @heap, or for all heaps if that is NULL. */
void ka_trim_finish(struct ka_heap *heap)
{
	if (heap)
		wait_for_drains(heap);
	else
		ka_cpus_drain_wait(NULL);
	ka_retired_wait(heap);
	ka_os_trim();
}

void ka_heap_trim(struct ka_heap *heap)
{
	might_sleep();
	ka_rcu_wait(heap);
	ka_trim_start(heap);
	ka_trim_finish(heap);
}
EXPORT_SYMBOL_KARENA(ka_heap_trim);

/* Set the limit, and say whether the heap needs a trim to suit it. */
bool ka_change_limit(struct ka_heap *heap, size_t limit)
{
	const size_t was = READ_ONCE(heap->limit);

	WRITE_ONCE(heap->limit, limit);
	if (was && (!limit || limit > was))
		return true;	/* to be rid of the pools that were trimmed to size */
	return limit && ((size_t)atomic_long_read(&heap->footprint) > limit / 2 ||
			 (size_t)atomic_long_read(&heap->bundle_bytes) > limit / 2);
}

void ka_heap_set_limit(struct ka_heap *heap, size_t limit)
{
	might_sleep();
	if (ka_change_limit(heap, limit))
		ka_heap_trim(heap);
}
EXPORT_SYMBOL_KARENA(ka_heap_set_limit);
