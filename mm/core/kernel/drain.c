// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Draining other CPUs' caches.
 *
 * A CPU's caches are drained by a work item on that CPU, because an IPI could land
 * in the middle of a fast path. The item drains whichever CPU it finds itself on,
 * and a CPU that has died is drained by its hotplug callback, so nothing here needs
 * the hotplug lock.
 *
 * An isolated CPU gets no work. It is locked out of its caches for a grace
 * period instead, after which another CPU can drain them.
 *
 * None of these items allocates or takes ka_heaps_mutex, so any caller that may
 * sleep may wait for them.
 */
#include "../core.h"

#include <linux/delay.h>
#include <linux/irq_work.h>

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

/* Release one bundle. Returns false if there is no such cache. */
static bool drain_one(struct ka_heap *heap, unsigned int above, unsigned int cls)
{
	struct ka_cache *cache = ka_cache_lock_above(heap, above);
	struct ka_bin *bin = cache ? ka_bin_find(heap, ka_tag_node(heap, cache->tag), cls) : NULL;
	unsigned long flags;
	void **top;

	local_irq_save(flags);
	top = cache ? ka_cache_rotate(cache, cls) : KA_NO_BUNDLE;
	local_irq_restore(flags);
	ka_cache_unlock();
	ka_bundle_release(bin, top);
	return cache;
}

/* Drain the caller's cache, and those of the contexts that can interrupt it. */
void ka_drain_local(struct ka_heap *heap, u64 classes)
{
	for (unsigned int above = 0; classes; above++)
		for (unsigned int i = 0; i < 2 * KA_CLASSES; i++)
			if (classes >> i / 2 & 1 && !drain_one(heap, above, i / 2))
				return;
}

static void drain_own(struct work_struct *work)
{
	struct ka_cpu *own = container_of(work, struct ka_cpu, drain);

	ka_drain_local(own->heap, take_classes(own->heap, &own->to_drain));
	ka_spares_drop(own->heap, SIZE_MAX);
}

/* For a CPU that is not running, or is locked out. */
void ka_drain_absent_cpu(struct ka_heap *heap, unsigned int cpu, u64 classes)
{
	mutex_lock(&absent_mutex);
	for (unsigned int context = 0; context < KA_CONTEXTS; context++)
		ka_cache_drain(heap, &ka_cpu_of(heap, cpu)->caches[context], classes);
	mutex_unlock(&absent_mutex);
}

/* Keep the slow path out of each isolated CPU's caches that hold @classes. Are there any? */
static bool lock_out_isolated(struct ka_heap *heap, u64 classes)
{
	unsigned int cpu;
	bool any = false;

	for_each_online_cpu(cpu) {
		struct ka_cpu *own = ka_cpu_of(heap, cpu);

		if (ka_cpu_is_isolated(cpu) && holds(own, classes)) {
			WRITE_ONCE(own->usable, NULL);
			any = true;
		}
	}
	return any;
}

static void drain_isolated(struct work_struct *work)
{
	struct ka_heap *heap = container_of(work, struct ka_heap, percpu.drain_isolated);
	const u64 classes = take_classes(heap, &heap->percpu.to_drain_isolated);
	unsigned int cpu;

	if (!lock_out_isolated(heap, classes))
		return;
	ka_bypass(heap, KA_BYPASS_DRAIN, true);
	synchronize_rcu();	/* a cache is used only with preemption off */
	for_each_possible_cpu(cpu) {
		struct ka_cpu *own = ka_cpu_of(heap, cpu);

		if (own->usable)
			continue;
		ka_drain_absent_cpu(heap, cpu, classes);
		/* Pairs with the dependency on this pointer in ka_cache_lock(). */
		smp_store_release(&own->usable, &own->caches[0]);
	}
	ka_bypass(heap, KA_BYPASS_DRAIN, false);
	ka_spares_drop(heap, SIZE_MAX);
}

static void start_isolated(struct ka_heap *heap, u64 classes)
{
	add_classes(heap, &heap->percpu.to_drain_isolated, classes);
	queue_work(ka_unbound_queue, &heap->percpu.drain_isolated);
}

