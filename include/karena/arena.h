/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Arenas: scratch memory that is handed out by moving a pointer, and taken back
 * all at once. The caller locks; the usual shape is one arena for each worker.
 *
 * Not for: freeing single blocks, DMA, or memory that must outlive its round.
 *
 * "Context: Any" is as for heaps.
 */
#ifndef _KARENA_ARENA_H
#define _KARENA_ARENA_H

#include <karena/heap.h>

/**
 * struct ka_arena_opts - How to set up an arena. All zeroes gives the defaults.
 * @buffer: Memory to use before any from the heap, such as an array on the stack.
 * @buffer_size: Its size in bytes.
 * @cap: The most bytes to take from the heap, or 0 for no cap.
 */
struct ka_arena_opts {
	void *buffer;
	size_t buffer_size;
	size_t cap;
};

/* How far an arena had got at a mark. */
struct ka_level {
	u64 serial;
	size_t position;
};

/*
 * What was allocated inside the marks after @created, up to @last, lasts as long as a container
 * with that @created. So a rewind to one of those goes no lower than @position.
 */
struct ka_floor {
	u64 created, last;
	size_t position;
};

/* A rewind that ended the marks after @after, up to @last, and left the arena at @position. */
struct ka_rewind {
	u64 after, last;
	size_t position;
};

#define KA_FLOORS	4
#define KA_REWINDS	4

/*
 * All zeroes is an empty arena on the default heap. A position is a count of the
 * bytes handed out before it, whichever chunks they are in.
 */
struct ka_arena {
	unsigned long top;		/* where the free part of the current chunk starts */
	unsigned long inline_end;	/* @end; or 0, to send every request to the slow path */
	unsigned long start, end;
	size_t base;			/* the position of @start */
	struct ka_chunk *chunk;		/* NULL in the caller's buffer */
	struct ka_chunk *idle;	/* emptied by a rewind, the smallest first */
	struct ka_chunk *owned;		/* by containers that are older than a mark */
	struct ka_heap *heap;
	struct ka_arena_opts opts;
	size_t held, in_use, stacked;	/* bytes of all chunks, all but the idle, and the stack */
	size_t most_in_use, owned_bytes, peak;
	unsigned long id;
	u64 marks;			/* the serial of the last one taken */
	u64 reset;			/* what @marks was at the last reset */
	u64 newest_owner;		/* the highest @created among @owned */
	struct ka_level newest;		/* the newest mark that is still good */
	struct ka_spill *spills;	/* older @rewinds, in the arena's own memory */
	unsigned int nr_rewinds, nr_floors, nr_chunks;
	struct ka_rewind rewinds[KA_REWINDS];
	struct ka_floor floors[KA_FLOORS];	/* the oldest @created first */
};

/* A place to rewind to. It is a plain value, and need not be given back. */
struct ka_mark {
	unsigned long arena_id;
	struct ka_level level;
};

/**
 * ka_arena_init_with() - Set up an arena, with options. It allocates nothing yet.
 * @arena: The arena. It must be released, even if it never left its buffer.
 * @heap: Where its chunks come from.
 * @opts: Copied.
 *
 * Context: Any.
 */
void ka_arena_init_with(struct ka_arena *arena, struct ka_heap *heap,
			const struct ka_arena_opts *opts);

/**
 * ka_arena_init() - Set up an arena. It allocates nothing yet.
 * @arena: The arena.
 * @heap: Where its chunks come from.
 *
 * Context: Any.
 */
static inline void ka_arena_init(struct ka_arena *arena, struct ka_heap *heap)
{
	memset(arena, 0, offsetof(struct ka_arena, rewinds));
	arena->heap = heap;
}

/* A chunk serves many requests, so none can ask for special memory. */
#define KA_ARENA_REFUSED	(KA_GFP_UNPOOLED & ~__GFP_ACCOUNT)

void *__must_check __ka_arena_alloc(struct ka_arena *arena, size_t size, size_t align, gfp_t gfp);

/**
 * ka_arena_alloc() - Allocate a block, which lasts until the arena is rewound past it.
 * @arena: The arena.
 * @size: Bytes.
 * @align: Any power of two.
 * @gfp: For a new chunk, if one is needed. %__GFP_ZERO applies to the block.
 *
 * Context: Any.
 * Return: The block, %ZERO_SIZE_PTR for size 0, or %NULL. Always %NULL for
 * %__GFP_DMA, %__GFP_DMA32 and %__GFP_THISNODE.
 */
