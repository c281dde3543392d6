/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The basics that every source uses, and everything that differs between the
 * kernels that karena supports. The build includes this first.
 */
#ifndef KA_KERNEL_COMPAT_H
#define KA_KERNEL_COMPAT_H

#undef pr_fmt
#define pr_fmt(fmt) "karena: " fmt

#include <karena/basics.h>
#include <linux/bitmap.h>
#include <linux/ctype.h>
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/mmzone.h>
#include <linux/sched.h>
#include <linux/sched/isolation.h>
#include <linux/shrinker.h>
#include <linux/siphash.h>
#include <linux/stringify.h>
#include <linux/swap.h>
#include <linux/version.h>
#include <linux/workqueue.h>

#ifdef KA_VENDORED
#define EXPORT_SYMBOL_KARENA(symbol)	extern typeof(symbol) symbol
#elif LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
#define EXPORT_SYMBOL_KARENA(symbol)	EXPORT_SYMBOL_NS_GPL(symbol, "KARENA")
#else
#define EXPORT_SYMBOL_KARENA(symbol)	EXPORT_SYMBOL_NS_GPL(symbol, KARENA)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define WQ_PERCPU		0
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
static inline struct shrinker *ka_shrinker_start(const struct shrinker *model, const char *name)
{
	struct shrinker *shrinker = kmemdup(model, sizeof(*model), GFP_KERNEL);

	if (shrinker && !register_shrinker(shrinker, "%s", name))
		return shrinker;
	kfree(shrinker);
	return NULL;
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#else
static inline struct shrinker *ka_shrinker_start(const struct shrinker *model, const char *name)
{
	struct shrinker *shrinker = shrinker_alloc(model->flags, "%s", name);

	if (!shrinker)
		return NULL;
	shrinker->count_objects = model->count_objects;
	shrinker->scan_objects = model->scan_objects;
	shrinker->seeks = model->seeks;
	shrinker_register(shrinker);
	return shrinker;
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
static inline void ka_account_reclaimed_pages(unsigned long pages)
{
	if (current->reclaim_state)
		current->reclaim_state->reclaimed_slab += pages;
}

static inline bool ka_cpu_is_isolated(unsigned int cpu)
{
	return !housekeeping_cpu(cpu, HK_TYPE_DOMAIN) || !housekeeping_cpu(cpu, HK_TYPE_TICK);
}
#else
#define ka_account_reclaimed_pages	mm_account_reclaimed_pages

/* Newer kernels leave nohz_full out of cpu_is_isolated(), and replace its mask under RCU. */
static inline bool ka_cpu_is_isolated(unsigned int cpu)
{
	bool isolated;

	rcu_read_lock();
	isolated = cpu_is_isolated(cpu) || !housekeeping_cpu(cpu, HK_TYPE_TICK);
	rcu_read_unlock();
	return isolated;
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 10, 0)
#define ka_assign_str(field)	__assign_str(field, field)
#else
#define ka_assign_str(field)	__assign_str(field)
#endif

/* See slots_in(). Newer kernels' ksize() gives the whole page for any pointer, so no gap helps. */
#define KA_GUARDS_FIRST_BYTE	(LINUX_VERSION_CODE < KERNEL_VERSION(7, 0, 0))

/* Does kmemleak know of a kmalloc() with these flags? It warns if told of one that it does not. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 18, 0) && LINUX_VERSION_CODE < KERNEL_VERSION(7, 2, 0)
#define ka_kmemleak_knows(gfp)	((gfp) & __GFP_RECLAIM)
#else
#define ka_kmemleak_knows(gfp)	true
#endif

/* Until 6.11, accounting kernel memory was an option of its own. */
#define KA_HAS_MEMCG \
	(IS_ENABLED(CONFIG_MEMCG_KMEM) || \
	 (IS_ENABLED(CONFIG_MEMCG) && LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)))

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
#define ka_list_lru_add		list_lru_add
#define ka_list_lru_del		list_lru_del
#else
#define ka_list_lru_add		list_lru_add_obj
#define ka_list_lru_del		list_lru_del_obj
#endif

/* The name of the accessor has changed, but not the word. */
#define ka_folio_objcg(folio)	((struct obj_cgroup *)((folio)->memcg_data & ~7UL))

/* Exported, but declared in a private header. */
void kasan_poison(const void *addr, size_t size, u8 value, bool init);

#ifndef MAX_PAGE_ORDER
#define MAX_PAGE_ORDER		ilog2(MAX_ORDER_NR_PAGES)
#endif

#endif
