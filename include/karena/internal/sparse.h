/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The untyped sparse array: a store of slots, and a bitmap of those that hold an element. The
 * other slots are holes. They form a list, linked through their first four bytes, and an add
 * reuses the newest. A large bitmap has a summary (lib/live.c), so that a loop skips runs of
 * holes quickly.
 */
#ifndef _KARENA_INTERNAL_SPARSE_H
#define _KARENA_INTERNAL_SPARSE_H

#include <karena/internal/bits.h>

/* A bitmap of up to this many words has no summary. A longer one gets a word per this many. */
#define KA_LIVE_SCAN		16
#define KA_WITH_SUMMARY(words)	((words) + ((words) - ((words) != 0)) / KA_LIVE_SCAN)

struct ka_sparse {
	struct ka_array slots;
	struct ka_buffer live;	/* its length leaves out the summary */
	u32 holes;		/* how many, including any that are not linked yet */
	u32 next_hole;		/* the index of the first in the list plus 1, or 0 */
};

typedef void ka_moved_fn(size_t from, size_t to, void *ctx);

void __ka_live_summarise(struct ka_ref ref, size_t word);
__attribute__((__pure__)) size_t __ka_live_next_word(const unsigned long *words, size_t cap,
						     size_t len, size_t word);

int __must_check __ka_sparse_append(struct ka_ref ref, gfp_t gfp);
void __ka_sparse_destroy_all(struct ka_ref ref);
int __ka_sparse_next(struct ka_ref ref, size_t from);
void __ka_sparse_compact(struct ka_ref ref, ka_moved_fn *moved, void *ctx);
int __must_check __ka_sparse_shrink(struct ka_ref ref, gfp_t gfp);
int __must_check __ka_sparse_reserve(struct ka_ref ref, size_t total, gfp_t gfp);
int __must_check __ka_sparse_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp);

static __always_inline struct ka_sparse *ka_sparse(struct ka_ref ref)
{
	return ref.c;
}

static __always_inline struct ka_store ka_live_store(struct ka_ref ref)
{
	return ka_store(ref, &ka_sparse(ref)->live, &ref.type->extra);
}

static __always_inline unsigned long *ka_live_words(struct ka_ref ref)
{
	return ka_store_data(ka_live_store(ref));
}

/* How many words of a store of @cap are for the bitmap. The inverse of KA_WITH_SUMMARY(). */
static __always_inline size_t ka_live_capacity(size_t cap)
{
	return cap - cap / (KA_LIVE_SCAN + 1);
}

/* Set or clear a slot's bit. The summary changes only if no other bit of its word is set. */
static __always_inline void ka_live_assign(struct ka_ref ref, size_t index, bool live)
{
	unsigned long *word = &ka_live_words(ref)[index / KA_WORD_BITS];
	const unsigned long others = live ? *word : *word & ~ka_bit_mask(index);

	*word = live ? others | ka_bit_mask(index) : others;
	if (ka_unlikely(!others))
		__ka_live_summarise(ref, index / KA_WORD_BITS);
}

static __always_inline size_t ka_sparse_len(struct ka_ref ref)
{
	return ka_array_len(ref) - ka_sparse(ref)->holes;
}

/* The lesser of what the slots and the bitmap can hold. */
static __always_inline size_t ka_sparse_capacity(struct ka_ref ref)
{
	const size_t words = ka_live_capacity(ka_store_capacity(ka_live_store(ref)));
	const size_t slots = ka_array_capacity(ref);

	return KA_WORDS_FOR(slots) <= words ? slots : words * KA_WORD_BITS;
}

static __always_inline size_t ka_sparse_allocated(struct ka_ref ref)
{
	return ka_array_allocated(ref) + ka_store_allocated(ka_live_store(ref));
}

static __always_inline bool ka_sparse_is_valid(struct ka_ref ref, size_t index)
{
	return index < ka_array_len(ref) && ka_bit_test(ka_live_words(ref), index);
}

static __always_inline void *ka_sparse_get(struct ka_ref ref, size_t index)
{
	return ka_sparse_is_valid(ref, index) ? ka_array_slot(ref, index) : NULL;
}

