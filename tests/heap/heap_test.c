// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Heaps themselves: names, injection, and use from many CPUs. */
#include "../support/support.h"

static void names_are_checked_and_copied(struct kunit *test)
{
	char name[KA_NAME_MAX + 2] = {};
	struct ka_heap *heap;

	KUNIT_EXPECT_NULL(test, ka_heap_create(NULL, NULL));
	KUNIT_EXPECT_NULL(test, ka_heap_create("", NULL));
	KUNIT_EXPECT_NULL(test, ka_heap_create("two\nlines", NULL));
	KUNIT_EXPECT_NULL(test, ka_heap_create("ok", &(struct ka_heap_opts){ .backend = 7 }));
	memset(name, 'n', KA_NAME_MAX + 1);
	KUNIT_EXPECT_NULL(test, ka_heap_create(name, NULL));

	heap = ka_heap_create(name + 1, NULL);
	KUNIT_ASSERT_NOT_NULL(test, heap);
	name[1] = '\0';
	KUNIT_EXPECT_EQ(test, strlen(ka_heap_name(heap)), KA_NAME_MAX);
	KUNIT_EXPECT_EQ(test, ka_heap_destroy(heap), 0);
	KUNIT_EXPECT_EQ(test, ka_heap_destroy(NULL), 0);
}

static void heaps_keep_apart(struct kunit *test)
{
	void **heaps = pointers(test, 40), **objs = pointers(test, 40);

	for (size_t i = 0; i < 40; i++) {
		heaps[i] = ka_heap_create("one of many", NULL);
		KUNIT_ASSERT_NOT_NULL(test, heaps[i]);
		objs[i] = ka_alloc(heaps[i], 64, GFP_KERNEL);
	}
	for (size_t i = 0; i < 40; i++) {
		KUNIT_EXPECT_EQ(test, stats_of(heaps[i]).live_objects, 1);
		ka_free(heaps[i], objs[i]);
		KUNIT_EXPECT_EQ(test, ka_heap_destroy(heaps[i]), 0);
	}
}

/* One bit for each of eight requests, set if it was served. */
static unsigned int served(struct ka_heap *heap, gfp_t gfp)
{
	unsigned int bits = 0;

	for (unsigned int i = 0; i < 8; i++) {
		void *obj = ka_kvalloc(heap, i == 3 ? 50000 : 64, gfp);

		bits |= !!obj << i;
		ka_free(heap, obj);
	}
	return bits;
}

static void injection_fails_exactly_what_it_is_told_to(struct kunit *test)
{
	struct ka_heap *heap = test->priv;

	KUNIT_EXPECT_EQ(test, served(heap, GFP_KERNEL), 0xff);
	ka_heap_fail_nth(heap, 3);
	KUNIT_EXPECT_EQ(test, served(heap, GFP_KERNEL), 0xfb);
	ka_heap_fail_from(heap, 4);
	KUNIT_EXPECT_EQ(test, served(heap, GFP_KERNEL), 0x07);
	KUNIT_EXPECT_EQ(test, served(heap, GFP_KERNEL | __GFP_NOFAIL), 0xff);
	ka_heap_fail_nth(heap, 0);
	KUNIT_EXPECT_EQ(test, served(heap, GFP_KERNEL), 0xff);
	KUNIT_EXPECT_EQ(test, stats_of(heap).failures, 6);
}

#define SLOTS	512

struct exchange {
	struct ka_heap *heap;
	void *slots[SLOTS];
	unsigned int faults;
};

/* Objects carry their size and a stamp, and are freed by whoever finds them. */
static void trade_objects(void *arg, unsigned int worker)
{
	struct exchange *ex = arg;
	u64 seed = worker;

	for (int step = effort(ex->heap, 6000); step; step--) {
		u32 size = sizeof(u32) + random_size(&seed, step % 64 ? 2 : 12);
		u32 *obj = ka_alloc(ex->heap, size, GFP_KERNEL);

		if (obj) {
			*obj = size;
			memset(obj + 1, size, size - sizeof(u32));
		} else {
			WRITE_ONCE(ex->faults, 1);
		}
		obj = xchg(&ex->slots[random_below(&seed, SLOTS)], obj);
		if (obj && !all_bytes(obj + 1, *obj, *obj - sizeof(u32)))
			WRITE_ONCE(ex->faults, 1);
		ka_free(ex->heap, obj);
		if (step % 512 == 0 && worker % 2)
			ka_heap_trim(ex->heap);
		else if (step % 512 == 0)
			stats_of(ex->heap);
		cond_resched();
	}
}

static void objects_move_between_cpus_whole(struct kunit *test)
{
	struct exchange *ex = kunit_kzalloc(test, sizeof(*ex), GFP_KERNEL);
	size_t held = 0;

	KUNIT_ASSERT_NOT_NULL(test, ex);
	ex->heap = test->priv;
	in_parallel(trade_objects, ex);
	KUNIT_EXPECT_EQ(test, ex->faults, 0);
	for (size_t i = 0; i < SLOTS; i++)
		held += !!ex->slots[i];
	KUNIT_EXPECT_EQ(test, stats_of(ex->heap).live_objects, held);
	ka_free_bulk(ex->heap, SLOTS, ex->slots);
}

/* Bursts larger than a cache, so that bundles pass through the recycler. */
static void burst(void *arg, unsigned int worker)
{
	struct exchange *ex = arg;
	void **objs = ex->slots + worker * (SLOTS / WORKERS);

	for (int round = effort(ex->heap, 36); round; round--) {
		if (ka_alloc_bulk(ex->heap, 3000, SLOTS / WORKERS, objs, GFP_KERNEL)) {
			WRITE_ONCE(ex->faults, 1);
			return;
		}
		for (size_t i = 0; i < SLOTS / WORKERS; i++)
			*(void **)objs[i] = &objs[i];
		cond_resched();
		for (size_t i = 0; i < SLOTS / WORKERS; i++)
			if (*(void **)objs[i] != &objs[i])
				WRITE_ONCE(ex->faults, 1);
		ka_free_bulk(ex->heap, SLOTS / WORKERS, objs);
	}
}

static void no_object_has_two_owners_in_bursts(struct kunit *test)
{
	struct exchange *ex = kunit_kzalloc(test, sizeof(*ex), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, ex);
	ex->heap = test->priv;
	in_parallel(burst, ex);
	KUNIT_EXPECT_EQ(test, ex->faults, 0);
}

static void a_failure_can_be_set_for_all_heaps(struct kunit *test)
{
	struct ka_heap *later;

	ka_fail_anywhere(2);
	later = ka_heap_create("later", NULL);
	ka_free(test->priv, must_alloc(test, 8));
	KUNIT_EXPECT_NULL(test, ka_alloc(later, 8, GFP_KERNEL));
	KUNIT_EXPECT_FALSE(test, ka_fail_anywhere(1));
	KUNIT_EXPECT_TRUE(test, ka_fail_anywhere(0));
	ka_heap_destroy(later);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(names_are_checked_and_copied),
	KUNIT_CASE(heaps_keep_apart),
	KUNIT_CASE(injection_fails_exactly_what_it_is_told_to),
	KUNIT_CASE(objects_move_between_cpus_whole),
	KUNIT_CASE(no_object_has_two_owners_in_bursts),
	KUNIT_CASE(a_failure_can_be_set_for_all_heaps),
	{}
};

HEAP_SUITE(heap, binned, cases);
HEAP_SUITE(heap, cold, cases);
HEAP_SUITE(heap, system, cases);
