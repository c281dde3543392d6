/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A heap's footprint: all the memory that it has taken from the system. Memory is charged before
 * it is allocated, so that racing requests cannot exceed the limit together. The peak is raised
 * only once the memory is there, so that a request that fails leaves no trace.
 */
#ifndef KA_FOOTPRINT_H
#define KA_FOOTPRINT_H

/* Fails if the footprint would pass @ceiling, which limit.c chooses. */
static __always_inline bool __must_check ka_charge(struct ka_heap *heap, size_t bytes,
						   size_t ceiling)
{
	long was;

	if (ceiling == SIZE_MAX) {
		atomic_long_add(bytes, &heap->footprint);
		return true;
	}
	was = atomic_long_read(&heap->footprint);
	do {
		if (bytes > ceiling || (size_t)was > ceiling - bytes)
			return false;
	} while (!atomic_long_try_cmpxchg(&heap->footprint, &was, was + bytes));
	return true;
}

static __always_inline void ka_uncharge(struct ka_heap *heap, size_t bytes)
{
	atomic_long_sub(bytes, &heap->footprint);
}

static __always_inline void ka_note_peak(struct ka_heap *heap)
{
	long now = atomic_long_read(&heap->footprint), peak = atomic_long_read(&heap->peak);

	while (unlikely(peak < now) && !atomic_long_try_cmpxchg(&heap->peak, &peak, now))
		;
}

/* For memory that cached pages could have served instead: see ka_drain_stale(). */
static inline void ka_note_growth(struct ka_heap *heap, size_t bytes)
{
	atomic_long_add(bytes, &heap->growth);
	ka_note_peak(heap);
}

#endif
