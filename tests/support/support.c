// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "owner.h"

static struct ka_heap_opts suite_opts;

static int with_heap(struct kunit *test, struct ka_heap_opts opts)
{
	suite_opts = opts;
	test_heap = ka_heap_create("test", &opts);
	test->priv = test_heap;
	return test->priv ? 0 : -ENOMEM;
}

int with_binned_heap(struct kunit *test)
{
	return with_heap(test, (struct ka_heap_opts){ .backend = KA_BACKEND_BINNED, .hot = true });
}

int with_cold_heap(struct kunit *test)
{
	return with_heap(test, (struct ka_heap_opts){ .backend = KA_BACKEND_BINNED });
}

int with_system_heap(struct kunit *test)
{
	return with_heap(test, (struct ka_heap_opts){ .backend = KA_BACKEND_SYSTEM });
}

void heap_must_be_empty(struct kunit *test)
{
	struct ka_heap *heap = test->priv;

	on_destroy.fn = NULL;
	ka_heap_fail_from(ka_default_heap, 0);
	if (!heap)
		return;
	ka_heap_trim(heap);	/* which also waits for drains, during which counts are inexact */
	KUNIT_EXPECT_EQ(test, stats_of(heap).live_objects, 0);
	KUNIT_EXPECT_EQ(test, stats_of(heap).live_bytes, 0);
	KUNIT_EXPECT_EQ(test, stats_of(heap).footprint_bytes, 0);
	KUNIT_EXPECT_EQ(test, ka_heap_destroy(heap), 0);
	test->priv = NULL;
}

struct ka_heap *remake_heap(struct kunit *test, size_t limit)
{
	heap_must_be_empty(test);
	suite_opts.limit = limit;
	KUNIT_ASSERT_EQ(test, with_heap(test, suite_opts), 0);
	return test->priv;
}

struct ka_heap_stats stats_of(struct ka_heap *heap)
{
	struct ka_heap_stats stats;

	ka_heap_stats(heap, &stats);
	return stats;
}

int effort(struct ka_heap *heap, int steps)
{
	return stats_of(heap).backend == KA_BACKEND_SYSTEM ? steps / 12 : steps;
}

void need_pools(struct kunit *test)
{
	if (stats_of(test->priv).backend != KA_BACKEND_BINNED || !suite_opts.hot)
		kunit_skip(test, "needs pools from the start");
}

void need_sanitizer(struct kunit *test)
{
	if (!KA_SANITIZED)
		kunit_skip(test, "needs KASAN or ASan");
}

void *must_kvalloc(struct kunit *test, size_t size)
{
	void *obj = ka_kvalloc(test->priv, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, obj);
	return obj;
}

bool is_usually_aligned(const void *obj, size_t size)
{
	return IS_ALIGNED((unsigned long)obj, min_t(size_t, size & -size, MOST_ALIGN));
}

void *must_alloc(struct kunit *test, size_t size)
{
	void *obj = size <= MIB ? ka_alloc(test->priv, size, GFP_KERNEL) :
				  ka_kvalloc(test->priv, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, obj);
	return obj;
}

struct ka_cache *must_cache(struct kunit *test, size_t size, const struct ka_cache_opts *opts)
{
	struct ka_cache *cache = ka_cache_create(test->priv, "cache", size, opts);

	KUNIT_ASSERT_NOT_NULL(test, cache);
	return cache;
}

void *aligned_scrap(struct kunit *test, size_t size)
{
	void *scrap = kunit_kzalloc(test, size + 63, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, scrap);
	return (void *)ALIGN((unsigned long)scrap, 64);
}

void **pointers(struct kunit *test, size_t n)
{
	return aligned_scrap(test, n * sizeof(void *));
}

struct script script;

u32 random_below(u64 *seed, u32 limit)
{
	if (script.at < script.len && limit) {
		u32 value = 0;

		for (u32 rest = limit - 1; rest && script.at < script.len; rest >>= 8)
			value = value << 8 | script.bytes[script.at++];
		return value % limit;
	}
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (*seed >> 32) * limit >> 32;
}

size_t random_size(u64 *seed, unsigned int doublings)
{
	return 1 + random_below(seed, 16U << random_below(seed, doublings + 1));
}

void *take_any(u64 *seed, void **objs, size_t n)
{
	void **at = objs + random_below(seed, n), *obj = *at;

	*at = objs[n - 1];
	return obj;
}

bool all_bytes(const void *ptr, u8 value, size_t size)
{
	return !size || (*(const u8 *)ptr == value && !memcmp(ptr, ptr + 1, size - 1));
}

__no_sanitize_address bool all_bytes_unchecked(const void *ptr, u8 value, size_t size)
{
	for (const u8 *byte = ptr; size; size--)
		if (*byte++ != value)
			return false;
	return true;
}

void check_trap(struct kunit *test, const struct ka_trap *trap, enum ka_misuse kind,
		const char *text, int line)
{
	KUNIT_EXPECT_TRUE_MSG(test, trap->count == 1 && trap->kind == kind &&
			      strstr(trap->message, text),
			      "line %d: wanted \"%s\", got %u reports: \"%s\"",
			      line, text, trap->count, trap->message);
}
