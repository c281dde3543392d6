/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Userspace's part of ../core.h. A thread stands for a CPU, and there are no tracepoints. */
#ifndef KA_CORE_USER_CPU_H
#define KA_CORE_USER_CPU_H

struct ka_cpu_set {
	size_t id;	/* the heap's index in every thread's table of caches */
};

/* The caller's cache, or NULL if there is none. ka_cache_unlock() follows either way. */
__attribute__((__visibility__("hidden"))) struct ka_cache *ka_cache_lock(struct ka_heap *heap);
#define ka_cache_unlock()		ka_cache_leave()

/* A drain is done when the call that started it returns. */
#define ka_cpus_drain_start(heap)	ka_cpus_drain_soon(heap, KA_ALL_CLASSES, GFP_KERNEL)
#define ka_cpus_drain_init(heap)	((void)0)
#define ka_cpus_drain_wait(heap)	((void)0)
#define ka_cpus_drain_flush(heap)	((void)0)

#define trace_karena_alloc(...)		((void)0)
#define trace_karena_free(...)		((void)0)
#define trace_karena_failure(...)	((void)0)
#define trace_karena_refill(...)	((void)0)
#define trace_karena_pool_create(...)	((void)0)
#define trace_karena_pool_release(...)	((void)0)
#define trace_karena_checkpoint(...)	((void)0)

#endif
