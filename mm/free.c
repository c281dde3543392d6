// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Freeing. A hit makes every check itself, and leaves any doubt to the slow path. */
#include "internal.h"

/* With the cache entered. */
static __always_inline bool cache_push(ka_local_t cache, void *obj, unsigned long tag)
{
	const size_t shape = tag ^ ka_cache_read(cache->tag);
	const size_t cls = ka_shape_class(shape);
	void **top;

	if (unlikely(shape >= KA_SHAPES) || unlikely(!ka_starts_object(obj, shape)) ||
	    unlikely(*(unsigned long *)obj == ka_free_mark(obj, tag)))
		return false;
	top = ka_cache_read(cache->active[cls]);
	if (unlikely(ka_bundle_full(top)))
		return false;
	ka_take_in(obj, tag);
	*top = obj;
	ka_cache_move(cache->active[cls], 1);
	return true;
}

static noinline void free_slow(struct ka_heap *heap, const void *ptr)
{
	const bool watched = READ_ONCE(heap->watchers);
	struct ka_object obj;

	if (ZERO_OR_NULL_PTR(ptr))
		return;
	if (!watched && !ka_in_pool(heap, ptr, &obj.tag) && ka_block_free(heap, ptr))
		return;
	if (!ka_identify(heap, ptr, "ka_free", &obj))
		return;
	if (watched)
		ka_watch_free(heap, &obj);
	if (!obj.bin) {
		ka_block_free(heap, ptr);
	} else if (ka_sanitized()) {
		__ka_expose(obj.ptr, sizeof(obj.tag), sizeof(obj.tag));
		ka_take_in(obj.ptr, obj.tag);
		ka_poison(obj.ptr, ka_class_size(obj.bin->cls));
		ka_quarantine_put(heap, &obj);
	} else {
		ka_take_in(obj.ptr, obj.tag);
		ka_cache_put(obj.bin, obj.ptr);
	}
}

static __always_inline void free_unwiped(struct ka_heap *heap, const void *ptr)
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

noinline void ka_free_sensitive(struct ka_heap *heap, const void *ptr)
{
	struct ka_object obj;

	if (!ka_identify(heap, ptr, "ka_free", &obj))
		return;
	memzero_explicit(obj.ptr, obj.size);
	free_unwiped(heap, ptr);
}
EXPORT_SYMBOL_KARENA(ka_free_sensitive);

void ka_free(struct ka_heap *heap, const void *ptr)
{
	if (unlikely(ka_want_init_on_free()))
		ka_free_sensitive(heap, ptr);
	else
		free_unwiped(heap, ptr);
}
EXPORT_SYMBOL_KARENA(ka_free);

/* Push until one misses. A bundle's room bounds the time with preemption off. */
static void *const *push_many(struct ka_heap *heap, void *const *objs, void *const *end)
{
	ka_local_t cache;
	unsigned long tag;

	if (ka_cache_enter(heap, &cache))
		while (objs != end && ka_tag_of(*objs, &tag) && cache_push(cache, *objs, tag))
			objs++;
	ka_cache_leave();
	return objs;
}

void ka_free_bulk(struct ka_heap *heap, size_t n, void *const *objs)
{
	ka_might_free();
	for (size_t done = 0; done < n; done++) {
		if (!ka_want_init_on_free())
			done = push_many(heap, objs + done, objs + n) - objs;
		if (done < n)
			ka_free(heap, objs[done]);
	}
}
EXPORT_SYMBOL_KARENA(ka_free_bulk);
