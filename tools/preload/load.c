// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The preload library's constructor, which -z initfirst runs before all others.
 *
 * The first fork handlers to be registered lock last and unlock first, as glibc's own
 * malloc does. So another library's handler may wait for a thread that is allocating.
 * The first key needs no memory in pthread_setspecific().
 *
 * The C library has no environment yet, so the rest waits for the first allocation.
 */
#include "../../mm/user/init.h"
#include "compat.h"

#include <sys/single_threaded.h>

static __thread bool holds_streams __ka_initial_exec;

/*
 * fork() takes stdio's list of streams after the handlers. Its holder may be waiting for a
 * stream whose holder is in malloc(), so take it before karena's locks, as glibc does for its
 * own. Only the first library to register may: an earlier handler could wait for an fopen().
 */
static void lock_streams(void)
{
	holds_streams = !__libc_single_threaded;
	if (holds_streams)
		stdio_list_lock();
}

static void unlock_streams(void)
{
	if (holds_streams)
		stdio_list_unlock();
}

static void reset_streams(void)
{
	if (holds_streams)
		stdio_list_reset();
}

__attribute__((__constructor__)) static void load(void)
{
	ka_threads_init();
	ka_fork_init();
	if (pthread_atfork(lock_streams, unlock_streams, reset_streams))
		ka_warn("pthread_atfork() failed");
}
