// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Calling a function in a work item, for a caller that may be a probe under a scheduler, timer or
 * workqueue lock. irq_work takes no lock, so it is what queues the item. Reclaim may wait for the
 * item, so the function must not wait for reclaim.
 */
#include "../platform.h"

#include <linux/irq_work.h>

static LLIST_HEAD(calls);
static DEFINE_MUTEX(calls_mutex);	/* so that a flush waits for the calls being made */

static void make_calls(struct work_struct *unused)
{
	struct ka_later *call, *next;

	mutex_lock(&calls_mutex);
	llist_for_each_entry_safe(call, next, llist_del_all(&calls), link) {
		call->fn(call);
		cond_resched();
	}
	mutex_unlock(&calls_mutex);
}

static DECLARE_WORK(work, make_calls);

static void queue(struct irq_work *unused)
{
	queue_work(ka_unbound_queue, &work);
}

static DEFINE_IRQ_WORK(irq_work, queue);

/* @call may be used again once @fn has begun. */
void ka_call_later(struct ka_later *call, void (*fn)(struct ka_later *call))
{
	WRITE_ONCE(call->fn, fn);
	llist_add(&call->link, &calls);
	irq_work_queue(&irq_work);
}

/* Wait for @call, if it has ever been asked for. */
void ka_later_flush(const struct ka_later *call)
{
	/* Not flush_work(), which misses an item that another CPU is just queueing. */
	if (READ_ONCE(call->fn))
		make_calls(NULL);
}

void ka_later_exit(void)
{
	irq_work_sync(&irq_work);
	flush_work(&work);
}
