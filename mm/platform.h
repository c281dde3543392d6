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
 * ka_task()			who is calling, or NULL in an interrupt
 * trace_karena_*()		tracepoints, or nothing
 * struct ka_host		what the platform keeps in each heap
 *
 * And for kmemleak, if KA_LEAK_CHECKED:
 *
 * ka_leak_note(obj, size, gfp)	an object in our own pages has an owner,
 * ka_leak_forget(obj)		has none any more,
 * ka_leak_excuse(obj)		or has been reported already
 * ka_leak_skip(record, from, gfp)	pointers before @from (all, for NULL) are not references
 */
#ifndef KA_PLATFORM_H
#define KA_PLATFORM_H

#ifdef __KERNEL__
#include "kernel/platform.h"
#else
#include "user/platform.h"
#endif

#include "tree.h"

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

/* Pages for pools, aligned to their size. They are freed with a tag of 0. */
void *__must_check ka_pages_alloc(unsigned int order, int node, gfp_t gfp);
void ka_pages_tag(void *pages, unsigned int order, unsigned long tag);
void ka_pages_free(void *pages, unsigned int order);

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
	bool growing;	/* so it may well be asked to grow again */
};

enum ka_source {
	KA_FROM_PAGES,		/* whole pages, else as KA_FROM_ANYWHERE */
	KA_FROM_ANYWHERE,	/* kvmalloc() */
	KA_FROM_SLAB,		/* kmalloc() */
};

/* A recorded block. The platform fills in all but @charge and @slack. */
struct ka_block {
	struct ka_extent extent;
	size_t charge;	/* its memory */
	size_t slack;	/* the part of that which is neither usable nor rounding */
	int node;	/* or NUMA_NO_NODE, if it must not serve another request */
	bool own_pages;	/* no other allocator describes it to a sanitizer or leak checker */
};

struct ka_block *__must_check ka_system_alloc(const struct ka_request *req, enum ka_source source);
/* Called only if KA_SYSTEM_GROWS: grow a large block, perhaps with no copy. */
bool __must_check ka_system_grow(struct ka_block *block, size_t size);
void ka_system_free(struct ka_block *block);
/* Free the record, and leave its memory allocated for good. */
void ka_system_abandon(struct ka_block *block);

/* Give a heap its caches, and take away ones that have been drained. */
int __must_check ka_cpus_init(struct ka_heap *heap);
void ka_cpus_exit(struct ka_heap *heap);
/* Make every hit miss, or stop doing so. ka_cache_lock() still finds the caches. */
void ka_cpus_bypass(struct ka_heap *heap, bool bypass);
/* Wait for the frees and drains that are under way in the background. May sleep. */
void ka_cpus_settle(struct ka_heap *heap);

typedef void ka_cache_fn(struct ka_heap *heap, struct ka_cache *cache, void *arg);

/* Call @fn for each cache of @heap, wherever it is and whoever is using it. */
void ka_cpus_for_each(struct ka_heap *heap, ka_cache_fn *fn, void *arg);
/* Have every CPU drain its own, and settle. May sleep. */
void ka_cpus_drain(struct ka_heap *heap);

/*
 * This CPU's cache for the context that is @above levels over the caller's, or
 * NULL if there is none. ka_cache_unlock(hold) follows either way.
 */
struct ka_cache *ka_cache_lock(struct ka_heap *heap, unsigned int above, struct ka_hold *hold);

#endif
