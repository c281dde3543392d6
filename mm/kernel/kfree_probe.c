// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Catching a kfree() of a tracked object in the act, so that the report can name
 * the caller. While any heap is tracked, a probe on the kernel's kfree tracepoint
 * looks each pointer up in a table of all tracked objects. The probe may run with
 * preemption off and under any lock, so the table's locks are raw.
 */
#include "../internal.h"

#include <linux/hash.h>

#include <trace/events/kmem.h>

#define BUCKET_BITS	7

static struct bucket {
	raw_spinlock_t lock;
	struct ka_tree tree;
} ____cacheline_aligned_in_smp buckets[1 << BUCKET_BITS] = {
	[0 ... (1 << BUCKET_BITS) - 1].lock = __RAW_SPIN_LOCK_UNLOCKED(buckets.lock),
};

/* Not by the hash that the tree uses, or all of a bucket would start down one path. */
static struct bucket *bucket_of(const void *ptr)
{
	return &buckets[hash_32((unsigned long)ptr / KA_MIN_ALIGN, BUCKET_BITS)];
}

void ka_kfree_watch(struct ka_kfree_watch *watch, struct ka_heap *heap, void *ptr)
{
	struct bucket *bucket = bucket_of(ptr);
	unsigned long flags;

	/* Inverted, or kmemleak would take it for a reference. */
	watch->key = (struct ka_extent){ .start = (void *)~(unsigned long)ptr, .size = 1 };
	watch->heap = heap;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	ka_tree_insert(&bucket->tree, &watch->key);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

static void unlink_watch(struct bucket *bucket, struct ka_kfree_watch *watch)
{
	if (watch->key.size)
		ka_tree_remove(&bucket->tree, &watch->key);
	watch->key.size = 0;
}

void ka_kfree_unwatch(struct ka_kfree_watch *watch)
{
	struct bucket *bucket = bucket_of((void *)~(unsigned long)watch->key.start);
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	unlink_watch(bucket, watch);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

/* If @ptr is a tracked object, stop watching it and give its heap's name. */
static bool find_watched(const void *ptr, char name[KA_NAME_MAX + 1])
{
	struct bucket *bucket = bucket_of(ptr);
	struct ka_kfree_watch *watch;
	struct ka_extent *key;
	unsigned long flags;
	bool caught;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	key = ka_tree_find(&bucket->tree, (void *)~(unsigned long)ptr);
	watch = key ? container_of(key, struct ka_kfree_watch, key) : NULL;
	/* Once tracking has stopped, ka_free() leaves records behind for a moment. */
	caught = watch && READ_ONCE(watch->heap->watchers) & KA_WATCH_TRACK;
	if (caught) {
		unlink_watch(bucket, watch);
		ka_blocks_note_kfree(&watch->heap->blocks, ptr);
		memcpy(name, watch->heap->name, KA_NAME_MAX + 1);
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return caught;
}

static void probe(void *unused, unsigned long caller, const void *ptr)
{
	char name[KA_NAME_MAX + 1];

	if (!ZERO_OR_NULL_PTR(ptr) && find_watched(ptr, name))
		__ka_report(KA_MISUSE_KFREE, "heap \"%s\": %p went to kfree(), from %pS",
			    name, ptr, (void *)caller);
}

static bool is_tracked(struct ka_heap *heap, void *unused)
{
	return READ_ONCE(heap->watchers) & KA_WATCH_TRACK;
}

/* This takes the hotplug lock, which comes before ka_heaps_mutex. */
void ka_kfree_probe_update(void)
{
	static DEFINE_MUTEX(mutex);
	static bool registered;
	bool wanted;

	mutex_lock(&mutex);
	wanted = ka_registry_visit(is_tracked, NULL);
	if (wanted && !registered) {
		registered = !register_trace_kfree(probe, NULL);
	} else if (!wanted && registered) {
		unregister_trace_kfree(probe, NULL);
		tracepoint_synchronize_unregister();
		registered = false;
	}
	mutex_unlock(&mutex);
}
