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
 * None of these items allocates or takes the registry's mutexes, so any caller that
 * may sleep may wait for them.
 */
#include "../core.h"

#include <linux/delay.h>

static struct workqueue_struct *percpu_queue;

/* Keeps hotplug and drain_isolated() out of the same caches. */
static DEFINE_MUTEX(absent_mutex);

static void add_classes(struct ka_class_set *set, u64 *mask, u64 classes)
{
	unsigned long flags;

	spin_lock_irqsave(&set->heap->lock, flags);
	*mask |= classes;
	spin_unlock_irqrestore(&set->heap->lock, flags);
}

static u64 take_classes(struct ka_class_set *set, u64 *mask)
{
	u64 classes = 0;

	spin_lock_irq(&set->heap->lock);
	swap(classes, *mask);
	spin_unlock_irq(&set->heap->lock);
	return classes;
}

static bool holds(const struct ka_class_set *set, unsigned int cpu, u64 classes)
{
	for (unsigned int context = 0; context < KA_CONTEXTS; context++)
		if (ka_pcp_holds(set, ka_cpu_pcp(set, cpu, context), classes))
			return true;
	return false;
}

/* Release one bundle. Returns false if there is no such cache. */
static bool drain_one(struct ka_class_set *set, unsigned int above, unsigned int cls)
{
	struct ka_pcp *pcp = ka_pcp_lock_above(set, above);
	struct ka_bin *bin = pcp ? ka_bin_find(set, ka_tag_node(set, pcp->tag), cls) : NULL;
	void **top = KA_NO_BUNDLE;
	unsigned long flags = 0;

	if (above)
		local_irq_save(flags);
	if (pcp)
		top = ka_pcp_rotate(pcp, set->nr_classes, cls);
	if (above)
		local_irq_restore(flags);
	ka_pcp_unlock();
	ka_bundle_release(bin, top);
	return pcp;
}

/* Drain the caller's cache, and those of the contexts that can interrupt it. */
void ka_drain_local(struct ka_class_set *set, u64 classes)
{
	for (unsigned int above = 0; classes; above++)
		for (unsigned int i = 0; i < 2 * set->nr_classes; i++)
			if (classes >> i / 2 & 1 && !drain_one(set, above, i / 2))
				return;
}

static void drain_own(struct work_struct *work)
{
	struct ka_cpu *own = container_of(work, struct ka_cpu, drain);

	ka_drain_local(own->set, take_classes(own->set, &own->to_drain));
	ka_spares_drop(own->set->heap, SIZE_MAX);
}

/* For a CPU that is not running, or is locked out. */
void ka_drain_absent_cpu(struct ka_class_set *set, unsigned int cpu, u64 classes)
{
	mutex_lock(&absent_mutex);
	for (unsigned int context = 0; context < KA_CONTEXTS; context++)
		ka_pcp_drain(set, ka_cpu_pcp(set, cpu, context), classes);
	mutex_unlock(&absent_mutex);
}

/* Keep the slow path out of each isolated CPU's caches that hold @classes. Are there any? */
static bool lock_out_isolated(struct ka_class_set *set, u64 classes)
{
	unsigned int cpu;
	bool any = false;

	for_each_online_cpu(cpu) {
		struct ka_cpu *own = ka_cpu_of(set, cpu);

		if (ka_cpu_is_isolated(cpu) && holds(set, cpu, classes)) {
			WRITE_ONCE(own->usable, NULL);
			any = true;
		}
	}
	return any;
}

static void bypass(struct ka_class_set *set, bool on)
{
	spin_lock_irq(&set->heap->lock);
	ka_set_bypass_locked(set, KA_BYPASS_DRAIN, on);
	spin_unlock_irq(&set->heap->lock);
}

static void drain_isolated(struct work_struct *work)
{
	struct ka_class_set *set = container_of(work, struct ka_class_set, percpu.drain_isolated);
	const u64 classes = take_classes(set, &set->percpu.to_drain_isolated);
	unsigned int cpu;

	if (!lock_out_isolated(set, classes))
		return;
	bypass(set, true);
	synchronize_rcu();	/* a cache is used only with preemption off */
	for_each_possible_cpu(cpu) {
		struct ka_cpu *own = ka_cpu_of(set, cpu);

		if (own->usable)
			continue;
		ka_drain_absent_cpu(set, cpu, classes);
		/* Pairs with the dependency on this pointer in ka_pcp_lock(). */
		smp_store_release(&own->usable, ka_cpu_pcp(set, cpu, 0));
	}
	bypass(set, false);
	ka_spares_drop(set->heap, SIZE_MAX);
}

