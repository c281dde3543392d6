// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The bit array against an array of bools. */
#include "../support/owner.h"

#include <karena/bit_array.h>

KA_DEFINE_BIT_ARRAY_IN(bits, KA_INLINE_THEN(70, KA_HEAP(test_heap)));
KA_DEFINE_BIT_ARRAY_IN(ten, KA_FIXED(10));
KA_DEFINE_BIT_ARRAY(plain);

#define MOST	400

struct pair {
	struct bits real;
	size_t len;
	bool model[MOST];
};

static int model_find(const struct pair *p, size_t from, bool value)
{
	for (; from < p->len; from++)
		if (p->model[from] == value)
			return from;
	return -ENOENT;
}

static void check(struct trial *trial, const struct pair *p)
{
	const size_t from = random_below(&trial->seed, p->len + 2);
	size_t count = 0, next = 0;

	KUNIT_ASSERT_EQ(trial->test, bits_len(&p->real), p->len);
	ka_bit_array_for_each(bits, &p->real, bit) {
		KUNIT_ASSERT_EQ(trial->test, bit, model_find(p, next, true));
		next = bit + 1;
		count++;
	}
	KUNIT_ASSERT_EQ(trial->test, model_find(p, next, true), -ENOENT);
	KUNIT_ASSERT_EQ(trial->test, bits_count(&p->real), count);
	KUNIT_ASSERT_EQ(trial->test, bits_get(&p->real, from), from < p->len && p->model[from]);
	KUNIT_ASSERT_EQ(trial->test, bits_find_set(&p->real, from), model_find(p, from, true));
	KUNIT_ASSERT_EQ(trial->test, bits_find_unset(&p->real, from), model_find(p, from, false));
}

static int combine(struct pair *to, const struct pair *from, u32 op)
{
	for (size_t i = 0; i < to->len; i++) {
		const bool a = to->model[i], b = i < from->len && from->model[i];

		to->model[i] = op == 0 ? a && b : op == 1 ? a || b : a != b;
	}
	return (op == 0 ? bits_and : op == 1 ? bits_or : bits_xor)(&to->real, &from->real);
}

static int change(struct trial *trial, struct pair *p, struct pair *other)
{
	const size_t at = random_below(&trial->seed, p->len + 1);
	const size_t n = random_below(&trial->seed, p->len - at + 1);
	const bool value = random_below(&trial->seed, 2);
	size_t len = random_below(&trial->seed, MOST);
	int err;

	switch (random_below(&trial->seed, 7)) {
	case 0:
		err = ATTEMPT(trial, bits_resize(&p->real, len, GFP_KERNEL), check(trial, p));
		memset(p->model + min(len, p->len), 0, len - min(len, p->len));
		p->len = len;
		return err;
	case 1:
		for (err = 0; !err && p->len < len; p->model[p->len++] = value)
			err = ATTEMPT(trial, bits_push(&p->real, value, GFP_KERNEL),
				      check(trial, p));
		return err;
	case 2:
		memset(p->model + at, value, n);
		return (value ? bits_set_range : bits_unset_range)(&p->real, at, n);
	case 3:
		return other->len > p->len ? 0 : combine(p, other, len % 3);
	case 4:
		return ATTEMPT(trial, bits_shrink(&p->real, GFP_KERNEL), check(trial, p));
	default:
		if (at == p->len)
			return 0;
		p->model[at] = value;
		return (value ? bits_set : bits_unset)(&p->real, at);
	}
}

static void bits_trial(struct trial *trial)
{
	ka_scoped(bits) copy = {};
	struct pair *pairs = aligned_scrap(trial->test, 2 * sizeof(*pairs));

	for (int step = 0; goes_on(step, STEPS); step++) {
		KUNIT_ASSERT_EQ(trial->test, change(trial, &pairs[step % 2], &pairs[!(step % 2)]),
				0);
		check(trial, &pairs[step % 2]);
	}
	ATTEMPT(trial, bits_clone(&copy, &pairs[0].real, GFP_KERNEL), check(trial, pairs));
	KUNIT_EXPECT_TRUE(trial->test, bits_equal(&copy, &pairs[0].real));
	KUNIT_EXPECT_EQ(trial->test, bits_equal(&copy, &pairs[1].real),
			pairs[0].len == pairs[1].len &&
			!memcmp(pairs[0].model, pairs[1].model, pairs[0].len));
	bits_release(&pairs[0].real);
	bits_release(&pairs[1].real);
}

static void random_use_matches_a_model(struct kunit *test)
{
	run_trials(test, bits_trial);
}

static void bounds_are_kept(struct kunit *test)
{
	struct ten a = {}, b = {};
	struct plain big = {};
	int err = 0;

	KUNIT_ASSERT_EQ(test, ten_resize(&a, 10, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, ten_push(&a, true, GFP_KERNEL), -ENOSPC);
	KUNIT_EXPECT_EQ(test, plain_resize(&big, SIZE_MAX, GFP_KERNEL), -EOVERFLOW);
	KUNIT_EXPECT_EQ(test, plain_reserve(&big, KA_MAX_LEN + 1, GFP_KERNEL), -EOVERFLOW);
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "ten_set", err += ten_set(&a, 10));
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "ten_set_range", err += ten_set_range(&a, 5, 6));
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "ten_test", err += ten_test(&a, 10));
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "length 0", err += ten_or(&b, &a));
	KUNIT_EXPECT_EQ(test, err, 3 * -ERANGE);
	KUNIT_EXPECT_EQ(test, ten_count(&a), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(random_use_matches_a_model),
	KUNIT_CASE(bounds_are_kept),
	{}
};

HEAP_SUITE(bit_array, binned, cases);
