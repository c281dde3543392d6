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
	struct ka_cache __percpu *caches;	/* by context; or ones that always miss */
};

enum ka_context { KA_TASK, KA_SOFTIRQ, KA_HARDIRQ, KA_CONTEXTS };

/* x86 reaches per-CPU data at no cost. Elsewhere it pays to find the address once. */
#ifdef CONFIG_X86
typedef struct ka_cache __percpu *ka_local_t;
#define ka_local_ptr(ptr)		(ptr)
#define ka_cache_read(var)		raw_cpu_read(var)

static __always_inline void ka_cache_move(ka_local_t cache, size_t cls, long by)
{
	/* Or gcc spends an instruction to share this address with the read before. */
	if (!__builtin_constant_p(cls))
		OPTIMIZER_HIDE_VAR(cls);
	raw_cpu_add(*(unsigned long __percpu *)&cache->active[cls], by * sizeof(long));
}
#else
typedef struct ka_cache *ka_local_t;
#define ka_local_ptr(ptr)		raw_cpu_ptr(ptr)
#define ka_cache_read(var)		(var)

static __always_inline void ka_cache_move(ka_local_t cache, size_t cls, long by)
{
	WRITE_ONCE(cache->active[cls], cache->active[cls] + by);
}
#endif

#define ka_want_init_on_alloc(gfp)	want_init_on_alloc(gfp)

#define KA_INTERRUPTS	(SOFTIRQ_OFFSET | HARDIRQ_MASK | NMI_MASK)

/* By preempt count. A hardirq within another gets KA_CONTEXTS, and no cache. So does an NMI. */
static __always_inline enum ka_context ka_context_of(unsigned int count)
{
	const unsigned int hard = count & (HARDIRQ_MASK | NMI_MASK);

	if (!(count & KA_INTERRUPTS))
		return KA_TASK;
	if (!hard)
		return KA_SOFTIRQ;
	return hard == HARDIRQ_OFFSET ? KA_HARDIRQ : KA_CONTEXTS;
}

/* Says whether *@cache may be used. ka_cache_leave() follows either way. */
static __always_inline bool ka_cache_enter(const struct ka_heap *heap, ka_local_t *cache)
{
	const struct ka_cpus *cpus = (const void *)heap;
	unsigned int count;

	preempt_disable();
	*cache = ka_local_ptr(READ_ONCE(cpus->caches));
	count = preempt_count();
	if (likely(!(count & KA_INTERRUPTS)))
		return true;
	*cache += ka_context_of(count);
	return ka_context_of(count) != KA_CONTEXTS;
}

static __always_inline void ka_cache_leave(void)
{
	preempt_enable();
}

#define KA_CHECKS_CONTEXT (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) || IS_ENABLED(CONFIG_LOCKDEP))

void __ka_check_context(void);

/* A hit would work almost anywhere, so a debug kernel holds it to the rules for a miss. */
static __always_inline void ka_might_free(void)
{
	if (KA_CHECKS_CONTEXT)
		__ka_check_context();
}

static __always_inline void ka_might_alloc(gfp_t gfp)
{
	ka_might_free();
	if (KA_CHECKS_CONTEXT)
		might_alloc(gfp);
}

#endif
