/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Heaps: named allocators with the same guarantees as kmalloc().
 *
 * A small object comes from a pool, which is pages divided into objects of one size
 * class. Any other object is a block. A heap's footprint is the memory that it has
 * allocated from the system for both. See docs/heaps.md and docs/memory.md.
 *
 * Not for: memory that other code will kfree(), or NMI context.
 *
 * "Context: Any" means wherever kmalloc() with the same flags, or kfree(), is
 * allowed. A call that fails changes nothing.
 */
#ifndef _KARENA_HEAP_H
#define _KARENA_HEAP_H

#include <karena/internal/pcp.h>

/* The most bytes in a name. */
#define KA_NAME_MAX	63

/**
 * enum ka_backend - Where a heap's memory comes from.
 * @KA_BACKEND_DEFAULT: Binned, unless CONFIG_KARENA_DEFAULT_SYSTEM is set.
 * @KA_BACKEND_BINNED: Pools, with per-CPU caches.
 * @KA_BACKEND_SYSTEM: kmalloc(), or malloc() in userspace.
 */
enum ka_backend {
	KA_BACKEND_DEFAULT,
	KA_BACKEND_BINNED,
	KA_BACKEND_SYSTEM,
};

/**
 * struct ka_heap_opts - Options for a new heap. A zeroed struct selects the defaults.
 * @limit: The maximum footprint in bytes, or 0 for no limit.
 * @backend: Where the heap's memory comes from.
 * @track: Record the caller of each allocation, as ka_heap_track() does.
 * @account: Charge all of its memory to the cgroup of the task that creates it.
 * @hot: Use pools from the first request. By default, a size uses them once it is busy.
 */
struct ka_heap_opts {
	size_t limit;
	enum ka_backend backend;
	bool track;
	bool account;
	bool hot;
};

/**
 * struct ka_heap_stats - A heap's memory use. It is exact while the heap is not being used.
 * @live_objects: The number of objects that are allocated and not yet freed.
 * @live_bytes: The size of those objects, after rounding.
 * @cached_bytes: Free objects, empty pools and freed large blocks that are kept for reuse.
 * @footprint_bytes: All pools and blocks, with their padding and karena's records of them.
 * @peak_bytes: The largest footprint so far.
 * @limit_bytes: The limit on the footprint, or 0.
 * @failures: The number of requests that returned %NULL.
 * @backend: The back end in use.
 */
struct ka_heap_stats {
	size_t live_objects;
	size_t live_bytes;
	size_t cached_bytes;
	size_t footprint_bytes;
	size_t peak_bytes;
	size_t limit_bytes;
	size_t failures;
	enum ka_backend backend;
};

extern struct ka_heap __ka_default_heap;

/* A heap that always exists, and that all users of karena share. */
#define ka_default_heap	(&__ka_default_heap)

/**
 * ka_heap_create() - Create a heap.
 * @name: Up to %KA_NAME_MAX bytes with no control characters. It is copied.
 * @opts: Options, or %NULL for the defaults.
 *
 * Context: May sleep.
 * Return: The heap, or %NULL after logging the reason.
 */
struct ka_heap *__must_check ka_heap_create(const char *name, const struct ka_heap_opts *opts);

/**
 * ka_heap_destroy() - Destroy a heap that is no longer in use.
 * @heap: The heap, or %NULL.
 *
 * Waits for pending ka_free_rcu() frees. Objects that are still live after that are
 * logged as leaks, and their memory is never reused.
 *
 * Context: May sleep.
 * Return: The number of leaked objects.
 */
size_t ka_heap_destroy(struct ka_heap *heap);

/**
 * ka_heap_trim() - Empty a heap's caches, and free every unused page.
 * @heap: The heap, which may be in use.
 *
 * Waits for pending ka_free_rcu() frees, and warns of objects that were passed to
 * kfree().
 *
 * Context: May sleep.
 */
void ka_heap_trim(struct ka_heap *heap);

/**
 * ka_heap_set_limit() - Change a heap's maximum footprint.
 * @heap: The heap, which may be in use.
 * @limit: The maximum in bytes, or 0 for no limit.
 *
 * A heap that is over the new limit is trimmed, as by ka_heap_trim(). Its live objects
 * stay allocated, and it cannot grow until it is under the limit.
 *
 * Context: May sleep.
 */
void ka_heap_set_limit(struct ka_heap *heap, size_t limit);

/**
 * ka_heap_stats() - Compute a heap's memory use.
 * @heap: The heap, which may be in use.
 * @stats: Receives the result.
 *
 * Context: Any. Takes time in proportion to the number of CPUs.
 */
void ka_heap_stats(struct ka_heap *heap, struct ka_heap_stats *stats);

