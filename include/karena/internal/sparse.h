/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The untyped sparse array: an array of slots, and a bit for each that holds an
 * element. The others are holes, linked through their first four bytes.
 */
#ifndef _KARENA_INTERNAL_SPARSE_H
#define _KARENA_INTERNAL_SPARSE_H

#include <karena/internal/bits.h>

struct ka_sparse {
	struct ka_array slots, live;
	u32 holes;
	u32 next_hole;	/* if there are any */
};

struct ka_sparse_ref {
	struct ka_sparse *raw;
	struct ka_ref slots, live;
};

typedef void ka_moved_fn(size_t from, size_t to, void *ctx);

void __ka_sparse_compact(struct ka_sparse_ref ref, ka_moved_fn *moved, void *ctx);
int __must_check __ka_sparse_shrink(struct ka_sparse_ref ref, gfp_t gfp);
int __must_check __ka_sparse_reserve(struct ka_sparse_ref ref, size_t total, gfp_t gfp);
int __must_check __ka_sparse_mirror(struct ka_sparse_ref to, struct ka_sparse_ref from, gfp_t gfp);

#define __KA_SLOT(name)	union __##name##_slot { name##_elem_t elem; u32 link; }

#define __KA_SPARSE_ROOMS(name, storage)						\
	__KA_ROOM(storage, unsigned long, live_room, KA_WORDS_FOR(__ka_count storage))	\
	__KA_ROOM(storage, union __##name##_slot, slot_room, __ka_count storage)

static __always_inline size_t ka_sparse_len(const struct ka_sparse *raw)
{
	return raw->slots.len - raw->holes;
}

static __always_inline size_t ka_sparse_capacity(struct ka_sparse_ref ref)
{
	const size_t slots = ka_array_capacity(ref.slots);
	const size_t words = ka_array_capacity(ref.live);

	return KA_WORDS_FOR(slots) <= words ? slots : words * KA_WORD_BITS;
}

static __always_inline size_t ka_sparse_allocated(struct ka_sparse_ref ref)
{
	return ka_array_allocated(ref.slots) + ka_array_allocated(ref.live);
}

static __always_inline bool ka_sparse_is_valid(struct ka_sparse_ref ref, size_t index)
{
	return index < ref.raw->slots.len && ka_bit_test(ref.live, index);
}

static __always_inline void *ka_sparse_get(struct ka_sparse_ref ref, size_t index)
{
	return ka_sparse_is_valid(ref, index) ? ka_array_slot(ref.slots, index) : NULL;
}

static __always_inline void *ka_sparse_at(struct ka_sparse_ref ref, size_t index, const char *call)
{
	if (ka_likely(ka_sparse_is_valid(ref, index)))
		return ka_array_slot(ref.slots, index);
	__ka_report(KA_MISUSE_RANGE, "%s: index %zd holds no element", call, index);
	return NULL;
}

static __always_inline size_t ka_sparse_index_of(struct ka_sparse_ref ref, const void *elem)
{
	return (size_t)((char *)elem - (char *)ka_array_data(ref.slots)) / ref.slots.layout->size;
}

/* Take a slot, unwritten. The slots grow last, so that a failure moves no element. */
static __always_inline int __must_check ka_sparse_claim(struct ka_sparse_ref ref, gfp_t gfp)
{
	struct ka_sparse *raw = ref.raw;
	u32 index;
	int err;

	if (raw->holes) {
		index = raw->next_hole;
		raw->holes--;
		__builtin_memcpy(&raw->next_hole, ka_array_slot(ref.slots, index), sizeof(u32));
	} else {
		index = raw->slots.len;
		err = ka_bit_extend(ref.live, index, gfp) ?: ka_array_expand(ref.slots, 1, gfp);
		if (ka_unlikely(err))
			return err;
		ka_array_claim(ref.slots, 1);
	}
	ka_bit_assign(ref.live, index, true);
	return index & KA_MAX_LEN;	/* which tells the compiler that it is no errno */
}

static __always_inline void ka_sparse_link_hole(struct ka_sparse_ref ref, size_t index)
{
	__builtin_memcpy(ka_array_slot(ref.slots, index), &ref.raw->next_hole, sizeof(u32));
	ref.raw->next_hole = index;
	ref.raw->holes++;
}

/* Make a hole of a slot whose element has been destroyed or taken. */
static __always_inline void ka_sparse_vacate(struct ka_sparse_ref ref, size_t index)
{
	ka_bit_assign(ref.live, index, false);
	ka_sparse_link_hole(ref, index);
}

/* The elements before index @end. */
static __always_inline void ka_sparse_destroy(struct ka_sparse_ref ref, struct ka_hooks hooks,
					      size_t end)
{
	struct ka_bit_cursor at = {};

	for (size_t index; hooks.destroy && ka_bit_step(ref.live, &at, &index) && index < end;)
		hooks.destroy(ka_array_slot(ref.slots, index));
}

/* Keep only the first @slots, and forget which of those are holes. */
static __always_inline void ka_sparse_cut(struct ka_sparse_ref ref, size_t slots)
{
	ka_array_set_len(ref.slots, slots);
	ka_array_set_len(ref.live, KA_WORDS_FOR(slots));
	ref.raw->holes = 0;
}

static __always_inline void ka_sparse_forget(struct ka_sparse_ref ref)
{
	ka_sparse_cut(ref, 0);
}

static __always_inline void ka_sparse_free(struct ka_sparse_ref ref)
{
	ka_array_free(ref.slots);
	ka_array_free(ref.live);
	ref.raw->holes = 0;
}

/* The copy has the same indices, and the same holes. */
static __always_inline int __must_check
ka_sparse_clone(struct ka_sparse_ref to, struct ka_sparse_ref from, struct ka_hooks hooks,
		gfp_t gfp)
{
	struct ka_bit_cursor at = {};
	int err = __ka_sparse_mirror(to, from, gfp);

	for (size_t index; !err && hooks.copy && ka_bit_step(from.live, &at, &index);) {
		err = ka_copy(hooks, ka_array_slot(to.slots, index),
			      ka_array_slot(from.slots, index), gfp);
		if (err) {
			ka_sparse_destroy(to, hooks, index);
			ka_sparse_forget(to);
		}
	}
	return err;
}

/* name_sparse(), and what else the set and the map share, for a ka_sparse at @member. */
#define __KA_SPARSE_BASICS(name, storage, member)						\
__KA_LAYOUT(__##name##_slot_layout, storage, union __##name##_slot, __ka_count storage);	\
__KA_LAYOUT(__##name##_live_layout, storage, unsigned long, KA_WORDS_FOR(__ka_count storage));	\
												\
static __ka_hot struct ka_sparse_ref __##name##_sparse(const struct name *s)			\
{												\
	return (struct ka_sparse_ref){								\
		(struct ka_sparse *)&s->member,							\
		__KA_REF(storage, s, member.slots, __##name##_slot_layout, slot_room),		\
		__KA_REF(storage, s, member.live, __##name##_live_layout, live_room),		\
	};											\
}												\
												\
static __ka_hot size_t name##_len(const struct name *s)						\
{												\
	return ka_sparse_len(&s->member);							\
}												\
												\
static __ka_hot bool name##_is_valid(const struct name *s, size_t index)			\
{												\
	return ka_sparse_is_valid(__##name##_sparse(s), index);					\
}												\
												\
static __ka_hot name##_elem_t *name##_at(const struct name *s, size_t index)			\
{												\
	return ka_sparse_at(__##name##_sparse(s), index, __func__);				\
}												\
												\
static __ka_hot size_t name##_index_of(const struct name *s, const name##_elem_t *elem)		\
{												\
	return ka_sparse_index_of(__##name##_sparse(s), elem);					\
}												\
												\
static __ka_hot bool										\
__##name##_step(const struct name *s, struct ka_bit_cursor *at, name##_elem_t **elem)		\
{												\
	size_t index;										\
												\
	if (!ka_bit_step(__##name##_sparse(s).live, at, &index))				\
		return false;									\
	*elem = ka_array_slot(__##name##_sparse(s).slots, index);				\
	return true;										\
}

/* name_remove_if(), by way of the function that removes at an index. */
#define __KA_SPARSE_REMOVE_IF(name, remove_at)							\
static __ka_inline size_t name##_remove_if(struct name *s, name##_test_fn *test, void *ctx)	\
{												\
	const size_t before = name##_len(s);							\
	struct ka_bit_cursor at = {};								\
												\
	for (name##_elem_t *elem; __##name##_step(s, &at, &elem);)				\
		if (test(elem, ctx))								\
			remove_at(s, name##_index_of(s, elem));					\
	return before - name##_len(s);								\
}

#endif
