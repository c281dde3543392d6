/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The inputs of the allocator workloads. */
#ifndef BENCH_INPUTS_H
#define BENCH_INPUTS_H

#include "bench.h"

#define SIZES		4096
#define LIVE		10000
#define MOST_LIVE	1000000
#define MOST_EVENTS	600000

extern u16 sizes[SIZES];	/* spread evenly over the doublings from 16 B to 4 KiB */
extern u16 victims[BENCH_OPS];	/* below LIVE */

/* A recording from traces/. After its @len events come frees of the @nr_left that remain. */
extern struct trace {
	size_t len, nr_left;
	struct event {
		u32 slot;
		u32 size;	/* 0 frees */
	} events[MOST_EVENTS];
} trace;

void draw_inputs(void);
void parse_trace(const char *text, size_t len);

#endif
