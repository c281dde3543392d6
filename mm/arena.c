// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The arena: a stack of chunks from a heap, with the caller's buffer, if any, at
 * the bottom.
 *
 * A container that grows inside a mark newer than itself must not lose its
 * storage at the rewind. It gets a side chunk, which is on no stack and goes
 * only when the arena is rewound to before the container was born.
 */
#include <karena/arena.h>

#include "internal.h"

#define FIRST_CHUNK	4096

struct ka_chunk {
	struct ka_chunk *next;	/* below on the stack; the next spare or side */
	size_t size;		/* with this header */
	bool forbade_sends;
	union {
		size_t base;	/* on the stack: the position of its first byte */
		u64 born;	/* a side: its tenant's age */
	};
} __aligned(KA_MIN_ALIGN);

static struct ka_heap *heap_of(const struct ka_arena *arena)
{
	return arena->heap ?: ka_default_heap;
}

static size_t position(const struct ka_arena *arena)
{
	return arena->base + (arena->top - arena->start);
}

/* What a block takes up. A sanitizer needs whole granules, and one for a red zone. */
static size_t padded(size_t size)
{
	return ka_sanitized() ? ALIGN(size, KA_GRANULE) + KA_GRANULE : size;
}

static size_t chunk_size_for(size_t size, size_t align)
{
	return sizeof(struct ka_chunk) + padded(size) + (align > KA_MIN_ALIGN ? align : 0);
}

/* The door out, for the bytes of a block from @was on. */
static void *hand_out(void *block, size_t was, size_t size, gfp_t gfp)
{
	if (ka_sanitized())
		__ka_expose(block, size, padded(size));
	if (ka_want_init_on_alloc(gfp) && size > was)
		memset(block + was, 0, size - was);
	return block;
}

/* The door in, for everything in the current chunk from @to up. */
static void lower_top(struct ka_arena *arena, unsigned long to)
{
	const size_t size = arena->top - to;

	arena->top = to;
	if (ka_sanitized() && size)
		__ka_expose((void *)to, size, size);
	if (ka_want_init_on_free())
		memzero_explicit((void *)to, size);
	if (ka_sanitized() && size)
		ka_poison((void *)to, size);
}

/* Make @chunk, or the caller's buffer, the current one, filled up to position @at. */
static void enter(struct ka_arena *arena, struct ka_chunk *chunk, size_t at)
{
	const unsigned long buffer = (unsigned long)arena->opts.buffer;

	arena->chunk = chunk;
	arena->base = chunk ? chunk->base : 0;
	arena->start = chunk ? (unsigned long)(chunk + 1) : buffer;
	arena->end = chunk ? (unsigned long)chunk + chunk->size : buffer + arena->opts.buffer_size;
	arena->inline_end = ka_sanitized() ? 0 : arena->end;
	arena->top = arena->start + (at - arena->base);
}

static void chunk_free(struct ka_arena *arena, struct ka_chunk *chunk)
{
	arena->held -= chunk->size;
	if (ka_sanitized())
		__ka_expose(chunk, chunk->size, chunk->size);
	if (chunk->forbade_sends)
		ka_pages_allow_sends(chunk, chunk->size);
	ka_free(heap_of(arena), chunk);
}

static void free_list(struct ka_arena *arena, struct ka_chunk **list)
{
	while (*list) {
		struct ka_chunk *chunk = *list;

		*list = chunk->next;
		chunk_free(arena, chunk);
	}
}

/* A chunk of @wish bytes, or failing that of @need. */
static struct ka_chunk *chunk_create(struct ka_arena *arena, size_t need, size_t wish, gfp_t gfp)
{
	const size_t allowed = arena->opts.cap ? arena->opts.cap - arena->held : SIZE_MAX;
	struct ka_heap *heap = heap_of(arena);
	struct ka_chunk *chunk = NULL;
	size_t size;

	need = ALIGN(need, KA_MIN_ALIGN);
	if (need > allowed)
		return NULL;
	gfp &= ~__GFP_ZERO;
	size = ka_quantize(heap, ALIGN(max(need, wish), KA_MIN_ALIGN));
	size = min(size, allowed & -KA_MIN_ALIGN);
	if (size > ka_quantize(heap, need))
		chunk = ka_kvalloc(heap, size, ka_quietly(gfp));
	if (!chunk) {
		size = min(size, ka_quantize(heap, need));
		chunk = ka_kvalloc(heap, size, gfp);
	}
	if (!chunk)
		return NULL;
	chunk->size = size;
	/* A rewind reuses a block at once, whoever holds its page. */
	chunk->forbade_sends = ka_pages_forbid_sends(chunk, size);
	arena->held += size;
	if (ka_sanitized())
		ka_poison(chunk + 1, size - sizeof(*chunk));
	return chunk;
}

