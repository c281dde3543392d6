/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Where a container keeps its elements. Each of these is an argument for a KA_DEFINE_*_IN()
 * line, and changes none of the container's calls. They are not values: each expands to a list
 * that the macros in <karena/internal/define.h> take apart.
 */
#ifndef _KARENA_STORAGE_H
#define _KARENA_STORAGE_H

#include <karena/arena.h>

/* The most elements that any container holds, so that an index fits in an int. */
#define KA_MAX_LEN	((size_t)0x7fffffff)

/* In @heap, an expression that is evaluated whenever memory is taken or given back. */
#define KA_HEAP(heap)		(__ka_in_heap, __ka_drop, 0, heap)

/* In ka_default_heap. */
#define KA_DEFAULT_HEAP		KA_HEAP(ka_default_heap)

/* In the heap given to name_init(container, heap); until then, in the default heap. */
#define KA_OWN_HEAP		(__ka_in_own_heap, __ka_drop, 0, NULL)

/* In the arena given to name_init(container, arena). */
#define KA_ARENA		(__ka_in_arena, __ka_drop, 0, NULL)

/* Up to @n inside the container, and -ENOSPC beyond. It never allocates. */
#define KA_FIXED(n)		(__ka_in_fixed, __ka_keep, n, NULL)

/* Up to @n inside the container. With more, all of them are in @storage. */
#define KA_INLINE_THEN(n, storage)					\
	__ka_if_storage(storage, (__ka_1st storage, __ka_keep, n, __ka_4th storage), storage)

/* Up to @n inside the container. With more, all of them are in ka_default_heap. */
#define KA_INLINE(n)		KA_INLINE_THEN(n, KA_DEFAULT_HEAP)

/*
 * Functions of: array, bit array, sparse array, chunked array, map, set, sorted map
 * The caller locks. A growth error is -ENOMEM, -ENOSPC if fixed storage is full, -EOVERFLOW
 * above KA_MAX_LEN elements or KA_MAX_SIZE bytes, or -EBUSY. After one, the elements are as
 * they were, and an element that was to be added is still the caller's. -EBUSY means a call
 * that one of the container's own callbacks may not make, and -ERANGE a bad index. Both are
 * also reported as misuse. If such a call has no error to return, it does nothing. An element,
 * key or value that is a C array is passed as the array itself. A name_test_fn is
 * "bool fn(const name_elem_t *elem, void *ctx)", and a ka_moved_fn is
 * "void fn(size_t from, size_t to, void *ctx)".
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * size_t name_len(const struct name *c)
 *	Count the elements.
 *	Return: The count. For a bit array, in bits.
 *
 * size_t name_capacity(const struct name *c)
 *	Find how many elements fit without an allocation.
 *	Return: The count, including those that it has.
 *
 * size_t name_used_size(const struct name *c)
 *	Measure the elements alone.
 *	Return: Their size in bytes.
 *
 * size_t name_allocated_size(const struct name *c)
 *	Measure the memory that it has from its heap or arena. Inline storage does not count.
 *	Return: The size in bytes.
 *
 * int name_reserve(struct name *c, size_t total, gfp_t gfp)
 *	Ensure capacity for @total elements. Within that, no add allocates.
 *	Return: 0 or a growth error.
 *
 * int name_shrink(struct name *c, gfp_t gfp)
 *	Free unused capacity, and return to inline storage if the elements fit. Indices are
 *	kept.
 *	Return: 0, -ENOMEM or -EBUSY.
 *
 * void name_clear(struct name *c)
 *	Remove and destroy every element. The memory is kept.
 *
 * void name_forget(struct name *c)
 *	Remove every element, and run no hook. The memory is kept.
 *
 * void name_release(struct name *c)
 *	Destroy every element, and free the memory. The container is left empty and usable.
 *
 * void name_swap(struct name *a, struct name *b)
 *	Exchange the contents, along with the heaps of KA_OWN_HEAP. Containers in different
 *	arenas are reported, and left unchanged.
 *
 * void name_move(struct name *to, struct name *from)
 *	Release @to, and give it the contents of @from, which is left empty. Heaps and arenas
 *	are treated as by name_swap().
 *
 * int name_clone(struct name *to, const struct name *from, gfp_t gfp)
 *	Copy every element into @to, through the copy hooks. It does not compile if a destroy
 *	hook has no copy hook.
 *	Return: 0, a growth error, a copy hook's error, or -EBUSY if @to is not empty.
 */

/*
 * Functions of: KA_OWN_HEAP
 * Context: Any.
 *
 * void name_init(struct name *c, struct ka_heap *heap)
 *	Make @c an empty container in @heap, or in the default heap if that is NULL. Nothing
 *	that it held is released.
 */

/*
 * Functions of: KA_ARENA
 * Context: Any.
 *
 * void name_init(struct name *c, struct ka_arena *arena)
 *	Make @c an empty container in @arena. Its memory lasts until the arena is rewound to
 *	before this call.
 */

#endif
