// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * fork() in a threaded process. Every lock is held across it, so that the child
 * finds no heap half changed. A hit takes no lock, but each of its steps leaves
 * the cache sound. What other threads had in their hands stays live in the child.
 */
#include "memory.h"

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
	struct ka_heap *heap;

	mutex_lock(&ka_heaps_mutex);
	mutex_lock(&ka_threads_lock);
	spin_lock(&ka_heaps_lock);
	list_for_each_entry(heap, &ka_heaps, link) {
		spin_lock(&heap->lock);
		ka_bins_for_each(heap, lock_bin, NULL);
	}
	ka_records_lock_all();
	mutex_lock(&ka_runs_lock);
}

static void unlock_all(void)
{
	struct ka_heap *heap;

	mutex_unlock(&ka_runs_lock);
	ka_records_unlock_all();
	list_for_each_entry(heap, &ka_heaps, link) {
		ka_bins_for_each(heap, unlock_bin, NULL);
		spin_unlock(&heap->lock);
	}
	spin_unlock(&ka_heaps_lock);
	mutex_unlock(&ka_threads_lock);
	mutex_unlock(&ka_heaps_mutex);
}

static void start_child(void)
{
	unlock_all();
	ka_threads_forget_others();
}

void ka_fork_init(void)
{
	if (pthread_atfork(lock_all, unlock_all, start_child))
		ka_complain("pthread_atfork() failed");
}
