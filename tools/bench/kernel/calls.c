// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The heap's other calls, and other contexts, against their kmalloc counterparts. */
#include "sides.h"

#include <linux/hrtimer.h>
#include <linux/interrupt.h>

#include "compat.h"

#define FEW	(OPS / 16)

/* From nothing to run->n bytes, by an eighth and a little each time. */
static __always_inline void grow(enum side side, struct bench_run *run)
{
	void *from = run->from;
	size_t calls = 0;

	bench_start(run);
	for (size_t bytes = 0; calls < FEW && bytes < 64 << 20; bytes += run->n) {
		void *obj = NULL;

		for (size_t size = 24; size < run->n; size += size / 8 + 24, calls++)
			obj = touch(side == KARENA ? ka_realloc(from, obj, size, GFP_KERNEL) :
						     krealloc(obj, size, GFP_KERNEL));
		put(side, from, obj);
	}
	bench_stop(run, calls);
}

/* kmalloc aligns a multiple of the alignment. */
static __always_inline void aligned(enum side side, struct bench_run *run)
{
	const size_t align = run->n;
	void *from = run->from;

	bench_start(run);
	for (size_t i = 0; i < OPS; i++) {
		const size_t size = sizes[i % SIZES];
		void *obj = side == KARENA ? ka_alloc_aligned(from, size, align, GFP_KERNEL) :
					     kmalloc(ALIGN(size, align), GFP_KERNEL);

		put(side, from, touch(obj));
	}
	bench_stop(run, OPS);
}

static __always_inline void flagged(enum side side, struct bench_run *run, size_t size, gfp_t gfp)
{
	void *from = run->from;

	bench_start(run);
	for (size_t i = 0; i < FEW; i++)
		put(side, from, get_with(side, from, size ?: sizes[i % SIZES], gfp));
	bench_stop(run, FEW);
}

/* Four live at a time, from run->n bytes to twice that. */
static __always_inline void large(enum side side, struct bench_run *run)
{
	void *from = run->from, *held[4] = {};

	bench_start(run);
	for (size_t i = 0; i < 2048 + ARRAY_SIZE(held); i++) {
		put(side, from, held[i % 4]);
		held[i % 4] = i < 2048 ? get(side, from, run->n + noise[i] % run->n) : NULL;
	}
	bench_stop(run, 2048);
}

static __always_inline void on_node(enum side side, struct bench_run *run)
{
	void *from = run->from;

	bench_start(run);
	for (size_t i = 0; i < OPS; i++) {
		const size_t size = sizes[i % SIZES];

		put(side, from, touch(side == KARENA ? ka_alloc_node(from, size, 0, GFP_KERNEL) :
						       kmalloc_node(size, GFP_KERNEL, 0)));
	}
	bench_stop(run, OPS);
}

static __always_inline void duplicate(enum side side, struct bench_run *run)
{
	static const char text[] = "/sys/devices/system/cpu/cpu0/online";
	void *from = run->from;

	bench_start(run);
	for (size_t i = 0; i < OPS; i++)
		put(side, from, touch(side == KARENA ? ka_strdup(from, text + i % 32, GFP_KERNEL) :
						       kstrdup(text + i % 32, GFP_KERNEL)));
	bench_stop(run, OPS);
}

static __always_inline void after_rcu(enum side side, struct bench_run *run)
{
	void *from = run->from;

	bench_start(run);
	for (size_t i = 0; i < FEW; i++) {
		struct { u64 words[10]; struct rcu_head rcu; } *obj;

		obj = get(side, from, sizeof(*obj));
		if (side == KARENA)
			ka_free_rcu(from, obj, rcu);
		else
			kfree_rcu(obj, rcu);
	}
	bench_stop(run, FEW);
	ka_heap_trim(from);
	rcu_barrier();
}

/* An object of the same size waits for a grace period throughout. */
static __always_inline void beside_rcu(enum side side, struct bench_run *run)
{
	struct { u64 words[6]; struct rcu_head rcu; } *obj = get(side, run->from, sizeof(*obj));

	rcu_read_lock();
	if (side == KARENA)
		ka_free_rcu(run->from, obj, rcu);
	else
		kfree_rcu(obj, rcu);
	flagged(side, run, sizeof(*obj), GFP_ATOMIC);
	rcu_read_unlock();
	ka_heap_trim(run->from);
}

static __always_inline void locked(enum side side, struct bench_run *run)
{
	static DEFINE_SPINLOCK(lock);

	spin_lock(&lock);
	flagged(side, run, 0, GFP_ATOMIC);
	spin_unlock(&lock);
}

static struct interrupt {
	struct hrtimer timer;
	struct completion done;
	struct bench_run *run;
	enum side side;
} interrupt;

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	if (interrupt.side == KARENA)
		flagged(KARENA, interrupt.run, 0, GFP_ATOMIC);
	else
		flagged(KMALLOC, interrupt.run, 0, GFP_ATOMIC);
	complete(&interrupt.done);
	return HRTIMER_NORESTART;
}

static void interrupted(enum side side, struct bench_run *run, enum hrtimer_mode mode)
{
	interrupt.run = run;
	interrupt.side = side;
	init_completion(&interrupt.done);
	hrtimer_setup(&interrupt.timer, on_timer, CLOCK_MONOTONIC, mode);
	hrtimer_start(&interrupt.timer, NSEC_PER_MSEC, mode);
	wait_for_completion(&interrupt.done);
	hrtimer_cancel(&interrupt.timer);
}

BOTH(growing, grow);
BOTH(aligning, aligned);
BOTH(zeroing_small, flagged, 64, GFP_KERNEL | __GFP_ZERO);
BOTH(zeroing, flagged, 0, GFP_KERNEL | __GFP_ZERO);
BOTH(larger, large);
BOTH(placing, on_node);
BOTH(duplicating, duplicate);
BOTH(deferring, after_rcu);
BOTH(neighbouring, beside_rcu);
BOTH(locking, locked);
BOTH(softirq, interrupted, HRTIMER_MODE_REL_PINNED_SOFT);
BOTH(hardirq, interrupted, HRTIMER_MODE_REL_PINNED_HARD);

void bench_calls(void)
{
	bench_compare("calls", "realloc, up to 2 KiB", growing, 2 << 10);
	bench_compare("calls", "realloc, up to 1 MiB", growing, (1 << 20) - 100000);
	bench_compare("calls", "aligned to 64", aligning, 64);
	bench_compare("calls", "aligned to 4,096", aligning, 4096);
	bench_compare("calls", "zeroed, 64 B", zeroing_small, 0);
	bench_compare("calls", "zeroed, 16 B to 4 KiB", zeroing, 0);
	bench_compare("calls", "large, 40 to 80 KiB", larger, 40 << 10);
	bench_compare("calls", "large, 0.5 to 1 MiB", larger, 512 << 10);
	bench_compare("calls", "from a softirq", softirq, 0);
	bench_compare("calls", "from a hardirq", hardirq, 0);
	bench_compare("other calls", "on a chosen node", placing, 0);
	bench_compare("other calls", "strdup", duplicating, 0);
	bench_compare("other calls", "freed after RCU, the caller's part", deferring, 0);
	bench_compare("other calls", "64 B, beside one that waits for RCU", neighbouring, 0);
	bench_compare("other calls", "under a spinlock", locking, 0);
}
