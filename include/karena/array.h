/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Arrays: elements side by side, in storage that grows. All zeroes is an empty
 * array. The caller locks. docs/array.md is the guide.
 *
 * Not for: elements that are pointed to, or that hold a list_head, a lock or a
 * timer. Growth moves elements as bytes; the chunked array does not.
 */
#ifndef _KARENA_ARRAY_H
#define _KARENA_ARRAY_H

#include <karena/internal/array.h>
#include <karena/internal/define.h>
#include <karena/keys.h>

/**
 * KA_DEFINE_ARRAY_IN() - Define struct @name, an array, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The elements' type.
 * @storage: One from <karena/storage.h>.
 * @...: Optional hooks, as designated initialisers: .destroy(type \*),
 *	.copy(type \*to, const type \*from, gfp_t) and .equal(const type \*, const type \*);
 *	or KA_ADDRESS_KEYS in place of .equal.
 */
#define KA_DEFINE_ARRAY_IN(name, type, storage, ...)			\
	KA_DECLARE_ARRAY_IN(name, type, storage);			\
	__KA_ARRAY(name, storage, __VA_ARGS__)

/* KA_DEFINE_ARRAY_IN() with KA_DEFAULT_HEAP. */
#define KA_DEFINE_ARRAY(name, type, ...)				\
	KA_DEFINE_ARRAY_IN(name, type, KA_DEFAULT_HEAP, __VA_ARGS__)

/* KA_DEFINE_ARRAY_IN() with KA_INLINE(n). */
#define KA_DEFINE_INLINE_ARRAY(name, type, n, ...)			\
	KA_DEFINE_ARRAY_IN(name, type, KA_INLINE(n), __VA_ARGS__)

/* KA_DEFINE_ARRAY_IN() with KA_FIXED(n). */
#define KA_DEFINE_FIXED_ARRAY(name, type, n, ...)			\
	KA_DEFINE_ARRAY_IN(name, type, KA_FIXED(n), __VA_ARGS__)

/**
 * KA_DECLARE_ARRAY_IN() - Define only the struct, for a type that holds an array of itself.
 * @name: The struct's tag.
 * @type: The elements' type. It may be incomplete, unless @storage is inline or fixed.
 * @storage: The same as for the KA_IMPLEMENT_ARRAY_IN() that follows @type.
 */
#define KA_DECLARE_ARRAY_IN(name, type, storage)			\
	__KA_CHECK(name, storage)					\
	typedef __typeof__(type) name##_elem_t;				\
	typedef __ka_storage_type(storage) __##name##_storage;		\
	__KA_STRUCT(name, storage, struct ka_array,			\
		    __KA_INLINE(storage, type, inline_elems, __ka_count(storage)))

/* The _IN form with KA_DEFAULT_HEAP. */
#define KA_DECLARE_ARRAY(name, type)	KA_DECLARE_ARRAY_IN(name, type, KA_DEFAULT_HEAP)
#define KA_IMPLEMENT_ARRAY(name, ...)	KA_IMPLEMENT_ARRAY_IN(name, KA_DEFAULT_HEAP, __VA_ARGS__)

#define __KA_ARRAY_FIELDS(name, storage)							\
	.elems = __KA_LAYOUT(name, storage, name##_elem_t, inline_elems, __ka_count(storage),	\
			     KA_SANITIZED)

