// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The memory that ../platform.h asks for: pool pages, records and blocks.
 *
 * Under ASan or LeakSanitizer, all records and blocks come from malloc(), where they
 * get red zones and a quarantine, and are searched for pointers.
 */
#include "memory.h"

static bool must_use_malloc(void)
{
	return ka_sanitized() || ka_has_lsan;
}

void *ka_pages_alloc(size_t bytes, bool alone, int node, gfp_t gfp)
{
	const size_t whole = 2UL << __fls(bytes - 1);
	void *start = ka_run_alloc(whole, whole, 0);

	if (start && bytes != whole)
		ka_pages_free(start, whole - bytes);
	return start ? start + whole - bytes : NULL;
}

void ka_pages_free(void *pages, size_t bytes)
{
	ka_poison(pages, bytes);
	ka_run_free(pages, bytes);
}

void *ka_record_alloc(size_t size, int node, gfp_t gfp)
{
	if (must_use_malloc())
		return ka_kmalloc(size, is_power_of_2(size) ? size : 1, node, 0);
	return ka_slab_alloc(size);
}

void ka_record_free(const void *ptr)
{
	if (must_use_malloc())
		ka_kfree(ptr);
	else
		ka_slab_free((void *)ptr);
}

static bool is_from_malloc(enum ka_source source)
{
	return source == KA_FROM_SLAB || must_use_malloc();
}

size_t ka_memory_cost(const struct ka_request *req, enum ka_source source)
{
	return is_from_malloc(source) ? ka_malloc_cost(req) : ALIGN(req->size, ka_vm_page());
}

void *ka_memory_alloc(struct ka_memory *memory, const struct ka_request *req, enum ka_source source)
{
	/* The heap may keep an ordinary large block for another request, once it is freed. */
	const bool reusable = source == KA_FROM_PAGES && !ka_sanitized() &&
			      req->size > KA_MAX_POOLED && req->align <= PAGE_SIZE;

	*memory = (struct ka_memory){
		.capacity = req->size, .node = reusable ? 0 : NUMA_NO_NODE, .source = source,
	};
	if (is_from_malloc(source))
		return ka_malloc_alloc(&memory->backing, req);
	return ka_large_alloc(&memory->backing, req);
}

void *ka_memory_resize(struct ka_memory *memory, void *start, size_t used, size_t size)
{
	if (is_from_malloc(memory->source))
		return ka_malloc_resize(&memory->backing, start, used, size);
	return ka_large_resize(&memory->backing, size);
}

void ka_memory_free(struct ka_memory *memory)
{
	if (is_from_malloc(memory->source))
		ka_malloc_free(&memory->backing);
	else
		ka_large_free(&memory->backing);
	ka_record_free(memory);
}

void ka_memory_abandon(struct ka_memory *memory)
{
	ka_kmemleak_not_leak(memory->backing.base);
	ka_record_free(memory);
}
