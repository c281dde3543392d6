// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A heap's limit: what it refuses, and what it must not. */
#include "../support/support.h"

static const gfp_t flags[] = {
	GFP_ATOMIC, GFP_NOWAIT, __GFP_NOWARN, GFP_NOIO, GFP_NOFS, GFP_KERNEL,
};

/* Allocate until a refusal, onto a list through the objects. Returns their usable bytes. */
static size_t fill(struct ka_heap *heap, size_t size, void **list, gfp_t gfp)
{
	size_t usable = 0;
	void **obj;

	while ((obj = ka_alloc(heap, size, gfp))) {
		*obj = *list;
		*list = obj;
		usable += ka_usable_size(heap, obj);
		cond_resched();
	}
	return usable;
}

static void empty(struct ka_heap *heap, void **list)
{
	while (*list) {
		void **obj = *list;

		*list = *obj;
		ka_free(heap, obj);
		cond_resched();
	}
}

static void cache_a_lot(void *heap, unsigned int worker)
{
	void *objs[40];

	for (size_t size = 256; size <= 2048; size *= 2)
		if (!ka_alloc_bulk(heap, size, ARRAY_SIZE(objs), objs, GFP_KERNEL))
			ka_free_bulk(heap, ARRAY_SIZE(objs), objs);
}

/* Red zones and kmalloc's rounding take more, so there only the limit itself is checked. */
static void expect_mostly_usable(struct kunit *test, size_t size, gfp_t gfp)
{
	const bool tight = !KA_SANITIZED && (stats_of(test->priv).backend == KA_BACKEND_BINNED ||
					     size > max_t(size_t, 8 * TEST_PAGE, KA_MAX_SLAB));
	const size_t limit = stats_of(test->priv).limit_bytes;
	void *list = NULL;
	size_t usable;

	in_parallel(cache_a_lot, test->priv);
	usable = fill(test->priv, size, &list, gfp);
	for (int tries = 100; tries && tight && usable < limit / 100 * 85; tries--) {
		pause_briefly();
		usable += fill(test->priv, size, &list, gfp);
	}
	KUNIT_EXPECT_TRUE_MSG(test, usable >= limit / 100 * (tight ? 85 : 20) && usable <= limit,
			      "%zu bytes are usable at size %zu", usable, size);
	empty(test->priv, &list);
}

static void most_of_a_limit_is_usable_at_any_size(struct kunit *test)
{
	const bool slow = TRACES_CALLS || stats_of(test->priv).backend == KA_BACKEND_SYSTEM;
	struct ka_heap *heap = remake_heap(test, 4 * MIB);
	unsigned int turn = 0;

	for (size_t cls = slow ? 28 : 0; cls < KA_CLASSES; cls += slow ? 3 : 1)
		expect_mostly_usable(test, ka_class_size(cls), flags[turn++ % ARRAY_SIZE(flags)]);
	for (size_t size = 33 * KIB; size < 256 * KIB; size += size / 4)
		expect_mostly_usable(test, size, GFP_KERNEL);
	expect_mostly_usable(test, 256 * KIB, GFP_KERNEL);
	KUNIT_EXPECT_LE(test, stats_of(heap).peak_bytes, 4 * MIB);
}

static void a_small_limit_can_be_filled_by_each_size_in_turn(struct kunit *test)
{
	static const size_t sizes[] = { 240, 4080, 496, 16368, 1008, 8176 };
	const bool binned = stats_of(test->priv).backend == KA_BACKEND_BINNED;
	struct ka_heap *heap = remake_heap(test, 256 * KIB);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *list = NULL;

		KUNIT_EXPECT_GE(test, fill(heap, sizes[i], &list, GFP_KERNEL),
				(KA_SANITIZED ? 96 : binned ? 176 : 144) * KIB);
		empty(heap, &list);
	}
	KUNIT_EXPECT_LE(test, stats_of(heap).peak_bytes, 256 * KIB);
	KUNIT_EXPECT_EQ(test, stats_of(heap).failures, ARRAY_SIZE(sizes));
}

#define SLOTS	8

struct steady {
	struct ka_heap *heap;
	unsigned int doublings;
	void *slots[SLOTS];
};

