// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The tables that follow from the size classes, filled in once at load. */
#include "internal.h"

/* A pool with more objects is only more likely to be pinned by one of them. */
#define POOL_OBJECTS	512

struct ka_class_tables __ka_classes __ro_after_init;
EXPORT_SYMBOL_KARENA(__ka_classes);

struct ka_class ka_class_info[KA_CLASSES] __ro_after_init;
struct ka_shape ka_shapes[KA_SHAPES] __ro_after_init;

/* More than the slots of every shape, added up, for any page size. */
static u16 shuffled[16384] __ro_after_init;

/* Fill @out with the offsets of @nr slots, in random order. */
static void shuffle(u16 *out, unsigned int nr, size_t size, u64 *state)
{
	for (unsigned int i = 0; i < nr; i++) {
		unsigned int place = ka_random_below(state, i + 1);

		out[i] = out[place];
		out[place] = i * size;
	}
}

static u16 *class_init(unsigned int cls, u16 *table, u64 *state)
{
	struct ka_class *info = &ka_class_info[cls];
	const u32 size = __ka_class_size(cls);
	unsigned int order = KA_SMALLEST_ORDER;

	__ka_classes.size[cls] = size;
	info->bundle = min_t(size_t, CONFIG_KARENA_BUNDLE_KIB * 1024 / size, KA_BUNDLE_WORDS - 2);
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
		shuffle(table, bytes / size, size, state);
		info->shuffled[order] = table;
		table += bytes / size;
		info->max_order = order++;
	} while (PAGE_SHIFT + order <= KA_POOL_SHIFT && PAGE_SIZE << order <= POOL_OBJECTS * size);
	return table;
}

void ka_classes_init(void)
{
	u64 state = ka_random();
	u16 *table = shuffled;

	for (unsigned int cls = 0; cls < KA_CLASSES; cls++)
		table = class_init(cls, table, &state);
	for (size_t i = 0; i < ARRAY_SIZE(__ka_classes.index); i++)
		__ka_classes.index[i] = __ka_class_of((i + 1) * KA_MIN_ALIGN);
}

size_t ka_quantize(struct ka_heap *heap, size_t size)
{
	if (ka_sanitized() || heap->backend == KA_BACKEND_SYSTEM)
		return size;
	if (ka_size_has_class(size))
		return ka_class_size(ka_class_of(size));
	return size > KA_MAX_SIZE ? size : ALIGN(size, PAGE_SIZE);
}
EXPORT_SYMBOL_KARENA(ka_quantize);
