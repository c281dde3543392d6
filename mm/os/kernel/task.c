// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The stacks of frames that <karena/internal/task.h> describes. A module cannot add a field
 * to struct task_struct, so the frames of all tasks are in one hash table, keyed by task.
 * An NMI cannot take the table's locks, so in one the stacks are always empty.
 */
#include "../platform.h"

#include <linux/hash.h>

#define BITS	6

static struct bucket {
	raw_spinlock_t lock;
	struct ka_task_frame *frames;	/* of any tasks, the newest first */
} ____cacheline_aligned_in_smp buckets[1 << BITS] = {
	[0 ... (1 << BITS) - 1] = { __RAW_SPIN_LOCK_UNLOCKED(buckets.lock) }
};

/* Tells a task's stacks apart. An interrupt has stacks of its own. */
static const void *key_of(enum ka_task_stack stack)
{
	return (const char *)current + interrupt_context_level() * KA_TASK_STACKS + stack;
}

void ka_task_push(enum ka_task_stack stack, struct ka_task_frame *frame)
{
	struct bucket *bucket = &buckets[hash_ptr(key_of(stack), BITS)];
	unsigned long flags;

	if (in_nmi())
		return;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	*frame = (struct ka_task_frame){ bucket->frames, key_of(stack) };
	bucket->frames = frame;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

void ka_task_pop(enum ka_task_stack stack, struct ka_task_frame *frame)
{
	struct ka_task_frame **link;
	struct bucket *bucket;
	unsigned long flags;

	if (in_nmi())
		return;
	bucket = &buckets[hash_ptr(frame->key, BITS)];
	raw_spin_lock_irqsave(&bucket->lock, flags);
	for (link = &bucket->frames; *link && *link != frame; link = &(*link)->next)
		;
	if (*link)
		*link = frame->next;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

struct ka_task_frame *ka_task_top(enum ka_task_stack stack)
{
	const void *key = key_of(stack);
	struct bucket *bucket = &buckets[hash_ptr(key, BITS)];
	struct ka_task_frame *frame;
	unsigned long flags;

	if (in_nmi())
		return NULL;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	for (frame = bucket->frames; frame && frame->key != key; frame = frame->next)
		;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return frame;
}
