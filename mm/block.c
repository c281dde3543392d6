// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Recorded blocks: large objects, requests that pools cannot serve, and all of
 * the system back end. Each has a record in its heap's table, and no header.
 * A block is charged all that it takes: rounding, padding and the record.
 */
#include "internal.h"

/*
 * kmalloc() has neither __GFP_DMA32 nor a chosen alignment above a page. It rounds
 * a large object up to a power of two, which would waste too much of a limit.
 */
static enum ka_source source_for(const struct ka_heap *heap, const struct ka_request *req)
{
	const bool is_large = req->size > KA_MAX_SLAB;

	if (req->align > PAGE_SIZE || req->gfp & __GFP_DMA32)
		return KA_FROM_PAGES;
	if (heap->backend == KA_BACKEND_SYSTEM)
		return is_large && READ_ONCE(heap->limit) ? KA_FROM_PAGES : KA_FROM_SLAB;
	return is_large || ka_room_for(req->size, 1) > KA_MAX_POOLED ? KA_FROM_PAGES : KA_FROM_SLAB;
}

/*
 * What the platform is asked for: the usable size, and every kind of alignment. Code
 * such as copy_page_to_iter() needs what may stand for kmalloc's memory to be compound.
 */
static struct ka_request rounded(struct ka_heap *heap, const struct ka_request *asked)
{
	struct ka_request req = *asked;

	req.size = ka_quantize(heap, asked->size);
	req.align = ka_align_for(asked);
	req.compound = KA_HAS_COMPOUND && !asked->may_vmalloc &&
		       !ka_limit_wants_cutting(heap, req.size);
	return req;
}

static size_t compound_size(size_t size)
{
	return 2UL << __fls(max_t(size_t, size, PAGE_SIZE) - 1);
}

static struct ka_block *block_create(struct ka_heap *heap, const struct ka_request *req,
				     enum ka_source source)
{
	const size_t charge = ka_system_cost(req, source);
	struct ka_block *block;

	if (!ka_charge(heap, charge, ka_ceiling(heap, req)))
		return NULL;
	block = ka_system_alloc(req, source);
	if (!block) {
		ka_uncharge(heap, charge);
		return NULL;
	}
	ka_leak_skip(block, block->extent.child, req->gfp);
	ka_note_growth(heap, charge);
	block->charge = charge;
	block->source = source;
	block->deferred = false;
	block->lost = false;
	if (heap->backend == KA_BACKEND_SYSTEM)
		block->node = NUMA_NO_NODE;
	return block;
}

void ka_block_destroy(struct ka_heap *heap, struct ka_extent *extent)
{
	struct ka_block *block = ka_block_of(extent);

	ka_report_kfrees(heap, ka_system_count_kfrees(block));
	ka_uncharge(heap, block->charge);
	ka_system_free(block);
}

static void *record(struct ka_heap *heap, struct ka_block *block)
{
	void *start = block->extent.start;
	struct ka_block *stale = ka_blocks_insert(&heap->blocks, block);

	if (unlikely(stale)) {
		ka_report_kfrees(heap, !stale->lost);
		stale->lost = true;
		ka_block_destroy(heap, &stale->extent);
	}
	return start;
}

static void *hand_out(struct ka_heap *heap, struct ka_block *block, const struct ka_request *req)
{
	if (!block)
		return NULL;
	block->extent.size = req->size;
	if (block->own_pages)
		ka_leak_note(block->extent.start, req->size, req->gfp);
	return record(heap, block);
}

/*
 * Cutting pages to size is slow, so any block may have slack: up to its size again,
 * while all slack together stays small, and no limit would pay for it. Under a
 * sanitizer, spares are the blocks' quarantine, and none is used again.
 * Returns the most room that @req may get, or 0 if it must get pages of its own.
 */
static size_t most_room(const struct ka_heap *heap, const struct ka_request *req)
{
	const size_t slack = READ_ONCE(heap->blocks.slack), size = ALIGN(req->size, PAGE_SIZE);

	if (ka_sanitized() || req->gfp & KA_GFP_PASS_ON || heap->backend == KA_BACKEND_SYSTEM ||
	    req->align > min_t(size_t, size, KA_MAX_USUAL_ALIGN))
		return 0;
	if (req->compound)
		return compound_size(size);
	if (READ_ONCE(heap->limit) || slack >= KA_SPARE_BYTES)
		return size;
	return size + min(size, KA_SPARE_BYTES - slack);
}

