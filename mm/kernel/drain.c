// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Draining other CPUs' caches.
 *
 * A CPU's caches are drained by a work item on that CPU, because an IPI could
 * land in the middle of a hit. The item drains whichever CPU it finds itself
 * on, and a CPU that has died is drained by its teardown, so nothing here needs
 * the hotplug lock.
 *
 * An isolated CPU gets no work. It is locked out of its caches for a grace
 * period instead, after which another CPU can drain them.
 *
 * None of these items allocates or takes ka_heaps_mutex, so any caller that may
 * sleep may wait for them.
 */
#include "../internal.h"

#include <linux/delay.h>
#include <linux/irq_work.h>

struct workqueue_struct *ka_unbound_queue;
static struct workqueue_struct *percpu_queue;

/* Keeps hotplug and drain_isolated() out of the same caches. */
static DEFINE_MUTEX(absent_mutex);

static void add_classes(struct ka_heap *heap, u64 *set, u64 classes)
{
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	*set |= classes;
	spin_unlock_irqrestore(&heap->lock, flags);
}

static u64 take_classes(struct ka_heap *heap, u64 *set)
{
	u64 classes = 0;

	spin_lock_irq(&heap->lock);
	swap(classes, *set);
	spin_unlock_irq(&heap->lock);
	return classes;
}

static bool holds(const struct ka_cpu *own, u64 classes)
{
	for (unsigned int context = 0; context < KA_CONTEXTS; context++)
		if (ka_cache_holds(&own->caches[context], classes))
			return true;
	return false;
}

static void drain_own(struct work_struct *work)
{
	struct ka_cpu *own = container_of(work, struct ka_cpu, drain);

	ka_cache_drain_local(own->heap, take_classes(own->heap, &own->to_drain));
	ka_spares_drop(own->heap, SIZE_MAX);
}

/* For a CPU that is not running, or is locked out. */
void ka_drain_absent_cpu(struct ka_heap *heap, unsigned int cpu, u64 classes)
{
	mutex_lock(&absent_mutex);
	for (unsigned int context = 0; context < KA_CONTEXTS; context++)
		ka_cache_drain(heap, &per_cpu_ptr(heap->host.cpus, cpu)->caches[context], classes);
	mutex_unlock(&absent_mutex);
}

/* Turn the slow path away from each isolated CPU's caches that hold @classes. Are there any? */
static bool lock_out_isolated(struct ka_heap *heap, u64 classes)
{
	unsigned int cpu;
	bool any = false;

	for_each_online_cpu(cpu) {
		struct ka_cpu *own = per_cpu_ptr(heap->host.cpus, cpu);

		if (ka_cpu_is_isolated(cpu) && holds(own, classes)) {
			WRITE_ONCE(own->usable, NULL);
			any = true;
		}
	}
	return any;
}

static void drain_isolated(struct work_struct *work)
{
	struct ka_heap *heap = container_of(work, struct ka_heap, host.drain_isolated);
	const u64 classes = take_classes(heap, &heap->host.to_drain_isolated);
	unsigned int cpu;

	if (!lock_out_isolated(heap, classes))
		return;
	ka_watch(heap, KA_WATCH_DRAIN, true);
	synchronize_rcu();	/* a cache is used only with preemption off */
	for_each_possible_cpu(cpu) {
		struct ka_cpu *own = per_cpu_ptr(heap->host.cpus, cpu);

		if (own->usable)
			continue;
		ka_drain_absent_cpu(heap, cpu, classes);
		/* Pairs with the dependency on this pointer in ka_cache_lock(). */
		smp_store_release(&own->usable, &own->caches[0]);
	}
	ka_watch(heap, KA_WATCH_DRAIN, false);
	ka_spares_drop(heap, SIZE_MAX);
}

static void start_isolated(struct ka_heap *heap, u64 classes)
{
	add_classes(heap, &heap->host.to_drain_isolated, classes);
	queue_work(ka_unbound_queue, &heap->host.drain_isolated);
}

/* A CPU that holds none of @classes is not disturbed. Was any CPU's item newly queued? */
static bool start(struct ka_heap *heap, u64 classes)
{
	unsigned int cpu;
	bool queued = false;

	for_each_online_cpu(cpu) {
		struct ka_cpu *own = per_cpu_ptr(heap->host.cpus, cpu);

		if (!holds(own, classes))
			continue;
		if (ka_cpu_is_isolated(cpu)) {
			start_isolated(heap, classes);
		} else {
			add_classes(heap, &own->to_drain, classes);
			queued |= queue_work_on(cpu, percpu_queue, &own->drain);
		}
	}
	return queued;
}

