// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The trouble: heaps and CPUs come and go, the shrinker runs, and memory runs out. */
#include "torture.h"

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/oom.h>

struct table __rcu *tables[TABLES];

static struct file *drop_caches;

/* The first is plain, the second has .account, the third a limit, and the last is on kmalloc. */
static struct table *table_create(unsigned int index, struct rnd_state *rnd)
{
	const struct ka_heap_opts opts = {
		.limit = index == 2 ? (256 + below(rnd, 2048)) << 10 : 0,
		.account = index == 1,
		.backend = index == 3 ? KA_BACKEND_SYSTEM : KA_BACKEND_BINNED,
	};
	struct table *table = kvzalloc(sizeof(*table), GFP_KERNEL | __GFP_NOWARN);

	if (table)
		table->heap = ka_heap_create("torture", &opts);
	if (!table || !table->heap || caches_create(table)) {
		ka_heap_destroy(table ? table->heap : NULL);
		kvfree(table);
		return NULL;
	}
	table->pooled = index != 3;
	refcount_set(&table->users, 1);
	return table;
}

static void table_destroy(struct table *table)
{
	struct ka_heap_stats stats;

	synchronize_rcu_expedited();
	while (!refcount_dec_if_one(&table->users))
		msleep(20);
	table_empty(table);
	caches_empty(table);
	ka_heap_trim(table->heap);
	ka_heap_stats(table->heap, &stats);
	if (stats.live_objects) {
		/* A cache that has lost a bundle would wait for it for ever. */
		fault("an emptied heap has %zu objects", stats.live_objects);
		return;
	}
	caches_destroy(table);
	ka_heap_trim(table->heap);
	ka_heap_stats(table->heap, &stats);
	if (stats.footprint_bytes)
		fault("an emptied heap has %zu bytes", stats.footprint_bytes);
	/* A few objects may shrink past it at once, to stay aligned. */
	if (stats.limit_bytes && stats.peak_bytes > stats.limit_bytes + (128 << 10))
		fault("a heap passed its limit");
	ka_heap_destroy(table->heap);
	kvfree(table);
}

static void table_set(unsigned int index, struct table *table)
{
	table = rcu_replace_pointer(tables[index], table, true);
	if (table)
		table_destroy(table);
}

static void replace_heap(struct rnd_state *rnd)
{
	const unsigned int index = 1 + below(rnd, TABLES - 1);	/* the first grows old */

	table_set(index, table_create(index, rnd));
	atomic_long_inc(&events[HEAP_REPLACED]);
}

static void disturb_heap(struct rnd_state *rnd)
{
	struct table *table = rcu_dereference_protected(tables[below(rnd, TABLES)], true);

	if (table && below(rnd, 2))
		ka_heap_trim(table->heap);
	else if (table)
		ka_heap_fail_nth(table->heap, below(rnd, 2) ? 0 : 1 + below(rnd, 100));
}

static void replace_cache(struct rnd_state *rnd)
{
	struct table *table = rcu_dereference_protected(tables[below(rnd, TABLES)], true);

	if (table)
		cache_come_and_go(table, rnd);
}

static void toggle_cpu(struct rnd_state *rnd)
{
	const unsigned int cpu = 1 + below(rnd, nr_cpu_ids - 1);

	if (IS_ENABLED(CONFIG_HOTPLUG_CPU) && cpu < nr_cpu_ids &&
	    !(cpu_online(cpu) ? remove_cpu(cpu) : add_cpu(cpu)))
		atomic_long_inc(&events[CPU_TOGGLED]);
}

static void shrink(struct rnd_state *rnd)
{
	if (kernel_write(drop_caches, "2", 1, &(loff_t){ 0 }) == 1)
		atomic_long_inc(&events[SHRUNK]);
}

static struct page *hoard;	/* a stack, through page->private */

static unsigned long release_hoard(void)
{
	struct page *page = xchg(&hoard, NULL), *next;
	unsigned long freed = 0;

	for (; page; page = next, freed++) {
		next = (struct page *)page_private(page);
		set_page_private(page, 0);
		put_page(page);
	}
	return freed;
}

static int before_oom_kill(struct notifier_block *block, unsigned long unused, void *freed)
{
	*(unsigned long *)freed += release_hoard() + 1;
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = { .notifier_call = before_oom_kill };

/* Take every page that reclaim can find, the high orders first. */
static void exhaust_memory(struct rnd_state *rnd)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_COMP | __GFP_NORETRY | __GFP_NOWARN;
	struct page *page, *taken = NULL;

	for (int order = 3; order >= 0; order--)
		while ((page = alloc_pages(gfp, order))) {
			set_page_private(page, (unsigned long)taken);
			taken = page;
			cond_resched();
		}
	xchg(&hoard, taken);
	msleep(100);
	release_hoard();
	atomic_long_inc(&events[EXHAUSTED]);
}

void chaos_step(struct rnd_state *rnd)
{
	static void (*const troubles[])(struct rnd_state *rnd) = {
		toggle_cpu, disturb_heap, shrink, replace_heap, toggle_cpu, exhaust_memory,
		replace_cache, disturb_heap, toggle_cpu, shrink, toggle_cpu, replace_heap,
		disturb_heap, replace_cache,
	};
	static unsigned int turn;

	troubles[turn++ % ARRAY_SIZE(troubles)](rnd);
	ledger_sweep();
	msleep(below(rnd, 50));
}

int chaos_start(struct rnd_state *rnd)
{
	drop_caches = filp_open("/proc/sys/vm/drop_caches", O_WRONLY, 0);
	if (IS_ERR(drop_caches))
		return PTR_ERR(drop_caches);
	kernel_write(drop_caches, "4", 1, &(loff_t){ 0 });	/* and log no more of it */
	register_oom_notifier(&oom_notifier);
	for (unsigned int i = 0; i < TABLES; i++)
		table_set(i, table_create(i, rnd));
	return 0;
}

/* Heaps go first, while some CPUs are still down. */
void chaos_stop(void)
{
	unsigned int cpu;

	for (unsigned int i = 0; i < TABLES; i++)
		table_set(i, NULL);
	for_each_present_cpu(cpu)
		if (!cpu_online(cpu))
			add_cpu(cpu);
	unregister_oom_notifier(&oom_notifier);
	filp_close(drop_caches, NULL);
}
