// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A library that registers fork handlers and takes many keys, as early as a library can. */
#include "cases.h"

void (*early_prepare)(void);
void (*early_resume)(void);

static void prepare(void)
{
	if (early_prepare)
		early_prepare();
}

static void resume(void)
{
	if (early_resume)
		early_resume();
}

/* glibc allocates to give a value to any key after the 32nd. */
__attribute__((__constructor__)) static void load(void)
{
	pthread_key_t key;

	if (pthread_atfork(prepare, resume, resume))
		abort();
	for (int i = 0; i < 40; i++)
		if (pthread_key_create(&key, NULL))
			abort();
}
