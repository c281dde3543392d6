/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The core layer: the allocator itself. Its callers have checked their pointers.
 *
 * An object of up to KA_MAX_POOLED bytes comes from the first of these that has one. Each
 * refills from the one below it:
 *
 *	pcp.c			per CPU: two bundles of free objects for each class
 *	recycler.c		per node: bundles that pass between CPUs
 *	pool.c			per node: pages that are cut into objects of one class
 *	spare.c			empty pools, kept for reuse
 *	pool_pages.c		new pools, from the page allocator
 *
 * Any other object is a block. A small one is from kmalloc(), and has an entry in a hash table
 * (small_block.c). A large one has a record of its own (block.c).
 *
 * class_set.c groups the bins and per-CPU caches of a heap's size classes, or of an object cache.
 * heat.c decides when a size class is busy enough for them.
 *
 * footprint.h counts all the memory that a heap takes, and limit.c decides how much each
 * use may have. kernel/ and user/ provide the caches, and drain other CPUs' caches.
 *
 * The locks that nest, outermost first:
 *
 *	ka_heaps_mutex
 *	  ka_drain_mutex
 *	    in userspace, ka_threads_lock; in the kernel, drain.c's absent_mutex
 *	      ka_heaps_lock
 *	        heap->debug->lock
 *	          heap->lock
 *	            in the kernel, a bucket of the kfree() probe
 *	              heap->blocks.lock, a shard's lock or bin->lock
 *
 * The innermost are raw, because ka_free_rcu() takes them and is allowed wherever kfree_rcu() is.
 * The probe's buckets are raw because a tracepoint takes them. The os layer's locks and the RCU
 * lists' locks come after all of these, and each is described beside its data.
 *
 * While a per-CPU cache is locked, no lock is taken and nothing is allocated. Nothing is allocated
 * or freed under heap->debug->lock or a lock inside it. No spinlock is held for more than one
 * bundle's objects or one search of a tree, and neither mutex is held through a grace period.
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

/* All that one class set has of one class on one node. It is made on first use. */
struct ka_bin {
	void **recycler[KA_RECYCLER_MAX];	/* full bundles, empty ones, or KA_NO_BUNDLE */
	bool exchanged;		/* a bundle was exchanged since ka_drain_stale() last looked */
	bool got_full_bundle;	/* since the recycler was last drained */
	bool wants_empty;	/* a free found no empty bundle, and could not make one */

	struct ka_heap *heap;
	struct ka_class_set *set;
	const struct ka_class *class;
	unsigned int cls;		/* its index in @set */
	int node;

	raw_spinlock_t lock;			/* the rest, and this bin's pools */
	struct ka_tree pools;			/* all of them, by address */
	struct list_head by_rank[KA_RANKS + 1];	/* the fullest first, but the full ones last */
	size_t nr_pools, pool_bytes, nr_slots;
	size_t slot_size;			/* for statistics, since @class may change */
	size_t taken;				/* objects that are live or cached */
	u64 random_state;
	struct ka_retired retired;
};

#define KA_MAX_SMALL	ka_lesser(KA_MAX_SLAB, KA_MAX_POOLED)
#define KA_SHARDS	(1 << KA_TRIE_ROOT_BITS)

/* Those of a class set's small blocks whose addresses hash to one trie. */
struct ka_shard {
	raw_spinlock_t lock;	/* the rest, and the trie */
	unsigned int nr;
	void *root;
	size_t usable, charged;	/* their bytes, added up */
};

/* The record of a large block. kmemleak skips its pointers to the block, so a leak still shows. */
struct ka_block {
	struct ka_memory memory;
	struct ka_extent extent;	/* its usable bytes */
	size_t charge;			/* all that it takes, with padding and this record */
	bool deferred;			/* it waits for a grace period */
};

/* A heap's large blocks. */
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

/* Why fast paths are turned off: in one class set, or in all of a heap's. See bypass.c. */
enum {
	KA_BYPASS_DRAIN = 1,	/* a set: another CPU is draining an isolated CPU's caches */
	KA_BYPASS_RESERVE = 2,	/* a set: its object cache's reserve is not full */
	KA_BYPASS_TRACE = 4,	/* a heap: karena_alloc or karena_free is enabled */
	KA_BYPASS_DEBUG = 8,	/* a heap: the first of the debug layer's bits */
};

