// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Resizing and duplicating objects.
 *
 * An object stays where it is if it still fits, wastes no more than half of its memory, and has
 * the alignment for its new size. Otherwise it moves, or a large block is resized by the system.
 * resize_quickly() does the common cases in pools, and resize() does all of them.
 */
#include "heap.h"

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

/* Does @size fit in @usable bytes, and leave less than one in @share of them unused? */
static __always_inline bool fits_closely(size_t usable, size_t size, size_t share)
{
	return size <= usable && size > usable - usable / share;
}

/* Is the object where ka_alloc() or ka_kvalloc() could have put @req? */
static bool is_well_placed(const struct ka_object *obj, const struct ka_request *req)
{
	return IS_ALIGNED((unsigned long)obj->ptr, ka_align_for(req)) &&
	       (req->may_vmalloc || !ka_is_vmalloc(obj->ptr));
}

static bool fits_in_place(struct ka_heap *heap, const struct ka_object *obj, size_t size)
{
	if (!ka_sanitized() && (obj->bin || size > KA_MAX_POOLED) &&
	    fits_closely(obj->size, size, obj->bin || KA_HAS_COMPOUND ? 2 : 4))
		return true;
	if (obj->bin)
		return ka_size_has_class(size) && ka_size_has_class(ka_padded_size(size, 1)) &&
		       ka_class_of(ka_padded_size(size, 1)) == obj->bin->cls;
	return ka_rounded_size(heap, size) == obj->size;
}

