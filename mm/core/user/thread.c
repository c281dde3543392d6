// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Threads in place of CPUs. A thread gets a cache for a heap at its first slow path there,
 * and a key's destructor drains all of its caches when it exits.
 *
 * A thread's first call can come after its destructors have run: glibc frees memory at
 * the very end of a detached thread. Nothing tells that call from any other, so each
 * thread that joins the list looks for a few records whose threads are gone.
 */
#include "thread.h"

#include <signal.h>
#include <unistd.h>

/* More than one, so that dead threads are found faster than they are added. */
#define CHECKS_PER_JOIN	3
#define CACHE_LINE	64

/* For threads with no record. Every fast path fails, and nobody reads @busy. */
static struct ka_pcp_table no_table __aligned(CACHE_LINE);

__thread struct ka_pcp_table *__ka_pcps __ka_initial_exec = &no_table;
/* Of the thread's destructor. Only while it is armed may the thread have a record. */
static __thread enum { UNARMED, ARMING, ARMED, EXITED } stage __ka_initial_exec;

DEFINE_MUTEX(ka_threads_lock);	/* see thread.h */
LIST_HEAD(ka_threads);
static pthread_key_t exit_key;

static struct ka_thread *self(void)
{
	return __ka_pcps == &no_table ? NULL : container_of(__ka_pcps, struct ka_thread, table);
}

/* Threads write to these at every call, so no two share a cache line. */
static void *lines_alloc(size_t size)
{
	void *lines = ka_record_alloc(ALIGN(size, CACHE_LINE), NUMA_NO_NODE, GFP_KERNEL);

	return lines ? memset(lines, 0, size) : NULL;
}

static void thread_remove(struct ka_thread *thread)
{
	lockdep_assert_held(&ka_threads_lock);
	for (size_t id = 0; id < thread->len; id++) {
		struct ka_thread_pcp *own = ka_thread_pcp(thread, id);

		if (own)
			ka_pcp_drain(own->set, &own->pcp, KA_ALL_CLASSES);
		ka_record_free(own);
	}
	list_del(&thread->link);
	ka_record_free(thread);
}

static void thread_exit(void *unused)
{
	struct ka_thread *thread = self();

	stage = EXITED;
	__ka_pcps = &no_table;
	if (!thread)
		return;
	mutex_lock(&ka_threads_lock);
	thread_remove(thread);
	mutex_unlock(&ka_threads_lock);
}

/* May be called twice, while there is one thread. */
void ka_threads_init(void)
{
	static bool done;

	if (!done && pthread_key_create(&exit_key, thread_exit))
		ka_warn("pthread_key_create() failed");
	done = true;
}

/* pthread_setspecific() calls calloc() for any key after the 32nd, and that may be karena's. */
static bool arm_destructor(void)
{
	if (stage != UNARMED)
		return stage == ARMED;
	WRITE_ONCE(stage, ARMING);
	stage = ka_keeping_errno(pthread_setspecific(exit_key, &exit_key)) ? UNARMED : ARMED;
	return stage == ARMED;
}

void ka_thread_note_ids(void)
{
	struct ka_thread *thread = self();

	if (thread) {
		thread->pid = getpid();
		thread->tid = gettid();
	}
}

/* In the child of a fork(), where the other threads are gone without having exited. */
void ka_threads_forget_others(void)
{
	struct ka_thread *thread, *next;

	list_for_each_entry_safe(thread, next, &ka_threads, link)
		if (!ka_thread_is_caller(thread))
			thread_remove(thread);
}

/* Signal 0 is not sent. After a fork that ran no handlers, ids from the parent prove nothing. */
static bool is_dead(const struct ka_thread *thread, pid_t pid)
{
	if (thread->pid != pid || !ka_keeping_errno(tgkill(pid, thread->tid, 0) && errno == ESRCH))
		return false;
	/* Pairs with the release in the thread's last ka_pcp_leave(). */
	return !smp_load_acquire(&thread->table.busy);
}

/* Check the records that have waited longest. The caller's is on the list, so it is not empty. */
static void reap_some(void)
{
	for (int i = 0; i < CHECKS_PER_JOIN; i++) {
		struct ka_thread *thread = list_first_entry(&ka_threads, struct ka_thread, link);

		if (!ka_thread_is_caller(thread) && is_dead(thread, self()->pid))
			thread_remove(thread);
		else
			list_move_tail(&thread->link, &ka_threads);
	}
}

/* Give the caller a record with @len entries, in place of any that it has. */
static bool table_grow(size_t len)
{
	struct ka_thread *old = self();
	struct ka_thread *thread = lines_alloc(sizeof(*thread) + len * sizeof(void *));

	if (!thread)
		return false;
	if (old) {
		memcpy(thread, old, sizeof(*old) + old->len * sizeof(void *));
		list_del(&old->link);
	}
	thread->len = len;
	thread->table.len = len;
	list_add_tail(&thread->link, &ka_threads);
	__ka_pcps = &thread->table;
	ka_record_free(old);
	return true;
}

