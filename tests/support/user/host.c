// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "../support.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>

struct job {
	pthread_t thread;
	void (*fn)(void *arg, unsigned int worker);
	void *arg;
	unsigned int worker;
};

static void *run_job(void *arg)
{
	struct job *job = arg;

	job->fn(job->arg, job->worker);
	return NULL;
}

void in_parallel(void (*fn)(void *arg, unsigned int worker), void *arg)
{
	struct job jobs[WORKERS];

	for (unsigned int i = 0; i < WORKERS; i++) {
		jobs[i] = (struct job){ .fn = fn, .arg = arg, .worker = i };
		if (pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]))
			abort();
	}
	for (unsigned int i = 0; i < WORKERS; i++)
		pthread_join(jobs[i].thread, NULL);
}

bool is_poisoned(const void *byte)
{
#if KA_SANITIZED
	return __asan_address_is_poisoned(byte);
#else
	return false;
#endif
}

void stay_on_this_cpu(void)
{
}
