// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Emptying a per-CPU cache from outside. kernel/drain.c and user/drain.c decide which caches
 * to drain, and keep their owners out meanwhile.
 */
#include "core.h"

/* Does @cache have a bundle of any of @classes? Its CPU may be using it. */
bool ka_cache_holds(const struct ka_cache *cache, u64 classes)
{
	for (unsigned int cls = 0; cls < KA_CLASSES; cls++)
		if (classes >> cls & 1 && (READ_ONCE(cache->active[cls]) != KA_NO_BUNDLE ||
					   READ_ONCE(cache->standby[cls]) != KA_NO_BUNDLE))
			return true;
	return false;
}

/* Release both bundles of each of @classes, from a cache that nobody else can be using. */
void ka_cache_drain(struct ka_heap *heap, struct ka_cache *cache, u64 classes)
{
	for (unsigned int i = 0; i < 2 * KA_CLASSES; i++)
		if (classes >> i / 2 & 1)
			ka_bundle_release(ka_bin_find(heap, ka_tag_node(heap, cache->tag), i / 2),
					  ka_cache_rotate(cache, i / 2));
}
