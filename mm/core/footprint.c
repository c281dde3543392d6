// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap's footprint: all the memory that it has taken from the system. Memory is charged before
 * it is allocated, so that racing requests cannot exceed the limit together. The peak is raised
 * only once the memory is there, so that a request that fails leaves no trace.
 */
#include "core.h"

/* Fails if the footprint would pass @ceiling, which limit.c chooses. */
bool ka_charge(struct ka_heap *heap, size_t bytes, size_t ceiling)
{
	long was = atomic_long_read(&heap->footprint);

	do {
		if (bytes > ceiling || (size_t)was > ceiling - bytes)
			return false;
	} while (!atomic_long_try_cmpxchg(&heap->footprint, &was, was + bytes));
	return true;
}

void ka_note_growth(struct ka_heap *heap, size_t bytes)
{
	long now = atomic_long_read(&heap->footprint), peak = atomic_long_read(&heap->peak);

	atomic_long_add(bytes, &heap->growth);
	while (peak < now && !atomic_long_try_cmpxchg(&heap->peak, &peak, now))
		;
}

void ka_uncharge(struct ka_heap *heap, size_t bytes)
{
	atomic_long_sub(bytes, &heap->footprint);
}
