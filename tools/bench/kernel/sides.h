/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The allocators that are compared in the kernel. */
#ifndef BENCH_KERNEL_SIDES_H
#define BENCH_KERNEL_SIDES_H

#include "../bench.h"

#include <linux/mempool.h>

#include <karena/cache.h>

enum side { KARENA, KMALLOC, KMEM_CACHE, OBJECT_CACHE, MEMPOOL };

extern struct ka_heap *bench_heap;
/* These three are for the workload's one size. */
extern struct kmem_cache *bench_cache;
extern struct ka_cache *bench_object_cache;
extern mempool_t *bench_pool;
extern void **bench_objs;		/* MOST_LIVE of them */

#ifndef BENCH_GFP
#define BENCH_GFP	GFP_KERNEL
#endif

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
	if (side == OBJECT_CACHE)
		return touch(ka_cache_alloc(from, gfp));
	if (side == MEMPOOL)
		return touch(mempool_alloc(from, gfp));
	return touch(side == KARENA ? ka_alloc(from, size, gfp) : kmalloc(size, gfp));
}

static __always_inline void *get(enum side side, void *from, size_t size)
{
	return get_with(side, from, size, BENCH_GFP);
}

static __always_inline void put(enum side side, void *to, void *obj)
{
	if (side == KARENA)
		ka_free(to, obj);
	else if (side == KMEM_CACHE)
		kmem_cache_free(to, obj);
	else if (side == OBJECT_CACHE)
		ka_cache_free(to, obj);
	else if (side == MEMPOOL)
		mempool_free(obj, to);
	else
		kfree(obj);
}

static inline struct bench_run *equip(enum side side, struct bench_run *run)
{
	void *const from[] = {
		[KARENA] = bench_heap, [KMALLOC] = bench_heap, [KMEM_CACHE] = bench_cache,
		[OBJECT_CACHE] = bench_object_cache, [MEMPOOL] = bench_pool,
	};

	run->from = from[side];
	run->objs = bench_objs;
	return run;
}

#define SIDE(id, side, fn, ...) \
	static void id(struct bench_run *run) { fn(side, equip(side, run), ##__VA_ARGS__); }

/* id[]: fn(side, run, ...), compiled once for @ours and once for a peer. */
#define COMPARE(ours, peer, name, id, ...)			\
	SIDE(id##_karena, ours, __VA_ARGS__)			\
	SIDE(id##_peer, peer, __VA_ARGS__)			\
	static const struct bench_side id[] = {			\
		{ "karena", id##_karena }, { name, id##_peer }, {}	\
	}

#define AGAINST(...)	COMPARE(KARENA, __VA_ARGS__)
#define BOTH(id, ...)	AGAINST(KMALLOC, "kmalloc", id, __VA_ARGS__)

/* Replace bench_heap. Returns false if that has failed the run. */
bool bench_remake_heap(const struct ka_heap_opts *opts);

/* Each runs with a new bench_heap, which has the default options. */
void bench_six(void);
void bench_caches(void);
void bench_objects(void);
void bench_object_memory(void);
void bench_accounted(void);
void bench_system(void);
void bench_cold(void);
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
