// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Freeing after a grace period.
 *
 * Each CPU has a list of such objects, of any heap, linked through their
 * rcu_heads. Its work item takes the whole list, waits once, and frees it. The
 * item runs on that CPU at high priority, so a task that floods the list cannot run
 * while its objects are being freed. call_rcu() is not used, so no callback can
 * outlive a module.
 *
 * Real-time tasks would starve that item, and an isolated CPU must not run it. They
 * have a second list, whose item runs on another CPU. That does not slow a flood
 * down, so allocations on the flooding CPU do some of the freeing.
 *
 * Readers may read and copy all of a waiting object, so the fact that it waits
 * is kept outside it: in the heap's table of blocks, or in its pool's record.
 */
#include "../heap.h"
#include "../../core/pool.h"

#include <linux/delay.h>

#define MAX_HELPERS	4	/* which also ends a recursion through a probe that allocates */

/* What an object's rcu_head holds meanwhile. */
struct waiter {
	struct llist_node link;
	unsigned long keyed_set;
};

static_assert(sizeof(struct waiter) <= sizeof(struct rcu_head));

struct cpu_list {
	struct llist_head waiters;
	struct delayed_work work;
	raw_spinlock_t lock;		/* for @expired */
	struct llist_node *expired;	/* of the item's batch, those that are left to free */
	atomic_t helpers;		/* allocations that are freeing some of that batch */
	bool busy;			/* the item has a batch */
	atomic64_t finished;		/* when the item took the last batch that it finished */
};

struct cpu_lists {
	struct cpu_list local, remote;
};

#define for_each_list(list, cpu)					\
	for_each_possible_cpu(cpu)					\
		for ((list) = &per_cpu_ptr(lists, cpu)->local;		\
		     (list) <= &per_cpu_ptr(lists, cpu)->remote; (list)++)

/* Ticks when a batch is taken and when a wait begins, to put the two in order. */
static atomic64_t ticks;
static DECLARE_WAIT_QUEUE_HEAD(batch_finished);
static struct cpu_lists __percpu *lists;
static struct workqueue_struct *rcu_queue;

/* Of all lists. While there are none, an allocation need not look at its own. */
atomic_t ka_nr_expired_batches;

static void tag_pool(const struct ka_pool *pool, unsigned long tag)
{
	ka_pages_tag(pool->extent.start, pool->extent.size, tag);
}

/* Mark @obj as deferred. Returns false if it is already. */
static __always_inline bool defer_pooled(const struct ka_object *obj)
{
	struct ka_pool *pool = ka_pool_find(obj);
	unsigned long tag;

	/* This is a full barrier, which pairs with the one in undefer_pooled(). */
	if (test_and_set_bit(ka_object_slot(obj), ka_pool_deferred(pool)))
		return false;
	if (ka_tag_of(obj->ptr, &tag) && tag == obj->tag)
		tag_pool(pool, obj->tag | KA_TAG_DEFERRED);
	return true;
}

/* @obj has its set, its tag, and a pointer to somewhere inside it. Fill in the rest. */
static void undefer_pooled(struct ka_object *obj)
{
	const unsigned int slot = ka_object_slot(obj);
	struct ka_pool *pool;

	obj->bin = ka_tag_bin(obj->set, obj->tag);
	pool = ka_pool_find(obj);
	obj->ptr = pool->extent.start + pool->extent.size -
		   (slot + 1) * obj->bin->class->size;
	ka_identify_pooled(obj);

	clear_bit(slot, ka_pool_deferred(pool));
	if (!bitmap_empty(ka_pool_deferred(pool), pool->nr_slots))
		return;
	tag_pool(pool, obj->tag);
	/* Whoever sets a bit meanwhile either sees the plain tag, or is seen here. */
	smp_mb();
	if (!bitmap_empty(ka_pool_deferred(pool), pool->nr_slots))
		tag_pool(pool, obj->tag | KA_TAG_DEFERRED);
}

static bool defer_block(struct ka_heap *heap, struct ka_object *obj)
{
	return ka_small_defer(obj->set, obj->ptr, true) ||
	       ka_blocks_defer(&heap->blocks, obj, true);
}

static bool undefer_block(struct ka_class_set *set, struct ka_object *obj)
{
	const void *inside = obj->ptr;

	if (!ka_set_is_cache(set) && ka_blocks_defer(&set->heap->blocks, obj, false))
		return true;
	return ka_small_identify_around(set, inside, SIZE_MAX, obj) &&
	       ka_small_defer(set, obj->ptr, false);
}

static struct ka_class_set *set_of(const struct waiter *waiter)
{
	return (struct ka_class_set *)(waiter->keyed_set ^ (unsigned long)ka_secret[1]);
}

