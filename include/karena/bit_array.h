/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Bit arrays: bitmaps that grow. All zeroes is an empty one. The caller locks,
 * and nothing is atomic. docs/bit-array.md describes each call.
 *
 * Not for: a size known when compiling, where DECLARE_BITMAP() does.
 */
#ifndef _KARENA_BIT_ARRAY_H
#define _KARENA_BIT_ARRAY_H

#include <karena/internal/bits.h>

struct ka_bit_array {
	struct ka_array words;
	u32 len;
};

/* Fixed storage has whole words, but takes no more bits than it was defined for. */
static __always_inline int ka_bits_refusal(struct ka_ref words, size_t room, size_t len)
{
	if (words.layout->supply == KA_SUPPLY_NONE && len > room)
		return -ENOSPC;
	return len > KA_MAX_LEN ? -EOVERFLOW : 0;
}

static __always_inline int ka_bits_assign(struct ka_ref words, size_t len, size_t at, size_t n,
					  bool value, const char *call)
{
	if (!ka_check_range(call, at, n, len))
		return -ERANGE;
	if (n == 1)
		ka_bit_assign(words, at, value);
	else
		__ka_bits_fill(ka_array_data(words), at, n, value);
	return 0;
}

#define KA_DEFINE_BIT_ARRAY(name)	KA_DEFINE_BIT_ARRAY_IN(name, KA_DEFAULT_HEAP)

/**
 * KA_DEFINE_BIT_ARRAY_IN() - Define struct @name, a bit array, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @storage: One from <karena/storage.h>, counting in bits.
 */
#define KA_DEFINE_BIT_ARRAY_IN(name, storage)							\
struct name {											\
	struct ka_bit_array raw;								\
	__KA_CARRIER(storage)									\
	__KA_ROOM(storage, unsigned long, room, KA_WORDS_FOR(__ka_count storage))		\
};												\
												\
