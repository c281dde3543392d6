/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the sides of the map benchmarks share: three kinds of entry, one hash, and
 * the jobs themselves. maps-jobs.h turns a side's adapter into those jobs.
 */
#ifndef BENCH_MAPS_H
#define BENCH_MAPS_H

#include "bench.h"

#include <karena/hash.h>

struct text { char bytes[16]; };
struct large { u64 words[8]; };

extern u64 peer_seed[2];
extern const struct bench_entry map_peers[];

/* Distinct for distinct @i, and in no order. */
static inline u64 word_key(u64 i)
{
	i *= 0xbf58476d1ce4e5b9ULL;
	return i ^ i >> 31;
}

/* Sixteen letters. */
static inline struct text text_key(u64 i)
{
	const u64 word = word_key(i), low = 0x0f0f0f0f0f0f0f0fULL, a = 0x6161616161616161ULL;
	const u64 halves[2] = { (word & low) + a, (word >> 4 & low) + a };
	struct text key;

	__builtin_memcpy(&key, halves, sizeof(key));
	return key;
}

static inline u64 word_value(u64 i)
{
	return i;
}

static inline struct large large_value(u64 i)
{
	const struct large value = { { i, i, i, i, i, i, i, i } };

	return value;
}

static __always_inline void word_feed(struct ka_hasher *h, const u64 *key)
{
	ka_hash_u64(h, *key);
}

static __always_inline void text_feed(struct ka_hasher *h, const struct text *key)
{
	ka_hash_bytes(h, key, sizeof(*key));
}

static __always_inline bool word_equal(const u64 *a, const u64 *b)
{
	return *a == *b;
}

static __always_inline bool text_equal(const struct text *a, const struct text *b)
{
	return !((ka_load(a->bytes, 8) ^ ka_load(b->bytes, 8)) |
		 (ka_load(a->bytes + 8, 8) ^ ka_load(b->bytes + 8, 8)));
}

/* karena's hash without its last multiply, which only moves the good bits to the top. */
#define PEER_HASH(kind, key) ({						\
	struct ka_hasher hasher = ka_hasher_start(peer_seed, false);	\
									\
	kind##_feed(&hasher, key);					\
	hasher.state;							\
})

/* The number of the entry to touch at step @i: any of @n, at random. */
static inline u64 pick(size_t i, size_t n)
{
	return (u64)(u32)(noise[i % BENCH_OPS] + i * 0x9e3779b9) * n >> 32;
}

#define J(name)	__ka_expand(SIDE, _##name)
#define K(name)	__ka_expand(KIND, _##name)
#define map_t	J(t)

/* A guest is slow, and its kmalloc'ed entries take room. */
#ifdef __KERNEL__
#define BENCH_MOST_ENTRIES	1000000
#else
#define BENCH_MOST_ENTRIES	4000000
#endif

#define EACH_JOB(variant, name, side)					\
	{ "map insert", variant, { name, side##_inserting } },		\
	{ "map hit", variant, { name, side##_hitting } },		\
	{ "map miss", variant, { name, side##_missing } },		\
	{ "map erase", variant, { name, side##_erasing } },		\
	{ "map churn", variant, { name, side##_churning } },		\
	{ "map iterate", variant, { name, side##_iterating } }

#define EACH_ENTRY(name, side)						\
	EACH_JOB("u64", name, side##_words),				\
	EACH_JOB("string", name, side##_texts),				\
	EACH_JOB("64 B", name, side##_larges)

#endif
