// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A bin's pools: taking objects out of them, and putting objects back. All of it is under the
 * bin's lock, and usually for a bundle's worth of objects at a time.
 *
 * Objects are taken from the fullest pools, so that the emptier ones can drain. Slots that were
 * never used go out in the order of a shuffled table, from a random place in it. Slots that come
 * back have a bit each. A pool whose last object comes back leaves the bin, and becomes a spare.
 */
#include "pool.h"

/* Pools are ranked by free slots: 1 to 3, 4 to 15, 16 to 63, more, and none. */
static unsigned int rank_of(unsigned int nr_free)
{
	return nr_free ? min_t(unsigned int, __fls(nr_free) / 2, KA_RANKS - 1) : KA_RANKS;
}

static void pool_set_free(struct ka_bin *bin, struct ka_pool *pool, unsigned int nr_free)
{
	lockdep_assert_held(&bin->lock);
	if (rank_of(nr_free) != rank_of(pool->nr_free))
		list_move(&pool->link, &bin->by_rank[rank_of(nr_free)]);
	pool->nr_free = nr_free;
}

/* For a pool with every slot free. */
static void pool_link(struct ka_bin *bin, struct ka_pool *pool)
{
	lockdep_assert_held(&bin->lock);
	memset(pool->returned, 0, ka_pool_bitmaps(bin->class, pool->nr_slots));
	pool->nr_free = pool->nr_slots;
	pool->nr_unused = pool->nr_slots;
	pool->cursor = ka_random_below(&bin->random_state, pool->nr_slots);
	list_add(&pool->link, &bin->by_rank[rank_of(pool->nr_free)]);
	ka_tree_insert(&bin->pools, &pool->extent);
	WRITE_ONCE(bin->nr_pools, bin->nr_pools + 1);
	bin->nr_slots += pool->nr_slots;
	bin->pool_bytes += pool->extent.size;
	ka_set_put(bin->set);
}

static void pool_unlink(struct ka_bin *bin, struct ka_pool *pool)
{
	lockdep_assert_held(&bin->lock);
	ka_set_get(bin->set);
	bin->taken -= pool->nr_slots - pool->nr_free;
	list_del(&pool->link);
	ka_tree_remove(&bin->pools, &pool->extent);
	WRITE_ONCE(bin->nr_pools, bin->nr_pools - 1);
	bin->nr_slots -= pool->nr_slots;
	bin->pool_bytes -= pool->extent.size;
}

/*
 * A bin's first pools are small, so that a lightly used class costs little. So
 * are the last pools before the limit.
 */
static unsigned int preferred_order(const struct ka_bin *bin, size_t nr_pools)
{
	const struct ka_class *info = bin->class;
	unsigned int order = min_t(size_t, info->min_order + nr_pools, info->max_order);
	const size_t limit = READ_ONCE(bin->heap->limit);

	while (limit && order > info->min_order &&
	       atomic_long_read(&bin->heap->footprint) + (2 * PAGE_SIZE << order) > limit)
		order--;
	return order;
}

/* Free spares of other classes rather than raise the peak footprint. */
static struct ka_pool *pool_new(struct ka_bin *bin, unsigned int order, size_t ceiling, gfp_t gfp)
{
	const size_t cost = ka_pool_cost(bin, order);
	struct ka_heap *heap = bin->heap;

	if (atomic_long_read(&heap->footprint) + cost > (size_t)atomic_long_read(&heap->peak))
		ka_spares_drop(heap, cost);
	return ka_pool_create(bin, order, ceiling, gfp);
}

/* A retired, spare or new pool, for a bin whose @nr_pools are full. */
static struct ka_pool *pool_get(struct ka_bin *bin, size_t nr_pools, gfp_t gfp)
{
	const unsigned int smallest = bin->class->min_order;
	const unsigned int order = preferred_order(bin, nr_pools);
	const size_t ceiling = ka_pool_ceiling(bin->heap, ka_pool_bytes(bin, order), !nr_pools);
	struct ka_pool *pool = bin->class->typesafe ? ka_pool_revive(bin) : NULL;
	struct ka_extent *spare;

	if (pool || !ceiling)
		return pool;
	spare = ka_spare_get(bin->heap, bin, bin->node, 0, SIZE_MAX);
	if (spare)
		return ka_pool_of(spare);
	/* A high order is only worth having if it needs no reclaim and no reserves. */
	if (order > smallest)
		pool = pool_new(bin, order, ceiling, gfp & ~(__GFP_RECLAIM | __GFP_HIGH));
	return pool ?: pool_new(bin, smallest, ceiling, gfp);
}

