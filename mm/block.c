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
	if (ka_room_for(req->size, 1) > KA_MAX_POOLED && !(req->gfp & KA_GFP_PASS_ON))
		return KA_FROM_PAGES;
	return KA_FROM_ANYWHERE;
}

static void *record(struct ka_heap *heap, struct ka_block *block)
{
	void *start = block->extent.start;
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	ka_tree_insert(&heap->blocks, &block->extent);
	heap->nr_blocks++;
	heap->block_bytes += block->charge - block->slack;
	WRITE_ONCE(heap->block_slack, heap->block_slack + block->slack);
	spin_unlock_irqrestore(&heap->lock, flags);
	return start;
}

static struct ka_block *block_create(struct ka_heap *heap, const struct ka_request *req,
				     enum ka_source source)
{
	const size_t charge = source == KA_FROM_PAGES ? ALIGN(req->size, PAGE_SIZE) : req->size;
	struct ka_block *block;

	if (!ka_charge(heap, charge, req->gfp))
		return NULL;
	block = ka_system_alloc(req, source);
	if (!block) {
		ka_uncharge(heap, charge);
		return NULL;
	}
	ka_leak_skip(block, block->extent.child, req->gfp);
	ka_note_peak(heap);
	block->charge = charge;
	block->slack = 0;
	return block;
}

/*
 * Cutting pages to size is slow, so a block may have slack: up to its size again,
 * while all slack together stays small, and no limit would pay for it.
 */
static size_t most_room(const struct ka_heap *heap, size_t size)
{
	const size_t slack = READ_ONCE(heap->block_slack);

	if (READ_ONCE(heap->limit) || slack >= KA_SPARE_BYTES)
		return size;
	return size + min(size, KA_SPARE_BYTES - slack);
}

static void set_size(struct ka_block *block, size_t size)
{
	block->extent.size = size;
	block->slack = block->charge - size;
}

/* A spare; or for a block that is growing, pages that need no cutting. */
static struct ka_block *block_with_slack(struct ka_heap *heap, const struct ka_request *req)
{
	const int node = req->node == NUMA_NO_NODE ? ka_local_node() : req->node;
	const size_t most = most_room(heap, req->size);
	struct ka_extent *spare = ka_spare_get(heap, NULL, node, req->size, most);
	struct ka_block *block = spare ? block_of(spare) : NULL;
	struct ka_request uncut = *req;

	uncut.size = 2UL << __fls(req->size - 1);
	if (spare && ka_want_init_on_alloc(req->gfp))
		memset(spare->start, 0, req->size);
	else if (!spare && req->growing && !KA_SYSTEM_GROWS && uncut.size <= most)
		block = block_create(heap, &uncut, KA_FROM_PAGES);
	if (block)
		set_size(block, req->size);
	return block;
}

void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *asked)
{
	const enum ka_source source = source_for(heap, asked);
	const struct ka_request req = {
		.size = ka_quantize(heap, asked->size),
		.align = max(asked->align, ka_usual_align(asked->size)),
		.node = asked->node,
		.gfp = asked->gfp,
		.growing = asked->growing,
	};
	struct ka_block *block = NULL;

	/* Under a sanitizer the spares are the blocks' quarantine, and none is used again. */
	if (source == KA_FROM_PAGES && req.align <= PAGE_SIZE && !ka_sanitized())
		block = block_with_slack(heap, &req);
	if (!block)
		block = block_create(heap, &req, source);
	if (!block)
		return NULL;
	if (block->own_pages)
		ka_leak_note(block->extent.start, req.size, req.gfp);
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
		heap->block_bytes -= block_of(extent)->charge - block_of(extent)->slack;
		WRITE_ONCE(heap->block_slack, heap->block_slack - block_of(extent)->slack);
		heap->freed[heap->nr_freed++ % KA_RECENT] = ~(unsigned long)extent->start;
	}
	spin_unlock_irqrestore(&heap->lock, flags);
	return extent ? block_of(extent) : NULL;
}

void ka_block_destroy(struct ka_heap *heap, struct ka_extent *extent)
{
	ka_uncharge(heap, block_of(extent)->charge);
	ka_system_free(block_of(extent));
}

static void retire(struct ka_heap *heap, struct ka_block *block)
{
	struct ka_extent *extent = &block->extent;

	if (block->own_pages)
		ka_leak_forget(extent->start);
	if (block->node == NUMA_NO_NODE) {
		ka_block_destroy(heap, extent);
		return;
	}
	if (ka_sanitized())
		ka_poison(extent->start, block->charge);
	extent->size = block->charge;
	ka_spare_put(heap, extent, NULL, block->node);
}

bool ka_block_free(struct ka_heap *heap, const void *ptr)
{
	struct ka_block *block = take_out(heap, ptr);

	if (block)
		retire(heap, block);
	return block;
}

static bool grow_memory(struct ka_heap *heap, struct ka_block *block, size_t size)
{
	if (!KA_SYSTEM_GROWS || !ka_charge(heap, size - block->charge, 0))
		return false;
	if (!ka_system_grow(block, size)) {
		ka_uncharge(heap, size - block->charge);
		return false;
	}
	ka_note_peak(heap);
	block->charge = size;
	return true;
}

/*
 * Grow a large block to *@size; or if its slack has room for @need, as far as that
 * goes. NULL leaves the block as it was.
 */
void *ka_block_grow(struct ka_heap *heap, const void *ptr, size_t need, size_t *size)
{
	struct ka_block *block = take_out(heap, ptr);
	bool grown;
	void *start;

	if (!block)
		return NULL;
	if (block->slack && need <= block->charge)
		*size = min(*size, block->charge);
	grown = (block->slack && *size <= block->charge) ||
		(*size > block->charge && grow_memory(heap, block, *size));
	if (grown)
		set_size(block, *size);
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

void ka_blocks_free_all(struct ka_heap *heap)
{
	while (ka_block_free(heap, NULL))
		cond_resched();
}

void ka_blocks_abandon(struct ka_heap *heap)
{
	struct ka_block *block;

	while ((block = take_out(heap, NULL))) {
		ka_system_abandon(block);
		cond_resched();
	}
}
