/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The logic that the set, the map and the sorted map share: put, add, exchange and the
 * operations on two sets of keys. An entry starts with its key. These functions reach their
 * container through a ka_lookup_fn and a ka_insert_fn, which each definition provides.
 *
 * Destroy hooks run last, when the entry is complete, so that they may use the container.
 */
#ifndef _KARENA_INTERNAL_ENTRY_H
#define _KARENA_INTERNAL_ENTRY_H

#include <karena/internal/sparse.h>

/*
 * The result of an insert. @status is 0 if the key was present, 1 if @entry is new and
 * uninitialised, or an errno. -EAGAIN means that the key is missing, and that adding it takes
 * the slow path.
 */
struct ka_insertion {
	union {
		void *entry;
		u64 place;	/* with -EAGAIN: the key's hash, or its rank in a sorted map */
	};
	int status;
};

struct ka_insertion __ka_table_insert(struct ka_ref ref, u64 hash, gfp_t gfp);
struct ka_insertion __ka_sorted_insert(struct ka_ref ref, size_t at, gfp_t gfp);

/* The fast path of an insert: find @key, or add an entry for it if that needs no allocation. */
typedef struct ka_insertion ka_insert_fn(void *c, const void *key);
typedef size_t ka_remove_if_fn(void *c, ka_test_fn *test, void *ctx);
typedef void *ka_lookup_fn(const void *c, const void *key);

static __always_inline bool ka_is_sparse(const struct ka_type *type)
{
	return type->kind == KA_SPARSE || type->kind == KA_TABLE;
}

/*
 * Find or add the entry for @key. @fast may be out of line, so the slow path is called from
 * here, where tracking attributes its allocations to the user's function.
 */
static __always_inline struct ka_insertion ka_insert(struct ka_ref ref, ka_insert_fn *fast,
						     const void *key, gfp_t gfp)
{
	struct ka_insertion got;

	do {
		got = fast(ref.c, key);
		if (ka_likely(got.status >= 0) || got.status != -EAGAIN)
			break;
		if (ref.type->kind == KA_SORTED)
			return __ka_sorted_insert(ref, got.place, gfp);
		got = __ka_table_insert(ref, got.place, gfp);
	} while (got.status == -EAGAIN);
	return got;
}

static __always_inline size_t ka_entries_len(struct ka_ref ref)
{
	return ka_is_sparse(ref.type) ? ka_sparse_len(ref) : ka_array_len(ref);
}

/* Step over an array or a sparse array, from a zeroed cursor, with no check for changes. */
static __always_inline bool ka_entries_advance(struct ka_ref ref, struct ka_cursor *at)
{
	size_t index;

	if (ka_is_sparse(ref.type))
		return ka_sparse_advance(ref, at, &index);
	return ka_array_visit(ref, at, at->index++);
}

static __always_inline const void *ka_value_or(const struct ka_type *type, const void *entry,
					       const void *fallback)
{
	return entry ? ka_not_null((const char *)entry + type->value.at) : fallback;
}

static __always_inline void *ka_value_of(const struct ka_type *type, const void *entry)
{
	return (void *)ka_value_or(type, entry, NULL);
}

static __always_inline int ka_entry_index(struct ka_ref ref, const void *entry)
{
	return entry ? (int)ka_index_of(ref, entry) : -ENOENT;
}

/* A set has no value, so that part's size is 0. */
static __always_inline void ka_part_store(const struct ka_part *part, void *entry,
					  const void *given)
{
	if (part->size)
		part->assign((char *)entry + part->at, given);
}

/* Do @a and @b hold the same resources, so that destroying one would destroy the other? */
static __always_inline bool ka_part_is_same(const struct ka_part *part, void *a, void *b)
{
	if (*part->counted)
		return false;
	part->clear_padding(a);
	part->clear_padding(b);
	return !__builtin_memcmp(a, b, part->size);
}

/* Store @given. Returns true if @given now holds the old part, for the caller to destroy. */
static __always_inline bool ka_part_replace(const struct ka_part *part, void *entry, void *given)
{
	void *stored = (char *)entry + part->at;

	if (!part->destroy) {
		ka_part_store(part, entry, given);
		return false;
	}
	if (ka_part_is_same(part, stored, given))
		return false;
	ka_swap(stored, given, part->size);
	return true;
}

