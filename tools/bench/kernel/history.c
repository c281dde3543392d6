// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a map's past costs it. Interrupts are off for each timing, so under -icount it is exact. */
#include "sides.h"

#include <karena/map.h>

KA_DEFINE_MAP(map, u64, u64);

#define FEW	16

#define COST(work) ({				\
	u64 __cost;				\
						\
	local_irq_disable();			\
	__cost = bench_now();			\
	work;					\
	__cost = bench_now() - __cost;		\
	local_irq_enable();			\
	__cost;					\
})

static void print(const char *work, size_t n, u64 cost)
{
	pr_info("figure|history|%s, %zu|%llu|1\n", work, n, cost);
}

static void add(struct map *m, u64 key)
{
	MUST(map_put(m, key, key, GFP_NOWAIT));
}

/* Fill it, and then replace every entry twice. */
static void churn(struct map *m, size_t n)
{
	u64 longest = 0;

	for (size_t i = 0; i < 3 * n; i++) {
		const u64 removal = COST(map_remove(m, i - n)), insert = COST(add(m, i));

		longest = max3(longest, removal, insert);
	}
	print("longest call in a reserve", n, longest);
}

static void drain_by_first_entry(struct map *m, size_t n)
{
	u64 cost = 0;

	while (map_len(m))
		cost += COST(map_remove_at(m, map_next(m, 0)));
	print("remove the first entry", n, div_u64(cost, n));
}

static void refill_and_clear(struct map *m)
{
	for (u64 key = 0; key < FEW; key++)
		add(m, key);
	map_clear(m);
}

void bench_history(void)
{
	for (size_t n = 100; n <= 1000000; n *= 100) {
		ka_scoped(map) m = {};

		MUST(map_reserve(&m, n, GFP_KERNEL));
		churn(&m, n);
		drain_by_first_entry(&m, n);
		refill_and_clear(&m);
		refill_and_clear(&m);
		print("add 16 and clear, after", n, COST(refill_and_clear(&m)));
	}
}