/**
 * ka_heap_fail_nth() - Make one allocation fail, to test the code that calls it.
 * @heap: The heap.
 * @n: The allocation to fail, where 1 is the next. 0 turns off the heap's injection.
 *
 * While injection is on, every call takes the slow path. Requests with %__GFP_NOFAIL
 * do not fail and are not counted. ka_heap_stats() shows whether a request
 * has failed.
 *
 * Context: Any.
 */
void ka_heap_fail_nth(struct ka_heap *heap, unsigned long n);

/**
 * ka_heap_fail_from() - Make one allocation and all later ones fail.
 * @heap: The heap.
 * @n: As for ka_heap_fail_nth().
 *
 * Context: Any.
 */
void ka_heap_fail_from(struct ka_heap *heap, unsigned long n);

/**
 * ka_fail_anywhere() - Make one allocation fail, counting the allocations of all heaps.
 * @n: As for ka_heap_fail_nth(). Heaps that are created later are included.
 *
 * This is for a process or a guest that runs nothing but the test.
 *
 * Context: Any.
 * Return: True if the failure that the previous call requested had not happened yet.
 */
bool ka_fail_anywhere(unsigned long n);

/**
 * ka_heap_name() - Get a heap's name.
 * @heap: The heap.
 *
 * Context: Any.
 * Return: A string that lives as long as the heap.
 */
const char *ka_heap_name(const struct ka_heap *heap);

/**
 * ka_alloc() - Allocate an object.
 * @heap: The heap to allocate from.
 * @size: The size in bytes, at most %KMALLOC_MAX_SIZE; in userspace, %KA_MAX_SIZE.
 * @gfp: As for kmalloc(). %__GFP_DMA32 works too.
 *
 * As with kmalloc(), the object is physically contiguous and safe for streaming
 * DMA, and is aligned to the largest power of two that divides @size. In
 * userspace that alignment is at most 4,096.
 *
 * Context: Any.
 * Return: The object, %ZERO_SIZE_PTR for size 0, or %NULL.
 */
static __always_inline void *__must_check ka_alloc(struct ka_heap *heap, size_t size, gfp_t gfp)
{
	void *obj;

	if (ka_alloc_fast(heap, size, gfp, &obj))
		return obj;
	return __ka_no_tail(__ka_alloc_slow(heap, size, gfp));
}

/**
 * ka_zalloc() - Allocate an object, zeroed up to its usable size.
 * @heap: The heap to allocate from.
 * @size: The size in bytes.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: As ka_alloc().
 */
static __always_inline void *__must_check ka_zalloc(struct ka_heap *heap, size_t size, gfp_t gfp)
{
	return ka_alloc(heap, size, gfp | __GFP_ZERO);
}

/**
 * ka_calloc() - Allocate a zeroed array.
 * @heap: The heap to allocate from.
 * @n: The number of elements.
 * @size: The size of each, in bytes.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: As ka_alloc(); %NULL if the product overflows.
 */
static __always_inline void *__must_check
ka_calloc(struct ka_heap *heap, size_t n, size_t size, gfp_t gfp)
{
	return ka_zalloc(heap, ka_array_size(n, size), gfp);
}

/**
 * ka_alloc_aligned() - Allocate an object with a chosen alignment.
 * @heap: The heap to allocate from.
 * @size: The size in bytes.
 * @align: Any power of two up to the largest size that ka_alloc() accepts.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: As ka_alloc(); %NULL for any other @align.
 */
static __always_inline void *__must_check
ka_alloc_aligned(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp)
{
	void *obj;

	if (ka_alloc_fast_aligned(heap, size, align, gfp, &obj))
		return obj;
	return __ka_no_tail(__ka_alloc_aligned(heap, size, align, gfp));
}

/**
 * ka_alloc_node() - Allocate an object on a chosen NUMA node.
 * @heap: The heap to allocate from.
 * @size: The size in bytes.
 * @node: The node to prefer, or %NUMA_NO_NODE. %__GFP_THISNODE forbids any other.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: As ka_alloc(); %NULL if @node is out of range.
 */
void *__must_check ka_alloc_node(struct ka_heap *heap, size_t size, int node, gfp_t gfp);

static __always_inline void *__must_check
__ka_new(struct ka_heap *heap, size_t n, size_t size, size_t align, gfp_t gfp)
{
	/* A type's size is a multiple of its alignment, so ka_calloc() aligns it, up to a page. */
	if (align > 4096)
		return ka_alloc_aligned(heap, ka_array_size(n, size), align, gfp | __GFP_ZERO);
	return ka_calloc(heap, n, size, gfp);
}

/**
 * ka_new_array() - Allocate a zeroed, typed array.
 * @heap: The heap to allocate from.
 * @type: The elements' type, whose alignment is honoured.
 * @n: The number of elements.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: As ka_calloc(), but a pointer to @type.
 */
