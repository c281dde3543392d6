/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The calls of a heap that only the kernel has. <karena/heap.h> includes this. */
#ifndef _KARENA_KERNEL_H
#define _KARENA_KERNEL_H

#include <karena/types.h>

struct device;
struct ka_heap;
struct ka_heap_opts;

/**
 * devm_ka_heap_create() - Make a heap that goes when a device is unbound.
 * @dev: The device.
 * @name: As for ka_heap_create(), or %NULL for the device's name.
 * @opts: As for ka_heap_create().
 *
 * Objects still live then are freed with it, as devm_kmalloc()'s are. Do not
 * pass this heap to ka_heap_destroy().
 *
 * Context: May sleep.
 * Return: The heap, or %NULL.
 */
struct ka_heap *__must_check devm_ka_heap_create(struct device *dev, const char *name,
						 const struct ka_heap_opts *opts);

void __ka_free_rcu(struct ka_heap *heap, const void *ptr, size_t offset);

/**
 * ka_free_rcu() - Free an object after an RCU grace period.
 * @heap: The heap it came from.
 * @ptr: As for ka_free(), but typed. Freeing it again, by any call, is reported and refused.
 * @member: The name of a struct rcu_head in it. Nothing else is written until then.
 *
 * The object counts as live meanwhile. Trimming, emptying or destroying the heap
 * waits for it, so a module needs no rcu_barrier().
 *
 * Context: Any. Like kfree_rcu(), also under a raw_spinlock_t on PREEMPT_RT.
 */
#define ka_free_rcu(heap, ptr, member) do {					\
	static_assert(__same_type((ptr)->member, struct rcu_head));		\
	__ka_free_rcu(heap, ptr, offsetof(__typeof__(*(ptr)), member));		\
} while (0)

/**
 * ka_copy_to_user() - Copy part of an object to userspace, and never more than the object.
 * @heap: The heap it came from.
 * @to: The user's buffer.
 * @obj: The start of a live object.
 * @offset: Where in it to begin.
 * @n: Bytes.
 *
 * Context: Task. May sleep.
 * Return: 0 or -EFAULT. With nothing copied: -ERANGE, quietly, if the bytes pass
 * its usable size; or -EINVAL, after a report, if @obj is no live object.
 */
int __must_check ka_copy_to_user(struct ka_heap *heap, void __user *to, const void *obj,
				 size_t offset, size_t n);

/**
 * ka_copy_from_user() - Fill part of an object from userspace, and never more than the object.
 * @heap: The heap it came from.
 * @obj: The start of a live object.
 * @offset: Where in it to begin.
 * @from: The user's buffer.
 * @n: Bytes. After -EFAULT, those that could not be read are zero.
 *
 * Context: Task. May sleep.
 * Return: As ka_copy_to_user().
 */
int __must_check ka_copy_from_user(struct ka_heap *heap, void *obj, size_t offset,
				   const void __user *from, size_t n);

#endif
