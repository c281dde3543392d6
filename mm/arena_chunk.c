// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * An arena's chunks, and the spares that it keeps between rounds.
 *
 * A request takes the oldest spare that fits. Chunks that were made later cannot change that
 * choice, so a round that is repeated takes the same chunks, and needs no new one.
 *
 * The list has the oldest spare of each size, the smallest first, and the others of that size
 * follow from it by age. Sizes are size classes or whole pages, so the list is short.
 */
#include "arena.h"

#define FIRST_CHUNK	4096
#define SPARE_BYTES	(4 * KA_MAX_POOLED)	/* to keep, on top of twice the most in use */

static struct ka_heap *heap_of(const struct ka_arena *arena)
{
	return arena->heap ?: ka_default_heap;
}

static void destroy(struct ka_arena *arena, struct ka_chunk *chunk)
{
	arena->held -= chunk->size;
	if (ka_sanitized())
		__ka_expose(chunk, chunk->size, chunk->size);
	if (chunk->forbade_sends)
		ka_pages_allow_sends(chunk, chunk->size);
	ka_free(heap_of(arena), chunk);
}

/* For a chunk in use that @heir takes the place of, in later rounds too. */
void ka_chunk_replace(struct ka_arena *arena, struct ka_chunk *chunk, struct ka_chunk *heir)
{
	heir->serial = min(heir->serial, chunk->serial);
	arena->in_use -= chunk->size;
	destroy(arena, chunk);
}

/* The link to the oldest spare of @least to @most bytes, or NULL. */
static struct ka_chunk **find_spare(struct ka_arena *arena, size_t least, size_t most)
{
	struct ka_chunk **oldest = NULL;

	for (struct ka_chunk **link = &arena->spares; *link; link = &(*link)->next)
		if ((*link)->size >= least && (*link)->size <= most &&
		    (!oldest || (*link)->serial < (*oldest)->serial))
			oldest = link;
	return oldest;
}

static struct ka_chunk *take_spare(struct ka_chunk **link)
{
	struct ka_chunk *chunk = *link, *same = chunk->same_size;

	if (same)
		same->next = chunk->next;
	*link = same ?: chunk->next;
	return chunk;
}

void ka_chunk_put(struct ka_arena *arena, struct ka_chunk *chunk)
{
	struct ka_chunk **link = &arena->spares;

	arena->in_use -= chunk->size;
	chunk->rewound = true;
	while (*link && (*link)->size < chunk->size)
		link = &(*link)->next;
	if (!*link || (*link)->size != chunk->size) {
		chunk->next = *link;
		chunk->same_size = NULL;
	} else {
		chunk->next = (*link)->next;
		while (*link && (*link)->serial < chunk->serial)
			link = &(*link)->same_size;
		chunk->same_size = *link;
	}
	*link = chunk;
}

/* Free spares until the arena holds no more than @most, or has none. The small ones go first. */
void ka_chunks_trim(struct ka_arena *arena, size_t most)
{
	while (arena->spares && arena->held > most) {
		struct ka_chunk **too_large = find_spare(arena, most + 1, SIZE_MAX);

		destroy(arena, take_spare(too_large ?: &arena->spares));
	}
}

/* A chunk of @size bytes, or failing that of @least. */
static struct ka_chunk *create(struct ka_arena *arena, size_t size, size_t least, gfp_t gfp)
{
	struct ka_heap *heap = heap_of(arena);
	struct ka_chunk *chunk = NULL;

	gfp &= ~__GFP_ZERO;
	/* An injected failure is meant for the arena's caller, so it gets no second attempt. */
	if (size > least && !ka_is_injecting(heap)) {
		chunk = ka_kvalloc(heap, size, ka_quietly(gfp));
		size = chunk ? size : least;
	}
	chunk = chunk ?: ka_kvalloc(heap, size, gfp);
	if (!chunk)
		return NULL;
	chunk->size = size;
	chunk->serial = arena->nr_chunks++;
	chunk->rewound = false;
	/* A rewind reuses a block at once, whoever holds its page. */
	chunk->forbade_sends = ka_pages_forbid_sends(chunk, size);
	arena->held += size;
	if (ka_sanitized())
		ka_poison(chunk + 1, size - sizeof(*chunk));
	return chunk;
}

/* The most that a new chunk may have. It frees spares if only that lets @need fit the cap. */
static size_t room_under_cap(struct ka_arena *arena, size_t need)
{
	const size_t cap = arena->opts.cap;

	if (!cap)
		return SIZE_MAX;
	if (need > cap - arena->held && need <= cap - arena->in_use)
		ka_chunks_trim(arena, cap - need);
	return (cap - arena->held) & -KA_MIN_ALIGN;
}

/* What the heap would give for @need bytes. */
static size_t quantized(const struct ka_arena *arena, size_t need)
{
	return ka_quantize(heap_of(arena), ALIGN(need, KA_MIN_ALIGN));
}

/* Rounds that each need other sizes would pile spares up, so those are limited. */
static noinline struct ka_chunk *get_new(struct ka_arena *arena, size_t need, size_t wish,
					 gfp_t gfp)
{
	const size_t room = room_under_cap(arena, ALIGN(need, KA_MIN_ALIGN));
	struct ka_chunk *chunk;
	size_t usual = FIRST_CHUNK;

	if (need > room)
		return NULL;
	while (usual < KA_MAX_POOLED && (usual <= arena->stacked || usual < need))
		usual *= 2;
	chunk = create(arena, min(quantized(arena, wish ? max3(need, wish, usual) : need), room),
		       quantized(arena, need), gfp);
	if (!chunk)
		return NULL;
	arena->in_use += chunk->size;
	arena->most_in_use = max(arena->most_in_use, arena->in_use);
	ka_chunks_trim(arena, 2 * arena->most_in_use + SPARE_BYTES);
	return chunk;
}

/*
 * A chunk of at least @need bytes. For the stack, a new one has @wish bytes if it can, and
 * doubles the stack. A side has no @wish: its rest goes unused, so it takes no large spare.
 */
struct ka_chunk *ka_chunk_get(struct ka_arena *arena, size_t need, size_t wish, gfp_t gfp)
{
	struct ka_chunk **spare = find_spare(arena, need, wish ? SIZE_MAX : 2 * need);

	if (!spare)
		return get_new(arena, need, wish, gfp);
	arena->in_use += (*spare)->size;
	arena->most_in_use = max(arena->most_in_use, arena->in_use);
	return take_spare(spare);
}