static void free_waiter(struct ka_heap *heap, struct waiter *waiter)
{
	struct ka_object obj = { .ptr = waiter, .set = set_of(waiter) };

	waiter->keyed_set = 0;
	if (ka_in_pool(obj.set, waiter, &obj.tag)) {
		obj.tag &= ~KA_TAG_DEFERRED;
		undefer_pooled(&obj);
	} else if (!undefer_block(obj.set, &obj)) {
		return;
	}
	ka_release_undeferred(heap, &obj);
}

static struct ka_heap *heap_of(const struct waiter *waiter)
{
	return set_of(waiter)->heap;
}

/* Free waiters for as long as they are of one heap, and return the next. */
static struct llist_node *free_run(struct llist_node *node)
{
	struct ka_heap *heap = heap_of(llist_entry(node, struct waiter, link));
	long freed = 0;

	do {
		struct waiter *waiter = llist_entry(node, struct waiter, link);

		node = node->next;
		free_waiter(heap, waiter);
		freed++;
	} while (node && heap_of(llist_entry(node, struct waiter, link)) == heap);
	/* A full barrier, after which the heap may be destroyed. */
	atomic_long_add_return(freed, &heap->os.nr_undeferred);
	return node;
}

/* Free up to two bundles' worth, which is more than one refill hands out. Were there any? */
static bool free_expired(struct cpu_list *list)
{
	struct llist_node *first, **link = &first;
	unsigned long flags;

	raw_spin_lock_irqsave(&list->lock, flags);
	first = list->expired;
	for (unsigned int n = 0; *link && n < 2 * KA_BUNDLE_MAX; n++)
		link = &(*link)->next;
	WRITE_ONCE(list->expired, *link);
	*link = NULL;
	raw_spin_unlock_irqrestore(&list->lock, flags);

	for (struct llist_node *node = first; node;)
		node = free_run(node);
	return first;
}

/*
 * Free some of this CPU's expired objects for its remote item. A request that may not even wake
 * kswapd does not help, since it may hold a lock that a free needs.
 */
void ka_rcu_help(gfp_t gfp)
{
	struct cpu_list *list = &raw_cpu_ptr(lists)->remote;

	if (likely(!READ_ONCE(list->expired)) || !in_task() || !(gfp & __GFP_RECLAIM))
		return;
	if (atomic_inc_return(&list->helpers) <= MAX_HELPERS)
		free_expired(list);
	atomic_dec_return_release(&list->helpers);
}

static void free_batch(struct cpu_list *list, struct llist_node *batch)
{
	synchronize_rcu();
	atomic_inc(&ka_nr_expired_batches);
	raw_spin_lock_irq(&list->lock);
	WRITE_ONCE(list->expired, batch);
	raw_spin_unlock_irq(&list->lock);
	while (free_expired(list))
		cond_resched();
	atomic_dec(&ka_nr_expired_batches);
}

static void free_list(struct work_struct *work)
{
	struct cpu_list *list = container_of(work, struct cpu_list, work.work);
	struct llist_node *batch;
	s64 now;

	WRITE_ONCE(list->busy, true);
	now = atomic64_inc_return(&ticks);
	batch = llist_del_all(&list->waiters);
	if (batch)
		free_batch(list, batch);
	atomic64_set_release(&list->finished, now);
	smp_store_release(&list->busy, false);	/* pairs with has_freed() */
	wake_up_all(&batch_finished);
}

/* Where to set the timer. A worker tends to start on the CPU that wakes it. */
static unsigned int another_cpu(void)
{
	const unsigned int own = smp_processor_id();
	unsigned int cpu;

	for_each_cpu_wrap(cpu, cpu_online_mask, own)
		if (cpu != own && !ka_cpu_is_isolated(cpu))
			return cpu;
	return own;
}

/* The caller may hold a scheduler lock, so this wakes nothing: a timer queues the item. */
static void enqueue(struct waiter *waiter)
{
	const bool remote = current->prio < MAX_RT_PRIO || ka_cpu_is_isolated(smp_processor_id());
	struct cpu_list *list = remote ? &this_cpu_ptr(lists)->remote : &this_cpu_ptr(lists)->local;

	if (!llist_add(&waiter->link, &list->waiters))
		return;
	if (remote)
		queue_delayed_work_on(another_cpu(), ka_unbound_queue, &list->work, 1);
	else
		queue_delayed_work_on(smp_processor_id(), rcu_queue, &list->work, 1);
}

/* A heap that is cold has no per-CPU data. */
static void count_waiter(struct ka_heap *heap)
{
	if (ka_set_is_started(&heap->set))
		this_cpu_inc(heap->set.percpu.cpus->nr_deferred);
	else
		atomic_long_dec(&heap->os.nr_undeferred);
}