/* A CPU that holds none of @classes is not disturbed. Was any CPU's item newly queued? */
static bool start(struct ka_heap *heap, u64 classes)
{
	unsigned int cpu;
	bool queued = false;

	for_each_online_cpu(cpu) {
		struct ka_cpu *own = ka_cpu_of(heap, cpu);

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

/* Have every CPU release all of its bundles, for a caller that may queue work. */
void ka_cpus_drain_start(struct ka_heap *heap)
{
	start(heap, KA_ALL_CLASSES);
}

static LLIST_HEAD(heaps_to_start);

static void start_listed(struct work_struct *unused)
{
	struct ka_heap *heap, *next;

	llist_for_each_entry_safe(heap, next, llist_del_all(&heaps_to_start), percpu.start_link)
		start(heap, take_classes(heap, &heap->percpu.to_start));
}

static DECLARE_WORK(start_work, start_listed);

static void queue_start_work(struct irq_work *unused)
{
	queue_work(ka_unbound_queue, &start_work);
}

static DEFINE_IRQ_WORK(start_irq_work, queue_start_work);

/* The caller may be a probe under a scheduler, timer or workqueue lock. irq_work takes none. */
static void start_later(struct ka_heap *heap, u64 classes)
{
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	if (!heap->percpu.to_start)
		llist_add(&heap->percpu.start_link, &heaps_to_start);
	heap->percpu.to_start |= classes;
	spin_unlock_irqrestore(&heap->lock, flags);
	irq_work_queue(&start_irq_work);
}

/* A caller that may sleep waits up to 2 ms for the other CPUs. */
void ka_cpus_drain_soon(struct ka_heap *heap, u64 classes, gfp_t gfp)
{
	unsigned int cpu;
	u64 end;

	ka_drain_local(heap, classes);
	if (!ka_may_wait(gfp)) {
		start_later(heap, classes);
		return;
	}
	if (!start(heap, classes))
		return;
	end = ktime_get_ns() + 2 * NSEC_PER_MSEC;
	for_each_online_cpu(cpu)
		while (work_busy(&ka_cpu_of(heap, cpu)->drain) && ktime_get_ns() < end)
			usleep_range(100, 200);
}

/* Wait for the drains that ka_cpus_drain_start() began in @heap, or in all heaps for NULL. */
void ka_cpus_drain_wait(struct ka_heap *heap)
{
	unsigned int cpu;

	if (!heap) {
		flush_workqueue(ka_unbound_queue);
		flush_workqueue(percpu_queue);
		return;
	}
	flush_work(&heap->percpu.drain_isolated);
	for_each_possible_cpu(cpu)
		flush_work(&ka_cpu_of(heap, cpu)->drain);
}

/*
 * For a heap that nobody uses: finish all drains that run in the background. Isolated CPUs are
 * drained now, so that a second call has no grace period to wait for.
 */
void ka_cpus_drain_flush(struct ka_heap *heap)
{
	unsigned int cpu;

	while (data_race(heap->percpu.to_start)) {	/* only the item changes it now */
		queue_work(ka_unbound_queue, &start_work);
		flush_work(&start_work);
	}
	flush_work(&start_work);	/* which may have taken the heap off the list just now */
	for_each_online_cpu(cpu)
		if (ka_cpu_is_isolated(cpu) &&
		    holds(ka_cpu_of(heap, cpu), KA_ALL_CLASSES))
			start_isolated(heap, KA_ALL_CLASSES);
	ka_cpus_drain_wait(heap);
}

void ka_cpus_drain_init(struct ka_heap *heap)
{
	unsigned int cpu;

	INIT_WORK(&heap->percpu.drain_isolated, drain_isolated);
	for_each_possible_cpu(cpu)
		INIT_WORK(&ka_cpu_of(heap, cpu)->drain, drain_own);
}

int __init ka_drain_init(void)
{
	percpu_queue = alloc_workqueue("karena", WQ_PERCPU | WQ_MEM_RECLAIM, 0);
	return percpu_queue ? 0 : -ENOMEM;
}

void ka_drain_exit(void)
{
	irq_work_sync(&start_irq_work);
	flush_work(&start_work);
	destroy_workqueue(percpu_queue);
}
