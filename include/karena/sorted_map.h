/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Sorted maps: an array of entries in the order of their keys, with no index. An
 * entry's index is its rank. All zeroes is an empty one. The caller locks.
 * docs/sorted-map.md describes each call.
 *
 * Not for: many entries that change often. An add or a remove moves those after it.
 */
#ifndef _KARENA_SORTED_MAP_H
#define _KARENA_SORTED_MAP_H

#include <karena/internal/entry.h>
#include <karena/internal/sort.h>

/* Any type may be asked about, so only an integer is ever cast to. */
#define __ka_is_signed(type)						\
	((__typeof__(__builtin_choose_expr(__ka_is_integer(type), *(type *)NULL, 0U)))-1 < 1)

static __always_inline bool ka_word_less(const void *a, const void *b, size_t size, bool is_signed)
{
	const unsigned int shift = size < 8 ? 64 - 8 * size : 0;

	if (is_signed)
		return (s64)(ka_load(a, size) << shift) < (s64)(ka_load(b, size) << shift);
	return ka_load(a, size) < ka_load(b, size);
}

static __always_inline int ka_sorted_claim(struct ka_ref ref, struct ka_order o, const void *key,
					   size_t *at, gfp_t gfp)
{
	const size_t len = ref.raw->len;
	int err;

	*at = ka_bound(o, ka_array_data(ref), len, key, KA_LOWER_BOUND);
	if (*at < len && !ka_less(o, key, ka_array_slot(ref, *at)))
		return 0;
	err = ka_array_expand(ref, 1, gfp);
	if (err)
		return err;
	ka_array_claim(ref, 1);
	memmove(ka_array_slot(ref, *at + 1), ka_array_slot(ref, *at), (len - *at) * o.size);
	return 1;
}

/* Of entries with one key, the last stays. Fixed storage gets no scratch from the heap. */
static __always_inline int __must_check ka_sorted_build(struct ka_ref ref, struct ka_order o,
							struct ka_hooks hooks, const void *entries,
							size_t n, gfp_t gfp)
{
	const size_t had = ref.raw->len, len = had + n;
	int err = __ka_array_insert(ref, had, entries, n, gfp);
	size_t kept = 0;

	if (err)
		return err;
	if (ref.layout->supply == KA_SUPPLY_NONE)
		ka_sort_small(o, ka_array_data(ref), len);
	else
		err = ka_stable_sort(o, ka_array_data(ref), len, ref.layout->align, gfp);
	for (size_t i = 0; !err && i < len; i++) {
		if (i + 1 < len && !ka_less(o, ka_array_slot(ref, i), ka_array_slot(ref, i + 1)))
			ka_destroy(hooks, ka_array_slot(ref, i));
		else if (kept++ != i)
			ka_put(o, ka_array_slot(ref, kept - 1), ka_array_slot(ref, i));
	}
	ka_array_set_len(ref, err ? had : kept);
	return err;
}

static __always_inline int __must_check ka_sorted_union(struct ka_ref ref, struct ka_ref with,
							struct ka_order o, struct ka_hooks hooks,
							size_t missing, gfp_t gfp)
{
	const size_t had = ref.raw->len;
	int err = ka_array_expand(ref, missing, gfp);

	for (size_t i = 0; !err && i < with.raw->len; i++)
		if (!ka_search_last(o, ka_array_data(ref), had, ka_array_slot(with, i)))
			err = ka_array_push_copy(ref, hooks, ka_array_slot(with, i), gfp);
	if (err)
		ka_array_truncate(ref, hooks, had);
	else
		ka_sort(o, ka_array_data(ref), ref.raw->len);
	return err;
}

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
__KA_PAIR(name, key_type, value_type, __VA_ARGS__)						\
KA_DECLARE_ARRAY_IN(name, struct name##_entry, storage);					\
__KA_ARRAY_BASICS(name, storage);								\
												\
struct name##_range {										\
	name##_elem_t *data;									\
	size_t len;										\
};												\
												\
