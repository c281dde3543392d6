// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Pools: pages cut into objects of one class, counted from the end.
 *
 * A pool's record lives outside the pages. Slots that were never used go out in
 * the order of a shuffled table, from a random place in it, and slots that have
 * come back have a bit each. The pool belongs to the bin of the node that it
 * was asked for, and leaves it with its last object.
 */
#include "internal.h"

struct ka_pool {
	struct ka_extent extent;
	u16 nr_slots, nr_free;
	u16 nr_unused, cursor;	/* of the free slots, those still to come from the table */
	struct list_head link;	/* in bin->with_room[], if any slot is free */
	unsigned long returned[];
};

static struct ka_pool *pool_of(struct ka_extent *extent)
{
	return container_of(extent, struct ka_pool, extent);
}

static unsigned int pool_order(const struct ka_pool *pool)
{
	return __fls(pool->extent.size) - PAGE_SHIFT;
}

/* Pools are ranked by free slots: 1 to 3, 4 to 15, 16 to 63, and more. */
static unsigned int rank_of(unsigned int nr_free)
{
	return min_t(unsigned int, __fls(nr_free) / 2, KA_RANKS - 1);
}

static void pool_set_free(struct ka_bin *bin, struct ka_pool *pool, unsigned int nr_free)
{
	unsigned int was = pool->nr_free;

	pool->nr_free = nr_free;
	if (was && nr_free && rank_of(was) == rank_of(nr_free))
		return;
	if (was)
		list_del(&pool->link);
	if (nr_free)
		list_add(&pool->link, &bin->with_room[rank_of(nr_free)]);
}

static unsigned long pool_tag(const struct ka_bin *bin, const struct ka_pool *pool)
{
	return ka_node_tag(bin->heap, bin->node) ^ ka_shape(bin->cls, pool_order(pool));
}

/* Slots that were never handed out are marked too, so that freeing one is caught. */
static void pool_format(const struct ka_bin *bin, const struct ka_pool *pool)
{
	const struct ka_extent *extent = &pool->extent;
	const unsigned long tag = pool_tag(bin, pool);
	const size_t size = ka_class_size(bin->cls);
	void *obj = extent->start + extent->size;

	if (ka_sanitized())
		__ka_expose(extent->start, extent->size, extent->size);
#pragma GCC unroll 4
	for (size_t left = pool->nr_slots; left; left--)
		ka_take_in(obj -= size, tag);
	if (ka_sanitized())
		ka_poison(extent->start, extent->size);
	ka_pages_tag(extent->start, pool_order(pool), tag);
}

/* For a pool with every slot free. */
static void pool_join(struct ka_bin *bin, struct ka_pool *pool)
{
	memset(pool->returned, 0, BITS_TO_LONGS(pool->nr_slots) * sizeof(long));
	pool->nr_unused = pool->nr_slots;
	pool->cursor = ka_random_below(&bin->shuffle, pool->nr_slots);
	pool_set_free(bin, pool, pool->nr_slots);
	ka_tree_insert(&bin->pools, &pool->extent);
	bin->nr_pools++;
	bin->nr_slots += pool->nr_slots;
	bin->pool_bytes += pool->extent.size;
}

static void pool_leave(struct ka_bin *bin, struct ka_pool *pool)
{
	bin->taken -= pool->nr_slots - pool->nr_free;
	pool_set_free(bin, pool, 0);
	ka_tree_remove(&bin->pools, &pool->extent);
	bin->nr_pools--;
	bin->nr_slots -= pool->nr_slots;
	bin->pool_bytes -= pool->extent.size;
}

static struct ka_pool *pool_create_order(struct ka_bin *bin, unsigned int order, gfp_t gfp)
{
	const u32 bytes = PAGE_SIZE << order;
	const unsigned int nr = bytes / (u32)ka_class_size(bin->cls);
	struct ka_pool *pool;
	void *pages;

