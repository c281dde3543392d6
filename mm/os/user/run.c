// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Runs of pages, for pools, records and blocks of up to a few MiB.
 *
 * Memory is mapped in steps as it is needed. Bitmaps beside each region's tags say
 * which pages are free, so neighbours merge by themselves and nothing is stored in a
 * free page. A request takes the first fit: among dirty pages, which need no page
 * faults, then among all free pages, and then from a new mapping.
 *
 * Dirty pages beyond a budget go back to the system. A long run is unmapped, as is one
 * that borders on a hole. Any other only loses its memory, since unmapping it would
 * split a mapping, and a process may have only vm.max_map_count of those.
 */
#include "memory.h"

#define STEP_MIN	(256UL << 10)
#define STEP_MAX	(4UL << 20)
#define HOLE_PAGES	(KA_HOLE_MIN / PAGE_SIZE)
#define TIGHT_HOLE_PAGES	16	/* in place of that, when a mapping has been refused */
#define ALIGNMENTS	6

static_assert(PAGE_SIZE << (ALIGNMENTS - 1) == KA_RUN_ALIGN_MAX, "one for each power of two");

enum page_state {
	PAGE_ABSENT,	/* unmapped, or not managed here */
	PAGE_USED,
	PAGE_CLEAN,	/* free and zero */
	PAGE_DIRTY,	/* free, and probably resident */
};

/* What is known about some pages without looking at their bits. */
struct summary {
	size_t pages;
	u16 longest[ALIGNMENTS];	/* no run with this alignment is longer */
};

/* The free pages, or the dirty ones. */
struct set {
	struct list_head subsets;	/* that are not empty, the oldest first */
	struct summary summary;
};

/* Those of them that are in one region. */
struct subset {
	struct list_head link;
	struct summary summary;
	void *base;
	unsigned long bits[KA_REGION_PAGES / BITS_PER_LONG];
};

/* A region, and the state of its pages. */
struct area {
	struct ka_region region;
	struct subset free, dirty;
	unsigned long present[KA_REGION_PAGES / BITS_PER_LONG];
};

DEFINE_MUTEX(ka_runs_lock);	/* the sets, and every area except for its tags */
static struct set free_set = { .subsets = LIST_HEAD_INIT(free_set.subsets) };
static struct set dirty_set = { .subsets = LIST_HEAD_INIT(dirty_set.subsets) };
static size_t mapped;	/* bytes, roughly: it only sets the step */

atomic_long_t ka_runs_allowance;

#define next_set(map, from)	((unsigned int)find_next_bit(map, KA_REGION_PAGES, from))
#define next_clear(map, from)	((unsigned int)find_next_zero_bit(map, KA_REGION_PAGES, from))

/* One more than the last bit before @end that is @value, or 0. */
static unsigned int after_last(const unsigned long *map, unsigned int end, bool value)
{
	const unsigned long flip = value ? 0 : ~0UL;
	unsigned long mask = ~0UL >> -end % BITS_PER_LONG;

	for (unsigned int i = BITS_TO_LONGS(end); i--; mask = ~0UL)
		if ((map[i] ^ flip) & mask)
			return i * BITS_PER_LONG + __fls((map[i] ^ flip) & mask) + 1;
	return 0;
}

/*
 * The start of the first @n set bits in a row at a multiple of @align. If there is none,
 * returns KA_REGION_PAGES, and *@longest is the largest @n for which there is one.
 */
static unsigned int find_run(const unsigned long *map, unsigned int n, unsigned int align,
			     unsigned int *longest)
{
	unsigned int from, end = 0;

	*longest = 0;
	while ((from = ALIGN(next_set(map, end), align)) < KA_REGION_PAGES) {
		end = next_clear(map, from);
		if (end - from >= n)
			break;
		*longest = max(*longest, end - from);
	}
	return from;
}

