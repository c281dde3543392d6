/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The os layer: the primitives that karena needs from the system beneath it. It knows
 * nothing of heaps. kernel/ and user/ each implement this header, and their own
 * platform.h has the types, constants and inline functions:
 *
 * ka_tag_of(ptr, &tag)		the word that is kept for the pages that @ptr is in;
 *				false for an address that has no such word
 * ka_read_nocheck(ptr)		read a word that may be poisoned
 * ka_want_init_on_free()	must freed memory be zeroed?
 * ka_sanitized()		is generic KASAN or ASan there?
 * ka_local_node(), ka_nodes()	this CPU's memory node; one more than the highest node
 * ka_nr_cpus()			how many CPUs may have caches
 * ka_may_wait(gfp)		may this caller wait for other CPUs?
 * ka_may_vmalloc(size, gfp)	could vmalloc serve this request, if pages or kmalloc cannot?
 * ka_is_vmalloc(ptr)
 * ka_dma_align(size)		how much of KA_DMA_ALIGN kmalloc gives an object of this size
 * ka_count_reclaimable(node, bytes)	add to what the system is told the shrinker can free
 * ka_block_record_alloc(size, gfp), ka_block_record_cost(size)
 *				ka_record_alloc() for a block's record, and what that takes
 * ka_kmalloc(size, align, node, gfp), ka_kfree(ptr), ka_kmalloc_cost(size, align)
 *				memory from the system's own allocator, aligned to up to a page
 * ka_array_alloc(size, gfp), ka_array_free(ptr)	zeroed memory that need not be contiguous
 * ka_pause()			sleep for about a millisecond
 * ka_wait_while_zero(&count), ka_wake_up(&count)	the wait may also end early
 * ka_memcg_get(&memcg), ka_memcg_put(memcg)	a reference to the caller's cgroup, or NULL
 * ka_memcg_watch(memcg, on)	have reclaim in that cgroup call the shrinker
 * ka_memcg_enter(memcg, &gfp), ka_memcg_leave(scope)
 *				charge what is allocated with @gfp to @memcg, if that is not NULL
 * struct ka_backing		what the platform needs to free a block's memory
 *
 * KA_MAX_CONTIGUOUS		the largest size or alignment without vmalloc
 * KA_MAX_USUAL_ALIGN		where kmalloc's alignment rule stops
 * KA_SMALLEST_ORDER		of a pool
 * KA_HAS_COMPOUND		does a compound page differ from a run of single pages?
 * KA_GUARDS_FIRST_BYTE		must no object start at the first byte of a large pool?
 * KA_HAS_SHRINKER		does the system ask for cached memory before it fails a request?
 * KA_CAN_RESIZE		is there a ka_memory_resize()?
 * KA_POOL_GAP			the bytes that a pool leaves before its first object, if it can
 *
 * kernel/platform.h also has the calls for pages that others hold or kfree(). They do nothing
 * in userspace.
 *
 * These do nothing unless KA_HAS_KMEMLEAK:
 *
 * ka_kmemleak_not_leak(obj)	do not report an object that karena has reported itself
 * ka_kmemleak_scan_from(record, from, gfp)	scan a record only from @from; for NULL, not at all
 */
#ifndef KA_PLATFORM_H
#define KA_PLATFORM_H

#include <karena/cache.h>
#include <karena/misuse.h>
#include <karena/report.h>

/* The libraries export what the public headers declare. Each layer's header hides the rest. */
#ifdef __KERNEL__
#include "kernel/platform.h"
#else
#include "user/platform.h"
#endif

#pragma GCC visibility push(hidden)

#define KA_SYMBOL_MAX	96

/* "function+0x12/0x80 [module]" for a return address, as far as that is known. Never an address. */
void ka_symbol_name(char *text, size_t size, unsigned long address);

u64 ka_now_ns(void);	/* since boot */
u64 ka_random(void);
/* The kernel warns, and userspace aborts. */
void ka_warn(const char *message);

/* karena's own data structures. One whose size is a power of two is aligned to its size. */
void *__must_check ka_record_alloc(size_t size, int node, gfp_t gfp);
void ka_record_free(const void *ptr);

