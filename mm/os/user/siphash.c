// SPDX-License-Identifier: GPL-2.0 OR MIT
/* SipHash-2-4, by Aumasson and Bernstein, in place of the kernel's. */
#include <endian.h>

static __always_inline u64 rotate(u64 word, unsigned int by)
{
	return word << by | word >> (64 - by);
}

static __always_inline void half_round(u64 *a, u64 *b, u64 *c, u64 *d, int s, int t)
{
	*a += *b;
	*c += *d;
	*b = rotate(*b, s) ^ *a;
	*d = rotate(*d, t) ^ *c;
	*a = rotate(*a, 32);
}

static __always_inline void rounds(u64 v[4], int n)
{
#pragma GCC unroll 4
	while (n--) {
		half_round(&v[0], &v[1], &v[2], &v[3], 13, 16);
		half_round(&v[2], &v[1], &v[0], &v[3], 17, 21);
	}
}

static __always_inline void absorb(u64 v[4], const void *bytes, size_t len, u64 top)
{
	u64 word = 0;

	if (len)
		memcpy(&word, bytes, len);
	word = le64toh(word) | top;
	v[3] ^= word;
	rounds(v, 2);
	v[0] ^= word;
}

static __always_inline u64 digest(const void *bytes, size_t len, const siphash_key_t *key)
{
	u64 v[4] = {
		key->key[0] ^ 0x736f6d6570736575, key->key[1] ^ 0x646f72616e646f6d,
		key->key[0] ^ 0x6c7967656e657261, key->key[1] ^ 0x7465646279746573,
	};

	for (size_t words = len / 8; words; words--, bytes += 8)
		absorb(v, bytes, 8, 0);
	absorb(v, bytes, len % 8, (u64)len << 56);
	v[2] ^= 0xff;
	rounds(v, 4);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}

u64 siphash(const void *bytes, size_t len, const siphash_key_t *key)
{
	return digest(bytes, len, key);
}

u64 siphash_2u64(u64 a, u64 b, const siphash_key_t *key)
{
	const u64 words[2] = { htole64(a), htole64(b) };

	return digest(words, sizeof(words), key);
}
