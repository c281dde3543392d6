// SPDX-License-Identifier: GPL-2.0 OR MIT
/* One call each, for tools/bench/run to read the functions' sizes. */
#include <karena/heap.h>

#define SITE(name, call)								\
	static __used void site_##name(struct ka_heap *heap, size_t size, void **out)	\
	{										\
		*out = (call);								\
	}

SITE(ka_alloc_constant, ka_alloc(heap, 64, GFP_KERNEL))
SITE(ka_alloc_variable, ka_alloc(heap, size, GFP_KERNEL))
SITE(kmalloc_constant, kmalloc(64, GFP_KERNEL))
SITE(kmalloc_variable, kmalloc(size, GFP_KERNEL))
