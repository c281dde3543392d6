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

#define KA_INLINE(n)		KA_INLINE_THEN(n, KA_DEFAULT_HEAP)

#endif
