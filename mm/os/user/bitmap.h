/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Those of the kernel's bitmap functions that karena uses, for userspace. */
#ifndef KA_USER_BITMAP_H
#define KA_USER_BITMAP_H

/* The first bit from @from on that is @value, or @size. */
static inline size_t ka_bitmap_next(const unsigned long *map, size_t size, size_t from, bool value)
{
	const unsigned long flip = value ? 0 : ~0UL;
	unsigned long mask = ~0UL << from % BITS_PER_LONG;

	for (size_t i = from / BITS_PER_LONG; i < BITS_TO_LONGS(size); i++, mask = ~0UL)
		if ((map[i] ^ flip) & mask)
			return min(i * BITS_PER_LONG + __ffs((map[i] ^ flip) & mask), size);
	return size;
}

/* Make the bits from @from up to @end @value, and count those that changed. */
static __always_inline size_t ka_bitmap_assign(unsigned long *map, size_t from, size_t end,
					       bool value)
{
	size_t changed = 0;

	for (size_t n; from < end; from += n) {
		unsigned long *word = &map[from / BITS_PER_LONG], mask;

		n = min(end - from, BITS_PER_LONG - from % BITS_PER_LONG);
		mask = ~0UL >> (BITS_PER_LONG - n) << from % BITS_PER_LONG;
		mask &= value ? ~*word : *word;
		*word ^= mask;
		changed += mask ? hweight_long(mask) : 0;
	}
	return changed;
}

#define find_next_bit(map, size, from)		ka_bitmap_next(map, size, from, true)
#define find_next_zero_bit(map, size, from)	ka_bitmap_next(map, size, from, false)
#define bitmap_set(map, from, n)		ka_bitmap_assign(map, from, (from) + (n), true)
#define bitmap_clear(map, from, n)		ka_bitmap_assign(map, from, (from) + (n), false)

/* These take whole words, so the bits past the end must be 0. */
static inline size_t bitmap_weight(const unsigned long *map, size_t size)
{
	size_t count = 0;

	for (size_t i = 0; i < BITS_TO_LONGS(size); i++)
		count += hweight_long(map[i]);
	return count;
}

#define ka_for_each_word(size)		for (size_t i = 0; i < BITS_TO_LONGS(size); i++)
#define bitmap_and(to, a, b, size)	({ ka_for_each_word(size) to[i] = (a)[i] & (b)[i]; })
#define bitmap_or(to, a, b, size)	({ ka_for_each_word(size) to[i] = (a)[i] | (b)[i]; })
#define bitmap_xor(to, a, b, size)	({ ka_for_each_word(size) to[i] = (a)[i] ^ (b)[i]; })

#endif