static __always_inline bool ka_sparse_check(struct ka_ref ref, size_t index, const char *call)
{
	if (ka_likely(ka_sparse_is_valid(ref, index)))
		return true;
	ka_warn_misuse(KA_MISUSE_RANGE, "%s: index %zd holds no element", call, index);
	return false;
}

static __always_inline void *ka_sparse_at(struct ka_ref ref, size_t index, const char *call)
{
	return ka_sparse_check(ref, index, call) ? ka_array_slot(ref, index) : NULL;
}

/* The index of the slot that @elem points to. This serves the sorted map too. */
static __always_inline size_t ka_index_of(struct ka_ref ref, const void *elem)
{
	return (size_t)((const char *)elem - (char *)ka_array_data(ref)) / ref.type->elems.size;
}

/*
 * Step to the next element, with no check for changes. at->index counts the bitmap's words that
 * the loop has entered, and at->bits has the bits still to visit in the last. That word is read
 * again at each step, so that an element removed meanwhile is skipped.
 */
static __always_inline bool ka_sparse_advance(struct ka_ref ref, struct ka_cursor *at,
					      size_t *index)
{
	const unsigned long *words = ka_live_words(ref);
	const size_t len = ka_sparse(ref)->live.len, cap = ka_store_capacity(ka_live_store(ref));
	unsigned long left = 0;

	if (ka_likely(at->index - 1 < len))
		left = at->bits & words[at->index - 1];
	while (ka_unlikely(!left)) {
		if (at->index >= len)
			return false;
		left = words[at->index++];
		if (ka_unlikely(!left))
			at->index = __ka_live_next_word(words, cap, len, at->index);
	}
	*index = (at->index - 1) * KA_WORD_BITS + ka_lowest_bit(left);
	at->bits = left & (left - 1);
	at->elem = ka_array_slot(ref, *index);
	return true;
}

static __always_inline bool ka_sparse_step(struct ka_ref ref, struct ka_cursor *at)
{
	size_t index;

	return ka_loop_check(ref, ka_is_unchanged(ref, at)) && ka_sparse_advance(ref, at, &index);
}

/*
 * Take a hole, or the slot after the last, and return its index. It is uninitialised. Returns
 * -EAGAIN if the slots must grow, or the bitmap may need another word.
 */
static __always_inline int __must_check ka_sparse_new_slot_fast(struct ka_ref ref)
{
	const struct ka_store slots = ka_array_store(ref);
	struct ka_sparse *raw = ka_sparse(ref);
	size_t index = raw->next_hole;

	if (index--) {
		raw->holes--;
		ka_state(ref)->reuses++;
		__builtin_memcpy(&raw->next_hole, ka_store_slot(slots, index), sizeof(u32));
		ka_live_assign(ref, index, true);
	} else {
		index = slots.raw->len;
		if (ka_unlikely(index % KA_WORD_BITS == 0 || index == ka_store_capacity(slots)))
			return -EAGAIN;
		/* There are no holes, so the summary has this word already. */
		ka_store_push(slots, 1);
		ka_bit_assign(ka_live_words(ref), index, true);
	}
	if (index > KA_MAX_LEN)
		__builtin_unreachable();
	return index;
}

/* The same with the slow path. Returns the index or an errno. */
static __always_inline int __must_check ka_sparse_new_slot(struct ka_ref ref, gfp_t gfp)
{
	const int index = ka_sparse_new_slot_fast(ref);

	return ka_likely(index >= 0) ? index : __ka_sparse_append(ref, gfp);
}

static __always_inline int __must_check ka_sparse_add(struct ka_ref ref, const void *elem,
						      gfp_t gfp)
{
	const int index = ka_check_hooks(ref, KA_IDLE) ? ka_sparse_new_slot(ref, gfp) : -EBUSY;

	if (index >= 0)
		ref.type->key.assign(ka_array_slot(ref, index), elem);
	return index;
}

static __always_inline void *__must_check ka_sparse_emplace(struct ka_ref ref, gfp_t gfp)
{
	const int index = ka_check_hooks(ref, KA_IDLE) ? ka_sparse_new_slot(ref, gfp) : -EBUSY;

	if (index < 0)
		return NULL;
	return __builtin_memset(ka_array_slot(ref, index), 0, ref.type->elem_size);
}