/* If there is a @cache, the object must be from it. */
static __always_inline void free_later(struct ka_heap *heap, struct ka_cache *cache,
				       const void *ptr, size_t offset, const char *call)
{
	struct waiter *waiter = (void *)ptr + offset;
	struct ka_object obj __ka_uninitialized;
	enum ka_misuse kind;

	if (ZERO_OR_NULL_PTR(ptr))
		return;
	obj.ptr = (void *)ptr;
	obj.set = cache ? &cache->set : &heap->set;
	/* Not ka_identify(), which takes a spinlock_t to look for another owner. */
	if (likely(ka_in_pool(obj.set, ptr, &obj.tag) && ka_set_is_started(obj.set)))
		kind = ka_examine_pooled(&obj);
	else
		kind = ka_examine(heap, ptr, &obj);
	if (unlikely(kind)) {
		ka_warn_bad_pointer(heap, ptr, call, kind);
		return;
	}
	if ((cache && !ka_is_of_cache(&obj, cache, call)) ||
	    !ka_check_range(call, offset, sizeof(*waiter), obj.size))
		return;
	if (!(obj.bin ? defer_pooled(&obj) : defer_block(heap, &obj))) {
		ka_warn_bad_pointer(heap, ptr, call, KA_MISUSE_DOUBLE_FREE);
		return;
	}
	if (!obj.bin && READ_ONCE(obj.set->rcu_offset) != offset)
		WRITE_ONCE(obj.set->rcu_offset, offset);
	waiter->keyed_set = (unsigned long)obj.set ^ (unsigned long)ka_secret[1];
	preempt_disable();	/* so that the CPU cannot go offline before its timer is set */
	count_waiter(heap);
	enqueue(waiter);
	preempt_enable();
}

void __ka_free_rcu(struct ka_heap *heap, const void *ptr, size_t offset)
{
	free_later(heap, NULL, ptr, offset, "ka_free_rcu");
}
EXPORT_SYMBOL_KARENA(__ka_free_rcu);

void __ka_cache_free_rcu(struct ka_cache *cache, const void *obj, size_t offset)
{
	free_later(cache->set.heap, cache, obj, offset, "ka_cache_free_rcu");
}
EXPORT_SYMBOL_KARENA(__ka_cache_free_rcu);

static bool has_waiters(const struct ka_heap *heap)
{
	unsigned long count = -atomic_long_read_acquire(&heap->os.nr_undeferred);
	unsigned int cpu;

	if (!ka_set_is_started(&heap->set))
		return count;
	for_each_possible_cpu(cpu)
		count += READ_ONCE(ka_cpu_of(&heap->set, cpu)->nr_deferred);
	return count;
}

/* Has everything been freed that was on @list at the tick @since? */
static bool has_freed(const struct cpu_list *list, s64 since)
{
	if (atomic64_read_acquire(&list->finished) > since)
		return true;
	if (!llist_empty(&list->waiters))
		return false;
	smp_rmb();	/* the item is busy before it empties the list */
	return !smp_load_acquire(&list->busy);	/* pairs with free_list() */
}

/* Wait for the frees that @heap, or any heap for NULL, has pending. */
void ka_rcu_wait(struct ka_heap *heap)
{
	struct cpu_list *list;
	unsigned int cpu;
	s64 now;

	if (heap && !has_waiters(heap))
		return;
	now = atomic64_inc_return(&ticks);
	for_each_list(list, cpu) {
		wait_event(batch_finished, has_freed(list, now) || (heap && !has_waiters(heap)));
		/* The item does not wait for these, since one may have been preempted. */
		while (atomic_read_acquire(&list->helpers))
			usleep_range(50, 100);
	}
}

int __init ka_rcu_init(void)
{
	struct cpu_list *list;
	unsigned int cpu;

	lists = alloc_percpu(struct cpu_lists);
	if (!lists)
		return -ENOMEM;
	for_each_list(list, cpu) {
		INIT_DELAYED_WORK(&list->work, free_list);
		raw_spin_lock_init(&list->lock);
	}
	rcu_queue = alloc_workqueue("karena-rcu",
				    WQ_PERCPU | WQ_HIGHPRI | WQ_CPU_INTENSIVE | WQ_MEM_RECLAIM, 0);
	if (!rcu_queue) {
		free_percpu(lists);
		return -ENOMEM;
	}
	return 0;
}

/* Every list is empty, but a timer may have been set for one that a running item then took. */
void ka_rcu_exit(void)
{
	struct cpu_list *list;
	unsigned int cpu;

	for_each_list(list, cpu)
		cancel_delayed_work_sync(&list->work);
	destroy_workqueue(rcu_queue);
	free_percpu(lists);
}
