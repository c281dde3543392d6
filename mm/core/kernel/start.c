// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Starting a heap's class set in the background. Setting up the caches of hundreds of CPUs takes
 * too long for a caller that cannot sleep, which may also hold the per-CPU allocator's spinlock.
 */
#include "../core.h"

/* Before Linux 7, others reclaim under the per-CPU allocator's mutex, with GFP_KERNEL. */
bool ka_may_start_now(gfp_t gfp)
{
	return (current_gfp_context(gfp) & GFP_KERNEL) == GFP_KERNEL &&
	       !(current->flags & PF_MEMALLOC);
}

static void start_listed(struct ka_later *call)
{
	struct ka_heap *heap = container_of(call, struct ka_heap, os.start);
	gfp_t gfp = GFP_NOWAIT | __GFP_NOWARN;
	const struct ka_memcg_scope scope = ka_memcg_enter(heap->memcg, &gfp);

	if (ka_set_start(&heap->set, gfp))
		WRITE_ONCE(heap->starting, 0);
	ka_memcg_leave(scope);
}

void ka_start_later(struct ka_heap *heap)
{
	ka_call_later(&heap->os.start, start_listed);
}