/* Whoever finds an object frees it, so objects cross between CPUs. */
static void keep_little_live(void *arg, unsigned int worker)
{
	struct steady *load = arg;
	u64 seed = worker;

	for (int step = effort(load->heap, 3000); step; step--) {
		void *obj = ka_alloc(load->heap, random_size(&seed, load->doublings),
				     flags[(step + worker) % ARRAY_SIZE(flags)]);

		ka_free(load->heap, xchg(&load->slots[random_below(&seed, SLOTS)], obj));
		cond_resched();
	}
}

/* At most 12 objects are live, of up to 1/256 of the limit each. */
static void a_steady_load_with_little_live_never_fails(struct kunit *test)
{
	for (unsigned int doublings = 4; doublings <= 10; doublings += 2) {
		struct steady load = { remake_heap(test, 4 * KIB << doublings), doublings };

		in_parallel(keep_little_live, &load);
		KUNIT_EXPECT_EQ(test, stats_of(load.heap).failures, 0);
		ka_free_bulk(load.heap, SLOTS, load.slots);
	}
}

struct scattered {
	struct ka_heap *heap;
	void **objs;
	size_t n;
};

static void free_a_scattered_share(void *arg, unsigned int worker)
{
	struct scattered *all = arg;
	const size_t each = all->n / WORKERS;
	void **objs = all->objs + worker * each;
	u64 seed = worker;

	for (size_t left = each; left; left--)
		ka_free(all->heap, take_any(&seed, objs, left));
}

/* The worst case: what the other CPUs have cached is spread over every pool. */
static void other_cpus_cannot_pin_all_of_a_limit(struct kunit *test)
{
	struct scattered all = { remake_heap(test, MIB), pointers(test, 4096) };
	void *list = NULL;

	need_pools(test);
	while (stats_of(all.heap).footprint_bytes < MIB * 3 / 4 || all.n % WORKERS)
		all.objs[all.n++] = must_alloc(test, 256);
	in_parallel(free_a_scattered_share, &all);
	KUNIT_EXPECT_GE(test, fill(all.heap, 3000, &list, GFP_ATOMIC), MIB / 12);
	fill(all.heap, 3000, &list, GFP_NOIO);
	KUNIT_EXPECT_GE(test, stats_of(all.heap).live_bytes, MIB * 3 / 4);
	empty(all.heap, &list);
}

static void other_cpus_give_up_their_caches_at_the_limit(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 512 * KIB + TEST_PAGE + RECORD);

	in_parallel(cache_a_lot, heap);
	ka_free(heap, must_alloc(test, 512 * KIB));
	KUNIT_EXPECT_EQ(test, stats_of(heap).failures, 0);
}

static void a_limit_below_a_page_still_serves(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 3 * (512 + RECORD) - 300);
	void *list = NULL;

	KUNIT_EXPECT_EQ(test, fill(heap, 496, &list, GFP_KERNEL) / 496, 3);
	empty(heap, &list);
}

static void only_nofail_passes_the_limit(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 100);
	void *obj = ka_alloc(heap, 1024, GFP_KERNEL | __GFP_NOFAIL);

	KUNIT_EXPECT_NOT_NULL(test, obj);
	KUNIT_EXPECT_GE(test, stats_of(heap).footprint_bytes, 1024);
	KUNIT_EXPECT_NULL(test, ka_alloc(heap, 16, GFP_KERNEL));
	ka_free(heap, obj);
}

static void a_large_object_cannot_grow_past_the_limit(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, MIB);
	void *obj = memset(must_kvalloc(test, 600 * KIB), 7, 600 * KIB);

	KUNIT_EXPECT_NULL(test, ka_kvrealloc(heap, obj, MIB + KIB, GFP_KERNEL | __GFP_NOWARN));
	KUNIT_EXPECT_TRUE(test, all_bytes(obj, 7, 600 * KIB));
	ka_free(heap, obj);
}

static void a_failed_bulk_takes_nothing(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 64 * KIB);

	KUNIT_EXPECT_EQ(test, ka_alloc_bulk(heap, 512, 200, pointers(test, 200), GFP_KERNEL),
			-ENOMEM);
	KUNIT_EXPECT_EQ(test, stats_of(heap).live_objects, 0);
}