/* Some classes, with their bins and per-CPU caches. See class_set.c. */
struct ka_class_set {
	struct ka_fast fast;	/* first, because the inlined fast paths read it */
	unsigned long key;	/* random: see tag.h */
	/* By node, then class; NULL until it is started. Each is set once, under heap->lock. */
	struct ka_bin **bins;
	const struct ka_class *classes;
	unsigned int nr_classes;
	unsigned int bypass;	/* changes under heap->lock */
	struct ka_heap *heap;
	struct ka_class_set *next;
	struct ka_cpu_set percpu;
	unsigned int rcu_offset;	/* of the rcu_head in the block that was last deferred */

	/* These are for an object cache. */
	size_t block_cost;
	void *typesafe;		/* typesafe.c's */
	bool forked;		/* threads that a fork() left behind may hold some of @refs */

	/* Counts its bundles, and its pools and free objects that are outside its bins. */
	atomic_long_t refs;
	struct ka_shard shards[KA_SHARDS];
};

struct ka_heap {
	struct ka_class_set set;	/* the size classes; the object caches' sets follow it */
	enum ka_backend backend;
	unsigned int bypass;	/* changes under @lock */
	size_t limit;		/* or 0 */
	bool account;		/* its memory is charged to its creator, and never to a caller */
	struct ka_memcg *memcg;	/* that creator's, if it is in a cgroup */
	struct ka_debug *debug;	/* the debug layer's, with a lock of its own */

