// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The array's promises, one by one. */
#include "../support/owner.h"

#include <karena/array.h>

struct triple {
	u32 a, b, c;
};

KA_DEFINE_ARRAY(plain, int);
KA_DEFINE_ARRAY_IN(ints, int, KA_HEAP(test_heap));
KA_DEFINE_ARRAY_IN(few, int, KA_INLINE_THEN(4, KA_HEAP(test_heap)));
KA_DEFINE_FIXED_ARRAY(slots, int, 3);
KA_DEFINE_ARRAY_IN(homed, int, KA_OWN_HEAP);
KA_DEFINE_ARRAY_IN(triples, struct triple, KA_HEAP(test_heap));
KA_DEFINE_ARRAY_IN(text, char, KA_HEAP(test_heap));
KA_DEFINE_FIXED_ARRAY(label, char, 8);
KA_DEFINE_ARRAY_IN(rows, struct ints, KA_HEAP(test_heap),
		   .destroy = ints_release, .copy = ints_clone, .equal = ints_equal);
KA_DEFINE_ARRAY_IN(names, const char *, KA_HEAP(test_heap), KA_ADDRESS_KEYS);

#define EXPECT_INTS(test, name, v, ...) do {						\
	const int want[] = { __VA_ARGS__ };						\
											\
	KUNIT_EXPECT_TRUE(test, name##_len(v) == ARRAY_SIZE(want) &&			\
			  !memcmp(name##_data(v), want, sizeof(want)));			\
} while (0)

static void count_up(struct kunit *test, struct ints *v, int n)
{
	for (int i = 0; i < n; i++)
		KUNIT_ASSERT_EQ(test, ints_push(v, i, GFP_KERNEL), 0);
}

static void all_zeroes_is_empty_and_small(struct kunit *test)
{
	struct plain v = {};
	int out;

	KUNIT_EXPECT_EQ(test, sizeof(v), sizeof(void *) + 16);
	KUNIT_EXPECT_EQ(test, sizeof(struct ints), sizeof(v));
	KUNIT_EXPECT_EQ(test, plain_capacity(&v) + plain_allocated_size(&v), 0);
	KUNIT_EXPECT_FALSE(test, plain_pop(&v, &out) || plain_last(&v));
	KUNIT_EXPECT_EQ(test, plain_append(&v, NULL, 0, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, plain_shrink(&v, GFP_KERNEL), 0);
	ka_array_for_each(plain, &v, it)
		KUNIT_FAIL(test, "an element");
	KUNIT_EXPECT_EQ(test, plain_push(&v, 7, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, *plain_last(&v), 7);
	plain_release(&v);
}

static void growth_follows_the_rule(struct kunit *test)
{
	ka_scoped(triples) v = {};
	size_t growths = 0;

	for (size_t n = 1; n <= 10000; n++) {
		const size_t was = triples_capacity(&v), wish = was ? n + 3 * n / 8 + 16 : n;

		KUNIT_ASSERT_EQ(test, triples_push(&v, (struct triple){ .a = n }, GFP_KERNEL), 0);
		if (triples_capacity(&v) == was)
			continue;
		growths++;
		KUNIT_EXPECT_EQ(test, triples_capacity(&v), ka_quantize(test_heap, 12 * wish) / 12);
	}
	KUNIT_EXPECT_LE(test, growths, 18);
}

static void nothing_allocates_within_a_reserve(struct kunit *test)
{
	ka_scoped(ints) v = {};

	KUNIT_ASSERT_EQ(test, ints_reserve(&v, 10000, GFP_KERNEL), 0);
	ka_heap_fail_from(test_heap, 1);
	for (int round = 0; round < 2; round++) {
		count_up(test, &v, 10000);
		ints_clear(&v);
	}
	KUNIT_EXPECT_EQ(test, stats_of(test_heap).failures, 0);
}

static void its_own_elements_can_be_added_when_full(struct kunit *test)
{
	for (size_t n = 1; n <= 4; n++) {
		for (size_t i = 0; i < (5 - n) * 5; i++) {
			ka_scoped(ints) v = {};
			const size_t from = i / 5, at = i % 5;

			count_up(test, &v, 4);
			KUNIT_ASSERT_EQ(test, ints_shrink(&v, GFP_KERNEL) + ints_slack(&v), 0);
			KUNIT_ASSERT_EQ(test, ints_insert_range(&v, at, ints_at(&v, from), n,
								GFP_KERNEL), 0);
			for (size_t j = 0; j < 4 + n; j++)
				KUNIT_EXPECT_EQ(test, *ints_at(&v, j),
						j < at ? j : j < at + n ? from + j - at : j - n);
		}
	}
}

static void an_inline_array_can_spill_with_its_own_elements(struct kunit *test)
{
	ka_array_on_stack(few, v);

	KUNIT_ASSERT_EQ(test, few_append(&v, (int[]){ 1, 2, 3, 4 }, 4, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test_heap).peak_bytes, 0);
	KUNIT_ASSERT_EQ(test, few_append(&v, few_data(&v), 4, GFP_KERNEL), 0);
	KUNIT_ASSERT_EQ(test, few_push(&v, *few_at(&v, 2), GFP_KERNEL), 0);
	EXPECT_INTS(test, few, &v, 1, 2, 3, 4, 1, 2, 3, 4, 3);

	KUNIT_ASSERT_EQ(test, few_reserve(&v, few_capacity(&v), GFP_KERNEL), 0);
	few_clear(&v);
	KUNIT_ASSERT_EQ(test, few_shrink(&v, GFP_KERNEL), 0);
	KUNIT_ASSERT_EQ(test, few_push(&v, 9, GFP_KERNEL), 0);
	EXPECT_INTS(test, few, &v, 9);
	KUNIT_EXPECT_EQ(test, stats_of(test_heap).live_objects, 0);
}

static void sizes_past_the_limit_are_refused(struct kunit *test)
{
	ka_scoped(ints) v = {};
	static const size_t huge[] = { KA_MAX_LEN + 1, SIZE_MAX / 4 + 2, SIZE_MAX };
	struct slots s = {};

	count_up(test, &v, 2);
	for (size_t i = 0; i < ARRAY_SIZE(huge); i++) {
		KUNIT_EXPECT_EQ(test, ints_reserve(&v, huge[i], GFP_KERNEL), -EOVERFLOW);
		KUNIT_EXPECT_EQ(test, ints_resize(&v, huge[i], GFP_KERNEL), -EOVERFLOW);
		KUNIT_EXPECT_EQ(test, ints_append(&v, ints_data(&v), huge[i], GFP_KERNEL),
				-EOVERFLOW);
		KUNIT_EXPECT_EQ(test, slots_resize(&s, huge[i], GFP_KERNEL), -ENOSPC);
	}
	EXPECT_INTS(test, ints, &v, 0, 1);
	KUNIT_EXPECT_EQ(test, stats_of(test_heap).failures, 0);
}

static void an_index_out_of_range_is_reported(struct kunit *test)
{
	ka_scoped(ints) v = {};
	int err = 0, *elem = &err;

	count_up(test, &v, 3);
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "ints_at: index 3 is out of range for length 3",
		      elem = ints_at(&v, 3));
	KUNIT_EXPECT_NULL(test, elem);
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "index -1", err += ints_remove(&v, -1));
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "swap_remove", err += ints_swap_remove(&v, 3));
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "from index 2", err += ints_remove_range(&v, 2, -1));
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "index 4", err += ints_insert(&v, 4, 0, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, err, 4 * -ERANGE);
	EXPECT_INTS(test, ints, &v, 0, 1, 2);
}

