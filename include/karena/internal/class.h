/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Size classes: steps of 16 up to 256, then 288, then four steps per doubling.
 *
 * Each class is a multiple of the largest power of two that divides any size
 * it serves, which is what keeps kmalloc's alignment rule. Where DMA may not be
 * coherent, a size skips the classes that are less aligned than kmalloc's
 * object would be. That is known only at load, and is in the table. So is
 * that a size over KA_MAX_SLAB skips those that are not whole pages.
 */
#ifndef _KARENA_INTERNAL_CLASS_H
#define _KARENA_INTERNAL_CLASS_H

#include <karena/types.h>

#define KA_CLASSES	45
#define KA_MIN_ALIGN	16
#define KA_MAX_POOLED	32768

/* The two functions below, tabulated for sizes that are not constant. */
struct ka_class_tables {
	u16 size[KA_CLASSES];
	u8 index[KA_MAX_POOLED / KA_MIN_ALIGN];
};

extern struct ka_class_tables __ka_classes;

static __always_inline unsigned int __ka_class_of(size_t size)
{
	unsigned int last = (unsigned int)size - 1;
	unsigned int doubling;

	if (size <= 288)
		return size <= 256 ? last / 16 : 16;
	doubling = 31 - __builtin_clz(last);
	return 17 + (doubling - 8) * 4 + (last >> (doubling - 2)) % 4;
}

static __always_inline size_t __ka_class_size(unsigned int cls)
{
	if (cls <= 16)
		return cls < 16 ? (cls + 1) * 16 : 288;
	return (size_t)(5 + (cls - 17) % 4) * 64 << (cls - 17) / 4;
}

static __always_inline bool ka_size_has_class(size_t size)
{
	return size - 1 < KA_MAX_POOLED;
}

static __always_inline size_t ka_class_of(size_t size)
{
	const bool table_agrees = size <= KA_MAX_SLAB &&
				  (!(KA_MIN_ALIGN % KA_DMA_ALIGN) || !(size % KA_DMA_ALIGN));

	if (__builtin_constant_p(size) && table_agrees)
		return __ka_class_of(size);
	return __ka_classes.index[(size - 1) / KA_MIN_ALIGN];
}

static __always_inline size_t ka_class_size(size_t cls)
{
	if (__builtin_constant_p(cls))
		return __ka_class_size(cls);
	return __ka_classes.size[cls];
}

#endif
