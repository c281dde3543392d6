// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a heap keeps for reuse: its bounds, and that reuse is safe. */
#include "../support/support.h"

/* The figures in docs/memory.md. */
#define BUNDLES		(1673 * KIB)	/* one of every class */
#define RECYCLERS	(9 * MIB)
#define SPARES		(2 * MIB)
#define QUARANTINE	(KA_SANITIZED ? MIB : 0)

static size_t bundle_len(size_t cls)
{
	return min_t(size_t, 64 * KIB / ka_class_size(cls), 62);
}

static void the_bound_holds_when_every_class_is_full(struct kunit *test)
{
	void **objs = pointers(test, KA_CLASSES * 24 * 62);
	size_t bundles = 0, total = 0;

	need_pools(test);
	stay_on_this_cpu();
	for (size_t cls = 0; cls < KA_CLASSES; cls++) {
		const size_t n = (KA_SANITIZED ? 4 : 24) * bundle_len(cls);

		KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, ka_class_size(cls), n, objs + total,
						    GFP_KERNEL), 0);
		bundles += bundle_len(cls) * ka_class_size(cls);
		total += n;
	}
	for (size_t size = 33 * KIB; size < 4 * MIB; size += size / 2)
		objs[total++] = must_alloc(test, size);
	ka_free_bulk(test->priv, total, objs);
	KUNIT_EXPECT_EQ(test, DIV_ROUND_UP(bundles, KIB) * KIB, BUNDLES);
	KUNIT_EXPECT_LE(test, stats_of(test->priv).cached_bytes,
			2 * BUNDLES + RECYCLERS + SPARES + QUARANTINE);
	KUNIT_EXPECT_GT(test, stats_of(test->priv).cached_bytes, 2 * BUNDLES);
}

static void free_blocks_are_kept_up_to_a_bound(struct kunit *test)
{
	const size_t room = 128 * KIB + RED_ZONE;
	void **objs = pointers(test, 100);

	need_pools(test);
	for (size_t i = 0; i < 100; i++)
		objs[i] = must_kvalloc(test, 128 * KIB);
	ka_free_bulk(test->priv, 100, objs);
	KUNIT_EXPECT_LE(test, stats_of(test->priv).footprint_bytes, SPARES + 16 * RECORD);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).cached_bytes,
			KEEPS_BLOCKS ? SPARES / room * room : 0);
}

static void a_reused_block_is_zeroed_and_aligned(struct kunit *test)
{
	void *obj, *was;

	need_pools(test);
	stay_on_this_cpu();
	was = memset(must_alloc(test, 192 * KIB), 7, 192 * KIB);
	ka_free(test->priv, was);
	obj = ka_zalloc(test->priv, 192 * KIB - 1, GFP_KERNEL);
	KUNIT_EXPECT_TRUE(test, obj && all_bytes(obj, 0, ka_usable_size(test->priv, obj)));
	KUNIT_EXPECT_EQ(test, obj == was, !KA_SANITIZED);
	ka_free(test->priv, obj);
	obj = ka_alloc_aligned(test->priv, 192 * KIB, MIB, GFP_KERNEL);
	KUNIT_EXPECT_TRUE(test, obj && IS_ALIGNED((unsigned long)obj, MIB));
	ka_free(test->priv, obj);
}

static void empty_pools_of_one_class_make_no_peak_for_another(struct kunit *test)
{
	void **objs = pointers(test, 4096);
	size_t peak;

	need_pools(test);
	stay_on_this_cpu();
	KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, 1000, 4096, objs, GFP_KERNEL), 0);
	ka_free_bulk(test->priv, 4096, objs);
	peak = stats_of(test->priv).peak_bytes;
	KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, 2000, 1000, objs, GFP_KERNEL), 0);
	KUNIT_EXPECT_LE(test, stats_of(test->priv).peak_bytes, peak + BUNDLES_OF_A_CLASS);
	ka_free_bulk(test->priv, 1000, objs);
}

