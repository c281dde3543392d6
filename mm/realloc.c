// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Resizing and duplicating objects. */
#include "internal.h"

/*
 * An object that grows gets headroom, so that small steps do not copy it each
 * time: it doubles in a pool, as in kmalloc, and gains a quarter as a large block.
 */
static size_t headroom(const struct ka_object *obj, size_t size)
{
	if (ka_sanitized())
		return 0;
	if (size > KA_MAX_POOLED)
		return obj->size / 4;
	return obj->bin ? min(obj->size, KA_MAX_POOLED - obj->size) : 0;
}

/* Would an object of @usable bytes have @size in place, with no more room than headroom gives? */
static __always_inline bool has_room(const void *ptr, size_t usable, size_t size, size_t share)
{
	return size <= usable && size > usable - usable / share &&
	       IS_ALIGNED((unsigned long)ptr, ka_usual_align(size));
}

static bool fits_in_place(struct ka_heap *heap, const struct ka_object *obj, size_t size)
{
	if (!ka_sanitized() && (obj->bin || size > KA_MAX_POOLED) &&
	    has_room(obj->ptr, obj->size, size, obj->bin ? 2 : 4))
		return true;
	if (obj->bin)
		return ka_size_has_class(size) && ka_size_has_class(ka_room_for(size, 1)) &&
		       ka_class_of(ka_room_for(size, 1)) == obj->bin->cls;
	return ka_quantize(heap, size) == obj->size;
}

static void resize_in_place(const struct ka_object *obj, size_t size, gfp_t gfp)
{
	if (size < obj->size && (ka_want_init_on_alloc(gfp) || ka_want_init_on_free()))
		memset(obj->ptr + size, 0, obj->size - size);
	if (ka_sanitized() && obj->bin)
		__ka_expose(obj->ptr, size, ka_class_size(obj->bin->cls));
}

static void *move(struct ka_heap *heap, const struct ka_object *obj, void *to, size_t size)
{
	if (!to)
		return NULL;
	if (size)
		memcpy(to, obj->ptr, min(size, obj->size));
	ka_free(heap, obj->ptr);
	return to;
}

/* An attempt that is not counted if it fails: the plain way comes next. */
static void *grow(struct ka_heap *heap, const struct ka_object *obj, size_t size, gfp_t gfp,
		  unsigned long caller)
{
	struct ka_request roomy = {
		.size = ka_quantize(heap, max(size, obj->size + headroom(obj, size))),
		.align = ka_usual_align(size),
		.node = NUMA_NO_NODE,
		.gfp = ka_quietly(gfp),
		.caller = caller,
		.growing = true,
	};
	void *grown = NULL;

	if (roomy.size > KA_MAX_SIZE || ka_is_injecting(heap))
		return NULL;
	if (obj->size > KA_MAX_POOLED && !READ_ONCE(heap->watchers))
		grown = ka_block_grow(heap, obj->ptr, size, &roomy.size);
	if (!grown)
		return move(heap, obj, ka_try_alloc(heap, &roomy), size);
	if (ka_want_init_on_alloc(gfp))
		memset(grown + obj->size, 0, roomy.size - obj->size);
	return grown;
}

static noinline void *ka_realloc_slow(struct ka_heap *heap, void *ptr, size_t size, gfp_t gfp,
				      unsigned long caller)
{
	struct ka_object obj;
	void *moved = NULL;

	if (ZERO_OR_NULL_PTR(ptr))
		return ka_alloc(heap, size, gfp);
	if (!ka_identify(heap, ptr, "ka_realloc", &obj))
		return NULL;
	if (fits_in_place(heap, &obj, size)) {
		resize_in_place(&obj, size, gfp);
		return ptr;
	}
	if (size > obj.size && headroom(&obj, size))
		moved = grow(heap, &obj, size, gfp, caller);
	return moved ?: move(heap, &obj, ka_alloc(heap, size, gfp), size);
}

/* The usable size of a live object in a pool, with nobody watching; or 0. */
static __always_inline size_t plain_size(const struct ka_heap *heap, const void *ptr)
{
	unsigned long tag;
	size_t shape;

	if (READ_ONCE(heap->watchers) || !ka_in_pool(heap, ptr, &tag))
		return 0;
	shape = (tag ^ heap->key) % KA_SHAPES;
	return ka_is_live(ptr, &ka_shapes[shape], tag) ? ka_class_size(ka_shape_class(shape)) : 0;
}

void *ka_realloc(struct ka_heap *heap, void *ptr, size_t size, gfp_t gfp)
{
	const size_t usable = plain_size(heap, ptr);
	void *moved;

	ka_might_alloc(gfp);
	if (size <= usable) {
		if (!ka_want_init_on_alloc(gfp) && !ka_want_init_on_free() &&
		    has_room(ptr, usable, size, 2))
			return ptr;
	} else if (usable &&
		   ka_hit(heap, ALIGN(max(size, 2 * usable), ka_usual_align(size)), gfp,
			  &moved)) {
		memcpy(moved, ptr, usable);
		ka_free(heap, ptr);
		return moved;
	}
	return ka_realloc_slow(heap, ptr, size, gfp, _RET_IP_);
}
EXPORT_SYMBOL_KARENA(ka_realloc);

void *ka_memdup(struct ka_heap *heap, const void *src, size_t size, gfp_t gfp)
{
	void *copy = ka_alloc(heap, size, gfp);

	return ZERO_OR_NULL_PTR(copy) ? copy : memcpy(copy, src, size);
}
EXPORT_SYMBOL_KARENA(ka_memdup);

char *ka_strndup(struct ka_heap *heap, const char *str, size_t max, gfp_t gfp)
{
	size_t len;
	char *copy;

	if (!str)
		return NULL;
	len = strnlen(str, max);
	copy = ka_alloc(heap, len + 1, gfp);
	if (!copy)
		return NULL;
	copy[len] = '\0';
	return memcpy(copy, str, len);
}
EXPORT_SYMBOL_KARENA(ka_strndup);

char *ka_strdup(struct ka_heap *heap, const char *str, gfp_t gfp)
{
	return str ? ka_memdup(heap, str, strlen(str) + 1, gfp) : NULL;
}
EXPORT_SYMBOL_KARENA(ka_strdup);