	/* These are heat.c's. */
	bool hot[KA_CLASSES];		/* the class uses pools */
	u16 heat[KA_CLASSES];		/* its requests in the current window */
	unsigned int starting;		/* somebody has begun to start @set */
	unsigned long window_start;	/* in units of 2^20 ns */
	struct ka_heap_os os;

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

#include "footprint.h"

/* A live object. */
struct ka_object {
	void *ptr;
	size_t size;		/* usable */
	unsigned long tag;	/* without KA_TAG_DEFERRED */
	struct ka_class_set *set;
	struct ka_bin *bin;	/* NULL for a block */
	bool deferred;		/* it waits for a grace period, or an object in its pool does */
};

static inline unsigned long ka_node_tag(const struct ka_class_set *set, int node)
{
	return set->key ^ (unsigned long)node << KA_SHAPE_BITS;
}

/* ka_nodes() or more for a tag that is not this set's. */
static inline unsigned long ka_tag_node(const struct ka_class_set *set, unsigned long tag)
{
	return (tag ^ set->key) >> KA_SHAPE_BITS;
}

static inline size_t ka_tag_shape(const struct ka_class_set *set, unsigned long tag)
{
	return (tag ^ set->key) % KA_SHAPES;
}

static inline const struct ka_geometry *ka_tag_geometry(const struct ka_class_set *set,
							unsigned long tag)
{
	const size_t shape = ka_tag_shape(set, tag);

	return &set->classes[ka_shape_class(shape)].orders[ka_shape_order(shape)];
}

static __always_inline bool ka_is_own_tag(const struct ka_class_set *set, unsigned long tag)
{
	return ka_tag_node(set, tag & ~KA_TAG_DEFERRED) < ka_nodes();
}

/* Is @ptr in one of @set's pools? Then *@tag is that pool's tag. */
static __always_inline bool ka_in_pool(const struct ka_class_set *set, const void *ptr,
				       unsigned long *tag)
{
	return ka_tag_of(ptr, tag) && ka_is_own_tag(set, *tag);
}

/* What an object counts as in its heap's live bytes. */
static inline size_t ka_live_size(const struct ka_object *obj)
{
	if (obj->bin)
		return obj->bin->class->size;
	return obj->size;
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

/* class_set.c */
static inline struct ka_class_set *ka_next_set(const struct ka_class_set *set)
{
	return smp_load_acquire(&set->next);	/* pairs with ka_set_add() */
}

#define ka_for_each_set(pos, heap)	for ((pos) = &(heap)->set; (pos); (pos) = ka_next_set(pos))

/* An object cache's set is started before it is added. */
#define ka_for_each_started_set(pos, heap) \
	for ((pos) = ka_set_is_started(&(heap)->set) ? &(heap)->set : ka_next_set(&(heap)->set); \
	     (pos); (pos) = ka_next_set(pos))

static inline bool ka_set_is_started(const struct ka_class_set *set)
{
	return smp_load_acquire(&set->bins);	/* pairs with ka_set_start() */
}

static inline bool ka_set_is_cache(const struct ka_class_set *set)
{
	return set->nr_classes == 1;
}

static inline void ka_set_get(struct ka_class_set *set)
{
	atomic_long_inc(&set->refs);
}

static inline void ka_set_put(struct ka_class_set *set)
{
	atomic_long_dec_return_release(&set->refs);
}

static inline bool ka_set_is_idle(struct ka_class_set *set)
{
	return !atomic_long_read_acquire(&set->refs);
}

void ka_set_init(struct ka_class_set *set, struct ka_heap *heap, const struct ka_class *classes,
		 unsigned int nr_classes);
int __must_check ka_set_start(struct ka_class_set *set, gfp_t gfp);
bool __must_check ka_set_add(struct ka_class_set *set);
void ka_set_exit(struct ka_class_set *set);

/* heat.c */
static inline bool ka_class_is_hot(const struct ka_heap *heap, unsigned int cls)
{
	/* Pairs with the release in ka_heat_up(). */
	return smp_load_acquire(&heap->hot[cls]);
}

void ka_heat_init(struct ka_heap *heap);
int __must_check ka_heat_all(struct ka_heap *heap, gfp_t gfp);
bool ka_heat_up(struct ka_heap *heap, unsigned int cls, gfp_t gfp);

/* bin.c. These are for a set that has been started. */
static inline struct ka_bin *ka_bin_find(const struct ka_class_set *set, int node, unsigned int cls)
{
	/* Pairs with the release in ka_bin_create(). */
	return smp_load_acquire(&set->bins[node * set->nr_classes + cls]);
}

static inline struct ka_bin *ka_tag_bin(const struct ka_class_set *set, unsigned long tag)
{
	return ka_bin_find(set, ka_tag_node(set, tag), ka_shape_class(tag ^ set->key));
}

typedef void ka_bin_fn(struct ka_bin *bin, void *arg);

struct ka_bin *ka_bin_create(struct ka_class_set *set, int node, unsigned int cls, gfp_t gfp);
void ka_bin_reset(struct ka_bin *bin);
void ka_set_walk_bins(struct ka_class_set *set, ka_bin_fn *fn, void *arg);
/* For all sets of a heap, started or not. */
void ka_heap_walk_bins(struct ka_heap *heap, ka_bin_fn *fn, void *arg);

/* pcp.c */
void *ka_pcp_get(struct ka_class_set *set, unsigned int cls, int node, gfp_t gfp);
void ka_pcp_put(struct ka_bin *bin, void *obj);

/* pcp_drain.c */
bool ka_pcp_holds(const struct ka_class_set *set, const struct ka_pcp *pcp, u64 classes);
void ka_pcp_drain(struct ka_class_set *set, struct ka_pcp *pcp, u64 classes);
void ka_pcp_drain_all(struct ka_class_set *set, struct ka_pcp *pcp, void *unused);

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
void ka_pools_abandon(struct ka_bin *bin, void *unused);

/* block.c */
struct ka_block_stats {
	size_t nr, usable, charged;
};

void *ka_block_reuse(struct ka_heap *heap, const struct ka_request *req);
void *ka_block_alloc(struct ka_heap *heap, const struct ka_request *req);
bool ka_large_block_free(struct ka_heap *heap, const void *ptr);
void *ka_block_realloc(struct ka_heap *heap, const void *ptr, size_t need, size_t *size, gfp_t gfp);
void ka_block_stats(struct ka_heap *heap, struct ka_block_stats *stats);
void ka_blocks_free_all(struct ka_heap *heap);
void ka_blocks_abandon(struct ka_heap *heap);

/* small_block.c */
void ka_small_blocks_init(void);
void *ka_small_alloc(struct ka_heap *heap, const struct ka_request *req);
void *ka_small_alloc_plain(struct ka_heap *heap, size_t size, gfp_t gfp);
void *ka_small_alloc_cached(struct ka_class_set *set, const struct ka_request *req);
bool ka_small_free(struct ka_class_set *set, const void *ptr);
bool ka_small_identify(struct ka_class_set *set, struct ka_object *obj);
bool ka_small_identify_around(struct ka_class_set *set, const void *inside, size_t reach,
			      struct ka_object *obj);
bool ka_small_was_freed(struct ka_class_set *set, const void *ptr);
bool ka_small_defer(struct ka_class_set *set, const void *ptr, bool defer);
void ka_small_note_kfree(struct ka_class_set *set, const void *ptr);
void ka_small_stats(struct ka_class_set *set, struct ka_block_stats *stats);
void ka_small_free_all(struct ka_class_set *set);
void ka_small_abandon(struct ka_class_set *set);

/* Which table to search first. Nearly all large blocks start a page, and few small ones do. */
static __always_inline bool ka_may_be_large(const struct ka_heap *heap, const void *ptr)
{
	return IS_ALIGNED((unsigned long)ptr, PAGE_SIZE) && READ_ONCE(heap->blocks.nr);
}

/* Returns false, and does nothing, unless a block that is not deferred starts at @ptr. */
static __always_inline bool ka_block_free(struct ka_heap *heap, const void *ptr)
{
	if (ka_may_be_large(heap, ptr))
		return ka_large_block_free(heap, ptr) || ka_small_free(&heap->set, ptr);
	return ka_small_free(&heap->set, ptr) || ka_large_block_free(heap, ptr);
}

/* cache_block.c */
int __must_check ka_cache_blocks_init(struct ka_class_set *set);
void *ka_cache_block_create(struct ka_class_set *set, const struct ka_request *req);
void ka_cache_block_release(struct ka_class_set *set, void *obj);

/* kernel/typesafe.c and user/typesafe.c. Only a block from ka_typesafe_reuse() is charged yet. */
int __must_check ka_typesafe_init(struct ka_class_set *set);
void *ka_typesafe_reuse(struct ka_class_set *set, gfp_t gfp);
void *ka_typesafe_alloc(struct ka_class_set *set, gfp_t gfp);
void ka_typesafe_free(struct ka_class_set *set, void *obj);
void ka_typesafe_trim(struct ka_class_set *set);
void ka_typesafe_exit(struct ka_class_set *set, bool leaked);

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
static inline bool ka_may_be_spare(const struct ka_heap *heap, gfp_t gfp)
{
	return heap->backend != KA_BACKEND_SYSTEM && !(gfp & heap->set.fast.unpooled);
}

struct ka_block *ka_block_create(struct ka_heap *heap, const struct ka_request *req,
				 enum ka_source source);
bool __must_check ka_block_resize(struct ka_heap *heap, struct ka_block *block, size_t size);
void ka_block_destroy(struct ka_heap *heap, struct ka_block *block);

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
void ka_set_bypass_locked(struct ka_class_set *set, unsigned int bits, bool on);
void ka_bypass_all(unsigned int bits, bool on);
void ka_bypass_init(struct ka_heap *heap);

/* registry.c */
extern struct mutex ka_heaps_mutex, ka_drain_mutex;
extern spinlock_t ka_heaps_lock;
extern struct list_head ka_heaps;
void ka_registry_add(struct ka_heap *heap);
void ka_registry_remove(struct ka_heap *heap);
struct ka_heap *ka_registry_next(void);
bool ka_registry_visit(bool (*fn)(struct ka_heap *heap, void *arg), void *arg);

/* kernel/cpu.c and user/thread.c */
typedef void ka_pcp_fn(struct ka_class_set *set, struct ka_pcp *pcp, void *arg);

/* Give a set its caches, and take away ones that have been drained. */
int __must_check ka_cpus_init(struct ka_class_set *set, gfp_t gfp);
void ka_cpus_exit(struct ka_class_set *set);
/* Make every fast path fail, or stop doing so. ka_pcp_lock() still finds the caches. */
void ka_cpus_bypass(struct ka_class_set *set, bool bypass);
/* Call @fn for each cache of @set, wherever it is and whoever is using it. */
void ka_cpus_for_each(struct ka_class_set *set, ka_pcp_fn *fn, void *arg);
/* The caller's cache, or NULL if there is none. ka_pcp_unlock() follows either way. */
struct ka_pcp *ka_pcp_lock(struct ka_class_set *set);

/* kernel/drain.c and user/drain.c */

/*
 * Release this CPU's bundles of @classes, and have the other CPUs release theirs. This works
 * wherever kmalloc() with @gfp does.
 */
void ka_cpus_drain_soon(struct ka_class_set *set, u64 classes, gfp_t gfp);

#pragma GCC visibility pop

#endif
