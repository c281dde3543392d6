// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Work on many bits at a time. */
#include <karena/bit_array.h>

void __ka_bits_fill(unsigned long *words, size_t at, size_t n, bool value)
{
	while (n) {
		const size_t shift = at % KA_WORD_BITS, whole = shift ? 0 : n / KA_WORD_BITS;
		unsigned long *word = &words[at / KA_WORD_BITS];
		size_t done = whole * KA_WORD_BITS;

		if (whole) {
			memset(word, value ? 0xff : 0, whole * sizeof(*word));
		} else {
			unsigned long mask;

			done = min(n, KA_WORD_BITS - shift);
			mask = ~0UL >> (KA_WORD_BITS - done) << shift;
			*word = value ? *word | mask : *word & ~mask;
		}
		at += done;
		n -= done;
	}
}
EXPORT_SYMBOL_KARENA(__ka_bits_fill);

size_t __ka_bits_count(const unsigned long *words, size_t nr_words)
{
	size_t count = 0;

	for (size_t i = 0; i < nr_words; i++)
		count += hweight_long(words[i]);
	return count;
}
EXPORT_SYMBOL_KARENA(__ka_bits_count);

int __ka_bits_find(const unsigned long *words, size_t len, size_t from, bool value)
{
	const unsigned long flip = value ? 0 : ~0UL;
	size_t i = from / KA_WORD_BITS;
	unsigned long found;

	if (from >= len)
		return -ENOENT;
	found = (words[i] ^ flip) & -ka_bit_mask(from);
	while (!found) {
		if (++i == KA_WORDS_FOR(len))
			return -ENOENT;
		found = words[i] ^ flip;
	}
	from = i * KA_WORD_BITS + __ffs(found);
	return from < len ? (int)from : -ENOENT;
}
EXPORT_SYMBOL_KARENA(__ka_bits_find);

int __ka_bits_resize(struct ka_ref words, u32 *len, size_t new_len, gfp_t gfp)
{
	const int err = ka_array_resize(words, (struct ka_hooks){}, KA_WORDS_FOR(new_len), gfp);

	if (err)
		return err;
	if (new_len % KA_WORD_BITS)
		*ka_bit_word(words, new_len) &= ka_bit_mask(new_len) - 1;
	*len = new_len;
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_bits_resize);

int __ka_bits_combine(struct ka_ref to, size_t to_len, struct ka_ref from, size_t from_len,
		      enum ka_bit_op op)
{
	const unsigned long *b = ka_array_data(from);
	unsigned long *a = ka_array_data(to);
	const size_t n = from.raw->len;

	if (!ka_check_range("and, or, xor", 0, from_len, to_len))
		return -ERANGE;
	for (size_t i = 0; i < n; i++) {
		if (op == KA_BITS_AND)
			a[i] &= b[i];
		else if (op == KA_BITS_OR)
			a[i] |= b[i];
		else
			a[i] ^= b[i];
	}
	if (op == KA_BITS_AND && n < to.raw->len)
		memset(a + n, 0, (to.raw->len - n) * sizeof(*a));
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_bits_combine);