static void slack_is_bounded_and_never_charged_to_a_limit(struct kunit *test)
{
	struct ka_heap *heap = test->priv;
	const size_t size = 640 * KIB;

	need_pools(test);
	stay_on_this_cpu();
	for (size_t limit = 0; limit <= 64 * MIB; limit += 64 * MIB) {
		ka_heap_set_limit(heap, limit);
		for (int i = 0; i < 12; i++) {
			ka_free(heap, must_alloc(test, MIB));
			KUNIT_EXPECT_EQ(test, ka_usable_size(heap, must_kvalloc(test, size)), size);
		}
		ka_heap_trim(heap);
		KUNIT_EXPECT_EQ(test, stats_of(heap).live_bytes, 12 * size);
		KUNIT_EXPECT_LE(test, stats_of(heap).footprint_bytes,
				12 * (size + RED_ZONE + RECORD) + (limit ? 0 : SPARES));
		ka_free_all(heap);
	}
}

static void growth_into_a_dirty_spare_is_zeroed(struct kunit *test)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_ZERO;
	void *obj = NULL;

	stay_on_this_cpu();
	ka_free(test->priv, memset(must_alloc(test, MIB), 7, MIB));
	for (size_t size = 576 * KIB; size < 2 * MIB; size += 100000) {
		obj = ka_kvrealloc(test->priv, obj, size, gfp);
		KUNIT_ASSERT_TRUE(test, obj && all_bytes(obj, 0, ka_usable_size(test->priv, obj)));
	}
	ka_free(test->priv, obj);
}

#define PHASE	(4 * MIB)

struct phase {
	struct ka_heap *heap;
	size_t size;
	unsigned int worker;
	void **objs;
	int err;
};

/* Allocate PHASE bytes and free them in random order, so that what is cached pins many pools. */
static void run_phase(void *arg, unsigned int worker)
{
	struct phase *phase = arg;
	size_t n = PHASE / phase->size;
	u64 seed = n;

	if (worker != phase->worker)
		return;
	phase->err = ka_alloc_bulk(phase->heap, phase->size, n, phase->objs, GFP_KERNEL);
	for (; n && !phase->err; n--)
		ka_free(phase->heap, take_any(&seed, phase->objs, n));
}

/* In the kernel, each phase leaves its bundles on another CPU, which then idles. */
static void work_that_moves_from_size_to_size_reuses_its_memory(struct kunit *test)
{
	struct phase phase = { .heap = test->priv, .objs = pointers(test, PHASE / 256) };

	need_pools(test);
	if (KA_SANITIZED)
		kunit_skip(test, "red zones and the quarantine take more");
	for (size_t cls = ka_class_of(256); cls < KA_CLASSES; cls += TRACES_CALLS ? 4 : 1) {
		phase.size = ka_class_size(cls);
		phase.worker = cls % WORKERS;
		if (cls < 28)
			run_phase(&phase, phase.worker);
		else
			in_parallel(run_phase, &phase);
		KUNIT_ASSERT_EQ(test, phase.err, 0);
	}
	KUNIT_EXPECT_LE(test, stats_of(phase.heap).peak_bytes, 2 * PHASE);
}

static void a_class_that_only_uses_its_cache_keeps_it(struct kunit *test)
{
	void *obj, *again = NULL;

	need_pools(test);
	if (KA_SANITIZED)
		kunit_skip(test, "under a sanitizer no call takes the fast path");
	stay_on_this_cpu();
	obj = must_alloc(test, 64);
	ka_free(test->priv, obj);
	for (int i = 0; i < 100; i++)
		must_alloc(test, 30000);
	KUNIT_EXPECT_TRUE(test, ka_alloc_fast(test->priv, 64, GFP_KERNEL, &again));
	KUNIT_EXPECT_PTR_EQ(test, again, obj);
	ka_free_all(test->priv);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(work_that_moves_from_size_to_size_reuses_its_memory),
	KUNIT_CASE(a_class_that_only_uses_its_cache_keeps_it),
	KUNIT_CASE(slack_is_bounded_and_never_charged_to_a_limit),
	KUNIT_CASE(growth_into_a_dirty_spare_is_zeroed),
	KUNIT_CASE(the_bound_holds_when_every_class_is_full),
	KUNIT_CASE(free_blocks_are_kept_up_to_a_bound),
	KUNIT_CASE(a_reused_block_is_zeroed_and_aligned),
	KUNIT_CASE(empty_pools_of_one_class_make_no_peak_for_another),
	{}
};

HEAP_SUITE(cached, binned, cases);
