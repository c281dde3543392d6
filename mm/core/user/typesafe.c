// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The blocks of a type-safe object cache. There are no grace periods, so a freed block stays in the
 * footprint, on a list from which only its own cache takes it. The link is in the word that holds a
 * slot's free mark. The list is under the heap's lock.
 */
#include "../core.h"

int ka_typesafe_init(struct ka_class_set *set)
{
	return 0;
}

/* To a sanitizer, the link and any padding are a red zone while the block is live. */
static void *expose(const struct ka_class *class, void *obj)
{
	ka_expose(obj, class->usable, class->size);
	return obj;
}

void *ka_typesafe_reuse(struct ka_class_set *set, gfp_t gfp)
{
	const struct ka_class *class = set->classes;
	void *obj;

	spin_lock(&set->heap->lock);
	obj = set->typesafe;
	if (obj)
		set->typesafe = *(void **)(obj + class->mark);
	spin_unlock(&set->heap->lock);
	if (!obj)
		return NULL;
	return expose(class, gfp & __GFP_ZERO ? memset(obj, 0, class->usable) : obj);
}

void *ka_typesafe_alloc(struct ka_class_set *set, gfp_t gfp)
{
	const struct ka_class *class = set->classes;
	void *obj = ka_kmalloc(class->size, class->align, NUMA_NO_NODE, gfp);

	if (obj && class->ctor)
		class->ctor(obj);
	return obj ? expose(class, obj) : NULL;
}

void ka_typesafe_free(struct ka_class_set *set, void *obj)
{
	void **link = obj + set->classes->mark;

	ka_unpoison(link, KA_GRANULE);
	spin_lock(&set->heap->lock);
	*link = set->typesafe;
	set->typesafe = obj;
	spin_unlock(&set->heap->lock);
}

/* For any cache that has no readers. */
void ka_typesafe_trim(struct ka_class_set *set)
{
	void *obj;

	while ((obj = ka_typesafe_reuse(set, 0))) {
		ka_uncharge(set->heap, set->block_cost);
		ka_kfree(obj);
	}
}

void ka_typesafe_exit(struct ka_class_set *set, bool leaked)
{
	ka_typesafe_trim(set);
}
