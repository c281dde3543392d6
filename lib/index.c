// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Making a hash index ready to be filled again. */
#include <karena/hash.h>
#include <karena/internal/index.h>

#define TAG(n)		(((n) < 2 ? (n) + 0x80 : (n)) * KA_TAG_ONES)
#define TAGS_4(n)	TAG(n), TAG((n) + 1), TAG((n) + 2), TAG((n) + 3)
#define TAGS_16(n)	TAGS_4(n), TAGS_4((n) + 4), TAGS_4((n) + 8), TAGS_4((n) + 12)
#define TAGS_64(n)	TAGS_16(n), TAGS_16((n) + 16), TAGS_16((n) + 32), TAGS_16((n) + 48)

const u64 __ka_tags[256] = { TAGS_64(0), TAGS_64(64), TAGS_64(128), TAGS_64(192) };
EXPORT_SYMBOL_KARENA(__ka_tags);

static bool is_right_size(struct ka_ref groups, size_t need)
{
	if (need > ka_array_capacity(groups))
		return false;
	if (!groups.raw->cap || groups.layout->supply != KA_SUPPLY_HEAP)
		return true;
	return need > groups.layout->room &&
	       ka_quantize(groups.home, need * groups.layout->size) >= ka_array_allocated(groups);
}

/*
 * Give @groups the right storage for @len elements. Returns 1 if
 * that is new storage, with nothing in it, and 0 if the old will do.
 */
int __ka_index_resize(struct ka_ref groups, size_t len, gfp_t gfp)
{
	const size_t need = KA_GROUPS_FOR(len);
	struct ka_array fresh = {};
	struct ka_ref spare = groups;
	int err;

	if (is_right_size(groups, need))
		return 0;
	spare.raw = &fresh;
	err = ka_array_reserve(spare, need, gfp);
	if (err)
		return err;
	ka_array_free(groups);
	*groups.raw = fresh;
	return 1;
}
EXPORT_SYMBOL_KARENA(__ka_index_resize);

/* Empty the index. This is when it takes a seed, and when an alarm turns it to SipHash. */
void __ka_index_wipe(struct ka_index *index, struct ka_ref groups, bool siphash)
{
	const size_t nr = ka_array_capacity(groups);
	const bool harden = !index->strong && (siphash || index->longest > KA_PROBE_ALARM);

	index->limit = ka_index_capacity(index, groups);
	if (!nr)
		return;
	if (harden || !(index->seed[0] | index->seed[1]))
		__ka_hash_seed(index->seed);
	index->strong |= harden;
	index->stale = 0;
	index->longest = 0;
	ka_array_set_len(groups, nr);
	memset(ka_array_data(groups), 0, nr * sizeof(u64));
}
EXPORT_SYMBOL_KARENA(__ka_index_wipe);
