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

struct ka_cpu {
	struct ka_cache caches[KA_CONTEXTS];
	struct ka_heap *heap;
	struct work_struct drain;
};

static_assert(sizeof(struct ka_cpu) <= 4096);

static struct ka_cpu __percpu *always_miss;
static struct workqueue_struct *drain_queue;
static enum cpuhp_state hotplug_state;

static struct ka_cpu *cpu_of(const struct ka_heap *heap, unsigned int cpu)
{
	return per_cpu_ptr(heap->host.cpus, cpu);
}

struct ka_cache *ka_cache_lock(struct ka_heap *heap, unsigned int above, struct ka_hold *hold)
{
	const unsigned int context = ka_context_of(preempt_count()) + above;

	preempt_disable();
	hold->masked = above;
	if (hold->masked)
		local_irq_save(hold->flags);
	return context < KA_CONTEXTS ? raw_cpu_ptr(heap->host.cpus)->caches + context : NULL;
}

void ka_cpus_bypass(struct ka_heap *heap, bool bypass)
{
	WRITE_ONCE(heap->cpus.caches, &(bypass ? always_miss : heap->host.cpus)->caches[0]);
}

static void drain_work(struct work_struct *work)
{
	struct ka_heap *heap = container_of(work, struct ka_cpu, drain)->heap;

	ka_cache_drain_local(heap);
	ka_spares_drop(heap, SIZE_MAX);
}

static bool has_bundles(const struct ka_cpu *own)
{
	for (const struct ka_cache *cache = own->caches; cache < own->caches + KA_CONTEXTS; cache++)
		for (unsigned int cls = 0; cls < KA_CLASSES; cls++)
			if (READ_ONCE(cache->active[cls]) != KA_NO_BUNDLE ||
			    READ_ONCE(cache->spare[cls]) != KA_NO_BUNDLE)
				return true;
	return false;
}

/* A CPU that has nothing of this heap, such as an isolated one, is left in peace. */
void ka_cpus_drain_soon(struct ka_heap *heap)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (has_bundles(cpu_of(heap, cpu)))
			queue_work_on(cpu, drain_queue, &cpu_of(heap, cpu)->drain);
}

static void wait_for_drains(const struct ka_heap *heap)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		flush_work(&cpu_of(heap, cpu)->drain);
}

void ka_cpus_settle(struct ka_heap *heap)
{
	flush_work(&heap->host.rcu_work);
	wait_for_drains(heap);
}

void ka_cpus_drain(struct ka_heap *heap)
{
	flush_work(&heap->host.rcu_work);
	ka_cpus_drain_soon(heap);
	wait_for_drains(heap);
}

static void cpu_for_each(struct ka_heap *heap, unsigned int cpu, ka_cache_fn *fn, void *arg)
{
	for (unsigned int context = 0; context < KA_CONTEXTS; context++)
		fn(heap, &cpu_of(heap, cpu)->caches[context], arg);
}

void ka_cpus_for_each(struct ka_heap *heap, ka_cache_fn *fn, void *arg)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		cpu_for_each(heap, cpu, fn, arg);
}

static void caches_init(struct ka_cpu *own, unsigned long tag)
{
	for (unsigned int context = 0; context < KA_CONTEXTS; context++)
		ka_cache_init(&own->caches[context], tag);
}

static void cpu_caches_init(struct ka_heap *heap, unsigned int cpu)
{
	caches_init(cpu_of(heap, cpu), ka_node_tag(heap, max(cpu_to_node(cpu), 0)));
}

int ka_cpus_init(struct ka_heap *heap)
{
	unsigned int cpu;

	heap->host.cpus = __alloc_percpu(sizeof(struct ka_cpu), SMP_CACHE_BYTES);
	if (!heap->host.cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		cpu_of(heap, cpu)->heap = heap;
		INIT_WORK(&cpu_of(heap, cpu)->drain, drain_work);
		cpu_caches_init(heap, cpu);
	}
	ka_rcu_init_heap(heap);
	return 0;
}

void ka_cpus_exit(struct ka_heap *heap)
{
	free_percpu(heap->host.cpus);
}

/* For a CPU that is not running: about to start, perhaps on a new node, or dead. */
static int reset_cpu(unsigned int cpu)
{
	struct ka_heap *heap;

	mutex_lock(&ka_heaps_mutex);
	list_for_each_entry(heap, &ka_heaps, link) {
		cpu_for_each(heap, cpu, ka_cache_drain_all, NULL);
		cpu_caches_init(heap, cpu);
	}
	mutex_unlock(&ka_heaps_mutex);
	return 0;
}

int __init ka_hotplug_init(void)
{
	int state = -ENOMEM;
	unsigned int cpu;

	always_miss = alloc_percpu(struct ka_cpu);
	if (!always_miss)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		caches_init(per_cpu_ptr(always_miss, cpu), ka_make_key());
	drain_queue = alloc_workqueue("karena", WQ_PERCPU | WQ_MEM_RECLAIM, 0);
	if (!drain_queue)
		goto free_caches;
	state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "karena:dead",
					  reset_cpu, reset_cpu);
	if (state < 0)
		goto destroy_queue;
	hotplug_state = state;
	return 0;

destroy_queue:
	destroy_workqueue(drain_queue);
free_caches:
	free_percpu(always_miss);
	return state;
}

void ka_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	destroy_workqueue(drain_queue);
	free_percpu(always_miss);
}
