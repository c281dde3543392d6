/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Sparse arrays: each element keeps its index for life, and the holes that
 * removals leave are reused. All zeroes is an empty one. The caller locks.
 * docs/sparse-array.md describes each call.
 *
 * Not for: keeping pointers to elements, choosing indices, or lockless readers.
 */
#ifndef _KARENA_SPARSE_ARRAY_H
#define _KARENA_SPARSE_ARRAY_H

#include <karena/internal/sparse.h>

/**
 * KA_DEFINE_SPARSE_ARRAY_IN() - Define struct @name, a sparse array, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The elements' type.
 * @storage: One from <karena/storage.h>.
 * @...: Optional hooks, as for KA_DEFINE_ARRAY_IN().
 */
#define KA_DEFINE_SPARSE_ARRAY_IN(name, type, storage, ...)					\
typedef __typeof__(type) name##_elem_t;								\
__KA_SLOT(name);										\
												\
struct name {											\
	struct ka_sparse raw;									\
	__KA_CARRIER(storage)									\
	__KA_SPARSE_ROOMS(name, storage)							\
};												\
												\
__KA_ELEMENT(name, __VA_ARGS__)									\
__KA_SPARSE_BASICS(name, storage, raw)								\
												\
static __ka_inline size_t name##_capacity(const struct name *s)					\
{												\
	return ka_sparse_capacity(__##name##_sparse(s));					\
}												\
												\
static __ka_inline size_t name##_used_size(const struct name *s)				\
{												\
	return name##_len(s) * sizeof(name##_elem_t);						\
}												\
												\
static __ka_inline size_t name##_allocated_size(const struct name *s)				\
{												\
	return ka_sparse_allocated(__##name##_sparse(s));					\
}												\
												\
static __ka_hot name##_elem_t *name##_get(const struct name *s, size_t index)			\
{												\
	return ka_sparse_get(__##name##_sparse(s), index);					\
}												\
												\
static __ka_hot int __must_check name##_add(struct name *s, name##_elem_t elem, gfp_t gfp)	\
{												\
	const int index = ka_sparse_claim(__##name##_sparse(s), gfp);				\
												\
	if (index >= 0)										\
		*(name##_elem_t *)ka_array_slot(__##name##_sparse(s).slots, index) = elem;	\
	return index;										\
}												\
												\
static __ka_hot name##_elem_t *__must_check name##_emplace(struct name *s, gfp_t gfp)		\
{												\
	const int index = ka_sparse_claim(__##name##_sparse(s), gfp);				\
												\
	if (index < 0)										\
		return NULL;									\
	return __builtin_memset(ka_array_slot(__##name##_sparse(s).slots, index), 0,		\
				sizeof(name##_elem_t));						\
}												\
												\
static __ka_hot int name##_take(struct name *s, size_t index, name##_elem_t *out)		\
{												\
	const name##_elem_t *elem = ka_sparse_at(__##name##_sparse(s), index, __func__);	\
												\
	if (!elem)										\
		return -ERANGE;									\
	*out = *elem;										\
	ka_sparse_vacate(__##name##_sparse(s), index);						\
	return 0;										\
}												\
												\
static __ka_hot int name##_remove(struct name *s, size_t index)					\
{												\
	void *elem = ka_sparse_at(__##name##_sparse(s), index, __func__);			\
												\
	if (!elem)										\
		return -ERANGE;									\
	ka_destroy(__##name##_hooks(), elem);							\
	ka_sparse_vacate(__##name##_sparse(s), index);						\
	return 0;										\
}												\
												\
__KA_SPARSE_REMOVE_IF(name, name##_remove)							\
												\
static __ka_hot int __must_check name##_reserve(struct name *s, size_t total, gfp_t gfp)	\
{												\
	return __ka_sparse_reserve(__##name##_sparse(s), total, gfp);				\
}												\
												\
static __ka_hot int __must_check name##_shrink(struct name *s, gfp_t gfp)			\
{												\
	return __ka_sparse_shrink(__##name##_sparse(s), gfp);					\
}												\
												\
static __ka_inline void name##_compact(struct name *s, ka_moved_fn *moved, void *ctx)		\
{												\
	__ka_sparse_compact(__##name##_sparse(s), moved, ctx);					\
}												\
												\
static __ka_inline void name##_forget(struct name *s)						\
{												\
	ka_sparse_forget(__##name##_sparse(s));							\
}												\
												\
static __ka_inline void name##_clear(struct name *s)						\
{												\
	ka_sparse_destroy(__##name##_sparse(s), __##name##_hooks(), SIZE_MAX);			\
	name##_forget(s);									\
}												\
												\
static __ka_inline void name##_release(struct name *s)						\
{												\
	ka_sparse_destroy(__##name##_sparse(s), __##name##_hooks(), SIZE_MAX);			\
	ka_sparse_free(__##name##_sparse(s));							\
}												\
												\
static __ka_inline int										\
__##name##_copy_all(struct name *to, const struct name *from, gfp_t gfp)			\
{												\
	return ka_sparse_clone(__##name##_sparse(to), __##name##_sparse(from),			\
			       __##name##_copying_hooks(), gfp);				\
}												\
												\
__KA_WHOLE(name, storage)

#define KA_DEFINE_SPARSE_ARRAY(name, type, ...)				\
	KA_DEFINE_SPARSE_ARRAY_IN(name, type, KA_DEFAULT_HEAP, __VA_ARGS__)

/**
 * ka_sparse_array_for_each() - Loop in the order of indices. The body may remove any element.
 * @name: The sparse array's type.
 * @s: The sparse array. Elements added meanwhile may or may not be visited.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_sparse_array_for_each(name, s, it)				\
	__ka_loop(name, s, it, struct ka_bit_cursor)			\
		for (name##_elem_t *it; __##name##_step(it##_loop.c, &it##_loop.at, &it);)

#endif
