// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Checkpoints: named moments, at which each heap and container notes its size. */
#include "internal.h"

unsigned long ka_nr_checkpoints;
struct ka_checkpoint ka_checkpoints[KA_CHECKPOINTS];

void ka_trend_add(struct ka_trend *trend, size_t value)
{
	memmove(trend->at + 1, trend->at, sizeof(trend->at) - sizeof(*trend->at));
	trend->at[0] = value;
	trend->len += trend->len < KA_TREND;
}

/* It never fell, and rose more than once. Storage grows in steps, so it may also stand still. */
bool ka_trend_grows(const struct ka_trend *trend)
{
	unsigned int rises = 0;

	for (unsigned int i = 1; i < trend->len; i++) {
		if (trend->at[i - 1] < trend->at[i])
			return false;
		rises += trend->at[i - 1] > trend->at[i];
	}
	return trend->len == KA_TREND && rises > 1;
}

int ka_checkpoint(const char *name)
{
	const char *why = ka_name_objection(name);
	struct ka_checkpoint *checkpoint;
	struct ka_heap_stats stats;
	struct ka_heap *heap;

	if (why) {
		pr_err_ratelimited("cannot mark a checkpoint: %s\n", why);
		return -EINVAL;
	}
	mutex_lock(&ka_heaps_mutex);
	checkpoint = &ka_checkpoints[ka_nr_checkpoints++ % KA_CHECKPOINTS];
	checkpoint->ns = ka_now_ns();
	memcpy(checkpoint->name, name, strlen(name) + 1);
	trace_karena_checkpoint(ka_nr_checkpoints, name);
	list_for_each_entry(heap, &ka_heaps, link) {
		ka_heap_stats(heap, &stats);
		ka_trend_add(&heap->trend, stats.live_bytes);
		ka_published_checkpoint(heap);
		cond_resched();
	}
	mutex_unlock(&ka_heaps_mutex);
	return 0;
}
EXPORT_SYMBOL_KARENA(ka_checkpoint);
