/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Finding this thread's cache in userspace. The thread says that it is busy for as
 * long as it uses the cache, so that another can drain it: see mm/core/user/drain.c.
 * Writes to a cache are atomic because ka_heap_stats() reads it from outside.
 */
#ifndef _KARENA_INTERNAL_CPU_USER_H
#define _KARENA_INTERNAL_CPU_USER_H

struct ka_cpus {
	size_t id;	/* an index into every thread's table, or SIZE_MAX during a bypass */
};

struct ka_pcp_table {
	size_t len;	/* 0 while the caches are being drained */
	bool busy;
	struct ka_pcp *caches[];
};

/* Any other model of thread-local storage may call malloc(). */
#define __ka_initial_exec	__attribute__((__tls_model__("initial-exec")))

extern __thread struct ka_pcp_table *__ka_pcps __ka_initial_exec;	/* never NULL */

typedef struct ka_pcp *ka_local_t;
#define ka_pcp_read(var)		(var)
#define ka_want_init_on_alloc(gfp)	((gfp) & __GFP_ZERO)

static __always_inline void ka_pcp_move(ka_local_t pcp, size_t cls, long by)
{
	__atomic_store_n(&pcp->bundles[cls], pcp->bundles[cls] + by, __ATOMIC_RELEASE);
}

static __always_inline struct ka_pcp *__ka_pcp_enter(size_t id)
{
	struct ka_pcp_table *table = __ka_pcps;

	__atomic_store_n(&table->busy, true, __ATOMIC_RELAXED);
	/* A drain's membarrier() turns this into a full barrier. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (ka_unlikely(id >= __atomic_load_n(&table->len, __ATOMIC_ACQUIRE)))
		return NULL;
	return table->caches[id];
}

/* Says whether *@pcp may be used. ka_pcp_leave() follows either way. */
static __always_inline bool ka_pcp_enter(const struct ka_cpus *cpus, size_t nr_classes,
					 ka_local_t *pcp)
{
	(void)nr_classes;
	*pcp = __ka_pcp_enter(__atomic_load_n(&cpus->id, __ATOMIC_RELAXED));
	return *pcp;
}

static __always_inline void ka_pcp_leave(void)
{
	__atomic_store_n(&__ka_pcps->busy, false, __ATOMIC_RELEASE);
}

static __always_inline void ka_might_free(void)
{
}

static __always_inline void ka_might_alloc(gfp_t gfp)
{
	(void)gfp;
}

#endif
