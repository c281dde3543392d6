// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Telling AddressSanitizer which bytes of a pool belong to someone. */
#include "../internal.h"

#if KA_SANITIZED

#include <sanitizer/asan_interface.h>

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

#else

/* For a program built with ASan, over a library built without. */
void __ka_expose(void *obj, size_t size, size_t room)
{
}

#endif
