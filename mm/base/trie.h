/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A hash trie: a table from addresses to one word each, with no record for each address. trie.c
 * explains it. The caller locks, and allocates and frees the pieces with no lock held.
 */
#ifndef KA_TRIE_H
#define KA_TRIE_H

#define KA_TRIE_ROOT_BITS	3	/* of the hash, by which the caller may choose a root */
#define KA_NODE_BITS		4
#define KA_NODE_WAYS		(1 << KA_NODE_BITS)
#define KA_LEAF_SIZE		256
#define KA_LEAF_ENTRIES		((KA_LEAF_SIZE - 4) / (sizeof(void *) + sizeof(u32)))

/* Entries from @nr on have been removed, and stay until they are overwritten. */
struct ka_leaf {
	u16 nr;
	u16 span;	/* how many links in a row lead here: a power of two */
	u32 values[KA_LEAF_ENTRIES];
	const void *keys[KA_LEAF_ENTRIES];
};

/* A link is a leaf's address, or a node's address plus 1. Only a root link can be NULL. */
struct ka_node {
	void *links[KA_NODE_WAYS];
};

static_assert(sizeof(struct ka_leaf) <= KA_LEAF_SIZE);

/* The leaf for one hash, and the way to it. */
struct ka_trie_path {
	struct ka_leaf *leaf;
	void **link;		/* to @leaf */
	void **node_link;	/* to the node that @link is in; NULL if @link is the root */
	unsigned int shift;	/* of the bits of the hash that chose @link */
};

/* Pieces that are not in a trie: to be added to one, or to be freed. */
struct ka_trie_pieces {
	struct ka_leaf *leaf;
	struct ka_node *node;
};

/* No two addresses have the same hash, so splitting a leaf always ends. */
static __always_inline u64 ka_trie_hash(const void *key)
{
	return (unsigned long)key * 0x9e3779b97f4a7c15ULL;
}

static __always_inline struct ka_node *ka_link_node(void *link)
{
	return (unsigned long)link & 1 ? link - 1 : NULL;
}

static __always_inline struct ka_trie_path ka_trie_descend(void **root, u64 hash)
{
	struct ka_trie_path path = { *root, root, NULL, 64 - KA_TRIE_ROOT_BITS };

	while ((unsigned long)path.leaf & 1) {
		path.shift -= KA_NODE_BITS;
		path.node_link = path.link;
		path.link = &ka_link_node(path.leaf)->links[(hash >> path.shift) % KA_NODE_WAYS];
		path.leaf = *path.link;
	}
	return path;
}

/* The index of @key among the first @nr of @leaf, or -1. The newest are tried first. */
static __always_inline long ka_leaf_find(const struct ka_leaf *leaf, size_t nr, const void *key)
{
	long at = nr;

	for (; at >= 4; at -= 4)
		if (leaf->keys[at - 1] == key || leaf->keys[at - 2] == key ||
		    leaf->keys[at - 3] == key || leaf->keys[at - 4] == key)
			break;
	while (--at >= 0 && leaf->keys[at] != key)
		;
	return at;
}

static __always_inline void ka_leaf_add(struct ka_leaf *leaf, const void *key, u32 value)
{
	const size_t at = leaf->nr++;

	leaf->keys[at] = key;
	leaf->values[at] = value;
}

static __always_inline void ka_leaf_remove(struct ka_leaf *leaf, size_t at)
{
	const size_t last = --leaf->nr;

	leaf->values[at] = leaf->values[last];
	swap(leaf->keys[at], leaf->keys[last]);
}

/* For a path with no leaf, or a full one. */
static inline bool ka_trie_needs_node(const struct ka_trie_path *path)
{
	return path->leaf && path->leaf->span == 1;
}

static __always_inline bool ka_trie_may_merge(const struct ka_trie_path *path)
{
	return path->node_link && path->leaf->nr <= KA_LEAF_ENTRIES / 4;
}

void ka_trie_split(struct ka_trie_path path, struct ka_trie_pieces *pieces);
bool ka_trie_merge(struct ka_trie_path path, struct ka_trie_pieces *pieces);

#endif
