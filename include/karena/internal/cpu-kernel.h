/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Finding this CPU's cache in the kernel. Each context has its own, so a fast path only has to
 * disable preemption.
 */
#ifndef _KARENA_INTERNAL_CPU_KERNEL_H
#define _KARENA_INTERNAL_CPU_KERNEL_H

#include <linux/irqflags.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched/mm.h>

struct ka_cpus {
	struct ka_pcp __percpu *caches;	/* by context; or ones that are never usable */
};

enum ka_context { KA_TASK, KA_SOFTIRQ, KA_IRQS_OFF, KA_CONTEXTS };

/* x86 reaches per-CPU data at no cost. Elsewhere it pays to find the address once. */
#ifdef CONFIG_X86
typedef struct ka_pcp __percpu *ka_local_t;
#define ka_local_ptr(ptr)		(ptr)
#define ka_pcp_read(var)		raw_cpu_read(var)

static __always_inline void ka_pcp_move(ka_local_t pcp, size_t cls, long by)
{
	/* Or gcc spends an instruction to share this address with the read before. */
	if (!__builtin_constant_p(cls))
		OPTIMIZER_HIDE_VAR(cls);
	raw_cpu_add(*(unsigned long __percpu *)&pcp->bundles[cls], by * sizeof(long));
}
#else
typedef struct ka_pcp *ka_local_t;
#define ka_local_ptr(ptr)		raw_cpu_ptr(ptr)
#define ka_pcp_read(var)		(var)

static __always_inline void ka_pcp_move(ka_local_t pcp, size_t cls, long by)
{
	WRITE_ONCE(pcp->bundles[cls], pcp->bundles[cls] + by);
}
#endif

#define ka_want_init_on_alloc(gfp)	want_init_on_alloc(gfp)

/*
 * Is it certain that the caller has interrupted no fast path? It has just disabled preemption,
 * and an interrupted fast path would have added to @count too. A kernel with no preempt count
 * must look at the interrupt flag: see ka_context_of().
 */
static __always_inline bool ka_is_outermost(unsigned int count)
{
	if (IS_ENABLED(CONFIG_PREEMPT_COUNT))
		return !(count & ~PREEMPT_OFFSET);
	return !count && !irqs_disabled();
}

/*
 * The cache for any other caller. The preempt count alone cannot choose it: an
 * interrupt drops its part of the count before it exits, and a probe can run
 * then. But interrupts are off, and nothing can interrupt a fast path in that
 * state, so all such callers share one cache. An NMI, or a handler that has
 * turned interrupts on, gets KA_CONTEXTS and no cache.
 */
static __always_inline enum ka_context ka_context_of(unsigned int count)
{
	if (irqs_disabled())
		return count & NMI_MASK ? KA_CONTEXTS : KA_IRQS_OFF;
	if (!(count & (SOFTIRQ_OFFSET | HARDIRQ_MASK)))
		return KA_TASK;
	return count & HARDIRQ_MASK ? KA_CONTEXTS : KA_SOFTIRQ;
}

/* Says whether *@pcp may be used. ka_pcp_leave() follows either way. */
static __always_inline bool ka_pcp_enter(const struct ka_cpus *cpus, size_t nr_classes,
					 ka_local_t *pcp)
{
	enum ka_context context;

	preempt_disable();
	*pcp = ka_local_ptr(READ_ONCE(cpus->caches));
	if (likely(ka_is_outermost(preempt_count())))
		return true;
	barrier();	/* read the count again, so that the test above needs no register */
	context = ka_context_of(preempt_count());
	*pcp += context * (KA_PCP_SIZE(nr_classes) / sizeof(struct ka_pcp));
	return context != KA_CONTEXTS;
}

static __always_inline void ka_pcp_leave(void)
{
	preempt_enable();
}

#define KA_CHECKS_CONTEXT (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) || IS_ENABLED(CONFIG_LOCKDEP))

void __ka_check_context(void);

/* The fast path works almost anywhere, so debug kernels hold it to the slow path's rules. */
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
