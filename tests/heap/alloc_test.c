// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The calls that allocate and free, on both back ends. */
#include "../support/support.h"

static const size_t sizes[] = {
	1, 8, 24, 96, 192, 257, 288, 1000, 4096, 12288, 16000, 32768, 32769, 64 * KIB, 100000,
	5 * MIB,
};

#define for_each_size(size) \
	for (size_t at = 0, size; at < ARRAY_SIZE(sizes) && (size = sizes[at]); at++)

static void expect_usual_object(struct kunit *test, size_t size)
{
	char *obj = must_alloc(test, size);
	size_t usable = ka_usable_size(test->priv, obj);

	KUNIT_ASSERT_TRUE_MSG(test, usable >= size && usable == ka_quantize(test->priv, size) &&
			      is_usually_aligned(obj, size > MIB ? TEST_PAGE : size),
			      "size %zu got %zu bytes at %lx", size, usable, (unsigned long)obj);
	obj[0] = 1;
	obj[usable - 1] = 1;
	ka_free(test->priv, obj);
}

static void every_size_is_aligned_and_usable(struct kunit *test)
{
	for (size_t size = 1; size <= 36 * KIB; size += size < 1024 ? 1 : 32)
		expect_usual_object(test, size);
	for_each_size(size)
		expect_usual_object(test, size);
}

static void size_zero_and_null_are_harmless(struct kunit *test)
{
	struct ka_heap *heap = test->priv;

	KUNIT_EXPECT_PTR_EQ(test, ka_alloc(heap, 0, GFP_KERNEL), ZERO_SIZE_PTR);
	KUNIT_EXPECT_PTR_EQ(test, ka_calloc(heap, 0, SIZE_MAX, GFP_KERNEL), ZERO_SIZE_PTR);
	KUNIT_EXPECT_PTR_EQ(test, ka_alloc_aligned(heap, 0, 64, GFP_KERNEL), ZERO_SIZE_PTR);
	KUNIT_EXPECT_PTR_EQ(test, ka_memdup(heap, NULL, 0, GFP_KERNEL), ZERO_SIZE_PTR);
	KUNIT_EXPECT_EQ(test, ka_usable_size(heap, ZERO_SIZE_PTR), 0);
	KUNIT_EXPECT_EQ(test, ka_usable_size(heap, NULL), 0);
	KUNIT_EXPECT_EQ(test, ka_quantize(heap, 0), 0);
	ka_free(heap, ZERO_SIZE_PTR);
	ka_free(heap, NULL);
	ka_free_sensitive(heap, ZERO_SIZE_PTR);
	ka_free_sensitive(heap, NULL);
	KUNIT_EXPECT_EQ(test, stats_of(heap).peak_bytes, 0);
}

