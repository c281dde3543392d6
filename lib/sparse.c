// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The sparse array's slow paths, and its calls that work on all of it.
 *
 * Three things must agree: the bitmap, the count of holes, and the list of holes. The bitmap is
 * the authority. A call that changes many slots keeps that correct, and has ka_sparse_relink()
 * rebuild the other two from it.
 */
#include "internal.h"

/* The cursor is set up as if a loop had visited everything before @from. */
int __ka_sparse_next(struct ka_ref ref, size_t from)
{
	struct ka_cursor at = { .index = from / KA_WORD_BITS + 1, .bits = -ka_bit_mask(from) };
	size_t index;

	return ka_sparse_advance(ref, &at, &index) ? (int)index : -ENOENT;
}
EXPORT_SYMBOL_KARENA(__ka_sparse_next);

/*
 * Add a slot at the end, and return its index or an errno. The bitmap grows first, so that a
 * failure moves no element.
 */
int __ka_sparse_append(struct ka_ref ref, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const size_t index = ka_array_len(ref);
	int err = 0;

	if (index / KA_WORD_BITS == ka_sparse(ref)->live.len)
		err = ka_live_extend(ref, gfp);
	err = err ?: ka_store_expand(ka_array_store(ref), 1, gfp);
	if (err)
		return err;
	ka_state(ref)->reuses += !index;	/* it may have been cleared */
	ka_store_push(ka_array_store(ref), 1);
	ka_live_assign(ref, index, true);
	return index;
}
EXPORT_SYMBOL_KARENA(__ka_sparse_append);

int __ka_sparse_reserve(struct ka_ref ref, size_t total, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);

	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	return ka_store_check_len(&ref.type->elems, total) ?: ka_live_reserve(ref, total, gfp) ?:
	       ka_store_reserve(ka_array_store(ref), total, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_sparse_reserve);

/*
 * Empty the array, and then run the destroy hooks from the old bitmap. The hooks cannot add, so
 * the bitmap and the slots stay as they are.
 */
void __ka_sparse_destroy_all(struct ka_ref ref)
{
	const struct ka_store slots = ka_array_store(ref), live = ka_live_store(ref);
	const size_t was = slots.raw->len, words = live.raw->len;
	const unsigned long *bits = ka_store_data(live);
	const enum ka_busy outer = ka_enter(ref, KA_DESTROYING);

	ka_sparse_reset(ref);
	for (size_t word = 0; word < words; word++) {
		word = __ka_live_next_word(bits, ka_store_capacity(live), words, word);
		for (unsigned long left = word < words ? bits[word] : 0; left; left &= left - 1)
			ka_destroy(ref.type, ka_array_slot(ref, word * KA_WORD_BITS + __ffs(left)));
	}
	ka_leave(ref, outer);
	ka_store_poison(slots, was);
}
EXPORT_SYMBOL_KARENA(__ka_sparse_destroy_all);

/* Drop the holes past the last element, and link the rest again, the lowest first. */
void ka_sparse_relink(struct ka_ref ref)
{
	const unsigned long *words = ka_live_words(ref);
	struct ka_sparse *raw = ka_sparse(ref);
	size_t end = ka_array_len(ref);

	while (end && !ka_bit_test(words, end - 1))
		end--;
	ka_store_set_len(ka_array_store(ref), end);
	ka_live_set_len(ref, end);
	raw->holes = 0;
	raw->next_hole = 0;
	while (end--) {
		if (!ka_bit_test(words, end)) {
			raw->holes++;
			ka_sparse_link_hole(ref, end);
		}
	}
}

/*
 * Returns false, with a report, if @moved added or removed an element. The fast paths of a type
 * with no hooks do not check for KA_FROZEN.
 */
static bool call_moved(struct ka_ref ref, ka_moved_fn *moved, size_t from, size_t to, void *ctx)
{
	const size_t len = ka_array_len(ref);

	moved(from, to, ctx);
	return ka_loop_check(ref, ka_array_len(ref) == len && !ka_sparse(ref)->next_hole);
}

