// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The sizes of containers, as their owners have given them. */
#include "internal.h"

#define MAX_NAMES	1024

/* These three are under heap->lock. */
static struct ka_published *find(const struct ka_heap *heap, const void *key)
{
	struct ka_extent *extent = ka_tree_find(&heap->published_by_name, key);

	return extent ? container_of(extent, struct ka_published, key) : NULL;
}

static void add(struct ka_heap *heap, struct ka_published *entry)
{
	ka_tree_insert(&heap->published_by_name, &entry->key);
	list_add_tail(&entry->link, &heap->published);
	heap->nr_published++;
}

static void sample(struct ka_published *entry)
{
	entry->samples++;
	if (entry->used < entry->allocated - entry->allocated / 2)
		entry->slack_samples++;
	else
		entry->slack_samples = 0;
}

/* Takes *@fresh if it needs it. -ENOMEM asks for one. */
static int update(struct ka_heap *heap, const void *key, size_t used, size_t allocated,
		  struct ka_published **fresh)
{
	struct ka_published *entry;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&heap->lock, flags);
	entry = find(heap, key);
	if (!entry && heap->nr_published == MAX_NAMES) {
		err = -ENOSPC;
	} else if (!entry && !*fresh) {
		err = -ENOMEM;
	} else {
		if (!entry)
			add(heap, entry = ka_keep(*fresh));
		entry->used = used;
		entry->allocated = allocated;
		sample(entry);
	}
	spin_unlock_irqrestore(&heap->lock, flags);
	return err;
}

int ka_publish_bytes(struct ka_heap *heap, const char *name, size_t used, size_t allocated,
		     gfp_t gfp)
{
	const char *why = ka_name_objection(name);
	struct ka_published *fresh = NULL;
	void *key;
	int err;

	ka_might_alloc(gfp);
	if (why) {
		pr_err_ratelimited("cannot publish a container: %s\n", why);
		return -EINVAL;
	}
	key = ka_key_of(name, strlen(name));
	err = update(heap, key, used, allocated, &fresh);
	if (err != -ENOMEM)
		return err;
	fresh = ka_meta_alloc(sizeof(*fresh), NUMA_NO_NODE, gfp);
	if (!fresh)
		return -ENOMEM;
	*fresh = (struct ka_published){ .key = { .start = key, .size = 1 } };
	memcpy(fresh->name, name, strlen(name));
	err = update(heap, key, used, allocated, &fresh);
	ka_meta_free(fresh);
	return err;
}
EXPORT_SYMBOL_KARENA(ka_publish_bytes);

/* With no @key, any. */
static void remove_one(struct ka_heap *heap, const void *key)
{
	struct ka_published *entry;
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	if (!key && heap->nr_published)
		key = heap->published_by_name.root->start;
	entry = find(heap, key);
	if (entry) {
		ka_tree_remove(&heap->published_by_name, &entry->key);
		list_del(&entry->link);
		heap->nr_published--;
	}
	spin_unlock_irqrestore(&heap->lock, flags);
	ka_meta_free(entry);
}

void ka_unpublish(struct ka_heap *heap, const char *name)
{
	if (ka_name_objection(name))
		return;
	mutex_lock(&ka_heaps_mutex);
	remove_one(heap, ka_key_of(name, strlen(name)));
	mutex_unlock(&ka_heaps_mutex);
}
EXPORT_SYMBOL_KARENA(ka_unpublish);

/* The rest are under ka_heaps_mutex. */
void ka_published_clear(struct ka_heap *heap)
{
	while (heap->nr_published)
		remove_one(heap, NULL);
}

/* Step *@at, which starts as NULL, and copy the entry. */
bool ka_published_next(struct ka_heap *heap, struct ka_published **at, struct ka_published *copy)
{
	struct list_head *next;
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	next = *at ? (*at)->link.next : heap->published.next;
	*at = next != &heap->published ? list_entry(next, struct ka_published, link) : NULL;
	if (*at)
		*copy = **at;
	spin_unlock_irqrestore(&heap->lock, flags);
	return *at;
}

void ka_published_checkpoint(struct ka_heap *heap)
{
	struct ka_published *entry = NULL, copy;

	while (ka_published_next(heap, &entry, &copy))
		ka_trend_add(&entry->trend, copy.used);
}
