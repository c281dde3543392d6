/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The heap layer: the public calls of <karena/heap.h> and <karena/kernel.h>. They check their
 * arguments, call the debug hooks, and have the core do the work.
 *
 *	heap.c			creating, emptying and destroying a heap
 *	realloc.c		resizing and duplicating objects
 *	alloc.c			the slow path of an allocation, and bulk allocation
 *	reclaim.c		giving up cached memory: trims and limits
 *	kernel/rcu.c		freeing after a grace period
 *	free.c			both paths of a free
 *	stats.c			what a heap holds
 */
#ifndef KA_HEAP_H
#define KA_HEAP_H

#include "../debug/debug.h"

#pragma GCC visibility push(hidden)

/* A request from whoever called the function that this is in. */
#define KA_REQUEST(size, align, node, gfp, may_vmalloc) \
	(&(struct ka_request){ size, align, node, gfp, _RET_IP_, may_vmalloc, false, false, false })

static inline size_t ka_max_size(const struct ka_request *req)
{
	return req->may_vmalloc ? KA_MAX_SIZE : KA_MAX_CONTIGUOUS;
}

/* heap.c */
extern bool ka_force_system, ka_track_all;
int __must_check ka_heaps_init(void);
void ka_heaps_exit(void);

/* alloc.c */
void *ka_try_alloc(struct ka_heap *heap, const struct ka_request *req);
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
#else
#define ka_rcu_wait(heap)	((void)0)
#define ka_rcu_help(gfp)	((void)0)
#endif

/* free.c */
void ka_release(struct ka_heap *heap, const struct ka_object *obj);
void ka_release_undeferred(struct ka_heap *heap, const struct ka_object *obj);

/* stats.c */
struct ka_class_stats {
	size_t pools, bytes, slots;
	size_t live, cached;	/* objects */
};

void ka_class_stats(struct ka_heap *heap, unsigned int cls, struct ka_class_stats *stats);

#pragma GCC visibility pop

#endif
