// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Freeing. A hit makes every check itself, and leaves any doubt to the slow path. */
#include "internal.h"

/* With the cache entered. */
static __always_inline bool cache_push(ka_local_t cache, void *obj, unsigned long tag)
{
	const size_t shape = tag ^ ka_cache_read(cache->welcome);
	const size_t cls = ka_shape_class(shape);
	void **top;

	if (unlikely(shape >= KA_SHAPES) || !ka_is_live(obj, &ka_shapes[shape], tag))
		return false;
	top = ka_cache_read(cache->active[cls]);
	if (unlikely(ka_bundle_full(top)))
		return false;
	ka_take_in(obj, tag);
	*top = obj;
	ka_cache_move(cache, cls, 1);
	return true;
}

static void release(struct ka_heap *heap, const struct ka_object *obj)
{
	if (READ_ONCE(heap->watchers))
		ka_watch_free(heap, obj);
	if (!obj->bin) {
		ka_block_free(heap, obj->ptr);
	} else if (ka_sanitized()) {
		__ka_expose(obj->ptr, sizeof(obj->tag), sizeof(obj->tag));
		ka_take_in(obj->ptr, obj->tag);
		ka_poison(obj->ptr, ka_class_size(obj->bin->cls));
		ka_quarantine_put(heap, obj);
	} else {
		ka_take_in(obj->ptr, obj->tag);
		ka_cache_put(obj->bin, obj->ptr);
	}
}

void ka_free_sensitive(struct ka_heap *heap, const void *ptr)
{
	struct ka_object obj;

	ka_might_free();
	if (!ka_identify(heap, ptr, "ka_free", &obj))
		return;
	memzero_explicit(obj.ptr, obj.size);
	release(heap, &obj);
}
EXPORT_SYMBOL_KARENA(ka_free_sensitive);

static noinline void free_slow(struct ka_heap *heap, const void *ptr)
{
	struct ka_object obj;

	if (ZERO_OR_NULL_PTR(ptr))
		return;
	if (ka_want_init_on_free()) {
		ka_free_sensitive(heap, ptr);
		return;
	}
	/* A block need not be looked up twice. */
	if (!READ_ONCE(heap->watchers) && !ka_in_pool(heap, ptr, &obj.tag) &&
	    ka_block_free(heap, ptr))
		return;
	if (ka_identify(heap, ptr, "ka_free", &obj))
		release(heap, &obj);
}

void ka_free(struct ka_heap *heap, const void *ptr)
{
	ka_local_t cache;
	unsigned long tag;

	ka_might_free();
	if (likely(ka_tag_of(ptr, &tag))) {
		if (likely(ka_cache_enter(heap, &cache)) && cache_push(cache, (void *)ptr, tag)) {
			ka_cache_leave();
			return;
		}
		ka_cache_leave();
	}
	free_slow(heap, ptr);
}
EXPORT_SYMBOL_KARENA(ka_free);

/* Push objects while they have the first one's tag. Neighbours in a pool share a look-up. */
static __always_inline size_t push_run(ka_local_t cache, void *const *objs, size_t n,
				       unsigned long tag)
{
	const size_t shape = tag ^ ka_cache_read(cache->welcome), cls = ka_shape_class(shape);
	unsigned long known = (unsigned long)objs[0], other;
	struct ka_shape geometry;
	void **top;
	size_t i;

	if (shape >= KA_SHAPES)
		return 0;
	top = ka_cache_read(cache->active[cls]);
	if (ka_bundle_full(top))
		return 0;
	n = min_t(size_t, n, ka_class_info[cls].bundle - ka_bundle_count(top));
	geometry = ka_shapes[shape];
	for (i = 0; i < n; i++) {
		void *obj = objs[i];

		if (((unsigned long)obj ^ known) > ~geometry.pool_bits) {
			if (!ka_tag_of(obj, &other) || other != tag)
				break;
			known = (unsigned long)obj;
		}
		if (!ka_is_live(obj, &geometry, tag))
			break;
		ka_take_in(obj, tag);
		top[i] = obj;
	}
	ka_cache_move(cache, cls, i);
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
			free_slow(heap, *objs);
			done = 1;
		}
	}
}
EXPORT_SYMBOL_KARENA(ka_free_bulk);
