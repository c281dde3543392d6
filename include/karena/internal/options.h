/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the compiler can tell of a definition's types and options, as constant expressions.
 *
 * Options are designated initialisers, such as ".hash = fn". They fill in a constant struct,
 * but C does not let a static_assert() read that. So __ka_bit() also turns each option into a
 * KA_HAS_ bit, from its name alone. A type whose bytes are all of its value is called plain,
 * and needs no hooks to be hashed or compared.
 */
#ifndef _KARENA_INTERNAL_OPTIONS_H
#define _KARENA_INTERNAL_OPTIONS_H

#include <karena/hash.h>

#define __ka_same_type(a, b)	__builtin_types_compatible_p(a, b)

/* The type of @type's value, which for an array is a pointer. */
#define __ka_decayed(type)	__typeof__(((void)0, *(type *)NULL))
#define __ka_is_array(type)	(!__ka_same_type(type, __ka_decayed(type)))
#define __ka_is_bytes(type)	__ka_same_type(type, u8[sizeof(type)])

#define __ka_points_to(type, to)					\
	(__ka_same_type(type, to *) || __ka_same_type(type, const to *) || \
	 __ka_same_type(type, volatile to *) || __ka_same_type(type, const volatile to *))
#define __ka_is_string(type)	(__ka_points_to(type, char) || __ka_points_to(type, s8) || \
				 __ka_points_to(type, u8))

#ifdef __CHECKER__
#define __ka_class(type)	5	/* sparse cannot tell */
#else
/* The compiler's classes of type are 1 to 4 for integers, and 5 for pointers. */
#define __ka_class(type)	(__ka_is_array(type) ? 0 : __builtin_classify_type(*(type *)NULL))
#endif

#define __ka_is_integer(type)	(__ka_class(type) - 1U < 4 && sizeof(type) <= 8)
#define __ka_is_pointer(type)	(__ka_class(type) == 5)

/* Any type may be asked about, so only an integer is ever cast to. */
#define __ka_is_signed(type)						\
	((__typeof__(__builtin_choose_expr(__ka_is_integer(type), *(type *)NULL, 0U)))-1 < 1)

/* A pointer to characters may be meant as a string, so it is plain only with KA_ADDRESS_KEYS. */
#define __ka_is_plain(type, given)					\
	(__ka_is_integer(type) || __ka_is_bytes(type) ||		\
	 (__ka_is_pointer(type) && (!__ka_is_string(type) || (given) & KA_HAS_BY_ADDRESS)))

/* What "struct name" pastes to in __ka_reject_struct(): two more arguments before the name. */
#define __ka_keyword_struct	0, _Pragma("GCC error \"write the name without 'struct'\""),

/*
 * @yes if @x is a tuple of four, as a storage is. Unpacked, that moves @yes to sixth place. Any
 * other @x is one argument; or five, if it has a second list, as in KA_ARENA(arena).
 */
#define __ka_if_storage(x, yes, no)	__ka_apply(__ka_6th, (__ka_unpack x, no, yes, no, no, no))
#define __ka_unpack(...)		__VA_ARGS__ __ka_add_comma
#define __ka_add_comma(...)		,
#define __ka_6th(a, b, c, d, e, f, ...)	f

/* Is @x spelt as a value: not empty, and not as ".name = value"? GCC and Clang fold this. */
#define __ka_is_value(x)		__ka_spells_value(x)
#define __ka_spelt_size(x)		__ka_spelling_size(x)
#define __ka_spelling_size(x)		sizeof(#x)
#define __ka_spells_value(x)		(sizeof(#x) > 1 && __builtin_strncmp(#x, ".", 1))

/*
 * An option is written as ".hash = fn". To learn which it is, __ka_bit() assigns it to a member
 * of each of these structs, without evaluating that. The types of the two results are the
 * digits, in base 4, of the number of the option's KA_HAS_ bit.
 */
struct __ka_options_low {
	void *hash, *destroy, *destroy_key, *destroy_value;
	const void *equal, *copy, *copy_key, *copy_value;
	volatile void *less, *const_strings;
	bool by_address, siphash, counted_keys, counted_values;
};

struct __ka_options_high {
	const volatile void *hash, *equal, *less;
	void *destroy_key, *copy_key, *const_strings;
	const void *destroy_value, *copy_value;
	volatile void *destroy, *copy;
	char by_address;
	bool siphash, counted_keys, counted_values;
};

