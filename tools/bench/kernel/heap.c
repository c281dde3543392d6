// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A named heap against kmalloc, and against a kmem_cache of the one size. */
#include "sides.h"

#include <linux/workqueue.h>

static __always_inline long receive(enum side side, struct bench_run *run)
{
	bench_start(run);
	put_many(side, run, SENT);
	bench_stop(run, SENT);
	return 0;
}

static long receive_karena(void *run)
{
	return receive(KARENA, run);
}

static long receive_kmalloc(void *run)
{
	return receive(KMALLOC, run);
}

static __always_inline void send(enum side side, struct bench_run *run)
{
	while (run->ops < OPS) {
		bench_start(run);
		get_many(side, run, SENT, 192);
		bench_stop(run, 0);
		work_on_cpu(1, side == KARENA ? receive_karena : receive_kmalloc, run);
	}
}

BOTH(small, pairs, 64);
BOTH(mixed, pairs, 0);
BOTH(burst, bursts, BURST, 256);
BOTH(churn, replace, 0);
BOTH(remote, send);
BOTH(big, pairs, 16000);

void bench_six(void)
{
	bench_compare("heap", "64 B, freed at once", small, 0);
	bench_compare("heap", "16 B to 4 KiB, freed at once", mixed, 0);
	bench_compare("heap", "1,024 x 256 B, then freed", burst, 0);
	bench_compare("heap", "10,000 live, replaced at random", churn, 0);
	bench_compare("heap", "8,192 x 192 B, freed on another CPU", remote, 0);
	bench_compare("heap", "16,000 B, freed at once", big, 0);
}

BOTH(recorded, replay);

void bench_replay(void)
{
	bench_compare("replay", "the kernel's own kmalloc traffic", recorded, 0);
}

#define FIXED	136

static __always_inline void bulk(enum side side, struct bench_run *run)
{
	void *from = run->from, **objs = run->objs;
	const size_t n = run->n;

	bench_start(run);
	for (size_t done = 0; done < OPS; done += n) {
		MUST(side == KARENA ? ka_alloc_bulk(from, FIXED, n, objs, GFP_KERNEL) :
				      !kmem_cache_alloc_bulk(from, GFP_KERNEL, n, objs));
		for (size_t i = 0; i < n; i++)
			WRITE_ONCE(*(char *)objs[i], 1);
		if (side == KARENA)
			ka_free_bulk(from, n, objs);
		else
			kmem_cache_free_bulk(from, n, objs);
	}
	bench_stop(run, OPS);
}

AGAINST(KMEM_CACHE, "kmem_cache", fixed_pairs, pairs, FIXED);
AGAINST(KMEM_CACHE, "kmem_cache", fixed_burst, bursts, 4096, FIXED);
AGAINST(KMEM_CACHE, "kmem_cache", fixed_churn, replace, FIXED);
AGAINST(KMEM_CACHE, "kmem_cache", in_bulk, bulk);

void bench_caches(void)
{
	bench_cache = kmem_cache_create("bench", FIXED, 0, 0, NULL);
	MUST(!bench_cache);
	bench_compare("cache", "136 B, freed at once", fixed_pairs, 0);
	bench_compare("cache", "4,096 x 136 B, then freed", fixed_burst, 0);
	bench_compare("cache", "10,000 x 136 B, replaced at random", fixed_churn, 0);
	bench_compare("cache", "bulk of 16", in_bulk, 16);
	bench_compare("cache", "bulk of 512", in_bulk, 512);
	kmem_cache_destroy(bench_cache);
}
