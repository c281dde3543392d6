// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A tag for each page, in two levels: a hash table of regions, and an array in each.
 *
 * A table indexed by all the high bits of an address would take megabytes, which
 * mlockall() would lock. Here two regions share a bucket only if they are a multiple
 * of 64 GiB apart, so a look-up nearly always ends at the first. Regions are never
 * removed, so that readers need no lock; one takes 0.2% of the addresses that it covers.
 */
#include "memory.h"

struct ka_region *ka_regions[KA_REGION_BUCKETS];

/* Publish a zeroed @region as the one that @ptr is in. The caller keeps other writers out. */
void ka_region_add(struct ka_region *region, const void *ptr)
{
	const unsigned long number = (unsigned long)ptr >> KA_REGION_SHIFT;
	struct ka_region **bucket = &ka_regions[number % KA_REGION_BUCKETS];

	region->number = number;
	region->next = *bucket;
	/* Pairs with the acquire in ka_region_of(). */
	smp_store_release(bucket, region);
}

void ka_pages_tag(void *pages, size_t bytes, unsigned long tag)
{
	unsigned long *tags = &ka_region_of(pages)->tags[ka_page_in_region(pages)];

	for (size_t i = 0; i < bytes / PAGE_SIZE; i++)
		WRITE_ONCE(tags[i], tag);
}
