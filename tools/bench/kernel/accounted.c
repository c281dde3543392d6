// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Requests with GFP_KERNEL_ACCOUNT. They cost kmalloc little unless the caller is in a cgroup. */
#define BENCH_GFP	GFP_KERNEL_ACCOUNT

#include "sides.h"

BOTH(small, pairs, 64);
BOTH(mixed, pairs, 0);
BOTH(burst, bursts, BURST, 256);
BOTH(churn, replace, 0);

static void compare_all(const char *group)
{
	bench_compare(group, "64 B, freed at once", small, 0);
	bench_compare(group, "16 B to 4 KiB, freed at once", mixed, 0);
	bench_compare(group, "1,024 x 256 B, then freed", burst, 0);
	bench_compare(group, "10,000 live, replaced at random", churn, 0);
}

void bench_accounted(void)
{
	static const struct ka_heap_opts opts = { .account = true };

	compare_all("accounted to the caller");
	if (bench_remake_heap(&opts))
		compare_all("accounted to the heap");
}
