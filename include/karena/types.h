/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The vocabulary of karena's headers: gfp_t and its flags, u8 to u64, errno
 * values and the usual attributes. The kernel has them; userspace gets them
 * from here, so that one source compiles in both.
 */
#ifndef _KARENA_TYPES_H
#define _KARENA_TYPES_H

#ifdef __KERNEL__
#include <karena/internal/types-kernel.h>
#else
#include <karena/internal/types-user.h>
#endif

/* As likely() and unlikely(), in userspace too. */
#define ka_likely(x)	__builtin_expect(!!(x), 1)
#define ka_unlikely(x)	__builtin_expect(!!(x), 0)

/* The value of @call. It is not made as a tail call, so its return address is in the caller. */
#define __ka_no_tail(call) ({		\
	__auto_type __result = (call);	\
					\
	__asm__ __volatile__("");	\
	__result;			\
})

#if __has_attribute(__uninitialized__)
#define __ka_uninitialized	__attribute__((__uninitialized__))
#else
#define __ka_uninitialized
#endif

#define __ka_cleanup(fn)	__attribute__((__cleanup__(fn), __unused__))

#define __ka_paste(a, b)	a##b
#define __ka_expand(a, b)	__ka_paste(a, b)
#define __ka_unique(name)	__ka_expand(name, __COUNTER__)

/* Selecting from a list. __ka_apply() expands @args first, which may add to their number. */
#define __ka_1st(a, ...)		a
#define __ka_2nd(a, b, ...)		b
#define __ka_3rd(a, b, c, ...)		c
#define __ka_4th(a, b, c, d, ...)	d
#define __ka_keep(...)			__VA_ARGS__
#define __ka_drop(...)
#define __ka_apply(macro, args)		macro args

/*
 * For a @name that was written as "struct name", the first of these is an error, and the second
 * is the name alone. For any other, the first is empty. See __ka_keyword_struct.
 */
#define __ka_reject_struct(name)	__ka_apply(__ka_2nd, (__ka_keyword_##name, __ka_drop()))
#define __ka_without_struct(name)	__ka_apply(__ka_3rd, (__ka_keyword_##name, 0, name))

/**
 * ka_scoped() - The type of a container or arena that is released when its scope ends.
 * @name: The name in its definition, or ka_arena.
 *
 * As in ``ka_scoped(ints) v = {};``. To keep a container's contents, move them out.
 */
#define ka_scoped(name)							\
	__ka_reject_struct(name) __ka_cleanup(__ka_expand(__ka_without_struct(name), _release)) \
	struct __ka_without_struct(name)

/* @n times @size, or SIZE_MAX, which every allocation rejects. */
static inline size_t ka_array_size(size_t n, size_t size)
{
	size_t bytes;

	return __builtin_mul_overflow(n, size, &bytes) ? SIZE_MAX : bytes;
}

#endif
