// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The calls of an arena that fail, and what they leave as it was. */
#include "../support/support.h"

#include <karena/array.h>

KA_DEFINE_ARRAY_IN(bytes, char, KA_ARENA);

static void strings_fail_with_their_heap(struct kunit *test)
{
	ka_scoped(ka_arena) arena = { .heap = test->priv };

	ka_heap_fail_from(test->priv, 1);
	KUNIT_EXPECT_NULL(test, ka_arena_strdup(&arena, "text", GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_arena_printf(&arena, GFP_KERNEL, "%d", 1));
	KUNIT_EXPECT_NULL(test, ka_arena_printf(&arena, GFP_KERNEL, "%200d", 1));
	KUNIT_EXPECT_NULL(test, ka_strdup(test->priv, "text", GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, ka_arena_used(&arena), 0);
}

static void an_invalid_realloc_keeps_the_object(struct kunit *test)
{
	ka_scoped(ka_arena) arena = { .heap = test->priv };
	char *text = ka_arena_strdup(&arena, "text", GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, text);
	KUNIT_EXPECT_NULL(test, ka_arena_realloc(&arena, text, 5, SIZE_MAX, 1, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_arena_realloc(&arena, text, 5, 10, 3, GFP_KERNEL));
	KUNIT_EXPECT_PTR_EQ(test, ka_arena_realloc(&arena, text, 5, 5, 1, GFP_KERNEL), text);
	KUNIT_EXPECT_STREQ(test, text, "text");
}

/* An older container grows into a chunk of its own. */
static void growth_inside_a_scope_can_fail(struct kunit *test)
{
	ka_scoped(ka_arena) arena = { .heap = test->priv };
	struct ka_mark mark;
	struct bytes v;

	bytes_init(&v, &arena);
	KUNIT_ASSERT_EQ(test, bytes_push(&v, 'a', GFP_KERNEL), 0);
	mark = ka_arena_mark(&arena);
	KUNIT_EXPECT_EQ(test, bytes_reserve(&v, MIB, GFP_KERNEL | __GFP_DMA), -ENOMEM);
	ka_heap_fail_from(test->priv, 1);
	KUNIT_EXPECT_EQ(test, bytes_reserve(&v, MIB, GFP_KERNEL), -ENOMEM);
	ka_arena_rewind(&arena, mark);
	KUNIT_EXPECT_EQ(test, *bytes_at(&v, 0), 'a');
}

/* Each rewind to a higher mark needs a record, and those spill into the arena. */
static void a_spill_of_rewinds_can_fail(struct kunit *test)
{
	ka_scoped(ka_arena) arena = { .heap = test->priv };
	size_t used = 0;

	KUNIT_ASSERT_NOT_NULL(test, ka_arena_alloc(&arena, 1, 1, GFP_KERNEL));
	ka_heap_fail_from(test->priv, 1);
	for (int round = 0; round < 100000; round++) {
		const struct ka_mark mark = ka_arena_mark(&arena);

		ka_arena_mark(&arena);
		if (!ka_arena_alloc(&arena, 1, 1, GFP_KERNEL))
			break;
		ka_arena_mark(&arena);
		ka_arena_rewind(&arena, mark);
		if (!ka_arena_alloc(&arena, 1, 1, GFP_KERNEL))
			break;
		used = ka_arena_used(&arena);
	}
	KUNIT_EXPECT_NULL(test, ka_arena_alloc(&arena, KIB, 1, GFP_KERNEL));
	KUNIT_EXPECT_GE(test, ka_arena_used(&arena), used);
	ka_heap_fail_from(test->priv, 0);
	KUNIT_EXPECT_NOT_NULL(test, ka_arena_alloc(&arena, KIB, 1, GFP_KERNEL));
}

static void reset_inside_a_scope(struct ka_arena *arena)
{
	ka_arena_scope(arena);

	ka_arena_reset(arena);
}

static void a_scope_that_was_reset_is_reported(struct kunit *test)
{
	ka_scoped(ka_arena) arena = { .heap = test->priv };

	KUNIT_ASSERT_NOT_NULL(test, ka_arena_alloc(&arena, 1, 1, GFP_KERNEL));
	EXPECT_MISUSE(test, KA_MISUSE_MARK, "mark", reset_inside_a_scope(&arena));
	KUNIT_EXPECT_EQ(test, ka_arena_used(&arena), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(strings_fail_with_their_heap),
	KUNIT_CASE(an_invalid_realloc_keeps_the_object),
	KUNIT_CASE(growth_inside_a_scope_can_fail),
	KUNIT_CASE(a_spill_of_rewinds_can_fail),
	KUNIT_CASE(a_scope_that_was_reset_is_reported),
	{}
};

HEAP_SUITE(arena_failure, binned, cases);
