// SPDX-License-Identifier: GPL-2.0 OR MIT
/* karena's side of the map benchmarks, and its containers against each other. */
#include "maps.h"

#include <karena/map.h>
#include <karena/sorted_map.h>

u64 peer_seed[2];

#define PEER	karena
#define ADAPTER	"maps-karena.h"
#include "maps-entries.h"

static void batched_hits(struct bench_run *run)
{
	const size_t n = run->n;
	struct karena_words m;
	static u64 keys[256], *values[256];
	u64 sum = 0;

	karena_words_fill(&m, n);
	TIMED(run, 4 * BENCH_OPS)
		for (size_t i = 0; i < 4 * BENCH_OPS;) {
			for (size_t j = 0; j < ARRAY_SIZE(keys); j++)
				keys[j] = word_key(pick(i++, n));
			MUST(karena_words_get_many(&m, keys, ARRAY_SIZE(keys),
						   values) != ARRAY_SIZE(keys));
			for (size_t j = 0; j < ARRAY_SIZE(keys); j++)
				sum += *values[j];
		}
	bench_use(sum);
	karena_words_release(&m);
}

KA_DEFINE_SORTED_MAP(sorted, u64, u64);

static void sorted_fill(struct sorted *m, size_t n)
{
	for (size_t i = 0; i < n; i++)
		MUST(sorted_put(m, word_key(i), i, GFP_KERNEL));
}

static void sorted_inserting(struct bench_run *run)
{
	for_each_job(run, run->n) {
		ka_scoped(sorted) m = {};

		sorted_fill(&m, run->n);
	}
}

static void sorted_hitting(struct bench_run *run)
{
	ka_scoped(sorted) m = {};
	const size_t n = run->n;
	u64 sum = 0;

	sorted_fill(&m, n);
	TIMED(run, BENCH_OPS)
		for (size_t i = 0; i < BENCH_OPS; i++)
			sum += *sorted_get(&m, word_key(pick(i, n)));
	bench_use(sum);
}

static void sorted_iterating(struct bench_run *run)
{
	ka_scoped(sorted) m = {};
	const size_t n = run->n;
	u64 sum = 0;

	sorted_fill(&m, n);
	for_each_job(run, n) {
		ka_sorted_map_for_each(sorted, &m, entry)
			sum += entry->value;
		bench_use(sum);
	}
}

KA_DEFINE_ARRAY(pairs, struct sorted_entry);

static __always_inline struct sorted_entry *pairs_scan(const struct pairs *v, u64 key)
{
	ka_array_for_each(pairs, v, entry)
		if (entry->key == key)
			return entry;
	return NULL;
}

static void pairs_fill(struct pairs *v, size_t n)
{
	for (size_t i = 0; i < n; i++)
		MUST(pairs_scan(v, word_key(i)) ||
		     pairs_push(v, (struct sorted_entry){ word_key(i), i }, GFP_KERNEL));
}

static void pairs_inserting(struct bench_run *run)
{
	for_each_job(run, run->n) {
		ka_scoped(pairs) v = {};

		pairs_fill(&v, run->n);
	}
}

static void pairs_hitting(struct bench_run *run)
{
	ka_scoped(pairs) v = {};
	const size_t n = run->n;
	u64 sum = 0;

	pairs_fill(&v, n);
	TIMED(run, BENCH_OPS)
		for (size_t i = 0; i < BENCH_OPS; i++)
			sum += pairs_scan(&v, word_key(pick(i, n)))->value;
	bench_use(sum);
}

static void map_building(struct bench_run *run)
{
	for_each_job(run, run->n) {
		struct karena_words m;

		karena_words_fill(&m, run->n);
		karena_words_release(&m);
	}
}

static const struct bench_entry ours[] = {
	EACH_ENTRY("karena", karena),
	{ "map batched hit", "u64", { "karena", batched_hits } },
	{ "sorted look-up", "u64", { "karena", sorted_hitting } },
	{ "sorted iterate", "u64", { "karena", sorted_iterating } },
	{}
};

static const struct bench_entry map_side[] = {
	{ "choose to build", "u64", { "karena", map_building } },
	{ "choose to look up", "u64", { "karena", karena_words_hitting } },
	{}
};

static const struct bench_entry rivals[] = {
	{ "choose to build", "u64", { "array", pairs_inserting } },
	{ "choose to build", "u64", { "sorted map", sorted_inserting } },
	{ "choose to look up", "u64", { "array", pairs_hitting } },
	{ "choose to look up", "u64", { "sorted map", sorted_hitting } },
	{}
};

static const size_t *sizes(const char *work)
{
	static const size_t few[] = { 1, 2, 4, 8, 16, 32, 64, 128, 0 }, sorted[] = { 8, 64, 512,
		0 };
	static const size_t usual[] = { 1000, 100000, BENCH_MOST_ENTRIES, 0 };

	if (strstr(work, "batched"))
		return usual + 2;
	return strstr(work, "choose") ? few : strstr(work, "sorted") ? sorted : usual;
}

void bench_maps(void)
{
	__ka_hash_seed(peer_seed);
	bench_tables("maps", ours, map_peers, sizes);
	bench_tables("choosing", map_side, rivals, sizes);
}
