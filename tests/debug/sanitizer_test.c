// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a sanitizer would report. tests/runner and tests/user/all see that it does. */
#include "../support/owner.h"

#include <karena/array.h>
#include <karena/chunked_array.h>
#include <karena/map.h>

static const size_t sizes[] = { 1, 16, 21, 64, 256, 4096, 5000, 32760, 32768, 65536, 70001 };

static void expect_exactly(struct kunit *test, const char *start, size_t size)
{
	KUNIT_EXPECT_TRUE_MSG(test, !is_poisoned(start) && !is_poisoned(start + size - 1) &&
			      is_poisoned(start + size), "%zu bytes", size);
}

static void one_byte_past_an_object_is_poisoned(struct kunit *test)
{
	need_pools(test);
	need_sanitizer(test);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *objs[20];

		/* With every neighbour live, only a red zone can do it. */
		KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, sizes[i], 20, objs, GFP_KERNEL), 0);
		for (size_t j = 0; j < ARRAY_SIZE(objs); j++) {
			expect_exactly(test, objs[j], sizes[i]);
			objs[j] = ka_realloc(test->priv, objs[j], sizes[i] + 1, GFP_KERNEL);
			expect_exactly(test, objs[j], sizes[i] + 1);
		}
		ka_free_bulk(test->priv, ARRAY_SIZE(objs), objs);
	}
}

static void a_freed_object_stays_poisoned_while_others_come(struct kunit *test)
{
	need_pools(test);
	need_sanitizer(test);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		char *stale = must_alloc(test, sizes[i]);

		ka_free(test->priv, stale);
		for (size_t n = min_t(size_t, 200, 256 * KIB / sizes[i]); n; n--) {
			void *obj = must_alloc(test, sizes[i]);

			KUNIT_EXPECT_TRUE(test, is_poisoned(stale));
			KUNIT_EXPECT_TRUE(test, is_poisoned(stale + sizes[i] - 1));
			ka_free(test->priv, obj);
		}
	}
}

static void arena_blocks_have_red_zones_and_die_at_a_rewind(struct kunit *test)
{
	ka_scoped(ka_arena) arena = { .heap = test->priv };
	char *blocks[ARRAY_SIZE(sizes)];

	need_sanitizer(test);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		blocks[i] = ka_arena_alloc(&arena, sizes[i], 1, GFP_KERNEL);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		expect_exactly(test, blocks[i], sizes[i]);
	ka_arena_reset(&arena);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		KUNIT_EXPECT_TRUE(test, is_poisoned(blocks[i]));
}

KA_DEFINE_ARRAY_IN(shorts, u16, KA_HEAP(test_heap));
KA_DEFINE_CHUNKED_ARRAY_IN(chunks, u16, KA_HEAP(test_heap));
KA_DEFINE_MAP_IN(pairs, u32, u32, KA_HEAP(test_heap));

static void the_element_past_a_length_is_poisoned(struct kunit *test)
{
	ka_scoped(shorts) v = {};
	ka_scoped(chunks) c = {};
	ka_scoped(pairs) m = {};
	u16 out;

	need_sanitizer(test);
	for (int i = 0; i < 2100; i++) {
		KUNIT_ASSERT_EQ(test, shorts_push(&v, i, GFP_KERNEL), 0);
		KUNIT_ASSERT_EQ(test, chunks_push(&c, i, GFP_KERNEL), 0);
		KUNIT_ASSERT_EQ(test, pairs_put(&m, i, i, GFP_KERNEL), 0);
		expect_exactly(test, (char *)shorts_at(&v, i), sizeof(u16));
		expect_exactly(test, (char *)pairs_get(&m, i), sizeof(u32));
		expect_exactly(test, (char *)chunks_at(&c, i), sizeof(u16));
	}
	for (int i = 2099; i; i--) {
		const u16 *in_array = shorts_at(&v, i), *in_chunk = chunks_at(&c, i);

		KUNIT_ASSERT_TRUE(test, shorts_pop(&v, &out) && chunks_pop(&c, &out));
		KUNIT_ASSERT_TRUE(test, is_poisoned(in_array) && is_poisoned(in_chunk));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(one_byte_past_an_object_is_poisoned),
	KUNIT_CASE(a_freed_object_stays_poisoned_while_others_come),
	KUNIT_CASE(arena_blocks_have_red_zones_and_die_at_a_rewind),
	KUNIT_CASE(the_element_past_a_length_is_poisoned),
	{}
};

HEAP_SUITE(sanitizer, binned, cases);
