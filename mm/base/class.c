// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The tables that follow from the size classes in <karena/internal/class.h>: which pool orders
 * each class has, how many slots are in each, and the constants for checking a pointer. They
 * depend on the page size and on random numbers, so they are filled in at load.
 */
#include "base.h"

/* A pool with more objects is only more likely to be pinned by one of them. */
#define POOL_OBJECTS	512

struct ka_class_tables __ka_classes __ro_after_init;
EXPORT_SYMBOL_KARENA(__ka_classes);

struct ka_class ka_class_info[KA_CLASSES] __ro_after_init;
struct ka_shape ka_shapes[KA_SHAPES] __ro_after_init;
struct ka_shape ka_fast_shapes[KA_SHAPES] __ro_after_init;
u32 ka_header_offsets[KA_SHAPES] __ro_after_init;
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

/* The header must be in the lowest slot's page, since those before it may be trimmed off. */
static u32 header_offset(u32 slot_bytes)
{
	const u32 size = sizeof(struct ka_pool_header);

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

static s16 *class_init(unsigned int cls, s16 *table, u64 *state)
{
	static const struct ka_shape no_starts = { .pool_bits = UINT_MAX, .minus_reciprocal = 1 };
	struct ka_class *info = &ka_class_info[cls];
	const u32 size = __ka_class_size(cls);
	unsigned int order = KA_SMALLEST_ORDER;

	__ka_classes.size[cls] = size;
	info->bundle = min_t(size_t, CONFIG_KARENA_BUNDLE_KIB * 1024 / size, KA_BUNDLE_MAX);
	info->recycler = clamp(CONFIG_KARENA_RECYCLER_KIB * 1024U / (info->bundle * size), 1U,
			       KA_RECYCLER_MAX + 0U);

	while (PAGE_SIZE << order < size)
		order++;
	info->min_order = order;
	do {
		const u32 bytes = PAGE_SIZE << order;

		ka_shapes[ka_shape(cls, order)] = (struct ka_shape){
			.pool_bits = -bytes,
			.minus_reciprocal = -(UINT_MAX / size + 1),
		};
		ka_fast_shapes[ka_shape(cls, order)] =
			size > KA_MAX_SLAB ? no_starts : ka_shapes[ka_shape(cls, order)];
		info->slots[order] = slots_in(bytes, size);
		ka_header_offsets[ka_shape(cls, order)] = header_offset(info->slots[order] * size);
		info->shuffled[order] = table;
		shuffle(table, info->slots[order], size, state);
		table += info->slots[order];
		info->max_order = order;
	} while (has_larger_pool(PAGE_SIZE << order++, size));
	return table;
}

void ka_classes_init(void)
{
	u64 state = ka_random();
	s16 *table = shuffled;

	for (size_t i = 0; i < ARRAY_SIZE(ka_secret); i++)
		ka_secret[i] = ka_random();
	for (unsigned int cls = 0; cls < KA_CLASSES; cls++)
		table = class_init(cls, table, &state);
	for (size_t i = 0; i < ARRAY_SIZE(__ka_classes.index); i++) {
		const size_t size = (i + 1) * KA_MIN_ALIGN;
		const size_t unit = size > KA_MAX_SLAB ? PAGE_SIZE : ka_dma_align(size);

		__ka_classes.index[i] = __ka_class_of(ALIGN(size, unit));
	}
}
