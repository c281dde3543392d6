/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * An object travels: per-CPU cache -> recycler -> pool -> pages. Whatever is
 * not in a pool is a recorded block.
 *
 * Locks, outermost first:
 *
 *	ka_heaps_mutex
 *	  the registry's spinlock, or in userspace the list of threads
 *	    heap->lock or bin->lock, never both
 *
 * No lock is taken and nothing is allocated while a cache is locked, and
 * nothing is allocated or freed under heap->lock or bin->lock.
 */
#ifndef KA_INTERNAL_H
#define KA_INTERNAL_H

#include <karena/heap.h>
#include <karena/misuse.h>

/* The shared library exports what the public headers declare, and nothing below. */
#ifndef __KERNEL__
#pragma GCC visibility push(hidden)
#endif

#include "platform.h"

#include "bundle.h"
#include "tag.h"

#define KA_RANKS	4
#define KA_RECENT	8

/* All that one heap has of one class on one node. Made on first use. */
struct ka_bin {
	void **recycler[CONFIG_KARENA_RECYCLER_BUNDLES];	/* full, empty or none */

	struct ka_heap *heap;
	unsigned int cls;
	int node;

	spinlock_t lock;			/* the rest, and this bin's pools */
	struct ka_tree pools;			/* all of them */
	struct list_head with_room[KA_RANKS];	/* the fullest first */
	size_t nr_pools;
	size_t taken;				/* objects out of their pools */
	u64 shuffle;
};

struct ka_heap {
	struct ka_cpus cpus;	/* first: public headers read it */
	unsigned long key;
	struct ka_bin **bins;	/* by node, then class; set once, under @lock */
	enum ka_backend backend;
	size_t limit;
	bool uncached;		/* every request must take the slow path */
	struct list_head link;	/* in the registry */
	char name[KA_NAME_MAX + 1];

	atomic_long_t footprint, peak, failures;

	spinlock_t lock;	/* the rest */
	unsigned long fail_in;	/* requests until the injected failure, or 0 */
	bool keep_failing;
	struct ka_tree blocks;
	size_t nr_blocks, block_bytes;
	unsigned long freed[KA_RECENT];	/* the last few blocks, inverted, for reports */
	unsigned int nr_freed;
};

/* A live object, as ka_identify() finds it. */
struct ka_object {
	void *ptr;
	size_t size;		/* usable */
	unsigned long tag;
	struct ka_bin *bin;	/* NULL for a recorded block */
};

static inline unsigned long ka_node_tag(const struct ka_heap *heap, int node)
{
	return heap->key ^ (unsigned long)node << KA_SHAPE_BITS;
}

/* ka_nodes() or more for a tag that is not this heap's. */
static inline unsigned long ka_tag_node(const struct ka_heap *heap, unsigned long tag)
{
	return (tag ^ heap->key) >> KA_SHAPE_BITS;
}

static inline struct ka_bin *ka_bin_find(const struct ka_heap *heap, int node, unsigned int cls)
{
	/* Pairs with the release in ka_bin_create(). */
	return smp_load_acquire(&heap->bins[node * KA_CLASSES + cls]);
}

/* kmalloc's rule: the largest power of two that divides the size, here up to a page. */
static inline size_t ka_usual_align(size_t size)
{
	return min_t(size_t, size & -size, PAGE_SIZE);
}

/* Good enough to shuffle with, given a secret seed. */
static inline unsigned int ka_random_below(u64 *state, unsigned int limit)
{
	*state = *state * 0xd1342543de82ef95ULL + 1;
	return (*state >> 32) * limit >> 32;
}

/* alloc.c */
void *ka_try_alloc(struct ka_heap *heap, const struct ka_request *req);

/* class.c */
struct ka_class {
	u8 min_order, max_order;	/* of its pools */
	u8 bundle;			/* objects in a full one */
	const u16 *shuffled[4];		/* by order: the offset of every slot */
};

extern struct ka_class ka_class_info[KA_CLASSES];
void ka_classes_init(void);

/* bin.c */
struct ka_bin *ka_bin_create(struct ka_heap *heap, int node, unsigned int cls, gfp_t gfp);
void ka_bins_for_each(struct ka_heap *heap, void (*fn)(struct ka_bin *bin, void *arg), void *arg);

/* pool.c */
unsigned int ka_pools_take(struct ka_bin *bin, void **objs, unsigned int n, gfp_t gfp);
void ka_pools_put(struct ka_bin *bin, void *const *objs, unsigned int n);
void ka_pools_free_all(struct ka_bin *bin, void *unused);
void ka_pools_abandon(struct ka_bin *bin);

/* recycler.c */
void **ka_recycler_get(struct ka_bin *bin, void **empty, gfp_t gfp);
void **ka_recycler_put(struct ka_bin *bin, void **full);
void ka_recycler_drain(struct ka_bin *bin, void *unused);
void ka_bundle_release(struct ka_bin *bin, void **top);

/* cache.c */
void ka_cache_init(struct ka_heap *heap, struct ka_cache *cache, int node);
void *ka_cache_get(struct ka_heap *heap, unsigned int cls, int node, gfp_t gfp);
void ka_cache_put(struct ka_bin *bin, void *obj);
void ka_cache_drain(struct ka_heap *heap, struct ka_cache *cache, void *unused);
void ka_cache_drain_local(struct ka_heap *heap);

/* block.c */
void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *req);
bool ka_block_free(struct ka_heap *heap, const void *ptr);
void *ka_block_grow(struct ka_heap *heap, const void *ptr, size_t size);
size_t ka_block_size(struct ka_heap *heap, const void *ptr);
enum ka_misuse ka_blocks_explain(struct ka_heap *heap, const void *ptr);
void ka_blocks_release(struct ka_heap *heap, void (*release)(struct ka_block *block));

/* footprint.c */
bool __must_check ka_charge(struct ka_heap *heap, size_t bytes, gfp_t gfp);
void ka_note_peak(struct ka_heap *heap);
void ka_uncharge(struct ka_heap *heap, size_t bytes);
void *ka_alloc_within_limit(struct ka_heap *heap, const struct ka_request *req);

/* inject.c */
bool ka_should_fail(struct ka_heap *heap, gfp_t gfp);

/* identify.c */
bool ka_in_pool(const struct ka_heap *heap, const void *ptr, unsigned long *tag);
bool __must_check ka_identify(struct ka_heap *heap, const void *ptr, const char *call,
			      struct ka_object *obj);

/* heap.c */
extern bool ka_force_system;
int __must_check ka_heaps_init(void);
void ka_heaps_exit(void);

/* registry.c */
extern struct mutex ka_heaps_mutex;	/* keeps heaps from coming and going */
extern struct list_head ka_heaps;
void ka_registry_add(struct ka_heap *heap);
void ka_registry_remove(struct ka_heap *heap);
bool ka_registry_owner(const struct ka_heap *not, const void *ptr, char name[KA_NAME_MAX + 1]);

#ifndef __KERNEL__
#pragma GCC visibility pop
#endif

#endif
