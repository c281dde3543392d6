/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Arrays: elements side by side, in storage that grows. All zeroes is an empty
 * array. The caller locks. docs/array.md describes each call.
 *
 * Not for: elements that are pointed to, or that hold a list_head, a lock or a
 * timer. Growth moves elements as bytes; the chunked array does not.
 */
#ifndef _KARENA_ARRAY_H
#define _KARENA_ARRAY_H

#include <karena/internal/array.h>

/**
 * KA_DEFINE_ARRAY_IN() - Define struct @name, an array, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The elements' type.
 * @storage: One from <karena/storage.h>.
 * @...: Optional hooks, as designated initialisers: .destroy(type \*),
 *	.copy(type \*to, const type \*from, gfp_t) and .equal(const type \*, const type \*).
 */
#define KA_DEFINE_ARRAY_IN(name, type, storage, ...)			\
	KA_DECLARE_ARRAY_IN(name, type, storage);			\
	KA_IMPLEMENT_ARRAY_IN(name, storage, __VA_ARGS__)

#define KA_DEFINE_ARRAY(name, type, ...)				\
	KA_DEFINE_ARRAY_IN(name, type, KA_DEFAULT_HEAP, __VA_ARGS__)
#define KA_DEFINE_INLINE_ARRAY(name, type, n, ...)			\
	KA_DEFINE_ARRAY_IN(name, type, KA_INLINE(n), __VA_ARGS__)
#define KA_DEFINE_FIXED_ARRAY(name, type, n, ...)			\
	KA_DEFINE_ARRAY_IN(name, type, KA_FIXED(n), __VA_ARGS__)

/**
 * KA_DECLARE_ARRAY_IN() - Define only the struct, for a type that holds an array of itself.
 * @name: The struct's tag.
 * @type: The elements' type. It may be incomplete, unless @storage is inline or fixed.
 * @storage: The same as for the KA_IMPLEMENT_ARRAY_IN() that follows @type.
 */
#define KA_DECLARE_ARRAY_IN(name, type, storage)			\
	typedef __typeof__(type) name##_elem_t;				\
	struct name {							\
		struct ka_array raw;					\
		__KA_CARRIER(storage)					\
		__KA_ROOM(storage, type, room, __ka_count storage)	\
	}

#define KA_DECLARE_ARRAY(name, type)	KA_DECLARE_ARRAY_IN(name, type, KA_DEFAULT_HEAP)
#define KA_IMPLEMENT_ARRAY(name, ...)	KA_IMPLEMENT_ARRAY_IN(name, KA_DEFAULT_HEAP, __VA_ARGS__)

