// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Starting and stopping karena, and the small things that the kernel supplies. */
#include "../internal.h"

#include <linux/random.h>
#include <linux/ratelimit.h>
#include <linux/stacktrace.h>
#include <linux/timekeeping.h>

unsigned int ka_backtrace(unsigned long frames[KA_STACK_MAX])
{
#ifdef CONFIG_STACKTRACE
	return filter_irq_stacks(frames, stack_trace_save(frames, KA_STACK_MAX, 0));
#else
	return 0;
#endif
}

void ka_describe(char *text, size_t size, unsigned long frame)
{
	snprintf(text, size, "%pB", (void *)frame);
	if (isdigit(*text))
		strscpy(text, "?", size);
}

u64 ka_now_ns(void)
{
	return ktime_get_boottime_ns();
}

u64 ka_random(void)
{
	return get_random_u64();
}

void ka_complain(const char *message)
{
	WARN_RATELIMIT(true, pr_fmt("%s\n"), message);
}

/* No trap can catch these, since looking for one takes a lock. */
void __ka_check_context(void)
{
	WARN_ONCE(in_nmi(), pr_fmt("heaps cannot be used in NMI context\n"));
	WARN_ONCE(IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible(),
		  pr_fmt("on PREEMPT_RT, heaps need preemption and interrupts on\n"));
}
EXPORT_SYMBOL_KARENA(__ka_check_context);

int __init ka_start(void)
{
	int err;

	/* These sanitizers cannot be told about objects in pools. */
	if (IS_ENABLED(CONFIG_KMSAN) || (IS_ENABLED(CONFIG_KASAN) && !ka_sanitized()))
		ka_force_system = true;

	ka_direct_map_init();
	err = ka_drain_init();
	if (err)
		return err;
	err = ka_hotplug_init();
	if (err)
		goto exit_drain;
	err = ka_rcu_init();
	if (err)
		goto exit_hotplug;
	err = ka_heaps_init();
	if (err)
		goto exit_rcu;
	err = ka_shrinker_init();
	if (err)
		goto exit_heaps;
	ka_debugfs_init();
	return 0;

exit_heaps:
	ka_heaps_exit();
exit_rcu:
	ka_rcu_exit();
exit_hotplug:
	ka_hotplug_exit();
exit_drain:
	ka_drain_exit();
	return err;
}

void ka_stop(void)
{
	ka_debugfs_exit();
	ka_shrinker_exit();
	ka_heaps_exit();
	ka_pages_exit();
	ka_rcu_exit();
	ka_hotplug_exit();
	ka_drain_exit();
}
