// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Small blocks: objects from kmalloc() itself, for requests that must be accounted to their caller,
 * for classes that have no pools, and for the system back end. An object cache's blocks are in
 * its own tables here too, whatever their size.
 *
 * A small block has no header and no record. It has an entry in one of its set's hash tries, which
 * holds its size. Its address chooses the trie, and each trie has a lock of its own. A trie's
 * first leaf stays with the heap, as a bin does. The pieces beyond that count in the footprint.
 */
#include "core.h"

/* An entry's value has the usable size less 1 in its low bits, and the cost in units of 8 bytes. */
#define OF_CACHE	BIT(15)	/* in place of both: they follow from the class */
#define COST_SHIFT	16
#define DEFERRED	BIT(30)	/* it waits for a grace period, or is in a reserve */
#define LOST		BIT(31)	/* a stray kfree() has freed it */

static_assert(KA_MAX_SMALL <= OF_CACHE && PAGE_SIZE <= BIT(16), "a value is 32 bits");

/* What kmalloc() takes for each size, in units of 8 bytes. Asking it each time is slow. */
static u16 costs[KA_MAX_SMALL / 8] __ro_after_init;

void ka_small_blocks_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(costs); i++)
		costs[i] = ka_kmalloc_cost(8 * (i + 1), 1) / 8;
}

static size_t size_of(u32 value)
{
	return value % OF_CACHE + 1;
}

static size_t cost_of(u32 value)
{
	return (value % DEFERRED >> COST_SHIFT) * 8;
}

/* A key's place in its trie, which is locked. */
struct cursor {
	struct ka_shard *shard;
	struct ka_trie_path path;
	long at;	/* in the leaf, or -1 */
	unsigned long flags;
};

static __always_inline struct ka_shard *shard_of(struct ka_class_set *set, const void *ptr)
{
	return &set->shards[ka_trie_hash(ptr) >> (64 - KA_TRIE_ROOT_BITS)];
}

static __always_inline void lock_and_find(struct cursor *c, struct ka_class_set *set,
					  const void *ptr)
{
	c->shard = shard_of(set, ptr);
	OPTIMIZER_HIDE_VAR(c->shard);	/* or gcc works out each member's address afresh */
	raw_spin_lock_irqsave(&c->shard->lock, c->flags);
	c->path = ka_trie_descend(&c->shard->root, ka_trie_hash(ptr));
	c->at = likely(c->path.leaf) ? ka_leaf_find(c->path.leaf, c->path.leaf->nr, ptr) : -1;
}

static __always_inline void unlock(const struct cursor *c)
{
	raw_spin_unlock_irqrestore(&c->shard->lock, c->flags);
}

/* Add an entry to the sums, or for a @sign of -1 take it off. */
static __always_inline void count(struct ka_shard *shard, u32 value, long sign)
{
	lockdep_assert_held(&shard->lock);
	WRITE_ONCE(shard->nr, shard->nr + sign);
	WRITE_ONCE(shard->usable, shard->usable + sign * size_of(value));
	WRITE_ONCE(shard->charged, shard->charged + sign * cost_of(value));
}

static __always_inline u32 take_entry(const struct cursor *c)
{
	const u32 value = c->path.leaf->values[c->at];

	ka_leaf_remove(c->path.leaf, c->at);
	count(c->shard, value, -1);
	return value;
}

static size_t pieces_cost(bool with_node)
{
	return KA_LEAF_SIZE + (with_node ? sizeof(struct ka_node) : 0);
}

static void pieces_free(struct ka_trie_pieces pieces)
{
	if (pieces.leaf)
		ka_record_free(pieces.leaf);
	if (pieces.node)
		ka_record_free(pieces.node);
}

/* Add the pieces that a split needs. kmemleak skips a leaf, or no block could look leaked. */
static bool pieces_alloc(struct ka_trie_pieces *pieces, bool with_node, gfp_t gfp)
{
	if (!pieces->leaf) {
		pieces->leaf = ka_block_record_alloc(KA_LEAF_SIZE, gfp);
		if (!pieces->leaf)
			return false;
		*pieces->leaf = (struct ka_leaf){};
		ka_kmemleak_scan_from(pieces->leaf, NULL, gfp);
	}
	if (with_node && !pieces->node)
		pieces->node = ka_block_record_alloc(sizeof(*pieces->node), gfp);
	return !with_node || pieces->node;
}

