// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What only a process has: aborting, threads and their caches, mappings, and fork(). */
#include "../support/support.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void misuse_aborts_with_a_message(struct kunit *test)
{
	char said[256] = {};
	int out[2], status;
	pid_t child;

	KUNIT_ASSERT_EQ(test, pipe(out), 0);
	child = fork();
	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){});
		dup2(out[1], STDERR_FILENO);
		ka_free(test->priv, said);
		_exit(0);
	}
	close(out[1]);
	KUNIT_EXPECT_GT(test, read(out[0], said, sizeof(said) - 1), 0);
	close(out[0]);
	KUNIT_ASSERT_EQ(test, waitpid(child, &status, 0), child);
	KUNIT_EXPECT_TRUE(test, WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
	KUNIT_EXPECT_NOT_NULL(test, strstr(said, "karena: ka_free: heap \"test\": foreign"));
}

struct dialogue {
	struct kunit *test;
	pthread_barrier_t turn;
};

static void wait_for_turn(struct dialogue *d)
{
	pthread_barrier_wait(&d->turn);
	pthread_barrier_wait(&d->turn);
}

static void *use_three_times(void *arg)
{
	static const size_t sizes[] = { 30000, 16, 16 };
	struct dialogue *d = arg;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ka_free(d->test->priv, ka_alloc(d->test->priv, sizes[i], GFP_KERNEL));
		wait_for_turn(d);
	}
	return NULL;
}

static void an_idle_thread_is_drained_and_outlives_a_heap(struct kunit *test)
{
	struct dialogue d = { .test = test };
	pthread_t thread;

	need_pools(test);
	if (KA_SANITIZED)
		kunit_skip(test, "the quarantine comes before a thread's cache");
	pthread_barrier_init(&d.turn, NULL, 2);
	KUNIT_ASSERT_EQ(test, pthread_create(&thread, NULL, use_three_times, &d), 0);

	pthread_barrier_wait(&d.turn);
	KUNIT_EXPECT_GT(test, stats_of(test->priv).footprint_bytes, 0);
	ka_heap_trim(test->priv);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 0);
	wait_for_turn(&d);
	KUNIT_EXPECT_GT(test, stats_of(test->priv).footprint_bytes, 0);

	KUNIT_EXPECT_EQ(test, ka_heap_destroy(test->priv), 0);
	KUNIT_EXPECT_EQ(test, with_binned_heap(test), 0);
	wait_for_turn(&d);
	KUNIT_EXPECT_GT(test, stats_of(test->priv).footprint_bytes, 0);

	pthread_barrier_wait(&d.turn);
	pthread_join(thread, NULL);
	ka_heap_trim(test->priv);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 0);
}

static size_t fill(struct ka_heap *heap, size_t size, void **objs, size_t most)
{
	size_t n = 0;

	while (n < most && (objs[n] = ka_alloc(heap, size, GFP_KERNEL)))
		n++;
	return n;
}

static void *fill_and_idle(void *arg)
{
	struct dialogue *d = arg;
	struct ka_heap *heap = d->test->priv;
	void *objs[100];

	for (size_t size = 128; size <= 4 * KIB; size *= 2)
		ka_free_bulk(heap, fill(heap, size, objs, ARRAY_SIZE(objs)), objs);
	wait_for_turn(d);
	return NULL;
}

