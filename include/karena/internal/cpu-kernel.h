/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reaching this CPU's cache in the kernel. Each context has its own, so a hit
 * has only preemption to keep out.
 */
#ifndef _KARENA_INTERNAL_CPU_KERNEL_H
#define _KARENA_INTERNAL_CPU_KERNEL_H

#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched/mm.h>

/* The first member of struct ka_heap. */
struct ka_cpus {
	struct ka_cache __percpu *caches;	/* task, softirq, hardirq */
};

#define ka_cache_read(var)		raw_cpu_read(var)
#define ka_cache_write(var, value)	raw_cpu_write(var, value)
#define ka_want_init_on_alloc(gfp)	want_init_on_alloc(gfp)

/* Says whether *@cache may be used. ka_cache_leave() follows either way. */
static __always_inline bool ka_cache_enter(const struct ka_heap *heap,
					   struct ka_cache __percpu **cache)
{
	const size_t scale = sizeof(struct ka_cache) / SOFTIRQ_OFFSET;
	const struct ka_cpus *cpus = (const void *)heap;
	unsigned int count;

	preempt_disable();
	count = preempt_count();
	if (unlikely(count & (HARDIRQ_MASK | NMI_MASK)))
		return false;
	*cache = (void __percpu *)cpus->caches + (count & SOFTIRQ_OFFSET) * scale;
	return true;
}

static __always_inline void ka_cache_leave(void)
{
	preempt_enable();
}

/* Without debugging, might_alloc() would only add a point of preemption. */
static __always_inline void ka_might_alloc(gfp_t gfp)
{
	if (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) || IS_ENABLED(CONFIG_LOCKDEP))
		might_alloc(gfp);
}

#endif
