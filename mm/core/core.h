/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The core layer: the allocator itself. It trusts its callers, and checks no pointer.
 *
 * An object of up to KA_MAX_POOLED bytes comes from the first of these that has one. Each
 * refills from the one below it:
 *
 *	cache.c			per CPU: two bundles of free objects for each class
 *	recycler.c		per node: bundles that pass between CPUs
 *	pool.c			per node: pages that are cut into objects of one class
 *	spare.c			empty pools, kept for reuse
 *	pool_pages.c		new pools, from the page allocator
 *
 * Any other object is a block, with a record of its own in the heap's table (block.c).
 * footprint.c counts all the memory that a heap takes, and limit.c decides how much each
 * use may have. kernel/ and user/ provide the caches, and drain other CPUs' caches.
 *
 * The locks of all layers, outermost first:
 *
 *	ka_heaps_mutex
 *	  in userspace, ka_threads_lock
 *	    ka_heaps_lock
 *	      heap->debug->lock
 *	        heap->lock
 *	          in the kernel, a bucket of the kfree() probe
 *	            heap->blocks.lock or bin->lock
 *
 * The last two levels are raw, because ka_free_rcu() takes them, and is allowed wherever
 * kfree_rcu() is.
 *
 * While a cache is locked, no lock is taken and nothing is allocated. Nothing is allocated
 * or freed under the last four levels. No spinlock is held for more than one bundle's objects
 * or one search of a tree, and ka_heaps_mutex is never held through a grace period.
 */
#ifndef KA_CORE_H
#define KA_CORE_H

#include "../base/base.h"

#ifdef __KERNEL__
#include "kernel/cpu.h"
#else
#include "user/cpu.h"
#endif

#pragma GCC visibility push(hidden)

#define KA_RANKS	4	/* lists of pools that have a free slot */
#define KA_RECENT	8	/* freed blocks whose addresses are remembered */
#define KA_SPARE_BYTES	(CONFIG_KARENA_SPARE_KIB * 1024UL)

/* All that one heap has of one class on one node. It is made on first use. */
struct ka_bin {
	void **recycler[KA_RECYCLER_MAX];	/* full bundles, empty ones, or KA_NO_BUNDLE */
	bool exchanged;		/* a bundle, since the last check for stale ones */
	bool got_full_bundle;	/* since the recycler was last drained */

	struct ka_heap *heap;
	unsigned int cls;
	int node;

	raw_spinlock_t lock;			/* the rest, and this bin's pools */
	struct ka_tree pools;			/* all of them, by address */
	struct list_head by_rank[KA_RANKS + 1];	/* the fullest first, but the full ones last */
	size_t nr_pools, pool_bytes, nr_slots;
	size_t taken;				/* objects that are live or cached */
	u64 random_state;
};

/* The record of a block. kmemleak scans it from @extent.child on, so it is no reference. */
struct ka_block {
	struct ka_memory memory;
	struct ka_extent extent;	/* its usable bytes */
	size_t charge;			/* all that it takes, with padding and this record */
	bool deferred;			/* it waits for a grace period */
};

/* A heap's live blocks. */
struct ka_blocks {
	raw_spinlock_t lock;		/* the rest, and each block's flags */
	struct ka_ranges ranges;
	struct list_head paged;		/* those that are not from kmalloc() */
	size_t nr, nr_paged;
	size_t usable, charged;		/* their bytes, added up */
	size_t slack;			/* their capacity beyond what is usable */
	unsigned long freed[KA_RECENT];	/* to name a double free; inverted, for kmemleak */
	unsigned int nr_freed;
};

/* Why a heap's fast paths are turned off. See bypass.c. */
enum {
	KA_BYPASS_DRAIN = 1,	/* another CPU is draining an isolated CPU's caches */
	KA_BYPASS_TRACE = 2,	/* karena_alloc or karena_free is enabled */
	KA_BYPASS_DEBUG = 4,	/* the first of the debug layer's bits */
};

struct ka_heap {
	struct ka_cpus cpus;	/* first, because the inlined fast path reads it */
	unsigned long key;	/* random: see tag.h */
	struct ka_bin **bins;	/* by node, then class; each is set once, under @lock */
	enum ka_backend backend;
	unsigned int bypass;	/* KA_BYPASS_ bits; changes under @lock */
	size_t limit;		/* or 0 */
	struct ka_cpu_set percpu;
	struct ka_debug *debug;	/* the debug layer's, with a lock of its own */

