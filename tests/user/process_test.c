// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What only a process has: aborting, and threads that outlive a trim or a heap. */
#include "../support.h"

#include <signal.h>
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
	static const size_t sizes[] = { 32768, 16, 16 };
	struct dialogue *d = arg;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ka_free(d->test->priv, ka_alloc(d->test->priv, sizes[i], GFP_KERNEL));
		wait_for_turn(d);
	}
	return NULL;
}

static void a_live_thread_answers_a_trim_and_outlives_a_heap(struct kunit *test)
{
	struct dialogue d = { .test = test };
	pthread_t thread;

	need_pools(test);
	pthread_barrier_init(&d.turn, NULL, 2);
	KUNIT_ASSERT_EQ(test, pthread_create(&thread, NULL, use_three_times, &d), 0);

	pthread_barrier_wait(&d.turn);
	ka_heap_trim(test->priv);
	KUNIT_EXPECT_GE(test, stats_of(test->priv).footprint_bytes, 32768);
	wait_for_turn(&d);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 4096);

	KUNIT_EXPECT_EQ(test, ka_heap_destroy(test->priv), 0);
	KUNIT_EXPECT_EQ(test, with_binned_heap(test), 0);
	wait_for_turn(&d);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 4096);

	pthread_barrier_wait(&d.turn);
	pthread_join(thread, NULL);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(misuse_aborts_with_a_message),
	KUNIT_CASE(a_live_thread_answers_a_trim_and_outlives_a_heap),
	{}
};

HEAP_SUITE(process, binned, cases);
