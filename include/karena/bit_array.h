/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Bit arrays: bitmaps that grow. All zeroes is an empty one. The caller locks,
 * and nothing is atomic. docs/bit-array.md is the guide.
 *
 * Not for: a size known when compiling, where DECLARE_BITMAP() does.
 */
#ifndef _KARENA_BIT_ARRAY_H
#define _KARENA_BIT_ARRAY_H

#include <karena/internal/bits.h>
#include <karena/internal/define.h>

/* KA_DEFINE_BIT_ARRAY_IN() with KA_DEFAULT_HEAP. */
#define KA_DEFINE_BIT_ARRAY(name)	KA_DEFINE_BIT_ARRAY_IN(name, KA_DEFAULT_HEAP)

/**
 * KA_DEFINE_BIT_ARRAY_IN() - Define struct @name, a bit array, and its functions.
 * @name: The struct's tag, and the prefix of its functions.
 * @storage: One from <karena/storage.h>, counting in bits.
 */
#define KA_DEFINE_BIT_ARRAY_IN(name, storage)							\
__KA_CHECK(name, storage)									\
typedef unsigned long name##_elem_t;								\
__KA_STRUCT(name, storage, struct ka_bits,							\
	    __KA_INLINE(storage, unsigned long, inline_elems, KA_WORDS_FOR(__ka_count(storage)))); \
enum { __##name##_given };									\
__KA_HOT(int, __##name##_nonnull, (void), 0)							\
__KA_TYPE(name, storage, KA_BITS,								\
	  .elems = __KA_LAYOUT(name, storage, unsigned long, inline_elems,			\
			       KA_WORDS_FOR(__ka_count(storage)), KA_SANITIZED))		\
__KA_COMMON_CALLS(name, storage, ka_bits)							\
__KA_HOT(const unsigned long *, name##_words, (const struct name *b),				\
	 ka_array_data(__ka_ref(name, b)))							\
__KA_ALLOCATES(int, name##_resize, (struct name *b, size_t len, gfp_t gfp),			\
	       __ka_bits_resize(__ka_ref(name, b), len, gfp))					\
__KA_HOT(int __must_check, name##_push, (struct name *b, bool value, gfp_t gfp),		\
	 ka_bits_push(__ka_ref(name, b), value, gfp))						\
__KA_HOT(bool, name##_test, (const struct name *b, size_t at),					\
	 ka_bits_test(__ka_ref(name, b), at, __func__))						\
__KA_HOT(bool, name##_get, (const struct name *b, size_t at), ka_bits_get(__ka_ref(name, b), at)) \
__KA_HOT(int, name##_set, (struct name *b, size_t at),						\
	 ka_bits_assign(__ka_ref(name, b), at, 1, true, __func__))				\
__KA_HOT(int, name##_unset, (struct name *b, size_t at),					\
	 ka_bits_assign(__ka_ref(name, b), at, 1, false, __func__))				\
__KA_COLD(int, name##_set_range, (struct name *b, size_t at, size_t n),				\
	  ka_bits_assign(__ka_ref(name, b), at, n, true, __func__))				\
__KA_COLD(int, name##_unset_range, (struct name *b, size_t at, size_t n),			\
	  ka_bits_assign(__ka_ref(name, b), at, n, false, __func__))				\
__KA_COLD(size_t, name##_count, (const struct name *b),						\
	  __ka_bits_count(name##_words(b), name##_len(b)))					\
__KA_COLD(int, name##_find_set, (const struct name *b, size_t from),				\
	  __ka_bits_find(name##_words(b), name##_len(b), from, true))				\
__KA_COLD(int, name##_find_unset, (const struct name *b, size_t from),				\
	  __ka_bits_find(name##_words(b), name##_len(b), from, false))				\
__KA_COLD(int, name##_and, (struct name *to, const struct name *from),				\
	  __ka_bits_combine(__ka_ref(name, to), __ka_ref(name, from), KA_BITS_AND))		\
__KA_COLD(int, name##_or, (struct name *to, const struct name *from),				\
	  __ka_bits_combine(__ka_ref(name, to), __ka_ref(name, from), KA_BITS_OR))		\
__KA_COLD(int, name##_xor, (struct name *to, const struct name *from),				\
	  __ka_bits_combine(__ka_ref(name, to), __ka_ref(name, from), KA_BITS_XOR))		\
__KA_COLD(bool, name##_equal, (const struct name *a, const struct name *b),			\
	  __ka_bits_equal(__ka_ref(name, a), __ka_ref(name, b)))				\
struct name

/*
 * Functions of: bit array
 * Context: Any. A call that has @gfp may sleep if that allows it.
 *
 * int name_push(struct name *b, bool value, gfp_t gfp)
 *	Append a bit.
 *	Return: 0 or a growth error.
 *
 * int name_resize(struct name *b, size_t len, gfp_t gfp)
 *	Set the length. New bits are 0.
 *	Return: 0 or a growth error.
 *
 * bool name_test(const struct name *b, size_t at)
 *	Read a bit that must exist.
 *	Return: The bit; or past the end false, with a report of misuse.
 *
 * bool name_get(const struct name *b, size_t at)
 *	Read a bit that may not exist.
 *	Return: The bit, or false past the end.
 *
 * int name_set(struct name *b, size_t at)
 *	Set a bit to 1.
 *	Return: 0 or -ERANGE.
 *
 * int name_unset(struct name *b, size_t at)
 *	Set a bit to 0.
 *	Return: 0 or -ERANGE.
 *
 * int name_set_range(struct name *b, size_t at, size_t n)
 *	Set the @n bits from @at to 1.
 *	Return: 0 or -ERANGE.
 *
 * int name_unset_range(struct name *b, size_t at, size_t n)
 *	Set the @n bits from @at to 0.
 *	Return: 0 or -ERANGE.
 *
 * size_t name_count(const struct name *b)
 *	Count the bits that are 1.
 *	Return: The count.
 *
 * int name_find_set(const struct name *b, size_t from)
 *	Find the first 1 at or after @from.
 *	Return: Its index, or -ENOENT.
 *
 * int name_find_unset(const struct name *b, size_t from)
 *	Find the first 0 at or after @from.
 *	Return: Its index, or -ENOENT.
 *
 * int name_and(struct name *to, const struct name *from)
 *	AND @from into @to. A shorter @from counts as padded with 0.
 *	Return: 0, or -ERANGE if @from is longer.
 *
 * int name_or(struct name *to, const struct name *from)
 *	OR @from into @to.
 *	Return: 0, or -ERANGE if @from is longer.
 *
 * int name_xor(struct name *to, const struct name *from)
 *	XOR @from into @to.
 *	Return: 0, or -ERANGE if @from is longer.
 *
 * bool name_equal(const struct name *a, const struct name *b)
 *	Compare two bit arrays.
 *	Return: Whether they have the same length and bits.
 *
 * const unsigned long *name_words(const struct name *b)
 *	Find the bitmap, to read it with the kernel's bitmap functions.
 *	Return: A pointer to the first word. It may be NULL if there are no bits.
 */

/**
 * ka_bit_array_for_each() - Loop over the set bits. The body may set and unset any bit.
 * @name: The bit array's type.
 * @b: The bit array.
 * @bit: Declared here, as the size_t index of each in turn.
 */
#define ka_bit_array_for_each(name, b, bit)				\
	__ka_checked_loop(name, 1 << KA_BITS, b, bit, ka_loop_start, ka_bits_step, size_t bit, \
			  bit = bit##_loop.at.index)

#endif
