// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Swapping, rotating and merging memory in place.
 *
 * None of these allocates or needs a temporary element. So they cannot fail, and they work for
 * elements of any size, in any storage.
 */
#include "internal.h"

void ka_swap_bytes(void *a, void *b, size_t size)
{
	ka_swap_pieces(a, b, size);
}
EXPORT_SYMBOL_KARENA(ka_swap_bytes);

/* Each swap puts the shorter side in its final place, until one side fits on the stack. */
void __ka_rotate(void *start, void *middle, void *end)
{
	size_t left = middle - start, right = end - middle;
	unsigned long tmp[16];

	while (min(left, right) > sizeof(tmp)) {
		if (left <= right) {
			ka_swap_bytes(start, start + left, left);
			start += left;
			right -= left;
		} else {
			left -= right;
			ka_swap_bytes(start + left, start + left + right, right);
		}
	}
	if (!left || !right)
		return;
	if (left <= right) {
		memcpy(tmp, start, left);
		memmove(start, start + left, right);
		memcpy(start + right, tmp, left);
	} else {
		memcpy(tmp, start + left, right);
		memmove(start + right, start, left);
		memcpy(start, tmp, right);
	}
}
EXPORT_SYMBOL_KARENA(__ka_rotate);

/*
 * Put the middle element of the shorter run in its place, by one rotation, and merge what is
 * on each side of it. So the recursion is no deeper than the logarithm of the shorter run.
 */
static void merge(const struct ka_order *o, char *start, char *middle, char *end)
{
	while (start != middle && middle != end && ka_less(*o, middle, middle - o->size)) {
		const size_t left = (middle - start) / o->size, right = (end - middle) / o->size;
		char *from, *to, *placed;

		if (left <= right) {
			from = ka_nth(*o, start, left / 2);
			to = ka_nth(*o, middle, ka_bound(*o, middle, right, from, KA_LOWER_BOUND));
			placed = from + (to - middle);
		} else {
			to = ka_nth(*o, middle, right / 2);
			from = ka_nth(*o, start, ka_bound(*o, start, left, to, KA_UPPER_BOUND));
			placed = from + (to - middle);
			to += o->size;
		}
		__ka_rotate(from, middle, to);
		merge(o, start, from, placed);
		start = placed + o->size;
		middle = to;
	}
}

void __ka_merge_in_place(struct ka_order o, void *start, void *middle, void *end)
{
	merge(&o, start, middle, end);
}
EXPORT_SYMBOL_KARENA(__ka_merge_in_place);
