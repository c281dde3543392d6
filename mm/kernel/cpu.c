// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The per-CPU caches: making them, reaching them, and draining them.
 *
 * A CPU's caches are drained by a work item on that CPU, because an IPI could
 * land in the middle of a hit. The item drains whichever CPU it finds itself
 * on, and a CPU that has died is drained by its teardown, so nothing here needs
 * the hotplug lock.
 */
#include "../internal.h"

#include <linux/cpuhotplug.h>

enum { TASK, SOFTIRQ, HARDIRQ, CONTEXTS };

struct ka_cpu {
	struct ka_cache caches[CONTEXTS];
	struct ka_heap *heap;
	struct work_struct drain;
};

static_assert(sizeof(struct ka_cpu) <= 4096);

static struct workqueue_struct *drain_queue;
static enum cpuhp_state hotplug_state;

static struct ka_cpu *cpu_of(const struct ka_heap *heap, unsigned int cpu)
{
	return container_of(per_cpu_ptr(heap->cpus.caches, cpu), struct ka_cpu, caches[0]);
}

struct ka_cache *ka_cache_lock(struct ka_heap *heap, unsigned int above, struct ka_hold *hold)
{
	const unsigned int context = interrupt_context_level() + above;

	preempt_disable();
	hold->masked = above || context == HARDIRQ;
	if (hold->masked)
		local_irq_save(hold->flags);
	return context < CONTEXTS ? raw_cpu_ptr(heap->cpus.caches) + context : NULL;
}

static void drain_work(struct work_struct *work)
{
	ka_cache_drain_local(container_of(work, struct ka_cpu, drain)->heap);
}

void ka_cpus_drain(struct ka_heap *heap)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		queue_work_on(cpu, drain_queue, &cpu_of(heap, cpu)->drain);
	for_each_possible_cpu(cpu)
		flush_work(&cpu_of(heap, cpu)->drain);
}

static void cpu_for_each(struct ka_heap *heap, unsigned int cpu, ka_cache_fn *fn, void *arg)
{
	for (unsigned int context = 0; context < CONTEXTS; context++)
		fn(heap, &cpu_of(heap, cpu)->caches[context], arg);
}

void ka_cpus_for_each(struct ka_heap *heap, ka_cache_fn *fn, void *arg)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		cpu_for_each(heap, cpu, fn, arg);
}

static void caches_init(struct ka_heap *heap, unsigned int cpu)
{
	for (unsigned int context = 0; context < CONTEXTS; context++)
		ka_cache_init(heap, &cpu_of(heap, cpu)->caches[context], max(cpu_to_node(cpu), 0));
}

int ka_cpus_init(struct ka_heap *heap)
{
	struct ka_cpu __percpu *cpus = __alloc_percpu(sizeof(*cpus), SMP_CACHE_BYTES);
	unsigned int cpu;

	if (!cpus)
		return -ENOMEM;
	heap->cpus.caches = &cpus->caches[0];
	for_each_possible_cpu(cpu) {
		cpu_of(heap, cpu)->heap = heap;
		INIT_WORK(&cpu_of(heap, cpu)->drain, drain_work);
		caches_init(heap, cpu);
	}
	return 0;
}

void ka_cpus_exit(struct ka_heap *heap)
{
	free_percpu(heap->cpus.caches);
}

/* For a CPU that is not running: about to start, perhaps on a new node, or dead. */
static int reset_cpu(unsigned int cpu)
{
	struct ka_heap *heap;

	mutex_lock(&ka_heaps_mutex);
	list_for_each_entry(heap, &ka_heaps, link) {
		cpu_for_each(heap, cpu, ka_cache_drain, NULL);
		caches_init(heap, cpu);
	}
	mutex_unlock(&ka_heaps_mutex);
	return 0;
}

int __init ka_hotplug_init(void)
{
	int state;

	drain_queue = alloc_workqueue("karena", WQ_PERCPU | WQ_MEM_RECLAIM, 0);
	if (!drain_queue)
		return -ENOMEM;
	state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "karena:dead",
					  reset_cpu, reset_cpu);
	if (state < 0) {
		destroy_workqueue(drain_queue);
		return state;
	}
	hotplug_state = state;
	return 0;
}

void ka_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	destroy_workqueue(drain_queue);
}
