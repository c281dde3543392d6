/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Algorithms over views: sorting, searching and binary heaps. One line defines
 * them for one comparison, which is inlined. docs/views.md is the guide.
 *
 * Not for: huge views in atomic context. Nothing here reschedules.
 */
#ifndef _KARENA_ORDER_H
#define _KARENA_ORDER_H

#include <karena/internal/sort.h>

/* name_@call(), which passes the view to @fn, with temporary elements for moving them. */
#define __KA_REORDER(name, view, type, call, fn)						\
__KA_WITH(name##_elem_t tmp[KA_SORT_TMPS(sizeof(name##_elem_t))],				\
	  type, name##_##call, (struct view v, void *ctx),					\
	  fn(__ka_order(name, ctx, tmp), v.data, v.len))

/**
 * KA_DEFINE_ORDER() - Define the algorithms for one way to order a view's elements.
 * @name: The prefix of the functions.
 * @view: A view type.
 * @less: bool less(const type \*a, const type \*b, void \*ctx): does a come before b?
 */
#define KA_DEFINE_ORDER(name, view, less)							\
typedef view##_must_come_from_KA_DEFINE_VIEW name##_elem_t;					\
typedef __typeof__(__ka_param(name##_elem_t)) __##name##_param;					\
typedef bool __##name##_less_fn(const name##_elem_t *a, const name##_elem_t *b, void *ctx);	\
__KA_COLD(bool, __##name##_less, (const void *a, const void *b, void *ctx),			\
	  ((__##name##_less_fn *) { less })(a, b, ctx))						\
__KA_REORDER(name, view, void, sort, ka_sort)							\
__KA_REORDER(name, view, size_t, dedupe, ka_dedupe)						\
__KA_REORDER(name, view, void, heapify, ka_heapify)						\
__KA_REORDER(name, view, void, heap_push, ka_sift_up)						\
__KA_REORDER(name, view, void, heap_pop, ka_pop_least)						\
__KA_MERGE_SORT(name)										\
__KA_HOT(int __must_check, name##_stable_sort, (struct view v, void *ctx, gfp_t gfp),		\
	 ka_stable_sort(__##name##_merge_sort, v.data, v.len, sizeof(name##_elem_t),		\
			__alignof__(name##_elem_t), ctx, gfp))					\
__KA_COLD(bool, name##_is_sorted, (struct view##_const v, void *ctx),				\
	  ka_is_sorted(__ka_order(name, ctx, NULL), v.data, v.len))				\
__KA_COLD(size_t, name##_lower_bound,								\
	  (struct view##_const v, __##name##_param key, void *ctx),				\
	  ka_bound(__ka_order(name, ctx, NULL), v.data, v.len, __ka_elem(name, key),		\
		   KA_LOWER_BOUND))								\
__KA_COLD(size_t, name##_upper_bound,								\
	  (struct view##_const v, __##name##_param key, void *ctx),				\
	  ka_bound(__ka_order(name, ctx, NULL), v.data, v.len, __ka_elem(name, key),		\
		   KA_UPPER_BOUND))								\
__KA_COLD(const name##_elem_t *, name##_search,							\
	  (struct view##_const v, __##name##_param key, void *ctx),				\
	  ka_search(__ka_order(name, ctx, NULL), v.data, v.len, __ka_elem(name, key)))		\
struct view

/*
 * Functions of: order
 * @ctx is passed to the comparison. None of these reschedules.
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * void name_sort(struct view v, void *ctx)
 *	Sort in place, in O(n log n) at worst. It is not stable.
 *
 * int name_stable_sort(struct view v, void *ctx, gfp_t gfp)
 *	Sort, and keep equal elements in order. For over 16 elements, it allocates scratch for
 *	half of them from the default heap.
 *	Return: 0, or -ENOMEM with the view unchanged.
 *
 * size_t name_dedupe(struct view v, void *ctx)
 *	In a sorted view, keep the first of each run of equal elements, and swap the rest to the
 *	end.
 *	Return: How many are kept.
 *
 * bool name_is_sorted(struct view_const v, void *ctx)
 *	Check the order.
 *	Return: Whether no element is less than the one before it.
 *
 * size_t name_lower_bound(struct view_const v, name_elem_t key, void *ctx)
 *	In a sorted view, find the first element that is not less than @key.
 *	Return: Its index, or the length if there is none.
 *
 * size_t name_upper_bound(struct view_const v, name_elem_t key, void *ctx)
 *	In a sorted view, find the first element that is greater than @key.
 *	Return: Its index, or the length if there is none.
 *
 * const name_elem_t *name_search(struct view_const v, name_elem_t key, void *ctx)
 *	In a sorted view, find the first element that equals @key.
 *	Return: A pointer to it, or NULL.
 *
 * void name_heapify(struct view v, void *ctx)
 *	Arrange the elements as a binary heap, with the least first.
 *
 * void name_heap_push(struct view v, void *ctx)
 *	Add the last element to the binary heap that the others form.
 *
 * void name_heap_pop(struct view v, void *ctx)
 *	Move the least element of a binary heap to the end, and make the others a heap again.
 */

#endif
