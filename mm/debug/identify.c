// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What a pointer is: a live object of the heap, or a misuse to report.
 *
 * A pointer into one of the heap's pools is checked by arithmetic and by its free mark. Any other
 * is looked up in the table of blocks. If it is in neither, the other heaps are searched, so that
 * the message can name the right one.
 */
#include "debug.h"
#include "../core/pool.h"

struct owner_search {
	const struct ka_heap *skip;
	void *ptr;
	char name[KA_NAME_MAX + 1];
};

static bool is_owner(struct ka_heap *heap, void *arg)
{
	struct owner_search *search = arg;
	struct ka_object obj = { .ptr = search->ptr };

	if (heap == search->skip ||
	    (!ka_in_pool(heap, obj.ptr, &obj.tag) && ka_blocks_identify(&heap->blocks, &obj)))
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

/* Fill in the bin and the size of a live object in a pool, given its @ptr and @tag. */
void ka_identify_pooled(const struct ka_heap *heap, struct ka_object *obj)
{
	obj->bin = ka_tag_bin(heap, obj->tag);
	obj->size = ka_exposed_size(obj->ptr, ka_class_size(obj->bin->cls));
}

static enum ka_misuse check_pooled(struct ka_heap *heap, struct ka_object *obj)
{
	const struct ka_shape *shape = &ka_shapes[ka_tag_shape(heap, obj->tag)];

	obj->deferred = obj->tag & KA_TAG_DEFERRED;
	obj->tag &= ~KA_TAG_DEFERRED;
	if (!ka_starts_object(obj->ptr, shape))
		return KA_MISUSE_INTERIOR;
	if (ka_read_nocheck(obj->ptr) == ka_free_mark(obj->ptr, obj->tag))
		return KA_MISUSE_DOUBLE_FREE;
	ka_identify_pooled(heap, obj);
	return KA_MISUSE_NONE;
}

/* Fill in @obj, or say what is wrong with @ptr. This reports nothing. */
enum ka_misuse ka_examine(struct ka_heap *heap, const void *ptr, struct ka_object *obj)
{
	obj->ptr = (void *)ptr;
	if (ka_in_pool(heap, ptr, &obj->tag))
		return check_pooled(heap, obj);
	return ka_blocks_identify(&heap->blocks, obj);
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
		obj->deferred = ka_slot_is_deferred(ka_pool_find(heap, obj),
						    ka_object_slot(heap, obj));
	if (unlikely(obj->deferred))
		ka_warn_bad_pointer(heap, ptr, call, KA_MISUSE_DOUBLE_FREE);
	return !obj->deferred;
}
