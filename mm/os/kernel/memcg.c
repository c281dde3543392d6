// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Charging memory to a cgroup that is not the caller's.
 *
 * A heap holds a reference to its creator's obj_cgroup, as a slab object does, and not to the
 * mem_cgroup. When the cgroup is removed, the kernel points the obj_cgroup at the parent. So the
 * heap does not pin a dead cgroup, and its charges move to the parent with its pages.
 *
 * Reclaim in a cgroup calls only the shrinkers that have objects in it. A module can tell the
 * kernel of those only through a list_lru, so each reference is on one.
 */
#include "../platform.h"

#include <linux/list_lru.h>

struct ka_memcg {
	struct list_head link;	/* on @lru */
	struct obj_cgroup *objcg;
};

static struct list_lru lru;
static struct kmem_cache *references;

int __init __ka_memcg_init(struct shrinker *shrinker)
{
	references = kmem_cache_create(KBUILD_MODNAME "-memcg", sizeof(struct ka_memcg), 0, 0,
				       NULL);
	if (references && !list_lru_init_memcg(&lru, shrinker))
		return 0;
	kmem_cache_destroy(references);
	return -ENOMEM;
}

void __ka_memcg_exit(void)
{
	list_lru_destroy(&lru);
	kmem_cache_destroy(references);
}

/*
 * The caller's, or NULL in the root cgroup. No function that finds it is exported, so this reads it
 * from a page that has been charged.
 */
int __ka_memcg_get(struct ka_memcg **memcg)
{
	struct page *page = alloc_page(GFP_KERNEL_ACCOUNT);
	const bool wanted = !page || PageMemcgKmem(page);

	*memcg = page && wanted ? kmem_cache_alloc_lru(references, &lru, GFP_KERNEL_ACCOUNT) : NULL;
	if (*memcg) {
		INIT_LIST_HEAD(&(*memcg)->link);
		(*memcg)->objcg = ka_folio_objcg(page_folio(page));
		obj_cgroup_get((*memcg)->objcg);
	}
	if (page)
		__free_page(page);
	return wanted && !*memcg ? -ENOMEM : 0;
}

void __ka_memcg_put(struct ka_memcg *memcg)
{
	obj_cgroup_put(memcg->objcg);
	kmem_cache_free(references, memcg);
}

void __ka_memcg_watch(struct ka_memcg *memcg, bool on)
{
	if (on)
		ka_list_lru_add(&lru, &memcg->link);
	else
		ka_list_lru_del(&lru, &memcg->link);
}

bool __ka_memcg_is_watched(struct shrink_control *control)
{
	return list_lru_shrink_count(&lru, control);
}

bool __ka_memcg_is(const struct ka_memcg *memcg, const struct mem_cgroup *other)
{
	bool same;

	rcu_read_lock();
	same = obj_cgroup_memcg(memcg->objcg) == other;
	rcu_read_unlock();
	return same;
}

struct ka_memcg_scope __ka_memcg_enter(const struct ka_memcg *reference)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_objcg(reference->objcg);

	return (struct ka_memcg_scope){ memcg, set_active_memcg(memcg) };
}

void __ka_memcg_leave(struct ka_memcg_scope scope)
{
	set_active_memcg(scope.outer);
	mem_cgroup_put(scope.memcg);
}
