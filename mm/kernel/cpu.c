// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The per-CPU caches: making them, reaching them, and following CPUs as they come and go. */
#include "../internal.h"

#include <linux/cpuhotplug.h>

static_assert(sizeof(struct ka_cpu) <= 4096);

static struct ka_cpu __percpu *always_miss;
static enum cpuhp_state hotplug_state;

static struct ka_cpu *cpu_of(const struct ka_heap *heap, unsigned int cpu)
{
	return per_cpu_ptr(heap->host.cpus, cpu);
}

struct ka_cache *ka_cache_lock(struct ka_heap *heap, unsigned int above, struct ka_hold *hold)
{
	unsigned int context = above, count;
	struct ka_cache *caches;

	preempt_disable();
	count = preempt_count();
	if (!ka_is_outermost(count))
		context += ka_context_of(count);
	hold->masked = above;
	if (hold->masked)
		local_irq_save(hold->flags);
	caches = READ_ONCE(raw_cpu_ptr(heap->host.cpus)->usable);
	return caches && context < KA_CONTEXTS ? caches + context : NULL;
}

void ka_cpus_bypass(struct ka_heap *heap, bool bypass)
{
	/* Hits reach the caches through this pointer, and must see what a drain did to them. */
	smp_store_release(&heap->cpus.caches, &(bypass ? always_miss : heap->host.cpus)->caches[0]);
}

void ka_cpus_for_each(struct ka_heap *heap, ka_cache_fn *fn, void *arg)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		for (unsigned int context = 0; context < KA_CONTEXTS; context++)
			fn(heap, &cpu_of(heap, cpu)->caches[context], arg);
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
		cpu_of(heap, cpu)->usable = cpu_of(heap, cpu)->caches;
		cpu_caches_init(heap, cpu);
	}
	ka_drain_init_heap(heap);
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
		ka_drain_absent_cpu(heap, cpu, KA_ALL_CLASSES);
		cpu_caches_init(heap, cpu);
		cond_resched();
	}
	mutex_unlock(&ka_heaps_mutex);
	return 0;
}

int __init ka_hotplug_init(void)
{
	unsigned int cpu;
	int state;

	always_miss = alloc_percpu(struct ka_cpu);
	if (!always_miss)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		caches_init(per_cpu_ptr(always_miss, cpu), ka_make_key());
	state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "karena:dead",
					  reset_cpu, reset_cpu);
	if (state < 0) {
		free_percpu(always_miss);
		return state;
	}
	hotplug_state = state;
	return 0;
}

void ka_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	free_percpu(always_miss);
}
