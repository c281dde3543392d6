// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Turning a heap's fast paths off, for code that must see every allocation and free.
 *
 * The fast paths have no test for this, so it costs nothing while it is off. They are pointed
 * at caches that are always both empty and full. The slow paths still use the real caches,
 * and call the debug hooks while heap->bypass is not 0.
 */
#include "core.h"

static unsigned int all_heaps;	/* bits that every heap has; under ka_heaps_lock */

/* With no @bits, this brings a new set up to date. Until it is started, it has no caches. */
void ka_set_bypass_locked(struct ka_class_set *set, unsigned int bits, bool on)
{
	lockdep_assert_held(&set->heap->lock);
	WRITE_ONCE(set->bypass, on ? set->bypass | bits : set->bypass & ~bits);
	ka_cpus_bypass(set, set->bypass || set->heap->bypass || !ka_set_is_started(set));
}

/* For all of a heap's sets. */
void ka_bypass(struct ka_heap *heap, unsigned int bits, bool on)
{
	struct ka_class_set *set;
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	WRITE_ONCE(heap->bypass, on ? heap->bypass | bits : heap->bypass & ~bits);
	ka_for_each_set(set, heap)
		ka_set_bypass_locked(set, 0, true);
	spin_unlock_irqrestore(&heap->lock, flags);
}

/* Use the present setting, which another caller may have changed since the walk began. */
static bool update_heap(struct ka_heap *heap, void *arg)
{
	const unsigned int *bits = arg;

	lockdep_assert_held(&ka_heaps_lock);
	ka_bypass(heap, *bits, all_heaps & *bits);
	return false;
}

/* For all heaps, including those that are created later. */
void ka_bypass_all(unsigned int bits, bool on)
{
	unsigned long flags;

	spin_lock_irqsave(&ka_heaps_lock, flags);
	all_heaps = on ? all_heaps | bits : all_heaps & ~bits;
	spin_unlock_irqrestore(&ka_heaps_lock, flags);
	ka_registry_visit(update_heap, &bits);
}

/* For a new heap that is in the registry. */
void ka_bypass_init(struct ka_heap *heap)
{
	unsigned long flags;

	spin_lock_irqsave(&ka_heaps_lock, flags);
	ka_bypass(heap, all_heaps, true);
	spin_unlock_irqrestore(&ka_heaps_lock, flags);
}
