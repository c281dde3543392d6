// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A cache's reserve, at a heap's limit. tests/reserve/ runs a whole guest out of memory. */
#include "../support/owner.h"

#define RESERVE	3
#define SIZE	1000
#define NO_WAIT	(GFP_NOWAIT | __GFP_NOWARN)

struct ring {
	struct ka_cache *cache;
	unsigned int failures;
	void *obj;
};

/* A cache with a full reserve, in a heap that has no room for anything else. */
static struct ka_cache *starved_cache(struct kunit *test, size_t size)
{
	const struct ka_cache_opts opts = { .reserve = RESERVE };
	struct ka_cache *cache = must_cache(test, size, &opts);
	size_t n = 0;
	void *obj;

	ka_heap_set_limit(test->priv, 1);
	while (!ka_cache_alloc_bulk(cache, 1, &obj, GFP_KERNEL | __GFP_NOWARN))
		KUNIT_ASSERT_LT(test, ++n, 10000);
	return cache;
}

/* Free the objects that starved_cache() took, and destroy the cache. */
static void finish(struct kunit *test, struct ka_cache *cache)
{
	ka_heap_set_limit(test->priv, 0);
	ka_free_all(test->priv);
	KUNIT_EXPECT_EQ(test, ka_cache_destroy(cache), 0);
}

static void a_caller_that_cannot_sleep_gets_just_the_reserve(struct kunit *test)
{
	static const size_t sizes[] = { 24, SIZE, 40000 };
	void *objs[RESERVE];

	for (size_t s = 0; s < ARRAY_SIZE(sizes); s++) {
		struct ka_cache *cache = starved_cache(test, sizes[s]);

		for (int round = 0; round < 3; round++) {
			for (size_t i = 0; i < RESERVE; i++) {
				objs[i] = ka_cache_zalloc(cache, NO_WAIT);
				KUNIT_ASSERT_TRUE(test, objs[i] && all_bytes(objs[i], 0, sizes[s]));
				memset(objs[i], 7, sizes[s]);
			}
			KUNIT_EXPECT_NULL(test, ka_cache_alloc(cache, NO_WAIT));
			ka_cache_free_bulk(cache, RESERVE, objs);
			EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double",
				      ka_cache_free(cache, objs[0]));
			ka_heap_trim(test->priv);
		}
		finish(test, cache);
	}
}

static void hold_for_a_while(void *arg, unsigned int worker)
{
	struct ring *ring = arg;

	for (int round = 0; round < 5; round++) {
		u8 *obj = ka_cache_alloc(ring->cache, GFP_NOIO);

		if (obj) {
			memset(obj, worker, SIZE);
			pause_briefly();
		}
		if (!obj || !all_bytes(obj, worker, SIZE))
			WRITE_ONCE(ring->failures, 1);
		ka_cache_free(ring->cache, obj);
	}
}

/* Four workers share the one object that is left. */
static void a_caller_that_may_sleep_waits_for_a_free(struct kunit *test)
{
	struct ring ring = { .cache = starved_cache(test, SIZE) };
	const size_t failures = stats_of(test->priv).failures;

	for (size_t i = 1; i < RESERVE; i++)
		KUNIT_ASSERT_NOT_NULL(test, ka_cache_alloc(ring.cache, NO_WAIT));
	in_parallel(hold_for_a_while, &ring);
	KUNIT_EXPECT_EQ(test, ring.failures, 0);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).failures, failures);
	finish(test, ring.cache);
}

static void wait_or_raise_the_limit(void *arg, unsigned int worker)
{
	struct ring *ring = arg;

	if (worker == 0) {
		ring->obj = ka_cache_alloc(ring->cache, GFP_NOIO);
	} else if (worker == 1) {
		pause_briefly();
		ka_heap_set_limit(test_heap, 0);
	}
}

static void a_waiter_notices_memory_that_no_free_brought(struct kunit *test)
{
	struct ring ring = { .cache = starved_cache(test, SIZE) };

	for (size_t i = 0; i < RESERVE; i++)
		KUNIT_ASSERT_NOT_NULL(test, ka_cache_alloc(ring.cache, NO_WAIT));
	in_parallel(wait_or_raise_the_limit, &ring);
	KUNIT_EXPECT_NOT_NULL(test, ring.obj);
	finish(test, ring.cache);
}

static void injected_failures_fall_on_the_reserve(struct kunit *test)
{
	struct ka_cache *cache = must_cache(test, SIZE, &(struct ka_cache_opts){ .reserve = 1 });
	void *obj;

	ka_heap_fail_from(test->priv, 1);
	obj = ka_cache_alloc(cache, GFP_KERNEL);
	KUNIT_EXPECT_NOT_NULL(test, obj);
	KUNIT_EXPECT_NULL(test, ka_cache_alloc(cache, NO_WAIT));
	ka_heap_fail_from(test->priv, 0);
	ka_cache_free(cache, obj);
	KUNIT_EXPECT_EQ(test, ka_cache_destroy(cache), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_caller_that_cannot_sleep_gets_just_the_reserve),
	KUNIT_CASE(a_caller_that_may_sleep_waits_for_a_free),
	KUNIT_CASE(a_waiter_notices_memory_that_no_free_brought),
	KUNIT_CASE(injected_failures_fall_on_the_reserve),
	{}
};

HEAP_SUITE(reserve, binned, cases);
HEAP_SUITE(reserve, system, cases);
