// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Object caches: layout, constructors, type safety, misuse and their life in a heap. */
#include "../support/support.h"

#define OPTS(...)	(&(struct ka_cache_opts){ __VA_ARGS__ })
#define BUILT		0xb1

static atomic_long_t nr_built;

/* For objects of at least 24 bytes. */
static void build(void *obj)
{
	atomic_long_inc(&nr_built);
	memset(obj, BUILT, 24);
}

static const struct ka_cache_opts kinds[] = {
	{}, { .ctor = build }, { .typesafe_by_rcu = true },
	{ .ctor = build, .typesafe_by_rcu = true }, { .reserve = 2 },
};

#define for_each_kind(opts) \
	for (const struct ka_cache_opts *opts = kinds; opts != kinds + ARRAY_SIZE(kinds); opts++)

static void every_size_and_alignment_is_honoured(struct kunit *test)
{
	void **objs = pointers(test, 40);
	u64 seed = 1;

	for (int step = effort(test->priv, TRACES_CALLS ? 60 : 400); step; step--) {
		const size_t size = random_size(&seed, 12), n = size > 4000 ? 5 : 40;
		const size_t align = step % 3 ? 0 : 1UL << random_below(&seed, 15);
		const struct ka_cache_opts opts = { align, .typesafe_by_rcu = step % 5 == 0 };
		struct ka_cache *cache = must_cache(test, size, &opts);

		KUNIT_ASSERT_EQ(test, ka_cache_alloc_bulk(cache, n, objs, GFP_KERNEL), 0);
		for (size_t i = 0; i < n; i++)
			memset(objs[i], i, size);
		for (size_t i = 0; i < n; i++)
			KUNIT_ASSERT_TRUE_MSG(test, all_bytes(objs[i], i, size) &&
					      IS_ALIGNED((unsigned long)objs[i], align ?: 8) &&
					      ka_usable_size(test->priv, objs[i]) == size,
					      "%zu bytes, aligned to %zu", size, align);
		ka_cache_free_bulk(cache, n, objs);
		KUNIT_ASSERT_EQ(test, ka_cache_destroy(cache), 0);
	}
}

static void a_slot_has_the_exact_size(struct kunit *test)
{
	static const size_t sizes[] = { 40, 136, 1040, 2100 };
	const size_t n = 4000;
	void **objs = pointers(test, n);

	need_pools(test);
	if (KA_SANITIZED)
		kunit_skip(test, "a sanitizer adds red zones");
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ka_cache *cache = must_cache(test, sizes[i], NULL);

		KUNIT_ASSERT_EQ(test, ka_cache_alloc_bulk(cache, n, objs, GFP_KERNEL), 0);
		KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_bytes, n * ALIGN(sizes[i], 8));
		KUNIT_EXPECT_LT(test, stats_of(test->priv).footprint_bytes,
				n * sizes[i] / 100 * 104 + 32 * KIB + 2 * TEST_PAGE);
		ka_cache_free_bulk(cache, n, objs);
		ka_cache_destroy(cache);
	}
}

static void zeroed_forms_zero(struct kunit *test)
{
	const gfp_t zeroed = GFP_KERNEL | __GFP_ZERO;
	void *objs[70];

	for_each_kind(opts) {
		struct ka_cache *cache = must_cache(test, 100, opts);

		for (int round = 0; !opts->ctor && round < 3; round++) {
			objs[0] = ka_cache_zalloc(cache, GFP_KERNEL);
			KUNIT_ASSERT_NOT_NULL(test, objs[0]);
			KUNIT_ASSERT_EQ(test, ka_cache_alloc_bulk(cache, 69, objs + 1, zeroed), 0);
			for (size_t i = 0; i < 70; i++) {
				KUNIT_EXPECT_TRUE(test, all_bytes(objs[i], 0, 100));
				memset(objs[i], 7, 100);
			}
			ka_cache_free_bulk(cache, 70, objs);
		}
		if (opts->ctor) {
			ka_cache_free(cache, ka_cache_alloc(cache, GFP_KERNEL));
			EXPECT_MISUSE(test, KA_MISUSE_CACHE, "would undo its constructor",
				      KUNIT_EXPECT_NULL(test, ka_cache_zalloc(cache, GFP_KERNEL)));
			EXPECT_MISUSE(test, KA_MISUSE_CACHE, "would undo its constructor",
				      KUNIT_EXPECT_NE(test, ka_cache_alloc_bulk(cache, 1, objs,
										zeroed), 0));
		}
		ka_cache_destroy(cache);
	}
}

