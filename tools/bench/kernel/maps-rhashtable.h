/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* An rhashtable of kmalloc'ed entries, as the jobs want it. The caller holds no other lock. */

struct J(node) {
	struct rhash_head head;
	KEY_T key;
	VALUE_T value;
};

typedef struct rhashtable J(t);

static __always_inline u32 J(hash)(const void *key, u32 len, u32 seed)
{
	return WITH(PEER_HASH, KIND, key);
}

static __always_inline int J(differs)(struct rhashtable_compare_arg *arg, const void *node)
{
	return !K(equal)(arg->key, &((const struct J(node) *)node)->key);
}

static const struct rhashtable_params J(params) = {
	.head_offset = offsetof(struct J(node), head),
	.key_offset = offsetof(struct J(node), key),
	.key_len = sizeof(KEY_T),
	.hashfn = J(hash),
	.obj_cmpfn = J(differs),
};

static __always_inline void J(begin)(J(t) *m)
{
	MUST(rhashtable_init(m, &J(params)));
}

static __always_inline int J(store)(J(t) *m, KEY_T key, VALUE_T value)
{
	struct J(node) *node = kmalloc(sizeof(*node), GFP_KERNEL);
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

static __always_inline VALUE_T *J(fetch)(J(t) *m, KEY_T key)
{
	struct J(node) *node = rhashtable_lookup_fast(m, &key, J(params));

	return node ? &node->value : NULL;
}

static __always_inline bool J(drop)(J(t) *m, KEY_T key)
{
	struct J(node) *node = rhashtable_lookup_fast(m, &key, J(params));

	if (!node || rhashtable_remove_fast(m, &node->head, J(params)))
		return false;
	kfree(node);
	return true;
}

static __always_inline u64 J(total)(J(t) *m)
{
	struct rhashtable_iter walk;
	struct J(node) *node;
	u64 sum = 0;

	rhashtable_walk_enter(m, &walk);
	rhashtable_walk_start(&walk);
	while (!IS_ERR_OR_NULL(node = rhashtable_walk_next(&walk)))
		sum += *(u64 *)&node->value;
	rhashtable_walk_stop(&walk);
	rhashtable_walk_exit(&walk);
	return sum;
}

static __always_inline void J(end)(J(t) *m)
{
	rhashtable_free_and_destroy(m, free_node, NULL);
}
