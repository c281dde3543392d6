/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What karena's own sources take for granted in the kernel. The build includes this first. */
#ifndef KA_USER_COMPAT_H
#define KA_USER_COMPAT_H

#define pr_fmt(fmt) "karena: " fmt

#include <stdlib.h>
#include <strings.h>

#include <karena/user/basics.h>

#include "bitmap.h"

#define EXPORT_SYMBOL_KARENA(symbol)	extern __typeof__(symbol) symbol
#define IS_ENABLED(option)	(__stringify(option)[0] == '1')
#define OPTIMIZER_HIDE_VAR(var)	__asm__("" : "+r"(var))
#define __ro_after_init
#define _RET_IP_		((unsigned long)__builtin_return_address(0))
#define atomic_long_read_acquire(v)	smp_load_acquire(&(v)->counter)
#define atomic_long_dec_return_release(v) __atomic_sub_fetch(&(v)->counter, 1, __ATOMIC_RELEASE)
#define div_u64(a, b)		((u64)(a) / (b))
#define pr_err_ratelimited	pr_err

typedef struct {
	u64 key[2];
} siphash_key_t;

/* Programs have their own functions by these names. */
#define siphash		ka_siphash
#define siphash_2u64	ka_siphash_2u64
#pragma GCC visibility push(hidden)
u64 siphash(const void *bytes, size_t len, const siphash_key_t *key);
u64 siphash_2u64(u64 a, u64 b, const siphash_key_t *key);
__printf(1, 2) void ka_print(const char *fmt, ...);
/* This thread is inside fork(), and holds all of karena's locks. See mm/user/fork.c. */
extern __thread bool ka_forking __attribute__((__tls_model__("initial-exec")));
#pragma GCC visibility pop

#undef pr_err
#define pr_err(fmt, ...)	ka_print(pr_fmt(fmt), ##__VA_ARGS__)

/* The other forms of each lock are defined in terms of these. */
#undef spin_lock_init
#undef spin_unlock
#undef mutex_lock
#undef mutex_unlock
#define ka_unless_forking(call)	(unlikely(ka_forking) ? (void)0 : (void)(call))
#define spin_lock_init(lock)	((lock)->held = ka_forking)
#define spin_lock(lock)		ka_unless_forking(spin_lock(lock))
#define spin_unlock(lock)	ka_unless_forking(smp_store_release(&(lock)->held, 0))
#define mutex_lock(lock)	ka_unless_forking(pthread_mutex_lock(&(lock)->posix))
#define mutex_unlock(lock)	ka_unless_forking(pthread_mutex_unlock(&(lock)->posix))

static inline int kstrtoul(const char *text, unsigned int base, unsigned long *value)
{
	char *end;

	errno = 0;
	*value = strtoul(text, &end, base);
	return *text == '-' || end == text || *end ? -EINVAL : -errno;
}

#endif
