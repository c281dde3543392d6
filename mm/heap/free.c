// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Freeing. A pointer goes through up to three steps:
 *
 *	free_fast()		check it by arithmetic, and push it on this CPU's active bundle
 *	free_medium()		the same with one more check, or free a block
 *	free_slow()		identify it, report any misuse, and call the debug hook
 *
 * The first two give up on anything unusual, and leave it unchanged for the next.
 */
#include "heap.h"
#include "../core/pool.h"

/*
 * What differs between the size classes and an object cache, as constants for the fast paths. A
 * cache has one class, so only the order in a tag's shape can vary.
 */
struct target {
	struct ka_class_set *set;
	size_t nr_classes;
	const struct ka_shape *shapes;	/* of the size classes */
	size_t mark;
};

static __always_inline struct target size_classes(struct ka_heap *heap,
						  const struct ka_shape *shapes)
{
	return (struct target){ &heap->set, KA_CLASSES, shapes, 0 };
}

static __always_inline struct target one_class(struct ka_cache *cache)
{
	return (struct target){ &cache->set, 1, NULL, cache->set.fast.mark };
}

/* Is @shape, which is a tag XOR the cache's, that of a pool of this set on this node? */
static __always_inline bool is_local(struct target to, size_t shape)
{
	return to.nr_classes == 1 ? !(shape & ~(size_t)ka_shape(0, KA_ORDERS - 1)) :
				    shape < KA_SHAPES;
}

static __always_inline size_t class_of(struct target to, size_t shape)
{
	return to.nr_classes == 1 ? 0 : ka_shape_class(shape);
}

static __always_inline const struct ka_shape *shape_of(struct target to, size_t shape)
{
	if (to.nr_classes == 1)
		return (void *)ka_cache_of(to.set)->shapes + shape;
	return &to.shapes[shape];
}

/* Which step an object needs next. */
enum next { DONE, MEDIUM, SLOW };

/* The caller has entered the per-CPU cache. */
static __always_inline enum next pcp_push(struct target to, ka_local_t pcp, void *obj,
					  unsigned long tag)
{
	const size_t shape = tag ^ ka_pcp_read(pcp->free_tag), cls = class_of(to, shape);
	void **top;

	if (unlikely(!is_local(to, shape) || !ka_starts_object(obj, shape_of(to, shape))))
		return MEDIUM;
	if (unlikely(ka_is_marked_free(obj, to.mark, tag)))
		return SLOW;
	top = ka_pcp_read(pcp->bundles[cls]);
	if (unlikely(ka_bundle_full(top)))
		return SLOW;
	if (to.nr_classes == 1)
		OPTIMIZER_HIDE_VAR(to.mark);	/* or gcc spends an instruction on the address */
	ka_mark_free(obj, to.mark, tag);
	*top = obj;
	ka_pcp_move(pcp, cls, 1);
	ka_kmemleak_free(obj);
	return DONE;
}

/* Each result leaves the cache by itself, so that the compiler keeps none of them in a register. */
static __always_inline enum next free_fast(struct target to, const void *ptr, unsigned long tag)
{
	enum next next = MEDIUM;
	ka_local_t pcp;

	if (likely(ka_pcp_enter(&to.set->fast.cpus, to.nr_classes, &pcp)))
		next = pcp_push(to, pcp, (void *)ptr, tag);
	if (likely(next == DONE)) {
		ka_pcp_leave();
		return DONE;
	}
	if (next == SLOW) {
		ka_pcp_leave();
		return SLOW;
	}
	ka_pcp_leave();
	return MEDIUM;
}

/* A large object is alone in its pool, and a sender may hold its pages past the free. */
static __always_inline bool has_held_pages(const void *obj, const struct ka_class *class)
{
	return class->alone && ka_pages_are_shared(obj, class->size);
}

static void release_pooled(struct ka_heap *heap, const struct ka_object *obj)
{
	if (has_held_pages(obj->ptr, obj->bin->class)) {
		ka_kmemleak_free(obj->ptr);
		ka_pool_discard(obj->bin, ka_pool_find(obj));
		return;
	}
	ka_retire_slot(obj);
	if (!ka_quarantine_takes(heap, obj))
		ka_pcp_put(obj->bin, obj->ptr);
}

