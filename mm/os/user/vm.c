// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The system calls that map and unmap memory. None of these changes errno: free()
 * must not, and a request often succeeds after one of them has failed.
 */
#include "memory.h"

#include <sys/mman.h>
#include <unistd.h>

/* The host's page size, which may be larger than PAGE_SIZE. */
size_t ka_vm_page(void)
{
	return getpagesize();
}

/* Zeroed memory, or NULL. */
void *ka_vm_map(size_t len)
{
	void *start = ka_keeping_errno(mmap(NULL, len, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	return start == MAP_FAILED ? NULL : start;
}

/* TSan does not follow mremap(), and would report races with the addresses' last user. */
void *ka_vm_remap(void *start, size_t len, size_t new_len)
{
	if (ka_has_tsan)
		return NULL;
	start = ka_keeping_errno(mremap(start, len, new_len, MREMAP_MAYMOVE));
	return start == MAP_FAILED ? NULL : start;
}

/* Fails if it would split a mapping, and the process is at vm.max_map_count. */
bool ka_vm_unmap(void *start, size_t len)
{
	return !len || !ka_keeping_errno(munmap(start, len));
}

/* Give up a range for good. If it cannot be unmapped, only its addresses are lost. */
void ka_vm_release(void *start, size_t len)
{
	if (!ka_vm_unmap(start, len))
		ka_keeping_errno(madvise(start, len, MADV_DONTNEED));
}

static void wipe(void *start, size_t len)
{
	ka_unpoison(start, len);
	memset(start, 0, len);
}

/* Zero any range, and free the host's pages that lie wholly in it, unless they are locked. */
void ka_vm_discard(void *start, size_t len)
{
	const size_t page = ka_vm_page(), head = min(-(unsigned long)start % page, len);
	const size_t whole = (len - head) / page * page;

	if (ka_keeping_errno(madvise(start + head, whole, MADV_DONTNEED)))
		wipe(start + head, whole);
	wipe(start, head);
	wipe(start + head + whole, len - head - whole);
}

/* Applies to every page that the range touches. */
void ka_vm_advise_huge(void *start, size_t len)
{
	const size_t offset = (unsigned long)start % ka_vm_page();

	ka_keeping_errno(madvise(start - offset, offset + len, MADV_HUGEPAGE));
}
