// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Threads in place of CPUs. A thread gets a cache for a heap at its first miss
 * there, and drains all of its caches when it exits. It cannot be interrupted,
 * so a request to drain waits for its next miss.
 */
#include "../internal.h"

#include <stdlib.h>

struct thread_cache {
	struct ka_cache cache;
	struct ka_heap *heap;
	bool asked_to_drain;
};

struct thread {
	struct list_head link;
	struct ka_cache_table table;	/* a copy of its __ka_caches, for others to read */
};

__thread struct ka_cache_table __ka_caches;
static __thread struct thread *self __attribute__((__tls_model__("initial-exec")));
/* Calls that come after thread_exit() go without a cache, which nobody would drain. */
static __thread bool exited __attribute__((__tls_model__("initial-exec")));

DEFINE_MUTEX(ka_threads_lock);	/* the list, and changes to any thread's table */
static LIST_HEAD(threads);
static pthread_key_t exit_key;

static struct thread_cache *thread_cache_of(struct ka_cache *cache)
{
	return container_of(cache, struct thread_cache, cache);
}

static struct ka_cache *cache_in(const struct ka_cache_table *table, const struct ka_heap *heap)
{
	return heap->host.id < table->len ? table->caches[heap->host.id] : NULL;
}

static void thread_remove(struct thread *thread)
{
	for (size_t id = 0; id < thread->table.len; id++) {
		struct ka_cache *cache = thread->table.caches[id];

		if (cache)
			ka_cache_drain(thread_cache_of(cache)->heap, cache, KA_ALL_CLASSES);
		free(cache);
	}
	list_del(&thread->link);
	free(thread->table.caches);
	free(thread);
}

static void thread_exit(void *thread)
{
	exited = true;
	__ka_caches = (struct ka_cache_table){};
	mutex_lock(&ka_threads_lock);
	thread_remove(thread);
	mutex_unlock(&ka_threads_lock);
}

/* In the child of a fork(), where the other threads are gone without having exited. */
void ka_threads_forget_others(void)
{
	struct thread *thread, *next;

	list_for_each_entry_safe(thread, next, &threads, link)
		if (exited || thread != self)
			thread_remove(thread);
}

void ka_threads_init(void)
{
	if (pthread_key_create(&exit_key, thread_exit))
		ka_complain("pthread_key_create() failed");
}

static bool thread_join_list(void)
{
	self = calloc(1, sizeof(*self));
	if (self && !pthread_setspecific(exit_key, self)) {
		list_add(&self->link, &threads);
		return true;
	}
	free(self);
	self = NULL;
	return false;
}

static bool table_grow(size_t len)
{
	struct ka_cache **caches = reallocarray(__ka_caches.caches, len, sizeof(*caches));

	if (!caches)
		return false;
	memset(caches + __ka_caches.len, 0, (len - __ka_caches.len) * sizeof(*caches));
	__ka_caches = (struct ka_cache_table){ len, caches };
	self->table = __ka_caches;
	return true;
}

static noinline struct ka_cache *cache_create(struct ka_heap *heap)
{
	struct thread_cache *own = calloc(1, sizeof(*own));
	const size_t id = heap->host.id;
	bool placed;

	if (!own)
		return NULL;
	own->heap = heap;
	ka_cache_init(&own->cache, ka_node_tag(heap, 0));

	mutex_lock(&ka_threads_lock);
	placed = (self || thread_join_list()) && (id < __ka_caches.len || table_grow(2 * id + 8));
	if (placed)
		__ka_caches.caches[id] = &own->cache;
	mutex_unlock(&ka_threads_lock);
	if (placed)
		return &own->cache;
	free(own);
	return NULL;
}

struct ka_cache *ka_cache_lock(struct ka_heap *heap, unsigned int above, struct ka_hold *hold)
{
	struct ka_cache *cache = cache_in(&__ka_caches, heap);

	if (above || exited)
		return NULL;
	if (!cache)
		return cache_create(heap);
	if (unlikely(READ_ONCE(thread_cache_of(cache)->asked_to_drain))) {
		WRITE_ONCE(thread_cache_of(cache)->asked_to_drain, false);
		ka_cache_drain(heap, cache, KA_ALL_CLASSES);
	}
	return cache;
}

void ka_cpus_for_each(struct ka_heap *heap, ka_cache_fn *fn, void *arg)
{
	struct thread *thread;

	mutex_lock(&ka_threads_lock);
	list_for_each_entry(thread, &threads, link) {
		struct ka_cache *cache = cache_in(&thread->table, heap);

		if (cache)
			fn(heap, cache, arg);
	}
	mutex_unlock(&ka_threads_lock);
}

static void drain_or_ask(struct ka_heap *heap, struct ka_cache *cache, void *unused)
{
	if (cache == cache_in(&__ka_caches, heap))
		ka_cache_drain(heap, cache, KA_ALL_CLASSES);
	else
		WRITE_ONCE(thread_cache_of(cache)->asked_to_drain, true);
}

void ka_cpus_drain(struct ka_heap *heap)
{
	ka_cpus_for_each(heap, drain_or_ask, NULL);
}

void ka_cpus_settle(struct ka_heap *heap)
{
}

void ka_cpus_bypass(struct ka_heap *heap, bool bypass)
{
	WRITE_ONCE(heap->cpus.id, bypass ? SIZE_MAX : heap->host.id);
}

/* Ids that destroyed heaps left, under ka_heaps_mutex. There is room for every id. */
static size_t *free_ids, nr_free_ids, nr_ids;

int ka_cpus_init(struct ka_heap *heap)
{
	size_t *ids;

	if (nr_free_ids) {
		heap->host.id = free_ids[--nr_free_ids];
		return 0;
	}
	ids = reallocarray(free_ids, nr_ids + 1, sizeof(*ids));
	if (!ids)
		return -ENOMEM;
	free_ids = ids;
	heap->host.id = nr_ids++;
	return 0;
}

void ka_cpus_exit(struct ka_heap *heap)
{
	struct thread *thread;

	mutex_lock(&ka_threads_lock);
	list_for_each_entry(thread, &threads, link) {
		struct ka_cache *cache = cache_in(&thread->table, heap);

		if (cache)
			thread->table.caches[heap->host.id] = NULL;
		free(cache);
	}
	mutex_unlock(&ka_threads_lock);
	free_ids[nr_free_ids++] = heap->host.id;
}
