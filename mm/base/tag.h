/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Tags, which lead from a pointer to its heap and class with no lock and no table. Each pool
 * has one word in its pages' page->private:
 *
 *	class set's key ^ (node << 8 | order << 6 | class)
 *
 * Order and class together are the pool's shape. A cache holds the tag of its own node with a
 * shape of 0. So one XOR and one compare show whether a pointer is into a pool of this heap
 * on this node, and leave the shape. Other code's pages may hold anything in that word, so a
 * tag is never followed as a pointer.
 */
#ifndef KA_TAG_H
#define KA_TAG_H

#define KA_CLASS_BITS	6
#define KA_SHAPE_BITS	8
#define KA_ORDERS	(1 << (KA_SHAPE_BITS - KA_CLASS_BITS))
#define KA_SHAPES	(1 << KA_SHAPE_BITS)

/*
 * Added to the tag while any object of the pool waits for a grace period. Such
 * a tag matches no cache, so frees take the slow path, which looks at the pool's
 * record. No key has this bit, and free marks leave it out.
 */
#define KA_TAG_DEFERRED	BIT(BITS_PER_LONG - 3)

/* The usual largest pool: order 3 with 4 KiB pages. class.c doubles it for a few classes. */
#define KA_POOL_SHIFT	(PAGE_SHIFT > 15 ? PAGE_SHIFT : 15)

static_assert(KA_POOL_SHIFT <= 16, "ka_starts_object() needs pools of at most 128 KiB");

struct ka_shape {
	u32 pool_bits;		/* the bits that a pool's addresses share */
	u32 minus_reciprocal;	/* -(2^32 / size), rounded away from 0 */
};

extern struct ka_shape ka_shapes[KA_SHAPES];
/* For the fast path. No pointer passes in a class over KA_MAX_SLAB, which needs one more check. */
extern struct ka_shape ka_fast_shapes[KA_SHAPES];

/*
 * A pool's header sits just before its lowest slot, if there is room. It leads to the pool's
 * record with no lock. An overflow could overwrite it, so it is used only if @check is right.
 */
struct ka_pool_header {
	unsigned long check;
	unsigned long unused;	/* on 64 bits, a slot of KA_MIN_ALIGN bytes has its mark here */
	unsigned long keyed_pool;
};

/*
 * A slab page has its counters where a pool has its tag. On 32 bits they fill the word, with
 * the objects in use in one half or the other. There are never 32,768, so bits 15 and 31
 * together rule a slab out. The top bits of 100 also keep a tag from being a small number, or
 * a kernel address in the usual layouts.
 */
static inline unsigned long ka_make_key(void)
{
	return (unsigned long)ka_random() >> 3 | BIT(BITS_PER_LONG - 1) | BIT(15);
}

static inline unsigned int ka_shape(unsigned int cls, unsigned int order)
{
	return order << KA_CLASS_BITS | cls;
}

static inline size_t ka_shape_class(size_t shape)
{
	return shape % (1 << KA_CLASS_BITS);
}

static inline size_t ka_shape_order(size_t shape)
{
	return shape >> KA_CLASS_BITS;
}

/*
 * Objects are laid out from the pool's end, so one starts wherever the distance
 * to the end is a multiple of the size. Times the reciprocal, such a distance
 * leaves at most itself in the low 32 bits, and any other leaves 2^17 or more.
 */
static inline bool ka_starts_object(const void *ptr, const struct ka_shape *shape)
{
	u32 minus_distance = (unsigned long)ptr | shape->pool_bits;

	return minus_distance * shape->minus_reciprocal < 1 << 17;
}

/* What one word of a free object holds. In the size classes, that is the first word. */
static inline unsigned long ka_free_mark(const void *obj, unsigned long tag)
{
	return tag ^ (unsigned long)obj;
}

static __always_inline bool ka_is_marked_free(const void *obj, size_t mark, unsigned long tag)
{
	return *(const unsigned long *)(obj + mark) == ka_free_mark(obj, tag);
}

/* Does @ptr, which is in a pool of this shape and tag, start an object that is not free? */
static __always_inline bool ka_is_live(const void *ptr, const struct ka_shape *shape, size_t mark,
				       unsigned long tag)
{
	return likely(ka_starts_object(ptr, shape)) && likely(!ka_is_marked_free(ptr, mark, tag));
}

static __always_inline void ka_mark_free(void *obj, size_t mark, unsigned long tag)
{
	*(unsigned long *)(obj + mark) = ka_free_mark(obj, tag);
}

#endif
