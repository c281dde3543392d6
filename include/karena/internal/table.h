/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The untyped hash table behind the set and the map: a sparse array of entries, and a hash
 * index into it (index.h). A rehash rebuilds only the index, so an entry keeps its position,
 * and loops are the sparse array's. Look-ups write nothing, so readers can share a lock.
 */
#ifndef _KARENA_INTERNAL_TABLE_H
#define _KARENA_INTERNAL_TABLE_H

#include <karena/hash.h>
#include <karena/internal/entry.h>
#include <karena/internal/index.h>
#include <karena/internal/sort.h>

struct ka_table {
	struct ka_sparse elems;
	struct ka_index index;
};

/*
 * Where a probe found an entry: its group's control word, its slot there, its index in the
 * sparse array, and how many groups the probe passed first.
 */
struct ka_place {
	u64 *control;
	u64 hash;
	u32 slot, elem, passed;
};

typedef void ka_hash_fn(struct ka_hasher *h, const void *key);

__attribute__((__pure__)) u64 __ka_strong_hash(u64 seed0, u64 seed1, ka_hash_fn *hash,
					       const void *key);
__attribute__((__pure__)) u64 __ka_strong_hash_words(u64 seed0, u64 seed1, ka_hash_fn *hash,
						     u64 first, u64 second);

size_t __ka_table_capacity(struct ka_ref ref);
void __ka_index_clear_overflow(struct ka_ref ref, u64 hash, u32 passed);
void __ka_index_clear(struct ka_ref ref);
void __ka_table_rehash(struct ka_ref ref);
int __must_check __ka_table_reserve(struct ka_ref ref, size_t total, gfp_t gfp);
int __must_check __ka_table_shrink(struct ka_ref ref, gfp_t gfp);
void __ka_table_compact(struct ka_ref ref, ka_moved_fn *moved, void *ctx);
bool __must_check __ka_table_begin_sort(struct ka_ref ref);
size_t __ka_table_remove_together(struct ka_ref ref, ka_test_fn *test, void *ctx);
int __must_check __ka_table_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp);
int __must_check __ka_table_union(struct ka_ref ref, struct ka_ref with, size_t missing, gfp_t gfp);

#define ka_table_len		ka_sparse_len
#define ka_table_capacity	__ka_table_capacity

static __always_inline struct ka_index *ka_index(struct ka_ref ref)
{
	return &((struct ka_table *)ref.c)->index;
}

static __always_inline struct ka_store ka_table_groups(struct ka_ref ref)
{
	return ka_store(ref, &ka_index(ref)->groups, &ref.type->groups);
}

static __always_inline u64 *ka_table_controls(struct ka_ref ref)
{
	return ka_store_data(ka_table_groups(ref));
}

static __always_inline size_t ka_table_allocated(struct ka_ref ref)
{
	return ka_sparse_allocated(ref) + ka_store_allocated(ka_table_groups(ref));
}

static __always_inline bool ka_table_uses_siphash(struct ka_ref ref)
{
	return *ref.type->siphash || ka_unlikely(ka_index(ref)->strong);
}

static __always_inline u64 ka_table_hash(struct ka_ref ref, const void *key)
{
	const u64 *seed = ka_index(ref)->seed;
	struct ka_hasher h __ka_uninitialized;
	u64 words[2] = {};

	if (!ka_table_uses_siphash(ref)) {
		h = ka_hasher_start(seed, false);
		ref.type->hash(&h, key);
		return ka_hasher_end(&h);
	}
	if (ref.type->key.size > sizeof(words))
		return __ka_strong_hash(seed[0], seed[1], ref.type->hash, key);
	/* By value, so that the caller's key need not be in memory. */
	__builtin_memcpy(words, key, ref.type->key.size);
	return __ka_strong_hash_words(seed[0], seed[1], ref.type->hash, words[0], words[1]);
}

/* A sort makes the index look empty, so that a look-up from its comparison is reported here. */
static __always_inline bool ka_table_has_index(struct ka_ref ref)
{
	if (ka_likely(ka_index(ref)->groups.len))
		return true;
	ka_check_lookup(ref);
	return false;
}

/*
 * Find the entry for @key; or with no @key, the entry at address @known. Returns it and fills
 * in @place, or returns NULL. The index must have been set up.
 */
