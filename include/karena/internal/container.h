/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What all containers have in common.
 *
 * A definition makes a constant struct ka_type. Each typed function pairs that with
 * its container in a struct ka_ref, and passes it to an untyped function. Where that
 * is inlined, the sizes and hooks fold to constants. The rest are in lib/.
 *
 * Each container starts with a struct ka_state, by which a loop sees a change and
 * a call sees that it has come from one of the container's own callbacks.
 */
#ifndef _KARENA_INTERNAL_CONTAINER_H
#define _KARENA_INTERNAL_CONTAINER_H

#include <karena/misuse.h>
#include <karena/storage.h>

struct ka_hasher;

/* Where memory comes from, once any inline storage is full. */
enum ka_backing { KA_BACKING_HEAP, KA_BACKING_ARENA, KA_BACKING_NONE };

/* One of a container's arrays: what it holds, and where its memory comes from. */
struct ka_layout {
	u32 size, align;
	u32 nr_inline, inline_at;	/* the inline storage: its capacity, and its offset */
	enum ka_backing backing;
	bool sanitized;		/* as the type's user was compiled, whatever the library was */
};

/* A key or a value in an entry. A hook that the definition lacks is NULL. */
struct ka_part {
	u32 at, size;
	void (*assign)(void *to, const void *from);
	void (*destroy)(void *part);
	int (*copy)(void *to, const void *from, gfp_t gfp);
	void (*clear_padding)(void *part);
	const bool *counted;	/* two with the same bytes are two references, not one owner */
};

enum ka_kind { KA_ARRAY, KA_SORTED, KA_BITS, KA_CHUNKED, KA_SPARSE, KA_TABLE };

#define KA_ARRAYS	(1 << KA_ARRAY | 1 << KA_SORTED)

/* An element that is not a map's entry is all key. */
struct ka_type {
	const char *name;
	enum ka_kind kind;
	u32 size, raw_size;	/* of the container, and of its first member */
	u32 nr_inline;		/* the n of its storage */
	bool own_heap;
	void *(*allocator)(const void *c);	/* its heap, or its struct ka_arena_owner */
	u32 elem_size;
	struct ka_part key, value;
	struct ka_layout elems;
	struct ka_layout extra;		/* a sparse array's bitmap, or the table of chunks */
	struct ka_layout groups;	/* a hash index */

	bool (*equal)(const void *a, const void *b);
	bool (*less)(const void *a, const void *b, void *unused);
	void (*hash)(struct ka_hasher *h, const void *key);
	void (*index_all)(void *table);
	const bool *siphash;
};

struct ka_ref {
	void *c;
	const struct ka_type *type;
};

/* What a container is in the middle of. Each allows less than the one before. */
enum ka_busy {
	KA_IDLE,
	KA_DESTROYING,	/* look-ups and removals are allowed */
	KA_FROZEN,	/* look-ups are allowed */
	KA_REORDERING,	/* the elements are not where a look-up by key expects them */
};

#define KA_BUSY_MASK	3U
#define KA_ONE_CHANGE	4U

struct ka_state {
	u32 changes;	/* those that a loop must know of, above an enum ka_busy */
	union {
		u32 removed_at;	/* of an array, if the last of them was a removal; or -1 */
		u32 kept;	/* by a sorted map's _remove_if so far; -1 in other reordering */
		u32 reuses;	/* of a sparse array's holes */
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

/* Returns what to give ka_leave(). */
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

static __always_inline void ka_note_removal(struct ka_ref ref, size_t at)
{
	ka_state(ref)->changes += KA_ONE_CHANGE;
	ka_state(ref)->removed_at = at;
}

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
 * The same for a look-up by key that has found nothing to search. The report is declared pure,
 * since it changes no container, so that a loop of look-ups can keep one in registers.
 */
static __always_inline void ka_check_lookup(struct ka_ref ref)
{
	if (ka_unlikely(ka_busy(ref) == KA_REORDERING))
		__asm__ __volatile__("" : : "r"(__ka_warn_lookup(ref.type->name)));
}

/*
 * The same for a fast path, which a type with no hooks does not pay for. Such a type
 * is busy only in a call that then checks for changes itself, or that closes the fast path.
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

/* A loop's place. Each container's loops use what they need of it. */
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

/* A loop ends, with a report, after a change that it does not allow. */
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

/* The kernel's flags keep the compiler from working this out. */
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

/* Make the bytes from @middle come first. */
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

/* The largest container that a move sets aside on the stack. */
#define KA_MOVE_MAX	640

/* May @to take all of @from, and perhaps @from all of @to? */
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
 * An element of @to may own @from, so the contents wait in @aside while @to is released.
 * If there is no room for them there, @from is frozen meanwhile, to have its release reported.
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
