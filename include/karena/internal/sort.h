/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The two sorts, untyped.
 *
 * ka_sort() is a quicksort with an explicit stack. It partitions without branching on
 * comparisons, because those branches are mispredicted. It skips runs of equal elements, sorts
 * short runs by insertion, and falls back to heapsort after too many partitions.
 *
 * ka_merge_sort() is stable. It sorts short runs by insertion, and merges them bottom-up.
 */
#ifndef _KARENA_INTERNAL_SORT_H
#define _KARENA_INTERNAL_SORT_H

#include <karena/internal/order.h>

#define KA_SORT_SMALL	16	/* the longest run to sort by insertion */
#define KA_SORT_DEPTH	24	/* runs on the stack */
#define KA_SORT_BLOCK	32	/* elements that ka_partition_large() scans at a time */
#define KA_SORT_LARGE	24	/* bytes; larger elements use ka_partition_large() */

/* Insertion sort with no early exit, and so no branch, for elements of up to 8 bytes. */
static __always_inline void ka_sort_words(struct ka_order o, char *data, size_t len)
{
	for (size_t i = 1; i < len; i++) {
		u64 low = 0;

		ka_put(o, &low, ka_nth(o, data, i));
		for (char *at = ka_nth(o, data, i); at != data; at -= o.size) {
			u64 other = 0;
			bool moves;

			ka_put(o, &other, at - o.size);
			ka_put(o, o.tmp, &low);
			ka_put(o, ka_nth(o, o.tmp, 1), &other);
			moves = ka_less(o, o.tmp, ka_nth(o, o.tmp, 1));
			ka_put(o, at, &(u64){ moves ? other : low });
			low = moves ? low : other;
		}
		ka_put(o, data, &low);
	}
}

/* A stable insertion sort. */
static __always_inline void ka_sort_small(struct ka_order o, char *data, size_t len)
{
	for (size_t i = 1; i < len; i++) {
		char *at = ka_nth(o, data, i);

		ka_put(o, o.tmp, at);
		for (; at != data && ka_less(o, o.tmp, at - o.size); at -= o.size)
			ka_put(o, at, at - o.size);
		ka_put(o, at, o.tmp);
	}
}

/* The median of three elements that are @step bytes apart. */
static __always_inline char *ka_median(struct ka_order o, char *a, size_t step)
{
	char *b = a + step, *c = b + step;
	const bool ab = ka_less(o, a, b), bc = ka_less(o, b, c), ac = ka_less(o, a, c);

	return ab == bc ? b : ab == ac ? c : a;
}

/* The median of three; or for a long run, the median of three such medians. */
static __always_inline char *ka_pick_pivot(struct ka_order o, char *data, size_t len)
{
	const size_t step = len / 9 * o.size;

	/* Move each median to where the final ka_median() reads it. */
	for (size_t i = 0; len > 128 && i < 3; i++) {
		char *three = data + 3 * i * step;

		ka_exchange(o, three + step, ka_median(o, three, step));
	}
	return ka_median(o, data + step, 3 * step);
}

/*
 * The pivot is moved to o.tmp, so the slot before the scan is always free. Each step moves the
 * element at the boundary there, and the scanned one to the boundary. Only the boundary's
 * advance depends on the comparison.
 */
static __always_inline char *ka_partition_small(struct ka_order o, char *data, char *end,
						enum ka_bound bound)
{
	char *boundary = data;

	ka_put(o, o.tmp, data);
#pragma GCC unroll 2
	for (char *next = data + o.size; next != end; next += o.size) {
		const bool before = ka_before(o, next, o.tmp, bound);

		ka_put(o, next - o.size, boundary);
		ka_put(o, boundary, next);
		boundary += before * o.size;
	}
	ka_put(o, end - o.size, boundary);
	ka_put(o, boundary, o.tmp);
	return boundary;
}

/*
 * Record in @offs which elements of a block are on the wrong side of @pivot, and return how
 * many. @stride is negative for the upper block, which is scanned downwards.
 */
static __always_inline size_t ka_find_misplaced(struct ka_order o, const char *elem, long stride,
						const char *pivot, enum ka_bound bound, u8 *offs)
{
	size_t n = 0;

#pragma GCC unroll 4
	for (u8 i = 0; i < KA_SORT_BLOCK; i++, elem += stride) {
		offs[n] = i;
		n += ka_before(o, elem, pivot, bound) == (stride < 0);
	}
	return n;
}

