// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The list of all heaps. It changes under both locks, so either one can walk it. */
#include "internal.h"

DEFINE_MUTEX(ka_heaps_mutex);	/* for walkers that sleep */
DEFINE_SPINLOCK(ka_heaps_lock);	/* for those that cannot */
LIST_HEAD(ka_heaps);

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
	spin_lock(&heap->lock);
	ka_watch_locked(heap, ka_watch_everywhere, true);
	spin_unlock(&heap->lock);
	list_add_tail(&heap->link, &ka_heaps);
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
	spin_unlock_irqrestore(&ka_heaps_lock, flags);
}

/* Name the heap, other than @not, that @ptr came from. */
bool ka_registry_owner(const struct ka_heap *not, const void *ptr, char name[KA_NAME_MAX + 1])
{
	unsigned long flags, tag;
	struct ka_heap *heap;
	bool found = false;

	spin_lock_irqsave(&ka_heaps_lock, flags);
	list_for_each_entry(heap, &ka_heaps, link) {
		found = heap != not && (ka_in_pool(heap, ptr, &tag) || ka_block_size(heap, ptr));
		if (found) {
			memcpy(name, heap->name, sizeof(heap->name));
			break;
		}
	}
	spin_unlock_irqrestore(&ka_heaps_lock, flags);
	return found;
}
