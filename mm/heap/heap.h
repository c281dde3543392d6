/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The heap layer: the public calls of <karena/heap.h> and <karena/kernel.h>. They check their
 * arguments, call the debug hooks, and have the core do the work.
 *
 *	heap.c			creating, emptying and destroying a heap
 *	cache.c			creating and destroying an object cache
 *	cache_alloc.c		the slow path of an allocation from one
 *	realloc.c		resizing and duplicating objects
 *	alloc.c			the slow path of an allocation, and bulk allocation
 *	reclaim.c		giving up cached memory: trims and limits
 *	kernel/rcu.c		freeing after a grace period
 *	free.c			both paths of a free
 *	reserve.c		an object cache's reserve
 *	stats.c			what a heap holds
 */
#ifndef KA_HEAP_H
#define KA_HEAP_H

#include "../debug/debug.h"

#pragma GCC visibility push(hidden)

/* A request from whoever called the function that this is in. */
#define KA_REQUEST(size, align, node, gfp, may_vmalloc) \
	(&(struct ka_request){ size, align, node, gfp, NULL, _RET_IP_, may_vmalloc, 0, 0, 0 })

static inline size_t ka_max_size(const struct ka_request *req)
{
	return req->may_vmalloc ? KA_MAX_SIZE : KA_MAX_CONTIGUOUS;
}

#define KA_MAX_CACHED	ka_lesser(KA_MAX_CONTIGUOUS / 2, 1UL << 30)

enum ka_cache_state { KA_CACHE_CHANGING, KA_CACHE_UNUSED, KA_CACHE_IN_USE, KA_CACHE_LEAKED };

struct ka_cache {
	struct ka_class_set set;		/* first, for the inlined fast path */
	/* Those of @class, spaced so that a free can use a tag's shape as a byte offset. */
	union {
		struct ka_shape shape;
		char spacing[1 << KA_CLASS_BITS];
	} shapes[KA_ORDERS];
	struct ka_class class;

	/* The reserve is under heap->lock. The tables of @class follow it, in one allocation. */
	void **reserve;
	unsigned int nr_reserved, reserve_size;
	unsigned int reserved_blocks;	/* those of @nr_reserved that are not in pools */

	/* Under ka_heaps_mutex. While it is changing, only one task may look at what follows. */
	enum ka_cache_state state;
	unsigned int reserve_wanted;	/* @reserve_size, except while the reserve is released */
	char name[KA_NAME_MAX + 1];
};

/* NULL for NULL, since the set is first. */
static inline struct ka_cache *ka_cache_of(struct ka_class_set *set)
{
	return container_of(set, struct ka_cache, set);
}

/* In any state. */
#define ka_next_cache(set)	ka_cache_of(ka_next_set(set))
#define ka_for_each_cache(cache, heap) \
	for ((cache) = ka_next_cache(&(heap)->set); (cache); (cache) = ka_next_cache(&(cache)->set))

/* heap.c */
extern bool ka_force_system, ka_track_all;
int __must_check ka_heaps_init(void);
void ka_heaps_exit(void);

/* cache.c */
void ka_reserve_release(struct ka_cache *cache);
void ka_cache_free_all(struct ka_cache *cache);
void ka_cache_exit(struct ka_cache *cache);

/* cache_alloc.c */
bool ka_reserve_fill(struct ka_cache *cache, gfp_t gfp);

/* alloc.c */
void *ka_try_alloc(struct ka_heap *heap, const struct ka_request *req);
void *ka_alloc_or_drain(struct ka_heap *heap, const struct ka_request *req);
void *ka_note_failure(struct ka_heap *heap, size_t size, gfp_t gfp, unsigned long caller);
void *ka_alloc_request(struct ka_heap *heap, const struct ka_request *req);

/* reclaim.c */
void ka_drain_shared(struct ka_heap *heap);
void ka_drain_now(struct ka_heap *heap, gfp_t gfp);
void ka_drain_and_wait(struct ka_heap *heap);
void ka_drain_stale(struct ka_heap *heap, size_t coming, gfp_t gfp);
void ka_check_kfrees(struct ka_heap *heap);
void ka_trim_start(struct ka_heap *heap);
void ka_trim_finish(struct ka_heap *heap);
bool ka_change_limit(struct ka_heap *heap, size_t limit);

#ifdef __KERNEL__
/* kernel/rcu.c */
int __must_check ka_rcu_init(void);
void ka_rcu_exit(void);
void ka_rcu_wait(struct ka_heap *heap);
void ka_rcu_help(gfp_t gfp);

extern atomic_t ka_nr_expired_batches;
#define ka_rcu_may_need_help()	atomic_read(&ka_nr_expired_batches)
#else
#define ka_rcu_wait(heap)	((void)0)
#define ka_rcu_help(gfp)	((void)0)
#define ka_rcu_may_need_help()	0
#endif

/* free.c */
void ka_release(struct ka_heap *heap, const struct ka_object *obj);
void ka_release_undeferred(struct ka_heap *heap, const struct ka_object *obj);
bool ka_is_of_cache(const struct ka_object *obj, struct ka_cache *cache, const char *call);

/* reserve.c */
void ka_reserve_resize(struct ka_cache *cache, unsigned int size);
bool ka_reserve_put(struct ka_cache *cache, const struct ka_object *obj);
void *ka_reserve_take(struct ka_cache *cache, gfp_t gfp);

/* stats.c */
struct ka_class_stats {
	size_t pools, bytes, slots;
	size_t live, cached;	/* objects */
	size_t slot_size, live_bytes, cached_bytes;
};

void ka_class_stats(struct ka_class_set *set, unsigned int cls, struct ka_class_stats *stats);
void ka_cache_stats(struct ka_cache *cache, struct ka_class_stats *stats);

#pragma GCC visibility pop

#endif
