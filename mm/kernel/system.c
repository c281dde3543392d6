// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The memory of recorded blocks: whole pages, kmalloc or vmalloc. */
#include "../internal.h"

#include <linux/vmalloc.h>

struct system_block {
	void *base;	/* for kvfree(), or NULL. Before @block, so kmemleak skips it */
	size_t page_bytes;
	struct ka_block block;
	struct llist_node deferred;
};

static struct system_block *system_block_of(struct ka_block *block)
{
	return container_of(block, struct system_block, block);
}

/* vfree() may sleep, and ka_free() cannot tell whether it may. */
static LLIST_HEAD(deferred);

static void free_deferred(struct work_struct *unused)
{
	struct system_block *sys, *next;

	llist_for_each_entry_safe(sys, next, llist_del_all(&deferred), deferred) {
		kvfree(sys->base);
		kfree(sys);
	}
}

static DECLARE_WORK(deferred_work, free_deferred);

void ka_system_trim(void)
{
	flush_work(&deferred_work);
}

/* The pages of the smallest order that fits, less those that are not needed. */
static void *from_pages(struct system_block *sys, const struct ka_request *req, gfp_t gfp)
{
	const size_t bytes = PAGE_ALIGN(req->size + (ka_sanitized() ? KA_GRANULE : 0));
	const unsigned int order = get_order(max(bytes, req->align));
	struct page *page;
	void *start;

	if (order > MAX_PAGE_ORDER)
		return NULL;
	gfp &= ~(__GFP_HIGHMEM | __GFP_MOVABLE | __GFP_COMP);
	page = alloc_pages_node(req->node, bytes == PAGE_SIZE << order ? gfp | __GFP_COMP : gfp,
				order);
	if (!page)
		return NULL;
	start = page_address(page);
	if (!(gfp & KA_GFP_PASS_ON) && !page_is_pfmemalloc(page))
		sys->block.node = page_to_nid(page);
	if (bytes != PAGE_SIZE << order) {
		split_page(page, order);
		free_pages_exact(start + bytes, (PAGE_SIZE << order) - bytes);
	}
	if (ka_sanitized())
		__ka_expose(start, req->size, bytes);
	sys->page_bytes = bytes;
	return start;
}

static void free_to_pages(void *start, size_t bytes)
{
	if (ka_sanitized())
		__ka_expose(start, bytes, bytes);
	if (PageHead(virt_to_page(start)))
		put_page(virt_to_page(start));
	else
		free_pages_exact(start, bytes);
}

static bool may_vmalloc(gfp_t gfp)
{
	return gfpflags_allow_blocking(gfp) && !(gfp & (__GFP_DMA | __GFP_DMA32 | __GFP_THISNODE));
}

static void *kmalloc_or_vmalloc(size_t size, const struct ka_request *req, bool virtual)
{
	if (size > KA_MAX_SIZE || size >> PAGE_SHIFT > totalram_pages())
		return NULL;
	/* With KASAN's red zones, kmalloc() needs a high order for less than a page too. */
	if (virtual && ka_sanitized() && size <= PAGE_SIZE)
		return kmalloc_node(size, ka_quietly(req->gfp), req->node) ?:
		       __vmalloc(size, req->gfp);
	if (virtual) {
		/* Do not let a loop of large allocations outrun the work item. */
		if (!llist_empty(&deferred) && ka_may_wait(req->gfp))
			free_deferred(NULL);
		return kvmalloc_node(size, req->gfp, req->node);
	}
	return size <= KMALLOC_MAX_SIZE ? kmalloc_node(size, req->gfp, req->node) : NULL;
}

/* Room for an aligned block. Older kernels align only powers of two. */
static void *from_kmalloc(const struct ka_request *req, bool virtual)
{
	size_t size = req->size;
	void *base;

	if (req->align > PAGE_SIZE)
		return kmalloc_or_vmalloc(size + req->align, req, virtual);
	base = kmalloc_or_vmalloc(size, req, virtual);
	if (IS_ALIGNED((unsigned long)base, req->align))
		return base;
	kfree(base);
	return kmalloc_or_vmalloc(roundup_pow_of_two(max(size, req->align)), req, virtual);
}

static void *memory_alloc(struct system_block *sys, const struct ka_request *req,
			  enum ka_source source)
{
	const bool virtual = source != KA_FROM_SLAB && may_vmalloc(req->gfp);
	gfp_t gfp = ka_quietly(req->gfp);
	void *start = NULL;

	sys->base = NULL;
	sys->block.node = NUMA_NO_NODE;
	if (source == KA_FROM_PAGES)
		start = from_pages(sys, req, virtual ? gfp & ~__GFP_DIRECT_RECLAIM : gfp);
	sys->block.own_pages = start;
	if (start)
		return start;
	sys->base = from_kmalloc(req, virtual);
	return sys->base ? PTR_ALIGN(sys->base, req->align) : NULL;
}

struct ka_block *ka_system_alloc(const struct ka_request *req, enum ka_source source)
{
	const gfp_t own = __GFP_NOFAIL | __GFP_MEMALLOC | __GFP_NOMEMALLOC | __GFP_NOWARN |
			  __GFP_ACCOUNT;
	struct system_block *sys;

	sys = kmalloc(sizeof(*sys), ka_shared_gfp(req->gfp) | (req->gfp & own));
	if (!sys)
		return NULL;
	sys->block.extent.size = req->size;
	sys->block.extent.start = memory_alloc(sys, req, source);
	if (sys->block.extent.start)
		return &sys->block;
	kfree(sys);
	return NULL;
}

void ka_system_free(struct ka_block *block)
{
	struct system_block *sys = system_block_of(block);

	/* A container may have poisoned its slack. */
	if (ka_sanitized() && sys->base)
		__ka_expose(block->extent.start, 1, KA_GRANULE);
	if (is_vmalloc_addr(sys->base)) {
		ka_leak_excuse(sys->base);
		llist_add(&sys->deferred, &deferred);
		schedule_work(&deferred_work);
		return;
	}
	if (!sys->base)
		free_to_pages(block->extent.start, sys->page_bytes);
	kfree(sys->base);
	kfree(sys);
}

void ka_system_abandon(struct ka_block *block)
{
	struct system_block *sys = system_block_of(block);

	ka_leak_excuse(sys->base ?: block->extent.start);
	kfree(sys);
}
