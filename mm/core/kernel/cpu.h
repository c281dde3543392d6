/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The kernel's part of ../core.h: what a heap keeps for its CPUs, and the tracepoints. */
#ifndef KA_CORE_KERNEL_CPU_H
#define KA_CORE_KERNEL_CPU_H

#include "trace.h"

#pragma GCC visibility push(hidden)

struct ka_class_set;

/* What one CPU keeps for one class set. A struct ka_pcp for each context follows it. */
struct ka_cpu {
	struct ka_pcp *usable;		/* those, or NULL while another CPU drains them */
	unsigned long nr_deferred;	/* calls of ka_free_rcu() on this CPU, ever */
	struct ka_class_set *set;
	u64 to_drain;			/* classes; under heap->lock */
	struct work_struct drain;
} __aligned(16);

struct ka_cpu_set {
	struct ka_cpu __percpu *cpus;
	u64 to_start, to_drain_isolated;	/* classes; under heap->lock */
	struct ka_later start_drain;		/* pending while @to_start is not 0 */
	struct work_struct drain_isolated;
};

struct ka_heap_os {
	/* Frees after a grace period that are done, less those that no CPU's @nr_deferred has. */
	atomic_long_t nr_undeferred;
	struct ka_later start;		/* see start.c */
	atomic_t nr_retiring;		/* bins that have pools waiting for a grace period */
};

#define ka_cpu_of(set, cpu)	per_cpu_ptr((set)->percpu.cpus, cpu)
#define ka_pcp_unlock()		preempt_enable()

/* cpu.c */
int __must_check ka_bypass_caches_init(void);
void ka_bypass_caches_exit(void);
struct ka_pcp *ka_cpu_pcp(const struct ka_class_set *set, unsigned int cpu, unsigned int context);
struct ka_pcp *ka_pcp_lock_above(struct ka_class_set *set, unsigned int above);
void ka_cpu_caches_init(struct ka_class_set *set, unsigned int cpu);

/* drain.c */
int __must_check ka_drain_init(void);
void ka_drain_exit(void);
void ka_drain_local(struct ka_class_set *set, u64 classes);
void ka_drain_absent_cpu(struct ka_class_set *set, unsigned int cpu, u64 classes);
void ka_cpus_drain_init(struct ka_class_set *set);
void ka_cpus_drain_start(struct ka_class_set *set);
void ka_cpus_drain_wait(struct ka_class_set *set);
void ka_cpus_drain_flush(struct ka_class_set *set);
void ka_cpus_drain_unused(struct ka_class_set *set);

/* start.c */
bool ka_may_start_now(gfp_t gfp);
void ka_start_later(struct ka_heap *heap);
#define ka_start_flush(heap)	ka_later_flush(&(heap)->os.start)

/* retire.c. A type-safe cache's empty pools, under their bin's lock. */
struct ka_retired {
	struct list_head waiting;	/* for the grace period that @work waits for */
	struct list_head next;		/* for the one after that */
	bool queued;
	struct rcu_work work;
};

struct ka_bin;
struct ka_pool;

void ka_retired_init(struct ka_bin *bin);
void ka_pool_retire(struct ka_bin *bin, struct ka_pool *pool);
struct ka_pool *ka_pool_revive(struct ka_bin *bin);
void ka_retired_wait(struct ka_heap *heap);
#define ka_wait_for_readers()	synchronize_rcu()

#pragma GCC visibility pop

#endif