static void what_a_constructor_made_survives_a_free(struct kunit *test)
{
	static const size_t sizes[] = { 24, 1040, 20000, 40000 };
	void **objs = pointers(test, 20);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ka_cache *cache = must_cache(test, sizes[i], OPTS(.ctor = build));

		for (int round = effort(test->priv, 100); round; round--) {
			KUNIT_ASSERT_EQ(test, ka_cache_alloc_bulk(cache, 20, objs, GFP_KERNEL), 0);
			for (size_t j = 0; j < 20; j++)
				KUNIT_ASSERT_TRUE(test, all_bytes(objs[j], BUILT, 24));
			ka_cache_free_bulk(cache, 20, objs);
		}
		ka_cache_destroy(cache);
	}
}

static void a_constructor_runs_once_per_slot(struct kunit *test)
{
	struct ka_cache *cache = must_cache(test, 200, OPTS(.ctor = build));
	unsigned long warm = 0;

	need_pools(test);
	stay_on_this_cpu();
	for (int i = 0; i < 6000; i++) {
		if (i == 3000)	/* by when a sanitizer's quarantine is full */
			warm = atomic_long_read(&nr_built);
		ka_cache_free(cache, ka_cache_alloc(cache, GFP_KERNEL));
	}
	KUNIT_EXPECT_GT(test, warm, 0);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&nr_built), warm);
}

/* A reader may still look at a freed object, even while its cache gives up all its memory. */
static void a_type_safe_object_keeps_its_contents(struct kunit *test)
{
	static const size_t sizes[] = { 8, 100, 5000, 40000 };
	void **objs = pointers(test, 150), **others = pointers(test, 150);
	void *ballast;

	remake_heap(test, 4 * MIB);
	ballast = must_alloc(test, 8);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ka_cache *cache = must_cache(test, sizes[i], OPTS(.typesafe_by_rcu = true));
		const size_t n = sizes[i] > 100 ? 20 : 150;

		KUNIT_ASSERT_EQ(test, ka_cache_alloc_bulk(cache, n, objs, GFP_KERNEL), 0);
		for (size_t j = 0; j < n; j++)
			memset(objs[j], 0x5a, sizes[i]);
		reader_enter();
		ka_cache_free_bulk(cache, n, objs);
		/* A refusal drains the cache. */
		KUNIT_EXPECT_NULL(test, ka_alloc(test->priv, 4 * MIB, GFP_NOWAIT | __GFP_NOWARN));
		for (size_t j = 0; j < n; j++)
			others[j] = ka_zalloc(test->priv, sizes[i], GFP_ATOMIC | __GFP_NOWARN);
		for (size_t j = 0; j < n; j++)
			KUNIT_EXPECT_TRUE(test, all_bytes(objs[j], 0x5a, sizes[i]));
		reader_leave();
		ka_free_bulk(test->priv, n, others);
		KUNIT_EXPECT_EQ(test, ka_cache_destroy(cache), 0);
	}
	ka_free(test->priv, ballast);
}

/* Grace periods do not end meanwhile, as they may not in a burst. */
static void a_type_safe_cache_reuses_what_it_has_freed(struct kunit *test)
{
	static const gfp_t flags[] = { 0, __GFP_ACCOUNT };
	void **objs = pointers(test, 1000);

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		const gfp_t gfp = GFP_ATOMIC | __GFP_NOWARN | flags[i];
		struct ka_cache *cache;
		int failures = 0;

		remake_heap(test, 2 * MIB);
		cache = must_cache(test, 1300, OPTS(.typesafe_by_rcu = true));
		reader_enter();
		for (int round = 0; round < 3; round++) {
			if (ka_cache_alloc_bulk(cache, 1000, objs, gfp))
				failures++;
			else
				ka_cache_free_bulk(cache, 1000, objs);
			ka_free(test->priv, ka_alloc(test->priv, MIB, gfp));
		}
		reader_leave();
		KUNIT_EXPECT_EQ(test, failures, 0);
		ka_cache_destroy(cache);
	}
}

