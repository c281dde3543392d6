// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Pool pages from the page allocator, and records from kmalloc. */
#include "../internal.h"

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

void *ka_pages_alloc(unsigned int order, int node, gfp_t gfp)
{
	struct page *page;

	gfp = refill_gfp(gfp) | __GFP_COMP;
	if (order)
		gfp = (gfp | __GFP_NORETRY) & ~__GFP_RETRY_MAYFAIL;
	page = alloc_pages_node(node, gfp, order);
	if (!page)
		return NULL;
	direct_map_cover(page_address(page) + (PAGE_SIZE << order));
	return page_address(page);
}

void ka_pages_tag(void *pages, unsigned int order, unsigned long tag)
{
	set_page_private(virt_to_page(pages), tag);
}

/* Someone may hold a reference to a pool's page, and then frees it in our place. */
void ka_pages_free(void *pages, unsigned int order)
{
	put_page(virt_to_page(pages));
}
