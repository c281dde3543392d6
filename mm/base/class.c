// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The layout of pools: which orders a class has, how many slots are in each, and the constants for
 * checking a pointer. It depends on the page size and on random numbers. So it is worked out at
 * load for the size classes of <karena/internal/class.h>, and at creation for an object cache.
 */
#include "base.h"

/* A pool with more objects is only more likely to be pinned by one of them. */
#define POOL_OBJECTS	512

struct ka_class_tables __ka_classes __ro_after_init;
EXPORT_SYMBOL_KARENA(__ka_classes);

struct ka_class ka_class_info[KA_CLASSES] __ro_after_init;
struct ka_shape ka_shapes[KA_SHAPES] __ro_after_init;
struct ka_shape ka_fast_shapes[KA_SHAPES] __ro_after_init;
u64 ka_secret[2] __ro_after_init;

void *const ka_no_bundle[2] __aligned(KA_BUNDLE_SIZE) = { NULL, KA_BUNDLE_END };

/* More than the slots of every shape, added up, for any page size. */
static s16 shuffled[16384] __ro_after_init;

/* Fill @out with the places of @nr slots, in random order. */
static void shuffle(s16 *out, unsigned int nr, size_t size, u64 *state)
{
	for (unsigned int i = 0; i < nr; i++) {
		unsigned int place = ka_random_below(state, i + 1);

		out[i] = out[place];
		out[place] = -(int)(i * size / sizeof(u64));
	}
}

/*
 * In Linux 6.1 and 6.12, ksize() takes the first byte of a compound page of over
 * KA_MAX_SLAB bytes for an object of that size. A stray krealloc() or
 * kfree_sensitive() would then write over a whole pool. So no object starts
 * there unless it is the only one. The gap also holds the pool's header.
 */
static unsigned int slots_in(u32 bytes, u32 size)
{
	if (size <= bytes / 32 ||
	    (KA_GUARDS_FIRST_BYTE && bytes > KA_MAX_SLAB && size <= KA_MAX_SLAB))
		bytes -= KA_POOL_GAP;
	return bytes / size;
}

/*
 * The header must be in the lowest slot's page, since those before it may be trimmed off. It must
 * not overwrite the free mark of a place in the gap that could pass for a slot.
 */
static u32 header_offset(const struct ka_class *class, u32 bytes, u32 slot_bytes)
{
	const u32 size = sizeof(struct ka_pool_header);

	for (u32 below = class->size; below <= bytes - slot_bytes; below += class->size) {
		if (below - class->mark > size)
			break;
		if (below - class->mark != size - offsetof(struct ka_pool_header, unused))
			return 0;
	}
	return -slot_bytes % PAGE_SIZE >= size ? slot_bytes + size - 1 : 0;
}

/* Should a class of this @size also have pools of twice @bytes? */
static bool has_larger_pool(u32 bytes, u32 size)
{
	if (size > KA_MAX_SLAB)
		return false;
	/* With large pages, go one order further if over an eighth is wasted and untrimmable. */
	if (bytes >= 1U << KA_POOL_SHIFT)
		return bytes == 1U << KA_POOL_SHIFT && bytes % size % PAGE_SIZE > bytes / 8;
	/* Stay at two pages if the gap of slots_in() would cost over an eighth. */
	if (KA_GUARDS_FIRST_BYTE && is_power_of_2(size) && size > (1U << KA_POOL_SHIFT) / 8)
		return bytes < KA_MAX_SLAB;
	return 2 * bytes <= POOL_OBJECTS * size;
}

static unsigned int min_order_for(size_t size)
{
	unsigned int order = KA_SMALLEST_ORDER;

	while (PAGE_SIZE << order < size)
		order++;
	return order;
}

/* Fill in the rest of a class that has its size, mark and orders. Returns its number of slots. */
static size_t lay_out(struct ka_class *class)
{
	const u32 size = class->size;
	size_t total = 0;

	class->bundle = min_t(size_t, CONFIG_KARENA_BUNDLE_KIB * 1024 / size, KA_BUNDLE_MAX);
	class->recycler = clamp(CONFIG_KARENA_RECYCLER_KIB * 1024U / (class->bundle * size), 1U,
				KA_RECYCLER_MAX + 0U);
	for (unsigned int order = class->min_order; order <= class->max_order; order++) {
		const u32 bytes = PAGE_SIZE << order, slots = slots_in(bytes, size);

		class->orders[order] = (struct ka_geometry){
			.shape.pool_bits = -bytes,
			.shape.minus_reciprocal = -(UINT_MAX / size + 1),
			.header = header_offset(class, bytes, slots * size),
			.slots = slots,
		};
		total += slots;
	}
	return total;
}