/* Free an object that has passed every check. Every object of the slow path comes back here. */
void ka_release(struct ka_heap *heap, const struct ka_object *obj)
{
	if (READ_ONCE(heap->bypass))
		ka_debug_free(heap, obj);
	if (unlikely(READ_ONCE(obj->set->bypass) & KA_BYPASS_RESERVE) &&
	    ka_reserve_put(ka_cache_of(obj->set), obj))
		return;
	if (obj->bin)
		release_pooled(heap, obj);
	else if (ka_set_is_cache(obj->set))
		ka_small_free(obj->set, obj->ptr);
	else
		ka_block_free(heap, obj->ptr);
}

void ka_free_sensitive(struct ka_heap *heap, const void *ptr)
{
	struct ka_object obj;

	ka_might_free();
	if (!ka_identify_to_free(heap, ptr, "ka_free", &obj))
		return;
	if (obj.set->fast.mark) {
		ka_warn_misuse(KA_MISUSE_CACHE,
			       "%s: cache \"%s\": its objects must keep their contents", __func__,
			       ka_cache_of(obj.set)->name);
		return;
	}
	memzero_explicit(obj.ptr, obj.size);
	ka_release(heap, &obj);
}
EXPORT_SYMBOL_KARENA(ka_free_sensitive);

static noinline void free_slow(struct ka_heap *heap, const void *ptr)
{
	struct ka_object obj;

	if (ka_identify_to_free(heap, ptr, "ka_free", &obj))
		ka_release(heap, &obj);
}

/* ka_release() after a grace period. There may be many objects, so try the fast path first. */
void ka_release_undeferred(struct ka_heap *heap, const struct ka_object *obj)
{
	if (!obj->bin || ka_set_is_cache(obj->set) ||
	    free_fast(size_classes(heap, ka_fast_shapes), obj->ptr, obj->tag) != DONE)
		ka_release(heap, obj);
}

/* Is this object not deferred, though others in its pool are? Takes no lock. */
static __always_inline bool is_beside_deferred(const struct ka_class_set *set, const void *ptr,
					       unsigned long tag)
{
	const struct ka_geometry *geometry = ka_tag_geometry(set, tag);
	struct ka_pool *pool = ka_pool_from_header(set, ptr, geometry);
	const unsigned int slot = ka_slot_of(ptr, &geometry->shape);

	return pool && slot < pool->nr_slots && !ka_slot_is_deferred(pool, slot);
}

/* The check that the fast path leaves out, for a pool with deferred objects or a large class. */
static __always_inline bool passes_extra_check(const struct ka_heap *heap, const void *ptr,
					       unsigned long tag)
{
	const size_t shape = ka_tag_shape(&heap->set, tag);
	const struct ka_class *class = &ka_class_info[ka_shape_class(shape)];

	if (tag & KA_TAG_DEFERRED)
		return is_beside_deferred(&heap->set, ptr, tag);
	return class->alone && ka_starts_object(ptr, &ka_shapes[shape]) &&
	       !has_held_pages(ptr, class);
}

static noinline void free_pooled(struct ka_heap *heap, const void *ptr, unsigned long tag)
{
	if (!passes_extra_check(heap, ptr, tag) ||
	    free_fast(size_classes(heap, ka_shapes), ptr, tag & ~KA_TAG_DEFERRED) != DONE)
		free_slow(heap, ptr);
}

static noinline void free_unpooled(struct ka_heap *heap, const void *ptr)
{
	if (!ZERO_OR_NULL_PTR(ptr) && (READ_ONCE(heap->bypass) || !ka_block_free(heap, ptr)))
		free_slow(heap, ptr);
}

static __always_inline void free_medium(struct ka_heap *heap, const void *ptr, unsigned long tag)
{
	if (ka_is_own_tag(&heap->set, tag))
		free_pooled(heap, ptr, tag);
	else
		free_unpooled(heap, ptr);
}

void ka_free(struct ka_heap *heap, const void *ptr)
{
	unsigned long tag;
	enum next next;

	ka_might_free();
	if (unlikely(!ka_tag_of(ptr, &tag))) {
		free_unpooled(heap, ptr);
		return;
	}
	next = free_fast(size_classes(heap, ka_fast_shapes), ptr, tag);
	if (next == MEDIUM)
		free_medium(heap, ptr, tag);
	else if (next == SLOW)
		free_slow(heap, ptr);
}
EXPORT_SYMBOL_KARENA(ka_free);

