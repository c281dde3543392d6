/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The untyped chunked array. Its one store is the chunk table, which points to chunks of equal
 * size. A chunk holds a power of two of elements, so an index splits into a chunk and an offset
 * by a shift and a mask. Only the table is ever reallocated, so elements never move.
 */
#ifndef _KARENA_INTERNAL_CHUNKED_H
#define _KARENA_INTERNAL_CHUNKED_H

#include <karena/internal/store.h>

#define KA_CHUNK_BYTES	4096

struct ka_chunked {
	struct ka_state state;
	struct ka_buffer chunks;
	u32 len;
	u32 reserved;	/* chunks that only a shrink or a release frees */
};

int __must_check __ka_chunked_grow(struct ka_ref ref, size_t total, gfp_t gfp);
void __ka_chunked_drop(struct ka_ref ref, size_t keep);
int __must_check __ka_chunked_extend(struct ka_ref ref, size_t len, gfp_t gfp);
void __ka_chunked_poison(struct ka_ref ref, size_t was, size_t now);
int __must_check __ka_chunked_reserve(struct ka_ref ref, size_t total, gfp_t gfp);
int __must_check __ka_chunked_shrink(struct ka_ref ref, gfp_t gfp);
int __must_check __ka_chunked_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp);

static __always_inline struct ka_chunked *ka_chunked(struct ka_ref ref)
{
	return ref.c;
}

static __always_inline struct ka_store ka_chunk_table(struct ka_ref ref)
{
	return ka_store(ref, &ka_chunked(ref)->chunks, &ref.type->extra);
}

/*
 * Slow paths get a copy of the container, so that the original's address does not escape and it
 * can stay in registers. The caller copies @raw.chunks back.
 */
struct ka_chunked_copy {
	struct ka_chunked raw;
	struct ka_arena_owner allocator;	/* or a heap pointer, which is smaller */
};

static __always_inline struct ka_ref ka_chunked_copy(struct ka_ref ref,
						     struct ka_chunked_copy *copy)
{
	if (ref.type->size == sizeof(copy->raw))
		copy->raw = *ka_chunked(ref);
	else
		__builtin_memcpy(copy, ref.c, ref.type->size);
	return (struct ka_ref){ copy, ref.type };
}

/* Log2 of the elements in a chunk: as many as fit in KA_CHUNK_BYTES, and at least one. */
static __always_inline unsigned int ka_chunk_shift(struct ka_ref ref)
{
	return 31 - __builtin_clz(KA_CHUNK_BYTES / ref.type->elem_size | 1);
}

static __always_inline size_t ka_chunk_len(struct ka_ref ref)
{
	return (size_t)1 << ka_chunk_shift(ref);
}

static __always_inline size_t ka_chunks_for(struct ka_ref ref, size_t len)
{
	return (len + ka_chunk_len(ref) - 1) >> ka_chunk_shift(ref);
}

static __always_inline size_t ka_chunked_len(struct ka_ref ref)
{
	return ka_chunked(ref)->len;
}

static __always_inline size_t ka_chunked_capacity(struct ka_ref ref)
{
	return (size_t)ka_chunked(ref)->chunks.len << ka_chunk_shift(ref);
}

static __always_inline size_t ka_chunked_allocated(struct ka_ref ref)
{
	return ka_chunked_capacity(ref) * ref.type->elem_size +
	       ka_store_allocated(ka_chunk_table(ref));
}

static __always_inline void *ka_chunked_slot(struct ka_ref ref, size_t index)
{
	char *const *chunks = ka_chunked(ref)->chunks.data;

	return chunks[index >> ka_chunk_shift(ref)] +
	       index % ka_chunk_len(ref) * ref.type->elem_size;
}

static __always_inline void *ka_chunked_get(struct ka_ref ref, size_t index)
{
	return index < ka_chunked_len(ref) ? ka_chunked_slot(ref, index) : NULL;
}

static __always_inline void *ka_chunked_at(struct ka_ref ref, size_t index, const char *call)
{
	return ka_check_range(call, index, 1, ka_chunked_len(ref)) ? ka_chunked_slot(ref, index) :
								     NULL;
}

/* The elements from @index to the end of its chunk, or NULL past the last. */
static __always_inline void *ka_chunked_run(struct ka_ref ref, size_t index, size_t *n)
{
	const size_t in_chunk = ka_chunk_len(ref) - index % ka_chunk_len(ref);
	const size_t len = ka_chunked_len(ref);

	*n = 0;
	if (index >= len)
		return NULL;
	*n = len - index < in_chunk ? len - index : in_chunk;
	return ka_chunked_slot(ref, index);
}

/* Update a sanitizer's poison, after the length has changed from @was. */
static __always_inline void ka_chunked_poison(struct ka_ref ref, size_t was)
{
	if (ka_poisons(ref, &ref.type->elems))
		__ka_chunked_poison(ref, was, ka_chunked_len(ref));
}

static __always_inline void ka_chunked_set_len(struct ka_ref ref, size_t len)
{
	const size_t was = ka_chunked_len(ref);

	ka_chunked(ref)->len = len;
	ka_chunked_poison(ref, was);
}

