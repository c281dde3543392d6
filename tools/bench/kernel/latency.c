// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The longest time with interrupts off. A timer interrupts the work as often as it
 * can, and notes how late it is. Under -icount that is a count of instructions, which
 * includes the interrupt's own entry and the kernel's tick: "nothing" shows how many.
 */
#include "sides.h"

#include <linux/hrtimer.h>

#include <karena/misuse.h>

#include "compat.h"

#define GAP	3000	/* from one interrupt to the next */

static struct hrtimer timer;
static s64 latest;

static enum hrtimer_restart on_timer(struct hrtimer *unused)
{
	const ktime_t now = ktime_get();

	latest = max(latest, ktime_sub(now, hrtimer_get_expires(&timer)));
	hrtimer_set_expires(&timer, now + GAP);
	return HRTIMER_RESTART;
}

static void start(void)
{
	latest = 0;
	hrtimer_setup(&timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&timer, GAP, HRTIMER_MODE_REL_PINNED_HARD);
}

static void stop(const char *work, size_t n)
{
	hrtimer_cancel(&timer);
	pr_info("figure|interrupts off|%s, %zu|%lld|1\n", work, n, latest);
}

static void shuffle(void **objs, size_t n)
{
	u64 seed = n;

	for (size_t i = 1; i < n; i++) {
		const size_t other = bench_random(&seed) * (i + 1) >> 32;

		swap(objs[i], objs[other]);
	}
}

static void bad_frees(size_t n)
{
	struct ka_trap trap;

	ka_trap_begin(&trap);
	for (size_t i = 0; i < 1000; i++) {
		ka_free(bench_heap, bench_objs[i % n] + 8);
		ka_free(bench_heap, &trap);
	}
	ka_trap_end(&trap);
}

/* Accounted requests are blocks. Freed in random order, each of a bundle is in another pool. */
static void karena_with(size_t n, const char *kind, gfp_t gfp)
{
	char work[48];

	MUST(ka_alloc_bulk(bench_heap, 64, n, bench_objs, gfp));
	shuffle(bench_objs, n);
	start();
	bad_frees(n);
	ka_heap_trim(bench_heap);
	for (size_t i = 0; i < n; i++)
		ka_free(bench_heap, bench_objs[i]);
	ka_heap_trim(bench_heap);
	for (size_t i = 0; i < min_t(size_t, n, 50000); i++)
		get_with(KARENA, bench_heap, 64, gfp);
	ka_free_all(bench_heap);
	snprintf(work, sizeof(work), "karena, %s", kind);
	stop(work, n);
}

static void kmalloc_with(size_t n)
{
	for (size_t i = 0; i < n; i++)
		bench_objs[i] = get(KMALLOC, NULL, 64);
	shuffle(bench_objs, n);
	start();
	for (size_t i = 0; i < n; i++)
		kfree(bench_objs[i]);
	stop("kmalloc", n);
}

void bench_latency(void)
{
	start();
	for (const u64 end = bench_now() + 50 * NSEC_PER_MSEC; bench_now() < end;)
		cpu_relax();
	stop("nothing", 0);
	for (size_t n = 1000; n <= 1000000; n *= 1000) {
		karena_with(n, "objects in pools", GFP_KERNEL);
		karena_with(n, "blocks", GFP_KERNEL_ACCOUNT);
		kmalloc_with(n);
	}
}