static void flags_that_cannot_be_honoured_are_refused(struct kunit *test)
{
	struct ka_cache *cache = must_cache(test, 64, OPTS(.typesafe_by_rcu = true));

	EXPECT_MISUSE(test, KA_MISUSE_CACHE, "no __GFP_DMA",
		      KUNIT_EXPECT_NULL(test, ka_cache_alloc(cache, GFP_KERNEL | __GFP_DMA)));
	EXPECT_MISUSE(test, KA_MISUSE_CACHE, "__GFP_DMA32",
		      KUNIT_EXPECT_NULL(test, ka_cache_alloc(cache, GFP_KERNEL | __GFP_DMA32)));
}

static void only_plain_objects_may_be_wiped(struct kunit *test)
{
	for_each_kind(opts) {
		struct ka_cache *cache = must_cache(test, 24, opts);
		void *obj = ka_cache_alloc(cache, GFP_KERNEL);

		if (opts->ctor || opts->typesafe_by_rcu) {
			EXPECT_MISUSE(test, KA_MISUSE_CACHE, "keep their contents",
				      ka_free_sensitive(test->priv, obj));
			ka_cache_free(cache, obj);
		} else {
			ka_free_sensitive(test->priv, obj);
		}
		KUNIT_EXPECT_EQ(test, ka_cache_destroy(cache), 0);
		EXPECT_MISUSE(test, KA_MISUSE_CACHE, "destroyed twice", ka_cache_destroy(cache));
	}
}

static void a_double_free_is_refused(struct kunit *test)
{
	for_each_kind(opts) {
		struct ka_cache *cache = must_cache(test, 24, opts);
		void *objs[3];

		KUNIT_ASSERT_EQ(test, ka_cache_alloc_bulk(cache, 3, objs, GFP_KERNEL), 0);
		ka_cache_free_bulk(cache, 2, objs);
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double", ka_cache_free(cache, objs[1]));
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double", ka_free(test->priv, objs[1]));
		EXPECT_MISUSE(test, KA_MISUSE_INTERIOR, "interior",
			      ka_cache_free(cache, objs[2] + 8));
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double",
			      ka_cache_free_bulk(cache, 2, objs + 1));
		ka_cache_free(cache, NULL);
		KUNIT_EXPECT_EQ(test, ka_cache_destroy(cache), 0);
	}
}

static void a_free_to_the_wrong_cache_is_refused_and_named(struct kunit *test)
{
	struct ka_cache *other = ka_cache_create(test->priv, "other", 64, NULL);
	void *plain = must_alloc(test, 64), *far = ka_alloc(ka_default_heap, 64, GFP_KERNEL);

	KUNIT_ASSERT_TRUE(test, other && far);
	for_each_kind(opts) {
		struct ka_cache *cache = must_cache(test, 64, opts);
		void *obj = ka_cache_alloc(other, GFP_KERNEL);

		ka_cache_free(cache, ka_cache_alloc(cache, GFP_KERNEL));
		EXPECT_MISUSE(test, KA_MISUSE_CACHE, "of \"other\"", ka_cache_free(cache, obj));
		EXPECT_MISUSE(test, KA_MISUSE_CACHE, "of \"test\"",
			      ka_cache_free_bulk(cache, 1, &plain));
		EXPECT_MISUSE(test, KA_MISUSE_WRONG_HEAP, "of \"default\"",
			      ka_cache_free(cache, far));
		EXPECT_MISUSE(test, KA_MISUSE_WRONG_HEAP, "of \"test\"",
			      ka_free(ka_default_heap, obj));
		ka_free(test->priv, obj);
		KUNIT_EXPECT_EQ(test, ka_cache_destroy(cache), 0);
	}
	ka_free(test->priv, plain);
	ka_free(ka_default_heap, far);
}

