/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The arena layer: scratch memory that is handed out by moving a pointer through chunks from a
 * heap. The chunks in use form a stack, with the caller's buffer, if any, at the bottom.
 *
 *	string.c		strings
 *	alloc.c			allocation, when the inlined fast path has failed
 *	mark.c			marks, scopes and resets
 *	rewinds.c		a history of rewinds, which shows whether a mark is still valid
 *	chunk.c			getting chunks from the heap, and keeping them between rounds
 *
 * A container is an owner of arena memory, which must last until the arena is rewound to before
 * the container was created. Two things keep that true while there are newer marks:
 *
 * - A container that grows gets an owned chunk, which is not on the stack.
 * - Memory that a container gets by a move cannot be copied, so it is kept by a floor: a position
 *   below which rewinds to the newer marks do not go.
 *
 * Time is counted in marks. An owner's @created is the serial of the newest mark at its creation.
 */
#ifndef KA_ARENA_H
#define KA_ARENA_H

#include <karena/arena.h>

#include "../heap/heap.h"

#pragma GCC visibility push(hidden)

/* The header of a chunk, which is on the stack, owned by one container, or idle. */
struct ka_chunk {
	struct ka_chunk *next;
	size_t size;		/* with this header */
	union {
		size_t base;			/* on the stack: the position of its first byte */
		struct {
			u64 created;		/* owned: of its owner */
			size_t used;
		};
		struct ka_chunk *same_size;	/* idle: the next of this size */
	};
	u32 serial;		/* the order in which chunks were allocated */
	bool rewound;		/* a rewind has reached it, so later rounds may want it */
	bool forbade_sends;
} __aligned(KA_MIN_ALIGN);

static inline size_t ka_arena_position(const struct ka_arena *arena)
{
	return arena->base + (arena->top - arena->start);
}

/* What an object takes up. A sanitizer needs whole granules, and one for a red zone. */
static inline size_t ka_arena_padded(size_t size)
{
	return ka_sanitized() ? ALIGN(size, KA_GRANULE) + KA_GRANULE : size;
}

/* chunk.c */
struct ka_chunk *__must_check ka_chunk_get(struct ka_arena *arena, size_t need, size_t preferred,
					   gfp_t gfp);
void ka_chunk_put(struct ka_arena *arena, struct ka_chunk *chunk);
void ka_chunk_replace(struct ka_arena *arena, struct ka_chunk *chunk, struct ka_chunk *successor);
void ka_chunks_trim(struct ka_arena *arena, size_t most);

/* rewinds.c */
struct ka_spill {
	struct ka_spill *older;
	struct ka_rewind rewinds[KA_REWINDS];
};

static inline bool ka_rewinds_are_full(const struct ka_arena *arena)
{
	return arena->nr_rewinds == KA_REWINDS;
}

/* Let the fast path use the current chunk, unless the slow path must see the next request. */
static inline void ka_arena_open(struct ka_arena *arena)
{
	arena->inline_end = ka_sanitized() || ka_rewinds_are_full(arena) ? 0 : arena->end;
}

void ka_rewinds_spill(struct ka_arena *arena, struct ka_spill *spill);
void ka_rewinds_note(struct ka_arena *arena, struct ka_level level, size_t position);
bool ka_mark_is_invalid(const struct ka_arena *arena, struct ka_level level);

/* Zero and poison memory that has been taken back, as far as the system wants that. */
static inline void ka_arena_wipe(void *start, size_t size)
{
	ka_unpoison(start, size);
	if (ka_want_init_on_free())
		memzero_explicit(start, size);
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

/* An owner's @created, lowered by any floors that cover it. */
static inline u64 ka_arena_created(const struct ka_arena *arena, u64 created)
{
	for (unsigned int i = arena->nr_floors; i--;)
		if (created <= arena->floors[i].last)
			created = min(created, arena->floors[i].created);
	return created;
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