/* False for a page beyond either end of the area. */
static bool is_present(const struct area *area, unsigned int page)
{
	return page < KA_REGION_PAGES &&
	       area->present[page / BITS_PER_LONG] & BIT(page % BITS_PER_LONG);
}

static struct area *area_of(const void *ptr)
{
	return container_of(ka_region_of(ptr), struct area, region);
}

static void *page_address(const struct subset *subset, unsigned int page)
{
	return subset->base + page * PAGE_SIZE;
}

static bool area_prepare(void *ptr)
{
	struct area *area;

	lockdep_assert_held(&ka_runs_lock);
	if (ka_region_of(ptr))
		return true;
	area = ka_vm_map(ALIGN(sizeof(*area), ka_vm_page()));
	if (!area)
		return false;
	area->free.base = ptr - (unsigned long)ptr % BIT(KA_REGION_SHIFT);
	area->dirty.base = area->free.base;
	ka_region_add(&area->region, ptr);
	return true;
}

/* No run is longer than a region, so it is in one or two. */
static bool areas_prepare(void *start, size_t len)
{
	return area_prepare(start) && area_prepare(start + len - 1);
}

/* Make sure that the page at @ptr can be given a tag. Those of a run always can. */
bool ka_run_prepare_tag(void *ptr)
{
	bool ready;

	mutex_lock(&ka_runs_lock);
	ready = area_prepare(ptr);
	mutex_unlock(&ka_runs_lock);
	return ready;
}

/* @pages have been added, and are part of a run of @run. */
static void summary_add(struct summary *summary, unsigned int pages, u16 run)
{
	summary->pages += pages;
	for (int i = 0; i < ALIGNMENTS; i++)
		summary->longest[i] = max(summary->longest[i], run);
}

static void set_add(struct set *set, struct subset *subset, unsigned int from, unsigned int end)
{
	const unsigned int added = ka_bitmap_assign(subset->bits, from, end, true);
	const unsigned int run = next_clear(subset->bits, end) -
				 after_last(subset->bits, from, false);

	if (!subset->summary.pages)
		list_add_tail(&subset->link, &set->subsets);
	summary_add(&subset->summary, added, run);
	summary_add(&set->summary, added, run);
}

static void set_remove(struct set *set, struct subset *subset, unsigned int from, unsigned int end)
{
	const unsigned int removed = ka_bitmap_assign(subset->bits, from, end, false);

	subset->summary.pages -= removed;
	set->summary.pages -= removed;
	if (removed && !subset->summary.pages)
		list_del(&subset->link);
}

/* Every change of a page's state goes through here. */
static void set_state(void *start, size_t len, enum page_state state)
{
	lockdep_assert_held(&ka_runs_lock);
	while (len) {
		const unsigned int from = ka_page_in_region(start);
		const unsigned int end = min_t(size_t, from + len / PAGE_SIZE, KA_REGION_PAGES);
		struct area *area = area_of(start);

		ka_bitmap_assign(area->present, from, end, state != PAGE_ABSENT);
		if (state == PAGE_CLEAN || state == PAGE_DIRTY)
			set_add(&free_set, &area->free, from, end);
		else
			set_remove(&free_set, &area->free, from, end);
		if (state == PAGE_DIRTY)
			set_add(&dirty_set, &area->dirty, from, end);
		else
			set_remove(&dirty_set, &area->dirty, from, end);
		start += (end - from) * PAGE_SIZE;
		len -= (end - from) * PAGE_SIZE;
	}
}

/* Taking pages leaves the summary too high. A search that fails corrects it. */
static void *subset_find(struct subset *subset, unsigned int pages, unsigned int align_order)
{
	unsigned int from, longest;

	if (pages > subset->summary.longest[align_order])
		return NULL;
	from = find_run(subset->bits, pages, 1U << align_order, &longest);
	if (from < KA_REGION_PAGES)
		return page_address(subset, from);
	subset->summary.longest[align_order] = longest;
	return NULL;
}

