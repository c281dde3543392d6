// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's per-CPU caches in the kernel: allocating them, and finding the caller's. Each CPU has
 * one for each context, so using a cache needs only preemption off. The inlined fast path does
 * the same in <karena/internal/cpu-kernel.h>.
 */
#include "../core.h"

static_assert(sizeof(struct ka_cpu) <= 4096);

/* What the fast paths use while they are turned off: no bundles, and tags that no pool has. */
static struct ka_cpu __percpu *bypass_caches;

/*
 * This CPU's cache for the context that is @above levels over the caller's, or NULL if there is
 * none. ka_cache_unlock() follows either way. Another context's cache needs interrupts off too.
 */
struct ka_cache *ka_cache_lock_above(struct ka_heap *heap, unsigned int above)
{
	unsigned int context = above, count;
	struct ka_cache *caches;

	preempt_disable();
	count = preempt_count();
	if (!ka_is_outermost(count))
		context += ka_context_of(count);
	caches = READ_ONCE(raw_cpu_ptr(heap->percpu.cpus)->usable);
	return caches && context < KA_CONTEXTS ? caches + context : NULL;
}

void ka_cpus_bypass(struct ka_heap *heap, bool bypass)
{
	struct ka_cpu __percpu *cpus = bypass ? bypass_caches : heap->percpu.cpus;

	/* A fast path that loads this pointer must see what a drain did to the caches. */
	smp_store_release(&heap->cpus.caches, &cpus->caches[0]);
}

void ka_cpus_for_each(struct ka_heap *heap, ka_cache_fn *fn, void *arg)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		for (unsigned int context = 0; context < KA_CONTEXTS; context++)
			fn(heap, &ka_cpu_of(heap, cpu)->caches[context], arg);
}

static void caches_init(struct ka_cpu *own, unsigned long tag)
{
	for (unsigned int context = 0; context < KA_CONTEXTS; context++)
		ka_cache_init(&own->caches[context], tag);
}

/* For a CPU whose caches are empty and not in use. */
void ka_cpu_caches_init(struct ka_heap *heap, unsigned int cpu)
{
	caches_init(ka_cpu_of(heap, cpu), ka_node_tag(heap, max(cpu_to_node(cpu), 0)));
}

int ka_cpus_init(struct ka_heap *heap)
{
	unsigned int cpu;

	heap->percpu.cpus = __alloc_percpu(sizeof(struct ka_cpu), SMP_CACHE_BYTES);
	if (!heap->percpu.cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		ka_cpu_of(heap, cpu)->heap = heap;
		ka_cpu_of(heap, cpu)->usable = ka_cpu_of(heap, cpu)->caches;
		ka_cpu_caches_init(heap, cpu);
	}
	return 0;
}

void ka_cpus_exit(struct ka_heap *heap)
{
	free_percpu(heap->percpu.cpus);
}

int __init ka_bypass_caches_init(void)
{
	unsigned int cpu;

	bypass_caches = alloc_percpu(struct ka_cpu);
	if (!bypass_caches)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		caches_init(per_cpu_ptr(bypass_caches, cpu), ka_make_key());
	return 0;
}

void ka_bypass_caches_exit(void)
{
	free_percpu(bypass_caches);
}
