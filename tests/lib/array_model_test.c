// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The array against a plain model, under each kind of storage. */
#include "../support/owner.h"

#include <karena/array.h>

#define MODEL_MAX	200
#define FOR_EACH(name, v, it)	ka_array_for_each(name, v, it)
#define FOR_EACH_SAFE(name, v, it)	ka_array_for_each_safe(name, v, it)

/* What destroy hooks have removed from @c, for the model to follow afterwards. */
struct reentry {
	struct kunit *test;
	void *c;
	size_t n;
	u32 removed[3];
};

struct model {
	size_t len;
	u32 values[MODEL_MAX];
};

static void model_insert(struct model *model, size_t at, u32 value)
{
	for (size_t i = model->len++; i > at; i--)
		model->values[i] = model->values[i - 1];
	model->values[at] = value;
}

static void model_remove(struct model *model, size_t at, size_t n)
{
	for (model->len -= n; at < model->len; at++)
		model->values[at] = model->values[at + n];
}

static int model_find(const struct model *model, u32 value)
{
	for (size_t i = 0; i < model->len; i++)
		if (model->values[i] == value)
			return i;
	return -ENOENT;
}

KA_DEFINE_ARRAY_IN(named, struct owner, KA_HEAP(test_heap), OWNER_HOOKS);
#define TYPE	named
#define INIT(v)
#define FIXED	0
#include "array_model.h"

KA_DEFINE_ARRAY_IN(carried, struct owner, KA_OWN_HEAP, OWNER_HOOKS);
#define TYPE	carried
#define INIT(v)	carried_init(v, test_heap)
#define FIXED	0
#include "array_model.h"

KA_DEFINE_ARRAY_IN(spilling, struct owner, KA_INLINE_THEN(6, KA_HEAP(test_heap)), OWNER_HOOKS);
#define TYPE	spilling
#define INIT(v)
#define FIXED	0
#include "array_model.h"

KA_DEFINE_FIXED_ARRAY(fixed, struct owner, 12, OWNER_HOOKS);
#define TYPE	fixed
#define INIT(v)
#define FIXED	12
#include "array_model.h"

KA_DEFINE_ARRAY_IN(in_arena, struct owner, KA_ARENA, OWNER_HOOKS);
#define TYPE	in_arena
#define INIT(v)	in_arena_init(v, &trial->arena)
#define FIXED	0
#include "array_model.h"

KA_DEFINE_ARRAY_IN(inline_in_arena, struct owner, KA_INLINE_THEN(3, KA_ARENA), OWNER_HOOKS);
#define TYPE	inline_in_arena
#define INIT(v)	inline_in_arena_init(v, &trial->arena)
#define FIXED	0
#include "array_model.h"

static struct kunit_case cases[] = {
	KUNIT_CASE(named_matches_a_model),
	KUNIT_CASE(carried_matches_a_model),
	KUNIT_CASE(spilling_matches_a_model),
	KUNIT_CASE(fixed_matches_a_model),
	KUNIT_CASE(in_arena_matches_a_model),
	KUNIT_CASE(inline_in_arena_matches_a_model),
	{}
};

HEAP_SUITE(array_model, binned, cases);
