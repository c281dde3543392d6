/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* As much of KUnit as it takes to run its suites in userspace. */
#ifndef _KARENA_USER_KUNIT_TEST_H
#define _KARENA_USER_KUNIT_TEST_H

#include <karena/user/basics.h>

struct kunit {
	const char *name;
	void *priv;
};

struct kunit_case {
	const char *name;
	void (*run_case)(struct kunit *test);
};

struct kunit_suite {
	const char *name;
	int (*init)(struct kunit *test);
	void (*exit)(struct kunit *test);
	struct kunit_case *test_cases;
	struct kunit_suite *next;
};

enum kunit_status { KUNIT_SUCCESS, KUNIT_FAILURE, KUNIT_SKIPPED };

extern struct kunit_suite *kunit_suites;
extern bool kunit_quiet;	/* about expectations that fail */

enum kunit_status kunit_run(const struct kunit_suite *suite, const struct kunit_case *one);
void kunit_register(struct kunit_suite *suite);
__printf(3, 4) void kunit_failed(const char *file, int line, const char *fmt, ...);
__attribute__((__noreturn__)) void kunit_leave(const char *skip_reason);
/* Zeroed memory that is freed when the test ends. */
void *kunit_kzalloc(struct kunit *test, size_t size, gfp_t gfp);

#define KUNIT_CASE(fn)		{ #fn, fn }
#define kunit_kmalloc		kunit_kzalloc
#define kunit_info(test, ...)	((void)(test), printf(__VA_ARGS__))
#define kunit_skip(test, why, ...)	((void)(test), kunit_leave(why))

#define kunit_test_suite(suite)							\
	__attribute__((__constructor__)) static void register_##suite(void)	\
	{									\
		kunit_register(&(suite));					\
	}

#define __KUNIT_CHECK(test, fatal, holds, ...) do {		\
	(void)(test);						\
	if (holds)						\
		break;						\
	kunit_failed(__FILE__, __LINE__, __VA_ARGS__);		\
	if (fatal)						\
		kunit_leave(NULL);				\
} while (0)

#define __KUNIT_COMPARE(test, fatal, type, format, a, op, b) do {			\
	const type __left = (type)(a), __right = (type)(b);				\
											\
	__KUNIT_CHECK(test, fatal, __left op __right, "expected %s, but got " format	\
		      " and " format, #a " " #op " " #b, __left, __right);		\
} while (0)

#define __KUNIT_INT(test, fatal, a, op, b) __KUNIT_COMPARE(test, fatal, s64, "%lld", a, op, b)
#define __KUNIT_PTR(test, fatal, a, op, b) \
	__KUNIT_COMPARE(test, fatal, __typeof__(const void *), "%p", a, op, b)

#define __KUNIT_STR(test, fatal, a, op, b) do {						\
	const char *__left = (a), *__right = (b);					\
											\
	__KUNIT_CHECK(test, fatal, __left && __right && strcmp(__left, __right) op 0,	\
		      "expected %s, but got \"%s\" and \"%s\"", #a " " #op " " #b,	\
		      __left ?: "(null)", __right ?: "(null)");				\
} while (0)

#define KUNIT_FAIL(test, ...)	__KUNIT_CHECK(test, 0, false, __VA_ARGS__)
#define KUNIT_SUCCEED(test)	((void)(test))

