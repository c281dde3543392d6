// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The blocks of a type-safe object cache. They are from a kmem_cache that is type-safe too. */
#include "../core.h"

int ka_typesafe_init(struct ka_class_set *set)
{
	static atomic_long_t serial;
	const struct ka_class *class = set->classes;
	char name[MODULE_NAME_LEN + 40];

	/* The kernel wants a unique name, and one that has leaked stays after an unload. */
	snprintf(name, sizeof(name), KBUILD_MODNAME "-%llx-%ld", ka_now_ns(),
		 atomic_long_inc_return(&serial));
	set->typesafe = kmem_cache_create_usercopy(name, ALIGN(class->usable, KA_GRANULE),
						   class->align, SLAB_TYPESAFE_BY_RCU, 0,
						   class->usable, class->ctor);
	return set->typesafe ? 0 : -ENOMEM;
}

void *ka_typesafe_reuse(struct ka_class_set *set, gfp_t gfp)
{
	return NULL;	/* the slab allocator does that */
}

void *ka_typesafe_alloc(struct ka_class_set *set, gfp_t gfp)
{
	return kmem_cache_alloc(set->typesafe, gfp);
}

void ka_typesafe_free(struct ka_class_set *set, void *obj)
{
	ka_uncharge(set->heap, set->block_cost);
	kmem_cache_free(set->typesafe, obj);
}

/* The footprint has no free block. */
void ka_typesafe_trim(struct ka_class_set *set)
{
}

/* For any cache. Leaked blocks keep their kmem_cache for good. */
void ka_typesafe_exit(struct ka_class_set *set, bool leaked)
{
	void *cache = ka_keep(set->typesafe);

	if (!leaked)
		kmem_cache_destroy(cache);
}