/* The calls that the sorted map, which is an array too, has in the same form. */
#define __KA_ARRAY_BASICS(name, storage)							\
__KA_LAYOUT(__##name##_layout, storage, name##_elem_t, __ka_count storage);			\
												\
static __ka_hot struct ka_ref __##name##_ref(const struct name *v)				\
{												\
	return __KA_REF(storage, v, raw, __##name##_layout, room);				\
}												\
												\
static __ka_hot size_t name##_len(const struct name *v)						\
{												\
	return v->raw.len;									\
}												\
												\
static __ka_hot size_t name##_capacity(const struct name *v)					\
{												\
	return ka_array_capacity(__##name##_ref(v));						\
}												\
												\
static __ka_inline size_t name##_used_size(const struct name *v)				\
{												\
	return name##_len(v) * sizeof(name##_elem_t);						\
}												\
												\
static __ka_inline size_t name##_allocated_size(const struct name *v)				\
{												\
	return ka_array_allocated(__##name##_ref(v));						\
}												\
												\
static __ka_hot name##_elem_t *name##_data(const struct name *v)				\
{												\
	return ka_array_data(__##name##_ref(v));						\
}												\
												\
static __ka_hot name##_elem_t *name##_at(const struct name *v, size_t index)			\
{												\
	return ka_array_at(__##name##_ref(v), index, __func__);					\
}												\
												\
static __ka_hot int __must_check name##_reserve(struct name *v, size_t total, gfp_t gfp)	\
{												\
	return ka_array_reserve(__##name##_ref(v), total, gfp);					\
}												\
												\
static __ka_hot int __must_check name##_shrink(struct name *v, gfp_t gfp)			\
{												\
	return __ka_array_shrink(__##name##_ref(v), gfp);					\
}												\
												\
static __ka_inline void name##_forget(struct name *v)						\
{												\
	ka_array_set_len(__##name##_ref(v), 0);							\
}												\
												\
static __ka_inline void name##_clear(struct name *v)						\
{												\
	ka_array_truncate(__##name##_ref(v), __##name##_hooks(), 0);				\
}												\
												\
static __ka_inline void name##_release(struct name *v)						\
{												\
	ka_array_destroy(__##name##_ref(v), __##name##_hooks(), 0, v->raw.len);			\
	ka_array_free(__##name##_ref(v));							\
}												\
												\
static __ka_inline size_t name##_remove_if(struct name *v, name##_test_fn *test, void *ctx)	\
{												\
	struct __##name##_closure call = { test, ctx };						\
												\
	return ka_array_remove_if(__##name##_ref(v), __##name##_hooks(), __##name##_test, &call); \
}												\
												\
static __ka_inline int										\
__##name##_copy_all(struct name *to, const struct name *from, gfp_t gfp)			\
{												\
	return ka_array_clone(__##name##_ref(to), __##name##_ref(from),				\
			      __##name##_copying_hooks(), gfp);					\
}												\
												\
__KA_WHOLE(name, storage)

/**
 * KA_IMPLEMENT_ARRAY_IN() - Define the functions of an array that has been declared.
 * @name: As declared.
 * @storage: As declared.
 * @...: As for KA_DEFINE_ARRAY_IN().
 */
#define KA_IMPLEMENT_ARRAY_IN(name, storage, ...)						\
__KA_ELEMENT(name, __VA_ARGS__)									\
__KA_ARRAY_BASICS(name, storage);								\
												\
static __ka_hot size_t name##_slack(const struct name *v)					\
{												\
	return name##_capacity(v) - name##_len(v);						\
}												\
												\
static __ka_hot name##_elem_t *name##_get(const struct name *v, size_t index)			\
{												\
	return ka_array_get(__##name##_ref(v), index);						\
}												\
												\
static __ka_hot name##_elem_t *name##_last(const struct name *v)				\
{												\
	return name##_get(v, name##_len(v) - 1);						\
}												\
												\
static __ka_hot int __must_check name##_resize(struct name *v, size_t len, gfp_t gfp)		\
{												\
	return ka_array_resize(__##name##_ref(v), __##name##_hooks(), len, gfp);		\
}												\
												\
static __ka_inline void name##_truncate(struct name *v, size_t len)				\
{												\
	ka_array_truncate(__##name##_ref(v), __##name##_hooks(), len);				\
}												\
												\
static __ka_hot int __must_check name##_push(struct name *v, name##_elem_t elem, gfp_t gfp)	\
{												\
	const int err = ka_array_expand(__##name##_ref(v), 1, gfp);				\
												\
	if (!err)										\
		*(name##_elem_t *)ka_array_claim(__##name##_ref(v), 1) = elem;			\
	return err;										\
}												\
												\
static __ka_hot name##_elem_t *__must_check name##_emplace(struct name *v, gfp_t gfp)		\
{												\
	return ka_array_emplace(__##name##_ref(v), gfp);					\
}												\
												\
static __ka_hot bool name##_pop(struct name *v, name##_elem_t *out)				\
{												\
	return ka_array_pop(__##name##_ref(v), out);						\
}												\
												\
static __ka_hot int __must_check								\
name##_insert_range(struct name *v, size_t at, const name##_elem_t *elems, size_t n, gfp_t gfp)	\
{												\
	if (!ka_check_range(__func__, at, 0, name##_len(v)))					\
		return -ERANGE;									\
	return __ka_array_insert(__##name##_ref(v), at, elems, n, gfp);				\
}												\
												\
static __ka_hot int __must_check								\
name##_insert(struct name *v, size_t at, name##_elem_t elem, gfp_t gfp)				\
{												\
	return name##_insert_range(v, at, &elem, 1, gfp);					\
}												\
												\
static __ka_hot int __must_check								\
name##_append(struct name *v, const name##_elem_t *elems, size_t n, gfp_t gfp)			\
{												\
	return __ka_array_insert(__##name##_ref(v), name##_len(v), elems, n, gfp);		\
}												\
												\
static __ka_inline int name##_remove_range(struct name *v, size_t at, size_t n)			\
{												\
	return ka_array_remove(__##name##_ref(v), __##name##_hooks(), at, n, __func__);		\
}												\
												\
static __ka_inline int name##_remove(struct name *v, size_t at)					\
{												\
	return ka_array_remove(__##name##_ref(v), __##name##_hooks(), at, 1, __func__);		\
}												\
												\
static __ka_inline int name##_swap_remove(struct name *v, size_t at)				\
{												\
	return ka_array_swap_remove(__##name##_ref(v), __##name##_hooks(), at, __func__);	\
}												\
												\
static __ka_inline int name##_find(const struct name *v, name##_elem_t elem)			\
{												\
	return ka_array_find(__##name##_ref(v), __##name##_comparing_hooks(), &elem);		\
}												\
												\
static __ka_inline int name##_find_last(const struct name *v, name##_elem_t elem)		\
{												\
	return ka_array_find_last(__##name##_ref(v), __##name##_comparing_hooks(), &elem);	\
}												\
												\
static __ka_hot name##_elem_t									\
name##_get_or(const struct name *v, size_t index, name##_elem_t fallback)			\
{												\
	return index < name##_len(v) ? name##_data(v)[index] : fallback;			\
}												\
												\
static __ka_inline int name##_find_if(const struct name *v, name##_test_fn *test, void *ctx)	\
{												\
	struct __##name##_closure call = { test, ctx };						\
												\
	return ka_array_find_if(__##name##_ref(v), __##name##_test, &call);			\
}												\
												\
static __ka_inline bool name##_contains(const struct name *v, name##_elem_t elem)		\
{												\
	return name##_find(v, elem) >= 0;							\
}												\
												\
static __ka_hot int __must_check								\
name##_push_unique(struct name *v, name##_elem_t elem, gfp_t gfp)				\
{												\
	return name##_contains(v, elem) ? -EEXIST : name##_push(v, elem, gfp);			\
}												\
												\
static __ka_inline bool name##_equal(const struct name *a, const struct name *b)		\
{												\
	return ka_array_equal(__##name##_ref(a), __##name##_ref(b), __##name##_comparing_hooks()); \
}												\
												\
static __ka_inline size_t __must_check								\
name##_adopt(struct name *v, struct name *spare, size_t extra)					\
{												\
	return __ka_array_adopt(__##name##_ref(v), __##name##_ref(spare), extra);		\
}												\
												\
static __ka_hot name##_elem_t *__must_check							\
name##_detach(struct name *v, size_t *len, gfp_t gfp)						\
{												\
	return __ka_array_detach(__##name##_ref(v), len, gfp);					\
}												\
												\
struct name

/**
 * ka_array_on_stack() - Declare an empty inline or fixed array, without zeroing its room.
 * @name: The array's type.
 * @var: The variable's name.
 *
 * This is what ``struct name var = {};`` does, but faster where the room is large.
 * It ends in a statement.
 */
#define ka_array_on_stack(name, var)					\
	struct name var __ka_uninitialized;				\
	__builtin_memset(&(var), 0, offsetof(struct name, room))

/**
 * ka_array_printf() - Append formatted text, without its NUL, to an array of bytes.
 * @name: The array's type.
 * @v: The array. It needs room for the NUL all the same.
 * @gfp: For growth.
 * @...: As for printf(). They may point into @v.
 *
 * Context: Any.
 * Return: 0 or a negative errno.
 */
#define ka_array_printf(name, v, gfp, ...)							\
	__ka_array_printf(({									\
		static_assert(sizeof(name##_elem_t) == 1, #name " is not an array of bytes");	\
		__##name##_ref(v);								\
	}), gfp, __VA_ARGS__)

/**
 * ka_array_for_each() - Loop over an array that does not change length meanwhile.
 * @name: The array's type.
 * @v: The array.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_array_for_each(name, v, it)							\
	__ka_loop(name, v, it, size_t)							\
		for (name##_elem_t *it = (it##_loop.at = name##_len(it##_loop.c),	\
					  name##_data(it##_loop.c));			\
		     it##_loop.at; it##_loop.at--, it++)

/**
 * ka_array_for_each_reverse() - Loop from the last element. The body may remove @it.
 * @name: The array's type.
 * @v: The array.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_array_for_each_reverse(name, v, it)							\
	__ka_loop(name, v, it, size_t)								\
		for (name##_elem_t *it = (it##_loop.at = name##_len(it##_loop.c), NULL);	\
		     (it = ka_array_get(__##name##_ref(it##_loop.c), --it##_loop.at));)

/**
 * ka_array_for_each_safe() - Loop with a body that may remove @it, or else append.
 * @name: The array's type.
 * @v: The array.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_array_for_each_safe(name, v, it)				\
	__ka_loop(name, v, it, struct ka_cursor)			\
		for (name##_elem_t *it;					\
		     (it = ka_array_step(__##name##_ref(it##_loop.c), &it##_loop.at));)

/**
 * ka_array_index() - The index of an element.
 * @name: The array's type.
 * @v: The array.
 * @it: A pointer to one of its elements.
 *
 * Return: The index.
 */
#define ka_array_index(name, v, it)	((size_t)((it) - name##_data(v)))

#endif
