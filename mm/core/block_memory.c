// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Taking a block's memory from the system, and giving it back. The heap is charged for all
 * that the block takes: rounding, padding and the record. A block here is in no table.
 */
#include "core.h"

static_assert(offsetof(struct ka_block, memory) == 0, "ka_memory_free() frees the record");

struct ka_block *ka_block_create(struct ka_heap *heap, const struct ka_request *req,
				 enum ka_source source)
{
	const size_t charge = ka_block_record_cost(sizeof(struct ka_block)) +
			      ka_memory_cost(req, source);
	struct ka_block *block;

	if (!ka_charge(heap, charge, ka_block_ceiling(heap, req)))
		return NULL;
	block = ka_block_record_alloc(sizeof(*block), req->gfp);
	if (block)
		block->extent.start = ka_memory_alloc(&block->memory, req, source);
	if (!block || !block->extent.start) {
		ka_record_free(block);
		ka_uncharge(heap, charge);
		return NULL;
	}
	ka_kmemleak_scan_from(block, block->extent.child, req->gfp);
	ka_note_growth(heap, charge);
	block->charge = charge;
	block->deferred = false;
	if (!ka_may_be_spare(heap, req->gfp))
		block->memory.node = NUMA_NO_NODE;
	return block;
}

/* Change a large block's capacity, if the system can do that without a copy. It may move. */
bool ka_block_resize(struct ka_heap *heap, struct ka_block *block, size_t size)
{
	const size_t was = block->memory.capacity, more = size - min(size, was);
	void *start;

	if (!KA_CAN_RESIZE || (more && !ka_charge(heap, more, ka_limit_of(heap))))
		return false;
	start = ka_memory_resize(&block->memory, block->extent.start, block->extent.size, size);
	if (!start) {
		ka_uncharge(heap, more);
		return false;
	}
	if (more)
		ka_note_growth(heap, more);
	else
		ka_uncharge(heap, was - size);
	block->extent.start = start;
	block->memory.capacity = size;
	block->charge += size - was;
	return true;
}

void ka_block_destroy(struct ka_heap *heap, struct ka_block *block)
{
	ka_warn_kfrees(heap->name, ka_memory_count_kfrees(&block->memory));
	ka_uncharge(heap, block->charge);
	ka_memory_free(&block->memory);
}
