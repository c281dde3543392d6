/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The untyped sorted map: an array of entries in the order of their keys. A look-up is a binary
 * search, and an insert or a removal moves the entries after it. An entry's index is called its
 * rank. lib/sorted.c adds many entries at once.
 */
#ifndef _KARENA_INTERNAL_SORTED_H
#define _KARENA_INTERNAL_SORTED_H

#include <karena/internal/entry.h>
#include <karena/internal/sort.h>

/* A _build in progress. Its @n new entries are the last in the array. */
struct ka_build {
	void *entries, *scratch;
	size_t n;
};

int __must_check __ka_sorted_begin_build(struct ka_ref ref, struct ka_build *build,
					 const void *entries, size_t n, gfp_t gfp);
void __ka_sorted_end_build(struct ka_ref ref, const struct ka_build *build);
int __must_check __ka_sorted_union(struct ka_ref ref, struct ka_ref with, size_t missing,
				   gfp_t gfp);

static __always_inline struct ka_order ka_sorted_order(struct ka_ref ref, void *tmp)
{
	return (struct ka_order){ ref.type->less, NULL, ref.type->elem_size, tmp };
}

/* The length to search: 0, with a report, while the entries are out of order. */
static __always_inline size_t ka_sorted_searchable(struct ka_ref ref)
{
	const size_t len = ka_busy(ref) == KA_REORDERING ? 0 : ka_array_len(ref);

	if (ka_likely(len))
		return len;
	ka_check_lookup(ref);
	return 0;
}

static __always_inline size_t ka_sorted_bound(struct ka_ref ref, const void *key,
					      enum ka_bound bound)
{
	return ka_bound(ka_sorted_order(ref, NULL), ka_array_data(ref), ka_sorted_searchable(ref),
			key, bound);
}

static __always_inline void *ka_sorted_range(struct ka_ref ref, const void *from, const void *to,
					     size_t *len)
{
	const size_t first = ka_sorted_bound(ref, from, KA_LOWER_BOUND);
	const size_t end = ka_sorted_bound(ref, to, KA_LOWER_BOUND);

	*len = first < end ? end - first : 0;
	return *len ? ka_array_slot(ref, first) : NULL;
}

/*
 * A look-up from the test of _remove_if. The kept entries are first, and in order. The rejected
 * ones follow, and then the untested ones, whose keys are greater than all before them.
 */
static __always_inline void *ka_sorted_lookup_in_test(struct ka_ref ref, const void *key)
{
	const struct ka_order o = ka_sorted_order(ref, NULL);
	const size_t kept = ka_state(ref)->kept;
	const bool among_kept = kept && !ka_less(o, ka_array_slot(ref, kept - 1), key);

	return ka_search_last(o, ka_array_slot(ref, among_kept ? 0 : kept),
			      among_kept ? kept : ka_array_len(ref) - kept, key);
}

static __always_inline void *ka_sorted_lookup(struct ka_ref ref, const void *key)
{
	if (ka_unlikely(ka_busy(ref) == KA_REORDERING) && ka_state(ref)->kept != -1U)
		return ka_sorted_lookup_in_test(ref, key);
	return ka_search_last(ka_sorted_order(ref, NULL), ka_array_data(ref),
			      ka_sorted_searchable(ref), key);
}

static __always_inline size_t ka_sorted_get_many(struct ka_ref ref, const void *keys, size_t n,
						 void *out)
{
	size_t found = 0;

	for (size_t i = 0; i < n; i++) {
		const void *key = (const char *)keys + i * ref.type->key.size;
		void *value = ka_value_of(ref.type, ka_sorted_lookup(ref, key));

		__builtin_memcpy((char *)out + i * sizeof(value), &value, sizeof(value));
		found += !!value;
	}
	return found;
}

/* Open a gap at rank @at, within the capacity. An append does not count as a change. */
static __always_inline struct ka_insertion ka_sorted_insert_at(struct ka_ref ref, size_t at)
{
	const size_t len = ka_array_len(ref);

	ka_store_push(ka_array_store(ref), 1);
	if (at != len) {
		ka_note_change(ref);
		memmove(ka_array_slot(ref, at + 1), ka_array_slot(ref, at),
			(len - at) * ref.type->elem_size);
	}
	return (struct ka_insertion){ .entry = ka_array_slot(ref, at), .status = 1 };
}

/* The sorted map's ka_insert_fn. */
static __always_inline struct ka_insertion ka_sorted_insert_fast(struct ka_ref ref, const void *key)
{
	const struct ka_order o = ka_sorted_order(ref, NULL);
	const size_t len = ka_array_len(ref);
	size_t at;

	if (!ka_check_busy(ref, KA_IDLE))
		return (struct ka_insertion){ .status = -EBUSY };
	at = ka_bound(o, ka_array_data(ref), len, key, KA_LOWER_BOUND);
	if (at < len && !ka_less(o, key, ka_array_slot(ref, at)))
		return (struct ka_insertion){ .entry = ka_array_slot(ref, at), .status = 0 };
	if (ka_unlikely(len == ka_array_capacity(ref)))
		return (struct ka_insertion){ .place = at, .status = -EAGAIN };
	return ka_sorted_insert_at(ref, at);
}

/* Move the entry to @out; or with no @out, destroy it. */
static __always_inline bool ka_sorted_remove(struct ka_ref ref, const void *key, void *out)
{
	const void *entry = ka_sorted_lookup(ref, key);
	size_t at;

	if (!entry || !ka_check_busy(ref, KA_DESTROYING))
		return false;
	at = ka_index_of(ref, entry);
	if (!out)
		return !ka_array_remove(ref, at, 1, "");
	__builtin_memcpy(out, entry, ref.type->elem_size);
	ka_array_close_gap(ref, at, 1);
	ka_store_set_len(ka_array_store(ref), ka_array_len(ref) - 1);
	ka_note_removal(ref, at);
	return true;
}

/* Only the sort of the new entries is here, so that it has the comparison inlined. */
static __always_inline int __must_check
ka_sorted_build(struct ka_ref ref, const void *entries, size_t n, ka_merge_fn *sort, gfp_t gfp)
{
	struct ka_build build;
	const int err = __ka_sorted_begin_build(ref, &build, entries, n, gfp);

	if (err || !build.n)
		return err;
	sort(build.entries, build.n, build.scratch, NULL);
	__ka_sorted_end_build(ref, &build);
	return 0;
}

#endif
