// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The benchmarks as a program: bench ROUNDS [ONLY]. */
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

int main(int argc, char **argv)
{
	if (argc > 1)
		bench_rounds = atoi(argv[1]);
	if (argc > 2)
		bench_only = argv[2];
	bench_sequences();
	bench_maps();
	return 0;
}
