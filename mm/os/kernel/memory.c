// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The memory of blocks: whole pages, kmalloc() or vmalloc(). The layer above chooses the
 * source. Each source has a function here for its size, since the heap is charged before
 * the memory is allocated.
 */
#include "../platform.h"

#include <linux/vmalloc.h>

/* vfree() may sleep, and ka_free() cannot tell whether it may. So a work item calls it. */
static LLIST_HEAD(to_vfree);

static void vfree_all(struct work_struct *unused)
{
	struct ka_memory *memory, *next;

	llist_for_each_entry_safe(memory, next, llist_del_all(&to_vfree), backing.to_vfree) {
		vfree(memory->backing.base);
		kfree(memory);
	}
}

static DECLARE_WORK(vfree_work, vfree_all);

void ka_os_trim(void)
{
	flush_work(&vfree_work);
}

/* With a red zone under KASAN, unless that would make it too large. */
static size_t pages_size(const struct ka_request *req)
{
	const bool red_zone = ka_sanitized() && req->size <= KA_MAX_CONTIGUOUS - KA_GRANULE;
	const size_t bytes = PAGE_ALIGN(req->size + (red_zone ? KA_GRANULE : 0));

	return req->compound && bytes <= KA_MAX_CONTIGUOUS ? roundup_pow_of_two(bytes) : bytes;
}

/* The pages of the smallest order that fits, less those that are not needed. */
static void *from_pages(struct ka_memory *memory, const struct ka_request *req)
{
	const size_t bytes = pages_size(req), span = max(bytes, req->align);
	void *start;

	if (span > KA_MAX_CONTIGUOUS)
		return NULL;
	start = ka_pages_get(get_order(span), 0, bytes, true, req->node, req->gfp);
	if (!start)
		return NULL;
	/* Reuse assumes ordinary memory, and that a power of two in size is a compound page. */
	if (!page_is_pfmemalloc(virt_to_page(start)) && span == bytes)
		memory->node = page_to_nid(virt_to_page(start));
	ka_expose(start, req->size, bytes);
	memory->capacity = bytes;
	memory->own_pages = true;
	return start;
}

static void *from_slab(const struct ka_request *req)
{
	if (ka_kmalloc_size(req->size, req->align) > KA_MAX_CONTIGUOUS)
		return NULL;
	return ka_kmalloc(req->size, req->align, req->node, req->gfp);
}

/* An area is aligned to a page. For more, it has padding. */
static size_t vmalloc_size(const struct ka_request *req)
{
	return req->size + (req->align > PAGE_SIZE ? req->align - PAGE_SIZE : 0);
}

/* An area that is large enough is rounded up to huge pages. Each page has a pointer too. */
static size_t vmalloc_cost(size_t size)
{
	const bool huge = IS_ENABLED(CONFIG_HAVE_ARCH_HUGE_VMALLOC) && size >= PMD_SIZE;

	size = ALIGN(size, huge ? PMD_SIZE : PAGE_SIZE);
	return size + (size >> PAGE_SHIFT) * sizeof(struct page *);
}

static void *from_vmalloc(struct ka_memory *memory, const struct ka_request *req)
{
	const gfp_t known = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOFAIL | __GFP_NORETRY |
			    __GFP_RETRY_MAYFAIL | __GFP_NOWARN | __GFP_NOLOCKDEP;
	const size_t size = vmalloc_size(req);
	void *base;

	if (size > KA_MAX_SIZE || size >> PAGE_SHIFT > totalram_pages())
		return NULL;
	/* Do not let a loop of large allocations outrun the work item. */
	if (!llist_empty(&to_vfree))
		vfree_all(NULL);
	base = vmalloc_huge(size, req->gfp & known);
	if (base)
		memory->backing.first_page = vmalloc_to_page(base);
	return base;
}

size_t ka_memory_cost(const struct ka_request *req, enum ka_source source)
{
	if (source == KA_FROM_SLAB)
		return ka_kmalloc_cost(req->size, req->align);
	return source == KA_FROM_PAGES ? pages_size(req) : vmalloc_cost(vmalloc_size(req));
}

void *ka_memory_alloc(struct ka_memory *memory, const struct ka_request *req, enum ka_source source)
{
	void *base;

	*memory = (struct ka_memory){
		.capacity = req->size, .node = NUMA_NO_NODE, .source = source,
	};
	if (source == KA_FROM_PAGES)
		base = from_pages(memory, req);
	else
		base = source == KA_FROM_SLAB ? from_slab(req) : from_vmalloc(memory, req);
	memory->backing.base = base;
	return source == KA_FROM_VMALLOC ? PTR_ALIGN(base, req->align) : base;
}

/* There is no way to tell whether memory from kmalloc() has been freed. */
unsigned int ka_memory_count_kfrees(struct ka_memory *memory)
{
	if (memory->source == KA_FROM_PAGES)
		return ka_pages_count_kfrees(memory->backing.base, PAGE_SIZE);
	if (memory->source == KA_FROM_SLAB || memory->lost)
		return 0;
	memory->lost = vmalloc_to_page(memory->backing.base) != memory->backing.first_page;
	return memory->lost;
}

void ka_memory_free(struct ka_memory *memory)
{
	void *base = memory->backing.base;

	if (memory->source == KA_FROM_PAGES) {
		ka_unpoison(base, memory->capacity);
		ka_pages_free(base, memory->capacity);
	} else if (!memory->lost) {
		/* ka_free_all() may be freeing an arena's chunk. */
		ka_pages_allow_sends(base, memory->capacity);
		/* KASAN checks the first byte at a free, and a container may have poisoned it. */
		ka_expose(base, 1, KA_GRANULE);
		if (memory->source == KA_FROM_VMALLOC) {
			ka_kmemleak_not_leak(base);
			llist_add(&memory->backing.to_vfree, &to_vfree);
			queue_work(ka_unbound_queue, &vfree_work);
			return;
		}
		kfree(base);
	}
	kfree(memory);
}

void ka_memory_abandon(struct ka_memory *memory)
{
	if (!memory->lost)
		ka_kmemleak_not_leak(memory->backing.base);
	kfree(memory);
}
