// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Copies to and from userspace. */
#include "../../support/support.h"

#include <linux/mman.h>

#include "../../support/kernel/compat.h"

static void pools_are_pages_that_hardened_usercopy_bounds(struct kunit *test)
{
	need_pools(test);
	if (!IS_ENABLED(CONFIG_HARDENED_USERCOPY) || PAGE_SIZE > 16 * KIB)
		kunit_skip(test, "needs HARDENED_USERCOPY and small pages");
	for (size_t size = 16; size < 30000; size += size / 4)
		KUNIT_EXPECT_TRUE(test, PageCompound(virt_to_page(must_alloc(test, size))));
	ka_free_all(test->priv);
}

static void a_copy_past_the_object_is_refused_quietly(struct kunit *test)
{
	static const size_t sizes[] = { 64, 3000, 50000 };
	struct ka_heap *heap = test->priv;
	struct ka_trap quiet;
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *obj = memset(must_alloc(test, sizes[i]), 1, sizes[i]);
		const size_t size = ka_usable_size(heap, obj);

		ka_trap_begin(&quiet);
		KUNIT_EXPECT_EQ(test, ka_copy_to_user(heap, NULL, obj, 1, size), -ERANGE);
		KUNIT_EXPECT_EQ(test, ka_copy_to_user(heap, NULL, obj, SIZE_MAX, 2), -ERANGE);
		KUNIT_EXPECT_EQ(test, ka_copy_from_user(heap, obj, 8, NULL, SIZE_MAX - 4), -ERANGE);
		KUNIT_EXPECT_EQ(test, ka_trap_end(&quiet), KA_MISUSE_NONE);
		KUNIT_EXPECT_TRUE(test, all_bytes(obj, 1, sizes[i]));
		ka_free(heap, obj);
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "use after free",
			      err = ka_copy_to_user(heap, NULL, obj, 0, 1));
		KUNIT_EXPECT_EQ(test, err, -EINVAL);
	}
}

static void a_copy_within_the_object_is_made(struct kunit *test)
{
#ifdef HAVE_KUNIT_VM_MMAP
	struct ka_heap *heap = test->priv;
	const unsigned long map = kunit_vm_mmap(test, NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE,
						MAP_ANONYMOUS | MAP_PRIVATE, 0);
	void __user *user = (void __user *)map;
	const struct ka_cache_opts opts = { .typesafe_by_rcu = true };
	char *text = ka_strdup(heap, "abcdefgh", GFP_KERNEL);

	KUNIT_ASSERT_TRUE(test, text && map && !IS_ERR_VALUE(map));
	KUNIT_EXPECT_EQ(test, ka_copy_to_user(heap, user, text, 5, 3), 0);
	KUNIT_EXPECT_EQ(test, ka_copy_from_user(heap, text, 1, user, 3), 0);
	KUNIT_EXPECT_STREQ(test, text, "afghefgh");
	KUNIT_EXPECT_EQ(test, ka_copy_from_user(heap, text, 2, NULL, 3), -EFAULT);
	KUNIT_EXPECT_STREQ(test, text, "af");
	ka_free(heap, text);

	/* This one is from a kmem_cache, which must allow the copy. */
	text = ka_cache_zalloc(must_cache(test, 100, &opts), GFP_KERNEL_ACCOUNT);
	KUNIT_EXPECT_EQ(test, ka_copy_to_user(heap, user, text, 0, 100), 0);
	ka_free(heap, text);
#else
	kunit_skip(test, "needs kunit_vm_mmap()");
#endif
}

static struct kunit_case cases[] = {
	KUNIT_CASE(pools_are_pages_that_hardened_usercopy_bounds),
	KUNIT_CASE(a_copy_past_the_object_is_refused_quietly),
	KUNIT_CASE(a_copy_within_the_object_is_made),
	{}
};

HEAP_SUITE(usercopy, binned, cases);
