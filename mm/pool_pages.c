// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Making a pool from pages, and giving the pages back. */
#include "pool.h"

/* Every place that could pass for a slot is marked free, so that freeing one is caught. */
static void format(const struct ka_bin *bin, const struct ka_pool *pool)
{
	const struct ka_extent *extent = &pool->extent;
	const unsigned long tag = ka_pool_tag(bin, pool);
	struct ka_pool_header *header = ka_header_of(extent->start, ka_tag_shape(bin->heap, tag));
	const size_t size = ka_class_size(bin->cls);
	void *obj = extent->start + extent->size;

	if (ka_sanitized())
		__ka_expose(extent->start, extent->size, extent->size);
#pragma GCC unroll 4
	for (size_t left = extent->size / size; left; left--)
		ka_take_in(obj -= size, tag);
	if (header) {
		header->keyed_pool = (unsigned long)pool ^ bin->heap->key;
		header->check = ka_header_check(header, header->keyed_pool);
	}
	if (ka_sanitized())
		ka_poison(extent->start, extent->size);
	ka_pages_tag(extent->start, extent->size, tag);
}

/*
 * If they are over an eighth, the pages that would hold no object may be cut off. Otherwise
 * they stay: cutting is slow, and the rest of the kernel expects a compound page.
 */
size_t ka_pool_bytes(const struct ka_bin *bin, unsigned int order)
{
	const struct ka_class *info = &ka_class_info[bin->cls];
	const size_t whole = PAGE_SIZE << order;
	const size_t cut = ALIGN(info->slots[order] * ka_class_size(bin->cls), PAGE_SIZE);

	if (order == info->max_order && cut < whole - whole / 8 &&
	    ka_limit_wants_cutting(bin->heap, whole))
		return cut;
	return whole;
}

static size_t record_size(unsigned int nr_slots)
{
	return sizeof(struct ka_pool) + 2 * BITS_TO_LONGS(nr_slots) * sizeof(long);
}

/* A pool that is in no bin yet. */
struct ka_pool *ka_pool_create(struct ka_bin *bin, unsigned int order, size_t ceiling, gfp_t gfp)
{
	const unsigned int nr_slots = ka_class_info[bin->cls].slots[order];
	const size_t bytes = ka_pool_bytes(bin, order), charge = bytes + record_size(nr_slots);
	struct ka_heap *heap = bin->heap;
	struct ka_pool *pool;
	void *pages;

	/* Free spares rather than raise the peak footprint. */
	if (atomic_long_read(&heap->footprint) + charge > (size_t)atomic_long_read(&heap->peak))
		ka_spares_drop(heap, charge);
	if (!ka_charge(heap, charge, ceiling))
		return NULL;
	pages = ka_pages_alloc(bytes, ka_class_size(bin->cls), bin->node, gfp);
	if (!pages)
		goto uncharge;
	pool = ka_meta_alloc(record_size(nr_slots), bin->node, gfp);
	if (!pool)
		goto free_pages;
	ka_leak_skip(pool, pool->extent.child, gfp);
	ka_note_growth(heap, charge);
	pool->extent.start = pages;
	pool->extent.size = bytes;
	pool->nr_slots = nr_slots;
	format(bin, pool);
	trace_karena_pool_create(heap->label, ka_class_size(bin->cls), bin->node, bytes);
	return pool;

free_pages:
	ka_pages_free(pages, bytes);
uncharge:
	ka_uncharge(heap, charge);
	return NULL;
}

void ka_pool_destroy(struct ka_bin *bin, struct ka_extent *extent)
{
	struct ka_pool *pool = ka_pool_of(extent);

	trace_karena_pool_release(bin->heap->label, ka_class_size(bin->cls), bin->node,
				  extent->size);
	ka_report_kfrees(bin->heap, ka_pages_count_kfrees(extent->start, extent->size));
	if (ka_sanitized())
		__ka_expose(extent->start, extent->size, extent->size);
	ka_pages_tag(extent->start, extent->size, 0);
	ka_pages_free(extent->start, extent->size);
	ka_uncharge(bin->heap, extent->size + record_size(pool->nr_slots));
	ka_meta_free(pool);
}
