// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Blocks from the C library's allocator, which stands for kmalloc(). The preload
 * library is that allocator, and has tools/preload/block.c in place of this file.
 */
#include "memory.h"

#include <malloc.h>
#include <stdlib.h>

void *ka_kmalloc(size_t size, size_t align, int node, gfp_t gfp)
{
	void *ptr;

	if (posix_memalign(&ptr, max(align, sizeof(ptr)), size))
		return NULL;
	return gfp & __GFP_ZERO ? memset(ptr, 0, size) : ptr;
}

void ka_kfree(const void *ptr)
{
	free((void *)ptr);
}

/* malloc() has a header, and may find no use for what it skips to reach an alignment. */
size_t ka_kmalloc_cost(size_t size, size_t align)
{
	return ALIGN(size + sizeof(size_t), max_t(size_t, align, KA_MIN_ALIGN));
}

/* The advice covers all of malloc's mapping, which must stay in one piece to be moved. */
static void *set_padded(struct ka_backing *backing, void *base, size_t size)
{
	if (backing->huge && size >= KA_HUGE_MIN)
		ka_vm_advise_huge(base, malloc_usable_size(base));
	backing->base = base;
	backing->len = size + PAGE_SIZE;
	return (void *)ALIGN((unsigned long)base, PAGE_SIZE);
}

/* A large block is aligned by hand, with one extra page, so that realloc() can grow it. */
static void *padded_alloc(struct ka_backing *backing, const struct ka_request *req)
{
	const size_t len = req->size + PAGE_SIZE;
	void *base = req->gfp & __GFP_ZERO ? calloc(1, len) : malloc(len);

	backing->huge = req->may_vmalloc;
	return base ? set_padded(backing, base, req->size) : NULL;
}

static bool is_padded(const struct ka_request *req)
{
	return KA_CAN_RESIZE && req->size > KA_MAX_POOLED && req->align <= PAGE_SIZE;
}

size_t ka_malloc_cost(const struct ka_request *req)
{
	return is_padded(req) ? req->size + PAGE_SIZE : ka_kmalloc_cost(req->size, req->align);
}

void *ka_malloc_alloc(struct ka_backing *backing, const struct ka_request *req)
{
	if (is_padded(req))
		return padded_alloc(backing, req);
	backing->base = ka_kmalloc(req->size, req->align, req->node, req->gfp);
	return backing->base;
}

void *ka_malloc_resize(struct ka_backing *backing, void *start, size_t used, size_t size)
{
	const size_t offset = start - backing->base;
	void *base = realloc(backing->base, size + PAGE_SIZE);

	if (!base)
		return NULL;
	start = set_padded(backing, base, size);
	if (start != base + offset)
		memmove(start, base + offset, min(used, size));
	return start;
}

void ka_malloc_free(const struct ka_backing *backing)
{
	free(backing->base);
}
