/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What all containers have in common, and how the parts fit together.
 *
 * KA_DEFINE_ARRAY(ints, int), like every KA_DEFINE_*() of a container, emits three things:
 *
 *	struct ints	an untyped struct, here struct ka_array, as its member @raw;
 *			then its own heap or its arena, and its inline storage, if any
 *	__ints_type	a constant struct ka_type, with its sizes, offsets and hooks
 *	ints_push()	and the other typed functions
 *
 * A typed function has no logic. It pairs the container with its type in a struct ka_ref, and
 * calls an untyped function, such as ka_array_push(). That is inlined, so the type's sizes and
 * hooks fold to constants. Slow paths are in lib/, where one copy serves all types by reading
 * the same struct ka_type at run time. define.h has the macros, and lib/internal.h lists the
 * files.
 *
 * Glossary:
 *
 *	element		what a container holds
 *	entry		an element of a set or a map: a key, and in a map a value
 *	part		an entry's key or value; any other element is one part, the key
 *	hook		a function in a definition's options, such as .destroy
 *	callback	a hook, or a function that is passed to one call
 *	storage		the argument of a definition that says where elements go
 *	inline storage	space for elements inside the container's own struct
 *	backing		where other memory comes from: a heap, an arena or nowhere
 *	allocator	the struct ka_heap, or the struct ka_arena_owner, that provides it
 *	owner		a container that holds arena memory
 *	store		one growable array in a container; buffer, its allocated memory
 *	slot		the place for one element in a store, or for one entry in a group
 *	hole		a slot of a sparse array that holds no element
 *	index		an element's position; "the index" of a table is its hash index
 *	group, tag	see index.h
 *	busy		in a call that runs callbacks: see enum ka_busy
 */
#ifndef _KARENA_INTERNAL_CONTAINER_H
#define _KARENA_INTERNAL_CONTAINER_H

#include <karena/misuse.h>
#include <karena/storage.h>

struct ka_hasher;

/* Where memory comes from, once any inline storage is full. */
enum ka_backed_by { KA_BACKING_HEAP, KA_BACKING_ARENA, KA_BACKING_NONE };

/* The constants of one store: what it holds, and where its memory comes from. */
struct ka_layout {
	u32 size, align;
	u32 nr_inline, inline_at;	/* the inline storage: its capacity, and its offset */
	enum ka_backed_by backing;
	bool sanitized;		/* the definition was compiled with a sanitizer */
};

/* A key or a value in an entry. A hook that the definition lacks is NULL. */
struct ka_part {
	u32 at, size;
	void (*assign)(void *to, const void *from);
	void (*destroy)(void *part);
	int (*copy)(void *to, const void *from, gfp_t gfp);
	void (*clear_padding)(void *part);
	const bool *counted;	/* two with the same bytes are each destroyed */
};

enum ka_kind { KA_ARRAY, KA_SORTED, KA_BITS, KA_CHUNKED, KA_SPARSE, KA_TABLE };

#define KA_ARRAYS	(1 << KA_ARRAY | 1 << KA_SORTED)

/* All that untyped code knows of a definition. Members that a kind does not use are 0. */
struct ka_type {
	const char *name;
	enum ka_kind kind;
	u32 size, raw_size;	/* of the container, and of its first member */
	u32 nr_inline;		/* as given to KA_INLINE() or KA_FIXED() */
	bool own_heap;		/* KA_OWN_HEAP: a pointer to the heap follows the first member */
	void *(*allocator)(const void *c);	/* its heap, or its struct ka_arena_owner */
	u32 elem_size;
	struct ka_part key, value;
	struct ka_layout elems;
	struct ka_layout extra;		/* a sparse array's bitmap, or the table of chunks */
	struct ka_layout groups;	/* a hash index */

	bool (*equal)(const void *a, const void *b);
	bool (*less)(const void *a, const void *b, void *unused);
	void (*hash)(struct ka_hasher *h, const void *key);
	void (*index_all)(void *table);	/* ka_table_index_all(), with the hash inlined */
	const bool *siphash;
};

/* A container and its type. It is passed by value. */
struct ka_ref {
	void *c;
	const struct ka_type *type;
};

/* What a callback may do to its own container. Each state allows less than the one before. */
enum ka_busy {
	KA_IDLE,
	KA_DESTROYING,	/* look-ups and removals are allowed */
	KA_FROZEN,	/* look-ups are allowed */
	KA_REORDERING,	/* the elements are not where a look-up by key expects them */
};

#define KA_BUSY_MASK	3U
#define KA_ONE_CHANGE	4U

