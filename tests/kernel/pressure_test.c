// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Memory that is short: the shrinker, reclaim, and page requests that fail. */
#include "../owner.h"

#include <linux/delay.h>
#include <linux/vmstat.h>

#include <karena/array.h>

#include "../../mm/kernel/compat.h"

#define SHRINK	"echo 2 >/proc/sys/vm/drop_caches"

/* Built in, the suites run before there is any userspace. */
static void need_shell(struct kunit *test)
{
	need_pools(test);
	if (IS_BUILTIN(CONFIG_KARENA_KUNIT_TEST))
		kunit_skip(test, "needs a shell");
}

#define EVENTUALLY(test, holds) do {				\
	for (int __tries = 400; __tries && !(holds); __tries--)	\
		msleep(50);					\
	KUNIT_EXPECT_TRUE(test, holds);				\
} while (0)

#define OBJECT	28000
#define SHARE	(256 * MIB / WORKERS / OBJECT)

struct shares {
	struct ka_heap *heap;
	void **objs[WORKERS];
	int err;
};

static void take_share(void *arg, unsigned int worker)
{
	struct shares *all = arg;

	if (ka_alloc_bulk(all->heap, OBJECT, SHARE, all->objs[worker], GFP_KERNEL))
		WRITE_ONCE(all->err, -ENOMEM);
}

static void free_anothers_share(void *arg, unsigned int worker)
{
	struct shares *all = arg;

	ka_free_bulk(all->heap, SHARE, all->objs[(worker + 1) % WORKERS]);
	for (size_t size = 16; size < OBJECT; size *= 2)
		ka_free(all->heap, ka_alloc(all->heap, size, GFP_KERNEL));
}

static size_t reclaimable_bytes(void)
{
	return global_node_page_state(NR_KERNEL_MISC_RECLAIMABLE) * PAGE_SIZE;
}

static void pressure_takes_every_page_from_idle_cpus(struct kunit *test)
{
	struct shares all = { .heap = test->priv };
	size_t footprint;

	need_shell(test);
	for (int worker = 0; worker < WORKERS; worker++)
		all.objs[worker] = pointers(test, SHARE);
	in_parallel(take_share, &all);
	KUNIT_ASSERT_EQ(test, all.err, 0);
	in_parallel(free_anothers_share, &all);

	footprint = stats_of(all.heap).footprint_bytes;
	KUNIT_EXPECT_GT(test, footprint, 2 * MIB);
	KUNIT_EXPECT_LT(test, footprint, 16 * MIB);
	EVENTUALLY(test, reclaimable_bytes() >= footprint);
	shell(test, SHRINK);
	EVENTUALLY(test, stats_of(all.heap).footprint_bytes == 0);
	EVENTUALLY(test, reclaimable_bytes() == 0);
}

static void pinned_pools_are_not_called_reclaimable(struct kunit *test)
{
	void **objs = pointers(test, 4096);

	need_pools(test);
	ka_heap_trim(ka_default_heap);	/* the figure is for all heaps */
	KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, 1000, 4096, objs, GFP_KERNEL), 0);
	for (size_t i = 0; i < 4096; i++)
		if ((unsigned long)objs[i] % 4096)
			ka_free(test->priv, ka_keep(objs[i]));
	ka_free(test->priv, must_alloc(test, 512 * KIB));
	EVENTUALLY(test, reclaimable_bytes() >= 512 * KIB && reclaimable_bytes() < MIB);
	ka_free_bulk(test->priv, 4096, objs);
}

#define KERNEL_KIB	"$(sleep 2; awk '/^(Slab|Percpu):/ { n += $2 } END { print n }' /proc/meminfo)"

static void an_idle_heap_costs_at_most_4_kib_a_cpu(struct kunit *test)
{
	void **heaps = pointers(test, 1000);

	need_shell(test);
	if (KA_SANITIZED)
		kunit_skip(test, "KASAN adds to everything");
	shell(test, "echo " KERNEL_KIB " >/before");
	for (size_t i = 0; i < 1000; i++)
		heaps[i] = ka_heap_create("idle", NULL);
	shell(test, "cost=$((" KERNEL_KIB " - $(cat /before))); "
		    "echo 1000 idle heaps: $cost KiB >/dev/kmsg;"
		    "[ $cost -gt 1000 ]; [ $cost -le $((4000 * $(nproc --all))) ]");
	for (size_t i = 0; i < 1000; i++)
		ka_heap_destroy(heaps[i]);
}