/* A round that outgrows the next spare drops them all, so that spares never pile up. */
static struct ka_chunk *next_chunk(struct ka_arena *arena, size_t need, size_t wish, gfp_t gfp)
{
	struct ka_chunk *chunk = arena->spares;
	size_t usual = FIRST_CHUNK;

	if (chunk && chunk->size >= need) {
		arena->spares = chunk->next;
		return chunk;
	}
	free_list(arena, &arena->spares);
	while (usual < KA_MAX_POOLED && (usual <= arena->held || usual < need))
		usual *= 2;
	return chunk_create(arena, need, max(wish, usual), gfp);
}

static void push_chunk(struct ka_arena *arena, struct ka_chunk *chunk)
{
	chunk->base = position(arena);
	chunk->next = arena->chunk;
	if (arena->chunk && arena->top == arena->start) {
		chunk->next = arena->chunk->next;
		chunk_free(arena, arena->chunk);
	}
	enter(arena, chunk, chunk->base);
}

static void *bump(struct ka_arena *arena, size_t size, size_t align)
{
	const size_t room = arena->end - arena->top, gap = -arena->top & (align - 1);
	const unsigned long block = arena->top + gap;

	if (gap > room || padded(size) > room - gap)
		return NULL;
	arena->top = block + padded(size);
	return (void *)block;
}

static bool is_possible(size_t size, size_t align, gfp_t gfp)
{
	return size <= KA_MAX_SIZE && align <= KA_MAX_SIZE && is_power_of_2(align) &&
	       chunk_size_for(size, align) <= KA_MAX_SIZE && !(gfp & KA_ARENA_REFUSED);
}

