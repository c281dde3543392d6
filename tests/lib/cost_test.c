// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What the containers' work costs, counted in hashes, comparisons and elements moved. */
#include "../support/owner.h"

#include <karena/map.h>
#include <karena/sorted_map.h>

static struct { size_t hashes, comparisons; } cost;

static void counted_hash(struct ka_hasher *h, const u32 *key)
{
	cost.hashes++;
	ka_hash_u64(h, *key);
}

static bool counted_less(const u32 *a, const u32 *b)
{
	cost.comparisons++;
	return *a < *b;
}

KA_DEFINE_MAP_IN(hashed, u32, u32, KA_HEAP(test_heap), .hash = counted_hash);
KA_DEFINE_SORTED_MAP_IN(sorted, u32, u32, KA_HEAP(test_heap), .less = counted_less);
KA_DEFINE_SPARSE_ARRAY_IN(slotted, u32, KA_HEAP(test_heap));
KA_DEFINE_ARRAY_IN(array, u32, KA_ARENA);

#define OK(call)	KUNIT_ASSERT_EQ(test, call, 0)

struct growing {
	struct hashed map, map_batch;
	struct sorted sorted, sorted_batch;
	struct slotted slotted;
	struct array array;
	u32 len;
};

static size_t bytes_of(const struct growing *all)
{
	return hashed_allocated_size(&all->map) + sorted_allocated_size(&all->sorted) +
	       slotted_allocated_size(&all->slotted) + array_allocated_size(&all->array);
}

static void reserve_and_add(struct kunit *test, struct growing *all, size_t extra)
{
	const size_t total = all->len + extra;
	const u32 key = all->len++;

	OK(hashed_reserve(&all->map, total, GFP_KERNEL) ?:
	   hashed_put(&all->map, key, key, GFP_KERNEL));
	OK(sorted_reserve(&all->sorted, total, GFP_KERNEL) ?:
	   sorted_put(&all->sorted, key, key, GFP_KERNEL));
	OK(slotted_reserve(&all->slotted, total, GFP_KERNEL) ?:
	   slotted_add(&all->slotted, key, GFP_KERNEL) < 0);
	OK(array_reserve(&all->array, total, GFP_KERNEL) ?:
	   array_push(&all->array, key, GFP_KERNEL));
}

static void add_batch(struct kunit *test, struct growing *all, size_t n, bool by_build)
{
	hashed_clear(&all->map_batch);
	sorted_clear(&all->sorted_batch);
	for (; n; n--, all->len++)
		OK(hashed_put(&all->map_batch, all->len, 0, GFP_KERNEL) ?:
		   sorted_put(&all->sorted_batch, all->len, 0, GFP_KERNEL));
	OK(hashed_union(&all->map, &all->map_batch, GFP_KERNEL));
	OK(by_build ? sorted_build(&all->sorted, sorted_data(&all->sorted_batch),
				   sorted_len(&all->sorted_batch), GFP_KERNEL) :
		      sorted_union(&all->sorted, &all->sorted_batch, GFP_KERNEL));
	OK(ka_map_keys(hashed, &all->map_batch, array, &all->array, GFP_KERNEL));
}

/* A container is taken to copy all that it has whenever its size changes. */
static void growth_matches_a_model_of_its_cost(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct growing *all = aligned_scrap(test, sizeof(*all));
	size_t copied = 0, bytes = 0;
	u64 seed = 1;

	array_init(&all->array, &arena);
	cost.hashes = 0;
	cost.comparisons = 0;
	for (int step = 0; goes_on(step, 3 * STEPS); step++) {
		const u32 n = 1 + random_below(&seed, 8);

		if (random_below(&seed, 2))
			reserve_and_add(test, all, n);
		else
			add_batch(test, all, n, random_below(&seed, 2));
		copied += bytes_of(all) != bytes ? bytes : 0;
		bytes = bytes_of(all);
	}
	KUNIT_EXPECT_LE(test, cost.hashes, 8 * all->len + 50);
	KUNIT_EXPECT_LE(test, cost.comparisons, 60 * all->len);
	KUNIT_EXPECT_LE(test, copied, 20 * bytes);
	KUNIT_EXPECT_LE(test, bytes, 90 * all->len + KIB);
	KUNIT_EXPECT_TRUE(test, hashed_len(&all->map) == all->len &&
			  sorted_len(&all->sorted) == all->len);
	hashed_release(&all->map);
	hashed_release(&all->map_batch);
	sorted_release(&all->sorted);
	sorted_release(&all->sorted_batch);
	slotted_release(&all->slotted);
}

