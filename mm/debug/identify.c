// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What a pointer is: a live object of the heap, or a misuse to report.
 *
 * A pointer into one of the heap's pools is checked by arithmetic and by its free mark. Any other
 * is looked up in the tables of blocks. If it is in none, the other heaps are searched, so that
 * the message can name the right one.
 */
#include "debug.h"
#include "../core/pool.h"

struct owner_search {
	const struct ka_heap *skip;
	void *ptr;
	char name[KA_NAME_MAX + 1];
};

/* The set that has the pool that @ptr is in, or NULL. */
struct ka_class_set *ka_set_of_pool(struct ka_heap *heap, const void *ptr, unsigned long *tag)
{
	struct ka_class_set *set;

	if (!ka_tag_of(ptr, tag))
		return NULL;
	ka_for_each_set(set, heap)
		if (ka_is_own_tag(set, *tag) && ka_set_is_started(set))
			break;
	return set;
}

/* Fill in @obj for the block at @obj->ptr, or say what the table of large blocks knows. */
static enum ka_misuse find_block(struct ka_heap *heap, struct ka_object *obj)
{
	struct ka_class_set *set;

	obj->set = &heap->set;
	if (ka_may_be_large(heap, obj->ptr) && !ka_blocks_identify(&heap->blocks, obj))
		return KA_MISUSE_NONE;
	ka_for_each_set(set, heap)
		if (ka_small_identify(set, obj))
			return KA_MISUSE_NONE;
	obj->set = &heap->set;
	return ka_blocks_identify(&heap->blocks, obj);
}

static bool is_owner(struct ka_heap *heap, void *arg)
{
	struct owner_search *search = arg;
	struct ka_object obj = { .ptr = search->ptr };

	if (heap == search->skip ||
	    (!ka_set_of_pool(heap, obj.ptr, &obj.tag) && find_block(heap, &obj)))
		return false;
	memcpy(search->name, heap->name, sizeof(heap->name));
	return true;
}

/* Report that @call cannot take @ptr. */
void ka_warn_bad_pointer(const struct ka_heap *heap, const void *ptr, const char *call,
			 enum ka_misuse kind)
{
	static const char *const what[] = {
		[KA_MISUSE_DOUBLE_FREE] = "double free or use after free of",
		[KA_MISUSE_INTERIOR] = "interior pointer",
		[KA_MISUSE_FOREIGN] = "foreign (or long freed) pointer",
	};

	ka_warn_misuse(kind, "%s: heap \"%s\": %s %p", call, heap->name, what[kind], ptr);
}

/* The same for a pointer that may be another heap's object, which is then named. */
static noinline void warn_unknown(struct ka_heap *heap, const void *ptr, const char *call,
				  enum ka_misuse kind)
{
	struct owner_search search = { .skip = heap, .ptr = (void *)ptr };

	if (ka_registry_visit(is_owner, &search))
		ka_warn_misuse(KA_MISUSE_WRONG_HEAP,
			       "%s: heap \"%s\": wrong heap for %p, of \"%s\"",
			       call, heap->name, ptr, search.name);
	else
		ka_warn_bad_pointer(heap, ptr, call, kind);
}

static noinline enum ka_misuse why_not_small(struct ka_heap *heap, const void *ptr)
{
	struct ka_class_set *set;
	struct ka_object around;

	ka_for_each_set(set, heap) {
		if (ka_small_was_freed(set, ptr))
			return KA_MISUSE_DOUBLE_FREE;
		/* There may be hundreds of caches, with objects of any size. */
		if (ka_small_identify_around(set, ptr, ka_set_is_cache(set) ? 512 : SIZE_MAX,
					     &around))
			return KA_MISUSE_INTERIOR;
	}
	return KA_MISUSE_FOREIGN;
}

/* Fill in @obj, or say what is wrong with @ptr. This reports nothing. */
enum ka_misuse ka_examine(struct ka_heap *heap, const void *ptr, struct ka_object *obj)
{
	enum ka_misuse kind;

	obj->ptr = (void *)ptr;
	obj->set = ka_set_of_pool(heap, ptr, &obj->tag);
	if (obj->set)
		return ka_examine_pooled(obj);
	kind = find_block(heap, obj);
	return kind == KA_MISUSE_FOREIGN ? why_not_small(heap, ptr) : kind;
}

/* Fill in @obj, or report a misuse of @call. NULL and ZERO_SIZE_PTR fail with no report. */
bool ka_identify(struct ka_heap *heap, const void *ptr, const char *call, struct ka_object *obj)
{
	enum ka_misuse kind;

	if (ZERO_OR_NULL_PTR(ptr))
		return false;
	kind = ka_examine(heap, ptr, obj);
	if (unlikely(kind))
		warn_unknown(heap, ptr, call, kind);
	return !kind;
}

/* The same, for a call that frees or resizes: ka_free_rcu() must not have had the object. */
bool ka_identify_to_free(struct ka_heap *heap, const void *ptr, const char *call,
			 struct ka_object *obj)
{
	if (!ka_identify(heap, ptr, call, obj))
		return false;
	if (obj->deferred && obj->bin)
		obj->deferred = ka_slot_is_deferred(ka_pool_find(obj), ka_object_slot(obj));
	if (unlikely(obj->deferred))
		ka_warn_bad_pointer(heap, ptr, call, KA_MISUSE_DOUBLE_FREE);
	return !obj->deferred;
}
