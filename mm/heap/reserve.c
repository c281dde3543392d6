// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * An object cache's reserve: free objects that are kept for when memory has run out.
 *
 * While the reserve is not full, every object that is freed must go to it. So taking an object
 * turns the cache's fast paths off, before the taker can free that object, and the slow path of a
 * free calls ka_reserve_put(). Each taken object thus comes back, and wakes whoever waits for one.
 *
 * An object in the reserve is marked as free, so that a second free is refused. It is under the
 * heap's lock, as the bypass is.
 */
#include "heap.h"

static void set_count(struct ka_cache *cache, unsigned int count)
{
	lockdep_assert_held(&cache->set.heap->lock);
	WRITE_ONCE(cache->nr_reserved, count);
	ka_set_bypass_locked(&cache->set, KA_BYPASS_RESERVE, count < cache->reserve_size);
}

/* This adds and removes no object. */
void ka_reserve_resize(struct ka_cache *cache, unsigned int size)
{
	spin_lock_irq(&cache->set.heap->lock);
	cache->reserve_size = size;
	set_count(cache, cache->nr_reserved);
	spin_unlock_irq(&cache->set.heap->lock);
}

/* What ka_retire_slot() does, for a block. */
static void retire_block(struct ka_cache *cache, void *obj)
{
	ka_small_defer(&cache->set, obj, true);
	if (!cache->class.typesafe)
		ka_poison(obj, cache->class.usable & -KA_GRANULE);
}

/* Keep @obj, which is being freed, if the reserve is not full. */
bool ka_reserve_put(struct ka_cache *cache, const struct ka_object *obj)
{
	struct ka_heap *heap = cache->set.heap;
	unsigned long flags;
	bool kept;

	if (!obj->bin && ka_want_init_on_free() && !cache->class.mark)
		memzero_explicit(obj->ptr, obj->size);
	spin_lock_irqsave(&heap->lock, flags);
	kept = cache->nr_reserved < cache->reserve_size;
	if (kept) {
		if (obj->bin)
			ka_retire_slot(obj);
		else
			retire_block(cache, obj->ptr);
		WRITE_ONCE(cache->reserved_blocks, cache->reserved_blocks + !obj->bin);
		cache->reserve[cache->nr_reserved] = obj->ptr;
		set_count(cache, cache->nr_reserved + 1);
	}
	spin_unlock_irqrestore(&heap->lock, flags);
	if (kept)
		ka_wake_up(&cache->nr_reserved);
	return kept;
}

/* An object, prepared for a request with @gfp; or NULL if the reserve is empty. */
void *ka_reserve_take(struct ka_cache *cache, gfp_t gfp)
{
	const struct ka_class *class = &cache->class;
	struct ka_heap *heap = cache->set.heap;
	unsigned long flags, tag;
	bool pooled = false;
	void *obj = NULL;

	spin_lock_irqsave(&heap->lock, flags);
	if (cache->nr_reserved) {
		swap(obj, cache->reserve[cache->nr_reserved - 1]);
		pooled = ka_in_pool(&cache->set, obj, &tag);
		WRITE_ONCE(cache->reserved_blocks, cache->reserved_blocks - !pooled);
		set_count(cache, cache->nr_reserved - 1);
	}
	spin_unlock_irqrestore(&heap->lock, flags);
	if (!obj)
		return NULL;
	if (pooled)
		return ka_prepare_slot(class, obj, class->usable, gfp);
	ka_small_defer(&cache->set, obj, false);
	ka_unpoison(obj, class->usable & -KA_GRANULE);
	return ka_must_zero(class, gfp) ? memset(obj, 0, class->usable) : obj;
}
