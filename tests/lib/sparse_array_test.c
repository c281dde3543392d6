// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The sparse array against a table by index. */
#include "../support/owner.h"

#include <karena/sparse_array.h>

KA_DEFINE_SPARSE_ARRAY_IN(owners, struct owner, KA_HEAP(test_heap), OWNER_HOOKS);
KA_DEFINE_SPARSE_ARRAY_IN(bytes, u8, KA_HEAP(test_heap));
KA_DEFINE_SPARSE_ARRAY_IN(three, int, KA_FIXED(3));
KA_DEFINE_SPARSE_ARRAY_IN(lodgers, int, KA_INLINE_THEN(2, KA_ARENA));

#define MOST	200

struct model {
	size_t len;
	bool live[MOST];
	u32 values[MOST];
};

static void check(struct trial *trial, const struct owners *s, const struct model *model)
{
	size_t seen = 0, next = 0;

	KUNIT_ASSERT_EQ(trial->test, owners_len(s), model->len);
	ka_sparse_array_for_each(owners, s, it) {
		const size_t index = owners_index_of(s, it);

		if (index < next || !model->live[index] || value_of(it) != model->values[index] ||
		    owners_get(s, index) != it)
			KUNIT_FAIL(trial->test, "index %zu has %u", index, value_of(it));
		KUNIT_ASSERT_EQ(trial->test, owners_next(s, next), (int)index);
		next = index + 1;
		seen++;
	}
	KUNIT_ASSERT_EQ(trial->test, seen, model->len);
	KUNIT_ASSERT_EQ(trial->test, owners_next(s, next), -ENOENT);
}

#define TRY(call)							\
	ATTEMPT_IN_PLACE(trial, call, check(trial, s, model), owners_get(s, owners_next(s, 0)))

struct reentry {
	struct trial *trial;
	struct owners *s;
	struct model *model;
};

static void drop(struct trial *trial, struct owners *s, struct model *model, size_t index);

/* The model has lost the dying element already, and so must the array have. */
static void reenter(const struct owner *dying, void *arg)
{
	const struct reentry re = *(struct reentry *)arg;

	on_destroy.fn = NULL;
	check(re.trial, re.s, re.model);
	drop(re.trial, re.s, re.model, value_of(dying));
}

static void add(struct trial *trial, struct owners *s, struct model *model, u32 value)
{
	struct owner elem, *slot;
	int index;

	if (value) {
		elem = owner_of(value);
		index = TRY(owners_add(s, elem, GFP_KERNEL));
	} else {
		index = TRY((slot = owners_emplace(s, GFP_KERNEL)) ?
			    (int)owners_index_of(s, slot) : -ENOMEM);
	}
	KUNIT_ASSERT_TRUE(trial->test, index >= 0 && index < MOST && !model->live[index]);
	model->live[index] = true;
	model->values[index] = value;
	model->len++;
}

static void drop(struct trial *trial, struct owners *s, struct model *model, size_t index)
{
	struct reentry re = { trial, s, model };
	struct owner out;

	KUNIT_ASSERT_EQ(trial->test, owners_is_valid(s, index), model->live[index]);
	if (!model->live[index])
		return;
	model->live[index] = false;
	model->len--;
	if (index % 3 == 0)
		on_destroy = (struct destroy_watch){ reenter, &re };
	if (index % 2) {
		KUNIT_ASSERT_EQ(trial->test, owners_remove(s, index), 0);
	} else {
		KUNIT_ASSERT_EQ(trial->test, owners_take(s, index, &out), 0);
		KUNIT_ASSERT_EQ(trial->test, value_of(&out), model->values[index]);
		owner_destroy(&out);
	}
}

static void follow(size_t from, size_t to, void *ctx)
{
	struct model *model = ctx;

	swap(model->live[from], model->live[to]);
	model->values[to] = model->values[from];
}

static void reshape(struct trial *trial, struct owners *s, struct model *model, u32 value)
{
	ka_scoped(owners) copy = {};

	switch (random_below(&trial->seed, 5)) {
	case 0:
		owners_compact(s, follow, model);
		KUNIT_ASSERT_FALSE(trial->test, owners_is_valid(s, model->len));
		break;
	case 1:
		KUNIT_ASSERT_EQ(trial->test, TRY(owners_shrink(s, GFP_KERNEL)), 0);
		break;
	case 2:
		KUNIT_ASSERT_EQ(trial->test, TRY(owners_reserve(s, value, GFP_KERNEL)), 0);
		KUNIT_ASSERT_GE(trial->test, owners_capacity(s), value);
		break;
	case 3:
		if (model->len > 40)
			break;
		KUNIT_ASSERT_EQ(trial->test, TRY(owners_clone(&copy, s, GFP_KERNEL)), 0);
		owners_move(s, &copy);
		break;
	default:
		value = value % 4 + 1;
		model->len -= owners_remove_if(s, owner_is_multiple, &value);
		for (size_t i = 0; i < MOST; i++)
			model->live[i] &= model->values[i] % value != 0;
	}
}

