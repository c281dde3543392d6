// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each container at two sizes. An operation adds an element, and later reads it. */
#include "bench.h"

#include <karena/bit_array.h>
#include <karena/chunked_array.h>
#include <karena/map.h>
#include <karena/set.h>
#include <karena/sorted_map.h>

#define LARGE	900000

KA_DEFINE_ARRAY(array, u64);
KA_DEFINE_BIT_ARRAY(bits);
KA_DEFINE_CHUNKED_ARRAY(chunked, u64);
KA_DEFINE_SPARSE_ARRAY(sparse, u64);
KA_DEFINE_SET(set, u64);
KA_DEFINE_MAP(map, u64, u64);
KA_DEFINE_SORTED_MAP(sorted, u64, u64);

/* Sizes from half to whole, so that neither side is just before or after a growth. */
#define GROWTH(name, add, read)								\
static void name##_cost(struct bench_run *run, bool memory)				\
{											\
	for (size_t n = run->n / 2; n < run->n; n += run->n / 8) {			\
		ka_scoped(name) c = {};							\
		struct bench_run timed = {};						\
											\
		bench_start(&timed);							\
		for (u64 i = 0; i < n; i++)						\
			MUST((add) < 0);						\
		for (u64 i = 0; i < n; i++)						\
			bench_use(read);						\
		bench_stop(&timed, n);							\
		run->ns += memory ? name##_allocated_size(&c) : timed.ns;		\
		run->ops += n;								\
	}										\
}											\
											\
static void name##_time(struct bench_run *run) { name##_cost(run, false); }		\
static void name##_memory(struct bench_run *run) { name##_cost(run, true); }

GROWTH(array, array_push(&c, i, GFP_KERNEL), *array_at(&c, i))
GROWTH(bits, bits_push(&c, i % 2, GFP_KERNEL), bits_test(&c, i))
GROWTH(chunked, chunked_push(&c, i, GFP_KERNEL), *chunked_at(&c, i))
GROWTH(sparse, sparse_add(&c, i, GFP_KERNEL), *sparse_at(&c, i))
GROWTH(set, set_put(&c, i * 4096, GFP_KERNEL), set_contains(&c, i * 4096))
GROWTH(map, map_put(&c, i * 4096, i, GFP_KERNEL), *map_get(&c, i * 4096))
GROWTH(sorted, sorted_put(&c, i, i, GFP_KERNEL), *sorted_get(&c, i))

#define COMPARE(name, what) do {					\
	bench_tenfold(what, name##_time, LARGE);			\
	bench_tenfold(what ", bytes each", name##_memory, LARGE);	\
} while (0)

void bench_growth(void)
{
	COMPARE(array, "array");
	COMPARE(bits, "bit array");
	COMPARE(chunked, "chunked array");
	COMPARE(sparse, "sparse array");
	COMPARE(set, "set");
	COMPARE(map, "map");
	COMPARE(sorted, "sorted map, in order");
}
