// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A heap starts cold, and a size class takes pools only once it is busy. */
#include "../support/support.h"

#include <karena/report.h>

#define ENOUGH	2000	/* requests to make a class hot, with up to 100 CPUs */

static void count_pools(const char *line, void *pools)
{
	size_t size, nr;

	if (sscanf(line, "test %zu %zu", &size, &nr) == 2)
		*(size_t *)pools += !!nr;
}

static size_t classes_with_pools(struct kunit *test)
{
	size_t classes = 0;

	KUNIT_ASSERT_EQ(test, ka_report(KA_REPORT_CLASSES, count_pools, &classes), 0);
	return classes;
}

static void need_binned(struct kunit *test)
{
	if (stats_of(test->priv).backend != KA_BACKEND_BINNED)
		kunit_skip(test, "needs the binned back end");
}

static void a_little_use_takes_no_pools(struct kunit *test)
{
	void *objs[20];

	for (size_t i = 0; i < ARRAY_SIZE(objs); i++)
		objs[i] = must_alloc(test, 20 + 25 * i);
	KUNIT_EXPECT_EQ(test, classes_with_pools(test), 0);
	KUNIT_EXPECT_LT(test, stats_of(test->priv).footprint_bytes, 9 * KIB);
	ka_free_bulk(test->priv, ARRAY_SIZE(objs), objs);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 0);
}

static bool churn_until_pooled(struct kunit *test, gfp_t gfp)
{
	for (int i = 0; i < ENOUGH; i++)
		ka_free(test->priv, ka_alloc(test->priv, 100, gfp));
	return classes_with_pools(test);
}

static void only_a_busy_class_turns_hot(struct kunit *test)
{
	void *early, *other;

	need_binned(test);
	early = memset(must_alloc(test, 100), 5, 100);
	EVENTUALLY(test, churn_until_pooled(test, GFP_KERNEL));
	other = must_alloc(test, 1000);
	KUNIT_EXPECT_EQ(test, classes_with_pools(test), 1);
	early = ka_realloc(test->priv, early, 105, GFP_KERNEL);
	KUNIT_EXPECT_TRUE(test, early && all_bytes(early, 5, 100));
	ka_free_bulk(test->priv, 2, (void *[]){ early, other });
}

static void slow_traffic_leaves_a_class_cold(struct kunit *test)
{
	for (int second = 0; second < 2; second++) {
		for (int i = 0; i < 100; i++)
			ka_free(test->priv, must_alloc(test, 100));
		for (int ms = 0; ms < 1100; ms += BRIEF_MS)
			pause_briefly();
	}
	KUNIT_EXPECT_EQ(test, classes_with_pools(test), 0);
}

static void many_live_bytes_make_a_class_hot(struct kunit *test)
{
	need_binned(test);
	remake_heap(test, 4 * MIB);
	for (int i = 0; i < 60; i++)
		must_alloc(test, 3000);
	KUNIT_EXPECT_EQ(test, classes_with_pools(test), 1);
	ka_free_all(test->priv);
}

/* Outside a cgroup, and in userspace, .account only takes the flag off each request. */
static void a_heap_with_account_pools_accounted_requests(struct kunit *test)
{
	const struct ka_heap_opts opts = { .account = true, .hot = true };
	struct ka_heap *heap;

	need_binned(test);
	ka_heap_destroy(test->priv);
	heap = ka_heap_create("test", &opts);
	test->priv = heap;
	KUNIT_ASSERT_NOT_NULL(test, heap);
	ka_free(heap, ka_alloc(heap, 100, GFP_KERNEL_ACCOUNT));
	KUNIT_EXPECT_EQ(test, classes_with_pools(test), 1);
}

static void callers_that_cannot_sleep_make_a_class_hot_too(struct kunit *test)
{
	need_binned(test);
	EVENTUALLY(test, churn_until_pooled(test, GFP_ATOMIC));
}

static void a_heap_may_go_while_it_is_being_started(struct kunit *test)
{
	for (int round = 0; round < 20; round++) {
		struct ka_heap *heap = remake_heap(test, 0);

		for (int i = 0; i < 130 + 5 * round; i++)
			ka_free(heap, ka_alloc(heap, 100, GFP_ATOMIC));
	}
}

static void churn(void *heap, unsigned int worker)
{
	for (int i = 0; i < ENOUGH; i++)
		ka_free(heap, ka_alloc(heap, 100 << i % 3, worker % 2 ? GFP_KERNEL : GFP_NOWAIT));
}

static void cpus_may_race_to_start_a_heap(struct kunit *test)
{
	need_binned(test);
	for (int round = TRACES_CALLS ? 2 : 20; round; round--) {
		in_parallel(churn, remake_heap(test, 0));
		KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, 0);
	}
}

/* The table grows with its blocks, at most 32 bytes for each, and shrinks again. */
static void the_table_of_blocks_follows_their_number(struct kunit *test)
{
	const size_t n = TRACES_CALLS ? 3000 : 30000;
	void **objs = pointers(test, n);
	size_t each;
	u64 seed = 3;

	objs[0] = must_alloc(test, 64);
	each = stats_of(test->priv).footprint_bytes;
	for (size_t i = 1; i < n; i++) {
		objs[i] = must_alloc(test, 64);
		KUNIT_ASSERT_LE(test, stats_of(test->priv).footprint_bytes, (i + 1) * (each + 32));
	}
	for (size_t left = n; left; left--) {
		if (left == n / 10)
			KUNIT_EXPECT_LE(test, stats_of(test->priv).footprint_bytes,
					left * (each + 80));
		ka_free(test->priv, take_any(&seed, objs, left));
	}
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_little_use_takes_no_pools),
	KUNIT_CASE(only_a_busy_class_turns_hot),
	KUNIT_CASE(slow_traffic_leaves_a_class_cold),
	KUNIT_CASE(many_live_bytes_make_a_class_hot),
	KUNIT_CASE(a_heap_with_account_pools_accounted_requests),
	KUNIT_CASE(callers_that_cannot_sleep_make_a_class_hot_too),
	KUNIT_CASE(a_heap_may_go_while_it_is_being_started),
	KUNIT_CASE(cpus_may_race_to_start_a_heap),
	{}
};

HEAP_SUITE(heat, cold, cases);

static struct kunit_case table_cases[] = {
	KUNIT_CASE(the_table_of_blocks_follows_their_number),
	{}
};

HEAP_SUITE(blocks, system, table_cases);
