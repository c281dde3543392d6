/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The untyped hash table behind the set and the map: a sparse array, and an index into it. */
#ifndef _KARENA_INTERNAL_TABLE_H
#define _KARENA_INTERNAL_TABLE_H

#include <karena/internal/entry.h>
#include <karena/internal/index.h>
#include <karena/internal/sort.h>
#include <karena/sparse_array.h>

struct ka_table {
	struct ka_index index;
	struct ka_sparse elems;
};

struct ka_table_ref {
	struct ka_index *index;
	struct ka_ref groups;
	struct ka_sparse_ref elems;
	void (*feed)(struct ka_hasher *h, const void *key);
	bool (*equal)(const void *a, const void *b);
	u64 (*strong_hash)(u64 seed0, u64 seed1, const void *key);	/* out of line */
	bool siphash;
};

static __always_inline u64 ka_table_hash(struct ka_table_ref t, const void *key)
{
	struct ka_hasher h = ka_hasher_start(t.index->seed, false);

	if (t.siphash || ka_unlikely(t.index->strong))
		return t.strong_hash(t.index->seed[0], t.index->seed[1], key);
	t.feed(&h, key);
	return ka_hasher_end(&h);
}

/* For an index that has groups. With no @key, find the slot of @known, an element. */
static __always_inline void *ka_table_probe(struct ka_table_ref t, u64 hash, const void *key,
					    const void *known, struct ka_place *place)
{
	u64 *controls = ka_array_data(t.groups);
	size_t at = ka_index_home(t.index, hash);

	for (u32 passed = 0; ; passed++, at = ka_index_after(t.index, at)) {
		u64 match = ka_group_match(controls[at], ka_hash_tags(hash));
		const u32 *slots = ka_index_slots(t.index, controls, at);

		/* Where hits are the rule, this runs before the control word has arrived. */
		if (match)
			__builtin_prefetch(slots + 1);
		for (; match; match &= match - 1) {
			const size_t slot = ka_first_slot(match);
			void *elem = ka_array_slot(t.elems.slots, slots[slot]);

			if (ka_likely(key ? t.equal(elem, key) : elem == known)) {
				*place = (struct ka_place){ &controls[at], slot, slots[slot], passed };
				return elem;
			}
		}
		if (ka_likely(!(controls[at] & ka_overflow_bit(hash))) ||
		    ka_unlikely(passed == t.index->longest))
			return NULL;
	}
}

static __always_inline void *ka_table_find(struct ka_table_ref t, const void *key,
					   struct ka_place *place)
{
	if (ka_unlikely(!t.index->groups.len))
		return NULL;
	return ka_table_probe(t, ka_table_hash(t, key), key, NULL, place);
}

#define KA_BATCH_LAG	16

/* Three stages, KA_BATCH_LAG keys apart: fetch the group, fetch the element, look. */
static __always_inline size_t ka_table_find_many(struct ka_table_ref t, const void *keys,
						 size_t key_size, size_t n, void *out, size_t offset)
{
	u64 *controls = ka_array_data(t.groups);
	u64 hashes[2 * KA_BATCH_LAG];
	struct ka_place place;
	size_t found = 0;

	if (!t.index->groups.len) {
		for (size_t i = 0; i < n; i++)
			__builtin_memset((char *)out + i * sizeof(void *), 0, sizeof(void *));
		return 0;
	}
	for (size_t i = 0; i < n + 2 * KA_BATCH_LAG; i++) {
		const size_t second = i - KA_BATCH_LAG, third = second - KA_BATCH_LAG;
		u64 *hash = &hashes[i % (2 * KA_BATCH_LAG)];

		if (third < n) {
			char *elem = ka_table_probe(t, *hash, (char *)keys + third * key_size, NULL,
						    &place);

			found += !!elem;
			elem = elem ? elem + offset : NULL;
			__builtin_memcpy((char *)out + third * sizeof(elem), &elem, sizeof(elem));
		}
		if (second < n) {
			const u64 earlier = hashes[second % (2 * KA_BATCH_LAG)];
			const size_t at = ka_index_home(t.index, earlier);
			const u64 match = ka_group_match(controls[at], ka_hash_tags(earlier));
			const u32 *slots = ka_index_slots(t.index, controls, at);

			if (match)
				__builtin_prefetch(ka_array_slot(t.elems.slots,
								 slots[ka_first_slot(match)]));
		}
		if (i < n) {
			size_t at;

			*hash = ka_table_hash(t, (char *)keys + i * key_size);
			at = ka_index_home(t.index, *hash);
			__builtin_prefetch(&controls[at]);
			__builtin_prefetch(ka_index_slots(t.index, controls, at) + 1);
		}
	}
	return found;
}

