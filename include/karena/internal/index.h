/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The hash index, which maps a hash to the index of an entry in a sparse array.
 *
 * It is an open-addressed table of groups of six slots. A slot has a tag, which is a byte of
 * the hash, and an entry's index. A group's tags are in one control word, and are compared at
 * once. The store is laid out as follows, so that a miss touches only a quarter of it:
 *
 *	every control word | every group's six indices | the log
 *
 * An entry whose group is full goes to the next with an empty slot, and sets one of 16 overflow
 * bits in each group that it passes. A search continues only while its own bit is set, so there
 * are no tombstones. The bit follows from the tag, so a removal can find the few entries that
 * may still need it, and clear it if none does.
 *
 * Only a large index has a log. The first inserts into an empty index record their groups
 * there, so that clearing a few entries need not visit every group.
 */
#ifndef _KARENA_INTERNAL_INDEX_H
#define _KARENA_INTERNAL_INDEX_H

#include <karena/internal/store.h>

#if defined(__SSE2__) && !defined(__KERNEL__)
#include <emmintrin.h>
#define KA_MATCH_STRIDE	1
#else
#define KA_MATCH_STRIDE	8
#endif

#define KA_GROUP_SLOTS	6
#define KA_TAG_REMOVED	1	/* its entry is removed, but not yet destroyed */
#define KA_TAG_ONES	0x010101010101ULL

/* The groups for @len entries at the highest load, 3/4. Written so that it cannot overflow. */
#define KA_GROUPS_FOR(len)	((len) / 9 * 2 + ((len) % 9 * 2 + 8) / 9)

/* The log takes the space of one group for each this many. */
#define KA_LOG_SHARE		256
#define KA_WITH_LOG(groups)	((groups) + (groups) / KA_LOG_SHARE)

/*
 * An insert that passes more full groups than this switches the table to SipHash. At the
 * highest load, random hashes do so about once in 10^15 inserts.
 */
#define KA_PROBE_LIMIT	160

/* This gives the store its element size. The two members are not adjacent in memory. */
struct ka_group {
	u64 control;	/* six tags, 0 where empty, and then the overflow bits */
	u32 index[KA_GROUP_SLOTS];
};

/* By the low byte of a hash: its tag, in each slot. No tag is 0 or KA_TAG_REMOVED. */
extern const u64 __ka_tags[256];

struct ka_index {
	struct ka_buffer groups;	/* its length leaves out the log; 0 until it is set up */
	u64 seed[2];
	u32 limit;	/* from this many entries on, an insert takes the slow path */
	u32 reserved;	/* entries that must fit without growth */
	u32 logged;	/* the length of the log */
	u32 longest;	/* the most groups that any insert passed */
	bool strong;	/* it uses SipHash */
	bool logging;	/* the log covers every entry */
};

/* Where a probe starts: the high half of the hash, scaled to the number of groups. */
static __always_inline size_t ka_index_first_group(const struct ka_index *index, u64 hash)
{
	return (hash >> 32) * index->groups.len >> 32;
}

static __always_inline size_t ka_index_after(const struct ka_index *index, size_t group)
{
	return group + 1 == index->groups.len ? 0 : group + 1;
}

static __always_inline u32 *
ka_index_slots(const struct ka_index *index, u64 *controls, size_t group)
{
	return (u32 *)(controls + index->groups.len) + group * KA_GROUP_SLOTS;
}

static __always_inline u64 ka_hash_tags(u64 hash)
{
	return __ka_tags[(u8)hash];
}

/* One of the top 16 bits of a control word, chosen by the low four bits of the hash. */
static __always_inline u64 ka_overflow_bit(u64 hash)
{
	return 1ULL << (hash | 0x30) % 64;
}

/*
 * A bit for each slot whose tag equals the same byte of @tags, KA_MATCH_STRIDE bits apart. The
 * lowest is exact. Without SSE2, a higher one may be for a tag that differs in its low bit.
 */
static __always_inline u64 ka_group_match(u64 control, u64 tags)
{
#if KA_MATCH_STRIDE == 1
	return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_set_epi64x(0, control),
						_mm_set_epi64x(0, tags))) & 0x3f;
#else
	return ((control ^ tags) - KA_TAG_ONES) & ~(control ^ tags) & KA_TAG_ONES << 7;
#endif
}

/* The slot of the lowest bit of a ka_group_match(), which must not be 0. */
static __always_inline size_t ka_first_slot(u64 match)
{
	if (sizeof(long) < sizeof(match) && !(u32)match)
		return 4 + (unsigned int)__builtin_ctzl(match >> 32) / 8;
	return (unsigned int)__builtin_ctzl(match) / KA_MATCH_STRIDE;
}

/*
 * There must be an empty slot. A probe over KA_PROBE_LIMIT sends the next insert to the slow
 * path.
 */
static __always_inline void
ka_index_insert(struct ka_index *index, u64 *controls, u64 hash, u32 elem)
{
	size_t at = ka_index_first_group(index, hash), slot;
	u32 passed = 0;
	u64 empty;

	while (ka_unlikely(!(empty = ka_group_match(controls[at], 0)))) {
		controls[at] |= ka_overflow_bit(hash);
		at = ka_index_after(index, at);
		if (ka_unlikely(++passed > index->longest)) {
			index->longest = passed;
			if (passed > KA_PROBE_LIMIT && !index->strong)
				index->limit = 0;
		}
	}
	slot = ka_first_slot(empty);
	controls[at] |= (u64)(u8)ka_hash_tags(hash) << 8 * slot;
	ka_index_slots(index, controls, at)[slot] = elem;
}

#endif
