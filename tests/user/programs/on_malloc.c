// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The cases' allocator: the malloc family, which is glibc's or the preload library's. */
#include "cases.h"

#include <malloc.h>

void *get(size_t size)
{
	return malloc(size);
}

void *get_zeroed(size_t size)
{
	return calloc(1, size);
}

void *get_aligned(size_t size, size_t align)
{
	return memalign(align, size);
}

void *resize(void *ptr, size_t size)
{
	return realloc(ptr, size);
}

void put(void *ptr)
{
	free(ptr);
}

void trim(void)
{
	malloc_trim(0);
}
