// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A named heap against kmalloc. An operation is an allocation, a write and a free. */
#include "../bench.h"

#include <linux/workqueue.h>

#include <karena/heap.h>

#define OPS	BENCH_OPS
#define SIZES	4096
#define LIVE	10000
#define BURST	1024
#define SENT	8192

static struct ka_heap *heap;
static u16 sizes[SIZES];
static u16 victims[OPS];
static void *objs[LIVE];

enum side { KARENA, KMALLOC };

static __always_inline void *get(enum side side, struct ka_heap *from, size_t size)
{
	char *obj = side == KARENA ? ka_alloc(from, size, GFP_KERNEL) : kmalloc(size, GFP_KERNEL);

	if (likely(obj))
		WRITE_ONCE(*obj, 1);
	else
		bench_fail("out of memory");
	return obj;
}

static __always_inline void put(enum side side, struct ka_heap *to, void *obj)
{
	if (side == KARENA)
		ka_free(to, obj);
	else
		kfree(obj);
}

static __always_inline void pairs(enum side side, struct bench_run *run, size_t size)
{
	struct ka_heap *h = heap;

	bench_start(run);
	for (size_t i = 0; i < OPS; i++)
		put(side, h, get(side, h, size ?: sizes[i % SIZES]));
	bench_stop(run, OPS);
}

static __always_inline void small(enum side side, struct bench_run *run)
{
	pairs(side, run, 64);
}

static __always_inline void mixed(enum side side, struct bench_run *run)
{
	pairs(side, run, 0);
}

static __always_inline void big(enum side side, struct bench_run *run)
{
	pairs(side, run, 16000);
}

static __always_inline void get_many(enum side side, size_t n, size_t size)
{
	struct ka_heap *h = heap;

	for (size_t i = 0; i < n; i++)
		objs[i] = get(side, h, size ?: sizes[i % SIZES]);
}

static __always_inline void put_many(enum side side, size_t n)
{
	struct ka_heap *h = heap;

	for (size_t i = 0; i < n; i++)
		put(side, h, objs[i]);
}

static __always_inline void burst(enum side side, struct bench_run *run)
{
	bench_start(run);
	for (size_t done = 0; done < OPS; done += BURST) {
		get_many(side, BURST, 256);
		put_many(side, BURST);
	}
	bench_stop(run, OPS);
}

static __always_inline void churn(enum side side, struct bench_run *run)
{
	struct ka_heap *h = heap;

	get_many(side, LIVE, 0);
	bench_start(run);
	for (size_t i = 0; i < OPS; i++) {
		void **victim = &objs[victims[i]];

		put(side, h, *victim);
		*victim = get(side, h, sizes[i % SIZES]);
	}
	bench_stop(run, OPS);
	put_many(side, LIVE);
}

static __always_inline long receive(enum side side, struct bench_run *run)
{
	bench_start(run);
	put_many(side, SENT);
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
		get_many(side, SENT, 192);
		bench_stop(run, 0);
		work_on_cpu(1, side == KARENA ? receive_karena : receive_kmalloc, run);
	}
}

/* Compile a workload once for each side. */
#define BOTH(fn)								\
	static void fn##_karena(struct bench_run *run) { fn(KARENA, run); }	\
	static void fn##_kmalloc(struct bench_run *run) { fn(KMALLOC, run); }	\
	static const struct bench_side fn##_sides[] = {				\
		{ "karena", fn##_karena }, { "kmalloc", fn##_kmalloc }, {}	\
	}

BOTH(small);
BOTH(mixed);
BOTH(burst);
BOTH(churn);
BOTH(send);
BOTH(big);

/* Sizes are spread evenly over the eight doublings from 16 B to 4 KiB. */
static void draw_inputs(void)
{
	u64 seed = 1;

	for (size_t i = 0; i < SIZES; i++) {
		unsigned int low = 16 << bench_random(&seed) % 8;

		sizes[i] = low + 1 + (u32)bench_random(&seed) % low;
	}
	for (size_t i = 0; i < OPS; i++)
		victims[i] = (u32)bench_random(&seed) % LIVE;
}

static void report_memory(void)
{
	size_t asked = 0, karena = 0, slab = 0;
	struct ka_heap_stats stats;

	get_many(KARENA, SIZES, 0);
	for (size_t i = 0; i < SIZES; i++) {
		asked += sizes[i];
		karena += ka_usable_size(heap, objs[i]);
		slab += kmalloc_size_roundup(sizes[i]);
	}
	put_many(KARENA, SIZES);
	ka_heap_trim(heap);
	ka_heap_stats(heap, &stats);
	pr_info("figure|heap|rounding on mixed sizes, %%|%zu|%zu\n", (karena - asked) * 100, asked);
	pr_info("figure|heap|kmalloc's rounding, %%|%zu|%zu\n", (slab - asked) * 100, asked);
	pr_info("figure|heap|footprint after trim, bytes|%zu|1\n", stats.footprint_bytes);
}

void bench_heap(void)
{
	heap = ka_heap_create("bench", NULL);
	if (!heap) {
		bench_fail("no heap");
		return;
	}
	draw_inputs();
	bench_compare("heap", "64 B, freed at once", small_sides, 0);
	bench_compare("heap", "16 B to 4 KiB, freed at once", mixed_sides, 0);
	bench_compare("heap", "1,024 x 256 B, then freed", burst_sides, 0);
	bench_compare("heap", "10,000 live, replaced at random", churn_sides, 0);
	bench_compare("heap", "8,192 x 192 B, freed on another CPU", send_sides, 0);
	bench_compare("heap", "16,000 B, freed at once", big_sides, 0);
	report_memory();
	ka_heap_destroy(heap);
}
