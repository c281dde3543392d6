// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Memory for karena's own records, without malloc().
 *
 * A small record is a slot in a slab: one page, with a header at its start and equal
 * slots counted from its end. So a record is aligned to the largest power of two that
 * divides its size. A larger record has whole pages, and its length is the first one's tag.
 * Only those start at a page boundary, which is how a free tells the two apart.
 */
#include "memory.h"

struct slab {
	struct list_head link;	/* on its shelf, while it has a free slot */
	void *returned;		/* slots that were freed, linked by their first words */
	u16 size;
	u16 unused_end;		/* the offset below which no slot has been used yet */
	u16 nr_live;
};

/* The slabs of one size. */
struct shelf {
	spinlock_t lock;		/* the list, and the headers of all its slabs */
	struct list_head with_room;	/* initialized at first use */
} __aligned(64);

static struct shelf shelves[KA_MAX_SLOT / KA_SLAB_STEP];

static struct shelf *shelf_lock(size_t size)
{
	struct shelf *shelf = &shelves[size / KA_SLAB_STEP - 1];

	spin_lock(&shelf->lock);
	if (!shelf->with_room.next)
		INIT_LIST_HEAD(&shelf->with_room);
	return shelf;
}

static bool is_full(const struct slab *slab)
{
	return !slab->returned && slab->unused_end < sizeof(*slab) + slab->size;
}

static void *slot_take(struct slab *slab)
{
	void **slot = slab->returned;

	if (slot) {
		slab->returned = *slot;
	} else {
		slab->unused_end -= slab->size;
		slot = (void *)slab + slab->unused_end;
	}
	slab->nr_live++;
	if (is_full(slab))
		list_del(&slab->link);
	return slot;
}

static void *from_new_slab(size_t size)
{
	struct slab *slab = ka_run_alloc(PAGE_SIZE, PAGE_SIZE, 0);
	struct shelf *shelf;
	void *slot;

	if (!slab)
		return NULL;
	*slab = (struct slab){ .size = size, .unused_end = PAGE_SIZE };
	shelf = shelf_lock(size);
	list_add(&slab->link, &shelf->with_room);
	slot = slot_take(slab);
	spin_unlock(&shelf->lock);
	return slot;
}

static void *small_alloc(size_t size)
{
	struct shelf *shelf = shelf_lock(size);
	struct slab *slab = list_first_entry_or_null(&shelf->with_room, struct slab, link);
	void *slot = slab ? slot_take(slab) : NULL;

	spin_unlock(&shelf->lock);
	return slot ?: from_new_slab(size);
}

/* An empty slab stays if no other has room, or one record could cost a slab each time. */
static void small_free(struct slab *slab, void **slot)
{
	struct shelf *shelf = shelf_lock(slab->size);
	bool surplus;

	if (is_full(slab))
		list_add(&slab->link, &shelf->with_room);
	*slot = slab->returned;
	slab->returned = slot;
	surplus = !--slab->nr_live && shelf->with_room.next != shelf->with_room.prev;
	if (surplus)
		list_del(&slab->link);
	spin_unlock(&shelf->lock);
	if (surplus)
		ka_run_free(slab, PAGE_SIZE);
}

/* The length cannot be mistaken for a heap's tag, whose top bit is set. */
static void *large_alloc(size_t size)
{
	const struct ka_request req = { .size = size, .align = is_power_of_2(size) ? size : 1 };
	struct ka_backing backing;

	if (!ka_large_alloc(&backing, &req))
		return NULL;
	if (!ka_run_prepare_tag(backing.base)) {
		ka_large_free(&backing);
		return NULL;
	}
	ka_pages_tag(backing.base, PAGE_SIZE, backing.len);
	return backing.base;
}

static void large_free(void *record)
{
	const size_t len = READ_ONCE(ka_region_of(record)->tags[ka_page_in_region(record)]);

	ka_pages_tag(record, PAGE_SIZE, 0);
	ka_large_free(&(struct ka_backing){ .base = record, .len = len });
}

void *ka_slab_alloc(size_t size)
{
	if (size > KA_MAX_SLOT)
		return large_alloc(size);
	return small_alloc(ka_slab_cost(size ?: 1));
}

void ka_slab_free(void *record)
{
	const size_t offset = (unsigned long)record % PAGE_SIZE;

	if (offset)
		small_free(record - offset, record);
	else if (record)
		large_free(record);
}

void ka_slabs_lock_all(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(shelves); i++)
		spin_lock(&shelves[i].lock);
}

void ka_slabs_unlock_all(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(shelves); i++)
		spin_unlock(&shelves[i].lock);
}
