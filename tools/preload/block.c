// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What mm/os/user/malloc.c gets from the C library. Here malloc() is karena itself,
 * so a small block is from a slab, and a large one has whole pages.
 */
#include "../../mm/os/user/memory.h"

/* A slot whose size is a multiple of the alignment has that alignment. */
void *ka_kmalloc(size_t size, size_t align, int node, gfp_t gfp)
{
	void *ptr = ka_slab_alloc(ALIGN(size, align));

	return ptr && gfp & __GFP_ZERO ? memset(ptr, 0, size) : ptr;
}

void ka_kfree(const void *ptr)
{
	ka_slab_free((void *)ptr);
}

size_t ka_kmalloc_cost(size_t size, size_t align)
{
	size = ALIGN(size, align);
	return size > KA_MAX_SLOT ? ALIGN(size, ka_vm_page()) : ka_slab_cost(size);
}

size_t ka_malloc_cost(const struct ka_request *req)
{
	return ALIGN(req->size, ka_vm_page());
}

void *ka_malloc_alloc(struct ka_backing *backing, const struct ka_request *req)
{
	return ka_large_alloc(backing, req);
}

void *ka_malloc_resize(struct ka_backing *backing, void *start, size_t used, size_t size)
{
	return ka_large_resize(backing, size);
}

void ka_malloc_free(const struct ka_backing *backing)
{
	ka_large_free(backing);
}
