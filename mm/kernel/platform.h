/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The kernel's side of ../platform.h. */
#ifndef KA_KERNEL_PLATFORM_H
#define KA_KERNEL_PLATFORM_H

#include <linux/llist.h>
#include <linux/nodemask.h>
#include <linux/vmstat.h>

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

#define KA_MAX_CONTIGUOUS	KMALLOC_MAX_SIZE
#define KA_MAX_USUAL_ALIGN	KMALLOC_MAX_SIZE
#define KA_HAS_SHRINKER		true
#define KA_HAS_COMPOUND		true
#define KA_POOL_GAP		32

#define ka_is_vmalloc(ptr)	is_vmalloc_addr(ptr)

/* With KASAN's red zones, kmalloc() needs a high order for less than a page too. */
static inline bool ka_may_vmalloc(size_t size, gfp_t gfp)
{
	return (size > PAGE_SIZE || ka_sanitized()) && gfpflags_allow_blocking(gfp) &&
	       !(gfp & (__GFP_DMA | __GFP_DMA32 | __GFP_THISNODE));
}

/*
 * The DMA layer bounces a buffer only if kmalloc() would have put one of that
 * size in a cache line with others. So ours must be no less aligned.
 */
static inline size_t ka_dma_align(size_t size)
{
	if (KA_DMA_ALIGN <= KA_MIN_ALIGN)
		return 1;
	size = kmalloc_size_roundup(clamp_t(size_t, size, 1, 2 * KA_DMA_ALIGN));
	return min_t(size_t, size & -size, KA_DMA_ALIGN);
}

/* This feeds KReclaimable and MemAvailable. */
static inline void ka_count_reclaimable(int node, long bytes)
{
	mod_node_page_state(NODE_DATA(node), NR_KERNEL_MISC_RECLAIMABLE, bytes >> PAGE_SHIFT);
}

#define KA_LEAK_CHECKED		IS_ENABLED(CONFIG_DEBUG_KMEMLEAK)
#define ka_leak_excuse		kmemleak_not_leak

static inline void ka_leak_skip(const void *record, const void *from, gfp_t gfp)
{
	if (!ka_kmemleak_knows(gfp))
		return;
	if (from)
		kmemleak_scan_area(from, SIZE_MAX, gfp);
	else
		kmemleak_no_scan(record);
}

struct ka_kfree_watch {
	struct ka_extent key;	/* in a bucket, while its size is not 0 */
	struct ka_heap *heap;
};

void ka_kfree_watch(struct ka_kfree_watch *watch, struct ka_heap *heap, void *ptr);
void ka_kfree_unwatch(struct ka_kfree_watch *watch);
void ka_kfree_probe_update(void);

/* What one CPU keeps for one heap. */
struct ka_cpu {
	struct ka_cache caches[KA_CONTEXTS];
	struct ka_cache *usable;	/* @caches, or NULL while another CPU drains them */
	unsigned long nr_deferred;	/* objects that ka_free_rcu() has ever had here */
	struct ka_heap *heap;
	u64 to_drain;			/* classes; under heap->lock */
	struct work_struct drain;
};

struct ka_host {
	struct ka_cpu __percpu *cpus;
	atomic_long_t nr_undeferred;	/* of all CPUs' @nr_deferred, those that have been freed */
	u64 to_start, to_drain_isolated;	/* classes; under heap->lock */
	struct llist_node start_link;		/* on a list while @to_start is not 0 */
	struct work_struct drain_isolated;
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
	return gfpflags_allow_blocking(gfp);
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
void *__must_check ka_pages_get(unsigned int order, size_t from, size_t bytes, bool may_be_held,
				int node, gfp_t gfp);
void ka_pages_exit(void);
int __must_check ka_hotplug_init(void);
void ka_hotplug_exit(void);
int __must_check ka_drain_init(void);
void ka_drain_exit(void);
void ka_drain_init_heap(struct ka_heap *heap);
void ka_drain_absent_cpu(struct ka_heap *heap, unsigned int cpu, u64 classes);
int __must_check ka_shrinker_init(void);
void ka_shrinker_exit(void);
int __must_check ka_rcu_init(void);
void ka_rcu_exit(void);
void ka_rcu_help(gfp_t gfp);
void ka_debugfs_init(void);
void ka_debugfs_exit(void);

/* For work that no one CPU must do. It stays off isolated CPUs, and reclaim may wait for it. */
extern struct workqueue_struct *ka_unbound_queue;

#endif