static __always_inline bool try_add(const struct cursor *c, const void *ptr, u32 value)
{
	if (unlikely(c->at >= 0 || !c->path.leaf || c->path.leaf->nr == KA_LEAF_ENTRIES))
		return false;
	ka_leaf_add(c->path.leaf, ptr, value);
	count(c->shard, value, 1);
	return true;
}

/* For a block that kfree() has freed. */
static void uncharge_lost(struct ka_class_set *set, u32 value)
{
	ka_uncharge(set->heap, value & OF_CACHE ? set->block_cost : cost_of(value));
}

/* The leaf is full or missing. Or it has @ptr already, so kfree() must have freed that block. */
static noinline bool insert_slowly(struct ka_class_set *set, const void *ptr, u32 value,
				   size_t ceiling, gfp_t gfp)
{
	struct ka_trie_pieces pieces = {};
	bool added, ready, with_node, allowed = true;
	u32 stale = 0;

	/* A shard's first block needs a leaf for certain. */
	if (!READ_ONCE(shard_of(set, ptr)->root) && !pieces_alloc(&pieces, false, gfp))
		return false;
	do {
		struct cursor c __ka_uninitialized;

		lock_and_find(&c, set, ptr);
		if (c.at >= 0)
			stale = take_entry(&c);
		c.at = -1;
		added = try_add(&c, ptr, value);
		with_node = ka_trie_needs_node(&c.path);
		ready = !added && pieces.leaf && (pieces.node || !with_node);
		if (ready && c.path.leaf)
			allowed = ka_charge(set->heap, pieces_cost(with_node), ceiling);
		if (ready && allowed) {
			ka_trie_split(c.path, &pieces);
			c.path = ka_trie_descend(&c.shard->root, ka_trie_hash(ptr));
			added = try_add(&c, ptr, value);
		}
		unlock(&c);
	} while (!added && allowed && (ready || pieces_alloc(&pieces, with_node, gfp)));

	pieces_free(pieces);
	if (unlikely(stale)) {
		uncharge_lost(set, stale);
		ka_warn_kfrees(set->heap->name, !(stale & LOST));
	}
	return added;
}

static __always_inline bool insert(struct ka_class_set *set, const void *ptr, u32 value,
				   size_t ceiling, gfp_t gfp)
{
	struct cursor c __ka_uninitialized;
	bool added;

	lock_and_find(&c, set, ptr);
	added = try_add(&c, ptr, value);
	unlock(&c);
	return likely(added) || insert_slowly(set, ptr, value, ceiling, gfp);
}

/* Enter a new block, which may be NULL, whose @cost has been charged. Or else undo both. */
static __always_inline void *enter(struct ka_heap *heap, void *ptr, size_t size, size_t cost,
				   size_t ceiling, gfp_t gfp)
{
	const u32 value = (size - 1) | cost / 8 << COST_SHIFT;

	if (likely(ptr) && insert(&heap->set, ptr, value, ceiling, gfp)) {
		ka_note_peak(heap);
		return ptr;
	}
	ka_kfree(ptr);
	ka_uncharge(heap, cost);
	return NULL;
}

/* @req has been rounded. */
void *ka_small_alloc(struct ka_heap *heap, const struct ka_request *req)
{
	const size_t cost = ka_kmalloc_cost(req->size, req->align);
	const size_t ceiling = ka_block_ceiling(heap, req);

	if (!ka_charge(heap, cost, ceiling))
		return NULL;
	return enter(heap, ka_kmalloc(req->size, req->align, req->node, req->gfp), req->size, cost,
		     ceiling, req->gfp);
}

