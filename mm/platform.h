/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * All that the allocator asks of the system beneath it. kernel/ and user/ each
 * implement this; their own platform.h holds the types and the inline parts:
 *
 * ka_tag_of(ptr, &tag)		the word kept for the page(s) that @ptr is in;
 *				false, without looking, for other addresses
 * ka_peek(obj)			an object's first word, poisoned or not
 * ka_want_init_on_free()
 * ka_sanitized()		is generic KASAN or ASan there?
 * ka_local_node()
 * ka_nodes()			one more than the highest node
 * ka_may_wait(gfp)		may this caller wait for other CPUs?
 * ka_rcu_help(gfp)	free some objects for a worker that frees after a grace period
 * ka_may_vmalloc(size, gfp)	could vmalloc serve this, where pages or kmalloc could not?
 * ka_is_vmalloc(ptr)
 * ka_dma_align(size)		how much of KA_DMA_ALIGN kmalloc gives an object of this size
 * ka_count_reclaimable(node, bytes)	add to what the system is told the shrinker can free
 * ka_task()			who is calling, or NULL in an interrupt
 * trace_karena_*()		tracepoints, or nothing
 * struct ka_host		what the platform keeps in each heap
 *
 * KA_MAX_CONTIGUOUS		the largest size or alignment without vmalloc
 * KA_MAX_USUAL_ALIGN		where kmalloc's alignment rule stops
 * KA_HAS_COMPOUND		is there a difference between a compound page and a run of pages?
 * KA_GUARDS_FIRST_BYTE		must no object start at the first byte of a large pool?
 * KA_HAS_SHRINKER		does the system ask for cached memory before it refuses a request?
 * KA_POOL_GAP			the room that a pool keeps before its first object, if that is cheap
 *
 * While a heap is tracked, to catch a kfree() of its objects in the act:
 *
 * struct ka_kfree_watch	a part of an object's tracking record
 * ka_kfree_watch(watch, heap, ptr), ka_kfree_unwatch(watch)
 * ka_kfree_probe_update()	call with no lock held, after tracking has started or stopped
 *
 * And for kmemleak, if KA_LEAK_CHECKED:
 *
 * ka_leak_excuse(obj)		an object in our own pages has been reported already
 * ka_leak_skip(record, from, gfp)	pointers before @from (all, for NULL) are not references
 */
#ifndef KA_PLATFORM_H
#define KA_PLATFORM_H

#include "tree.h"

#ifdef __KERNEL__
#include "kernel/platform.h"
#else
#include "user/platform.h"
#endif

#define KA_SYMBOL_MAX	96
#define KA_STACK_MAX	24

/* Fill in the return addresses above the caller, the innermost first, and count them. */
unsigned int ka_backtrace(unsigned long frames[KA_STACK_MAX]);
/* "function+0x12/0x80 [module]" for a return address; as much as is known, and no address. */
void ka_describe(char *text, size_t size, unsigned long frame);

u64 ka_now_ns(void);	/* since boot */
u64 ka_random(void);
void ka_complain(const char *message);

/* The allocator's own records. A power of two in size is aligned to its size. */
void *__must_check ka_meta_alloc(size_t size, int node, gfp_t gfp);
void ka_meta_free(const void *ptr);

/*
 * Whole pages for a pool of objects of @size. They end on a multiple of the power
 * of two that holds @bytes. They are freed with a tag of 0.
 */
void *__must_check ka_pages_alloc(size_t bytes, size_t size, int node, gfp_t gfp);
void ka_pages_tag(void *pages, size_t bytes, unsigned long tag);
void ka_pages_free(void *pages, size_t bytes);
/* Does anybody else hold a reference to these pages of a pool or a block? */
bool ka_pages_are_shared(const void *pages, size_t bytes);
/*
 * Keep an object of any size out of zero-copy sends, as a slab object is kept, so that its
 * owner can share it out. False if it is so already. Otherwise undo it before the free.
 */
bool ka_pages_forbid_sends(const void *obj, size_t size);
void ka_pages_allow_sends(const void *obj, size_t size);
/* Count the kfree() calls that these pages have had since the last time, and undo their effect. */
unsigned int ka_pages_count_kfrees(void *pages, size_t bytes);

