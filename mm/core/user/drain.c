// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Draining the caches of other threads, which may be idle or in the middle of a fast path.
 *
 *	a fast path				a drain
 *	1. set busy				1. set len to 0
 *	2. compiler barrier			2. membarrier()
 *	3. if (id < len) use the cache		3. wait until busy is clear
 *	4. clear busy				4. drain, and restore len
 *
 * membarrier() acts as a full barrier in every running thread. So either the fast path sees
 * that its table is hidden, or the drain sees that it is busy, and the fast path needs no
 * fence. A thread that finds its table hidden waits for ka_threads_lock.
 *
 * Where membarrier() is refused, a table stays hidden, and its own thread finishes the
 * drain at its next call.
 */
#include "thread.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool membarrier(int command)
{
	return !ka_keeping_errno(syscall(SYS_membarrier, command, 0, 0));
}

/* Registering waits for a grace period, so it is left until a drain needs it. */
static bool barrier_in_all_threads(void)
{
	return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) ||
	       (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) &&
		membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED));
}

/* A thread takes no lock while it is busy, so this ends as soon as it has run. */
static void wait_until_not_busy(const struct ka_thread *thread)
{
	/* Pairs with the release in ka_pcp_leave(). */
	for (unsigned int tries = 0; smp_load_acquire(&thread->table.busy);)
		__ka_back_off(++tries);
}

/* Drain the caller's cache, and hide each other that has @classes. Says if there was any. */
static bool start_drain(struct ka_class_set *set, u64 classes)
{
	struct ka_thread *thread;
	bool any = false;

	lockdep_assert_held(&ka_threads_lock);
	list_for_each_entry(thread, &ka_threads, link) {
		struct ka_thread_pcp *own = ka_thread_pcp(thread, set->percpu.id);

		if (!own || !ka_pcp_holds(set, &own->pcp, classes))
			continue;
		if (ka_thread_is_caller(thread)) {
			ka_pcp_drain(set, &own->pcp, classes);
			continue;
		}
		own->to_drain |= classes;
		WRITE_ONCE(thread->table.len, 0);
		any = true;
	}
	return any;
}

static void finish_drain(void)
{
	struct ka_thread *thread;

	list_for_each_entry(thread, &ka_threads, link) {
		if (ka_thread_is_hidden(thread)) {
			wait_until_not_busy(thread);
			ka_thread_finish_drain(thread);
		}
	}
}

/* A fork handler does not wait: in the child, a busy thread is gone and stays busy. */
void ka_cpus_drain_soon(struct ka_class_set *set, u64 classes, gfp_t gfp)
{
	mutex_lock(&ka_threads_lock);
	if (start_drain(set, classes) && !ka_forking && barrier_in_all_threads())
		finish_drain();
	mutex_unlock(&ka_threads_lock);
}
