// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Catching a kfree() of a tracked object as it happens, so that the report can name
 * the caller. While any heap is tracked, a probe on the kernel's kfree tracepoint
 * looks each pointer up in a table of all tracked objects. The probe may run with
 * preemption off and under any lock, so the table's locks are raw.
 */
#include "../debug.h"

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

void ka_kfree_probe_add(struct ka_kfree_entry *entry, struct ka_heap *heap, void *ptr)
{
	struct bucket *bucket = bucket_of(ptr);
	unsigned long flags;

	/* Inverted, or kmemleak would take it for a reference. */
	entry->key = (struct ka_extent){ .start = (void *)~(unsigned long)ptr, .size = 1 };
	entry->heap = heap;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	ka_tree_insert(&bucket->tree, &entry->key);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

static void unlink_entry(struct bucket *bucket, struct ka_kfree_entry *entry)
{
	lockdep_assert_held(&bucket->lock);
	if (entry->key.size)
		ka_tree_remove(&bucket->tree, &entry->key);
	entry->key.size = 0;
}

void ka_kfree_probe_remove(struct ka_kfree_entry *entry)
{
	struct bucket *bucket = bucket_of((void *)~(unsigned long)entry->key.start);
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	unlink_entry(bucket, entry);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

/* If @ptr is a tracked object, remove its entry and give its heap's name. */
static bool take_entry(const void *ptr, char name[KA_NAME_MAX + 1])
{
	struct bucket *bucket = bucket_of(ptr);
	struct ka_kfree_entry *entry;
	struct ka_class_set *set;
	struct ka_extent *key;
	unsigned long flags;
	bool caught;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	key = ka_tree_find(&bucket->tree, (void *)~(unsigned long)ptr);
	entry = key ? container_of(key, struct ka_kfree_entry, key) : NULL;
	/* Once tracking has stopped, ka_free() leaves records behind for a moment. */
	caught = entry && ka_is_tracked(entry->heap);
	if (caught) {
		unlink_entry(bucket, entry);
		ka_for_each_set(set, entry->heap)
			ka_small_note_kfree(set, ptr);
		ka_blocks_note_kfree(&entry->heap->blocks, ptr);
		memcpy(name, entry->heap->name, KA_NAME_MAX + 1);
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return caught;
}

static void probe(void *unused, unsigned long caller, const void *ptr)
{
	char name[KA_NAME_MAX + 1];

	if (!ZERO_OR_NULL_PTR(ptr) && take_entry(ptr, name))
		ka_warn_misuse(KA_MISUSE_KFREE, "heap \"%s\": %p went to kfree(), from %pS",
			       name, ptr, (void *)caller);
}

static atomic_t nr_tracked_heaps;

void ka_kfree_probe_want(int change)
{
	atomic_add(change, &nr_tracked_heaps);
}

/* After tracking starts or stops. This takes the hotplug lock, so not under ka_heaps_mutex. */
void ka_kfree_probe_update(void)
{
	static DEFINE_MUTEX(mutex);
	static bool registered;
	bool wanted;

	mutex_lock(&mutex);
	wanted = atomic_read(&nr_tracked_heaps);
	if (wanted && !registered) {
		registered = !register_trace_kfree(probe, NULL);
	} else if (!wanted && registered) {
		unregister_trace_kfree(probe, NULL);
		tracepoint_synchronize_unregister();
		registered = false;
	}
	mutex_unlock(&mutex);
}
