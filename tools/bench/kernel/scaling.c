// SPDX-License-Identifier: GPL-2.0 OR MIT
/* More CPUs, and more heaps. The peer is karena itself, with fewer. */
#include "sides.h"

#include <linux/tracepoint.h>
#include <linux/workqueue.h>

#define MOST_CPUS	8

static struct share {
	struct work_struct work;
	struct bench_run run;
	void (*fn)(struct bench_run *run);
} shares[MOST_CPUS];

static void do_share(struct work_struct *work)
{
	struct share *share = container_of(work, struct share, work);

	share->fn(&share->run);
}

/* Each CPU works on the objects of the one @shift further on. */
static void on_cpus(unsigned int cpus, void (*fn)(struct bench_run *run), unsigned int shift)
{
	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		shares[cpu].fn = fn;
		shares[cpu].run.from = bench_heap;
		shares[cpu].run.objs = bench_objs + (cpu + shift) % cpus * LIVE;
		INIT_WORK(&shares[cpu].work, do_share);
		queue_work_on(cpu, system_highpri_wq, &shares[cpu].work);
	}
	for (unsigned int cpu = 0; cpu < cpus; cpu++)
		flush_work(&shares[cpu].work);
}

static void own_work(struct bench_run *run)
{
	pairs(KARENA, run, 0);
	bursts(KARENA, run, 64, 0);
}

/* Where CPUs are emulated in turn, the clock counts the work of all of them. */
static void timed_on(unsigned int cpus, struct bench_run *run)
{
	bench_start(run);
	on_cpus(cpus, own_work, 0);
	bench_stop(run, 2 * OPS * (IS_ENABLED(CONFIG_UML) ? 1 : cpus));
}

static void on_many(struct bench_run *run)
{
	timed_on(run->n, run);
}

static void on_one(struct bench_run *run)
{
	timed_on(1, run);
}

#ifdef CONFIG_LOCKDEP
static atomic_long_t acquisitions;

static void on_acquire(void *unused, struct lockdep_map *lock, unsigned int subclass, int try,
		       int read, int check, struct lockdep_map *next, unsigned long ip)
{
	const char *name = lock->name ?: "";

	if (!strcmp(name, "&bin->lock") || !strcmp(name, "&heap->lock") ||
	    !strcmp(name, "&zone->lock") || !strcmp(name, "&n->list_lock"))
		atomic_long_inc(&acquisitions);
}

static void find_acquire(struct tracepoint *tracepoint, void *found)
{
	if (!strcmp(tracepoint->name, "lock_acquire"))
		*(struct tracepoint **)found = tracepoint;
}

static void produce(struct bench_run *run)
{
	get_many(KARENA, run, BURST, 192);
}

static void consume(struct bench_run *run)
{
	put_many(KARENA, run, BURST);
}

/* Every CPU produces for the next, in a ring. */
static void count_locks(unsigned int cpus)
{
	struct tracepoint *acquire = NULL;

	for_each_kernel_tracepoint(find_acquire, &acquire);
	ka_heap_trim(bench_heap);
	MUST(!acquire || tracepoint_probe_register(acquire, on_acquire, NULL));
	for (int round = -4; round < 32; round++) {
		if (!round)
			atomic_long_set(&acquisitions, 0);
		on_cpus(cpus, produce, 0);
		on_cpus(cpus, consume, 1);
	}
	tracepoint_probe_unregister(acquire, on_acquire, NULL);
	tracepoint_synchronize_unregister();
	pr_info("figure|cpus|shared locks per 1,000 operations, %u CPUs|%ld|%u\n", cpus,
		atomic_long_read(&acquisitions) * 1000, 32 * cpus * BURST);
}
#else
#define count_locks(cpus)	((void)0)
#endif

void bench_cpus(void)
{
	const struct bench_side sides[] = { { "karena", on_many }, { "on one", on_one }, {} };
	char work[32];

	for (unsigned int cpus = 2; cpus <= min(num_online_cpus(), MOST_CPUS + 0U); cpus *= 2) {
		snprintf(work, sizeof(work), "own work on each of %u CPUs", cpus);
		if (IS_ENABLED(CONFIG_LOCKDEP))
			count_locks(cpus);
		else
			bench_compare("cpus", work, sides, cpus);
	}
}

/* An operation makes a heap, uses it among the others, and destroys it. */
static void among_heaps(struct bench_run *run)
{
	void **heaps = bench_objs;

	bench_start(run);
	for (size_t i = 0; i < run->n; i++) {
		heaps[i] = ka_heap_create("one of many", NULL);
		MUST(!heaps[i]);
	}
	for (size_t i = 0; i < 100 * run->n; i++)
		put(KARENA, heaps[i % run->n], get(KARENA, heaps[i % run->n], 64));
	for (size_t i = 0; i < run->n; i++)
		ka_heap_destroy(heaps[i]);
	bench_stop(run, run->n);
}

SIDE(crowded, KARENA, crowd)

void bench_heaps(void)
{
	bench_tenfold("1,000 heaps", among_heaps, 1000);
	bench_tenfold("a million live objects", crowded, MOST_LIVE);
}