	/* Spares of other classes are not worth a new peak. */
	if (atomic_long_read(&bin->heap->footprint) + bytes > atomic_long_read(&bin->heap->peak))
		ka_spares_drop(bin->heap, bytes);
	if (!ka_charge(bin->heap, bytes, gfp))
		return NULL;
	pages = ka_pages_alloc(order, bin->node, gfp);
	if (!pages)
		goto uncharge;
	pool = ka_meta_alloc(sizeof(*pool) + BITS_TO_LONGS(nr) * sizeof(long), bin->node, gfp);
	if (!pool)
		goto free_pages;
	ka_leak_skip(pool, pool->extent.child, gfp);
	ka_note_peak(bin->heap);
	pool->extent.start = pages;
	pool->extent.size = bytes;
	pool->nr_slots = nr;
	pool->nr_free = 0;
	pool_format(bin, pool);
	trace_karena_pool_create(bin->heap->label, ka_class_size(bin->cls), bin->node, bytes);
	return pool;

free_pages:
	ka_pages_free(pages, order);
uncharge:
	ka_uncharge(bin->heap, bytes);
	return NULL;
}

/*
 * A bin's first pools are small, so that a lightly used class costs little. So
 * are all pools near the limit, where one class must not take what is left.
 */
static unsigned int preferred_order(const struct ka_bin *bin, size_t nr_pools)
{
	const struct ka_class *info = &ka_class_info[bin->cls];
	unsigned int order = min_t(size_t, info->min_order + nr_pools, info->max_order);
	const size_t limit = READ_ONCE(bin->heap->limit);

	while (limit && order > info->min_order &&
	       atomic_long_read(&bin->heap->footprint) + (16 * PAGE_SIZE << order) > limit)
		order--;
	return order;
}

static struct ka_pool *pool_create(struct ka_bin *bin, size_t nr_pools, gfp_t gfp)
{
	const unsigned int smallest = ka_class_info[bin->cls].min_order;
	const unsigned int order = preferred_order(bin, nr_pools);
	struct ka_extent *spare = ka_spare_get(bin->heap, bin, bin->node, 0, SIZE_MAX);
	struct ka_pool *pool = NULL;

	if (spare)
		return pool_of(spare);
	gfp &= ~__GFP_NOFAIL;
	if (order > smallest)
		pool = pool_create_order(bin, order, gfp & ~(__GFP_RECLAIM | __GFP_HIGH));
	return pool ?: pool_create_order(bin, smallest, gfp);
}

