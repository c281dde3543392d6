// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Class sets. A set is some classes, with their bins and per-CPU caches. A heap has one set with
 * the 45 size classes, and one more for each of its object caches.
 *
 * A set is small until it is started, which allocates what grows with the number of nodes and
 * CPUs. A heap's list of sets only grows, and a set is freed only with its heap. So any context
 * can walk the list, with no lock.
 */
#include "core.h"

void ka_set_init(struct ka_class_set *set, struct ka_heap *heap, const struct ka_class *classes,
		 unsigned int nr_classes)
{
	set->key = ka_make_key();
	set->heap = heap;
	set->classes = classes;
	set->nr_classes = nr_classes;
	for (size_t i = 0; i < KA_SHARDS; i++)
		raw_spin_lock_init(&set->shards[i].lock);
	ka_cpus_bypass(set, true);
}

static void update_bypass(struct ka_class_set *set)
{
	unsigned long flags;

	spin_lock_irqsave(&set->heap->lock, flags);
	ka_set_bypass_locked(set, 0, true);
	spin_unlock_irqrestore(&set->heap->lock, flags);
}

/* Only one caller at a time may try this for a set. */
int ka_set_start(struct ka_class_set *set, gfp_t gfp)
{
	const size_t size = ka_nodes() * set->nr_classes * sizeof(*set->bins);
	struct ka_bin **bins = ka_record_alloc(size, NUMA_NO_NODE, gfp);

	if (!bins || ka_cpus_init(set, gfp)) {
		ka_record_free(bins);
		return -ENOMEM;
	}
	ka_cpus_drain_init(set);
	memset(bins, 0, size);
	/* Pairs with the acquire in ka_set_is_started(). */
	smp_store_release(&set->bins, bins);
	update_bypass(set);
	return 0;
}

/* Could a tag be of either set? On 32 bits, that is not rare among hundreds. */
static bool share_tags(const struct ka_class_set *a, const struct ka_class_set *b)
{
	return ka_tag_node(a, b->key) < 2UL << __fls(ka_nodes());
}

/* For an object cache's set. Returns false if it needs another key. */
bool ka_set_add(struct ka_class_set *set)
{
	struct ka_class_set *last = NULL, *other;

	lockdep_assert_held(&ka_heaps_mutex);
	ka_for_each_set(other, set->heap) {
		if (share_tags(set, other))
			return false;
		last = other;
	}
	/* Pairs with the acquire in ka_next_set(). */
	smp_store_release(&last->next, set);
	update_bypass(set);
	return true;
}

static void bin_free(struct ka_bin *bin, void *unused)
{
	ka_record_free(bin);
}

/* For a set that has no pools and no bundles, and that nothing can reach any more. */
void ka_set_exit(struct ka_class_set *set)
{
	if (!set->bins)
		return;
	ka_cpus_exit(set);
	ka_set_walk_bins(set, bin_free, NULL);
	ka_record_free(set->bins);
}
