// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Views, static arrays and the algorithms over them. */
#include "../support/owner.h"

#include <karena/array.h>
#include <karena/order.h>

struct record {
	u32 key, serial, pad[7];
};

struct triple {
	u32 key, pad[2];
};

KA_DEFINE_VIEW(keys, u32);
KA_DEFINE_VIEW(triples, struct triple);
KA_DEFINE_VIEW(records, struct record);
KA_DEFINE_ARRAY_IN(key_array, u32, KA_HEAP(test_heap));
KA_DEFINE_STATIC_ARRAY(trio, keys, 3);

static bool key_less(const u32 *a, const u32 *b, void *comparisons)
{
	if (comparisons)
		++*(size_t *)comparisons;
	return *a < *b;
}

static bool record_less(const struct record *a, const struct record *b, void *ctx)
{
	return a->key < b->key;
}

static bool triple_less(const struct triple *a, const struct triple *b, void *ctx)
{
	return a->key < b->key;
}

/* Small, middling and large elements are each sorted in their own way. */
KA_DEFINE_ORDER(by_first, triples, triple_less);
KA_DEFINE_ORDER(rising, keys, key_less);
KA_DEFINE_ORDER(by_key, records, record_less);

static void views_cover_what_they_should(struct kunit *test)
{
	ka_scoped(key_array) v = {};
	u32 numbers[] = { 1, 2, 3, 4, 5 }, sum = 0;
	struct keys all = ka_view_of_c_array(keys, numbers), part = keys_slice(all, 1, 3);
	struct trio three = { { 7, 8, 9 } };
	const u32 *elem = numbers;

	keys_reverse(part);
	ka_view_for_each(keys_as_const(all), it)
		sum = sum * 10 + *it;
	KUNIT_EXPECT_EQ(test, sum, 14325);
	KUNIT_EXPECT_NULL(test, keys_get(part, 3));
	KUNIT_EXPECT_EQ(test, keys_slice(all, 5, 0).len, 0);
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "keys_at", elem = keys_at(part, 3));
	KUNIT_EXPECT_NULL(test, elem);
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "keys_slice", part = keys_slice(all, 2, SIZE_MAX));
	KUNIT_EXPECT_TRUE(test, !part.data && !part.len);

	KUNIT_EXPECT_EQ(test, ka_view_of(keys, key_array, &v).len, 0);
	KUNIT_ASSERT_EQ(test, key_array_append(&v, numbers, 5, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, *keys_const_at(ka_view_of(keys_const, key_array, &v), 4), 5);

	keys_reverse(trio_view(&three));
	KUNIT_EXPECT_TRUE(test, *trio_at(&three, 0) == 9 && !trio_get(&three, 3));
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "trio_at", trio_at(&three, 3));
}

#define PATTERNS	7
#define LONGEST		(STEPS * 2)

static u32 pattern(int which, size_t i, size_t n, u64 *seed)
{
	const u32 values[PATTERNS] = {
		random_below(seed, n), random_below(seed, 4), 0, i, n - i - 1,
		min(i, n - i - 1), random_below(seed, 16) ? i : random_below(seed, n),
	};

	return values[which] % n;
}

/* Every result is compared with a counting sort. */
static void sorts_sort(struct kunit *test)
{
	struct record *stable = aligned_scrap(test, LONGEST * sizeof(*stable));
	struct record *quick = aligned_scrap(test, LONGEST * sizeof(*quick));
	struct triple *middling = aligned_scrap(test, LONGEST * sizeof(*middling));
	u32 *words = aligned_scrap(test, LONGEST * sizeof(*words));
	u32 *count = aligned_scrap(test, LONGEST * sizeof(*count));
	u64 seed = 1;

	for (size_t round = 0, n = 0; n <= LONGEST; round++) {
		size_t serials = 0;

		for (size_t i = 0; i < n; i++) {
			words[i] = pattern(round % PATTERNS, i, n, &seed);
			stable[i] = (struct record){ words[i], i };
			quick[i] = stable[i];
			middling[i].key = words[i];
			count[words[i]]++;
		}
		rising_sort(keys_of(words, n), NULL);
		by_first_sort(triples_of(middling, n), NULL);
		by_key_sort(records_of(quick, n), NULL);
		KUNIT_ASSERT_EQ(test, by_key_stable_sort(records_of(stable, n), NULL, GFP_KERNEL),
				0);
		for (u32 i = 0, key = 0; i < n; i++, count[key]--) {
			while (!count[key])
				key++;
			serials += quick[i].serial - (size_t)i;
			KUNIT_ASSERT_TRUE(test, words[i] == key && quick[i].key == key &&
					  stable[i].key == key && middling[i].key == key);
			KUNIT_ASSERT_TRUE(test, !i || stable[i - 1].key != key ||
					  stable[i - 1].serial < stable[i].serial);
		}
		KUNIT_ASSERT_EQ(test, serials, 0);
		if (round % PATTERNS == PATTERNS - 1)
			n += n < 36 ? 1 : n - 3;
	}
}

/* Settles each element's value as late as it can, so that every pivot turns out to be small. */
struct adversary {
	u32 *value, next, candidate;
	size_t comparisons;
};

static bool adversary_less(const u32 *a, const u32 *b, void *ctx)
{
	struct adversary *adv = ctx;

	adv->comparisons++;
	if (adv->value[*a] == ~0U && adv->value[*b] == ~0U)
		adv->value[*a == adv->candidate ? *a : *b] = adv->next++;
	if (adv->value[*a] == ~0U)
		adv->candidate = *a;
	else if (adv->value[*b] == ~0U)
		adv->candidate = *b;
	return adv->value[*a] < adv->value[*b];
}