void *__ka_arena_alloc(struct ka_arena *arena, size_t size, size_t align, gfp_t gfp)
{
	struct ka_chunk *chunk;
	void *block;

	if (!is_possible(size, align, gfp))
		return NULL;
	if (!size)
		return ZERO_SIZE_PTR;
	block = bump(arena, size, align);
	if (!block) {
		chunk = next_chunk(arena, chunk_size_for(size, align), 0, gfp);
		if (!chunk)
			return NULL;
		push_chunk(arena, chunk);
		block = bump(arena, size, align);
	}
	return hand_out(block, 0, size, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_arena_alloc);

/* Is @block the last one handed out, and newer than every mark? */
static bool is_newest(const struct ka_arena *arena, const void *block, size_t size)
{
	return size && (unsigned long)block + padded(size) == arena->top &&
	       (unsigned long)block >= arena->start &&
	       position(arena) - padded(size) >= arena->newest.position;
}

/* Move the newest block to a new chunk, giving back its place in the old one. */
static void *move_newest(struct ka_arena *arena, void *block, size_t was, size_t size,
			 size_t align, gfp_t gfp)
{
	const size_t need = chunk_size_for(size, align);
	struct ka_chunk *chunk = next_chunk(arena, need, min(was + was / 4, KA_MAX_SIZE), gfp);
	void *moved;

	if (!chunk)
		return NULL;
	moved = hand_out((void *)ALIGN((unsigned long)(chunk + 1), align), was, size, gfp);
	memcpy(moved, block, was);
	lower_top(arena, (unsigned long)block);
	push_chunk(arena, chunk);
	return bump(arena, size, align);
}

void *ka_arena_realloc(struct ka_arena *arena, void *block, size_t was, size_t size,
		       size_t align, gfp_t gfp)
{
	void *moved;

	ka_might_alloc(gfp);
	if (!is_possible(size, align, gfp))
		return NULL;
	if (size && size <= was)
		return block;
	if (!size || !is_newest(arena, block, was)) {
		moved = __ka_arena_alloc(arena, size, align, gfp);
		return ZERO_OR_NULL_PTR(moved) || !was ? moved : memcpy(moved, block, was);
	}
	if (padded(size) > arena->end - (unsigned long)block)
		return move_newest(arena, block, was, size, align, gfp);
	arena->top = (unsigned long)block + padded(size);
	return hand_out(block, was, size, gfp);
}
EXPORT_SYMBOL_KARENA(ka_arena_realloc);

static void *side_alloc(struct ka_arena *arena, u64 born, size_t size, size_t align, gfp_t gfp)
{
	struct ka_chunk *side;

	if (!is_possible(size, align, gfp))
		return NULL;
	if (arena->opts.cap && chunk_size_for(size, align) > arena->opts.cap - arena->held)
		free_list(arena, &arena->spares);
	side = chunk_create(arena, chunk_size_for(size, align), 0, gfp);
	if (!side)
		return NULL;
	side->born = born;
	side->next = arena->sides;
	arena->sides = side;
	arena->side_bytes += side->size;
	arena->youngest_side = max(arena->youngest_side, born);
	return hand_out((void *)ALIGN((unsigned long)(side + 1), align), 0, size, gfp);
}

void *__ka_tenant_realloc(const struct ka_tenancy *tenant, void *block, size_t was,
			  size_t size, size_t align, gfp_t gfp)
{
	void *moved;

	if (!tenant->arena) {
		__ka_report(KA_MISUSE_STORAGE, "a container has no arena: call its _init() first");
		return NULL;
	}
	if (tenant->arena->newest.serial <= tenant->born)
		return ka_arena_realloc(tenant->arena, block, was, size, align, gfp);
	moved = side_alloc(tenant->arena, tenant->born, size, align, gfp);
	return moved && was ? memcpy(moved, block, was) : moved;
}
EXPORT_SYMBOL_KARENA(__ka_tenant_realloc);

/* Free the sides of tenants that were born after the mark with this serial. */
static void free_sides(struct ka_arena *arena, u64 serial)
{
	struct ka_chunk **link = &arena->sides;

	arena->youngest_side = 0;
	while (*link) {
		struct ka_chunk *side = *link;

		if (side->born < serial) {
			arena->youngest_side = max(arena->youngest_side, side->born);
			link = &side->next;
			continue;
		}
		*link = side->next;
		arena->side_bytes -= side->size;
		chunk_free(arena, side);
	}
}

static void rewind_to(struct ka_arena *arena, struct ka_level level)
{
	arena->peak = ka_arena_peak(arena);
	while (arena->base > level.position) {
		struct ka_chunk *chunk = arena->chunk;

		lower_top(arena, arena->start);
		enter(arena, chunk->next, chunk->base);
		chunk->next = arena->spares;
		arena->spares = chunk;
	}
	lower_top(arena, arena->start + (level.position - arena->base));
	if (arena->sides && arena->youngest_side >= level.serial)
		free_sides(arena, level.serial);
	arena->newest = level;
}

struct ka_mark ka_arena_mark(struct ka_arena *arena)
{
	static atomic_long_t last_id;

	while (unlikely(!arena->id))
		arena->id = atomic_long_inc_return(&last_id);
	arena->newest = (struct ka_level){ ++arena->marks, position(arena) };
	return (struct ka_mark){ arena->id, arena->newest };
}
EXPORT_SYMBOL_KARENA(ka_arena_mark);

static bool check_mark(const struct ka_arena *arena, const struct ka_mark *mark)
{
	const char *why = NULL;

	if (mark->arena_id != arena->id || !arena->id)
		why = "from another arena";
	else if (mark->level.serial <= arena->reset)
		why = "from before a reset";
	else if (mark->level.serial > arena->newest.serial ||
		 mark->level.position > position(arena))
		why = "beyond the top";
	if (why)
		__ka_report(KA_MISUSE_MARK, "ka_arena_rewind: the mark is %s", why);
	return !why;
}

void ka_arena_rewind(struct ka_arena *arena, struct ka_mark mark)
{
	if (check_mark(arena, &mark))
		rewind_to(arena, mark.level);
}
EXPORT_SYMBOL_KARENA(ka_arena_rewind);

/* Nobody has a copy of a scope's mark, so the one before it is the newest again. */
void __ka_arena_exit(const struct ka_arena_scope *scope)
{
	if (!check_mark(scope->arena, &scope->mark))
		return;
	rewind_to(scope->arena, scope->mark.level);
	scope->arena->newest = scope->outer;
}
EXPORT_SYMBOL_KARENA(__ka_arena_exit);

void ka_arena_reset(struct ka_arena *arena)
{
	rewind_to(arena, (struct ka_level){});
	arena->reset = arena->marks;
}
EXPORT_SYMBOL_KARENA(ka_arena_reset);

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
	enter(arena, NULL, 0);
}
EXPORT_SYMBOL_KARENA(ka_arena_init_with);

void ka_arena_release(struct ka_arena *arena)
{
	struct ka_arena_opts *opts = &arena->opts;

	ka_arena_reset(arena);
	free_list(arena, &arena->chunk);
	free_list(arena, &arena->spares);
	if (ka_sanitized() && opts->buffer_size)
		__ka_expose(opts->buffer, opts->buffer_size, opts->buffer_size);
	*opts = (struct ka_arena_opts){ .cap = opts->cap };
	enter(arena, NULL, 0);
}
EXPORT_SYMBOL_KARENA(ka_arena_release);
