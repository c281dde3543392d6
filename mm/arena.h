/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the arena's files share. */
#ifndef KA_ARENA_H
#define KA_ARENA_H

#include <karena/arena.h>

#include "internal.h"

#pragma GCC visibility push(hidden)

/* A chunk is on the stack, a side or a spare. */
struct ka_chunk {
	struct ka_chunk *next;
	size_t size;		/* with this header */
	union {
		size_t base;			/* on the stack: the position of its first byte */
		struct {
			u64 born;		/* of a side's container */
			size_t used;
		};
		struct ka_chunk *same_size;	/* further spares */
	};
	u32 serial;
	bool rewound;		/* a rewind has reached it, so later rounds may want it */
	bool forbade_sends;
} __aligned(KA_MIN_ALIGN);

static inline size_t ka_arena_position(const struct ka_arena *arena)
{
	return arena->base + (arena->top - arena->start);
}

/* What a block takes up. A sanitizer needs whole granules, and one for a red zone. */
static inline size_t ka_arena_padded(size_t size)
{
	return ka_sanitized() ? ALIGN(size, KA_GRANULE) + KA_GRANULE : size;
}

/* arena_chunk.c */
struct ka_chunk *__must_check ka_chunk_get(struct ka_arena *arena, size_t need, size_t wish,
					   gfp_t gfp);
void ka_chunk_put(struct ka_arena *arena, struct ka_chunk *chunk);
void ka_chunk_replace(struct ka_arena *arena, struct ka_chunk *chunk, struct ka_chunk *heir);
void ka_chunks_trim(struct ka_arena *arena, size_t most);

/* arena_dead.c */
struct ka_spill {
	struct ka_spill *older;
	struct ka_rewind rewinds[KA_REWINDS];
};

static inline bool ka_rewinds_are_full(const struct ka_arena *arena)
{
	return arena->nr_rewinds == KA_REWINDS;
}

/* Let the inline path use the current chunk, unless the slow path must see the next request. */
static inline void ka_arena_open(struct ka_arena *arena)
{
	arena->inline_end = ka_sanitized() || ka_rewinds_are_full(arena) ? 0 : arena->end;
}

void ka_rewinds_spill(struct ka_arena *arena, struct ka_spill *spill);
void ka_rewinds_note(struct ka_arena *arena, struct ka_level level, size_t position);
bool ka_mark_is_dead(const struct ka_arena *arena, struct ka_level level);

/* The stack of chunks */

/* For blocks that have been taken back. */
static inline void ka_arena_wipe(void *start, size_t size)
{
	if (ka_sanitized() && size)
		__ka_expose(start, size, size);
	if (ka_want_init_on_free())
		memzero_explicit(start, size);
	if (ka_sanitized() && size)
		ka_poison(start, size);
}

/* Take back everything in the current chunk from @to up. */
static inline void ka_arena_lower_top(struct ka_arena *arena, unsigned long to)
{
	ka_arena_wipe((void *)to, arena->top - to);
	arena->top = to;
}

/* Make @chunk, or the caller's buffer, the current one, filled up to @position. */
static inline void ka_arena_enter(struct ka_arena *arena, struct ka_chunk *chunk, size_t position)
{
	const unsigned long buffer = (unsigned long)arena->opts.buffer;

	arena->chunk = chunk;
	arena->base = chunk ? chunk->base : 0;
	arena->start = chunk ? (unsigned long)(chunk + 1) : buffer;
	arena->end = chunk ? (unsigned long)chunk + chunk->size : buffer + arena->opts.buffer_size;
	arena->top = arena->start + (position - arena->base);
	ka_arena_open(arena);
}

/* The @born of a container, as moves may have changed it. */
static inline u64 ka_arena_age(const struct ka_arena *arena, u64 born)
{
	for (unsigned int i = arena->nr_floors; i--;)
		if (born <= arena->floors[i].last)
			born = min(born, arena->floors[i].born);
	return born;
}

/* The position below which nothing may be given back, unless by a rewind. */
static inline size_t ka_arena_floor(const struct ka_arena *arena)
{
	return arena->nr_floors ? arena->floors[arena->nr_floors - 1].position : 0;
}

/* Take the current chunk, which is empty, off the stack. */
static inline struct ka_chunk *ka_arena_pop(struct ka_arena *arena)
{
	struct ka_chunk *chunk = arena->chunk;

	arena->stacked -= chunk->size;
	ka_arena_enter(arena, chunk->next, chunk->base);
	return chunk;
}

#pragma GCC visibility pop

#endif
