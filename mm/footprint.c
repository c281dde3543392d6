// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A heap's footprint: counting it, keeping it under the limit, and shrinking it. */
#include "internal.h"

bool ka_charge(struct ka_heap *heap, size_t bytes, gfp_t gfp)
{
	const size_t limit = READ_ONCE(heap->limit);
	long was = atomic_long_read(&heap->footprint);

	do {
		if (limit && was + bytes > limit && !(gfp & __GFP_NOFAIL))
			return false;
	} while (!atomic_long_try_cmpxchg(&heap->footprint, &was, was + bytes));
	return true;
}

/* Once the memory is there, so that a request that fails leaves no peak. */
void ka_note_peak(struct ka_heap *heap)
{
	long now = atomic_long_read(&heap->footprint), peak = atomic_long_read(&heap->peak);

	while (peak < now && !atomic_long_try_cmpxchg(&heap->peak, &peak, now))
		;
}

void ka_uncharge(struct ka_heap *heap, size_t bytes)
{
	atomic_long_sub(bytes, &heap->footprint);
}

/* All that is cached outside the CPUs. Each step feeds the last. */
void ka_drain_shared(struct ka_heap *heap)
{
	ka_quarantine_drain(heap);
	ka_bins_for_each(heap, ka_recycler_drain, NULL);
	ka_spares_drop(heap, SIZE_MAX);
}

static void drain_local(struct ka_heap *heap)
{
	ka_cache_drain_local(heap);
	ka_drain_shared(heap);
}

static void drain_everywhere(struct ka_heap *heap)
{
	ka_cpus_drain(heap);
	ka_drain_shared(heap);
}

/* Give up cached memory, the nearest first, before failing or passing the limit. */
void *ka_alloc_within_limit(struct ka_heap *heap, const struct ka_request *req)
{
	struct ka_request quiet = *req;
	void *obj;

	if (req->size > READ_ONCE(heap->limit))
		return ka_try_alloc(heap, req);

	quiet.gfp = ka_quietly(req->gfp);
	obj = ka_try_alloc(heap, &quiet);
	if (obj)
		return obj;
	drain_local(heap);
	if (ka_may_wait(req->gfp)) {
		obj = ka_try_alloc(heap, &quiet);
		if (obj)
			return obj;
		drain_everywhere(heap);
	}
	return ka_try_alloc(heap, req);
}

void ka_heap_trim(struct ka_heap *heap)
{
	might_sleep();
	drain_everywhere(heap);
	ka_system_trim();
}
EXPORT_SYMBOL_KARENA(ka_heap_trim);

void ka_heap_set_limit(struct ka_heap *heap, size_t limit)
{
	might_sleep();
	WRITE_ONCE(heap->limit, limit);
	if (limit && (size_t)atomic_long_read(&heap->footprint) > limit)
		ka_heap_trim(heap);
}
EXPORT_SYMBOL_KARENA(ka_heap_set_limit);
