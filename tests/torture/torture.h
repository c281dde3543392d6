/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The torture module. Workers (work.c) use a few heaps and their object caches (caches.c) at
 * random, from tasks, softirqs and hardirqs. One thread (chaos.c) makes trouble for them, and a
 * ledger (ledger.c) sees that every page comes back.
 */
#ifndef TORTURE_H
#define TORTURE_H

#define pr_fmt(fmt) "torture: " fmt

#include <linux/prandom.h>
#include <linux/refcount.h>

#include <karena/cache.h>

#define TABLES	4
#define SLOTS	2048
#define CACHES	4
#define CACHED	256

/* A heap, and the objects that it has out. Any worker may swap any slot. */
struct table {
	struct ka_heap *heap;
	bool pooled;
	refcount_t users;
	struct object *slots[SLOTS];
	struct ka_cache *caches[CACHES];
	struct cached *cached[CACHES][CACHED];
};

extern struct table __rcu *tables[TABLES];

/* A run in which any of these stays at 0 has not tested what it claims to. */
enum event {
	IN_TASK, IN_SOFTIRQ, IN_HARDIRQ, REFUSED, RCU_FREED, MIGRATED, HEAP_REPLACED,
	CPU_TOGGLED, SHRUNK, EXHAUSTED, PAGE_RETURNED, FROM_CACHE, READ_FREED, CACHE_REPLACED,
	EVENTS
};

extern atomic_long_t events[EVENTS];

__printf(1, 2) void fault(const char *fmt, ...);

static inline u32 below(struct rnd_state *rnd, u32 limit)
{
	return (u64)prandom_u32_state(rnd) * limit >> 32;
}

int workers_start(u64 seed);
void workers_stop(void);
void table_empty(struct table *table);

int caches_create(struct table *table);
void caches_use(struct table *table, struct rnd_state *rnd, gfp_t gfp);
void caches_empty(struct table *table);
void caches_destroy(struct table *table);
void cache_come_and_go(struct table *table, struct rnd_state *rnd);

int chaos_start(struct rnd_state *rnd);
void chaos_step(struct rnd_state *rnd);
void chaos_stop(void);

int ledger_open(void);
void ledger_note(const void *obj);
unsigned long ledger_sweep(void);
void ledger_close(void);

#endif
