/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Binary search and binary heaps, untyped. They and the sorts in sort.h are inlined into one
 * function per order, where the size and the comparison are constants. None relies on the
 * comparison to stay in bounds, so a faulty one gives only a wrong order.
 */
#ifndef _KARENA_INTERNAL_ORDER_H
#define _KARENA_INTERNAL_ORDER_H

#include <karena/heap.h>
#include <karena/view.h>

/* The temporary elements that a sort needs. ka_sort_words() compares two copies. */
#define KA_SORT_TMPS(size)	((size) <= sizeof(u64) ? 2 : 1)

/* How to compare and move elements. It is passed by value, so that it folds to constants. */
struct ka_order {
	bool (*less)(const void *a, const void *b, void *ctx);
	void *ctx;
	size_t size;
	void *tmp;	/* space for KA_SORT_TMPS(size) elements, if any are to move */
};

static __always_inline bool ka_less(struct ka_order o, const void *a, const void *b)
{
	return o.less(a, b, o.ctx);
}

static __always_inline char *ka_nth(struct ka_order o, const void *data, size_t index)
{
	return (char *)data + index * o.size;
}

static __always_inline void ka_put(struct ka_order o, void *to, const void *from)
{
	__builtin_memcpy(to, from, o.size);
}

static __always_inline void ka_exchange(struct ka_order o, void *a, void *b)
{
	ka_put(o, o.tmp, a);
	ka_put(o, a, b);
	ka_put(o, b, o.tmp);
}

enum ka_bound { KA_LOWER_BOUND, KA_UPPER_BOUND };

/* Does @elem belong before that bound of @key? */
static __always_inline bool ka_before(struct ka_order o, const void *elem, const void *key,
				      enum ka_bound bound)
{
	return bound == KA_UPPER_BOUND ? !ka_less(o, key, elem) : ka_less(o, elem, key);
}

/*
 * The last of @len elements that is before the bound, or else the first. @len must not be 0.
 * The first step leaves a power of two of candidates, and each later one halves them. Their
 * number depends only on @len, so no branch is mispredicted.
 */
static __always_inline char *ka_last_before(struct ka_order o, const void *data, size_t len,
					    const void *key, enum ka_bound bound)
{
	const size_t window = (size_t)1 << (8 * sizeof(long) - 1 - __builtin_clzl(len));
	char *low = (char *)data, *next = ka_nth(o, data, len - window);

	low = ka_before(o, next, key, bound) ? next : low;
	for (size_t step = window / 2 * o.size; step >= o.size; step /= 2)
		low = ka_before(o, low + step, key, bound) ? low + step : low;
	return low;
}

/* The index of the lower or upper bound of @key. */
static __always_inline size_t ka_bound(struct ka_order o, const void *data, size_t len,
				       const void *key, enum ka_bound bound)
{
	const char *last;

	if (!len)
		return 0;
	last = ka_last_before(o, data, len, key, bound);
	return (size_t)(last - (const char *)data) / o.size + ka_before(o, last, key, bound);
}

/* The last element that equals @key, which takes fewer steps to find than the first. */
static __always_inline void *ka_search_last(struct ka_order o, const void *data, size_t len,
					    const void *key)
{
	char *last;

	if (!len)
		return NULL;
	last = ka_last_before(o, data, len, key, KA_UPPER_BOUND);
	if (ka_likely(!ka_less(o, last, key) && !ka_less(o, key, last)))
		return ka_not_null(last);
	return NULL;
}

/* The first element that equals @key, or NULL. */
static __always_inline void *ka_search(struct ka_order o, const void *data, size_t len,
				       const void *key)
{
	const size_t at = ka_bound(o, data, len, key, KA_LOWER_BOUND);

	return at < len && !ka_less(o, key, ka_nth(o, data, at)) ? ka_nth(o, data, at) : NULL;
}

static __always_inline bool ka_is_sorted(struct ka_order o, const void *data, size_t len)
{
	for (size_t i = 1; i < len; i++)
		if (ka_less(o, ka_nth(o, data, i), ka_nth(o, data, i - 1)))
			return false;
	return true;
}

/* Duplicates are swapped to the end, not overwritten, so that the caller can destroy them. */
static __always_inline size_t ka_dedupe(struct ka_order o, void *data, size_t len)
{
	size_t kept = !!len;

	for (size_t i = 1; i < len; i++)
		if (ka_less(o, ka_nth(o, data, kept - 1), ka_nth(o, data, i)) && kept++ != i)
			ka_exchange(o, ka_nth(o, data, kept - 1), ka_nth(o, data, i));
	return kept;
}

static __always_inline void ka_sift_down(struct ka_order o, void *data, size_t len, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < len; at = child) {
		if (child + 1 < len)
			child += ka_less(o, ka_nth(o, data, child + 1), ka_nth(o, data, child));
		if (!ka_less(o, ka_nth(o, data, child), ka_nth(o, data, at)))
			break;
		ka_exchange(o, ka_nth(o, data, at), ka_nth(o, data, child));
	}
}

/* Add the last element to the heap before it. */
static __always_inline void ka_sift_up(struct ka_order o, void *data, size_t len)
{
	for (size_t at = len ? len - 1 : 0, parent; at; at = parent) {
		parent = (at - 1) / 2;
		if (!ka_less(o, ka_nth(o, data, at), ka_nth(o, data, parent)))
			break;
		ka_exchange(o, ka_nth(o, data, at), ka_nth(o, data, parent));
	}
}

static __always_inline void ka_heapify(struct ka_order o, void *data, size_t len)
{
	for (size_t at = len / 2; at--;)
		ka_sift_down(o, data, len, at);
}

static __always_inline void ka_pop_least(struct ka_order o, void *data, size_t len)
{
	if (len < 2)
		return;
	ka_exchange(o, data, ka_nth(o, data, len - 1));
	ka_sift_down(o, data, len - 1, 0);
}

#endif