static void loops_that_remove_visit_each_element_once(struct kunit *test)
{
	for (int how = 0; how < 4; how++) {
		ka_scoped(ints) v = {};
		int (*remove)(struct ints *v, size_t at) = how % 2 ? ints_swap_remove : ints_remove;
		u32 seen = 0, visits = 0;

		count_up(test, &v, 20);
		if (how < 2) {
			ka_array_for_each_safe(ints, &v, it) {
				seen |= 1 << *it;
				if (visits++, *it % 3)
					remove(&v, ka_array_index(ints, &v, it));
			}
		} else {
			ka_array_for_each_reverse(ints, &v, it) {
				seen |= 1 << *it;
				if (visits++, *it % 3)
					remove(&v, ka_array_index(ints, &v, it));
			}
		}
		KUNIT_EXPECT_TRUE(test, seen == 0xfffff && visits == 20 && ints_len(&v) == 7);
	}
}

static void a_loop_evaluates_its_array_once_and_can_break(struct kunit *test)
{
	ka_scoped(ints) v = {};
	struct ints *p = &v;
	int sum = 0;

	count_up(test, &v, 5);
	ka_array_for_each(ints, p++, it) {
		if (*it == 3)
			break;
		ka_array_for_each(ints, &v, other)
			sum += *it * *other;
	}
	KUNIT_EXPECT_EQ(test, sum, 30);
	KUNIT_EXPECT_PTR_EQ(test, p, &v + 1);
}

