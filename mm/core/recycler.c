// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The recycler: a few slots in each bin, through which the CPUs' caches exchange whole bundles.
 *
 * A CPU that frees brings full bundles and leaves with empty ones. A CPU that allocates does the
 * reverse. An exchange is one cmpxchg(), so objects pass between CPUs with no lock. If no slot
 * has the right kind of bundle, the caller's own is filled from the pools or emptied into them.
 */
#include "core.h"

#define FIRST_REFILL	1024	/* bytes */

/* What one bundle adds to heap->bundle_bytes. */
static size_t bundle_bytes(const struct ka_bin *bin, unsigned int capacity)
{
	return capacity * bin->class->size + KA_BUNDLE_SIZE;
}

/* An empty bundle; or KA_NO_BUNDLE, if the limit or the system refuses. */
static void **bundle_create(const struct ka_bin *bin, gfp_t gfp)
{
	struct ka_heap *heap = bin->heap;
	const unsigned long capacity = ka_limit_bundle(heap, bin->class->size,
						       bin->class->bundle);
	void **words;

	if (!capacity || !ka_charge(heap, KA_BUNDLE_SIZE, ka_limit_of(heap)))
		return KA_NO_BUNDLE;
	words = ka_record_alloc(KA_BUNDLE_SIZE, bin->node, gfp);
	if (!words) {
		ka_uncharge(heap, KA_BUNDLE_SIZE);
		return KA_NO_BUNDLE;
	}
	ka_kmemleak_scan_from(words, NULL, gfp);
	ka_note_growth(heap, KA_BUNDLE_SIZE);
	ka_set_get(bin->set);
	atomic_long_add(bundle_bytes(bin, capacity), &heap->bundle_bytes);
	memset(words, 0, KA_BUNDLE_SIZE);
	words[1 + KA_BUNDLE_MAX] = (void *)(2 * capacity);
	words[1 + capacity] = KA_BUNDLE_END;
	return words + 1;
}

static void **bundle_drain(struct ka_bin *bin, void **top)
{
	void **bottom = ka_bundle_bottom(top);

	if (top != bottom)
		ka_pools_put(bin, bottom, top - bottom);
	return bottom;
}

/* Put a bundle's objects back in their pools, and free it. */
void ka_bundle_release(struct ka_bin *bin, void **top)
{
	if (top == KA_NO_BUNDLE)
		return;
	top = bundle_drain(bin, top);
	ka_uncharge(bin->heap, KA_BUNDLE_SIZE);
	atomic_long_sub(bundle_bytes(bin, ka_bundle_capacity(top)), &bin->heap->bundle_bytes);
	ka_record_free(top - 1);
	ka_set_put(bin->set);
}

/* What a slot of the recycler can hold. */
enum { NONE = 1, EMPTY = 2, WITH_OBJECTS = 4 };

static __always_inline bool is_one_of(void *const *top, unsigned int kinds)
{
	return kinds & (ka_bundle_count(top) ? WITH_OBJECTS : top == KA_NO_BUNDLE ? NONE : EMPTY);
}

/*
 * Put @ours in a slot that holds one of @kinds. Returns what that held, or NULL. A top pointer
 * says both which bundle it is and how many objects that holds, so it does not matter if a slot
 * changes and changes back.
 */
static __always_inline void **exchange(struct ka_bin *bin, void **ours, unsigned int kinds)
{
	void ***const end = bin->recycler + bin->class->recycler;

	WRITE_ONCE(bin->exchanged, true);
	for (void ***slot = bin->recycler; slot != end; slot++) {
		void **theirs = READ_ONCE(*slot);

		if (is_one_of(theirs, kinds) && cmpxchg(slot, theirs, ours) == theirs)
			return theirs;
	}
	return NULL;
}

/* Put a new bundle in the recycler for put_accounted(), if there is room. */
static noinline void add_empty(struct ka_bin *bin, gfp_t gfp)
{
	void **top;

	WRITE_ONCE(bin->wants_empty, false);
	for (size_t i = 0; i < bin->class->recycler; i++) {
		if (READ_ONCE(bin->recycler[i]) != KA_NO_BUNDLE)
			continue;
		top = bundle_create(bin, gfp);
		ka_bundle_release(bin, exchange(bin, top, NONE) ?: top);
		return;
	}
}

/* A new bundle gets few objects, since many threads or CPUs will never want more of the class. */
static unsigned int refill_size(const struct ka_bin *bin, void *const *top, bool new)
{
	const unsigned int capacity = ka_bundle_capacity(top);

	return new ? min_t(size_t, capacity, 1 + FIRST_REFILL / bin->class->size) : capacity;
}

/* Exchange an empty bundle, or none, for one with objects if any are to be had. */
void **ka_recycler_get(struct ka_bin *bin, void **empty, gfp_t gfp)
{
	void **top = exchange(bin, empty, WITH_OBJECTS);

	if (top) {
		trace_karena_refill(bin->heap->label, bin->class->size, bin->node,
				    ka_bundle_count(top), "recycler");
		return top;
	}
	if (unlikely(READ_ONCE(bin->wants_empty)))
		add_empty(bin, gfp);
	top = empty != KA_NO_BUNDLE ? empty : bundle_create(bin, gfp);
	if (top != KA_NO_BUNDLE)
		top += ka_pools_take(bin, top, refill_size(bin, top, top != empty), gfp);
	trace_karena_refill(bin->heap->label, bin->class->size, bin->node,
			    ka_bundle_count(top), "pools");
	return top;
}

/*
 * Charging a cgroup can take locks that the caller of a free holds. So in a heap with .account a
 * free makes no bundle, and asks the next refill for one.
 */
static noinline void **put_accounted(struct ka_bin *bin, void **full)
{
	void **top = exchange(bin, full, EMPTY);

	if (top)
		return top;
	WRITE_ONCE(bin->wants_empty, true);
	return full != KA_NO_BUNDLE ? bundle_drain(bin, full) : full;
}

/* Exchange a full bundle, or none, for an empty one if any is to be had. */
void **ka_recycler_put(struct ka_bin *bin, void **full)
{
	void **top = full;

	if (full != KA_NO_BUNDLE)
		WRITE_ONCE(bin->got_full_bundle, true);
	if (unlikely(bin->heap->memcg))
		return put_accounted(bin, full);
	if (full != KA_NO_BUNDLE)
		top = exchange(bin, full, NONE | EMPTY) ?: bundle_drain(bin, full);
	/* A free may hold any lock, so it must not even wake kswapd. */
	return top != KA_NO_BUNDLE ? top : bundle_create(bin, __GFP_NOWARN);
}

void ka_recycler_drain(struct ka_bin *bin, void *unused)
{
	WRITE_ONCE(bin->got_full_bundle, false);
	for (size_t i = 0; i < ARRAY_SIZE(bin->recycler); i++)
		if (READ_ONCE(bin->recycler[i]) != KA_NO_BUNDLE)
			ka_bundle_release(bin, xchg(&bin->recycler[i], KA_NO_BUNDLE));
}
