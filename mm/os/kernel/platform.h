/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The kernel's types, constants and inline functions for ../platform.h, which describes them. */
#ifndef KA_KERNEL_PLATFORM_H
#define KA_KERNEL_PLATFORM_H

#include <linux/delay.h>
#include <linux/llist.h>
#include <linux/memcontrol.h>
#include <linux/nodemask.h>
#include <linux/vmstat.h>
#include <linux/wait_bit.h>

#pragma GCC visibility push(hidden)

/* The range of addresses that have a struct page, and the page of the first. */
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

	/* The length only grows, and does so before a new pool hands out an object. */
	if (unlikely(offset >= data_race(ka_direct_map.len)))
		return false;
	page = linear ? ka_direct_map.pages + (offset >> PAGE_SHIFT) : virt_to_page(ptr);
	/* Only a page that is not karena's can change meanwhile. */
	*tag = data_race(page_private(compound_head(page)));
	return true;
}

static __always_inline unsigned long ka_read_nocheck(const unsigned long *obj)
{
	return KA_SANITIZED ? READ_ONCE_NOCHECK(*obj) : *obj;
}

#define ka_want_init_on_free()	want_init_on_free()
#define KA_CAN_RESIZE		false
#define ka_nodes()		nr_node_ids
#define ka_nr_cpus()		num_possible_cpus()
#define ka_local_node()		numa_mem_id()
#define ka_sanitized()		KA_SANITIZED

/* Hardened usercopy bounds a copy only in a compound page, which order 0 cannot be. */
#define KA_SMALLEST_ORDER	(IS_ENABLED(CONFIG_HARDENED_USERCOPY) && PAGE_SHIFT < KA_POOL_SHIFT)

#define KA_MAX_CONTIGUOUS	KMALLOC_MAX_SIZE
#define KA_MAX_USUAL_ALIGN	KMALLOC_MAX_SIZE
#define KA_HAS_RCU		true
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

#define KA_HAS_KMEMLEAK		IS_ENABLED(CONFIG_DEBUG_KMEMLEAK)
#define ka_kmemleak_not_leak		kmemleak_not_leak

static inline void ka_kmemleak_scan_from(const void *record, const void *from, gfp_t gfp)
{
	if (!ka_kmemleak_knows(gfp))
		return;
	if (from)
		kmemleak_scan_area(from, SIZE_MAX, gfp);
	else
		kmemleak_no_scan(record);
}

struct ka_backing {
	void *base;	/* as its allocator returned it */
	union {
		struct page *first_page;	/* of a vmalloc area, to notice a stray kvfree() */
		struct llist_node to_vfree;
	};
};

static inline bool ka_may_wait(gfp_t gfp)
{
	return gfpflags_allow_blocking(gfp);
}

/* Those of a caller's flags that apply to memory that other callers will share. */
static inline gfp_t ka_shared_gfp(gfp_t gfp)
{
	return gfp & (__GFP_RECLAIM | __GFP_IO | __GFP_FS | __GFP_HIGH | __GFP_NORETRY |
		      __GFP_RETRY_MAYFAIL | __GFP_NOLOCKDEP | __GFP_ACCOUNT);
}

/* A block's record is for one caller alone, so more of the flags apply to it. */
static __always_inline void *ka_block_record_alloc(size_t size, gfp_t gfp)
{
	const gfp_t own = __GFP_NOFAIL | __GFP_MEMALLOC | __GFP_NOMEMALLOC | __GFP_NOWARN;

	return kmalloc(size, ka_shared_gfp(gfp) | (gfp & own));
}

#define ka_block_record_cost	kmalloc_size_roundup

/* kmalloc() aligns a multiple of the alignment. A red zone must start at the size itself. */
static __always_inline size_t ka_kmalloc_size(size_t size, size_t align)
{
	return align > (size & -size) && align > ka_dma_align(size) ? ALIGN(size, align) : size;
}

#define ka_kmalloc_cost(size, align)	kmalloc_size_roundup(ka_kmalloc_size(size, align))
#define ka_kfree			kfree

