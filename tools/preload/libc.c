// SPDX-License-Identifier: GPL-2.0 OR MIT
/* karena's records and large blocks still come from glibc. */
#include <dlfcn.h>

#include "libc.h"

void *__wrap_malloc(size_t size)
{
	return __libc_malloc(size);
}

void *__wrap_calloc(size_t n, size_t size)
{
	return __libc_calloc(n, size);
}

void *__wrap_realloc(void *ptr, size_t size)
{
	return __libc_realloc(ptr, size);
}

void *__wrap_reallocarray(void *ptr, size_t n, size_t size)
{
	return __libc_realloc(ptr, ka_array_size(n, size));
}

int __wrap_posix_memalign(void **out, size_t align, size_t size)
{
	*out = __libc_memalign(align, size);
	return *out ? 0 : ENOMEM;
}

void __wrap_free(void *ptr)
{
	__libc_free(ptr);
}

/* This one has no second name. It is asked only about blocks of some megabytes. */
size_t __wrap_malloc_usable_size(void *ptr)
{
	size_t (*usable_size)(void *ptr) = dlsym(RTLD_NEXT, "malloc_usable_size");

	return usable_size(ptr);
}
