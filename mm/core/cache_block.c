// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The memory of an object cache's blocks. An object is a block if it is too large for a pool, if it
 * must be accounted to its caller, if no pool can be had, or on the system back end.
 *
 * It comes from kmalloc(), and is constructed each time. That would not be type-safe, so a
 * type-safe cache's blocks come from kernel/typesafe.c or user/typesafe.c.
 */
#include "core.h"

/* For a cache whose class is new. May sleep. */
int ka_cache_blocks_init(struct ka_class_set *set)
{
	const struct ka_class *class = set->classes;

	WRITE_ONCE(set->block_cost, class->typesafe ? class->size :
				    ka_kmalloc_cost(class->usable, class->align));
	return class->typesafe ? ka_typesafe_init(set) : 0;
}

static void *from_kmalloc(const struct ka_class *class, const struct ka_request *req)
{
	void *obj = ka_kmalloc(class->usable, class->align, req->node, req->gfp);

	if (!obj)
		return NULL;
	/* A reserve hands an object out again, whoever holds its pages. */
	ka_pages_forbid_sends(obj, class->usable);
	if (class->ctor)
		class->ctor(obj);
	return obj;
}

/* A constructed object, which is in no table yet. */
void *ka_cache_block_create(struct ka_class_set *set, const struct ka_request *req)
{
	const struct ka_class *class = set->classes;
	void *obj = class->typesafe ? ka_typesafe_reuse(set, req->gfp) : NULL;

	if (obj || !ka_charge(set->heap, set->block_cost, ka_block_ceiling(set->heap, req)))
		return obj;
	obj = class->typesafe ? ka_typesafe_alloc(set, req->gfp) : from_kmalloc(class, req);
	if (obj)
		ka_expose(obj, class->usable, ALIGN(class->usable, KA_GRANULE));
	else
		ka_uncharge(set->heap, set->block_cost);
	return obj;
}

/* For an object that is in no table any more. */
void ka_cache_block_release(struct ka_class_set *set, void *obj)
{
	if (set->classes->typesafe) {
		ka_typesafe_free(set, obj);
		return;
	}
	ka_pages_allow_sends(obj, set->classes->usable);
	ka_uncharge(set->heap, set->block_cost);
	ka_kfree(obj);
}
