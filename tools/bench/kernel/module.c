// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The benchmarks as a module, bound to the first CPU. */
#include "../bench.h"

#include <linux/random.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

module_param_named(rounds, bench_rounds, uint, 0);
module_param_named(only, bench_only, charp, 0);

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

static long run_all(void *unused)
{
	if (bench_wanted("heap"))
		bench_heap();
	bench_sequences();
	bench_maps();
	return failed ? -EIO : 0;
}

static int __init bench_init(void)
{
	if (num_online_cpus() < 2) {
		pr_err("bench: needs two CPUs\n");
		return -ENODEV;
	}
	if (!rng_is_initialized()) {
		pr_err("bench: the random pool is not seeded, which would slow SLUB down\n");
		return -EAGAIN;
	}
	return work_on_cpu(0, run_all, NULL);
}

static void __exit bench_exit(void)
{
}

module_init(bench_init);
module_exit(bench_exit);
MODULE_DESCRIPTION("karena benchmarks");
MODULE_LICENSE("Dual MIT/GPL");
