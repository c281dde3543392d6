// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "table.h"

#include <karena/map.h>

KA_DEFINE_ARRAY_IN(hops, u32, KA_INLINE_THEN(4, KA_OWN_HEAP));
KA_DEFINE_MAP_IN(routes, const char *, struct hops, KA_OWN_HEAP, KA_STRING_KEYS,
		 .destroy_value = hops_release);

struct table {
	struct ka_heap *heap;
	struct mutex lock;	/* @routes */
	struct routes routes;	/* its keys are copies, in @heap */
};

struct table *table_create(void)
{
	struct ka_heap *heap = ka_heap_create("routes", NULL);
	struct table *table = heap ? ka_new(heap, struct table, GFP_KERNEL) : NULL;

	if (!table) {
		ka_heap_destroy(heap);
		return ERR_PTR(-ENOMEM);
	}
	table->heap = heap;
	mutex_init(&table->lock);
	routes_init(&table->routes, heap);
	return table;
}

void table_destroy(struct table *table)
{
	struct ka_heap *heap = table->heap;

	ka_map_for_each(routes, &table->routes, entry)
		ka_free(heap, entry->key);
	routes_release(&table->routes);
	ka_free(heap, table);
	ka_heap_destroy(heap);	/* which reports whatever is left */
}

static struct hops *route_create(struct table *table, const char *name)
{
	char *key = ka_strdup(table->heap, name, GFP_KERNEL);
	struct hops empty = { .heap = table->heap }, *hops;

	if (key && !routes_add(&table->routes, key, empty, &hops, GFP_KERNEL))
		return hops;
	ka_free(table->heap, key);
	return NULL;
}

int table_add_hop(struct table *table, const char *name, u32 hop)
{
	struct hops *hops;
	int err;

	mutex_lock(&table->lock);
	hops = routes_get(&table->routes, name) ?: route_create(table, name);
	err = hops ? hops_push(hops, hop, GFP_KERNEL) : -ENOMEM;
	mutex_unlock(&table->lock);
	return err;
}

int table_hops(struct table *table, const char *name)
{
	const struct hops *hops;
	int n;

	mutex_lock(&table->lock);
	hops = routes_get(&table->routes, name);
	n = hops ? (int)hops_len(hops) : -ENOENT;
	mutex_unlock(&table->lock);
	return n;
}
