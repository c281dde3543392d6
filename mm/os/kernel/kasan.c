// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Poisoning for generic KASAN. To KASAN a pool is just allocated pages, so karena writes
 * the shadow of each object itself, with the values that SLUB's objects have.
 */
#include "../platform.h"

#include <linux/kasan.h>

#define SHADOW_FREED	0xfb
#define SHADOW_REDZONE	0xfc

void __ka_poison(void *ptr, size_t len)
{
	kasan_poison(ptr, len, SHADOW_FREED, false);
}

/* Of @len bytes, make the first @size accessible and the rest a red zone. */
void __ka_expose(void *obj, size_t size, size_t len)
{
	const size_t whole = round_down(size, KA_GRANULE);

	kasan_poison(obj, whole, 0, false);
	kasan_poison(obj + whole, len - whole, SHADOW_REDZONE, false);
	if (size != whole)
		kasan_poison(obj + whole, KA_GRANULE, size - whole, false);
}
EXPORT_SYMBOL_KARENA(__ka_expose);

__no_sanitize_address size_t __ka_exposed_size(const void *obj, size_t len)
{
	const u8 *shadow = kasan_mem_to_shadow(obj);
	size_t size = 0;

	for (; size < len && !*shadow; shadow++)
		size += KA_GRANULE;
	return size < len && *shadow < KA_GRANULE ? size + *shadow : size;
}
