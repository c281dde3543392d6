// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Commits the fault that its parameter names, for the runner to catch. */
#include <linux/delay.h>
#include <linux/mutex.h>

#include <karena/array.h>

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
	char *obj = hide(ka_alloc(ka_default_heap, 64, GFP_KERNEL));

	WRITE_ONCE(obj[64], 1);
	ka_free(ka_default_heap, obj);
}

static void use_after_free(void)
{
	char *obj = ka_alloc(ka_default_heap, 64, GFP_KERNEL), *next;

	ka_free(ka_default_heap, obj);
	next = ka_alloc(ka_default_heap, 64, GFP_KERNEL);
	READ_ONCE(*(char *)hide(obj));
	ka_free(ka_default_heap, next);
}

static void sleep_in_a_hit(void)
{
	void *obj;

	ka_free(ka_default_heap, ka_alloc(ka_default_heap, 64, GFP_KERNEL));
	preempt_disable();
	obj = ka_alloc(ka_default_heap, 64, GFP_KERNEL);
	preempt_enable();
	ka_free(ka_default_heap, obj);
}

static void atomic_free(void)
{
	void *obj = ka_alloc(ka_default_heap, 64, GFP_KERNEL);

	preempt_disable();
	ka_free(ka_default_heap, obj);
	preempt_enable();
}

static struct ka_heap *heap;
static void *chain;

/* Reachable only through heap objects, small and large. */
static void held(void)
{
	static const size_t sizes[] = { 24, 4096, 65536, 70000, 5 << 20 };

	heap = ka_heap_create("held", NULL);
	for (size_t i = 0; i < 4 * ARRAY_SIZE(sizes); i++) {
		void **link = ka_kvalloc(heap, sizes[i / 4], GFP_KERNEL);

		link[0] = chain;
		link[1] = kmalloc(100, GFP_KERNEL);
		chain = link;
	}
}

static void lost(void)
{
	heap = ka_heap_create("lost", NULL);
	for (int i = 0; i < 8; i++) {
		hide(ka_alloc(heap, 40, GFP_KERNEL));
		hide(ka_alloc(heap, 65536, GFP_KERNEL));
	}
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
		FAULT(use_after_free), FAULT(sleep_in_a_hit), FAULT(held), FAULT(lost),
		FAULT(atomic_free),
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
	for (void **link = chain; link; link = link[0])
		kfree(link[1]);
	if (heap)
		ka_free_all(heap);
	ka_heap_destroy(heap);
}

module_init(faulty_init);
module_exit(faulty_exit);
MODULE_DESCRIPTION("Faults for karena's VM runner to catch");
MODULE_LICENSE("Dual MIT/GPL");