static void storage_is_adopted_without_allocating(struct kunit *test)
{
	ka_scoped(few) spare = {};
	ka_scoped(few) v = {};
	size_t want;

	for (int i = 0; i < 100; i++) {
		for (;;) {
			ka_heap_fail_from(test_heap, 1);
			want = few_adopt(&v, &spare, 1);
			if (!want)
				break;
			ka_heap_fail_from(test_heap, ULONG_MAX);
			KUNIT_ASSERT_EQ(test, few_reserve(&spare, want, GFP_KERNEL), 0);
		}
		KUNIT_ASSERT_EQ(test, few_push(&v, i, GFP_NOWAIT), 0);
	}
	ka_array_for_each(few, &v, it)
		KUNIT_EXPECT_EQ(test, *it, ka_array_index(few, &v, it));
}

static void another_heaps_storage_is_not_adopted(struct kunit *test)
{
	ka_scoped(homed) spare = {};
	ka_scoped(homed) v = {};
	size_t want = 0;

	homed_init(&spare, test_heap);
	KUNIT_ASSERT_EQ(test, homed_reserve(&spare, 10, GFP_KERNEL), 0);
	EXPECT_MISUSE(test, KA_MISUSE_STORAGE, "same heap", want = homed_adopt(&v, &spare, 1));
	KUNIT_EXPECT_EQ(test, homed_reserve(&spare, want, GFP_KERNEL), -EOVERFLOW);
}

static void a_detached_buffer_belongs_to_the_caller(struct kunit *test)
{
	struct slots s = {};
	struct few v = {};
	size_t len = 9;
	int *buffer;

	KUNIT_EXPECT_NULL(test, slots_detach(&s, &len, GFP_KERNEL));
	for (size_t n = 0; n < 7; n++) {
		KUNIT_ASSERT_EQ(test, few_append(&v, (int[]){ 5, 5, 5, 5, 5, 5 }, n, GFP_KERNEL),
				0);
		buffer = few_detach(&v, &len, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, buffer);
		KUNIT_EXPECT_TRUE(test, len == n && !few_len(&v) && (!n || buffer[n - 1] == 5));
		ka_free(test_heap, buffer);
	}
}

static void printf_appends_even_from_itself(struct kunit *test)
{
	ka_scoped(text) t = {};
	struct label l = {};

	KUNIT_ASSERT_EQ(test, ka_array_printf(text, &t, GFP_KERNEL, "%s", ""), 0);
	KUNIT_ASSERT_EQ(test, ka_array_printf(text, &t, GFP_KERNEL, "%d,", 123), 0);
	for (int i = 0; i < 8; i++)
		KUNIT_ASSERT_EQ(test, ka_array_printf(text, &t, GFP_KERNEL, "%.*s",
						      (int)text_len(&t), text_data(&t)), 0);
	ka_heap_fail_nth(test_heap, 1);
	KUNIT_EXPECT_EQ(test, ka_array_printf(text, &t, GFP_KERNEL, "%5000d", 1), -ENOMEM);
	KUNIT_ASSERT_EQ(test, text_len(&t), 1024);
	for (size_t i = 0; i < 1024; i += 4)
		KUNIT_ASSERT_EQ(test, memcmp(text_at(&t, i), "123,", 4), 0);

	KUNIT_EXPECT_EQ(test, ka_array_printf(label, &l, GFP_KERNEL, "%d", 12345), 0);
	KUNIT_EXPECT_EQ(test, ka_array_printf(label, &l, GFP_KERNEL, "%d", 67890), -ENOSPC);
	KUNIT_EXPECT_EQ(test, label_len(&l), 5);
}

