/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Where userspace gets memory. Each file calls only those below it:
 *
 *	memory.c		pool pages, records and blocks, for ../platform.h
 *	malloc.c		the C library's allocator; the preload library replaces this file
 *	slab.c			in place of kmalloc(), for karena's own records
 *	large.c			blocks of whole pages
 *	run.c			in place of the page allocator: runs of pages from larger mappings
 *	tag.c, vm.c		a tag for each page; the system calls
 *
 * The locks in slab.c and ka_runs_lock are innermost, and are never held together.
 */
#ifndef KA_USER_MEMORY_H
#define KA_USER_MEMORY_H

#include "../platform.h"

#pragma GCC visibility push(hidden)

/* From this size on, a block from the ka_kv calls gets huge pages, as from kvmalloc(). */
#define KA_HUGE_MIN		(4UL << 20)
/* Each hole costs the process a mapping, so smaller ones are made only when space has run out. */
#define KA_HOLE_MIN		(1UL << 20)

/* vm.c. Addresses and lengths are multiples of ka_vm_page(), except where it says otherwise. */
size_t ka_vm_page(void);
void *ka_vm_map(size_t len);
void *ka_vm_remap(void *start, size_t len, size_t new_len);
bool ka_vm_unmap(void *start, size_t len);
void ka_vm_release(void *start, size_t len);
void ka_vm_discard(void *start, size_t len);
void ka_vm_advise_huge(void *start, size_t len);

/* tag.c */
void ka_region_add(struct ka_region *region, const void *ptr);

/* run.c. Lengths and alignments are multiples of PAGE_SIZE. */
#define KA_RUN_MAX		(8UL << 20)
#define KA_RUN_ALIGN_MAX	(128UL << 10)

extern struct mutex ka_runs_lock;
extern atomic_long_t ka_runs_allowance;	/* dirty bytes to keep beyond the configured amount */

void *ka_run_alloc(size_t len, size_t align, gfp_t gfp);
void *ka_run_reuse(size_t len, size_t align);
bool ka_run_extend(void *end, size_t len);
void ka_run_free(void *start, size_t len);
bool ka_run_prepare_tag(void *ptr);
bool ka_runs_make_room(size_t len);

/* slab.c */
#define KA_MAX_SLOT		1024
#define ka_slab_cost(size)	ALIGN(size, KA_SLAB_STEP)	/* of a small one */

void *ka_slab_alloc(size_t size);
void ka_slab_free(void *record);
void ka_slabs_lock_all(void);
void ka_slabs_unlock_all(void);

/* large.c and malloc.c. Each alloc and resize returns the block's start, or NULL for no change. */
void *ka_large_alloc(struct ka_backing *backing, const struct ka_request *req);
void *ka_large_resize(struct ka_backing *backing, size_t size);
void ka_large_free(const struct ka_backing *backing);

size_t ka_malloc_cost(const struct ka_request *req);
void *ka_malloc_alloc(struct ka_backing *backing, const struct ka_request *req);
void *ka_malloc_resize(struct ka_backing *backing, void *start, size_t used, size_t size);
void ka_malloc_free(const struct ka_backing *backing);

#pragma GCC visibility pop

#endif