/* Partition at most two blocks. Returns the end of the lower side. */
static __always_inline char *ka_partition_rest(struct ka_order o, char *low, size_t len,
					       const char *pivot, enum ka_bound bound, u8 *offs)
{
	size_t below = 0;

	/* @offs lists the lower side from its front, and the upper side from its back. */
	for (size_t i = 0; i < len; i++) {
		offs[below] = i;
		offs[len - 1 - (i - below)] = i;
		below += ka_before(o, ka_nth(o, low, i), pivot, bound);
	}
	for (size_t i = 1; i <= below && offs[below - i] >= below; i++)
		ka_exchange(o, ka_nth(o, low, offs[below - i]), ka_nth(o, low, offs[len - i]));
	return ka_nth(o, low, below);
}

/* For elements that are costly to move: find the misplaced ones, and swap only those. */
static __always_inline char *ka_partition_large(struct ka_order o, char *data, char *high,
						enum ka_bound bound)
{
	u8 offs[2 * KA_SORT_BLOCK], *lows = offs, *highs = offs;
	const size_t block = KA_SORT_BLOCK * o.size;
	size_t nr_lows = 0, nr_highs = 0;
	char *low = data + o.size;

	while ((size_t)(high - low) > 2 * block) {
		if (!nr_lows) {
			lows = offs;
			nr_lows = ka_find_misplaced(o, low, o.size, data, bound, lows);
		}
		if (!nr_highs) {
			highs = offs + KA_SORT_BLOCK;
			nr_highs = ka_find_misplaced(o, high - o.size, -o.size, data, bound, highs);
		}
		for (; nr_lows && nr_highs; nr_lows--, nr_highs--)
			ka_exchange(o, ka_nth(o, low, *lows++), high - (*highs++ + 1) * o.size);
		low += nr_lows ? 0 : block;
		high -= nr_highs ? 0 : block;
	}
	low = ka_partition_rest(o, low, (size_t)(high - low) / o.size, data, bound, offs) - o.size;
	ka_exchange(o, data, low);
	return low;
}

/*
 * Partition around the first element, and return its new place. Equal elements go after it for
 * KA_LOWER_BOUND, and before it for KA_UPPER_BOUND.
 */
static __always_inline char *ka_partition(struct ka_order o, char *data, char *end,
					  enum ka_bound bound)
{
	if (o.size > KA_SORT_LARGE)
		return ka_partition_large(o, data, end, bound);
	return ka_partition_small(o, data, end, bound);
}

static __always_inline void ka_heapsort(struct ka_order o, void *data, size_t len)
{
	ka_heapify(o, data, len);
	for (size_t left = len; left > 1; left--)
		ka_pop_least(o, data, left);
	ka_reverse(data, len, o.size, o.tmp);
}

struct ka_run {
	char *start, *end;
};

/* Partition @run, leaving the smaller side in it. Returns the larger. */
static __always_inline struct ka_run ka_split(struct ka_order o, const char *data,
					      struct ka_run *run, size_t len)
{
	struct ka_run left = *run, right = *run;

	ka_exchange(o, run->start, ka_pick_pivot(o, run->start, len));
	/* If the pivot equals the element before the run, it is the least: skip its equals. */
	if (run->start != data && !ka_less(o, run->start - o.size, run->start)) {
		right.start = ka_partition(o, run->start, run->end, KA_UPPER_BOUND) + o.size;
		left.end = left.start;
	} else {
		left.end = ka_partition(o, run->start, run->end, KA_LOWER_BOUND);
		right.start = left.end + o.size;
	}
	if (left.end - left.start < right.end - right.start) {
		*run = left;
		return right;
	}
	*run = right;
	return left;
}

