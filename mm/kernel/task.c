// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each task's stack of frames. A module cannot add to a task, so they are in a hash table. */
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

/* The link to this task's newest frame, or else the end of the list. */
static struct ka_task_frame **find_top(struct bucket *bucket)
{
	struct ka_task_frame **link = &bucket->frames;

	lockdep_assert_held(&bucket->lock);
	while (*link && (*link)->task != current)
		link = &(*link)->next;
	return link;
}

void ka_task_push(struct ka_task_frame *frame)
{
	struct bucket *bucket = own_bucket();
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	*frame = (struct ka_task_frame){ bucket->frames, current };
	bucket->frames = frame;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

void ka_task_pop(struct ka_task_frame *frame)
{
	struct bucket *bucket = own_bucket();
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	*find_top(bucket) = frame->next;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

struct ka_task_frame *ka_task_top(void)
{
	struct bucket *bucket = own_bucket();
	struct ka_task_frame *top;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	top = *find_top(bucket);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return top;
}
