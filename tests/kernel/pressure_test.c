// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Memory that is short: the shrinker, reclaim, and page requests that fail. */
#include "../support/owner.h"

#include <linux/vmstat.h>

#include <karena/array.h>

#include "../../mm/os/kernel/compat.h"

#define SHRINK	"echo 2 >/proc/sys/vm/drop_caches"

/* Built in, the suites run before there is any userspace. */
static void need_shell(struct kunit *test)
{
	need_pools(test);
	if (IS_BUILTIN(CONFIG_KARENA_KUNIT_TEST))
		kunit_skip(test, "needs a shell");
}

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

static size_t reclaimable_bytes(struct kunit *test)
{
	shell(test, "cat /proc/sys/vm/stat_refresh || true");	/* for each CPU's share of it */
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
	KUNIT_EXPECT_GT(test, reclaimable_bytes(test), 0);
	shell(test, SHRINK);
	EVENTUALLY(test, stats_of(all.heap).footprint_bytes == 0);
	EVENTUALLY(test, reclaimable_bytes(test) == 0);
}

static void pinned_pools_are_not_called_reclaimable(struct kunit *test)
{
	void **objs = pointers(test, 4096);

	need_shell(test);
	ka_heap_trim(ka_default_heap);	/* the figure is for all heaps */
	KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, 1000, 4096, objs, GFP_KERNEL), 0);
	for (size_t i = 0; i < 4096; i++)
		if ((unsigned long)objs[i] % 4096)
			ka_free(test->priv, ka_keep(objs[i]));
	ka_free(test->priv, must_kvalloc(test, 512 * KIB));
	KUNIT_EXPECT_GE(test, reclaimable_bytes(test), 512 * KIB);
	KUNIT_EXPECT_LT(test, reclaimable_bytes(test), MIB);
	ka_free_bulk(test->priv, 4096, objs);
}

static void reclaim_is_credited_with_the_pages_freed(struct kunit *test)
{
	struct reclaim_state state = {};

	need_pools(test);
	ka_free(test->priv, must_alloc(test, 256 * KIB));
	current->reclaim_state = &state;
	ka_heap_trim(test->priv);
	current->reclaim_state = NULL;
	/* The count is the first member, by either of its names. */
	KUNIT_EXPECT_GE(test, *(unsigned long *)&state, 256 * KIB / PAGE_SIZE);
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
	shrinker = ka_shrinker_start(&model, "test");
	KUNIT_ASSERT_NOT_NULL(test, shrinker);
	shell(test, SHRINK);	/* which shows lockdep that reclaim takes the lock */
	KUNIT_EXPECT_GT(test, atomic_xchg(&fs_scans, 0), 0);

	heap = ka_heap_create("cold", NULL);
	KUNIT_ASSERT_NOT_NULL(test, heap);
	mutex_lock(&fs_lock);
	for (int i = 0; i < 1000; i++)
		ka_free(heap, ka_alloc(heap, 64, gfp));
	mutex_unlock(&fs_lock);
	ka_heap_destroy(heap);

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

/* Make this task's requests above order 0 fail, and prove that they do. */
static void fail_high_orders(struct kunit *test)
{
#ifdef CONFIG_FAIL_PAGE_ALLOC
	if (IS_BUILTIN(CONFIG_KARENA_KUNIT_TEST))
		kunit_skip(test, "needs a shell");
	shell(test, "cd /sys/kernel/debug/fail_page_alloc; echo 1 >min-order; echo 0 >verbose;"
		    "echo N >ignore-gfp-wait; echo Y >task-filter; echo -1 >times;"
		    "echo 100 >probability");
	current->make_it_fail = 1;
	KUNIT_EXPECT_NULL(test, kmalloc(4 * PAGE_SIZE, GFP_KERNEL | __GFP_NOWARN));
#else
	kunit_skip(test, "needs FAIL_PAGE_ALLOC");
#endif
}

static void stop_failing(struct kunit *test)
{
#ifdef CONFIG_FAIL_PAGE_ALLOC
	current->make_it_fail = 0;
#endif
	shell(test, "echo 0 >/sys/kernel/debug/fail_page_alloc/probability");
}

static void nothing_needs_a_high_order_page(struct kunit *test)
{
	ka_scoped(ka_arena) arena = { .heap = test->priv };
	ka_scoped(longs) v = {};
	/* Under KASAN, vmalloc's own list of more pages than this is of order 1. */
	const size_t goal = KA_SANITIZED ? 512 * KIB : 4 * MIB;
	void **objs = pointers(test, 1000);
	int failures = 0;

	fail_high_orders(test);
	for (size_t i = 0; i < 1000; i++) {
		objs[i] = i % 10 ? ka_alloc(test->priv, 1 + i, GFP_KERNEL) :
				   ka_kvalloc(test->priv, 1 + 100 * i, GFP_KERNEL);
		failures += !objs[i] + !ka_arena_alloc(&arena, 1 + i, 8, GFP_KERNEL);
	}
	while (!failures && longs_len(&v) < goal / sizeof(long))
		failures += !!longs_push(&v, 1, GFP_KERNEL);
	stop_failing(test);
	KUNIT_EXPECT_EQ(test, failures, 0);
	ka_free_bulk(test->priv, 1000, objs);
}

static void ka_alloc_and_its_kin_never_fall_back_to_vmalloc(struct kunit *test)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	void *text = aligned_scrap(test, 128 * KIB), *small, *obj;
	struct ka_heap *heap = test->priv;

	fail_high_orders(test);
	small = must_alloc(test, 64);
	for (size_t size = 3 * PAGE_SIZE; size <= 128 * KIB; size *= 2) {
		KUNIT_EXPECT_NULL(test, ka_alloc(heap, size, gfp));
		KUNIT_EXPECT_NULL(test, ka_calloc(heap, size, 1, gfp));
		KUNIT_EXPECT_NULL(test, ka_alloc_node(heap, size, 0, gfp));
		KUNIT_EXPECT_NULL(test, ka_alloc_aligned(heap, 64, roundup_pow_of_two(size), gfp));
		KUNIT_EXPECT_NULL(test, ka_memdup(heap, text, size, gfp));
		KUNIT_EXPECT_NULL(test, ka_realloc(heap, small, size, gfp));
		KUNIT_EXPECT_EQ(test, ka_alloc_bulk(heap, size, 1, &obj, gfp), -ENOMEM);
	}
	stop_failing(test);
	ka_free(heap, small);
}

static struct kunit_case high_order_cases[] = {
	KUNIT_CASE(nothing_needs_a_high_order_page),
	KUNIT_CASE(ka_alloc_and_its_kin_never_fall_back_to_vmalloc),
	{}
};

HEAP_SUITE(high_order, binned, high_order_cases);
HEAP_SUITE(high_order, system, high_order_cases);

static struct kunit_case cases[] = {
	KUNIT_CASE(pressure_takes_every_page_from_idle_cpus),
	KUNIT_CASE(pinned_pools_are_not_called_reclaimable),
	KUNIT_CASE(an_idle_heap_costs_at_most_4_kib_a_cpu),
	KUNIT_CASE(a_nofs_refill_does_not_reenter_the_file_system),
	KUNIT_CASE(reclaim_is_credited_with_the_pages_freed),
	{}
};

HEAP_SUITE(pressure, binned, cases);
