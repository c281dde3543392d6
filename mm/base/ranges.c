// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Extents in address order, as a treap: a search tree by start, in which each
 * extent has a higher priority than those under it. The priority is a keyed hash of
 * the start, which keeps the tree about 1.4 log2(n) deep. Starts must differ.
 * Nothing here allocates or recurses. The caller locks.
 */
#include "base.h"

/* One multiplication would not do: evenly spaced addresses would give long runs in order. */
static u64 priority(const struct ka_extent *extent)
{
	const u64 product = ((unsigned long)extent->start ^ ka_secret[0]) * 0x9e3779b97f4a7c15ULL;

	return (product ^ product >> 32) * 0x9e3779b97f4a7c15ULL;
}

static struct ka_extent **link_toward(struct ka_extent *from, const struct ka_extent *to)
{
	return to->start < from->start ? &from->range.below : &from->range.above;
}

/* Split the subtree @rest into the two subtrees of @extent. */
static void split(struct ka_extent *rest, struct ka_extent *extent)
{
	struct ka_extent **below = &extent->range.below, **above = &extent->range.above;

	while (rest) {
		struct ka_extent **next = link_toward(rest, extent);

		if (rest->start < extent->start) {
			*below = rest;
			below = next;
		} else {
			*above = rest;
			above = next;
		}
		rest = *next;
	}
	*below = NULL;
	*above = NULL;
}

void ka_ranges_insert(struct ka_ranges *ranges, struct ka_extent *extent)
{
	struct ka_extent **link = &ranges->root;

	while (*link && priority(*link) > priority(extent))
		link = link_toward(*link, extent);
	split(*link, extent);
	*link = extent;
}

/* Join two subtrees at @link. All of @below starts before all of @above. */
static void merge(struct ka_extent **link, struct ka_extent *below, struct ka_extent *above)
{
	while (below && above) {
		if (priority(below) > priority(above)) {
			*link = below;
			link = &below->range.above;
			below = *link;
		} else {
			*link = above;
			link = &above->range.below;
			above = *link;
		}
	}
	*link = below ?: above;
}

void ka_ranges_remove(struct ka_ranges *ranges, struct ka_extent *extent)
{
	struct ka_extent **link = &ranges->root;

	while (*link != extent)
		link = link_toward(*link, extent);
	merge(link, extent->range.below, extent->range.above);
}

/* The last extent that starts at or before @ptr, or NULL. */
struct ka_extent *ka_ranges_floor(const struct ka_ranges *ranges, const void *ptr)
{
	struct ka_extent *extent = ranges->root, *found = NULL;

	while (extent && extent->start != ptr) {
		if (extent->start < ptr) {
			found = extent;
			extent = extent->range.above;
		} else {
			extent = extent->range.below;
		}
	}
	return extent ?: found;
}