static void sparse_trial(struct trial *trial)
{
	ka_scoped(owners) s = {};
	struct model *model = aligned_scrap(trial->test, sizeof(*model));

	for (int step = 0; goes_on(step, STEPS); step++) {
		const u32 op = random_below(&trial->seed, 20),
			value = random_below(&trial->seed, MOST);

		if (op == 0)
			reshape(trial, &s, model, value);
		else if (op < 9 || model->len == MOST)
			drop(trial, &s, model, value);
		else
			add(trial, &s, model, op == 9 ? 0 : value);
		check(trial, &s, model);
	}
}

static void random_use_matches_a_model(struct kunit *test)
{
	run_trials(test, sparse_trial);
}

/* Enough for three levels of summary on 32 bits, and two on 64. */
static void few_elements_are_found_among_many_holes(struct kunit *test)
{
	ka_scoped(bytes) s = {};
	const u32 n = 70000;
	u32 kept[] = { 0, 63, 64, 4095, 4096, 5000, 65535, 65536, n - 1 };
	size_t seen = 0;

	for (u32 i = 0; i < n; i++)
		KUNIT_ASSERT_EQ(test, bytes_add(&s, 1, GFP_KERNEL), (int)i);
	for (u32 i = 0; i < n; i++) {
		if (i == kept[seen])
			seen++;
		else
			bytes_remove(&s, i);
	}
	for (size_t gone = 0; gone < ARRAY_SIZE(kept); gone++) {
		seen = gone;
		ka_sparse_array_for_each(bytes, &s, it)
			KUNIT_ASSERT_EQ(test, bytes_index_of(&s, it), kept[seen++]);
		KUNIT_ASSERT_EQ(test, seen, ARRAY_SIZE(kept));
		KUNIT_ASSERT_EQ(test, bytes_next(&s, 0), (int)kept[gone]);
		bytes_remove(&s, kept[gone]);
		if (gone == 3)
			KUNIT_ASSERT_EQ(test, bytes_reserve(&s, 4 * n, GFP_KERNEL), 0);
		if (gone == 5)
			KUNIT_ASSERT_EQ(test, bytes_shrink(&s, GFP_KERNEL), 0);
	}
	KUNIT_EXPECT_EQ(test, bytes_next(&s, 0) + bytes_next(&s, SIZE_MAX), 2 * -ENOENT);
	seen = bytes_add(&s, 1, GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, bytes_next(&s, 0), (int)seen);
}

static void a_hole_is_skipped_reused_and_reported(struct kunit *test)
{
	struct three s = {};
	int digits = 0, err = 0;

	for (int i = 0; i < 3; i++)
		KUNIT_ASSERT_EQ(test, three_add(&s, i + 1, GFP_KERNEL), i);
	KUNIT_EXPECT_EQ(test, three_add(&s, 4, GFP_KERNEL), -ENOSPC);
	KUNIT_EXPECT_EQ(test, three_remove(&s, 0), 0);
	ka_sparse_array_for_each(three, &s, it)
		digits = digits * 10 + *it;
	KUNIT_EXPECT_EQ(test, digits, 23);
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "index 0 holds no element", err = three_remove(&s, 0));
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "three_at", three_at(&s, SIZE_MAX));
	KUNIT_EXPECT_EQ(test, err, -ERANGE);
	KUNIT_EXPECT_EQ(test, three_add(&s, 4, GFP_KERNEL), 0);
}

static void churn_within_a_reserve_never_allocates(struct kunit *test)
{
	ka_scoped(bytes) s = {};
	size_t visits = 0;

	KUNIT_EXPECT_EQ(test, bytes_reserve(&s, SIZE_MAX / 4 + 2, GFP_KERNEL), -EOVERFLOW);
	KUNIT_EXPECT_EQ(test, bytes_allocated_size(&s), 0);
	KUNIT_ASSERT_EQ(test, bytes_reserve(&s, 1000, GFP_KERNEL), 0);
	ka_heap_fail_from(test_heap, 1);
	for (int round = 0; round < 3; round++) {
		while (bytes_len(&s) < 1000)
			KUNIT_ASSERT_GE(test, bytes_add(&s, 7, GFP_KERNEL), 0);
		/* Each visit also removes the element that would be next. */
		ka_sparse_array_for_each(bytes, &s, it) {
			visits += *it == 7;
			bytes_remove(&s, bytes_index_of(&s, it) + 1);
		}
	}
	KUNIT_EXPECT_EQ(test, visits, 1500);
}

static void it_can_live_in_an_arena(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct lodgers s;

	lodgers_init(&s, &arena);
	for (int i = 0; i < 500; i++) {
		KUNIT_ASSERT_EQ(test, lodgers_add(&s, -i, GFP_KERNEL), i);
		KUNIT_ASSERT_EQ(test, ka_arena_used(&arena) > 0, i >= 2);
	}
	for (int i = 0; i < 500; i++)
		KUNIT_ASSERT_EQ(test, *lodgers_at(&s, i), -i);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(random_use_matches_a_model),
	KUNIT_CASE(few_elements_are_found_among_many_holes),
	KUNIT_CASE(a_hole_is_skipped_reused_and_reported),
	KUNIT_CASE(churn_within_a_reserve_never_allocates),
	KUNIT_CASE(it_can_live_in_an_arena),
	{}
};

HEAP_SUITE(sparse_array, binned, cases);
