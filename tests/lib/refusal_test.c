// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The containers' rarer refusals and failures, each of which must leave the contents alone. */
#include "../support/owner.h"

#include <karena/chunked_array.h>
#include <karena/map.h>
#include <karena/sorted_map.h>

/* What the next destroy hook does. */
static void (*in_hook)(struct kunit *test, void *container);
static struct kunit *hook_test;
static void *hook_container;

static void run_hook(char *elem)
{
	if (in_hook)
		ka_keep(in_hook)(hook_test, hook_container);
}

static void set_hook(struct kunit *test, void *container, typeof(in_hook) fn)
{
	in_hook = fn;
	hook_test = test;
	hook_container = container;
}

static int copy_char(char *to, const char *from, gfp_t gfp)
{
	*to = *from;
	return 0;
}

#define HOOKED_VALUES	.destroy_value = run_hook, .copy_value = copy_char

KA_DEFINE_ARRAY_IN(text, char, KA_HEAP(test_heap), .destroy = run_hook, .copy = copy_char);
KA_DEFINE_MAP_IN(marks, char, char, KA_HEAP(test_heap), HOOKED_VALUES);
KA_DEFINE_SORTED_MAP_IN(ranks, char, char, KA_HEAP(test_heap), HOOKED_VALUES);
KA_DEFINE_SORTED_MAP_IN(sorted, int, int, KA_HEAP(test_heap));
KA_DEFINE_MAP_IN(ages, int, char, KA_HEAP(test_heap), HOOKED_VALUES);
KA_DEFINE_ARRAY_IN(ints, int, KA_HEAP(test_heap));
KA_DEFINE_ARRAY_IN(scratch, int, KA_ARENA);
KA_DEFINE_CHUNKED_ARRAY_IN(samples, int, KA_HEAP(test_heap));

#define EXPECT_BUSY(test, call, result) do {					\
	long __got = 0;								\
										\
	EXPECT_MISUSE(test, KA_MISUSE_CALLBACK, "destroy hook", __got = call);	\
	KUNIT_EXPECT_EQ(test, __got, (long)(result));				\
} while (0)

static void grow_array(struct kunit *test, void *v)
{
	ka_scoped(text) donor = {};
	ka_scoped(marks) m = {};

	KUNIT_EXPECT_EQ(test, marks_put(&m, 'k', 'v', GFP_KERNEL), 0);
	EXPECT_BUSY(test, text_append(v, "xy", 2, GFP_KERNEL), -EBUSY);
	EXPECT_BUSY(test, ka_array_printf(text, (struct text *)v, GFP_KERNEL, "%d", 1), -EBUSY);
	EXPECT_BUSY(test, ka_map_keys(marks, &m, text, (struct text *)v, GFP_KERNEL), -EBUSY);
	EXPECT_BUSY(test, text_adopt(v, &donor, 1000), SIZE_MAX);
}

static bool char_less(const char *a, const char *b, void *unused)
{
	return *a < *b;
}

static void reorder_map(struct kunit *test, void *m)
{
	ka_scoped(marks) other = {};

	KUNIT_EXPECT_EQ(test, marks_put(&other, 'z', 0, GFP_KERNEL), 0);
	EXPECT_BUSY(test, marks_union(m, &other, GFP_KERNEL), -EBUSY);
	EXPECT_MISUSE(test, KA_MISUSE_CALLBACK, "destroy hook",
		      marks_sort_by_key(m, char_less, NULL));
}

static void build_sorted_map(struct kunit *test, void *m)
{
	EXPECT_BUSY(test, ranks_build(m, &(struct ranks_entry){ 'z' }, 1, GFP_KERNEL), -EBUSY);
}

