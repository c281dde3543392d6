// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Under a sanitizer, freed objects wait in a queue before they are cached, so
 * that a stale pointer finds poison and not the next owner's data.
 */
#include "internal.h"

#define MAX_OBJECTS	1000
#define MAX_BYTES	(1UL << 20)

struct ka_quarantine {
	size_t bytes;
	unsigned int oldest, len;
	void *objs[MAX_OBJECTS];
};

int ka_quarantine_init(struct ka_heap *heap)
{
	if (!ka_sanitized() || heap->backend != KA_BACKEND_BINNED)
		return 0;
	heap->quarantine = ka_meta_alloc(sizeof(*heap->quarantine), NUMA_NO_NODE, GFP_KERNEL);
	if (!heap->quarantine)
		return -ENOMEM;
	ka_leak_skip(heap->quarantine, NULL, GFP_KERNEL);
	memset(heap->quarantine, 0, sizeof(*heap->quarantine));
	return 0;
}

size_t ka_quarantine_bytes(const struct ka_heap *heap)
{
	return heap->quarantine ? READ_ONCE(heap->quarantine->bytes) : 0;
}

static void count(struct ka_quarantine *queue, struct ka_bin *bin, int change)
{
	queue->len += change;
	WRITE_ONCE(queue->bytes, queue->bytes + change * ka_class_size(bin->cls));
	WRITE_ONCE(bin->quarantined, bin->quarantined + change);
}

static void take_oldest(struct ka_heap *heap, struct ka_object *obj)
{
	struct ka_quarantine *queue = heap->quarantine;

	obj->ptr = queue->objs[queue->oldest];
	ka_tag_of(obj->ptr, &obj->tag);
	obj->bin = ka_tag_bin(heap, obj->tag & ~KA_TAG_DEFERRED);
	queue->oldest = (queue->oldest + 1) % MAX_OBJECTS;
	count(queue, obj->bin, -1);
}

void ka_quarantine_put(struct ka_heap *heap, const struct ka_object *obj)
{
	const size_t size = ka_class_size(obj->bin->cls);
	struct ka_quarantine *queue = heap->quarantine;
	struct ka_object out = {};
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	while (queue->len == MAX_OBJECTS || queue->bytes + size > MAX_BYTES) {
		take_oldest(heap, &out);
		spin_unlock_irqrestore(&heap->lock, flags);
		ka_cache_put(out.bin, out.ptr);
		spin_lock_irqsave(&heap->lock, flags);
	}
	queue->objs[(queue->oldest + queue->len) % MAX_OBJECTS] = obj->ptr;
	count(queue, obj->bin, 1);
	spin_unlock_irqrestore(&heap->lock, flags);
}

void ka_quarantine_drain(struct ka_heap *heap)
{
	unsigned long flags;

	for (int left = MAX_OBJECTS; left && ka_quarantine_bytes(heap); left--) {
		struct ka_object out = {};

		spin_lock_irqsave(&heap->lock, flags);
		if (heap->quarantine->len)
			take_oldest(heap, &out);
		spin_unlock_irqrestore(&heap->lock, flags);
		if (out.ptr)
			ka_pools_put(out.bin, &out.ptr, 1);
	}
}
