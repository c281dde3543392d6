// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Pool pages over mmap. One region of address space is reserved at start and
 * cut into equal slots, each holding a pool of any order: what a small pool
 * leaves of its slot is never touched, and so costs no memory.
 */
#include "../internal.h"

#include <sys/mman.h>
#include <unistd.h>

#define REGION_SHIFT	(BITS_PER_LONG == 64 ? 36 : 29)
#define ROOT_SLOTS	128

struct ka_region ka_region;

static size_t slot_size;

/* Free slots are a stack. The top @nr_resident of them still have their memory. */
DEFINE_MUTEX(ka_slots_lock);
static void **free_slots;
static size_t nr_free, nr_resident, nr_used;

/* Less will do. With none, every object is a recorded block. */
void ka_region_init(void)
{
	slot_size = max_t(size_t, 1UL << KA_POOL_SHIFT, sysconf(_SC_PAGESIZE));

	for (size_t len = 1UL << REGION_SHIFT; len >= slot_size; len /= 2) {
		const size_t tags = len / PAGE_SIZE * sizeof(*ka_region.tags);
		const size_t stack = len / slot_size * sizeof(*free_slots);
		void *map = mmap(NULL, tags + stack + slot_size + len, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		if (map == MAP_FAILED)
			continue;
		ka_region.tags = map;
		free_slots = map + tags;
		ka_region.base = ALIGN((unsigned long)map + tags + stack, slot_size);
		ka_region.len = len;
		return;
	}
}

void *ka_pages_alloc(unsigned int order, int node, gfp_t gfp)
{
	void *slot = NULL;

	mutex_lock(&ka_slots_lock);
	if (nr_free) {
		slot = free_slots[--nr_free];
		nr_resident -= !!nr_resident;
	} else if (nr_used < ka_region.len / slot_size) {
		slot = (void *)ka_region.base + nr_used * slot_size;
		if (nr_used++ % ROOT_SLOTS == 0 && ka_sanitized())
			ka_asan_add_root(slot, ROOT_SLOTS * slot_size);
	}
	mutex_unlock(&ka_slots_lock);
	return slot;
}

void ka_pages_tag(void *pages, unsigned int order, unsigned long tag)
{
	unsigned long *tags = &ka_region.tags[((unsigned long)pages - ka_region.base) / PAGE_SIZE];

	for (unsigned int i = 0; i < 1U << order; i++)
		WRITE_ONCE(tags[i], tag);
}

static void purge_down_to(size_t keep)
{
	for (; nr_resident > keep; nr_resident--)
		madvise(free_slots[nr_free - nr_resident], slot_size, MADV_DONTNEED);
}

void ka_pages_free(void *pages, unsigned int order)
{
	if (ka_sanitized())
		ka_poison(pages, slot_size);
	mutex_lock(&ka_slots_lock);
	free_slots[nr_free++] = pages;
	nr_resident++;
	purge_down_to(CONFIG_KARENA_USER_RETAIN_KIB * 1024UL / slot_size);
	mutex_unlock(&ka_slots_lock);
}

void ka_system_trim(void)
{
	mutex_lock(&ka_slots_lock);
	purge_down_to(0);
	mutex_unlock(&ka_slots_lock);
}
