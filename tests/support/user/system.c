// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Failing and counting what karena asks of its os layer, and what that asks of the system. The
 * linker's --wrap sends the calls here; tools/user.mk has the list.
 */
#include "../support.h"

static __thread struct {
	unsigned int left;
	bool keep_failing, reached;
} countdown;

static __thread long held;

void need_system_failures(struct kunit *test)
{
}

void fail_system_nth(unsigned int n, bool and_later_ones)
{
	countdown = (typeof(countdown)){ n, and_later_ones };
}

bool fail_system_stop(void)
{
	countdown.left = 0;
	return countdown.reached;
}

long held_from_system(void)
{
	return held;
}

static bool must_fail(void)
{
	if (countdown.left != 1) {
		countdown.left -= !!countdown.left;
		return false;
	}
	countdown.left = countdown.keep_failing;
	countdown.reached = true;
	return true;
}

/* Define the stand-in for @name, in which __real_@name is the function itself. */
#define WRAP(type, name, ...)						\
	type __real_##name(__VA_ARGS__), __wrap_##name(__VA_ARGS__);	\
	type __wrap_##name(__VA_ARGS__)

typedef void *pointer;

WRAP(pointer, ka_record_alloc, size_t size, int node, gfp_t gfp)
{
	void *record = must_fail() ? NULL : __real_ka_record_alloc(size, node, gfp);

	held += !!record;
	return record;
}

WRAP(void, ka_record_free, const void *record)
{
	held -= !!record;
	__real_ka_record_free(record);
}

WRAP(pointer, ka_pages_alloc, size_t bytes, bool alone, int node, gfp_t gfp)
{
	void *pages = must_fail() ? NULL : __real_ka_pages_alloc(bytes, alone, node, gfp);

	held += pages ? bytes : 0;
	return pages;
}

WRAP(void, ka_pages_free, void *pages, size_t bytes)
{
	held -= bytes;
	__real_ka_pages_free(pages, bytes);
}

WRAP(pointer, ka_kmalloc, size_t size, size_t align, int node, gfp_t gfp)
{
	void *ptr = must_fail() ? NULL : __real_ka_kmalloc(size, align, node, gfp);

	held += !!ptr;
	return ptr;
}

WRAP(void, ka_kfree, const void *ptr)
{
	held -= !!ptr;
	__real_ka_kfree(ptr);
}

WRAP(pointer, ka_memory_alloc, void *memory, const void *req, int source)
{
	return must_fail() ? NULL : __real_ka_memory_alloc(memory, req, source);
}

WRAP(pointer, ka_memory_resize, void *memory, void *start, size_t used, size_t size)
{
	return must_fail() ? NULL : __real_ka_memory_resize(memory, start, used, size);
}

/* This frees a block's record too. */
WRAP(void, ka_memory_free, void *memory)
{
	held--;
	__real_ka_memory_free(memory);
}

WRAP(pointer, ka_vm_remap, void *start, size_t len, size_t new_len)
{
	return must_fail() ? NULL : __real_ka_vm_remap(start, len, new_len);
}

WRAP(pointer, ka_vm_map, size_t len)
{
	return must_fail() ? NULL : __real_ka_vm_map(len);
}

/* This fails at vm.max_map_count. */
WRAP(int, munmap, void *start, size_t len)
{
	return must_fail() ? -1 : __real_munmap(start, len);
}

/* This fails for locked memory. */
WRAP(int, madvise, void *start, size_t len, int advice)
{
	return must_fail() ? -1 : __real_madvise(start, len, advice);
}
