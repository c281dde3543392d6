/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The untyped chunked array: an array of pointers to chunks of 2^shift elements. */
#ifndef _KARENA_INTERNAL_CHUNKED_H
#define _KARENA_INTERNAL_CHUNKED_H

#include <karena/internal/array.h>

#define KA_CHUNK_BYTES	4096

struct ka_chunked {
	struct ka_array chunks;
	u32 len;
	u32 reserved;	/* chunks that only a shrink or a release frees */
};

struct ka_chunked_ref {
	struct ka_chunked *raw;
	struct ka_ref chunks;
	const struct ka_layout *layout;	/* of the elements */
};

int __must_check __ka_chunked_grow(struct ka_chunked_ref ref, size_t total, gfp_t gfp);
void __ka_chunked_drop(struct ka_chunked_ref ref, size_t keep);
int __must_check __ka_chunked_extend(struct ka_chunked_ref ref, size_t len, gfp_t gfp);
void __ka_chunked_show(struct ka_chunked_ref ref, size_t was, size_t now);

/* A stand-in for an out-of-line call to change, so that the original can stay in registers. */
static __always_inline struct ka_chunked_ref ka_chunked_copy(struct ka_chunked_ref ref,
							     struct ka_chunked *copy)
{
	*copy = *ref.raw;
	ref.raw = copy;
	ref.chunks.raw = &copy->chunks;
	return ref;
}

static __always_inline unsigned int ka_chunk_shift(struct ka_chunked_ref ref)
{
	return 31 - __builtin_clz(KA_CHUNK_BYTES / ref.layout->size | 1);
}

static __always_inline size_t ka_chunk_len(struct ka_chunked_ref ref)
{
	return (size_t)1 << ka_chunk_shift(ref);
}

static __always_inline size_t ka_chunks_for(struct ka_chunked_ref ref, size_t len)
{
	return (len + ka_chunk_len(ref) - 1) >> ka_chunk_shift(ref);
}

static __always_inline size_t ka_chunked_capacity(struct ka_chunked_ref ref)
{
	return (size_t)ref.raw->chunks.len << ka_chunk_shift(ref);
}

static __always_inline size_t ka_chunked_allocated(struct ka_chunked_ref ref)
{
	return ka_chunked_capacity(ref) * ref.layout->size + ka_array_allocated(ref.chunks);
}

static __always_inline void *ka_chunked_slot(struct ka_chunked_ref ref, size_t index)
{
	char *const *chunks = ref.raw->chunks.data;

	return chunks[index >> ka_chunk_shift(ref)] + index % ka_chunk_len(ref) * ref.layout->size;
}

/* The elements from @index to the end of its chunk, or NULL past the last. */
static __always_inline void *ka_chunked_run(struct ka_chunked_ref ref, size_t index, size_t *n)
{
	const size_t in_chunk = ka_chunk_len(ref) - index % ka_chunk_len(ref);

	*n = 0;
	if (index >= ref.raw->len)
		return NULL;
	*n = ref.raw->len - index < in_chunk ? ref.raw->len - index : in_chunk;
	return ka_chunked_slot(ref, index);
}

/* The one door for the length, so that a sanitizer sees a read past it. */
static __always_inline void ka_chunked_set_len(struct ka_chunked_ref ref, size_t len)
{
	if (ka_is_sanitized(ref.layout))
		__ka_chunked_show(ref, ref.raw->len, len);
	ref.raw->len = len;
}

/* Lengthen by one, unwritten. */
static __always_inline int __must_check ka_chunked_claim(struct ka_chunked_ref ref, void **slot,
							 gfp_t gfp)
{
	const u32 len = ref.raw->len;

	if (ka_unlikely(len == ka_chunked_capacity(ref))) {
		struct ka_chunked copy;
		const int err = __ka_chunked_grow(ka_chunked_copy(ref, &copy), len + 1, gfp);

		ref.raw->chunks = copy.chunks;
		if (err)
			return err;
	}
	*slot = ka_chunked_slot(ref, len);
	ka_chunked_set_len(ref, len + 1);
	return 0;
}

