/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The base layer: the data formats and small tools that the allocator is built from.
 * Nothing here knows struct ka_heap.
 *
 *	class.c			the size classes, and the layout of their pools
 *	tag.h			the word that says which heap and class a page belongs to
 *	bundle.h		a stack of pointers to free objects
 *	tree.h			extents, and two tables that find them by address
 *	trie.h			a table by address that needs no record for each entry
 *	name.c			checking, escaping and hashing names
 *	caller.c		which function a request is attributed to
 *	misuse.c		warnings of misuse, and the traps that tests catch them with
 */
#ifndef KA_BASE_H
#define KA_BASE_H

#include <karena/internal/secret.h>

#include "../os/platform.h"

#pragma GCC visibility push(hidden)

#include "bundle.h"
#include "tag.h"
#include "tree.h"
#include "trie.h"

/* min(), as a constant expression. */
#define ka_lesser(a, b)	((a) < (b) ? (a) : (b))

/* class.c */
#define KA_ALL_CLASSES	(~0ULL)	/* a set of classes has a bit for each */
#define KA_RECYCLER_MAX	16

/* The layout of a class's pools of one order. */
struct ka_geometry {
	struct ka_shape shape;
	u32 header;		/* how far before the pool's last byte its header starts, or 0 */
	u32 slots;
	const s16 *shuffled;	/* the slots in random order, in u64s from the last one */
};

/* A size class, or the objects of an object cache. */
struct ka_class {
	size_t size;			/* of a slot; over KA_MAX_POOLED if it has no pools */
	size_t usable, align;		/* of an object */
	u32 mark;			/* the free mark's offset: 0 unless contents must survive */
	u8 min_order, max_order;	/* of its pools */
	u8 bundle;			/* objects in a full bundle */
	u8 recycler;			/* bundles in a full recycler */
	bool alone;			/* each object has a pool, whose pages others may hold */
	bool typesafe;
	void (*ctor)(void *obj);
	struct ka_geometry orders[KA_ORDERS];
};

extern struct ka_class ka_class_info[KA_CLASSES];
void ka_classes_init(void);
size_t ka_class_plan(struct ka_class *class, size_t size, const struct ka_cache_opts *opts);
s16 *ka_class_shuffle(struct ka_class *class, s16 *table);

#define KA_POOL_RECORD		(12 * sizeof(long))

/* A pool's record has a bit for each slot, and a second one if a slot could hold an rcu_head. */
static inline size_t ka_pool_bitmaps(const struct ka_class *class, size_t slots)
{
	return (1 + (class->size >= 2 * sizeof(void *))) * BITS_TO_LONGS(slots) * sizeof(long);
}

/* Must an object of @class be zeroed for a request with @gfp? */
static inline bool ka_must_zero(const struct ka_class *class, gfp_t gfp)
{
	return unlikely(ka_want_init_on_alloc(gfp)) && (gfp & __GFP_ZERO || !class->mark);
}

/* Good enough to shuffle with, given a secret seed. */
static inline unsigned int ka_random_below(u64 *state, unsigned int limit)
{
	*state = *state * 0xd1342543de82ef95ULL + 1;
	return (*state >> 32) * limit >> 32;
}

/* What an object takes of a slot: its size and, under a sanitizer, an aligned red zone. */
static inline size_t ka_padded_size(size_t size, size_t align)
{
	size = ALIGN(size, align);
	if (ka_sanitized())
		size += max3(ka_usual_align(size), align, (size_t)KA_MIN_ALIGN);
	return size;
}

/* All the alignment that @req must get. vmalloc memory is aligned only to a page. */
static inline size_t ka_align_for(const struct ka_request *req)
{
	const size_t usual = ka_usual_align(req->size);

	return max(req->align, req->may_vmalloc ? min_t(size_t, usual, PAGE_SIZE) : usual);
}

/* name.c. A label is a name with every byte escaped, and a serial number. */
#define KA_LABEL_SIZE	(3 * KA_NAME_MAX + 24)

const char *ka_name_error(const char *name);
const char *ka_label(char label[KA_LABEL_SIZE], const char *name);
void *ka_name_key(const char *name, size_t len);

/* caller.c */
void ka_want_callers(long change);
unsigned long ka_caller_of(unsigned long address);

/* misuse.c */
void ka_warn_kfrees(const char *heap_name, unsigned int n);

#pragma GCC visibility pop

#endif
