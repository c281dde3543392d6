// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Work on a whole sparse array. */
#include <karena/sparse_array.h>

/* The slots grow last, so that a failure moves no element. */
int __ka_sparse_reserve(struct ka_sparse_ref ref, size_t total, gfp_t gfp)
{
	return ka_array_refusal(ref.slots.layout, total) ?:
	       ka_array_reserve(ref.live, KA_WORDS_FOR(total), gfp) ?:
	       ka_array_reserve(ref.slots, total, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_sparse_reserve);

/* Close the holes, keeping the elements' order. */
void __ka_sparse_compact(struct ka_sparse_ref ref, ka_moved_fn *moved, void *ctx)
{
	struct ka_bit_cursor at = {};
	size_t from, to = 0;

	if (!ref.raw->holes)
		return;
	for (; ka_bit_step(ref.live, &at, &from); to++) {
		if (from == to)
			continue;
		memcpy(ka_array_slot(ref.slots, to), ka_array_slot(ref.slots, from),
		       ref.slots.layout->size);
		ka_bit_assign(ref.live, from, false);
		ka_bit_assign(ref.live, to, true);
		if (moved)
			moved(from, to, ctx);
	}
	ka_sparse_cut(ref, to);
}
EXPORT_SYMBOL_KARENA(__ka_sparse_compact);

/* Drop the holes past the last element, and link the rest again, the lowest first. */
static void drop_last_holes(struct ka_sparse_ref ref)
{
	size_t end = ref.raw->slots.len;

	while (end && !ka_bit_test(ref.live, end - 1))
		end--;
	ka_sparse_cut(ref, end);
	while (end--)
		if (!ka_bit_test(ref.live, end))
			ka_sparse_link_hole(ref, end);
}

int __ka_sparse_shrink(struct ka_sparse_ref ref, gfp_t gfp)
{
	drop_last_holes(ref);
	return __ka_array_shrink(ref.live, gfp) ?: __ka_array_shrink(ref.slots, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_sparse_shrink);

/* Make @to, which must have no elements, a copy of @from's bytes. */
int __ka_sparse_mirror(struct ka_sparse_ref to, struct ka_sparse_ref from, gfp_t gfp)
{
	const size_t slots = from.raw->slots.len, words = KA_WORDS_FOR(slots);
	const int err = __ka_sparse_reserve(to, slots, gfp);

	if (err || to.raw == from.raw)
		return err;
	ka_sparse_forget(to);
	if (slots) {
		memcpy(ka_array_claim(to.slots, slots), ka_array_data(from.slots),
		       slots * to.slots.layout->size);
		memcpy(ka_array_claim(to.live, words), ka_array_data(from.live),
		       words * sizeof(long));
	}
	to.raw->holes = from.raw->holes;
	to.raw->next_hole = from.raw->next_hole;
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_sparse_mirror);
