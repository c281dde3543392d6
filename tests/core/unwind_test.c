// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Fail each of karena's own requests for pages and records in turn. ka_heap_fail_nth() cannot
 * reach these, since it refuses a call before the call asks the system for anything.
 */
#include "../support/support.h"

#include <karena/arena.h>
#include <karena/report.h>

/* Some work that frees all that it allocates. Returns false if a call reported a failure. */
typedef bool work_fn(struct kunit *test, struct ka_heap *heap);

/* Returns the number of requests that were failed. */
static unsigned int fail_in_turn(struct kunit *test, work_fn *work, bool and_later_ones)
{
	for (unsigned int n = 1; ; n++) {
		struct ka_heap *heap = remake_heap(test, 0);
		bool worked, reached;

		fail_system_nth(n, and_later_ones);
		worked = work(test, heap);
		reached = fail_system_stop();
		KUNIT_ASSERT_TRUE_MSG(test, worked || reached, "it failed for no reason");
		KUNIT_ASSERT_EQ_MSG(test, stats_of(heap).live_objects, 0, "request %u", n);
		KUNIT_ASSERT_TRUE_MSG(test, work(test, heap), "no recovery from request %u", n);
		if (!reached)
			return n - 1;
	}
}

static void check_unwinding(struct kunit *test, work_fn *work)
{
	long held;

	need_system_failures(test);
	KUNIT_ASSERT_TRUE(test, work(test, test->priv));	/* for what a thread sets up once */
	remake_heap(test, 0);
	held = held_from_system();
	KUNIT_EXPECT_GT(test, fail_in_turn(test, work, false), 0);
	if (CAN_KEEP_FAILING)
		KUNIT_EXPECT_GT(test, fail_in_turn(test, work, true), 0);
	remake_heap(test, 0);
	if (COUNTS_RECORDS)
		KUNIT_EXPECT_EQ(test, held_from_system(), held);
}

#define UNWINDS(work)							\
	static void work##_unwinds(struct kunit *test)			\
	{								\
		check_unwinding(test, work);				\
	}

static bool creating_a_heap(struct kunit *test, struct ka_heap *model)
{
	const struct ka_heap_opts opts = { .backend = stats_of(model).backend, .hot = true };
	struct ka_heap *heap = ka_heap_create("unwind", &opts);

	KUNIT_EXPECT_EQ(test, ka_heap_destroy(heap), 0);
	return heap;
}

/* Allocate and fill @n objects, then check and free them. */
static bool use_objects(struct kunit *test, struct ka_heap *heap, size_t size, unsigned int n)
{
	void *objs[80];
	bool all = true;

	for (unsigned int i = 0; i < n; i++) {
		objs[i] = ka_kvalloc(heap, size, GFP_KERNEL | __GFP_NOWARN);
		if (objs[i])
			memset(objs[i], i, size);
		else
			all = false;
	}
	for (unsigned int i = 0; i < n; i++) {
		KUNIT_EXPECT_TRUE(test, !objs[i] || all_bytes(objs[i], i, size));
		ka_free(heap, objs[i]);
	}
	return all;
}

static bool filling_pools(struct kunit *test, struct ka_heap *heap)
{
	bool all = use_objects(test, heap, 40, effort(heap, 80));

	all &= use_objects(test, heap, 3000, effort(heap, 40));
	return use_objects(test, heap, 20000, 4) && all;
}

static bool a_large_object(struct kunit *test, struct ka_heap *heap)
{
	return use_objects(test, heap, 5 * TEST_PAGE + 40 * KIB, 2);
}

/* In userspace this is a mapping of its own, which grows by mremap(). */
static bool a_huge_object(struct kunit *test, struct ka_heap *heap)
{
	const size_t size = CAN_KEEP_FAILING ? 80 * MIB : 200 * KIB;
	char *obj = ka_kvalloc(heap, size, GFP_KERNEL | __GFP_NOWARN), *moved;

	if (!obj)
		return false;
	obj[size - 1] = 7;
	moved = ka_kvrealloc(heap, obj, 2 * size, GFP_KERNEL | __GFP_NOWARN);
	KUNIT_EXPECT_EQ(test, (moved ?: obj)[size - 1], 7);
	ka_free(heap, moved ?: obj);
	return moved;
}

static bool lowering_the_limit(struct kunit *test, struct ka_heap *heap)
{
	const bool all = use_objects(test, heap, 20000, 5);

	ka_heap_set_limit(heap, 64 * KIB);
	KUNIT_EXPECT_LE(test, stats_of(heap).footprint_bytes, 64 * KIB);
	ka_heap_set_limit(heap, 0);
	return all;
}

static bool a_bulk_request(struct kunit *test, struct ka_heap *heap)
{
	const unsigned int n = effort(heap, 60);
	void *objs[60];

	if (ka_alloc_bulk(heap, 2000, n, objs, GFP_KERNEL | __GFP_NOWARN))
		return false;
	ka_free_bulk(heap, n, objs);
	return true;
}

static bool resizing(struct kunit *test, struct ka_heap *heap)
{
	static const size_t sizes[] = { 100, 5000, 70 * KIB, 300 * KIB, 40 * KIB, 24 };
	size_t size = 0;
	void *obj = NULL;
	bool all = true;

	for (unsigned int i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *moved = ka_kvrealloc(heap, obj, sizes[i], GFP_KERNEL | __GFP_NOWARN);

		KUNIT_EXPECT_TRUE(test, all_bytes(moved ?: obj, 7, min(size, sizes[i])));
		all &= !!moved;
		if (moved) {
			size = sizes[i];
			obj = memset(moved, 7, size);
		}
	}
	ka_free(heap, obj);
	return all;
}

