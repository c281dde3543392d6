/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The untyped bit array: an array of words, and a length in bits. In the last word, the bits
 * past the length are 0. The sparse array uses the ka_bit_*() helpers for its bitmap.
 */
#ifndef _KARENA_INTERNAL_BITS_H
#define _KARENA_INTERNAL_BITS_H

#include <karena/internal/array.h>

#define KA_WORD_BITS		(8 * sizeof(long))
#define KA_WORDS_FOR(bits)	((bits) / KA_WORD_BITS + ((bits) % KA_WORD_BITS != 0))

struct ka_bits {
	struct ka_array words;
	u32 len;
};

enum ka_bit_op { KA_BITS_AND, KA_BITS_OR, KA_BITS_XOR };

void __ka_bits_fill(unsigned long *words, size_t at, size_t n, bool value);
size_t __ka_bits_count(const unsigned long *words, size_t len);
int __ka_bits_find(const unsigned long *words, size_t len, size_t from, bool value);
int __must_check __ka_bits_resize(struct ka_ref ref, size_t len, gfp_t gfp);
int __ka_bits_combine(struct ka_ref to, struct ka_ref from, enum ka_bit_op op);
int __must_check __ka_bits_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp);
bool __ka_bits_equal(struct ka_ref a, struct ka_ref b);

static __always_inline unsigned long ka_bit_mask(size_t bit)
{
	return 1UL << bit % KA_WORD_BITS;
}

static __always_inline bool ka_bit_test(const unsigned long *words, size_t bit)
{
	return words[bit / KA_WORD_BITS] >> bit % KA_WORD_BITS & 1;
}

static __always_inline void ka_bit_assign(unsigned long *words, size_t bit, bool value)
{
	unsigned long *word = &words[bit / KA_WORD_BITS];

	*word = value ? *word | ka_bit_mask(bit) : *word & ~ka_bit_mask(bit);
}

static __always_inline size_t ka_lowest_bit(unsigned long word)
{
	return (unsigned int)__builtin_ctzl(word);
}

static __always_inline struct ka_bits *ka_bits(struct ka_ref ref)
{
	return ref.c;
}

static __always_inline size_t ka_bits_len(struct ka_ref ref)
{
	return ka_bits(ref)->len;
}

static __always_inline size_t ka_bits_capacity(struct ka_ref ref)
{
	if (ref.type->elems.backing == KA_BACKING_NONE)
		return ref.type->nr_inline;
	return ka_array_capacity(ref) * KA_WORD_BITS;
}

#define ka_bits_allocated	ka_array_allocated
#define __ka_bits_shrink	__ka_array_shrink

/* ka_store_check_len() in bits. Fixed storage holds no more than it was defined for. */
static __always_inline int ka_bits_check_len(struct ka_ref ref, size_t len)
{
	if (ref.type->elems.backing == KA_BACKING_NONE && len > ref.type->nr_inline)
		return -ENOSPC;
	return len > KA_MAX_LEN ? -EOVERFLOW : 0;
}

static __always_inline int __must_check
__ka_bits_reserve(struct ka_ref ref, size_t total, gfp_t gfp)
{
	return ka_bits_check_len(ref, total) ?: __ka_array_reserve(ref, KA_WORDS_FOR(total), gfp);
}

static __always_inline int __must_check ka_bits_push(struct ka_ref ref, bool value, gfp_t gfp)
{
	const size_t len = ka_bits_len(ref);
	int err = ka_bits_check_len(ref, len + 1);

	if (!err && ka_unlikely(len % KA_WORD_BITS == 0))
		err = ka_store_extend(ka_array_store(ref), 1, gfp);
	if (err)
		return err;
	ka_bits(ref)->len = len + 1;
	ka_bit_assign(ka_array_data(ref), len, value);
	return 0;
}

static __always_inline void ka_bits_clear(struct ka_ref ref)
{
	ka_store_set_len(ka_array_store(ref), 0);
	ka_bits(ref)->len = 0;
}

#define ka_bits_forget	ka_bits_clear

static __always_inline void ka_bits_release(struct ka_ref ref)
{
	ka_store_free(ka_array_store(ref));
	ka_bits(ref)->len = 0;
}

static __always_inline bool ka_bits_get(struct ka_ref ref, size_t at)
{
	return at < ka_bits_len(ref) && ka_bit_test(ka_array_data(ref), at);
}

static __always_inline bool ka_bits_test(struct ka_ref ref, size_t at, const char *call)
{
	return ka_check_range(call, at, 1, ka_bits_len(ref)) && ka_bit_test(ka_array_data(ref), at);
}

static __always_inline int ka_bits_assign(struct ka_ref ref, size_t at, size_t n, bool value,
					  const char *call)
{
	if (!ka_check_range(call, at, n, ka_bits_len(ref)))
		return -ERANGE;
	if (n == 1)
		ka_bit_assign(ka_array_data(ref), at, value);
	else
		__ka_bits_fill(ka_array_data(ref), at, n, value);
	return 0;
}

/*
 * Step to the next set bit. at->len counts the words that the loop has entered, and at->bits
 * masks the bits still to visit in the last. That word is read again at each step, so the body
 * may set and unset any bit.
 */
static __always_inline bool ka_bits_step(struct ka_ref ref, struct ka_cursor *at)
{
	const unsigned long *words = ka_array_data(ref);
	unsigned long left = 0;

	if (!ka_loop_check(ref, ka_is_unchanged(ref, at)))
		return false;
	if (ka_likely(at->len - 1 < ka_array_len(ref)))
		left = at->bits & words[at->len - 1];
	while (ka_unlikely(!left)) {
		if (at->len >= ka_array_len(ref))
			return false;
		left = words[at->len++];
	}
	at->index = (size_t)(at->len - 1) * KA_WORD_BITS + ka_lowest_bit(left);
	at->bits = left ^ -left;
	return true;
}

#endif
