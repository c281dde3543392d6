// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A class set's per-CPU caches in the kernel: allocating them, and finding the caller's. Each CPU
 * has one for each context, so using a cache needs only preemption off. The inlined fast path does
 * the same in <karena/internal/cpu-kernel.h>.
 */
#include "../core.h"

/*
 * What the fast paths use while they are turned off: no bundles, and tags that no pool has. The
 * first is for the size classes, and the second for object caches.
 */
static struct ka_cpu __percpu *bypass_cpus[2];

static size_t cpu_size(unsigned int nr_classes)
{
	return sizeof(struct ka_cpu) + KA_CONTEXTS * KA_PCP_SIZE(nr_classes);
}

static struct ka_pcp *pcp_at(void *first, unsigned int nr_classes, unsigned int context)
{
	return first + context * KA_PCP_SIZE(nr_classes);
}

struct ka_pcp *ka_cpu_pcp(const struct ka_class_set *set, unsigned int cpu, unsigned int context)
{
	return pcp_at(ka_cpu_of(set, cpu) + 1, set->nr_classes, context);
}

static __always_inline struct ka_pcp *lock(struct ka_class_set *set, unsigned int context)
{
	struct ka_pcp *first;
	unsigned int count;

	preempt_disable();
	count = preempt_count();
	if (!ka_is_outermost(count))
		context += ka_context_of(count);
	first = READ_ONCE(raw_cpu_ptr(set->percpu.cpus)->usable);
	return first && context < KA_CONTEXTS ? pcp_at(first, set->nr_classes, context) : NULL;
}

struct ka_pcp *ka_pcp_lock(struct ka_class_set *set)
{
	return lock(set, 0);
}

/*
 * The same for a context that can interrupt the caller's, @above places later in enum ka_context.
 * The caller must disable interrupts before it uses the result.
 */
struct ka_pcp *ka_pcp_lock_above(struct ka_class_set *set, unsigned int above)
{
	return lock(set, above);
}

void ka_cpus_bypass(struct ka_class_set *set, bool bypass)
{
	struct ka_cpu __percpu *cpus = set->percpu.cpus;

	if (bypass)
		cpus = bypass_cpus[ka_set_is_cache(set)];
	/* A fast path that loads this pointer must see what a drain did to the caches. */
	smp_store_release(&set->fast.cpus.caches, (struct ka_pcp __percpu *)(cpus + 1));
}

void ka_cpus_for_each(struct ka_class_set *set, ka_pcp_fn *fn, void *arg)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		for (unsigned int context = 0; context < KA_CONTEXTS; context++)
			fn(set, ka_cpu_pcp(set, cpu, context), arg);
}

static void pcps_init(struct ka_cpu *own, unsigned int nr_classes, unsigned long tag)
{
	for (unsigned int context = 0; context < KA_CONTEXTS; context++)
		ka_pcp_init(pcp_at(own + 1, nr_classes, context), nr_classes, tag);
}

/* For a CPU whose caches are empty and not in use. */
void ka_cpu_caches_init(struct ka_class_set *set, unsigned int cpu)
{
	pcps_init(ka_cpu_of(set, cpu), set->nr_classes, ka_node_tag(set, max(cpu_to_node(cpu), 0)));
}

int ka_cpus_init(struct ka_class_set *set, gfp_t gfp)
{
	unsigned int cpu;

	gfp = ka_shared_gfp(gfp) | __GFP_NOWARN;
	set->percpu.cpus = __alloc_percpu_gfp(cpu_size(set->nr_classes), SMP_CACHE_BYTES, gfp);
	if (!set->percpu.cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		ka_cpu_of(set, cpu)->set = set;
		ka_cpu_of(set, cpu)->usable = ka_cpu_pcp(set, cpu, 0);
		ka_cpu_caches_init(set, cpu);
	}
	return 0;
}

void ka_cpus_exit(struct ka_class_set *set)
{
	free_percpu(set->percpu.cpus);
}

int __init ka_bypass_caches_init(void)
{
	unsigned int cpu;

	for (size_t i = 0; i < ARRAY_SIZE(bypass_cpus); i++) {
		const unsigned int nr_classes = i ? 1 : KA_CLASSES;

		bypass_cpus[i] = __alloc_percpu(cpu_size(nr_classes), SMP_CACHE_BYTES);
		if (!bypass_cpus[i]) {
			ka_bypass_caches_exit();
			return -ENOMEM;
		}
		for_each_possible_cpu(cpu)
			pcps_init(per_cpu_ptr(bypass_cpus[i], cpu), nr_classes, ka_make_key());
	}
	return 0;
}

void ka_bypass_caches_exit(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(bypass_cpus); i++)
		free_percpu(bypass_cpus[i]);
}