static void arrays_hold_arrays_and_pointers(struct kunit *test)
{
	ka_scoped(names) words = {};
	ka_scoped(rows) copy = {};
	ka_scoped(rows) table = {};
	const char *word = "word";

	for (int i = 0; i < 30; i++) {
		struct ints *row = rows_emplace(&table, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, row);
		count_up(test, row, i);
	}
	KUNIT_ASSERT_EQ(test, rows_clone(&copy, &table, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, rows_clone(&copy, &table, GFP_KERNEL), -EBUSY);
	KUNIT_EXPECT_TRUE(test, rows_equal(&copy, &table));
	*ints_at(rows_at(&copy, 7), 3) = -1;
	KUNIT_EXPECT_FALSE(test, rows_equal(&copy, &table));

	KUNIT_ASSERT_EQ(test, names_push(&words, word, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, names_find(&words, word), 0);
}

KA_DEFINE_ARRAY_IN(books, struct rows, KA_HEAP(test_heap),
		   .destroy = rows_release, .copy = rows_clone);

static void a_deep_clone_that_fails_leaves_nothing(struct kunit *test)
{
	ka_scoped(books) shelf = {};
	ka_scoped(books) copy = {};
	unsigned long n = 0;
	size_t before;

	KUNIT_ASSERT_EQ(test, books_resize(&shelf, 2, GFP_KERNEL), 0);
	ka_array_for_each(books, &shelf, book) {
		KUNIT_ASSERT_EQ(test, rows_resize(book, 2, GFP_KERNEL), 0);
		ka_array_for_each(rows, book, row)
			count_up(test, row, 3);
	}
	before = stats_of(test_heap).live_objects;
	do {
		KUNIT_ASSERT_EQ(test, stats_of(test_heap).live_objects, before);
		ka_heap_fail_nth(test_heap, ++n);
	} while (books_clone(&copy, &shelf, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, n, 8);
}

static void forgetting_runs_no_hook(struct kunit *test)
{
	ka_scoped(rows) table = {};
	ka_scoped(ints) row = {};

	count_up(test, &row, 2);
	KUNIT_ASSERT_EQ(test, rows_push(&table, row, GFP_KERNEL), 0);
	rows_forget(&table);
	KUNIT_EXPECT_TRUE(test, !rows_len(&table) && rows_capacity(&table));
	EXPECT_INTS(test, ints, &row, 0, 1);
}

KA_DECLARE_ARRAY_IN(branches, struct node, KA_HEAP(test_heap));

struct node {
	struct branches children;
};

static void node_destroy(struct node *node);

KA_IMPLEMENT_ARRAY_IN(branches, KA_HEAP(test_heap), .destroy = node_destroy);

static void node_destroy(struct node *node)
{
	branches_release(&node->children);
}

static void a_struct_holds_an_array_of_itself(struct kunit *test)
{
	struct node root = {}, *node = &root;

	for (int depth = 0; depth < 5; depth++) {
		KUNIT_ASSERT_EQ(test, branches_resize(&node->children, 3, GFP_KERNEL), 0);
		node = branches_at(&node->children, 1);
	}
	KUNIT_EXPECT_EQ(test, stats_of(test_heap).live_objects, 5);
	node_destroy(&root);
}

static void either_end_can_be_searched_and_a_miss_has_a_fallback(struct kunit *test)
{
	ka_scoped(ints) v = {};

	KUNIT_EXPECT_EQ(test, ints_find_last(&v, 5), -ENOENT);
	KUNIT_ASSERT_EQ(test, ints_append(&v, (int[]){ 4, 5, 6, 5 }, 4, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, ints_find(&v, 5), 1);
	KUNIT_EXPECT_EQ(test, ints_find_last(&v, 5), 3);
	KUNIT_EXPECT_EQ(test, ints_find_last(&v, 4), 0);
	KUNIT_EXPECT_EQ(test, ints_get_or(&v, 3, -1), 5);
	KUNIT_EXPECT_EQ(test, ints_get_or(&v, 4, -1), -1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(either_end_can_be_searched_and_a_miss_has_a_fallback),
	KUNIT_CASE(all_zeroes_is_empty_and_small),
	KUNIT_CASE(growth_follows_the_rule),
	KUNIT_CASE(nothing_allocates_within_a_reserve),
	KUNIT_CASE(its_own_elements_can_be_added_when_full),
	KUNIT_CASE(an_inline_array_can_spill_with_its_own_elements),
	KUNIT_CASE(sizes_past_the_limit_are_refused),
	KUNIT_CASE(an_index_out_of_range_is_reported),
	KUNIT_CASE(loops_that_remove_visit_each_element_once),
	KUNIT_CASE(a_loop_evaluates_its_array_once_and_can_break),
	KUNIT_CASE(storage_is_adopted_without_allocating),
	KUNIT_CASE(another_heaps_storage_is_not_adopted),
	KUNIT_CASE(a_detached_buffer_belongs_to_the_caller),
	KUNIT_CASE(printf_appends_even_from_itself),
	KUNIT_CASE(arrays_hold_arrays_and_pointers),
	KUNIT_CASE(a_deep_clone_that_fails_leaves_nothing),
	KUNIT_CASE(forgetting_runs_no_hook),
	KUNIT_CASE(a_struct_holds_an_array_of_itself),
	{}
};

HEAP_SUITE(array, binned, cases);
HEAP_SUITE(array, system, cases);