static __always_inline void *ka_table_probe(struct ka_ref ref, u64 hash, const void *key,
					    const void *known, struct ka_place *place)
{
	const struct ka_index *index = ka_index(ref);
	u64 *controls = ka_table_controls(ref);
	size_t at = ka_index_first_group(index, hash);

	for (u32 passed = 0; ; passed++, at = ka_index_after(index, at)) {
		u64 match = ka_group_match(controls[at], ka_hash_tags(hash));
		const u32 *slots = ka_index_slots(index, controls, at);

		/* When a match is predicted, this overlaps the load of the control word. */
		if (match)
			__builtin_prefetch(slots + 1);
		for (; match; match &= match - 1) {
			const size_t slot = ka_first_slot(match);
			void *elem = ka_array_slot(ref, slots[slot]);

			if (ka_likely(key ? ref.type->equal(elem, key) : elem == known)) {
				*place = (struct ka_place){
					&controls[at], hash, slot, slots[slot], passed
				};
				return ka_not_null(elem);
			}
		}
		if (ka_likely(!(controls[at] & ka_overflow_bit(hash))) ||
		    ka_unlikely(passed == index->longest))
			return NULL;
	}
}

static __always_inline void *ka_table_find(struct ka_ref ref, const void *key,
					   struct ka_place *place)
{
	if (!ka_table_has_index(ref))
		return NULL;
	return ka_table_probe(ref, ka_table_hash(ref, key), key, NULL, place);
}

static __always_inline void *ka_table_lookup(struct ka_ref ref, const void *key)
{
	struct ka_place place __ka_uninitialized;

	return ka_table_find(ref, key, &place);
}

#define KA_BATCH_LAG	16

/*
 * A pipeline of three stages, KA_BATCH_LAG keys apart: hash and prefetch the group, prefetch
 * the entry, and look up. @second and @third wrap below 0, and so fail their tests at first.
 */
static __always_inline size_t
ka_table_get_many(struct ka_ref ref, const void *keys, size_t n, void *out)
{
	const size_t key_size = ref.type->key.size;
	const struct ka_index *index = ka_index(ref);
	u64 *controls = ka_table_controls(ref);
	u64 hashes[2 * KA_BATCH_LAG];
	struct ka_place place __ka_uninitialized;
	size_t found = 0;

	if (!ka_table_has_index(ref)) {
		for (size_t i = 0; i < n; i++)
			__builtin_memset((char *)out + i * sizeof(void *), 0, sizeof(void *));
		return 0;
	}
	for (size_t i = 0; i < n + 2 * KA_BATCH_LAG; i++) {
		const size_t second = i - KA_BATCH_LAG, third = second - KA_BATCH_LAG;
		u64 *hash = &hashes[i % (2 * KA_BATCH_LAG)];

		if (third < n) {
			char *elem = ka_table_probe(ref, *hash, (char *)keys + third * key_size,
						    NULL, &place);

			found += !!elem;
			elem = elem ? elem + ref.type->value.at : NULL;
			__builtin_memcpy((char *)out + third * sizeof(elem), &elem, sizeof(elem));
		}
		if (second < n) {
			const u64 earlier = hashes[second % (2 * KA_BATCH_LAG)];
			const size_t at = ka_index_first_group(index, earlier);
			const u64 match = ka_group_match(controls[at], ka_hash_tags(earlier));
			const u32 *slots = ka_index_slots(index, controls, at);

			if (match)
				__builtin_prefetch(ka_array_slot(ref, slots[ka_first_slot(match)]));
		}
		if (i < n) {
			size_t at;

			*hash = ka_table_hash(ref, (char *)keys + i * key_size);
			at = ka_index_first_group(index, *hash);
			__builtin_prefetch(&controls[at]);
			__builtin_prefetch(ka_index_slots(index, controls, at) + 1);
		}
	}
	return found;
}

/*
 * Insert every entry into an empty index. It stops if a probe exceeds KA_PROBE_LIMIT. It works
 * on a copy of the table's struct, which the compiler knows that writes to the index cannot
 * alias. Inline storage is not in the copy, so then it reads the original.
 */
static __always_inline void ka_table_index_all(struct ka_ref ref)
{
	struct ka_table copy = *(struct ka_table *)ref.c;
	u64 *const controls = ka_table_controls(ref);
	const bool is_inline = ref.type->nr_inline;
	const struct ka_ref from = { is_inline ? ref.c : &copy, ref.type };
	struct ka_cursor at = {};
	size_t elem;

	while (copy.index.limit && ka_sparse_advance(from, &at, &elem))
		ka_index_insert(&copy.index, controls, ka_table_hash(from, at.elem), elem);
	ka_index(ref)->limit = copy.index.limit;
	ka_index(ref)->longest = copy.index.longest;
}

