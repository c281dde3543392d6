/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Userspace's types, constants and inline functions for ../platform.h, which describes
 * them. A thread stands for a CPU, and there is one node.
 */
#ifndef KA_USER_PLATFORM_H
#define KA_USER_PLATFORM_H

#pragma GCC visibility push(hidden)

/* karena's own unit, whatever the host's. */
#define PAGE_SHIFT		12
#define PAGE_SIZE		(1UL << PAGE_SHIFT)

#define KA_REGION_SHIFT		24
#define KA_REGION_PAGES		(1U << (KA_REGION_SHIFT - PAGE_SHIFT))
#define KA_REGION_BUCKETS	4096

/* An aligned 16 MiB of address space, in which karena has or has had pages. See tag.c. */
struct ka_region {
	unsigned long tags[KA_REGION_PAGES];
	unsigned long number;		/* its address >> KA_REGION_SHIFT */
	struct ka_region *next;		/* in its bucket */
};

extern struct ka_region *ka_regions[KA_REGION_BUCKETS];

static __always_inline struct ka_region *ka_region_of(const void *ptr)
{
	const unsigned long number = (unsigned long)ptr >> KA_REGION_SHIFT;
	/* Pairs with the release in ka_region_add(). */
	struct ka_region *region = smp_load_acquire(&ka_regions[number % KA_REGION_BUCKETS]);

	while (likely(region) && unlikely(region->number != number))
		region = region->next;
	return region;
}

static __always_inline unsigned int ka_page_in_region(const void *ptr)
{
	return ((unsigned long)ptr >> PAGE_SHIFT) % KA_REGION_PAGES;
}

static __always_inline bool ka_tag_of(const void *ptr, unsigned long *tag)
{
	const struct ka_region *region = ka_region_of(ptr);

	if (unlikely(!region))
		return false;
	*tag = READ_ONCE(region->tags[ka_page_in_region(ptr)]);
	return true;
}

static inline __no_sanitize_address unsigned long ka_read_nocheck(const void *obj)
{
	return *(const unsigned long *)obj;
}

#define ka_want_init_on_free()	false
#define KA_CAN_RESIZE		(!ka_sanitized())
#define ka_nodes()		1U
#define ka_nr_cpus()		1U	/* a thread gets its cache when it needs it */
#define ka_local_node()		0
#define ka_sanitized()		unlikely(ka_has_asan)
#define KA_SMALLEST_ORDER	0

#define KA_MAX_CONTIGUOUS	KA_MAX_SIZE
#define KA_MAX_USUAL_ALIGN	PAGE_SIZE
#define KA_HAS_RCU		false
#define KA_HAS_SHRINKER		false
#define KA_HAS_COMPOUND		false
#define KA_GUARDS_FIRST_BYTE	false
#define KA_POOL_GAP		0

#define ka_is_vmalloc(ptr)		false
#define ka_may_vmalloc(size, gfp)	false
#define ka_dma_align(size)		((size_t)1)
#define ka_count_reclaimable(node, bytes)	((void)0)

#define KA_SLAB_STEP				32	/* between the sizes of slab.c */
#define ka_block_record_alloc(size, gfp)	ka_record_alloc(size, NUMA_NO_NODE, gfp)
#define ka_block_record_cost(size)		ALIGN(size, KA_SLAB_STEP)

#define ka_array_alloc(size, gfp)	ka_kmalloc(size, 1, NUMA_NO_NODE, __GFP_ZERO)
#define ka_array_free			ka_kfree
#define ka_pause()			__ka_sleep_briefly()
#define ka_wait_while_zero(count)	ka_pause()
#define ka_wake_up(count)		((void)0)

/* A process has no cgroups of its own. */
struct ka_memcg_scope {};

#define ka_memcg_get(memcg)		0
#define ka_memcg_watch(memcg, on)	((void)0)
#define ka_memcg_put(memcg)		((void)0)
#define ka_memcg_enter(memcg, gfp)	((struct ka_memcg_scope){})
#define ka_memcg_leave(scope)		((void)(scope))

/* A process has no kfree(), and nobody else holds its pages. */
#define ka_pages_are_shared(pages, bytes)	false
#define ka_pages_forbid_sends(obj, size)	({ false; })
#define ka_pages_allow_sends(obj, size)		((void)0)
#define ka_pages_count_kfrees(pages, bytes)	0
#define ka_memory_count_kfrees(memory)		0

#define KA_HAS_KMEMLEAK			false
#define ka_kmemleak_scan_from(record, from, gfp)	((void)0)

/* What a block has taken from its source. The block may start after @base. */
struct ka_backing {
	void *base;
	size_t len;
	bool huge;		/* from a ka_kv call, so all of it is likely to be touched */
};

extern bool ka_has_asan, ka_has_lsan, ka_has_tsan;

static inline bool ka_may_wait(gfp_t gfp)
{
	return gfp & __GFP_FS;
}

/* The value of @call, with errno as it was before. */
#define ka_keeping_errno(call) ({		\
	const int __saved_errno = errno;	\
	__auto_type __result = (call);		\
						\
	errno = __saved_errno;			\
	__result;				\
})

void *__must_check ka_kmalloc(size_t size, size_t align, int node, gfp_t gfp);
void ka_kfree(const void *ptr);
size_t ka_kmalloc_cost(size_t size, size_t align);

void ka_kmemleak_not_leak(const void *obj);
void ka_sanitizers_init(void);
void ka_asan_add_root(const void *start, size_t size);

#pragma GCC visibility pop

#endif