static __always_inline void *__must_check
ka_arena_alloc(struct ka_arena *arena, size_t size, size_t align, gfp_t gfp)
{
	/* No memory is in the last page of addresses, so small sums cannot wrap. */
	const bool simple = size - 1 < 2048 && align - 1 < 2048 && !(align & (align - 1)) &&
			    !(gfp & KA_ARENA_REFUSED);
	const unsigned long block = (arena->top + align - 1) & -align;

	ka_might_alloc(gfp);
	if (ka_unlikely(!simple || block + size > arena->inline_end))
		return __ka_no_tail(__ka_arena_alloc(arena, size, align, gfp));
	arena->top = block + size;
	if (!block)
		__builtin_unreachable();
	return ka_want_init_on_alloc(gfp) ? memset((void *)block, 0, size) : (void *)block;
}

/**
 * ka_arena_zalloc() - Allocate a zeroed block.
 * @arena: The arena.
 * @size: Bytes.
 * @align: Any power of two.
 * @gfp: For a new chunk.
 *
 * Context: Any.
 * Return: As ka_arena_alloc().
 */
static __always_inline void *__must_check
ka_arena_zalloc(struct ka_arena *arena, size_t size, size_t align, gfp_t gfp)
{
	return ka_arena_alloc(arena, size, align, gfp | __GFP_ZERO);
}

/**
 * ka_arena_new_array() - Allocate a zeroed, typed array.
 * @arena: The arena.
 * @type: The elements' type.
 * @n: How many.
 * @gfp: For a new chunk.
 *
 * Context: Any.
 * Return: As ka_arena_alloc(), but a pointer to @type; %NULL if the size overflows.
 */
#define ka_arena_new_array(arena, type, n, gfp)						\
	((__typeof__(type) *)ka_arena_zalloc(arena, ka_array_size(n, sizeof(type)),	\
					     __alignof__(type), gfp))

/**
 * ka_arena_new() - Allocate one zeroed, typed object.
 * @arena: The arena.
 * @type: Its type.
 * @gfp: For a new chunk.
 *
 * Context: Any.
 * Return: A pointer to @type, or %NULL.
 */
#define ka_arena_new(arena, type, gfp)	ka_arena_new_array(arena, type, 1, gfp)

/**
 * ka_arena_realloc() - Resize a block, in place if it is the newest and there is room.
 * @arena: The arena.
 * @block: The block, or anything if @was is 0.
 * @was: Its size so far.
 * @size: Its new size.
 * @align: As it was allocated with.
 * @gfp: For a new chunk. %__GFP_ZERO applies to the growth.
 *
 * The growth of a block that is older than the newest mark is a new block, which
 * goes at the rewind. The old one then stays as it was.
 *
 * Context: Any.
 * Return: As ka_arena_alloc(). After %NULL, @block is as it was.
 */
void *__must_check ka_arena_realloc(struct ka_arena *arena, void *block, size_t was, size_t size,
				    size_t align, gfp_t gfp);

/**
 * ka_arena_strndup() - Copy the start of a string.
 * @arena: The arena.
 * @str: The string, or %NULL.
 * @max: The most bytes to read from it. A NUL is added.
 * @gfp: For a new chunk.
 *
 * Context: Any.
 * Return: The copy; %NULL on failure or if @str is %NULL.
 */
char *__must_check ka_arena_strndup(struct ka_arena *arena, const char *str, size_t max, gfp_t gfp);

/**
 * ka_arena_strdup() - Copy a string.
 * @arena: The arena.
 * @str: The string, or %NULL.
 * @gfp: For a new chunk.
 *
 * Context: Any.
 * Return: The copy; %NULL on failure or if @str is %NULL.
 */
char *__must_check ka_arena_strdup(struct ka_arena *arena, const char *str, gfp_t gfp);

/**
 * ka_arena_printf() - Format a string.
 * @arena: The arena.
 * @gfp: For a new chunk.
 * @fmt: As for snprintf().
 * @...: Its arguments.
 *
 * Context: Any.
 * Return: The string, or %NULL.
 */
