/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A bit for each page of a region, searched and changed a word at a time. */
#ifndef KA_USER_BITMAP_H
#define KA_USER_BITMAP_H

struct ka_bitmap {
	unsigned long words[KA_REGION_PAGES / BITS_PER_LONG];
};

/* False for a bit beyond either end. */
static inline bool ka_bitmap_test(const struct ka_bitmap *map, unsigned int bit)
{
	return bit < KA_REGION_PAGES && map->words[bit / BITS_PER_LONG] >> bit % BITS_PER_LONG & 1;
}

/* The first bit from @from on that is @value, or KA_REGION_PAGES. */
static inline unsigned int ka_bitmap_next(const struct ka_bitmap *map, unsigned int from,
					  bool value)
{
	const unsigned long flip = value ? 0 : ~0UL;
	unsigned long mask = ~0UL << from % BITS_PER_LONG;

	for (unsigned int i = from / BITS_PER_LONG; i < ARRAY_SIZE(map->words); i++, mask = ~0UL)
		if ((map->words[i] ^ flip) & mask)
			return i * BITS_PER_LONG + __ffs((map->words[i] ^ flip) & mask);
	return KA_REGION_PAGES;
}

/* One more than the last bit before @end that is @value, or 0. */
static inline unsigned int ka_bitmap_after_last(const struct ka_bitmap *map, unsigned int end,
						bool value)
{
	const unsigned long flip = value ? 0 : ~0UL;
	unsigned long mask = ~0UL >> -end % BITS_PER_LONG;

	for (unsigned int i = BITS_TO_LONGS(end); i--; mask = ~0UL)
		if ((map->words[i] ^ flip) & mask)
			return i * BITS_PER_LONG + __fls((map->words[i] ^ flip) & mask) + 1;
	return 0;
}

/* Make the bits from @from up to @end @value, and count those that changed. */
static inline unsigned int ka_bitmap_assign(struct ka_bitmap *map, unsigned int from,
					    unsigned int end, bool value)
{
	unsigned int changed = 0;

	for (unsigned int n; from < end; from += n) {
		unsigned long *word = &map->words[from / BITS_PER_LONG], mask;

		n = min_t(unsigned int, end - from, BITS_PER_LONG - from % BITS_PER_LONG);
		mask = ~0UL >> (BITS_PER_LONG - n) << from % BITS_PER_LONG;
		mask &= value ? ~*word : *word;
		*word ^= mask;
		changed += mask ? hweight_long(mask) : 0;
	}
	return changed;
}

/*
 * The start of the first @n set bits in a row at a multiple of @align. If there is none,
 * returns KA_REGION_PAGES, and *@longest is the largest @n for which there is one.
 */
static inline unsigned int ka_bitmap_find_run(const struct ka_bitmap *map, unsigned int n,
					      unsigned int align, unsigned int *longest)
{
	unsigned int from, end = 0;

	*longest = 0;
	while ((from = ALIGN(ka_bitmap_next(map, end, true), align)) < KA_REGION_PAGES) {
		end = ka_bitmap_next(map, from, false);
		if (end - from >= n)
			break;
		*longest = max(*longest, end - from);
	}
	return from;
}

#endif
