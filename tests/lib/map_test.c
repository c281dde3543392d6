// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The promises of the set, the map and the sorted map, one by one. */
#include "../support/owner.h"

#include <karena/map.h>
#include <karena/set.h>
#include <karena/sorted_map.h>
#include <karena/view.h>

KA_DEFINE_MAP_IN(ages, u64, u32, KA_HEAP(test_heap));
KA_DEFINE_MAP(by_address, const void *, int);
KA_DEFINE_MAP_IN(small, u8, u8, KA_INLINE_THEN(5, KA_HEAP(test_heap)));
KA_DEFINE_SET_IN(ids, u16, KA_HEAP(test_heap));
KA_DEFINE_ARRAY_IN(numbers, u32, KA_HEAP(test_heap));
KA_DEFINE_ARRAY_IN(wide, u64, KA_HEAP(test_heap));
KA_DEFINE_FIXED_ARRAY(two, u16, 2);

static void put_many(struct kunit *test, struct ages *m, u64 from, u64 n, u64 step)
{
	for (u64 i = from; i < from + n; i++)
		KUNIT_ASSERT_EQ(test, ages_put(m, i * step, i, GFP_KERNEL), 0);
}

static void an_empty_map_answers_everything(struct kunit *test)
{
	u32 *found = (u32 *)test;
	struct ages m = {};

	KUNIT_EXPECT_TRUE(test, !ages_get(&m, 0) && !ages_remove(&m, 0));
	KUNIT_EXPECT_EQ(test, ages_get_or(&m, 0, 7), 7);
	KUNIT_EXPECT_EQ(test, ages_find(&m, 0), -ENOENT);
	KUNIT_EXPECT_TRUE(test, !ages_get_many(&m, (u64[]){ 0 }, 1, &found) && !found);
	ages_rehash(&m);
	ages_compact(&m, NULL, NULL);
	ages_clear(&m);
	KUNIT_EXPECT_EQ(test, ages_shrink(&m, GFP_KERNEL) + ages_union(&m, &m, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, ages_reserve(&m, SIZE_MAX / 16 + 2, GFP_KERNEL), -EOVERFLOW);
	EXPECT_MISUSE(test, KA_MISUSE_RANGE, "ages_remove_at", ages_remove_at(&m, 0));
	KUNIT_EXPECT_EQ(test, stats_of(test_heap).peak_bytes, 0);
}

static void a_map_that_was_emptied_and_shrunk_still_works(struct kunit *test)
{
	ka_scoped(ages) m = {};

	for (u64 n = 1; n < 300; n *= 3) {
		put_many(test, &m, 0, n, 1);
		KUNIT_ASSERT_EQ(test, ages_get_or(&m, n - 1, -1), n - 1);
		ages_clear(&m);
		KUNIT_ASSERT_EQ(test, ages_shrink(&m, GFP_KERNEL), 0);
		KUNIT_EXPECT_EQ(test, ages_allocated_size(&m), 0);
	}
}

static void a_key_is_evaluated_once_and_a_removal_is_skipped(struct kunit *test)
{
	ka_scoped(by_address) addresses = {};
	ka_scoped(ages) m = {};
	u64 i = 1, digits = 0;

	while (i <= 3)
		KUNIT_ASSERT_EQ(test, ages_put(&m, i++, 0, GFP_KERNEL), 0);
	KUNIT_EXPECT_TRUE(test, ages_remove(&m, 1));
	ka_map_for_each(ages, &m, entry)
		digits = digits * 10 + entry->key;
	KUNIT_EXPECT_EQ(test, digits, 23);

	KUNIT_ASSERT_EQ(test, by_address_put(&addresses, NULL, 1, GFP_KERNEL), 0);
	KUNIT_ASSERT_EQ(test, by_address_put(&addresses, test, 2, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, *by_address_get(&addresses, NULL), 1);
}

static void a_reserved_map_is_small_and_never_allocates(struct kunit *test)
{
	ka_scoped(ages) m = {};
	u64 oldest = 0;

	KUNIT_ASSERT_EQ(test, ages_reserve(&m, 10000, GFP_KERNEL), 0);
	KUNIT_EXPECT_LE(test, ages_allocated_size(&m) + sizeof(m), 240000 + 2 * (TEST_PAGE - 4096));
	ka_heap_fail_from(test_heap, 1);
	put_many(test, &m, 0, 10000, 1);
	for (; oldest < 20 * STEPS; oldest++) {
		KUNIT_ASSERT_TRUE(test, ages_remove(&m, oldest));
		put_many(test, &m, oldest + 10000, 1, 1);
	}
	for (u64 key = 0; key < oldest + 11000; key++)
		KUNIT_ASSERT_EQ(test, ages_contains(&m, key), key - oldest < 10000);
	KUNIT_EXPECT_FALSE(test, ages_uses_siphash(&m));
}

static void ordinary_keys_never_trip_the_switch(struct kunit *test)
{
	for (int round = 0; round < STEPS / 40; round++) {
		ka_scoped(ages) m = {};

		put_many(test, &m, round % 3 * 1000000, 4600, 1ULL << round % 44);
		KUNIT_ASSERT_FALSE(test, ages_uses_siphash(&m));
	}
}

static size_t comparisons;

static void weak_hash(struct ka_hasher *h, const u64 *key)
{
	ka_hash_u64(h, h->strong ? *key : 0);
}

static void useless_hash(struct ka_hasher *h, const u64 *key)
{
}

static bool counted_equal(const u64 *a, const u64 *b)
{
	comparisons++;
	return *a == *b;
}

KA_DEFINE_MAP_IN(attacked, u64, u32, KA_HEAP(test_heap), .hash = weak_hash, .equal = counted_equal);
KA_DEFINE_SET_IN(hopeless, u64, KA_HEAP(test_heap), .hash = useless_hash);

static void colliding_keys_change_the_hash_and_nothing_else(struct kunit *test)
{
	ka_scoped(attacked) m = {};
	ka_scoped(ages) honest = {};

	comparisons = 0;
	for (u32 i = 0; i < 8000; i++) {
		KUNIT_ASSERT_EQ(test, attacked_put(&m, i, i, GFP_KERNEL), 0);
		put_many(test, &honest, i, 1, 1);
		KUNIT_ASSERT_EQ(test, attacked_allocated_size(&m), ages_allocated_size(&honest));
	}
	KUNIT_EXPECT_TRUE(test, attacked_uses_siphash(&m));
	for (u32 i = 0; i < 8000; i++)
		KUNIT_ASSERT_EQ(test, attacked_find(&m, i), i);
	/* About a thousand keys go in before the alarm. With none, this would be 64 million. */
	KUNIT_EXPECT_LT(test, comparisons, 500000);
}

static void a_useless_hash_is_slow_but_right(struct kunit *test)
{
	ka_scoped(hopeless) s = {};

	for (u64 i = 0; i < 1200; i++)
		KUNIT_ASSERT_EQ(test, hopeless_add(&s, i, GFP_KERNEL), 0);
	for (u64 i = 1150; i < 1250; i++)
		KUNIT_ASSERT_EQ(test, hopeless_remove(&s, i), i < 1200);
	KUNIT_EXPECT_LT(test, hopeless_allocated_size(&s), 40 * KIB);
}

static void siphash_gives_the_published_value(struct kunit *test)
{
	const u64 k0 = 0x0706050403020100, k1 = 0x0f0e0d0c0b0a0908;
	u8 bytes[16];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = i;
	KUNIT_EXPECT_TRUE(test, __ka_siphash(k0, k1, bytes, 15) == 0xa129ca6149be45e5);
	KUNIT_EXPECT_TRUE(test,
			  __ka_siphash(k0, k1, bytes, 16) == __ka_siphash_u64(k0, k1, k0, k1));
}

struct padded {
	u8 kind;
	u64 id;
};

static void padded_hash(struct ka_hasher *h, const struct padded *key)
{
	ka_hash_u64(h, key->kind);
	ka_hash_u64(h, key->id);
}

static bool padded_equal(const struct padded *a, const struct padded *b)
{
	return a->kind == b->kind && a->id == b->id;
}

KA_DEFINE_SET(paddeds, struct padded, .hash = padded_hash, .equal = padded_equal);

static void padding_is_no_part_of_a_key(struct kunit *test)
{
	ka_scoped(paddeds) s = {};
	struct padded key;

	for (int fill = 0; fill < 4; fill++) {
		memset(&key, fill, sizeof(key));
		key.kind = 1;
		key.id = 2;
		KUNIT_ASSERT_EQ(test, paddeds_add(&s, key, GFP_KERNEL), fill ? -EEXIST : 0);
	}
}

KA_DEFINE_MAP(owned, const char *, int, KA_OWNED_STRING_KEYS);
KA_DEFINE_SET(borrowed, const char *, KA_STRING_KEYS);
KA_DEFINE_SET(ranges, struct ka_bytes, KA_BYTES_KEYS);

static void each_copy_of_an_owned_string_is_freed_once(struct kunit *test)
{
	const size_t before = stats_of(ka_default_heap).live_objects;
	struct owned m = {}, copy = {};
	struct borrowed s = {};
	char name[] = "key";

	for (int i = 0; i < 3; i++)
		KUNIT_ASSERT_EQ(test, owned_put(&m, ka_strdup(ka_default_heap, name, GFP_KERNEL), i,
						GFP_KERNEL), 0);
	KUNIT_ASSERT_EQ(test, owned_clone(&copy, &m, GFP_KERNEL), 0);
	owned_release(&m);
	KUNIT_EXPECT_TRUE(test, owned_len(&copy) == 1 && *owned_get(&copy, "key") == 2);
	KUNIT_ASSERT_EQ(test, borrowed_put(&s, name, GFP_KERNEL), 0);
	KUNIT_EXPECT_TRUE(test, *borrowed_get(&s, "key") == name && !borrowed_get(&s, "ke"));
	owned_release(&copy);
	borrowed_release(&s);
	KUNIT_EXPECT_EQ(test, stats_of(ka_default_heap).live_objects, before);
}

static void every_byte_and_the_length_reach_the_hash(struct kunit *test)
{
	ka_scoped(ranges) s = {};
	ka_scoped(ages) hashes = {};
	static const u64 key[2] = { 0x243f6a8885a308d3, 0x13198a2e03707344 };

	KUNIT_ASSERT_EQ(test, ranges_add(&s, (struct ka_bytes){}, GFP_KERNEL), 0);
	KUNIT_EXPECT_TRUE(test, ranges_contains(&s, (struct ka_bytes){ "", 0 }));
	for (size_t len = 1; len <= 40; len++) {
		u8 *bytes = memset(must_alloc(test, len), 0, len);

		for (size_t at = 0; at <= len; at++) {
			struct ka_hasher h = ka_hasher_start(key, false);

			memset(bytes, 0, len);
			memset(bytes + at, 1, (size_t)(at < len));
			ka_hash_bytes(&h, bytes, len);
			KUNIT_ASSERT_EQ(test, ages_add(&hashes, ka_hasher_end(&h), 0, NULL,
						       GFP_KERNEL), 0);
		}
		ka_free(test_heap, bytes);
	}
}

static void a_changed_key_is_reported(struct kunit *test)
{
	ka_scoped(ages) m = {};
	struct ka_trap trap;

	put_many(test, &m, 0, 1000, 1);
	/* By chance a changed key can still lead to its slot, but not ten in a row. */
	ka_trap_begin(&trap);
	for (size_t i = 0; i < 10; i++) {
		ages_at(&m, i)->key += 5000;
		ages_remove_at(&m, i);
	}
	KUNIT_EXPECT_EQ(test, (int)ka_trap_end(&trap), KA_MISUSE_KEY);
	KUNIT_EXPECT_EQ(test, ages_len(&m), 990 + trap.count);
}

static void batches_agree_with_single_look_ups(struct kunit *test)
{
	ka_scoped(ages) m = {};
	u32 **out = aligned_scrap(test, 101 * sizeof(*out));
	u64 *keys = aligned_scrap(test, 100 * sizeof(*keys));

	put_many(test, &m, 0, 500, 2);
	for (size_t n = 0; n < 100; n++) {
		keys[n] = n * 7;
		KUNIT_ASSERT_EQ(test, ages_get_many(&m, keys, n + 1, out), n / 2 + 1);
		for (size_t i = 0; i <= n; i++)
			KUNIT_ASSERT_TRUE(test, out[i] == ages_get(&m, keys[i]) && !out[n + 1]);
	}
}

static bool larger(const u32 *a, const u32 *b, void *ctx)
{
	return *a > *b;
}

static bool smaller(const u64 *a, const u64 *b, void *ctx)
{
	return *a < *b;
}

static void count_move(size_t from, size_t to, void *moves)
{
	*(size_t *)moves += from > to;
}

static void compacting_and_sorting_keep_every_key_in_reach(struct kunit *test)
{
	ka_scoped(numbers) values = {};
	ka_scoped(wide) keys = {};
	ka_scoped(ages) m = {};
	size_t moves = 0;

	put_many(test, &m, 0, 200, 3);
	ka_map_for_each(ages, &m, entry)
		if (entry->value % 2 == 0)
			ages_remove(&m, entry->key);
	ages_compact(&m, count_move, &moves);
	KUNIT_EXPECT_TRUE(test, moves == 100 && ages_find(&m, 3 * 199) == 99);
	ages_remove(&m, 3 * 199);
	ages_sort_by_value(&m, larger, NULL);
	KUNIT_ASSERT_EQ(test, ka_map_values(ages, &m, numbers, &values, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, ages_find(&m, 3), 98);
	ages_sort_by_key(&m, smaller, NULL);
	KUNIT_ASSERT_EQ(test, ka_map_keys(ages, &m, wide, &keys, GFP_KERNEL), 0);
	for (size_t i = 0; i < 99; i++)
		KUNIT_ASSERT_TRUE(test, *numbers_at(&values, i) == 197 - 2 * i &&
				  *wide_at(&keys, i) == 3 + 6 * i &&
				  ages_find(&m, 3 + 6 * i) == (int)i);
}

static bool later(const u16 *a, const u16 *b, void *ctx)
{
	return *a > *b;
}

static void sets_combine_sort_and_export(struct kunit *test)
{
	ka_scoped(ids) threes = {};
	ka_scoped(ids) twos = {};
	struct two out = {};

	for (u16 i = 1; i <= 6; i++)
		KUNIT_ASSERT_EQ(test, ids_put(&twos, 2 * i, GFP_KERNEL) +
				ids_put(&threes, 3 * i, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, ka_set_keys(ids, &twos, two, &out, GFP_KERNEL), -ENOSPC);
	ids_intersect(&twos, &threes);
	ids_sort(&twos, later, NULL);
	KUNIT_ASSERT_EQ(test, ka_set_keys(ids, &twos, two, &out, GFP_KERNEL), 0);
	KUNIT_EXPECT_TRUE(test, *two_at(&out, 0) == 12 && *two_at(&out, 1) == 6);
	KUNIT_EXPECT_TRUE(test, ids_is_subset(&twos, &threes) && !ids_is_subset(&threes, &twos));
	ids_subtract(&threes, &threes);
	KUNIT_EXPECT_EQ(test, ids_len(&threes), 0);
}

static void an_inline_map_spills_and_comes_back(struct kunit *test)
{
	struct small m = {};

	for (u8 i = 0; i < 100; i++) {
		KUNIT_ASSERT_EQ(test, small_put(&m, i, ~i, GFP_KERNEL), 0);
		KUNIT_ASSERT_EQ(test, small_allocated_size(&m) > 0, i >= 5);
	}
	for (u8 i = 3; i < 100; i++)
		small_remove(&m, i);
	KUNIT_ASSERT_EQ(test, small_shrink(&m, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, small_get_or(&m, 2, 0), 253);
	KUNIT_EXPECT_EQ(test, stats_of(test_heap).live_objects, 0);
}

struct readers {
	struct ages map;
	unsigned int faults;
};

static void read_all(void *arg, unsigned int worker)
{
	struct readers *shared = arg;

	for (u64 key = 0; key < 2000; key++)
		if (ages_get_or(&shared->map, key, 1000) != min(key, 1000ULL))
			WRITE_ONCE(shared->faults, 1);
}

static void look_ups_never_write(struct kunit *test)
{
	struct readers shared = {};
	struct ages before;

	put_many(test, &shared.map, 0, 1000, 1);
	memcpy(&before, &shared.map, sizeof(before));
	in_parallel(read_all, &shared);
	KUNIT_EXPECT_TRUE(test, !shared.faults && !memcmp(&before, &shared.map, sizeof(before)));
	ages_release(&shared.map);
}

KA_DEFINE_SORTED_MAP_IN(ranked, s16, int, KA_HEAP(test_heap));
KA_DEFINE_SORTED_MAP_IN(glossary, const char *, int, KA_FIXED(4), KA_STRING_KEYS);

static void a_sorted_map_is_built_in_bulk_and_has_ranges(struct kunit *test)
{
	ka_scoped(ranked) m = {};
	struct ranked_entry *entries = aligned_scrap(test, 300 * sizeof(*entries));
	int next = -10;

	for (int i = 0; i < 300; i++)
		entries[i] = (struct ranked_entry){ 2 * (i * 37 % 100) - 100, i / 100 };
	KUNIT_ASSERT_EQ(test, ranked_put(&m, 0, -1, GFP_KERNEL), 0);
	ka_heap_fail_nth(test_heap, 1);
	KUNIT_EXPECT_EQ(test, ranked_build(&m, entries, 300, GFP_KERNEL), -ENOMEM);
	KUNIT_EXPECT_TRUE(test, ranked_len(&m) == 1 && *ranked_get(&m, 0) == -1);

	KUNIT_ASSERT_EQ(test, ranked_build(&m, entries, 300, GFP_KERNEL), 0);
	KUNIT_ASSERT_EQ(test, ranked_len(&m), 100);
	KUNIT_EXPECT_EQ(test, ranked_at(&m, 0)->key, -100);
	KUNIT_EXPECT_TRUE(test, ranked_lower_bound(&m, 0) == 50 && ranked_upper_bound(&m, 0) == 51);
	ka_view_for_each(ranked_range(&m, -11, 10), entry) {
		KUNIT_EXPECT_TRUE(test, entry->key == next && entry->value == 2);
		next += 2;
	}
	KUNIT_EXPECT_EQ(test, next, 10);
	KUNIT_EXPECT_EQ(test, ranked_range(&m, 10, -10).len, 0);
}

static void a_fixed_sorted_map_orders_strings(struct kunit *test)
{
	const struct glossary_entry entries[] = { { "b", 1 }, { "a", 2 }, { "b", 3 } };
	struct glossary m = {};

	KUNIT_ASSERT_EQ(test, glossary_build(&m, entries, 3, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, glossary_build(&m, entries, 3, GFP_KERNEL), -ENOSPC);
	KUNIT_EXPECT_TRUE(test, glossary_find(&m, "b") == 1 && *glossary_get(&m, "b") == 3);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_empty_map_answers_everything),
	KUNIT_CASE(a_map_that_was_emptied_and_shrunk_still_works),
	KUNIT_CASE(a_key_is_evaluated_once_and_a_removal_is_skipped),
	KUNIT_CASE(a_reserved_map_is_small_and_never_allocates),
	KUNIT_CASE(ordinary_keys_never_trip_the_switch),
	KUNIT_CASE(colliding_keys_change_the_hash_and_nothing_else),
	KUNIT_CASE(a_useless_hash_is_slow_but_right),
	KUNIT_CASE(siphash_gives_the_published_value),
	KUNIT_CASE(padding_is_no_part_of_a_key),
	KUNIT_CASE(each_copy_of_an_owned_string_is_freed_once),
	KUNIT_CASE(every_byte_and_the_length_reach_the_hash),
	KUNIT_CASE(a_changed_key_is_reported),
	KUNIT_CASE(batches_agree_with_single_look_ups),
	KUNIT_CASE(compacting_and_sorting_keep_every_key_in_reach),
	KUNIT_CASE(sets_combine_sort_and_export),
	KUNIT_CASE(an_inline_map_spills_and_comes_back),
	KUNIT_CASE(look_ups_never_write),
	KUNIT_CASE(a_sorted_map_is_built_in_bulk_and_has_ranges),
	KUNIT_CASE(a_fixed_sorted_map_orders_strings),
	{}
};

HEAP_SUITE(map, binned, cases);
