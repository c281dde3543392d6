// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Containers that are used from their own hooks, callbacks and loops. */
#include "../support/owner.h"

#include <karena/bit_array.h>
#include <karena/chunked_array.h>
#include <karena/map.h>
#include <karena/sorted_map.h>

#define VALUE_HOOKS	.destroy_value = owner_destroy, .copy_value = owner_copy
#define FEW		KA_INLINE_THEN(4, KA_HEAP(test_heap))

KA_DEFINE_ARRAY_IN(row, struct owner, FEW, OWNER_HOOKS);
KA_DEFINE_SPARSE_ARRAY_IN(slots, struct owner, KA_HEAP(test_heap), OWNER_HOOKS);
KA_DEFINE_CHUNKED_ARRAY_IN(chunks, struct owner, KA_HEAP(test_heap), OWNER_HOOKS);
KA_DEFINE_MAP_IN(table, u32, struct owner, KA_HEAP(test_heap), VALUE_HOOKS);
KA_DEFINE_SORTED_MAP_IN(ranks, u32, struct owner, KA_HEAP(test_heap), VALUE_HOOKS);

KA_DEFINE_ARRAY_IN(ints, int, KA_HEAP(test_heap));
KA_DEFINE_SPARSE_ARRAY_IN(handles, int, KA_HEAP(test_heap));
KA_DEFINE_CHUNKED_ARRAY_IN(samples, int, KA_HEAP(test_heap));
KA_DEFINE_BIT_ARRAY_IN(bits, KA_HEAP(test_heap));
KA_DEFINE_MAP_IN(ages, int, int, KA_HEAP(test_heap));
KA_DEFINE_SORTED_MAP_IN(sorted, int, int, KA_HEAP(test_heap));

#define N	200

/* One of each kind of container with hooks, of which a test uses one at a time. */
struct all {
	struct row row;
	struct slots slots;
	struct chunks chunks;
	struct table table;
	struct ranks ranks;
	struct kunit *test;
	enum { ROW, SLOTS, CHUNKS, TABLE, RANKS, KINDS } kind;
	unsigned int calls, depth;
};

#define ON_KIND(all, call, ...) ({						\
	struct all *__all = (all);						\
										\
	__all->kind == ROW ? row_##call(&__all->row, ##__VA_ARGS__) :	\
	__all->kind == SLOTS ? slots_##call(&__all->slots, ##__VA_ARGS__) :	\
	__all->kind == CHUNKS ? chunks_##call(&__all->chunks, ##__VA_ARGS__) :	\
	__all->kind == TABLE ? table_##call(&__all->table, ##__VA_ARGS__) :	\
			       ranks_##call(&__all->ranks, ##__VA_ARGS__);	\
})

static noinline int add(struct all *all, u32 key, struct owner elem)
{
	switch (all->kind) {
	case ROW:
		return row_push(&all->row, elem, GFP_KERNEL);
	case SLOTS:
		return min(slots_add(&all->slots, elem, GFP_KERNEL), 0);
	case CHUNKS:
		return chunks_push(&all->chunks, elem, GFP_KERNEL);
	case TABLE:
		return table_put(&all->table, key, elem, GFP_KERNEL);
	default:
		return ranks_put(&all->ranks, key, elem, GFP_KERNEL);
	}
}

static noinline void remove_one(struct all *all)
{
	switch (all->kind) {
	case ROW:
		row_remove(&all->row, 0);
		break;
	case SLOTS:
		slots_remove(&all->slots, slots_next(&all->slots, 0));
		break;
	case CHUNKS:
		WARN_ON(chunks_resize(&all->chunks, chunks_len(&all->chunks) - 1, GFP_KERNEL));
		break;
	case TABLE:
		table_remove_at(&all->table, table_next(&all->table, 0));
		break;
	default:
		ranks_remove_at(&all->ranks, 0);
	}
}

static struct all *filled(struct kunit *test, int kind, u32 n,
			  void (*hook)(const struct owner *dying, void *arg))
{
	struct all *all = aligned_scrap(test, sizeof(*all));

	all->test = test;
	all->kind = kind;
	for (u32 i = 0; i < n; i++)
		KUNIT_ASSERT_EQ(test, add(all, i, owner_of(i)), 0);
	on_destroy = (struct destroy_watch){ hook, all };
	return all;
}

