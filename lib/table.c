// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The slow paths of the set and the map, and their calls that work on a whole table.
 *
 * Most of them act on the index and then on the sparse array of entries. In that order, a
 * failure to allocate moves no entry.
 *
 * A call that must remove several entries before it destroys any cannot allocate a list of
 * them. It gives their index slots KA_TAG_REMOVED instead, and then scans for that tag.
 */
#include "internal.h"

size_t __ka_table_capacity(struct ka_ref ref)
{
	return min(ka_sparse_capacity(ref), ka_index_capacity(ref));
}
EXPORT_SYMBOL_KARENA(__ka_table_capacity);

/* The slow path of an insert, for a missing key. -EAGAIN means that @hash is out of date. */
struct ka_insertion __ka_table_insert(struct ka_ref ref, u64 hash, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	int rebuilt = 0, elem;

	if (!ka_check_busy(ref, KA_IDLE))
		return (struct ka_insertion){ .status = -EBUSY };
	if (ka_sparse_len(ref) >= ka_index(ref)->limit)
		rebuilt = ka_index_expand(ref, ka_sparse_len(ref) + 1, gfp);
	elem = rebuilt > 0 ? -EAGAIN : rebuilt ?: ka_sparse_new_slot(ref, gfp);
	if (elem < 0)
		return (struct ka_insertion){ .status = elem };
	ka_index_add(ref, hash, elem);
	return (struct ka_insertion){ .entry = ka_array_slot(ref, elem), .status = 1 };
}
EXPORT_SYMBOL_KARENA(__ka_table_insert);

int __ka_table_reserve(struct ka_ref ref, size_t total, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);

	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	return ka_store_check_len(&ref.type->elems, total) ?: ka_index_reserve(ref, total, gfp) ?:
	       __ka_sparse_reserve(ref, total, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_table_reserve);

int __ka_table_shrink(struct ka_ref ref, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);

	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	return ka_index_shrink(ref, gfp) ?: __ka_sparse_shrink(ref, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_table_shrink);

void __ka_table_rehash(struct ka_ref ref)
{
	if (ka_check_busy(ref, KA_IDLE))
		ka_index_rebuild(ref);
}
EXPORT_SYMBOL_KARENA(__ka_table_rehash);

struct compaction {
	struct ka_ref ref;
	ka_moved_fn *moved;
	void *ctx;
};

/* Point the index to the entry's new slot, so that the caller's callback can look it up. */
static void update_index(size_t from, size_t to, void *arg)
{
	const struct compaction *how = arg;
	const struct ka_ref ref = how->ref;
	const u64 hash = ka_index_hash(ref, ka_array_slot(ref, to));
	u64 *controls = ka_table_controls(ref);
	struct ka_place place;

	if (ka_table_probe(ref, hash, NULL, ka_array_slot(ref, from), &place))
		ka_index_slots(ka_index(ref), controls, place.control - controls)[place.slot] = to;
	how->moved(from, to, how->ctx);
}

/* With a callback, the index is updated at each move. Either way it is rebuilt at the end. */
void __ka_table_compact(struct ka_ref ref, ka_moved_fn *moved, void *ctx)
{
	struct compaction how = { ref, moved, ctx };

	if (!ka_check_busy(ref, KA_IDLE) || !ka_sparse(ref)->holes)
		return;
	__ka_sparse_compact(ref, moved ? update_index : NULL, &how);
	ka_index_rebuild(ref);
}
EXPORT_SYMBOL_KARENA(__ka_table_compact);

/*
 * Compact the entries for a sort. The index is made to look empty and full at once, so that any
 * look-up or insert from the comparison takes a slow path, which reports it.
 */
bool __ka_table_begin_sort(struct ka_ref ref)
{
	if (!ka_check_busy(ref, KA_IDLE) || !ka_sparse_len(ref))
		return false;
	__ka_sparse_compact(ref, NULL, NULL);
	ka_note_change(ref);
	ka_enter(ref, KA_REORDERING);
	ka_index(ref)->groups.len = 0;
	ka_index(ref)->limit = 0;
	return true;
}
EXPORT_SYMBOL_KARENA(__ka_table_begin_sort);

/*
 * Hide an entry from look-ups, and mark it for ka_table_destroy_removed(). Returns false, with
 * a report, if its key has been changed.
 */
bool ka_table_mark_removed(struct ka_ref ref, size_t index)
{
	const void *entry = ka_array_slot(ref, index);
	struct ka_place place;

	if (!ka_table_probe(ref, ka_index_hash(ref, entry), NULL, entry, &place)) {
		ka_warn_misuse(KA_MISUSE_KEY, "%s: the key at index %zu has changed",
			       ref.type->name, index);
		return false;
	}
	ka_table_unindex(ref, place);
	*place.control |= (u64)KA_TAG_REMOVED << 8 * place.slot;
	return true;
}

/* Destroy the @n marked entries, which count as holes already, and link their slots. */
void ka_table_destroy_removed(struct ka_ref ref, size_t n)
{
	const struct ka_store slots = ka_array_store(ref);
	const enum ka_busy outer = ka_enter(ref, KA_DESTROYING);
	const size_t was = slots.raw->len;

	for (size_t group = 0; n; n--) {
		const size_t index = ka_index_pop_removed(ref, &group);

		ka_destroy(ref.type, ka_store_slot(slots, index));
		if (slots.raw->len)	/* unless a hook has cleared the table */
			ka_sparse_link_hole(ref, index);
	}
	ka_leave(ref, outer);
	ka_store_poison(slots, was);
}

/* Remove all that pass @test before destroying any, since one may own what @test reads. */
size_t __ka_table_remove_together(struct ka_ref ref, ka_test_fn *test, void *ctx)
{
	struct ka_cursor at = {};
	size_t index, n = 0;

	while (ka_sparse_advance(ref, &at, &index)) {
		if (test(at.elem, ctx) && ka_table_mark_removed(ref, index)) {
			ka_sparse(ref)->holes++;
			ka_live_assign(ref, index, false);
			n++;
		}
	}
	ka_table_destroy_removed(ref, n);
	return n;
}
EXPORT_SYMBOL_KARENA(__ka_table_remove_together);

/* The index is rebuilt rather than copied, since each table has its own seed. */
int __ka_table_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp)
{
	int err;

	ka_sparse_reset(to);
	err = __ka_table_reserve(to, ka_array_len(from), gfp) ?: ka_sparse_copy(to, from, gfp);
	if (!err && ka_sparse_len(to))
		ka_index_rebuild(to);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_table_clone);
