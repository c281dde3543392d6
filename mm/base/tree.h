/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Two tables of address ranges. Neither allocates, because each entry is a struct ka_extent in
 * its owner's record. So a free can use them in any context. tree.c and ranges.c explain them.
 */
#ifndef KA_TREE_H
#define KA_TREE_H

#define KA_TREE_BITS	2
#define KA_TREE_WAYS	(1 << KA_TREE_BITS)

/* A range of addresses, and its place in a tree or among a heap's spares. */
struct ka_extent {
	void *start;
	size_t size;
	union {
		struct ka_extent *child[KA_TREE_WAYS];
		struct {
			struct ka_extent *below, *above;
			struct list_head link;	/* for the owner's use */
		} range;
		struct {
			struct list_head link;
			struct ka_bin *bin;	/* NULL for a block */
			int node;
		} spare;
	};
};

/* Extents are found by any address that has their start's bits above @shift. */
struct ka_tree {
	struct ka_extent *root;
	unsigned int shift;
};

static inline bool ka_extent_holds(const struct ka_extent *extent, const void *ptr)
{
	return (unsigned long)ptr - (unsigned long)extent->start < extent->size;
}

static inline u32 ka_tree_path(const struct ka_tree *tree, const void *ptr)
{
	return (u64)((unsigned long)ptr >> tree->shift) * 0x9e3779b97f4a7c15ULL >> 32;
}

/* The next child on a path. The bits rotate, so equal hashes never run out of path. */
static inline unsigned int ka_tree_turn(u32 *path)
{
	*path = *path << KA_TREE_BITS | *path >> (32 - KA_TREE_BITS);
	return *path % KA_TREE_WAYS;
}

static inline struct ka_extent *ka_tree_find(const struct ka_tree *tree, const void *ptr)
{
	struct ka_extent *extent = tree->root;
	u32 path = ka_tree_path(tree, ptr);

	while (extent && !ka_extent_holds(extent, ptr))
		extent = extent->child[ka_tree_turn(&path)];
	return extent;
}

void ka_tree_insert(struct ka_tree *tree, struct ka_extent *extent);
void ka_tree_remove(struct ka_tree *tree, struct ka_extent *extent);

/* Extents in the order of their starts: slower than a ka_tree, but found by any address. */
struct ka_ranges {
	struct ka_extent *root;
};

void ka_ranges_insert(struct ka_ranges *ranges, struct ka_extent *extent);
void ka_ranges_remove(struct ka_ranges *ranges, struct ka_extent *extent);
struct ka_extent *ka_ranges_floor(const struct ka_ranges *ranges, const void *ptr);

#endif