static bool tracking(struct kunit *test, struct ka_heap *heap)
{
	bool all;

	ka_heap_track(heap, true);
	all = use_objects(test, heap, 100, 3);
	ka_heap_track(heap, false);
	return all;
}

static bool an_arena(struct kunit *test, struct ka_heap *heap)
{
	struct ka_arena arena;
	bool all = true;

	ka_arena_init(&arena, heap);
	for (size_t size = 1000; size < 100 * KIB; size *= 4) {
		const size_t used = ka_arena_used(&arena);

		if (ka_arena_zalloc(&arena, size, 8, GFP_KERNEL | __GFP_NOWARN))
			continue;
		KUNIT_EXPECT_EQ(test, ka_arena_used(&arena), used);
		all = false;
	}
	ka_arena_release(&arena);
	return all;
}

/* Enough bytes for a class to turn hot, in a heap of its own. */
static bool warming_up(struct kunit *test, struct ka_heap *model)
{
	const struct ka_heap_opts opts = { .backend = stats_of(model).backend };
	struct ka_heap *heap = ka_heap_create("unwind", &opts);
	const bool all = heap && use_objects(test, heap, 8000, effort(heap, 24));

	KUNIT_EXPECT_EQ(test, ka_heap_destroy(heap), 0);
	return all;
}

static bool use_cache(struct ka_heap *heap, size_t size, const struct ka_cache_opts *opts)
{
	struct ka_cache *cache = ka_cache_create(heap, "unwind", size, opts);
	void *objs[4];
	bool all = cache && !ka_cache_alloc_bulk(cache, 4, objs, GFP_KERNEL | __GFP_NOWARN);

	if (all)
		ka_cache_free_bulk(cache, 4, objs);
	return !ka_cache_destroy(cache) && all;
}

static bool object_caches(struct kunit *test, struct ka_heap *heap)
{
	bool all = use_cache(heap, 1040, &(struct ka_cache_opts){ .reserve = 3 });

	/* In the kernel this makes a kmem_cache, and SLUB leaks its name if sysfs then fails. */
	if (COUNTS_RECORDS)
		all &= use_cache(heap, 200, &(struct ka_cache_opts){ .typesafe_by_rcu = true });
	return use_cache(heap, 40000, NULL) && all;
}

static void count_line(const char *line, void *lines)
{
	++*(unsigned int *)lines;
}

static bool reporting(struct kunit *test, struct ka_heap *heap)
{
	const int published = ka_publish_bytes(heap, "unwind", 1, 2, GFP_KERNEL);
	unsigned int lines = 0;
	const int err = ka_report(KA_REPORT_CONTAINERS, count_line, &lines);

	KUNIT_EXPECT_TRUE(test, !published || published == -ENOMEM);
	KUNIT_EXPECT_TRUE(test, err ? err == -ENOMEM && !lines : lines > !published);
	ka_unpublish(heap, "unwind");
	return !published && !err;
}

/* Userspace's tables of heaps grow only when more are alive than ever before. */
static void ever_more_heaps_unwind(struct kunit *test)
{
	const size_t nr = CAN_KEEP_FAILING ? 2500 : 2;
	void **heaps = pointers(test, nr);

	need_system_failures(test);
	need_pools(test);
	for (size_t i = 0; i < nr; i++) {
		for (unsigned int n = 1; !heaps[i]; n++) {
			fail_system_nth(i & (i - 1) ? 0 : n, true);
			heaps[i] = ka_heap_create("unwind", &(struct ka_heap_opts){ .hot = true });
			KUNIT_ASSERT_TRUE(test, fail_system_stop() || heaps[i]);
		}
		fail_system_nth(1, true);
		ka_free(heaps[i], ka_alloc(heaps[i], 64, GFP_NOWAIT | __GFP_NOWARN));
		fail_system_stop();
	}
	KUNIT_EXPECT_TRUE(test, use_objects(test, heaps[nr - 1], 64, 10));
	for (size_t i = 0; i < nr; i++)
		KUNIT_EXPECT_EQ(test, ka_heap_destroy(heaps[i]), 0);
}

UNWINDS(creating_a_heap)
UNWINDS(filling_pools)
UNWINDS(a_large_object)
UNWINDS(a_huge_object)
UNWINDS(lowering_the_limit)
UNWINDS(a_bulk_request)
UNWINDS(resizing)
UNWINDS(tracking)
UNWINDS(an_arena)
UNWINDS(warming_up)
UNWINDS(object_caches)
UNWINDS(reporting)

static struct kunit_case cases[] = {
	KUNIT_CASE(ever_more_heaps_unwind),
	KUNIT_CASE(creating_a_heap_unwinds),
	KUNIT_CASE(filling_pools_unwinds),
	KUNIT_CASE(a_large_object_unwinds),
	KUNIT_CASE(a_huge_object_unwinds),
	KUNIT_CASE(lowering_the_limit_unwinds),
	KUNIT_CASE(a_bulk_request_unwinds),
	KUNIT_CASE(resizing_unwinds),
	KUNIT_CASE(tracking_unwinds),
	KUNIT_CASE(an_arena_unwinds),
	KUNIT_CASE(warming_up_unwinds),
	KUNIT_CASE(object_caches_unwinds),
	KUNIT_CASE(reporting_unwinds),
	{}
};

HEAP_SUITE(unwind, binned, cases);
HEAP_SUITE(unwind, system, cases);
