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
 *	        in the kernel, a bucket of objects watched for kfree()
 *	          heap->blocks.lock or bin->lock
 *
 * ka_traps_lock is taken under none of the last three. The last two levels are
 * raw, for ka_free_rcu(), which takes them wherever kfree_rcu() is allowed.
 *
 * No lock is taken and nothing is allocated while a cache is locked, and
 * nothing is allocated or freed under heap->lock or any lock below it. No
 * spinlock is held for more than a bundle's objects or a search of one tree,
 * and ka_heaps_mutex is never held through a grace period.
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
	bool traded;	/* since the last look for stale bundles */
	bool stocked;	/* it has been brought a full bundle since it was last drained */

	struct ka_heap *heap;
	unsigned int cls;
	int node;

	raw_spinlock_t lock;			/* the rest, and this bin's pools */
	struct ka_tree pools;			/* all of them */
	struct list_head by_rank[KA_RANKS + 1];	/* the fullest first, but the full ones last */
	size_t nr_pools, pool_bytes, nr_slots;
	size_t taken;				/* objects out of their pools */
	size_t quarantined;			/* under heap->lock */
	u64 shuffle;
};

/* Why every request of a heap must take the slow path. */
enum ka_watcher {
	KA_WATCH_TOOLS = 1,	/* a sanitizer */
	KA_WATCH_INJECT = 2,
	KA_WATCH_INJECT_ALL = 4,
	KA_WATCH_TRACK = 8,
	KA_WATCH_TRACE = 16,
	KA_WATCH_DRAIN = 32,	/* an isolated CPU's caches are being drained from elsewhere */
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

/* A heap's recorded blocks. */
struct ka_blocks {
	raw_spinlock_t lock;		/* the rest, and each block's flags */
	struct ka_ranges ranges;
	struct list_head paged;		/* those that are not from kmalloc() */
	size_t nr, nr_paged;
	size_t usable, charged;		/* their bytes, added up */
	size_t slack;			/* their room beyond what is usable */
	unsigned long freed[KA_RECENT];	/* the last few, inverted, for reports */
	unsigned int nr_freed;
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
	struct ka_extent address;	/* there too, for walks that take no mutex */
	struct ka_extent name_key;	/* in the registry, if the name was free */
	struct ka_trend trend;		/* of live bytes; under ka_heaps_mutex */
	char name[KA_NAME_MAX + 1];
	char label[KA_LABEL_SIZE];	/* what reports call it: one word, and unique */

	atomic_long_t footprint, peak, failures;
	atomic_long_t bundle_bytes;	/* what its bundles could hold, and their own size */
	atomic_long_t growth;		/* bytes taken since the last look for stale bundles */
	bool overdrawn;			/* a shrinking object has moved past the limit */

	struct ka_blocks blocks;

