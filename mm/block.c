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

static void *record(struct ka_heap *heap, struct ka_block *block)
{
	void *start = block->extent.start;
	unsigned long flags;

	ka_note_peak(heap);
	spin_lock_irqsave(&heap->lock, flags);
	ka_tree_insert(&heap->blocks, &block->extent);
	heap->nr_blocks++;
	heap->block_bytes += block->charge;
	spin_unlock_irqrestore(&heap->lock, flags);
	return start;
}

void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *asked)
{
	const enum ka_source source = source_for(heap, asked);
	const struct ka_request req = {
		.size = ka_quantize(heap, asked->size),
		.align = max(asked->align, ka_usual_align(asked->size)),
		.node = asked->node,
		.gfp = asked->gfp,
	};
	const size_t charge = source == KA_FROM_PAGES ? ALIGN(req.size, PAGE_SIZE) : req.size;
	struct ka_block *block;

	if (!ka_charge(heap, charge, req.gfp))
		return NULL;
	block = ka_system_alloc(&req, source);
	if (!block) {
		ka_uncharge(heap, charge);
		return NULL;
	}
	block->charge = charge;
	return record(heap, block);
}

static struct ka_extent *find(const struct ka_heap *heap, const void *ptr)
{
	struct ka_extent *extent = ka_tree_find(&heap->blocks, ptr);

	return extent && extent->start == ptr ? extent : NULL;
}

/* Take the block at @ptr out of the table; with no @ptr, any block. It stays charged. */
static struct ka_block *take_out(struct ka_heap *heap, const void *ptr)
{
	struct ka_extent *extent;
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	extent = ptr ? find(heap, ptr) : heap->blocks.root;
	if (extent) {
		ka_tree_remove(&heap->blocks, extent);
		heap->nr_blocks--;
		heap->block_bytes -= block_of(extent)->charge;
		heap->freed[heap->nr_freed++ % KA_RECENT] = ~(unsigned long)extent->start;
	}
	spin_unlock_irqrestore(&heap->lock, flags);
	return extent ? block_of(extent) : NULL;
}

bool ka_block_free(struct ka_heap *heap, const void *ptr)
{
	struct ka_block *block = take_out(heap, ptr);

	if (!block)
		return false;
	ka_uncharge(heap, block->charge);
	ka_system_free(block);
	return true;
}

/* Have the system grow a large block, if it can. NULL leaves the block as it was. */
void *ka_block_grow(struct ka_heap *heap, const void *ptr, size_t size)
{
	struct ka_block *block = KA_SYSTEM_GROWS ? take_out(heap, ptr) : NULL;
	bool grown;
	void *start;

	if (!block)
		return NULL;
	grown = size > block->charge && ka_charge(heap, size - block->charge, 0);
	if (grown && !ka_system_grow(block, size)) {
		ka_uncharge(heap, size - block->charge);
		grown = false;
	}
	if (grown)
		block->charge = size;
	start = record(heap, block);
	return grown ? start : NULL;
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
	struct ka_block *block;

	while ((block = take_out(heap, NULL))) {
		ka_uncharge(heap, block->charge);
		release(block);
		cond_resched();
	}
}
