// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Pages from the page allocator, and records from kmalloc().
 *
 * While karena owns a page, it keeps the page's reference count 2^30 away from zero.
 * kfree() in Linux 6.1 and 6.12 takes any page that is not a slab's for a large
 * kmalloc(), and drops a reference. With the bias, a stray kfree() frees nothing, and
 * shows as a missing reference.
 *
 * The bias is negative for pages that several objects share. That makes sendpage_ok()
 * false, as it is for a slab, so the network stack copies the data and keeps no reference
 * to memory that will be handed out again.
 *
 * An object over KA_MAX_SLAB has pages of its own, and their bias is positive. As with
 * kmalloc(), others may hold references past the free. The free checks for those, and
 * then does not reuse the pages.
 */
#include "../platform.h"

#include <linux/irq_work.h>
#include <linux/vmalloc.h>

#define BIAS	(1 << 30)

static const struct page *end_of_run(const struct page *first, size_t bytes)
{
	return first + (PageHead((struct page *)first) ? 1 : bytes >> PAGE_SHIFT);
}

/* Each page of a run that has a count of its own: the head of a compound page, or all. */
#define for_each_counted_page(page, start, bytes)					     \
	for (const struct page *__end = end_of_run((page) = virt_to_head_page(start), bytes); \
	     (page) != __end; (page)++)

/* What the count of one of karena's pages is if nobody else has a reference. */
static int own_count(const struct page *page)
{
	return page_ref_count(page) > 0 ? BIAS : -BIAS;
}

struct ka_direct_map ka_direct_map __read_mostly;
struct workqueue_struct *ka_unbound_queue;

/* Memory can be plugged in after load. */
static void direct_map_cover(const void *end)
{
	const unsigned long need = (unsigned long)end - ka_direct_map.base;
	unsigned long len = READ_ONCE(ka_direct_map.len);

	while (unlikely(len < need))
		len = cmpxchg(&ka_direct_map.len, len, need);
}

/* No warning and no emergency reserves: if a refill fails, the request is tried as a block. */
static gfp_t refill_gfp(gfp_t gfp)
{
	return ka_shared_gfp(gfp) | __GFP_NOWARN | __GFP_NOMEMALLOC;
}

void *ka_record_alloc(size_t size, int node, gfp_t gfp)
{
	return kmalloc_node(size, refill_gfp(gfp), node);
}

void ka_record_free(const void *ptr)
{
	kfree(ptr);
}

/* Allocate pages of @order, and keep only the @bytes of them that start at offset @from. */
void *ka_pages_get(unsigned int order, size_t from, size_t bytes, bool may_be_held,
		   int node, gfp_t gfp)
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
		page_ref_add(page, (may_be_held ? BIAS : -BIAS) - 1);
	return start;
}

