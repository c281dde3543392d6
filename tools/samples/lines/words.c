// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The most frequent words of a text, as "tr -s '[:space:]' '\n' | sort | uniq -c"
 * counts them. A map counts, an arena keeps one copy of each word, and an array
 * holds the leaders. This file is the same in the kernel and in userspace.
 */
#include "sample.h"

#include <karena/array.h>
#include <karena/map.h>
#include <karena/order.h>

#define LEADERS		10
#define LONGEST_SHOWN	60

KA_DEFINE_MAP_IN(counts, struct ka_bytes, size_t, KA_OWN_HEAP, KA_BYTES_KEYS);
KA_DEFINE_FIXED_ARRAY(leaders, struct counts_entry, LEADERS + 1);
KA_DEFINE_INLINE_ARRAY(text, char, 64);
KA_DEFINE_VIEW(entries, struct counts_entry);

static bool is_rarer(const struct counts_entry *a, const struct counts_entry *b, void *unused)
{
	return a->value != b->value ? a->value < b->value : ka_bytes_less(&b->key, &a->key);
}

KA_DEFINE_ORDER(rarest_first, entries, is_rarer);

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static int count_word(struct counts *counts, struct ka_arena *arena, struct ka_bytes word)
{
	bool added;
	struct counts_entry *entry = counts_find_or_add(counts, word, &added, GFP_KERNEL);

	if (!entry)
		return -ENOMEM;
	entry->value++;
	if (added) {
		void *copy = ka_arena_alloc(arena, word.len, 1, GFP_KERNEL);

		if (!copy)
			return -ENOMEM;
		entry->key.data = memcpy(copy, word.data, word.len);
	}
	return 0;
}

/* The rarest of the leaders is on top of a binary heap, ready to be dropped. */
static int find_leaders(const struct counts *counts, struct leaders *leaders)
{
	ka_map_for_each(counts, counts, entry) {
		const int err = leaders_push(leaders, *entry, GFP_KERNEL);

		if (err)
			return err;
		rarest_first_heap_push(ka_view_of(entries, leaders, leaders), NULL);
		if (leaders_len(leaders) > LEADERS) {
			rarest_first_heap_pop(ka_view_of(entries, leaders, leaders), NULL);
			leaders_truncate(leaders, LEADERS);
		}
		cond_resched();
	}
	rarest_first_sort(ka_view_of(entries, leaders, leaders), NULL);
	return 0;
}

/* Control characters are spelt out, so that a word cannot steer the terminal. */
static int show(const struct counts_entry *entry)
{
	ka_scoped(text) shown = {};
	const u8 *word = entry->key.data;
	int err = 0;

	for (size_t i = 0; !err && i < entry->key.len; i++) {
		/* Cut between the characters of UTF-8. */
		if (i >= LONGEST_SHOWN + 3 || (i >= LONGEST_SHOWN && (word[i] & 0xc0) != 0x80)) {
			err = text_append(&shown, "...", 3, GFP_KERNEL);
			break;
		}
		if (word[i] < ' ' || word[i] == 0x7f)
			err = ka_array_printf(text, &shown, GFP_KERNEL, "\\x%02x", word[i]);
		else
			err = text_push(&shown, word[i], GFP_KERNEL);
	}
	if (!err)
		pr_info("%7zu %.*s\n", entry->value, (int)text_len(&shown), text_data(&shown));
	return err;
}

static bool starts_with(const char *text, size_t size, const char *mark)
{
	return size >= strlen(mark) && !memcmp(text, mark, strlen(mark));
}

static void warn_of_no_break_spaces(const char *text, size_t size)
{
	for (size_t at = 0; at + 1 < size; at++) {
		if (text[at] == '\xc2' && text[at + 1] == '\xa0') {
			pr_err("no-break spaces, the first at byte %zu, do not part words\n", at);
			return;
		}
	}
}

int count_words(struct ka_heap *heap, const char *text, size_t size)
{
	ka_scoped(ka_arena) arena = {};
	ka_scoped(counts) counts = {};
	size_t at = starts_with(text, size, "\xef\xbb\xbf") ? 3 : 0, words = 0;
	struct leaders leaders = {};
	int err = 0;

	if (starts_with(text, size, "\xff\xfe") || starts_with(text, size, "\xfe\xff")) {
		pr_err("the input is UTF-16; save it as UTF-8\n");
		return -EILSEQ;
	}
	warn_of_no_break_spaces(text, size);
	ka_arena_init(&arena, heap);
	counts_init(&counts, heap);
	for (size_t end; !err && at < size; at = end + 1) {
		for (end = at; end < size && !is_space(text[end]);)
			end++;
		if (end > at)
			err = count_word(&counts, &arena, (struct ka_bytes){ text + at, end - at });
		words += end > at;
		cond_resched();
	}
	err = err ?: find_leaders(&counts, &leaders);
	if (err)
		return err;

	pr_info("%zu words, %zu different; the most frequent:\n", words, counts_len(&counts));
	ka_array_for_each_reverse(leaders, &leaders, entry)
		err = err ?: show(entry);
	return err;
}
