/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The keyed hasher. A struct key's .hash hook feeds it the fields that .equal
 * compares, and so leaves padding out:
 *
 *	static void point_hash(struct ka_hasher *h, const struct point *p)
 *	{
 *		ka_hash_u64(h, p->x);
 *		ka_hash_string(h, p->name);
 *	}
 *
 * Not for: checksums, or anything stored. Results differ from table to table.
 */
#ifndef _KARENA_HASH_H
#define _KARENA_HASH_H

#include <karena/types.h>

struct ka_hasher {
	u64 state;
	u64 key[2];
	bool strong;	/* SipHash, in place of the fast hash */
};

/* The odd constant that spreads a hash over its high bits. */
#define KA_HASH_SPREAD	0x9e3779b97f4a7c15ULL

void __ka_hash_seed(u64 key[2]);
__attribute__((__pure__)) u64 __ka_siphash_u64(u64 key0, u64 key1, u64 state, u64 value);
__attribute__((__pure__)) u64 __ka_siphash(u64 key0, u64 key1, const void *bytes, size_t len);

/* The two halves of the product, XORed. */
static __always_inline u64 ka_fold(u64 a, u64 b)
{
#ifdef __SIZEOF_INT128__
	const __uint128_t product = (__uint128_t)a * b;

	return (u64)product ^ (u64)(product >> 64);
#else
	const u64 across = (a >> 32) * (u32)b, back = (u32)a * (b >> 32);

	return a * b ^ ((a >> 32) * (b >> 32) + (across >> 32) + (back >> 32));
#endif
}

/* Secrets mask both multiplicands, so that no chosen input makes either of them 0. */
static __always_inline void ka_hash_pair(struct ka_hasher *h, u64 a, u64 b)
{
	h->state = ka_fold(a ^ h->key[0], b ^ h->state);
}

static __always_inline struct ka_hasher ka_hasher_start(const u64 key[2], bool strong)
{
	struct ka_hasher h;

	h.state = key[1];
	h.key[0] = key[0];
	h.key[1] = key[1];
	h.strong = strong;
	return h;
}

/* The high bits of the result are the best mixed. */
static __always_inline u64 ka_hasher_end(const struct ka_hasher *h)
{
	return h->state * KA_HASH_SPREAD;
}

/**
 * ka_hash_u64() - Feed a hasher an integer of any width, or a pointer cast to one.
 * @h: The hasher.
 * @value: The integer.
 *
 * Context: Any.
 */
static __always_inline void ka_hash_u64(struct ka_hasher *h, u64 value)
{
	if (h->strong)
		h->state = __ka_siphash_u64(h->key[0], h->key[1], h->state, value);
	else
		ka_hash_pair(h, value, value);
}

/* The value of 1, 2, 4 or 8 bytes. */
static __always_inline u64 ka_load(const void *at, size_t size)
{
	union { u8 b; u16 w; u32 l; u64 q; } word = { .q = 0 };

	__builtin_memcpy(&word, at, size < 8 ? size : 8);
	return size == 1 ? word.b : size == 2 ? word.w : size == 4 ? word.l : word.q;
}

/**
 * ka_hash_bytes() - Feed a hasher some bytes, and their number.
 * @h: The hasher.
 * @bytes: The bytes.
 * @len: How many.
 *
 * Context: Any.
 */
static __always_inline void ka_hash_bytes(struct ka_hasher *h, const void *bytes, size_t len)
{
	const u8 *at = (const u8 *)bytes;
	u64 a = 0, b = 0;

	if (h->strong) {
		ka_hash_u64(h, __ka_siphash(h->key[0], h->key[1], bytes, len));
		return;
	}
	h->state += len * KA_HASH_SPREAD;
	/* The last two loads may overlap each other, or what went before. */
	if (len >= 8) {
		for (size_t i = 0; i + 16 < len; i += 16)
			ka_hash_pair(h, ka_load(at + i, 8), ka_load(at + i + 8, 8));
		a = ka_load(len > 16 ? at + len - 16 : at, 8);
		b = ka_load(at + len - 8, 8);
	} else if (len >= 4) {
		a = ka_load(at, 4);
		b = ka_load(at + len - 4, 4);
	} else if (len) {
		a = at[0];
		b = at[len / 2] << 8 | at[len - 1];
	}
	ka_hash_pair(h, a, b);
}

/**
 * ka_hash_string() - Feed a hasher a string.
 * @h: The hasher.
 * @str: The string.
 *
 * Context: Any.
 */
static __always_inline void ka_hash_string(struct ka_hasher *h, const char *str)
{
	ka_hash_bytes(h, str, strlen(str));
}

#endif
