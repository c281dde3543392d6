// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Each task's stack of frames. A module cannot add to a task, so they are in a hash table.
 * An NMI can take no lock, and has no stack.
 */
#include "../internal.h"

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

/* An interrupt has a stack of its own. */
static const void *owner(void)
{
	return (const char *)current + interrupt_context_level();
}

/* The link to this task's newest frame, or else the end of the list. */
static struct ka_task_frame **find_top(struct bucket *bucket)
{
	struct ka_task_frame **link = &bucket->frames;

	lockdep_assert_held(&bucket->lock);
	while (*link && (*link)->task != owner())
		link = &(*link)->next;
	return link;
}

void ka_task_push(struct ka_task_frame *frame)
{
	struct bucket *bucket = own_bucket();
	unsigned long flags;

	if (in_nmi())
		return;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	*frame = (struct ka_task_frame){ bucket->frames, owner() };
	bucket->frames = frame;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

void ka_task_pop(struct ka_task_frame *frame)
{
	struct bucket *bucket = own_bucket();
	unsigned long flags;

	if (in_nmi())
		return;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	*find_top(bucket) = frame->next;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

struct ka_task_frame *ka_task_top(void)
{
	struct bucket *bucket = own_bucket();
	struct ka_task_frame *top;
	unsigned long flags;

	if (in_nmi())
		return NULL;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	top = *find_top(bucket);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return top;
}
