/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What karena's own sources take for granted in the kernel. The build includes this first. */
#ifndef KA_USER_COMPAT_H
#define KA_USER_COMPAT_H

#define pr_fmt(fmt) "karena: " fmt

#include <ctype.h>
#include <strings.h>

#include <karena/user/basics.h>

#define EXPORT_SYMBOL_KARENA(symbol)	extern __typeof__(symbol) symbol
#define IS_ENABLED(option)	(__stringify(option)[0] == '1')
#define __ro_after_init
#define _RET_IP_		((unsigned long)__builtin_return_address(0))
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
#pragma GCC visibility pop

#endif
