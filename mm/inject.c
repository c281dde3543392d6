// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Failure injection. It watches the heap while it lasts; a hit never looks at it. */
#include "internal.h"

static void inject(struct ka_heap *heap, unsigned long n, bool keep_failing)
{
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	ka_watch_locked(heap, KA_WATCH_INJECT, n);
	heap->fail_in = n;
	heap->keep_failing = keep_failing;
	spin_unlock_irqrestore(&heap->lock, flags);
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

bool ka_should_fail(struct ka_heap *heap, gfp_t gfp)
{
	unsigned long flags;
	bool fail;

	if (gfp & __GFP_NOFAIL)
		return false;
	spin_lock_irqsave(&heap->lock, flags);
	fail = heap->fail_in == 1;
	if (heap->fail_in && !(fail && heap->keep_failing))
		heap->fail_in--;
	spin_unlock_irqrestore(&heap->lock, flags);
	return fail;
}