static size_t overflow_bits(struct hashed *m)
{
	const u64 *controls = m->raw.index.groups.data;
	size_t bits = 0;

	for (size_t at = 0; at < m->raw.index.groups.len; at++)
		bits += hweight_long(controls[at] >> 8 * KA_GROUP_SLOTS);
	return bits;
}

static void churn_in_a_reserve_matches_a_model_of_its_cost(struct kunit *test)
{
	ka_scoped(hashed) m = {};
	u32 *keys = aligned_scrap(test, STEPS * sizeof(*keys));
	size_t most = 0;
	u64 seed = 1;
	u32 n;

	for (n = 0; n < STEPS; n++)
		keys[n] = n;
	for (u32 len = 5; len <= STEPS; len *= 10) {
		hashed_release(&m);
		OK(hashed_reserve(&m, len, GFP_KERNEL));
		for (u32 i = 0; i < len; i++)
			OK(hashed_add(&m, keys[i], i, NULL, GFP_KERNEL));
		for (int step = 0; goes_on(step, 10 * len + 500); step++) {
			const u32 i = random_below(&seed, len);

			cost.hashes = 0;
			KUNIT_ASSERT_TRUE(test, hashed_remove(&m, keys[i]));
			keys[i] = n++;
			OK(hashed_add(&m, keys[i], i, NULL, GFP_KERNEL));
			most = max(most, cost.hashes);
		}
		for (u32 i = 0; i < len; i++)
			KUNIT_ASSERT_TRUE(test, hashed_remove(&m, keys[i]));
		KUNIT_EXPECT_EQ(test, overflow_bits(&m), 0);
	}
	KUNIT_EXPECT_LE(test, most, 100);
}

/* A byte that is planted in the index shows whether a clear has written over all of it. */
static void clearing_a_map_that_was_large_visits_only_its_entries(struct kunit *test)
{
	ka_scoped(hashed) few = {};
	ka_scoped(hashed) m = {};
	size_t wiped = 0;
	u64 *control;

	OK(hashed_reserve(&m, 50000, GFP_KERNEL));
	control = m.raw.index.groups.data;
	for (u32 round = 0; round < 60; round++) {
		const u32 n = round == 30 ? 5000 : 20;
		const u64 planted = 0xffULL << 40;
		bool unused;

		hashed_clear(&few);
		for (u32 i = 0; i < n; i++)
			OK(hashed_add(round % 3 ? &few : &m, round * 7 + i, 0, NULL, GFP_KERNEL));
		OK(round % 3 == 1 ? hashed_clone(&m, &few, GFP_KERNEL) :
				    hashed_union(&m, &few, GFP_KERNEL));
		KUNIT_ASSERT_TRUE(test, hashed_len(&m) == n && hashed_contains(&m, round * 7));
		cost.hashes = 0;
		/* Only a clear of the whole index writes to a group that has no entry. */
		unused = !*control;
		*control |= planted;
		hashed_clear(&m);
		wiped += unused && !*control;
		*control &= ~planted;
		KUNIT_ASSERT_EQ(test, cost.hashes, 0);
		KUNIT_ASSERT_TRUE(test,
				  all_bytes(control, 0, m.raw.index.groups.len * sizeof(u64)));
	}
	KUNIT_EXPECT_LE(test, wiped, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(growth_matches_a_model_of_its_cost),
	KUNIT_CASE(churn_in_a_reserve_matches_a_model_of_its_cost),
	KUNIT_CASE(clearing_a_map_that_was_large_visits_only_its_entries),
	{}
};

HEAP_SUITE(cost, binned, cases);
HEAP_SUITE(cost, system, cases);
