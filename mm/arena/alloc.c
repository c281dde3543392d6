// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Allocating from an arena, apart from the fast path that <karena/arena.h> inlines. An object that
 * does not fit the current chunk pushes a new one. The newest object can grow in place. A container
 * that is older than the newest mark grows into an owned chunk.
 */
#include "arena.h"

static size_t chunk_size_for(size_t size, size_t align)
{
	return sizeof(struct ka_chunk) + ka_arena_padded(size) + (align > KA_MIN_ALIGN ? align : 0);
}

/* Prepare the bytes of an object from @was on for its caller. */
static void *hand_out(void *obj, size_t was, size_t size, gfp_t gfp)
{
	ka_expose(obj, size, ka_arena_padded(size));
	if (ka_want_init_on_alloc(gfp) && size > was)
		memset(obj + was, 0, size - was);
	return obj;
}

static __always_inline bool chunk_is_empty(const struct ka_arena *arena)
{
	return unlikely(arena->top == arena->start) && arena->chunk;
}

static __always_inline void push(struct ka_arena *arena, struct ka_chunk *chunk)
{
	chunk->base = ka_arena_position(arena);
	chunk->next = arena->chunk;
	arena->stacked += chunk->size;
	ka_arena_enter(arena, chunk, chunk->base);
}

static void *bump(struct ka_arena *arena, size_t size, size_t align)
{
	const size_t room = arena->end - arena->top, gap = -arena->top & (align - 1);
	const unsigned long obj = arena->top + gap;

	if (gap > room || ka_arena_padded(size) > room - gap)
		return NULL;
	arena->top = obj + ka_arena_padded(size);
	return (void *)obj;
}

static void *take(struct ka_arena *arena, size_t size, size_t align, gfp_t gfp)
{
	void *obj = bump(arena, size, align);

	if (!obj) {
		const size_t need = chunk_size_for(size, align);
		struct ka_chunk *chunk;

		/* An empty chunk may be what keeps the next from fitting the cap. */
		if (chunk_is_empty(arena))
			ka_chunk_put(arena, ka_arena_pop(arena));
		chunk = ka_chunk_get(arena, need, need, gfp);
		if (!chunk)
			return NULL;
		push(arena, chunk);
		obj = bump(arena, size, align);
	}
	return hand_out(obj, 0, size, gfp);
}

static noinline bool spill_rewinds(struct ka_arena *arena, gfp_t gfp)
{
	struct ka_spill *spill = take(arena, sizeof(*spill), __alignof__(*spill), gfp);

	if (spill) {
		ka_rewinds_spill(arena, spill);
		ka_arena_open(arena);
	}
	return spill;
}

static bool is_valid(size_t size, size_t align, gfp_t gfp)
{
	return size <= KA_MAX_SIZE && align <= KA_MAX_SIZE && is_power_of_2(align) &&
	       chunk_size_for(size, align) <= KA_MAX_SIZE && !(gfp & KA_ARENA_REFUSED);
}

void *__ka_arena_alloc(struct ka_arena *arena, size_t size, size_t align, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);

	if (!is_valid(size, align, gfp))
		return NULL;
	if (!size)
		return ZERO_SIZE_PTR;
	if (unlikely(ka_rewinds_are_full(arena)) && !spill_rewinds(arena, gfp))
		return NULL;
	return take(arena, size, align, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_arena_alloc);

/* Is @obj the last one handed out, and above every mark and floor? */
static bool is_newest(const struct ka_arena *arena, const void *obj, size_t size)
{
	return size && (unsigned long)obj + ka_arena_padded(size) == arena->top &&
	       (unsigned long)obj >= arena->start && !ka_rewinds_are_full(arena) &&
	       ka_arena_position(arena) - ka_arena_padded(size) >=
	       max(arena->newest.position, ka_arena_floor(arena));
}