static void the_impossible_gives_null(struct kunit *test)
{
	static const size_t huge[] = { KA_MAX_SIZE + 1, SIZE_MAX / 2, SIZE_MAX - 15, SIZE_MAX };
	static const size_t bad_align[] = { 0, 3, 48, SIZE_MAX / 2 + 1, SIZE_MAX };
	struct ka_heap *heap = test->priv;

	for (size_t i = 0; i < ARRAY_SIZE(huge); i++) {
		KUNIT_EXPECT_NULL(test, ka_alloc(heap, huge[i], GFP_KERNEL | __GFP_NOFAIL));
		KUNIT_EXPECT_NULL(test, ka_alloc_aligned(heap, huge[i], 4096, GFP_KERNEL));
		KUNIT_EXPECT_EQ(test, ka_quantize(heap, huge[i]), huge[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad_align); i++)
		KUNIT_EXPECT_NULL(test, ka_alloc_aligned(heap, 64, bad_align[i], GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_calloc(heap, SIZE_MAX / 16 + 2, 16, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_new_array(heap, u64, SIZE_MAX / 8 + 2, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_alloc_node(heap, 64, 1 << 20, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_alloc_node(heap, 64, -2, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, stats_of(heap).failures, 17);
	KUNIT_EXPECT_EQ(test, stats_of(heap).peak_bytes, 0);
}

static void any_alignment_is_honoured(struct kunit *test)
{
	static const size_t some[] = { 1, 100, 5000, 40000 };

	for (size_t align = 1; align <= 16 * MIB; align *= 2) {
		for (size_t i = 0; i < ARRAY_SIZE(some); i++) {
			void *obj = align <= MIB ?
				    ka_alloc_aligned(test->priv, some[i], align, GFP_KERNEL) :
				    ka_kvalloc_aligned(test->priv, some[i], align, GFP_KERNEL);

			KUNIT_ASSERT_NOT_NULL(test, obj);
			KUNIT_EXPECT_EQ(test, (unsigned long)obj % align, 0);
			KUNIT_EXPECT_GE(test, ka_usable_size(test->priv, obj), some[i]);
			memset(obj, 1, ka_usable_size(test->priv, obj));
			ka_free(test->priv, obj);
		}
	}
}

static void zeroing_covers_the_usable_size(struct kunit *test)
{
	for_each_size(size) {
		for (int round = 0; round < 3; round++) {
			void *obj = size > MIB || round == 1 ?
				    ka_kvcalloc(test->priv, size, 1, GFP_KERNEL) :
				    ka_zalloc(test->priv, size, GFP_KERNEL);
			size_t usable = ka_usable_size(test->priv, obj);

			KUNIT_ASSERT_NOT_NULL(test, obj);
			KUNIT_EXPECT_TRUE(test, all_bytes(obj, 0, usable));
			memset(obj, 0xa5, usable);
			ka_free(test->priv, obj);
		}
	}
}

static void typed_objects_are_aligned_and_zeroed(struct kunit *test)
{
	struct line { char bytes[65]; } __aligned(64);
	struct wide { char byte; } __aligned(16384);
	struct line *lines = ka_new_array(test->priv, struct line, 3, GFP_KERNEL);
	struct wide *wide = ka_new_array(test->priv, struct wide, 3, GFP_KERNEL);
	u64 *one = ka_new(test->priv, u64, GFP_KERNEL);

	KUNIT_ASSERT_TRUE(test, lines && wide && one);
	KUNIT_EXPECT_EQ(test, (unsigned long)lines % 64, 0);
	KUNIT_EXPECT_EQ(test, (unsigned long)wide % 16384, 0);
	KUNIT_EXPECT_TRUE(test, all_bytes(lines, 0, 3 * sizeof(*lines)));
	KUNIT_EXPECT_TRUE(test, all_bytes(wide, 0, 3 * sizeof(*wide)));
	KUNIT_EXPECT_EQ(test, *one, 0);
	ka_free_bulk(test->priv, 3, (void *[]){ lines, wide, one });
}

static void realloc_keeps_contents_and_zeroes_growth(struct kunit *test)
{
	size_t had = 0;
	u64 seed = 1;
	u8 *obj = NULL;

	for (u8 stamp = 1; stamp; stamp++) {
		size_t size = stamp % 2 ? random_size(&seed, 14) : had + random_below(&seed, 9);

		size -= stamp % 3 ? 0 : size / 8;
		obj = ka_realloc(test->priv, obj, size, GFP_KERNEL | __GFP_ZERO);
		KUNIT_ASSERT_TRUE(test, obj && is_usually_aligned(obj, size));
		KUNIT_ASSERT_TRUE(test, all_bytes(obj, stamp - 1, min(had, size)));
		KUNIT_ASSERT_TRUE(test, size <= had || all_bytes(obj + had, 0, size - had));
		memset(obj, stamp, size);
		had = size;
	}
	KUNIT_EXPECT_PTR_EQ(test, ka_realloc(test->priv, obj, 0, GFP_KERNEL), ZERO_SIZE_PTR);
}

/* From sizes that need little alignment to those nearby that need the most. */
static void realloc_keeps_the_alignment_rule(struct kunit *test)
{
	static const gfp_t flags[] = { GFP_KERNEL, GFP_KERNEL_ACCOUNT, GFP_KERNEL | __GFP_ZERO };
	u64 seed = 4;

	for (int step = effort(test->priv, 3000); step; step--) {
		const size_t size = (step % 2 ? 16 : 48) << random_below(&seed, 13);
		const size_t from = size / 2 + random_below(&seed, size) + 1;
		const gfp_t gfp = flags[random_below(&seed, ARRAY_SIZE(flags))];
		void *objs[3];

		KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, from, 3, objs, gfp), 0);
		for (size_t i = 0; i < ARRAY_SIZE(objs); i++) {
			objs[i] = ka_realloc(test->priv, objs[i], size, gfp);
			KUNIT_ASSERT_TRUE_MSG(test, objs[i] && is_usually_aligned(objs[i], size),
					      "from %zu to %zu", from, size);
		}
		ka_free_bulk(test->priv, ARRAY_SIZE(objs), objs);
	}
}

static void shrinking_is_not_subject_to_injection(struct kunit *test)
{
	for_each_size(size) {
		void *obj = memset(must_alloc(test, size), 7, size);

		ka_heap_fail_from(test->priv, 1);
		obj = ka_kvrealloc(test->priv, obj, size / 3 + 1, GFP_KERNEL);
		ka_heap_fail_from(test->priv, 0);
		KUNIT_ASSERT_TRUE(test, obj && all_bytes(obj, 7, size / 3 + 1));
		ka_free(test->priv, obj);
	}
}

static void a_large_object_that_shrinks_gives_memory_back(struct kunit *test)
{
	void *obj = memset(must_alloc(test, 20 * MIB), 7, 20 * MIB);

	for (size_t size = 9 * MIB; size > 32 * KIB; size /= 3) {
		obj = ka_kvrealloc(test->priv, obj, size, GFP_KERNEL);
		KUNIT_ASSERT_TRUE(test, obj && all_bytes(obj, 7, size));
		ka_heap_trim(test->priv);
		KUNIT_EXPECT_LT(test, stats_of(test->priv).footprint_bytes, 2 * size + TEST_PAGE);
	}
	ka_free(test->priv, obj);
}

static void a_failed_realloc_keeps_the_object(struct kunit *test)
{
	void *obj = memset(must_alloc(test, 100), 7, 100);

	KUNIT_EXPECT_NULL(test, ka_realloc(test->priv, obj, SIZE_MAX, GFP_KERNEL));
	KUNIT_EXPECT_TRUE(test, all_bytes(obj, 7, 100));
	ka_free(test->priv, obj);
}

static void growing_by_small_steps_copies_little(struct kunit *test)
{
	size_t copied = 0, size = 32 * KIB;
	void *obj;

	if (KA_SANITIZED)
		kunit_skip(test, "a sanitizer needs exact sizes");
	for (obj = must_alloc(test, size); size < 2 * MIB; size += 1000) {
		void *grown = ka_kvrealloc(test->priv, obj, size + 1000, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, grown);
		copied += grown == obj ? 0 : size;
		obj = grown;
	}
	KUNIT_EXPECT_LT(test, copied, 6 * size);
	ka_free(test->priv, obj);
}

static void duplicates_are_exact(struct kunit *test)
{
	static const char unended[3] = { 'a', 'b', 'c' };
	void *copies[] = {
		ka_strdup(test->priv, "hello", GFP_KERNEL),
		ka_strdup(test->priv, "", GFP_KERNEL),
		ka_strndup(test->priv, unended, 3, GFP_KERNEL),
		ka_strndup(test->priv, "hi", 100, GFP_KERNEL),
		ka_memdup(test->priv, "a\0b", 4, GFP_KERNEL),
	};

	KUNIT_EXPECT_STREQ(test, copies[0], "hello");
	KUNIT_EXPECT_STREQ(test, copies[1], "");
	KUNIT_EXPECT_STREQ(test, copies[2], "abc");
	KUNIT_EXPECT_STREQ(test, copies[3], "hi");
	KUNIT_EXPECT_EQ(test, memcmp(copies[4], "a\0b", 4), 0);
	KUNIT_EXPECT_NULL(test, ka_strdup(test->priv, NULL, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_strndup(test->priv, NULL, 3, GFP_KERNEL));
	ka_free_bulk(test->priv, ARRAY_SIZE(copies), copies);
}

static void bulk_objects_are_distinct_and_zeroed(struct kunit *test)
{
	static const size_t counts[] = { 0, 1, 61, 62, 63, 500 };
	const gfp_t zeroed = GFP_KERNEL | __GFP_ZERO;
	void **objs = pointers(test, 500);

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		const size_t n = counts[i];

		KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, 72, n, objs, zeroed), 0);
		KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, n);
		for (size_t j = 0; j < n; j++) {
			KUNIT_EXPECT_TRUE(test, all_bytes(objs[j], 0, 72));
			memset(objs[j], 1, 72);
		}
		ka_free_bulk(test->priv, n, objs);
	}
}

static char *guarded_copy(struct ka_heap *heap, const char *text)
{
	char *copy = ka_strdup(heap, text, GFP_KERNEL);

	ka_guard(heap, copy);
	return *text ? ka_keep(copy) : NULL;
}

static void a_guard_frees_unless_kept(struct kunit *test)
{
	char *kept = guarded_copy(test->priv, "kept");

	KUNIT_EXPECT_NULL(test, guarded_copy(test->priv, ""));
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, 1);
	KUNIT_EXPECT_STREQ(test, kept, "kept");
	ka_free(test->priv, kept);
}

