// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Freeing. A pointer goes through up to three steps:
 *
 *	try_free_fast()		check it by arithmetic, and push it on this CPU's active bundle
 *	free_medium()		the same with one more check, or free a block
 *	free_slow()		identify it, report any misuse, and call the debug hook
 *
 * The first two give up on anything unusual, and leave it unchanged for the next.
 */
#include "heap.h"
#include "../core/pool.h"

/* The caller has entered the cache. */
static __always_inline bool cache_push(ka_local_t cache, void *obj, unsigned long tag,
				       const struct ka_shape *shapes)
{
	const size_t shape = tag ^ ka_cache_read(cache->free_tag);
	const size_t cls = ka_shape_class(shape);
	void **top;

	if (unlikely(shape >= KA_SHAPES) || !ka_is_live(obj, &shapes[shape], tag))
		return false;
	top = ka_cache_read(cache->active[cls]);
	if (unlikely(ka_bundle_full(top)))
		return false;
	ka_mark_free(obj, tag);
	*top = obj;
	ka_cache_move(cache, cls, 1);
	ka_kmemleak_free(obj);
	return true;
}

/* A large object is alone in its pool, and a sender may hold its pages past the free. */
static __always_inline bool has_held_pages(const void *obj, size_t cls)
{
	return ka_class_size(cls) > KA_MAX_SLAB && ka_pages_are_shared(obj, ka_class_size(cls));
}

static void release_pooled(struct ka_heap *heap, const struct ka_object *obj)
{
	ka_kmemleak_free(obj->ptr);
	if (has_held_pages(obj->ptr, obj->bin->cls)) {
		ka_pool_discard(obj->bin, ka_pool_find(heap, obj));
		return;
	}
	if (ka_want_init_on_free())
		memzero_explicit(obj->ptr, obj->size);
	if (ka_sanitized()) {
		ka_quarantine_put(heap, obj);
	} else {
		ka_mark_free(obj->ptr, obj->tag);
		ka_cache_put(obj->bin, obj->ptr);
	}
}

/* Free an object that has passed every check. Every object of the slow path comes back here. */
void ka_release(struct ka_heap *heap, const struct ka_object *obj)
{
	if (READ_ONCE(heap->bypass))
		ka_debug_free(heap, obj);
	if (obj->bin)
		release_pooled(heap, obj);
	else
		ka_block_free(heap, obj->ptr);
}

void ka_free_sensitive(struct ka_heap *heap, const void *ptr)
{
	struct ka_object obj;

	ka_might_free();
	if (!ka_identify_to_free(heap, ptr, "ka_free", &obj))
		return;
	memzero_explicit(obj.ptr, obj.size);
	ka_release(heap, &obj);
}
EXPORT_SYMBOL_KARENA(ka_free_sensitive);

static __always_inline bool try_free_fast(struct ka_heap *heap, const void *ptr, unsigned long tag,
					  const struct ka_shape *shapes)
{
	ka_local_t cache;

	if (likely(ka_cache_enter(heap, &cache)) && cache_push(cache, (void *)ptr, tag, shapes)) {
		ka_cache_leave();
		return true;
	}
	ka_cache_leave();
	return false;
}

static noinline void free_slow(struct ka_heap *heap, const void *ptr)
{
	struct ka_object obj;

	if (ka_identify_to_free(heap, ptr, "ka_free", &obj))
		ka_release(heap, &obj);
}

/* ka_release() after a grace period. There may be many objects, so try the fast path first. */
void ka_release_undeferred(struct ka_heap *heap, const struct ka_object *obj)
{
	if (!obj->bin || !try_free_fast(heap, obj->ptr, obj->tag, ka_fast_shapes))
		ka_release(heap, obj);
}

/* Is this object not deferred, though others in its pool are? Takes no lock. */
static __always_inline bool is_beside_deferred(const struct ka_heap *heap, const void *ptr,
					       size_t shape)
{
	struct ka_pool *pool = ka_pool_from_header(heap, ptr, shape);
	const unsigned int slot = ka_slot_of(ptr, shape);

	return pool && slot < pool->nr_slots && !ka_slot_is_deferred(pool, slot);
}

/* The check that the fast path leaves out, for a pool with deferred objects or a large class. */
static __always_inline bool passes_extra_check(const struct ka_heap *heap, const void *ptr,
					       unsigned long tag)
{
	const size_t shape = ka_tag_shape(heap, tag), cls = ka_shape_class(shape);

	if (tag & KA_TAG_DEFERRED)
		return is_beside_deferred(heap, ptr, shape);
	return ka_class_size(cls) > KA_MAX_SLAB && ka_starts_object(ptr, &ka_shapes[shape]) &&
	       !has_held_pages(ptr, cls);
}

static noinline void free_medium(struct ka_heap *heap, const void *ptr)
{
	unsigned long tag;

	if (ka_in_pool(heap, ptr, &tag)) {
		if (passes_extra_check(heap, ptr, tag) &&
		    try_free_fast(heap, ptr, tag & ~KA_TAG_DEFERRED, ka_shapes))
			return;
	} else if (ZERO_OR_NULL_PTR(ptr) ||
		   (!READ_ONCE(heap->bypass) && ka_block_free(heap, ptr))) {
		return;
	}
	free_slow(heap, ptr);
}

void ka_free(struct ka_heap *heap, const void *ptr)
{
	unsigned long tag;

	ka_might_free();
	if (unlikely(!ka_tag_of(ptr, &tag)) || !try_free_fast(heap, ptr, tag, ka_fast_shapes))
		free_medium(heap, ptr);
}
EXPORT_SYMBOL_KARENA(ka_free);

/* Push objects while they have the first one's tag. Neighbours in a pool share a look-up. */
static __always_inline size_t push_run(ka_local_t cache, void *const *objs, size_t n,
				       unsigned long tag)
{
	const size_t shape = tag ^ ka_cache_read(cache->free_tag), cls = ka_shape_class(shape);
	unsigned long known = (unsigned long)objs[0], other;
	struct ka_shape geometry;
	void **top;
	size_t i;

	if (shape >= KA_SHAPES)
		return 0;
	top = ka_cache_read(cache->active[cls]);
	if (ka_bundle_full(top))
		return 0;
	n = min_t(size_t, n, ka_bundle_capacity(top) - ka_bundle_count(top));
	geometry = ka_fast_shapes[shape];
	for (i = 0; i < n; i++) {
		void *obj = objs[i];

		if (((unsigned long)obj ^ known) > ~geometry.pool_bits) {
			if (!ka_tag_of(obj, &other) || other != tag)
				break;
			known = (unsigned long)obj;
		}
		if (!ka_is_live(obj, &geometry, tag))
			break;
		ka_mark_free(obj, tag);
		top[i] = obj;
	}
	ka_cache_move(cache, cls, i);
	for (size_t j = 0; KA_HAS_KMEMLEAK && j < i; j++)
		ka_kmemleak_free(objs[j]);
	return i;
}

void ka_free_bulk(struct ka_heap *heap, size_t n, void *const *objs)
{
	ka_might_free();
	for (size_t done; n; n -= done, objs += done) {
		ka_local_t cache;
		unsigned long tag;

		done = 0;
		if (ka_cache_enter(heap, &cache) && ka_tag_of(*objs, &tag))
			done = push_run(cache, objs, n, tag);
		ka_cache_leave();
		if (!done) {
			free_medium(heap, *objs);
			done = 1;
		}
	}
}
EXPORT_SYMBOL_KARENA(ka_free_bulk);
