// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What is this pointer? Either a live object of the heap, or a misuse to report. */
#include "internal.h"

static noinline void refuse(struct ka_heap *heap, const void *ptr, const char *call,
			    enum ka_misuse kind)
{
	static const char *const what[] = {
		[KA_MISUSE_DOUBLE_FREE] = "double free or use after free of",
		[KA_MISUSE_INTERIOR] = "interior pointer",
		[KA_MISUSE_FOREIGN] = "foreign (or long freed) pointer",
	};
	char owner[KA_NAME_MAX + 1];

	if (ka_registry_owner(heap, ptr, owner))
		__ka_report(KA_MISUSE_WRONG_HEAP, "%s: heap \"%s\": wrong heap for %p, of \"%s\"",
			    call, heap->name, ptr, owner);
	else
		__ka_report(kind, "%s: heap \"%s\": %s %p", call, heap->name, what[kind], ptr);
}

static enum ka_misuse identify_pooled(struct ka_heap *heap, struct ka_object *obj)
{
	const size_t shape = (obj->tag ^ heap->key) % KA_SHAPES;

	if (!ka_starts_object(obj->ptr, &ka_shapes[shape]))
		return KA_MISUSE_INTERIOR;
	if (ka_peek(obj->ptr) == ka_free_mark(obj->ptr, obj->tag))
		return KA_MISUSE_DOUBLE_FREE;
	obj->bin = ka_tag_bin(heap, obj->tag);
	obj->size = ka_class_size(ka_shape_class(shape));
	if (ka_sanitized())
		obj->size = ka_exposed_size(obj->ptr, obj->size);
	return KA_MISUSE_NONE;
}

static enum ka_misuse identify_block(struct ka_heap *heap, struct ka_object *obj)
{
	obj->bin = NULL;
	obj->size = ka_block_size(heap, obj->ptr);
	return obj->size ? KA_MISUSE_NONE : ka_blocks_explain(heap, obj->ptr);
}

/* NULL and ZERO_SIZE_PTR are no objects, and no misuse either. */
bool ka_identify(struct ka_heap *heap, const void *ptr, const char *call, struct ka_object *obj)
{
	enum ka_misuse kind;

	if (ZERO_OR_NULL_PTR(ptr))
		return false;
	obj->ptr = (void *)ptr;
	if (ka_in_pool(heap, ptr, &obj->tag))
		kind = identify_pooled(heap, obj);
	else
		kind = identify_block(heap, obj);
	if (unlikely(kind))
		refuse(heap, ptr, call, kind);
	return !kind;
}

size_t ka_usable_size(struct ka_heap *heap, const void *ptr)
{
	struct ka_object obj;

	return ka_identify(heap, ptr, "ka_usable_size", &obj) ? obj.size : 0;
}
EXPORT_SYMBOL_KARENA(ka_usable_size);
