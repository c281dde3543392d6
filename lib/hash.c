// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * SipHash for struct ka_hasher, and the seeds of hash tables.
 *
 * A table starts with the fast hash in <karena/hash.h>, and switches to SipHash if its keys
 * collide. These functions take their arguments by value and are declared pure, so that the
 * fast path can keep its hasher in registers.
 */
#include "internal.h"

#include <karena/internal/secret.h>

u64 __ka_siphash_u64(u64 key0, u64 key1, u64 state, u64 value)
{
	const siphash_key_t key = { { key0, key1 } };

	return siphash_2u64(state, value, &key);
}
EXPORT_SYMBOL_KARENA(__ka_siphash_u64);

u64 __ka_siphash(u64 key0, u64 key1, const void *bytes, size_t len)
{
	const siphash_key_t key = { { key0, key1 } };

	return siphash(bytes, len, &key);
}
EXPORT_SYMBOL_KARENA(__ka_siphash);

u64 __ka_strong_hash(u64 seed0, u64 seed1, ka_hash_fn *hash, const void *key)
{
	struct ka_hasher h = ka_hasher_start((u64[]){ seed0, seed1 }, true);

	hash(&h, key);
	return ka_hasher_end(&h);
}
EXPORT_SYMBOL_KARENA(__ka_strong_hash);

/* For a key of up to two words, which are given as they were in memory. */
u64 __ka_strong_hash_words(u64 seed0, u64 seed1, ka_hash_fn *hash, u64 first, u64 second)
{
	const u64 key[2] __aligned(16) = { first, second };

	return __ka_strong_hash(seed0, seed1, hash, key);
}
EXPORT_SYMBOL_KARENA(__ka_strong_hash_words);

/* A seed is the SipHash of a counter, so learning one tells nothing about another. */
void __ka_hash_seed(u64 key[2])
{
	static atomic_long_t seeds;
	const unsigned long serial = atomic_long_inc_return(&seeds);

	for (unsigned int i = 0; i < 2; i++)
		key[i] = __ka_siphash_u64(ka_secret[0], ka_secret[1], serial, i);
}
EXPORT_SYMBOL_KARENA(__ka_hash_seed);
