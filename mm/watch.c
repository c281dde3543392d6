// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Watching every object of a heap. A hit has no test for this. While anything
 * watches, hits are pointed at caches that always miss, and the slow path, which
 * still uses the real ones, tells the watchers.
 */
#include "internal.h"

/* Under heap->lock. */
void ka_watch_locked(struct ka_heap *heap, enum ka_watcher watcher, bool on)
{
	WRITE_ONCE(heap->watchers, on ? heap->watchers | watcher : heap->watchers & ~watcher);
	ka_cpus_bypass(heap, heap->watchers);
}

void ka_watch_free(struct ka_heap *heap, const struct ka_object *obj)
{
	if (obj->bin)
		ka_leak_forget(obj->ptr);
}