__printf(3, 4)
char *__must_check ka_arena_printf(struct ka_arena *arena, gfp_t gfp, const char *fmt, ...);

/**
 * ka_arena_mark() - Note how far an arena has got.
 * @arena: The arena.
 *
 * Context: Any.
 * Return: A mark, good until a reset or a rewind to an older one.
 */
struct ka_mark ka_arena_mark(struct ka_arena *arena);

/**
 * ka_arena_rewind() - Take back everything allocated since a mark, keeping the memory.
 * @arena: The arena.
 * @mark: One of its marks, which stays good. Others are reported and refused.
 *
 * Context: Any.
 */
void ka_arena_rewind(struct ka_arena *arena, struct ka_mark mark);

/**
 * ka_arena_reset() - Take back everything, keeping the memory for the next round.
 * @arena: The arena.
 *
 * Context: Any.
 */
void ka_arena_reset(struct ka_arena *arena);

/**
 * ka_arena_reset_keep() - Take back everything, keeping only so much memory.
 * @arena: The arena.
 * @most: The most that ka_arena_allocated_size() may be afterwards.
 *
 * Context: Any.
 */
void ka_arena_reset_keep(struct ka_arena *arena, size_t most);

/**
 * ka_arena_release() - Take back everything, and free the memory.
 * @arena: The arena. It stays usable, without the caller's buffer.
 *
 * Context: Any.
 */
void ka_arena_release(struct ka_arena *arena);

/**
 * ka_arena_used() - How much of an arena is handed out.
 * @arena: The arena.
 *
 * Context: Any.
 * Return: Bytes, with the padding for alignment.
 */
static inline size_t ka_arena_used(const struct ka_arena *arena)
{
	return arena->base + (arena->top - arena->start) + arena->owned_bytes;
}

/**
 * ka_arena_peak() - The most that ka_arena_used() has been since the arena was set up.
 * @arena: The arena.
 *
 * Context: Any.
 * Return: Bytes.
 */
static inline size_t ka_arena_peak(const struct ka_arena *arena)
{
	return arena->peak > ka_arena_used(arena) ? arena->peak : ka_arena_used(arena);
}

/**
 * ka_arena_allocated_size() - How much an arena has taken from its heap.
 * @arena: The arena.
 *
 * Context: Any.
 * Return: Bytes. This is what the cap limits.
 */
static inline size_t ka_arena_allocated_size(const struct ka_arena *arena)
{
	return arena->held;
}

struct ka_arena_scope {
	struct ka_arena *arena;
	struct ka_level outer;
	struct ka_mark mark;
};

static inline struct ka_arena_scope __ka_arena_enter(struct ka_arena *arena)
{
	const struct ka_level outer = arena->newest;

	return (struct ka_arena_scope){ arena, outer, ka_arena_mark(arena) };
}

void __ka_arena_exit(const struct ka_arena_scope *scope);

/**
 * ka_arena_scope() - Take a mark here, and rewind to it when the scope ends.
 * @arena: The arena.
 *
 * This is a declaration. Do not jump past it with goto.
 */
#define ka_arena_scope(arena)						\
	const struct ka_arena_scope __ka_unique(__ka_scope)		\
	__ka_cleanup(__ka_arena_exit) = __ka_arena_enter(arena)

/* A container's arena, and the serial of the newest mark when the container was created. */
struct ka_arena_owner {
	struct ka_arena *arena;
	u64 created;
};

/* For a new container, which no floor that exists already may cover. */
static inline struct ka_arena_owner ka_arena_owner(struct ka_arena *arena)
{
	const u64 after = arena->nr_floors ? arena->floors[arena->nr_floors - 1].last + 1 : 0;
	const u64 newest = arena->newest.serial;

	return (struct ka_arena_owner){ arena, newest > after ? newest : after };
}

/* For a move or a swap: make both owners, and their memory, last as long as the older one. */
void __ka_owners_join(struct ka_arena_owner *to, struct ka_arena_owner *from, bool both_ways);

/* As ka_arena_realloc(), but the block lasts until a rewind to before @owner was created. */
void *__must_check __ka_owner_realloc(const struct ka_arena_owner *owner, void *block, size_t was,
				       size_t size, size_t align, gfp_t gfp);

#endif