void ka_pool_destroy(struct ka_bin *bin, struct ka_extent *extent)
{
	struct ka_pool *pool = pool_of(extent);

	trace_karena_pool_release(bin->heap->label, ka_class_size(bin->cls), bin->node,
				  extent->size);
	if (ka_sanitized())
		__ka_expose(extent->start, extent->size, extent->size);
	ka_pages_tag(extent->start, pool_order(pool), 0);
	ka_pages_free(extent->start, pool_order(pool));
	ka_uncharge(bin->heap, extent->size);
	ka_meta_free(pool);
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

static void take_unused(struct ka_pool *pool, void *slot0, const u16 *table, void **objs, size_t n)
{
	pool->nr_unused -= n;
	while (n) {
		const size_t run = min_t(size_t, n, pool->nr_slots - pool->cursor);
		const u16 *offsets = table + pool->cursor;

#pragma GCC unroll 4
		for (size_t i = 0; i < run; i++)
			objs[i] = slot0 - offsets[i];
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
	const size_t size = ka_class_size(bin->cls);
	void *slot0 = pool->extent.start + pool->extent.size - size;

	take_returned(pool, slot0, size, objs, returned);
	take_unused(pool, slot0, ka_class_info[bin->cls].shuffled[pool_order(pool)],
		    objs + returned, n - returned);
	bin->taken += n;
	pool_set_free(bin, pool, pool->nr_free - n);
	return n;
}

static unsigned int take_from_fullest(struct ka_bin *bin, void **objs, unsigned int want)
{
	unsigned int have = 0, rank = 0;

	while (have < want && rank < KA_RANKS) {
		struct list_head *list = &bin->with_room[rank];

		if (list_empty(list))
			rank++;
		else
			have += pool_take(bin, list_first_entry(list, struct ka_pool, link),
					  objs + have, want - have);
	}
	return have;
}

/* Take up to @n objects. A pool is made only if that would otherwise be none. */
unsigned int ka_pools_take(struct ka_bin *bin, void **objs, unsigned int n, gfp_t gfp)
{
	struct ka_pool *pool;
	unsigned long flags;
	unsigned int have;
	size_t nr_pools;

	spin_lock_irqsave(&bin->lock, flags);
	have = take_from_fullest(bin, objs, n);
	nr_pools = bin->nr_pools;
	spin_unlock_irqrestore(&bin->lock, flags);
	if (have)
		return have;

	pool = pool_create(bin, nr_pools, gfp);
	if (!pool)
		return 0;

	spin_lock_irqsave(&bin->lock, flags);
	pool_join(bin, pool);
	have = pool_take(bin, pool, objs, n);
	spin_unlock_irqrestore(&bin->lock, flags);
	return have;
}

/* Put back objects for as long as they are this pool's, and not already in it. */
static void *const *pool_put(struct ka_bin *bin, struct ka_pool *pool,
			     void *const *objs, void *const *end)
{
	const u64 reciprocal = -ka_shapes[ka_shape(bin->cls, pool_order(pool))].minus_reciprocal;
	const size_t bytes = pool->extent.size;
	const unsigned long last = (unsigned long)pool->extent.start + bytes - 1;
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

void ka_pools_put(struct ka_bin *bin, void *const *objs, unsigned int n)
{
	void *const *const end = objs + n;
	struct ka_extent *emptied = NULL;
	const void *twice = NULL;
	unsigned long flags;

	spin_lock_irqsave(&bin->lock, flags);
	while (objs != end) {
		struct ka_extent *extent = ka_tree_find(&bin->pools, *objs);
		void *const *next = extent ? pool_put(bin, pool_of(extent), objs, end) : objs;

		if (unlikely(next == objs)) {
			twice = *next++;
		} else if (pool_of(extent)->nr_free == pool_of(extent)->nr_slots) {
			pool_leave(bin, pool_of(extent));
			extent->child[0] = emptied;
			emptied = extent;
		}
		objs = next;
	}
	spin_unlock_irqrestore(&bin->lock, flags);

	while (emptied) {
		struct ka_extent *extent = emptied;

		emptied = extent->child[0];
		ka_spare_put(bin->heap, extent, bin, bin->node);
	}
	if (twice)
		__ka_report(KA_MISUSE_DOUBLE_FREE, "heap \"%s\": %p was freed twice some time ago",
			    bin->heap->name, twice);
}

/* Take out any pool, live objects and all. */
static struct ka_pool *pool_evict(struct ka_bin *bin)
{
	struct ka_extent *extent;
	unsigned long flags;

	cond_resched();
	spin_lock_irqsave(&bin->lock, flags);
	extent = bin->pools.root;
	if (extent)
		pool_leave(bin, pool_of(extent));
	spin_unlock_irqrestore(&bin->lock, flags);
	return extent ? pool_of(extent) : NULL;
}

static void tell_leak_checker(const struct ka_bin *bin, const struct ka_pool *pool,
			      void (*tell)(const void *obj))
{
	const void *obj = pool->extent.start + pool->extent.size;

	for (size_t left = pool->nr_slots; KA_LEAK_CHECKED && left; left--) {
		obj -= ka_class_size(bin->cls);
		if (ka_peek(obj) != ka_free_mark(obj, pool_tag(bin, pool)))
			tell(obj);
	}
}

void ka_pools_free_all(struct ka_bin *bin, void *unused)
{
	struct ka_pool *pool;

	while ((pool = pool_evict(bin))) {
		tell_leak_checker(bin, pool, ka_leak_forget);
		ka_pool_destroy(bin, &pool->extent);
	}
}

/* Somebody may still use a leaked object, so its pages stay allocated. */
void ka_pools_abandon(struct ka_bin *bin)
{
	struct ka_pool *pool;

	while ((pool = pool_evict(bin))) {
		tell_leak_checker(bin, pool, ka_leak_excuse);
		ka_pages_tag(pool->extent.start, pool_order(pool), 0);
		ka_meta_free(pool);
	}
}
