/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The allocators that are compared in the kernel. */
#ifndef BENCH_KERNEL_SIDES_H
#define BENCH_KERNEL_SIDES_H

#include "../bench.h"

#include <karena/heap.h>

enum side { KARENA, KMALLOC, KMEM_CACHE };

extern struct ka_heap *bench_heap;
extern struct kmem_cache *bench_cache;	/* of the workload's one size */
extern void **bench_objs;		/* MOST_LIVE of them */

static __always_inline void *touch(char *obj)
{
	if (likely(obj))
		WRITE_ONCE(*obj, 1);
	else
		bench_fail("out of memory");
	return obj;
}

static __always_inline void *get_with(enum side side, void *from, size_t size, gfp_t gfp)
{
	if (side == KMEM_CACHE)
		return touch(kmem_cache_alloc(from, gfp));
	return touch(side == KARENA ? ka_alloc(from, size, gfp) : kmalloc(size, gfp));
}

static __always_inline void *get(enum side side, void *from, size_t size)
{
	return get_with(side, from, size, GFP_KERNEL);
}

static __always_inline void put(enum side side, void *to, void *obj)
{
	if (side == KARENA)
		ka_free(to, obj);
	else if (side == KMEM_CACHE)
		kmem_cache_free(to, obj);
	else
		kfree(obj);
}

static inline struct bench_run *equip(enum side side, struct bench_run *run)
{
	run->from = side == KMEM_CACHE ? (void *)bench_cache : bench_heap;
	run->objs = bench_objs;
	return run;
}

#define SIDE(id, side, fn, ...) \
	static void id(struct bench_run *run) { fn(side, equip(side, run), ##__VA_ARGS__); }

/* id[]: fn(side, run, ...), compiled once for karena and once for a peer. */
#define AGAINST(peer, name, id, ...)				\
	SIDE(id##_karena, KARENA, __VA_ARGS__)			\
	SIDE(id##_peer, peer, __VA_ARGS__)			\
	static const struct bench_side id[] = {			\
		{ "karena", id##_karena }, { name, id##_peer }, {}	\
	}

#define BOTH(id, ...)	AGAINST(KMALLOC, "kmalloc", id, __VA_ARGS__)

/* Each runs with a new bench_heap. */
void bench_six(void);
void bench_caches(void);
void bench_calls(void);
void bench_replay(void);
void bench_memory(void);
void bench_latency(void);
void bench_history(void);
void bench_flood(void);
void bench_cpus(void);
void bench_heaps(void);

#include "../workloads.h"

#endif
