// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What is particular to the binned back end: classes, pools and caches. */
#include "../support/support.h"

static void there_are_45_classes_that_keep_alignment(struct kunit *test)
{
	size_t classes = 0;

	for (size_t size = 1; size <= KA_MAX_POOLED; size++) {
		const size_t cls = __ka_class_of(size), got = ka_class_size(cls);

		KUNIT_ASSERT_TRUE_MSG(test, cls == classes && got >= size &&
				      !(got % (size & -size)),
				      "size %zu has class %zu of %zu bytes", size, cls, got);
		classes += got == size;
	}
	KUNIT_EXPECT_EQ(test, classes, 45);
	KUNIT_EXPECT_EQ(test, ka_class_size(__ka_class_of(257)), 288);
	KUNIT_EXPECT_EQ(test, ka_class_size(__ka_class_of(289)), 320);
	KUNIT_EXPECT_EQ(test, ka_class_size(__ka_class_of(4097)), 5120);
}

static void large_kv_objects_take_whole_pages_only(struct kunit *test)
{
	void *obj;

	need_pools(test);
	obj = must_kvalloc(test, 17 * TEST_PAGE - 100);
	KUNIT_EXPECT_LE(test, stats_of(test->priv).footprint_bytes, 17 * TEST_PAGE + RECORD);
	ka_free(test->priv, obj);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).cached_bytes, KEEPS_BLOCKS ? 17 * TEST_PAGE : 0);
}

static void realloc_stays_in_place_within_a_class(struct kunit *test)
{
	void *obj, *moved;

	need_pools(test);
	obj = must_alloc(test, 1100);
	KUNIT_EXPECT_PTR_EQ(test, ka_realloc(test->priv, obj, 1200, GFP_KERNEL), obj);
	memset(obj, 1, 1200);
	KUNIT_EXPECT_PTR_EQ(test, ka_realloc(test->priv, obj, 1025, GFP_KERNEL), obj);
	moved = ka_realloc(test->priv, obj, 100, GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, ka_usable_size(test->priv, moved), ka_quantize(test->priv, 100));
	ka_free(test->priv, moved);
}

static void new_pools_are_shuffled(struct kunit *test)
{
	unsigned int rising = 0, adjacent = 0;
	long last = 0;

	need_pools(test);
	for (int i = 0; i < 1000; i++) {
		long at = (long)must_alloc(test, 64);

		rising += at > last;
		adjacent += at - last == 64 || last - at == 64;
		last = at;
	}
	KUNIT_EXPECT_GT(test, rising, 400);
	KUNIT_EXPECT_LT(test, rising, 600);
	KUNIT_EXPECT_LT(test, adjacent, 100);
	ka_free_all(test->priv);
}

static void empty_pools_go_back_without_a_trim(struct kunit *test)
{
	void **objs = pointers(test, 16384);

	need_pools(test);
	KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, 1024, 16384, objs, GFP_KERNEL), 0);
	KUNIT_EXPECT_LT(test, stats_of(test->priv).footprint_bytes, (KA_SANITIZED ? 36 : 17) * MIB);
	ka_free_bulk(test->priv, 16384, objs);
	KUNIT_EXPECT_LT(test, stats_of(test->priv).footprint_bytes, (KA_SANITIZED ? 7 : 5) * MIB);
}

static void holes_are_filled_before_new_pools(struct kunit *test)
{
	void **objs = pointers(test, 8192);
	size_t before;

	need_pools(test);
	stay_on_this_cpu();
	KUNIT_EXPECT_EQ(test, ka_alloc_bulk(test->priv, 256, 8192, objs, GFP_KERNEL), 0);
	for (size_t i = 0; i < 8192; i += 2)
		ka_free(test->priv, objs[i]);
	ka_heap_trim(test->priv);
	before = stats_of(test->priv).footprint_bytes;
	KUNIT_EXPECT_EQ(test, ka_alloc_bulk(test->priv, 256, 4096, objs, GFP_KERNEL), 0);
	KUNIT_EXPECT_LE(test, stats_of(test->priv).footprint_bytes, before + BUNDLES_OF_A_CLASS);
	ka_free_all(test->priv);
}

static void a_sensitive_free_wipes(struct kunit *test)
{
	void *obj;

	need_pools(test);
	obj = memset(must_alloc(test, 200), 0x5a, 200);
	ka_free_sensitive(test->priv, obj);
	/* The first word is the free mark. */
	KUNIT_EXPECT_TRUE(test, all_bytes_unchecked(obj + sizeof(long), 0, 200 - sizeof(long)));
}

static void the_free_mark_is_never_handed_out(struct kunit *test)
{
	need_pools(test);
	for (int i = 0; i < 200; i++) {
		unsigned long *obj = must_alloc(test, 32);

		KUNIT_EXPECT_EQ(test, *obj, 0);
		if (i % 2)
			ka_free(test->priv, obj);
	}
	ka_free_all(test->priv);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(there_are_45_classes_that_keep_alignment),
	KUNIT_CASE(large_kv_objects_take_whole_pages_only),
	KUNIT_CASE(realloc_stays_in_place_within_a_class),
	KUNIT_CASE(new_pools_are_shuffled),
	KUNIT_CASE(empty_pools_go_back_without_a_trim),
	KUNIT_CASE(holes_are_filled_before_new_pools),
	KUNIT_CASE(a_sensitive_free_wipes),
	KUNIT_CASE(the_free_mark_is_never_handed_out),
	{}
};

HEAP_SUITE(pool, binned, cases);