#define KUNIT_EXPECT_TRUE(test, x)	__KUNIT_CHECK(test, 0, x, "expected %s", #x)
#define KUNIT_EXPECT_FALSE(test, x)	KUNIT_EXPECT_TRUE(test, !(x))
#define KUNIT_EXPECT_TRUE_MSG(test, x, ...)	__KUNIT_CHECK(test, 0, x, __VA_ARGS__)
#define KUNIT_EXPECT_FALSE_MSG(test, x, ...)	KUNIT_EXPECT_TRUE_MSG(test, !(x), __VA_ARGS__)
#define KUNIT_EXPECT_EQ_MSG(test, a, b, ...)	KUNIT_EXPECT_TRUE_MSG(test, (a) == (b), __VA_ARGS__)
#define KUNIT_EXPECT_EQ(test, a, b)	__KUNIT_INT(test, 0, a, ==, b)
#define KUNIT_EXPECT_NE(test, a, b)	__KUNIT_INT(test, 0, a, !=, b)
#define KUNIT_EXPECT_LT(test, a, b)	__KUNIT_INT(test, 0, a, <, b)
#define KUNIT_EXPECT_LE(test, a, b)	__KUNIT_INT(test, 0, a, <=, b)
#define KUNIT_EXPECT_GT(test, a, b)	__KUNIT_INT(test, 0, a, >, b)
#define KUNIT_EXPECT_GE(test, a, b)	__KUNIT_INT(test, 0, a, >=, b)
#define KUNIT_EXPECT_PTR_EQ(test, a, b)	__KUNIT_PTR(test, 0, a, ==, b)
#define KUNIT_EXPECT_PTR_NE(test, a, b)	__KUNIT_PTR(test, 0, a, !=, b)
#define KUNIT_EXPECT_STREQ(test, a, b)	__KUNIT_STR(test, 0, a, ==, b)
#define KUNIT_EXPECT_STRNEQ(test, a, b)	__KUNIT_STR(test, 0, a, !=, b)
#define KUNIT_EXPECT_MEMEQ(test, a, b, n)	KUNIT_EXPECT_FALSE(test, memcmp(a, b, n))
#define KUNIT_EXPECT_NULL(test, ptr)	KUNIT_EXPECT_PTR_EQ(test, ptr, NULL)
#define KUNIT_EXPECT_NOT_NULL(test, ptr)	KUNIT_EXPECT_PTR_NE(test, ptr, NULL)
#define KUNIT_EXPECT_NOT_ERR_OR_NULL(test, ptr)	KUNIT_EXPECT_FALSE(test, IS_ERR_OR_NULL(ptr))

#define KUNIT_ASSERT_TRUE(test, x)	__KUNIT_CHECK(test, 1, x, "expected %s", #x)
#define KUNIT_ASSERT_FALSE(test, x)	KUNIT_ASSERT_TRUE(test, !(x))
#define KUNIT_ASSERT_TRUE_MSG(test, x, ...)	__KUNIT_CHECK(test, 1, x, __VA_ARGS__)
#define KUNIT_ASSERT_FALSE_MSG(test, x, ...)	KUNIT_ASSERT_TRUE_MSG(test, !(x), __VA_ARGS__)
#define KUNIT_ASSERT_EQ_MSG(test, a, b, ...)	KUNIT_ASSERT_TRUE_MSG(test, (a) == (b), __VA_ARGS__)
#define KUNIT_ASSERT_EQ(test, a, b)	__KUNIT_INT(test, 1, a, ==, b)
#define KUNIT_ASSERT_NE(test, a, b)	__KUNIT_INT(test, 1, a, !=, b)
#define KUNIT_ASSERT_LT(test, a, b)	__KUNIT_INT(test, 1, a, <, b)
#define KUNIT_ASSERT_LE(test, a, b)	__KUNIT_INT(test, 1, a, <=, b)
#define KUNIT_ASSERT_GT(test, a, b)	__KUNIT_INT(test, 1, a, >, b)
#define KUNIT_ASSERT_GE(test, a, b)	__KUNIT_INT(test, 1, a, >=, b)
#define KUNIT_ASSERT_PTR_EQ(test, a, b)	__KUNIT_PTR(test, 1, a, ==, b)
#define KUNIT_ASSERT_PTR_NE(test, a, b)	__KUNIT_PTR(test, 1, a, !=, b)
#define KUNIT_ASSERT_STREQ(test, a, b)	__KUNIT_STR(test, 1, a, ==, b)
#define KUNIT_ASSERT_STRNEQ(test, a, b)	__KUNIT_STR(test, 1, a, !=, b)
#define KUNIT_ASSERT_MEMEQ(test, a, b, n)	KUNIT_ASSERT_FALSE(test, memcmp(a, b, n))
#define KUNIT_ASSERT_NULL(test, ptr)	KUNIT_ASSERT_PTR_EQ(test, ptr, NULL)
#define KUNIT_ASSERT_NOT_NULL(test, ptr)	KUNIT_ASSERT_PTR_NE(test, ptr, NULL)
#define KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ptr)	KUNIT_ASSERT_FALSE(test, IS_ERR_OR_NULL(ptr))

#endif