static bool coin_toss(const u32 *a, const u32 *b, void *seed)
{
	return random_below(seed, 2);
}

KA_DEFINE_ORDER(hostile, keys, adversary_less);
KA_DEFINE_ORDER(fickle, keys, coin_toss);

static void no_input_makes_the_sort_quadratic(struct kunit *test)
{
	const size_t n = 8192, log = 13;
	struct adversary adv = { aligned_scrap(test, n * sizeof(u32)), .next = 2 };
	u32 *ids = aligned_scrap(test, n * sizeof(*ids));

	for (size_t i = 0; i < n; i++) {
		ids[i] = i;
		adv.value[i] = i < 2 ? 1 - i : ~0U;
	}
	hostile_sort(keys_of(ids, n), &adv);
	KUNIT_EXPECT_GT(test, adv.comparisons, 2 * n * log);
	KUNIT_EXPECT_LT(test, adv.comparisons, 5 * n * log);
	for (size_t i = 1; i < n; i++)
		KUNIT_ASSERT_LE(test, adv.value[ids[i - 1]], adv.value[ids[i]]);
}

static void a_faulty_comparison_loses_no_element(struct kunit *test)
{
	u32 *ids = must_alloc(test, 1000 * sizeof(*ids));
	u64 seed = 1;

	for (u32 i = 0; i < 1000; i++)
		ids[i] = i;
	fickle_sort(keys_of(ids, 1000), &seed);
	KUNIT_EXPECT_EQ(test, fickle_stable_sort(keys_of(ids, 1000), &seed, GFP_KERNEL), 0);
	rising_sort(keys_of(ids, 1000), NULL);
	for (u32 i = 0; i < 1000; i++)
		KUNIT_ASSERT_EQ(test, ids[i], i);
	ka_free(test_heap, ids);
}

static void a_stable_sort_that_fails_moves_nothing(struct kunit *test)
{
	u32 numbers[40];

	for (u32 i = 0; i < 40; i++)
		numbers[i] = 40 - i;
	ka_heap_fail_nth(ka_default_heap, 1);
	KUNIT_EXPECT_EQ(test, rising_stable_sort(keys_of(numbers, 40), NULL, GFP_KERNEL), -ENOMEM);
	ka_heap_fail_nth(ka_default_heap, 0);
	for (u32 i = 0; i < 40; i++)
		KUNIT_EXPECT_EQ(test, numbers[i], 40 - i);
}

static void searches_and_dedupe_agree_with_counting(struct kunit *test)
{
	u32 numbers[40];
	u64 seed = 2;

	for (size_t n = 0; n <= ARRAY_SIZE(numbers); n++) {
		const struct keys_const view = keys_const_of(numbers, n);
		size_t distinct = 0, sum = 0;

		for (size_t i = 0; i < n; i++) {
			numbers[i] = (i ? numbers[i - 1] : 1) + random_below(&seed, 3);
			sum += numbers[i];
		}
		KUNIT_ASSERT_TRUE(test, rising_is_sorted(view, NULL));
		for (size_t key = 0, below = 0, past = 0; key < 85; key++, below = past) {
			while (past < n && numbers[past] == key)
				past++;
			distinct += below != past;
			KUNIT_ASSERT_TRUE(test, rising_lower_bound(view, key, NULL) == below &&
					  rising_upper_bound(view, key, NULL) == past &&
					  rising_search(view, key, NULL) ==
					  (below == past ? NULL : numbers + below));
		}
		KUNIT_ASSERT_EQ(test, rising_dedupe(keys_of(numbers, n), NULL), distinct);
		for (size_t i = 0; i < n; sum -= numbers[i++])
			KUNIT_ASSERT_TRUE(test, !i || i >= distinct || numbers[i - 1] < numbers[i]);
		KUNIT_ASSERT_EQ(test, sum, 0);
	}
}

static void a_heap_gives_the_least_first(struct kunit *test)
{
	u32 numbers[100];

	for (u32 i = 0; i < 100; i++)
		numbers[i] = i * 37 % 100;
	rising_heapify(keys_of(numbers, 50), NULL);
	for (size_t n = 51; n <= 100; n++)
		rising_heap_push(keys_of(numbers, n), NULL);
	for (size_t n = 100; n; n--) {
		rising_heap_pop(keys_of(numbers, n), NULL);
		KUNIT_ASSERT_EQ(test, numbers[n - 1], 100 - n);
	}
}

static void blocks_of_any_size_are_swapped(struct kunit *test)
{
	u8 a[48], b[48];

	for (size_t n = 0; n < 47; n++) {
		memset(a, 1, sizeof(a));
		memset(b, 2, sizeof(b));
		ka_swap_bytes(a + 1, b, n);
		ka_swap_bytes(b, b, n);
		KUNIT_ASSERT_TRUE(test, a[0] == 1 && all_bytes(a + 1, 2, n) && a[n + 1] == 1 &&
				  all_bytes(b, 1, n) && b[n] == 2);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(views_cover_what_they_should),
	KUNIT_CASE(sorts_sort),
	KUNIT_CASE(no_input_makes_the_sort_quadratic),
	KUNIT_CASE(a_faulty_comparison_loses_no_element),
	KUNIT_CASE(a_stable_sort_that_fails_moves_nothing),
	KUNIT_CASE(searches_and_dedupe_agree_with_counting),
	KUNIT_CASE(a_heap_gives_the_least_first),
	KUNIT_CASE(blocks_of_any_size_are_swapped),
	{}
};

HEAP_SUITE(order, binned, cases);
