// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Freeing after a grace period. Objects queue on their heap, and a work item
 * takes all of them, waits once, and frees them. So there is no RCU callback
 * that could outlive a module, and one flush_work() waits for a heap's frees.
 */
#include "../internal.h"

/* What an object's rcu_head holds meanwhile. */
struct waiter {
	struct llist_node link;
	unsigned long keyed;	/* the object's address ^ the heap's key */
};

static_assert(sizeof(struct waiter) <= sizeof(struct rcu_head));

static struct workqueue_struct *rcu_queue;

static void free_batch(struct work_struct *work)
{
	struct ka_heap *heap = container_of(work, struct ka_heap, host.rcu_work);
	struct llist_node *batch = llist_del_all(&heap->host.rcu_queue);
	struct waiter *waiter, *next;

	if (batch)
		synchronize_rcu();
	llist_for_each_entry_safe(waiter, next, batch, link) {
		const void *obj = (void *)(waiter->keyed ^ heap->key);

		waiter->keyed = 0;
		ka_free(heap, obj);
		cond_resched();
	}
}

void __ka_free_rcu(struct ka_heap *heap, const void *ptr, size_t offset)
{
	const unsigned long keyed = (unsigned long)ptr ^ heap->key;
	struct waiter *waiter = (void *)ptr + offset;
	struct ka_object obj;

	ka_might_free();
	if (!ka_identify(heap, ptr, "ka_free_rcu", &obj) ||
	    !ka_check_range("ka_free_rcu", offset, sizeof(*waiter), obj.size))
		return;
	if (waiter->keyed == keyed) {
		__ka_report(KA_MISUSE_DOUBLE_FREE, "ka_free_rcu: heap \"%s\": double free of %p",
			    heap->name, ptr);
		return;
	}
	waiter->keyed = keyed;
	llist_add(&waiter->link, &heap->host.rcu_queue);
	/* That was a full barrier, so work that is still pending will find this object. */
	if (!work_pending(&heap->host.rcu_work))
		queue_work(rcu_queue, &heap->host.rcu_work);
}
EXPORT_SYMBOL_KARENA(__ka_free_rcu);

void ka_rcu_init_heap(struct ka_heap *heap)
{
	init_llist_head(&heap->host.rcu_queue);
	INIT_WORK(&heap->host.rcu_work, free_batch);
}

int __init ka_rcu_init(void)
{
	rcu_queue = alloc_workqueue("karena-rcu", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return rcu_queue ? 0 : -ENOMEM;
}

void ka_rcu_exit(void)
{
	destroy_workqueue(rcu_queue);
}