/* A run's budget is how many more times it may be partitioned before heapsort takes over. */
static __always_inline void ka_sort(struct ka_order o, void *data, size_t len)
{
	const size_t small = o.size > KA_SORT_LARGE ? KA_SORT_SMALL / 2 : KA_SORT_SMALL;
	struct ka_run run, waiting[KA_SORT_DEPTH];
	u8 budget, budgets[KA_SORT_DEPTH];
	size_t depth = 0;

	if (ka_is_sorted(o, data, len))
		return;
	run = (struct ka_run){ data, ka_nth(o, data, len) };
	budget = 2 * (64 - __builtin_clzll(len));
	for (;;) {
		len = (size_t)(run.end - run.start) / o.size;
		if (len > small && budget && depth < KA_SORT_DEPTH) {
			waiting[depth] = ka_split(o, data, &run, len);
			budgets[depth++] = --budget;
			continue;
		}
		if (ka_unlikely(len > small))
			ka_heapsort(o, run.start, len);
		else if (o.size <= sizeof(u64))
			ka_sort_words(o, run.start, len);
		else
			ka_sort_small(o, run.start, len);
		if (!depth--)
			return;
		run = waiting[depth];
		budget = budgets[depth];
	}
}

/* Merge from the back, with the right run, which is never the longer, moved to @scratch. */
static __always_inline void ka_merge(struct ka_order o, char *start, char *middle, char *end,
				     char *scratch)
{
	char *right = scratch + (end - middle);

	if (!ka_less(o, middle, middle - o.size))
		return;
	memcpy(scratch, middle, end - middle);
	while (middle != start && right != scratch) {
		const bool left_last = ka_less(o, right - o.size, middle - o.size);

		end -= o.size;
		ka_put(o, end, (left_last ? middle : right) - o.size);
		middle -= left_last * o.size;
		right -= !left_last * o.size;
	}
	memcpy(start, scratch, right - scratch);
}

/* The same for runs of any length, with no scratch. It moves each element O(log n) times. */
void __ka_merge_in_place(struct ka_order o, void *start, void *middle, void *end);

/* @scratch holds @len / 2 elements. With none, the merges are in place, and slower. */
static __always_inline void ka_merge_sort(struct ka_order o, void *data, size_t len, void *scratch)
{
	const struct ka_order no_tmp = { o.less, o.ctx, o.size, NULL };

	for (size_t at = 0; at < len; at += KA_SORT_SMALL)
		ka_sort_small(o, ka_nth(o, data, at),
			      len - at < KA_SORT_SMALL ? len - at : KA_SORT_SMALL);
	for (size_t run = KA_SORT_SMALL; run < len; run *= 2) {
		for (size_t at = 0; at + run < len; at += 2 * run) {
			char *start = ka_nth(o, data, at), *middle = ka_nth(o, start, run);
			char *end = ka_nth(o, data, len - at < 2 * run ? len : at + 2 * run);

			if (scratch)
				ka_merge(o, start, middle, end, scratch);
			else
				__ka_merge_in_place(no_tmp, start, middle, end);
		}
	}
}

/* The scratch for a merge sort of @len elements. NULL for a few, or with no @heap. */
static __always_inline int __must_check
ka_scratch_alloc(struct ka_heap *heap, size_t len, size_t size, size_t align, gfp_t gfp,
		 void **scratch)
{
	*scratch = NULL;
	if (!heap || len <= KA_SORT_SMALL)
		return 0;
	*scratch = ka_kvalloc_aligned(heap, len / 2 * size, align, gfp);
	return *scratch ? 0 : -ENOMEM;
}

/* ka_merge_sort() for one comparison. */
typedef void ka_merge_fn(void *data, size_t len, void *scratch, void *ctx);

static __always_inline int __must_check
ka_stable_sort(ka_merge_fn *sort, void *data, size_t len, size_t size, size_t align, void *ctx,
	       gfp_t gfp)
{
	void *scratch;
	const int err = ka_scratch_alloc(ka_default_heap, len, size, align, gfp, &scratch);

	if (err)
		return err;
	sort(data, len, scratch, ctx);
	ka_free(ka_default_heap, scratch);
	return 0;
}

#define __ka_order(name, ctx, tmp)					\
	((struct ka_order){ __##name##_less, ctx, sizeof(name##_elem_t), tmp })

/* Define __name_merge_sort(), a ka_merge_fn. */
#define __KA_MERGE_SORT(name)									\
__KA_WITH(name##_elem_t tmp, void, __##name##_merge_sort,					\
	  (void *data, size_t len, void *scratch, void *ctx),					\
	  ka_merge_sort(__ka_order(name, ctx, &tmp), data, len, scratch))

#endif
