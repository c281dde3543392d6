// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What mm/user/malloc.c gets from the C library. Here malloc() is karena itself,
 * so a small block is a record, and any other has whole pages.
 */
#include "../../mm/user/memory.h"

void *ka_malloc_record(size_t size)
{
	return ka_record_alloc(size);
}

void ka_malloc_record_free(void *record)
{
	ka_record_free(record);
}

size_t ka_malloc_cost(const struct ka_request *req)
{
	const size_t len = ALIGN(req->size, req->align);

	return len > KA_RECORD_SMALL ? ALIGN(req->size, ka_vm_page()) : ka_record_cost(len);
}

/* A record whose size is a multiple of the alignment has that alignment. */
void *ka_malloc_alloc(struct ka_memory *memory, const struct ka_request *req)
{
	const size_t len = ALIGN(req->size, req->align);

	if (len > KA_RECORD_SMALL)
		return ka_large_alloc(memory, req);
	*memory = (struct ka_memory){ ka_record_alloc(len), len, false };
	if (!memory->base)
		return NULL;
	return req->gfp & __GFP_ZERO ? memset(memory->base, 0, len) : memory->base;
}

/* Only a large block is resized. */
void *ka_malloc_resize(struct ka_memory *memory, const struct ka_extent *block, size_t size)
{
	return ka_large_resize(memory, size);
}

void ka_malloc_free(const struct ka_memory *memory)
{
	if (memory->len > KA_RECORD_SMALL)
		ka_large_free(memory);
	else
		ka_record_free(memory->base);
}
