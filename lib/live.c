// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A sparse array's bitmap of live slots, and the summary that lets a loop skip empty words.
 *
 * Each level of the summary has a bit for each word of the level below, set if that word is not
 * 0. Levels are added until one is short enough to scan. They share a store with the bitmap:
 *
 *	bitmap, to its capacity | level 1 | level 2 | ...
 *
 * So their offsets depend on the capacity, and a change to it rebuilds them. At every level,
 * the words past the length are uninitialised.
 */
#include "internal.h"

/* The bitmap, or one level of its summary. @cap and @len count words. */
struct level {
	unsigned long *words;
	size_t cap, len;
};

static struct level bottom(const unsigned long *words, size_t cap, size_t len)
{
	return (struct level){ (unsigned long *)words, ka_live_capacity(cap), len };
}

static struct level bitmap_of(struct ka_ref ref)
{
	const struct ka_store live = ka_live_store(ref);

	return bottom(ka_store_data(live), ka_store_capacity(live), live.raw->len);
}

/* Step to the next level of the summary. Returns false if there is none. */
static bool go_up(struct level *level)
{
	if (level->cap <= KA_LIVE_SCAN)
		return false;
	level->words += level->cap;
	level->cap = KA_WORDS_FOR(level->cap);
	level->len = KA_WORDS_FOR(level->len);
	return true;
}

/* Update the summary, after the bitmap's @word has become 0 or has stopped being 0. */
void __ka_live_summarise(struct ka_ref ref, size_t word)
{
	struct level level = bitmap_of(ref);

	for (bool any = level.words[word]; go_up(&level); any = level.words[word]) {
		ka_bit_assign(level.words, word, any);
		word /= KA_WORD_BITS;
	}
}
EXPORT_SYMBOL_KARENA(__ka_live_summarise);

static void rebuild_summary(struct ka_ref ref)
{
	struct level level = bitmap_of(ref);

	for (struct level below = level; go_up(&level); below = level) {
		memset(level.words, 0, level.len * sizeof(long));
		for (size_t word = 0; word < below.len; word++)
			ka_bit_assign(level.words, word, below.words[word]);
	}
}

/*
 * The first word from @word on that is not 0, or else the length. The top level is scanned. Any
 * other asks the level above, so the recursion is as deep as the summary.
 */
static size_t next_word(struct level level, size_t word)
{
	struct level above = level;
	size_t at = word / KA_WORD_BITS;
	unsigned long bits;

	if (word >= level.len)
		return level.len;
	if (!go_up(&above)) {
		while (word < level.len && !level.words[word])
			word++;
		return word;
	}
	bits = above.words[at] & -ka_bit_mask(word);
	if (!bits) {
		at = next_word(above, at + 1);
		if (at == above.len)
			return level.len;
		bits = above.words[at];
	}
	return at * KA_WORD_BITS + __ffs(bits);
}

size_t __ka_live_next_word(const unsigned long *words, size_t cap, size_t len, size_t word)
{
	return next_word(bottom(words, cap, len), word);
}
EXPORT_SYMBOL_KARENA(__ka_live_next_word);

/* Grow the store until it can hold the bitmap and the summary for @slots. */
int ka_live_reserve(struct ka_ref ref, size_t slots, gfp_t gfp)
{
	const struct ka_store live = ka_live_store(ref);
	const size_t need = KA_WITH_SUMMARY(KA_WORDS_FOR(slots));
	int err;

	if (need <= ka_store_capacity(live))
		return 0;
	err = ka_store_expand(live, need - live.raw->len, gfp);
	if (!err)
		rebuild_summary(ref);
	return err;
}

/* Add a word of 0 to the bitmap, and to each level of the summary that needs one. */
int ka_live_extend(struct ka_ref ref, gfp_t gfp)
{
	struct level level = bitmap_of(ref);
	size_t word = level.len;

	if (word == level.cap) {
		const int err = ka_live_reserve(ref, word * KA_WORD_BITS + 1, gfp);

		if (err)
			return err;
		level = bitmap_of(ref);
	}
	ka_sparse(ref)->live.len++;
	level.words[word] = 0;
	while (word % KA_WORD_BITS == 0 && go_up(&level)) {
		word /= KA_WORD_BITS;
		level.words[word] = 0;
	}
	return 0;
}

/* Set the length to cover @slots, whose bits must be correct already. */
void ka_live_set_len(struct ka_ref ref, size_t slots)
{
	ka_sparse(ref)->live.len = KA_WORDS_FOR(slots);
	rebuild_summary(ref);
}

/* The store's length includes the summary for a moment, so that the shrink leaves space for it. */
int ka_live_shrink(struct ka_ref ref, gfp_t gfp)
{
	const struct ka_store live = ka_live_store(ref);
	const size_t len = live.raw->len;
	int err;

	live.raw->len = KA_WITH_SUMMARY(len);
	err = __ka_store_shrink(live, gfp);
	live.raw->len = len;
	rebuild_summary(ref);
	return err;
}
