/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Workloads for an allocator, compiled once for each side. The includer defines
 * enum side, get() and put(). An operation is an allocation, a write and a free.
 */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "inputs.h"

#define OPS	BENCH_OPS
#define BURST	1024
#define SENT	8192

/* A @size of 0 stands for mixed sizes. */
static __always_inline void pairs(enum side side, struct bench_run *run, size_t size)
{
	void *from = run->from;

	bench_start(run);
	for (size_t i = 0; i < OPS; i++)
		put(side, from, get(side, from, size ?: sizes[i % SIZES]));
	bench_stop(run, OPS);
}

static __always_inline void get_many(enum side side, struct bench_run *run, size_t n, size_t size)
{
	void *from = run->from, **objs = run->objs;

	for (size_t i = 0; i < n; i++)
		objs[i] = get(side, from, size ?: sizes[i % SIZES]);
}

static __always_inline void put_many(enum side side, struct bench_run *run, size_t n)
{
	void *from = run->from, **objs = run->objs;

	for (size_t i = 0; i < n; i++)
		put(side, from, objs[i]);
}

static __always_inline void bursts(enum side side, struct bench_run *run, size_t n, size_t size)
{
	bench_start(run);
	for (size_t done = 0; done < OPS; done += n) {
		get_many(side, run, n, size);
		put_many(side, run, n);
	}
	bench_stop(run, OPS);
}

static __always_inline void replace(enum side side, struct bench_run *run, size_t size)
{
	void *from = run->from, **objs = run->objs;

	get_many(side, run, LIVE, size);
	bench_start(run);
	for (size_t i = 0; i < OPS; i++) {
		void **victim = &objs[victims[i]];

		put(side, from, *victim);
		*victim = get(side, from, size ?: sizes[i % SIZES]);
	}
	bench_stop(run, OPS);
	put_many(side, run, LIVE);
}

/* With run->n small objects live, which is too many for a table of victims. */
static __always_inline void crowd(enum side side, struct bench_run *run)
{
	void *from = run->from, **objs = run->objs;
	const u64 n = run->n;

	for (size_t i = 0; i < n; i++)
		objs[i] = get(side, from, 16 + sizes[i % SIZES] % 240);
	bench_start(run);
	for (size_t i = 0; i < OPS; i++) {
		void **victim = &objs[noise[i] * n >> 32];

		put(side, from, *victim);
		*victim = get(side, from, 16 + sizes[i % SIZES] % 240);
	}
	bench_stop(run, OPS);
	put_many(side, run, n);
}

/* What the recording leaves allocated is freed off the clock. */
static __always_inline void replay(enum side side, struct bench_run *run)
{
	void *from = run->from, **objs = run->objs;

	bench_start(run);
	for (const struct event *at = trace.events, *end = at + trace.len; at != end; at++)
		if (at->size)
			objs[at->slot] = get(side, from, at->size);
		else
			put(side, from, objs[at->slot]);
	bench_stop(run, trace.len / 2);
	for (size_t i = 0; i < trace.nr_left; i++)
		put(side, from, objs[trace.events[trace.len + i].slot]);
}

#endif
