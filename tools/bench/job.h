/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A whole job: handle a request of 8 to 39 headers. Copy each one's name, find or
 * add it in a map, and append a value to that name's list. Then total, and drop it all.
 * Every side makes its map large enough at the start.
 */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include "bench.h"

#define REQUESTS	2000
#define NAMES		24

extern const char *const header_names[NAMES];
extern const struct bench_side job_sides[];

static inline size_t headers_in(size_t request)
{
	return 8 + noise[request] % 32;
}

static inline u32 header_of(size_t request, size_t i)
{
	return noise[request * 64 + i];
}

void job_on_karena(struct bench_run *run);
void job_check(u64 total);

#endif
