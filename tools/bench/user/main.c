// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The benchmarks as a program: bench ROUNDS [ONLY]. */
#include "../inputs.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc > 1)
		bench_rounds = atoi(argv[1]);
	if (argc > 2)
		bench_only = argv[2];
	draw_inputs();
	if (bench_wanted("job"))
		bench_job();
	if (bench_wanted("growth"))
		bench_growth();
	bench_sequences();
	bench_maps();
	return 0;
}