enum {
	KA_HAS_HASH		= 1 << 1,
	KA_HAS_EQUAL		= 1 << 2,
	KA_HAS_LESS		= 1 << 3,
	KA_HAS_DESTROY_KEY	= 1 << (4 + 1),
	KA_HAS_COPY_KEY		= 1 << (4 + 2),
	KA_HAS_CONST_STRINGS	= 1 << (4 + 3),
	KA_HAS_DESTROY_VALUE	= 1 << (8 + 1),
	KA_HAS_COPY_VALUE	= 1 << (8 + 2),
	KA_HAS_BY_ADDRESS	= 1 << 12,
	KA_HAS_DESTROY		= 1 << (12 + 1),
	KA_HAS_COPY		= 1 << (12 + 2),

	KA_HAS_COMPARISON	= KA_HAS_HASH | KA_HAS_EQUAL | KA_HAS_LESS,
	KA_HAS_ANY_DESTROY	= KA_HAS_DESTROY | KA_HAS_DESTROY_KEY | KA_HAS_DESTROY_VALUE,
};

#define __ka_digit(which, option)					\
	_Generic((*(struct __ka_options_##which *)NULL) option,		\
		 void *: 1, const void *: 2, volatile void *: 3, char: 3, default: 0)

#define __ka_bit(option)	(1 << (__ka_digit(low, option) + 4 * __ka_digit(high, option)))
#define __ka_or_4(fn, a, b, c, d)	(fn(a) | fn(b) | fn(c) | fn(d))
#define __ka_or_12(fn, a, b, c, d, e, f, g, h, i, j, k, l, more, ...)				\
	(__ka_or_4(fn, a, b, c, d) | __ka_or_4(fn, e, f, g, h) | __ka_or_4(fn, i, j, k, l) |	\
	 0 * sizeof(struct { static_assert(sizeof(#more) == 1, "over 12 options"); char any; }))

/* sparse cannot evaluate these, so it sees no options and no failed requirement. */
#ifdef __CHECKER__
#define __ka_or_each(fn, ...)		0
#define __ka_or_checker(holds)		1
#else
/* The bitwise or of @fn(option), over a list of options. */
#define __ka_or_each(fn, ...)		__ka_or_12(fn, __VA_ARGS__, , , , , , , , , , , , , ,)
#define __ka_or_checker(holds)		(holds)
#endif

/* A static_assert(). The enum keeps Clang from printing all of @holds before @message. */
#define __ka_require(holds, message)	__ka_require_as(__ka_unique(__ka_holds), holds, message)
#define __ka_require_as(id, holds, message)				\
	enum { id = !!__ka_or_checker(holds) }; static_assert(id, message)

/*
 * A compile error only if the enclosing function is used. A hook may be given as NULL, so where
 * the optimiser knows the options' values, @holds_for() gets the bits of those that are not.
 */
#define __ka_require_if_used(name, holds_for, id, message) ({					\
	__attribute__((__error__(message))) void id(void);					\
	const int __ka_nonnull = __##name##_nonnull();						\
												\
	if (!__ka_or_checker(__builtin_constant_p(__ka_nonnull) ? holds_for(name, __ka_nonnull) : \
			     holds_for(name, __##name##_given)))				\
		id();										\
})

/* Does each destroy hook among the options @given have its copy hook, which is the next bit? */
#define __ka_can_copy(name, given)	(!((given) & ~((given) >> 1) & KA_HAS_ANY_DESTROY))

/* The default hooks, for a plain type. */
static __always_inline void ka_plain_hash(struct ka_hasher *h, const void *key, size_t size)
{
	if (size > 8 || size & (size - 1))
		ka_hash_bytes(h, key, size);
	else
		ka_hash_u64(h, ka_load(key, size));
}

static __always_inline bool ka_plain_equal(const void *a, const void *b, size_t size)
{
	if (size > 8 || size & (size - 1))
		return !__builtin_memcmp(a, b, size);
	return ka_load(a, size) == ka_load(b, size);
}

static __always_inline bool ka_plain_less(const void *a, const void *b, size_t size, bool is_bytes,
					  bool is_signed)
{
	const unsigned int shift = size < 8 ? 64 - 8 * size : 0;

	if (is_bytes)
		return __builtin_memcmp(a, b, size) < 0;
	if (is_signed)
		return (s64)(ka_load(a, size) << shift) < (s64)(ka_load(b, size) << shift);
	return ka_load(a, size) < ka_load(b, size);
}

static __always_inline int ka_plain_copy(void *to, const void *from, size_t size)
{
	__builtin_memcpy(to, from, size);
	return 0;
}

#endif
