/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The heap functions that exist only in the kernel. <karena/heap.h> includes this. */
#ifndef _KARENA_KERNEL_H
#define _KARENA_KERNEL_H

#include <karena/types.h>

struct device;
struct ka_heap;
struct ka_heap_opts;

/**
 * devm_ka_heap_create() - Create a heap that is destroyed when a device is unbound.
 * @dev: The device.
 * @name: As for ka_heap_create(), or %NULL for the device's name.
 * @opts: As for ka_heap_create().
 *
 * Objects that are still live at that time are freed, as with devm_kmalloc(). Do not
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
 * @heap: The heap that the object was allocated from.
 * @ptr: As for ka_free(), but a pointer to the object's type.
 * @member: The name of a struct rcu_head in the object.
 *
 * Until the grace period ends, only @member is written, and the object counts as live.
 * A second free of it, by any function, causes a warning and is refused.
 *
 * ka_heap_trim(), ka_free_all() and ka_heap_destroy() wait for pending frees, so a
 * module needs no rcu_barrier().
 *
 * Context: Any. Like kfree_rcu(), also under a raw_spinlock_t on PREEMPT_RT.
 */
#define ka_free_rcu(heap, ptr, member) do {					\
	static_assert(__same_type((ptr)->member, struct rcu_head));		\
	__ka_free_rcu(heap, ptr, offsetof(__typeof__(*(ptr)), member));		\
} while (0)

/**
 * ka_copy_to_user() - Copy part of an object to userspace, checking the object's bounds.
 * @heap: The heap that the object was allocated from.
 * @to: The user's buffer.
 * @obj: The start of a live object.
 * @offset: The offset in @obj of the first byte to copy.
 * @n: The number of bytes.
 *
 * Context: Task. May sleep.
 * Return: 0 or -EFAULT; -ERANGE, with no warning, if the range exceeds the object's usable
 * size; or -EINVAL, with a warning, if @obj is not a live object. The last two copy nothing.
 */
int __must_check ka_copy_to_user(struct ka_heap *heap, void __user *to, const void *obj,
				 size_t offset, size_t n);

/**
 * ka_copy_from_user() - Fill part of an object from userspace, checking the object's bounds.
 * @heap: The heap that the object was allocated from.
 * @obj: The start of a live object.
 * @offset: The offset in @obj of the first byte to copy.
 * @from: The user's buffer.
 * @n: The number of bytes. After -EFAULT, the bytes that could not be read are zero.
 *
 * Context: Task. May sleep.
 * Return: As ka_copy_to_user().
 */
int __must_check ka_copy_from_user(struct ka_heap *heap, void *obj, size_t offset,
				   const void __user *from, size_t n);

#endif