/*
 * The start of every container. The low bits of @changes are an enum ka_busy. The rest count
 * the changes that would invalidate a loop, which compares them at each step.
 */
struct ka_state {
	u32 changes;
	union {
		u32 removed_at;	/* array: where the last change removed, or -1 */
		u32 kept;	/* sorted map, KA_REORDERING: by _remove_if so far, or -1 */
		u32 reuses;	/* sparse array: how often a slot was reused */
	};
};

__attribute__((__cold__)) void __ka_warn_busy(const char *name, enum ka_busy busy);
__attribute__((__cold__, __pure__)) int __ka_warn_lookup(const char *name);
__attribute__((__cold__)) void __ka_warn_loop(const char *name);

static __always_inline struct ka_state *ka_state(struct ka_ref ref)
{
	return ref.c;
}

static __always_inline void *ka_allocator(struct ka_ref ref)
{
	return ref.type->allocator(ref.c);
}

static __always_inline enum ka_busy ka_busy(struct ka_ref ref)
{
	return ka_state(ref)->changes & KA_BUSY_MASK;
}

/* Raise the busy state to at least @busy. Returns the previous state, for ka_leave(). */
static __always_inline enum ka_busy ka_enter(struct ka_ref ref, enum ka_busy busy)
{
	const enum ka_busy outer = ka_busy(ref);

	ka_state(ref)->changes += busy > outer ? busy - outer : 0;
	return outer;
}

static __always_inline void ka_leave(struct ka_ref ref, enum ka_busy outer)
{
	ka_state(ref)->changes = (ka_state(ref)->changes & ~KA_BUSY_MASK) | outer;
}

/* Count a removal at index @at. A _safe or _reverse loop that is there can continue. */
static __always_inline void ka_note_removal(struct ka_ref ref, size_t at)
{
	ka_state(ref)->changes += KA_ONE_CHANGE;
	ka_state(ref)->removed_at = at;
}

/* Count a change that ends any loop. */
static __always_inline void ka_note_change(struct ka_ref ref)
{
	ka_note_removal(ref, -1U);
}

static __always_inline size_t ka_used_size(const struct ka_type *type, size_t len)
{
	return type->kind == KA_BITS ? (len + 7) / 8 : len * type->elem_size;
}

static __always_inline bool ka_destroys(const struct ka_type *type)
{
	return type->key.destroy || type->value.destroy;
}

static __always_inline bool ka_copies(const struct ka_type *type)
{
	return type->key.copy || type->value.copy;
}

/* Is the container no busier than @most? If not, report it. */
static __always_inline bool ka_check_busy(struct ka_ref ref, enum ka_busy most)
{
	if (ka_likely(ka_busy(ref) <= most))
		return true;
	__ka_warn_busy(ref.type->name, ka_busy(ref));
	return false;
}

/*
 * Report a look-up by key during a reordering. Callers check only when they find nothing to
 * search. The report is declared pure, so that a loop of look-ups can keep the container in
 * registers. The asm keeps the call from being dropped.
 */
static __always_inline void ka_check_lookup(struct ka_ref ref)
{
	if (ka_unlikely(ka_busy(ref) == KA_REORDERING))
		__asm__ __volatile__("" : : "r"(__ka_warn_lookup(ref.type->name)));
}

/*
 * ka_check_busy() for a fast path. It compiles to nothing for a type with no destroy or copy
 * hook. Such a type is busy only in a call that detects changes itself, or that disables the
 * fast path.
 */
static __always_inline bool ka_check_hooks(struct ka_ref ref, enum ka_busy most)
{
	return !(ka_destroys(ref.type) || ka_copies(ref.type)) || ka_check_busy(ref, most);
}

static __always_inline void ka_destroy(const struct ka_type *type, void *elem)
{
	if (type->value.destroy)
		type->value.destroy((char *)elem + type->value.at);
	if (type->key.destroy)
		type->key.destroy(elem);
}

/* The position of a loop. Each kind of container uses only some of the members. */
struct ka_cursor {
	char *elem, *last;
	size_t index;
	unsigned long bits;
	u32 changes, len;	/* as the loop expects them */
};

static __always_inline struct ka_cursor ka_loop_start(struct ka_ref ref)
{
	return (struct ka_cursor){ .changes = ka_state(ref)->changes };
}

/* Returns @allowed. If it is false, reports a change that a loop does not allow. */
static __always_inline bool ka_loop_check(struct ka_ref ref, bool allowed)
{
	if (ka_unlikely(!allowed))
		__ka_warn_loop(ref.type->name);
	return allowed;
}