/* Move the newest object to a new chunk, giving back its place in the old one. */
static void *move_newest(struct ka_arena *arena, void *obj, size_t was, size_t size,
			 size_t align, gfp_t gfp)
{
	const size_t need = chunk_size_for(size, align);
	struct ka_chunk *chunk = ka_chunk_get(arena, need, min(was + was / 4, KA_MAX_SIZE), gfp);
	void *moved;

	if (!chunk)
		return NULL;
	moved = hand_out((void *)ALIGN((unsigned long)(chunk + 1), align), was, size, gfp);
	memcpy(moved, obj, was);
	ka_arena_lower_top(arena, (unsigned long)obj);
	if (chunk_is_empty(arena) && arena->chunk->rewound)
		ka_chunk_put(arena, ka_arena_pop(arena));
	else if (chunk_is_empty(arena))
		ka_chunk_replace(arena, ka_arena_pop(arena), chunk);
	push(arena, chunk);
	return bump(arena, size, align);
}

void *ka_arena_realloc(struct ka_arena *arena, void *obj, size_t was, size_t size,
		       size_t align, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	void *moved;

	ka_might_alloc(gfp);
	if (!is_valid(size, align, gfp))
		return NULL;
	if (size && size <= was)
		return obj;
	if (!size || !is_newest(arena, obj, was)) {
		moved = ka_arena_alloc(arena, size, align, gfp);
		return ZERO_OR_NULL_PTR(moved) || !was ? moved : memcpy(moved, obj, was);
	}
	if (ka_arena_padded(size) > arena->end - (unsigned long)obj)
		return move_newest(arena, obj, was, size, align, gfp);
	arena->top = (unsigned long)obj + ka_arena_padded(size);
	return hand_out(obj, was, size, gfp);
}
EXPORT_SYMBOL_KARENA(ka_arena_realloc);

static void *alloc_owned(struct ka_arena *arena, u64 created, size_t size, size_t align, gfp_t gfp)
{
	struct ka_chunk *chunk;
	void *obj;

	if (!is_valid(size, align, gfp))
		return NULL;
	if (arena->opts.cap && chunk_is_empty(arena))
		ka_chunk_put(arena, ka_arena_pop(arena));
	chunk = ka_chunk_get(arena, chunk_size_for(size, align), 0, gfp);
	if (!chunk)
		return NULL;
	obj = (void *)ALIGN((unsigned long)(chunk + 1), align);
	chunk->created = created;
	chunk->used = obj + ka_arena_padded(size) - (void *)(chunk + 1);
	chunk->next = arena->owned;
	arena->owned = chunk;
	arena->owned_bytes += chunk->used;
	arena->newest_owner = max(arena->newest_owner, created);
	return hand_out(obj, 0, size, gfp);
}

void *__ka_owner_realloc(const struct ka_arena_owner *owner, void *obj, size_t was,
			 size_t size, size_t align, gfp_t gfp)
{
	void *moved;
	u64 created;

	if (!owner->arena) {
		ka_warn_misuse(KA_MISUSE_STORAGE, "a container has no arena: call its _init()");
		return NULL;
	}
	created = ka_arena_created(owner->arena, owner->created);
	if (owner->arena->newest.serial <= created)
		return was ? ka_arena_realloc(owner->arena, obj, was, size, align, gfp) :
			     ka_arena_alloc(owner->arena, size, align, gfp);
	moved = alloc_owned(owner->arena, created, size, align, gfp);
	return moved && was ? memcpy(moved, obj, was) : moved;
}
EXPORT_SYMBOL_KARENA(__ka_owner_realloc);

void ka_arena_init_with(struct ka_arena *arena, struct ka_heap *heap,
			const struct ka_arena_opts *opts)
{
	struct ka_arena_opts *own = &arena->opts;

	ka_arena_init(arena, heap);
	if (opts)
		*own = *opts;
	if (!own->buffer)
		own->buffer_size = 0;
	if (ka_sanitized() && own->buffer_size) {
		const size_t gap = -(unsigned long)own->buffer % KA_GRANULE;

		own->buffer += gap;
		own->buffer_size = (max(own->buffer_size, gap) - gap) & -KA_GRANULE;
		ka_poison(own->buffer, own->buffer_size);
	}
	ka_arena_enter(arena, NULL, 0);
}
EXPORT_SYMBOL_KARENA(ka_arena_init_with);
