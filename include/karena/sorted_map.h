/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Sorted maps: an array of entries in the order of their keys, with no index. An
 * entry's index is its rank. All zeroes is an empty one. The caller locks.
 * docs/sorted-map.md is the guide.
 *
 * Not for: many entries that change often. An add or a remove moves those after it.
 */
#ifndef _KARENA_SORTED_MAP_H
#define _KARENA_SORTED_MAP_H

#include <karena/internal/define-keyed.h>
#include <karena/internal/sorted.h>

#define __ka_can_order(name, given)					\
	((given) & KA_HAS_LESS ||					\
	 (!((given) & KA_HAS_COMPARISON) && __ka_is_plain(name##_key_t, given)))

/**
 * KA_DEFINE_SORTED_MAP_IN() - Define struct @name, a sorted map, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @key_type: The keys' type.
 * @value_type: The values' type.
 * @storage: One from <karena/storage.h>.
 * @...: Options, as for KA_DEFINE_MAP_IN(), but with .less(const key \*, const key \*)
 *	in place of .hash and .equal.
 */
#define KA_DEFINE_SORTED_MAP_IN(name, key_type, value_type, storage, ...)			\
__KA_CHECK(name, storage)									\
__KA_PAIR(name, key_type, value_type, __VA_ARGS__)						\
__ka_require(__ka_can_order(name, __##name##_given), #name ": its keys need a .less hook");	\
__KA_STRUCT(name, storage, struct ka_array,							\
	    __KA_INLINE(storage, name##_elem_t, inline_elems, __ka_count(storage)));		\
struct name##_range { name##_elem_t *data; size_t len; };					\
__KA_COLD(bool, __##name##_less, (const void *a, const void *b, void *ctx),			\
	  ((void)ctx, __ka_require_if_used(name, __ka_can_order, name##_needs_less,		\
					   #name ": its .less hook is NULL"),			\
	   __ka_hook(name, less, (a, b),							\
				ka_plain_less(a, b, sizeof(name##_key_t),			\
					      __ka_is_bytes(name##_key_t),			\
					      __ka_is_signed(name##_key_t)))))			\
__KA_TYPE(name, storage, KA_SORTED, __KA_ARRAY_FIELDS(name, storage),				\
	  __KA_KEY_FIELDS(name), __KA_VALUE_FIELDS(name), .less = __##name##_less)		\
__KA_ARRAY_CALLS(name, storage)									\
__KA_COLD(size_t, __##name##_remove_all, (void *v, ka_test_fn *test, void *ctx),		\
	  ka_array_remove_if(__ka_ref(name, v), test, ctx))					\
__KA_KEY_CALLS(name, ka_sorted)									\
__KA_VALUE_CALLS(name, ka_sorted)								\
__KA_HOT(size_t, name##_index_of, (const struct name *m, const name##_elem_t *entry),		\
	 ka_index_of(__ka_ref(name, m), entry))							\
__KA_HOT(size_t, name##_lower_bound, (const struct name *m, __##name##_key_param key),		\
	 ka_sorted_bound(__ka_ref(name, m), __ka_key(name, key), KA_LOWER_BOUND))		\
__KA_HOT(size_t, name##_upper_bound, (const struct name *m, __##name##_key_param key),		\
	 ka_sorted_bound(__ka_ref(name, m), __ka_key(name, key), KA_UPPER_BOUND))		\
__KA_WITH(struct name##_range range, struct name##_range, name##_range,				\
	  (const struct name *m, __##name##_key_param from, __##name##_key_param to),		\
	  (range.data = ka_sorted_range(__ka_ref(name, m), __ka_key(name, from),		\
					__ka_key(name, to), &range.len), range))		\
__KA_COLD(int, name##_remove_at, (struct name *m, size_t rank),					\
	  ka_array_remove(__ka_ref(name, m), rank, 1, __func__))				\
__KA_MERGE_SORT(name)										\
__KA_HOT(int __must_check, name##_build,							\
	 (struct name *m, const name##_elem_t *entries, size_t n, gfp_t gfp),			\
	 ka_sorted_build(__ka_ref(name, m), entries, n, __##name##_merge_sort, gfp))		\
struct name

/* KA_DEFINE_SORTED_MAP_IN() with KA_DEFAULT_HEAP. */
#define KA_DEFINE_SORTED_MAP(name, key_type, value_type, ...)		\
	KA_DEFINE_SORTED_MAP_IN(name, key_type, value_type, KA_DEFAULT_HEAP, __VA_ARGS__)

/* The array's loops, in the order of keys. */
#define ka_sorted_map_for_each(name, m, entry)		ka_array_for_each(name, m, entry)
#define ka_sorted_map_for_each_reverse(name, m, entry)	ka_array_for_each_reverse(name, m, entry)
#define ka_sorted_map_for_each_safe(name, m, entry)	ka_array_for_each_safe(name, m, entry)

/* As ka_map_keys() and ka_map_values(). */
#define ka_sorted_map_keys(name, m, array, v, gfp)	__ka_export(name, m, .key, array, v, gfp)
#define ka_sorted_map_values(name, m, array, v, gfp)	__ka_export(name, m, .value, array, v, gfp)

/*
 * Functions of: sorted map
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * size_t name_lower_bound(const struct name *m, name_key_t key)
 *	Find the first entry whose key is not less than @key.
 *	Return: Its index, or the length if there is none.
 *
 * size_t name_upper_bound(const struct name *m, name_key_t key)
 *	Find the first entry whose key is greater than @key.
 *	Return: Its index, or the length if there is none.
 *
 * struct name_range name_range(const struct name *m, name_key_t from, name_key_t to)
 *	Find the entries with keys from @from up to, but not including, @to.
 *	Return: Their .data and .len, for ka_view_for_each(). NULL and 0 if there are none.
 *
 * int name_build(struct name *m, const name_elem_t *entries, size_t n, gfp_t gfp)
 *	Add @n entries in any order, and take ownership of them. Of entries with one key, the
 *	last stays and the others are destroyed. It needs capacity for all of them, and a map in
 *	a heap allocates scratch for half.
 *	Return: 0 or a growth error.
 */

#endif
