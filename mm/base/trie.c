// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Growing and shrinking a hash trie.
 *
 * A leaf is an unordered array of up to 21 entries. A node has 16 links, of which four bits of the
 * hash choose one. A leaf may have 1, 2, 4 or 8 neighbouring links of its node. When it is full it
 * splits in two, and each half gets half of the links. A leaf with only one link is first put under
 * a node of its own. Nearly empty leaves merge again.
 *
 * So leaves that only grow are at least half full, and cost at most 31 bytes an entry, with their
 * nodes. No piece is larger than 256 bytes, and no step moves more than one leaf's entries.
 */
#include "base.h"

/* The first of the @span links that include @link. A node is aligned to its size. */
static void **first_link(void **link, unsigned int span)
{
	return (void **)((unsigned long)link & -(span * sizeof(*link)));
}

static void set_links(void **link, struct ka_leaf *leaf, unsigned int span)
{
	leaf->span = span;
	while (span--)
		WRITE_ONCE(link[span], leaf);
}

/*
 * Split the full leaf of @path, or give an empty trie its first. This takes @pieces->leaf, which is
 * zeroed, and also @pieces->node if ka_trie_needs_node(). The key's leaf may still be full.
 */
void ka_trie_split(struct ka_trie_path path, struct ka_trie_pieces *pieces)
{
	struct ka_leaf *low = path.leaf, *high = ka_keep(pieces->leaf);
	unsigned int half = KA_NODE_WAYS / 2;
	void **links;

	if (!low) {
		set_links(path.link, high, 1);
		return;
	}
	if (ka_trie_needs_node(&path)) {
		links = pieces->node->links;
		WRITE_ONCE(*path.link, (void *)ka_keep(pieces->node) + 1);
		path.shift -= KA_NODE_BITS;
	} else {
		links = first_link(path.link, low->span);
		half = low->span / 2;
	}
	set_links(links, low, half);
	set_links(links + half, high, half);
	for (size_t at = low->nr; at--;) {
		if (ka_trie_hash(low->keys[at]) >> path.shift & half) {
			ka_leaf_add(high, low->keys[at], low->values[at]);
			ka_leaf_remove(low, at);
		}
	}
}

/*
 * If ka_trie_may_merge(), merge the leaf of @path with its other half, provided that leaves room
 * to grow. Returns true if it did, with what is no longer needed in @pieces.
 */
bool ka_trie_merge(struct ka_trie_path path, struct ka_trie_pieces *pieces)
{
	struct ka_leaf *leaf = path.leaf, *other;
	const unsigned int span = leaf->span;

	other = *(void **)((unsigned long)path.link ^ span * sizeof(*path.link));
	if (ka_link_node(other) || other->span != span ||
	    leaf->nr + other->nr > 2 * (int)KA_LEAF_ENTRIES / 3)
		return false;
	for (size_t at = 0; at < other->nr; at++)
		ka_leaf_add(leaf, other->keys[at], other->values[at]);
	*pieces = (struct ka_trie_pieces){ .leaf = other };
	if (2 * span < KA_NODE_WAYS) {
		set_links(first_link(path.link, 2 * span), leaf, 2 * span);
	} else {
		pieces->node = ka_link_node(*path.node_link);
		set_links(path.node_link, leaf, 1);
	}
	return true;
}
