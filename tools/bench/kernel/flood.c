// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The memory that waits for grace periods while every CPU allocates and frees that way. */
#include "sides.h"

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/vmstat.h>

static __always_inline int produce(enum side side)
{
	while (!kthread_should_stop()) {
		struct { struct rcu_head rcu; char rest[240]; } *obj;

		obj = get(side, bench_heap, sizeof(*obj));
		if (side == KARENA)
			ka_free_rcu(bench_heap, obj, rcu);
		else
			kfree_rcu(obj, rcu);
		cond_resched();
	}
	return 0;
}

static int produce_karena(void *unused)
{
	return produce(KARENA);
}

static int produce_kmalloc(void *unused)
{
	return produce(KMALLOC);
}

/* The most that free memory falls by, in five seconds. */
static void peak_of_flood(enum side side, struct bench_run *run)
{
	const long before = global_zone_page_state(NR_FREE_PAGES);
	struct task_struct **threads = (void *)run->objs;
	unsigned int cpu;
	long peak = 0;

	for_each_online_cpu(cpu)
		threads[cpu] = kthread_run_on_cpu(side == KARENA ? produce_karena : produce_kmalloc,
						  NULL, cpu, "flood/%u");
	for (const unsigned long end = jiffies + 5 * HZ; time_before(jiffies, end); msleep(20))
		peak = max(peak, before - (long)global_zone_page_state(NR_FREE_PAGES));
	for_each_online_cpu(cpu) {
		if (IS_ERR(threads[cpu]))
			bench_fail("no thread");
		else
			kthread_stop(threads[cpu]);
	}
	run->ns = peak * PAGE_SIZE;
	run->ops = SZ_1M;
	ka_heap_trim(bench_heap);
	rcu_barrier();
	ssleep(6);	/* which is how long kfree_rcu() may keep its last batch */
}

BOTH(flooding, peak_of_flood);

void bench_flood(void)
{
	bench_compare("RCU flood, MiB", "256 B objects from every CPU", flooding, 0);
}
