// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The registry of all heaps, for the shrinker, CPU hotplug and the report. It changes under all
 * three of its locks, so any one is enough to walk it. It also gives each heap a unique label.
 */
#include "core.h"

DEFINE_MUTEX(ka_heaps_mutex);	/* for the report and its commands */
DEFINE_MUTEX(ka_drain_mutex);	/* for the shrinker and hotplug, which a report must not hold up */
DEFINE_SPINLOCK(ka_heaps_lock);	/* for walkers that cannot sleep */
LIST_HEAD(ka_heaps);

static struct ka_ranges by_address;		/* under ka_heaps_lock */
static struct ka_tree names;			/* under ka_heaps_mutex */
static struct list_head *turn = &ka_heaps;	/* under ka_drain_mutex */

/* The heap after the one that this returned last, wrapping round; NULL if there is none. */
struct ka_heap *ka_registry_next(void)
{
	lockdep_assert_held(&ka_drain_mutex);
	turn = turn->next != &ka_heaps ? turn->next : ka_heaps.next;
	return list_empty(&ka_heaps) ? NULL : list_entry(turn, struct ka_heap, link);
}

/* The second heap of a name, and each after it, gets a number that is never used again. */
static void give_label(struct ka_heap *heap)
{
	static unsigned long serial = 1;
	const size_t len = strlen(ka_label(heap->label, heap->name));
	void *key = ka_name_key(heap->name, strlen(heap->name));

	if (ka_tree_find(&names, key)) {
		snprintf(heap->label + len, sizeof(heap->label) - len, "#%lu", ++serial);
		return;
	}
	heap->by_name = (struct ka_extent){ .start = key, .size = 1 };
	ka_tree_insert(&names, &heap->by_name);
}

void ka_registry_add(struct ka_heap *heap)
{
	unsigned long flags;

	lockdep_assert_held(&ka_heaps_mutex);
	give_label(heap);
	mutex_lock(&ka_drain_mutex);
	spin_lock_irqsave(&ka_heaps_lock, flags);
	list_add_tail(&heap->link, &ka_heaps);
	heap->by_address.start = heap;
	ka_ranges_insert(&by_address, &heap->by_address);
	spin_unlock_irqrestore(&ka_heaps_lock, flags);
	mutex_unlock(&ka_drain_mutex);
}

void ka_registry_remove(struct ka_heap *heap)
{
	unsigned long flags;

	lockdep_assert_held(&ka_heaps_mutex);
	lockdep_assert_held(&ka_drain_mutex);
	if (heap->by_name.size)
		ka_tree_remove(&names, &heap->by_name);
	spin_lock_irqsave(&ka_heaps_lock, flags);
	if (turn == &heap->link)
		turn = turn->prev;
	list_del(&heap->link);
	ka_ranges_remove(&by_address, &heap->by_address);
	spin_unlock_irqrestore(&ka_heaps_lock, flags);
}

/*
 * Call @fn for each heap until it returns true, and say whether it did. This works
 * in any context. ka_heaps_lock is held for one call at a time, and the place in
 * the walk is only an address, so heaps may come and go meanwhile.
 */
bool ka_registry_visit(bool (*fn)(struct ka_heap *heap, void *arg), void *arg)
{
	unsigned long flags, next = ULONG_MAX;
	const struct ka_extent *extent;
	bool found = false;

	do {
		spin_lock_irqsave(&ka_heaps_lock, flags);
		extent = ka_ranges_floor(&by_address, (void *)next);
		if (extent) {
			next = (unsigned long)extent->start - 1;
			found = fn(extent->start, arg);
		}
		spin_unlock_irqrestore(&ka_heaps_lock, flags);
	} while (extent && !found);
	return found;
}
