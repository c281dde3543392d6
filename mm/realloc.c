// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Resizing and duplicating objects. */
#include "internal.h"

/*
 * A large block that grows gets a quarter more, as a class would give it, so
 * that growing by small steps does not copy it once per page.
 */
static bool has_headroom(size_t size)
{
	return !ka_sanitized() && size > KA_MAX_POOLED;
}

static bool fits_in_place(struct ka_heap *heap, const struct ka_object *obj, size_t size)
{
	if (obj->bin)
		return ka_size_has_class(size) && ka_size_has_class(ka_room_for(size, 1)) &&
		       ka_class_of(ka_room_for(size, 1)) == obj->bin->cls;
	if (has_headroom(size) && size <= obj->size && size >= obj->size - obj->size / 4)
		return IS_ALIGNED((unsigned long)obj->ptr, ka_usual_align(size));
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
static void *grow_large(struct ka_heap *heap, const struct ka_object *obj, size_t size, gfp_t gfp,
			unsigned long caller)
{
	const struct ka_request roomy = {
		.size = ka_quantize(heap, max(size, obj->size + obj->size / 4)),
		.align = ka_usual_align(size),
		.node = NUMA_NO_NODE,
		.gfp = (gfp | __GFP_NOWARN) & ~__GFP_NOFAIL,
		.caller = caller,
	};
	void *grown = NULL;

	if (roomy.size > KA_MAX_SIZE || ka_is_injecting(heap))
		return NULL;
	if (has_headroom(obj->size) && !READ_ONCE(heap->watchers))
		grown = ka_block_grow(heap, obj->ptr, roomy.size);
	if (!grown)
		return move(heap, obj, ka_try_alloc(heap, &roomy), size);
	if (ka_want_init_on_alloc(gfp))
		memset(grown + obj->size, 0, roomy.size - obj->size);
	return grown;
}

void *ka_realloc(struct ka_heap *heap, void *ptr, size_t size, gfp_t gfp)
{
	struct ka_object obj;
	void *moved = NULL;

	if (ZERO_OR_NULL_PTR(ptr))
		return ka_alloc(heap, size, gfp);
	ka_might_alloc(gfp);
	if (!ka_identify(heap, ptr, "ka_realloc", &obj))
		return NULL;
	if (fits_in_place(heap, &obj, size)) {
		resize_in_place(&obj, size, gfp);
		return ptr;
	}
	if (has_headroom(size) && size > obj.size)
		moved = grow_large(heap, &obj, size, gfp, _RET_IP_);
	return moved ?: move(heap, &obj, ka_alloc(heap, size, gfp), size);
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
