// SPDX-License-Identifier: GPL-2.0 OR MIT
/* fork() beside other libraries' handlers, and beside threads that hold the C library's locks. */
#include "cases.h"

#include <sys/wait.h>

static void use_briefly(void)
{
	put(get(3000));
	put(get(100 * KIB));
}

static void *repeat(void *step)
{
	for (;;) {
		((void (*)(void))step)();
		sched_yield();
	}
	return NULL;
}

static void *run_once(void *step)
{
	((void (*)(void))step)();
	return NULL;
}

/* A new thread of the child needs every lock to have been released. */
static void child_main(void)
{
	pthread_join(start_thread(run_once, use_briefly), NULL);
	use_briefly();
	trim();
	_exit(0);
}

static void fork_often(void)
{
	for (int round = 0; round < 40; round++) {
		const pid_t child = fork();
		int status;

		if (!child)
			child_main();
		REQUIRE(waitpid(child, &status, 0) == child && !status);
	}
}

static void use_and_trim(void)
{
	use_every_size();
	trim();
}

/* First with one thread, and then with two. */
CASE(fork_handlers_can_allocate)
{
	early_prepare = use_and_trim;
	early_resume = use_and_trim;
	REQUIRE(!pthread_atfork(use_briefly, use_briefly, use_briefly));
	fork_often();
	start_thread(repeat, use_briefly);
	fork_often();
}

static DEFINE_MUTEX(library_lock);

static void lock_library(void)
{
	mutex_lock(&library_lock);
}

static void unlock_library(void)
{
	mutex_unlock(&library_lock);
}

static void (*in_library)(void);

static void use_library(void)
{
	lock_library();
	sched_yield();
	in_library();
	unlock_library();
	usleep(100);	/* or the handler might never get the lock */
}

static void fork_beside_library(void (*work)(void))
{
	in_library = work;
	early_prepare = lock_library;
	early_resume = unlock_library;
	start_thread(repeat, use_library);
	fork_often();
}

static void open_and_close(void)
{
	fclose(fopen("/dev/null", "r"));
}

CASE(a_fork_handler_can_wait_for_an_allocation)
{
	fork_beside_library(use_briefly);
}

CASE(a_fork_handler_can_wait_for_stdio)
{
	fork_beside_library(open_and_close);
}

static FILE *stream;

static void allocate_in_stream(void)
{
	flockfile(stream);
	sched_yield();
	use_briefly();
	funlockfile(stream);
	usleep(100);
}

/* This waits for each stream with the list of streams locked. */
static void flush_all(void)
{
	fflush(NULL);
	usleep(100);
}

CASE(fork_works_beside_stdio)
{
	stream = fopen("/dev/null", "w");
	REQUIRE(stream);
	start_thread(repeat, allocate_in_stream);
	start_thread(repeat, allocate_in_stream);
	start_thread(repeat, flush_all);
	for (int i = 0; i < 5; i++)
		fork_often();
}
