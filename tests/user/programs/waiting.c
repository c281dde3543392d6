// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A library whose constructor waits for a thread that allocates, with the loader's lock held. */
#include "cases.h"

static void *allocate(void *unused)
{
	use_every_size();
	return NULL;
}

__attribute__((__constructor__)) static void load(void)
{
	pthread_join(start_thread(allocate, NULL), NULL);
}
