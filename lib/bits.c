// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The bit array's calls that work on many bits, made from the kernel's bitmap functions.
 *
 * The bits past the length in the last word are always 0. So arrays can be compared and
 * combined a word at a time, and growth has only whole words to zero.
 */
#include "internal.h"

void __ka_bits_fill(unsigned long *words, size_t at, size_t n, bool value)
{
	if (value)
		bitmap_set(words, at, n);
	else
		bitmap_clear(words, at, n);
}
EXPORT_SYMBOL_KARENA(__ka_bits_fill);

size_t __ka_bits_count(const unsigned long *words, size_t len)
{
	return bitmap_weight(words, len);
}
EXPORT_SYMBOL_KARENA(__ka_bits_count);

int __ka_bits_find(const unsigned long *words, size_t len, size_t from, bool value)
{
	if (from < len)
		from = value ? find_next_bit(words, len, from) :
			       find_next_zero_bit(words, len, from);
	return from < len ? (int)from : -ENOENT;
}
EXPORT_SYMBOL_KARENA(__ka_bits_find);

int __ka_bits_resize(struct ka_ref ref, size_t len, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const struct ka_store store = ka_array_store(ref);
	const size_t words = KA_WORDS_FOR(len);
	int err = ka_bits_check_len(ref, len);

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

/* A shorter @from counts as padded with 0, which matters only to KA_BITS_AND. */
int __ka_bits_combine(struct ka_ref to, struct ka_ref from, enum ka_bit_op op)
{
	const unsigned long *b = ka_array_data(from);
	unsigned long *a = ka_array_data(to);
	const size_t n = ka_array_len(from) * KA_WORD_BITS;

	if (ka_bits_len(from) > ka_bits_len(to)) {
		ka_warn_misuse(KA_MISUSE_RANGE, "%s: cannot combine %zu bits into its length %zu",
			       to.type->name, ka_bits_len(from), ka_bits_len(to));
		return -ERANGE;
	}
	if (op == KA_BITS_OR) {
		bitmap_or(a, a, b, n);
	} else if (op == KA_BITS_XOR) {
		bitmap_xor(a, a, b, n);
	} else {
		bitmap_and(a, a, b, n);
		bitmap_clear(a, n, ka_array_len(to) * KA_WORD_BITS - n);
	}
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_bits_combine);
