/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Views: a pointer and a length, over elements that someone else owns. They are
 * passed by value. The static array is here too. docs/views.md is the guide.
 *
 * Not for: keeping across anything that moves the elements.
 */
#ifndef _KARENA_VIEW_H
#define _KARENA_VIEW_H

#include <karena/internal/define.h>

static __always_inline void ka_reverse(void *data, size_t len, size_t size, void *tmp)
{
	for (size_t i = 0; i < len / 2; i++) {
		char *a = (char *)data + i * size, *b = (char *)data + (len - 1 - i) * size;

		__builtin_memcpy(tmp, a, size);
		__builtin_memcpy(a, b, size);
		__builtin_memcpy(b, tmp, size);
	}
}

static __always_inline void *ka_view_get(const void *data, size_t len, size_t size, size_t index)
{
	return index < len ? (char *)data + index * size : NULL;
}

static __always_inline void *ka_view_at(const void *data, size_t len, size_t size, size_t index,
					const char *call)
{
	return ka_check_range(call, index, 1, len) ? (char *)data + index * size : NULL;
}

/* Returns the start of the slice, and makes *@len its length. */
static __always_inline void *ka_view_slice(const void *data, size_t *len, size_t size, size_t at,
					   size_t n, const char *call)
{
	const bool fits = ka_check_range(call, at, n, *len);

	*len = fits ? n : 0;
	return !fits ? NULL : at ? (char *)data + at * size : (void *)data;
}

