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

/* x86 reaches per-CPU data at no cost. Elsewhere it pays to find the address once. */
#ifdef CONFIG_X86
typedef struct ka_cache __percpu *ka_local_t;
#define ka_local_ptr(ptr)		(ptr)
#define ka_cache_read(var)		raw_cpu_read(var)
#define ka_cache_move(top, by) \
	raw_cpu_add(*(unsigned long __percpu *)&(top), (by) * sizeof(long))
#else
typedef struct ka_cache *ka_local_t;
#define ka_local_ptr(ptr)		raw_cpu_ptr(ptr)
#define ka_cache_read(var)		(var)
#define ka_cache_move(top, by)		WRITE_ONCE(top, (top) + (by))
#endif

#define ka_want_init_on_alloc(gfp)	want_init_on_alloc(gfp)

/* Says whether *@cache may be used. ka_cache_leave() follows either way. */
static __always_inline bool ka_cache_enter(const struct ka_heap *heap, ka_local_t *cache)
{
	const struct ka_cpus *cpus = (const void *)heap;
	unsigned int count;

	preempt_disable();
	count = preempt_count();
	*cache = ka_local_ptr(cpus->caches);
	if (unlikely(count & (SOFTIRQ_OFFSET | HARDIRQ_MASK | NMI_MASK))) {
		if (count & (HARDIRQ_MASK | NMI_MASK))
			return false;
		++*cache;
	}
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
