/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * An object travels: per-CPU cache -> recycler -> pool -> pages. Whatever is
 * not in a pool is a recorded block.
 *
 * Locks, outermost first:
 *
 *	ka_heaps_mutex
 *	  in userspace, the list of threads
 *	    ka_heaps_lock
 *	      heap->lock
 *	        bin->lock
 *
 * No lock is taken and nothing is allocated while a cache is locked, and
 * nothing is allocated or freed under heap->lock or bin->lock.
 */
#ifndef KA_INTERNAL_H
#define KA_INTERNAL_H

#include <karena/misuse.h>
#include <karena/report.h>

/* The shared library exports what the public headers declare, and nothing below. */
#ifndef __KERNEL__
#pragma GCC visibility push(hidden)
#endif

#include "platform.h"

#include "bundle.h"
#include "tag.h"

#define KA_ALL_CLASSES	(~0ULL)	/* a set of classes has a bit for each */
#define KA_RANKS	4
#define KA_RECENT	8
#define KA_RECYCLER_MAX	16
#define KA_SPARE_BYTES	(CONFIG_KARENA_SPARE_KIB * 1024UL)

/* All that one heap has of one class on one node. Made on first use. */
struct ka_bin {
	void **recycler[KA_RECYCLER_MAX];	/* full, empty or none */

	struct ka_heap *heap;
	unsigned int cls;
	int node;

	spinlock_t lock;			/* the rest, and this bin's pools */
	struct ka_tree pools;			/* all of them */
	struct list_head with_room[KA_RANKS];	/* the fullest first */
	size_t nr_pools, pool_bytes, nr_slots;
	size_t taken;				/* objects out of their pools */
	size_t quarantined;			/* under heap->lock */
	u64 shuffle;
};

/* Why every request of a heap must take the slow path. */
enum ka_watcher {
	KA_WATCH_TOOLS = 1,	/* a sanitizer or kmemleak */
	KA_WATCH_INJECT = 2,
	KA_WATCH_INJECT_ALL = 4,
	KA_WATCH_TRACK = 8,
	KA_WATCH_TRACE = 16,
};

struct ka_countdown {
	unsigned long left;	/* requests until the injected failure, or 0 */
	bool keep_failing;
};

/* A name with every byte escaped, and a serial number. */
#define KA_LABEL_SIZE	(3 * KA_NAME_MAX + 24)
#define KA_TREND	4

/* A figure at the last few checkpoints, the newest first. */
struct ka_trend {
	size_t at[KA_TREND];
	unsigned int len;
};

struct ka_tracker {
	struct ka_tree objects, stacks, functions;
	struct ka_function *newest;	/* of a list of all the functions */
};

/* What an owner has said of one container. */
struct ka_published {
	struct ka_extent key;
	struct list_head link;
	size_t used, allocated;
	unsigned long samples, slack_samples;	/* the second are the latest, in a row */
	struct ka_trend trend;			/* under ka_heaps_mutex */
	char name[KA_NAME_MAX + 1];
};

struct ka_heap {
	struct ka_cpus cpus;	/* first: public headers read it */
	unsigned long key;
	struct ka_bin **bins;	/* by node, then class; set once, under @lock */
	enum ka_backend backend;
	size_t limit;
	unsigned int watchers;	/* changes under @lock */
	struct ka_quarantine *quarantine;	/* if ka_sanitized(); under @lock */
	struct ka_host host;
	struct list_head link;	/* in the registry */
	struct ka_extent name_key;	/* in the registry, if the name was free */
	struct ka_trend trend;		/* of live bytes; under ka_heaps_mutex */
	char name[KA_NAME_MAX + 1];
	char label[KA_LABEL_SIZE];	/* what reports call it: one word, and unique */

	atomic_long_t footprint, peak, failures;
	atomic_long_t bundle_bytes;	/* what its bundles could hold */