/* The same for the usual request, from a heap with no limit. @size has been rounded. */
void *ka_small_alloc_plain(struct ka_heap *heap, size_t size, gfp_t gfp)
{
	void *ptr = ka_kmalloc(size, size & -size, NUMA_NO_NODE, gfp);
	const size_t cost = costs[(size - 1) / 8] * 8;

	atomic_long_add(cost, &heap->footprint);
	return enter(heap, ptr, size, cost, SIZE_MAX, gfp);
}

/* For an object cache. */
void *ka_small_alloc_cached(struct ka_class_set *set, const struct ka_request *req)
{
	void *obj = ka_cache_block_create(set, req);

	if (!obj)
		return NULL;
	if (!insert(set, obj, OF_CACHE, ka_block_ceiling(set->heap, req), req->gfp)) {
		ka_cache_block_release(set, obj);
		return NULL;
	}
	ka_note_peak(set->heap);
	return obj;
}

/* Merge the leaf that had @ptr, for as long as that works. */
static noinline void merge(struct ka_class_set *set, const void *ptr)
{
	struct ka_trie_pieces pieces;
	struct cursor c __ka_uninitialized;

	for (;;) {
		bool merged;

		lock_and_find(&c, set, ptr);
		merged = ka_trie_may_merge(&c.path) && ka_trie_merge(c.path, &pieces);
		unlock(&c);
		if (!merged)
			return;
		ka_uncharge(set->heap, pieces_cost(pieces.node));
		pieces_free(pieces);
	}
}

static __always_inline void release(struct ka_class_set *set, const void *ptr, u32 value)
{
	if (unlikely(value & LOST)) {
		uncharge_lost(set, value);
	} else if (unlikely(value & OF_CACHE)) {
		ka_cache_block_release(set, (void *)ptr);
	} else {
		ka_uncharge(set->heap, cost_of(value));
		/* KASAN checks the first byte at a free, and a container may have poisoned it. */
		ka_expose((void *)ptr, 1, KA_GRANULE);
		ka_kfree(ptr);
	}
}

/* Returns false, and does nothing, unless a small block that is not deferred starts at @ptr. */
bool ka_small_free(struct ka_class_set *set, const void *ptr)
{
	struct cursor c __ka_uninitialized;
	bool sparse;
	u32 value;

	lock_and_find(&c, set, ptr);
	if (unlikely(c.at < 0 || c.path.leaf->values[c.at] & DEFERRED)) {
		unlock(&c);
		return false;
	}
	value = take_entry(&c);
	sparse = ka_trie_may_merge(&c.path);
	unlock(&c);
	if (unlikely(sparse))
		merge(set, ptr);
	release(set, ptr, value);
	return true;
}

/* Clear and set flags of the block at @ptr. Returns its old value, or 0 if there is none. */
static u32 update(struct ka_class_set *set, const void *ptr, u32 off, u32 on)
{
	struct cursor c __ka_uninitialized;
	u32 value = 0;

	if (!READ_ONCE(shard_of(set, ptr)->root))
		return 0;
	lock_and_find(&c, set, ptr);
	if (c.at >= 0) {
		value = c.path.leaf->values[c.at];
		c.path.leaf->values[c.at] = (value & ~off) | on;
	}
	unlock(&c);
	return value;
}

/* Fill in @obj for the small block that starts at @obj->ptr, if there is one. */
bool ka_small_identify(struct ka_class_set *set, struct ka_object *obj)
{
	const u32 value = update(set, obj->ptr, 0, 0);

	*obj = (struct ka_object){
		.ptr = obj->ptr, .set = set, .deferred = value & DEFERRED,
		.size = value & OF_CACHE ? set->classes->usable : size_of(value),
	};
	return value;
}

static bool starts_before(struct ka_class_set *set, const void *inside, size_t offset,
			  struct ka_object *obj)
{
	obj->ptr = (void *)((unsigned long)inside - offset);
	return ka_small_identify(set, obj) && offset < obj->size;
}

/*
 * The same for the one that @inside points into. This tries the likely starts: kmalloc() aligns
 * most blocks to a power of two. Then it tries every start up to @reach bytes back.
 */
bool ka_small_identify_around(struct ka_class_set *set, const void *inside, size_t reach,
			      struct ka_object *obj)
{
	const unsigned long address = (unsigned long)inside;
	size_t most = 0;

