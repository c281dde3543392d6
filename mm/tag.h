/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What a pool's pages say about it. The tag is one word:
 *
 *	heap's key ^ (node << 8 | order << 6 | class)
 *
 * Order and class together are the pool's shape. A cache holds the tag of its
 * own node with a shape of 0, so one XOR and one compare tell a local object
 * of this heap from everything else. A tag is never followed as a pointer.
 */
#ifndef KA_TAG_H
#define KA_TAG_H

#define KA_CLASS_BITS	6
#define KA_SHAPE_BITS	8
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
/* The same, but with no object in a class over KA_MAX_SLAB, whose frees need one more check. */
extern struct ka_shape ka_hit_shapes[KA_SHAPES];

static inline unsigned int ka_shape(unsigned int cls, unsigned int order)
{
	return order << KA_CLASS_BITS | cls;
}

static inline size_t ka_shape_class(size_t shape)
{
	return shape % (1 << KA_CLASS_BITS);
}

static inline unsigned int ka_shape_order(size_t shape)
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

/* What the first word of a free object holds. */
static inline unsigned long ka_free_mark(const void *obj, unsigned long tag)
{
	return tag ^ (unsigned long)obj;
}

/* The checks of a hit, for a pointer into a pool of this shape and tag. */
static __always_inline bool ka_is_live(const void *ptr, const struct ka_shape *shape,
				       unsigned long tag)
{
	return likely(ka_starts_object(ptr, shape)) &&
	       likely(*(const unsigned long *)ptr != ka_free_mark(ptr, tag));
}

/* The door into a pool's care. */
static __always_inline void ka_take_in(void *obj, unsigned long tag)
{
	*(unsigned long *)obj = ka_free_mark(obj, tag);
}

#endif
