// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The cases' allocator: the default heap of a linked library. */
#include "cases.h"

#include <karena/heap.h>

void *get(size_t size)
{
	return ka_alloc(ka_default_heap, size, GFP_KERNEL);
}

void *get_zeroed(size_t size)
{
	return ka_alloc(ka_default_heap, size, GFP_KERNEL | __GFP_ZERO);
}

void *get_aligned(size_t size, size_t align)
{
	return ka_alloc_aligned(ka_default_heap, size, align, GFP_KERNEL);
}

void *resize(void *ptr, size_t size)
{
	return ka_realloc(ka_default_heap, ptr, size, GFP_KERNEL);
}

void put(void *ptr)
{
	ka_free(ka_default_heap, ptr);
}

void trim(void)
{
	ka_heap_trim(ka_default_heap);
}
