// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The memory of object caches and of lightly used heaps, and the cost of a short-lived heap. Memory
 * is measured as the fall in the machine's free pages, or karena's footprint if that is more.
 */
#include "sides.h"

#include <linux/vmstat.h>

#define HEAPS	10000
#define KINDS	20	/* of object, from 20 to 495 bytes: 5,150 in all */

/* With the pages on each CPU's own lists. */
static long free_bytes(void)
{
	long pages = 0;
	int node, cpu;

	for_each_online_node(node) {
		for (int i = 0; i < MAX_NR_ZONES; i++) {
			struct zone *zone = &NODE_DATA(node)->node_zones[i];

			if (!populated_zone(zone))
				continue;
			pages += zone_page_state_snapshot(zone, NR_FREE_PAGES);
			for_each_online_cpu(cpu)
				pages += per_cpu_ptr(zone->per_cpu_pageset, cpu)->count;
		}
	}
	return pages * PAGE_SIZE;
}

/* 100,000 objects of run->n bytes, or 512 MiB of them. SLAB_NOLEAKTRACE only prevents merging. */
static void one_size(enum side side, struct bench_run *run, void (*ctor)(void *obj))
{
	const size_t n = min_t(size_t, 100000, SZ_512M / run->n);
	struct ka_heap_stats stats;
	long before;

	if (!bench_remake_heap(NULL))
		return;
	rcu_barrier();
	before = free_bytes();
	if (side == KMEM_CACHE)
		run->from = kmem_cache_create("bench", run->n, 0, SLAB_NOLEAKTRACE, ctor);
	else
		run->from = ka_cache_create(bench_heap, "bench", run->n,
					    &(struct ka_cache_opts){ .ctor = ctor });
	MUST(!run->from);
	get_many(side, run, n, 1);
	ka_heap_stats(bench_heap, &stats);	/* whose records may be in slabs that had room */
	run->ns = max_t(long, before - free_bytes(), stats.footprint_bytes);
	run->ops = 1024;
	put_many(side, run, n);
	if (side == KMEM_CACHE)
		kmem_cache_destroy(run->from);
	else
		ka_cache_destroy(run->from);
}

static void construct(void *obj)
{
}

COMPARE(OBJECT_CACHE, KMEM_CACHE, "kmem_cache", plain, one_size, NULL);
COMPARE(OBJECT_CACHE, KMEM_CACHE, "kmem_cache", constructed, one_size, construct);

void bench_object_memory(void)
{
	static const u16 object_sizes[] = {
		8, 16, 24, 32, 40, 64, 72, 96, 136, 192, 256, 328, 512, 704, 1024, 1040, 1500, 2048,
		2100, 3000, 4096, 4200, 5000, 8192, 9000, 12000, 16384, 20000, 32768, 40000,
	};
	char work[48];

	for (size_t i = 0; i < 2 * ARRAY_SIZE(object_sizes); i++) {
		const size_t size = object_sizes[i / 2];

		snprintf(work, sizeof(work), "%zu B%s", size, i % 2 ? ", constructor" : "");
		bench_compare("footprint, KiB", work, i % 2 ? constructed : plain, size);
	}
}

static void short_life(void)
{
	struct ka_heap *heap = ka_heap_create("file", NULL);
	void *objs[10];

	MUST(!heap);
	for (size_t i = 0; i < ARRAY_SIZE(objs); i++)
		objs[i] = get(KARENA, heap, 20 + 50 * i);
	for (size_t i = 0; i < ARRAY_SIZE(objs); i++)
		put(KARENA, heap, objs[i]);
	ka_heap_destroy(heap);
}

static void time_short_lives(void)
{
	const unsigned long grace_period = get_state_synchronize_rcu();
	struct bench_run run = {};

	TIMED(&run, 1)
		short_life();
	/* The clock of a guest that sleeps goes on too, so a wait would also show in the time. */
	pr_info("figure|cold|grace periods in a heap's life, %u CPUs|%d|1\n", num_possible_cpus(),
		poll_state_synchronize_rcu(grace_period));
	run = (struct bench_run){};
	TIMED(&run, 1000)
		for (int i = 0; i < 1000; i++)
			short_life();
	pr_info("figure|cold|create, use and destroy, %u CPUs|%llu|%llu\n", num_possible_cpus(),
		run.ns, run.ops);
}

void bench_cold(void)
{
	const long before = free_bytes();
	struct ka_heap **heaps = (void *)bench_objs;
	size_t n;

	for (n = 0; n < HEAPS && (heaps[n] = ka_heap_create("file", NULL)); n++)
		for (size_t i = 0; i < KINDS; i++)
			get(KARENA, heaps[n], 20 + 25 * i);
	if (n < HEAPS)
		bench_fail("no heap");
	pr_info("figure|cold|KiB with 5 KiB live, %u CPUs|%ld|%d\n", num_possible_cpus(),
		before - free_bytes(), HEAPS * 1024);
	time_short_lives();
	while (n--) {
		ka_free_all(heaps[n]);
		ka_heap_destroy(heaps[n]);
	}
}