static void take_returned(struct ka_pool *pool, void *slot0, size_t size, void **objs, size_t n)
{
	void **const end = objs + n;

	for (unsigned long *word = pool->returned; objs != end; word++) {
		unsigned long bits = *word;

		for (; bits && objs != end; bits &= bits - 1)
			*objs++ = slot0 - __ffs(bits) * size;
		*word = bits;
		slot0 -= BITS_PER_LONG * size;
	}
}

static void take_unused(struct ka_pool *pool, u64 *slot0, const s16 *table, void **objs, size_t n)
{
	pool->nr_unused -= n;
	while (n) {
		const size_t run = min_t(size_t, n, pool->nr_slots - pool->cursor);
		const s16 *offsets = table + pool->cursor;

#pragma GCC unroll 4
		for (size_t i = 0; i < run; i++)
			objs[i] = slot0 + offsets[i];
		pool->cursor = pool->cursor + run == pool->nr_slots ? 0 : pool->cursor + run;
		objs += run;
		n -= run;
	}
}

static unsigned int pool_take(struct ka_bin *bin, struct ka_pool *pool, void **objs,
			      unsigned int want)
{
	const unsigned int n = min_t(unsigned int, want, pool->nr_free);
	const unsigned int returned = min_t(unsigned int, n, pool->nr_free - pool->nr_unused);
	const size_t size = bin->class->size;
	void *slot0 = pool->extent.start + pool->extent.size - size;

	take_returned(pool, slot0, size, objs, returned);
	take_unused(pool, slot0, bin->class->orders[ka_pool_order(pool)].shuffled,
		    objs + returned, n - returned);
	bin->taken += n;
	pool_set_free(bin, pool, pool->nr_free - n);
	return n;
}

static unsigned int take_from_fullest(struct ka_bin *bin, void **objs, unsigned int want)
{
	unsigned int have = 0, rank = 0;

	while (have < want && rank < KA_RANKS) {
		struct list_head *list = &bin->by_rank[rank];

		if (list_empty(list))
			rank++;
		else
			have += pool_take(bin, list_first_entry(list, struct ka_pool, link),
					  objs + have, want - have);
	}
	return have;
}

/* Take up to @n objects, and return how many. A pool is added only if no slot is free. */
unsigned int ka_pools_take(struct ka_bin *bin, void **objs, unsigned int n, gfp_t gfp)
{
	struct ka_pool *pool;
	unsigned long flags;
	unsigned int have;
	size_t nr_pools;

	raw_spin_lock_irqsave(&bin->lock, flags);
	have = take_from_fullest(bin, objs, n);
	nr_pools = bin->nr_pools;
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	if (have)
		return have;

	pool = pool_get(bin, nr_pools, gfp);
	if (!pool)
		return 0;

	raw_spin_lock_irqsave(&bin->lock, flags);
	pool_link(bin, pool);
	have = pool_take(bin, pool, objs, n);
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	return have;
}

/* Put back objects for as long as they are this pool's, and not already in it. */
static void *const *pool_put(struct ka_bin *bin, struct ka_pool *pool,
			     void *const *objs, void *const *end)
{
	const struct ka_shape *shape = &bin->class->orders[ka_pool_order(pool)].shape;
	const u64 reciprocal = -shape->minus_reciprocal;
	const size_t bytes = pool->nr_slots * bin->class->size;
	const unsigned long last = (unsigned long)pool->extent.start + pool->extent.size - 1;
	void *const *at = objs;

	do {
		size_t distance = last - (unsigned long)*at;

		if (distance >= bytes ||
		    unlikely(__test_and_set_bit(distance * reciprocal >> 32, pool->returned)))
			break;
	} while (++at != end);

	bin->taken -= at - objs;
	pool_set_free(bin, pool, pool->nr_free + (at - objs));
	return at;
}

/* Userspace has no grace periods, so there a type-safe cache keeps its pools to the end. */
static bool may_leave(const struct ka_bin *bin)
{
	return KA_HAS_RCU || !bin->class->typesafe;
}

/* An object that is in its pool already was freed twice, after its free mark was overwritten. */
void ka_pools_put(struct ka_bin *bin, void *const *objs, unsigned int n)
{
	void *const *const end = objs + n;
	struct ka_extent *emptied = NULL;
	const void *twice = NULL;
	unsigned long flags;

	raw_spin_lock_irqsave(&bin->lock, flags);
	while (objs != end) {
		struct ka_extent *extent = ka_tree_find(&bin->pools, *objs);
		struct ka_pool *pool = extent ? ka_pool_of(extent) : NULL;
		void *const *next = pool ? pool_put(bin, pool, objs, end) : objs;

		if (unlikely(next == objs)) {
			twice = *next++;
		} else if (pool->nr_free == pool->nr_slots && may_leave(bin)) {
			pool_unlink(bin, pool);
			extent->child[0] = emptied;
			emptied = extent;
		}
		objs = next;
	}
	raw_spin_unlock_irqrestore(&bin->lock, flags);

	while (emptied) {
		struct ka_extent *extent = emptied;

		emptied = extent->child[0];
		if (bin->class->typesafe)
			ka_pool_retire(bin, ka_pool_of(extent));
		else
			ka_spare_put(bin->heap, extent, bin, bin->node);
	}
	if (twice)
		ka_warn_misuse(KA_MISUSE_DOUBLE_FREE, "heap \"%s\": %p was freed twice earlier",
			       bin->heap->name, twice);
}

