// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Growing and shrinking a store.
 *
 * The first buffer holds what is needed, and each later one n + 3n/8 + 16 elements. In a heap,
 * the capacity is then rounded up to all that the allocation can hold.
 *
 * Under a sanitizer, the part of a buffer past the length is poisoned. It is unpoisoned before
 * the buffer goes back to its allocator.
 */
#include "internal.h"

/* Move the start of a buffer's poisoned part from element @was to element @now. */
void __ka_store_poison(struct ka_buffer raw, size_t size, size_t was, size_t now)
{
	const size_t from = min(was, now) * size & -KA_GRANULE;
	const size_t to = ALIGN(max(was, now) * size, KA_GRANULE);

	if (KA_MAY_SANITIZE && raw.cap && was != now)
		__ka_expose(raw.data + from, now * size - from, to - from);
}
EXPORT_SYMBOL_KARENA(__ka_store_poison);

/* An error, in the form that ka_store_set_buffer() expects. */
static struct ka_buffer failure(int err)
{
	return (struct ka_buffer){ .len = -err };
}

/* How many elements fit in the allocation that the heap would make for @cap. */
static __always_inline size_t quantized(const struct ka_layout *layout, struct ka_heap *heap,
					size_t cap)
{
	const size_t bytes = cap * layout->size;
	const u32 leftover = ka_quantize(heap, bytes) - bytes;

	return min(cap + leftover / layout->size, KA_MAX_LEN);
}

/* A size that is a multiple of the element's gets enough alignment, up to 4096. */
static __always_inline void *heap_alloc(const struct ka_layout *layout, struct ka_heap *heap,
					size_t cap, gfp_t gfp)
{
	if (unlikely(layout->align > 4096))
		return ka_kvalloc_aligned(heap, cap * layout->size, layout->align, gfp);
	return ka_kvalloc(heap, cap * layout->size, gfp);
}

/*
 * Returns memory for @cap elements that holds those of @raw, and frees the old buffer. Returns
 * NULL, with @raw intact, on failure.
 */
static void *move_in_heap(struct ka_buffer raw, const struct ka_layout *layout,
			  struct ka_heap *heap, size_t cap, gfp_t gfp)
{
	const size_t was = (size_t)raw.cap * layout->size;
	void *data;

	/* ka_kvrealloc() may avoid the copy, but would round a small growth up. */
	if (unlikely(was > KA_MAX_POOLED) && cap >= raw.cap + raw.cap / 3 &&
	    layout->align <= 4096)
		return ka_kvrealloc(heap, raw.data, cap * layout->size, gfp);
	data = heap_alloc(layout, heap, cap, gfp);
	if (data && raw.len)
		memcpy(data, raw.data, (size_t)raw.len * layout->size);
	if (data && raw.cap)
		ka_free(heap, raw.data);
	return data;
}

static void *move_in_arena(struct ka_buffer raw, const struct ka_layout *layout,
			   const struct ka_arena_owner *owner, size_t cap, gfp_t gfp)
{
	const size_t size = layout->size;
	void *data;

	data = __ka_owner_realloc(owner, raw.data, raw.cap * size, cap * size, layout->align,
				  gfp);
	if (data && !raw.cap && raw.len)	/* the elements were inline */
		memcpy(data, raw.data, raw.len * size);
	return data;
}

/* Returns a buffer for at least @cap elements, with those of @raw, or a failure(). */
static __always_inline struct ka_buffer
do_realloc(struct ka_buffer raw, const struct ka_layout *layout, void *allocator, size_t cap,
	   gfp_t gfp)
{
	struct ka_buffer moved = { .len = raw.len, .cap = cap };

	if (ka_is_sanitized(layout))
		__ka_store_poison(raw, layout->size, raw.len, raw.cap);
	if (layout->backing == KA_BACKING_ARENA) {
		moved.data = move_in_arena(raw, layout, allocator, cap, gfp);
	} else {
		moved.cap = quantized(layout, allocator, cap);
		moved.data = move_in_heap(raw, layout, allocator, moved.cap, gfp);
	}
	if (ka_is_sanitized(layout))
		__ka_store_poison(moved.data ? moved : raw, layout->size,
				  moved.data ? moved.cap : raw.cap, raw.len);
	return moved.data ? moved : failure(-ENOMEM);
}

static noinline struct ka_buffer try_realloc(struct ka_buffer raw, const struct ka_layout *layout,
					     void *allocator, size_t cap, gfp_t gfp)
{
	const int err = ka_store_check_len(layout, cap);

	return err ? failure(err) : do_realloc(raw, layout, allocator, cap, gfp);
}

/* Move to a buffer for @cap elements, which may be smaller than the present one. */
int ka_store_realloc(struct ka_store store, size_t cap, gfp_t gfp)
{
	return ka_store_set_buffer(store, try_realloc(ka_store_value(store), store.layout,
						      ka_allocator(store.ref), cap, gfp));
}

