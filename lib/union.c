// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The union of two hash tables, which adds every missing entry or none.
 *
 * All the capacity is reserved first, so after that only a copy hook can fail. Until the last
 * hook has run, the copies are pending: they are in the index, but their bits in the bitmap are
 * clear, and they count as holes that are not linked. That identifies them for a rollback with
 * no extra memory.
 */
#include "internal.h"

/*
 * Grow the index and the bitmap for @missing more entries. *@extra is how many of those will
 * not fit in holes.
 */
static int reserve_index(struct ka_ref ref, size_t missing, size_t *extra, gfp_t gfp)
{
	const int err = ka_index_expand(ref, ka_sparse_len(ref) + missing, gfp);

	*extra = missing - min_t(size_t, missing, ka_sparse(ref)->holes);
	return err < 0 ? err : ka_store_check_len(&ref.type->elems, ka_array_len(ref) + *extra) ?:
	       ka_live_reserve(ref, ka_array_len(ref) + *extra, gfp);
}

static void set_pending(struct ka_ref ref, size_t index, bool pending)
{
	ka_sparse(ref)->holes += pending ? 1 : -1;
	ka_live_assign(ref, index, !pending);
}

/* With no copy hook nothing can fail, so the copy need not be pending. */
static int add_copy(struct ka_copier *copier, const void *entry, u64 hash, gfp_t gfp)
{
	const struct ka_ref ref = copier->to;
	const int index = ka_sparse_new_slot(ref, gfp);
	int err;

	if (index < 0)
		return index;
	if (ka_copies(ref.type))
		set_pending(ref, index, true);
	err = ka_copy(copier, ka_array_slot(ref, index), entry, gfp);
	if (!err)
		ka_index_add(ref, hash, index);
	return err;
}

/*
 * Returns -EAGAIN if the index must switch to SipHash while copies are pending. A rebuild would
 * lose those, so the caller rolls back and tries again.
 */
static int add_copies(struct ka_copier *copier, size_t missing, gfp_t gfp)
{
	const struct ka_ref ref = copier->to;
	struct ka_cursor at = {};
	struct ka_place place;
	int err = 0;

	while (!err && missing && ka_entries_advance(copier->from, &at)) {
		const u64 hash = ka_index_hash(ref, at.elem);

		if (ka_table_probe(ref, hash, at.elem, NULL, &place))
			continue;
		err = add_copy(copier, at.elem, hash, gfp);
		missing--;
		if (err || !ka_index_needs_siphash(ref))
			continue;
		if (ka_copies(ref.type))
			return -EAGAIN;
		ka_index_rebuild(ref);
	}
	return err;
}

/* Make every pending copy an ordinary entry. */
static void keep_pending(struct ka_ref ref, struct ka_ref with)
{
	struct ka_place place;

	for (struct ka_cursor at = {}; ka_entries_advance(with, &at);)
		if (ka_table_probe(ref, ka_index_hash(ref, at.elem), at.elem, NULL, &place) &&
		    !ka_sparse_is_valid(ref, place.elem))
			set_pending(ref, place.elem, false);
}

/*
 * Mark the pending copies as removed, and return how many. This scans the index, since a hook
 * may have changed the other table.
 */
static size_t remove_pending(struct ka_ref ref)
{
	u64 *controls = ka_table_controls(ref);
	const u32 *slots = ka_index_slots(ka_index(ref), controls, 0);
	size_t n = 0;

	for (size_t at = 0; at < (size_t)ka_index(ref)->groups.len * KA_GROUP_SLOTS; at++)
		if ((u8)(controls[at / KA_GROUP_SLOTS] >> at % KA_GROUP_SLOTS * 8) &&
		    !ka_sparse_is_valid(ref, slots[at]))
			n += ka_table_mark_removed(ref, slots[at]);
	return n;
}

/*
 * With copy hooks, the old buffer of entries is kept until the end, so that a failure can
 * return to it and leave pointers to entries valid.
 */
static int try_union(struct ka_ref ref, struct ka_ref with, size_t missing, gfp_t gfp)
{
	const struct ka_store slots = ka_array_store(ref);
	struct ka_growth growth = {};
	struct ka_copier copier;
	size_t extra;
	int err;

	err = reserve_index(ref, missing, &extra, gfp);
	if (!err && ka_copies(ref.type))
		err = ka_growth_begin(&growth, slots, extra, gfp);
	else if (!err)
		err = ka_store_expand(slots, extra, gfp);
	if (err)
		return err;

	ka_copier_begin(&copier, ref, with);
	err = add_copies(&copier, missing, gfp);
	if (!err && ka_copies(ref.type))
		keep_pending(ref, with);
	if (err) {
		const size_t removed = remove_pending(ref);

		ka_copier_undo(&copier);
		ka_table_destroy_removed(ref, removed);
	}
	ka_copier_end(&copier);
	if (err)
		ka_sparse_relink(ref);
	ka_growth_end(&growth, slots, !err);
	return err;
}

/*
 * @missing is how many keys of @with are not in the table. A rollback for SipHash is retried
 * once, and reserve_index() then makes the switch.
 */
int __ka_table_union(struct ka_ref ref, struct ka_ref with, size_t missing, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	int err;

	if (!ka_check_busy(ref, KA_IDLE) || !ka_check_busy(with, KA_FROZEN))
		return -EBUSY;
	if (!missing)
		return 0;
	err = try_union(ref, with, missing, gfp);
	if (err == -EAGAIN && ka_index_needs_siphash(ref))
		err = try_union(ref, with, missing, gfp);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_table_union);
