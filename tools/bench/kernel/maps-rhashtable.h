/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* An rhashtable of kmalloc'ed entries, as the jobs want it. The caller holds no other lock. */

struct J(node) {
	struct rhash_head head;
	KEY_T key;
	VALUE_T value;
};

#define node_t	struct J(node)

typedef struct rhashtable map_t;

static __always_inline u32 J(hash)(const void *key, u32 len, u32 seed)
{
	return WITH(PEER_HASH, KIND, key);
}

static __always_inline int J(differs)(struct rhashtable_compare_arg *arg, const void *node)
{
	return !K(equal)(arg->key, &((const node_t *)node)->key);
}

static const struct rhashtable_params J(params) = {
	.head_offset = offsetof(struct J(node), head),
	.key_offset = offsetof(struct J(node), key),
	.key_len = sizeof(KEY_T),
	.hashfn = J(hash),
	.obj_cmpfn = J(differs),
};

static __always_inline void J(begin)(map_t *m)
{
	MUST(rhashtable_init(m, &J(params)));
}

static __always_inline int J(store)(map_t *m, KEY_T key, VALUE_T value)
{
	node_t *node = kmalloc(sizeof(*node), GFP_KERNEL);
	int err;

	if (!node)
		return -ENOMEM;
	node->key = key;
	node->value = value;
	/* It grows in a work item, and refuses inserts that get too far ahead of that. */
	while (unlikely(err = rhashtable_lookup_insert_fast(m, &node->head, J(params))) &&
	       err != -EEXIST && flush_work(&m->run_work))
		;
	return err;
}

static __always_inline VALUE_T *J(fetch)(map_t *m, KEY_T key)
{
	node_t *node = rhashtable_lookup_fast(m, &key, J(params));

	return node ? &node->value : NULL;
}

static __always_inline bool J(drop)(map_t *m, KEY_T key)
{
	node_t *node = rhashtable_lookup_fast(m, &key, J(params));

	if (!node || rhashtable_remove_fast(m, &node->head, J(params)))
		return false;
	kfree(node);
	return true;
}

static __always_inline u64 J(total)(map_t *m)
{
	struct rhashtable_iter walk;
	node_t *node;
	u64 sum = 0;

	rhashtable_walk_enter(m, &walk);
	rhashtable_walk_start(&walk);
	while (!IS_ERR_OR_NULL(node = rhashtable_walk_next(&walk)))
		sum += *(u64 *)&node->value;
	rhashtable_walk_stop(&walk);
	rhashtable_walk_exit(&walk);
	return sum;
}

static __always_inline void J(end)(map_t *m)
{
	rhashtable_free_and_destroy(m, free_node, NULL);
}
