/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The untyped hash table behind the set and the map: a sparse array, and an index into it. */
#ifndef _KARENA_INTERNAL_TABLE_H
#define _KARENA_INTERNAL_TABLE_H

#include <karena/hash.h>
#include <karena/internal/index.h>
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
				*place = (struct ka_place){
					&controls[at], slot, slots[slot], passed
				};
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
static __always_inline size_t
ka_table_find_many(struct ka_table_ref t, const void *keys, size_t key_size, size_t n, void *out,
		   size_t offset)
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

/* On copies of the headers, which no store to the index can be suspected of changing. */
static __always_inline void ka_table_index_all(struct ka_table_ref t)
{
	struct ka_array slots = *t.elems.slots.raw, live = *t.elems.live.raw;
	struct ka_index *const original = t.index, index = *original;
	u64 *const controls = ka_array_data(t.groups);
	struct ka_bit_cursor at = {};
	size_t elem;

	t.index = &index;
	t.elems.slots.raw = &slots;
	t.elems.live.raw = &live;
	while (index.limit && ka_bit_step(t.elems.live, &at, &elem))
		ka_index_insert(&index, controls,
				ka_table_hash(t, ka_array_slot(t.elems.slots, elem)),
				elem);
	original->limit = index.limit;
	original->longest = index.longest;
}

/* Rebuild the index in place. If that sounds the alarm, do so once more, with SipHash. */
static __always_inline void ka_table_reindex(struct ka_table_ref t)
{
	do {
		__ka_index_wipe(t.index, t.groups, t.siphash);
		ka_table_index_all(t);
	} while (!t.index->limit && t.index->groups.len);
}

static __always_inline size_t ka_table_capacity(struct ka_table_ref t)
{
	const size_t elems = ka_sparse_capacity(t.elems);
	const size_t keys = ka_index_capacity(t.index, t.groups);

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

#endif
