// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What mm/os/user/malloc.c gets from the C library. Here malloc() is karena itself,
 * so a small block is from a slab, and any other has whole pages.
 */
#include "../../mm/os/user/memory.h"

void *ka_malloc_record(size_t size)
{
	return ka_slab_alloc(size);
}

void ka_malloc_record_free(void *record)
{
	ka_slab_free(record);
}

size_t ka_malloc_cost(const struct ka_request *req)
{
	const size_t len = ALIGN(req->size, req->align);

	return len > KA_SLAB_MAX ? ALIGN(req->size, ka_vm_page()) : ka_slab_cost(len);
}

/* A slot whose size is a multiple of the alignment has that alignment. */
void *ka_malloc_alloc(struct ka_backing *backing, const struct ka_request *req)
{
	const size_t len = ALIGN(req->size, req->align);

	if (len > KA_SLAB_MAX)
		return ka_large_alloc(backing, req);
	*backing = (struct ka_backing){ .base = ka_slab_alloc(len), .len = len };
	if (!backing->base)
		return NULL;
	return req->gfp & __GFP_ZERO ? memset(backing->base, 0, len) : backing->base;
}

/* Only a large block is resized. */
void *ka_malloc_resize(struct ka_backing *backing, void *start, size_t used, size_t size)
{
	return ka_large_resize(backing, size);
}

void ka_malloc_free(const struct ka_backing *backing)
{
	if (backing->len > KA_SLAB_MAX)
		ka_large_free(backing);
	else
		ka_slab_free(backing->base);
}