/* Finish giving back what has been freed. May sleep. */
void ka_system_trim(void);

/* Called only if ka_sanitized(). __ka_expose() is the third of them. */
void ka_poison(void *ptr, size_t room);
size_t ka_exposed_size(const void *obj, size_t room);

struct ka_request {
	size_t size;
	size_t align;	/* on top of the usual rule */
	int node;
	gfp_t gfp;
	unsigned long caller;
	bool may_vmalloc;
	bool growing;	/* so it may well be asked to grow again */
	bool past_limit;	/* it may pass the limit a little */
	bool compound;	/* pages must be one compound page, as kmalloc's are, and not cut to size */
};

/* A request from whoever called the function that this is in. */
#define KA_REQUEST(size, align, node, gfp, may_vmalloc) \
	(&(struct ka_request){ size, align, node, gfp, _RET_IP_, may_vmalloc, false, false, false })

enum ka_source {
	KA_FROM_PAGES,
	KA_FROM_SLAB,		/* kmalloc(), or malloc() */
	KA_FROM_VMALLOC,
};

/* A recorded block. The platform fills in @extent, @room, @node and @own_pages. */
struct ka_block {
	struct ka_extent extent;	/* its usable bytes */
	size_t room;	/* what those could grow to in place */
	size_t charge;	/* all that it takes, with padding and this record */
	int node;	/* or NUMA_NO_NODE, if it must not serve another request */
	u8 source;
	bool own_pages;	/* no other allocator describes it to a sanitizer or leak checker */
	bool deferred;	/* it waits for a grace period */
	bool lost;	/* a kfree() or kvfree() has freed its memory */
};

/* What a block would be charged. */
size_t ka_system_cost(const struct ka_request *req, enum ka_source source);
struct ka_block *__must_check ka_system_alloc(const struct ka_request *req, enum ka_source source);
/* Called only if KA_SYSTEM_GROWS: resize a large block, perhaps with no copy. */
bool __must_check ka_system_resize(struct ka_block *block, size_t size);
/* As ka_pages_count_kfrees(), as far as that can be known. It may set @block->lost. */
unsigned int ka_system_count_kfrees(struct ka_block *block);
void ka_system_free(struct ka_block *block);
/* Free the record, and leave its memory allocated for good. */
void ka_system_abandon(struct ka_block *block);

/* Wait for the frees after a grace period that @heap, or any heap for NULL, has pending. */
void ka_rcu_wait(struct ka_heap *heap);

/* Give a heap its caches, and take away ones that have been drained. */
int __must_check ka_cpus_init(struct ka_heap *heap);
void ka_cpus_exit(struct ka_heap *heap);
/* Make every hit miss, or stop doing so. ka_cache_lock() still finds the caches. */
void ka_cpus_bypass(struct ka_heap *heap, bool bypass);
/*
 * For a heap that nobody uses: end all drains in the background. A second call
 * waits for no grace period. May sleep.
 */
void ka_cpus_settle(struct ka_heap *heap);

typedef void ka_cache_fn(struct ka_heap *heap, struct ka_cache *cache, void *arg);

/* Call @fn for each cache of @heap, wherever it is and whoever is using it. */
void ka_cpus_for_each(struct ka_heap *heap, ka_cache_fn *fn, void *arg);
/* Have the bundles of @classes taken from every CPU. Works wherever kmalloc() with @gfp does. */
void ka_cpus_drain_soon(struct ka_heap *heap, u64 classes, gfp_t gfp);
/* The same for all classes, and for a caller that may sleep. */
void ka_cpus_drain_start(struct ka_heap *heap);
/* Wait for what that has started in @heap, or in all heaps for NULL. */
void ka_cpus_drain_wait(struct ka_heap *heap);

/*
 * This CPU's cache for the context that is @above levels over the caller's, or
 * NULL if there is none. ka_cache_unlock(hold) follows either way.
 */
struct ka_cache *ka_cache_lock(struct ka_heap *heap, unsigned int above, struct ka_hold *hold);

#endif