/* No allocator keeps a tiny object and a record of it in less than 24 bytes. */
static void records_count_against_the_limit(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 64 * KIB);
	void *list = NULL;

	fill(heap, sizeof(list), &list, GFP_KERNEL_ACCOUNT);
	KUNIT_EXPECT_LE(test, stats_of(heap).live_objects, 64 * KIB / (3 * sizeof(long)));
	KUNIT_EXPECT_GE(test, stats_of(heap).live_objects, 64 * KIB / (RECORD + 16));
	empty(heap, &list);
}

static void shrinking_works_in_a_full_heap(struct kunit *test)
{
	static const size_t pairs[][2] = {
		{ 800 * KIB, 400 * KIB }, { 100000, 10 }, { 20000, 8192 }, { 5000, 4096 },
		{ 3000, 1024 }, { 640, 512 }, { 600, 16 },
	};
	struct ka_heap *heap = remake_heap(test, MIB + 64 * KIB);

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		const size_t from = pairs[i][0], to = pairs[i][1];
		void *objs[5] = {}, *list = NULL;

		for (size_t j = 0; j < (from > 100000 ? 1 : ARRAY_SIZE(objs)); j++)
			objs[j] = memset(must_alloc(test, from), 7, from);
		for (size_t size = 4000; size > 50; size /= 4)
			fill(heap, size, &list, GFP_KERNEL);
		for (size_t j = 0; j < ARRAY_SIZE(objs) && objs[j]; j++) {
			objs[j] = ka_realloc(heap, objs[j], to, flags[j]);
			KUNIT_ASSERT_TRUE(test, objs[j] && all_bytes(objs[j], 7, to));
			KUNIT_EXPECT_TRUE(test, is_usually_aligned(objs[j], to));
		}
		ka_free_bulk(heap, ARRAY_SIZE(objs), objs);
		empty(heap, &list);
	}
}

/* Each shrink must move to be aligned, and leaves a slot for the next object. */
static void shrinking_is_no_way_round_the_limit(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, MIB);
	void *obj;

	for (int left = 1000; left && (obj = ka_alloc(heap, 5000, GFP_KERNEL)); left--)
		KUNIT_ASSERT_TRUE(test, is_usually_aligned(ka_realloc(heap, obj, 4096, GFP_KERNEL),
							   4096));
	KUNIT_EXPECT_LE(test, stats_of(heap).peak_bytes, MIB + 16 * KIB);
	ka_free_all(heap);
}

static void shrinking_everything_passes_the_limit_by_an_eighth_at_most(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 64 * KIB);
	void *list = NULL;

	fill(heap, 48, &list, GFP_KERNEL);
	for (void **link = &list; *link; link = *link) {
		*link = ka_realloc(heap, *link, 32, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, *link);
	}
	KUNIT_EXPECT_LE(test, stats_of(heap).peak_bytes, 72 * KIB);
	empty(heap, &list);
}

static void padding_counts_against_the_limit(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 256 * KIB);

	while (ka_alloc_aligned(heap, 1, 4096, GFP_KERNEL))
		;
	KUNIT_EXPECT_LE(test, stats_of(heap).live_objects, 64);
	ka_free_all(heap);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(most_of_a_limit_is_usable_at_any_size),
	KUNIT_CASE(a_small_limit_can_be_filled_by_each_size_in_turn),
	KUNIT_CASE(a_steady_load_with_little_live_never_fails),
	KUNIT_CASE(other_cpus_cannot_pin_all_of_a_limit),
	KUNIT_CASE(other_cpus_give_up_their_caches_at_the_limit),
	KUNIT_CASE(a_limit_below_a_page_still_serves),
	KUNIT_CASE(only_nofail_passes_the_limit),
	KUNIT_CASE(a_large_object_cannot_grow_past_the_limit),
	KUNIT_CASE(a_failed_bulk_takes_nothing),
	KUNIT_CASE(records_count_against_the_limit),
	KUNIT_CASE(shrinking_works_in_a_full_heap),
	KUNIT_CASE(shrinking_is_no_way_round_the_limit),
	KUNIT_CASE(shrinking_everything_passes_the_limit_by_an_eighth_at_most),
	KUNIT_CASE(padding_counts_against_the_limit),
	{}
};

HEAP_SUITE(limit, binned, cases);
HEAP_SUITE(limit, cold, cases);
HEAP_SUITE(limit, system, cases);
