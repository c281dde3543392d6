/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Hash maps: sets of pairs. Each entry keeps its index for life. All zeroes is an
 * empty map. The caller locks, and since look-ups never write, readers can share
 * the lock. docs/map.md is the guide.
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

/* KA_DEFINE_MAP_IN() with KA_DEFAULT_HEAP. */
#define KA_DEFINE_MAP(name, key_type, value_type, ...)			\
	KA_DEFINE_MAP_IN(name, key_type, value_type, KA_DEFAULT_HEAP, __VA_ARGS__)

/*
 * Functions of: map, set, sorted map
 * name_elem_t is an entry. For a map that is struct name_entry, with .key and .value. For a
 * set, name_elem_t and name_value_t are both the key's type.
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * bool name_contains(const struct name *c, name_key_t key)
 *	Look up a key.
 *	Return: Whether it is present.
 *
 * int name_find(const struct name *c, name_key_t key)
 *	Look up a key.
 *	Return: Its entry's index, or -ENOENT.
 *
 * size_t name_get_many(const struct name *c, const name_key_t *keys, size_t n, name_value_t **out)
 *	Look up @n keys, and store in @out what name_get() would give for each. A map or a set
 *	prefetches.
 *	Return: How many were found.
 *
 * name_elem_t *name_find_or_add(struct name *c, name_key_t key, bool *added, gfp_t gfp)
 *	Look up @key. If it is missing, add it with a zeroed value, and take ownership of it.
 *	Unless @added is NULL, it is set to whether that happened.
 *	Return: The entry, or NULL after a growth error.
 *
 * bool name_remove(struct name *c, name_key_t key)
 *	Destroy the entry for a key.
 *	Return: Whether one was removed.
 *
 * bool name_take(struct name *c, name_key_t key, name_elem_t *out)
 *	Move the entry for a key to @out. No hook runs.
 *	Return: Whether one was removed.
 *
 * int name_remove_at(struct name *c, size_t index)
 *	Destroy the entry at an index.
 *	Return: 0, -ERANGE or -EBUSY. A map or a set reports a key that was changed in place,
 *	and gives -EINVAL.
 *
 * bool name_is_subset(const struct name *c, const struct name *of)
 *	Compare the keys of two containers.
 *	Return: Whether every key of @c is in @of.
 *
 * int name_union(struct name *c, const struct name *with, gfp_t gfp)
 *	Add a copy of each entry of @with whose key is missing: all of them, or none. It does
 *	not compile if a destroy hook has no copy hook.
 *	Return: 0, a growth error or a copy hook's error.
 *
 * void name_intersect(struct name *c, const struct name *with)
 *	Destroy the entries whose keys are not in @with.
 *
 * void name_subtract(struct name *c, const struct name *other)
 *	Destroy the entries whose keys are in @other.
 */

/*
 * Functions of: map, sorted map
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * name_value_t *name_get(const struct name *m, name_key_t key)
 *	Look up a key.
 *	Return: A pointer to its value, or NULL.
 *
 * name_value_t name_get_or(const struct name *m, name_key_t key, name_value_t fallback)
 *	Look up a key.
 *	Return: Its value, or @fallback.
 *
 * int name_put(struct name *m, name_key_t key, name_value_t value, gfp_t gfp)
 *	Store @key and @value, and take ownership of both. If the key was present, the old key
 *	and value are destroyed. One with the same bytes as the new one is not, unless the map
 *	has .counted_keys or .counted_values.
 *	Return: 0 or a growth error.
 *
 * int name_add(struct name *m, name_key_t key, name_value_t value, name_value_t **held, gfp_t gfp)
 *	Add an entry if @key is missing, and only then take ownership. Unless @held is NULL, it
 *	is pointed to the map's value, new or old.
 *	Return: 0, -EEXIST or a growth error.
 *
 * int name_exchange(struct name *m, name_key_t key, name_value_t *value, gfp_t gfp)
 *	As name_put(), but an old value is moved to @value and not destroyed.
 *	Return: 0 if the key was missing, 1 if it was present, or a growth error.
 */

/*
 * Functions of: map, set
 * Context: Any.
 *
 * void name_rehash(struct name *c)
 *	Rebuild the hash index in place. No entry moves, and nothing is allocated.
 *
 * bool name_uses_siphash(const struct name *c)
 *	Find which hash it uses.
 *	Return: True if it was defined with .siphash, or has switched because its keys collided.
 */

/*
 * Functions of: map
 * Context: Any.
 *
 * void name_sort_by_key(struct name *m,
 *   bool (*less)(const name_key_t *a, const name_key_t *b, void *ctx), void *ctx)
 *	Compact the map and sort its entries by key, which changes their indices. The sort is
 *	not stable, and allocates nothing. @less may not use the map.
 *
 * void name_sort_by_value(struct name *m,
 *   bool (*less)(const name_value_t *a, const name_value_t *b, void *ctx), void *ctx)
 *	As name_sort_by_key(), but by value.
 */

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
 * Context: Any. It may sleep if @gfp allows that.
 * Return: 0 or a negative errno.
 */
#define ka_map_keys(name, m, array, v, gfp)	__ka_export(name, m, .key, array, v, gfp)

/* As ka_map_keys(), for the values. */
#define ka_map_values(name, m, array, v, gfp)	__ka_export(name, m, .value, array, v, gfp)

#endif