/* Is live object @obj from @cache? If not, report a misuse of @call. */
bool ka_is_of_cache(const struct ka_object *obj, struct ka_cache *cache, const char *call)
{
	if (unlikely(obj->set != &cache->set))
		ka_warn_misuse(KA_MISUSE_CACHE, "%s: cache \"%s\": wrong cache for %p, of \"%s\"",
			       call, cache->name, obj->ptr, ka_set_is_cache(obj->set) ?
			       ka_cache_of(obj->set)->name : obj->set->heap->name);
	return obj->set == &cache->set;
}

static noinline void cache_free_slow(struct ka_cache *cache, const void *ptr)
{
	struct ka_heap *heap = cache->set.heap;
	struct ka_object obj;

	if (ka_identify_to_free(heap, ptr, "ka_cache_free", &obj) &&
	    ka_is_of_cache(&obj, cache, "ka_cache_free"))
		ka_release(heap, &obj);
}

void ka_cache_free(struct ka_cache *cache, const void *obj)
{
	unsigned long tag;

	ka_might_free();
	if (unlikely(!ka_tag_of(obj, &tag)) || free_fast(one_class(cache), obj, tag) != DONE)
		cache_free_slow(cache, obj);
}
EXPORT_SYMBOL_KARENA(ka_cache_free);

/* Push objects while they have the first one's tag. Neighbours in a pool share a look-up. */
static __always_inline size_t push_run(struct target to, ka_local_t pcp, void *const *objs,
				       size_t n, unsigned long tag)
{
	const size_t shape = tag ^ ka_pcp_read(pcp->free_tag), cls = class_of(to, shape);
	unsigned long known = (unsigned long)objs[0], other;
	struct ka_shape geometry;
	void **top;
	size_t i;

	if (!is_local(to, shape))
		return 0;
	top = ka_pcp_read(pcp->bundles[cls]);
	if (ka_bundle_full(top))
		return 0;
	n = min_t(size_t, n, ka_bundle_capacity(top) - ka_bundle_count(top));
	geometry = *shape_of(to, shape);
	for (i = 0; i < n; i++) {
		void *obj = objs[i];

		if (((unsigned long)obj ^ known) > ~geometry.pool_bits) {
			if (!ka_tag_of(obj, &other) || other != tag)
				break;
			known = (unsigned long)obj;
		}
		if (!ka_is_live(obj, &geometry, to.mark, tag))
			break;
		ka_mark_free(obj, to.mark, tag);
		top[i] = obj;
	}
	ka_pcp_move(pcp, cls, i);
	for (size_t j = 0; KA_HAS_KMEMLEAK && j < i; j++)
		ka_kmemleak_free(objs[j]);
	return i;
}

/* Free as many of the first of @objs as the fast path can, and return that number. */
static __always_inline size_t free_run(struct target to, void *const *objs, size_t n)
{
	unsigned long tag;
	size_t done = 0;
	ka_local_t pcp;

	if (ka_pcp_enter(&to.set->fast.cpus, to.nr_classes, &pcp) && ka_tag_of(*objs, &tag))
		done = push_run(to, pcp, objs, n, tag);
	ka_pcp_leave();
	return done;
}

void ka_free_bulk(struct ka_heap *heap, size_t n, void *const *objs)
{
	ka_might_free();
	for (size_t done; n; n -= done, objs += done) {
		done = free_run(size_classes(heap, ka_fast_shapes), objs, n);
		if (!done)
			ka_free(heap, objs[done++]);
	}
}
EXPORT_SYMBOL_KARENA(ka_free_bulk);

void ka_cache_free_bulk(struct ka_cache *cache, size_t n, void *const *objs)
{
	ka_might_free();
	for (size_t done; n; n -= done, objs += done) {
		done = free_run(one_class(cache), objs, n);
		if (!done)
			cache_free_slow(cache, objs[done++]);
	}
}
EXPORT_SYMBOL_KARENA(ka_cache_free_bulk);
