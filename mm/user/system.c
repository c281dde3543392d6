// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The memory that ../platform.h asks for: pool pages, records and recorded blocks.
 *
 * Under ASan or LeakSanitizer, all records and blocks come from malloc(), where they
 * get red zones and a quarantine, and are searched for pointers.
 */
#include "memory.h"

struct system_block {
	struct ka_block block;
	struct ka_memory memory;
	bool from_malloc;
};

static bool must_use_malloc(void)
{
	return ka_sanitized() || ka_has_lsan;
}

void *ka_pages_alloc(size_t bytes, size_t size, int node, gfp_t gfp)
{
	const size_t whole = 2UL << __fls(bytes - 1);
	void *start = ka_run_alloc(whole, whole, 0);

	if (start && bytes != whole)
		ka_pages_free(start, whole - bytes);
	return start ? start + whole - bytes : NULL;
}

void ka_pages_free(void *pages, size_t bytes)
{
	if (ka_sanitized())
		ka_poison(pages, bytes);
	ka_run_free(pages, bytes);
}

void *ka_meta_alloc(size_t size, int node, gfp_t gfp)
{
	return must_use_malloc() ? ka_malloc_record(size) : ka_record_alloc(size);
}

void ka_meta_free(const void *ptr)
{
	if (must_use_malloc())
		ka_malloc_record_free((void *)ptr);
	else
		ka_record_free((void *)ptr);
}

static struct system_block *system_block_of(struct ka_block *block)
{
	return container_of(block, struct system_block, block);
}

static void *from_slab(struct system_block *sys, const struct ka_request *req)
{
	sys->from_malloc = true;
	sys->block.node = NUMA_NO_NODE;
	return ka_malloc_alloc(&sys->memory, req);
}

/* The heap may keep an ordinary large block for another request, once it is freed. */
static void *from_pages(struct system_block *sys, const struct ka_request *req)
{
	const bool reusable = !ka_sanitized() && req->size > KA_MAX_POOLED &&
			      req->align <= PAGE_SIZE;

	sys->from_malloc = must_use_malloc();
	sys->block.node = reusable ? 0 : NUMA_NO_NODE;
	if (sys->from_malloc)
		return ka_malloc_alloc(&sys->memory, req);
	return ka_large_alloc(&sys->memory, req);
}

size_t ka_system_cost(const struct ka_request *req, enum ka_source source)
{
	const bool from_malloc = source == KA_FROM_SLAB || must_use_malloc();

	return ka_record_cost(sizeof(struct system_block)) +
	       (from_malloc ? ka_malloc_cost(req) : ALIGN(req->size, ka_vm_page()));
}

struct ka_block *ka_system_alloc(const struct ka_request *req, enum ka_source source)
{
	struct system_block *sys = ka_meta_alloc(sizeof(*sys), req->node, req->gfp);
	void *start;

	if (!sys)
		return NULL;
	start = source == KA_FROM_PAGES ? from_pages(sys, req) : from_slab(sys, req);
	if (!start) {
		ka_meta_free(sys);
		return NULL;
	}
	sys->block.extent.start = start;
	sys->block.room = req->size;
	sys->block.own_pages = false;
	return &sys->block;
}

bool ka_system_resize(struct ka_block *block, size_t size)
{
	struct system_block *sys = system_block_of(block);
	void *start = sys->from_malloc ? ka_malloc_resize(&sys->memory, &block->extent, size) :
					 ka_large_resize(&sys->memory, size);

	if (!start)
		return false;
	block->extent.start = start;
	return true;
}

void ka_system_free(struct ka_block *block)
{
	struct system_block *sys = system_block_of(block);

	if (sys->from_malloc)
		ka_malloc_free(&sys->memory);
	else
		ka_large_free(&sys->memory);
	ka_meta_free(sys);
}

/* It has been reported already, so keep it where a leak checker sees it. */
void ka_system_abandon(struct ka_block *block)
{
	static struct ka_extent *abandoned;

	block->extent.child[0] = xchg(&abandoned, &block->extent);
}

/* A process has no kfree(), and nobody else holds its pages. */
unsigned int ka_pages_count_kfrees(void *pages, size_t bytes)
{
	return 0;
}

unsigned int ka_system_count_kfrees(struct ka_block *block)
{
	return 0;
}

bool ka_pages_are_shared(const void *pages, size_t bytes)
{
	return false;
}

bool ka_pages_forbid_sends(const void *obj, size_t size)
{
	return false;
}

void ka_pages_allow_sends(const void *obj, size_t size)
{
}
