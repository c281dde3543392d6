/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Timing karena beside its peers. tools/bench/report.awk reads what this prints. */
#ifndef BENCH_H
#define BENCH_H

#include <karena/types.h>

#ifdef __KERNEL__
#include <linux/sched.h>
#elif !defined(__cplusplus)
#include <karena/user/basics.h>
#endif

/* A stopwatch that a side starts and stops around the work that counts. */
struct bench_run {
	u64 ns, ops;
	size_t n;	/* the size of the job */
	void *from;	/* an allocator workload's heap or cache, */
	void **objs;	/* and room for its pointers */
};

struct bench_side {
	const char *name;
	void (*run)(struct bench_run *run);
};

extern unsigned int bench_rounds;
extern char *bench_only;

u64 bench_now(void);

static inline void bench_start(struct bench_run *run)
{
	run->ns -= bench_now();
}

static inline void bench_stop(struct bench_run *run, u64 ops)
{
	run->ns += bench_now();
	run->ops += ops;
}

/* Make the compiler believe that @value is used, and that memory is too. */
#define bench_use(value)	({ __asm__ __volatile__("" : : "r"(value) : "memory"); })

static inline u64 bench_random(u64 *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (*state ^ *state >> 32) * 0x9e3779b97f4a7c15ULL >> 32;
}

bool bench_wanted(const char *group);
/* Run each of @sides in turn, round after round. karena is first, and a NULL name ends them. */
void bench_compare(const char *group, const char *work, const struct bench_side *sides, size_t n);
/* End the run as failed: a peer that ran out of memory has not been timed. */
void bench_fail(const char *why);

#define MUST(err)	({ if (unlikely(err)) { bench_fail("out of memory"); return; } })

/* Do as much as this in each round, by repeating the job. */
#define BENCH_OPS	(1 << 18)

extern u32 noise[BENCH_OPS];	/* random, once draw_inputs() has been called */

/* For a macro that pastes its arguments, which must be expanded first. */
#define WITH(macro, ...)	macro(__VA_ARGS__)

#define REPEAT(run)	while ((run)->ops < BENCH_OPS)
#define TIMED(run, ops) \
	for (bool once = (bench_start(run), true); once; once = (bench_stop(run, ops), false))

/* Repeat a job of @ops operations, timing so many at once that the clock is a small part. */
#define BATCH(run)	(1 + 8192 / (run)->n)
#define for_each_job(run, ops)					\
	REPEAT(run)						\
		TIMED(run, BATCH(run) * (ops))			\
			for (size_t job = BATCH(run); job; job--)

/* One side of one piece of work, on one kind of element. A NULL @work ends a table. */
struct bench_entry {
	const char *work, *variant;
	struct bench_side side;
};

/* Compare each entry of @ours with those of @peers that do the same, at each size. */
void bench_tables(const char *group, const struct bench_entry *ours,
		  const struct bench_entry *peers, const size_t *(*sizes)(const char *work));

/* Compare the cost of @run at @n with its own at a tenth of that. */
void bench_tenfold(const char *work, void (*run)(struct bench_run *run), size_t n);

void bench_growth(void);
void bench_job(void);
void bench_sequences(void);
void bench_maps(void);

#endif
