// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Failure injection. It watches the heap while it lasts; a hit never looks at it. */
#include "internal.h"

static struct ka_countdown anywhere;	/* under ka_heaps_lock */

static void inject(struct ka_heap *heap, unsigned long n, bool keep_failing)
{
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	ka_watch_locked(heap, KA_WATCH_INJECT, n);
	heap->injection = (struct ka_countdown){ n, keep_failing };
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

bool ka_fail_anywhere(unsigned long n)
{
	unsigned long flags;
	bool pending;

	spin_lock_irqsave(&ka_heaps_lock, flags);
	pending = anywhere.left;
	anywhere.left = n;
	spin_unlock_irqrestore(&ka_heaps_lock, flags);
	ka_watch_all(KA_WATCH_INJECT_ALL, n);
	return pending;
}
EXPORT_SYMBOL_KARENA(ka_fail_anywhere);

static bool tick(struct ka_countdown *countdown, spinlock_t *lock)
{
	unsigned long flags;
	bool fail;

	spin_lock_irqsave(lock, flags);
	fail = countdown->left == 1;
	if (countdown->left && !(fail && countdown->keep_failing))
		countdown->left--;
	spin_unlock_irqrestore(lock, flags);
	return fail;
}

bool ka_should_fail(struct ka_heap *heap, gfp_t gfp)
{
	if (gfp & __GFP_NOFAIL)
		return false;
	return tick(&heap->injection, &heap->lock) ||
	       (READ_ONCE(heap->watchers) & KA_WATCH_INJECT_ALL && tick(&anywhere, &ka_heaps_lock));
}
