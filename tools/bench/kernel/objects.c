// SPDX-License-Identifier: GPL-2.0 OR MIT
/* An object cache against a kmem_cache with the same options, or a mempool over that. */
#include "sides.h"

#define RESERVE	16

#define THREE(peer, name, id)								\
	COMPARE(OBJECT_CACHE, peer, name, id##_pairs, pairs, 1);			\
	COMPARE(OBJECT_CACHE, peer, name, id##_batches, bursts, BURST, 1);		\
	COMPARE(OBJECT_CACHE, peer, name, id##_random, replace, 1);			\
	static const struct bench_side *const id[] = { id##_pairs, id##_batches, id##_random }

THREE(KMEM_CACHE, "kmem_cache", against_cache);
THREE(MEMPOOL, "mempool", against_pool);

static void construct(void *obj)
{
	INIT_LIST_HEAD(obj + sizeof(long));
}

static void compare_kind(const char *kind, size_t size, const struct ka_cache_opts *opts)
{
	static const char *const works[] = { "pairs", "batches of 1,024", "10,000 at random" };
	const slab_flags_t flags = opts->typesafe_by_rcu ? SLAB_TYPESAFE_BY_RCU : 0;
	const struct bench_side *const *sides = opts->reserve ? against_pool : against_cache;
	char work[64];

	bench_cache = kmem_cache_create("bench", size, 0, flags, opts->ctor);
	bench_pool = bench_cache ? mempool_create_slab_pool(RESERVE, bench_cache) : NULL;
	bench_object_cache = ka_cache_create(bench_heap, "bench", size, opts);
	if (!bench_pool || !bench_object_cache)
		bench_fail("no cache");
	for (size_t i = 0; bench_pool && bench_object_cache && i < ARRAY_SIZE(works); i++) {
		snprintf(work, sizeof(work), "%s, %zu B, %s", kind, size, works[i]);
		bench_compare("objects", work, sides[i], 0);
	}
	ka_cache_destroy(bench_object_cache);
	mempool_destroy(bench_pool);
	kmem_cache_destroy(bench_cache);
}

void bench_objects(void)
{
	static const size_t object_sizes[] = { 136, 1040 };

	for (size_t i = 0; i < ARRAY_SIZE(object_sizes); i++) {
		const size_t size = object_sizes[i];

		compare_kind("plain", size, &(struct ka_cache_opts){});
		compare_kind("constructor", size, &(struct ka_cache_opts){ .ctor = construct });
		compare_kind("type-safe", size, &(struct ka_cache_opts){ .typesafe_by_rcu = true });
		compare_kind("reserve", size, &(struct ka_cache_opts){ .reserve = RESERVE });
	}
}