void ka_cpus_drain_start(struct ka_heap *heap)
{
	start(heap, KA_ALL_CLASSES);
}

static LLIST_HEAD(heaps_to_start);

static void start_listed(struct work_struct *unused)
{
	struct ka_heap *heap, *next;

	llist_for_each_entry_safe(heap, next, llist_del_all(&heaps_to_start), host.start_link)
		start(heap, take_classes(heap, &heap->host.to_start));
}

static DECLARE_WORK(start_work, start_listed);

static void queue_start_work(struct irq_work *unused)
{
	queue_work(ka_unbound_queue, &start_work);
}

static DEFINE_IRQ_WORK(start_irq_work, queue_start_work);

/* A probe may hold a lock of the scheduler, the timers or a workqueue. irq_work takes none. */
static void start_later(struct ka_heap *heap, u64 classes)
{
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	if (!heap->host.to_start)
		llist_add(&heap->host.start_link, &heaps_to_start);
	heap->host.to_start |= classes;
	spin_unlock_irqrestore(&heap->lock, flags);
	irq_work_queue(&start_irq_work);
}

/* A caller that may sleep gives the other CPUs a moment, but does not depend on them. */
void ka_cpus_drain_soon(struct ka_heap *heap, u64 classes, gfp_t gfp)
{
	unsigned int cpu;
	u64 end;

	if (!ka_may_wait(gfp)) {
		start_later(heap, classes);
		return;
	}
	if (!start(heap, classes))
		return;
	end = ktime_get_ns() + 2 * NSEC_PER_MSEC;
	for_each_online_cpu(cpu)
		while (work_busy(&per_cpu_ptr(heap->host.cpus, cpu)->drain) && ktime_get_ns() < end)
			usleep_range(100, 200);
}

void ka_cpus_drain_wait(struct ka_heap *heap)
{
	unsigned int cpu;

	if (!heap) {
		flush_workqueue(ka_unbound_queue);
		flush_workqueue(percpu_queue);
		return;
	}
	flush_work(&heap->host.drain_isolated);
	for_each_possible_cpu(cpu)
		flush_work(&per_cpu_ptr(heap->host.cpus, cpu)->drain);
}

static bool is_listed(struct ka_heap *heap)
{
	bool listed;

	spin_lock_irq(&heap->lock);
	listed = heap->host.to_start;
	spin_unlock_irq(&heap->lock);
	return listed;
}

/* Isolated CPUs are drained first, so that no later drain has a grace period to wait for. */
void ka_cpus_settle(struct ka_heap *heap)
{
	unsigned int cpu;

	while (is_listed(heap)) {
		queue_work(ka_unbound_queue, &start_work);
		flush_work(&start_work);
	}
	flush_work(&start_work);	/* which may have taken the heap off the list just now */
	for_each_online_cpu(cpu)
		if (ka_cpu_is_isolated(cpu) &&
		    holds(per_cpu_ptr(heap->host.cpus, cpu), KA_ALL_CLASSES))
			start_isolated(heap, KA_ALL_CLASSES);
	ka_cpus_drain_wait(heap);
}

void ka_drain_init_heap(struct ka_heap *heap)
{
	unsigned int cpu;

	INIT_WORK(&heap->host.drain_isolated, drain_isolated);
	for_each_possible_cpu(cpu)
		INIT_WORK(&per_cpu_ptr(heap->host.cpus, cpu)->drain, drain_own);
}

int __init ka_drain_init(void)
{
	percpu_queue = alloc_workqueue("karena", WQ_PERCPU | WQ_MEM_RECLAIM, 0);
	if (!percpu_queue)
		return -ENOMEM;
	ka_unbound_queue = alloc_workqueue("karena-unbound",
					   WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	if (!ka_unbound_queue) {
		destroy_workqueue(percpu_queue);
		return -ENOMEM;
	}
	return 0;
}

void ka_drain_exit(void)
{
	irq_work_sync(&start_irq_work);
	destroy_workqueue(ka_unbound_queue);
	destroy_workqueue(percpu_queue);
}
