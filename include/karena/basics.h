/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The few kernel basics that a module's logic uses, in the kernel or out of it:
 * container_of(), ERR_PTR(), min(), lists, locks, WARN_ON() and pr_*().
 */
#ifndef _KARENA_BASICS_H
#define _KARENA_BASICS_H

#include <karena/types.h>

#ifdef __KERNEL__
#include <linux/atomic.h>
#include <linux/bug.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#else
#include <karena/user/basics.h>
#endif

#endif
