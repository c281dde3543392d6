// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The sizes that the report compares over time: what owners have published of their containers,
 * and the trend of each container and heap over the last few checkpoints. Only numbers are kept,
 * so a container may be freed without telling anybody.
 */
#include "debug.h"

#define MAX_NAMES	1024

static struct ka_published *find(struct ka_debug *debug, const void *key)
{
	struct ka_extent *extent = ka_tree_find(&debug->published_by_name, key);

	lockdep_assert_held(&debug->lock);
	return extent ? container_of(extent, struct ka_published, key) : NULL;
}

/* Takes *@fresh if the name is new. -ENOMEM means that it needs one. */
static int update(struct ka_debug *debug, const void *key, size_t used, size_t allocated,
		  struct ka_published **fresh)
{
	const bool is_slack = used < allocated - allocated / 2;
	struct ka_published *entry;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&debug->lock, flags);
	entry = find(debug, key);
	if (!entry && *fresh && debug->nr_published < MAX_NAMES) {
		entry = ka_keep(*fresh);
		ka_tree_insert(&debug->published_by_name, &entry->key);
		list_add_tail(&entry->link, &debug->published);
		debug->nr_published++;
	}
	if (!entry) {
		err = debug->nr_published == MAX_NAMES ? -ENOSPC : -ENOMEM;
	} else {
		entry->used = used;
		entry->allocated = allocated;
		entry->samples++;
		entry->slack_samples = is_slack ? entry->slack_samples + 1 : 0;
	}
	spin_unlock_irqrestore(&debug->lock, flags);
	return err;
}

/* @name has been checked. */
int ka_published_update(struct ka_heap *heap, const char *name, size_t used, size_t allocated,
			gfp_t gfp)
{
	void *key = ka_name_key(name, strlen(name));
	struct ka_published *fresh = NULL;
	int err = update(heap->debug, key, used, allocated, &fresh);

	if (err != -ENOMEM)
		return err;
	fresh = ka_record_alloc(sizeof(*fresh), NUMA_NO_NODE, gfp);
	if (!fresh)
		return -ENOMEM;
	*fresh = (struct ka_published){ .key = { .start = key, .size = 1 } };
	memcpy(fresh->name, name, strlen(name));
	err = update(heap->debug, key, used, allocated, &fresh);
	ka_record_free(fresh);
	return err;
}

/* Remove @name, or any one name for NULL. Returns false if there was none. */
bool ka_published_remove(struct ka_heap *heap, const char *name)
{
	struct ka_debug *debug = heap->debug;
	struct ka_published *entry;
	unsigned long flags;

	lockdep_assert_held(&ka_heaps_mutex);
	spin_lock_irqsave(&debug->lock, flags);
	entry = name ? find(debug, ka_name_key(name, strlen(name))) :
		       list_first_entry_or_null(&debug->published, struct ka_published, link);
	if (entry) {
		ka_tree_remove(&debug->published_by_name, &entry->key);
		list_del(&entry->link);
		debug->nr_published--;
	}
	spin_unlock_irqrestore(&debug->lock, flags);
	ka_record_free(entry);
	return entry;
}

/* Step *@at, which starts as NULL, and copy the entry. Returns false at the end. */
bool ka_published_next(struct ka_heap *heap, struct ka_published **at, struct ka_published *copy)
{
	struct ka_debug *debug = heap->debug;
	struct list_head *next;
	unsigned long flags;

	lockdep_assert_held(&ka_heaps_mutex);
	spin_lock_irqsave(&debug->lock, flags);
	next = *at ? (*at)->link.next : debug->published.next;
	*at = next != &debug->published ? list_entry(next, struct ka_published, link) : NULL;
	if (*at)
		*copy = **at;
	spin_unlock_irqrestore(&debug->lock, flags);
	return *at;
}

static void trend_add(struct ka_trend *trend, size_t value)
{
	memmove(trend->at + 1, trend->at, sizeof(trend->at) - sizeof(*trend->at));
	trend->at[0] = value;
	trend->len += trend->len < KA_TREND;
}

/* At a checkpoint: for the heap, and for each of its containers. */
void ka_trends_add(struct ka_heap *heap, size_t live_bytes)
{
	struct ka_published *entry = NULL, copy;

	trend_add(&heap->debug->trend, live_bytes);
	while (ka_published_next(heap, &entry, &copy))
		trend_add(&entry->trend, copy.used);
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