static void *set_find(struct set *set, size_t len, size_t align)
{
	const unsigned int pages = len / PAGE_SIZE, align_order = __fls(align) - PAGE_SHIFT;
	struct subset *subset;

	if (pages > set->summary.longest[align_order])
		return NULL;
	list_for_each_entry(subset, &set->subsets, link) {
		void *start = subset_find(subset, pages, align_order);

		if (start)
			return start;
	}
	set->summary.longest[align_order] = pages - 1;
	return NULL;
}

/* Unmap the host's pages in a free run. Under ASan they stay, to keep their poison. */
static bool unmap_run(struct area *area, unsigned int from, unsigned int end)
{
	const unsigned int unit = ka_vm_page() / PAGE_SIZE;
	void *start = page_address(&area->free, ALIGN(from, unit));
	void *stop = page_address(&area->free, end - end % unit);

	if (ka_sanitized() || start >= stop || !ka_vm_unmap(start, stop - start))
		return false;
	set_state(start, stop - start, PAGE_ABSENT);
	mapped -= min_t(size_t, mapped, stop - start);
	return true;
}

static bool is_worth_unmapping(const struct area *area, unsigned int from, unsigned int end,
			       unsigned int hole_pages)
{
	return end - from >= hole_pages || !is_present(area, from - 1) ||
	       !is_present(area, end);
}

static void discard_run(struct area *area, unsigned int from, unsigned int end)
{
	void *start = page_address(&area->free, from);
	const size_t len = (end - from) * PAGE_SIZE;

	ka_vm_discard(start, len);
	ka_poison(start, len);
	set_state(start, len, PAGE_CLEAN);
}

/* Give back the free run around an area's last dirty page; of a long one, about @pages. */
static void purge_last_run(struct area *area, size_t pages)
{
	const unsigned int dirty = after_last(area->dirty.bits, KA_REGION_PAGES, true);
	const unsigned int end = next_clear(area->free.bits, dirty);
	unsigned int from = after_last(area->free.bits, dirty, false);

	pages = max(pages, HOLE_PAGES);
	if (dirty - from >= pages + HOLE_PAGES)
		from = dirty - pages;
	if (!is_worth_unmapping(area, from, end, HOLE_PAGES) || !unmap_run(area, from, end))
		discard_run(area, from, end);
}

/* Starts with the area that a search reaches last. */
static void purge_down_to(size_t pages)
{
	while (dirty_set.summary.pages > pages)
		purge_last_run(list_last_entry(&dirty_set.subsets, struct area, dirty.link),
			       dirty_set.summary.pages - pages);
}

static void unmap_area_runs(struct area *area, unsigned int hole_pages)
{
	unsigned int from, end = 0;

	while ((from = next_set(area->free.bits, end)) < KA_REGION_PAGES) {
		end = next_clear(area->free.bits, from);
		if (is_worth_unmapping(area, from, end, hole_pages))
			unmap_run(area, from, end);
	}
}

static void unmap_free_runs(unsigned int hole_pages)
{
	struct area *area, *next;

	list_for_each_entry_safe(area, next, &free_set.subsets, free.link)
		unmap_area_runs(area, hole_pages);
}

/* Could @len bytes be mapped if no free page were? An absurd request must not make holes. */
static bool would_fit(size_t len)
{
	const size_t free = free_set.summary.pages * PAGE_SIZE;
	void *probe;

	if (len <= free)
		return true;
	len = ALIGN(len - free, ka_vm_page());
	probe = ka_vm_map(len);
	if (probe)
		ka_vm_release(probe, len);
	return probe;
}

static bool make_room(size_t len)
{
	const size_t before = free_set.summary.pages;

	if (before && would_fit(len))
		unmap_free_runs(TIGHT_HOLE_PAGES);
	return free_set.summary.pages < before;
}

