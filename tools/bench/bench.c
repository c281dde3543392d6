// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Running the sides of a benchmark in turn. */
#include "bench.h"

unsigned int bench_rounds = 3;
char *bench_only;

bool bench_wanted(const char *group)
{
	const char *word = bench_only;

	for (; word && *word; word += strcspn(word, ","), word += !!*word)
		if (!strncmp(group, word, strcspn(word, ",")))
			return true;
	return !word;
}

void bench_compare(const char *group, const char *work, const struct bench_side *sides, size_t n)
{
	const bool huge = n >= 1000000;
	const unsigned int rounds = huge ? DIV_ROUND_UP(bench_rounds, 3) : bench_rounds;

	/* Round 0 only warms up, which a huge job does not need. */
	for (unsigned int round = huge; round <= rounds; round++) {
		for (const struct bench_side *side = sides; side->name; side++) {
			struct bench_run run = { .n = n };

			side->run(&run);
			if (round)
				pr_info("result|%s|%s|%s|%llu|%llu\n", group, work, side->name,
					run.ns, run.ops);
			cond_resched();
		}
	}
}

static void (*tenfold_run)(struct bench_run *run);

static void a_tenth(struct bench_run *run)
{
	run->n /= 10;
	tenfold_run(run);
}

void bench_tenfold(const char *work, void (*run)(struct bench_run *run), size_t n)
{
	const struct bench_side sides[] = { { "karena", run }, { "a tenth", a_tenth }, {} };

	tenfold_run = run;
	bench_compare("growth", work, sides, n);
}

static void compare_entry(const char *group, const struct bench_entry *ours,
			  const struct bench_entry *peer, const size_t *n)
{
	struct bench_side sides[6] = { ours->side };
	char work[64];
	size_t nr = 1;

	for (; peer->work; peer++)
		if (!strcmp(peer->work, ours->work) && !strcmp(peer->variant, ours->variant))
			sides[nr++] = peer->side;
	for (; nr > 1 && *n; n++) {
		snprintf(work, sizeof(work), "%s, %s, %zu", ours->work, ours->variant, *n);
		bench_compare(group, work, sides, *n);
	}
}

void bench_tables(const char *group, const struct bench_entry *ours,
		  const struct bench_entry *peers, const size_t *(*sizes)(const char *work))
{
	for (; ours->work; ours++)
		if (bench_wanted(group) || bench_wanted(ours->work))
			compare_entry(group, ours, peers, sizes(ours->work));
}
