/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Hash maps: sets of pairs. Each entry keeps its index for life. All zeroes is an
 * empty map. The caller locks, and since look-ups never write, readers can share
 * the lock. docs/map.md describes each call.
 *
 * Not for: lockless readers (use rhashtable), or keeping pointers to entries.
 */
#ifndef _KARENA_MAP_H
#define _KARENA_MAP_H

#include <karena/internal/table-calls.h>

#define __ka_key_of(entry)	(&(entry)->key)

/**
 * KA_DEFINE_MAP_IN() - Define struct @name, a map, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @key_type: The keys' type.
 * @value_type: The values' type.
 * @storage: One from <karena/storage.h>.
 * @...: Options, as designated initialisers or from <karena/keys.h>: .hash and
 *	.equal, which any key but an integer or a pointer needs; .destroy_key,
 *	.copy_key, .destroy_value and .copy_value; and .siphash = true.
 */
#define KA_DEFINE_MAP_IN(name, key_type, value_type, storage, ...)				\
__KA_PAIR(name, key_type, value_type, __VA_ARGS__)						\
__KA_TABLE(name, storage);									\
__KA_VALUE_CALLS(name)										\
__KA_TABLE_SORT(name, sort_by_key, name##_key_t, __ka_key_of)					\
__KA_TABLE_SORT(name, sort_by_value, name##_value_t, __ka_value_of)				\
												\
static __ka_inline size_t									\
name##_get_many(const struct name *m, const name##_key_t *keys, size_t n, name##_value_t **out)	\
{												\
	return ka_table_find_many(__##name##_table(m), keys, sizeof(*keys), n, out,		\
				  offsetof(name##_elem_t, value));				\
}												\
												\
struct name

#define KA_DEFINE_MAP(name, key_type, value_type, ...)			\
	KA_DEFINE_MAP_IN(name, key_type, value_type, KA_DEFAULT_HEAP, __VA_ARGS__)

/**
 * ka_map_for_each() - Loop in the order of indices. The body may remove any entry.
 * @name: The map's type.
 * @m: The map. Entries added meanwhile may or may not be visited.
 * @entry: Declared here, as a pointer to each entry in turn, with .key and .value.
 */
#define ka_map_for_each(name, m, entry)	ka_sparse_array_for_each(name, m, entry)

/**
 * ka_map_keys() - Append a map's keys to an array, through the array's copy hook if it has one.
 * @name: The map's type.
 * @m: The map.
 * @array: The array's type.
 * @v: The array.
 * @gfp: For growth and copies.
 *
 * Return: 0 or a negative errno.
 */
#define ka_map_keys(name, m, array, v, gfp)				\
	__ka_export(ka_map_for_each, name, m, &entry->key, array, v, gfp)

/* The same for its values. */
#define ka_map_values(name, m, array, v, gfp)				\
	__ka_export(ka_map_for_each, name, m, &entry->value, array, v, gfp)

#endif