/* Give each order its part of @table, and return the end of the last. */
s16 *ka_class_shuffle(struct ka_class *class, s16 *table)
{
	u64 state = ka_random();

	for (struct ka_geometry *g = class->orders; g != class->orders + KA_ORDERS; g++) {
		g->shuffled = table;
		shuffle(table, g->slots, class->size, &state);
		table += g->slots;
	}
	return table;
}

/* What each object costs in pools of this order, with their records, in 1/256 bytes. */
static u32 cost_each(const struct ka_class *class, unsigned int order)
{
	const u32 slots = slots_in(PAGE_SIZE << order, class->size);
	const u32 record = ka_block_record_cost(KA_POOL_RECORD + ka_pool_bitmaps(class, slots));

	return ((PAGE_SIZE << order) + record) * 256 / slots;
}

/* The order that wastes least. A larger one must save over half a percent. */
static unsigned int best_order(const struct ka_class *class)
{
	unsigned int best = class->min_order;

	for (unsigned int order = best + 1; PAGE_SHIFT + order <= KA_POOL_SHIFT; order++)
		if (cost_each(class, order) < cost_each(class, best) - cost_each(class, best) / 200)
			best = order;
	return best;
}

/* Describe an object cache. Returns the length of the table that ka_class_shuffle() needs. */
size_t ka_class_plan(struct ka_class *class, size_t size, const struct ka_cache_opts *opts)
{
	const size_t align = max_t(size_t, opts->align, sizeof(u64));
	const size_t mark = opts->ctor || opts->typesafe_by_rcu ? ALIGN(size, sizeof(u64)) : 0;
	const size_t red_zone = ka_sanitized() ? KA_MIN_ALIGN : 0;

	*class = (struct ka_class){
		.size = ALIGN(max(size, mark + sizeof(long)) + red_zone, align),
		.usable = size, .align = align, .mark = mark,
		.typesafe = opts->typesafe_by_rcu, .ctor = opts->ctor,
	};
	if (class->size > KA_MAX_POOLED)
		return 0;
	class->min_order = min_order_for(class->size);
	class->max_order = best_order(class);
	return lay_out(class);
}

static void size_class_init(unsigned int cls)
{
	static const struct ka_shape no_starts = { .pool_bits = UINT_MAX, .minus_reciprocal = 1 };
	struct ka_class *class = &ka_class_info[cls];
	const u32 size = __ka_class_size(cls);

	__ka_classes.size[cls] = size;
	*class = (struct ka_class){
		.size = size, .usable = size, .alone = size > KA_MAX_SLAB,
		.min_order = min_order_for(size), .max_order = min_order_for(size),
	};
	while (has_larger_pool(PAGE_SIZE << class->max_order, size))
		class->max_order++;
	lay_out(class);
	for (unsigned int order = class->min_order; order <= class->max_order; order++) {
		const unsigned int shape = ka_shape(cls, order);

		ka_shapes[shape] = class->orders[order].shape;
		ka_fast_shapes[shape] = class->alone ? no_starts : ka_shapes[shape];
	}
}

void ka_classes_init(void)
{
	s16 *table = shuffled;

	for (size_t i = 0; i < ARRAY_SIZE(ka_secret); i++)
		ka_secret[i] = ka_random();
	for (unsigned int cls = 0; cls < KA_CLASSES; cls++) {
		size_class_init(cls);
		table = ka_class_shuffle(&ka_class_info[cls], table);
	}
	for (size_t i = 0; i < ARRAY_SIZE(__ka_classes.index); i++) {
		const size_t size = (i + 1) * KA_MIN_ALIGN;
		const size_t unit = size > KA_MAX_SLAB ? PAGE_SIZE : ka_dma_align(size);

		__ka_classes.index[i] = __ka_class_of(ALIGN(size, unit));
	}
}
