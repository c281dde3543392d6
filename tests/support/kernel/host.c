// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "../support.h"

#include <linux/kasan.h>
#include <linux/tracepoint.h>
#include <linux/umh.h>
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

__no_sanitize_address bool is_poisoned(const void *byte)
{
#ifdef CONFIG_KASAN_GENERIC
	const s8 shadow = *(s8 *)kasan_mem_to_shadow(byte);

	return shadow && (s8)((unsigned long)byte % KA_GRANULE) >= shadow;
#else
	return false;
#endif
}

void shell(struct kunit *test, const char *command)
{
	char *argv[4] = { "/bin/sh", "-ec", (char *)command }, *env[2] = { "PATH=/bin" };

	KUNIT_ASSERT_EQ_MSG(test, call_usermodehelper(argv[0], argv, env, UMH_WAIT_PROC), 0,
			    "%s", command);
}

static struct {
	struct tracepoint *tracepoint;
	void *fn, *arg;
} probe;

static void match_tracepoint(struct tracepoint *tracepoint, void *name)
{
	if (!strcmp(tracepoint->name, name))
		probe.tracepoint = tracepoint;
}

void probe_start(struct kunit *test, const char *tracepoint, void *fn, void *arg)
{
	probe = (typeof(probe)){ NULL, fn, arg };
	if (IS_ENABLED(CONFIG_TRACEPOINTS)) {
		for_each_kernel_tracepoint(match_tracepoint, (void *)tracepoint);
		KUNIT_ASSERT_NOT_NULL(test, probe.tracepoint);
		KUNIT_ASSERT_EQ(test, tracepoint_probe_register(probe.tracepoint, fn, arg), 0);
	} else {
		kunit_skip(test, "needs tracepoints");
	}
}

void probe_stop(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		tracepoint_probe_unregister(probe.tracepoint, probe.fn, probe.arg);
	tracepoint_synchronize_unregister();
}

MODULE_DESCRIPTION("karena's KUnit suites");
MODULE_LICENSE("Dual MIT/GPL");
