// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What a user feeds into the report. A checkpoint is a named moment, at which the size of each
 * heap and each published container is noted. debug/published.c keeps the numbers.
 */
#include "report.h"

unsigned long ka_nr_checkpoints;
struct ka_checkpoint ka_checkpoints[KA_CHECKPOINTS];

static bool check_name(const char *name, const char *action)
{
	const char *why = ka_name_error(name);

	if (why)
		pr_err_ratelimited("cannot %s: %s\n", action, why);
	return !why;
}

int ka_checkpoint(const char *name)
{
	struct ka_checkpoint *checkpoint;
	struct ka_heap_stats stats;
	struct ka_heap *heap;

	if (!check_name(name, "mark a checkpoint"))
		return -EINVAL;
	mutex_lock(&ka_heaps_mutex);
	checkpoint = &ka_checkpoints[ka_nr_checkpoints++ % KA_CHECKPOINTS];
	checkpoint->ns = ka_now_ns();
	memcpy(checkpoint->name, name, strlen(name) + 1);
	trace_karena_checkpoint(ka_nr_checkpoints, name);
	list_for_each_entry(heap, &ka_heaps, link) {
		ka_heap_stats(heap, &stats);
		ka_trends_add(heap, stats.live_bytes);
		cond_resched();
	}
	mutex_unlock(&ka_heaps_mutex);
	return 0;
}
EXPORT_SYMBOL_KARENA(ka_checkpoint);

int ka_publish_bytes(struct ka_heap *heap, const char *name, size_t used, size_t allocated,
		     gfp_t gfp)
{
	ka_might_alloc(gfp);
	if (!check_name(name, "publish a container"))
		return -EINVAL;
	return ka_published_update(heap, name, used, allocated, gfp);
}
EXPORT_SYMBOL_KARENA(ka_publish_bytes);

void ka_unpublish(struct ka_heap *heap, const char *name)
{
	if (ka_name_error(name))
		return;
	mutex_lock(&ka_heaps_mutex);
	ka_published_remove(heap, name);
	mutex_unlock(&ka_heaps_mutex);
}
EXPORT_SYMBOL_KARENA(ka_unpublish);
