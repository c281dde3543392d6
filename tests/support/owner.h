/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* For container tests: an element that owns memory, and a way to fail each allocation in turn. */
#ifndef TESTS_OWNER_H
#define TESTS_OWNER_H

#include "support.h"

#include <karena/storage.h>

/* The running test's heap, for definitions to name. */
extern struct ka_heap *test_heap;

/*
 * A hook that runs twice is a double free, and one that never runs is a leak. The
 * alignment is more than any allocator gives unasked. All zeroes has the value 0.
 */
struct owner {
	u32 *value;
} __aligned(64);

struct owner owner_of(u32 value);
u32 value_of(const struct owner *owner);
void owner_destroy(struct owner *owner);
int owner_copy(struct owner *to, const struct owner *from, gfp_t gfp);
bool owner_equal(const struct owner *a, const struct owner *b);
bool owner_is_multiple(const struct owner *owner, void *of);

/* If it is set, owner_destroy() calls this first. It is cleared for each test. */
extern struct destroy_watch {
	void (*fn)(const struct owner *dying, void *arg);
	void *arg;
} on_destroy;

#define OWNER_HOOKS	.destroy = owner_destroy, .copy = owner_copy, .equal = owner_equal

/* An emulated kernel under KASAN is a hundred times slower than a process. */
#ifdef __KERNEL__
#define STEPS	600
#else
#define STEPS	6000
#endif

/* A run of random operations against a model. */
struct trial {
	struct kunit *test;
	struct ka_arena arena;
	u64 seed;
	bool failing;
	unsigned int failures;
};

/* Call @run as it is, and again with allocations failing. The default heap always fails. */
void run_trials(struct kunit *test, void (*run)(struct trial *trial));
void trial_arm(struct trial *trial, unsigned long attempt);
bool trial_failed(struct trial *trial, int err);

/*
 * Evaluate @call until it gives something other than -ENOMEM, with the first,
 * then the second allocation failing, and so on. @unchanged follows each failure.
 */
#define ATTEMPT(trial, call, unchanged) ({				\
	unsigned long __attempt = 0;					\
	int __result;							\
									\
	for (;;) {							\
		trial_arm(trial, ++__attempt);				\
		__result = (call);					\
		if (!trial_failed(trial, __result))			\
			break;						\
		unchanged;						\
	}								\
	__result;							\
})

/* The same, and after each failure @where must be the address that it was. */
#define ATTEMPT_IN_PLACE(trial, call, unchanged, where) ({				\
	const void *__was = (where);							\
											\
	ATTEMPT(trial, call, ({								\
		unchanged;								\
		KUNIT_ASSERT_TRUE((trial)->test, !(where) || (where) == __was);		\
	}));										\
})

/* In a file that is included once for each type, T(len) is that type's len(). */
#define T(suffix)	__ka_expand(TYPE, _##suffix)

#endif
