// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Freeing after a grace period. */
#include "../support.h"

#include <linux/delay.h>

struct node {
	u64 stamp;
	struct rcu_head rcu;
};

static void an_object_outlasts_its_readers(struct kunit *test)
{
	struct node *small = must_alloc(test, sizeof(*small)), *large = must_alloc(test, 100000);

	small->stamp = 5;
	large->stamp = 6;
	rcu_read_lock();
	ka_free_rcu(test->priv, small, rcu);
	ka_free_rcu(test->priv, large, rcu);
	mdelay(100);
	KUNIT_EXPECT_EQ(test, small->stamp + large->stamp, 11);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, 2);
	rcu_read_unlock();
	for (int tries = 1000; tries && stats_of(test->priv).live_objects; tries--)
		msleep(20);
}

static void a_second_or_a_false_pointer_is_refused(struct kunit *test)
{
	struct node *node = must_alloc(test, sizeof(*node)), *stub = must_alloc(test, 8), local;

	rcu_read_lock();
	ka_free_rcu(test->priv, node, rcu);
	EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double", ka_free_rcu(test->priv, node, rcu));
	rcu_read_unlock();
	EXPECT_MISUSE(test, KA_MISUSE_FOREIGN, "foreign", ka_free_rcu(test->priv, &local, rcu));
	if (ka_usable_size(test->priv, stub) < sizeof(*stub))
		EXPECT_MISUSE(test, KA_MISUSE_RANGE, "fit", ka_free_rcu(test->priv, stub, rcu));
	ka_free_rcu(test->priv, (struct node *)NULL, rcu);
	ka_free(test->priv, stub);
	ka_heap_trim(test->priv);
}

static void destroying_waits_and_counts_only_leaks(struct kunit *test)
{
	struct ka_heap *heap = test->priv;
	size_t leaked = 0;

	for (int i = effort(heap, 10000); i; i--)
		ka_free_rcu(heap, (struct node *)must_alloc(test, sizeof(struct node)), rcu);
	for (int i = 0; i < 3; i++)
		must_alloc(test, sizeof(struct node));
	EXPECT_MISUSE(test, KA_MISUSE_LEAK, "ends with 3 ", leaked = ka_heap_destroy(heap));
	KUNIT_EXPECT_EQ(test, leaked, 3);
	test->priv = NULL;
}

static void a_heap_at_its_limit_waits_for_them(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 256 * KIB);

	for (int i = 0; i < 40; i++)
		ka_free_rcu(heap, (struct node *)must_alloc(test, 20000), rcu);
	ka_heap_trim(heap);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_object_outlasts_its_readers),
	KUNIT_CASE(a_second_or_a_false_pointer_is_refused),
	KUNIT_CASE(destroying_waits_and_counts_only_leaks),
	KUNIT_CASE(a_heap_at_its_limit_waits_for_them),
	{}
};

HEAP_SUITE(rcu, binned, cases);
HEAP_SUITE(rcu, system, cases);