/* After a mapping of @len bytes was refused: unmap free pages, and say whether to try again. */
bool ka_runs_make_room(size_t len)
{
	bool made;

	mutex_lock(&ka_runs_lock);
	made = make_room(len);
	mutex_unlock(&ka_runs_lock);
	return made;
}

/* Add at least @len clean bytes that start at a multiple of @align. */
static void *map_clean(size_t len, size_t align)
{
	const size_t page = ka_vm_page(), total = ALIGN(len, page) + max(align, page) - page;
	void *start = ka_vm_map(total);

	if (!start)
		return NULL;
	if (!areas_prepare(start, total)) {
		ka_vm_release(start, total);
		return NULL;
	}
	ka_asan_add_root(start, total);
	set_state(start, total, PAGE_CLEAN);
	mapped += total;
	return (void *)ALIGN((unsigned long)start, align);
}

/* A step is a multiple of @len, so that more requests of that size leave no remainder. */
static void *grow(size_t len, size_t align)
{
	const size_t step = clamp(mapped / 16, STEP_MIN, STEP_MAX);
	void *start = step / len > 1 ? map_clean(step - step % len, align) : NULL;

	start = start ?: map_clean(len, align);
	if (!start && make_room(len))
		start = map_clean(len, align);
	return start;
}

/* Mark a run as used, and return how many of its bytes were dirty. */
static size_t take(void *start, size_t len)
{
	const size_t before = dirty_set.summary.pages;

	set_state(start, len, PAGE_USED);
	return (before - dirty_set.summary.pages) * PAGE_SIZE;
}

/* Clean pages are not written to, so that they need not become resident. */
static void zero_run(void *start, size_t len, size_t dirty)
{
	if (dirty == len)
		memset(start, 0, len);
	else if (dirty)
		ka_vm_discard(start, len);
}

/* Up to KA_RUN_MAX bytes, aligned to at most KA_RUN_ALIGN_MAX. */
void *ka_run_alloc(size_t len, size_t align, gfp_t gfp)
{
	size_t dirty;
	void *start;

	mutex_lock(&ka_runs_lock);
	start = set_find(&dirty_set, len, align) ?: set_find(&free_set, len, align) ?:
		grow(len, align);
	dirty = start ? take(start, len) : 0;
	mutex_unlock(&ka_runs_lock);
	if (start && gfp & __GFP_ZERO)
		zero_run(start, len, dirty);
	return start;
}

/* The same, but only from dirty pages. */
void *ka_run_reuse(size_t len, size_t align)
{
	void *start;

	mutex_lock(&ka_runs_lock);
	start = set_find(&dirty_set, len, align);
	if (start)
		take(start, len);
	mutex_unlock(&ka_runs_lock);
	return start;
}

/* Take the @len bytes at @end, if they are free. */
bool ka_run_extend(void *end, size_t len)
{
	const unsigned int from = ka_page_in_region(end);
	bool free;

	mutex_lock(&ka_runs_lock);
	free = ka_region_of(end) &&
	       next_clear(area_of(end)->free.bits, from) - from >= len / PAGE_SIZE;
	if (free)
		take(end, len);
	mutex_unlock(&ka_runs_lock);
	return free;
}

/* Take back a run, or take over any other mapped range of up to KA_RUN_MAX bytes. */
void ka_run_free(void *start, size_t len)
{
	const size_t budget = CONFIG_KARENA_USER_RETAIN_KIB * 1024UL +
			      atomic_long_read(&ka_runs_allowance);

	mutex_lock(&ka_runs_lock);
	if (areas_prepare(start, len))
		set_state(start, len, PAGE_DIRTY);
	else
		ka_vm_release(start, len);
	purge_down_to(budget / PAGE_SIZE);
	mutex_unlock(&ka_runs_lock);
}

void ka_os_trim(void)
{
	mutex_lock(&ka_runs_lock);
	purge_down_to(0);
	unmap_free_runs(HOLE_PAGES);
	mutex_unlock(&ka_runs_lock);
}