/* The record of the pool that live object @ptr is in. */
struct ka_pool *ka_pool_search(struct ka_bin *bin, const void *ptr)
{
	struct ka_extent *extent;
	unsigned long flags;

	raw_spin_lock_irqsave(&bin->lock, flags);
	extent = ka_tree_find(&bin->pools, ptr);
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	return ka_pool_of(extent);
}

/* Destroy a pool whose only object is being freed, and write nothing to its pages. */
void ka_pool_discard(struct ka_bin *bin, struct ka_pool *pool)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&bin->lock, flags);
	pool_unlink(bin, pool);
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	ka_pool_destroy(bin, pool);
}

/* Are over half of the bin's slots free? Then a few cached objects may be pinning its pools. */
bool ka_pools_are_sparse(struct ka_bin *bin)
{
	unsigned long flags;
	bool sparse;

	raw_spin_lock_irqsave(&bin->lock, flags);
	sparse = bin->nr_pools > 2 && bin->nr_slots / 2 > bin->taken;
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	return sparse;
}

/* Check the first pool of @list and make it the last. Returns it, only to be compared. */
static const void *check_first(struct ka_bin *bin, struct list_head *list, unsigned int *kfrees)
{
	struct ka_pool *pool;
	unsigned long flags;

	raw_spin_lock_irqsave(&bin->lock, flags);
	pool = list_first_entry_or_null(list, struct ka_pool, link);
	if (pool) {
		list_move_tail(&pool->link, list);
		*kfrees += ka_pages_count_kfrees(pool->extent.start, pool->extent.size);
	}
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	return pool;
}

/* Report stray kfree() calls. A list is done when its first pool comes round again. May sleep. */
void ka_pools_check_kfrees(struct ka_bin *bin, void *unused)
{
	unsigned int kfrees = 0;

	for (size_t rank = 0; rank < ARRAY_SIZE(bin->by_rank); rank++) {
		const void *first = check_first(bin, &bin->by_rank[rank], &kfrees);
		size_t most = first ? READ_ONCE(bin->nr_pools) : 0;

		while (most-- && check_first(bin, &bin->by_rank[rank], &kfrees) != first)
			cond_resched();
	}
	ka_warn_kfrees(bin->heap->name, kfrees);
}

/* Unlink any one pool, even if it has live objects. */
static struct ka_pool *pool_evict(struct ka_bin *bin)
{
	struct ka_extent *extent;
	unsigned long flags;

	cond_resched();
	raw_spin_lock_irqsave(&bin->lock, flags);
	extent = bin->pools.root;
	if (extent)
		pool_unlink(bin, ka_pool_of(extent));
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	return extent ? ka_pool_of(extent) : NULL;
}

/* Call @tell for each live object. */
static void tell_kmemleak(const struct ka_bin *bin, const struct ka_pool *pool,
			  void (*tell)(const void *obj))
{
	const void *obj = pool->extent.start + pool->extent.size;

	for (size_t left = pool->nr_slots; KA_HAS_KMEMLEAK && left; left--) {
		obj -= bin->class->size;
		if (ka_read_nocheck(obj + bin->class->mark) !=
		    ka_free_mark(obj, ka_pool_tag(bin, pool)))
			tell(obj);
	}
}

void ka_pools_free_all(struct ka_bin *bin, void *unused)
{
	struct ka_pool *pool;

	if (bin->class->typesafe && READ_ONCE(bin->nr_pools))
		ka_wait_for_readers();
	while ((pool = pool_evict(bin))) {
		tell_kmemleak(bin, pool, ka_kmemleak_free);
		ka_pool_destroy(bin, pool);
	}
}

/* Somebody may still use a leaked object, so its pages stay allocated. */
void ka_pools_abandon(struct ka_bin *bin, void *unused)
{
	struct ka_pool *pool;

	while ((pool = pool_evict(bin))) {
		if (pool->nr_free == pool->nr_slots) {
			ka_pool_destroy(bin, pool);
			continue;
		}
		tell_kmemleak(bin, pool, ka_kmemleak_not_leak);
		ka_pages_tag(pool->extent.start, pool->extent.size, 0);
		ka_record_free(pool);
		ka_set_put(bin->set);
	}
}
