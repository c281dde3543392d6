/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Bits in an array of words. The bits of the last word that are past the end are 0. */
#ifndef _KARENA_INTERNAL_BITS_H
#define _KARENA_INTERNAL_BITS_H

#include <karena/internal/array.h>

#define KA_WORD_BITS		(8 * sizeof(long))
#define KA_WORDS_FOR(bits)	((bits) / KA_WORD_BITS + ((bits) % KA_WORD_BITS != 0))

static __always_inline unsigned long *ka_bit_word(struct ka_ref words, size_t bit)
{
	return (unsigned long *)ka_array_data(words) + bit / KA_WORD_BITS;
}

static __always_inline unsigned long ka_bit_mask(size_t bit)
{
	return 1UL << bit % KA_WORD_BITS;
}

static __always_inline bool ka_bit_test(struct ka_ref words, size_t bit)
{
	return *ka_bit_word(words, bit) >> bit % KA_WORD_BITS & 1;
}

static __always_inline void ka_bit_assign(struct ka_ref words, size_t bit, bool value)
{
	unsigned long *word = ka_bit_word(words, bit);

	*word = value ? *word | ka_bit_mask(bit) : *word & ~ka_bit_mask(bit);
}

/* Make room for one more bit, a 0, after the first @len. */
static __always_inline int __must_check ka_bit_extend(struct ka_ref words, size_t len, gfp_t gfp)
{
	int err;

	if (ka_likely(len < words.raw->len * KA_WORD_BITS))
		return 0;
	err = ka_array_expand(words, 1, gfp);
	if (!err)
		*(unsigned long *)ka_array_claim(words, 1) = 0;
	return err;
}

/* A loop's place among the set bits. All zeroes is the start. */
struct ka_bit_cursor {
	size_t words;		/* begun so far */
	unsigned long left;	/* of the last of them */
};

/* The word is read again at each step, so that a bit unset meanwhile is passed over. */
static __always_inline bool ka_bit_step(struct ka_ref words, struct ka_bit_cursor *at, size_t *bit)
{
	const unsigned long *data = ka_array_data(words);
	unsigned long left = 0;

	if (ka_likely(at->words - 1 < words.raw->len))
		left = at->left & data[at->words - 1];
	while (ka_unlikely(!left)) {
		if (at->words >= words.raw->len)
			return false;
		left = data[at->words++];
	}
	*bit = (at->words - 1) * KA_WORD_BITS + (unsigned int)__builtin_ctzl(left);
	at->left = left & (left - 1);
	return true;
}

enum ka_bit_op { KA_BITS_AND, KA_BITS_OR, KA_BITS_XOR };

void __ka_bits_fill(unsigned long *words, size_t at, size_t n, bool value);
size_t __ka_bits_count(const unsigned long *words, size_t nr_words);
int __ka_bits_find(const unsigned long *words, size_t len, size_t from, bool value);
int __must_check __ka_bits_resize(struct ka_ref words, u32 *len, size_t new_len, gfp_t gfp);
int __ka_bits_combine(struct ka_ref to, size_t to_len, struct ka_ref from, size_t from_len,
		      enum ka_bit_op op);

#endif
