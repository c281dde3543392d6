/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A thread's record and its caches, which thread.c keeps and drain.c empties. */
#ifndef KA_USER_THREAD_H
#define KA_USER_THREAD_H

#include "../core.h"

#include <sys/types.h>

#pragma GCC visibility push(hidden)

struct ka_thread_pcp {
	struct ka_class_set *set;
	u64 to_drain;	/* classes; not 0 only while its thread's table is hidden */
	struct ka_pcp pcp;
};

/* Not in the thread's own storage, which can be unmapped without notice. */
struct ka_thread {
	struct list_head link;
	pid_t pid, tid;
	size_t len;	/* of the table, whose own @len is 0 while it is hidden */
	struct ka_pcp_table table;
};

/* Guards the list and every record, except for table.busy and what is in a cache. */
extern struct mutex ka_threads_lock;
extern struct list_head ka_threads;

static inline struct ka_thread_pcp *ka_thread_pcp(const struct ka_thread *thread, size_t id)
{
	struct ka_pcp *pcp = id < thread->len ? thread->table.caches[id] : NULL;

	return pcp ? container_of(pcp, struct ka_thread_pcp, pcp) : NULL;
}

static inline bool ka_thread_is_caller(const struct ka_thread *thread)
{
	return &thread->table == __ka_pcps;
}

static inline bool ka_thread_is_hidden(const struct ka_thread *thread)
{
	return !thread->table.len;
}

void ka_threads_init(void);
void ka_thread_finish_drain(struct ka_thread *thread);
void ka_threads_forget_others(void);
void ka_thread_note_ids(void);

#pragma GCC visibility pop

#endif