static void count_and_remove(const struct owner *dying, void *arg)
{
	struct all *all = arg;
	const u32 value = value_of(dying);

	all->calls++;
	if (all->depth++ < 3 && ON_KIND(all, len))
		remove_one(all);
	all->depth--;
	KUNIT_EXPECT_EQ(all->test, value_of(dying), value);
}

static void count_and_clear(const struct owner *dying, void *arg)
{
	struct all *all = arg;
	const u32 value = value_of(dying);

	all->calls++;
	ON_KIND(all, clear);
	KUNIT_EXPECT_EQ(all->test, value_of(dying), value);
}

static void a_destroy_hook_may_remove_and_clear(struct kunit *test)
{
	for (int i = 0; i < KINDS * 12; i++) {
		const int way = i / KINDS;
		const u32 n = way % 2 ? N : 3;
		struct all *all = filled(test, i % KINDS, n,
					 way / 2 % 2 ? count_and_clear : count_and_remove);

		if (way < 4) {
			while (ON_KIND(all, len))
				remove_one(all);
		} else if (way < 8) {
			ON_KIND(all, clear);
		} else {
			ON_KIND(all, release);
		}
		KUNIT_EXPECT_EQ(test, all->calls, n);
		KUNIT_ASSERT_EQ(test, add(all, 1, owner_of(1)) + add(all, 2, owner_of(2)), 0);
		KUNIT_EXPECT_EQ(test, ON_KIND(all, len), 2);
		ON_KIND(all, release);
	}
}

static void try_to_grow(const struct owner *dying, void *arg)
{
	struct all *all = arg;
	int err = 0;

	EXPECT_MISUSE(all->test, KA_MISUSE_CALLBACK, "may only look up and remove",
		      err = add(all, 77, (struct owner){}));
	EXPECT_MISUSE(all->test, KA_MISUSE_CALLBACK, "destroy hook",
		      err += ON_KIND(all, reserve, 10 * N, GFP_KERNEL));
	EXPECT_MISUSE(all->test, KA_MISUSE_CALLBACK, "destroy hook",
		      err += ON_KIND(all, shrink, GFP_KERNEL));
	EXPECT_MISUSE(all->test, KA_MISUSE_CALLBACK, "destroy hook", ON_KIND(all, release));
	KUNIT_EXPECT_EQ(all->test, err, 3 * -EBUSY);
}

static void a_destroy_hook_may_not_move_the_elements(struct kunit *test)
{
	for (int kind = 0; kind < KINDS; kind++) {
		struct all *all = filled(test, kind, 6, try_to_grow);

		remove_one(all);
		KUNIT_EXPECT_EQ(test, ON_KIND(all, len), 5);
		ON_KIND(all, release);
	}
}

static struct meddled *meddle_with;
static bool meddle_by_adding;

static int meddling_copy(int *to, const int *from, gfp_t gfp);

KA_DEFINE_MAP_IN(meddled, int, int, KA_HEAP(test_heap), .copy_value = meddling_copy);

static int meddling_copy(int *to, const int *from, gfp_t gfp)
{
	*to = meddled_get_or(meddle_with, 1, -1);
	if (*from != 5)
		return 0;
	return meddle_by_adding ? meddled_put(meddle_with, 999, 0, gfp) :
				  !meddled_remove(meddle_with, 1) * -EBUSY;
}

static void a_copy_hook_may_only_look_up(struct kunit *test)
{
	for (int how = 0; how < 4; how++) {
		ka_scoped(meddled) from = {};
		ka_scoped(meddled) to = {};
		int err = 0;

		for (int i = 1; i < 10; i++)
			KUNIT_ASSERT_EQ(test, meddled_put(&from, i, i, GFP_KERNEL), 0);
		KUNIT_ASSERT_EQ(test, meddled_put(&to, 1, 1, GFP_KERNEL), 0);
		meddle_with = how < 2 ? &to : &from;
		meddle_by_adding = how % 2;
		EXPECT_MISUSE(test, how < 2 ? KA_MISUSE_CALLBACK : KA_MISUSE_LOOP, "meddled: ",
			      err = meddled_union(&to, &from, GFP_KERNEL));
		KUNIT_EXPECT_TRUE(test, err == -EBUSY && meddled_len(&to) == 1 &&
				  !meddled_contains(&to, 2));
	}
}

