/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the sides of the sequence benchmarks share. Each side is written once, in
 * a file that is included for each SIZE of element.
 */
#ifndef BENCH_SEQUENCES_H
#define BENCH_SEQUENCES_H

#include "bench.h"

#define LONGEST	65536

struct elem_4 { u32 words[1]; };
struct elem_16 { u32 words[4]; };
struct elem_64 { u32 words[16]; };

#define S(name)		__ka_expand(name##_, SIZE)
#define ELEM		struct S(elem)
#define MAKE(key)	((ELEM){ { (u32)(key) } })

#define EACH_SIZE(work, side, fn)					\
	{ work, "4 B", { side, fn##_4 } },				\
	{ work, "16 B", { side, fn##_16 } },				\
	{ work, "64 B", { side, fn##_64 } }

extern u32 shuffled[LONGEST];	/* 0 to n - 1, after shuffle(n) */
extern u64 scratch[LONGEST * 8];
extern const struct bench_entry sequence_peers[];

void shuffle(size_t n);

/* Lengths from n/2 to n, so that no growth rule is lucky. */
static inline size_t length_of(size_t n, size_t job)
{
	return n / 2 + (n / 2 * (job * 618 % 1000)) / 1000;
}

static inline size_t few(size_t job)
{
	return 1 + noise[job] % 8;
}

#endif