/* Rebuild the index in place. If that sounds the alarm, do so once more, with SipHash. */
static __always_inline void ka_table_reindex(struct ka_table_ref t)
{
	do {
		struct ka_bit_cursor at = {};
		size_t elem;

		__ka_index_wipe(t.index, t.groups, t.siphash);
		while (t.index->limit && ka_bit_step(t.elems.live, &at, &elem))
			ka_index_insert(t.index, ka_array_data(t.groups),
					ka_table_hash(t, ka_array_slot(t.elems.slots, elem)), elem);
	} while (!t.index->limit && t.index->groups.len);
}

static __always_inline size_t ka_table_capacity(struct ka_table_ref t)
{
	const size_t elems = ka_sparse_capacity(t.elems), keys = ka_index_capacity(t.index, t.groups);

	return elems < keys ? elems : keys;
}

/* What to size the index for when an insert finds it at its limit. Only length makes it grow. */
static __always_inline size_t ka_table_next_size(struct ka_table_ref t)
{
	const size_t len = ka_sparse_len(t.elems.raw), nr = ka_array_capacity(t.groups);

	return (len < ka_index_capacity(t.index, t.groups) ? nr : nr ? 2 * nr : 2) * 9 / 2;
}

/* For an index that is below its limit. */
static __always_inline int ka_table_place(struct ka_table_ref t, u64 hash, void *entry, gfp_t gfp)
{
	const int index = ka_sparse_claim(t.elems, gfp);
	void *elem;

	if (ka_unlikely(index < 0))
		return index;
	ka_index_insert(t.index, ka_array_data(t.groups), hash, index);
	elem = ka_array_slot(t.elems.slots, index);
	__builtin_memcpy(entry, &elem, sizeof(elem));
	return 1;
}

static __always_inline void ka_table_erase(struct ka_table_ref t, struct ka_place place)
{
	ka_index_erase(t.index, place);
	ka_sparse_vacate(t.elems, place.elem);
}

static __always_inline int ka_table_remove_at(struct ka_table_ref t, struct ka_hooks hooks,
					      size_t index, const char *call)
{
	void *elem = ka_sparse_at(t.elems, index, call);
	struct ka_place place;

	if (!elem)
		return -ERANGE;
	if (!ka_table_probe(t, ka_table_hash(t, elem), NULL, elem, &place)) {
		__ka_report(KA_MISUSE_KEY, "%s: the key at index %zu has changed", call, index);
		return -EINVAL;
	}
	ka_destroy(hooks, elem);
	ka_table_erase(t, place);
	return 0;
}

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
	__ka_forbid(!__ka_is_word(name##_key_t) && (__ka_lacks(__##name##_options.hash) ||	\
						    __ka_lacks(__##name##_options.equal)),	\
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
		__##name##_feed, __##name##_same, __##name##_strong_hash, __##name##_options.siphash, \
	};											\
}												\
												\
static __ka_rare void name##_rehash(struct name *c)						\
{												\
	ka_table_reindex(__##name##_table(c));							\
}												\
												\
static __ka_rare int __##name##_fit_index(struct name *c, size_t len, size_t reserved, gfp_t gfp) \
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
static __ka_hot bool __##name##_unlink(struct name *c, const name##_key_t *key, name##_elem_t *out) \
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
static __ka_inline int __must_check name##_reserve(struct name *c, size_t total, gfp_t gfp)	\
{												\
	int err = ka_array_refusal(&__##name##_slot_layout, total);				\
												\
	if (!err && total > ka_index_capacity(&c->raw.index, __##name##_table(c).groups))	\
		err = __##name##_fit_index(c, total, total, gfp);				\
	return err ?: __ka_sparse_reserve(__##name##_sparse(c), total, gfp);			\
}												\
												\
static __ka_inline int __must_check name##_shrink(struct name *c, gfp_t gfp)			\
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
static __ka_inline int __must_check								\
name##_clone(struct name *to, const struct name *from, gfp_t gfp)				\
{												\
	int err = name##_len(to) ? -EBUSY : name##_reserve(to, from->raw.elems.slots.len, gfp);	\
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
static __ka_inline int __must_check name##_union(struct name *c, const struct name *with, gfp_t gfp) \
{												\
	const size_t missing = __##name##_count_missing(with, c);				\
	int err = name##_reserve(c, name##_len(c) + missing, gfp), *added = NULL;		\
	size_t n = 0;										\
												\
	if (!err && __##name##_hooks().copy) {							\
		added = ka_new_array(ka_default_heap, int, missing, gfp);			\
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
