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
	u16 by_class[KA_CLASSES];	/* how many of each size class */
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

/* An object cache has no count of its own, so its objects are searched for. */
size_t ka_quarantine_count(const struct ka_class_set *set, unsigned int cls)
{
	struct ka_debug *debug = set->heap->debug;
	const struct ka_quarantine *queue = debug->quarantine;
	unsigned long flags, tag;
	size_t count = 0;

	if (!queue || !ka_set_is_cache(set))
		return queue ? READ_ONCE(queue->by_class[cls]) : 0;
	spin_lock_irqsave(&debug->lock, flags);
	for (unsigned int i = 0; i < queue->len; i++)
		count += ka_in_pool(set, queue->objs[(queue->oldest + i) % MAX_OBJECTS], &tag);
	spin_unlock_irqrestore(&debug->lock, flags);
	return count;
}

static void count(struct ka_debug *debug, const struct ka_bin *bin, int change)
{
	struct ka_quarantine *queue = debug->quarantine;

	lockdep_assert_held(&debug->lock);
	queue->len += change;
	WRITE_ONCE(queue->bytes, queue->bytes + change * bin->class->size);
	if (!ka_set_is_cache(bin->set))
		WRITE_ONCE(queue->by_class[bin->cls], queue->by_class[bin->cls] + change);
}

/* Fills in @obj's pointer, set and bin. The queue must not be empty. */
static void take_oldest(struct ka_heap *heap, struct ka_object *obj)
{
	struct ka_quarantine *queue = heap->debug->quarantine;

	obj->ptr = queue->objs[queue->oldest];
	obj->set = ka_set_of_pool(heap, obj->ptr, &obj->tag);
	obj->bin = ka_tag_bin(obj->set, obj->tag & ~KA_TAG_DEFERRED);
	queue->oldest = (queue->oldest + 1) % MAX_OBJECTS;
	count(heap->debug, obj->bin, -1);
}

/* An object cache may be being destroyed, so its objects never go to a per-CPU cache from here. */
static void pass_on(struct ka_object *obj, bool to_pool)
{
	if (to_pool || ka_set_is_cache(obj->set))
		ka_pools_put(obj->bin, &obj->ptr, 1);
	else
		ka_pcp_put(obj->bin, obj->ptr);
	ka_set_put(obj->set);
}

/* Queue an object that is marked as free and poisoned. The oldest move on. */
void ka_quarantine_put(struct ka_heap *heap, const struct ka_object *obj)
{
	struct ka_debug *debug = heap->debug;
	struct ka_quarantine *queue = debug->quarantine;
	struct ka_object out = {};
	unsigned long flags;

	ka_set_get(obj->set);
	spin_lock_irqsave(&debug->lock, flags);
	while (queue->len == MAX_OBJECTS || queue->bytes + obj->bin->class->size > MAX_BYTES) {
		take_oldest(heap, &out);
		spin_unlock_irqrestore(&debug->lock, flags);
		pass_on(&out, false);
		spin_lock_irqsave(&debug->lock, flags);
	}
	queue->objs[(queue->oldest + queue->len) % MAX_OBJECTS] = obj->ptr;
	count(debug, obj->bin, 1);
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
			pass_on(&out, true);
	}
}
