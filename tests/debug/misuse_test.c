// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each misuse has its own report, is refused, and leaves the heap sound. */
#include "../support/support.h"

static const size_t sizes[] = { 16, 48, 3000, 32768, 50000, 5 * MIB };

static void a_double_free_is_refused(struct kunit *test)
{
	struct ka_heap *heap = test->priv;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *a = must_alloc(test, sizes[i]), *b = must_alloc(test, sizes[i]);

		ka_free(heap, a);
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double free", ka_free(heap, a));
		ka_free(heap, b);
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double free", ka_free(heap, a));

		a = must_alloc(test, sizes[i]);
		b = must_alloc(test, sizes[i]);
		KUNIT_EXPECT_PTR_NE(test, a, b);
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double free",
			      ka_free_bulk(heap, 3, (void *[]){ a, b, a }));
	}
}

static void a_freed_object_is_refused_by_every_call(struct kunit *test)
{
	struct ka_heap *heap = test->priv;
	void *obj = must_alloc(test, 64), *moved = obj;
	size_t usable = 1;

	ka_free(heap, obj);
	EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "ka_realloc",
		      moved = ka_realloc(heap, obj, 60, GFP_KERNEL));
	EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "ka_usable_size",
		      usable = ka_usable_size(heap, obj));
	EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "ka_free", ka_free_sensitive(heap, obj));
	KUNIT_EXPECT_NULL(test, moved);
	KUNIT_EXPECT_EQ(test, usable, 0);
}

static void a_double_free_is_refused_once_back_in_the_pool(struct kunit *test)
{
	void *obj, *neighbour;

	need_pools(test);
	stay_on_this_cpu();
	obj = must_alloc(test, 64);
	neighbour = must_alloc(test, 64);
	ka_free(test->priv, obj);
	ka_heap_trim(test->priv);
	EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double free", ka_free(test->priv, obj));
	ka_free(test->priv, neighbour);
	ka_heap_trim(test->priv);
	EXPECT_MISUSE(test, KA_MISUSE_FOREIGN, "long freed", ka_free(test->priv, obj));
}

/* The free itself cannot tell, but the pool can when it gets the object for the second time. */
static void a_double_free_is_found_later_if_the_mark_was_overwritten(struct kunit *test)
{
	void *obj, *neighbour;

	need_pools(test);
	if (KA_SANITIZED || DRAINS_IN_WORKERS)
		kunit_skip(test, "the report must come in this thread, with no quarantine");
	obj = must_alloc(test, 64);
	neighbour = must_alloc(test, 64);
	ka_free(test->priv, obj);
	ka_heap_trim(test->priv);
	memset(obj, 0, 64);
	ka_free(test->priv, obj);
	EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "freed twice earlier", ka_heap_trim(test->priv));
	ka_free(test->priv, neighbour);
}

static void a_slot_never_handed_out_is_refused(struct kunit *test)
{
	const size_t slot = KA_SANITIZED ? 32 : 16;	/* with its red zone */
	void *obj;

	need_pools(test);
	obj = must_alloc(test, slot - 16 * KA_SANITIZED);
	for (unsigned long flip = slot; flip < 4096; flip += slot)
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double free",
			      ka_free(test->priv, (void *)((unsigned long)obj ^ flip)));
	ka_free(test->priv, obj);
}

static void expect_no_way_inside(struct kunit *test, size_t size)
{
	const size_t offsets[] = { 1, 8, size / 2, size - 8, size - 1 };
	char *obj = memset(must_alloc(test, size), 9, size);

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		EXPECT_MISUSE(test, KA_MISUSE_INTERIOR, "interior pointer",
			      ka_free(test->priv, obj + offsets[i]));
	EXPECT_MISUSE(test, KA_MISUSE_INTERIOR, "interior", ka_free_sensitive(test->priv, obj + 8));
	KUNIT_EXPECT_TRUE(test, all_bytes(obj, 9, size));
}

static void an_interior_pointer_is_refused(struct kunit *test)
{
	/* Enough objects of each class to reach pools of every order. */
	for (size_t cls = 0; cls < KA_CLASSES; cls++)
		for (int round = 1 + effort(test->priv, 7); round; round--) {
			expect_no_way_inside(test, ka_class_size(cls));
			for (size_t n = min(8 * KIB / ka_class_size(cls), 32UL); n; n--)
				must_alloc(test, ka_class_size(cls));
		}
	expect_no_way_inside(test, 50000);
	expect_no_way_inside(test, 5 * MIB);
	ka_free_all(test->priv);
}

