// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Records, and the memory of recorded blocks, from malloc. */
#include "../internal.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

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

struct system_block {
	struct ka_block block;
	void *base;
};

static struct system_block *system_block_of(struct ka_block *block)
{
	return container_of(block, struct system_block, block);
}

/* In the kernel, such a block would be under the direct map's huge pages. */
static void want_huge_pages(void *base, size_t size)
{
	const size_t offset = (unsigned long)base % PAGE_SIZE;

	/* All of malloc's mapping, which must stay in one piece to be moved. */
	if (base && size >= 4 << 20)
		madvise(base - offset, offset + malloc_usable_size(base), MADV_HUGEPAGE);
}

static bool is_growable(const struct ka_request *req)
{
	return KA_SYSTEM_GROWS && req->size > KA_MAX_POOLED && req->align <= PAGE_SIZE;
}

/* A large block is aligned by hand, with a page to spare, so that realloc() can grow it. */
static void *memory_alloc(struct system_block *sys, const struct ka_request *req)
{
	if (is_growable(req)) {
		const size_t size = req->size + PAGE_SIZE;

		sys->base = req->gfp & __GFP_ZERO ? calloc(1, size) : malloc(size);
		want_huge_pages(sys->base, size);
		return (void *)ALIGN((unsigned long)sys->base, PAGE_SIZE);
	}
	sys->base = aligned_malloc(req->size, req->align);
	return sys->base && (req->gfp & __GFP_ZERO) ? memset(sys->base, 0, req->size) : sys->base;
}

struct ka_block *ka_system_alloc(const struct ka_request *req, enum ka_source source)
{
	struct system_block *sys = malloc(sizeof(*sys));
	void *start = sys ? memory_alloc(sys, req) : NULL;

	if (!start) {
		free(sys);
		return NULL;
	}
	sys->block.extent.start = start;
	sys->block.extent.size = req->size;
	sys->block.node = source == KA_FROM_PAGES && is_growable(req) ? 0 : NUMA_NO_NODE;
	sys->block.own_pages = false;
	return &sys->block;
}

bool ka_system_grow(struct ka_block *block, size_t size)
{
	struct system_block *sys = system_block_of(block);
	const size_t offset = block->extent.start - sys->base;
	void *base = realloc(sys->base, size + PAGE_SIZE), *start;

	if (!base)
		return false;
	want_huge_pages(base, size);
	start = (void *)ALIGN((unsigned long)base, PAGE_SIZE);
	if (start != base + offset)
		memmove(start, base + offset, block->extent.size);
	sys->base = base;
	block->extent.start = start;
	block->extent.size = size;
	return true;
}

void ka_system_free(struct ka_block *block)
{
	free(system_block_of(block)->base);
	free(block);
}

/* It has been reported already, so keep it where a leak checker sees it. */
void ka_system_abandon(struct ka_block *block)
{
	static struct ka_extent *abandoned;

	block->extent.child[0] = xchg(&abandoned, &block->extent);
}