static void start_isolated(struct ka_class_set *set, u64 classes)
{
	add_classes(set, &set->percpu.to_drain_isolated, classes);
	queue_work(ka_unbound_queue, &set->percpu.drain_isolated);
}

/* A CPU that holds none of @classes is not disturbed. Was any CPU's item newly queued? */
static bool start(struct ka_class_set *set, u64 classes)
{
	unsigned int cpu;
	bool queued = false;

	for_each_online_cpu(cpu) {
		struct ka_cpu *own = ka_cpu_of(set, cpu);

		if (!holds(set, cpu, classes))
			continue;
		if (ka_cpu_is_isolated(cpu)) {
			start_isolated(set, classes);
		} else {
			add_classes(set, &own->to_drain, classes);
			queued |= queue_work_on(cpu, percpu_queue, &own->drain);
		}
	}
	return queued;
}

/* Have every CPU release all of its bundles, for a caller that may queue work. */
void ka_cpus_drain_start(struct ka_class_set *set)
{
	start(set, KA_ALL_CLASSES);
}

static void start_listed(struct ka_later *call)
{
	struct ka_class_set *set = container_of(call, struct ka_class_set, percpu.start_drain);

	start(set, take_classes(set, &set->percpu.to_start));
}

static void start_later(struct ka_class_set *set, u64 classes)
{
	unsigned long flags;

	spin_lock_irqsave(&set->heap->lock, flags);
	if (!set->percpu.to_start)
		ka_call_later(&set->percpu.start_drain, start_listed);
	set->percpu.to_start |= classes;
	spin_unlock_irqrestore(&set->heap->lock, flags);
}

/* A caller that may sleep waits up to 2 ms for the other CPUs. */
void ka_cpus_drain_soon(struct ka_class_set *set, u64 classes, gfp_t gfp)
{
	unsigned int cpu;
	u64 end;

	ka_drain_local(set, classes);
	if (!ka_may_wait(gfp)) {
		start_later(set, classes);
		return;
	}
	if (!start(set, classes))
		return;
	end = ktime_get_ns() + 2 * NSEC_PER_MSEC;
	for_each_online_cpu(cpu)
		while (work_busy(&ka_cpu_of(set, cpu)->drain) && ktime_get_ns() < end)
			usleep_range(100, 200);
}

/* Wait for the drains that ka_cpus_drain_start() began in @set, or in all sets for NULL. */
void ka_cpus_drain_wait(struct ka_class_set *set)
{
	unsigned int cpu;

	if (!set) {
		flush_workqueue(ka_unbound_queue);
		flush_workqueue(percpu_queue);
		return;
	}
	flush_work(&set->percpu.drain_isolated);
	for_each_possible_cpu(cpu)
		flush_work(&ka_cpu_of(set, cpu)->drain);
}

/*
 * For a set that nobody uses: finish all drains that run in the background. Isolated CPUs are
 * drained now, so that a second call has no grace period to wait for.
 */
void ka_cpus_drain_flush(struct ka_class_set *set)
{
	unsigned int cpu;

	ka_later_flush(&set->percpu.start_drain);
	for_each_online_cpu(cpu)
		if (ka_cpu_is_isolated(cpu) &&
		    holds(set, cpu, KA_ALL_CLASSES))
			start_isolated(set, KA_ALL_CLASSES);
	ka_cpus_drain_wait(set);
}

/*
 * Drain all caches of a set that nobody uses, though others may be draining it too. The caller
 * may be holding up the hotplug callback that would drain a dead CPU.
 */
void ka_cpus_drain_unused(struct ka_class_set *set)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (!cpu_online(cpu))
			ka_drain_absent_cpu(set, cpu, KA_ALL_CLASSES);
	ka_cpus_drain_start(set);
	ka_cpus_drain_flush(set);
}

void ka_cpus_drain_init(struct ka_class_set *set)
{
	unsigned int cpu;

	INIT_WORK(&set->percpu.drain_isolated, drain_isolated);
	for_each_possible_cpu(cpu)
		INIT_WORK(&ka_cpu_of(set, cpu)->drain, drain_own);
}

int __init ka_drain_init(void)
{
	percpu_queue = alloc_workqueue("karena", WQ_PERCPU | WQ_MEM_RECLAIM, 0);
	return percpu_queue ? 0 : -ENOMEM;
}

void ka_drain_exit(void)
{
	ka_later_exit();
	destroy_workqueue(percpu_queue);
}