	/* These are registry.c's. */
	struct list_head link;
	struct ka_extent by_address, by_name;
	char name[KA_NAME_MAX + 1];
	char label[KA_LABEL_SIZE];	/* for tables and tracepoints: one word, and unique */

	atomic_long_t footprint, peak, failures;
	atomic_long_t bundle_bytes;	/* what its bundles could hold, and their own size */
	atomic_long_t growth;		/* bytes taken since the last check for stale bundles */
	bool overdrawn;			/* a shrinking object has moved past the limit */

	struct ka_blocks blocks;

	spinlock_t lock;		/* the rest */
	struct list_head spares;	/* the newest first */
	size_t nr_spares, spare_bytes;
};

/* A live object. */
struct ka_object {
	void *ptr;
	size_t size;		/* usable */
	unsigned long tag;	/* without KA_TAG_DEFERRED */
	struct ka_bin *bin;	/* NULL for a block */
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

static inline size_t ka_tag_shape(const struct ka_heap *heap, unsigned long tag)
{
	return (tag ^ heap->key) % KA_SHAPES;
}

/* Is @ptr in one of @heap's pools? Then *@tag is that pool's tag. */
static __always_inline bool ka_in_pool(const struct ka_heap *heap, const void *ptr,
				       unsigned long *tag)
{
	return ka_tag_of(ptr, tag) && ka_tag_node(heap, *tag & ~KA_TAG_DEFERRED) < ka_nodes();
}

/* The usable size that a request gets. A sanitizer's red zone starts right after the request. */
static inline size_t ka_rounded_size(const struct ka_heap *heap, size_t size)
{
	if (ka_sanitized() || heap->backend == KA_BACKEND_SYSTEM)
		return size;
	if (ka_size_has_class(size))
		return ka_class_size(ka_class_of(size));
	return size > KA_MAX_SIZE ? size : ALIGN(size, PAGE_SIZE);
}

/* bin.c */
static inline struct ka_bin *ka_bin_find(const struct ka_heap *heap, int node, unsigned int cls)
{
	/* Pairs with the release in ka_bin_create(). */
	return smp_load_acquire(&heap->bins[node * KA_CLASSES + cls]);
}

static inline struct ka_bin *ka_tag_bin(const struct ka_heap *heap, unsigned long tag)
{
	return ka_bin_find(heap, ka_tag_node(heap, tag), ka_shape_class(tag ^ heap->key));
}

struct ka_bin *ka_bin_create(struct ka_heap *heap, int node, unsigned int cls, gfp_t gfp);
void ka_bins_for_each(struct ka_heap *heap, void (*fn)(struct ka_bin *bin, void *arg), void *arg);

/* cache.c */
void *ka_cache_get(struct ka_heap *heap, unsigned int cls, int node, gfp_t gfp);
void ka_cache_put(struct ka_bin *bin, void *obj);

/* cache_drain.c */
bool ka_cache_holds(const struct ka_cache *cache, u64 classes);
void ka_cache_drain(struct ka_heap *heap, struct ka_cache *cache, u64 classes);

/* recycler.c */
void **ka_recycler_get(struct ka_bin *bin, void **empty, gfp_t gfp);
void **ka_recycler_put(struct ka_bin *bin, void **full);
void ka_recycler_drain(struct ka_bin *bin, void *unused);
void ka_bundle_release(struct ka_bin *bin, void **top);

/* pool.c. pool.h has what needs struct ka_pool. */
unsigned int ka_pools_take(struct ka_bin *bin, void **objs, unsigned int n, gfp_t gfp);
void ka_pools_put(struct ka_bin *bin, void *const *objs, unsigned int n);
bool ka_pools_are_sparse(struct ka_bin *bin);
void ka_pools_check_kfrees(struct ka_bin *bin, void *unused);
void ka_pools_free_all(struct ka_bin *bin, void *unused);
void ka_pools_abandon(struct ka_bin *bin);

/* block.c */
void *ka_block_reuse(struct ka_heap *heap, const struct ka_request *req);
void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *req);
bool ka_block_free(struct ka_heap *heap, const void *ptr);
void *ka_block_realloc(struct ka_heap *heap, const void *ptr, size_t need, size_t *size, gfp_t gfp);
void ka_blocks_free_all(struct ka_heap *heap);
void ka_blocks_abandon(struct ka_heap *heap);