static bool meddling_less(const int *a, const int *b, void *m)
{
	WARN_ON(ages_get(m, 1) || ages_remove(m, 2) || ages_put(m, 500, 0, GFP_KERNEL) != -EBUSY);
	ages_clear(m);
	return *a > *b;
}

static bool is_odd_by_bound(const struct sorted_entry *entry, void *m)
{
	WARN_ON(sorted_lower_bound(m, entry->key));
	return entry->key % 2;
}

static bool follows_a_kept_key(const struct sorted_entry *entry, void *m)
{
	for (int key = 0; key < 40; key++)
		if (key >= entry->key || key % 3 == 0)
			WARN_ON(sorted_get_or(m, key, -1) != key);
	return entry->key % 3;
}

static void a_sorted_maps_test_may_look_up(struct kunit *test)
{
	ka_scoped(sorted) m = {};

	for (int i = 0; i < 40; i++)
		KUNIT_ASSERT_EQ(test, sorted_put(&m, i, i, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, sorted_remove_if(&m, follows_a_kept_key, &m), 26);
}

static bool replace_itself(const int *elem, void *s)
{
	handles_remove(s, handles_index_of(s, elem));
	return handles_add(s, 9, GFP_KERNEL) >= 0;
}

static void an_element_that_was_never_tested_is_not_removed(struct kunit *test)
{
	ka_scoped(handles) s = {};

	KUNIT_ASSERT_EQ(test, handles_add(&s, 1, GFP_KERNEL), 0);
	EXPECT_MISUSE(test, KA_MISUSE_LOOP, "handles: ", handles_remove_if(&s, replace_itself, &s));
	KUNIT_EXPECT_EQ(test, handles_len(&s), 1);
}

static void expect_no_copies_and_clear(const struct owner *dying, void *arg)
{
	struct all *all = arg;

	for (u32 key = 3; key < 20; key++)
		KUNIT_EXPECT_FALSE(all->test, table_contains(&all->table, key));
	KUNIT_EXPECT_LE(all->test, table_len(&all->table), 3);
	table_clear(&all->table);
}

static void a_failed_union_unlinks_its_copies_first(struct kunit *test)
{
	for (unsigned long n = 1; n < 18; n++) {
		struct all *from = filled(test, TABLE, 20, NULL);
		struct all *to = filled(test, TABLE, 3, expect_no_copies_and_clear);

		ka_heap_fail_nth(test_heap, n);
		KUNIT_EXPECT_EQ(test, table_union(&to->table, &from->table, GFP_KERNEL), -ENOMEM);
		on_destroy.fn = NULL;
		KUNIT_EXPECT_EQ(test, table_union(&to->table, &from->table, GFP_KERNEL), 0);
		table_release(&to->table);
		table_release(&from->table);
	}
}

static void a_map_that_is_being_reordered_reports_its_use(struct kunit *test)
{
	ka_scoped(sorted) ranked = {};
	ka_scoped(ages) m = {};
	struct ka_trap trap;

	for (int i = 0; i < 20; i++)
		KUNIT_ASSERT_EQ(test, ages_put(&m, i, i, GFP_KERNEL) +
				sorted_put(&ranked, i, i, GFP_KERNEL), 0);
	ka_trap_begin(&trap);
	ages_sort_by_key(&m, meddling_less, &m);
	KUNIT_EXPECT_EQ(test, (int)ka_trap_end(&trap), KA_MISUSE_CALLBACK);
	ka_trap_begin(&trap);
	sorted_remove_if(&ranked, is_odd_by_bound, &ranked);
	KUNIT_EXPECT_EQ(test, (int)ka_trap_end(&trap), KA_MISUSE_CALLBACK);
	for (int i = 0; i < 20; i++)
		KUNIT_EXPECT_TRUE(test, ages_find(&m, i) == 19 - i &&
				  sorted_contains(&ranked, i) == !(i % 2));
}

static void find_at_new_index(size_t from, size_t to, void *m)
{
	WARN_ON(ages_find(m, from) != (int)to || ages_at(m, to)->key != (int)from);
}

static void remove_when_moved(size_t from, size_t to, void *m)
{
	ages_remove_at(m, to);
}

static void the_callback_of_a_compaction_may_only_look_up(struct kunit *test)
{
	ka_scoped(ages) m = {};
	struct ka_trap trap;

	for (int i = 0; i < N; i++)
		KUNIT_ASSERT_EQ(test, ages_put(&m, i, i, GFP_KERNEL), 0);
	for (int i = 0; i < N; i += 2)
		ages_remove(&m, i);
	ages_compact(&m, find_at_new_index, &m);
	ages_remove(&m, 1);
	ka_trap_begin(&trap);
	ages_compact(&m, remove_when_moved, &m);
	KUNIT_EXPECT_EQ(test, (int)ka_trap_end(&trap), KA_MISUSE_CALLBACK);
	KUNIT_EXPECT_EQ(test, ages_len(&m), N / 2 - 1);
}

/* @loop must end at once after @change, in its third step, and report it. */
#define EXPECT_LOOP_ENDS(test, loop, change) do {					\
	int __visits = 0;								\
											\
	EXPECT_MISUSE(test, KA_MISUSE_LOOP, "does not allow", ({			\
		loop									\
			if (++__visits == 3)						\
				change;							\
	}));										\
	KUNIT_EXPECT_EQ(test, __visits, 3);						\
} while (0)

