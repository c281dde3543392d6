// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Telling AddressSanitizer which bytes of a pool belong to someone. Its calls are
 * weak here, so that one build of the library serves programs with it and without.
 */
#include "../internal.h"

#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <sanitizer/tsan_interface.h>

#pragma weak __asan_poison_memory_region
#pragma weak __asan_unpoison_memory_region
#pragma weak __asan_region_is_poisoned
#pragma weak __lsan_register_root_region
#pragma weak __tsan_acquire

bool ka_has_asan, ka_has_lsan, ka_has_tsan;

void ka_sanitizers_init(void)
{
	ka_has_asan = __asan_poison_memory_region;
	ka_has_lsan = __lsan_register_root_region;
	ka_has_tsan = __tsan_acquire;
}

void ka_poison(void *ptr, size_t room)
{
	__asan_poison_memory_region(ptr, room);
}

void __ka_expose(void *obj, size_t size, size_t room)
{
	__asan_poison_memory_region(obj, room);
	__asan_unpoison_memory_region(obj, size);
}

size_t ka_exposed_size(const void *obj, size_t room)
{
	const void *end = __asan_region_is_poisoned((void *)obj, room);

	return end ? (size_t)(end - obj) : room;
}

/* Or what only an object in a pool points to would look leaked. */
void ka_asan_add_root(const void *start, size_t size)
{
	__lsan_register_root_region(start, size);
}
