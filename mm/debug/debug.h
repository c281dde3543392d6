/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The debug layer: all that exists to find faults and leaks in a heap's users.
 *
 *	hooks.c			what the heap layer calls as an object goes out or comes back
 *	identify.c		what a pointer is, and the message if it is not a live object
 *	quarantine.c		under a sanitizer, a delay before a freed object is used again
 *	inject.c		failure injection
 *	track.c			who allocated each live object
 *	published.c		the sizes that the report compares over time
 *	kernel/kfree_probe.c	catching a kfree() of a tracked object
 *
 * A feature that must see every object sets a bit in heap->bypass, so it costs nothing while it
 * is off. The state is in struct ka_debug, under a lock that the allocator does not use.
 */
#ifndef KA_DEBUG_H
#define KA_DEBUG_H

#include "../core/core.h"

#pragma GCC visibility push(hidden)

enum {
	KA_BYPASS_SANITIZER = KA_BYPASS_DEBUG,
	KA_BYPASS_INJECT = KA_BYPASS_DEBUG << 1,
	KA_BYPASS_INJECT_ALL = KA_BYPASS_DEBUG << 2,
	KA_BYPASS_TRACK = KA_BYPASS_DEBUG << 3,
};

/* A heap's is set under its debug lock. It counts down atomically, under no lock. */
struct ka_countdown {
	unsigned long left;	/* requests until the injected failure, or 0 */
	bool keep_failing;
};

struct ka_tracker {
	struct ka_tree objects, sites, functions;
	struct ka_function *newest;	/* of a list of all the functions */
};

#define KA_TREND	4

/* A size at the last few checkpoints, the newest first. It is under ka_heaps_mutex. */
struct ka_trend {
	size_t at[KA_TREND];
	unsigned int len;
};

/* The sizes that an owner has published for one container. */
struct ka_published {
	struct ka_extent key;
	struct list_head link;
	size_t used, allocated;
	unsigned long samples;
	unsigned long slack_samples;	/* the latest ones in a row that were over half slack */
	struct ka_trend trend;		/* of @used */
	char name[KA_NAME_MAX + 1];
};

struct ka_debug {
	struct ka_countdown injection;
	struct ka_trend trend;			/* of the heap's live bytes */

	spinlock_t lock;			/* the rest */
	struct ka_quarantine *quarantine;	/* NULL without a sanitizer */
	/* Records leave these only under ka_heaps_mutex too, so its holder can walk them. */
	struct ka_tracker tracker;
	struct list_head published;
	struct ka_tree published_by_name;
	size_t nr_published;
};

/* hooks.c */
int __must_check ka_debug_init(struct ka_heap *heap, gfp_t gfp);
void ka_debug_exit(struct ka_heap *heap);
void ka_debug_alloc(struct ka_heap *heap, void *ptr, const struct ka_request *req);
void ka_debug_free(struct ka_heap *heap, const struct ka_object *obj);

/* Every object of the slow path leaves its pool through this. The first @size bytes may be used. */
static __always_inline void *ka_prepare_slot(const struct ka_class *class, void *obj, size_t size,
					     gfp_t gfp)
{
	ka_unpoison(obj, class->size);
	ka_clear_mark(obj + class->mark);
	if (ka_must_zero(class, gfp))
		memset(obj, 0, class->usable);
	ka_expose(obj, size, class->size);
	ka_kmemleak_alloc(obj, class->usable, gfp);
	return obj;
}

/* And comes back through this. RCU readers may still read a type-safe one. */
static __always_inline void ka_retire_slot(const struct ka_object *obj)
{
	const struct ka_class *class = obj->bin->class;

	ka_kmemleak_free(obj->ptr);
	if (ka_want_init_on_free() && !class->mark)
		memzero_explicit(obj->ptr, obj->size);
	ka_unpoison(obj->ptr + class->mark, sizeof(u64));
	ka_mark_free(obj->ptr, class->mark, obj->tag);
	ka_poison(obj->ptr + (class->typesafe ? class->mark : 0),
		  class->size - (class->typesafe ? class->mark : 0));
}

/* identify.c */
enum ka_misuse ka_examine(struct ka_heap *heap, const void *ptr, struct ka_object *obj);
bool __must_check ka_identify(struct ka_heap *heap, const void *ptr, const char *call,
			      struct ka_object *obj);
bool __must_check ka_identify_to_free(struct ka_heap *heap, const void *ptr, const char *call,
				      struct ka_object *obj);
