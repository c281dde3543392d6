// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Work on many bits at a time. */
#include "internal.h"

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

int __ka_bits_resize(struct ka_ref ref, size_t len, gfp_t gfp)
{
	const struct ka_store store = ka_array_store(ref);
	const size_t words = KA_WORDS_FOR(len);
	int err = ka_bits_refusal(ref, len);

	if (!err && words > store.raw->len)
		err = ka_store_extend(store, words - store.raw->len, gfp);
	if (err)
		return err;
	ka_store_set_len(store, words);
	if (len % KA_WORD_BITS)
		*(unsigned long *)ka_store_slot(store, words - 1) &= ka_bit_mask(len) - 1;
	ka_bits(ref)->len = len;
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_bits_resize);

int __ka_bits_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp)
{
	const int err = __ka_array_clone(to, from, gfp);

	if (!err)
		ka_bits(to)->len = ka_bits_len(from);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_bits_clone);

bool __ka_bits_equal(struct ka_ref a, struct ka_ref b)
{
	return ka_bits_len(a) == ka_bits_len(b) &&
	       (!ka_bits_len(a) || !memcmp(ka_array_data(a), ka_array_data(b), ka_array_used(a)));
}
EXPORT_SYMBOL_KARENA(__ka_bits_equal);

int __ka_bits_combine(struct ka_ref to, struct ka_ref from, enum ka_bit_op op)
{
	const unsigned long *b = ka_array_data(from);
	unsigned long *a = ka_array_data(to);
	const size_t n = ka_array_len(from);

	if (!ka_check_range("and, or, xor", 0, ka_bits_len(from), ka_bits_len(to)))
		return -ERANGE;
	for (size_t i = 0; i < n; i++) {
		if (op == KA_BITS_AND)
			a[i] &= b[i];
		else if (op == KA_BITS_OR)
			a[i] |= b[i];
		else
			a[i] ^= b[i];
	}
	if (op == KA_BITS_AND && n < ka_array_len(to))
		memset(a + n, 0, (ka_array_len(to) - n) * sizeof(*a));
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_bits_combine);
