// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Work on a whole set or map. The entries grow and shrink last, so that a failure moves none. */
#include "internal.h"

size_t __ka_table_capacity(struct ka_ref ref)
{
	return min(ka_sparse_capacity(ref), ka_index_capacity(ref));
}
EXPORT_SYMBOL_KARENA(__ka_table_capacity);

int __ka_table_reserve(struct ka_ref ref, size_t total, gfp_t gfp)
{
	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	return ka_store_refusal(&ref.type->elems, total) ?: ka_index_reserve(ref, total, gfp) ?:
	       __ka_sparse_reserve(ref, total, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_table_reserve);

int __ka_table_shrink(struct ka_ref ref, gfp_t gfp)
{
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
static void follow(size_t from, size_t to, void *arg)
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

void __ka_table_compact(struct ka_ref ref, ka_moved_fn *moved, void *ctx)
{
	struct compaction how = { ref, moved, ctx };

	if (!ka_check_busy(ref, KA_IDLE) || !ka_sparse(ref)->holes)
		return;
	__ka_sparse_compact(ref, moved ? follow : NULL, &how);
	ka_index_rebuild(ref);
}
EXPORT_SYMBOL_KARENA(__ka_table_compact);

/* With no index and no room, every call by key takes a slow path, which reports it. */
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

void __ka_table_end_sort(struct ka_ref ref)
{
	ka_leave(ref, KA_IDLE);
	ka_index_rebuild(ref);
}
EXPORT_SYMBOL_KARENA(__ka_table_end_sort);

/* A table that is logging has a large index for few entries, which a rebuild would wipe. */
static void index_copies(struct ka_ref ref)
{
	struct ka_cursor at = {};
	size_t index;

	while (ka_index(ref)->logging && !ka_index_is_alarmed(ref)) {
		if (!ka_sparse_advance(ref, &at, &index))
			return;
		ka_index_add(ref, ka_index_hash(ref, at.elem), index);
	}
	ka_index_rebuild(ref);
}

int __ka_table_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp)
{
	int err;

	ka_sparse_reset(to);
	err = __ka_table_reserve(to, ka_array_len(from), gfp) ?: ka_sparse_copy(to, from, gfp);
	if (!err && ka_sparse_len(to))
		index_copies(to);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_table_clone);
