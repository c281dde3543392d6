// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's table of large blocks. It is in address order, so that one search
 * tells a block's start from a pointer into it and from a foreign one.
 */
#include "core.h"

/* The block that @ptr is in, or NULL. */
static struct ka_block *find_around(const struct ka_blocks *blocks, const void *ptr)
{
	struct ka_extent *extent = ka_ranges_floor(&blocks->ranges, ptr);

	lockdep_assert_held(&blocks->lock);
	return extent && ka_extent_holds(extent, ptr) ? ka_block_of(extent) : NULL;
}

/* The block that starts at @ptr, or NULL. */
static struct ka_block *find(const struct ka_blocks *blocks, const void *ptr)
{
	struct ka_block *block = find_around(blocks, ptr);

	return block && block->extent.start == ptr ? block : NULL;
}

/* Add @block to the sums, or for a @sign of -1 take it off. */
static __always_inline void count(struct ka_blocks *blocks, const struct ka_block *block, long sign)
{
	const size_t slack = block->memory.capacity - block->extent.size;

	lockdep_assert_held(&blocks->lock);
	WRITE_ONCE(blocks->nr, blocks->nr + sign);
	if (block->memory.source != KA_FROM_SLAB)
		WRITE_ONCE(blocks->nr_paged, blocks->nr_paged + sign);
	blocks->usable += sign * block->extent.size;
	blocks->charged += sign * block->charge;
	WRITE_ONCE(blocks->slack, blocks->slack + sign * slack);
}

static void unlink_block(struct ka_blocks *blocks, struct ka_block *block)
{
	ka_ranges_remove(&blocks->ranges, &block->extent);
	if (block->memory.source != KA_FROM_SLAB)
		list_del(&block->extent.range.link);
	count(blocks, block, -1);
}

/* Returns the block that had this address until now, which kfree() must have freed; or NULL. */
struct ka_block *ka_blocks_insert(struct ka_blocks *blocks, struct ka_block *block)
{
	struct ka_block *stale;
	unsigned long flags;

	raw_spin_lock_irqsave(&blocks->lock, flags);
	stale = find(blocks, block->extent.start);
	if (unlikely(stale))
		unlink_block(blocks, stale);
	ka_ranges_insert(&blocks->ranges, &block->extent);
	if (block->memory.source != KA_FROM_SLAB)
		list_add(&block->extent.range.link, &blocks->paged);
	count(blocks, block, 1);
	raw_spin_unlock_irqrestore(&blocks->lock, flags);
	return stale;
}

/* Take out the block at @ptr, unless it is deferred; with no @ptr, any block. */
struct ka_block *ka_blocks_remove(struct ka_blocks *blocks, const void *ptr)
{
	struct ka_block *block;
	unsigned long flags;

	raw_spin_lock_irqsave(&blocks->lock, flags);
	if (!ptr && blocks->nr)
		ptr = blocks->ranges.root->start;
	block = find(blocks, ptr);
	if (block && !block->deferred) {
		unlink_block(blocks, block);
		blocks->freed[blocks->nr_freed++ % KA_RECENT] = ~(unsigned long)ptr;
	} else {
		block = NULL;
	}
	raw_spin_unlock_irqrestore(&blocks->lock, flags);
	return block;
}

static void describe(const struct ka_block *block, struct ka_object *obj)
{
	*obj = (struct ka_object){
		.set = obj->set,
		.ptr = block->extent.start,
		.size = block->extent.size,
		.deferred = block->deferred,
	};
}

static bool was_freed_lately(const struct ka_blocks *blocks, const void *ptr)
{
	for (unsigned int i = 0; i < KA_RECENT; i++)
		if (blocks->freed[i] && blocks->freed[i] == ~(unsigned long)ptr)
			return true;
	return false;
}

/* Fill in @obj for the block at @obj->ptr, or say why there is none. */
enum ka_misuse ka_blocks_identify(struct ka_blocks *blocks, struct ka_object *obj)
{
	enum ka_misuse kind = KA_MISUSE_NONE;
	const struct ka_block *block;
	unsigned long flags;

	raw_spin_lock_irqsave(&blocks->lock, flags);
	block = find_around(blocks, obj->ptr);
	if (!block && was_freed_lately(blocks, obj->ptr))
		kind = KA_MISUSE_DOUBLE_FREE;
	else if (!block)
		kind = KA_MISUSE_FOREIGN;
	else if (block->extent.start != obj->ptr)
		kind = KA_MISUSE_INTERIOR;
	else
		describe(block, obj);
	raw_spin_unlock_irqrestore(&blocks->lock, flags);
	return kind;
}

/*
 * Mark the block that @obj->ptr points into as waiting for a grace period, or as not, and fill in
 * @obj. Returns false if it is so already, or is gone.
 */
bool ka_blocks_defer(struct ka_blocks *blocks, struct ka_object *obj, bool defer)
{
	struct ka_block *block;
	unsigned long flags;
	bool changed;

	raw_spin_lock_irqsave(&blocks->lock, flags);
	block = find_around(blocks, obj->ptr);
	changed = block && block->deferred != defer;
	if (changed) {
		block->deferred = defer;
		describe(block, obj);
	}
	raw_spin_unlock_irqrestore(&blocks->lock, flags);
	return changed;
}

/* kfree() is about to get @ptr. If that frees it, karena must not free it again. */
void ka_blocks_note_kfree(struct ka_blocks *blocks, const void *ptr)
{
	struct ka_block *block;
	unsigned long flags;

	raw_spin_lock_irqsave(&blocks->lock, flags);
	block = find(blocks, ptr);
	if (block && block->memory.source == KA_FROM_SLAB)
		block->memory.lost = true;
	raw_spin_unlock_irqrestore(&blocks->lock, flags);
}

/* ka_memory_count_kfrees() for all blocks, with the lock held for one at a time. May sleep. */
unsigned int ka_blocks_count_kfrees(struct ka_blocks *blocks)
{
	unsigned int kfrees = 0;
	unsigned long flags;

	for (size_t left = READ_ONCE(blocks->nr_paged); left; left--) {
		struct ka_block *block;

		raw_spin_lock_irqsave(&blocks->lock, flags);
		block = list_first_entry_or_null(&blocks->paged, struct ka_block,
						 extent.range.link);
		if (block) {
			list_move_tail(&block->extent.range.link, &blocks->paged);
			kfrees += ka_memory_count_kfrees(&block->memory);
		}
		raw_spin_unlock_irqrestore(&blocks->lock, flags);
		cond_resched();
	}
	return kfrees;
}
