// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Watching every object of a heap. A hit has no test for this. While anything
 * watches, hits are pointed at caches that always miss, and the slow path, which
 * still uses the real ones, tells the watchers.
 */
#include "internal.h"

unsigned int ka_watch_everywhere;

/* Under heap->lock. */
void ka_watch_locked(struct ka_heap *heap, enum ka_watcher watcher, bool on)
{
	WRITE_ONCE(heap->watchers, on ? heap->watchers | watcher : heap->watchers & ~watcher);
	ka_cpus_bypass(heap, heap->watchers);
}

void ka_watch(struct ka_heap *heap, enum ka_watcher watcher, bool on)
{
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	ka_watch_locked(heap, watcher, on);
	spin_unlock_irqrestore(&heap->lock, flags);
}

/* By the present setting, which another caller may have changed since the walk began. */
static bool follow_everywhere(struct ka_heap *heap, void *arg)
{
	const enum ka_watcher *watcher = arg;

	ka_watch(heap, *watcher, ka_watch_everywhere & *watcher);
	return false;
}

void ka_watch_all(enum ka_watcher watcher, bool on)
{
	unsigned long flags;

	spin_lock_irqsave(&ka_heaps_lock, flags);
	ka_watch_everywhere = on ? ka_watch_everywhere | watcher : ka_watch_everywhere & ~watcher;
	spin_unlock_irqrestore(&ka_heaps_lock, flags);
	ka_registry_visit(follow_everywhere, &watcher);
}

void ka_watch_alloc(struct ka_heap *heap, void *ptr, const struct ka_request *req)
{
	struct ka_object obj;

	trace_karena_alloc(heap->label, req->caller, ptr, req->size, req->gfp);
	if (READ_ONCE(heap->watchers) & KA_WATCH_TRACK && ka_identify(heap, ptr, __func__, &obj))
		ka_track_alloc(heap, &obj, req);
}

void ka_watch_free(struct ka_heap *heap, const struct ka_object *obj)
{
	trace_karena_free(heap->label, obj->ptr, obj->size);
	if (READ_ONCE(heap->watchers) & KA_WATCH_TRACK)
		ka_track_free(heap, obj->ptr);
}
