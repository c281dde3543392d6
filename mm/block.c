// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Recorded blocks: large objects, requests that pools cannot serve, and all of
 * the system back end. Each has a record in its heap's table, and no header.
 */
#include "internal.h"

static struct ka_block *block_of(struct ka_extent *extent)
{
	return container_of(extent, struct ka_block, extent);
}

static enum ka_source source_for(const struct ka_heap *heap, const struct ka_request *req)
{
	if (req->align > PAGE_SIZE)
		return KA_FROM_PAGES;
	if (heap->backend == KA_BACKEND_SYSTEM)
		return req->size > KA_MAX_POOLED ? KA_FROM_ANYWHERE : KA_FROM_SLAB;
	if (req->size > KA_MAX_POOLED && !(req->gfp & KA_GFP_PASS_ON))
		return KA_FROM_PAGES;
	return KA_FROM_ANYWHERE;
}

void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *asked)
{
	const enum ka_source source = source_for(heap, asked);
	const size_t usual = min_t(size_t, asked->size & -asked->size, PAGE_SIZE);
	const struct ka_request req = {
		.size = ka_quantize(heap, asked->size),
		.align = max(asked->align, usual),
		.node = asked->node,
		.gfp = asked->gfp,
	};
	const size_t charge = source == KA_FROM_PAGES ? ALIGN(req.size, PAGE_SIZE) : req.size;
	struct ka_block *block;
	unsigned long flags;
	void *start;

	if (!ka_charge(heap, charge, req.gfp))
		return NULL;
	block = ka_system_alloc(&req, source);
	if (!block) {
		ka_uncharge(heap, charge);
		return NULL;
	}
	ka_note_peak(heap);
	block->charge = charge;
	start = block->extent.start;

	spin_lock_irqsave(&heap->lock, flags);
	ka_tree_insert(&heap->blocks, &block->extent);
	heap->nr_blocks++;
	heap->block_bytes += charge;
	spin_unlock_irqrestore(&heap->lock, flags);
	return start;
}

static struct ka_extent *find(const struct ka_heap *heap, const void *ptr)
{
	struct ka_extent *extent = ka_tree_find(&heap->blocks, ptr);

	return extent && extent->start == ptr ? extent : NULL;
}

static void write_off(struct ka_heap *heap, const struct ka_block *block)
{
	heap->nr_blocks--;
	heap->block_bytes -= block->charge;
	ka_uncharge(heap, block->charge);
	heap->freed[heap->nr_freed++ % KA_RECENT] = ~(unsigned long)block->extent.start;
}

bool ka_block_free(struct ka_heap *heap, const void *ptr)
{
	struct ka_extent *extent;
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	extent = find(heap, ptr);
	if (extent) {
		ka_tree_remove(&heap->blocks, extent);
		write_off(heap, block_of(extent));
	}
	spin_unlock_irqrestore(&heap->lock, flags);
	if (extent)
		ka_system_free(block_of(extent));
	return extent;
}

/* 0 if @ptr is not the start of a block. */
size_t ka_block_size(struct ka_heap *heap, const void *ptr)
{
	const struct ka_extent *extent;
	unsigned long flags;
	size_t size;

	spin_lock_irqsave(&heap->lock, flags);
	extent = find(heap, ptr);
	size = extent ? extent->size : 0;
	spin_unlock_irqrestore(&heap->lock, flags);
	return size;
}

/* Why @ptr is not a block: it is inside one, it was one lately, or neither. */
enum ka_misuse ka_blocks_explain(struct ka_heap *heap, const void *ptr)
{
	enum ka_misuse kind = KA_MISUSE_FOREIGN;
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	for (unsigned int i = 0; i < KA_RECENT; i++)
		if (heap->freed[i] && heap->freed[i] == ~(unsigned long)ptr)
			kind = KA_MISUSE_DOUBLE_FREE;
	if (ka_tree_search(&heap->blocks, ptr))
		kind = KA_MISUSE_INTERIOR;
	spin_unlock_irqrestore(&heap->lock, flags);
	return kind;
}

/* Pass every block to @release. May sleep. */
void ka_blocks_release(struct ka_heap *heap, void (*release)(struct ka_block *block))
{
	for (;;) {
		struct ka_extent *extent;
		unsigned long flags;

		spin_lock_irqsave(&heap->lock, flags);
		extent = ka_tree_pop(&heap->blocks);
		if (extent)
			write_off(heap, block_of(extent));
		spin_unlock_irqrestore(&heap->lock, flags);
		if (!extent)
			return;
		release(block_of(extent));
		cond_resched();
	}
}