static __always_inline bool ka_is_unchanged(struct ka_ref ref, const struct ka_cursor *at)
{
	return ka_state(ref)->changes == at->changes;
}

/* Let the compiler drop a later NULL check, despite -fno-delete-null-pointer-checks. */
static __always_inline void *ka_not_null(const void *ptr)
{
	if (!ptr)
		__builtin_unreachable();
	return (void *)ptr;
}

typedef bool ka_test_fn(const void *elem, void *ctx);

static __always_inline void ka_swap_piece(char *a, char *b, size_t size)
{
	unsigned long x[2], y[2];

	__builtin_memcpy(x, a, size);
	__builtin_memcpy(y, b, size);
	__builtin_memcpy(a, y, size);
	__builtin_memcpy(b, x, size);
}

/* Swap in pieces of constant size, which go through registers. */
static __always_inline void ka_swap_pieces(void *a, void *b, size_t size)
{
	const size_t piece = 2 * sizeof(long);
	size_t done = 0;

	for (; size - done >= piece; done += piece)
		ka_swap_piece((char *)a + done, (char *)b + done, piece);
	for (; size - done >= 4; done += 4)
		ka_swap_piece((char *)a + done, (char *)b + done, 4);
	for (; done < size; done++)
		ka_swap_piece((char *)a + done, (char *)b + done, 1);
}

/**
 * ka_swap_bytes() - Exchange two blocks of memory.
 * @a: One block.
 * @b: The other: the same one, or one that does not overlap it.
 * @size: Bytes in each.
 *
 * Context: Any.
 */
void ka_swap_bytes(void *a, void *b, size_t size);

/* The same, inlined if it is short. */
static __always_inline void ka_swap(void *a, void *b, size_t size)
{
	if (__builtin_constant_p(size) && size <= 64)
		ka_swap_pieces(a, b, size);
	else
		ka_swap_bytes(a, b, size);
}

/* Rotate [@start, @end) so that the byte at @middle comes first. */
void __ka_rotate(void *start, void *middle, void *end);

bool __must_check __ka_share_arena(struct ka_ref to, struct ka_ref from, bool both_ways);
void __ka_swap(struct ka_ref a, struct ka_ref b);

/*
 * Have @fill copy @from into @to, which has @len elements. A failure calls @release if that
 * is given, since a clone that is a copy hook must leave nothing behind.
 */
int __must_check __ka_clone(struct ka_ref to, struct ka_ref from, size_t len,
			    void (*release)(void *c),
			    int (*fill)(struct ka_ref to, struct ka_ref from, gfp_t gfp),
			    gfp_t gfp);

/* The largest container that a move copies to the stack. */
#define KA_MOVE_MAX	640

/* Can the contents of @from move to @to, and with @both_ways those of @to to @from? */
static __always_inline bool ka_may_move(struct ka_ref to, struct ka_ref from, bool both_ways)
{
	if (to.c == from.c || !ka_check_busy(to, KA_IDLE) || !ka_check_busy(from, KA_IDLE))
		return false;
	return to.type->elems.backing != KA_BACKING_ARENA || __ka_share_arena(to, from, both_ways);
}

/* All that moves with the elements: everything but the state. */
static __always_inline void *ka_contents(void *c)
{
	return (struct ka_state *)c + 1;
}

/* Copy @from's contents to @to, and leave it empty. */
static __always_inline void ka_take_contents(void *to, struct ka_ref from)
{
	__builtin_memcpy(to, ka_contents(from.c), from.type->size - sizeof(struct ka_state));
	__builtin_memset(ka_contents(from.c), 0, from.type->raw_size - sizeof(struct ka_state));
	ka_note_change(from);
}

/*
 * An element of @to may contain @from, so the contents are saved in @tmp while @to is released.
 * If they do not fit there, @from is frozen instead, so that an attempt to release it is
 * reported.
 */
static __always_inline void ka_move(struct ka_ref to, struct ka_ref from, void (*release)(void *c),
				    void *tmp, size_t tmp_size)
{
	if (!ka_may_move(to, from, false))
		return;
	if (tmp_size == from.type->size) {
		ka_take_contents(tmp, from);
		release(to.c);
		__builtin_memcpy(ka_contents(to.c), tmp,
				 from.type->size - sizeof(struct ka_state));
	} else {
		ka_enter(from, KA_FROZEN);
		release(to.c);
		ka_leave(from, KA_IDLE);
		ka_take_contents(ka_contents(to.c), from);
	}
	ka_note_change(to);
}

#endif