static void a_destroy_hook_may_not_add_in_bulk(struct kunit *test)
{
	ka_scoped(ranks) ranked = {};
	ka_scoped(marks) m = {};
	ka_scoped(text) v = {};

	for (char c = 'c'; c >= 'a'; c--)
		KUNIT_ASSERT_EQ(test, text_push(&v, c, GFP_KERNEL) +
				marks_put(&m, c, c, GFP_KERNEL) +
				ranks_put(&ranked, c, c, GFP_KERNEL), 0);
	set_hook(test, &v, grow_array);
	text_remove_range(&v, 2, 1);
	KUNIT_EXPECT_TRUE(test, !in_hook && text_len(&v) == 2 && !memcmp(text_data(&v), "cb", 2));
	set_hook(test, &m, reorder_map);
	marks_remove(&m, 'a');
	KUNIT_EXPECT_TRUE(test, !in_hook && marks_len(&m) == 2 && marks_find(&m, 'c') == 0);
	set_hook(test, &ranked, build_sorted_map);
	ranks_remove(&ranked, 'a');
	KUNIT_EXPECT_TRUE(test, !in_hook && ranks_len(&ranked) == 2);
}

static void own_elements_past_the_length_are_refused(struct kunit *test)
{
	ka_scoped(ints) v = {};
	int err = 0;

	KUNIT_ASSERT_EQ(test, ints_append(&v, (int[]){ 1, 2, 3 }, 3, GFP_KERNEL), 0);
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "ints",
		      err = ints_append(&v, ints_data(&v) + 1, 3, GFP_KERNEL));
	KUNIT_EXPECT_TRUE(test, err == -ERANGE && ints_len(&v) == 3);
}

static void a_failed_build_frees_its_scratch(struct kunit *test)
{
	ka_scoped(sorted) m = {};
	struct sorted_entry *entries = aligned_scrap(test, 500 * sizeof(*entries));

	for (int i = 0; i < 500; i++)
		entries[i].key = -i;
	for (unsigned long n = 1; n <= 2; n++) {
		ka_heap_fail_from(test_heap, n);
		KUNIT_EXPECT_EQ(test, sorted_build(&m, entries, 500, GFP_KERNEL), -ENOMEM);
		KUNIT_EXPECT_TRUE(test, !sorted_len(&m) && !stats_of(test_heap).live_objects);
	}
}

static bool change_key(const struct ages_entry *entry, void *unused)
{
	((struct ages_entry *)entry)->key += 5000;
	return true;
}

static void remove_if_reports_a_changed_key(struct kunit *test)
{
	ka_scoped(ages) m = {};
	struct ka_trap trap;

	for (int i = 0; i < 300; i++)
		KUNIT_ASSERT_EQ(test, ages_put(&m, i, 0, GFP_KERNEL), 0);
	ka_trap_begin(&trap);
	ages_remove_if(&m, change_key, NULL);
	KUNIT_EXPECT_EQ(test, (int)ka_trap_end(&trap), KA_MISUSE_KEY);
	KUNIT_EXPECT_EQ(test, ages_len(&m), trap.count);
}

static void an_intersection_reports_a_changed_key(struct kunit *test)
{
	ka_scoped(ages) none = {};
	ka_scoped(ages) m = {};
	struct ka_trap trap;

	for (int i = 0; i < 300; i++)
		KUNIT_ASSERT_EQ(test, ages_put(&m, i, 0, GFP_KERNEL), 0);
	for (int i = 0; i < 300; i++)
		change_key(ages_at(&m, i), NULL);
	ka_trap_begin(&trap);
	ages_intersect(&m, &none);
	KUNIT_EXPECT_EQ(test, (int)ka_trap_end(&trap), KA_MISUSE_KEY);
	KUNIT_EXPECT_EQ(test, ages_len(&m), trap.count);
}

static void weak_hash(struct ka_hasher *h, const int *key)
{
	ka_hash_u64(h, h->strong ? *key : 0);
}

static int copy_int(int *to, const int *from, gfp_t gfp)
{
	*to = *from;
	return 0;
}

KA_DEFINE_MAP_IN(weak, int, int, KA_HEAP(test_heap), .hash = weak_hash);
KA_DEFINE_MAP_IN(weak_copied, int, int, KA_HEAP(test_heap), .hash = weak_hash,
		 .copy_value = copy_int);