#define ka_new_array(heap, type, n, gfp) \
	((__typeof__(type) *)__ka_new(heap, n, sizeof(type), __alignof__(type), gfp))

/**
 * ka_new() - Allocate one zeroed, typed object.
 * @heap: The heap to allocate from.
 * @type: Its type, whose alignment is honoured.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: A pointer to @type, or %NULL.
 */
#define ka_new(heap, type, gfp)	ka_new_array(heap, type, 1, gfp)

/**
 * ka_alloc_bulk() - Allocate many objects of one size: all of them, or none.
 * @heap: The heap to allocate from.
 * @size: The size of each, in bytes.
 * @n: The number of objects.
 * @objs: An array that receives @n pointers. Its contents are undefined after a failure.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: 0 or -ENOMEM.
 */
int __must_check ka_alloc_bulk(struct ka_heap *heap, size_t size, size_t n, void **objs, gfp_t gfp);

/**
 * ka_realloc() - Resize an object.
 * @heap: The heap that the object was allocated from.
 * @ptr: The object, %NULL or %ZERO_SIZE_PTR.
 * @size: Its new size. 0 frees it.
 * @gfp: As for krealloc(): %__GFP_ZERO zeroes the added bytes if every call for
 *	this object has had that flag.
 *
 * The result has ka_alloc()'s alignment for @size. A larger alignment is not preserved.
 * The object stays in place if it has that alignment, and @size either has the same
 * size class or uses over half of the usable size.
 *
 * Shrinking never fails. If there is no memory to move the object to, it stays in place
 * with its old alignment, as it always does with krealloc().
 *
 * Context: Any.
 * Return: As ka_alloc(). After %NULL, @ptr is unchanged and still valid.
 */
void *__must_check ka_realloc(struct ka_heap *heap, void *ptr, size_t size, gfp_t gfp);

/**
 * ka_kvalloc_aligned() - Allocate an object that may be vmalloc memory, with a chosen alignment.
 * @heap: The heap to allocate from.
 * @size: As for ka_kvalloc().
 * @align: Any power of two up to %KA_MAX_SIZE.
 * @gfp: As for ka_kvalloc().
 *
 * Context: Any.
 * Return: As ka_alloc(); %NULL for any other @align.
 */
static __always_inline void *__must_check
ka_kvalloc_aligned(struct ka_heap *heap, size_t size, size_t align, gfp_t gfp)
{
	void *obj;

	if (ka_alloc_fast_aligned(heap, size, align, gfp, &obj))
		return obj;
	return __ka_no_tail(__ka_kvalloc(heap, size, align, gfp));
}

/**
 * ka_kvalloc() - Allocate an object that may be vmalloc memory, as kvmalloc() does.
 * @heap: The heap to allocate from.
 * @size: The size in bytes, at most %KA_MAX_SIZE.
 * @gfp: As for kmalloc(). Only a caller that may sleep gets vmalloc memory.
 *
 * It needs no high-order pages. The alignment is ka_alloc()'s, up to a page.
 * ka_free() can free the object in any context.
 *
 * Context: Any.
 * Return: As ka_alloc().
 */
static __always_inline void *__must_check ka_kvalloc(struct ka_heap *heap, size_t size, gfp_t gfp)
{
	return ka_kvalloc_aligned(heap, size, 1, gfp);
}

/**
 * ka_kvzalloc() - Allocate a zeroed object that may be vmalloc memory.
 * @heap: The heap to allocate from.
 * @size: As for ka_kvalloc().
 * @gfp: As for ka_kvalloc().
 *
 * Context: Any.
 * Return: As ka_alloc().
 */
static __always_inline void *__must_check ka_kvzalloc(struct ka_heap *heap, size_t size, gfp_t gfp)
{
	return ka_kvalloc(heap, size, gfp | __GFP_ZERO);
}

/**
 * ka_kvcalloc() - Allocate a zeroed array that may be vmalloc memory.
 * @heap: The heap to allocate from.
 * @n: The number of elements.
 * @size: The size of each, in bytes.
 * @gfp: As for ka_kvalloc().
 *
 * Context: Any.
 * Return: As ka_calloc().
 */
static __always_inline void *__must_check
ka_kvcalloc(struct ka_heap *heap, size_t n, size_t size, gfp_t gfp)
{
	return ka_kvzalloc(heap, ka_array_size(n, size), gfp);
}

/**
 * ka_kvrealloc() - Resize an object, which may become vmalloc memory.
 * @heap: The heap that the object was allocated from.
 * @ptr: As for ka_realloc().
 * @size: As for ka_realloc(), but up to %KA_MAX_SIZE.
 * @gfp: As for ka_realloc().
 *
 * Context: Any.
 * Return: As ka_realloc().
 */
