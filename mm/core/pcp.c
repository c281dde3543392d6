// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The per-CPU cache, when its fast path has failed.
 *
 * A cache has two bundles for each class. The fast paths use the active one. When that is
 * empty for an allocation or full for a free, the standby bundle is tried. Only if neither will
 * do is one exchanged with the recycler. So a caller that allocates and frees at the edge of a
 * bundle does not exchange one every time.
 *
 * An exchange may sleep, and the task may move to another CPU. So the old bundle leaves the
 * cache before it, and the new one goes to whichever cache the caller has afterwards.
 */
#include "core.h"

/* Can @pcp, which may be NULL, hold objects of @bin? */
static bool is_on_node_of(const struct ka_pcp *pcp, const struct ka_bin *bin)
{
	return pcp && (int)ka_tag_node(bin->set, pcp->tag) == bin->node;
}

/* Make @top the active bundle of the caller's cache, or else release it. */
static void install(struct ka_bin *bin, void **top)
{
	struct ka_pcp *pcp = ka_pcp_lock(bin->set);

	if (is_on_node_of(pcp, bin)) {
		void **active = pcp->bundles[bin->cls];

		WRITE_ONCE(pcp->bundles[bin->cls], top);
		top = active;
	}
	ka_pcp_unlock();
	ka_bundle_release(bin, top);
}

static struct ka_bin *bin_get(struct ka_class_set *set, int node, unsigned int cls, gfp_t gfp)
{
	return ka_bin_find(set, node, cls) ?: ka_bin_create(set, node, cls, gfp);
}

static void *get_uncached(struct ka_class_set *set, unsigned int cls, int node, gfp_t gfp)
{
	struct ka_bin *bin = bin_get(set, node, cls, gfp);
	void *obj = NULL;

	if (bin)
		ka_pools_take(bin, &obj, 1, gfp);
	return obj;
}

static void *refill(struct ka_class_set *set, unsigned int cls, int node, void **empty, gfp_t gfp)
{
	/* If this fails, the class is new on this node, so @empty is only KA_NO_BUNDLE. */
	struct ka_bin *bin = bin_get(set, node, cls, gfp);
	void **top, *obj;

	if (!bin)
		return NULL;
	top = ka_recycler_get(bin, empty, gfp);
	if (top == KA_NO_BUNDLE)
		return get_uncached(set, cls, node, gfp);
	obj = top[-1];
	install(bin, obj ? top - 1 : top);
	return obj;
}

/* A free object from @node, which may be NUMA_NO_NODE. It still has its free mark. */
void *ka_pcp_get(struct ka_class_set *set, unsigned int cls, int node, gfp_t gfp)
{
	struct ka_pcp *pcp = ka_pcp_lock(set);
	const int local = pcp ? (int)ka_tag_node(set, pcp->tag) : ka_local_node();
	void **top, *obj;

	if (node == NUMA_NO_NODE)
		node = local;
	if (!pcp || node != local) {
		ka_pcp_unlock();
		return get_uncached(set, cls, node, gfp);
	}
	top = pcp->bundles[cls];
	if (ka_bundle_empty(top))
		top = ka_pcp_rotate(pcp, set->nr_classes, cls);
	obj = top[-1];
	if (obj)
		WRITE_ONCE(pcp->bundles[cls], top - 1);
	ka_pcp_unlock();
	return obj ?: refill(set, cls, local, top, gfp);
}

static void flush_and_put(struct ka_bin *bin, void *obj, void **full)
{
	void **top = ka_recycler_put(bin, full);

	if (top == KA_NO_BUNDLE) {
		ka_pools_put(bin, &obj, 1);
		return;
	}
	*top = obj;
	install(bin, top + 1);
}

/* @obj has its free mark. If it is from another node, it goes straight to its pool. */
void ka_pcp_put(struct ka_bin *bin, void *obj)
{
	struct ka_pcp *pcp = ka_pcp_lock(bin->set);
	void **top;

	if (!is_on_node_of(pcp, bin)) {
		ka_pcp_unlock();
		ka_pools_put(bin, &obj, 1);
		return;
	}
	top = pcp->bundles[bin->cls];
	if (ka_bundle_full(top))
		top = ka_pcp_rotate(pcp, bin->set->nr_classes, bin->cls);
	if (ka_bundle_full(top)) {
		ka_pcp_unlock();
		flush_and_put(bin, obj, top);
		return;
	}
	*top = obj;
	barrier();	/* the child of a fork() must not find the top above an unwritten entry */
	WRITE_ONCE(pcp->bundles[bin->cls], top + 1);
	ka_pcp_unlock();
}
