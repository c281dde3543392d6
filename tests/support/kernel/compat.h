/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the tests need that older kernels lack. */
#ifndef TESTS_COMPAT_H
#define TESTS_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
#define HAVE_KUNIT_VM_MMAP
#endif

/* Newer kernels warn of a page that is not kmalloc's, and leave it. */
#define KFREE_PUTS_ANY_PAGE	(LINUX_VERSION_CODE < KERNEL_VERSION(6, 15, 0))

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 9, 0)
#define test_alloc_disk()	blk_alloc_disk(NUMA_NO_NODE)
#else
#define test_alloc_disk()	blk_alloc_disk(NULL, NUMA_NO_NODE)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define hrtimer_setup(timer, fn, clock, mode) ({	\
	struct hrtimer *__timer = (timer);		\
							\
	hrtimer_init(__timer, clock, mode);		\
	__timer->function = (fn);			\
})
#endif

#endif
