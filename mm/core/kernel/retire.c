// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The empty pools of a type-safe cache. RCU readers may still look at their objects, so each is
 * retired: it waits on one of its bin's lists for a grace period, and only then is destroyed.
 * Meanwhile the bin can take it back. So memory that a cache has freed is never out of its reach.
 */
#include "../pool.h"

static atomic_t nr_retiring;	/* in all heaps */

static struct ka_pool *take_first(struct ka_bin *bin, struct list_head *list)
{
	struct ka_pool *pool = list_first_entry_or_null(list, struct ka_pool, link);

	lockdep_assert_held(&bin->lock);
	if (pool)
		list_del(&pool->link);
	return pool;
}

static void destroy_waiting(struct work_struct *work)
{
	struct ka_bin *bin = container_of(to_rcu_work(work), struct ka_bin, retired.work);
	struct ka_retired *retired = &bin->retired;
	struct ka_pool *pool;
	bool again;

	raw_spin_lock_irq(&bin->lock);
	while ((pool = take_first(bin, &retired->waiting))) {
		raw_spin_unlock_irq(&bin->lock);
		ka_pool_destroy(bin, pool);
		cond_resched();
		raw_spin_lock_irq(&bin->lock);
	}
	again = !list_empty(&retired->next);
	retired->queued = again;
	list_splice_init(&retired->next, &retired->waiting);
	if (again)
		queue_rcu_work(ka_unbound_queue, &retired->work);
	raw_spin_unlock_irq(&bin->lock);
	if (again)
		return;

	atomic_dec(&nr_retiring);
	ka_set_put(bin->set);
	/* After this, the heap may be destroyed. */
	atomic_dec_return_release(&bin->heap->os.nr_retiring);
}

void ka_retired_init(struct ka_bin *bin)
{
	INIT_LIST_HEAD(&bin->retired.waiting);
	INIT_LIST_HEAD(&bin->retired.next);
	INIT_RCU_WORK(&bin->retired.work, destroy_waiting);
}

/* For an empty pool that has left its bin. */
void ka_pool_retire(struct ka_bin *bin, struct ka_pool *pool)
{
	struct ka_retired *retired = &bin->retired;
	unsigned long flags;
	bool first;

	raw_spin_lock_irqsave(&bin->lock, flags);
	first = !retired->queued;
	retired->queued = true;
	list_add(&pool->link, first ? &retired->waiting : &retired->next);
	if (first) {
		ka_set_get(bin->set);
		atomic_inc(&bin->heap->os.nr_retiring);
		atomic_inc(&nr_retiring);
		queue_rcu_work(ka_unbound_queue, &retired->work);
	}
	raw_spin_unlock_irqrestore(&bin->lock, flags);
}

/* Take back the newest retired pool, or return NULL. */
struct ka_pool *ka_pool_revive(struct ka_bin *bin)
{
	struct ka_pool *pool;
	unsigned long flags;

	raw_spin_lock_irqsave(&bin->lock, flags);
	pool = take_first(bin, &bin->retired.next) ?: take_first(bin, &bin->retired.waiting);
	raw_spin_unlock_irqrestore(&bin->lock, flags);
	return pool;
}

/*
 * Wait for the pools that @heap, or any heap for NULL, has retired. The work is queued under the
 * bin's lock, so each round moves every pool on by one list, and two are enough.
 */
void ka_retired_wait(struct ka_heap *heap)
{
	atomic_t *bins = heap ? &heap->os.nr_retiring : &nr_retiring;

	for (int round = 0; round < 2 && atomic_read_acquire(bins); round++) {
		rcu_barrier();
		flush_workqueue(ka_unbound_queue);
	}
}