static void an_interior_pointer_is_named_among_many_blocks(struct kunit *test)
{
	const int n = effort(test->priv, 3000);
	void **objs = pointers(test, n);
	u64 seed = 6;

	KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, 90, n, objs, GFP_KERNEL_ACCOUNT), 0);
	for (int left = n; left; left--) {
		void *obj = take_any(&seed, objs, left);

		EXPECT_MISUSE(test, KA_MISUSE_INTERIOR, "interior",
			      ka_free(test->priv, obj + 1 + left % 89));
		ka_free(test->priv, obj);
	}
}

static void a_foreign_pointer_is_refused(struct kunit *test)
{
	static long in_data;
	long on_stack = 0;
	const void *foreign[] = {
		&in_data, &on_stack, "in rodata", pointers(test, 8), pointers(test, 8192),
		(void *)4096, (void *)-ENOMEM, (void *)-1L,
	};

	ka_free(test->priv, must_alloc(test, 64));
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
		EXPECT_MISUSE(test, KA_MISUSE_FOREIGN, "foreign", ka_free(test->priv, foreign[i]));
}

static void the_wrong_heap_is_refused_and_named(struct kunit *test)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *obj = must_alloc(test, sizes[i]);

		EXPECT_MISUSE(test, KA_MISUSE_WRONG_HEAP, ", of \"test\"",
			      ka_free(ka_default_heap, obj));
		ka_free(test->priv, obj);
	}
}

static void leaks_are_counted_and_left_intact(struct kunit *test)
{
	struct ka_heap *heap = test->priv;
	void *leaks[] = { must_alloc(test, 40), must_alloc(test, 40), must_alloc(test, 40000) };
	size_t leaked = 0;

	memset(leaks[0], 3, 40);
	memset(leaks[2], 4, 40000);
	ka_free(heap, must_alloc(test, 40));
	EXPECT_MISUSE(test, KA_MISUSE_LEAK, "\"test\" ends with 3", leaked = ka_heap_destroy(heap));
	KUNIT_EXPECT_EQ(test, leaked, 3);

	KUNIT_ASSERT_EQ(test, with_binned_heap(test), 0);
	for (int i = 0; i < 300; i++)
		memset(must_alloc(test, 40), 0, 40);
	KUNIT_EXPECT_TRUE(test, all_bytes(leaks[0], 3, 40) && all_bytes(leaks[2], 4, 40000));
	EXPECT_MISUSE(test, KA_MISUSE_FOREIGN, "foreign", ka_free(test->priv, leaks[1]));
	ka_free_all(test->priv);
}

static void the_default_heap_cannot_be_taken_away(struct kunit *test)
{
	void *obj = ka_alloc(ka_default_heap, 8, GFP_KERNEL);

	EXPECT_MISUSE(test, KA_MISUSE_DEFAULT_HEAP, "shared", ka_free_all(ka_default_heap));
	EXPECT_MISUSE(test, KA_MISUSE_DEFAULT_HEAP, "shared", ka_heap_destroy(ka_default_heap));
	KUNIT_EXPECT_GE(test, ka_usable_size(ka_default_heap, obj), 8);
	ka_free(ka_default_heap, obj);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_double_free_is_refused),
	KUNIT_CASE(a_freed_object_is_refused_by_every_call),
	KUNIT_CASE(a_double_free_is_refused_once_back_in_the_pool),
	KUNIT_CASE(a_double_free_is_found_later_if_the_mark_was_overwritten),
	KUNIT_CASE(a_slot_never_handed_out_is_refused),
	KUNIT_CASE(an_interior_pointer_is_refused),
	KUNIT_CASE(an_interior_pointer_is_named_among_many_blocks),
	KUNIT_CASE(a_foreign_pointer_is_refused),
	KUNIT_CASE(the_wrong_heap_is_refused_and_named),
	KUNIT_CASE(leaks_are_counted_and_left_intact),
	KUNIT_CASE(the_default_heap_cannot_be_taken_away),
	{}
};

HEAP_SUITE(misuse, binned, cases);
HEAP_SUITE(misuse, cold, cases);
HEAP_SUITE(misuse, system, cases);
