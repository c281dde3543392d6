/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Arenas: scratch memory that is allocated by advancing a pointer, and freed all at once.
 * An arena gets its memory from a heap, in chunks. It does no locking, so the usual
 * arrangement is one arena for each worker.
 *
 * Not for: freeing single allocations, DMA, or memory that must outlive the next reset.
 *
 * "Context: Any" is as for heaps.
 */
#ifndef _KARENA_ARENA_H
#define _KARENA_ARENA_H

#include <karena/heap.h>

/**
 * struct ka_arena_opts - Options for an arena. A zeroed struct selects the defaults.
 * @buffer: Memory to use before any from the heap, such as an array on the stack.
 * @buffer_size: The size of @buffer in bytes.
 * @cap: The maximum number of bytes to allocate from the heap, or 0 for no cap.
 */
struct ka_arena_opts {
	void *buffer;
	size_t buffer_size;
	size_t cap;
};

/* A mark's serial number, and the arena's position when the mark was taken. */
struct ka_level {
	u64 serial;
	size_t position;
};

/*
 * A lower bound for rewinds, set when a container is moved or swapped. A rewind to a mark whose
 * serial is above @created and at most @last stops at @position. The memory below that then lasts
 * as long as a container with this @created.
 */
struct ka_floor {
	u64 created, last;
	size_t position;
};

/* A rewind to @position, which invalidated the marks with serials above @after, up to @last. */
struct ka_rewind {
	u64 after, last;
	size_t position;
};

/* The sizes of two private arrays in struct ka_arena. */
#define KA_FLOORS	4
#define KA_REWINDS	4

/*
 * A zeroed struct is an empty arena on the default heap. The chunks in use form a stack.
 * A position is the number of bytes allocated before that point, across the whole stack.
 */
struct ka_arena {
	unsigned long top;		/* where the free part of the current chunk starts */
	unsigned long inline_end;	/* @end; or 0, to send every request to the slow path */
	unsigned long start, end;
	size_t base;			/* the position of @start */
	struct ka_chunk *chunk;		/* NULL in the caller's buffer */
	struct ka_chunk *idle;	/* emptied by a rewind, the smallest first */
	struct ka_chunk *owned;		/* each holds a container that is older than a mark */
	struct ka_heap *heap;
	struct ka_arena_opts opts;
	size_t held, in_use, stacked;	/* bytes of chunks: all, not idle, and on the stack */
	size_t most_in_use, owned_bytes, peak;
	unsigned long id;
	u64 marks;			/* the serial of the last mark taken */
	u64 reset;			/* what @marks was at the last reset */
	u64 newest_owner;		/* the highest @created among @owned */
	struct ka_level newest;		/* the newest mark that is still valid */
	struct ka_spill *spills;	/* older @rewinds, in the arena's own memory */
	unsigned int nr_rewinds, nr_floors, nr_chunks;
	struct ka_rewind rewinds[KA_REWINDS];
	struct ka_floor floors[KA_FLOORS];	/* the oldest @created first */
};

/* A position to rewind to. It is a plain value, and needs no release. */
struct ka_mark {
	unsigned long arena_id;
	struct ka_level level;
};

/**
 * ka_arena_init_with() - Initialise an arena, with options. It allocates nothing yet.
 * @arena: The arena. It must be released, even if it only ever used the caller's buffer.
 * @heap: The heap to allocate chunks from.
 * @opts: The options, which are copied.
 *
 * Context: Any.
 */
void ka_arena_init_with(struct ka_arena *arena, struct ka_heap *heap,
			const struct ka_arena_opts *opts);

/**
 * ka_arena_init() - Initialise an arena. It allocates nothing yet.
 * @arena: The arena.
 * @heap: The heap to allocate chunks from.
 *
 * Context: Any.
 */
static inline void ka_arena_init(struct ka_arena *arena, struct ka_heap *heap)
{
	memset(arena, 0, offsetof(struct ka_arena, rewinds));
	arena->heap = heap;
}

/* A chunk serves many requests, so a request cannot ask for a special kind of memory. */
#define KA_ARENA_REFUSED	(KA_GFP_UNPOOLED & ~__GFP_ACCOUNT)

void *__must_check __ka_arena_alloc(struct ka_arena *arena, size_t size, size_t align, gfp_t gfp);

/**
 * ka_arena_alloc() - Allocate memory that lasts until the arena is rewound past it.
 * @arena: The arena.
 * @size: The size in bytes.
 * @align: Any power of two.
 * @gfp: The flags for a new chunk, if one is needed. %__GFP_ZERO zeroes this allocation.
 *
 * Context: Any.
 * Return: The memory, %ZERO_SIZE_PTR for size 0, or %NULL. Always %NULL for
 * %__GFP_DMA, %__GFP_DMA32 and %__GFP_THISNODE.
 */
static __always_inline void *__must_check
ka_arena_alloc(struct ka_arena *arena, size_t size, size_t align, gfp_t gfp)
{
	/* The last page of the address space is never allocated, so small sums cannot wrap. */
	const bool simple = size - 1 < 2048 && align - 1 < 2048 && !(align & (align - 1)) &&
			    !(gfp & KA_ARENA_REFUSED);
	const unsigned long obj = (arena->top + align - 1) & -align;

	ka_might_alloc(gfp);
	if (ka_unlikely(!simple || obj + size > arena->inline_end))
		return __ka_no_tail(__ka_arena_alloc(arena, size, align, gfp));
	arena->top = obj + size;
	if (!obj)
		__builtin_unreachable();
	return ka_want_init_on_alloc(gfp) ? memset((void *)obj, 0, size) : (void *)obj;
}