	spinlock_t lock;	/* the rest */
	struct ka_countdown injection;
	struct ka_tree blocks;
	size_t nr_blocks, block_bytes;
	size_t block_slack;	/* what blocks that were larger spares have beyond that */
	unsigned long freed[KA_RECENT];	/* the last few blocks, inverted, for reports */
	unsigned int nr_freed;
	struct list_head spares;	/* the newest first */
	size_t nr_spares, spare_bytes;
	/* Records leave these only under ka_heaps_mutex too, so its holder can walk them. */
	struct ka_tracker tracker;
	struct list_head published;
	struct ka_tree published_by_name;
	size_t nr_published;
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

/* A request's size, and a red zone that keeps its alignment. */
static inline size_t ka_room_for(size_t size, size_t align)
{
	size = ALIGN(size, align);
	if (ka_sanitized())
		size += max3(ka_usual_align(size), align, (size_t)KA_MIN_ALIGN);
	return size;
}

static inline struct ka_bin *ka_tag_bin(const struct ka_heap *heap, unsigned long tag)
{
	return ka_bin_find(heap, ka_tag_node(heap, tag), ka_shape_class(tag ^ heap->key));
}

/* The flags for an attempt that has another after it. */
static inline gfp_t ka_quietly(gfp_t gfp)
{
	return (gfp | __GFP_NOWARN) & ~__GFP_NOFAIL;
}

static __always_inline bool ka_in_pool(const struct ka_heap *heap, const void *ptr,
				       unsigned long *tag)
{
	return ka_tag_of(ptr, tag) && ka_tag_node(heap, *tag) < ka_nodes();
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
	u8 recycler;			/* bundles */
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
void ka_pool_destroy(struct ka_bin *bin, struct ka_extent *extent);
void ka_pools_free_all(struct ka_bin *bin, void *unused);
void ka_pools_abandon(struct ka_bin *bin);

/* recycler.c */
void **ka_recycler_get(struct ka_bin *bin, void **empty, gfp_t gfp);
void **ka_recycler_put(struct ka_bin *bin, void **full);
void ka_recycler_drain(struct ka_bin *bin, void *unused);
void ka_bundle_release(struct ka_bin *bin, void **top);

/* cache.c */
void ka_cache_init(struct ka_cache *cache, unsigned long tag);
void *ka_cache_get(struct ka_heap *heap, unsigned int cls, int node, gfp_t gfp);
void ka_cache_put(struct ka_bin *bin, void *obj);
bool ka_cache_holds(const struct ka_cache *cache, u64 classes);
void ka_cache_drain(struct ka_heap *heap, struct ka_cache *cache, u64 classes);
void ka_cache_drain_all(struct ka_heap *heap, struct ka_cache *cache, void *unused);
void ka_cache_drain_local(struct ka_heap *heap);

/* block.c */
void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *req);
bool ka_block_free(struct ka_heap *heap, const void *ptr);
void *ka_block_grow(struct ka_heap *heap, const void *ptr, size_t need, size_t *size);
size_t ka_block_size(struct ka_heap *heap, const void *ptr);
enum ka_misuse ka_blocks_explain(struct ka_heap *heap, const void *ptr);
void ka_block_destroy(struct ka_heap *heap, struct ka_extent *extent);
void ka_blocks_free_all(struct ka_heap *heap);
void ka_blocks_abandon(struct ka_heap *heap);

/* spare.c */
void ka_spare_put(struct ka_heap *heap, struct ka_extent *extent, struct ka_bin *bin, int node);
struct ka_extent *ka_spare_get(struct ka_heap *heap, const struct ka_bin *bin, int node,
			       size_t least, size_t most);
void ka_spares_drop(struct ka_heap *heap, size_t bytes);
void ka_spares_tally(struct ka_heap *heap, size_t *bytes_by_node);

/* quarantine.c */
int __must_check ka_quarantine_init(struct ka_heap *heap);
void ka_quarantine_put(struct ka_heap *heap, const struct ka_object *obj);
void ka_quarantine_drain(struct ka_heap *heap);
size_t ka_quarantine_bytes(const struct ka_heap *heap);

/* stats.c */
struct ka_tally {
	size_t pools, bytes, slots;
	size_t live, cached;	/* objects */
};

void ka_bin_tally(struct ka_bin *bin, struct ka_tally *sum);

/* name.c */
const char *ka_name_objection(const char *name);
const char *ka_label(char label[KA_LABEL_SIZE], const char *name);
void *ka_key_of(const void *bytes, size_t len);

/* track.c */
struct ka_site {
	size_t objects, bytes;
	char function[KA_SYMBOL_MAX], place[KA_SYMBOL_MAX], module[KA_NAME_MAX + 1];
};

typedef void ka_site_fn(const struct ka_heap *heap, const struct ka_site *site, void *arg);

void ka_track_alloc(struct ka_heap *heap, const struct ka_object *obj,
		    const struct ka_request *req);
void ka_track_free(struct ka_heap *heap, const void *ptr);
void ka_track_set(struct ka_heap *heap, bool on);
void ka_track_forget(struct ka_heap *heap);
void ka_sites_for_each(struct ka_heap *heap, ka_site_fn *fn, void *arg);

/* publish.c */
bool ka_published_next(struct ka_heap *heap, struct ka_published **at, struct ka_published *copy);
void ka_published_checkpoint(struct ka_heap *heap);
void ka_published_clear(struct ka_heap *heap);

/* checkpoint.c */
struct ka_checkpoint {
	u64 ns;
	char name[KA_NAME_MAX + 1];
};

#define KA_CHECKPOINTS	256

extern unsigned long ka_nr_checkpoints;	/* these are under ka_heaps_mutex */
extern struct ka_checkpoint ka_checkpoints[KA_CHECKPOINTS];
void ka_trend_add(struct ka_trend *trend, size_t value);
bool ka_trend_grows(const struct ka_trend *trend);

/* watch.c */
extern unsigned int ka_watch_everywhere;	/* under ka_heaps_lock */
void ka_watch_all(enum ka_watcher watcher, bool on);
void ka_watch_locked(struct ka_heap *heap, enum ka_watcher watcher, bool on);
void ka_watch_alloc(struct ka_heap *heap, void *ptr, const struct ka_request *req);
void ka_watch_free(struct ka_heap *heap, const struct ka_object *obj);

/* footprint.c */
bool __must_check ka_charge(struct ka_heap *heap, size_t bytes, gfp_t gfp);
void ka_note_peak(struct ka_heap *heap);
void ka_uncharge(struct ka_heap *heap, size_t bytes);
void ka_drain_shared(struct ka_heap *heap);
void *ka_alloc_within_limit(struct ka_heap *heap, const struct ka_request *req);

/* inject.c */
static inline bool ka_is_injecting(const struct ka_heap *heap)
{
	return READ_ONCE(heap->watchers) & (KA_WATCH_INJECT | KA_WATCH_INJECT_ALL);
}

bool ka_should_fail(struct ka_heap *heap, gfp_t gfp);

/* identify.c */
bool __must_check ka_identify(struct ka_heap *heap, const void *ptr, const char *call,
			      struct ka_object *obj);

/* heap.c */
extern bool ka_force_system, ka_track_all;
unsigned long ka_make_key(void);
int __must_check ka_heaps_init(void);
void ka_heaps_exit(void);

/* registry.c */
extern struct mutex ka_heaps_mutex;	/* keeps heaps from coming and going */
extern spinlock_t ka_heaps_lock;	/* the same from any context; also guards traps */
extern struct list_head ka_heaps;
struct ka_heap *ka_registry_next(void);
void ka_registry_add(struct ka_heap *heap);
void ka_registry_remove(struct ka_heap *heap);
bool ka_registry_owner(const struct ka_heap *not, const void *ptr, char name[KA_NAME_MAX + 1]);

#ifndef __KERNEL__
#pragma GCC visibility pop
#endif

#endif
