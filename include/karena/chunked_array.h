/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Chunked arrays: elements never move, and growth copies none of them, so they
 * may hold a list_head, a lock or a timer. All zeroes is an empty one. The caller
 * locks. docs/chunked-array.md is the guide.
 *
 * Not for: a handful of elements, since the first takes a chunk of up to 4 KiB.
 */
#ifndef _KARENA_CHUNKED_ARRAY_H
#define _KARENA_CHUNKED_ARRAY_H

#include <karena/internal/chunked.h>
#include <karena/internal/define.h>

/**
 * KA_DEFINE_CHUNKED_ARRAY_IN() - Define struct @name, a chunked array, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The elements' type.
 * @storage: A heap or an arena, from <karena/storage.h>.
 * @...: Optional hooks, as for KA_DEFINE_ARRAY_IN().
 */
#define KA_DEFINE_CHUNKED_ARRAY_IN(name, type, storage, ...)					\
__KA_CHECK(name, storage)									\
static_assert(!__ka_count(storage), "elements inside " #name " would move with it");		\
typedef __typeof__(type) name##_elem_t;								\
__KA_STRUCT(name, storage, struct ka_chunked, /* no inline storage */);				\
__KA_ELEMENT(name, __VA_ARGS__)									\
__KA_TYPE(name, storage, KA_CHUNKED, __KA_ELEMENT_FIELDS(name),					\
	  .elems = __KA_LAYOUT(name, storage, name##_elem_t, raw, 0, KA_SANITIZED),		\
	  .extra = __KA_LAYOUT(name, storage, void *, raw, 0, false))				\
__KA_COMMON_CALLS(name, storage, ka_chunked)							\
__KA_HOT(name##_elem_t *, name##_get, (const struct name *c, size_t index),			\
	 ka_chunked_get(__ka_ref(name, c), index))						\
__KA_HOT(name##_elem_t *, name##_at, (const struct name *c, size_t index),			\
	 ka_chunked_at(__ka_ref(name, c), index, __func__))					\
__KA_HOT(name##_elem_t *, name##_last, (const struct name *c), name##_get(c, name##_len(c) - 1)) \
__KA_HOT(name##_elem_t *, name##_run, (const struct name *c, size_t index, size_t *n),		\
	 ka_chunked_run(__ka_ref(name, c), index, n))						\
__KA_HOT(int __must_check, name##_push, (struct name *c, __##name##_elem_param elem, gfp_t gfp), \
	 ka_chunked_push(__ka_ref(name, c), __ka_elem(name, elem), gfp))			\
__KA_HOT(name##_elem_t *__must_check, name##_emplace, (struct name *c, gfp_t gfp),		\
	 ka_chunked_emplace(__ka_ref(name, c), gfp))						\
__KA_HOT(bool, name##_pop, (struct name *c, name##_elem_t *out),				\
	 ka_chunked_pop(__ka_ref(name, c), out))						\
__KA_ALLOCATES(int, name##_resize, (struct name *c, size_t len, gfp_t gfp),			\
	       ka_chunked_resize(__ka_ref(name, c), len, gfp))					\
struct name

/* KA_DEFINE_CHUNKED_ARRAY_IN() with KA_DEFAULT_HEAP. */
#define KA_DEFINE_CHUNKED_ARRAY(name, type, ...)			\
	KA_DEFINE_CHUNKED_ARRAY_IN(name, type, KA_DEFAULT_HEAP, __VA_ARGS__)

/*
 * Functions of: chunked array
 * Context: Any.
 *
 * name_elem_t *name_run(const struct name *c, size_t index, size_t *n)
 *	Find the elements from @index to the end of its chunk, and store their number in @n.
 *	Return: A pointer to the first; or past the end NULL, with an @n of 0.
 */

/**
 * ka_chunked_array_for_each() - Loop over a chunked array. The body may push, but not shorten it.
 * @name: The chunked array's type.
 * @array: The chunked array.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_chunked_array_for_each(name, array, it)					\
	__ka_for_each(name, 1 << KA_CHUNKED, array, it, ka_loop_start, ka_chunked_step)

/**
 * ka_chunked_array_for_each_chunk() - Loop over a chunked array, a chunk at a time.
 * @name: The chunked array's type.
 * @array: The chunked array.
 * @chunk: Declared here, with .data and .len for each chunk's elements. It serves
 *	as a view for ka_view_for_each().
 */
#define ka_chunked_array_for_each_chunk(name, array, chunk)					\
	__ka_checked_loop(name, 1 << KA_CHUNKED, array, chunk, ka_loop_start, ka_chunked_step_run, \
			  struct { __ka_elem_ptr(name) data; size_t len; } chunk,		\
			  (chunk.data = (void *)chunk##_loop.at.elem,				\
			   chunk.len = chunk##_loop.at.len))

#endif
