/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A store is a growable array of untyped elements, in a heap, in an arena or inline. Every
 * container keeps its memory in stores, and they run no hooks. This file has the accessors and
 * the capacity checks. lib/store.c allocates.
 */
#ifndef _KARENA_INTERNAL_STORE_H
#define _KARENA_INTERNAL_STORE_H

#include <karena/internal/container.h>

/* The part of a store that is in the container. With a @cap of 0, any elements are inline. */
struct ka_buffer {
	void *data;
	u32 len, cap;
};

/* A handle for one store of a container. It is built for each call, and passed by value. */
struct ka_store {
	struct ka_ref ref;
	struct ka_buffer *raw;
	const struct ka_layout *layout;
};

/*
 * These take the buffer by value, with @data filled in, so that the caller's container can stay
 * in registers. They fail by returning a NULL @data, and a positive errno as @len.
 */
struct ka_buffer __ka_store_grow(struct ka_buffer raw, const struct ka_layout *layout,
				 void *allocator, size_t extra, gfp_t gfp);
struct ka_buffer __ka_store_reserve(struct ka_buffer raw, const struct ka_layout *layout,
				    void *allocator, size_t total, gfp_t gfp);
void __ka_store_poison(struct ka_buffer raw, size_t size, size_t was, size_t now);

int __must_check __ka_store_shrink(struct ka_store store, gfp_t gfp);

static __always_inline bool ka_is_sanitized(const struct ka_layout *layout)
{
	return KA_MAY_SANITIZE && layout->sanitized;
}

/* Should slots past the length be poisoned now? Not while they await their destroy hooks. */
static __always_inline bool ka_poisons(struct ka_ref ref, const struct ka_layout *layout)
{
	return ka_is_sanitized(layout) && ka_busy(ref) != KA_DESTROYING;
}

static __always_inline struct ka_store ka_store(struct ka_ref ref, struct ka_buffer *raw,
						const struct ka_layout *layout)
{
	return (struct ka_store){ ref, raw, layout };
}

static __always_inline void *ka_store_inline(struct ka_store store)
{
	return (char *)store.ref.c + store.layout->inline_at;
}

static __always_inline bool ka_store_is_inline(struct ka_store store)
{
	return store.layout->backing == KA_BACKING_NONE ||
	       (store.layout->nr_inline && !store.raw->cap);
}

static __always_inline void *ka_store_data(struct ka_store store)
{
	return ka_store_is_inline(store) ? ka_store_inline(store) : store.raw->data;
}

static __always_inline size_t ka_store_capacity(struct ka_store store)
{
	return ka_store_is_inline(store) ? store.layout->nr_inline : store.raw->cap;
}

static __always_inline size_t ka_store_allocated(struct ka_store store)
{
	return (size_t)store.raw->cap * store.layout->size;
}

/* The store must have a buffer or inline storage. @index is not checked. */
static __always_inline void *ka_store_slot(struct ka_store store, size_t index)
{
	return (char *)ka_store_data(store) + index * store.layout->size;
}

/* Update a sanitizer's poison, after the length has changed from @was. */
static __always_inline void ka_store_poison(struct ka_store store, size_t was)
{
	if (ka_poisons(store.ref, store.layout))
		__ka_store_poison(*store.raw, store.layout->size, was, store.raw->len);
}

static __always_inline void ka_store_set_len(struct ka_store store, size_t len)
{
	const size_t was = store.raw->len;

	store.raw->len = len;
	ka_store_poison(store, was);
}

/* The buffer to pass to a slow path. Its @data points to the elements even if they are inline. */
static __always_inline struct ka_buffer ka_store_value(struct ka_store store)
{
	return (struct ka_buffer){ ka_store_data(store), store.raw->len, store.raw->cap };
}

/* Install the buffer that a slow path returned, or return its error. */
static __always_inline int ka_store_set_buffer(struct ka_store store, struct ka_buffer raw)
{
	/* Written so that the compiler knows an error is negative. */
	if (ka_unlikely(!raw.data))
		return -1 - (u8)(raw.len - 1);
	store.raw->data = raw.data;
	store.raw->cap = raw.cap;
	return 0;
}

/* Returns -ENOSPC or -EOVERFLOW if such a store can never hold @len elements, or else 0. */
static __always_inline int ka_store_check_len(const struct ka_layout *layout, size_t len)
{
	if (layout->backing == KA_BACKING_NONE)
		return len > layout->nr_inline ? -ENOSPC : 0;
	return len > KA_MAX_LEN || (u64)len * layout->size > KA_MAX_SIZE ? -EOVERFLOW : 0;
}

/* Ensure capacity for @extra more elements. Growth adds headroom. */
static __always_inline int __must_check ka_store_expand(struct ka_store store, size_t extra,
							gfp_t gfp)
{
	const size_t len = store.raw->len, cap = ka_store_capacity(store);

	if (ka_likely(__builtin_constant_p(extra) && extra == 1 ? len != cap : extra <= cap - len))
		return 0;
	if (store.layout->backing == KA_BACKING_NONE)
		return -ENOSPC;
	return ka_store_set_buffer(store, __ka_store_grow(ka_store_value(store), store.layout,
							  ka_allocator(store.ref), extra, gfp));
}

/* Ensure capacity for @total elements. An empty store gets no headroom. */
static __always_inline int __must_check ka_store_reserve(struct ka_store store, size_t total,
							 gfp_t gfp)
{
	if (total <= ka_store_capacity(store))
		return 0;
	if (store.layout->backing == KA_BACKING_NONE)
		return -ENOSPC;
	return ka_store_set_buffer(store, __ka_store_reserve(ka_store_value(store), store.layout,
							     ka_allocator(store.ref), total, gfp));
}

/* Lengthen by @n, within the capacity. Returns the first new slot, uninitialised. */
static __always_inline void *ka_store_push(struct ka_store store, size_t n)
{
	const u32 len = store.raw->len;
	void *slot = ka_store_slot(store, len);

	ka_store_set_len(store, len + n);
	return slot;
}

/* Lengthen by @n zeroed elements. */
static __always_inline int __must_check ka_store_extend(struct ka_store store, size_t n, gfp_t gfp)
{
	const int err = ka_store_expand(store, n, gfp);

	if (!err && n)
		__builtin_memset(ka_store_push(store, n), 0, n * store.layout->size);
	return err;
}

/* Free the buffer, and run no hook. An arena's buffer is freed when the arena is rewound. */
static __always_inline void ka_store_free(struct ka_store store)
{
	if (store.layout->backing == KA_BACKING_HEAP && store.raw->cap) {
		ka_store_set_len(store, store.raw->cap);
		ka_free(ka_allocator(store.ref), store.raw->data);
	}
	*store.raw = (struct ka_buffer){};
}

#endif
