// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Blocks: the objects that are not in pools. They are the large objects, the requests that
 * no pool can serve, and all objects of the system back end. This file chooses where a block
 * comes from, passes the small ones to small_block.c, and handles the large ones.
 *
 * A large block has no header. Its record is a separate allocation in the heap's table, so a
 * stray kfree() of the block damages nothing of karena's. A freed block of whole pages becomes a
 * spare, and may serve a later request of about its size.
 */
#include "core.h"

/*
 * kmalloc() has neither __GFP_DMA32 nor a chosen alignment above a page. It also rounds
 * a large object up to a power of two, which would waste too much of a limit.
 */
static enum ka_source source_for(const struct ka_heap *heap, const struct ka_request *req)
{
	const bool is_large = req->size > KA_MAX_SLAB;

	if (req->align > PAGE_SIZE || req->gfp & __GFP_DMA32)
		return KA_FROM_PAGES;
	if (heap->backend == KA_BACKEND_SYSTEM)
		return is_large && READ_ONCE(heap->limit) ? KA_FROM_PAGES : KA_FROM_SLAB;
	if (is_large || ka_padded_size(req->size, 1) > KA_MAX_POOLED)
		return KA_FROM_PAGES;
	return KA_FROM_SLAB;
}

/*
 * What the os layer is asked for: the usable size, and every kind of alignment. Code such as
 * copy_page_to_iter() expects a compound page behind memory that could be kmalloc's.
 */
static struct ka_request rounded(struct ka_heap *heap, const struct ka_request *asked)
{
	struct ka_request req = *asked;

	req.size = ka_rounded_size(heap, asked->size);
	req.align = ka_align_for(asked);
	req.compound = KA_HAS_COMPOUND && !asked->may_vmalloc &&
		       !ka_limit_wants_exact(heap, req.size);
	return req;
}

static size_t compound_size(size_t size)
{
	return 2UL << __fls(max_t(size_t, size, PAGE_SIZE) - 1);
}

/* Put @block in the table. If its address is there already, kfree() freed the earlier block. */
static void *insert(struct ka_heap *heap, struct ka_block *block)
{
	void *start = block->extent.start;
	struct ka_block *stale = ka_blocks_insert(&heap->blocks, block);

	if (unlikely(stale)) {
		ka_warn_kfrees(heap->name, !stale->memory.lost);
		stale->memory.lost = true;
		ka_block_destroy(heap, stale);
	}
	return start;
}

static void *hand_out(struct ka_heap *heap, struct ka_block *block, const struct ka_request *req)
{
	if (!block)
		return NULL;
	block->extent.size = req->size;
	if (block->memory.own_pages)
		ka_kmemleak_alloc(block->extent.start, req->size, req->gfp);
	return insert(heap, block);
}

/*
 * The largest spare that @req may take, or 0 if it may take none.
 *
 * Trimming pages to size is slow, so a block may be up to twice as large as it must, while
 * the heap has no limit and the slack of all blocks stays small. Under a sanitizer no spare is
 * used again, which makes the spares a quarantine for blocks.
 */
static size_t max_capacity(const struct ka_heap *heap, const struct ka_request *req)
{
	const size_t slack = READ_ONCE(heap->blocks.slack), size = ALIGN(req->size, PAGE_SIZE);

	if (ka_sanitized() || !ka_may_be_spare(heap, req->gfp) ||
	    req->align > min_t(size_t, size, KA_MAX_USUAL_ALIGN))
		return 0;
	if (req->compound)
		return compound_size(size);
	if (READ_ONCE(heap->limit) || slack >= KA_SPARE_BYTES)
		return size;
	return size + min(size, KA_SPARE_BYTES - slack);
}

/* Serve @asked with a spare, if one fits. A spare has the usual alignment of any size that fits. */
void *ka_block_reuse(struct ka_heap *heap, const struct ka_request *asked)
{
	struct ka_extent *spare;
	struct ka_request req;

	if (source_for(heap, asked) != KA_FROM_PAGES)
		return NULL;
	req = rounded(heap, asked);
	spare = ka_spare_get(heap, NULL, req.node == NUMA_NO_NODE ? ka_local_node() : req.node,
			     req.compound ? compound_size(req.size) : req.size,
			     max_capacity(heap, &req));
	if (!spare)
		return NULL;
	if (ka_want_init_on_alloc(req.gfp))
		memset(spare->start, 0, req.size);
	return hand_out(heap, ka_block_of(spare), &req);
}

