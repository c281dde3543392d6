// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Emptying a per-CPU cache from outside. kernel/drain.c and user/drain.c decide which caches
 * to drain, and keep their owners out meanwhile.
 */
#include "core.h"

/* Does @pcp have a bundle of any of @classes? Its CPU may be using it. */
bool ka_pcp_holds(const struct ka_class_set *set, const struct ka_pcp *pcp, u64 classes)
{
	for (unsigned int cls = 0; cls < set->nr_classes; cls++)
		if (classes >> cls & 1 &&
		    (READ_ONCE(pcp->bundles[cls]) != KA_NO_BUNDLE ||
		     READ_ONCE(pcp->bundles[set->nr_classes + cls]) != KA_NO_BUNDLE))
			return true;
	return false;
}

/* Release both bundles of each of @classes, from a cache that nobody else can be using. */
void ka_pcp_drain(struct ka_class_set *set, struct ka_pcp *pcp, u64 classes)
{
	for (unsigned int i = 0; i < 2 * set->nr_classes; i++)
		if (classes >> i / 2 & 1)
			ka_bundle_release(ka_bin_find(set, ka_tag_node(set, pcp->tag), i / 2),
					  ka_pcp_rotate(pcp, set->nr_classes, i / 2));
}

/* The same for all classes, as a ka_pcp_fn. */
void ka_pcp_drain_all(struct ka_class_set *set, struct ka_pcp *pcp, void *unused)
{
	ka_pcp_drain(set, pcp, KA_ALL_CLASSES);
}
