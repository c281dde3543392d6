/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Views: a pointer and a length, over elements that someone else owns. They are
 * passed by value. The static array is here too. docs/views.md describes each call.
 *
 * Not for: keeping across anything that moves the elements.
 */
#ifndef _KARENA_VIEW_H
#define _KARENA_VIEW_H

#include <karena/internal/element.h>
#include <karena/misuse.h>

static __always_inline void ka_reverse(void *data, size_t len, size_t size, void *tmp)
{
	for (size_t i = 0; i < len / 2; i++) {
		char *a = (char *)data + i * size, *b = (char *)data + (len - 1 - i) * size;

		__builtin_memcpy(tmp, a, size);
		__builtin_memcpy(a, b, size);
		__builtin_memcpy(b, tmp, size);
	}
}

#define __KA_VIEW(name)									\
struct name {										\
	name##_elem_t *data;								\
	size_t len;									\
};											\
											\
static __ka_hot struct name name##_of(name##_elem_t *data, size_t len)			\
{											\
	return (struct name){ data, len };						\
}											\
											\
static __ka_hot name##_elem_t *name##_get(struct name view, size_t index)		\
{											\
	return index < view.len ? view.data + index : NULL;				\
}											\
											\
static __ka_hot name##_elem_t *name##_at(struct name view, size_t index)		\
{											\
	return ka_check_range(__func__, index, 1, view.len) ? view.data + index : NULL;	\
}											\
											\
static __ka_hot struct name name##_slice(struct name view, size_t at, size_t n)		\
{											\
	if (!ka_check_range(__func__, at, n, view.len))					\
		return (struct name){};							\
	return name##_of(at ? view.data + at : view.data, n);				\
}											\
											\
struct name

/**
 * KA_DEFINE_VIEW() - Define struct @name and struct name_const, and their functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The elements' type.
 */
#define KA_DEFINE_VIEW(name, type)					\
typedef __typeof__(type) name##_elem_t;					\
typedef const name##_elem_t name##_const_elem_t;			\
__KA_VIEW(name);							\
__KA_VIEW(name##_const);						\
									\
static __ka_hot struct name##_const name##_as_const(struct name view)	\
{									\
	return name##_const_of(view.data, view.len);			\
}									\
									\
static __ka_inline void name##_reverse(struct name view)		\
{									\
	name##_elem_t tmp;						\
									\
	ka_reverse(view.data, view.len, sizeof(tmp), &tmp);		\
}									\
									\
struct name

/**
 * ka_view_of() - A view of all of an array, a static array or a sorted map.
 * @view: The view's type.
 * @name: The container's type.
 * @container: The container.
 *
 * Return: A struct @view.
 */
#define ka_view_of(view, name, container) ({				\
	const struct name *__ka_viewed = (container);			\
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
typedef view##_elem_t name##_elem_t;								\
												\
struct name {											\
	name##_elem_t items[n];									\
};												\
												\
static __ka_hot size_t name##_len(const struct name *array)					\
{												\
	return sizeof(array->items) / sizeof(*array->items);					\
}												\
												\
static __ka_hot name##_elem_t *name##_data(const struct name *array)				\
{												\
	return (name##_elem_t *)array->items;							\
}												\
												\
static __ka_hot struct view name##_view(struct name *array)					\
{												\
	return view##_of(array->items, n);							\
}												\
												\
static __ka_hot name##_elem_t *name##_get(const struct name *array, size_t index)		\
{												\
	return index < (n) ? name##_data(array) + index : NULL;					\
}												\
												\
static __ka_hot name##_elem_t *name##_at(const struct name *array, size_t index)		\
{												\
	return ka_check_range(__func__, index, 1, n) ? name##_data(array) + index : NULL;	\
}												\
												\
struct name

#endif
