/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Chunked arrays: elements never move, and growth copies none of them, so they
 * may hold a list_head, a lock or a timer. All zeroes is an empty one. The caller
 * locks. docs/chunked-array.md describes each call.
 *
 * Not for: a handful of elements, since the first takes a chunk of up to 4 KiB.
 */
#ifndef _KARENA_CHUNKED_ARRAY_H
#define _KARENA_CHUNKED_ARRAY_H

#include <karena/internal/chunked.h>

/**
 * KA_DEFINE_CHUNKED_ARRAY_IN() - Define struct @name, a chunked array, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The elements' type.
 * @storage: A heap or an arena, from <karena/storage.h>.
 * @...: Optional hooks, as for KA_DEFINE_ARRAY_IN().
 */
#define KA_DEFINE_CHUNKED_ARRAY_IN(name, type, storage, ...)					\
static_assert(!__ka_count storage, "elements inside " #name " would move with it");		\
typedef __typeof__(type) name##_elem_t;								\
												\
struct name {											\
	struct ka_chunked raw;									\
	__KA_CARRIER(storage)									\
};												\
												\
__KA_ELEMENT(name, __VA_ARGS__)									\
__KA_LAYOUT(__##name##_layout, storage, name##_elem_t, 0);					\
__KA_LAYOUT(__##name##_chunks_layout, storage, void *, 0);					\
												\
static __ka_hot struct ka_chunked_ref __##name##_ref(const struct name *c)			\
{												\
	return (struct ka_chunked_ref){								\
		(struct ka_chunked *)&c->raw,							\
		__KA_REF(storage, c, raw.chunks, __##name##_chunks_layout, raw.chunks.data),	\
		&__##name##_layout,								\
	};											\
}												\
												\
static __ka_hot size_t name##_len(const struct name *c)						\
{												\
	return c->raw.len;									\
}												\
												\
static __ka_inline size_t name##_capacity(const struct name *c)					\
{												\
	return ka_chunked_capacity(__##name##_ref(c));						\
}												\
												\
static __ka_inline size_t name##_used_size(const struct name *c)				\
{												\
	return name##_len(c) * sizeof(name##_elem_t);						\
}												\
												\
static __ka_inline size_t name##_allocated_size(const struct name *c)				\
{												\
	return ka_chunked_allocated(__##name##_ref(c));						\
}												\
												\
static __ka_hot name##_elem_t *name##_get(const struct name *c, size_t index)			\
{												\
	return index < name##_len(c) ? ka_chunked_slot(__##name##_ref(c), index) : NULL;	\
}												\
												\
static __ka_hot name##_elem_t *name##_at(const struct name *c, size_t index)			\
{												\
	return ka_check_range(__func__, index, 1, name##_len(c)) ? name##_get(c, index) : NULL;	\
}												\
												\
static __ka_hot name##_elem_t *name##_last(const struct name *c)				\
{												\
	return name##_get(c, name##_len(c) - 1);						\
}												\
												\
static __ka_hot name##_elem_t *name##_run(const struct name *c, size_t index, size_t *n)	\
{												\
	return ka_chunked_run(__##name##_ref(c), index, n);					\
}												\
												\
static __ka_hot int __must_check name##_push(struct name *c, name##_elem_t elem, gfp_t gfp)	\
{												\
	void *slot;										\
	const int err = ka_chunked_claim(__##name##_ref(c), &slot, gfp);			\
												\
	if (!err)										\
		*(name##_elem_t *)slot = elem;							\
	return err;										\
}												\
												\
static __ka_hot name##_elem_t *__must_check name##_emplace(struct name *c, gfp_t gfp)		\
{												\
	void *slot;										\
												\
	if (ka_chunked_claim(__##name##_ref(c), &slot, gfp))					\
		return NULL;									\
	return __builtin_memset(slot, 0, sizeof(name##_elem_t));				\
}												\
												\
static __ka_hot bool name##_pop(struct name *c, name##_elem_t *out)				\
{												\
	return ka_chunked_pop(__##name##_ref(c), out);						\
}												\
												\
static __ka_hot int __must_check name##_resize(struct name *c, size_t len, gfp_t gfp)		\
{												\
	return ka_chunked_resize(__##name##_ref(c), __##name##_hooks(), len, gfp);		\
}												\
												\
static __ka_hot int __must_check name##_reserve(struct name *c, size_t total, gfp_t gfp)	\
{												\
	return ka_chunked_reserve(__##name##_ref(c), total, gfp);				\
}												\
												\
static __ka_hot int __must_check name##_shrink(struct name *c, gfp_t gfp)			\
{												\
	return ka_chunked_shrink(__##name##_ref(c), gfp);					\
}												\
												\
static __ka_inline void name##_forget(struct name *c)						\
{												\
	ka_chunked_set_len(__##name##_ref(c), 0);						\
}												\
												\
static __ka_inline void name##_clear(struct name *c)						\
{												\
	ka_chunked_cut(__##name##_ref(c), __##name##_hooks(), 0);				\
}												\
												\
static __ka_inline void name##_release(struct name *c)						\
{												\
	ka_chunked_release(__##name##_ref(c), __##name##_hooks());				\
}												\
												\
static __ka_inline int										\
__##name##_copy_all(struct name *to, const struct name *from, gfp_t gfp)			\
{												\
	return ka_chunked_clone(__##name##_ref(to), __##name##_ref(from),			\
				__##name##_copying_hooks(), gfp);				\
}												\
												\
__KA_WHOLE(name, storage)

#define KA_DEFINE_CHUNKED_ARRAY(name, type, ...)			\
	KA_DEFINE_CHUNKED_ARRAY_IN(name, type, KA_DEFAULT_HEAP, __VA_ARGS__)

/**
 * ka_chunked_array_for_each() - Loop over a chunked array. The body may push, but not shorten it.
 * @name: The chunked array's type.
 * @array: The chunked array.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_chunked_array_for_each(name, array, it)					\
	__ka_loop(name, array, it, struct ka_run_cursor)				\
		for (name##_elem_t *it;							\
		     ka_chunked_step(__##name##_ref(it##_loop.c), &it##_loop.at) &&	\
		     (it = (name##_elem_t *)it##_loop.at.elem, true);)

/**
 * ka_chunked_array_for_each_chunk() - Loop over a chunked array, a chunk at a time.
 * @name: The chunked array's type.
 * @array: The chunked array.
 * @chunk: Declared here, with .data and .len for each chunk's elements. It serves
 *	as a view for ka_view_for_each().
 */
#define ka_chunked_array_for_each_chunk(name, array, chunk)					\
	__ka_loop(name, array, chunk, size_t)							\
		for (struct { name##_elem_t *data; size_t len; } chunk;				\
		     (chunk.data = name##_run(chunk##_loop.c, chunk##_loop.at, &chunk.len));	\
		     chunk##_loop.at += chunk.len)

#endif