/**
 * ka_arena_zalloc() - Allocate zeroed memory.
 * @arena: The arena.
 * @size: The size in bytes.
 * @align: Any power of two.
 * @gfp: The flags for a new chunk.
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
 * @n: The number of elements.
 * @gfp: The flags for a new chunk.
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
 * @gfp: The flags for a new chunk.
 *
 * Context: Any.
 * Return: A pointer to @type, or %NULL.
 */
#define ka_arena_new(arena, type, gfp)	ka_arena_new_array(arena, type, 1, gfp)

/**
 * ka_arena_realloc() - Resize an allocation, in place if it is the newest and its chunk has space.
 * @arena: The arena.
 * @obj: The allocation. It is ignored if @was is 0.
 * @was: Its current size.
 * @size: Its new size.
 * @align: The alignment that it was allocated with.
 * @gfp: The flags for a new chunk. %__GFP_ZERO zeroes the added bytes.
 *
 * Growing an allocation that is older than the newest mark makes a copy, which a rewind
 * to that mark frees. The original stays valid and unchanged.
 *
 * Context: Any.
 * Return: As ka_arena_alloc(). After %NULL, @obj is unchanged and still valid.
 */
void *__must_check ka_arena_realloc(struct ka_arena *arena, void *obj, size_t was, size_t size,
				    size_t align, gfp_t gfp);

/**
 * ka_arena_strndup() - Copy the start of a string.
 * @arena: The arena.
 * @str: The string, or %NULL.
 * @max: The maximum number of bytes to read from @str. A NUL is added.
 * @gfp: The flags for a new chunk.
 *
 * Context: Any.
 * Return: The copy; %NULL on failure or if @str is %NULL.
 */
char *__must_check ka_arena_strndup(struct ka_arena *arena, const char *str, size_t max, gfp_t gfp);

/**
 * ka_arena_strdup() - Copy a string.
 * @arena: The arena.
 * @str: The string, or %NULL.
 * @gfp: The flags for a new chunk.
 *
 * Context: Any.
 * Return: The copy; %NULL on failure or if @str is %NULL.
 */
char *__must_check ka_arena_strdup(struct ka_arena *arena, const char *str, gfp_t gfp);

/**
 * ka_arena_printf() - Format a string.
 * @arena: The arena.
 * @gfp: The flags for a new chunk.
 * @fmt: As for snprintf().
 * @...: Its arguments.
 *
 * Context: Any.
 * Return: The string, or %NULL.
 */
__printf(3, 4)
char *__must_check ka_arena_printf(struct ka_arena *arena, gfp_t gfp, const char *fmt, ...);

/**
 * ka_arena_mark() - Record an arena's current position, for a later rewind.
 * @arena: The arena.
 *
 * Context: Any.
 * Return: A mark, which is valid until a reset or a rewind to an older mark.
 */
struct ka_mark ka_arena_mark(struct ka_arena *arena);

/**
 * ka_arena_rewind() - Free everything allocated since a mark, and keep the chunks.
 * @arena: The arena.
 * @mark: A valid mark of @arena, which stays valid. Any other causes a warning, and is refused.
 *
 * Context: Any.
 */
void ka_arena_rewind(struct ka_arena *arena, struct ka_mark mark);

/**
 * ka_arena_reset() - Free all allocations, and keep the chunks for reuse.
 * @arena: The arena.
 *
 * Context: Any.
 */
void ka_arena_reset(struct ka_arena *arena);

/**
 * ka_arena_reset_keep() - Free all allocations, and keep at most @most bytes of chunks.
 * @arena: The arena.
 * @most: The maximum value of ka_arena_allocated_size() afterwards.
 *
 * Context: Any.
 */
void ka_arena_reset_keep(struct ka_arena *arena, size_t most);

/**
 * ka_arena_release() - Free all allocations, and return the chunks to the heap.
 * @arena: The arena. It stays usable, but no longer uses the caller's buffer.
 *
 * Context: Any.
 */
void ka_arena_release(struct ka_arena *arena);

/**
 * ka_arena_used() - Get the total size of an arena's current allocations.
 * @arena: The arena.
 *
 * Context: Any.
 * Return: The size in bytes, including the padding for alignment.
 */
static inline size_t ka_arena_used(const struct ka_arena *arena)
{
	return arena->base + (arena->top - arena->start) + arena->owned_bytes;
}

/**
 * ka_arena_peak() - Get the highest value of ka_arena_used() since the arena was initialised.
 * @arena: The arena.
 *
 * Context: Any.
 * Return: The size in bytes.
 */
static inline size_t ka_arena_peak(const struct ka_arena *arena)
{
	return arena->peak > ka_arena_used(arena) ? arena->peak : ka_arena_used(arena);
}

/**
 * ka_arena_allocated_size() - Get the total size of the chunks that an arena has from its heap.
 * @arena: The arena.
 *
 * Context: Any.
 * Return: The size in bytes. This is what the cap limits.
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

/* The owner for a new container. Its @created is above the range of every existing floor. */
static inline struct ka_arena_owner ka_arena_owner(struct ka_arena *arena)
{
	const u64 after = arena->nr_floors ? arena->floors[arena->nr_floors - 1].last + 1 : 0;
	const u64 newest = arena->newest.serial;

	return (struct ka_arena_owner){ arena, newest > after ? newest : after };
}

/* For a move or a swap: make both owners, and their memory, last as long as the older one. */
void __ka_owners_join(struct ka_arena_owner *to, struct ka_arena_owner *from, bool both_ways);

/* As ka_arena_realloc(), but the memory lasts until a rewind to before @owner was created. */
void *__must_check __ka_owner_realloc(const struct ka_arena_owner *owner, void *obj, size_t was,
				       size_t size, size_t align, gfp_t gfp);

#endif