static void a_sanitizer_sees_each_object(struct kunit *test)
{
	need_sanitizer(test);
	for_each_kind(opts) {
		struct ka_cache *cache = must_cache(test, 29, opts);
		char *obj = ka_cache_alloc(cache, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, obj);
		KUNIT_EXPECT_TRUE(test, !is_poisoned(obj + 28) && is_poisoned(obj + 29));
		ka_cache_free(cache, obj);
		KUNIT_EXPECT_EQ(test, is_poisoned(obj), !opts->typesafe_by_rcu);
		ka_cache_destroy(cache);
	}
}

static void bad_options_are_refused(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, MIB);
	void *ballast;

	KUNIT_EXPECT_NULL(test, ka_cache_create(heap, NULL, 8, NULL));
	KUNIT_EXPECT_NULL(test, ka_cache_create(heap, "a\nb", 8, NULL));
	KUNIT_EXPECT_NULL(test, ka_cache_create(heap, "bad", 0, NULL));
	KUNIT_EXPECT_NULL(test, ka_cache_create(heap, "bad", SIZE_MAX, NULL));
	KUNIT_EXPECT_NULL(test, ka_cache_create(heap, "bad", 8, OPTS(.align = 24)));
	KUNIT_EXPECT_NULL(test, ka_cache_create(heap, "bad", 8, OPTS(.align = SIZE_MAX / 2 + 1)));
	KUNIT_EXPECT_NULL(test, ka_cache_create(heap, "bad", 1, OPTS(.reserve = UINT_MAX)));
	KUNIT_EXPECT_NULL(test, ka_cache_create(heap, "bad", KIB, OPTS(.reserve = 1025)));
	KUNIT_EXPECT_EQ(test, stats_of(heap).peak_bytes, 0);
	ballast = must_alloc(test, 512 * KIB);
	KUNIT_EXPECT_NULL(test, ka_cache_create(heap, "bad", 16 * KIB, OPTS(.reserve = 40)));
	ka_free(heap, ballast);
	KUNIT_EXPECT_EQ(test, ka_cache_destroy(NULL), 0);
}

static void a_heap_has_a_limited_number_of_caches(struct kunit *test)
{
	struct ka_cache *last = NULL;

	for (int i = 0; i < KA_MAX_CACHES; i++) {
		last = must_cache(test, 8 + i, NULL);
		ka_free(test->priv, ka_cache_alloc(last, GFP_KERNEL));
	}
	KUNIT_EXPECT_NULL(test, ka_cache_create(test->priv, "one more", 8, NULL));
	ka_cache_destroy(last);
	last = must_cache(test, 8, NULL);
	KUNIT_ASSERT_NOT_NULL(test, ka_cache_alloc(last, GFP_KERNEL));
	EXPECT_MISUSE(test, KA_MISUSE_LEAK, "leak", ka_cache_destroy(last));
	ka_free_all(test->priv);
	must_cache(test, 8, NULL);
}

static void a_cache_shares_its_heaps_limit_and_injection(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 2 * MIB);
	struct ka_cache *cache = must_cache(test, 1040, NULL);
	void **objs = pointers(test, 2048);
	size_t n = 0;

	ka_heap_fail_nth(heap, 3);
	KUNIT_EXPECT_EQ(test, ka_cache_alloc_bulk(cache, 5, objs, GFP_KERNEL), -ENOMEM);
	KUNIT_EXPECT_EQ(test, stats_of(heap).live_objects, 0);
	while (n < 2048 && (objs[n] = ka_cache_alloc(cache, GFP_KERNEL | __GFP_NOWARN)))
		n++;
	KUNIT_EXPECT_LE(test, stats_of(heap).peak_bytes, 2 * MIB);
	KUNIT_EXPECT_GT(test, n, stats_of(heap).backend == KA_BACKEND_BINNED ? 1760 : 920);
	KUNIT_EXPECT_EQ(test, stats_of(heap).failures, 2);
	ka_cache_free_bulk(cache, n, objs);
	ka_free(heap, must_alloc(test, MIB));
}

