// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Telling generic KASAN which bytes of a pool belong to someone. */
#include "../internal.h"

#include <linux/kasan.h>

#define SHADOW_FREED	0xfb
#define SHADOW_REDZONE	0xfc

void ka_poison(void *ptr, size_t room)
{
	kasan_poison(ptr, room, SHADOW_FREED, false);
}

/* Of @room bytes, make the first @size accessible and the rest a red zone. */
void __ka_expose(void *obj, size_t size, size_t room)
{
	const size_t whole = round_down(size, KA_GRANULE);

	kasan_poison(obj, whole, 0, false);
	kasan_poison(obj + whole, room - whole, SHADOW_REDZONE, false);
	if (size != whole)
		kasan_poison(obj + whole, KA_GRANULE, size - whole, false);
}
EXPORT_SYMBOL_KARENA(__ka_expose);

__no_sanitize_address size_t ka_exposed_size(const void *obj, size_t room)
{
	const u8 *shadow = kasan_mem_to_shadow(obj);
	size_t size = 0;

	for (; size < room && !*shadow; shadow++)
		size += KA_GRANULE;
	return size < room && *shadow < KA_GRANULE ? size + *shadow : size;
}