static __always_inline size_t add_headroom(size_t need)
{
	return need + (size_t)(3ULL * need / 8) + 16;
}

/* add_headroom(), limited to what a store can hold. */
static __always_inline size_t capped_headroom(const struct ka_layout *layout, size_t need)
{
	const size_t cap = add_headroom(need);

	if (unlikely(ka_store_check_len(layout, cap)))
		return min(KA_MAX_LEN, KA_MAX_SIZE / layout->size);
	return cap;
}

/* The capacity to grow to for @extra more. The caller rejects one that is too large. */
static __always_inline size_t next_capacity(struct ka_buffer raw, const struct ka_layout *layout,
					    size_t extra)
{
	const size_t need = min(extra, KA_MAX_LEN + 1) + raw.len;

	return !raw.cap || ka_store_check_len(layout, need) ? need : capped_headroom(layout, need);
}

size_t ka_next_capacity(struct ka_store store, size_t extra)
{
	return next_capacity(*store.raw, store.layout, extra);
}

/* A store with elements grows at least as an add would, so repeated reserves are amortised. */
struct ka_buffer __ka_store_reserve(struct ka_buffer raw, const struct ka_layout *layout,
				    void *allocator, size_t total, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);

	if (raw.len && raw.cap)
		total = max(total, capped_headroom(layout, raw.cap));
	return try_realloc(raw, layout, allocator, total, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_store_reserve);

static noinline struct ka_buffer grow_slow(struct ka_buffer raw, const struct ka_layout *layout,
					   void *allocator, size_t extra, gfp_t gfp,
					   unsigned long caller)
{
	ka_attribute_to(caller);

	return try_realloc(raw, layout, allocator, next_capacity(raw, layout, extra), gfp);
}

/*
 * Small arrays grow often, so try the heap's fast path first. Sizes up to 4096 cannot overflow,
 * and need no other check.
 */
struct ka_buffer __ka_store_grow(struct ka_buffer raw, const struct ka_layout *layout,
				 void *allocator, size_t extra, gfp_t gfp)
{
	const u32 size = layout->size, need = raw.len + extra;
	const u32 bytes = (raw.cap ? add_headroom(need) : need) * size;
	void *data;

	if (layout->backing != KA_BACKING_HEAP || (extra | raw.len | size) > 4096 ||
	    !ka_alloc_fast(allocator, bytes, gfp, &data))
		return grow_slow(raw, layout, allocator, extra, gfp, _RET_IP_);
	if (raw.len)
		memcpy(data, raw.data, raw.len * size);
	if (raw.cap)
		ka_free(allocator, raw.data);
	return (struct ka_buffer){ data, raw.len, (u32)ka_class_size(ka_class_of(bytes)) / size };
}
EXPORT_SYMBOL_KARENA(__ka_store_grow);

/* Move the elements back to inline storage if they fit, or else to a smaller heap buffer. */
int __ka_store_shrink(struct ka_store store, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const struct ka_buffer was = *store.raw;

	if (was.cap && was.len <= store.layout->nr_inline) {
		if (was.len)
			memcpy(ka_store_inline(store), was.data,
			       (size_t)was.len * store.layout->size);
		ka_store_free(store);
		store.raw->len = was.len;
		return 0;
	}
	if (!was.cap || store.layout->backing != KA_BACKING_HEAP ||
	    quantized(store.layout, ka_allocator(store.ref), was.len) >= was.cap)
		return 0;
	return ka_store_realloc(store, was.len, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_store_shrink);

/* Grow for @extra more elements. If that takes a new buffer, the old one stays intact. */
int ka_growth_begin(struct ka_growth *growth, struct ka_store store, size_t extra, gfp_t gfp)
{
	const size_t len = store.raw->len;
	struct ka_store fresh = store;
	int err;

	*growth = (struct ka_growth){};
	if (extra <= ka_store_capacity(store) - len)
		return 0;
	fresh.raw = &growth->old;
	err = ka_store_reserve(fresh, ka_next_capacity(store, extra), gfp);
	if (err)
		return err;
	if (len)
		memcpy(ka_store_push(fresh, len), ka_store_data(store), len * store.layout->size);
	swap(*store.raw, growth->old);
	growth->moved = true;
	return 0;
}

/*
 * With @keep, free the old buffer. Otherwise return to it, and free the new one. The store must
 * then be no longer than it was. Its elements are copied back, since hooks may have changed
 * them.
 */
void ka_growth_end(struct ka_growth *growth, struct ka_store store, bool keep)
{
	struct ka_store old = store;

	if (!growth->moved)
		return;
	old.raw = &growth->old;
	if (!keep) {
		ka_store_set_len(old, store.raw->len);
		if (old.raw->len)
			memcpy(ka_store_data(old), ka_store_data(store),
			       (size_t)old.raw->len * store.layout->size);
		swap(*store.raw, *old.raw);
	}
	ka_store_free(old);
}
