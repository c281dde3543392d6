/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Userspace's part of ../core.h. A thread stands for a CPU, and there are no tracepoints. */
#ifndef KA_CORE_USER_CPU_H
#define KA_CORE_USER_CPU_H

struct ka_cpu_set {
	size_t id;	/* the set's index in every thread's table of caches */
};

struct ka_heap_os {};

#define ka_pcp_unlock()			ka_pcp_leave()

#define ka_may_start_now(gfp)		true
#define ka_start_later(heap)		((void)0)
#define ka_start_flush(heap)		((void)0)

/* A drain is done when the call that started it returns. */
#define ka_cpus_drain_start(set)	ka_cpus_drain_soon(set, KA_ALL_CLASSES, GFP_KERNEL)
#define ka_cpus_drain_unused(set)	ka_cpus_for_each(set, ka_pcp_drain_all, NULL)
#define ka_cpus_drain_init(set)		((void)0)
#define ka_cpus_drain_wait(set)		((void)0)
#define ka_cpus_drain_flush(set)	((void)0)

/* There are no grace periods, so a type-safe cache's pools never leave their bin. */
struct ka_retired {};

#define ka_retired_init(bin)		((void)0)
#define ka_pool_retire(bin, pool)	((void)0)
#define ka_pool_revive(bin)		NULL
#define ka_retired_wait(heap)		((void)0)
#define ka_wait_for_readers()		((void)0)

#define trace_karena_alloc_enabled()	false
#define trace_karena_failure_enabled()	false
#define trace_karena_alloc(...)		((void)0)
#define trace_karena_free(...)		((void)0)
#define trace_karena_failure(...)	((void)0)
#define trace_karena_refill(...)	((void)0)
#define trace_karena_pool_create(...)	((void)0)
#define trace_karena_pool_release(...)	((void)0)
#define trace_karena_checkpoint(...)	((void)0)

#endif