static bool table_reach(size_t id)
{
	const bool joining = !self();

	if (!joining && id < self()->len)
		return true;
	if (!table_grow(2 * id + 8))
		return false;
	if (joining) {
		ka_thread_note_ids();
		reap_some();
	}
	return true;
}

static struct ka_thread_pcp *cache_create(struct ka_class_set *set)
{
	struct ka_thread_pcp *own = lines_alloc(offsetof(struct ka_thread_pcp, pcp) +
						KA_PCP_SIZE(set->nr_classes));

	if (!own)
		return NULL;
	own->set = set;
	ka_pcp_init(&own->pcp, set->nr_classes, ka_node_tag(set, 0));
	self()->table.caches[set->percpu.id] = &own->pcp;
	return own;
}

/* Drain what was asked of a hidden @thread that is not busy, and restore its table. */
void ka_thread_finish_drain(struct ka_thread *thread)
{
	lockdep_assert_held(&ka_threads_lock);
	for (size_t id = 0; id < thread->len; id++) {
		struct ka_thread_pcp *own = ka_thread_pcp(thread, id);

		if (own && own->to_drain) {
			ka_pcp_drain(own->set, &own->pcp, own->to_drain);
			own->to_drain = 0;
		}
	}
	/* Pairs with the acquire in __ka_pcp_enter(). */
	smp_store_release(&thread->table.len, thread->len);
}

/* The caller has no cache for @set, or its table is hidden. Put that right if possible. */
static noinline bool cache_prepare(struct ka_class_set *set)
{
	bool ready;

	if (!arm_destructor())
		return false;
	mutex_lock(&ka_threads_lock);
	if (self() && ka_thread_is_hidden(self()))
		ka_thread_finish_drain(self());
	ready = table_reach(set->percpu.id) &&
		(ka_thread_pcp(self(), set->percpu.id) || cache_create(set));
	mutex_unlock(&ka_threads_lock);
	return ready;
}

struct ka_pcp *ka_pcp_lock(struct ka_class_set *set)
{
	do {
		struct ka_pcp *cache = __ka_pcp_enter(set->percpu.id);

		if (likely(cache))
			return cache;
		ka_pcp_leave();
	} while (cache_prepare(set));
	return NULL;
}

void ka_cpus_for_each(struct ka_class_set *set, ka_pcp_fn *fn, void *arg)
{
	struct ka_thread *thread;

	mutex_lock(&ka_threads_lock);
	list_for_each_entry(thread, &ka_threads, link) {
		struct ka_thread_pcp *own = ka_thread_pcp(thread, set->percpu.id);

		if (own)
			fn(set, &own->pcp, arg);
	}
	mutex_unlock(&ka_threads_lock);
}

void ka_cpus_bypass(struct ka_class_set *set, bool bypass)
{
	WRITE_ONCE(set->fast.cpus.id, bypass ? SIZE_MAX : set->percpu.id);
}

/* Ids that destroyed sets left, under ka_threads_lock. There is room for every id. */
static size_t *free_ids, nr_free_ids, nr_ids;

/* The array is replaced only when it is empty, and doubles each time. */
static int take_id(struct ka_class_set *set)
{
	lockdep_assert_held(&ka_threads_lock);
	if (nr_free_ids) {
		set->percpu.id = free_ids[--nr_free_ids];
		return 0;
	}
	if (!nr_ids || is_power_of_2(nr_ids)) {
		const size_t size = (2 * nr_ids + 1) * sizeof(*free_ids);
		size_t *ids = ka_record_alloc(size, NUMA_NO_NODE, GFP_KERNEL);

		if (!ids)
			return -ENOMEM;
		ka_record_free(free_ids);
		free_ids = ids;
	}
	set->percpu.id = nr_ids++;
	return 0;
}

int ka_cpus_init(struct ka_class_set *set, gfp_t gfp)
{
	int err;

	mutex_lock(&ka_threads_lock);
	err = take_id(set);
	mutex_unlock(&ka_threads_lock);
	return err;
}

void ka_cpus_exit(struct ka_class_set *set)
{
	struct ka_thread *thread;

	mutex_lock(&ka_threads_lock);
	list_for_each_entry(thread, &ka_threads, link) {
		struct ka_thread_pcp *own = ka_thread_pcp(thread, set->percpu.id);

		if (own)
			thread->table.caches[set->percpu.id] = NULL;
		ka_record_free(own);
	}
	free_ids[nr_free_ids++] = set->percpu.id;
	mutex_unlock(&ka_threads_lock);
}