struct ka_class_set *ka_set_of_pool(struct ka_heap *heap, const void *ptr, unsigned long *tag);
void ka_warn_bad_pointer(const struct ka_heap *heap, const void *ptr, const char *call,
			 enum ka_misuse kind);

/* Fill in the bin and the size of a live object in a pool, given its @ptr, @set and @tag. */
static __always_inline void ka_identify_pooled(struct ka_object *obj)
{
	obj->bin = ka_tag_bin(obj->set, obj->tag);
	obj->size = min(ka_exposed_size(obj->ptr, obj->bin->class->size), obj->bin->class->usable);
}

/* The same for any pointer into a pool of @obj->set, or say what is wrong with it. */
static __always_inline enum ka_misuse ka_examine_pooled(struct ka_object *obj)
{
	obj->deferred = obj->tag & KA_TAG_DEFERRED;
	obj->tag &= ~KA_TAG_DEFERRED;
	if (!ka_starts_object(obj->ptr, &ka_tag_geometry(obj->set, obj->tag)->shape))
		return KA_MISUSE_INTERIOR;
	ka_identify_pooled(obj);
	if (ka_read_nocheck(obj->ptr + obj->bin->class->mark) == ka_free_mark(obj->ptr, obj->tag))
		return KA_MISUSE_DOUBLE_FREE;
	return KA_MISUSE_NONE;
}

/* quarantine.c */
int __must_check ka_quarantine_init(struct ka_heap *heap);
void ka_quarantine_put(struct ka_heap *heap, const struct ka_object *obj);
void ka_quarantine_drain(struct ka_heap *heap);
size_t ka_quarantine_bytes(const struct ka_heap *heap);
size_t ka_quarantine_count(const struct ka_class_set *set, unsigned int cls);

/* After ka_retire_slot(). A type-safe object may be read after its free, so it is not delayed. */
static __always_inline bool ka_quarantine_takes(struct ka_heap *heap, const struct ka_object *obj)
{
	if (!ka_sanitized() || obj->bin->class->typesafe)
		return false;
	ka_quarantine_put(heap, obj);
	return true;
}

/* inject.c */
static inline bool ka_is_injecting(const struct ka_heap *heap)
{
	return READ_ONCE(heap->bypass) & (KA_BYPASS_INJECT | KA_BYPASS_INJECT_ALL);
}

bool ka_should_fail(struct ka_heap *heap, gfp_t gfp);

/* track.c */
static inline bool ka_is_tracked(const struct ka_heap *heap)
{
	return READ_ONCE(heap->bypass) & KA_BYPASS_TRACK;
}

/* What one function has live in one heap. */
struct ka_usage {
	size_t objects, bytes;
	char function[KA_SYMBOL_MAX], place[KA_SYMBOL_MAX], module[KA_NAME_MAX + 1];
};

typedef void ka_usage_fn(const struct ka_heap *heap, const struct ka_usage *usage, void *arg);

void ka_track_alloc(struct ka_heap *heap, const struct ka_object *obj,
		    const struct ka_request *req);
void ka_track_free(struct ka_heap *heap, const void *ptr);
void ka_track_set(struct ka_heap *heap, bool on);
void ka_track_forget(struct ka_heap *heap);
void ka_track_for_each(struct ka_heap *heap, ka_usage_fn *fn, void *arg);

/* published.c */
int ka_published_update(struct ka_heap *heap, const char *name, size_t used, size_t allocated,
			gfp_t gfp);
bool ka_published_remove(struct ka_heap *heap, const char *name);
bool ka_published_next(struct ka_heap *heap, struct ka_published **at, struct ka_published *copy);
void ka_trends_add(struct ka_heap *heap, size_t live_bytes);
bool ka_trend_grows(const struct ka_trend *trend);

#ifdef __KERNEL__
/* kernel/kfree_probe.c. This is part of each tracked object's record. */
struct ka_kfree_entry {
	struct ka_extent key;	/* in a bucket, while its size is not 0 */
	struct ka_heap *heap;
};

void ka_kfree_probe_add(struct ka_kfree_entry *entry, struct ka_heap *heap, void *ptr);
void ka_kfree_probe_remove(struct ka_kfree_entry *entry);
void ka_kfree_probe_want(int change);
void ka_kfree_probe_update(void);
#else
struct ka_kfree_entry {};

#define ka_kfree_probe_add(entry, heap, ptr)	((void)0)
#define ka_kfree_probe_remove(entry)		((void)0)
#define ka_kfree_probe_want(change)		((void)0)
#define ka_kfree_probe_update()			((void)0)
#endif

#pragma GCC visibility pop

#endif
