// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The malloc family on the default heap, for LD_PRELOAD.
 *
 * glibc calls these with its own locks held. So nothing beneath them allocates, enters
 * the loader or stdio, or is a cancellation point; and only a failure changes errno.
 */
#include "../../mm/user/init.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

static void *or_enomem(void *obj)
{
	if (!obj)
		errno = ENOMEM;
	return obj;
}

/* The first call is made before there is a second thread, since pthread_create() allocates. */
static noinline void *allocate(size_t size, size_t align, gfp_t gfp)
{
	if (unlikely(!ka_started))
		ka_start();
	return or_enomem(ka_alloc_aligned(ka_default_heap, size ?: 1, align, gfp));
}

void *malloc(size_t size)
{
	void *obj;

	if (ka_alloc_fast(ka_default_heap, size, GFP_KERNEL, &obj))
		return obj;
	return allocate(size, 1, GFP_KERNEL);
}

void *calloc(size_t n, size_t size)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_ZERO;
	void *obj;

	size = ka_array_size(n, size);
	return ka_alloc_fast(ka_default_heap, size, gfp, &obj) ? obj : allocate(size, 1, gfp);
}

void free(void *ptr)
{
	if (ptr)
		ka_free(ka_default_heap, ptr);
}

void *realloc(void *ptr, size_t size)
{
	void *obj;

	if (!ptr)
		return malloc(size);
	obj = ka_realloc(ka_default_heap, ptr, size, GFP_KERNEL);
	return size ? or_enomem(obj) : NULL;
}

void *reallocarray(void *ptr, size_t n, size_t size)
{
	return realloc(ptr, ka_array_size(n, size));
}

void *aligned_alloc(size_t align, size_t size)
{
	if (is_power_of_2(align))
		return allocate(size, align, GFP_KERNEL);
	errno = EINVAL;
	return NULL;
}

/* glibc rounds the alignment up. */
void *memalign(size_t align, size_t size)
{
	return aligned_alloc(align > 1 ? 2UL << __fls(align - 1) : 1, size);
}

int posix_memalign(void **out, size_t align, size_t size)
{
	const int saved_errno = errno;
	void *obj = aligned_alloc(align < sizeof(obj) ? 0 : align, size);
	const int err = obj ? 0 : errno;

	if (obj)
		*out = obj;
	errno = saved_errno;
	return err;
}

void *valloc(size_t size)
{
	return aligned_alloc(getpagesize(), size);
}

void *pvalloc(size_t size)
{
	return valloc(max(size, ALIGN(size, getpagesize())));
}

size_t malloc_usable_size(void *ptr)
{
	return ka_usable_size(ka_default_heap, ptr);
}

/* Returns 1 if the heap has become smaller. It has no top at which to leave @pad bytes. */
int malloc_trim(size_t pad)
{
	const long before = atomic_long_read(&ka_default_heap->footprint);

	if (ka_started)
		ka_heap_trim(ka_default_heap);
	return atomic_long_read(&ka_default_heap->footprint) < before;
}