void *__must_check ka_kvrealloc(struct ka_heap *heap, void *ptr, size_t size, gfp_t gfp);

/**
 * ka_memdup() - Allocate a copy of some bytes.
 * @heap: The heap to allocate from.
 * @src: The bytes to copy.
 * @size: The number of bytes.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: As ka_alloc().
 */
void *__must_check ka_memdup(struct ka_heap *heap, const void *src, size_t size, gfp_t gfp);

/**
 * ka_strndup() - Allocate a copy of the start of a string.
 * @heap: The heap to allocate from.
 * @str: The string, or %NULL.
 * @max: The maximum number of bytes to read from @str. A NUL is added.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: The copy; %NULL on failure or if @str is %NULL.
 */
char *__must_check ka_strndup(struct ka_heap *heap, const char *str, size_t max, gfp_t gfp);

/**
 * ka_strdup() - Allocate a copy of a string.
 * @heap: The heap to allocate from.
 * @str: The string, or %NULL.
 * @gfp: As for kmalloc().
 *
 * Context: Any.
 * Return: The copy; %NULL on failure or if @str is %NULL.
 */
char *__must_check ka_strdup(struct ka_heap *heap, const char *str, gfp_t gfp);

/**
 * ka_free() - Free an object.
 * @heap: The heap that the object was allocated from.
 * @ptr: The object, %NULL or %ZERO_SIZE_PTR. Any other pointer causes a warning, and is refused.
 *
 * Context: Any, whatever the object's size.
 */
void ka_free(struct ka_heap *heap, const void *ptr);

/**
 * ka_free_sensitive() - Zero an object up to its usable size, and free it.
 * @heap: The heap that the object was allocated from.
 * @ptr: As for ka_free(). A pointer that is refused is not zeroed.
 *
 * Context: Any.
 */
void ka_free_sensitive(struct ka_heap *heap, const void *ptr);

/**
 * ka_free_bulk() - Free many objects, of any sizes.
 * @heap: The heap that the objects were allocated from.
 * @n: The number of objects.
 * @objs: The objects, each as for ka_free().
 *
 * Context: Any.
 */
void ka_free_bulk(struct ka_heap *heap, size_t n, void *const *objs);

/**
 * ka_free_all() - Free every object of a heap, which stays usable.
 * @heap: The heap, which must not be used during the call. It must not be the default heap.
 *
 * Context: May sleep.
 */
void ka_free_all(struct ka_heap *heap);

/**
 * ka_usable_size() - Get the number of bytes of an object that the caller may use.
 * @heap: The heap that the object was allocated from.
 * @ptr: As for ka_free().
 *
 * Context: Any.
 * Return: At least the requested size; 0 if @ptr is not a live object.
 */
size_t ka_usable_size(struct ka_heap *heap, const void *ptr);

/**
 * ka_quantize() - Get the usable size that an allocation would have.
 * @heap: The heap.
 * @size: The size that would be requested.
 *
 * Context: Any.
 * Return: At least @size; exactly @size under KASAN or ASan, on the system back
 * end, and for a size that cannot be allocated.
 */
size_t ka_quantize(struct ka_heap *heap, size_t size);

struct ka_guard {
	struct ka_heap *heap;
	const void *var;
};

static inline void __ka_guard_exit(const struct ka_guard *guard)
{
	void *obj;

	memcpy(&obj, guard->var, sizeof(obj));
	if ((unsigned long)obj < -4095UL)	/* !IS_ERR(), which userspace may not have */
		ka_free(guard->heap, obj);
}

/* The address of @ptr, which does not compile unless that is a pointer. */
#define __ka_pointer_var(ptr)	(sizeof(__typeof__(*(ptr)) *) ? &(ptr) : NULL)

/**
 * ka_guard() - Free whatever a variable points to when the scope ends.
 * @heap: The heap of the objects that it will point to.
 * @ptr: A pointer variable, declared and initialised before this line.
 *
 * Like __free(kfree), it skips an error pointer.
 * This is a declaration. Do not jump past it with goto.
 */
#define ka_guard(heap, ptr)						\
	const struct ka_guard __ka_unique(__ka_guard)			\
	__ka_cleanup(__ka_guard_exit) = { heap, __ka_pointer_var(ptr) }

/**
 * ka_keep() - Prevent ka_guard() from freeing an object, like no_free_ptr().
 * @ptr: The guarded variable, which becomes %NULL.
 *
 * Return: The previous value of @ptr.
 */
#define ka_keep(ptr) ({				\
	__typeof__(ptr) *__ka_var = &(ptr);	\
	__typeof__(ptr) __ka_kept = *__ka_var;	\
						\
	*__ka_var = NULL;			\
	__ka_kept;				\
})

#ifdef __KERNEL__
#include <karena/kernel.h>
#endif

#endif