static void a_guard_skips_an_error_pointer(struct kunit *test)
{
	struct ka_trap trap;

	ka_trap_begin(&trap);
	for (long err = 1; err <= MAX_ERRNO; err += MAX_ERRNO - 1) {
		void *obj = ERR_PTR(-err);

		ka_guard(test->priv, obj);
	}
	KUNIT_EXPECT_EQ(test, ka_trap_end(&trap), KA_MISUSE_NONE);
}

static void free_all_empties_a_heap_that_stays_usable(struct kunit *test)
{
	u64 seed = 2;

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < 1000; i++) {
			void *obj = must_alloc(test, random_size(&seed, 12));

			if (i % 3 == 0)
				ka_free(test->priv, obj);
		}
		KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, 666);
		ka_free_all(test->priv);
		KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 0);
	}
}

/* An object by any of the calls, in place of @old, which holds @kept bytes of @stamp. */
static void *replace(struct kunit *test, u64 *seed, void *old, size_t kept, u8 stamp, size_t size)
{
	const size_t align = 1UL << random_below(seed, 13);
	const u32 how = random_below(seed, 8);
	struct ka_heap *heap = test->priv;
	void *obj = NULL;

	if (how == 0) {
		obj = ka_realloc(heap, old, size, GFP_KERNEL);
		KUNIT_ASSERT_TRUE(test, obj && all_bytes(obj, stamp, min(kept, size)));
		KUNIT_ASSERT_TRUE(test, is_usually_aligned(obj, size));
		return obj;
	}
	ka_free(heap, old);
	if (how == 1) {
		obj = ka_alloc_aligned(heap, size, align, GFP_KERNEL);
		KUNIT_ASSERT_TRUE(test, obj && IS_ALIGNED((unsigned long)obj, align));
	} else if (how == 2) {
		obj = ka_zalloc(heap, size, GFP_KERNEL);
		KUNIT_ASSERT_TRUE(test, obj && all_bytes(obj, 0, ka_usable_size(heap, obj)));
	} else if (how == 3) {
		void *objs[70];
		const size_t n = size > KIB ? 1 : 1 + random_below(seed, ARRAY_SIZE(objs));

		KUNIT_ASSERT_EQ(test, ka_alloc_bulk(heap, size, n, objs, GFP_KERNEL), 0);
		ka_free_bulk(heap, n - 1, objs + 1);
		obj = objs[0];
	}
	return obj ?: must_alloc(test, size);
}