static void a_leak_is_named_and_stays_valid(struct kunit *test)
{
	struct ka_cache *cache = must_cache(test, 100, OPTS(.reserve = 3));
	void *obj = ka_cache_alloc(cache, GFP_KERNEL), *next;

	KUNIT_ASSERT_NOT_NULL(test, obj);
	memset(obj, 9, 100);
	EXPECT_MISUSE(test, KA_MISUSE_LEAK, "cache \"cache\" ends with 1 objects",
		      KUNIT_EXPECT_EQ(test, ka_cache_destroy(cache), 1));
	next = ka_cache_zalloc(must_cache(test, 300, NULL), GFP_KERNEL);
	KUNIT_EXPECT_TRUE(test, all_bytes(obj, 9, 100));
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, 2);
	ka_free_bulk(test->priv, 2, (void *[]){ obj, next });
}

static void an_object_can_be_resized_out_of_its_cache(struct kunit *test)
{
	struct ka_cache *cache = must_cache(test, 100, NULL);
	void *obj = ka_cache_alloc(cache, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, obj);
	obj = ka_realloc(test->priv, memset(obj, 3, 100), 90, GFP_KERNEL);
	KUNIT_EXPECT_TRUE(test, obj && all_bytes(obj, 3, 90));
	KUNIT_EXPECT_EQ(test, ka_cache_destroy(cache), 0);
	ka_free(test->priv, obj);
}

static void emptying_a_heap_empties_its_caches(struct kunit *test)
{
	struct ka_cache *all[ARRAY_SIZE(kinds)];
	void *objs[30];

	for_each_kind(opts)
		all[opts - kinds] = must_cache(test, 500, opts);
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(all); i++)
			KUNIT_ASSERT_FALSE(test, ka_cache_alloc_bulk(all[i], 30, objs, GFP_KERNEL));
		ka_free_all(test->priv);
		KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, 0);
	}
	KUNIT_EXPECT_EQ(test, ka_heap_destroy(ka_keep(test->priv)), 0);
}

static void come_and_go(void *heap, unsigned int worker)
{
	struct ka_heap_stats stats;

	for (int round = TRACES_CALLS ? 10 : 100; round; round--) {
		struct ka_cache *cache = ka_cache_create(heap, "brief", 24 + 100 * worker + round,
							 &kinds[round % 8 ? worker % 2 : 2]);

		ka_heap_stats(heap, &stats);
		if (cache)
			ka_cache_free(cache, ka_cache_alloc(cache, GFP_KERNEL));
		ka_heap_stats(heap, &stats);
		ka_cache_destroy(cache);
	}
}

static void caches_come_and_go_in_a_busy_heap(struct kunit *test)
{
	in_parallel(come_and_go, test->priv);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, 0);
}

#define CACHES	4
#define SLOTS	200

struct model {
	struct ka_cache *cache;
	struct ka_cache_opts opts;
	size_t size, n;
	void *objs[SLOTS];
};

/* The first 24 bytes are the constructor's, if there is one. */
static void stamp(struct kunit *test, struct model *m, void *obj)
{
	const size_t skip = m->opts.ctor ? 24 : 0;

	KUNIT_ASSERT_TRUE(test, IS_ALIGNED((unsigned long)obj, m->opts.align ?: 8) &&
			  all_bytes(obj, BUILT, skip));
	memset(obj + skip, (unsigned long)obj / 8, m->size - skip);
	m->objs[m->n++] = obj;
}

static void *unstamp(struct kunit *test, struct model *m, u64 *seed)
{
	const size_t skip = m->opts.ctor ? 24 : 0;
	void *obj = take_any(seed, m->objs, m->n--);

	KUNIT_ASSERT_TRUE(test, all_bytes(obj + skip, (unsigned long)obj / 8, m->size - skip));
	return obj;
}

static void model_destroy(struct kunit *test, struct model *m, u64 *seed)
{
	while (m->n)
		ka_cache_free(m->cache, unstamp(test, m, seed));
	KUNIT_ASSERT_EQ(test, ka_cache_destroy(ka_keep(m->cache)), 0);
}