__KA_LAYOUT(__##name##_layout, storage, unsigned long, KA_WORDS_FOR(__ka_count storage));	\
												\
static __ka_hot struct ka_ref __##name##_ref(const struct name *b)				\
{												\
	return __KA_REF(storage, b, raw.words, __##name##_layout, room);			\
}												\
												\
static __ka_hot size_t name##_len(const struct name *b)						\
{												\
	return b->raw.len;									\
}												\
												\
static __ka_inline size_t name##_capacity(const struct name *b)					\
{												\
	if (__##name##_layout.supply == KA_SUPPLY_NONE)						\
		return __ka_count storage;							\
	return ka_array_capacity(__##name##_ref(b)) * KA_WORD_BITS;				\
}												\
												\
static __ka_inline size_t name##_used_size(const struct name *b)				\
{												\
	return (name##_len(b) + 7) / 8;								\
}												\
												\
static __ka_inline size_t name##_allocated_size(const struct name *b)				\
{												\
	return ka_array_allocated(__##name##_ref(b));						\
}												\
												\
static __ka_hot const unsigned long *name##_words(const struct name *b)				\
{												\
	return ka_array_data(__##name##_ref(b));						\
}												\
												\
static __ka_hot int __must_check name##_reserve(struct name *b, size_t total, gfp_t gfp)	\
{												\
	return ka_bits_refusal(__##name##_ref(b), __ka_count storage, total) ?:			\
	       ka_array_reserve(__##name##_ref(b), KA_WORDS_FOR(total), gfp);			\
}												\
												\
static __ka_hot int __must_check name##_resize(struct name *b, size_t len, gfp_t gfp)		\
{												\
	return ka_bits_refusal(__##name##_ref(b), __ka_count storage, len) ?:			\
	       __ka_bits_resize(__##name##_ref(b), &b->raw.len, len, gfp);			\
}												\
												\
static __ka_hot int __must_check name##_push(struct name *b, bool value, gfp_t gfp)		\
{												\
	const int err = ka_bits_refusal(__##name##_ref(b), __ka_count storage,			\
					name##_len(b) + 1) ?:					\
			ka_bit_extend(__##name##_ref(b), name##_len(b), gfp);			\
												\
	if (!err)										\
		ka_bit_assign(__##name##_ref(b), b->raw.len++, value);				\
	return err;										\
}												\
												\
static __ka_hot int __must_check name##_shrink(struct name *b, gfp_t gfp)			\
{												\
	return __ka_array_shrink(__##name##_ref(b), gfp);					\
}												\
												\
static __ka_inline void name##_clear(struct name *b)						\
{												\
	ka_array_set_len(__##name##_ref(b), 0);							\
	b->raw.len = 0;										\
}												\
												\
static __ka_inline void name##_forget(struct name *b)						\
{												\
	name##_clear(b);									\
}												\
												\
static __ka_inline void name##_release(struct name *b)						\
{												\
	ka_array_free(__##name##_ref(b));							\
	b->raw.len = 0;										\
}												\
												\
static __ka_hot bool name##_test(const struct name *b, size_t at)				\
{												\
	return ka_check_range(__func__, at, 1, name##_len(b)) &&				\
	       ka_bit_test(__##name##_ref(b), at);						\
}												\
												\
static __ka_hot bool name##_get(const struct name *b, size_t at)				\
{												\
	return at < name##_len(b) && ka_bit_test(__##name##_ref(b), at);			\
}												\
												\
static __ka_hot int name##_set(struct name *b, size_t at)					\
{												\
	return ka_bits_assign(__##name##_ref(b), name##_len(b), at, 1, true, __func__);		\
}												\
												\
static __ka_hot int name##_unset(struct name *b, size_t at)					\
{												\
	return ka_bits_assign(__##name##_ref(b), name##_len(b), at, 1, false, __func__);	\
}												\
												\
static __ka_inline int name##_set_range(struct name *b, size_t at, size_t n)			\
{												\
	return ka_bits_assign(__##name##_ref(b), name##_len(b), at, n, true, __func__);		\
}												\
												\
static __ka_inline int name##_unset_range(struct name *b, size_t at, size_t n)			\
{												\
	return ka_bits_assign(__##name##_ref(b), name##_len(b), at, n, false, __func__);	\
}												\
												\
static __ka_inline size_t name##_count(const struct name *b)					\
{												\
	return __ka_bits_count(name##_words(b), b->raw.words.len);				\
}												\
												\
static __ka_inline int name##_find_set(const struct name *b, size_t from)			\
{												\
	return __ka_bits_find(name##_words(b), name##_len(b), from, true);			\
}												\
												\
static __ka_inline int name##_find_unset(const struct name *b, size_t from)			\
{												\
	return __ka_bits_find(name##_words(b), name##_len(b), from, false);			\
}												\
												\
static __ka_inline int										\
__##name##_combine(struct name *to, const struct name *from, enum ka_bit_op op)			\
{												\
	return __ka_bits_combine(__##name##_ref(to), to->raw.len, __##name##_ref(from),		\
				 from->raw.len, op);						\
}												\
												\
static __ka_inline int name##_and(struct name *to, const struct name *from)			\
{												\
	return __##name##_combine(to, from, KA_BITS_AND);					\
}												\
												\
static __ka_inline int name##_or(struct name *to, const struct name *from)			\
{												\
	return __##name##_combine(to, from, KA_BITS_OR);					\
}												\
												\
static __ka_inline int name##_xor(struct name *to, const struct name *from)			\
{												\
	return __##name##_combine(to, from, KA_BITS_XOR);					\
}												\
												\
static __ka_inline bool name##_equal(const struct name *a, const struct name *b)		\
{												\
	const struct ka_hooks words = { .size = sizeof(long) };					\
												\
	return a->raw.len == b->raw.len &&							\
	       ka_array_equal(__##name##_ref(a), __##name##_ref(b), words);			\
}												\
												\
static __ka_inline int										\
__##name##_copy_all(struct name *to, const struct name *from, gfp_t gfp)			\
{												\
	const int err = ka_array_clone(__##name##_ref(to), __##name##_ref(from),		\
				       (struct ka_hooks){}, gfp);				\
												\
	if (!err)										\
		to->raw.len = from->raw.len;							\
	return err;										\
}												\
												\
__KA_WHOLE(name, storage)

/**
 * ka_bit_array_for_each() - Loop over the set bits. The body may unset any bit.
 * @name: The bit array's type.
 * @b: The bit array.
 * @bit: Declared here, as the size_t index of each in turn.
 */
#define ka_bit_array_for_each(name, b, bit)				\
	__ka_loop(name, b, bit, struct ka_bit_cursor)			\
		for (size_t bit; ka_bit_step(__##name##_ref(bit##_loop.c), &bit##_loop.at, &bit);)

#endif
