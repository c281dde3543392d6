// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The kernel's own hash table and search tree. */
#include "../maps.h"

#include <linux/rbtree.h>
#include <linux/rhashtable.h>

static void free_node(void *node, void *unused)
{
	kfree(node);
}

/* Growth that is still under way is not timed, and must be over before anything else is. */
static void settle(struct rhashtable *table)
{
	bool growing;

	do {
		schedule_work(&table->run_work);
		flush_work(&table->run_work);
		rcu_read_lock();
		growing = rcu_access_pointer(rcu_dereference(table->tbl)->future_tbl) ||
			  rht_grow_above_75(table, rcu_dereference(table->tbl));
		rcu_read_unlock();
	} while (growing);
}

#define SETTLE(m)	settle(m)
#define PEER	rhash
#define ADAPTER	"kernel/maps-rhashtable.h"
#include "../maps-entries.h"

struct tree_entry {
	struct rb_node node;
	u64 key, value;
};

#define entry_of(at)	rb_entry(at, struct tree_entry, node)

static __always_inline bool tree_less(struct rb_node *a, const struct rb_node *b)
{
	return entry_of(a)->key < entry_of(b)->key;
}

static __always_inline int tree_compare(const void *key, const struct rb_node *node)
{
	return *(const u64 *)key < entry_of(node)->key ? -1 :
	       *(const u64 *)key > entry_of(node)->key;
}

static void tree_fill(struct rb_root *tree, size_t n)
{
	for (size_t i = 0; i < n; i++) {
		struct tree_entry *entry = kmalloc(sizeof(*entry), GFP_KERNEL | __GFP_NOFAIL);

		entry->key = word_key(i);
		entry->value = i;
		rb_add(&entry->node, tree, tree_less);
	}
}

static void tree_free(struct rb_root *tree)
{
	struct tree_entry *entry, *next;

	rbtree_postorder_for_each_entry_safe(entry, next, tree, node)
		kfree(entry);
}

static void tree_hitting(struct bench_run *run)
{
	struct rb_root tree = RB_ROOT;
	const size_t n = run->n;
	u64 sum = 0;

	tree_fill(&tree, n);
	TIMED(run, BENCH_OPS)
		for (size_t i = 0; i < BENCH_OPS; i++) {
			const u64 key = word_key(pick(i, n));

			sum += entry_of(rb_find(&key, &tree, tree_compare))->value;
		}
	bench_use(sum);
	tree_free(&tree);
}

static void tree_iterating(struct bench_run *run)
{
	struct rb_root tree = RB_ROOT;
	const size_t n = run->n;
	u64 sum = 0;

	tree_fill(&tree, n);
	for_each_job(run, n) {
		for (struct rb_node *at = rb_first(&tree); at; at = rb_next(at))
			sum += entry_of(at)->value;
		bench_use(sum);
	}
	tree_free(&tree);
}

const struct bench_entry map_peers[] = {
	EACH_ENTRY("rhashtable", rhash),
	{ "sorted look-up", "u64", { "rbtree", tree_hitting } },
	{ "sorted iterate", "u64", { "rbtree", tree_iterating } },
	{}
};
