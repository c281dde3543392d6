// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The clock, and failing, in a process. */
#include "../bench.h"

#include <stdlib.h>
#include <time.h>

u64 bench_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void bench_fail(const char *why)
{
	pr_err("bench: %s\n", why);
	exit(EXIT_FAILURE);
}
