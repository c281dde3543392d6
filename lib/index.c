// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The slow paths of the hash index: sizing, clearing and rebuilding it, and clearing the
 * overflow bits that a removal leaves. <karena/internal/index.h> describes its layout.
 *
 * The index holds nothing that cannot be recomputed from the entries. So it grows by allocating
 * a new store, freeing the old one, and inserting every entry again. The same rebuild, in place
 * and with a new seed, switches it to SipHash.
 */
#include "internal.h"

/* 0 and KA_TAG_REMOVED are reserved. Their substitutes keep the low bits of the hash. */
#define TAG(n)		(((n) < 2 ? (n) + 0x80 : (n)) * KA_TAG_ONES)
#define TAGS_4(n)	TAG(n), TAG((n) + 1), TAG((n) + 2), TAG((n) + 3)
#define TAGS_16(n)	TAGS_4(n), TAGS_4((n) + 4), TAGS_4((n) + 8), TAGS_4((n) + 12)
#define TAGS_64(n)	TAGS_16(n), TAGS_16((n) + 16), TAGS_16((n) + 32), TAGS_16((n) + 48)

const u64 __ka_tags[256] = { TAGS_64(0), TAGS_64(64), TAGS_64(128), TAGS_64(192) };
EXPORT_SYMBOL_KARENA(__ka_tags);

/* ka_table_hash() for slow paths, on an index that has been set up. */
u64 ka_index_hash(struct ka_ref ref, const void *key)
{
	struct ka_hasher h = ka_hasher_start(ka_index(ref)->seed, ka_index(ref)->strong);

	ref.type->hash(&h, key);
	return ka_hasher_end(&h);
}

/* How many groups fit in the store, beside the log. */
static size_t nr_groups(struct ka_ref ref)
{
	const size_t cap = ka_store_capacity(ka_table_groups(ref));

	return cap - cap / (KA_LOG_SHARE + 1);
}

static u32 *log_of(struct ka_ref ref)
{
	return ka_store_slot(ka_table_groups(ref), nr_groups(ref));
}

/* In entries, each of which is the number of a group. */
static size_t log_size(struct ka_ref ref)
{
	return (ka_store_capacity(ka_table_groups(ref)) - nr_groups(ref)) *
	       (sizeof(struct ka_group) / sizeof(u32));
}

/*
 * The entries that fit without growth. That is a load of 7/12, where few groups overflow; or up
 * to 3/4 for inline storage and after a reserve.
 */
size_t ka_index_capacity(struct ka_ref ref)
{
	const u64 len = (ka_store_is_inline(ka_table_groups(ref)) ? 9ULL : 7) * nr_groups(ref) / 2;

	return max_t(size_t, min_t(u64, len, KA_MAX_LEN), ka_index(ref)->reserved);
}

bool ka_index_needs_siphash(struct ka_ref ref)
{
	return ka_index(ref)->longest > KA_PROBE_LIMIT && !ka_index(ref)->strong;
}

/* A limit of 0 sends every insert to the slow path, to be logged or to switch to SipHash. */
static void set_limit(struct ka_ref ref)
{
	struct ka_index *index = ka_index(ref);

	index->limit = index->logging || ka_index_needs_siphash(ref) ? 0 : ka_index_capacity(ref);
}

/* Empty every group. The first seed is drawn here, and so is a new one for SipHash. */
static void clear_all(struct ka_ref ref)
{
	struct ka_index *index = ka_index(ref);
	const bool upgrade = ka_index_needs_siphash(ref) || (*ref.type->siphash && !index->strong);

	if (upgrade || !(index->seed[0] | index->seed[1]))
		__ka_hash_seed(index->seed);
	index->strong |= upgrade;
	index->longest = 0;
	index->logging = false;
	index->groups.len = nr_groups(ref);
	memset(ka_table_controls(ref), 0, index->groups.len * sizeof(u64));
	set_limit(ref);
}

/* Empty only the groups in use: each logged one, and those that overflow bits lead to. */
static void clear_logged(struct ka_ref ref)
{
	struct ka_index *index = ka_index(ref);
	u64 *controls = ka_table_controls(ref);
	const u32 *log = log_of(ref);

	while (index->logged) {
		for (size_t at = log[--index->logged], more = true; more;
		     at = ka_index_after(index, at)) {
			more = controls[at] >> 8 * KA_GROUP_SLOTS;
			controls[at] = 0;
		}
	}
}

