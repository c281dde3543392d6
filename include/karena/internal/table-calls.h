/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The typed functions that a set and a map both have. */
#ifndef _KARENA_INTERNAL_TABLE_CALLS_H
#define _KARENA_INTERNAL_TABLE_CALLS_H

#include <karena/internal/entry.h>
#include <karena/internal/sort.h>
#include <karena/internal/table.h>

/* A comparison of keys or values, given when sorting. */
#define __KA_TABLE_SORT(name, call, type, part)							\
struct __##name##_##call {									\
	bool (*less)(const type *a, const type *b, void *ctx);					\
	void *ctx;										\
};												\
												\
static __ka_inline bool __##name##_##call##_less(const void *a, const void *b, void *closure)	\
{												\
	const struct __##name##_##call *by = closure;						\
												\
	return by->less(part((name##_elem_t *)a), part((name##_elem_t *)b), by->ctx);		\
}												\
												\
static __ka_inline void										\
name##_##call(struct name *c, bool (*less)(const type *a, const type *b, void *ctx), void *ctx)	\
{												\
	struct __##name##_##call by = { less, ctx };						\
	union __##name##_slot tmp, tmp2;							\
												\
	__ka_sparse_compact(__##name##_sparse(c), NULL, NULL);					\
	ka_sort((struct ka_order){ __##name##_##call##_less, &by, sizeof(tmp), &tmp, &tmp2 },	\
		ka_array_data(__##name##_sparse(c).slots), name##_len(c));			\
	name##_rehash(c);									\
}

/* The struct, and the three things that entry.h builds on. */
#define __KA_TABLE_CORE(name, storage)								\
__KA_SLOT(name);										\
												\
struct name {											\
	struct ka_table raw;									\
	__KA_CARRIER(storage)									\
	__KA_ROOM(storage, struct ka_group, group_room, KA_GROUPS_FOR(__ka_count storage))	\
	__KA_SPARSE_ROOMS(name, storage)							\
};												\
												\
__KA_SPARSE_BASICS(name, storage, raw.elems)							\
__KA_LAYOUT(__##name##_layout, storage, struct ka_group, KA_GROUPS_FOR(__ka_count storage));	\
												\
static __ka_inline void __##name##_feed(struct ka_hasher *h, const void *key)			\
{												\
	__ka_forbid((__ka_lacks(__##name##_options.hash) ||					\
		     __ka_lacks(__##name##_options.equal)) &&					\
		    !__ka_is_word(name##_key_t),						\
		    name##_needs_hash, "keys of " #name " need .hash and .equal hooks");	\
	if (__##name##_options.hash)								\
		__##name##_options.hash(h, key);						\
	else											\
		ka_hash_u64(h, ka_load(key, sizeof(name##_key_t)));				\
}												\
												\
static __ka_inline bool __##name##_same(const void *a, const void *b)				\
{												\
	if (__##name##_options.equal)								\
		return __##name##_options.equal(a, b);						\
	return ka_load(a, sizeof(name##_key_t)) == ka_load(b, sizeof(name##_key_t));		\
}												\
												\
static __ka_rare __attribute__((__pure__)) u64							\
__##name##_siphash(u64 seed0, u64 seed1, name##_key_t key)					\
{												\
	struct ka_hasher h = ka_hasher_start((u64[]){ seed0, seed1 }, true);			\
												\
	__##name##_feed(&h, &key);								\
	return ka_hasher_end(&h);								\
}												\
												\
/* By value, so that the caller's key need not be in memory. */					\
static __ka_inline u64 __##name##_strong_hash(u64 seed0, u64 seed1, const void *key)		\
{												\
	return __##name##_siphash(seed0, seed1, *(const name##_key_t *)key);			\
}												\
												\
static __ka_hot struct ka_table_ref __##name##_table(const struct name *c)			\
{												\
	return (struct ka_table_ref){								\
		(struct ka_index *)&c->raw.index,						\
		__KA_REF(storage, c, raw.index.groups, __##name##_layout, group_room),		\
		__##name##_sparse(c),								\
		__##name##_feed, __##name##_same, __##name##_strong_hash,			\
		__##name##_options.siphash,							\
	};											\
}												\
												\
static __ka_rare void name##_rehash(struct name *c)						\
{												\
	ka_table_reindex(__##name##_table(c));							\
}												\
												\
__ka_allocator(__ka_rare, int, __##name##_fit_index, (c, len, reserved, gfp),			\
	       struct name *c, size_t len, size_t reserved, gfp_t gfp)				\
{												\
	const int fresh = __ka_index_resize(__##name##_table(c).groups, len, gfp);		\
												\
	if (fresh < 0)										\
		return fresh;									\
	c->raw.index.reserved = reserved;							\
	if (fresh || !c->raw.index.limit)							\
		name##_rehash(c);								\
	else											\
		c->raw.index.limit = ka_index_capacity(&c->raw.index, __##name##_table(c).groups); \
	return 0;										\
}												\
												\
static __ka_hot name##_elem_t *__##name##_lookup(const struct name *c, const name##_key_t *key)	\
{												\
	struct ka_place place;									\
												\
	return ka_table_find(__##name##_table(c), key, &place);					\
}												\
												\
static __ka_hot int										\
__##name##_claim(struct name *c, const name##_key_t *key, name##_elem_t **entry, gfp_t gfp)	\
{												\
	u64 hash = ka_table_hash(__##name##_table(c), key);					\
	struct ka_place place;									\
												\
	*entry = NULL;										\
	if (ka_likely(c->raw.index.groups.len))							\
		*entry = ka_table_probe(__##name##_table(c), hash, key, NULL, &place);		\
	if (*entry)										\
		return 0;									\
	if (ka_unlikely(name##_len(c) >= c->raw.index.limit)) {					\
		const int err = __##name##_fit_index(c, ka_table_next_size(__##name##_table(c)), \
						     c->raw.index.reserved, gfp);		\
												\
		if (err)									\
			return err < 0 ? err : -EINVAL;						\
		hash = ka_table_hash(__##name##_table(c), key);					\
	}											\
	return ka_table_place(__##name##_table(c), hash, entry, gfp);				\
}												\
												\
static __ka_hot bool										\
__##name##_unlink(struct name *c, const name##_key_t *key, name##_elem_t *out)			\
{												\
	struct ka_place place;									\
	const name##_elem_t *entry = ka_table_find(__##name##_table(c), key, &place);		\
												\
	if (!entry)										\
		return false;									\
	*out = *entry;										\
	ka_table_erase(__##name##_table(c), place);						\
	return true;										\
}

/* Every call that a set and a map have in the same form. */
#define __KA_TABLE(name, storage)								\
__KA_TABLE_CORE(name, storage)									\
												\
static __ka_inline size_t name##_capacity(const struct name *c)					\
{												\
	return ka_table_capacity(__##name##_table(c));						\
}												\
												\
static __ka_inline size_t name##_used_size(const struct name *c)				\
{												\
	return name##_len(c) * sizeof(name##_elem_t);						\
}												\
												\
static __ka_inline size_t name##_allocated_size(const struct name *c)				\
{												\
	return ka_sparse_allocated(__##name##_sparse(c)) +					\
	       ka_array_allocated(__##name##_table(c).groups);					\
}												\
												\
static __ka_inline bool name##_uses_siphash(const struct name *c)				\
{												\
	return c->raw.index.strong || __##name##_options.siphash;				\
}												\
												\
static __ka_inline int name##_remove_at(struct name *c, size_t index)				\
{												\
	return ka_table_remove_at(__##name##_table(c), __##name##_hooks(), index, __func__);	\
}												\
												\
__KA_SPARSE_REMOVE_IF(name, name##_remove_at)							\
												\
__ka_allocator(__ka_inline, int, name##_reserve, (c, total, gfp),				\
	       struct name *c, size_t total, gfp_t gfp)						\
{												\
	int err = ka_array_refusal(&__##name##_slot_layout, total);				\
												\
	if (!err && total > ka_index_capacity(&c->raw.index, __##name##_table(c).groups))	\
		err = __##name##_fit_index(c, total, total, gfp);				\
	return err ?: __ka_sparse_reserve(__##name##_sparse(c), total, gfp);			\
}												\
												\
__ka_allocator(__ka_inline, int, name##_shrink, (c, gfp),					\
	       struct name *c, gfp_t gfp)							\
{												\
	return __##name##_fit_index(c, name##_len(c), name##_len(c), gfp) ?:			\
	       __ka_sparse_shrink(__##name##_sparse(c), gfp);					\
}												\
												\
static __ka_inline void name##_compact(struct name *c, ka_moved_fn *moved, void *ctx)		\
{												\
	__ka_sparse_compact(__##name##_sparse(c), moved, ctx);					\
	name##_rehash(c);									\
}												\
												\
static __ka_inline void name##_forget(struct name *c)						\
{												\
	ka_sparse_forget(__##name##_sparse(c));							\
	name##_rehash(c);									\
}												\
												\
static __ka_inline void name##_clear(struct name *c)						\
{												\
	ka_sparse_destroy(__##name##_sparse(c), __##name##_hooks(), SIZE_MAX);			\
	name##_forget(c);									\
}												\
												\
static __ka_inline void name##_release(struct name *c)						\
{												\
	ka_sparse_destroy(__##name##_sparse(c), __##name##_hooks(), SIZE_MAX);			\
	ka_sparse_free(__##name##_sparse(c));							\
	ka_array_free(__##name##_table(c).groups);						\
	c->raw.index = (struct ka_index){};							\
}												\
												\
static __ka_inline int										\
__##name##_copy_all(struct name *to, const struct name *from, gfp_t gfp)			\
{												\
	int err = name##_reserve(to, from->raw.elems.slots.len, gfp);				\
												\
	err = err ?: ka_sparse_clone(__##name##_sparse(to), __##name##_sparse(from),		\
				     __##name##_copying_hooks(), gfp);				\
	if (!err)										\
		name##_rehash(to);								\
	return err;										\
}												\
												\
__KA_KEY_CALLS(name, ka_sparse_array_for_each)							\
												\
static __ka_inline int __##name##_add_copy(struct name *c, const name##_elem_t *of, gfp_t gfp)	\
{												\
	name##_elem_t copy, *entry;								\
	int err = ka_copy(__##name##_copying_hooks(), &copy, of, gfp);				\
												\
	if (err)										\
		return err;									\
	err = __##name##_claim(c, (const name##_key_t *)of, &entry, gfp);			\
	if (err > 0) {										\
		*entry = copy;									\
		return name##_index_of(c, entry);						\
	}											\
	ka_destroy(__##name##_hooks(), &copy);							\
	return err ?: -EEXIST;									\
}												\
												\
/* Only a copy hook can fail after the reserve, and then @added says what to take back. */	\
__ka_allocator(__ka_inline, int, name##_union, (c, with, gfp),					\
	       struct name *c, const struct name *with, gfp_t gfp)				\
{												\
	const size_t missing = __##name##_count_missing(with, c);				\
	int err = name##_reserve(c, name##_len(c) + missing, gfp), *added = NULL;		\
	size_t n = 0;										\
												\
	if (!err && __##name##_hooks().copy) {							\
		added = ka_kvcalloc(ka_default_heap, missing, sizeof(*added), gfp);		\
		err = added ? 0 : -ENOMEM;							\
	}											\
	ka_sparse_array_for_each(name, with, entry) {						\
		if (!err && __##name##_is_not_in(entry, c)) {					\
			const int index = __##name##_add_copy(c, entry, gfp);			\
												\
			err = index < 0 ? index : 0;						\
			if (added && !err)							\
				added[n++] = index;						\
		}										\
	}											\
	while (err && n)									\
		name##_remove_at(c, added[--n]);						\
	ka_free(ka_default_heap, added);							\
	return err;										\
}												\
												\
__KA_WHOLE(name, storage)

#endif