/* With slab debugging, Linux 6.1 aligns only powers of two. */
static __always_inline void *ka_kmalloc(size_t size, size_t align, int node, gfp_t gfp)
{
	const size_t asked = ka_kmalloc_size(size, align);
	void *ptr = node == NUMA_NO_NODE ? kmalloc(asked, gfp) : kmalloc_node(asked, gfp, node);

	if (likely(IS_ALIGNED((unsigned long)ptr, align)))
		return ptr;
	kfree(ptr);
	return kmalloc_node(roundup_pow_of_two(ALIGN(size, align)), gfp, node);
}

#define ka_array_alloc(size, gfp)	kvzalloc(size, (gfp) | __GFP_NOWARN)
#define ka_array_free			kvfree
#define ka_pause()			usleep_range(500, 1000)

/* Memory may come free with no wake-up, so look again from time to time. */
static inline void ka_wait_while_zero(unsigned int *count)
{
	wait_var_event_timeout(count, READ_ONCE(*count), HZ / 2);
}

static inline void ka_wake_up(unsigned int *count)
{
	smp_mb();	/* wake_up_var() looks for waiters with no lock */
	wake_up_var(count);
}

struct ka_later {
	struct llist_node link;
	void (*fn)(struct ka_later *call);
};

void ka_call_later(struct ka_later *call, void (*fn)(struct ka_later *call));
void ka_later_flush(const struct ka_later *call);
void ka_later_exit(void);

struct ka_memcg_scope {
	struct mem_cgroup *memcg, *outer;
};

struct ka_memcg;

int __must_check __ka_memcg_init(struct shrinker *shrinker);
void __ka_memcg_exit(void);
int __must_check __ka_memcg_get(struct ka_memcg **memcg);
void __ka_memcg_put(struct ka_memcg *memcg);
void __ka_memcg_watch(struct ka_memcg *memcg, bool on);
bool __ka_memcg_is_watched(struct shrink_control *control);
bool __ka_memcg_is(const struct ka_memcg *memcg, const struct mem_cgroup *other);
struct ka_memcg_scope __ka_memcg_enter(const struct ka_memcg *memcg);
void __ka_memcg_leave(struct ka_memcg_scope scope);

static inline int __must_check ka_memcg_get(struct ka_memcg **memcg)
{
	return KA_HAS_MEMCG ? __ka_memcg_get(memcg) : 0;
}

static inline void ka_memcg_put(struct ka_memcg *memcg)
{
	if (KA_HAS_MEMCG && memcg)
		__ka_memcg_put(memcg);
}

static inline void ka_memcg_watch(struct ka_memcg *memcg, bool on)
{
	if (KA_HAS_MEMCG && memcg)
		__ka_memcg_watch(memcg, on);
}

static inline struct ka_memcg_scope ka_memcg_enter(const struct ka_memcg *memcg, gfp_t *gfp)
{
	if (!KA_HAS_MEMCG || !memcg)
		return (struct ka_memcg_scope){};
	*gfp |= __GFP_ACCOUNT;
	return __ka_memcg_enter(memcg);
}

static inline void ka_memcg_leave(struct ka_memcg_scope scope)
{
	if (KA_HAS_MEMCG && scope.memcg)
		__ka_memcg_leave(scope);
}

/* For work that any CPU may do. It stays off isolated CPUs, and reclaim may wait for it. */
extern struct workqueue_struct *ka_unbound_queue;

struct ka_memory;

/* Does anybody else hold a reference to these pages of a pool or a block? */
bool ka_pages_are_shared(const void *pages, size_t bytes);
/*
 * Make sendpage_ok() false for an object of any size, as it is for a slab object. Returns
 * false if it was so already. Otherwise ka_pages_allow_sends() must come before the free.
 */
bool ka_pages_forbid_sends(const void *obj, size_t size);
void ka_pages_allow_sends(const void *obj, size_t size);
/* Count the kfree() calls on these pages since the last count, and undo their effect. */
unsigned int ka_pages_count_kfrees(void *pages, size_t bytes);
/* As ka_pages_count_kfrees(), as far as that can be known. It may set @memory->lost. */
unsigned int ka_memory_count_kfrees(struct ka_memory *memory);

int __must_check ka_pages_init(void);
void ka_pages_exit(void);
void *__must_check ka_pages_get(unsigned int order, size_t from, size_t bytes, bool may_be_held,
				int node, gfp_t gfp);

#pragma GCC visibility pop

#endif
