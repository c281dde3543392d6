// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The map and the sorted map against a table by key. Keys and values both own memory. */
#include "../support/owner.h"

#include <karena/map.h>
#include <karena/sorted_map.h>

#define KEYS	120
#define entry_t	T(elem_t)
#define WITH(macro, ...)	macro(__VA_ARGS__)

struct model {
	size_t len;
	bool live[KEYS];
	u32 value[KEYS];
	int index[KEYS];
};

static void model_put(struct model *model, u32 key, u32 value)
{
	if (!model->live[key])
		model->index[key] = -1;
	model->len += !model->live[key];
	model->live[key] = true;
	model->value[key] = value;
}

static void model_remove(struct model *model, u32 key)
{
	model->len -= model->live[key];
	model->live[key] = false;
}

/* Eight keys share each hash, so that groups overflow all the time. */
static void owner_hash(struct ka_hasher *h, const struct owner *key)
{
	ka_hash_u64(h, *key->value / 8);
}

static bool owner_less(const struct owner *a, const struct owner *b)
{
	return *a->value < *b->value;
}

/* Only a key's hook calls back, so that it knows which entry is dying. */
static struct destroy_watch on_destroy_key;

static void key_destroy(struct owner *key)
{
	if (on_destroy_key.fn && key->value)
		on_destroy_key.fn(key, on_destroy_key.arg);
	owner_destroy(key);
}

struct reentry {
	struct trial *trial;
	void *m;
	struct model *model;
	unsigned int depth;
};

#define HOOKS									\
	.hash = owner_hash, .equal = owner_equal, .less = owner_less,		\
	.destroy_key = key_destroy, .copy_key = owner_copy,			\
	.destroy_value = owner_destroy, .copy_value = owner_copy

#define EACH	ka_map_for_each
#define SORTED	0

KA_DEFINE_MAP_IN(hashed, struct owner, struct owner, KA_HEAP(test_heap), HOOKS);
#define TYPE	hashed
#define INIT(m)
#define FIXED	0
#include "map_model.h"

KA_DEFINE_MAP_IN(fixed, struct owner, struct owner, KA_FIXED(36), HOOKS);
#define TYPE	fixed
#define INIT(m)
#define FIXED	36
#include "map_model.h"

KA_DEFINE_MAP_IN(lodger, struct owner, struct owner, KA_INLINE_THEN(4, KA_ARENA), HOOKS,
		 .siphash = true);
#define TYPE	lodger
#define INIT(m)	lodger_init(m, &trial->arena)
#define FIXED	0
#include "map_model.h"

#undef EACH
#undef SORTED
#define EACH	ka_sorted_map_for_each
#define SORTED	1

KA_DEFINE_SORTED_MAP_IN(sorted, struct owner, struct owner, KA_OWN_HEAP, HOOKS);
#define TYPE	sorted
#define INIT(m)	sorted_init(m, test_heap)
#define FIXED	0
#include "map_model.h"

static struct kunit_case cases[] = {
	KUNIT_CASE(hashed_matches_a_model),
	KUNIT_CASE(fixed_matches_a_model),
	KUNIT_CASE(lodger_matches_a_model),
	KUNIT_CASE(sorted_matches_a_model),
	{}
};

HEAP_SUITE(map_model, binned, cases);