#define UNITE_COLLIDING(test, name) do {						\
	ka_scoped(name) from = {};							\
	ka_scoped(name) to = {};							\
											\
	for (int i = 0; i < 2000; i++)							\
		KUNIT_ASSERT_EQ(test, name##_put(i ? &from : &to, i, i, GFP_KERNEL), 0);	\
	KUNIT_EXPECT_EQ(test, name##_union(&to, &from, GFP_KERNEL), 0);			\
	KUNIT_EXPECT_TRUE(test, name##_uses_siphash(&to) && name##_len(&to) == 2000);	\
	for (int i = 0; i < 2000; i++)							\
		KUNIT_ASSERT_EQ(test, name##_get_or(&to, i, -1), i);			\
} while (0)

static void a_union_of_colliding_keys_changes_the_hash(struct kunit *test)
{
	UNITE_COLLIDING(test, weak);
	UNITE_COLLIDING(test, weak_copied);
}

static void only_the_same_arenas_buffer_is_adopted(struct kunit *test)
{
	struct ka_arena *arenas = aligned_scrap(test, 2 * sizeof(*arenas));
	struct scratch v, near, far, none = {};
	size_t want = 0;

	ka_arena_init(&arenas[0], test_heap);
	ka_arena_init(&arenas[1], test_heap);
	scratch_init(&v, &arenas[0]);
	scratch_init(&near, &arenas[0]);
	scratch_init(&far, &arenas[1]);
	KUNIT_EXPECT_EQ(test, scratch_reserve(&near, 9, GFP_KERNEL) +
			scratch_reserve(&far, 9, GFP_KERNEL), 0);
	EXPECT_MISUSE(test, KA_MISUSE_STORAGE, "adopt", want = scratch_adopt(&v, &far, 1));
	KUNIT_EXPECT_EQ(test, want, SIZE_MAX);
	KUNIT_EXPECT_EQ(test, scratch_adopt(&v, &near, 1), 0);

	scratch_swap(&v, &none);
	KUNIT_EXPECT_GE(test, scratch_capacity(&none), 9);
	KUNIT_EXPECT_EQ(test, scratch_push(&v, 1, GFP_KERNEL), 0);
	ka_arena_release(&arenas[0]);
	ka_arena_release(&arenas[1]);
}

KA_DEFINE_ARRAY_IN(few, int, KA_INLINE_THEN(4, KA_HEAP(test_heap)));

static void a_failed_detach_keeps_the_elements(struct kunit *test)
{
	ka_scoped(few) v = {};
	size_t len;

	KUNIT_ASSERT_EQ(test, few_push(&v, 7, GFP_KERNEL), 0);
	ka_heap_fail_nth(test_heap, 1);
	KUNIT_EXPECT_NULL(test, few_detach(&v, &len, GFP_KERNEL));
	KUNIT_EXPECT_TRUE(test, few_len(&v) == 1 && *few_at(&v, 0) == 7);
}

static void a_chunked_array_without_hooks_is_cloned(struct kunit *test)
{
	ka_scoped(samples) from = {};
	ka_scoped(samples) to = {};

	for (int i = 0; i < 20000; i++)
		KUNIT_ASSERT_EQ(test, samples_push(&from, i, GFP_KERNEL), 0);
	KUNIT_ASSERT_EQ(test, samples_clone(&to, &from, GFP_KERNEL), 0);
	KUNIT_ASSERT_EQ(test, samples_len(&to), 20000);
	for (int i = 0; i < 20000; i++)
		KUNIT_ASSERT_EQ(test, *samples_at(&to, i), i);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_destroy_hook_may_not_add_in_bulk),
	KUNIT_CASE(own_elements_past_the_length_are_refused),
	KUNIT_CASE(a_failed_build_frees_its_scratch),
	KUNIT_CASE(remove_if_reports_a_changed_key),
	KUNIT_CASE(an_intersection_reports_a_changed_key),
	KUNIT_CASE(a_union_of_colliding_keys_changes_the_hash),
	KUNIT_CASE(only_the_same_arenas_buffer_is_adopted),
	KUNIT_CASE(a_failed_detach_keeps_the_elements),
	KUNIT_CASE(a_chunked_array_without_hooks_is_cloned),
	{}
};

HEAP_SUITE(refusal, binned, cases);
