// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a heap adds to kmalloc for an object that is in no pool: instructions and bytes. */
#include "sides.h"

BOTH(small, pairs, 64);
BOTH(mixed, pairs, 0);
BOTH(churn, replace, 0);

/* The worst over every count, since the table's leaves are between half full and full. */
static void bytes_each(void)
{
	struct ka_heap_stats stats;
	size_t n, worst = 0;

	for (n = 0; n < 100000; n++) {
		bench_objs[n] = get(KARENA, bench_heap, 64);
		ka_heap_stats(bench_heap, &stats);
		worst = max(worst, DIV_ROUND_UP(stats.footprint_bytes, n + 1) - 64);
	}
	ka_free_bulk(bench_heap, n, bench_objs);
	pr_info("figure|system|most bytes added to each object|%zu|1\n", worst);
}

static void compare(const char *work, const struct bench_side *sides)
{
	struct bench_run ours = {}, peer = {};

	bench_compare("system", work, sides, 0);
	sides[0].run(&ours);
	sides[1].run(&peer);
	pr_info("figure|system|more instructions: %s|%lld|%llu\n", work, ours.ns - peer.ns,
		ours.ops);
}

void bench_system(void)
{
	static const struct ka_heap_opts opts = { .backend = KA_BACKEND_SYSTEM };

	if (!bench_remake_heap(&opts))
		return;
	compare("64 B, freed at once", small);
	compare("16 B to 4 KiB, freed at once", mixed);
	compare("10,000 live, replaced at random", churn);
	bytes_each();
}
