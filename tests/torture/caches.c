// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The workers' use of object caches. Each heap has one of each kind. */
#include "torture.h"

#define BUILT	0x6275696cUL

struct cached {
	unsigned long built;	/* by the constructor, if there is one */
	const void *slot;
	struct rcu_head rcu;
};

enum { PLAIN, CONSTRUCTED, TYPE_SAFE, RESERVED };

static void construct(void *obj)
{
	((struct cached *)obj)->built = BUILT;
}

static const struct kind {
	size_t size;
	struct ka_cache_opts opts;
} kinds[CACHES] = {
	[PLAIN] = { 40, {} },
	[CONSTRUCTED] = { 136, { .ctor = construct, .align = KA_CACHE_LINE } },
	[TYPE_SAFE] = { 1040, { .ctor = construct, .typesafe_by_rcu = true } },
	[RESERVED] = { 300, { .reserve = 8 } },
};

int caches_create(struct table *table)
{
	for (size_t i = 0; i < CACHES; i++) {
		table->caches[i] = ka_cache_create(table->heap, "torture", kinds[i].size,
						   &kinds[i].opts);
		if (!table->caches[i])
			return -ENOMEM;
	}
	return 0;
}

static void drop(struct ka_cache *cache, struct cached *obj, const void *slot, bool by_rcu)
{
	if (obj && obj->slot != slot)
		fault("a cache's object has lost its stamp: it has two owners");
	else if (by_rcu)
		ka_cache_free_rcu(cache, obj, rcu);
	else
		ka_cache_free(cache, obj);
}

/* Free all of a type-safe cache's objects, so that its pools empty, and then read one. */
static void read_freed(struct table *table, struct rnd_state *rnd)
{
	struct cached **slots = table->cached[TYPE_SAFE], *obj;

	rcu_read_lock();
	obj = READ_ONCE(slots[below(rnd, CACHED)]);
	for (size_t i = 0; i < CACHED; i++)
		drop(table->caches[TYPE_SAFE], xchg(&slots[i], NULL), &slots[i], false);
	if (obj && READ_ONCE(obj->built) != BUILT)
		fault("a type-safe object has changed its type under a reader");
	rcu_read_unlock();
	atomic_long_add(!!obj, &events[READ_FREED]);
}

void caches_use(struct table *table, struct rnd_state *rnd, gfp_t gfp)
{
	const unsigned int kind = below(rnd, CACHES);
	struct cached **slot = &table->cached[kind][below(rnd, CACHED)], *obj;
	struct ka_cache *cache = table->caches[kind];

	if (kind == TYPE_SAFE && in_task() && !below(rnd, 200))
		read_freed(table, rnd);
	/* A caller that waits for a reserve must not hold more than that. So the slots do not. */
	obj = ka_cache_alloc(cache, gfp);
	if (!obj && kind == RESERVED && gfpflags_allow_blocking(gfp))
		fault("a cache with a reserve has failed a caller that may sleep");
	if (obj) {
		if (kinds[kind].opts.ctor && obj->built != BUILT)
			fault("a cache's object is not constructed");
		if (table->pooled)
			ledger_note(obj);
		obj->slot = slot;
		atomic_long_inc(&events[FROM_CACHE]);
	}
	drop(cache, kind == RESERVED ? obj : xchg(slot, obj), slot, !below(rnd, 16));
}

static void destroy(struct ka_cache *cache)
{
	if (ka_cache_destroy(cache))
		fault("an emptied cache has objects");
}

void caches_empty(struct table *table)
{
	for (size_t kind = 0; kind < CACHES; kind++)
		for (size_t i = 0; i < CACHED; i++)
			drop(table->caches[kind], table->cached[kind][i], &table->cached[kind][i],
			     i % 4 == 0);
}

void caches_destroy(struct table *table)
{
	for (size_t kind = 0; kind < CACHES; kind++)
		destroy(table->caches[kind]);
}

/* One more cache, of any size, in a heap that the workers are using. */
void cache_come_and_go(struct table *table, struct rnd_state *rnd)
{
	struct ka_cache *cache = ka_cache_create(table->heap, "brief", 32 + below(rnd, 5000),
						 &kinds[below(rnd, RESERVED)].opts);
	void *objs[20];

	if (!cache)
		return;
	if (!ka_cache_alloc_bulk(cache, ARRAY_SIZE(objs), objs, GFP_NOWAIT | __GFP_NOWARN))
		ka_cache_free_bulk(cache, ARRAY_SIZE(objs), objs);
	destroy(cache);
	atomic_long_inc(&events[CACHE_REPLACED]);
}