/* The high bit of each tag that is KA_TAG_REMOVED. Unlike ka_group_match(), this is exact. */
static u64 removed_tags(u64 control)
{
	const u64 low = 0x7f * KA_TAG_ONES, other = control ^ KA_TAG_REMOVED * KA_TAG_ONES;

	return ~(((other & low) + low) | other) & 0x80 * KA_TAG_ONES;
}

/* For an index that is empty. */
static void start_logging(struct ka_ref ref)
{
	ka_index(ref)->logged = 0;
	ka_index(ref)->logging = log_size(ref);
	set_limit(ref);
}

/*
 * Empty the index, for _clear and _forget. It reads no key, since the caller may have freed
 * them. Under a destroy hook it keeps the KA_TAG_REMOVED tags, which the outer call needs.
 */
void __ka_index_clear(struct ka_ref ref)
{
	struct ka_index *index = ka_index(ref);
	u64 *controls = ka_table_controls(ref);

	if (!index->groups.len || (ka_busy(ref) && !ka_sparse_len(ref)))
		return;
	if (ka_busy(ref)) {
		for (size_t at = 0; at < index->groups.len; at++)
			controls[at] = removed_tags(controls[at]) >> 7;
	} else if (ka_index_needs_siphash(ref) || (ka_sparse_len(ref) && !index->logging)) {
		clear_all(ref);
	} else if (ka_sparse_len(ref)) {
		clear_logged(ref);
	}
	index->longest = 0;
	start_logging(ref);
}
EXPORT_SYMBOL_KARENA(__ka_index_clear);

/*
 * Empty the next slot that has KA_TAG_REMOVED, and return its entry's index. There must be one,
 * in *@group or after it.
 */
size_t ka_index_pop_removed(struct ka_ref ref, size_t *group)
{
	u64 *controls = ka_table_controls(ref), removed;
	size_t slot = 0;

	while (!(removed = removed_tags(controls[*group])))
		++*group;
	while (!(removed >> 8 * slot & 0x80))
		slot++;
	controls[*group] &= ~(0xffULL << 8 * slot);
	return ka_index_slots(ka_index(ref), controls, *group)[slot];
}

/* Once the log is full, logging stops and inserts can take the fast path. */
static void log_insert(struct ka_ref ref, u64 hash)
{
	struct ka_index *index = ka_index(ref);

	if (index->logged < log_size(ref)) {
		log_of(ref)[index->logged++] = ka_index_first_group(index, hash);
	} else {
		index->logging = false;
		set_limit(ref);
	}
}

/* The index must have capacity for the entry. */
void ka_index_add(struct ka_ref ref, u64 hash, size_t elem)
{
	if (ka_index(ref)->logging)
		log_insert(ref, hash);
	ka_index_insert(ka_index(ref), ka_table_controls(ref), hash, elem);
}

/*
 * Rebuild at a cost that depends only on the entries. Returns false if the log filled up, or
 * SipHash is needed.
 */
static bool refill_logged(struct ka_ref ref)
{
	struct ka_cursor at = {};
	size_t index;

	clear_logged(ref);
	while (ka_index(ref)->logging && !ka_index_needs_siphash(ref)) {
		if (!ka_sparse_advance(ref, &at, &index))
			return true;
		ka_index_add(ref, ka_index_hash(ref, at.elem), index);
	}
	return false;
}

/* Rebuild in place. If a probe exceeds KA_PROBE_LIMIT, start again with SipHash. */
void ka_index_rebuild(struct ka_ref ref)
{
	struct ka_index *index = ka_index(ref);

	index->groups.len = nr_groups(ref);
	if (!index->groups.len || (index->logging && refill_logged(ref)))
		return;
	do {
		clear_all(ref);
		if (ka_sparse_len(ref))
			ref.type->index_all(ref.c);
	} while (ka_index_needs_siphash(ref));
}

/* Replace the store with one for @groups, and rebuild. A failure leaves the old index as it was. */
static int resize(struct ka_ref ref, size_t groups, size_t reserved, gfp_t gfp)
{
	const struct ka_store store = ka_table_groups(ref);
	struct ka_store fresh = store;
	struct ka_buffer buffer = {};
	int err;

	fresh.raw = &buffer;
	err = ka_store_reserve(fresh, KA_WITH_LOG(groups), gfp);
	if (err)
		return err;
	ka_store_free(store);
	*store.raw = buffer;
	ka_index(ref)->reserved = reserved;
	ka_index(ref)->limit = 0;
	ka_index(ref)->logging = false;
	ka_index_rebuild(ref);
	return 0;
}

