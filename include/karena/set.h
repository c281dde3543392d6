/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Hash sets. Each key keeps its index for life. All zeroes is an empty set. The
 * caller locks, and since look-ups never write, readers can share the lock.
 * docs/map.md is the guide.
 *
 * Not for: lockless readers, or keeping pointers to keys.
 */
#ifndef _KARENA_SET_H
#define _KARENA_SET_H

#include <karena/internal/define-table.h>

/**
 * KA_DEFINE_SET_IN() - Define struct @name, a set, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @type: The keys' type.
 * @storage: One from <karena/storage.h>.
 * @...: Options, as for KA_DEFINE_MAP_IN(), apart from those for values.
 */
#define KA_DEFINE_SET_IN(name, type, storage, ...)						\
__KA_CHECK(name, storage)									\
typedef __typeof__(type) name##_key_t;								\
typedef name##_key_t name##_elem_t, name##_value_t;						\
__KA_KEYED(name, __VA_ARGS__)									\
__ka_require(!__ka_has(name, KA_HAS_DESTROY_VALUE | KA_HAS_COPY_VALUE),				\
	     #name ": a set's hooks are .destroy_key and .copy_key");				\
__KA_TABLE(name, storage, .value = {})								\
__KA_TABLE_SORT(name, sort, name##_key_t, 0)							\
__KA_HOT(name##_key_t *, name##_get, (const struct name *s, __##name##_key_param key),		\
	 ka_table_lookup(__ka_ref(name, s), __ka_key(name, key)))				\
__KA_HOT(int __must_check, name##_add, (struct name *s, __##name##_key_param key, gfp_t gfp),	\
	       ka_entry_add(__ka_ref(name, s), __##name##_insert_fast, __ka_new_key(name, key),	\
			    NULL, NULL, gfp))							\
__KA_HOT(int __must_check, name##_put, (struct name *s, __##name##_key_param key, gfp_t gfp),	\
	       ka_entry_put_key(__ka_ref(name, s), __##name##_insert_fast,			\
				__ka_new_key(name, key), gfp))					\
struct name

/* KA_DEFINE_SET_IN() with KA_DEFAULT_HEAP. */
#define KA_DEFINE_SET(name, type, ...)	KA_DEFINE_SET_IN(name, type, KA_DEFAULT_HEAP, __VA_ARGS__)

/*
 * Functions of: set
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * name_key_t *name_get(const struct name *s, name_key_t key)
 *	Look up a key.
 *	Return: A pointer to the stored key, or NULL.
 *
 * int name_add(struct name *s, name_key_t key, gfp_t gfp)
 *	Add @key if it is missing, and only then take ownership.
 *	Return: 0, -EEXIST or a growth error.
 *
 * int name_put(struct name *s, name_key_t key, gfp_t gfp)
 *	Add @key, and take ownership of it. If an equal key is present, that stays and @key is
 *	destroyed. One with the same bytes is not, unless the set has .counted_keys.
 *	Return: 0 or a growth error.
 *
 * void name_sort(struct name *s,
 *   bool (*less)(const name_key_t *a, const name_key_t *b, void *ctx), void *ctx)
 *	Compact the set and sort its keys, which changes their indices. The sort is not stable,
 *	and allocates nothing. @less may not use the set.
 */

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
 * Context: Any. It may sleep if @gfp allows that.
 * Return: 0 or a negative errno.
 */
#define ka_set_keys(name, s, array, v, gfp)	__ka_export(name, s, /* whole */, array, v, gfp)

#endif