static void idle_threads_do_not_use_up_a_limit(struct kunit *test)
{
	struct dialogue d = { .test = test };
	void **objs = pointers(test, 1024);
	pthread_t threads[8];
	size_t n;

	need_pools(test);
	if (KA_SANITIZED)
		kunit_skip(test, "red zones use up the limit");
	remake_heap(test, MIB);
	pthread_barrier_init(&d.turn, NULL, ARRAY_SIZE(threads) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		KUNIT_ASSERT_EQ(test, pthread_create(&threads[i], NULL, fill_and_idle, &d), 0);

	pthread_barrier_wait(&d.turn);
	n = fill(test->priv, KIB, objs, 1024);
	KUNIT_EXPECT_GE(test, n, 1024 * 3 / 4);
	ka_free_bulk(test->priv, n, objs);

	pthread_barrier_wait(&d.turn);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

struct draining {
	struct ka_heap *heap;
	unsigned long rounds, clashes;
	bool done;
};

static void stamp_and_check(struct draining *all, unsigned int worker)
{
	void *objs[8];
	const size_t n = fill(all->heap, 48, objs, ARRAY_SIZE(objs));

	for (size_t i = 0; i < n; i++)
		memset(objs[i], worker * 8 + i, 48);
	for (size_t i = 0; i < n; i++) {
		if (!all_bytes(objs[i], worker * 8 + i, 48))
			WRITE_ONCE(all->clashes, 1);
		ka_free(all->heap, objs[i]);
	}
	__atomic_fetch_add(&all->rounds, 1, __ATOMIC_RELAXED);
}

/* Each trim waits until some cache has been used again. */
static void trim_or_stamp(void *arg, unsigned int worker)
{
	struct draining *all = arg;

	for (unsigned int round = 1; worker && !READ_ONCE(all->done); round++) {
		stamp_and_check(all, worker);
		if (round % 64 == 0)
			sched_yield();
	}
	for (int trims = 0; !worker && trims < 300; trims++) {
		const unsigned long seen = READ_ONCE(all->rounds);

		while (READ_ONCE(all->rounds) == seen)
			sched_yield();
		ka_heap_trim(all->heap);
	}
	WRITE_ONCE(all->done, true);
}

static void a_drain_never_gives_an_object_two_owners(struct kunit *test)
{
	struct draining all = { .heap = test->priv };

	need_pools(test);
	in_parallel(trim_or_stamp, &all);
	KUNIT_EXPECT_EQ(test, all.clashes, 0);
}

/* Enough for the thread's table to grow several times, and past a page. */
static void a_thread_can_use_many_heaps(struct kunit *test)
{
	void **heaps = pointers(test, 600), **objs = pointers(test, 600);

	for (int i = 0; i < 600; i++) {
		heaps[i] = ka_heap_create("many", NULL);
		KUNIT_ASSERT_NOT_NULL(test, heaps[i]);
		objs[i] = ka_alloc(heaps[i], 64, GFP_KERNEL);
	}
	for (int i = 0; i < 600; i++) {
		ka_free(heaps[i], objs[i]);
		KUNIT_EXPECT_EQ(test, ka_heap_destroy(heaps[i]), 0);
	}
}

struct marked {
	u8 *bytes;
	size_t size;
};

static bool has_marks(const struct marked *block, u8 mark)
{
	for (size_t at = 0; at < block->size; at += TEST_PAGE)
		if (block->bytes[at] != mark)
			return false;
	return true;
}

static void set_marks(const struct marked *block, u8 mark)
{
	for (size_t at = 0; at < block->size; at += TEST_PAGE)
		block->bytes[at] = mark;
}

static void replace_block(struct kunit *test, struct marked *block, size_t size, size_t align)
{
	ka_free(test->priv, block->bytes);
	block->bytes = ka_alloc_aligned(test->priv, size, align, GFP_KERNEL | __GFP_ZERO);
	block->size = size;
	KUNIT_ASSERT_NOT_NULL(test, block->bytes);
	KUNIT_ASSERT_TRUE(test, IS_ALIGNED((unsigned long)block->bytes, align));
	KUNIT_ASSERT_TRUE(test, has_marks(block, 0));
}

static void resize_block(struct kunit *test, struct marked *block, size_t size, u8 mark)
{
	block->bytes = ka_realloc(test->priv, block->bytes, size, GFP_KERNEL);
	block->size = min(block->size, size);
	KUNIT_ASSERT_NOT_NULL(test, block->bytes);
	KUNIT_ASSERT_TRUE(test, has_marks(block, mark));
	block->size = size;
}

/* Pools, runs and mappings of their own are made from each other's pages. */
static void blocks_of_all_kinds_keep_their_contents(struct kunit *test)
{
	struct marked blocks[40] = {};
	u64 seed = 1;

	for (int step = 0; step < 1000; step++) {
		const u8 i = random_below(&seed, ARRAY_SIZE(blocks));
		const size_t size = 1 + random_below(&seed, 12 * KIB << random_below(&seed, 11));

		KUNIT_ASSERT_TRUE(test, has_marks(&blocks[i], i + 1));
		if (step % 3)
			replace_block(test, &blocks[i], size, 1UL << random_below(&seed, 22));
		else
			resize_block(test, &blocks[i], size, i + 1);
		set_marks(&blocks[i], i + 1);
		if (step % 200 == 0)
			ka_heap_trim(test->priv);
	}
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		ka_free(test->priv, blocks[i].bytes);
}

static size_t resident_bytes(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	size_t pages = 0;

	if (!file || fscanf(file, "%*u %zu", &pages) != 1)
		abort();
	fclose(file);
	return pages * sysconf(_SC_PAGESIZE);
}

/* A sanitizer keeps memory of its own for all that has ever been. */
static void need_true_memory(struct kunit *test)
{
#ifndef __SANITIZE_THREAD__
	if (!KA_SANITIZED)
		return;
#endif
	kunit_skip(test, "needs a plain build");
}

static void memory_goes_back_to_the_system(struct kunit *test)
{
	void **objs = pointers(test, 32768);
	size_t before;

	need_pools(test);
	need_true_memory(test);
	ka_heap_trim(test->priv);
	before = resident_bytes();
	for (size_t i = 0; i < 32768; i++)
		objs[i] = memset(must_alloc(test, 4000), 1, 4000);
	KUNIT_EXPECT_GT(test, resident_bytes(), before + 120 * MIB);
	ka_free_bulk(test->priv, 32768, objs);
	KUNIT_EXPECT_LT(test, resident_bytes(), before + 14 * MIB);
	ka_heap_trim(test->priv);
	KUNIT_EXPECT_LT(test, resident_bytes(), before + 2 * MIB);
}

static pthread_key_t late_key;

/* Comes back for every round of destructors, and so also after karena's. */
static void use_while_exiting(void *heap)
{
	ka_free(heap, ka_alloc(heap, 700, GFP_KERNEL));
#ifndef __SANITIZE_THREAD__
	pthread_setspecific(late_key, heap);
#endif
}

static void live_briefly(void *heap, unsigned int worker)
{
	pthread_setspecific(late_key, heap);
	ka_free(heap, ka_alloc(heap, 100 + worker * 1000, GFP_KERNEL));
}

static void thousands_of_short_threads_leave_nothing(struct kunit *test)
{
	need_pools(test);
	KUNIT_ASSERT_EQ(test, pthread_key_create(&late_key, use_while_exiting), 0);
	for (int round = 0; round < 2000 / WORKERS; round++)
		in_parallel(live_briefly, test->priv);
	pthread_key_delete(late_key);
	KUNIT_EXPECT_LT(test, stats_of(test->priv).peak_bytes, 4 * MIB);
}

struct forking {
	struct ka_heap *heap;
	struct ka_cache *cache;
	bool done;
	int failures;
};

static void churn(struct ka_heap *heap, u64 *seed)
{
	void *objs[150];
	const size_t size = random_size(seed, 12), n = size > KIB ? 3 : ARRAY_SIZE(objs);

	if (ka_alloc_bulk(heap, size, n, objs, GFP_KERNEL))
		abort();
	ka_free_bulk(heap, n, objs);
	if (!random_below(seed, 16))
		ka_heap_trim(heap);
	if (!random_below(seed, 16))
		ka_heap_destroy(ka_heap_create("brief", NULL));
}

static void fork_or_churn(void *arg, unsigned int worker)
{
	struct forking *all = arg;
	u64 seed = worker;
	int status;

	while (worker && !READ_ONCE(all->done)) {
		void *objs[150];

		churn(all->heap, &seed);
		if (!ka_cache_alloc_bulk(all->cache, ARRAY_SIZE(objs), objs, GFP_KERNEL))
			ka_cache_free_bulk(all->cache, ARRAY_SIZE(objs), objs);
	}
	for (int round = 0; !worker && round < 40; round++) {
		const pid_t child = fork();

		if (!child) {
			alarm(20);
			for (int step = 0; step < 50; step++)
				churn(all->heap, &seed);
			ka_heap_trim(all->heap);
			status = stats_of(all->heap).cached_bytes != 0;
			ka_trap_begin(&(struct ka_trap){});	/* the others' objects leak */
			ka_cache_destroy(all->cache);
			ka_heap_destroy(all->heap);
			_exit(status);
		}
		all->failures += waitpid(child, &status, 0) != child || status;
	}
	WRITE_ONCE(all->done, true);
}

static void the_child_of_a_busy_process_can_allocate(struct kunit *test)
{
	struct forking all = { .heap = test->priv, .cache = must_cache(test, 1040, NULL) };

	need_true_memory(test);	/* and their own malloc is not safe across a fork() */
	in_parallel(fork_or_churn, &all);
	KUNIT_EXPECT_EQ(test, all.failures, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(misuse_aborts_with_a_message),
	KUNIT_CASE(an_idle_thread_is_drained_and_outlives_a_heap),
	KUNIT_CASE(idle_threads_do_not_use_up_a_limit),
	KUNIT_CASE(a_drain_never_gives_an_object_two_owners),
	KUNIT_CASE(a_thread_can_use_many_heaps),
	KUNIT_CASE(blocks_of_all_kinds_keep_their_contents),
	KUNIT_CASE(memory_goes_back_to_the_system),
	KUNIT_CASE(thousands_of_short_threads_leave_nothing),
	KUNIT_CASE(the_child_of_a_busy_process_can_allocate),
	{}
};

HEAP_SUITE(process, binned, cases);
