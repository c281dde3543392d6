// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "../support.h"

#include <linux/workqueue.h>

struct job {
	struct work_struct work;
	void (*fn)(void *arg, unsigned int worker);
	void *arg;
	unsigned int worker;
};

static void run_job(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);

	job->fn(job->arg, job->worker);
}

void in_parallel(void (*fn)(void *arg, unsigned int worker), void *arg)
{
	struct job jobs[WORKERS];

	for (unsigned int i = 0; i < WORKERS; i++) {
		jobs[i] = (struct job){ .fn = fn, .arg = arg, .worker = i };
		INIT_WORK_ONSTACK(&jobs[i].work, run_job);
		queue_work_on(cpumask_local_spread(i, NUMA_NO_NODE), system_long_wq, &jobs[i].work);
	}
	for (unsigned int i = 0; i < WORKERS; i++) {
		flush_work(&jobs[i].work);
		destroy_work_on_stack(&jobs[i].work);
	}
}

void stay_on_this_cpu(void)
{
	set_cpus_allowed_ptr(current, cpumask_of(raw_smp_processor_id()));
}

MODULE_DESCRIPTION("karena's KUnit suites");
MODULE_LICENSE("Dual MIT/GPL");
