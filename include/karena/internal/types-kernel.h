/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _KARENA_INTERNAL_TYPES_KERNEL_H
#define _KARENA_INTERNAL_TYPES_KERNEL_H

#include <linux/errno.h>
#include <linux/gfp.h>
#include <linux/kmemleak.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/types.h>

/* MODULE_IMPORT_NS(), in the one spelling that every kernel takes. */
MODULE_INFO(import_ns, "KARENA");

#define KA_MAX_SIZE	((size_t)INT_MAX & PAGE_MASK)
#define KA_SANITIZED	IS_ENABLED(CONFIG_KASAN_GENERIC)
#define KA_MAY_SANITIZE	KA_SANITIZED

/* A larger object has pages of its own, as it has from kmalloc(). */
#define KA_MAX_SLAB	KMALLOC_MAX_CACHE_SIZE

#define KA_LINE_BYTES	SMP_CACHE_BYTES

/* The most that kmalloc() aligns an object by, to keep it in cache lines of its own for DMA. */
#ifdef ARCH_DMA_MINALIGN
#define KA_DMA_ALIGN	ARCH_DMA_MINALIGN
#else
#define KA_DMA_ALIGN	ARCH_KMALLOC_MINALIGN
#endif

/* Tell kmemleak that an object in our own pages has an owner, or has none any more. */
#define ka_kmemleak_alloc(obj, size, gfp)	kmemleak_alloc(obj, size, 1, gfp)
#define ka_kmemleak_free			kmemleak_free

#endif
