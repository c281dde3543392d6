/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Hash sets. Each key keeps its index for life. All zeroes is an empty set. The
 * caller locks, and since look-ups never write, readers can share the lock.
 * docs/map.md describes each call.
 *
 * Not for: lockless readers, or keeping pointers to keys.
 */
#ifndef _KARENA_SET_H
#define _KARENA_SET_H

#include <karena/internal/table-calls.h>

/**
 * KA_DEFINE_SET_IN() - Define struct @name, a set, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The keys' type.
 * @storage: One from <karena/storage.h>.
 * @...: Options, as for KA_DEFINE_MAP_IN(), apart from those for values.
 */
#define KA_DEFINE_SET_IN(name, type, storage, ...)						\
typedef __typeof__(type) name##_key_t;								\
typedef name##_key_t name##_elem_t, name##_value_t;						\
__KA_ENTRY(name, __ka_no_value, __VA_ARGS__)							\
__KA_TABLE(name, storage);									\
__KA_TABLE_SORT(name, sort, name##_key_t, __ka_no_value)					\
												\
static __ka_hot name##_key_t *name##_get(const struct name *s, name##_key_t key)		\
{												\
	return __##name##_lookup(s, &key);							\
}												\
												\
static __ka_inline size_t									\
name##_get_many(const struct name *s, const name##_key_t *keys, size_t n, name##_key_t **out)	\
{												\
	return ka_table_find_many(__##name##_table(s), keys, sizeof(*keys), n, out, 0);		\
}												\
												\
__ka_allocator(__ka_inline, int, name##_add, (s, key, gfp),					\
	       struct name *s, name##_key_t key, gfp_t gfp)					\
{												\
	name##_key_t *entry;									\
	const int fresh = __##name##_claim(s, &key, &entry, gfp);				\
												\
	if (fresh <= 0)										\
		return fresh ?: -EEXIST;							\
	*entry = key;										\
	return 0;										\
}												\
												\
__ka_allocator(__ka_inline, int, name##_put, (s, key, gfp),					\
	       struct name *s, name##_key_t key, gfp_t gfp)					\
{												\
	const int err = name##_add(s, key, gfp);						\
												\
	if (err != -EEXIST)									\
		return err;									\
	__##name##_drop_key(&key);								\
	return 0;										\
}												\
												\
struct name

#define KA_DEFINE_SET(name, type, ...)	KA_DEFINE_SET_IN(name, type, KA_DEFAULT_HEAP, __VA_ARGS__)

/**
 * ka_set_for_each() - Loop in the order of indices. The body may remove any key.
 * @name: The set's type.
 * @s: The set. Keys added meanwhile may or may not be visited.
 * @key: Declared here, as a pointer to each key in turn.
 */
#define ka_set_for_each(name, s, key)	ka_sparse_array_for_each(name, s, key)

/**
 * ka_set_keys() - Append a set's keys to an array, through the array's copy hook if it has one.
 * @name: The set's type.
 * @s: The set.
 * @array: The array's type.
 * @v: The array.
 * @gfp: For growth and copies.
 *
 * Return: 0 or a negative errno.
 */
#define ka_set_keys(name, s, array, v, gfp)				\
	__ka_export(ka_set_for_each, name, s, entry, array, v, gfp)

#endif