/* The calls that the sorted map, which is an array too, has in the same form. */
#define __KA_ARRAY_CALLS(name, storage)								\
__KA_COMMON_CALLS(name, storage, ka_array)							\
__KA_HOT(name##_elem_t *, name##_data, (const struct name *v), ka_array_data(__ka_ref(name, v))) \
__KA_HOT(name##_elem_t *, name##_at, (const struct name *v, size_t index),			\
	 ka_array_at(__ka_ref(name, v), index, __func__))					\
__KA_COLD(int, name##_remove_range, (struct name *v, size_t at, size_t n),			\
	  ka_array_remove(__ka_ref(name, v), at, n, __func__))					\
__KA_COLD(size_t, name##_remove_if, (struct name *v, name##_test_fn *test, void *ctx),		\
	  ka_array_remove_if(__ka_ref(name, v), __ka_test(name, test, ctx)))

#define __ka_can_compare(name, given)					\
	((given) & KA_HAS_EQUAL || __ka_is_plain(name##_elem_t, given))

/* __ka_ref(), for a call that compares elements. */
#define __ka_comparing_ref(name, v)								\
	(__ka_require_if_used(name, __ka_can_compare, name##_needs_equal,			\
			      "comparing elements of " #name " needs an .equal hook, "		\
			      "or KA_ADDRESS_KEYS for pointers"), __ka_ref(name, v))

/**
 * KA_IMPLEMENT_ARRAY_IN() - Define the functions of an array that has been declared.
 * @name: As declared.
 * @storage: As declared.
 * @...: As for KA_DEFINE_ARRAY_IN().
 */
#define KA_IMPLEMENT_ARRAY_IN(name, storage, ...)			\
	__KA_CHECK(name, storage)					\
	static_assert(__ka_same_type(__##name##_storage, __ka_storage_type(storage)) || \
		      __ka_if_storage(storage, 0, 1),			\
		      #name ": write the same storage as in KA_DECLARE_ARRAY_IN()"); \
	__KA_ARRAY(name, storage, __VA_ARGS__)

#define __KA_ARRAY(name, storage, ...)								\
__KA_ELEMENT(name, __VA_ARGS__)									\
__KA_TYPE(name, storage, KA_ARRAY, __KA_ARRAY_FIELDS(name, storage),				\
	  __KA_ELEMENT_FIELDS(name))								\
__KA_ARRAY_CALLS(name, storage)									\
__KA_HOT(size_t, name##_slack, (const struct name *v), name##_capacity(v) - name##_len(v))	\
__KA_HOT(name##_elem_t *, name##_get, (const struct name *v, size_t index),			\
	 (void *)ka_array_get_or(__ka_ref(name, v), index, NULL))				\
__KA_HOT(__ka_decayed(__##name##_elem_param), name##_get_or,					\
	 (const struct name *v, size_t index, __##name##_elem_param fallback),			\
	 *(__##name##_elem_param *)ka_array_get_or(__ka_ref(name, v), index,			\
						   __ka_elem(name, fallback)))			\
__KA_HOT(name##_elem_t *, name##_last, (const struct name *v), name##_get(v, name##_len(v) - 1)) \
__KA_HOT(int __must_check, name##_resize, (struct name *v, size_t len, gfp_t gfp),		\
	 ka_array_resize(__ka_ref(name, v), len, gfp))						\
__KA_COLD(void, name##_truncate, (struct name *v, size_t len),					\
	  (void)ka_array_truncate(__ka_ref(name, v), len))					\
__KA_HOT(int __must_check, name##_push, (struct name *v, __##name##_elem_param elem, gfp_t gfp), \
	 ka_array_push(__ka_ref(name, v), __ka_new_elem(name, elem), gfp))			\
__KA_HOT(int __must_check, name##_push_unique,							\
	 (struct name *v, __##name##_elem_param elem, gfp_t gfp),				\
	 ka_array_push_unique(__ka_comparing_ref(name, v), __ka_new_elem(name, elem), gfp))	\
__KA_HOT(name##_elem_t *__must_check, name##_emplace, (struct name *v, gfp_t gfp),		\
	 ka_array_emplace(__ka_ref(name, v), gfp))						\
__KA_ALLOCATES(int, name##_insert,								\
	       (struct name *v, size_t at, __##name##_elem_param elem, gfp_t gfp),		\
	       ka_array_insert(__ka_ref(name, v), at, __ka_elem(name, elem), 1, gfp, __func__))	\
__KA_ALLOCATES(int, name##_insert_range,							\
	       (struct name *v, size_t at, const name##_elem_t *elems, size_t n, gfp_t gfp),	\
	       ka_array_insert(__ka_ref(name, v), at, elems, n, gfp, __func__))			\
__KA_ALLOCATES(int, name##_append,								\
	       (struct name *v, const name##_elem_t *elems, size_t n, gfp_t gfp),		\
	       __ka_array_insert(__ka_ref(name, v), name##_len(v), elems, n, gfp))		\
__KA_HOT(bool, name##_pop, (struct name *v, name##_elem_t *out),				\
	 ka_array_pop(__ka_ref(name, v), out))							\
__KA_COLD(int, name##_remove, (struct name *v, size_t at),					\
	  ka_array_remove(__ka_ref(name, v), at, 1, __func__))					\
__KA_COLD(int, name##_swap_remove, (struct name *v, size_t at),					\
	  ka_array_swap_remove(__ka_ref(name, v), at, __func__))				\
__KA_HOT(int, name##_find, (const struct name *v, __##name##_elem_param elem),			\
	 ka_array_find(__ka_comparing_ref(name, v), __ka_elem(name, elem)))			\
__KA_HOT(int, name##_find_last, (const struct name *v, __##name##_elem_param elem),		\
	 ka_array_find_last(__ka_comparing_ref(name, v), __ka_elem(name, elem)))		\
__KA_HOT(bool, name##_contains, (const struct name *v, __##name##_elem_param elem),		\
	 ka_array_find(__ka_comparing_ref(name, v), __ka_elem(name, elem)) >= 0)		\
__KA_COLD(int, name##_find_if, (const struct name *v, name##_test_fn *test, void *ctx),		\
	  ka_array_find_if(__ka_ref(name, v), __ka_test(name, test, ctx)))			\
__KA_COLD(bool, name##_equal, (const struct name *a, const struct name *b),			\
	  ka_array_equal(__ka_comparing_ref(name, a), __ka_ref(name, b)))			\
__KA_COLD(size_t __must_check, name##_adopt, (struct name *v, struct name *donor, size_t extra), \
	  __ka_array_adopt(__ka_ref(name, v), __ka_ref(name, donor), extra))			\
__KA_ALLOCATES(name##_elem_t *, name##_detach, (struct name *v, size_t *len, gfp_t gfp),	\
	       __ka_array_detach(__ka_ref(name, v), len, gfp))					\
struct name

/*
 * Functions of: array
 * A call that compares elements needs an .equal hook, unless they are integers, arrays of u8 or
 * pointers. Pointers to characters need .equal or KA_ADDRESS_KEYS.
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * size_t name_slack(const struct name *v)
 *	Find how many more elements fit without an allocation.
 *	Return: The capacity less the length.
 *
 * name_elem_t name_get_or(const struct name *v, size_t index, name_elem_t fallback)
 *	Read an element by value.
 *	Return: The element, or @fallback if @index is out of range.
 *
 * int name_push_unique(struct name *v, name_elem_t elem, gfp_t gfp)
 *	Append @elem, unless an equal element is there.
 *	Return: 0, -EEXIST or a growth error.
 *
 * int name_insert(struct name *v, size_t at, name_elem_t elem, gfp_t gfp)
 *	Insert @elem before index @at, which may be the length.
 *	Return: 0, a growth error or -ERANGE.
 *
 * int name_insert_range(struct name *v, size_t at, const name_elem_t *elems, size_t n, gfp_t gfp)
 *	Insert @n elements before index @at, and take ownership of them. If they are in @v
 *	itself, they are copied through the copy hook.
 *	Return: 0, a growth error or -ERANGE. With its own elements, also a copy hook's error,
 *	or -EINVAL if it has a destroy hook and no copy hook.
 *
 * int name_append(struct name *v, const name_elem_t *elems, size_t n, gfp_t gfp)
 *	Insert @n elements at the end.
 *	Return: As name_insert_range().
 *
 * void name_truncate(struct name *v, size_t len)
 *	Destroy the elements from index @len on, if there are any. The memory is kept.
 *
 * int name_remove(struct name *v, size_t at)
 *	Destroy the element at @at, and move the later ones down.
 *	Return: 0, -ERANGE or -EBUSY.
 *
 * int name_swap_remove(struct name *v, size_t at)
 *	Destroy the element at @at, and move the last into its place.
 *	Return: 0, -ERANGE or -EBUSY.
 *
 * int name_find(const struct name *v, name_elem_t elem)
 *	Find the first element that equals @elem.
 *	Return: Its index, or -ENOENT.
 *
 * int name_find_last(const struct name *v, name_elem_t elem)
 *	Find the last element that equals @elem.
 *	Return: Its index, or -ENOENT.
 *
 * int name_find_if(const struct name *v, name_test_fn *test, void *ctx)
 *	Find the first element for which test(&element, ctx) is true.
 *	Return: Its index, or -ENOENT.
 *
 * bool name_contains(const struct name *v, name_elem_t elem)
 *	Search for @elem.
 *	Return: Whether an element equals it.
 *
 * bool name_equal(const struct name *a, const struct name *b)
 *	Compare two arrays.
 *	Return: Whether they have equal elements in the same order.
 *
 * size_t name_adopt(struct name *v, struct name *donor, size_t extra)
 *	Ensure capacity for @extra more elements, by exchanging buffers with @donor if
 *	necessary. It never allocates or frees. @donor must be empty, and have the same heap or
 *	the same lifetime in the same arena.
 *	Return: 0 if @v has the capacity; or else how much to reserve in @donor before trying
 *	again; or SIZE_MAX after a report of misuse.
 *
 * name_elem_t *name_detach(struct name *v, size_t *len, gfp_t gfp)
 *	Give the buffer and its elements to the caller, store their number in @len, and leave @v
 *	empty. Inline elements are first copied to a new buffer. Free one from a heap with
 *	ka_free().
 *	Return: The buffer, or ZERO_SIZE_PTR if there is none. NULL for fixed storage, if the
 *	copy fails, or in a callback.
 */

/*
 * Functions of: array, chunked array
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * int name_push(struct name *c, name_elem_t elem, gfp_t gfp)
 *	Append @elem, and take ownership of it.
 *	Return: 0 or a growth error.
 *
 * bool name_pop(struct name *c, name_elem_t *out)
 *	Move the last element to @out. No hook runs.
 *	Return: False if there is none.
 *
 * name_elem_t *name_last(const struct name *c)
 *	Find the last element.
 *	Return: A pointer to it, or NULL if there is none.
 *
 * int name_resize(struct name *c, size_t len, gfp_t gfp)
 *	Set the length, by appending zeroed elements or destroying the last ones. A chunked
 *	array frees the chunks that this empties, unless they were reserved.
 *	Return: 0 or a growth error.
 */

/*
 * Functions of: array, sparse array, chunked array
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * name_elem_t *name_get(const struct name *c, size_t index)
 *	Find the element at an index that may have none.
 *	Return: A pointer to it, or NULL.
 *
 * name_elem_t *name_emplace(struct name *c, gfp_t gfp)
 *	Add a zeroed element: at the end, or in a hole if a sparse array has one.
 *	Return: A pointer to it, or NULL after a growth error.
 */

/*
 * Functions of: array, sparse array, chunked array, map, set, sorted map
 * Context: Any.
 *
 * name_elem_t *name_at(const struct name *c, size_t index)
 *	Find the element at an index that must have one.
 *	Return: A pointer to it; or NULL, with a report of misuse.
 */

/*
 * Functions of: array, sparse array, map, set, sorted map
 * Context: Any.
 *
 * size_t name_remove_if(struct name *c, name_test_fn *test, void *ctx)
 *	Destroy each element for which test(&element, ctx) is true. The others keep their order.
 *	Return: How many were removed.
 */

/*
 * Functions of: array, sorted map
 * Context: Any.
 *
 * name_elem_t *name_data(const struct name *c)
 *	Find the elements, which are contiguous.
 *	Return: A pointer to the first. It may be NULL if there are none.
 *
 * int name_remove_range(struct name *c, size_t at, size_t n)
 *	Destroy the @n elements from index @at, and move the later ones down.
 *	Return: 0, -ERANGE or -EBUSY.
 */

/**
 * ka_array_on_stack() - Declare an empty inline or fixed array, without zeroing its elements.
 * @name: The array's type.
 * @var: The variable's name.
 *
 * This is what ``struct name var = {};`` does, but faster where the inline storage is large.
 * It ends in a statement.
 */
#define ka_array_on_stack(name, var)					\
	__ka_reject_struct(name) struct name var __ka_uninitialized;	\
	__builtin_memset(&(var), 0, offsetof(struct name, inline_elems))

/**
 * ka_array_printf() - Append formatted text, without its NUL, to an array of bytes.
 * @name: The array's type.
 * @v: The array. It needs capacity for the NUL all the same.
 * @gfp: For growth.
 * @...: As for printf(). They may point into @v.
 *
 * Context: Any.
 * Return: 0 or a negative errno.
 */
#define ka_array_printf(name, v, gfp, ...)							\
	__ka_array_printf(({									\
		static_assert(sizeof(name##_elem_t) == 1, #name " is not an array of bytes");	\
		__ka_ref(name, v);								\
	}), gfp, __VA_ARGS__)

/**
 * ka_array_for_each() - Loop over an array. The body may not add or remove elements.
 * @name: The array's type.
 * @v: The array.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_array_for_each(name, v, it)					\
	__ka_for_each(name, KA_ARRAYS, v, it, ka_array_start, ka_array_step)

/**
 * ka_array_for_each_reverse() - Loop from the last element. The body may remove @it.
 * @name: The array's type.
 * @v: The array.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_array_for_each_reverse(name, v, it)				\
	__ka_for_each(name, KA_ARRAYS, v, it, ka_array_start_reverse, ka_array_step_reverse)

/**
 * ka_array_for_each_safe() - Loop with a body that may remove @it, and may append.
 * @name: The array's type.
 * @v: The array.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_array_for_each_safe(name, v, it)				\
	__ka_for_each(name, KA_ARRAYS, v, it, ka_loop_start, ka_array_step_safe)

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
