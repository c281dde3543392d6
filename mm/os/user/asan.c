// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Poisoning for AddressSanitizer, which knows nothing of the objects in a pool. Its
 * functions are weak symbols here, so that one build of the library serves programs
 * with ASan and without.
 */
#include "../platform.h"

#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <sanitizer/tsan_interface.h>

#pragma weak __asan_poison_memory_region
#pragma weak __asan_unpoison_memory_region
#pragma weak __asan_region_is_poisoned
#pragma weak __lsan_register_root_region
#pragma weak __lsan_ignore_object
#pragma weak __tsan_acquire

bool ka_has_asan, ka_has_lsan, ka_has_tsan;

void ka_sanitizers_init(void)
{
	ka_has_asan = __asan_poison_memory_region;
	ka_has_lsan = __lsan_register_root_region;
	ka_has_tsan = __tsan_acquire;
}

void __ka_poison(void *ptr, size_t len)
{
	__asan_poison_memory_region(ptr, len);
}

void __ka_expose(void *obj, size_t size, size_t len)
{
	__asan_poison_memory_region(obj, len);
	__asan_unpoison_memory_region(obj, size);
}

size_t __ka_exposed_size(const void *obj, size_t len)
{
	const void *end = __asan_region_is_poisoned((void *)obj, len);

	return end ? (size_t)(end - obj) : len;
}

/* Have LeakSanitizer scan pool pages, since objects there may hold the only pointer to a block. */
void ka_asan_add_root(const void *start, size_t size)
{
	if (ka_sanitized())
		__lsan_register_root_region(start, size);
}

/* LeakSanitizer stands for kmemleak here. */
void ka_kmemleak_not_leak(const void *obj)
{
	if (ka_has_lsan)
		__lsan_ignore_object(obj);
}
