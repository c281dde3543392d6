/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _KARENA_INTERNAL_TYPES_USER_H
#define _KARENA_INTERNAL_TYPES_USER_H

#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef long long s64;
typedef unsigned int gfp_t;

#define __GFP_DMA		0x0001u
#define __GFP_DMA32		0x0002u
#define __GFP_HIGH		0x0004u
#define __GFP_IO		0x0008u
#define __GFP_FS		0x0010u
#define __GFP_ZERO		0x0020u
#define __GFP_DIRECT_RECLAIM	0x0040u
#define __GFP_KSWAPD_RECLAIM	0x0080u
#define __GFP_NOWARN		0x0100u
#define __GFP_RETRY_MAYFAIL	0x0200u
#define __GFP_NOFAIL		0x0400u
#define __GFP_NORETRY		0x0800u
#define __GFP_MEMALLOC		0x1000u
#define __GFP_NOMEMALLOC	0x2000u
#define __GFP_THISNODE		0x4000u
#define __GFP_ACCOUNT		0x8000u
#define __GFP_RECLAIM		(__GFP_DIRECT_RECLAIM | __GFP_KSWAPD_RECLAIM)

#define GFP_NOWAIT		(__GFP_KSWAPD_RECLAIM | __GFP_NOWARN)
#define GFP_ATOMIC		(__GFP_KSWAPD_RECLAIM | __GFP_HIGH)
#define GFP_NOIO		__GFP_RECLAIM
#define GFP_NOFS		(GFP_NOIO | __GFP_IO)
#define GFP_KERNEL		(GFP_NOFS | __GFP_FS)
#define GFP_KERNEL_ACCOUNT	(GFP_KERNEL | __GFP_ACCOUNT)
#define GFP_DMA			__GFP_DMA

#define NUMA_NO_NODE		(-1)
#define ZERO_SIZE_PTR		((void *)16)
#define ZERO_OR_NULL_PTR(ptr)	((uintptr_t)(ptr) <= (uintptr_t)ZERO_SIZE_PTR)

#if !defined(static_assert) && !defined(__cplusplus)
#define static_assert		_Static_assert
#endif
#ifndef __must_check
#define __must_check		__attribute__((__warn_unused_result__))
#endif
#ifndef __always_inline
#define __always_inline		inline __attribute__((__always_inline__))
#endif
#ifndef __printf
#define __printf(fmt, args)	__attribute__((__format__(__printf__, fmt, args)))
#endif

#define KA_MAX_SIZE		((size_t)1 << (sizeof(size_t) == 8 ? 39 : 30))

#define KA_MAX_SLAB		32768
#define KA_LINE_BYTES		64
#define KA_DMA_ALIGN		1

#define ka_kmemleak_alloc(obj, size, gfp)	((void)0)

static inline void ka_kmemleak_free(const void *obj)
{
	(void)obj;
}

/* One build of the library serves programs with ASan and without. */
#define KA_MAY_SANITIZE		1

#ifdef __SANITIZE_ADDRESS__
#define KA_SANITIZED		1
#elif defined(__has_feature)
#define KA_SANITIZED		__has_feature(address_sanitizer)
#else
#define KA_SANITIZED		0
#endif

#endif
