// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * PROGRAM SIDE THREADS <RECORDING: time one allocator, on each thread at once.
 * PROGRAM SIDE 0 WORKLOAD: its peak resident memory, in a workload that fills its objects.
 */
#include "../inputs.h"

#include <stdlib.h>
#include <sys/resource.h>

#ifdef ON_KARENA
#include <karena/heap.h>

#define malloc(size)		ka_alloc(ka_default_heap, size, GFP_KERNEL)
#define calloc(n, size)		ka_calloc(ka_default_heap, n, size, GFP_KERNEL)
#define realloc(ptr, size)	ka_realloc(ka_default_heap, ptr, size, GFP_KERNEL)
#define free(ptr)		ka_free(ka_default_heap, ptr)
#endif

enum side { ONLY_SIDE };

static __always_inline void *touch(char *obj)
{
	if (unlikely(!obj))
		bench_fail("out of memory");
	WRITE_ONCE(*obj, 1);
	return obj;
}

#define get(side, from, size)	((void)(from), touch(malloc(size)))
#define put(side, from, obj)	((void)(from), free(obj))

#include "../workloads.h"

static void *objs[2][MOST_LIVE];
static pthread_barrier_t barrier;
static unsigned int threads;

#define WORK(id, fn, ...) \
	static void id(struct bench_run *run) { fn(ONLY_SIDE, run, ##__VA_ARGS__); }

WORK(small, pairs, 64)
WORK(mixed, pairs, 0)
WORK(burst, bursts, BURST, 256)
WORK(mixed_burst, bursts, 16384, 0)
WORK(churn, replace, 0)
WORK(big, pairs, 16000)
WORK(crowded, crowd)
WORK(recorded, replay)

static void grow(struct bench_run *run)
{
	size_t calls = 0;

	bench_start(run);
	for (size_t job = 0; calls < OPS; job++) {
		void *obj = NULL;

		for (size_t size = 8; size < sizes[job % SIZES] * 2UL; size += size / 2, calls++)
			obj = touch(realloc(obj, size));
		free(obj);
	}
	bench_stop(run, calls);
}

static void zeroed(struct bench_run *run)
{
	bench_start(run);
	for (size_t i = 0; i < OPS; i++)
		free(touch(calloc(1, sizes[i % SIZES])));
	bench_stop(run, OPS);
}

static void large(struct bench_run *run)
{
	void *held[4] = {};

	bench_start(run);
	for (size_t i = 0; i < 16384 + ARRAY_SIZE(held); i++) {
		free(held[i % 4]);
		held[i % 4] = i < 16384 ? touch(malloc(40000 + noise[i] % 400000)) : NULL;
	}
	bench_stop(run, 16384);
}

/* Each thread frees what the other has allocated. Waiting for it is off the clock. */
static void exchange(struct bench_run *run)
{
	while (run->ops < OPS) {
		bench_start(run);
		get_many(ONLY_SIDE, run, SENT, 192);
		bench_stop(run, 0);
		pthread_barrier_wait(&barrier);
		run->objs = objs[threads > 1 && run->objs == objs[0]];
		bench_start(run);
		put_many(ONLY_SIDE, run, SENT);
		bench_stop(run, SENT);
	}
}

static struct {
	const char *name;
	void (*run)(struct bench_run *run);
	u64 ns, ops;
} works[] = {
	{ "64 B, freed at once", small },
	{ "16 B to 4 KiB, freed at once", mixed },
	{ "1,024 x 256 B, then freed", burst },
	{ "16,384 of mixed sizes, then freed", mixed_burst },
	{ "10,000 live, replaced at random", churn },
	{ "a million live, replaced at random", crowded },
	{ "8,192 x 192 B, handed over", exchange },
	{ "16,000 B, freed at once", big },
	{ "40 to 440 KB", large },
	{ "realloc", grow },
	{ "zeroed", zeroed },
	{ "the kernel's traffic", recorded },
};

/* The first pass warms up. */
static void *time_all(void *own_objs)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(works); i++) {
		struct bench_run run = { .n = MOST_LIVE, .objs = own_objs };

		pthread_barrier_wait(&barrier);
		works[i / 2].run(&run);
		__atomic_fetch_add(&works[i / 2].ns, i % 2 * run.ns, __ATOMIC_RELAXED);
		__atomic_fetch_add(&works[i / 2].ops, i % 2 * run.ops, __ATOMIC_RELAXED);
	}
	return NULL;
}

static void measure_time(const char *side)
{
	static char text[16 * MOST_EVENTS];
	pthread_t other;

	parse_trace(text, fread(text, 1, sizeof(text), stdin));
	pthread_barrier_init(&barrier, NULL, threads);
	MUST(threads > 1 && pthread_create(&other, NULL, time_all, objs[1]));
	time_all(objs[0]);
	MUST(threads > 1 && pthread_join(other, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(works); i++)
		printf("result|%s|%s|%s|%llu|%llu\n", threads > 1 ? "two threads" : "one thread",
		       works[i].name, side, works[i].ns, works[i].ops);
}

/* Each pass replaces nine objects in ten, with ones that are @factor times as large. */
static void measure_memory(const char *side, unsigned int which)
{
	static const struct {
		const char *name;
		size_t n, divisor, factor;
	} all[] = {
		{ "a million small objects", MOST_LIVE, 16, 1 },
		{ "100,000 of mixed sizes", 100000, 1, 1 },
		{ "sizes that double, three times", 100000, 4, 2 },
	}, *work = all;
	struct rusage usage;
	u64 seed = 7;

	work += which % ARRAY_SIZE(all);
	for (size_t pass = 0, scale = 1; pass < 4; pass++, scale *= work->factor) {
		for (size_t i = 0; i < work->n; i++) {
			size_t size = sizes[bench_random(&seed) % SIZES] * scale / work->divisor;

			if (pass && bench_random(&seed) % 10 == 0)
				continue;
			free(objs[0][i]);
			objs[0][i] = memset(touch(malloc(size + 8)), 1, size + 8);
		}
	}
	getrusage(RUSAGE_SELF, &usage);
	printf("result|memory, KiB|%s|%s|%ld|1\n", work->name, side, usage.ru_maxrss);
}

int main(int argc, char **argv)
{
	threads = argc > 2 ? atoi(argv[2]) : 3;
	if (threads > 2 || argc != 3 + !threads)
		bench_fail("usage: PROGRAM SIDE 1|2 <RECORDING, or PROGRAM SIDE 0 WORKLOAD");
	draw_inputs();
	if (threads)
		measure_time(argv[1]);
	else
		measure_memory(argv[1], atoi(argv[3]));
	return 0;
}