/* block_table.c */
static inline struct ka_block *ka_block_of(struct ka_extent *extent)
{
	return container_of(extent, struct ka_block, extent);
}

struct ka_block *ka_blocks_insert(struct ka_blocks *blocks, struct ka_block *block);
struct ka_block *ka_blocks_remove(struct ka_blocks *blocks, const void *ptr);
enum ka_misuse ka_blocks_identify(struct ka_blocks *blocks, struct ka_object *obj);
bool ka_blocks_defer(struct ka_blocks *blocks, struct ka_object *obj, bool defer);
void ka_blocks_note_kfree(struct ka_blocks *blocks, const void *ptr);
unsigned int ka_blocks_count_kfrees(struct ka_blocks *blocks);

/* spare.c */
void ka_spare_put(struct ka_heap *heap, struct ka_extent *extent, struct ka_bin *bin, int node);
struct ka_extent *ka_spare_get(struct ka_heap *heap, const struct ka_bin *bin, int node,
			       size_t least, size_t most);
void ka_spares_drop(struct ka_heap *heap, size_t bytes);

/* block_memory.c */
struct ka_block *ka_block_create(struct ka_heap *heap, const struct ka_request *req,
				 enum ka_source source);
bool __must_check ka_block_resize(struct ka_heap *heap, struct ka_block *block, size_t size);
void ka_block_destroy(struct ka_heap *heap, struct ka_block *block);

/* footprint.c */
bool __must_check ka_charge(struct ka_heap *heap, size_t bytes, size_t ceiling);
void ka_note_growth(struct ka_heap *heap, size_t bytes);
void ka_uncharge(struct ka_heap *heap, size_t bytes);

/* limit.c */
static inline size_t ka_limit_of(const struct ka_heap *heap)
{
	return READ_ONCE(heap->limit) ?: SIZE_MAX;
}

size_t ka_block_ceiling(const struct ka_heap *heap, const struct ka_request *req);
size_t ka_pool_ceiling(const struct ka_heap *heap, size_t bytes, bool first);
unsigned int ka_limit_bundle(const struct ka_heap *heap, size_t size, unsigned int most);
bool ka_limit_wants_exact(const struct ka_heap *heap, size_t bytes);
size_t ka_limit_spares(const struct ka_heap *heap);
bool ka_limit_needs_drain(const struct ka_heap *heap);
bool ka_limit_is_overdrawn(struct ka_heap *heap);

/* bypass.c */
void ka_bypass(struct ka_heap *heap, unsigned int bits, bool on);
void ka_bypass_all(unsigned int bits, bool on);
void ka_bypass_init(struct ka_heap *heap);

/* registry.c */
extern struct mutex ka_heaps_mutex;
extern spinlock_t ka_heaps_lock;
extern struct list_head ka_heaps;
void ka_registry_add(struct ka_heap *heap);
void ka_registry_remove(struct ka_heap *heap);
struct ka_heap *ka_registry_next(void);
bool ka_registry_visit(bool (*fn)(struct ka_heap *heap, void *arg), void *arg);

/* kernel/cpu.c and user/thread.c */
typedef void ka_cache_fn(struct ka_heap *heap, struct ka_cache *cache, void *arg);

/* Give a heap its caches, and take away ones that have been drained. */
int __must_check ka_cpus_init(struct ka_heap *heap);
void ka_cpus_exit(struct ka_heap *heap);
/* Make every fast path fail, or stop doing so. ka_cache_lock() still finds the caches. */
void ka_cpus_bypass(struct ka_heap *heap, bool bypass);
/* Call @fn for each cache of @heap, wherever it is and whoever is using it. */
void ka_cpus_for_each(struct ka_heap *heap, ka_cache_fn *fn, void *arg);

/* kernel/drain.c and user/drain.c */

/*
 * Release this CPU's bundles of @classes, and have the other CPUs release theirs. This works
 * wherever kmalloc() with @gfp does.
 */
void ka_cpus_drain_soon(struct ka_heap *heap, u64 classes, gfp_t gfp);

#pragma GCC visibility pop

#endif
