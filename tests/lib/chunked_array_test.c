// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The chunked array against a table of values and addresses. */
#include "../support/owner.h"

#include <karena/chunked_array.h>
#include <karena/view.h>

struct slab_of_text {
	char text[5000];
};

KA_DEFINE_CHUNKED_ARRAY_IN(owners, struct owner, KA_HEAP(test_heap), OWNER_HOOKS);
KA_DEFINE_CHUNKED_ARRAY_IN(numbers, u32, KA_OWN_HEAP);
KA_DEFINE_CHUNKED_ARRAY_IN(texts, struct slab_of_text, KA_ARENA);

#define MOST	300

struct model {
	size_t len;
	u32 values[MOST];
	const struct owner *where[MOST];	/* NULL until first seen */
};

static void check(struct trial *trial, const struct owners *c, struct model *model)
{
	size_t i = 0;

	KUNIT_ASSERT_EQ(trial->test, owners_len(c), model->len);
	ka_chunked_array_for_each(owners, c, it) {
		model->where[i] = model->where[i] ?: it;
		if (it != model->where[i] || it != owners_get(c, i) ||
		    value_of(it) != model->values[i])
			KUNIT_FAIL(trial->test, "element %zu is wrong or has moved", i);
		i++;
	}
	KUNIT_ASSERT_EQ(trial->test, i, model->len);
}

static void model_push(struct model *model, u32 value)
{
	model->where[model->len] = NULL;
	model->values[model->len++] = value;
}

#define TRY(call)	ATTEMPT(trial, call, check(trial, c, model))

static int change(struct trial *trial, struct owners *c, struct model *model)
{
	ka_scoped(owners) copy = {};
	const u32 op = random_below(&trial->seed, 40), n = random_below(&trial->seed, MOST);
	struct owner elem;
	int err = 0;

	if (op == 0) {
		err = TRY(owners_resize(c, n, GFP_KERNEL));
		while (model->len < n)
			model_push(model, 0);
		model->len = n;
	} else if (op == 1) {
		err = TRY(owners_reserve(c, n, GFP_KERNEL));
	} else if (op < 4) {
		err = TRY(owners_shrink(c, GFP_KERNEL));
	} else if (op == 4 && model->len < 80) {
		err = TRY(owners_clone(&copy, c, GFP_KERNEL));
		owners_swap(c, &copy);
		memset(model->where, 0, sizeof(model->where));
	} else if ((op < 20 || model->len == MOST) && owners_pop(c, &elem)) {
		err = value_of(&elem) != model->values[--model->len];
		owner_destroy(&elem);
	} else if (op == 20) {
		err = TRY(owners_emplace(c, GFP_KERNEL) ? 0 : -ENOMEM);
		model_push(model, 0);
	} else {
		elem = owner_of(n);
		err = TRY(owners_push(c, elem, GFP_KERNEL));
		model_push(model, n);
	}
	return err;
}

static void chunked_trial(struct trial *trial)
{
	ka_scoped(owners) c = {};
	struct model *model = aligned_scrap(trial->test, sizeof(*model));

	for (int step = 0; goes_on(step, STEPS); step++) {
		KUNIT_ASSERT_EQ(trial->test, change(trial, &c, model), 0);
		check(trial, &c, model);
	}
}

static void random_use_matches_a_model(struct kunit *test)
{
	run_trials(test, chunked_trial);
}

static void it_holds_millions_and_gives_chunks_back(struct kunit *test)
{
	ka_scoped(numbers) c = {};
	const u32 n = 2000001;
	u64 sum = 0;
	u32 out;

	numbers_init(&c, test_heap);
	KUNIT_ASSERT_EQ(test, numbers_resize(&c, n, GFP_KERNEL), 0);
	KUNIT_EXPECT_LT(test, numbers_allocated_size(&c), 4 * n + 32 * KIB);
	*numbers_at(&c, 0) = 3;
	*numbers_last(&c) = 4;
	ka_chunked_array_for_each_chunk(numbers, &c, chunk)
		ka_view_for_each(chunk, it)
			sum += *it + 1;
	KUNIT_EXPECT_EQ(test, sum, n + 7);
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "numbers_at", numbers_at(&c, n));
	KUNIT_EXPECT_EQ(test, numbers_resize(&c, KA_MAX_LEN + 1, GFP_KERNEL), -EOVERFLOW);

	KUNIT_ASSERT_EQ(test, numbers_resize(&c, 5000, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, numbers_capacity(&c), 5 * 1024);
	while (numbers_pop(&c, &out))
		;
	KUNIT_EXPECT_EQ(test, numbers_capacity(&c), 1024);
	KUNIT_ASSERT_EQ(test, numbers_shrink(&c, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test_heap).live_objects, 0);
}

static void popping_keeps_what_was_reserved(struct kunit *test)
{
	ka_scoped(numbers) c = {};
	u32 out;

	numbers_init(&c, test_heap);
	KUNIT_ASSERT_EQ(test, numbers_reserve(&c, 5000, GFP_KERNEL), 0);
	ka_heap_fail_from(test_heap, 1);
	for (int round = 0; round < 2; round++) {
		for (u32 i = 0; i < 5000; i++)
			KUNIT_ASSERT_EQ(test, numbers_push(&c, i, GFP_KERNEL), 0);
		while (numbers_pop(&c, &out))
			KUNIT_ASSERT_EQ(test, out, numbers_len(&c));
	}
}

static void elements_can_outsize_a_chunk_and_live_in_an_arena(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct texts c;

	texts_init(&c, &arena);
	for (int i = 0; i < 20; i++) {
		struct slab_of_text *text = texts_emplace(&c, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, text);
		memset(text, i, sizeof(*text));
	}
	for (int i = 0; i < 20; i++)
		KUNIT_EXPECT_TRUE(test, all_bytes(texts_at(&c, i), i, 5000));
	texts_release(&c);
	KUNIT_EXPECT_EQ(test, texts_capacity(&c), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(random_use_matches_a_model),
	KUNIT_CASE(it_holds_millions_and_gives_chunks_back),
	KUNIT_CASE(popping_keeps_what_was_reserved),
	KUNIT_CASE(elements_can_outsize_a_chunk_and_live_in_an_arena),
	{}
};

HEAP_SUITE(chunked_array, binned, cases);
