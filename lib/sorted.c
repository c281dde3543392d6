// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The sorted map's slow paths: growth for an insert, _union and _build.
 *
 * Inserting many entries one by one would take quadratic time. So _union and _build append them
 * in order, and merge the two runs in place. The map is KA_REORDERING meanwhile. _build is
 * split in two, so that the sort between the halves has the comparison inlined.
 */
#include "internal.h"

/*
 * Merge the sorted entries from @first on into those before. The merge is stable, so a new
 * entry follows an old one with the same key. Returns the first rank that may have changed.
 */
static size_t merge_tail(struct ka_ref ref, size_t first)
{
	const struct ka_order o = ka_sorted_order(ref, NULL);
	void *tail = ka_array_slot(ref, first);
	const size_t from = ka_bound(o, ka_array_data(ref), first, tail, KA_LOWER_BOUND);

	__ka_merge_in_place(o, ka_array_slot(ref, from), tail,
			    ka_array_slot(ref, ka_array_len(ref)));
	return from;
}

/* The slow path of an insert: the map is full. */
struct ka_insertion __ka_sorted_insert(struct ka_ref ref, size_t at, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const int err = ka_store_expand(ka_array_store(ref), 1, gfp);

	return err ? (struct ka_insertion){ .status = err } : ka_sorted_insert_at(ref, at);
}
EXPORT_SYMBOL_KARENA(__ka_sorted_insert);

/* @missing is how many keys of @with are not in the map. */
int __ka_sorted_union(struct ka_ref ref, struct ka_ref with, size_t missing, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const size_t had = ka_array_len(ref);
	struct ka_appender ap;
	int err;

	err = ka_append_begin(&ap, ref, with, missing, gfp);
	if (err)
		return err;
	for (struct ka_cursor at = {}; !err && ap.added < missing && ka_entries_advance(with, &at);)
		if (!ka_sorted_lookup(ref, at.elem))
			err = ka_append(&ap, at.elem, gfp);
	if (ka_append_end(&ap, err) || !ap.added)
		return err;
	ka_note_change(ref);
	ka_enter(ref, KA_REORDERING);
	merge_tail(ref, had);
	ka_leave(ref, KA_IDLE);
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_sorted_union);

/*
 * Append @entries, unsorted, and allocate scratch for their sort. An arena could not free
 * scratch, so only a map in a heap has any.
 */
int __ka_sorted_begin_build(struct ka_ref ref, struct ka_build *build, const void *entries,
			    size_t n, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const struct ka_store store = ka_array_store(ref);
	struct ka_heap *heap = store.layout->backing == KA_BACKING_HEAP ? ka_allocator(ref) : NULL;
	int err;

	build->n = 0;
	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	/* Its own entries would each replace themselves. */
	if (!n || ka_is_within(entries, ka_array_data(ref), ka_array_used(ref)))
		return 0;
	err = ka_store_check_len(store.layout, ka_next_capacity(store, n)) ?:
	      ka_scratch_alloc(heap, n, store.layout->size, store.layout->align, gfp,
			       &build->scratch);
	if (err)
		return err;
	err = ka_store_expand(store, n, gfp);
	if (err) {
		if (build->scratch)
			ka_free(heap, build->scratch);
		return err;
	}
	build->entries = memcpy(ka_store_push(store, n), entries, n * store.layout->size);
	build->n = n;
	ka_note_change(ref);
	ka_enter(ref, KA_REORDERING);
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_sorted_begin_build);

static void zero_shared_part(const struct ka_part *part, void *entry, void *later)
{
	if (part->destroy && ka_part_is_same(part, entry + part->at, later + part->at))
		memset(entry + part->at, 0, part->size);
}

/*
 * Where the entries @at and @later have the same key or value, zero it in @at, so that
 * destroying @at does not destroy it.
 */
static void zero_shared(struct ka_ref ref, size_t at, size_t later)
{
	zero_shared_part(&ref.type->key, ka_array_slot(ref, at), ka_array_slot(ref, later));
	zero_shared_part(&ref.type->value, ka_array_slot(ref, at), ka_array_slot(ref, later));
}

/*
 * Return the rank of the last entry that has the key of the one at @first. The others are to be
 * destroyed, so any part that they share with it is zeroed.
 */
static size_t last_with_key(struct ka_ref ref, size_t first)
{
	size_t last = first;

	while (last + 1 < ka_array_len(ref) &&
	       !ref.type->less(ka_array_slot(ref, last), ka_array_slot(ref, last + 1), NULL))
		last++;
	/* The first may be the map's old entry, which can share a part with any new one. */
	for (size_t at = first + 1; ka_destroys(ref.type) && at <= last; at++) {
		zero_shared(ref, first, at);
		if (at != last)
			zero_shared(ref, at, last);
	}
	return last;
}

/* Merge the sorted new entries. Of those with one key, keep the last and destroy the rest. */
void __ka_sorted_end_build(struct ka_ref ref, const struct ka_build *build)
{
	const size_t len = ka_array_len(ref);
	size_t kept = merge_tail(ref, len - build->n);

	if (build->scratch)
		ka_free(ka_allocator(ref), build->scratch);
	for (size_t at = kept; at < len; at++) {
		at = last_with_key(ref, at);
		ka_array_replace(ref, kept++, at);
	}
	ka_leave(ref, KA_IDLE);
	ka_array_destroy_tail(ref, kept);
}
EXPORT_SYMBOL_KARENA(__ka_sorted_end_build);
