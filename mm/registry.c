// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The list of all heaps. It changes under both locks, so either one can walk it. */
#include "internal.h"

DEFINE_MUTEX(ka_heaps_mutex);	/* for walkers that sleep */
DEFINE_SPINLOCK(ka_heaps_lock);	/* for those that cannot */
LIST_HEAD(ka_heaps);

static struct ka_ranges by_address;		/* under ka_heaps_lock */
static struct list_head *turn = &ka_heaps;	/* under the mutex */

/* Each heap in turn, round and round. */
struct ka_heap *ka_registry_next(void)
{
	turn = turn->next != &ka_heaps ? turn->next : ka_heaps.next;
	return list_entry(turn, struct ka_heap, link);
}

static struct ka_tree names;	/* under the mutex */

/* The second heap of a name, and each after it, gets a number that is never used again. */
static void give_label(struct ka_heap *heap)
{
	static unsigned long serial = 1;
	const size_t len = strlen(ka_label(heap->label, heap->name));
	void *key = ka_key_of(heap->name, strlen(heap->name));

	if (ka_tree_find(&names, key)) {
		snprintf(heap->label + len, sizeof(heap->label) - len, "#%lu", ++serial);
		return;
	}
	heap->name_key = (struct ka_extent){ .start = key, .size = 1 };
	ka_tree_insert(&names, &heap->name_key);
}

void ka_registry_add(struct ka_heap *heap)
{
	unsigned long flags;

	give_label(heap);
	spin_lock_irqsave(&ka_heaps_lock, flags);
	ka_watch(heap, ka_watch_everywhere, true);
	list_add_tail(&heap->link, &ka_heaps);
	heap->address.start = heap;
	ka_ranges_insert(&by_address, &heap->address);
	spin_unlock_irqrestore(&ka_heaps_lock, flags);
}

void ka_registry_remove(struct ka_heap *heap)
{
	unsigned long flags;

	if (heap->name_key.size)
		ka_tree_remove(&names, &heap->name_key);
	spin_lock_irqsave(&ka_heaps_lock, flags);
	if (turn == &heap->link)
		turn = turn->prev;
	list_del(&heap->link);
	ka_ranges_remove(&by_address, &heap->address);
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
