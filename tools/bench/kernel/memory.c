// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Memory used. SLUB gets caches of its own with kmalloc's sizes, so that the
 * rest of the kernel neither adds to its figure nor lends it room. Both sides
 * are charged for their records.
 */
#include "sides.h"

#include <linux/vmstat.h>

#define CACHES	13

static const u16 cache_sizes[CACHES] = {
	8, 16, 32, 64, 96, 128, 192, 256, 512, 1024, 2048, 4096, 8192
};

static struct kmem_cache *caches[CACHES];
static long slab_before;

/* Exact: with what each CPU has yet to add to the total. */
static long slab_bytes(void)
{
	long pages = atomic_long_read(&vm_node_stat[NR_SLAB_UNRECLAIMABLE_B]);
	int cpu, node;

	for_each_online_node(node)
		for_each_online_cpu(cpu)
			pages += per_cpu_ptr(NODE_DATA(node)->per_cpu_nodestats, cpu)
					->vm_node_stat_diff[NR_SLAB_UNRECLAIMABLE_B];
	return pages * PAGE_SIZE;
}

static long in_use(enum side side)
{
	struct ka_heap_stats stats = {};

	if (side == KARENA)
		ka_heap_stats(bench_heap, &stats);
	return slab_bytes() - slab_before + stats.footprint_bytes;
}

/* SLAB_NOLEAKTRACE keeps a cache from being merged, and changes nothing else. */
static void begin(enum side side)
{
	ka_heap_trim(bench_heap);
	for (int i = 0; side == KMALLOC && i < CACHES; i++) {
		caches[i] = kmem_cache_create("bench", cache_sizes[i], 0, SLAB_NOLEAKTRACE, NULL);
		MUST(!caches[i]);
	}
	slab_before = slab_bytes();
}

static void end(enum side side)
{
	for (int i = 0; side == KMALLOC && i < CACHES; i++)
		kmem_cache_destroy(caches[i]);
}

/* The kernel counts a large kmalloc() as slab too. */
static void *take(enum side side, size_t size)
{
	for (int i = 0; side == KMALLOC && i < CACHES; i++)
		if (size <= cache_sizes[i])
			return get(KMEM_CACHE, caches[i], size);
	return get(side, bench_heap, size);
}

static void peak_of_replay(enum side side, struct bench_run *run)
{
	const struct event *const stop = trace.events + trace.len + trace.nr_left;

	begin(side);
	for (const struct event *at = trace.events; at != stop; at++) {
		if (at->size) {
			run->objs[at->slot] = take(side, at->size);
			run->ns = max_t(s64, run->ns, in_use(side));
		} else {
			put(side, run->from, run->objs[at->slot]);
		}
	}
	run->ops = 1024;
	end(side);
}

/* Keep one in run->n, chosen at random, and give back all that can be. */
static void left_after_frees(enum side side, struct bench_run *run)
{
	begin(side);
	for (size_t i = 0; i < OPS; i++)
		run->objs[i] = take(side, sizes[i % SIZES]);
	for (size_t i = 0; i < OPS; i++)
		if (noise[i] % run->n)
			put(side, run->from, ka_keep(run->objs[i]));
	ka_heap_trim(bench_heap);
	for (int i = 0; side == KMALLOC && i < CACHES; i++)
		kmem_cache_shrink(caches[i]);
	run->ns = in_use(side);
	run->ops = 1024;
	put_many(side, run, OPS);
	end(side);
}

BOTH(peak, peak_of_replay);
BOTH(left, left_after_frees);

static void report_slack(struct bench_run *run)
{
	size_t asked = 0, karena = 0, slab = 0;
	struct ka_heap_stats stats;

	get_many(KARENA, run, SIZES, 0);
	for (size_t i = 0; i < SIZES; i++) {
		asked += sizes[i];
		karena += ka_usable_size(bench_heap, run->objs[i]);
		slab += kmalloc_size_roundup(sizes[i]);
	}
	put_many(KARENA, run, SIZES);
	ka_heap_trim(bench_heap);
	ka_heap_stats(bench_heap, &stats);
	pr_info("figure|memory|rounding on mixed sizes, %%|%zu|%zu\n",
		(karena - asked) * 100, asked);
	pr_info("figure|memory|kmalloc's rounding, %%|%zu|%zu\n", (slab - asked) * 100, asked);
	pr_info("figure|memory|footprint after trim, bytes|%zu|1\n", stats.footprint_bytes);
}

void bench_memory(void)
{
	bench_compare("memory, KiB", "peak in the replay", peak, 0);
	bench_compare("memory, KiB", "262,144 of mixed sizes, all live", left, 1);
	bench_compare("memory, KiB", "after freeing 63 of every 64", left, 64);
	report_slack(equip(KARENA, &(struct bench_run){}));
}
