/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The hash index: groups of six slots, two to a cache line. A slot has a tag, made
 * of seven bits of the hash, and an element's index. All six tags are compared at
 * once, in one word.
 *
 * An element whose group is full goes to the next with room, and sets one of 16
 * overflow bits in each group that it passes. A search goes on only while its own
 * bit is set, so there are no tombstones. Only a rebuild clears those bits.
 */
#ifndef _KARENA_INTERNAL_INDEX_H
#define _KARENA_INTERNAL_INDEX_H

#include <karena/internal/array.h>

#define KA_GROUP_SLOTS	6
#define KA_TAG_ONES	0x010101010101ULL
#define KA_TAG_TOPS	(KA_TAG_ONES << 7)

/* The load is at most 3/4. */
#define KA_GROUPS_FOR(len)	((len) / 9 * 2 + ((len) % 9 * 2 + 8) / 9)

/* At that load, random hashes pass this many groups about once in 10^15 times. */
#define KA_PROBE_ALARM	160

struct ka_group {
	u64 control;	/* six tags, 0 where empty, and then the overflow bits */
	u32 index[KA_GROUP_SLOTS];
};

struct ka_index {
	struct ka_array groups;
	u64 seed[2];
	u32 limit;	/* an insert at this length rebuilds first; 0 to ask for that */
	u32 stale;	/* removals that left overflow bits behind */
	u32 longest;	/* the most groups that any insert passed */
	bool strong;
};

static __always_inline size_t ka_index_home(const struct ka_index *index, u64 hash)
{
	return (hash >> 32) * index->groups.len >> 32;
}

static __always_inline size_t ka_index_after(const struct ka_index *index, size_t group)
{
	return group + 1 == index->groups.len ? 0 : group + 1;
}

static __always_inline u64 ka_hash_tag(u64 hash)
{
	return (u32)hash >> 25 | 0x80;
}

static __always_inline unsigned int ka_overflow_bit(u64 hash)
{
	return ((u32)hash >> 21 | 0x30) % 64;
}

/* The top bit of each slot that has this tag, and rarely of another that is in use. */
static __always_inline u64 ka_group_match(u64 control, u64 hash)
{
	const u64 differs = control ^ ka_hash_tag(hash) * KA_TAG_ONES;

	return (differs - KA_TAG_ONES) & ~differs & KA_TAG_TOPS;
}

static __always_inline unsigned int ka_first_slot(u64 match)
{
	if (sizeof(long) < sizeof(match) && !(u32)match)
		return 4 + (unsigned int)__builtin_ctzl(match >> 32) / 8;
	return (unsigned int)__builtin_ctzl(match) / 8;
}

static __always_inline void ka_index_insert(struct ka_index *index, struct ka_group *groups,
					    u64 hash, u32 elem)
{
	size_t at = ka_index_home(index, hash);
	unsigned int slot;
	u32 passed = 0;

	while (ka_unlikely(!(~groups[at].control & KA_TAG_TOPS))) {
		groups[at].control |= 1ULL << ka_overflow_bit(hash);
		at = ka_index_after(index, at);
		if (++passed > index->longest) {
			index->longest = passed;
			if (passed > KA_PROBE_ALARM && !index->strong)
				index->limit = 0;
		}
	}
	slot = ka_first_slot(~groups[at].control & KA_TAG_TOPS);
	groups[at].control |= ka_hash_tag(hash) << 8 * slot;
	groups[at].index[slot] = elem;
}

/* Where a search ended. */
struct ka_place {
	struct ka_group *group;
	unsigned int slot;
	u32 passed;
};

static __always_inline void ka_index_erase(struct ka_index *index, struct ka_place place)
{
	place.group->control &= ~(0xffULL << 8 * place.slot);
	if (ka_unlikely(place.passed) && ++index->stale > index->groups.len / 2)
		index->limit = 0;
}

int __must_check __ka_index_resize(struct ka_ref groups, size_t len, gfp_t gfp);
void __ka_index_wipe(struct ka_index *index, struct ka_ref groups, bool siphash);

#endif
