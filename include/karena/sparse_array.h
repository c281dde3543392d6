/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Sparse arrays: each element keeps its index for life, and the holes that
 * removals leave are reused. All zeroes is an empty one. The caller locks.
 * docs/sparse-array.md is the guide.
 *
 * Not for: keeping pointers to elements, choosing indices, or lockless readers.
 */
#ifndef _KARENA_SPARSE_ARRAY_H
#define _KARENA_SPARSE_ARRAY_H

#include <karena/internal/define.h>
#include <karena/internal/sparse.h>

/* The parts of a definition that the set and the map have too. A slot can hold a hole's link. */
#define __KA_SLOT(name)			union __##name##_slot { name##_elem_t elem; u32 link; }
#define __ka_inline_words(storage)		KA_WITH_SUMMARY(KA_WORDS_FOR(__ka_count(storage)))

#define __KA_SPARSE_INLINE(name, storage)							\
	__KA_INLINE(storage, unsigned long, inline_live, __ka_inline_words(storage))		\
	__KA_INLINE(storage, union __##name##_slot, inline_elems, __ka_count(storage))

#define __KA_SPARSE_FIELDS(name, storage)							\
	.elems = __KA_LAYOUT(name, storage, union __##name##_slot, inline_elems,		\
			     __ka_count(storage), KA_SANITIZED),				\
	.extra = __KA_LAYOUT(name, storage, unsigned long, inline_live,				\
			     __ka_inline_words(storage), false)

#define __KA_SPARSE_CALLS(name, kind, remove_at)						\
__KA_HOT(bool, name##_is_valid, (const struct name *s, size_t index),				\
	 ka_sparse_is_valid(__ka_ref(name, s), index))						\
__KA_HOT(name##_elem_t *, name##_at, (const struct name *s, size_t index),			\
	 ka_sparse_at(__ka_ref(name, s), index, __func__))					\
__KA_HOT(size_t, name##_index_of, (const struct name *s, const name##_elem_t *elem),		\
	 ka_index_of(__ka_ref(name, s), elem))							\
__KA_HOT(int, name##_next, (const struct name *s, size_t from),					\
	 __ka_sparse_next(__ka_ref(name, s), from))						\
__KA_COLD(void, name##_compact, (struct name *s, ka_moved_fn *moved, void *ctx),		\
	  __##kind##_compact(__ka_ref(name, s), moved, ctx))					\
__KA_COLD(int, __##name##_remove_at, (void *s, size_t index), remove_at(s, index))		\
__KA_COLD(size_t, __##name##_remove_if, (void *s, ka_test_fn *test, void *ctx),			\
	  ka_sparse_remove_if(__ka_ref(name, s), test, ctx, __##name##_remove_at))		\
__KA_COLD(size_t, name##_remove_if, (struct name *s, name##_test_fn *test, void *ctx),		\
	  ka_sparse_remove_if(__ka_ref(name, s), __ka_test(name, test, ctx),			\
			      __##name##_remove_at))

/**
 * KA_DEFINE_SPARSE_ARRAY_IN() - Define struct @name, a sparse array, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The elements' type.
 * @storage: One from <karena/storage.h>.
 * @...: Optional hooks, as for KA_DEFINE_ARRAY_IN().
 */
#define KA_DEFINE_SPARSE_ARRAY_IN(name, type, storage, ...)					\
__KA_CHECK(name, storage)									\
typedef __typeof__(type) name##_elem_t;								\
__KA_SLOT(name);										\
__KA_STRUCT(name, storage, struct ka_sparse, __KA_SPARSE_INLINE(name, storage));		\
__KA_ELEMENT(name, __VA_ARGS__)									\
__KA_TYPE(name, storage, KA_SPARSE, __KA_SPARSE_FIELDS(name, storage),				\
	  __KA_ELEMENT_FIELDS(name))								\
__KA_COMMON_CALLS(name, storage, ka_sparse)							\
__KA_HOT(name##_elem_t *, name##_get, (const struct name *s, size_t index),			\
	 ka_sparse_get(__ka_ref(name, s), index))						\
__KA_HOT(int __must_check, name##_add, (struct name *s, __##name##_elem_param elem, gfp_t gfp),	\
	 ka_sparse_add(__ka_ref(name, s), __ka_new_elem(name, elem), gfp))			\
__KA_HOT(name##_elem_t *__must_check, name##_emplace, (struct name *s, gfp_t gfp),		\
	 ka_sparse_emplace(__ka_ref(name, s), gfp))						\
__KA_HOT(int, name##_take, (struct name *s, size_t index, name##_elem_t *out),			\
	 ka_sparse_remove(__ka_ref(name, s), index, out, __func__))				\
__KA_HOT(int, name##_remove, (struct name *s, size_t index),					\
	 ka_sparse_remove(__ka_ref(name, s), index, NULL, __func__))				\
__KA_SPARSE_CALLS(name, ka_sparse, name##_remove)						\
struct name

/* KA_DEFINE_SPARSE_ARRAY_IN() with KA_DEFAULT_HEAP. */
#define KA_DEFINE_SPARSE_ARRAY(name, type, ...)				\
	KA_DEFINE_SPARSE_ARRAY_IN(name, type, KA_DEFAULT_HEAP, __VA_ARGS__)

/*
 * Functions of: sparse array
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * int name_add(struct name *s, name_elem_t elem, gfp_t gfp)
 *	Add @elem, in a hole if there is one, and take ownership of it.
 *	Return: Its index, or a growth error.
 *
 * int name_remove(struct name *s, size_t index)
 *	Destroy an element, which leaves a hole.
 *	Return: 0, -ERANGE or -EBUSY.
 *
 * int name_take(struct name *s, size_t index, name_elem_t *out)
 *	Move an element to @out, which leaves a hole. No hook runs.
 *	Return: 0, -ERANGE or -EBUSY.
 */

/*
 * Functions of: sparse array, map, set
 * Context: Any.
 *
 * bool name_is_valid(const struct name *c, size_t index)
 *	Test an index, which may be out of range.
 *	Return: Whether it has an element.
 *
 * int name_next(const struct name *c, size_t from)
 *	Find the first element at or after index @from.
 *	Return: Its index, or -ENOENT.
 *
 * void name_compact(struct name *c, ka_moved_fn *moved, void *ctx)
 *	Move the elements down over the holes, in order. Unless @moved is NULL, moved(from, to,
 *	ctx) is called after each change of index. No memory is freed.
 */

/*
 * Functions of: sparse array, map, set, sorted map
 * Context: Any.
 *
 * size_t name_index_of(const struct name *c, const name_elem_t *elem)
 *	Convert a pointer to one of its elements. The pointer is not checked.
 *	Return: The element's index.
 */

/**
 * ka_sparse_array_for_each() - Loop in the order of indices. The body may remove any element.
 * @name: The sparse array's type.
 * @s: The sparse array. Elements added meanwhile may or may not be visited.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_sparse_array_for_each(name, s, it)				\
	__ka_for_each(name, 1 << KA_SPARSE | 1 << KA_TABLE, s, it, ka_loop_start, ka_sparse_step)

#endif
