// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The stacks of frames that <karena/internal/task.h> describes. A module cannot add a field
 * to struct task_struct, so the frames of all tasks are in one hash table, keyed by task.
 * An NMI cannot take the table's locks, so in one the stacks are always empty.
 */
#include "../platform.h"

#include <karena/internal/task.h>
#include <linux/hash.h>

#define BITS	6

static struct bucket {
	raw_spinlock_t lock;
	struct ka_task_frame *frames;	/* of any tasks, the newest first */
} ____cacheline_aligned_in_smp buckets[1 << BITS] = {
	[0 ... (1 << BITS) - 1] = { __RAW_SPIN_LOCK_UNLOCKED(buckets.lock) }
};

static struct bucket *own_bucket(void)
{
	return &buckets[hash_ptr(current, BITS)];
}

/* Tells a task's stacks apart. An interrupt has stacks of its own. */
static const void *key_of(enum ka_task_stack stack)
{
	return (const char *)current + interrupt_context_level() * KA_TASK_STACKS + stack;
}

/* The link to the newest frame with @key, or else the end of the list. */
static struct ka_task_frame **find_top(struct bucket *bucket, const void *key)
{
	struct ka_task_frame **link = &bucket->frames;

	lockdep_assert_held(&bucket->lock);
	while (*link && (*link)->key != key)
		link = &(*link)->next;
	return link;
}

void ka_task_push(enum ka_task_stack stack, struct ka_task_frame *frame)
{
	struct bucket *bucket = own_bucket();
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
	struct bucket *bucket = own_bucket();
	unsigned long flags;

	if (in_nmi())
		return;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	*find_top(bucket, key_of(stack)) = frame->next;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

struct ka_task_frame *ka_task_top(enum ka_task_stack stack)
{
	struct bucket *bucket = own_bucket();
	struct ka_task_frame *top;
	unsigned long flags;

	if (in_nmi())
		return NULL;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	top = *find_top(bucket, key_of(stack));
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return top;
}