/* The table's ka_insert_fn. */
static __always_inline struct ka_insertion ka_table_insert_fast(struct ka_ref ref, const void *key)
{
	struct ka_index *index = ka_index(ref);
	struct ka_place place __ka_uninitialized;
	int elem;
	u64 hash;

	if (!ka_check_hooks(ref, KA_IDLE))
		return (struct ka_insertion){ .status = -EBUSY };
	hash = ka_table_hash(ref, key);
	if (ka_likely(index->groups.len)) {
		void *entry = ka_table_probe(ref, hash, key, NULL, &place);

		if (entry)
			return (struct ka_insertion){ .entry = entry, .status = 0 };
	}
	elem = ka_likely(ka_sparse_len(ref) < index->limit) ? ka_sparse_new_slot_fast(ref) :
							      -EAGAIN;
	if (ka_unlikely(elem < 0))
		return (struct ka_insertion){ .place = hash, .status = -EAGAIN };
	ka_index_insert(index, ka_table_controls(ref), hash, elem);
	return (struct ka_insertion){ .entry = ka_array_slot(ref, elem), .status = 1 };
}

/* Empty the index slot at @place. The entry stays in the sparse array. */
static __always_inline void ka_table_unindex(struct ka_ref ref, struct ka_place place)
{
	*place.control &= ~(0xffULL << 8 * place.slot);
	if (ka_unlikely(place.passed))
		__ka_index_clear_overflow(ref, place.hash, place.passed);
}

/* Move the entry to @out; or with no @out, destroy it. */
static __always_inline bool ka_table_remove(struct ka_ref ref, const void *key, void *out)
{
	struct ka_place place __ka_uninitialized;

	if (!ka_table_find(ref, key, &place) || !ka_check_hooks(ref, KA_DESTROYING))
		return false;
	ka_table_unindex(ref, place);
	ka_sparse_erase(ref, place.elem, out);
	return true;
}

static __always_inline int ka_table_remove_at(struct ka_ref ref, size_t index, const char *call)
{
	struct ka_place place __ka_uninitialized;
	const void *elem;

	if (!ka_sparse_check(ref, index, call))
		return -ERANGE;
	if (!ka_check_busy(ref, KA_DESTROYING))
		return -EBUSY;
	elem = ka_array_slot(ref, index);
	if (!ka_table_probe(ref, ka_table_hash(ref, elem), NULL, elem, &place)) {
		ka_warn_misuse(KA_MISUSE_KEY, "%s: the key at index %zu has changed", call, index);
		return -EINVAL;
	}
	ka_table_unindex(ref, place);
	ka_sparse_erase(ref, index, NULL);
	return 0;
}

/*
 * _remove_if for a test that reads another table, which a removed entry may contain. A call
 * from a destroy hook removes one by one, since the outer call may be using KA_TAG_REMOVED.
 */
static __always_inline size_t ka_table_remove_matching(struct ka_ref ref, ka_test_fn *test,
						       void *ctx, ka_remove_if_fn *remove_if)
{
	if (ka_destroys(ref.type) && ka_busy(ref) == KA_IDLE)
		return __ka_table_remove_together(ref, test, ctx);
	return remove_if(ref.c, test, ctx);
}

static __always_inline void ka_table_forget(struct ka_ref ref)
{
	if (!ka_check_busy(ref, KA_DESTROYING))
		return;
	__ka_index_clear(ref);
	ka_sparse_reset(ref);
}

static __always_inline void ka_table_clear(struct ka_ref ref)
{
	if (!ka_check_busy(ref, KA_DESTROYING))
		return;
	__ka_index_clear(ref);
	ka_sparse_empty(ref);
}

static __always_inline void ka_table_release(struct ka_ref ref)
{
	if (!ka_check_busy(ref, KA_IDLE))
		return;
	ka_store_free(ka_table_groups(ref));
	*ka_index(ref) = (struct ka_index){};
	ka_sparse_release(ref);
}

static __always_inline void ka_table_sort(struct ka_ref ref, struct ka_order order)
{
	if (!__ka_table_begin_sort(ref))
		return;
	ka_sort(order, ka_array_data(ref), ka_array_len(ref));
	ka_leave(ref, KA_IDLE);
	__ka_table_rehash(ref);
}

#endif
