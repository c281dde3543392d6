// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Running the sides of a benchmark in turn. */
#include "bench.h"

unsigned int bench_rounds = 3;
char *bench_only;

bool bench_wanted(const char *group)
{
	return !bench_only || strstr(bench_only, group);
}

void bench_compare(const char *group, const char *work, const struct bench_side *sides,
		   const void *arg)
{
	/* Round 0 only warms up. */
	for (unsigned int round = 0; round <= bench_rounds; round++) {
		for (const struct bench_side *side = sides; side->name; side++) {
			struct bench_run run = { .arg = arg };

			side->run(&run);
			if (round)
				pr_info("result|%s|%s|%s|%llu|%llu\n", group, work, side->name,
					run.ns, run.ops);
			cond_resched();
		}
	}
}
