/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The six jobs, for the side whose adapter is named by SIDE: a type map_t, and
 * J(begin), J(store), J(fetch), J(drop), J(total) and J(end).
 */

static void J(add_all)(map_t *m, size_t n)
{
	J(begin)(m);
	for (size_t i = 0; i < n; i++)
		MUST(J(store)(m, KEY(i), VALUE(i)));
}

static void J(fill)(map_t *m, size_t n)
{
	J(add_all)(m, n);
	SETTLE(m);
}

static void J(inserting)(struct bench_run *run)
{
	REPEAT(run) {
		map_t m;

		TIMED(run, run->n)
			J(add_all)(&m, run->n);
		J(end)(&m);
	}
}

static __always_inline void J(looking)(struct bench_run *run, size_t offset)
{
	const size_t n = run->n;
	size_t found = 0;
	u64 sum = 0;
	map_t m;

	J(fill)(&m, n);
	TIMED(run, 4 * BENCH_OPS)
		for (size_t i = 0; i < 4 * BENCH_OPS; i++) {
			const u64 *value = (const u64 *)J(fetch)(&m, KEY(offset + pick(i, n)));

			if (value) {
				sum += *value;
				found++;
			}
		}
	bench_use(sum);
	J(end)(&m);
	if (found != (offset ? 0 : 4 * BENCH_OPS))
		bench_fail("a look-up gave the wrong answer");
}

static void J(hitting)(struct bench_run *run)
{
	J(looking)(run, 0);
}

static void J(missing)(struct bench_run *run)
{
	J(looking)(run, run->n);
}

/* In an order that has nothing to do with that of insertion. The step is prime. */
static void J(erasing)(struct bench_run *run)
{
	const size_t n = run->n, step = 2654435761U % n;

	REPEAT(run) {
		size_t dropped = 0;
		map_t m;

		J(fill)(&m, n);
		TIMED(run, n)
			for (size_t i = 0, at = 0; i < n; i++) {
				dropped += J(drop)(&m, KEY(at));
				at += at + step < n ? step : step - n;
			}
		J(end)(&m);
		if (dropped != n)
			bench_fail("an erase gave the wrong answer");
	}
}

/* Drop the oldest and add a new one, until all have been replaced. */
static void J(churning)(struct bench_run *run)
{
	const size_t n = run->n, ops = n > BENCH_OPS ? n : BENCH_OPS;
	map_t m;

	J(fill)(&m, n);
	TIMED(run, ops)
		for (size_t i = 0; i < ops; i++)
			MUST(!J(drop)(&m, KEY(i)) || J(store)(&m, KEY(n + i), VALUE(i)));
	J(end)(&m);
}

static void J(iterating)(struct bench_run *run)
{
	const size_t n = run->n;
	map_t m;

	J(fill)(&m, n);
	for_each_job(run, n) {
		const u64 total = J(total)(&m);

		bench_use(&m);
		if (total != (u64)n * (n - 1) / 2)
			bench_fail("a loop gave the wrong answer");
	}
	J(end)(&m);
}
