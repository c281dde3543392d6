// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A table keyed by address: a digital search tree on a hash of the address.
 *
 * An extent sits in the first free place along the path that its hash gives,
 * so the tree is about log4(n) deep without ever being balanced or resized.
 * Nothing here allocates, which is what lets free use it. The caller locks.
 */
#include "base.h"

/* The link, on the path of @ptr, that points to @extent. */
static struct ka_extent **link_to(struct ka_tree *tree, const void *ptr,
				  const struct ka_extent *extent)
{
	struct ka_extent **link = &tree->root;
	u32 path = ka_tree_path(tree, ptr);

	while (*link != extent)
		link = &(*link)->child[ka_tree_turn(&path)];
	return link;
}

static struct ka_extent *unlink_leaf(struct ka_extent **link)
{
	struct ka_extent *extent = *link;
	unsigned int way = 0;

	while (way < KA_TREE_WAYS) {
		if (extent->child[way]) {
			link = &extent->child[way];
			extent = *link;
			way = 0;
		} else {
			way++;
		}
	}
	*link = NULL;
	return extent;
}

void ka_tree_insert(struct ka_tree *tree, struct ka_extent *extent)
{
	memset(extent->child, 0, sizeof(extent->child));
	*link_to(tree, extent->start, NULL) = extent;
}

/* Any leaf below an extent has come down the same path, and can take its place. */
void ka_tree_remove(struct ka_tree *tree, struct ka_extent *extent)
{
	struct ka_extent **link = link_to(tree, extent->start, extent);
	struct ka_extent *leaf = unlink_leaf(link);

	if (leaf == extent)
		return;
	memcpy(leaf->child, extent->child, sizeof(leaf->child));
	*link = leaf;
}
