// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The benchmarks as a module, run by the task that loads it, on the first CPU. */
#include "sides.h"

#include <linux/delay.h>
#include <linux/kernel_read_file.h>
#include <linux/random.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>

module_param_named(rounds, bench_rounds, uint, 0);
module_param_named(only, bench_only, charp, 0);

struct ka_heap *bench_heap;
struct kmem_cache *bench_cache;
struct ka_cache *bench_object_cache;
mempool_t *bench_pool;
void **bench_objs;

static bool failed;

u64 bench_now(void)
{
	return ktime_get_ns();
}

void bench_fail(const char *why)
{
	pr_err_once("bench: %s\n", why);
	failed = true;
}

bool bench_remake_heap(const struct ka_heap_opts *opts)
{
	ka_heap_destroy(bench_heap);
	bench_heap = ka_heap_create("bench", opts);
	if (!bench_heap)
		bench_fail("no heap");
	return bench_heap;
}

static void read_trace(void)
{
	void *text = NULL;
	const ssize_t len = kernel_read_file_from_path("/input", 0, &text, INT_MAX, NULL,
						       READING_POLICY);

	parse_trace(text, max_t(ssize_t, len, 0));
	vfree(text);
}

static int run_all(void)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} groups[] = {
		{ "heap", bench_six }, { "cache", bench_caches }, { "calls", bench_calls },
		{ "replay", bench_replay }, { "memory", bench_memory }, { "cpus", bench_cpus },
		{ "growth", bench_heaps }, { "growth", bench_growth }, { "job", bench_job },
		{ "latency", bench_latency }, { "history", bench_history },
		{ "flood", bench_flood }, { "system", bench_system }, { "cold", bench_cold },
		{ "objects", bench_objects }, { "footprint", bench_object_memory },
		{ "accounted", bench_accounted },
	};

	bench_objs = vcalloc(MOST_LIVE, sizeof(*bench_objs));
	if (!bench_objs)
		return -ENOMEM;
	draw_inputs();
	for (size_t i = 0; !failed && i < ARRAY_SIZE(groups); i++)
		if (bench_wanted(groups[i].name) && bench_remake_heap(NULL))
			groups[i].run();
	ka_heap_destroy(bench_heap);
	bench_sequences();
	bench_maps();
	vfree(bench_objs);
	return failed ? -EIO : 0;
}

static int __init bench_init(void)
{
	if (num_online_cpus() < 2 && (bench_wanted("heap") || bench_wanted("cpus"))) {
		pr_err("bench: needs two CPUs\n");
		return -ENODEV;
	}
	if (!rng_is_initialized()) {
		pr_err("bench: the random pool is not seeded, which would slow SLUB down\n");
		return -EAGAIN;
	}
	read_trace();
	ssleep(5);	/* for the work that a distribution's kernel does after boot */
	return set_cpus_allowed_ptr(current, cpumask_of(0)) ?: run_all();
}

static void __exit bench_exit(void)
{
}

module_init(bench_init);
module_exit(bench_exit);
MODULE_DESCRIPTION("karena benchmarks");
MODULE_LICENSE("Dual MIT/GPL");
