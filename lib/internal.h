/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The containers' out-of-line code: the slow paths, and the calls that work on a whole
 * container. The fast paths are inlined from include/karena/internal/. Read container.h there
 * first, for the glossary. Each kind of container is built from those above it:
 *
 *	Header		In lib/
 *	container.h	container.c	misuse reports, move and swap
 *			copy.c		copying elements through their hooks; clone
 *			swap.c		swap, rotate and merge with no allocation
 *	store.h		store.c		a growable buffer, in a heap or an arena
 *	array.h		array.c		the array: one store
 *			printf.c	formatted text in an array of bytes
 *	bits.h		bits.c		the bit array: an array of words
 *	chunked.h	chunked.c	the chunked array: a store of pointers to chunks
 *	sorted.h	sorted.c	the sorted map: an array in the order of keys
 *	sparse.h	sparse.c	the sparse array: an array with holes
 *			live.c		its bitmap of the slots that hold an element
 *	index.h		index.c		the hash index
 *			hash.c		SipHash, and seeds
 *	table.h		table.c		the set and the map: a sparse array and an index
 *			union.c		their union
 *
 * Nothing here takes a lock on a container: its user serialises access. lib/ uses the allocator
 * only through the headers in include/. This file declares what is not exported.
 */
#ifndef KA_LIB_INTERNAL_H
#define KA_LIB_INTERNAL_H

#include <karena/internal/chunked.h>
#include <karena/internal/sorted.h>
#include <karena/internal/table.h>

#pragma GCC visibility push(hidden)

/* Is @ptr in the @bytes from @start? One below @start wraps to a large offset. */
static inline bool ka_is_within(const void *ptr, const void *start, size_t bytes)
{
	return (unsigned long)ptr - (unsigned long)start < bytes;
}

/* store.c */

/* A growth that can be undone, because the old buffer is kept until ka_growth_end(). */
struct ka_growth {
	struct ka_buffer old;
	bool moved;
};

size_t ka_next_capacity(struct ka_store store, size_t extra);
int __must_check ka_store_realloc(struct ka_store store, size_t cap, gfp_t gfp);
int __must_check ka_growth_begin(struct ka_growth *growth, struct ka_store store, size_t extra,
				 gfp_t gfp);
void ka_growth_end(struct ka_growth *growth, struct ka_store store, bool keep);

/* copy.c */

/* Copies elements from one container to another. @to is KA_FROZEN meanwhile. */
struct ka_copier {
	struct ka_task_frame frame;
	struct ka_copier *outer;	/* the copier whose hook started this copy */
	struct ka_ref to, from;
	const void *from_data;		/* these three detect a change to @from */
	u32 from_changes, from_len;
	void *unfinished;		/* an element whose key was copied before a failure */
	bool has_value;			/* the value of @unfinished was copied too */
};

void ka_copier_begin(struct ka_copier *copier, struct ka_ref to, struct ka_ref from);
int __must_check ka_copy(struct ka_copier *copier, void *to, const void *from, gfp_t gfp);
void ka_copier_undo(struct ka_copier *copier);
void ka_copier_end(struct ka_copier *copier);

/* array.c */

/* Appends copies to an array: all of them, or none and with no element moved. */
struct ka_appender {
	struct ka_copier copier;
	struct ka_growth growth;
	size_t first, added, most;	/* the old length; copies made; copies reserved */
};

int __must_check ka_append_begin(struct ka_appender *ap, struct ka_ref to, struct ka_ref from,
				 size_t most, gfp_t gfp);
int __must_check ka_append(struct ka_appender *ap, const void *elem, gfp_t gfp);
int ka_append_end(struct ka_appender *ap, int err);

/* live.c */
int __must_check ka_live_reserve(struct ka_ref ref, size_t slots, gfp_t gfp);
int __must_check ka_live_extend(struct ka_ref ref, gfp_t gfp);
int __must_check ka_live_shrink(struct ka_ref ref, gfp_t gfp);
void ka_live_set_len(struct ka_ref ref, size_t slots);

/* sparse.c */
void ka_sparse_relink(struct ka_ref ref);
int __must_check ka_sparse_copy(struct ka_ref to, struct ka_ref from, gfp_t gfp);

/* index.c */
u64 ka_index_hash(struct ka_ref ref, const void *key);
size_t ka_index_capacity(struct ka_ref ref);
bool ka_index_needs_siphash(struct ka_ref ref);
void ka_index_rebuild(struct ka_ref ref);
int __must_check ka_index_expand(struct ka_ref ref, size_t len, gfp_t gfp);
int __must_check ka_index_reserve(struct ka_ref ref, size_t total, gfp_t gfp);
int __must_check ka_index_shrink(struct ka_ref ref, gfp_t gfp);
size_t ka_index_pop_removed(struct ka_ref ref, size_t *group);
void ka_index_add(struct ka_ref ref, u64 hash, size_t elem);

/* table.c */
bool ka_table_mark_removed(struct ka_ref ref, size_t index);
void ka_table_destroy_removed(struct ka_ref ref, size_t n);

#pragma GCC visibility pop

#endif
