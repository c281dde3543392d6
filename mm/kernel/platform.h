/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The kernel's side of ../platform.h. */
#ifndef KA_KERNEL_PLATFORM_H
#define KA_KERNEL_PLATFORM_H

#include <linux/kmemleak.h>
#include <linux/llist.h>
#include <linux/nodemask.h>

#include "trace.h"

/* The addresses that have a struct page, and the first one's. */
struct ka_direct_map {
	unsigned long base, len;
	struct page *pages;
};

extern struct ka_direct_map ka_direct_map;

static __always_inline bool ka_tag_of(const void *ptr, unsigned long *tag)
{
	const bool linear = IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP) || IS_ENABLED(CONFIG_FLATMEM);
	const unsigned long offset = (unsigned long)ptr - ka_direct_map.base;
	struct page *page;

	/* It only grows, and does so before a new pool has any object out. */
	if (unlikely(offset >= data_race(ka_direct_map.len)))
		return false;
	page = linear ? ka_direct_map.pages + (offset >> PAGE_SHIFT) : virt_to_page(ptr);
	/* Only a foreign page can change meanwhile. */
	*tag = data_race(page_private(compound_head(page)));
	return true;
}

static __always_inline unsigned long ka_peek(const unsigned long *obj)
{
	return KA_SANITIZED ? READ_ONCE_NOCHECK(*obj) : *obj;
}

#define ka_want_init_on_free()	want_init_on_free()
#define KA_SYSTEM_GROWS		false
#define ka_nodes()		nr_node_ids
#define ka_local_node()		numa_mem_id()
#define ka_sanitized()		KA_SANITIZED

/* Hardened usercopy bounds a copy only in a compound page, which order 0 cannot be. */
#define KA_SMALLEST_ORDER	(IS_ENABLED(CONFIG_HARDENED_USERCOPY) && PAGE_SHIFT < KA_POOL_SHIFT)

#define KA_LEAK_CHECKED		IS_ENABLED(CONFIG_DEBUG_KMEMLEAK)
#define ka_leak_forget		kmemleak_free
#define ka_leak_excuse		kmemleak_not_leak

static inline void ka_leak_note(const void *obj, size_t size, gfp_t gfp)
{
	kmemleak_alloc(obj, size, 1, gfp);
}

static inline void ka_leak_skip(const void *record, const void *from, gfp_t gfp)
{
	if (from)
		kmemleak_scan_area(from, SIZE_MAX, gfp);
	else
		kmemleak_no_scan(record);
}

struct ka_host {
	struct ka_cpu __percpu *cpus;
	struct llist_head rcu_queue;	/* of objects that wait for a grace period */
	struct work_struct rcu_work;
};

struct ka_hold {
	unsigned long flags;
	bool masked;
};

static inline void ka_cache_unlock(const struct ka_hold *hold)
{
	if (hold->masked)
		local_irq_restore(hold->flags);
	preempt_enable();
}

static inline bool ka_may_wait(gfp_t gfp)
{
	return gfpflags_allow_blocking(gfp) && (current_gfp_context(gfp) & __GFP_FS) &&
	       !(current->flags & PF_MEMALLOC);
}

static inline const void *ka_task(void)
{
	return in_task() ? current : NULL;
}

/* What of a caller's flags applies to memory that others will share. */
static inline gfp_t ka_shared_gfp(gfp_t gfp)
{
	return gfp & (__GFP_RECLAIM | __GFP_IO | __GFP_FS | __GFP_HIGH | __GFP_NORETRY |
		      __GFP_RETRY_MAYFAIL | __GFP_NOLOCKDEP);
}

/* The module that karena is vendored into has these. */
int karena_host_init(void);
void karena_host_exit(void);

int __must_check ka_start(void);
void ka_stop(void);
void ka_direct_map_init(void);
int __must_check ka_hotplug_init(void);
void ka_hotplug_exit(void);
void ka_cpus_drain_soon(struct ka_heap *heap);
int __must_check ka_shrinker_init(void);
void ka_shrinker_exit(void);
int __must_check ka_rcu_init(void);
void ka_rcu_exit(void);
void ka_debugfs_init(void);
void ka_debugfs_exit(void);
void ka_rcu_init_heap(struct ka_heap *heap);

#endif
