// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Taking a pool's pages from the system, and giving them back. The heap is charged for the
 * pages and the record. A pool here is in no bin.
 */
#include "pool.h"

/* Every place that could pass for a slot is marked free, so that freeing one is caught. */
static void format(const struct ka_bin *bin, const struct ka_pool *pool)
{
	const struct ka_extent *extent = &pool->extent;
	const unsigned long tag = ka_pool_tag(bin, pool);
	struct ka_pool_header *header = ka_header_of(extent->start, ka_tag_geometry(bin->set, tag));
	const size_t size = bin->class->size, mark = bin->class->mark;
	void *const end = extent->start + extent->size;
	void *obj = end;

	ka_unpoison(extent->start, extent->size);
	for (size_t slot = 1; bin->class->ctor && slot <= pool->nr_slots; slot++)
		bin->class->ctor(end - slot * size);
#pragma GCC unroll 4
	for (size_t left = extent->size / size; left; left--)
		ka_mark_free(obj -= size, mark, tag);
	if (header) {
		header->keyed_pool = (unsigned long)pool ^ bin->set->key;
		header->check = ka_header_check(header, header->keyed_pool);
	}
	ka_poison(extent->start, extent->size);
	ka_pages_tag(extent->start, extent->size, tag);
}

/*
 * Near a limit, pages that would hold no object are trimmed off if they are over an eighth.
 * Otherwise they stay: trimming is slow, and the rest of the kernel expects a compound page.
 */
size_t ka_pool_bytes(const struct ka_bin *bin, unsigned int order)
{
	const struct ka_class *info = bin->class;
	const size_t whole = PAGE_SIZE << order;
	const size_t trimmed = ALIGN(info->orders[order].slots * bin->class->size, PAGE_SIZE);

	if (order == info->max_order && trimmed < whole - whole / 8 &&
	    ka_limit_wants_exact(bin->heap, whole))
		return trimmed;
	return whole;
}

static size_t record_size(const struct ka_bin *bin, unsigned int nr_slots)
{
	return ka_block_record_cost(sizeof(struct ka_pool) + ka_pool_bitmaps(bin->class, nr_slots));
}

size_t ka_pool_cost(const struct ka_bin *bin, unsigned int order)
{
	return ka_pool_bytes(bin, order) + record_size(bin, bin->class->orders[order].slots);
}

/* Fails if the heap's footprint would pass @ceiling. */
struct ka_pool *ka_pool_create(struct ka_bin *bin, unsigned int order, size_t ceiling, gfp_t gfp)
{
	const unsigned int nr_slots = bin->class->orders[order].slots;
	const size_t charge = ka_pool_cost(bin, order);
	const size_t bytes = charge - record_size(bin, nr_slots);
	struct ka_heap *heap = bin->heap;
	struct ka_pool *pool;
	void *pages;

	if (!ka_charge(heap, charge, ceiling))
		return NULL;
	pages = ka_pages_alloc(bytes, bin->class->alone, bin->node, gfp);
	if (!pages)
		goto uncharge;
	pool = ka_record_alloc(record_size(bin, nr_slots), bin->node, gfp);
	if (!pool)
		goto free_pages;
	ka_kmemleak_scan_from(pool, pool->extent.child, gfp);
	ka_note_growth(heap, charge);
	ka_set_get(bin->set);
	pool->extent.start = pages;
	pool->extent.size = bytes;
	pool->nr_slots = nr_slots;
	format(bin, pool);
	trace_karena_pool_create(heap->label, bin->class->size, bin->node, bytes);
	return pool;

free_pages:
	ka_pages_free(pages, bytes);
uncharge:
	ka_uncharge(heap, charge);
	return NULL;
}

void ka_pool_destroy(struct ka_bin *bin, struct ka_pool *pool)
{
	const struct ka_extent *extent = &pool->extent;

	trace_karena_pool_release(bin->heap->label, bin->class->size, bin->node,
				  extent->size);
	ka_warn_kfrees(bin->heap->name, ka_pages_count_kfrees(extent->start, extent->size));
	ka_unpoison(extent->start, extent->size);
	ka_pages_tag(extent->start, extent->size, 0);
	ka_pages_free(extent->start, extent->size);
	ka_uncharge(bin->heap, extent->size + record_size(bin, pool->nr_slots));
	ka_record_free(pool);
	ka_set_put(bin->set);
}
