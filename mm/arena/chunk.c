// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * An arena's chunks: getting them from the heap, and keeping idle ones between rounds.
 *
 * A request takes the oldest idle chunk that fits. Chunks that were allocated later cannot change
 * that choice, so a round that is repeated takes the same chunks, and needs no new one.
 *
 * The idle list has the oldest chunk of each size, the smallest first. The others of that size
 * follow from it by age. Sizes are size classes or whole pages, so the list is short.
 */
#include "arena.h"

#define FIRST_CHUNK	4096
#define IDLE_BYTES	(4 * KA_MAX_POOLED)	/* to keep, on top of twice the most in use */

static struct ka_heap *heap_of(const struct ka_arena *arena)
{
	return arena->heap ?: ka_default_heap;
}

static void destroy(struct ka_arena *arena, struct ka_chunk *chunk)
{
	arena->held -= chunk->size;
	ka_unpoison(chunk, chunk->size);
	if (chunk->forbade_sends)
		ka_pages_allow_sends(chunk, chunk->size);
	ka_free(heap_of(arena), chunk);
}

/* Free a chunk that is in use. Later rounds take @successor where they would have taken it. */
void ka_chunk_replace(struct ka_arena *arena, struct ka_chunk *chunk, struct ka_chunk *successor)
{
	successor->serial = min(successor->serial, chunk->serial);
	arena->in_use -= chunk->size;
	destroy(arena, chunk);
}

/* The link to the oldest idle chunk of @least to @most bytes, or NULL. */
static struct ka_chunk **find_idle(struct ka_arena *arena, size_t least, size_t most)
{
	struct ka_chunk **oldest = NULL;

	for (struct ka_chunk **link = &arena->idle; *link; link = &(*link)->next)
		if ((*link)->size >= least && (*link)->size <= most &&
		    (!oldest || (*link)->serial < (*oldest)->serial))
			oldest = link;
	return oldest;
}

static struct ka_chunk *take_idle(struct ka_chunk **link)
{
	struct ka_chunk *chunk = *link, *same = chunk->same_size;

	if (same)
		same->next = chunk->next;
	*link = same ?: chunk->next;
	return chunk;
}

void ka_chunk_put(struct ka_arena *arena, struct ka_chunk *chunk)
{
	struct ka_chunk **link = &arena->idle;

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

/* Free idle chunks, the small ones first, until the arena holds at most @most or has none. */
void ka_chunks_trim(struct ka_arena *arena, size_t most)
{
	while (arena->idle && arena->held > most) {
		struct ka_chunk **too_large = find_idle(arena, most + 1, SIZE_MAX);

		destroy(arena, take_idle(too_large ?: &arena->idle));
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
		chunk = ka_kvalloc(heap, size, ka_gfp_may_fail(gfp));
		size = chunk ? size : least;
	}
	chunk = chunk ?: ka_kvalloc(heap, size, gfp);
	if (!chunk)
		return NULL;
	chunk->size = size;
	chunk->serial = arena->nr_chunks++;
	chunk->rewound = false;
	/* A rewind reuses an object at once, whoever holds its page. */
	chunk->forbade_sends = ka_pages_forbid_sends(chunk, size);
	arena->held += size;
	ka_poison(chunk + 1, size - sizeof(*chunk));
	return chunk;
}

/* The most that a new chunk may have. Idle chunks are freed if @need fits the cap only so. */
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

/* Rounds that each need other sizes would pile up idle chunks, so those are limited. */
static noinline struct ka_chunk *get_new(struct ka_arena *arena, size_t need, size_t preferred,
					 gfp_t gfp)
{
	const size_t room = room_under_cap(arena, ALIGN(need, KA_MIN_ALIGN));
	struct ka_chunk *chunk;
	size_t usual = FIRST_CHUNK;

	if (need > room)
		return NULL;
	while (usual < KA_MAX_POOLED && (usual <= arena->stacked || usual < need))
		usual *= 2;
	preferred = quantized(arena, preferred ? max3(need, preferred, usual) : need);
	chunk = create(arena, min(preferred, room), quantized(arena, need), gfp);
	if (!chunk)
		return NULL;
	arena->in_use += chunk->size;
	arena->most_in_use = max(arena->most_in_use, arena->in_use);
	ka_chunks_trim(arena, 2 * arena->most_in_use + IDLE_BYTES);
	return chunk;
}

/*
 * A chunk of at least @need bytes. A new one for the stack has @preferred bytes if it can, and
 * doubles the stack. For an owned chunk @preferred is 0: the rest of it would go unused, so it is
 * never a much larger idle one.
 */
struct ka_chunk *ka_chunk_get(struct ka_arena *arena, size_t need, size_t preferred, gfp_t gfp)
{
	struct ka_chunk **idle = find_idle(arena, need, preferred ? SIZE_MAX : 2 * need);

	if (!idle)
		return get_new(arena, need, preferred, gfp);
	arena->in_use += (*idle)->size;
	arena->most_in_use = max(arena->most_in_use, arena->in_use);
	return take_idle(idle);
}
