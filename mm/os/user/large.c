// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Blocks of whole pages.
 *
 * Those below KA_HUGE_MIN are runs, so that thousands of them share a few mappings and
 * a freed one serves the next with no system call. A larger block, or one with a
 * large alignment, is mapped by itself. Either kind may grow by mremap(), and is freed
 * according to the size that it has then.
 */
#include "memory.h"

/*
 * Blocks of mixed sizes leave gaps in proportion to what is live. If the gaps lost
 * their memory, many new blocks would fault their pages in again.
 */
static long allowance_for(size_t len)
{
	return len <= KA_RUN_MAX ? len / 2 : 0;
}

static void *set_backing(struct ka_backing *backing, void *start, size_t len)
{
	atomic_long_add(allowance_for(len) - allowance_for(backing->len), &ka_runs_allowance);
	backing->base = start;
	backing->len = len;
	if (backing->huge && len >= KA_HUGE_MIN)
		ka_vm_advise_huge(start, len);
	return start;
}

/* Map enough to contain an aligned block, and unmap the rest. */
static void *map_aligned(size_t len, size_t align)
{
	const size_t padding = align - ka_vm_page();
	void *base = ka_vm_map(len + padding);
	size_t head;

	if (!base && ka_runs_make_room(len + padding))
		base = ka_vm_map(len + padding);
	if (!base)
		return NULL;
	head = -(unsigned long)base % align;
	ka_vm_release(base, head);
	ka_vm_release(base + head + len, padding - head);
	return base + head;
}

static void *get_pages(size_t len, size_t align, gfp_t gfp)
{
	if (len > KA_RUN_MAX || align > KA_RUN_ALIGN_MAX)
		return map_aligned(len, align);
	if (len < KA_HUGE_MIN)
		return ka_run_alloc(len, align, gfp);
	if (gfp & __GFP_ZERO)
		return map_aligned(len, align);
	return ka_run_reuse(len, align) ?: map_aligned(len, align);
}

void *ka_large_alloc(struct ka_backing *backing, const struct ka_request *req)
{
	const size_t page = ka_vm_page(), len = ALIGN(req->size, page);
	void *start = get_pages(len, max(req->align, page), req->gfp);

	*backing = (struct ka_backing){ .huge = req->may_vmalloc };
	return start ? set_backing(backing, start, len) : NULL;
}

static void *remap(const struct ka_backing *backing, size_t len)
{
	void *start = ka_vm_remap(backing->base, backing->len, len);

	if (!start && ka_runs_make_room(len - backing->len))
		start = ka_vm_remap(backing->base, backing->len, len);
	return start;
}

static void give_back(void *start, size_t len)
{
	if (len <= KA_RUN_MAX)
		ka_run_free(start, len);
	else
		ka_vm_release(start, len);
}

/* Moving a block leaves a hole, so a small one is left for the caller to copy. */
void *ka_large_resize(struct ka_backing *backing, size_t size)
{
	const size_t len = ALIGN(size, ka_vm_page());
	void *start = backing->base;

	if (len == backing->len)
		return start;
	if (len < backing->len)
		give_back(start + len, backing->len - len);
	else if (len >= KA_HUGE_MIN || !ka_run_extend(start + backing->len, len - backing->len))
		start = backing->len >= KA_HOLE_MIN ? remap(backing, len) : NULL;
	return start ? set_backing(backing, start, len) : NULL;
}

void ka_large_free(const struct ka_backing *backing)
{
	atomic_long_sub(allowance_for(backing->len), &ka_runs_allowance);
	give_back(backing->base, backing->len);
}