/*
 * Whole pages for a pool. They end on a multiple of @bytes rounded up to a power of two. Others may
 * hold references to them only if an object is @alone there. Their tag must be 0 at the free.
 */
void *__must_check ka_pages_alloc(size_t bytes, bool alone, int node, gfp_t gfp);
void ka_pages_tag(void *pages, size_t bytes, unsigned long tag);
void ka_pages_free(void *pages, size_t bytes);

/* Finish giving back what has been freed. May sleep. */
void ka_os_trim(void);

/* These, and __ka_expose() of <karena/internal/pcp.h>, may be called only if ka_sanitized(). */
void __ka_poison(void *ptr, size_t len);
size_t __ka_exposed_size(const void *obj, size_t len);

/* Tell a sanitizer that only the first @size of these @len bytes may be used. */
static __always_inline void ka_expose(void *ptr, size_t size, size_t len)
{
	if (ka_sanitized() && len)
		__ka_expose(ptr, size, len);
}

static __always_inline void ka_unpoison(void *ptr, size_t len)
{
	ka_expose(ptr, len, len);
}

/* Tell a sanitizer that these bytes are free. */
static __always_inline void ka_poison(void *ptr, size_t len)
{
	if (ka_sanitized() && len)
		__ka_poison(ptr, len);
}

/* The @size that ka_expose() was last given for these @len bytes. */
static __always_inline size_t ka_exposed_size(const void *obj, size_t len)
{
	return ka_sanitized() ? __ka_exposed_size(obj, len) : len;
}

/* kmalloc's rule: the largest power of two that divides the size, and what DMA needs. */
static inline size_t ka_usual_align(size_t size)
{
	return max(min_t(size_t, size & -size, KA_MAX_USUAL_ALIGN), ka_dma_align(size));
}

/* The flags for an attempt that has a fallback. */
static inline gfp_t ka_gfp_may_fail(gfp_t gfp)
{
	return (gfp | __GFP_NOWARN) & ~__GFP_NOFAIL;
}

/* An allocation's arguments, as the slow path passes them down. */
struct ka_request {
	size_t size;
	size_t align;		/* in addition to ka_usual_align() */
	int node;
	gfp_t gfp;
	struct ka_class_set *cache;	/* NULL unless it is to an object cache */
	unsigned long caller;	/* a return address, for tracking and tracepoints */
	bool may_vmalloc;
	bool growing;		/* for an object that grows, and is likely to grow again */
	bool past_limit;	/* it may exceed the heap's limit by an eighth */
	bool compound;		/* pages must be one compound page, and not trimmed to size */
};

enum ka_source {
	KA_FROM_PAGES,
	KA_FROM_SLAB,		/* kmalloc(), or malloc() */
	KA_FROM_VMALLOC,
};

/* The memory of one block. It is the first member of the block's record. */
struct ka_memory {
	struct ka_backing backing;
	size_t capacity;	/* the bytes that the block could use without moving */
	int node;		/* or NUMA_NO_NODE, if the memory must not serve another request */
	u8 source;
	bool own_pages;		/* no other allocator tells a sanitizer or kmemleak about it */
	bool lost;		/* a stray kfree() or kvfree() has freed it */
};

/* All the bytes that ka_memory_alloc() would take from the system. */
size_t ka_memory_cost(const struct ka_request *req, enum ka_source source);
/* Allocate memory for @req, and fill in @memory. Returns the block's start, or NULL. */
void *__must_check ka_memory_alloc(struct ka_memory *memory, const struct ka_request *req,
				   enum ka_source source);
/* Resize a large block that uses @used bytes at @start. Returns its new start, or NULL. */
void *__must_check ka_memory_resize(struct ka_memory *memory, void *start, size_t used,
				    size_t size);
/* Free the memory and its record. */
void ka_memory_free(struct ka_memory *memory);
/* For a leaked block, which may still be in use: its memory is never freed. */
void ka_memory_abandon(struct ka_memory *memory);

#pragma GCC visibility pop

#endif