/* An object that is growing gets a whole compound page, if it may have the slack. */
static void *alloc_contiguous(struct ka_heap *heap, struct ka_request req, enum ka_source source)
{
	if (source == KA_FROM_SLAB && req.size <= KA_MAX_SMALL)
		return ka_small_alloc(heap, &req);
	if (KA_HAS_COMPOUND && req.growing && compound_size(req.size) <= max_capacity(heap, &req))
		req.compound = true;
	return hand_out(heap, ka_block_create(heap, &req, source), &req);
}

/* Serve @asked with new memory. As in kvmalloc(), vmalloc is tried before any reclaim. */
void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *asked)
{
	const enum ka_source source = source_for(heap, asked);
	const struct ka_request req = rounded(heap, asked);
	struct ka_request quick = req;

	if (!req.may_vmalloc || !ka_may_vmalloc(max(req.size, req.align), req.gfp))
		return alloc_contiguous(heap, req, source);
	quick.gfp = ka_gfp_may_fail(req.gfp) & ~__GFP_DIRECT_RECLAIM;
	return alloc_contiguous(heap, quick, source) ?:
	       hand_out(heap, ka_block_create(heap, &req, KA_FROM_VMALLOC), &req);
}

/* Make a freed block a spare, unless somebody holds its pages, such as a zero-copy send. */
static void release(struct ka_heap *heap, struct ka_block *block)
{
	const struct ka_memory *memory = &block->memory;
	struct ka_extent *extent = &block->extent;

	if (memory->own_pages)
		ka_kmemleak_free(extent->start);
	if (memory->node == NUMA_NO_NODE || ka_pages_are_shared(extent->start, memory->capacity)) {
		ka_block_destroy(heap, block);
		return;
	}
	if (ka_want_init_on_free())
		memzero_explicit(extent->start, extent->size);
	ka_poison(extent->start, memory->capacity);
	extent->size = memory->capacity;
	ka_spare_put(heap, extent, NULL, memory->node);
}

bool ka_large_block_free(struct ka_heap *heap, const void *ptr)
{
	struct ka_block *block = ka_blocks_remove(&heap->blocks, ptr);

	if (block)
		release(heap, block);
	return block;
}

/*
 * Resize a large block to *@size without a copy. If it grows and its capacity covers @need,
 * *@size is lowered to fit that. Returns its start, or NULL if the block is as it was.
 */
void *ka_block_realloc(struct ka_heap *heap, const void *ptr, size_t need, size_t *size, gfp_t gfp)
{
	struct ka_block *block = ka_blocks_remove(&heap->blocks, ptr);
	bool done;
	void *start;

	if (!block)
		return NULL;
	done = need > block->extent.size && need <= block->memory.capacity;
	if (done)
		*size = min(*size, block->memory.capacity);
	else
		done = ka_block_resize(heap, block, *size);
	if (done)
		block->extent.size = *size;
	if (done && block->memory.own_pages) {
		ka_kmemleak_free(block->extent.start);
		ka_kmemleak_alloc(block->extent.start, *size, gfp);
	}
	start = insert(heap, block);
	return done ? start : NULL;
}

/* For blocks of all sizes, apart from those of object caches. */
void ka_block_stats(struct ka_heap *heap, struct ka_block_stats *stats)
{
	struct ka_blocks *blocks = &heap->blocks;
	unsigned long flags;

	raw_spin_lock_irqsave(&blocks->lock, flags);
	*stats = (struct ka_block_stats){ blocks->nr, blocks->usable, blocks->charged };
	raw_spin_unlock_irqrestore(&blocks->lock, flags);
	ka_small_stats(&heap->set, stats);
}

void ka_blocks_free_all(struct ka_heap *heap)
{
	struct ka_block *block;

	ka_small_free_all(&heap->set);
	while ((block = ka_blocks_remove(&heap->blocks, NULL))) {
		block->memory.node = NUMA_NO_NODE;	/* so that it does not become a spare */
		release(heap, block);
		cond_resched();
	}
}

/* Somebody may still use a leaked block, so its memory stays allocated. */
void ka_blocks_abandon(struct ka_heap *heap)
{
	struct ka_block *block;

	ka_small_abandon(&heap->set);
	while ((block = ka_blocks_remove(&heap->blocks, NULL))) {
		ka_memory_abandon(&block->memory);
		cond_resched();
	}
}