/* Serve @asked with a spare block, if one fits. Each has the usual alignment of any size in it. */
void *ka_block_reuse(struct ka_heap *heap, const struct ka_request *asked)
{
	struct ka_extent *spare;
	struct ka_request req;

	if (source_for(heap, asked) != KA_FROM_PAGES)
		return NULL;
	req = rounded(heap, asked);
	spare = ka_spare_get(heap, NULL, req.node == NUMA_NO_NODE ? ka_local_node() : req.node,
			     req.compound ? compound_size(req.size) : req.size,
			     most_room(heap, &req));
	if (!spare)
		return NULL;
	if (ka_want_init_on_alloc(req.gfp))
		memset(spare->start, 0, req.size);
	return hand_out(heap, ka_block_of(spare), &req);
}

/* A block that is growing gets pages that need no cutting, if it may have the slack. */
static struct ka_block *create_contiguous(struct ka_heap *heap, struct ka_request req,
					  enum ka_source source)
{
	if (KA_HAS_COMPOUND && req.growing && compound_size(req.size) <= most_room(heap, &req))
		req.compound = true;
	return block_create(heap, &req, source);
}

/* Serve @asked with new memory. As in kvmalloc(), vmalloc comes before any reclaim. */
void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *asked)
{
	const enum ka_source source = source_for(heap, asked);
	const struct ka_request req = rounded(heap, asked);
	struct ka_request quick = req;

	if (!req.may_vmalloc || !ka_may_vmalloc(max(req.size, req.align), req.gfp))
		return hand_out(heap, create_contiguous(heap, req, source), &req);
	quick.gfp = ka_quietly(req.gfp) & ~__GFP_DIRECT_RECLAIM;
	return hand_out(heap, create_contiguous(heap, quick, source) ?:
			      block_create(heap, &req, KA_FROM_VMALLOC), &req);
}

/* Pages that somebody still holds, for a send perhaps, must keep their contents. */
static void retire(struct ka_heap *heap, struct ka_block *block)
{
	struct ka_extent *extent = &block->extent;

	if (block->own_pages)
		ka_leak_forget(extent->start);
	if (block->node == NUMA_NO_NODE || ka_pages_are_shared(extent->start, block->room)) {
		ka_block_destroy(heap, extent);
		return;
	}
	if (ka_want_init_on_free())
		memzero_explicit(extent->start, extent->size);
	if (ka_sanitized())
		ka_poison(extent->start, block->room);
	extent->size = block->room;
	ka_spare_put(heap, extent, NULL, block->node);
}

bool ka_block_free(struct ka_heap *heap, const void *ptr)
{
	struct ka_block *block = ka_blocks_remove(&heap->blocks, ptr);

	if (block)
		retire(heap, block);
	return block;
}

static bool grow_memory(struct ka_heap *heap, struct ka_block *block, size_t size)
{
	const size_t more = size - block->room;

	if (!KA_SYSTEM_GROWS || !ka_charge(heap, more, ka_limit_of(heap)))
		return false;
	if (!ka_system_resize(block, size)) {
		ka_uncharge(heap, more);
		return false;
	}
	ka_note_growth(heap, more);
	block->room = size;
	block->charge += more;
	return true;
}

/*
 * Grow a large block to *@size; or if its slack has room for @need, as far as that
 * goes. NULL leaves the block as it was.
 */
void *ka_block_grow(struct ka_heap *heap, const void *ptr, size_t need, size_t *size, gfp_t gfp)
{
	struct ka_block *block = ka_blocks_remove(&heap->blocks, ptr);
	bool grown;
	void *start;

	if (!block)
		return NULL;
	if (need <= block->room)
		*size = min(*size, block->room);
	grown = *size <= block->room || grow_memory(heap, block, *size);
	if (grown)
		block->extent.size = *size;
	if (grown && block->own_pages) {
		ka_leak_forget(block->extent.start);
		ka_leak_note(block->extent.start, *size, gfp);
	}
	start = record(heap, block);
	return grown ? start : NULL;
}

/* Give back the end of a large block, where the system can. NULL leaves it as it was. */
void *ka_block_shrink(struct ka_heap *heap, const void *ptr, size_t size)
{
	struct ka_block *block = KA_SYSTEM_GROWS ? ka_blocks_remove(&heap->blocks, ptr) : NULL;
	bool shrunk;
	void *start;

	if (!block)
		return NULL;
	shrunk = ka_system_resize(block, size);
	if (shrunk) {
		ka_uncharge(heap, block->room - size);
		block->charge -= block->room - size;
		block->room = size;
		block->extent.size = size;
	}
	start = record(heap, block);
	return shrunk ? start : NULL;
}

void ka_blocks_free_all(struct ka_heap *heap)
{
	struct ka_block *block;

	while ((block = ka_blocks_remove(&heap->blocks, NULL))) {
		block->node = NUMA_NO_NODE;
		retire(heap, block);
		cond_resched();
	}
}

void ka_blocks_abandon(struct ka_heap *heap)
{
	struct ka_block *block;

	while ((block = ka_blocks_remove(&heap->blocks, NULL))) {
		ka_system_abandon(block);
		cond_resched();
	}
}
