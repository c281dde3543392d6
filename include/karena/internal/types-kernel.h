/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _KARENA_INTERNAL_TYPES_KERNEL_H
#define _KARENA_INTERNAL_TYPES_KERNEL_H

#include <linux/errno.h>
#include <linux/gfp.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/types.h>

/* MODULE_IMPORT_NS(), in the one spelling that every kernel takes. */
MODULE_INFO(import_ns, "KARENA");

#define KA_MAX_SIZE	((size_t)INT_MAX & PAGE_MASK)
#define KA_SANITIZED	IS_ENABLED(CONFIG_KASAN_GENERIC)
#define KA_MAY_SANITIZE	KA_SANITIZED

#endif
