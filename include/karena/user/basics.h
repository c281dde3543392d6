/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A few kernel basics for userspace, under the kernel's names. Programs have their
 * own uses for the names, so only <karena/basics.h> and <kunit/test.h> bring them in.
 */
#ifndef _KARENA_USER_BASICS_H
#define _KARENA_USER_BASICS_H

#include <limits.h>
#include <stdio.h>

#include <karena/types.h>

#define noinline		__attribute__((__noinline__))
#define __aligned(n)		__attribute__((__aligned__(n)))
#define __maybe_unused		__attribute__((__unused__))
#define __no_sanitize_address	__attribute__((__no_sanitize_address__))
#define likely(x)		ka_likely(x)
#define unlikely(x)		ka_unlikely(x)
#define barrier()		__asm__ __volatile__("" : : : "memory")
#define READ_ONCE(var)		__atomic_load_n(&(var), __ATOMIC_RELAXED)
#define WRITE_ONCE(var, value)	__atomic_store_n(&(var), value, __ATOMIC_RELAXED)
#define smp_load_acquire(ptr)	__atomic_load_n(ptr, __ATOMIC_ACQUIRE)
#define smp_store_release(ptr, value)	__atomic_store_n(ptr, value, __ATOMIC_RELEASE)
#define xchg(ptr, value)	__atomic_exchange_n(ptr, value, __ATOMIC_SEQ_CST)
#define cmpxchg(ptr, old, new)	__sync_val_compare_and_swap(ptr, old, new)

#define BITS_PER_LONG		(__SIZEOF_LONG__ * 8)
#define BIT(n)			(1UL << (n))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define BITS_TO_LONGS(n)	DIV_ROUND_UP(n, BITS_PER_LONG)
#define ALIGN(n, to)		((((n) - 1) | ((__typeof__(n))(to) - 1)) + 1)
#define IS_ALIGNED(n, to)	(!((n) & ((to) - 1)))
#define container_of(ptr, type, member)	((type *)((char *)(ptr) - offsetof(type, member)))

#define __ka_min(a, b, x, y)	({ __auto_type x = (a); __auto_type y = (b); x < y ? x : y; })
#define __ka_max(a, b, x, y)	({ __auto_type x = (a); __auto_type y = (b); x > y ? x : y; })
#define min(a, b)		__ka_min(a, b, __ka_unique(__x), __ka_unique(__y))
#define max(a, b)		__ka_max(a, b, __ka_unique(__x), __ka_unique(__y))
#define max3(a, b, c)		max(max(a, b), c)
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define clamp(value, low, high)	min(max(value, low), high)
#define swap(a, b)		do { __auto_type __was = (a); (a) = (b); (b) = __was; } while (0)

#define __ka_quote(x)		#x
#define __stringify(x)		__ka_quote(x)

#ifndef pr_fmt
#define pr_fmt(fmt)		fmt
#endif
#define pr_err(fmt, ...)	fprintf(stderr, pr_fmt(fmt), ##__VA_ARGS__)
#define pr_warn(fmt, ...)	pr_err(fmt, ##__VA_ARGS__)
#define pr_debug(fmt, ...)	((void)sizeof(pr_err(fmt, ##__VA_ARGS__)))
#define pr_info(fmt, ...)	printf(pr_fmt(fmt), ##__VA_ARGS__)

#define WARN_ON(condition) ({								\
	const bool __holds = (condition);						\
											\
	if (__holds)									\
		pr_err("WARNING at %s:%d: %s\n", __FILE__, __LINE__, #condition);	\
	__holds;									\
})
#define WARN_ON_ONCE(condition)	WARN_ON(condition)

#define MAX_ERRNO		4095
#define ERR_PTR(err)		((void *)(long)(err))
#define PTR_ERR(ptr)		((long)(ptr))
#define IS_ERR(ptr)		((unsigned long)(ptr) >= (unsigned long)-MAX_ERRNO)
#define IS_ERR_OR_NULL(ptr)	((unsigned long)(ptr) + MAX_ERRNO <= MAX_ERRNO)
#define PTR_ERR_OR_ZERO(ptr) \
	({ const long __err = PTR_ERR(ptr); IS_ERR(__err) ? (int)__err : 0; })

static inline bool is_power_of_2(unsigned long n)
{
	return n && !(n & (n - 1));
}

static inline unsigned long __ffs(unsigned long word)
{
	return __builtin_ctzl(word);
}

static inline unsigned long __fls(unsigned long word)
{
	return BITS_PER_LONG - 1 - __builtin_clzl(word);
}

static inline unsigned long hweight_long(unsigned long word)
{
	return __builtin_popcountl(word);
}

static inline bool __test_and_set_bit(unsigned long nr, unsigned long *bits)
{
	const unsigned long was = bits[nr / BITS_PER_LONG];

	bits[nr / BITS_PER_LONG] = was | 1UL << nr % BITS_PER_LONG;
	return was >> nr % BITS_PER_LONG & 1;
}

static inline void memzero_explicit(void *ptr, size_t size)
{
	memset(ptr, 0, size);
	__asm__ __volatile__("" : : "r"(ptr) : "memory");
}

#define might_sleep()		((void)0)
#define cond_resched()		((void)0)

#include <karena/user/list.h>
#include <karena/user/locks.h>

#endif
