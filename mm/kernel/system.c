// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The memory of recorded blocks: whole pages, kmalloc or vmalloc. */
#include "../internal.h"

#include <linux/vmalloc.h>

struct system_block {
	void *base;	/* from kmalloc or vmalloc. Before @block, so kmemleak skips it */
	struct ka_block block;
	union {
		struct page *first_page;	/* of a vmalloc area */
		struct llist_node to_vfree;
	};
};

static struct system_block *system_block_of(struct ka_block *block)
{
	return container_of(block, struct system_block, block);
}

/* vfree() may sleep, and ka_free() cannot tell whether it may. */
static LLIST_HEAD(to_vfree);

static void vfree_all(struct work_struct *unused)
{
	struct system_block *sys, *next;

	llist_for_each_entry_safe(sys, next, llist_del_all(&to_vfree), to_vfree) {
		vfree(sys->base);
		kfree(sys);
	}
}

static DECLARE_WORK(vfree_work, vfree_all);

void ka_system_trim(void)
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
static void *from_pages(struct system_block *sys, const struct ka_request *req)
{
	const size_t bytes = pages_size(req), span = max(bytes, req->align);
	void *start;

	if (span > KA_MAX_CONTIGUOUS)
		return NULL;
	start = ka_pages_get(get_order(span), 0, bytes, true, req->node, req->gfp);
	if (!start)
		return NULL;
	/* A spare whose size is a power of two is taken to be compound. */
	if (!(req->gfp & KA_GFP_PASS_ON) && !page_is_pfmemalloc(virt_to_page(start)) &&
	    span == bytes)
		sys->block.node = page_to_nid(virt_to_page(start));
	if (ka_sanitized())
		__ka_expose(start, req->size, bytes);
	sys->block.room = bytes;
	return start;
}

/* kmalloc() aligns a multiple of the alignment. A red zone must start at the size itself. */
static size_t slab_size(const struct ka_request *req)
{
	return req->align > ka_usual_align(req->size) ? ALIGN(req->size, req->align) : req->size;
}

/* With slab debugging, Linux 6.1 aligns only powers of two. */
static void *from_slab(struct system_block *sys, const struct ka_request *req)
{
	const size_t size = slab_size(req);

	if (size > KA_MAX_CONTIGUOUS)
		return NULL;
	sys->base = kmalloc_node(size, req->gfp, req->node);
	if (!IS_ALIGNED((unsigned long)sys->base, req->align)) {
		kfree(sys->base);
		sys->base = kmalloc_node(roundup_pow_of_two(size), req->gfp, req->node);
	}
	return sys->base;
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

static void *from_vmalloc(struct system_block *sys, const struct ka_request *req)
{
	const gfp_t known = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOFAIL | __GFP_NORETRY |
			    __GFP_RETRY_MAYFAIL | __GFP_NOWARN | __GFP_NOLOCKDEP;
	const size_t size = vmalloc_size(req);

	if (size > KA_MAX_SIZE || size >> PAGE_SHIFT > totalram_pages())
		return NULL;
	/* Do not let a loop of large allocations outrun the work item. */
	if (!llist_empty(&to_vfree))
		vfree_all(NULL);
	sys->base = vmalloc_huge(size, req->gfp & known);
	if (!sys->base)
		return NULL;
	sys->first_page = vmalloc_to_page(sys->base);
	return PTR_ALIGN(sys->base, req->align);
}

size_t ka_system_cost(const struct ka_request *req, enum ka_source source)
{
	const size_t record = kmalloc_size_roundup(sizeof(struct system_block));

	if (source == KA_FROM_PAGES)
		return record + pages_size(req);
	if (source == KA_FROM_SLAB)
		return record + kmalloc_size_roundup(slab_size(req));
	return record + vmalloc_cost(vmalloc_size(req));
}

struct ka_block *ka_system_alloc(const struct ka_request *req, enum ka_source source)
{
	const gfp_t own = __GFP_NOFAIL | __GFP_MEMALLOC | __GFP_NOMEMALLOC | __GFP_NOWARN |
			  __GFP_ACCOUNT;
	struct system_block *sys;
	void *start;

	sys = kmalloc(sizeof(*sys), ka_shared_gfp(req->gfp) | (req->gfp & own));
	if (!sys)
		return NULL;
	sys->base = NULL;
	sys->block.room = req->size;
	sys->block.node = NUMA_NO_NODE;
	sys->block.own_pages = source == KA_FROM_PAGES;
	if (source == KA_FROM_PAGES)
		start = from_pages(sys, req);
	else
		start = source == KA_FROM_SLAB ? from_slab(sys, req) : from_vmalloc(sys, req);
	if (!start) {
		kfree(sys);
		return NULL;
	}
	sys->block.extent.start = start;
	return &sys->block;
}

/* Nothing shows whether kmalloc's own memory has been freed. */
unsigned int ka_system_count_kfrees(struct ka_block *block)
{
	const struct system_block *sys = system_block_of(block);

	if (block->source == KA_FROM_PAGES)
		return ka_pages_count_kfrees(block->extent.start, PAGE_SIZE);
	if (block->source == KA_FROM_SLAB || block->lost)
		return 0;
	block->lost = vmalloc_to_page(sys->base) != sys->first_page;
	return block->lost;
}

void ka_system_free(struct ka_block *block)
{
	struct system_block *sys = system_block_of(block);

	if (block->source == KA_FROM_PAGES) {
		if (ka_sanitized())
			__ka_expose(block->extent.start, block->room, block->room);
		ka_pages_free(block->extent.start, block->room);
	} else if (!block->lost) {
		/* ka_free_all() may be taking an arena's chunk. */
		ka_pages_allow_sends(block->extent.start, block->extent.size);
		/* A container may have poisoned its slack. */
		if (ka_sanitized())
			__ka_expose(block->extent.start, 1, KA_GRANULE);
		if (block->source == KA_FROM_VMALLOC) {
			ka_leak_excuse(sys->base);
			llist_add(&sys->to_vfree, &to_vfree);
			queue_work(ka_unbound_queue, &vfree_work);
			return;
		}
		kfree(sys->base);
	}
	kfree(sys);
}

void ka_system_abandon(struct ka_block *block)
{
	struct system_block *sys = system_block_of(block);

	if (!block->lost)
		ka_leak_excuse(sys->base ?: block->extent.start);
	kfree(sys);
}