static __ka_inline bool __##name##_less_elems(const void *a, const void *b, void *ctx)		\
{												\
	__ka_forbid(__ka_lacks(__##name##_options.less) && !__ka_is_word(name##_key_t),		\
		    name##_needs_less, "keys of " #name " need a .less hook");			\
	(void)ctx;										\
	if (__##name##_options.less)								\
		return __##name##_options.less(a, b);						\
	return ka_word_less(a, b, sizeof(name##_key_t), __ka_is_signed(name##_key_t));		\
}												\
												\
static __ka_hot struct ka_order __##name##_order(name##_elem_t *tmp, name##_elem_t *tmp2)	\
{												\
	return (struct ka_order){ __##name##_less_elems, NULL, sizeof(*tmp), tmp, tmp2 };	\
}												\
												\
static __ka_hot size_t name##_index_of(const struct name *m, const name##_elem_t *entry)	\
{												\
	return entry - name##_data(m);								\
}												\
												\
static __ka_hot size_t name##_lower_bound(const struct name *m, name##_key_t key)		\
{												\
	return ka_bound(__##name##_order(NULL, NULL), name##_data(m), name##_len(m), &key,	\
			KA_LOWER_BOUND);							\
}												\
												\
static __ka_hot size_t name##_upper_bound(const struct name *m, name##_key_t key)		\
{												\
	return ka_bound(__##name##_order(NULL, NULL), name##_data(m), name##_len(m), &key,	\
			KA_UPPER_BOUND);							\
}												\
												\
static __ka_inline struct name##_range								\
name##_range(const struct name *m, name##_key_t from, name##_key_t to)				\
{												\
	const size_t first = name##_lower_bound(m, from), end = name##_lower_bound(m, to);	\
												\
	if (first >= end)									\
		return (struct name##_range){};							\
	return (struct name##_range){ name##_data(m) + first, end - first };			\
}												\
												\
static __ka_inline int name##_remove_at(struct name *m, size_t rank)				\
{												\
	return ka_array_remove(__##name##_ref(m), __##name##_hooks(), rank, 1, __func__);	\
}												\
												\
static __ka_inline int name##_remove_range(struct name *m, size_t rank, size_t n)		\
{												\
	return ka_array_remove(__##name##_ref(m), __##name##_hooks(), rank, n, __func__);	\
}												\
												\
static __ka_hot name##_elem_t *__##name##_lookup(const struct name *m, const name##_key_t *key)	\
{												\
	return ka_search_last(__##name##_order(NULL, NULL), name##_data(m), name##_len(m), key); \
}												\
												\
__ka_allocator(__ka_inline, int, __##name##_claim, (m, key, entry, gfp),			\
	       struct name *m, const name##_key_t *key, name##_elem_t **entry, gfp_t gfp)	\
{												\
	size_t at;										\
	const int fresh = ka_sorted_claim(__##name##_ref(m), __##name##_order(NULL, NULL), key,	\
					  &at,							\
					  gfp);							\
												\
	*entry = fresh < 0 ? NULL : name##_data(m) + at;					\
	return fresh;										\
}												\
												\
static __ka_inline bool										\
__##name##_unlink(struct name *m, const name##_key_t *key, name##_elem_t *out)			\
{												\
	const name##_elem_t *entry = __##name##_lookup(m, key);					\
												\
	if (!entry)										\
		return false;									\
	*out = *entry;										\
	ka_array_remove(__##name##_ref(m), (struct ka_hooks){}, name##_index_of(m, entry), 1, ""); \
	return true;										\
}												\
												\
__KA_KEY_CALLS(name, ka_array_for_each)								\
__KA_VALUE_CALLS(name)										\
												\
static __ka_inline size_t									\
name##_get_many(const struct name *m, const name##_key_t *keys, size_t n, name##_value_t **out)	\
{												\
	size_t found = 0;									\
												\
	for (size_t i = 0; i < n; i++) {							\
		out[i] = name##_get(m, keys[i]);						\
		found += !!out[i];								\
	}											\
	return found;										\
}												\
												\
__ka_allocator(__ka_inline, int, name##_build, (m, entries, n, gfp),				\
	       struct name *m, const name##_elem_t *entries, size_t n, gfp_t gfp)		\
{												\
	name##_elem_t tmp;									\
												\
	return ka_sorted_build(__##name##_ref(m), __##name##_order(&tmp, NULL),			\
			       __##name##_hooks(),						\
			       entries, n, gfp);						\
}												\
												\
__ka_allocator(__ka_inline, int, name##_union, (m, with, gfp),					\
	       struct name *m, const struct name *with, gfp_t gfp)				\
{												\
	name##_elem_t tmp, tmp2;								\
												\
	return ka_sorted_union(__##name##_ref(m), __##name##_ref(with),				\
			       __##name##_order(&tmp, &tmp2),					\
			       __##name##_copying_hooks(), __##name##_count_missing(with, m),	\
			       gfp);								\
}												\
												\
struct name

#define KA_DEFINE_SORTED_MAP(name, key_type, value_type, ...)		\
	KA_DEFINE_SORTED_MAP_IN(name, key_type, value_type, KA_DEFAULT_HEAP, __VA_ARGS__)

/* The array's loops, in the order of keys. */
#define ka_sorted_map_for_each(name, m, entry)		ka_array_for_each(name, m, entry)
#define ka_sorted_map_for_each_reverse(name, m, entry)	ka_array_for_each_reverse(name, m, entry)
#define ka_sorted_map_for_each_safe(name, m, entry)	ka_array_for_each_safe(name, m, entry)

/* As ka_map_keys() and ka_map_values(). */
#define ka_sorted_map_keys(name, m, array, v, gfp)			\
	__ka_export(ka_array_for_each, name, m, &entry->key, array, v, gfp)
#define ka_sorted_map_values(name, m, array, v, gfp)			\
	__ka_export(ka_array_for_each, name, m, &entry->value, array, v, gfp)

#endif