static DEFINE_MUTEX(fs_lock);
static atomic_t fs_scans;

static unsigned long fs_count(struct shrinker *shrinker, struct shrink_control *control)
{
	return 1 << 20;
}

static unsigned long fs_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	atomic_inc(&fs_scans);
	if (control->gfp_mask & __GFP_FS) {
		mutex_lock(&fs_lock);
		mutex_unlock(&fs_lock);
	}
	return SHRINK_STOP;
}

/* Fill the machine through the heap, so that refills run into reclaim. */
static void a_nofs_refill_does_not_reenter_the_file_system(struct kunit *test)
{
	const struct shrinker model = { .count_objects = fs_count, .scan_objects = fs_scan };
	const gfp_t gfp = GFP_NOFS | __GFP_NOWARN | __GFP_NORETRY;
	struct shrinker *shrinker;
	struct ka_heap *heap;

	need_shell(test);
	shrinker = ka_shrinker_start(&model);
	KUNIT_ASSERT_NOT_NULL(test, shrinker);
	shell(test, SHRINK);	/* which shows lockdep that reclaim takes the lock */
	KUNIT_EXPECT_GT(test, atomic_xchg(&fs_scans, 0), 0);

	heap = remake_heap(test, MIB);
	mutex_lock(&fs_lock);
	for (size_t size = 100; ka_alloc(heap, size, gfp); size += 1000)
		;
	mutex_unlock(&fs_lock);
	ka_free_all(heap);

	heap = remake_heap(test, 0);
	mutex_lock(&fs_lock);
	while (!atomic_read(&fs_scans) && ka_alloc(heap, OBJECT, gfp))
		cond_resched();
	mutex_unlock(&fs_lock);
	ka_free_all(heap);
	KUNIT_EXPECT_GT(test, atomic_read(&fs_scans), 0);
	shrinker_free(shrinker);
}

KA_DEFINE_ARRAY_IN(longs, long, KA_HEAP(test_heap));

static void nothing_needs_a_high_order_page(struct kunit *test)
{
#ifdef CONFIG_FAIL_PAGE_ALLOC
	ka_scoped(ka_arena) arena = { .heap = test->priv };
	ka_scoped(longs) v = {};
	/* Under KASAN, vmalloc's own list of more pages than this is of order 1. */
	const size_t goal = KA_SANITIZED ? 512 * KIB : 4 * MIB;
	void **objs = pointers(test, 1000);
	struct page *high;
	int failures = 0;

	need_shell(test);
	shell(test, "cd /sys/kernel/debug/fail_page_alloc; echo 1 >min-order; echo 0 >verbose;"
		    "echo N >ignore-gfp-wait; echo Y >task-filter; echo -1 >times;"
		    "echo 100 >probability");
	current->make_it_fail = 1;
	high = alloc_pages(GFP_KERNEL | __GFP_NOWARN, 1);
	for (size_t i = 0; i < 1000; i++) {
		objs[i] = ka_alloc(test->priv, 1 + i, GFP_KERNEL);
		failures += !objs[i] + !ka_arena_alloc(&arena, 1 + i, 8, GFP_KERNEL);
	}
	while (!failures && longs_len(&v) < goal / sizeof(long))
		failures += !!longs_push(&v, 1, GFP_KERNEL);
	current->make_it_fail = 0;
	shell(test, "echo 0 >/sys/kernel/debug/fail_page_alloc/probability");
	KUNIT_EXPECT_NULL(test, high);
	KUNIT_EXPECT_EQ(test, failures, 0);
	ka_free_bulk(test->priv, 1000, objs);
#else
	kunit_skip(test, "needs FAIL_PAGE_ALLOC");
#endif
}

static struct kunit_case cases[] = {
	KUNIT_CASE(pressure_takes_every_page_from_idle_cpus),
	KUNIT_CASE(pinned_pools_are_not_called_reclaimable),
	KUNIT_CASE(an_idle_heap_costs_at_most_4_kib_a_cpu),
	KUNIT_CASE(a_nofs_refill_does_not_reenter_the_file_system),
	KUNIT_CASE(nothing_needs_a_high_order_page),
	{}
};

HEAP_SUITE(pressure, binned, cases);
