// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Failure injection: a countdown for each heap, and one for all heaps together. While one is
 * set, the fast paths are off, and the slow path asks ka_should_fail() once for each request.
 */
#include "debug.h"

static struct ka_countdown anywhere;

static void inject(struct ka_heap *heap, unsigned long n, bool keep_failing)
{
	unsigned long flags;

	spin_lock_irqsave(&heap->debug->lock, flags);
	WRITE_ONCE(heap->debug->injection.keep_failing, keep_failing);
	WRITE_ONCE(heap->debug->injection.left, n);
	ka_bypass(heap, KA_BYPASS_INJECT, n);
	spin_unlock_irqrestore(&heap->debug->lock, flags);
}

void ka_heap_fail_nth(struct ka_heap *heap, unsigned long n)
{
	inject(heap, n, false);
}
EXPORT_SYMBOL_KARENA(ka_heap_fail_nth);

void ka_heap_fail_from(struct ka_heap *heap, unsigned long n)
{
	inject(heap, n, true);
}
EXPORT_SYMBOL_KARENA(ka_heap_fail_from);

bool ka_fail_anywhere(unsigned long n)
{
	const bool pending = xchg(&anywhere.left, n);

	ka_bypass_all(KA_BYPASS_INJECT_ALL, n);
	return pending;
}
EXPORT_SYMBOL_KARENA(ka_fail_anywhere);

/* Count one request, and say whether it is to fail. */
static bool count_down(struct ka_countdown *countdown)
{
	unsigned long left;

	do {
		left = READ_ONCE(countdown->left);
		if (!left || (left == 1 && READ_ONCE(countdown->keep_failing)))
			break;
	} while (cmpxchg(&countdown->left, left, left - 1) != left);
	return left == 1;
}

bool ka_should_fail(struct ka_heap *heap, gfp_t gfp)
{
	return !(gfp & __GFP_NOFAIL) &&
	       (count_down(&heap->debug->injection) || count_down(&anywhere));
}