/* Move the elements down over the holes, in order. The list of holes is empty meanwhile. */
void __ka_sparse_compact(struct ka_ref ref, ka_moved_fn *moved, void *ctx)
{
	struct ka_cursor at = {};
	size_t from;

	if (!ka_check_busy(ref, KA_IDLE) || !ka_sparse(ref)->holes)
		return;
	ka_note_change(ref);
	ka_enter(ref, KA_FROZEN);
	ka_sparse(ref)->next_hole = 0;
	for (size_t to = 0; ka_sparse_advance(ref, &at, &from); to++) {
		if (from == to)
			continue;
		memcpy(ka_array_slot(ref, to), at.elem, ref.type->elems.size);
		ka_live_assign(ref, to, true);
		ka_live_assign(ref, from, false);
		if (moved && !call_moved(ref, moved, from, to, ctx))
			break;
	}
	ka_leave(ref, KA_IDLE);
	ka_sparse_relink(ref);
}
EXPORT_SYMBOL_KARENA(__ka_sparse_compact);

int __ka_sparse_shrink(struct ka_ref ref, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);

	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	ka_sparse_relink(ref);
	return ka_live_shrink(ref, gfp) ?: __ka_store_shrink(ka_array_store(ref), gfp);
}
EXPORT_SYMBOL_KARENA(__ka_sparse_shrink);

/*
 * Copy each element through its hooks into the same slot of @to, whose length is still 0. The
 * bitmap of @to records the finished copies, so that a failure can destroy those.
 */
static int copy_elements(struct ka_ref to, struct ka_ref from, size_t slots, gfp_t gfp)
{
	unsigned long *done = memset(ka_live_words(to), 0, KA_WORDS_FOR(slots) * sizeof(long));
	struct ka_copier copier;
	struct ka_cursor at = {};
	size_t index;
	int err = 0;

	ka_copier_begin(&copier, to, from);
	while (!err && ka_sparse_advance(from, &at, &index) && index < slots) {
		err = ka_copy(&copier, ka_array_slot(to, index), at.elem, gfp);
		ka_bit_assign(done, index, !err);
	}
	if (err)
		ka_copier_undo(&copier);
	for (index = 0; err && index < slots; index++)
		if (ka_bit_test(done, index))
			ka_destroy(to.type, ka_array_slot(to, index));
	ka_copier_end(&copier);
	return err;
}

/* Give @to, which is reset and has the capacity, the same elements at the same indices. */
int ka_sparse_copy(struct ka_ref to, struct ka_ref from, gfp_t gfp)
{
	const struct ka_store store = ka_array_store(to);
	const size_t slots = ka_array_len(from);
	int err = 0;

	if (!slots)
		return 0;
	memcpy(ka_store_push(store, slots), ka_array_data(from), slots * store.layout->size);
	if (ka_copies(to.type)) {
		store.raw->len = 0;
		err = copy_elements(to, from, slots, gfp);
		store.raw->len = slots;
	} else {
		memcpy(ka_live_words(to), ka_live_words(from), KA_WORDS_FOR(slots) * sizeof(long));
	}
	if (err) {
		ka_sparse_reset(to);
		return err;
	}
	ka_live_set_len(to, slots);
	ka_sparse(to)->holes = ka_sparse(from)->holes;
	ka_sparse(to)->next_hole = ka_sparse(from)->next_hole;
	/* The source has a hole that is not linked while it destroys or compacts. */
	if (ka_busy(from) || ka_copies(to.type))
		ka_sparse_relink(to);
	return 0;
}

int __ka_sparse_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp)
{
	ka_sparse_reset(to);
	return __ka_sparse_reserve(to, ka_array_len(from), gfp) ?: ka_sparse_copy(to, from, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_sparse_clone);
