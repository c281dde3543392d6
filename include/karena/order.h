/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Algorithms over views: sorting, searching and binary heaps. One line defines
 * them for one comparison, which is inlined. docs/views.md describes each call.
 *
 * Not for: huge views in atomic context. Nothing here reschedules.
 */
#ifndef _KARENA_ORDER_H
#define _KARENA_ORDER_H

#include <karena/internal/sort.h>

/* Evaluate @call with @order in scope, and room for it to move elements. */
#define __ka_ordered(name, ctx, call) ({						\
	name##_elem_t __ka_tmp, __ka_tmp2;						\
	const struct ka_order order = {							\
		__##name##_less_elems, ctx, sizeof(__ka_tmp), &__ka_tmp, &__ka_tmp2	\
	};										\
											\
	call;										\
})

/**
 * KA_DEFINE_ORDER() - Define the algorithms for one way to order a view's elements.
 * @name: The prefix of the functions.
 * @view: A view type.
 * @less: bool less(const type \*a, const type \*b, void \*ctx): does a come before b?
 */
#define KA_DEFINE_ORDER(name, view, less)							\
typedef view##_elem_t name##_elem_t;								\
												\
static __ka_inline bool __##name##_less_elems(const void *a, const void *b, void *ctx)		\
{												\
	bool (*const fn)(const name##_elem_t *, const name##_elem_t *, void *) = less;		\
												\
	return fn(a, b, ctx);									\
}												\
												\
static __ka_inline void name##_sort(struct view v, void *ctx)					\
{												\
	__ka_ordered(name, ctx, ka_sort(order, v.data, v.len));					\
}												\
												\
__ka_allocator(__ka_inline, int, name##_stable_sort, (v, ctx, gfp),				\
	       struct view v, void *ctx, gfp_t gfp)						\
{												\
	return __ka_ordered(name, ctx,								\
			    ka_stable_sort(order, v.data, v.len, __alignof__(*v.data), gfp));	\
}												\
												\
static __ka_inline size_t name##_dedupe(struct view v, void *ctx)				\
{												\
	return __ka_ordered(name, ctx, ka_dedupe(order, v.data, v.len));			\
}												\
												\
static __ka_inline void name##_heapify(struct view v, void *ctx)				\
{												\
	__ka_ordered(name, ctx, ka_heapify(order, v.data, v.len));				\
}												\
												\
static __ka_inline void name##_heap_push(struct view v, void *ctx)				\
{												\
	__ka_ordered(name, ctx, ka_sift_up(order, v.data, v.len));				\
}												\
												\
static __ka_inline void name##_heap_pop(struct view v, void *ctx)				\
{												\
	__ka_ordered(name, ctx, ka_pop_least(order, v.data, v.len));				\
}												\
												\
static __ka_inline bool name##_is_sorted(struct view##_const v, void *ctx)			\
{												\
	return __ka_ordered(name, ctx, ka_is_sorted(order, v.data, v.len));			\
}												\
												\
static __ka_inline size_t name##_lower_bound(struct view##_const v, name##_elem_t key, void *ctx) \
{												\
	return __ka_ordered(name, ctx, ka_bound(order, v.data, v.len, &key, KA_LOWER_BOUND));	\
}												\
												\
static __ka_inline size_t name##_upper_bound(struct view##_const v, name##_elem_t key, void *ctx) \
{												\
	return __ka_ordered(name, ctx, ka_bound(order, v.data, v.len, &key, KA_UPPER_BOUND));	\
}												\
												\
static __ka_inline const name##_elem_t *							\
name##_search(struct view##_const v, name##_elem_t key, void *ctx)				\
{												\
	return __ka_ordered(name, ctx, ka_search(order, v.data, v.len, &key));			\
}												\
												\
struct view

#endif