static void *resize_in_place(const struct ka_object *obj, const struct ka_request *req)
{
	if (req->size < obj->size && (ka_want_init_on_alloc(req->gfp) || ka_want_init_on_free()))
		memset(obj->ptr + req->size, 0, obj->size - req->size);
	if (obj->bin)
		ka_expose(obj->ptr, req->size, ka_class_size(obj->bin->cls));
	return obj->ptr;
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

/*
 * This never fails. The object moves if memory is to be had, and otherwise stays.
 * If staying would break the alignment rule, it may move a little past the limit.
 */
static void *shrink(struct ka_heap *heap, const struct ka_object *obj, struct ka_request req)
{
	void *to;

	req.gfp = ka_gfp_may_fail(req.gfp);
	if (is_well_placed(obj, &req))
		req.gfp |= __GFP_NORETRY;
	else
		req.past_limit = !ka_is_vmalloc(obj->ptr);
	to = ka_try_alloc(heap, &req);
	if (!to)
		return resize_in_place(obj, &req);
	if (req.past_limit)
		WRITE_ONCE(heap->overdrawn, true);
	return move(heap, obj, to, req.size);
}

/* A large block may be able to give back its end with no copy. NULL if not. */
static void *shrink_block(struct ka_heap *heap, const struct ka_object *obj,
			  const struct ka_request *req)
{
	struct ka_object shrunk = { .size = ka_rounded_size(heap, req->size) };

	if (!KA_CAN_RESIZE || req->size <= KA_MAX_POOLED || READ_ONCE(heap->bypass))
		return NULL;
	shrunk.ptr = ka_block_realloc(heap, obj->ptr, req->size, &shrunk.size, req->gfp);
	return shrunk.ptr ? resize_in_place(&shrunk, req) : NULL;
}

/* Grow with headroom. A failure is not counted, since the exact size is tried next. */
static void *grow(struct ka_heap *heap, const struct ka_object *obj, const struct ka_request *req)
{
	struct ka_request roomy = *req;
	void *grown = NULL;

	roomy.size = max(req->size, obj->size + headroom(obj, req->size));
	roomy.size = ka_rounded_size(heap, roomy.size);
	roomy.align = ka_align_for(req);
	roomy.gfp = ka_gfp_may_fail(req->gfp) | __GFP_NORETRY;
	roomy.growing = true;
	if (roomy.size > ka_max_size(req) || ka_is_injecting(heap))
		return NULL;
	if (obj->size > KA_MAX_POOLED && !READ_ONCE(heap->bypass) && is_well_placed(obj, req))
		grown = ka_block_realloc(heap, obj->ptr, req->size, &roomy.size, req->gfp);
	if (!grown)
		return move(heap, obj, ka_try_alloc(heap, &roomy), req->size);
	if (ka_want_init_on_alloc(req->gfp))
		memset(grown + obj->size, 0, roomy.size - obj->size);
	return grown;
}

/* ka_alloc(), with the caller that @req names. */
static __always_inline void *allocate(struct ka_heap *heap, const struct ka_request *req)
{
	void *obj;

	return ka_alloc_fast(heap, req->size, req->gfp, &obj) ? obj : ka_alloc_request(heap, req);
}

static noinline void *resize(struct ka_heap *heap, void *ptr, const struct ka_request *req)
{
	struct ka_object obj;
	void *moved = NULL;

	if (ZERO_OR_NULL_PTR(ptr))
		return allocate(heap, req);
	if (!ka_identify_to_free(heap, ptr, "ka_realloc", &obj))
		return NULL;
	if (!req->size)
		return move(heap, &obj, ZERO_SIZE_PTR, 0);
	if (ka_set_is_cache(obj.set))
		return move(heap, &obj, allocate(heap, req), req->size);
	if (fits_in_place(heap, &obj, req->size) && is_well_placed(&obj, req))
		return resize_in_place(&obj, req);
	if (req->size <= obj.size)
		return shrink_block(heap, &obj, req) ?: shrink(heap, &obj, *req);
	if (headroom(&obj, req->size))
		moved = grow(heap, &obj, req);
	return moved ?: move(heap, &obj, allocate(heap, req), req->size);
}

/* The usable size of a live object in a pool, if no hook or grace period applies; or 0. */
static __always_inline size_t plain_size(const struct ka_heap *heap, const void *ptr)
{
	unsigned long tag;
	size_t shape;

	if (READ_ONCE(heap->bypass) || !ka_tag_of(ptr, &tag) ||
	    ka_tag_node(&heap->set, tag) >= ka_nodes())
		return 0;
	shape = ka_tag_shape(&heap->set, tag);
	return ka_is_live(ptr, &ka_shapes[shape], 0, tag) ?
	       ka_class_size(ka_shape_class(shape)) : 0;
}

/* The common cases in a pool, or NULL. */
static __always_inline void *resize_quickly(struct ka_heap *heap, void *ptr, size_t size, gfp_t gfp)
{
	const size_t usable = plain_size(heap, ptr);
	void *moved;

	ka_might_alloc(gfp);
	if (size <= usable) {
		if (!ka_want_init_on_alloc(gfp) && !ka_want_init_on_free() &&
		    fits_closely(usable, size, 2) &&
		    IS_ALIGNED((unsigned long)ptr, ka_usual_align(size)))
			return ptr;
	} else if (usable &&
		   ka_alloc_fast(heap, ALIGN(max(size, 2 * usable), ka_usual_align(size)), gfp,
				 &moved)) {
		memcpy(moved, ptr, usable);
		ka_free(heap, ptr);
		return moved;
	}
	return NULL;
}

void *ka_realloc(struct ka_heap *heap, void *ptr, size_t size, gfp_t gfp)
{
	return resize_quickly(heap, ptr, size, gfp) ?:
	       resize(heap, ptr, KA_REQUEST(size, 1, NUMA_NO_NODE, gfp, false));
}
EXPORT_SYMBOL_KARENA(ka_realloc);

void *ka_kvrealloc(struct ka_heap *heap, void *ptr, size_t size, gfp_t gfp)
{
	return resize_quickly(heap, ptr, size, gfp) ?:
	       resize(heap, ptr, KA_REQUEST(size, 1, NUMA_NO_NODE, gfp, true));
}
EXPORT_SYMBOL_KARENA(ka_kvrealloc);

void *ka_memdup(struct ka_heap *heap, const void *src, size_t size, gfp_t gfp)
{
	void *copy = allocate(heap, KA_REQUEST(size, 1, NUMA_NO_NODE, gfp, false));

	return ZERO_OR_NULL_PTR(copy) ? copy : memcpy(copy, src, size);
}
EXPORT_SYMBOL_KARENA(ka_memdup);

static __always_inline char *copy_string(struct ka_heap *heap, const char *str, size_t len,
					 gfp_t gfp)
{
	char *copy = allocate(heap, KA_REQUEST(len + 1, 1, NUMA_NO_NODE, gfp, false));

	if (!copy)
		return NULL;
	copy[len] = '\0';
	return memcpy(copy, str, len);
}

char *ka_strndup(struct ka_heap *heap, const char *str, size_t max, gfp_t gfp)
{
	return str ? copy_string(heap, str, strnlen(str, max), gfp) : NULL;
}
EXPORT_SYMBOL_KARENA(ka_strndup);

char *ka_strdup(struct ka_heap *heap, const char *str, gfp_t gfp)
{
	return str ? copy_string(heap, str, strlen(str), gfp) : NULL;
}
EXPORT_SYMBOL_KARENA(ka_strdup);
