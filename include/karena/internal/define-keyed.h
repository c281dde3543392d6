/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The parts of a definition that the set, the map and the sorted map share: the options for
 * keys and values, and the typed functions over entry.h. @kind is ka_table or ka_sorted.
 */
#ifndef _KARENA_INTERNAL_DEFINE_KEYED_H
#define _KARENA_INTERNAL_DEFINE_KEYED_H

#include <karena/array.h>
#include <karena/internal/entry.h>
#include <karena/keys.h>

#define __ka_key(name, x)		__ka_address(name##_key_t, x)
#define __ka_new_key(name, x)		__ka_private(name##_key_t, x)
#define __ka_new_value(name, x)		__ka_private(name##_value_t, x)

/* The options and hooks, as __KA_ELEMENT() has them for a container with no keys. */
#define __KA_KEYED(name, ...)									\
__KA_GIVEN(name, __VA_ARGS__)									\
__ka_require(!__ka_has(name, KA_HAS_DESTROY | KA_HAS_COPY),					\
	     #name ": write .destroy_key and .copy_key, or in a map also .destroy_value and "	\
	     ".copy_value");									\
__ka_require(!__ka_has(name, KA_HAS_CONST_STRINGS) ||						\
	     __ka_same_type(name##_key_t, const char *),					\
	     #name ": for KA_STRING_KEYS, write the key's type as const char *");		\
__KA_OPTIONS(name, name##_key_t,								\
	     void (*hash)(struct ka_hasher *h, const name##_key_t *key);			\
	     bool (*less)(const name##_key_t *a, const name##_key_t *b);			\
	     void (*destroy_key)(name##_key_t *key);						\
	     int (*copy_key)(name##_key_t *to, const name##_key_t *from, gfp_t gfp);		\
	     void (*destroy_value)(name##_value_t *value);					\
	     int (*copy_value)(name##_value_t *to, const name##_value_t *from, gfp_t gfp);	\
	     bool siphash; bool counted_keys; bool counted_values; void *const_strings,		\
	     __VA_ARGS__)									\
__ka_require(!__ka_is_string(name##_key_t) ||							\
	     __ka_has(name, KA_HAS_EQUAL | KA_HAS_LESS | KA_HAS_BY_ADDRESS),			\
	     #name ": say how to compare its keys, with KA_STRING_KEYS or KA_ADDRESS_KEYS");	\
__KA_HOT(int, __##name##_nonnull, (void),							\
	 __ka_bit_if(name, hash, KA_HAS_HASH) | __ka_bit_if(name, equal, KA_HAS_EQUAL) |	\
	 __ka_bit_if(name, less, KA_HAS_LESS) | __ka_bit_if(name, by_address, KA_HAS_BY_ADDRESS) | \
	 __ka_bit_if(name, destroy_key, KA_HAS_DESTROY_KEY) |					\
	 __ka_bit_if(name, copy_key, KA_HAS_COPY_KEY) |						\
	 __ka_bit_if(name, destroy_value, KA_HAS_DESTROY_VALUE) |				\
	 __ka_bit_if(name, copy_value, KA_HAS_COPY_VALUE))					\
__KA_PART_HOOKS(name, key, name##_key_t, destroy_key, copy_key)					\
__KA_PART_HOOKS(name, value, name##_value_t, destroy_value, copy_value)

#define __KA_KEY_FIELDS(name)									\
	.key = __KA_PART(name, key, name##_key_t, 0, KA_HAS_DESTROY_KEY, KA_HAS_COPY_KEY,	\
			 &__##name##_options.counted_keys)

/* The types of a map's key, value and entry, and then its options. */
#define __KA_PAIR(name, key_type, value_type, ...)						\
typedef __typeof__(key_type) name##_key_t;							\
typedef __typeof__(value_type) name##_value_t;							\
typedef struct name##_entry { name##_key_t key; name##_value_t value; } name##_elem_t;		\
__KA_KEYED(name, __VA_ARGS__)

#define __KA_VALUE_FIELDS(name)									\
	.value = __KA_PART(name, value, name##_value_t, offsetof(name##_elem_t, value),		\
			   KA_HAS_DESTROY_VALUE, KA_HAS_COPY_VALUE,				\
			   &__##name##_options.counted_values)

/* The calls that look only at keys. The container has __name_remove_all() already. */
#define __KA_KEY_CALLS(name, kind)								\
__KA_COLD(void *, __##name##_lookup, (const void *c, const void *key),				\
	  kind##_lookup(__ka_ref(name, c), key))						\
__KA_COLD(struct ka_insertion, __##name##_insert_fast, (void *c, const void *key),		\
	  kind##_insert_fast(__ka_ref(name, c), key))						\
__KA_HOT(bool, name##_contains, (const struct name *c, __##name##_key_param key),		\
	 kind##_lookup(__ka_ref(name, c), __ka_key(name, key)))					\
__KA_HOT(int, name##_find, (const struct name *c, __##name##_key_param key),			\
	 ka_entry_index(__ka_ref(name, c), kind##_lookup(__ka_ref(name, c), __ka_key(name, key)))) \
__KA_HOT(name##_elem_t *__must_check, name##_find_or_add,					\
	       (struct name *c, __##name##_key_param key, bool *added, gfp_t gfp),		\
	       ka_entry_find_or_add(__ka_ref(name, c), __##name##_insert_fast,			\
				    __ka_new_key(name, key), added, gfp))			\
__KA_HOT(bool, name##_take, (struct name *c, __##name##_key_param key, name##_elem_t *out),	\
	 kind##_remove(__ka_ref(name, c), __ka_key(name, key), out))				\
__KA_HOT(bool, name##_remove, (struct name *c, __##name##_key_param key),			\
	 kind##_remove(__ka_ref(name, c), __ka_key(name, key), NULL))				\
__KA_COLD(size_t, name##_get_many,								\
	  (const struct name *c, const name##_key_t *keys, size_t n, name##_value_t **out),	\
	  kind##_get_many(__ka_ref(name, c), keys, n, out))					\
__KA_COLD(bool, name##_is_subset, (const struct name *c, const struct name *of),		\
	  ka_is_subset(__ka_ref(name, c), __ka_ref(name, of), __##name##_lookup))		\
__KA_COLD(void, name##_intersect, (struct name *c, const struct name *with),			\
	  ka_remove_by_membership(c, with, false, __##name##_lookup, __##name##_remove_all))	\
__KA_COLD(void, name##_subtract, (struct name *c, const struct name *other),			\
	  ka_remove_by_membership(c, other, true, __##name##_lookup, __##name##_remove_all))	\
__KA_ALLOCATES(int, name##_union, (struct name *c, const struct name *with, gfp_t gfp),		\
	       __##kind##_union(__ka_copy_ref(name, c), __ka_ref(name, with),			\
				ka_count_missing(__ka_ref(name, with), c, __##name##_lookup,	\
						 SIZE_MAX), gfp))

/* The calls of a map that know about values. */
#define __KA_VALUE_CALLS(name, kind)								\
__KA_HOT(name##_value_t *, name##_get, (const struct name *c, __##name##_key_param key),	\
	 ka_value_of(&__##name##_type, kind##_lookup(__ka_ref(name, c), __ka_key(name, key))))	\
__KA_HOT(__ka_decayed(__##name##_value_param), name##_get_or,					\
	 (const struct name *c, __##name##_key_param key, __##name##_value_param fallback),	\
	 *(__##name##_value_param *)								\
	 ka_value_or(&__##name##_type, kind##_lookup(__ka_ref(name, c), __ka_key(name, key)),	\
		     __ka_address(name##_value_t, fallback)))					\
__KA_HOT(int __must_check, name##_put,								\
	       (struct name *c, __##name##_key_param key, __##name##_value_param value,		\
		gfp_t gfp),									\
	       ka_entry_put(__ka_ref(name, c), __##name##_insert_fast, __ka_new_key(name, key),	\
			    __ka_new_value(name, value), gfp))					\
__KA_HOT(int __must_check, name##_add,								\
	       (struct name *c, __##name##_key_param key, __##name##_value_param value,		\
		name##_value_t **held, gfp_t gfp),						\
	       ka_entry_add(__ka_ref(name, c), __##name##_insert_fast, __ka_new_key(name, key),	\
			    __ka_new_value(name, value), held, gfp))				\
__KA_FUNCTION(__always_inline, int __must_check, name##_exchange,				\
	      (struct name *c, __##name##_key_param key, name##_value_t *value, gfp_t gfp),	\
	      name##_value_t tmp __ka_uninitialized,						\
	      ka_entry_exchange(__ka_ref(name, c), __##name##_insert_fast,			\
				__ka_new_key(name, key), value, &tmp, gfp))

/* Append a copy of each entry's @member, which is ".key", ".value" or nothing, to an array. */
#define __ka_export(name, c, member, array, v, gfp) ({						\
	const array##_elem_t *__ka_part = 0 ? &(*(name##_elem_t *)NULL) member : NULL;		\
												\
	(void)__ka_part;									\
	__ka_no_tail(__ka_array_export(__ka_copy_ref(array, v), __ka_ref(name, c),		\
				       offsetof(struct { name##_elem_t e; }, e member), gfp));	\
})

#endif
