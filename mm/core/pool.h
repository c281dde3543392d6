/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A pool is a run of pages cut into slots of one class, counted from the end.
 * Its record lives outside the pages. pool_pages.c makes and destroys pools,
 * and pool.c keeps them in bins and moves objects in and out.
 */
#ifndef KA_POOL_H
#define KA_POOL_H

#include "core.h"

#pragma GCC visibility push(hidden)

struct ka_pool {
	struct ka_extent extent;
	u16 nr_slots, nr_free;
	u16 nr_unused;		/* free slots that have never been handed out */
	u16 cursor;		/* the next of those, in the class's shuffled table */
	struct list_head link;	/* in bin->by_rank[], or among its retired pools */
	/* A bit for each slot that was freed to the pool. ka_pool_deferred() follows it. */
	unsigned long returned[];
};

static_assert(sizeof(struct ka_pool) <= KA_POOL_RECORD);

static inline struct ka_pool *ka_pool_of(struct ka_extent *extent)
{
	return container_of(extent, struct ka_pool, extent);
}

/* A bit for each slot whose object waits for a grace period. It changes atomically, unlocked. */
static inline unsigned long *ka_pool_deferred(struct ka_pool *pool)
{
	return pool->returned + BITS_TO_LONGS(pool->nr_slots);
}

/* The order that its pages were allocated with. Less than half is ever trimmed off. */
static inline unsigned int ka_pool_order(const struct ka_pool *pool)
{
	return __fls(pool->extent.size - 1) + 1 - PAGE_SHIFT;
}

static inline unsigned long ka_pool_tag(const struct ka_bin *bin, const struct ka_pool *pool)
{
	return ka_node_tag(bin->set, bin->node) ^ ka_shape(bin->cls, ka_pool_order(pool));
}

/* The slot that @ptr is in, in a pool of this shape. */
static inline unsigned int ka_slot_of(const void *ptr, const struct ka_shape *shape)
{
	const u32 before_last_byte = ~((unsigned long)ptr | shape->pool_bits);

	return (u64)before_last_byte * -shape->minus_reciprocal >> 32;
}

static inline unsigned int ka_object_slot(const struct ka_object *obj)
{
	return ka_slot_of(obj->ptr, &ka_tag_geometry(obj->set, obj->tag)->shape);
}

static inline bool ka_slot_is_deferred(struct ka_pool *pool, unsigned int slot)
{
	return READ_ONCE(ka_pool_deferred(pool)[slot / BITS_PER_LONG]) >> slot % BITS_PER_LONG & 1;
}

static inline struct ka_pool_header *ka_header_of(const void *ptr, const struct ka_geometry *g)
{
	const unsigned long last = (unsigned long)ptr | ~g->shape.pool_bits;

	return g->header ? (void *)last - g->header : NULL;
}

static inline unsigned long ka_header_check(const struct ka_pool_header *header,
					    unsigned long keyed_pool)
{
	return (keyed_pool + (unsigned long)header) * (unsigned long)(ka_secret[0] | 1);
}

/* The record of the pool that live object @ptr is in, or NULL if that has no valid header. */
static __always_inline struct ka_pool *ka_pool_from_header(const struct ka_class_set *set,
							   const void *ptr,
							   const struct ka_geometry *g)
{
	const struct ka_pool_header *header = ka_header_of(ptr, g);
	unsigned long keyed_pool;

	if (!header)
		return NULL;
	keyed_pool = ka_read_nocheck(&header->keyed_pool);
	if (ka_read_nocheck(&header->check) != ka_header_check(header, keyed_pool))
		return NULL;
	return (struct ka_pool *)(keyed_pool ^ set->key);
}

struct ka_pool *ka_pool_search(struct ka_bin *bin, const void *ptr);

/* The record of a live object's pool. */
static __always_inline struct ka_pool *ka_pool_find(const struct ka_object *obj)
{
	return ka_pool_from_header(obj->set, obj->ptr, ka_tag_geometry(obj->set, obj->tag)) ?:
	       ka_pool_search(obj->bin, obj->ptr);
}

void ka_pool_destroy(struct ka_bin *bin, struct ka_pool *pool);
void ka_pool_discard(struct ka_bin *bin, struct ka_pool *pool);
size_t ka_pool_bytes(const struct ka_bin *bin, unsigned int order);
size_t ka_pool_cost(const struct ka_bin *bin, unsigned int order);
struct ka_pool *ka_pool_create(struct ka_bin *bin, unsigned int order, size_t ceiling, gfp_t gfp);

#pragma GCC visibility pop

#endif
