// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What is the same for every kind of container: reports of misuse, and the out-of-line parts of
 * move and swap. The reports are here so that a fast path has only a cold call to make.
 */
#include "internal.h"

void __ka_warn_busy(const char *name, enum ka_busy busy)
{
	static const char *const rule[] = {
		[KA_DESTROYING] = "its destroy hook may only look up and remove",
		[KA_FROZEN] = "this callback may only look up",
		[KA_REORDERING] = "this callback may not use it, since it is being reordered",
	};

	ka_warn_misuse(KA_MISUSE_CALLBACK, "%s: %s", name, rule[busy]);
}
EXPORT_SYMBOL_KARENA(__ka_warn_busy);

/* The result means nothing. See ka_check_lookup(). */
int __ka_warn_lookup(const char *name)
{
	__ka_warn_busy(name, KA_REORDERING);
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_warn_lookup);

void __ka_warn_loop(const char *name)
{
	ka_warn_misuse(KA_MISUSE_LOOP, "%s: changed in a way that a loop over it does not allow",
		       name);
}
EXPORT_SYMBOL_KARENA(__ka_warn_loop);

/*
 * Check that two containers are in one arena before a move or a swap, and make the memory last
 * as long as its new owner. A container that has no arena yet takes the other's.
 */
bool __ka_share_arena(struct ka_ref to, struct ka_ref from, bool both_ways)
{
	struct ka_arena_owner *taker = ka_allocator(to), *giver = ka_allocator(from);

	if (!taker->arena)
		*taker = *giver;
	if (!giver->arena)
		*giver = *taker;
	if (taker->arena != giver->arena) {
		ka_warn_misuse(KA_MISUSE_STORAGE, "%s: only a clone can go to another arena",
			       to.type->name);
		return false;
	}
	if (taker->arena)
		__ka_owners_join(taker, giver, both_ways);
	return true;
}
EXPORT_SYMBOL_KARENA(__ka_share_arena);

void __ka_swap(struct ka_ref a, struct ka_ref b)
{
	if (!ka_may_move(a, b, true))
		return;
	ka_swap_bytes(ka_contents(a.c), ka_contents(b.c), a.type->size - sizeof(struct ka_state));
	ka_note_change(a);
	ka_note_change(b);
}
EXPORT_SYMBOL_KARENA(__ka_swap);