void *ka_pages_alloc(size_t bytes, bool alone, int node, gfp_t gfp)
{
	const unsigned int order = get_order(bytes);
	void *start;

	gfp = refill_gfp(gfp);
	if (order)
		gfp = (gfp | __GFP_NORETRY) & ~__GFP_RETRY_MAYFAIL;
	start = ka_pages_get(order, (PAGE_SIZE << order) - bytes, bytes, alone, node, gfp);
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

bool ka_pages_are_shared(const void *pages, size_t bytes)
{
	const struct page *page = virt_to_head_page(pages), *end = end_of_run(page, bytes);
	const int own = own_count(page);

#pragma GCC unroll 4
	for (; page != end; page++)
		if (page_ref_count(page) != own)
			return true;
	return false;
}

/* Remove the bias. If somebody still has a reference, their put_page() frees the page. */
static void release(void *pages, size_t bytes)
{
	struct page *page;

	for_each_counted_page(page, pages, bytes) {
		page_ref_add(page, 1 - own_count(page));
		put_page(page);
	}
}

/*
 * kmalloc's large objects are compound pages, so other code may take one reference for
 * a whole object. A run of pages that was trimmed to size is not compound, and must stay
 * allocated while any of its pages is held. It waits on this list, with the link in its
 * first page's private word and its size in the second's. There is no callback for the
 * last put_page(), so the list is polled.
 */
static LLIST_HEAD(held_runs);
static bool unloading;

static void release_unheld(struct work_struct *unused);
static DECLARE_DEFERRABLE_WORK(held_work, release_unheld);

static void poll_later(struct irq_work *unused)
{
	queue_delayed_work(ka_unbound_queue, &held_work, HZ / 4);
}

/* The caller of a free may be a probe that holds the timers' lock. */
static DEFINE_IRQ_WORK(held_irq_work, poll_later);

static void keep_while_held(struct page *first, size_t bytes)
{
	set_page_private(first + 1, bytes);
	llist_add((struct llist_node *)&first->private, &held_runs);
	if (!READ_ONCE(unloading))
		irq_work_queue(&held_irq_work);
}

static void release_unheld(struct work_struct *unused)
{
	struct llist_node *node, *next;

	llist_for_each_safe(node, next, llist_del_all(&held_runs)) {
		struct page *first = container_of((unsigned long *)node, struct page, private);
		const size_t bytes = page_private(first + 1);

		set_page_private(first, 0);
		set_page_private(first + 1, 0);
		ka_pages_free(page_address(first), bytes);
		cond_resched();
	}
}

void ka_pages_free(void *pages, size_t bytes)
{
	struct page *first = virt_to_page(pages);

	if (end_of_run(first, bytes) > first + 1 && own_count(first) > 0 &&
	    ka_pages_are_shared(pages, bytes)) {
		keep_while_held(first, bytes);
		return;
	}
	release(pages, bytes);
	if (in_task())
		ka_account_reclaimed_pages(bytes >> PAGE_SHIFT);
}

int __init ka_pages_init(void)
{
	ka_direct_map.base = PAGE_OFFSET;
	ka_direct_map.len = (unsigned long)high_memory - PAGE_OFFSET;
	ka_direct_map.pages = virt_to_page((void *)PAGE_OFFSET);
	ka_unbound_queue = alloc_workqueue("karena-unbound",
					   WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	return ka_unbound_queue ? 0 : -ENOMEM;
}

void ka_pages_exit(void)
{
	WRITE_ONCE(unloading, true);
	flush_delayed_work(&held_work);		/* one that began before the flag was set */
	irq_work_sync(&held_irq_work);
	cancel_delayed_work_sync(&held_work);
	release_unheld(NULL);
	if (!llist_empty(&held_runs))
		pr_warn("the pages of freed objects that others still hold will never be freed\n");
	destroy_workqueue(ka_unbound_queue);
}

static struct page *head_page_of(const void *addr)
{
	return compound_head(is_vmalloc_addr(addr) ? vmalloc_to_page(addr) : virt_to_page(addr));
}

/* Adding half of a count's range turns it from positive to negative, or back. */
static void flip_counts(const void *start, size_t bytes)
{
	const struct page *last = NULL;

	for (const void *at = start - offset_in_page(start); at < start + bytes; at += PAGE_SIZE) {
		struct page *page = head_page_of(at);

		if (page != last)
			page_ref_add(page, INT_MIN);
		last = page;
	}
}

bool ka_pages_forbid_sends(const void *obj, size_t size)
{
	struct page *first = head_page_of(obj);

	if (PageSlab(first) || page_ref_count(first) <= 0)
		return false;
	flip_counts(obj, size);
	return true;
}

void ka_pages_allow_sends(const void *obj, size_t size)
{
	if (page_ref_count(head_page_of(obj)) < 0)
		flip_counts(obj, size);
}

/* Each stray kfree() has also subtracted the page from the node's count of slab memory. */
unsigned int ka_pages_count_kfrees(void *pages, size_t bytes)
{
	unsigned int kfrees = 0;
	struct page *page;

	for_each_counted_page(page, pages, bytes) {
		const int missing = own_count(page) - page_ref_count(page);

		if (likely(missing <= 0))
			continue;
		page_ref_add(page, missing);
		mod_node_page_state(page_pgdat(page), NR_SLAB_UNRECLAIMABLE_B,
				    missing * page_size(page));
		kfrees += missing;
	}
	return kfrees;
}