/* Free the chunks past the elements, apart from @spare of them and any that are reserved. */
static __always_inline void ka_chunked_trim(struct ka_chunked_ref ref, size_t spare)
{
	const size_t keep = ka_chunks_for(ref, ref.raw->len) + spare;

	if (ka_unlikely(ref.raw->chunks.len > keep && ref.raw->chunks.len > ref.raw->reserved)) {
		struct ka_chunked copy;

		__ka_chunked_drop(ka_chunked_copy(ref, &copy),
				  keep > ref.raw->reserved ? keep : ref.raw->reserved);
		ref.raw->chunks = copy.chunks;
	}
}

/* One chunk stays spare, so that pushing and popping at an edge does not allocate each time. */
static __always_inline bool ka_chunked_pop(struct ka_chunked_ref ref, void *out)
{
	const u32 len = ref.raw->len;

	if (!len)
		return false;
	__builtin_memcpy(out, ka_chunked_slot(ref, len - 1), ref.layout->size);
	ka_chunked_set_len(ref, len - 1);
	if (ref.raw->len % ka_chunk_len(ref) == 0)
		ka_chunked_trim(ref, 1);
	return true;
}

/* Shorten, freeing nothing. */
static __always_inline void ka_chunked_cut(struct ka_chunked_ref ref, struct ka_hooks hooks,
					   size_t len)
{
	for (size_t i = len; hooks.destroy && i < ref.raw->len; i++)
		hooks.destroy(ka_chunked_slot(ref, i));
	ka_chunked_set_len(ref, len);
}

static __always_inline int __must_check
ka_chunked_resize(struct ka_chunked_ref ref, struct ka_hooks hooks, size_t len, gfp_t gfp)
{
	if (len >= ref.raw->len)
		return __ka_chunked_extend(ref, len, gfp);
	ka_chunked_cut(ref, hooks, len);
	ka_chunked_trim(ref, 0);
	return 0;
}

static __always_inline int __must_check
ka_chunked_reserve(struct ka_chunked_ref ref, size_t total, gfp_t gfp)
{
	const int err = __ka_chunked_grow(ref, total, gfp);

	if (!err && ka_chunks_for(ref, total) > ref.raw->reserved)
		ref.raw->reserved = ka_chunks_for(ref, total);
	return err;
}

static __always_inline int __must_check ka_chunked_shrink(struct ka_chunked_ref ref, gfp_t gfp)
{
	ref.raw->reserved = 0;
	ka_chunked_trim(ref, 0);
	return __ka_array_shrink(ref.chunks, gfp);
}

static __always_inline void ka_chunked_release(struct ka_chunked_ref ref, struct ka_hooks hooks)
{
	ka_chunked_cut(ref, hooks, 0);
	ref.raw->reserved = 0;
	ka_chunked_trim(ref, 0);
	ka_array_free(ref.chunks);
}

static __always_inline int __must_check
ka_chunked_clone(struct ka_chunked_ref to, struct ka_chunked_ref from, struct ka_hooks hooks,
		 gfp_t gfp)
{
	int err = __ka_chunked_grow(to, from.raw->len, gfp);

	for (size_t i = 0; !err && i < from.raw->len; i++) {
		ka_chunked_set_len(to, i + 1);
		err = ka_copy(hooks, ka_chunked_slot(to, i), ka_chunked_slot(from, i), gfp);
		if (err) {
			ka_chunked_set_len(to, i);
			ka_chunked_cut(to, hooks, 0);
		}
	}
	return err;
}

/* A loop's place: the run that it is in, and the index at which the next one starts. */
struct ka_run_cursor {
	char *elem, *last;
	size_t index;
};

static __always_inline bool ka_chunked_step(struct ka_chunked_ref ref, struct ka_run_cursor *at)
{
	size_t n;

	if (ka_likely(at->elem != at->last)) {
		at->elem += ref.layout->size;
		return true;
	}
	at->elem = ka_chunked_run(ref, at->index, &n);
	if (!n)
		return false;
	at->last = at->elem + (n - 1) * ref.layout->size;
	at->index += n;
	return true;
}

#endif
