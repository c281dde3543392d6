// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Commits the fault that its parameter names, for the runner to catch. */
#include <linux/delay.h>
#include <linux/mutex.h>

#include <karena/heap.h>

static char *fault = "none";
module_param(fault, charp, 0);

static void *hide(void *ptr)
{
	OPTIMIZER_HIDE_VAR(ptr);
	return ptr;
}

static void oops(void)
{
	WRITE_ONCE(*(int *)hide(NULL), 1);
}

static void warning(void)
{
	WARN_ON(true);
}

static void double_free(void)
{
	void *obj = ka_alloc(ka_default_heap, 8, GFP_KERNEL);

	ka_free(ka_default_heap, obj);
	ka_free(ka_default_heap, obj);
}

static void overflow(void)
{
	char *obj = hide(ka_alloc(ka_default_heap, 21, GFP_KERNEL));

	WRITE_ONCE(obj[21], 1);
	ka_free(ka_default_heap, obj);
}

static void nest(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static void lock_order(void)
{
	static DEFINE_MUTEX(a);
	static DEFINE_MUTEX(b);

	nest(&a, &b);
	nest(&b, &a);
}

static void object_leak(void)
{
	hide(ka_alloc(ka_default_heap, 8, GFP_KERNEL));
}

static void heap_leak(void)
{
	hide(ka_heap_create("forgotten", NULL));
}

static void kmalloc_leak(void)
{
	/* Several, since a stale pointer on some stack can hide one. */
	for (int i = 0; i < 32; i++)
		hide(kmalloc(100, GFP_KERNEL));
}

static void hang(void)
{
	for (;;)
		msleep(1000);
}

static void none(void)
{
}

#define FAULT(fn) { #fn, fn }

static int __init faulty_init(void)
{
	static const struct {
		const char *name;
		void (*commit)(void);
	} faults[] = {
		FAULT(oops), FAULT(warning), FAULT(double_free), FAULT(overflow), FAULT(lock_order),
		FAULT(object_leak), FAULT(heap_leak), FAULT(kmalloc_leak), FAULT(hang), FAULT(none),
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		if (!strcmp(fault, faults[i].name)) {
			faults[i].commit();
			return 0;
		}
	}
	return -EINVAL;
}

static void __exit faulty_exit(void)
{
}

module_init(faulty_init);
module_exit(faulty_exit);
MODULE_DESCRIPTION("Faults for karena's VM runner to catch");
MODULE_LICENSE("Dual MIT/GPL");