/* Put a slot on the list of holes. It must be counted as a hole already. */
static __always_inline void ka_sparse_link_hole(struct ka_ref ref, size_t index)
{
	__builtin_memcpy(ka_array_slot(ref, index), &ka_sparse(ref)->next_hole, sizeof(u32));
	ka_sparse(ref)->next_hole = index + 1;
}

/*
 * Remove an element, and move it to @out; or with no @out, destroy it in place. The link
 * overwrites the element, so the hole is linked only after the destroy hook.
 */
static __always_inline void ka_sparse_erase(struct ka_ref ref, size_t index, void *out)
{
	ka_sparse(ref)->holes++;
	if (!out && ka_destroys(ref.type)) {
		const struct ka_store slots = ka_array_store(ref);
		const size_t was = slots.raw->len;
		const enum ka_busy outer = ka_enter(ref, KA_DESTROYING);

		ka_live_assign(ref, index, false);
		ka_destroy(ref.type, ka_array_slot(ref, index));
		ka_leave(ref, outer);
		if (ka_likely(slots.raw->len))
			ka_sparse_link_hole(ref, index);
		else
			ka_store_poison(slots, was);	/* the hook has cleared the array */
		return;
	}
	if (out)
		__builtin_memcpy(out, ka_array_slot(ref, index), ref.type->elem_size);
	ka_sparse_link_hole(ref, index);
	ka_live_assign(ref, index, false);
}

static __always_inline int ka_sparse_remove(struct ka_ref ref, size_t index, void *out,
					    const char *call)
{
	if (!ka_sparse_check(ref, index, call))
		return -ERANGE;
	if (!ka_check_hooks(ref, KA_DESTROYING))
		return -EBUSY;
	ka_sparse_erase(ref, index, out);
	return 0;
}

/* A table passes a @remove_at that updates its index. @test and hooks may remove elements too. */
static __always_inline size_t ka_sparse_remove_if(struct ka_ref ref, ka_test_fn *test, void *ctx,
						  int (*remove_at)(void *c, size_t index))
{
	size_t removed = 0;

	if (!ka_check_busy(ref, KA_DESTROYING))
		return 0;
	for (struct ka_cursor at = ka_loop_start(ref); ka_sparse_step(ref, &at);) {
		const size_t index = ka_index_of(ref, at.elem);
		const u32 reuses = ka_state(ref)->reuses;

		if (!test(at.elem, ctx) || !ka_is_unchanged(ref, &at))
			continue;
		/* After an add, the element at that index may be another. */
		if (!ka_loop_check(ref, ka_state(ref)->reuses == reuses))
			break;
		if (ka_sparse_is_valid(ref, index))
			removed += !remove_at(ref.c, index);
	}
	return removed;
}

/* Empty it, and run no hook. */
static __always_inline void ka_sparse_reset(struct ka_ref ref)
{
	struct ka_sparse *raw = ka_sparse(ref);

	ka_store_set_len(ka_array_store(ref), 0);
	raw->live.len = 0;
	raw->holes = 0;
	raw->next_hole = 0;
}

/* Empty it, and then run the hooks. */
static __always_inline void ka_sparse_empty(struct ka_ref ref)
{
	if (ka_destroys(ref.type))
		__ka_sparse_destroy_all(ref);
	else
		ka_sparse_reset(ref);
}

static __always_inline void ka_sparse_forget(struct ka_ref ref)
{
	if (ka_check_busy(ref, KA_DESTROYING))
		ka_sparse_reset(ref);
}

static __always_inline void ka_sparse_clear(struct ka_ref ref)
{
	if (ka_check_busy(ref, KA_DESTROYING))
		ka_sparse_empty(ref);
}

static __always_inline void ka_sparse_release(struct ka_ref ref)
{
	if (!ka_check_busy(ref, KA_IDLE))
		return;
	ka_sparse_empty(ref);
	ka_store_free(ka_array_store(ref));
	ka_store_free(ka_live_store(ref));
}

#endif