/* The key is replaced with the value, since either may point into the other. */
static __always_inline int __must_check
ka_entry_put(struct ka_ref ref, ka_insert_fn *fast, void *key, void *value, gfp_t gfp)
{
	const struct ka_type *type = ref.type;
	const struct ka_insertion got = ka_insert(ref, fast, key, gfp);
	bool old_key;

	if (ka_unlikely(got.status < 0))
		return got.status;
	if (got.status || !ka_destroys(type)) {
		ka_part_store(&type->key, got.entry, key);
		ka_part_store(&type->value, got.entry, value);
		return 0;
	}
	old_key = ka_part_replace(&type->key, got.entry, key);
	if (ka_part_replace(&type->value, got.entry, value))
		type->value.destroy(value);
	if (old_key)
		type->key.destroy(key);
	return 0;
}

/* A set's _put, which keeps the stored key and destroys the new one. */
static __always_inline int __must_check
ka_entry_put_key(struct ka_ref ref, ka_insert_fn *fast, void *key, gfp_t gfp)
{
	const struct ka_part *part = &ref.type->key;
	const struct ka_insertion got = ka_insert(ref, fast, key, gfp);

	if (ka_unlikely(got.status < 0))
		return got.status;
	if (got.status)
		ka_part_store(part, got.entry, key);
	else if (part->destroy && !ka_part_is_same(part, got.entry, key))
		part->destroy(key);
	return 0;
}

/* @value may be in the container, so it is copied to @tmp before anything can move. */
static __always_inline int __must_check
ka_entry_exchange(struct ka_ref ref, ka_insert_fn *fast, void *key, void *value, void *tmp,
		  gfp_t gfp)
{
	const struct ka_type *type = ref.type;
	struct ka_insertion got;

	__builtin_memcpy(tmp, value, type->value.size);
	got = ka_insert(ref, fast, key, gfp);
	if (ka_unlikely(got.status < 0))
		return got.status;
	if (got.status)
		ka_part_store(&type->key, got.entry, key);
	else
		__builtin_memmove(value, (char *)got.entry + type->value.at, type->value.size);
	ka_part_store(&type->value, got.entry, tmp);
	if (!got.status && ka_part_replace(&type->key, got.entry, key))
		type->key.destroy(key);
	return !got.status;
}

/* @held is NULL, or the address of a pointer to a value. */
static __always_inline int __must_check
ka_entry_add(struct ka_ref ref, ka_insert_fn *fast, const void *key, const void *value, void *held,
	     gfp_t gfp)
{
	const struct ka_insertion got = ka_insert(ref, fast, key, gfp);
	void *stored;

	if (ka_unlikely(got.status < 0))
		return got.status;
	if (got.status) {
		ka_part_store(&ref.type->key, got.entry, key);
		ka_part_store(&ref.type->value, got.entry, value);
	}
	stored = (char *)got.entry + ref.type->value.at;
	if (held)
		__builtin_memcpy(held, &stored, sizeof(stored));
	return got.status ? 0 : -EEXIST;
}

static __always_inline void *__must_check
ka_entry_find_or_add(struct ka_ref ref, ka_insert_fn *fast, const void *key, bool *added, gfp_t gfp)
{
	const struct ka_insertion got = ka_insert(ref, fast, key, gfp);

	if (added)
		*added = got.status > 0;
	if (got.status > 0) {
		__builtin_memset(got.entry, 0, ref.type->elem_size);
		ka_part_store(&ref.type->key, got.entry, key);
	}
	return got.status < 0 ? NULL : got.entry;
}

/* How many of @ref's keys @other lacks, counting no further than @most. */
static __always_inline size_t ka_count_missing(struct ka_ref ref, const void *other,
					       ka_lookup_fn *lookup, size_t most)
{
	struct ka_cursor at = {};
	size_t missing = 0;

	while (missing < most && ka_entries_advance(ref, &at))
		missing += !lookup(other, at.elem);
	return missing;
}

static __always_inline bool ka_is_subset(struct ka_ref ref, struct ka_ref of, ka_lookup_fn *lookup)
{
	return ka_entries_len(ref) <= ka_entries_len(of) && !ka_count_missing(ref, of.c, lookup, 1);
}

struct ka_membership {
	const void *other;
	ka_lookup_fn *lookup;
	bool wanted;
};

static inline bool ka_test_membership(const void *entry, void *ctx)
{
	const struct ka_membership *test = ctx;

	return !!test->lookup(test->other, entry) == test->wanted;
}

static inline bool ka_test_always(const void *entry, void *ctx)
{
	(void)entry;
	(void)ctx;
	return true;
}

/* Remove the entries whose keys are in @other, or else those whose keys are not. */
static __always_inline void
ka_remove_by_membership(void *c, const void *other, bool members, ka_lookup_fn *lookup,
			ka_remove_if_fn *remove_if)
{
	struct ka_membership test = { other, lookup, members };

	if (c != other)
		remove_if(c, ka_test_membership, &test);
	else if (members)
		remove_if(c, ka_test_always, NULL);
}

#endif