/* Macros that take a view use the typedef, so that the error for any other name explains itself. */
#define __KA_VIEW(name)										\
typedef name##_elem_t name##_must_come_from_KA_DEFINE_VIEW;					\
struct name { name##_elem_t *data; size_t len; };						\
__KA_HOT(struct name, name##_of, (name##_elem_t *data, size_t len), ((struct name){ data, len })) \
__KA_HOT(name##_elem_t *, name##_get, (struct name v, size_t index),				\
	 ka_view_get(v.data, v.len, sizeof(*v.data), index))					\
__KA_HOT(name##_elem_t *, name##_at, (struct name v, size_t index),				\
	 ka_view_at(v.data, v.len, sizeof(*v.data), index, __func__))				\
__KA_HOT(struct name, name##_slice, (struct name v, size_t at, size_t n),			\
	 (v.data = ka_view_slice(v.data, &v.len, sizeof(*v.data), at, n, __func__), v))

/**
 * KA_DEFINE_VIEW() - Define struct @name and struct name_const, and their functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The elements' type.
 */
#define KA_DEFINE_VIEW(name, type)								\
typedef __typeof__(type) name##_elem_t;								\
typedef const name##_elem_t name##_const_elem_t;						\
__KA_VIEW(name)											\
__KA_VIEW(name##_const)										\
__KA_HOT(struct name##_const, name##_as_const, (struct name v), name##_const_of(v.data, v.len))	\
__KA_WITH(name##_elem_t tmp, void, name##_reverse, (struct name v),				\
	  ka_reverse(v.data, v.len, sizeof(tmp), &tmp))						\
struct name

/*
 * Functions of: view
 * A view is passed by value. struct name_const has the same members as struct name, .data and
 * .len, but its elements are const.
 * Context: Any.
 *
 * struct name name_of(name_elem_t *data, size_t len)
 *	Make a view of @len elements.
 *	Return: The view.
 *
 * name_elem_t *name_get(struct name v, size_t index)
 *	Find the element at an index that may be out of range.
 *	Return: A pointer to it, or NULL.
 *
 * name_elem_t *name_at(struct name v, size_t index)
 *	Find the element at an index that must be in range.
 *	Return: A pointer to it; or NULL, with a report of misuse.
 *
 * struct name name_slice(struct name v, size_t at, size_t n)
 *	Make a view of the @n elements from index @at.
 *	Return: The view; or for a bad range an empty one, with a report of misuse.
 *
 * void name_reverse(struct name v)
 *	Reverse the elements in place.
 *
 * struct name_const name_as_const(struct name v)
 *	Convert a view.
 *	Return: A const view of the same elements.
 *
 * struct name_const name_const_of(const name_elem_t *data, size_t len)
 *	Make a const view of @len elements.
 *	Return: The view.
 *
 * const name_elem_t *name_const_get(struct name_const v, size_t index)
 *	Find an element of a const view.
 *	Return: As name_get().
 *
 * const name_elem_t *name_const_at(struct name_const v, size_t index)
 *	Find an element of a const view.
 *	Return: As name_at().
 *
 * struct name_const name_const_slice(struct name_const v, size_t at, size_t n)
 *	Make a view of part of a const view.
 *	Return: As name_slice().
 */

/**
 * ka_view_of() - A view of all of an array, a static array or a sorted map.
 * @view: The view's type.
 * @name: The container's type.
 * @container: The container.
 *
 * Return: A struct @view.
 */
#define ka_view_of(view, name, container) ({				\
	__ka_reject_struct(name) const struct name *__ka_viewed = (container); \
									\
	view##_of(name##_data(__ka_viewed), name##_len(__ka_viewed));	\
})

/**
 * ka_view_of_c_array() - A view of all of a C array.
 * @view: The view's type.
 * @array: The array. A pointer does not compile.
 *
 * Return: A struct @view.
 */
#define ka_view_of_c_array(view, array) ({							\
	static_assert(!__builtin_types_compatible_p(__typeof__(array), __typeof__(&(array)[0])), \
		      #array " is a pointer, not an array");					\
	view##_of(array, sizeof(array) / sizeof((array)[0]));					\
})

/**
 * ka_view_for_each() - Loop over a view.
 * @view: The view itself.
 * @it: Declared here, as a pointer to each element in turn.
 */
#define ka_view_for_each(view, it)								\
	for (struct { __typeof__(view) of; size_t at; bool done; } it##_loop = { .of = (view) }; \
	     !it##_loop.done; it##_loop.done = true)						\
		for (__typeof__(it##_loop.of.data) it = it##_loop.of.data;			\
		     it##_loop.at < it##_loop.of.len; it##_loop.at++, it++)

/**
 * KA_DEFINE_STATIC_ARRAY() - Define struct @name, which always has @n elements, in .items.
 * @name: The struct's tag, and the prefix of its functions.
 * @view: A view type, which gives the elements' type.
 * @n: How many.
 */
#define KA_DEFINE_STATIC_ARRAY(name, view, n)							\
typedef view##_must_come_from_KA_DEFINE_VIEW name##_elem_t;					\
struct name { name##_elem_t items[n]; };							\
__KA_HOT(size_t, name##_len, (const struct name *a), sizeof(a->items) / sizeof(*a->items))	\
__KA_HOT(name##_elem_t *, name##_data, (const struct name *a), (name##_elem_t *)a->items)	\
__KA_HOT(struct view, name##_view, (struct name *a), view##_of(a->items, n))			\
__KA_HOT(name##_elem_t *, name##_get, (const struct name *a, size_t index),			\
	 ka_view_get(a->items, n, sizeof(*a->items), index))					\
__KA_HOT(name##_elem_t *, name##_at, (const struct name *a, size_t index),			\
	 ka_view_at(a->items, n, sizeof(*a->items), index, __func__))				\
struct name

/*
 * Functions of: static array
 * Context: Any.
 *
 * size_t name_len(const struct name *a)
 *	Count the elements.
 *	Return: The n of its definition.
 *
 * name_elem_t *name_data(const struct name *a)
 *	Find the elements.
 *	Return: A pointer to the first.
 *
 * struct view name_view(struct name *a)
 *	Make a view of all the elements.
 *	Return: The view.
 *
 * name_elem_t *name_get(const struct name *a, size_t index)
 *	Find the element at an index that may be out of range.
 *	Return: A pointer to it, or NULL.
 *
 * name_elem_t *name_at(const struct name *a, size_t index)
 *	Find the element at an index that must be in range.
 *	Return: A pointer to it; or NULL, with a report of misuse.
 */

#endif
