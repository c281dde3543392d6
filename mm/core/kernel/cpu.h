/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The kernel's part of ../core.h: what a heap keeps for its CPUs, and the tracepoints. */
#ifndef KA_CORE_KERNEL_CPU_H
#define KA_CORE_KERNEL_CPU_H

#include "trace.h"

#pragma GCC visibility push(hidden)

/* What one CPU keeps for one heap. */
struct ka_cpu {
	struct ka_cache caches[KA_CONTEXTS];
	struct ka_cache *usable;	/* @caches, or NULL while another CPU drains them */
	unsigned long nr_deferred;	/* calls of ka_free_rcu() on this CPU, ever */
	struct ka_heap *heap;
	u64 to_drain;			/* classes; under heap->lock */
	struct work_struct drain;
};

struct ka_cpu_set {
	struct ka_cpu __percpu *cpus;
	atomic_long_t nr_undeferred;	/* of all CPUs' @nr_deferred, those that have been freed */
	u64 to_start, to_drain_isolated;	/* classes; under heap->lock */
	struct llist_node start_link;		/* on a list while @to_start is not 0 */
	struct work_struct drain_isolated;
};

#define ka_cpu_of(heap, cpu)	per_cpu_ptr((heap)->percpu.cpus, cpu)

#define ka_cache_lock(heap)	ka_cache_lock_above(heap, 0)
#define ka_cache_unlock()	preempt_enable()

/* cpu.c */
int __must_check ka_bypass_caches_init(void);
void ka_bypass_caches_exit(void);
struct ka_cache *ka_cache_lock_above(struct ka_heap *heap, unsigned int above);
void ka_cpu_caches_init(struct ka_heap *heap, unsigned int cpu);

/* drain.c */
int __must_check ka_drain_init(void);
void ka_drain_exit(void);
void ka_drain_local(struct ka_heap *heap, u64 classes);
void ka_cpus_drain_init(struct ka_heap *heap);
void ka_cpus_drain_start(struct ka_heap *heap);
void ka_cpus_drain_wait(struct ka_heap *heap);
void ka_cpus_drain_flush(struct ka_heap *heap);
void ka_drain_absent_cpu(struct ka_heap *heap, unsigned int cpu, u64 classes);

#pragma GCC visibility pop

#endif
