// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Under a sanitizer, freed objects of pools wait in a queue before they are cached. So a stale
 * pointer finds poison for a while, and not the next owner's data. The queue is a ring of
 * pointers, limited in both objects and bytes.
 */
#include "debug.h"

#define MAX_OBJECTS	1000
#define MAX_BYTES	(1UL << 20)

/* Under heap->debug->lock. */
struct ka_quarantine {
	size_t bytes;
	unsigned int oldest, len;
	u16 by_class[KA_CLASSES];	/* how many of each */
	void *objs[MAX_OBJECTS];
};

int ka_quarantine_init(struct ka_heap *heap)
{
	struct ka_quarantine *queue;

	if (heap->backend != KA_BACKEND_BINNED)
		return 0;
	queue = ka_record_alloc(sizeof(*queue), NUMA_NO_NODE, GFP_KERNEL);
	if (!queue)
		return -ENOMEM;
	ka_kmemleak_scan_from(queue, NULL, GFP_KERNEL);
	heap->debug->quarantine = memset(queue, 0, sizeof(*queue));
	return 0;
}

size_t ka_quarantine_bytes(const struct ka_heap *heap)
{
	return heap->debug->quarantine ? READ_ONCE(heap->debug->quarantine->bytes) : 0;
}

size_t ka_quarantine_count(const struct ka_heap *heap, unsigned int cls)
{
	return heap->debug->quarantine ? READ_ONCE(heap->debug->quarantine->by_class[cls]) : 0;
}

static void count(struct ka_debug *debug, unsigned int cls, int change)
{
	struct ka_quarantine *queue = debug->quarantine;

	lockdep_assert_held(&debug->lock);
	queue->len += change;
	WRITE_ONCE(queue->bytes, queue->bytes + change * ka_class_size(cls));
	WRITE_ONCE(queue->by_class[cls], queue->by_class[cls] + change);
}

/* Fills in @obj's pointer and bin. The queue must not be empty. */
static void take_oldest(struct ka_heap *heap, struct ka_object *obj)
{
	struct ka_quarantine *queue = heap->debug->quarantine;

	obj->ptr = queue->objs[queue->oldest];
	ka_tag_of(obj->ptr, &obj->tag);
	obj->bin = ka_tag_bin(heap, obj->tag & ~KA_TAG_DEFERRED);
	queue->oldest = (queue->oldest + 1) % MAX_OBJECTS;
	count(heap->debug, obj->bin->cls, -1);
}

/* Mark a pool's object as free, poison it and queue it. The oldest move on to the cache. */
void ka_quarantine_put(struct ka_heap *heap, const struct ka_object *obj)
{
	const size_t size = ka_class_size(obj->bin->cls);
	struct ka_debug *debug = heap->debug;
	struct ka_quarantine *queue = debug->quarantine;
	struct ka_object out = {};
	unsigned long flags;

	ka_unpoison(obj->ptr, sizeof(obj->tag));
	ka_mark_free(obj->ptr, obj->tag);
	ka_poison(obj->ptr, size);

	spin_lock_irqsave(&debug->lock, flags);
	while (queue->len == MAX_OBJECTS || queue->bytes + size > MAX_BYTES) {
		take_oldest(heap, &out);
		spin_unlock_irqrestore(&debug->lock, flags);
		ka_cache_put(out.bin, out.ptr);
		spin_lock_irqsave(&debug->lock, flags);
	}
	queue->objs[(queue->oldest + queue->len) % MAX_OBJECTS] = obj->ptr;
	count(debug, obj->bin->cls, 1);
	spin_unlock_irqrestore(&debug->lock, flags);
}

/* Put the objects back in their pools. This ends even if others keep freeing. */
void ka_quarantine_drain(struct ka_heap *heap)
{
	struct ka_debug *debug = heap->debug;
	unsigned long flags;

	for (int left = MAX_OBJECTS; left && ka_quarantine_bytes(heap); left--) {
		struct ka_object out = {};

		spin_lock_irqsave(&debug->lock, flags);
		if (debug->quarantine->len)
			take_oldest(heap, &out);
		spin_unlock_irqrestore(&debug->lock, flags);
		if (out.ptr)
			ka_pools_put(out.bin, &out.ptr, 1);
	}
}