	for (size_t i = 0; i < KA_SHARDS; i++)
		if (READ_ONCE(set->shards[i].root))
			most = ka_set_is_cache(set) ? READ_ONCE(set->fast.size) : KA_MAX_SMALL;
	if (most && starts_before(set, inside, READ_ONCE(set->rcu_offset), obj))
		return true;
	for (size_t bit = 8; bit < most; bit *= 2)
		if (address & bit && starts_before(set, inside, address & (2 * bit - 1), obj))
			return true;
	for (size_t offset = address % 8; offset < min(most, reach); offset += 8)
		if (starts_before(set, inside, offset, obj))
			return true;
	return false;
}

/* Was @ptr a small block's so lately that its leaf still has the key? */
bool ka_small_was_freed(struct ka_class_set *set, const void *ptr)
{
	struct cursor c __ka_uninitialized;
	bool found;

	lock_and_find(&c, set, ptr);
	found = c.path.leaf && ka_leaf_find(c.path.leaf, KA_LEAF_ENTRIES, ptr) >= 0;
	unlock(&c);
	return found;
}

/* Mark the block at @ptr as waiting for a grace period, or as not. Returns false if it was so. */
bool ka_small_defer(struct ka_class_set *set, const void *ptr, bool defer)
{
	const u32 value = update(set, ptr, DEFERRED, defer ? DEFERRED : 0);

	return value && !(value & DEFERRED) == defer;
}

/* kfree() is about to get @ptr, so karena must not free it again. */
void ka_small_note_kfree(struct ka_class_set *set, const void *ptr)
{
	update(set, ptr, 0, LOST);
}

/* Add the small blocks to @stats. For an object cache, only the number means anything. */
void ka_small_stats(struct ka_class_set *set, struct ka_block_stats *stats)
{
	for (struct ka_shard *shard = set->shards; shard != set->shards + KA_SHARDS; shard++) {
		stats->nr += READ_ONCE(shard->nr);
		stats->usable += READ_ONCE(shard->usable);
		stats->charged += READ_ONCE(shard->charged);
	}
}

/* Free a trie that is in no shard, and return its size. With @abandon, its blocks remain. */
static size_t destroy_trie(struct ka_class_set *set, void *link, bool abandon)
{
	struct ka_node *node = ka_link_node(link);
	struct ka_leaf *leaf = node ? NULL : link;
	size_t size = node ? sizeof(*node) : KA_LEAF_SIZE;

	for (size_t way = 0; node && way < KA_NODE_WAYS; way++) {
		if (!way || node->links[way] != node->links[way - 1])
			size += destroy_trie(set, node->links[way], abandon);
		cond_resched();
	}
	for (size_t at = 0; leaf && at < leaf->nr; at++) {
		if (!abandon)
			release(set, leaf->keys[at], leaf->values[at]);
		else if (!(leaf->values[at] & LOST))
			ka_kmemleak_not_leak(leaf->keys[at]);
	}
	ka_record_free(node ? (void *)node : leaf);
	return size;
}

/* Free the set's small blocks, and its tries. May sleep. */
void ka_small_free_all(struct ka_class_set *set)
{
	unsigned long flags;

	for (struct ka_shard *shard = set->shards; shard != set->shards + KA_SHARDS; shard++) {
		void *root = shard->root;

		if (!root)
			continue;
		raw_spin_lock_irqsave(&shard->lock, flags);
		WRITE_ONCE(shard->root, NULL);
		WRITE_ONCE(shard->nr, 0);
		WRITE_ONCE(shard->usable, 0);
		WRITE_ONCE(shard->charged, 0);
		raw_spin_unlock_irqrestore(&shard->lock, flags);
		ka_uncharge(set->heap, destroy_trie(set, root, false) - KA_LEAF_SIZE);
	}
}

/* Free only the tries, of a set that nothing can reach any more. May sleep. */
void ka_small_abandon(struct ka_class_set *set)
{
	for (size_t i = 0; i < KA_SHARDS; i++)
		if (set->shards[i].root)
			destroy_trie(set, set->shards[i].root, true);
}
