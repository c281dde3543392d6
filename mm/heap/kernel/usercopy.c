// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Copies to and from userspace that cannot pass the end of an object. Hardened usercopy bounds
 * a copy only by the pool's compound page, and a module cannot hook it.
 */
#include "../heap.h"

#include <linux/uaccess.h>

static int check(struct ka_heap *heap, const void *ptr, size_t offset, size_t n, const char *call)
{
	struct ka_object obj = {};

	if (!ZERO_OR_NULL_PTR(ptr) && !ka_identify(heap, ptr, call, &obj))
		return -EINVAL;
	/* No report: userspace may have chosen these. */
	return offset <= obj.size && n <= obj.size - offset ? 0 : -ERANGE;
}

int ka_copy_to_user(struct ka_heap *heap, void __user *to, const void *obj, size_t offset, size_t n)
{
	const int err = check(heap, obj, offset, n, __func__);

	return !err && copy_to_user(to, obj + offset, n) ? -EFAULT : err;
}
EXPORT_SYMBOL_KARENA(ka_copy_to_user);

int ka_copy_from_user(struct ka_heap *heap, void *obj, size_t offset, const void __user *from,
		      size_t n)
{
	const int err = check(heap, obj, offset, n, __func__);

	return !err && copy_from_user(obj + offset, from, n) ? -EFAULT : err;
}
EXPORT_SYMBOL_KARENA(ka_copy_from_user);
