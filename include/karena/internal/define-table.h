/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The parts of a definition that the set and the map share: a sparse array's struct and calls,
 * with a hash index added.
 */
#ifndef _KARENA_INTERNAL_DEFINE_TABLE_H
#define _KARENA_INTERNAL_DEFINE_TABLE_H

#include <karena/internal/define-keyed.h>
#include <karena/internal/table.h>
#include <karena/sparse_array.h>

#define __ka_inline_groups(storage)	KA_WITH_LOG(KA_GROUPS_FOR(__ka_count(storage)))

/*
 * Do the options say how to hash and compare keys? .equal needs .hash. With no .equal, keys are
 * compared as bytes, so they must be plain. A .hash alone on a pointer suggests that .equal was
 * forgotten, so that needs KA_ADDRESS_KEYS.
 */
#define __ka_can_hash(name, given)								\
	((given) & KA_HAS_EQUAL ? (given) & KA_HAS_HASH :					\
	 !((given) & KA_HAS_LESS) && __ka_is_plain(name##_key_t, given) &&			\
	 (!__ka_is_pointer(name##_key_t) || !((given) & KA_HAS_HASH) ||				\
	  (given) & KA_HAS_BY_ADDRESS))

/* The struct, its type with the further fields @..., and its calls. */
#define __KA_TABLE(name, storage, ...)								\
__ka_require(__ka_can_hash(name, __##name##_given),						\
	     #name ": its keys need both a .hash and an .equal hook");				\
__KA_SLOT(name);										\
__KA_STRUCT(name, storage, struct ka_table,							\
	    __KA_INLINE(storage, struct ka_group, inline_groups, __ka_inline_groups(storage))	\
	    __KA_SPARSE_INLINE(name, storage));							\
__KA_COLD(void, __##name##_hash, (struct ka_hasher *h, const void *key),			\
	  (__ka_require_if_used(name, __ka_can_hash, name##_needs_hash,				\
				#name ": a .hash or .equal hook that it needs is NULL"),	\
	   __ka_hook(name, hash, (h, key), ka_plain_hash(h, key, sizeof(name##_key_t)))))	\
static inline void __##name##_index_all(void *c);						\
__KA_TYPE(name, storage, KA_TABLE, __KA_SPARSE_FIELDS(name, storage),				\
	  .groups = __KA_LAYOUT(name, storage, struct ka_group, inline_groups,			\
				__ka_inline_groups(storage), false),				\
	  __KA_KEY_FIELDS(name), .equal = __##name##_equal, .hash = __##name##_hash,		\
	  .index_all = __##name##_index_all, .siphash = &__##name##_options.siphash, __VA_ARGS__) \
__KA_COLD(void, __##name##_index_all, (void *c),						\
	  ka_table_index_all((struct ka_ref){ c, &__##name##_type }))				\
__KA_COMMON_CALLS(name, storage, ka_table)							\
__KA_COLD(int, name##_remove_at, (struct name *c, size_t index),				\
	  ka_table_remove_at(__ka_ref(name, c), index, __func__))				\
__KA_SPARSE_CALLS(name, ka_table, name##_remove_at)						\
__KA_COLD(size_t, __##name##_remove_all, (void *c, ka_test_fn *test, void *ctx),		\
	  ka_table_remove_matching(__ka_ref(name, c), test, ctx, __##name##_remove_if))		\
__KA_KEY_CALLS(name, ka_table)									\
__KA_COLD(void, name##_rehash, (struct name *c), __ka_table_rehash(__ka_ref(name, c)))		\
__KA_COLD(bool, name##_uses_siphash, (const struct name *c),					\
	  ka_table_uses_siphash(__ka_ref(name, c)))

/* name_@call(), which sorts by the @type at @offset in each entry. */
#define __KA_TABLE_SORT(name, call, type, offset)						\
struct __##name##_##call { bool (*less)(const type *a, const type *b, void *ctx); void *ctx; };	\
__KA_COLD(bool, __##name##_##call, (const void *a, const void *b, void *by),			\
	  ((struct __##name##_##call *)by)->less((const void *)((const char *)a + offset),	\
						 (const void *)((const char *)b + offset),	\
						 ((struct __##name##_##call *)by)->ctx))	\
__KA_WITH(union __##name##_slot tmp[KA_SORT_TMPS(sizeof(union __##name##_slot))],		\
	  void, name##_##call,									\
	  (struct name *c, bool (*less)(const type *a, const type *b, void *ctx), void *ctx),	\
	  ka_table_sort(__ka_ref(name, c), (struct ka_order){					\
		__##name##_##call, &(struct __##name##_##call){ less, ctx }, sizeof(*tmp), tmp	\
	  }))

#endif
