// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "owner.h"

struct ka_heap *test_heap;
struct destroy_watch on_destroy;

struct owner owner_of(u32 value)
{
	struct owner owner = { ka_alloc(test_heap, sizeof(value), GFP_KERNEL | __GFP_NOFAIL) };

	*owner.value = value;
	return owner;
}

u32 value_of(const struct owner *owner)
{
	if (!owner || (unsigned long)owner % __alignof__(*owner))
		return ~0U;
	return owner->value ? *owner->value : 0;
}

void owner_destroy(struct owner *owner)
{
	if (on_destroy.fn)
		on_destroy.fn(owner, on_destroy.arg);
	ka_free(test_heap, owner->value);
}

int owner_copy(struct owner *to, const struct owner *from, gfp_t gfp)
{
	if (!from->value)
		return 0;
	to->value = ka_memdup(test_heap, from->value, sizeof(*from->value), gfp);
	return to->value ? 0 : -ENOMEM;
}

bool owner_equal(const struct owner *a, const struct owner *b)
{
	return value_of(a) == value_of(b);
}

bool owner_is_multiple(const struct owner *owner, void *of)
{
	return value_of(owner) % *(u32 *)of == 0;
}

void trial_arm(struct trial *trial, unsigned long attempt)
{
	if (trial->failing)
		ka_heap_fail_from(test_heap, attempt);
}

bool trial_failed(struct trial *trial, int err)
{
	trial_arm(trial, ULONG_MAX);
	if (err != -ENOMEM)
		return false;
	KUNIT_ASSERT_TRUE(trial->test, trial->failing);
	trial->failures++;
	return true;
}

void run_trials(struct kunit *test, void (*run)(struct trial *trial))
{
	struct trial trial = { .test = test };

	ka_heap_fail_from(ka_default_heap, 1);
	/* A fixed container seldom allocates, and the hash seed changes the course of a run. */
	for (int round = 0; round < (script.bytes ? 2 : 20) && !trial.failures; round++) {
		trial.seed = round + 1;
		trial.failing = round;
		script.at = 0;
		ka_arena_init(&trial.arena, test_heap);
		run(&trial);
		on_destroy.fn = NULL;
		ka_arena_release(&trial.arena);
		KUNIT_ASSERT_EQ(test, stats_of(test_heap).live_objects, 0);
	}
	KUNIT_EXPECT_TRUE(test, trial.failures || script.bytes);
}
