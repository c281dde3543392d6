// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * fork() in a threaded process. Every lock is held across it, so that the child
 * finds no heap half changed. A hit takes no lock, but each of its steps leaves
 * the cache consistent. Objects that other threads were using stay live in the child.
 *
 * Handlers that were registered before these run while the locks are held, and may
 * allocate: compat.h lets the forking thread pass through karena's locks. So every
 * lock in the library must be in lock_all(), since one that is initialized during
 * that time starts out held.
 */
#include "memory.h"
#include "thread.h"

#include <sys/single_threaded.h>

__thread bool ka_forking __ka_initial_exec;

static void lock_bin(struct ka_bin *bin, void *unused)
{
	spin_lock(&bin->lock);
}

static void unlock_bin(struct ka_bin *bin, void *unused)
{
	spin_unlock(&bin->lock);
}

/* With ka_heaps_mutex held already. */
static void lock_all(void)
{
	struct ka_heap *heap;

	mutex_lock(&ka_threads_lock);
	spin_lock(&ka_heaps_lock);
	list_for_each_entry(heap, &ka_heaps, link) {
		spin_lock(&heap->lock);
		spin_lock(&heap->blocks.lock);
		ka_bins_for_each(heap, lock_bin, NULL);
	}
	spin_lock(&ka_traps_lock);
	ka_records_lock_all();
	mutex_lock(&ka_runs_lock);
}

static void unlock_all(void)
{
	struct ka_heap *heap;

	mutex_unlock(&ka_runs_lock);
	ka_records_unlock_all();
	spin_unlock(&ka_traps_lock);
	list_for_each_entry(heap, &ka_heaps, link) {
		ka_bins_for_each(heap, unlock_bin, NULL);
		spin_unlock(&heap->blocks.lock);
		spin_unlock(&heap->lock);
	}
	spin_unlock(&ka_heaps_lock);
	mutex_unlock(&ka_threads_lock);
	mutex_unlock(&ka_heaps_mutex);
}

/*
 * fork() takes the list of streams after the handlers. Its holder may be waiting for a
 * stream whose holder is allocating, so take it first, as glibc does for its own malloc.
 * But a report's callback may use stdio under ka_heaps_mutex, so never wait for one of
 * the two while holding the other.
 */
static void lock_stdio_and_heaps(void)
{
	for (;;) {
		stdio_list_lock();
		if (mutex_trylock(&ka_heaps_mutex))
			return;
		stdio_list_unlock();
		mutex_lock(&ka_heaps_mutex);
		mutex_unlock(&ka_heaps_mutex);
	}
}

/* A lone thread needs no locks, and may be forking in a signal handler with one of them held. */
static void prepare(void)
{
	if (__libc_single_threaded)
		return;
	lock_stdio_and_heaps();
	lock_all();
	ka_forking = true;
}

static void resume_parent(void)
{
	if (!ka_forking)
		return;
	ka_forking = false;
	unlock_all();
	stdio_list_unlock();
}

static void start_child(void)
{
	ka_thread_note_ids();
	if (!ka_forking)
		return;
	ka_threads_forget_others();
	ka_forking = false;
	unlock_all();
	stdio_list_reset();
}

/* This may allocate, so it must not be called from malloc(). */
void ka_fork_init(void)
{
	if (pthread_atfork(prepare, resume_parent, start_child))
		ka_complain("pthread_atfork() failed");
}