static noinline void change_array(struct ints *v, int how)
{
	ka_scoped(ints) other = {};

	if (how == 0)
		WARN_ON(ints_remove(v, 0) || ints_push(v, 9, GFP_KERNEL));
	else if (how == 1)
		WARN_ON(ints_insert(v, 1, 9, GFP_KERNEL));
	else if (how == 2)
		WARN_ON(ints_remove(v, 2) || ints_remove(v, 2));
	else if (how == 3)
		WARN_ON(ints_swap_remove(v, 1));
	else if (!ints_clone(&other, v, GFP_KERNEL))
		ints_swap(v, &other);
}

static bool pop_meanwhile(const int *elem, void *v)
{
	int out;

	return ints_pop(v, &out);
}

static void array_loops_report_what_they_do_not_allow(struct kunit *test)
{
	ka_scoped(sorted) m = {};
	ka_scoped(ints) v = {};

	KUNIT_ASSERT_EQ(test, ints_resize(&v, 30, GFP_KERNEL), 0);
	for (int how = 0; how < 5; how++) {
		EXPECT_LOOP_ENDS(test, ka_array_for_each(ints, &v, it), change_array(&v, how));
		EXPECT_LOOP_ENDS(test, ka_array_for_each_safe(ints, &v, it), change_array(&v, how));
		EXPECT_LOOP_ENDS(test, ka_array_for_each_reverse(ints, &v, it),
				 change_array(&v, how));
	}
	EXPECT_LOOP_ENDS(test, ka_array_for_each(ints, &v, it),
			 WARN_ON(ints_push(&v, 1, GFP_KERNEL)));
	EXPECT_MISUSE(test, KA_MISUSE_LOOP, "ints: ", ints_remove_if(&v, pop_meanwhile, &v));

	for (int i = 1; i < 9; i++)
		KUNIT_ASSERT_EQ(test, sorted_put(&m, i, i, GFP_KERNEL), 0);
	EXPECT_LOOP_ENDS(test, ka_sorted_map_for_each_safe(sorted, &m, entry),
			 WARN_ON(sorted_put(&m, 0, 0, GFP_KERNEL)));
}

static void an_array_loop_survives_a_reserve(struct kunit *test)
{
	ka_scoped(ints) v = {};
	int sum = 0;

	KUNIT_ASSERT_EQ(test, ints_append(&v, (int[]){ 1, 2, 3 }, 3, GFP_KERNEL), 0);
	ka_array_for_each(ints, &v, it) {
		sum = 10 * sum + *it;
		KUNIT_ASSERT_EQ(test, ints_reserve(&v, 100 * sum, GFP_KERNEL), 0);
	}
	KUNIT_EXPECT_EQ(test, sum, 123);
}

