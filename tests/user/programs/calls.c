// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a call to the allocator must leave alone, and the odd places that it can come from. */
#include "cases.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void *objs[12000];

/* madvise() fails on locked pages, and each survivor keeps its neighbours from being unmapped. */
CASE(errno_is_kept)
{
	errno = EDOM;
	for (size_t i = 0; i < ARRAY_SIZE(objs); i++)
		objs[i] = get(3000);
	use_every_size();
	REQUIRE(errno == EDOM);
	for (size_t i = 50; i < ARRAY_SIZE(objs); i += 100)
		REQUIRE(!mlock(objs[i], 1));
	for (size_t i = 0; i < ARRAY_SIZE(objs); i++)
		if (i % 100)
			put(objs[i]);
	REQUIRE(errno == EDOM);
}

static void *use_while_cancelled(void *unused)
{
	pthread_cancel(pthread_self());
	use_every_size();
	for (int i = 0; i < 20000; i++)
		put(get(50 * KIB));
	return NULL;
}

/* With more threads than CPUs, some wait long for a lock. */
CASE(no_call_is_a_cancellation_point)
{
	pthread_t threads[8];
	void *result;

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = start_thread(use_while_cancelled, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		REQUIRE(!pthread_join(threads[i], &result) && result != PTHREAD_CANCELED);
}

CASE(dlerror_is_kept)
{
	const char *message;

	REQUIRE(!dlopen("./libabsent.so", RTLD_NOW));
	use_every_size();
	message = dlerror();
	use_every_size();
	REQUIRE(message && strstr(message, "libabsent.so"));
}

CASE(a_constructor_can_wait_for_an_allocation)
{
	REQUIRE(dlopen("./libwaiting.so", RTLD_NOW));
}

CASE(the_signal_mask_is_kept)
{
	sigset_t before = {}, after = {};

	sigaddset(&before, SIGUSR1);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	use_every_size();
	trim();
	pthread_sigmask(SIG_SETMASK, NULL, &after);
	for (int sig = 1; sig < NSIG; sig++)
		REQUIRE(sigismember(&before, sig) == sigismember(&after, sig));
}

static pthread_key_t key;

static void *set_key_and_allocate(void *unused)
{
	REQUIRE(!pthread_setspecific(key, &key));
	use_every_size();
	return pthread_getspecific(key);
}

/* early.c has taken the keys whose values need no memory. */
CASE(a_thread_can_allocate_after_many_keys)
{
	void *value;

	REQUIRE(!pthread_key_create(&key, NULL));
	REQUIRE(!pthread_join(start_thread(set_key_and_allocate, NULL), &value) && value == &key);
}

/* The thread's first call comes in the last round of destructors, after karena's turn. */
static void allocate_in_last_round(void *round)
{
	if ((unsigned long)round < PTHREAD_DESTRUCTOR_ITERATIONS)
		pthread_setspecific(key, round + 1);
	else
		put(get(500));
}

static void *exit_late(void *unused)
{
	pthread_setspecific(key, (void *)1);
	return NULL;
}

static void *meet(void *barrier)
{
	pthread_barrier_wait(barrier);
	return NULL;
}

/* These overflow glibc's cache of stacks, so each frees another's memory as it ends. */
static void run_detached_threads(void)
{
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, 16 + 1);
	for (int i = 0; i < 16; i++)
		pthread_detach(start_thread(meet, &barrier));
	pthread_barrier_wait(&barrier);
	pthread_barrier_destroy(&barrier);
}

CASE(late_calls_leave_nothing)
{
	size_t before = 0;

	REQUIRE(!pthread_key_create(&key, allocate_in_last_round));
	for (int round = 0; round < 200; round++) {
		if (round == 20)
			before = status_bytes("RssAnon");
		run_detached_threads();
		for (int i = 0; i < 2; i++)
			pthread_join(start_thread(exit_late, NULL), NULL);
	}
	REQUIRE(status_bytes("RssAnon") < before + 2 * MIB);
}

static pthread_barrier_t turn;

static void *lock_stderr(void *unused)
{
	flockfile(stderr);
	pthread_barrier_wait(&turn);
	pause();
	return NULL;
}

/* Must abort with a message, though a cancellation is pending too. */
CASE(misuse_while_stderr_is_locked)
{
	pthread_barrier_init(&turn, NULL, 2);
	start_thread(lock_stderr, NULL);
	pthread_barrier_wait(&turn);
	pthread_cancel(pthread_self());
	put(objs);
}

/* As a sandbox does, for this process only. */
static void refuse_membarrier(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(steps), steps };

	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	REQUIRE(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

static void wait_for_turn(void)
{
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
}

static void *fill_cache_then_call_once(void *unused)
{
	for (size_t size = 16; size <= 32 * KIB; size += size / 8) {
		for (int i = 0; i < 64; i++)
			objs[i] = memset(get(size), 1, size);
		for (int i = 0; i < 64; i++)
			put(objs[i]);
	}
	wait_for_turn();
	put(get(16));
	wait_for_turn();
	return NULL;
}

CASE(a_trim_without_membarrier_ends_at_the_next_call)
{
	size_t before;

	refuse_membarrier();
	pthread_barrier_init(&turn, NULL, 2);
	start_thread(fill_cache_then_call_once, NULL);
	pthread_barrier_wait(&turn);
	trim();
	before = status_bytes("RssAnon");
	wait_for_turn();
	trim();
	REQUIRE(status_bytes("RssAnon") < before - MIB);
}