/* Set up inline groups on first use, or switch to SipHash. Returns 1 if it rebuilt the index. */
static int make_ready(struct ka_ref ref)
{
	if (ka_index(ref)->groups.len && !ka_index_needs_siphash(ref))
		return 0;
	ka_index_rebuild(ref);
	return 1;
}

/*
 * Grow, by at least doubling, until @len entries fit. Returns 0, an errno, or 1 if the index
 * was rebuilt, after which earlier hashes may be stale.
 */
int ka_index_expand(struct ka_ref ref, size_t len, gfp_t gfp)
{
	if (len <= ka_index_capacity(ref))
		return make_ready(ref);
	return ka_store_check_len(&ref.type->elems, len) ?:
	       resize(ref, max3(2 * nr_groups(ref), len / 7 * 2 + 2, (size_t)2), 0, gfp) ?: 1;
}

/* A reserve may fill an index to 3/4. One with entries at least doubles, to bound rebuilds. */
int ka_index_reserve(struct ka_ref ref, size_t total, gfp_t gfp)
{
	const size_t need = KA_GROUPS_FOR(total), nr = nr_groups(ref);
	struct ka_index *index = ka_index(ref);
	int err;

	if (need > nr) {
		err = resize(ref, ka_sparse_len(ref) ? max(need, 2 * nr) : need, total, gfp);
		if (err)
			return err;
	} else {
		index->reserved = max_t(size_t, index->reserved, total);
		make_ready(ref);
	}
	if (ka_sparse_len(ref))
		set_limit(ref);
	else
		start_logging(ref);
	return 0;
}

/* Resize only if that frees memory. */
int ka_index_shrink(struct ka_ref ref, gfp_t gfp)
{
	const size_t len = ka_sparse_len(ref), need = KA_WITH_LOG(KA_GROUPS_FOR(len));
	const struct ka_store store = ka_table_groups(ref);

	if (!store.raw->cap || store.layout->backing != KA_BACKING_HEAP ||
	    (need > store.layout->nr_inline &&
	     ka_quantize(ka_allocator(ref), need * store.layout->size) >=
	     ka_store_allocated(store)))
		return 0;
	return resize(ref, KA_GROUPS_FOR(len), len, gfp);
}

/* The most groups passed by an entry in group @at that has the overflow bit of @hash. */
static size_t most_passed(struct ka_ref ref, size_t at, u64 hash)
{
	const struct ka_index *index = ka_index(ref);
	u64 *controls = ka_table_controls(ref);
	const u64 low_bits = 0xf * KA_TAG_ONES;
	u64 match = ka_group_match(controls[at] & low_bits, ka_hash_tags(hash) & low_bits);
	size_t most = 0;

	for (; match; match &= match - 1) {
		const size_t slot = ka_first_slot(match);
		const u8 tag = controls[at] >> 8 * slot;
		size_t first;

		if (tag <= KA_TAG_REMOVED || (tag ^ hash) & 0xf)
			continue;
		first = ka_index_slots(index, controls, at)[slot];
		first = ka_index_first_group(index, ka_index_hash(ref, ka_array_slot(ref, first)));
		most = max(most, at >= first ? at - first : at + index->groups.len - first);
	}
	return most;
}

/*
 * An entry with @hash has been removed, which had set its overflow bit in @passed groups. Walk
 * back from the last group that the bit leads to, and clear it wherever no other entry needs
 * it. @needed is how many groups before @at the entries seen so far have passed.
 */
void __ka_index_clear_overflow(struct ka_ref ref, u64 hash, u32 passed)
{
	const struct ka_index *index = ka_index(ref);
	const u64 bit = ka_overflow_bit(hash);
	u64 *controls = ka_table_controls(ref);
	size_t at = ka_index_first_group(index, hash) + passed, ahead = passed, needed = 0;

	if (at >= index->groups.len)
		at -= index->groups.len;
	for (; controls[at] & bit && ahead + 1 < (size_t)passed + index->longest; ahead++)
		at = ka_index_after(index, at);
	for (; ahead; ahead--) {
		needed = max(needed, most_passed(ref, at, hash));
		if (needed >= ahead)
			return;
		at = (at ?: index->groups.len) - 1;
		if (needed)
			needed--;
		else if (ahead <= passed)
			controls[at] &= ~bit;
	}
}
EXPORT_SYMBOL_KARENA(__ka_index_clear_overflow);