static bool greater(const int *a, const int *b, void *ctx)
{
	return *a > *b;
}

static void other_loops_report_what_they_do_not_allow(struct kunit *test)
{
	ka_scoped(handles) s = {};
	ka_scoped(samples) c = {};
	ka_scoped(ages) m = {};
	int out;

	for (int i = 0; i < 9; i++)
		KUNIT_ASSERT_EQ(test, handles_add(&s, i, GFP_KERNEL) +
				ages_put(&m, i, i, GFP_KERNEL), i);
	KUNIT_ASSERT_EQ(test, samples_resize(&c, 5000, GFP_KERNEL), 0);
	handles_remove(&s, 0);
	EXPECT_LOOP_ENDS(test, ka_sparse_array_for_each(handles, &s, it),
			 handles_compact(&s, NULL, NULL));
	EXPECT_LOOP_ENDS(test, ka_map_for_each(ages, &m, entry),
			 ages_sort_by_key(&m, greater, NULL));
	EXPECT_LOOP_ENDS(test, ka_chunked_array_for_each(samples, &c, it),
			 WARN_ON(!samples_pop(&c, &out) || samples_push(&c, out, GFP_KERNEL)));
	EXPECT_LOOP_ENDS(test, ka_chunked_array_for_each_chunk(samples, &c, chunk),
			 samples_clear(&c));
}

static void a_bit_that_is_set_ahead_of_a_loop_is_visited(struct kunit *test)
{
	ka_scoped(bits) b = {};
	size_t visits = 0;

	KUNIT_ASSERT_EQ(test, bits_resize(&b, N, GFP_KERNEL) + bits_set(&b, 0), 0);
	ka_bit_array_for_each(bits, &b, bit) {
		KUNIT_ASSERT_EQ(test, bit, visits++);
		if (bit < N - 1)
			bits_set(&b, bit + 1);
	}
	KUNIT_EXPECT_EQ(test, visits, N);
}

/* As a seq_file does, with the last entries past the capacity that a shrink leaves. */
static void a_walk_can_resume_after_a_shrink(struct kunit *test)
{
	ka_scoped(ages) m = {};
	int seen = 0;

	for (int i = 0; i < 1000; i++)
		KUNIT_ASSERT_EQ(test, ages_put(&m, i, i, GFP_KERNEL), 0);
	for (int i = 0; i < 1000; i++)
		if (i % 100 != 99)
			ages_remove(&m, i);
	for (int at = 0; (at = ages_next(&m, at)) >= 0; at++) {
		KUNIT_EXPECT_EQ(test, ages_at(&m, at)->key, 100 * seen++ + 99);
		KUNIT_ASSERT_EQ(test, ages_shrink(&m, GFP_KERNEL), 0);
	}
	KUNIT_EXPECT_EQ(test, seen, 10);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_destroy_hook_may_remove_and_clear),
	KUNIT_CASE(a_destroy_hook_may_not_move_the_elements),
	KUNIT_CASE(a_copy_hook_may_only_look_up),
	KUNIT_CASE(a_map_that_is_being_reordered_reports_its_use),
	KUNIT_CASE(a_sorted_maps_test_may_look_up),
	KUNIT_CASE(an_element_that_was_never_tested_is_not_removed),
	KUNIT_CASE(a_failed_union_unlinks_its_copies_first),
	KUNIT_CASE(the_callback_of_a_compaction_may_only_look_up),
	KUNIT_CASE(array_loops_report_what_they_do_not_allow),
	KUNIT_CASE(an_array_loop_survives_a_reserve),
	KUNIT_CASE(other_loops_report_what_they_do_not_allow),
	KUNIT_CASE(a_bit_that_is_set_ahead_of_a_loop_is_visited),
	KUNIT_CASE(a_walk_can_resume_after_a_shrink),
	{}
};

HEAP_SUITE(callback, binned, cases);