static void model_create(struct kunit *test, struct model *m, u64 *seed)
{
	m->opts = kinds[random_below(seed, ARRAY_SIZE(kinds))];
	m->opts.align = random_below(seed, 3) ? 0 : 1UL << random_below(seed, 13);
	m->opts.reserve = random_below(seed, 3) ? 0 : random_below(seed, 6);
	m->size = (m->opts.ctor ? 24 : 0) + random_size(seed, 12);
	m->cache = ka_cache_create(test->priv, "model", m->size, &m->opts);
	KUNIT_ASSERT_TRUE(test, m->cache || m->opts.reserve);
}

static void model_step(struct kunit *test, struct model *m, u64 *seed)
{
	const gfp_t gfp = GFP_NOWAIT | __GFP_NOWARN | (random_below(seed, 8) ? 0 : __GFP_ACCOUNT);
	const u32 op = random_below(seed, 100);
	size_t n = random_below(seed, 20);
	void *objs[20];

	if (op == 0 && n < 5) {
		model_destroy(test, m, seed);
	} else if (op == 0 && n < 8) {
		ka_heap_trim(test->priv);
	} else if (op == 0) {
		ka_heap_set_limit(test->priv, n < 14 ? 0 : (n - 13) * 256 * KIB);
	} else if (op < 5 && m->n + n <= SLOTS) {
		if (!ka_cache_alloc_bulk(m->cache, n, objs, gfp))
			while (n)
				stamp(test, m, objs[--n]);
	} else if (op < 8 && n <= m->n) {
		for (size_t i = 0; i < n; i++)
			objs[i] = unstamp(test, m, seed);
		ka_cache_free_bulk(m->cache, n, objs);
	} else if (op < 55 && m->n < SLOTS) {
		objs[0] = ka_cache_alloc(m->cache, gfp);
		KUNIT_ASSERT_TRUE(test, objs[0] || m->n >= m->opts.reserve);
		if (objs[0])
			stamp(test, m, objs[0]);
	} else if (m->n && op < 60) {
		ka_free(test->priv, unstamp(test, m, seed));
	} else if (m->n) {
		ka_cache_free(m->cache, unstamp(test, m, seed));
	}
}

static void a_mix_of_caches_matches_a_model(struct kunit *test)
{
	struct model *models = aligned_scrap(test, CACHES * sizeof(*models));
	size_t live = 0;
	u64 seed = 15;

	for (int step = 0; goes_on(step, effort(test->priv, TRACES_CALLS ? 8000 : 60000)); step++) {
		struct model *m = &models[random_below(&seed, CACHES)];

		live -= m->n;
		if (m->cache)
			model_step(test, m, &seed);
		else
			model_create(test, m, &seed);
		live += m->n;
	}
	ka_heap_trim(test->priv);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, live);
	for (size_t i = 0; i < CACHES; i++)
		model_destroy(test, &models[i], &seed);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_size_and_alignment_is_honoured),
	KUNIT_CASE(a_slot_has_the_exact_size),
	KUNIT_CASE(zeroed_forms_zero),
	KUNIT_CASE(what_a_constructor_made_survives_a_free),
	KUNIT_CASE(a_constructor_runs_once_per_slot),
	KUNIT_CASE(a_type_safe_object_keeps_its_contents),
	KUNIT_CASE(a_type_safe_cache_reuses_what_it_has_freed),
	KUNIT_CASE(flags_that_cannot_be_honoured_are_refused),
	KUNIT_CASE(only_plain_objects_may_be_wiped),
	KUNIT_CASE(a_double_free_is_refused),
	KUNIT_CASE(a_free_to_the_wrong_cache_is_refused_and_named),
	KUNIT_CASE(a_sanitizer_sees_each_object),
	KUNIT_CASE(bad_options_are_refused),
	KUNIT_CASE(a_heap_has_a_limited_number_of_caches),
	KUNIT_CASE(a_cache_shares_its_heaps_limit_and_injection),
	KUNIT_CASE(a_leak_is_named_and_stays_valid),
	KUNIT_CASE(an_object_can_be_resized_out_of_its_cache),
	KUNIT_CASE(emptying_a_heap_empties_its_caches),
	KUNIT_CASE(caches_come_and_go_in_a_busy_heap),
	KUNIT_CASE(a_mix_of_caches_matches_a_model),
	{}
};

HEAP_SUITE(cache, binned, cases);
HEAP_SUITE(cache, system, cases);
