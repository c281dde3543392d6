// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Pages from the page allocator, and records from kmalloc.
 *
 * While karena has a page, its reference count is held far below zero. That makes
 * it behave much as a slab page does:
 *
 *  - sendpage_ok() is false, so the network stack copies and keeps no reference
 *    to memory that will be handed out again.
 *  - kfree() in Linux 6.1 and 6.12 takes any page that is not a slab's for a large
 *    kmalloc() and drops a reference. Here that frees nothing, and can be counted.
 *  - Somebody who takes a reference all the same can drop it at any time.
 */
#include "../internal.h"

#define OWNED_COUNT	(-(1 << 30))

static const struct page *end_of_run(const struct page *first, size_t bytes)
{
	return first + (PageHead((struct page *)first) ? 1 : bytes >> PAGE_SHIFT);
}

/* Each page of a run that has a count of its own: the head of a compound page, or all. */
#define for_each_counted_page(page, start, bytes)					\
	for (const struct page *__end = end_of_run((page) = virt_to_page(start), bytes);	\
	     (page) != __end; (page)++)

struct ka_direct_map ka_direct_map __read_mostly;

void __init ka_direct_map_init(void)
{
	ka_direct_map.base = PAGE_OFFSET;
	ka_direct_map.len = (unsigned long)high_memory - PAGE_OFFSET;
	ka_direct_map.pages = virt_to_page((void *)PAGE_OFFSET);
}

/* Memory can be plugged in after load. */
static void direct_map_cover(const void *end)
{
	const unsigned long need = (unsigned long)end - ka_direct_map.base;
	unsigned long len = READ_ONCE(ka_direct_map.len);

	while (unlikely(len < need))
		len = cmpxchg(&ka_direct_map.len, len, need);
}

/* Quiet, and never from the emergency reserves: a recorded block comes next. */
static gfp_t refill_gfp(gfp_t gfp)
{
	return ka_shared_gfp(gfp) | __GFP_NOWARN | __GFP_NOMEMALLOC;
}

void *ka_meta_alloc(size_t size, int node, gfp_t gfp)
{
	return kmalloc_node(size, refill_gfp(gfp), node);
}

void ka_meta_free(const void *ptr)
{
	kfree(ptr);
}

/* Allocate a block of @order, and keep only the @bytes of it that start at offset @from. */
void *ka_pages_get(unsigned int order, size_t from, size_t bytes, int node, gfp_t gfp)
{
	const size_t whole = PAGE_SIZE << order;
	struct page *page;
	void *start;

	gfp &= ~(__GFP_HIGHMEM | __GFP_MOVABLE | __GFP_COMP);
	page = alloc_pages_node(node, bytes == whole ? gfp | __GFP_COMP : gfp, order);
	if (!page)
		return NULL;
	start = page_address(page) + from;
	if (bytes != whole) {
		split_page(page, order);
		free_pages_exact(start - from, from);
		free_pages_exact(start + bytes, whole - from - bytes);
	}
	for_each_counted_page(page, start, bytes)
		page_ref_add(page, OWNED_COUNT - 1);
	return start;
}

void *ka_pages_alloc(size_t bytes, int node, gfp_t gfp)
{
	const unsigned int order = get_order(bytes);
	void *start;

	gfp = refill_gfp(gfp);
	if (order)
		gfp = (gfp | __GFP_NORETRY) & ~__GFP_RETRY_MAYFAIL;
	start = ka_pages_get(order, (PAGE_SIZE << order) - bytes, bytes, node, gfp);
	if (start)
		direct_map_cover(start + bytes);
	return start;
}

void ka_pages_tag(void *pages, size_t bytes, unsigned long tag)
{
	struct page *page;

	for_each_counted_page(page, pages, bytes)
		WRITE_ONCE(page->private, tag);
}

/* Whoever still holds a reference to one of the pages frees it in our place. */
void ka_pages_free(void *pages, size_t bytes)
{
	struct page *page;

	for_each_counted_page(page, pages, bytes) {
		page_ref_add(page, 1 - OWNED_COUNT);
		put_page(page);
	}
	if (in_task())
		ka_account_reclaimed_pages(bytes >> PAGE_SHIFT);
}

/* Is the count of any page not ours alone? */
bool ka_pages_are_shared(const void *pages, size_t bytes)
{
	const struct page *page = virt_to_page(pages), *end = end_of_run(page, bytes);

#pragma GCC unroll 4
	for (; page != end; page++)
		if (page_ref_count(page) != OWNED_COUNT)
			return true;
	return false;
}

/* Each such kfree() has also taken the page off the node's count of slab memory. */
unsigned int ka_pages_count_kfrees(void *pages, size_t bytes)
{
	unsigned int kfrees = 0;
	struct page *page;

	for_each_counted_page(page, pages, bytes) {
		const int missing = OWNED_COUNT - page_ref_count(page);

		if (likely(missing <= 0))
			continue;
		page_ref_add(page, missing);
		mod_node_page_state(page_pgdat(page), NR_SLAB_UNRECLAIMABLE_B,
				    missing * page_size(page));
		kfrees += missing;
	}
	return kfrees;
}