/* Lengthen by one, and set *@slot to the new element, which is uninitialised. */
static __always_inline int __must_check
ka_chunked_new_slot(struct ka_ref ref, void **slot, gfp_t gfp)
{
	const u32 len = ka_chunked_len(ref);

	if (!ka_check_hooks(ref, KA_IDLE))
		return -EBUSY;
	if (ka_unlikely(len == ka_chunked_capacity(ref))) {
		struct ka_chunked_copy copy;
		const int err = __ka_chunked_grow(ka_chunked_copy(ref, &copy), len + 1, gfp);

		ka_chunked(ref)->chunks = copy.raw.chunks;
		if (err)
			return err;
	}
	*slot = ka_chunked_slot(ref, len);
	ka_chunked_set_len(ref, len + 1);
	return 0;
}

static __always_inline int __must_check ka_chunked_push(struct ka_ref ref, const void *elem,
							gfp_t gfp)
{
	void *slot;
	const int err = ka_chunked_new_slot(ref, &slot, gfp);

	if (!err)
		ref.type->key.assign(slot, elem);
	return err;
}

static __always_inline void *__must_check ka_chunked_emplace(struct ka_ref ref, gfp_t gfp)
{
	void *slot;

	if (ka_chunked_new_slot(ref, &slot, gfp))
		return NULL;
	return __builtin_memset(slot, 0, ref.type->elem_size);
}

/*
 * Free the unused chunks, apart from @extra of them and any that are reserved. Not while the
 * array is busy, since they may hold elements that are still to be destroyed.
 */
static __always_inline void ka_chunked_trim(struct ka_ref ref, size_t extra)
{
	struct ka_chunked *raw = ka_chunked(ref);
	size_t keep = ka_chunks_for(ref, raw->len) + extra;
	struct ka_chunked_copy copy;

	keep = keep > raw->reserved ? keep : raw->reserved;
	if (ka_likely(raw->chunks.len <= keep) || ka_busy(ref))
		return;
	__ka_chunked_drop(ka_chunked_copy(ref, &copy), keep);
	raw->chunks = copy.raw.chunks;
}

/* One empty chunk is kept, so that pushing and popping at a boundary does not allocate. */
static __always_inline bool ka_chunked_pop(struct ka_ref ref, void *out)
{
	const u32 len = ka_chunked_len(ref);

	if (!len || !ka_check_hooks(ref, KA_DESTROYING))
		return false;
	__builtin_memcpy(out, ka_chunked_slot(ref, len - 1), ref.type->elem_size);
	ka_chunked_set_len(ref, len - 1);
	ka_state(ref)->changes += KA_ONE_CHANGE;
	if ((len - 1) % ka_chunk_len(ref) == 0)
		ka_chunked_trim(ref, 1);
	return true;
}

/* Shorten to @len, and then destroy the elements that were past that. No chunk is freed. */
static __always_inline void ka_chunked_destroy_tail(struct ka_ref ref, size_t len)
{
	const size_t was = ka_chunked_len(ref);

	ka_chunked(ref)->len = len;
	ka_note_change(ref);
	if (ka_destroys(ref.type)) {
		const enum ka_busy outer = ka_enter(ref, KA_DESTROYING);

		for (size_t i = len; i < was; i++)
			ka_destroy(ref.type, ka_chunked_slot(ref, i));
		ka_leave(ref, outer);
	}
	ka_chunked_poison(ref, was);
}

static __always_inline int __must_check ka_chunked_resize(struct ka_ref ref, size_t len, gfp_t gfp)
{
	if (len == ka_chunked_len(ref))
		return 0;
	if (len > ka_chunked_len(ref))
		return __ka_chunked_extend(ref, len, gfp);
	if (!ka_check_hooks(ref, KA_DESTROYING))
		return -EBUSY;
	ka_chunked_destroy_tail(ref, len);
	ka_chunked_trim(ref, 0);
	return 0;
}

static __always_inline void ka_chunked_forget(struct ka_ref ref)
{
	if (!ka_check_hooks(ref, KA_DESTROYING))
		return;
	ka_note_change(ref);
	ka_chunked_set_len(ref, 0);
}

static __always_inline void ka_chunked_clear(struct ka_ref ref)
{
	if (ka_check_hooks(ref, KA_DESTROYING))
		ka_chunked_destroy_tail(ref, 0);
}

static __always_inline void ka_chunked_release(struct ka_ref ref)
{
	if (!ka_check_hooks(ref, KA_IDLE))
		return;
	ka_chunked_destroy_tail(ref, 0);
	ka_chunked(ref)->reserved = 0;
	ka_chunked_trim(ref, 0);
	ka_store_free(ka_chunk_table(ref));
}

/* Step to the next run of elements. at->len is its length, and at->index is where it ends. */
static __always_inline bool ka_chunked_step_run(struct ka_ref ref, struct ka_cursor *at)
{
	size_t n;

	if (!ka_loop_check(ref, ka_is_unchanged(ref, at)))
		return false;
	at->elem = ka_chunked_run(ref, at->index, &n);
	at->len = n;
	at->index += n;
	return n;
}

/* Step to the next element. at->last is the last one of the current run. */
static __always_inline bool ka_chunked_step(struct ka_ref ref, struct ka_cursor *at)
{
	if (ka_likely(at->elem != at->last && ka_is_unchanged(ref, at))) {
		at->elem += ref.type->elem_size;
		return true;
	}
	if (!ka_chunked_step_run(ref, at))
		return false;
	at->last = at->elem + (size_t)(at->len - 1) * ref.type->elem_size;
	return true;
}

#endif