	spinlock_t lock;	/* the rest */
	struct ka_countdown injection;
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
	unsigned long tag;	/* without KA_TAG_DEFERRED */
	struct ka_bin *bin;	/* NULL for a recorded block */
	bool deferred;		/* it waits for a grace period; in a pool, it or another does */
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

/* kmalloc's rule: the largest power of two that divides the size, and what DMA needs. */
static inline size_t ka_usual_align(size_t size)
{
	return max(min_t(size_t, size & -size, KA_MAX_USUAL_ALIGN), ka_dma_align(size));
}

/* All the alignment that @req must get. vmalloc memory has a page's. */
static inline size_t ka_align_for(const struct ka_request *req)
{
	const size_t usual = ka_usual_align(req->size);

	return max(req->align, req->may_vmalloc ? min_t(size_t, usual, PAGE_SIZE) : usual);
}

static inline size_t ka_max_size(const struct ka_request *req)
{
	return req->may_vmalloc ? KA_MAX_SIZE : KA_MAX_CONTIGUOUS;
}

/* A request's size, and a red zone that keeps its alignment. */
static inline size_t ka_room_for(size_t size, size_t align)
{
	size = ALIGN(size, align);
	if (ka_sanitized())
		size += max3(ka_usual_align(size), align, (size_t)KA_MIN_ALIGN);
	return size;
}

static inline size_t ka_tag_shape(const struct ka_heap *heap, unsigned long tag)
{
	return (tag ^ heap->key) % KA_SHAPES;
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
	return ka_tag_of(ptr, tag) && ka_tag_node(heap, *tag & ~KA_TAG_DEFERRED) < ka_nodes();
}

/* Good enough to shuffle with, given a secret seed. */
static inline unsigned int ka_random_below(u64 *state, unsigned int limit)
{
	*state = *state * 0xd1342543de82ef95ULL + 1;
	return (*state >> 32) * limit >> 32;
}

/* alloc.c */
void *ka_try_alloc(struct ka_heap *heap, const struct ka_request *req);
void *ka_serve(struct ka_heap *heap, const struct ka_request *req);

/* free.c */
void ka_release(struct ka_heap *heap, const struct ka_object *obj);
void ka_release_undeferred(struct ka_heap *heap, const struct ka_object *obj);

/* class.c */
struct ka_class {
	u8 min_order, max_order;	/* of its pools */
	u8 bundle;			/* objects in a full one */
	u8 recycler;			/* bundles */
	u16 slots[4];			/* by order */
	const s16 *shuffled[4];		/* by order: where each slot is, in u64s from the last */
};

extern struct ka_class ka_class_info[KA_CLASSES];
void ka_classes_init(void);

/* bin.c */
struct ka_bin *ka_bin_create(struct ka_heap *heap, int node, unsigned int cls, gfp_t gfp);
void ka_bins_for_each(struct ka_heap *heap, void (*fn)(struct ka_bin *bin, void *arg), void *arg);

/* pool.c */
unsigned int ka_pools_take(struct ka_bin *bin, void **objs, unsigned int n, gfp_t gfp);
void ka_pools_put(struct ka_bin *bin, void *const *objs, unsigned int n);
bool ka_pools_are_sparse(struct ka_bin *bin);
void ka_pools_check(struct ka_bin *bin, void *unused);
void ka_pools_free_all(struct ka_bin *bin, void *unused);
void ka_pools_abandon(struct ka_bin *bin);

/* pool_pages.c; pool.h has the rest */
void ka_pool_destroy(struct ka_bin *bin, struct ka_extent *extent);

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
void ka_cache_drain_local(struct ka_heap *heap, u64 classes);

/* block.c */
void *ka_block_reuse(struct ka_heap *heap, const struct ka_request *req);
void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *req);
bool ka_block_free(struct ka_heap *heap, const void *ptr);
void *ka_block_grow(struct ka_heap *heap, const void *ptr, size_t need, size_t *size, gfp_t gfp);
void *ka_block_shrink(struct ka_heap *heap, const void *ptr, size_t size);
void ka_block_destroy(struct ka_heap *heap, struct ka_extent *extent);
void ka_blocks_free_all(struct ka_heap *heap);
void ka_blocks_abandon(struct ka_heap *heap);

/* block_table.c */
static inline struct ka_block *ka_block_of(struct ka_extent *extent)
{
	return container_of(extent, struct ka_block, extent);
}

void ka_blocks_init(struct ka_blocks *blocks);
struct ka_block *ka_blocks_insert(struct ka_blocks *blocks, struct ka_block *block);
struct ka_block *ka_blocks_remove(struct ka_blocks *blocks, const void *ptr);
enum ka_misuse ka_blocks_identify(struct ka_blocks *blocks, struct ka_object *obj);
bool ka_blocks_defer(struct ka_blocks *blocks, const void *ptr);
bool ka_blocks_undefer(struct ka_blocks *blocks, const void *inside, struct ka_object *obj);
void ka_blocks_note_kfree(struct ka_blocks *blocks, const void *ptr);
unsigned int ka_blocks_count_kfrees(struct ka_blocks *blocks);

/* spare.c */
void ka_spare_put(struct ka_heap *heap, struct ka_extent *extent, struct ka_bin *bin, int node);
struct ka_extent *ka_spare_get(struct ka_heap *heap, const struct ka_bin *bin, int node,
			       size_t least, size_t most);
void ka_spares_drop(struct ka_heap *heap, size_t bytes);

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
void ka_watch(struct ka_heap *heap, enum ka_watcher watcher, bool on);
void ka_watch_alloc(struct ka_heap *heap, void *ptr, const struct ka_request *req);
void ka_watch_free(struct ka_heap *heap, const struct ka_object *obj);

/* footprint.c */
bool __must_check ka_charge(struct ka_heap *heap, size_t bytes, size_t ceiling);
void ka_note_growth(struct ka_heap *heap, size_t bytes);
void ka_uncharge(struct ka_heap *heap, size_t bytes);

/* limit.c */
static inline size_t ka_limit_of(const struct ka_heap *heap)
{
	return READ_ONCE(heap->limit) ?: SIZE_MAX;
}

size_t ka_ceiling(const struct ka_heap *heap, const struct ka_request *req);
size_t ka_pool_ceiling(const struct ka_heap *heap, size_t bytes, bool first);
unsigned int ka_limit_bundle(const struct ka_heap *heap, size_t size, unsigned int most);
bool ka_limit_wants_cutting(const struct ka_heap *heap, size_t bytes);
size_t ka_limit_spares(const struct ka_heap *heap);
bool ka_limit_needs_drain(const struct ka_heap *heap);
bool ka_limit_is_overdrawn(struct ka_heap *heap);

/* reclaim.c */
void ka_drain_shared(struct ka_heap *heap);
void ka_drain_now(struct ka_heap *heap, gfp_t gfp);
void ka_drain_and_wait(struct ka_heap *heap);
void ka_drain_stale(struct ka_heap *heap, size_t coming, gfp_t gfp);
void ka_check_kfrees(struct ka_heap *heap);
void ka_trim_start(struct ka_heap *heap);
bool ka_change_limit(struct ka_heap *heap, size_t limit);
void ka_trim_finish(struct ka_heap *heap);

/* misuse.c */
extern raw_spinlock_t ka_traps_lock;
void ka_report_kfrees(const struct ka_heap *heap, unsigned int n);

/* inject.c */
static inline bool ka_is_injecting(const struct ka_heap *heap)
{
	return READ_ONCE(heap->watchers) & (KA_WATCH_INJECT | KA_WATCH_INJECT_ALL);
}

bool ka_should_fail(struct ka_heap *heap, gfp_t gfp);

/* identify.c */
enum ka_misuse ka_examine(struct ka_heap *heap, const void *ptr, struct ka_object *obj);
bool __must_check ka_identify(struct ka_heap *heap, const void *ptr, const char *call,
			      struct ka_object *obj);
bool __must_check ka_identify_to_free(struct ka_heap *heap, const void *ptr, const char *call,
				      struct ka_object *obj);
void ka_identify_pooled(const struct ka_heap *heap, struct ka_object *obj);
void ka_refuse(const struct ka_heap *heap, const void *ptr, const char *call, enum ka_misuse kind);

/* heap.c */
extern bool ka_force_system, ka_track_all;
unsigned long ka_make_key(void);
int __must_check ka_heaps_init(void);
void ka_heaps_exit(void);

/* registry.c */
extern struct mutex ka_heaps_mutex;	/* keeps heaps from coming and going */
extern spinlock_t ka_heaps_lock;	/* the same from any context */
extern struct list_head ka_heaps;
struct ka_heap *ka_registry_next(void);
void ka_registry_add(struct ka_heap *heap);
void ka_registry_remove(struct ka_heap *heap);
bool ka_registry_visit(bool (*fn)(struct ka_heap *heap, void *arg), void *arg);

#ifndef __KERNEL__
#pragma GCC visibility pop
#endif

#endif