static void random_use_matches_a_model(struct kunit *test)
{
	struct ka_heap *heap = test->priv;
	const int steps = effort(heap, 20000);
	void **objs = pointers(test, 1024);
	size_t live = 0, bytes = 0;
	u64 seed = 3;

	for (int step = 0; goes_on(step, steps); step++) {
		/* Phases of growth and decline make pools come and go. */
		const bool growing = random_below(&seed, 8) < (step / 2500 % 2 ? 1 : 7);
		const u32 i = random_below(&seed, 1024);
		size_t size = ka_usable_size(heap, objs[i]);

		KUNIT_ASSERT_TRUE(test, all_bytes(objs[i], i, size));
		live += growing - !!objs[i];
		bytes -= size;
		if (growing)
			objs[i] = replace(test, &seed, objs[i], size, i,
					  random_size(&seed, i % 16 ? 3 : 13));
		else
			ka_free(heap, ka_keep(objs[i]));
		size = ka_usable_size(heap, objs[i]);
		if (growing)
			memset(objs[i], i, size);
		bytes += size;

		if (random_below(&seed, 1000) == 999)
			ka_heap_trim(heap);
		if (step % 100 == 0) {
			struct ka_heap_stats stats = stats_of(heap);

			KUNIT_ASSERT_EQ(test, stats.live_objects, live);
			KUNIT_ASSERT_TRUE(test, stats.live_bytes == bytes || KA_SANITIZED);
			KUNIT_ASSERT_GE(test, stats.footprint_bytes,
					stats.live_bytes + stats.cached_bytes);
			KUNIT_ASSERT_GE(test, stats.peak_bytes, stats.footprint_bytes);
		}
	}
	ka_free_bulk(heap, 1024, objs);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_size_is_aligned_and_usable),
	KUNIT_CASE(size_zero_and_null_are_harmless),
	KUNIT_CASE(the_impossible_gives_null),
	KUNIT_CASE(any_alignment_is_honoured),
	KUNIT_CASE(zeroing_covers_the_usable_size),
	KUNIT_CASE(typed_objects_are_aligned_and_zeroed),
	KUNIT_CASE(realloc_keeps_contents_and_zeroes_growth),
	KUNIT_CASE(realloc_keeps_the_alignment_rule),
	KUNIT_CASE(shrinking_is_not_subject_to_injection),
	KUNIT_CASE(a_large_object_that_shrinks_gives_memory_back),
	KUNIT_CASE(a_failed_realloc_keeps_the_object),
	KUNIT_CASE(growing_by_small_steps_copies_little),
	KUNIT_CASE(duplicates_are_exact),
	KUNIT_CASE(bulk_objects_are_distinct_and_zeroed),
	KUNIT_CASE(a_guard_frees_unless_kept),
	KUNIT_CASE(a_guard_skips_an_error_pointer),
	KUNIT_CASE(free_all_empties_a_heap_that_stays_usable),
	KUNIT_CASE(random_use_matches_a_model),
	{}
};

HEAP_SUITE(alloc, binned, cases);
HEAP_SUITE(alloc, cold, cases);
HEAP_SUITE(alloc, system, cases);
