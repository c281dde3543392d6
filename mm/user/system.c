// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Records, and the memory of recorded blocks, from malloc. */
#include "../internal.h"

#include <stdlib.h>

static void *aligned_malloc(size_t size, size_t align)
{
	void *ptr;

	return posix_memalign(&ptr, max(align, sizeof(ptr)), size) ? NULL : ptr;
}

void *ka_meta_alloc(size_t size, int node, gfp_t gfp)
{
	return aligned_malloc(size, is_power_of_2(size) ? size : 1);
}

void ka_meta_free(const void *ptr)
{
	free((void *)ptr);
}

struct ka_block *ka_system_alloc(const struct ka_request *req, enum ka_source source)
{
	struct ka_block *block = malloc(sizeof(*block));
	void *start = block ? aligned_malloc(req->size, req->align) : NULL;

	if (!start) {
		free(block);
		return NULL;
	}
	if (req->gfp & __GFP_ZERO)
		memset(start, 0, req->size);
	block->extent.start = start;
	block->extent.size = req->size;
	return block;
}

void ka_system_free(struct ka_block *block)
{
	free(block->extent.start);
	free(block);
}

/* It has been reported already, so keep it where a leak checker sees it. */
void ka_system_abandon(struct ka_block *block)
{
	static struct ka_extent *abandoned;

	block->extent.child[0] = xchg(&abandoned, &block->extent);
}
