// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * fork() in a threaded process. Every lock is held across it, so that the child
 * finds no heap half changed. A fast path takes no lock, but each of its steps
 * leaves the cache consistent. Objects that other threads were using stay live in the child.
 *
 * Handlers that were registered before these run while the locks are held, and may
 * allocate: compat.h lets the forking thread pass through karena's locks. So every
 * lock in the library must be in lock_all(), since one that is initialized during
 * that time starts out held.
 */
#include "init.h"
#include "../os/user/memory.h"

#include <sys/single_threaded.h>

static void lock_bin(struct ka_bin *bin, void *unused)
{
	spin_lock(&bin->lock);
}

static void unlock_bin(struct ka_bin *bin, void *unused)
{
	spin_unlock(&bin->lock);
}

static void lock_all(void)
{
	struct ka_class_set *set;
	struct ka_heap *heap;

	mutex_lock(&ka_heaps_mutex);
	mutex_lock(&ka_threads_lock);
	spin_lock(&ka_heaps_lock);
	list_for_each_entry(heap, &ka_heaps, link) {
		spin_lock(&heap->debug->lock);
		spin_lock(&heap->lock);
		spin_lock(&heap->blocks.lock);
		ka_for_each_set(set, heap)
			for (size_t i = 0; i < KA_SHARDS; i++)
				spin_lock(&set->shards[i].lock);
		ka_heap_walk_bins(heap, lock_bin, NULL);
	}
	ka_slabs_lock_all();
	mutex_lock(&ka_runs_lock);
}

static void unlock_all(void)
{
	struct ka_class_set *set;
	struct ka_heap *heap;

	mutex_unlock(&ka_runs_lock);
	ka_slabs_unlock_all();
	list_for_each_entry(heap, &ka_heaps, link) {
		ka_heap_walk_bins(heap, unlock_bin, NULL);
		ka_for_each_set(set, heap)
			for (size_t i = 0; i < KA_SHARDS; i++)
				spin_unlock(&set->shards[i].lock);
		spin_unlock(&heap->blocks.lock);
		spin_unlock(&heap->lock);
		spin_unlock(&heap->debug->lock);
	}
	spin_unlock(&ka_heaps_lock);
	mutex_unlock(&ka_threads_lock);
	mutex_unlock(&ka_heaps_mutex);
}

/* A lone thread needs no locks, and may be forking in a signal handler with one of them held. */
static void prepare(void)
{
	if (__libc_single_threaded)
		return;
	lock_all();
	ka_forking = true;
}

static void resume_parent(void)
{
	if (!ka_forking)
		return;
	ka_forking = false;
	unlock_all();
}

static void start_child(void)
{
	struct ka_class_set *set;
	struct ka_heap *heap;

	ka_thread_note_ids();
	if (!ka_forking)
		return;
	ka_threads_forget_others();
	list_for_each_entry(heap, &ka_heaps, link)
		ka_for_each_set(set, heap)
			set->forked = true;
	ka_forking = false;
	unlock_all();
}

/* This may allocate, so it must not be called from malloc(). */
void ka_fork_init(void)
{
	if (pthread_atfork(prepare, resume_parent, start_child))
		ka_warn("pthread_atfork() failed");
}
