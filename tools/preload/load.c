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
#include "../../mm/internal.h"

__attribute__((__constructor__)) static void load(void)
{
	ka_threads_init();
	ka_fork_init();
}
