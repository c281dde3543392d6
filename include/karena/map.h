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

#include <karena/internal/define-table.h>

/**
 * KA_DEFINE_MAP_IN() - Define struct @name, a map, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @key_type: The keys' type.
 * @value_type: The values' type.
 * @storage: One from <karena/storage.h>.
 * @...: Options, as designated initialisers or from <karena/keys.h>: .hash and
 *	.equal, which any key needs but an integer, an array of u8 or a pointer to
 *	something other than characters; .destroy_key, .copy_key, .destroy_value and
 *	.copy_value; and .counted_keys, .counted_values and .siphash, each = true.
 */
#define KA_DEFINE_MAP_IN(name, key_type, value_type, storage, ...)				\
__KA_CHECK(name, storage)									\
__KA_PAIR(name, key_type, value_type, __VA_ARGS__)						\
__KA_TABLE(name, storage, __KA_VALUE_FIELDS(name))						\
__KA_VALUE_CALLS(name, ka_table)								\
__KA_TABLE_SORT(name, sort_by_key, name##_key_t, 0)						\
__KA_TABLE_SORT(name, sort_by_value, name##_value_t, offsetof(name##_elem_t, value))		\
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
#define ka_map_keys(name, m, array, v, gfp)	__ka_export(name, m, .key, array, v, gfp)

/* The same for its values. */
#define ka_map_values(name, m, array, v, gfp)	__ka_export(name, m, .value, array, v, gfp)

#endif
