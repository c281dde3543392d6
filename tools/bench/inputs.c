// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Drawing and reading the inputs. */
#include "inputs.h"

u32 noise[BENCH_OPS];
u16 sizes[SIZES];
u16 victims[BENCH_OPS];
struct trace trace;

void draw_inputs(void)
{
	u64 seed = 1;

	for (size_t i = 0; i < SIZES; i++) {
		unsigned int low = 16 << bench_random(&seed) % 8;

		sizes[i] = low + 1 + (u32)bench_random(&seed) % low;
	}
	for (size_t i = 0; i < BENCH_OPS; i++)
		victims[i] = (u32)bench_random(&seed) % LIVE;
	seed = 1;
	for (size_t i = 0; i < BENCH_OPS; i++)
		noise[i] = bench_random(&seed);
}

/* Lines of "SLOT SIZE", with an empty one before the frees of what is left. */
void parse_trace(const char *text, size_t len)
{
	struct event *event = trace.events;
	u32 *field = &event->slot;

	for (size_t i = 0; i < len && event != trace.events + MOST_EVENTS; i++) {
		if (text[i] == ' ')
			field = &event->size;
		else if (text[i] != '\n')
			*field = *field * 10 + text[i] - '0';
		else if (field == &event->slot)
			trace.len = event - trace.events;
		else if (event->slot < MOST_LIVE)
			field = &(++event)->slot;
	}
	trace.nr_left = event - trace.events - trace.len;
	if (!trace.len || event == trace.events + MOST_EVENTS)
		bench_fail("the recording is empty, cut short or too long");
}
